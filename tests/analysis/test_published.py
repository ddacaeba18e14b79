import pytest
from scipy import stats

from reactifact_nb import Workbench
from tests.analysis.models import bookstore, fingerprint

ways = pytest.mark.parametrize("options", [{}, {"vectorized": True}, {"retries": 1}], ids=str)


@ways
def test_the_bookstore_gives_its_published_sweep_and_break_even(options):
    wb = bookstore(**options)
    before = fingerprint(wb)
    profits = wb.sweep({"order": range(50, 301, 25)}, ["profit"]).table["profit"].tolist()
    assert profits == [125, 187.5, 250, 312.5, 375, 437.5, 447.5, 322.5, 197.5, 72.5, -52.5]
    assert wb.goal_seek("profit", 0, by="demand", within=(0, 1000)).roots == [pytest.approx(400 / 3)]
    assert fingerprint(wb) == before


@pytest.mark.parametrize("vectorized", [False, True])
def test_the_bookstore_simulation_agrees_with_integration(vectorized):
    n = 40_000
    risk = bookstore(vectorized=vectorized).simulate({"demand": stats.norm(193, 40)}, ["profit"], n, seed=1)
    assert risk.mean() == pytest.approx(352.24, abs=4 * risk.table["profit"].std() / n**0.5)
    assert risk.chance(below=0) == pytest.approx(0.0679, abs=4 * (0.0679 * 0.9321 / n) ** 0.5)


def test_the_lambda_bill_gives_its_published_figures():
    wb = Workbench()
    wb.inputs(requests=3_000_000, seconds=1.0, memory=512)
    wb.formula("gb_seconds", lambda requests, seconds, memory: requests * seconds * memory / 1024)
    wb.formula("compute", lambda gb_seconds: max(gb_seconds - 400_000, 0) * 0.00001667)
    wb.formula("calls", lambda requests: max(requests - 1_000_000, 0) / 1e6 * 0.20)
    wb.formula("bill", lambda compute, calls: compute + calls)
    busy = wb.scenario("busy", requests=30_000_000, seconds=0.2, memory=128)
    assert (round(wb["bill"], 2), round(busy["bill"], 2)) == (18.74, 11.63)
    assert wb.explain("bill", busy).table["effect"].sum() == pytest.approx(11.63 - 18.74, abs=0.01)
