"""Whatever is printed can be pasted back."""

from hypothesis import given, settings
from hypothesis import strategies as st

from reactifact_nb import Workbench
from reactifact_nb.values.address import joined
from reactifact_nb.values.parts import leaves_at
from tests.addresses.awkward import containers, numbers_in, tables

SEEDED = settings(max_examples=120, derandomize=True, deadline=None)


def check_each_address(wb, data):
    leaves = [part for part in leaves_at(wb.engine.fact("x"), "", "x") if isinstance(part.value, float)]
    numbers = numbers_in(wb["x"])
    assert [wb[joined("x", part.path)] for part in leaves] == numbers

    at = data.draw(st.integers(0, len(numbers) - 1))
    address = joined("x", leaves[at].path)
    other = wb.scenario("other", **{address: -5.0})
    assert numbers_in(other["x"]) == [*numbers[:at], -5.0, *numbers[at + 1 :]]
    [printed] = wb.compare().index.drop("x")
    assert (wb[printed], other[printed]) == (numbers[at], -5.0)

    wb.set(**{joined("x", part.path): 1000.0 for part in leaves})
    assert numbers_in(other["x"]) == [-5.0 if each == at else 1000.0 for each in range(len(numbers))]
    other.reset(printed)
    assert numbers_in(other["x"]) == [1000.0] * len(numbers)


@SEEDED
@given(containers(), st.data())
def test_each_part_of_a_value_is_read_overridden_and_reset(value, data):
    wb = Workbench()
    wb.input("x", value)
    check_each_address(wb, data)


@settings(SEEDED, max_examples=40)
@given(tables(), st.data())
def test_each_cell_of_a_table_is_read_overridden_and_reset(table, data):
    wb = Workbench()
    wb.table("x", table[0], key=table[1])
    check_each_address(wb, data)
