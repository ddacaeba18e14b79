"""Analyses whose outputs are series."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from reactifact_nb import InvalidValue, UnknownArtifact, Workbench

MONTHS = pd.period_range("2027-01", periods=4, freq="M", name="month")


def plan():
    wb = Workbench()
    wb.inputs(price=2e6, months=3)
    wb.formula("cash", lambda price, months: pd.Series(price, MONTHS[:months]).cumsum(), unit="$")
    return wb


def texts(figure):
    figure.draw_without_rendering()
    return {text.get_text().replace("\\", "") for text in figure.findobj(lambda x: hasattr(x, "get_text"))}


def test_a_sweep_has_a_column_for_each_address_that_any_point_has():
    with ThreadPoolExecutor(1) as pool:
        found = plan().sweep({"months": [1, 4, "x", 0]}, ["cash[*]"], executor=pool)
    assert list(found.table) == ["months", *(f"cash[{month}]" for month in MONTHS), "error"]
    assert found.table["cash[2027-02]"].fillna(0).tolist() == [0, 4e6, 0, 0]
    assert list(found.errors.index) == [2]


@pytest.mark.parametrize("output", ["cash", "cash[*]"])
def test_a_sweep_draws_a_line_for_each_point(output):
    found = plan().sweep({"price": [1e6, 1.9e6]}, output)
    figure = found.plot()
    assert [line.get_ydata()[-1] for line in figure.axes[0].lines] == [3e6, 5.7e6]
    assert {"$5.7M", "2027-02", "price 1.9M"} <= texts(figure)
    assert found.summary.startswith("cash[2027-03] runs from $3,000,000.00")
    assert output != "cash" or found.table["cash"][0].equals(pd.Series(1e6, MONTHS[:3]).cumsum())


@pytest.mark.parametrize("output", ["cash", "cash[*]"])
def test_a_simulation_gives_bands_and_a_fan(output):
    risk = plan().simulate({"price": (1, 2)}, [output], n=30, seed=1)
    bands = risk.bands([5, 50, 95])
    assert bands.index.equals(MONTHS[:3])
    assert np.allclose(
        bands[[5, 50, 95]], np.outer([1, 2, 3], np.percentile(risk.table["price"], [5, 50, 95]))
    )
    assert {"5 % to 95 %", "median"} <= texts(bands.plot())
    assert risk.chance("cash[2027-02]", above=3) == (risk.table["price"] > 1.5).mean()
    with pytest.raises(InvalidValue, match=r"such as 'cash\[2027-03\]'"):
        risk.mean()


def test_bands_warn_of_a_label_that_some_draws_lack():
    wb = plan()
    wb.input("months", 3, type=int)
    risk = wb.simulate({"months": (2, 3)}, "cash", n=20, seed=1)
    with pytest.warns(UserWarning, match=r"cash\[2027-03\] has no number in"):
        assert risk.bands([50])[50].tolist() == [2e6, 4e6, 6e6]


def test_compare_matches_by_label_and_says_where_there_is_no_value():
    wb = plan()
    wb.branch("late").formula("cash", lambda: pd.Series([9.0, 5.0], MONTHS[[3, 1]]))
    wb.scenario("<b>broken", months=1.5)
    with pytest.warns(UserWarning, match="cash has no value on <b>broken"):
        found = wb.compare(of="cash")
    assert found.index.equals(MONTHS)
    assert found["late"].fillna(0).tolist() == [0, 5, 0, 9]
    assert found["<b>broken"].isna().all()
    page = found._repr_html_()
    assert page.index("<img") < page.index("$4,000,000.00")
    assert "<b>" not in page
    assert wb.compare("late", of="cash[2027-02]", deltas=True).loc["cash[2027-02]", "late Δ"] == 5 - 4e6
    with pytest.raises(UnknownArtifact, match="Did you mean"):
        wb.compare(of="cash[2027-09]")


def test_a_frame_is_drawn_column_by_column():
    wb = plan()
    wb.formula("split", lambda cash: pd.DataFrame({"eu": cash, "us": 2 * cash}))
    assert [ax.get_title("left") for ax in wb.compare(of="split").plot().axes] == ["eu", "us"]


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda wb: wb.tornado("seen"), r"such as 'seen\[2027-03\]'"),
        (lambda wb: wb.goal_seek("seen[:2027-02]", 0, by="price"), r"such as 'seen\[2027-02\]'"),
        (lambda wb: wb.explain("seen", wb), r"such as 'seen\[2027-03\]'"),
        (lambda wb: wb.sweep({"price": [1]}, "long[*]"), "more than 10,000 parts"),
        (lambda wb: wb.simulate({"price": (1, 2)}, "long"), "the limit is"),
        (lambda wb: wb.sweep({"price": [1]}, "twice[*]"), "labels that repeat"),
    ],
)
def test_an_output_of_no_use_is_refused_before_the_first_point(ask, message, capsys):
    wb = plan()
    wb.formula("seen", lambda cash: print("ran") or cash)
    wb.formula("long", lambda seen: np.zeros(10_001))
    wb.formula("twice", lambda seen: pd.concat([seen, seen]))
    capsys.readouterr()
    with pytest.raises(InvalidValue, match=message):
        ask(wb)
    assert not capsys.readouterr().out


KEPT = pd.Series([1.0, 2.0])


@pytest.mark.parametrize("source", [lambda x: KEPT, lambda x: KEPT[:], lambda x: x * pd.Series([1.0, 2.0])])
@pytest.mark.parametrize("readers", [1, 2])
def test_a_series_that_one_formula_writes_to_changes_for_no_other(source, readers):
    def spoiled(made):
        made.array[0] += 10
        return made.sum()

    wb = Workbench()
    wb.input("x", 1.0)
    wb.formula("made", source)
    outputs = [wb.formula(f"sum{at}", spoiled) and f"sum{at}" for at in range(readers)]
    assert (wb.sweep({"x": [1.0] * 3}, outputs).table[outputs] == 13).all(axis=None)
    assert KEPT.tolist() == [1, 2]
