"""Analyses that vary parts of inputs."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from pydantic import BaseModel, Field

from reactifact_nb import InvalidValue, Workbench
from tests.analysis.models import fingerprint


class Line(BaseModel):
    sku: int
    price: float = Field(ge=0, le=100, json_schema_extra={"unit": "$"})
    units: int = Field(ge=0)


def shop(rows=2, **options):
    wb = Workbench()
    frame = pd.DataFrame({"sku": range(7, 7 + rows), "price": np.resize([10.0, 40.0], rows), "units": 20})
    wb.table("lines", frame, key="sku", **options)
    wb.input("fee", 1.0, ge=0, le=10_000)
    wb.formula("total", lambda lines, fee: (lines["price"] * lines["units"]).sum() + fee, unit="$")
    return wb


def swings(tornado):
    return tornado.table["swing"].round(6).to_dict()


def test_a_tornado_moves_each_cell_but_no_key_and_a_spread_overrules_bounds():
    wb = shop(row=Line)
    before = fingerprint(wb)
    assert wb.tornado("total").ranges["lines[7].price"] == (0, 100)
    found = wb.tornado("total", spread=0.1)
    assert swings(found) == {
        "lines[8].price": 160,
        "lines[8].units": 160,
        "lines[7].price": 40,
        "lines[7].units": 40,
        "fee": 0.2,
    }
    assert (found.units["lines[7].price"], found.units["lines[7].units"]) == ("$", None)
    assert fingerprint(wb) == before


def test_a_range_holds_for_each_cell_of_a_span():
    found = shop().tornado("total", {"lines[*].price": (0, 1), "lines[8].price": (0, 2)})
    assert swings(found) == {"lines[8].price": 40, "lines[7].price": 20}
    assert set(shop().tornado("total", ["lines[7]"]).ranges) == {"lines[7].price", "lines[7].units"}


@pytest.mark.parametrize("options", [{}, {"row": Line}])
def test_long_columns_move_whole_and_short_ones_by_cell(options):
    wb = shop(600, **options)
    wb.input("shares", {"eu": 0.5, "us": 0.5})
    wb.formula("net", lambda total, shares: total * sum(shares.values()))
    found = wb.tornado("net", spread=0.1)
    assert found.together == ["lines[*].price", "lines[*].units"]
    assert "whole columns" in found.summary
    assert swings(found) == {
        **dict.fromkeys(found.together, 60_000),
        **dict.fromkeys(["shares[eu]", "shares[us]"], 30_000.1),
        "fee": 0.2,
    }


def test_many_rows_or_records_move_by_the_column():
    assert shop(600).tornado("total", ["lines[*]"]).together == ["lines[*].price", "lines[*].units"]
    wb = Workbench()
    wb.input("staff", [{"pay": Decimal("1.5"), "hours": [1, 2]}] * 600)
    wb.formula("pay", lambda staff: sum(each["pay"] for each in staff))
    assert wb.tornado("pay").table["swing"].to_dict() == {"staff[*][pay]": 180, "staff[*][hours][*]": 0}


def test_a_tornado_leaves_out_what_no_formula_reads():
    wb = shop()
    wb.formula("one", lambda price: 2 * price, consumes=["lines[8].price"])
    wb.formula("count", lambda lines: lines["units"].sum(), columns={"lines": ["units"]})
    assert swings(wb.tornado("one")) == {"lines[8].price": 16}
    assert swings(wb.tornado("count")) == {"lines[7].units": 4, "lines[8].units": 4}


@pytest.mark.parametrize("rows", [2, 120])
def test_a_span_sets_all_that_it_covers_as_an_edit_does(rows):
    wb = shop(rows)
    wb.formula("kind", lambda lines: str(lines["units"].dtype))
    found = wb.sweep({"lines[8:].units": [3, 2.5]}, ["total", "kind"]).table
    for units, total, kind in found.itertuples(index=False):
        wb["lines[8:].units"] = units
        assert (total, kind) == (wb["total"], wb["kind"])
    assert "less than or equal to 100" in shop(rows, row=Line).sweep({"lines[*].price": [101]}).errors[0]


@pytest.mark.parametrize("options", [{}, {"fallback": -1}, {"cache": True}])
def test_a_formula_that_consumes_a_part_may_miss_it(options):
    wb = Workbench()
    wb.input("count", 3)
    wb.formula("squares", lambda count: [each * each for each in range(count)])
    wb.formula("third", lambda square: square + 1, consumes=["squares[2]"], **options)
    found = wb.sweep({"count": [4, 2, 3]}, "third")
    assert found.table["third"].fillna(-1).tolist() == [5, -1, 5]
    assert ["no position '2'" in message for message in found.errors] == [True] * ("fallback" not in options)


def test_pinned_parts_hold_in_sweeps_explanations_and_kept_goals():
    wb = Workbench()
    wb.input("price", 10.0)
    wb.formula("sales", lambda price: pd.Series({"jan": price, "feb": 2 * price}))
    wb.formula("total", lambda sales: sales.sum())
    wb.goal_seek("total", 60, by="price").keep("needed")
    other = wb.branch("other")
    other.pin("sales[jan]", 10.0)  # the value that it has, so only the goal can tell
    assert (wb["needed"], other["needed"]) == pytest.approx((20, 25))
    assert other.sweep({"price": [1, 2]}, "total").table["total"].tolist() == [12, 14]
    other.pin("sales[jan]", 4.0)
    assert wb.explain("total", other).table["effect"].to_dict() == {"sales[jan]": -6}
    other["price"] = 11.0
    assert other.explain("total", wb).table["effect"].to_dict() == {"sales[jan]": 6.5, "price": -2.5}


def test_a_goal_by_a_cell_keeps_to_its_field_and_follows_edits():
    wb = shop(row=Line)
    found = wb.goal_seek("total", 901, by="lines[7].price")
    assert (found.value, found.within) == (5, (0, 100))
    found.keep("cheapest")
    wb["lines[8].units"] = 10
    assert wb["cheapest"] == 25
    wb.goal_seek("total", 301, by="lines[*].price").apply()
    assert wb["lines[*].price"].tolist() == [10, 10]


def test_explain_groups_cells_by_column_or_table():
    wb = shop(row=Line)
    wb.scenario("dear", **{"lines[*].price": [11, 42], "lines[7].units": 30})

    def effects(**options):
        return wb.explain("total", "dear", **options).table["effect"].to_dict()

    assert effects() == {"lines[7].units": 105, "lines[8].price": 40, "lines[7].price": 25}
    assert effects(by="column") == {"lines[*].units": 105, "lines[*].price": 65}
    assert effects(by="table") == {"lines": 170}
    assert "$10.00 → $11.00" in wb.explain("total", "dear").table["change"].tolist()
    wb = shop(120)
    wb.scenario("dear", **{"lines[*].units": 21})
    assert effects() == {"lines[*].units": 3_000}


def test_a_waterfall_of_many_cells_sums_up_the_least():
    wb = Workbench()
    wb.input("costs", [1] * 14)
    wb.formula("total", lambda costs: sum(costs))
    why = wb.explain("total", wb.scenario("dear", **{"costs[*]": 2}), samples=4)
    assert why.table["effect"].to_dict() == {f"costs[{at}]": 1 for at in range(14)}
    assert why.plot().axes[0].get_yticklabels()[-2].get_text() == "3 others"


def test_a_column_is_uncertain_as_a_whole_or_row_by_row():
    wb, column = shop(), "lines[*].price"

    def draws(source, **options):
        return wb.simulate({column: source}, "total", n=20, seed=1, **options).table

    whole, factors = draws((5, 15)), draws((0.5, 1.5), relative=True)
    assert np.allclose(whole["total"], 40 * whole[column] + 1)
    assert np.allclose(factors["total"], 1_000 * factors[column] + 1)
    rows = draws((0.9, 1.1), each=[column], relative=column)
    first, second = rows["lines[7].price"], rows["lines[8].price"]
    assert first.between(9, 11).all()
    assert not np.allclose(4 * first, second)
    assert np.allclose(rows["total"], 20 * (first + second) + 1)


def test_many_cells_of_a_long_table_are_edited_on_a_copy():
    wb = shop(10_000)

    @wb.formula
    def spoiled(lines):
        lines["units"] *= 2
        lines.iat[0, 1] += 1
        return (lines["price"] * lines["units"]).sum()

    cells = [f"lines[{sku}].price" for sku in range(7, 19)]
    found = wb.tornado("spoiled", dict.fromkeys(cells, (10, 11)))
    assert swings(found) == dict.fromkeys(cells, 40)
    assert found.table.loc[cells[0], "low"] == wb["spoiled"]
    assert wb["lines[7]"] == {"sku": 7, "price": 10, "units": 20}


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda wb: wb.tornado("total", spread=10), "0.1 is ±10 %"),
        (lambda wb: wb.tornado("total", ["lines[*].sku"]), "no number to move"),
        (lambda wb: wb.simulate({"lines": (1, 2)}), r"such as 'lines\[\*\].price'"),
        (lambda wb: wb.simulate({"fee": (1, 2)}, each=["lines"]), "each= takes True"),
        (lambda wb: wb.simulate({"lines[*].price": (1, 2)}, each=True), "at most 2,000"),
        (lambda wb: wb.explain("total", wb, by="row"), "by= is"),
    ],
)
def test_a_bad_request_is_refused(ask, message):
    with pytest.raises(InvalidValue, match=message):
        ask(shop(2_001))
