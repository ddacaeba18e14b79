"""Cells that build on a watched variable, or that declare a name anew."""

import pytest

from reactifact_nb import UnknownArtifact
from tests.notebook.pages import Page


def test_cells_that_build_on_a_variable_count_once(page):
    page.write(
        watch="df = pd.DataFrame({'p': [10, 20]}); items = [1]; wb.watch('df', 'items'); items.append(2)",
        double="df['p'] = df['p'] * 2",
        three="items.append(3)",
        four="items += [4]",
    )
    both = "int(wb['df'].p.sum()), wb['items'], items"
    assert page.settles_at(both) == (60, [1, 2, 3, 4], [1, 2, 3, 4])
    page.run("three")
    assert page.value("items") == [1, 2, 3, 4, 3]
    page.run_all()
    assert page.settles_at("wb['items']") == [1, 2, 3, 4]
    page.by_hand("wb.set(items=[7])")
    assert page.settles_at("items") == [7]
    page.write(watch=page.cells["watch"].replace("10", "30"))
    assert page.settles_at(both)[0] == 100
    if page.ids:
        page.write(double="df['p'] = df['p'] * 3")
        assert page.settles_at(both)[0] == 150


@pytest.mark.parametrize("watch", ["wb.input('a', a); wb.watch('a')", "a.append(5); wb.watch('a')"])
def test_a_cell_still_counts_once_after_a_half_prepared_value_was_taken_back(page, watch):
    page.write(a="a = [1]", watch=watch, more="a.append(2)")
    page.by_hand("wb.set(a=[7])")
    page.run("a")
    page.run_all()
    assert page.settles_at("a, wb['a']") == ([7], [7])


@pytest.mark.parametrize(("ids", "value"), [(False, 1), (True, 6), (True, 10)])
def test_a_cell_builds_on_a_new_declaration_although_the_input_had_that_value(shell, ids, value):
    page = Page(shell, ids)
    page.write(open=page.open, a="a = 4", watch="wb.input('a', a); wb.watch('a')", more="a += 2")
    if value == 10:
        page.by_hand("wb.set(a=10)")
    page.write(a=f"a = {value}")
    assert page.settles_at("a, wb['a']") == (value + 2, value + 2)


def test_a_new_declaration_keeps_an_edit_or_says_that_it_went(page):
    page.write(model="rate, costs = 50, {'a': 1}; wb.watch('rate', 'costs')")
    page.by_hand("wb.set(rate=60, costs={'a': 5})")
    assert page.write(model="rate, costs = 50.0, {'a': 1, 'b': 2}; wb.watch('rate', 'costs')") == ""
    assert page.settles_at("rate, costs") == (60, {"a": 5, "b": 2})
    assert "rate 60 → 55. Undo" in page.write(model=page.cells["model"].replace("50.0", "55"))
    page.scratch("wb.undo()")
    assert page.settles_at("rate") == 60


def test_a_renamed_field_says_that_its_edit_went(page):
    model = "import pydantic\nclass Plan(pydantic.BaseModel):\n    seats: int = 1\nwb.input('plan', Plan())"
    page.write(model=model)
    page.by_hand("wb.set(plan=Plan(seats=5))")
    assert "plan.seats 5 → (none)" in page.write(model=model.replace("seats", "users"))


def test_a_cell_turns_its_formula_into_an_input_and_back(shell):
    page = Page(shell)
    page.write(open=page.open, y="wb.formula('y', lambda: 1)", z="wb.formula('z', lambda y: 2 * y)")
    page.run("y", "wb.input('y', 5)")
    assert page.value("wb['z']") == 10
    page.run("y", "wb.formula('y', lambda: 2)")
    assert page.value("wb['z']") == 4
    assert "two producers" in shell.run("wb.input('y', 5)", cell="other", raises=True).stdout


def test_a_field_of_a_dataclass_is_not_said_to_be_missing(page):
    page.write(p="import dataclasses\n@dataclasses.dataclass\nclass P:\n    a: int\nwb.input('p', P(1))")
    with pytest.raises(UnknownArtifact, match=r"'p' holds a P.* Read or set it whole"):
        page.value("wb['p.a']")
