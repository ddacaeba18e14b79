"""Infinity is a number, and a point without a number is never passed over."""

from decimal import Decimal
from math import inf, nan

import numpy as np
import pytest
from scipy import stats

from reactifact_nb import InvalidValue, Workbench
from tests.analysis.models import of_x
from tests.analysis.test_charts import texts

pytestmark = pytest.mark.filterwarnings("error")


def startup(otherwise=lambda: inf):
    """It burns cash only with a churn over 0.85, and then has 10 to 20 months."""
    wb = Workbench()
    wb.inputs(churn=0.5, cash=100.0)
    wb.formula(
        "runway", lambda churn, cash: cash / (churn * 100 / 3 - 70 / 3) if churn > 0.85 else otherwise()
    )
    return wb


def test_infinite_draws_count():
    risk = startup().simulate({"churn": (0, 1), "cash": (99, 101)}, n=4000, seed=1)
    assert (risk.chance(below=24), risk.chance(above=24)) == pytest.approx((0.15, 0.85), abs=0.02)
    assert (risk.chance(below=inf), risk.mean()) == (risk.chance(below=24), inf)
    assert risk.percentiles([5, 50, 100])["runway"].tolist() == pytest.approx([12, inf, inf], abs=1)
    assert risk.drivers()["share"].to_dict() == pytest.approx({"churn": 1, "cash": 0}, abs=0.05)
    share = f"∞ in {risk.chance(above=24) * 100:.3g} % of the draws"
    assert risk.summary.startswith(f"runway is {share}, and its median is ∞")
    assert f"Not drawn: {share}" in texts(risk.plot(below=24))
    assert risk.worded_table(9)["rows"][2] == ["50", "∞"]


@pytest.mark.parametrize("otherwise", [lambda: 1 / 0, lambda: nan, lambda: None])
def test_draws_without_a_number_stay_in_a_chance(otherwise):
    risk = startup(otherwise).simulate({"churn": (0, 1)}, n=1000, seed=1)
    good = int((risk.table["churn"] > 0.85).sum())
    with pytest.warns(UserWarning, match=f"no number in {1000 - good} of 1,000 draws.*up to 100 %"):
        assert risk.chance(below=24) == good / 1000
    for statistic in (risk.mean, risk.percentiles, risk.drivers):
        with pytest.warns(UserWarning, match="of the rest"):
            statistic()
    assert f"below 24 is {good / 10:g} % to 100 %" in risk.describe(below=24)
    assert f"{1000 - good} of 1,000 points" in risk.summary
    assert f"runway: {good / 10:g} % to 100 % chance below 24" in texts(risk.plot(below=24))


def test_both_infinities_have_no_mean_but_a_chance():
    risk = of_x(lambda x: inf if x > 0.25 else -inf).simulate({"x": (0, 1)}, n=1000, seed=1)
    assert np.isnan(risk.mean())
    assert risk.chance(below=0) == pytest.approx(0.25, abs=0.05)
    assert risk.percentiles([5, 50])["y"].tolist() == [-inf, inf]


def test_a_tornado_starts_from_an_infinite_base():
    found = startup().tornado("runway", {"cash": (50, 200), "churn": (0.1, 1)})
    assert found.table["swing"].to_dict() == {"churn": inf, "cash": 0}
    assert found.summary == "churn takes runway from ∞ to 10. As the model stands, runway is ∞."
    ax = found.plot().axes[0]
    ticks = {label.get_text(): label.get_position()[0] for label in ax.get_xticklabels()}
    low, high = ax.patches[:2]
    assert (low.get_x(), low.get_width()) == (ticks["∞"], 0)
    assert (high.get_x(), high.get_x() + high.get_width()) == pytest.approx((ticks["∞"], 10))


@pytest.mark.parametrize("otherwise", [lambda: 1 / 0, lambda: nan, lambda: Decimal("NaN")])
def test_a_tornado_without_a_base_makes_none_up(otherwise):
    found = startup(otherwise).tornado("runway", {"churn": (0.9, 1), "cash": None})
    assert "runway has no value as the model stands" in found.summary
    assert list(found.errors.index) == ["cash"]
    assert not found.plot().axes[0].lines


def test_equal_ends_do_not_hide_that_the_output_moves():
    found = of_x(lambda x: inf if x else 1, 0.0).tornado("y", {"x": (-1, 1)})
    assert found.summary == "y is the same at both ends of each range, but not as the model stands."


def test_a_sweep_shows_its_infinite_points():
    wb = startup()
    line = wb.sweep({"churn": [0.5, 0.9, 1]})
    assert line.summary == "runway runs from 10 (churn 1) to ∞ (churn 0.5)."
    assert "∞" in texts(line.plot())
    assert "∞" in texts(wb.sweep({"churn": [0.5, 1], "cash": [1, 2]}).plot())
    assert "1 of 2 points gave no number" in startup(lambda: nan).sweep({"churn": [0.5, 1]}).summary


def test_a_goal_that_only_infinity_passes_is_a_jump():
    wb = startup()
    found = wb.goal_seek("runway", 24, by="churn", within=(0, 1))
    assert (found.roots, found.jumps) == ([], [pytest.approx((0.85, 0.85))])
    assert "jumps over the target at 0.85" in found.summary
    assert "runway does not reach 24" in texts(found.plot())
    assert wb.goal_seek("runway", 12, by="churn", within=(0, 1)).roots == [pytest.approx(0.95)]
    assert "it fails for" in startup(lambda: 1 / 0).goal_seek("runway", 24, "churn", (0, 1)).summary
    with pytest.raises(InvalidValue, match="no difference to share out"):
        wb.explain("runway", wb.scenario("bad", churn=1))


@pytest.mark.parametrize(
    ("source", "field", "shares"),
    [
        ((1, 3), {"type": int}, dict.fromkeys([1, 2, 3], 1 / 3)),
        ((0.2, 3.9), {"type": int}, dict.fromkeys([1, 2, 3], 1 / 3)),
        (stats.uniform(1, 2), {"type": int}, dict.fromkeys([1, 2, 3], 1 / 3)),
        (stats.Uniform(a=1, b=3), {"type": int}, dict.fromkeys([1, 2, 3], 1 / 3)),
        ((0.1, 0.3), {"multiple_of": 0.1}, dict.fromkeys([0.1, 0.2, 0.3], 1 / 3)),
        ((1, 1, 3), {"type": int}, {1: 3 / 6, 2: 2 / 6, 3: 1 / 6}),
    ],
)
def test_the_ends_of_a_range_of_steps_get_their_full_chance(source, field, shares):
    drawn = of_x(abs, 1, **field).simulate({"x": source}, n=3000, seed=1).table["y"]
    assert drawn.value_counts(normalize=True).to_dict() == pytest.approx(shares, abs=0.03)


def test_a_range_between_two_whole_numbers_is_refused():
    with pytest.raises(InvalidValue, match=r"accepts no value from 1\.2 to 1\.8"):
        of_x(abs, 1, type=int).simulate({"x": (1.2, 1.8)})
