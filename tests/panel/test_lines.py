"""Series on nodes, in the inspector and in Compare."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from reactifact_nb import Workbench
from tests.panel.plan import MONTHS, plan

THREE = MONTHS[:3]


def holding(value, **options):
    wb = Workbench()
    wb.input("x", value, **options)
    return wb


def numbers(line):
    return [point and point["number"] for point in line["points"]]


@pytest.mark.parametrize(
    ("value", "label", "address", "bars"),
    [
        (pd.Series([1, 3, 2], THREE), "2027-03", "x[2027-03]", False),
        (pd.Series([1, 3, 2], ["a", "b", "c, d"], "Int64"), "c, d", 'x["c, d"]', True),
        (np.array([1.0, 3, 2]), "[2]", "x[2]", False),
        ([Decimal(1), 3, 2.0], "[2]", "x[2]", False),
        ({"eu": 1, "us": 3, "apac": 2}, "apac", "x[apac]", True),
        ({2027: 1, 2028: 3, 2029: 2}, "2029", "x[2029]", False),
        (pd.DataFrame({"note": "a", "cost": [1, 3, 2]}, THREE), "cost, 2027-03", "x[2027-03].cost", False),
        (pd.DataFrame({"day": THREE.start_time, "cost": [1, 3, 2]}), "cost, 2027-03-01", "x[2].cost", False),
    ],
)
def test_a_series_has_a_sparkline_and_a_chart_whose_addresses_read_back(show, value, label, address, bars):
    view = show(wb := holding(value))
    last, spark = view.shows("x", "last", "spark")
    assert (last, spark["bars"]) == ({"text": "2", "label": label}, bars)
    assert spark["lines"][0]["heights"] == ([333, 1000, 667] if bars else [0, 1000, 500])
    [line] = view.ask("details", name="x")["chart"]["lines"]
    assert line["points"][-1] == {"number": 2, "text": "2", "address": address}
    assert [wb[point["address"]] for point in line["points"]] == [1, 3, 2]


@pytest.mark.parametrize(
    "value",
    [
        [],
        [1],
        ["a", "b"],
        [True, False],
        [1, 10**400],
        np.ones((2, 2)),
        pd.DataFrame({"a": [1, 2]}),
        {"a": [1]},
    ],
)
def test_other_values_have_none(show, value):
    view = show(holding(value))
    assert "spark" not in view.nodes["x"]
    assert view.ask("details", name="x")["chart"] is None


def test_a_long_series_is_thinned_out_and_keeps_its_peaks_and_gaps(show):
    values = np.zeros(100_003)
    values[[12_345, 54_321, 77_777, -1]] = 9, -9, np.nan, np.inf
    view = show(holding(values))
    spark, chart = view.nodes["x"]["spark"], view.ask("details", name="x")["chart"]
    heights = dict(zip(spark["positions"], spark["lines"][0]["heights"], strict=True))
    assert len(heights) < 110
    assert [heights[at] for at in (12_345, 54_321, 77_777)] == [1000, 0, None]
    points = dict(zip(chart["positions"], chart["lines"][0]["points"], strict=True))
    assert len(points) < 410
    assert (points[12_345]["address"], points[77_777], points[100_002]["text"]) == ("x[12345]", None, "∞")


def test_an_edit_shows_the_line_before_it_and_the_change_at_the_last_label(show):
    view = show(wb := holding(pd.Series([1e6, 2e6, 3e6], THREE), unit="$"))
    wb["x"] = pd.Series([5_700_400.0, np.nan], MONTHS[1:3])
    now, before = view.ask("details", name="x")["chart"]["lines"]
    assert (numbers(now), numbers(before), before["faint"]) == (
        [None, 5_700_400, None],
        [1e6, 2e6, 3e6],
        True,
    )
    assert view.shows("x", "last", "change") == (
        {"text": "$5,700,400.00", "short": "$5.7M", "label": "2027-02"},
        {"up": True, "text": "3.7M"},
    )


def test_a_failed_series_shows_no_old_line(show):
    wb = holding(1)
    wb.formula("shares", lambda x: [1 / x, 2 / x])
    wb.scenario("none", x=0)
    view = show(wb)
    main, failed = view.ask("compare.charts", name="shares")[0]["lines"]
    assert (numbers(main), numbers(failed)) == ([1, 2], [None, None])
    view.type("x", "0")
    assert view.shows("shares", "spark", "last") == (None, None)
    assert view.ask("details", name="shares")["chart"] is None
    assert view.ask("cells", name="shares", count=9)["cells"] == []


def test_compare_matches_branches_by_label(show):
    wb = holding({"eu": 1, "us": 2})
    wb.scenario("wide", x={"apac": 7, "us": 3, "eu": 1})
    [chart] = show(wb).ask("compare.charts", name="x")
    assert chart["labels"] == ["eu", "us", "apac"]
    assert [numbers(line) for line in chart["lines"]] == [[1, 2, None], [1, 3, 7]]


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (pd.Series([8, 9], MONTHS[2:4]), [[1, 2, 3, None], [None, None, 8, 9]]),
        ({(1, 2): 8, "\ud800": 9}, [[1, 2, 3, None, None], [None, None, None, 8, 9]]),
        (pd.Series([8, 9], MONTHS[[0, 0]]), [[1, 2, 3], [None] * 3]),
    ],
)
def test_other_labels_widen_the_chart_and_repeated_ones_match_nothing(show, other, expected):
    wb = holding(False)
    wb.formula("y", lambda x: other if x else pd.Series([1, 2, 3], THREE))
    wb.scenario("other", x=True)
    [chart] = show(wb).ask("compare.charts", name="y")
    assert [numbers(line) for line in chart["lines"]] == expected


def test_compare_charts_a_series_and_resets_single_cells(show):
    view = show(wb := plan())
    rows = {row["name"]: row for row in view.ask("compare")["rows"]}
    assert len(rows["cash"]["spark"]["lines"]) == 4
    assert [cell["last"]["short"] for cell in rows["cash"]["cells"]] == [
        "$4.64M",
        "$1.91M",
        "$5.4M",
        "$5.56M",
    ]
    assert rows["cash"]["cells"][1]["percent"] == "-58.7 %"
    cells = {"churn[eu]": "bear", "regions[us].growth": "bear", "profit[2027-06]": "deal"}
    flagged = [
        [(cell["text"], cell["flag"]) for cell in rows[name]["cells"] if "flag" in cell] for name in cells
    ]
    assert flagged == [[("4 %", "override")], [("2 %", "override")], [("$900,000.00", "pinned")]]
    for name, branch in cells.items():
        view.ask("reset", name=name, branch=branch)
        assert wb.scenario(branch)["cash"].equals(wb["cash"]) == (name != "churn[eu]")
