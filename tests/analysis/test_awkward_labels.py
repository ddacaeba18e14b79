"""Whatever the labels, an analysis agrees with edits by hand, and each address that it prints reads back."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reactifact_nb import Workbench
from tests.addresses.awkward import containers, numbers_in, tables

SEEDED = settings(max_examples=30, derandomize=True, deadline=None)


def weighed(x):
    return sum(at * number for at, number in enumerate(numbers_in(x), start=1))


def check_each_analysis(wb, data):
    wb.formula("total", weighed)
    numbers, hand = numbers_in(wb["x"]), wb.branch("hand")
    tornado = wb.tornado("total", spread=0.5)
    addresses = list(tornado.ranges)
    assert sorted(wb[address] for address in addresses) == sorted(numbers)

    def by_hand(edits, output="total"):
        hand.set(**{address: wb[address] for address in addresses} | edits)
        return hand[output]

    for address, (low, high) in tornado.ranges.items():
        assert (low, high) == pytest.approx((0.5 * wb[address], 1.5 * wb[address]))
        assert tornado.table.loc[address, "high"] == by_hand({address: high})

    one = data.draw(st.sampled_from(addresses))
    wb.formula("part", lambda part, total: part + total, consumes=[one, "total"])
    hand.formula("part", lambda part, total: part + total, consumes=[one, "total"])
    swept = wb.sweep({one: [-1.0, -2.0]}, ["part", "x[*]"]).table
    for column in swept.columns.intersection(["part", *addresses]):
        assert swept[column].tolist() == [by_hand({one: value}, column) for value in (-1.0, -2.0)]
    assert all(wb[column] is not None for column in swept)

    root = wb.goal_seek("total", by_hand({one: 0.25}), by=one, within=(0, 1)).value
    assert root == pytest.approx(0.25)
    draws = wb.simulate(dict.fromkeys(addresses, (1, 2)), "total", n=2, seed=1).table
    assert draws["total"].tolist() == [by_hand(draw) for draw in draws[addresses].to_dict("records")]

    edits = dict.fromkeys(data.draw(st.sets(st.sampled_from(addresses), min_size=1, max_size=3)), -5.0)
    effects = {address: by_hand({address: -5.0}) - wb["total"] for address in edits}
    by_hand(edits)
    assert wb.explain("total", hand).table["effect"].to_dict() == pytest.approx(effects)
    columns = wb.explain("total", hand, by="column").table["effect"]
    assert columns.sum() == pytest.approx(sum(effects.values()))
    assert all(-5.0 in numbers_in(hand[column]) for column in columns.index)
    compared = wb.compare(of="x")
    assert [compared[name].tolist() for name in ("main", "hand")] == [numbers, numbers_in(hand["x"])]


@SEEDED
@given(containers(), st.data())
def test_each_part_of_a_value_is_analysed(value, data):
    wb = Workbench()
    wb.input("x", value)
    check_each_analysis(wb, data)


@settings(SEEDED, max_examples=6)
@given(tables(), st.data())
def test_each_cell_of_a_table_is_analysed(table, data):
    wb = Workbench()
    wb.table("x", table[0], key=table[1])
    check_each_analysis(wb, data)
