"""Single cells in the inspector, in the grid and in the Analyse view."""

import numpy as np
import pandas as pd
import pytest

from reactifact_nb import Workbench
from tests.panel.plan import plan
from tests.panel.viewer import Refused


@pytest.fixture
def wb():
    return plan()


def listed(view, name, search=""):
    cells = view.ask("cells", name=name, count=100, search=search)["cells"]
    return {cell["address"]: (cell["text"], cell["flag"]) for cell in cells}


def page(view, name="regions", **options):
    return view.ask("grid.rows", name=name, start=0, stop=50, **options)


def analysed(view, **form):
    view.ask("analyse.run", job=1, form=form, look={})
    view.until(lambda: view.messages[-1]["type"] == "analyse.done")
    return view.messages[-1]["result"]


def test_an_inputs_cell_is_typed_in_its_unit_and_overrides_only_itself(wb, view):
    view.ask("switch", branch="bull")
    view.type("churn[us]", "5%")
    assert list(listed(view, "churn").values()) == [("2 %", None), ("5 %", "override"), ("2.5 %", None)]
    assert (wb["churn[us]"], wb.scenario("bull")["churn[us]"]) == (0.03, 0.05)
    for text in ("", "lots"):
        with pytest.raises(Refused, match="is not a number"):
            view.type("churn[us]", text)


def test_a_formulas_cell_is_pinned_and_let_go(wb, view):
    before = wb["cash"]
    view.ask("pin", name="sales[2027-02].us", text="-$1,000")
    assert listed(view, "sales", "2027-02 US") == {"sales[2027-02].us": ("-$1,000.00", "pinned")}
    assert [row["flags"] for row in page(view, "sales")["rows"][:3]] == [{}, {"1": "pinned"}, {}]
    view.ask("reset", name="sales[2027-02].us", branch="main")
    assert wb["cash"].equals(before)


def test_cells_are_found_in_arrays_and_in_nested_values(wb, show):
    wb.input("weights", np.arange(6).reshape(2, 3))
    wb.input("teams", {"ops": {"size": 3, "lead": "Ann"}, "dev": {"size": None}})
    view = show(wb)
    assert list(listed(view, "weights", "1 2")) == ["weights[1,2]"]
    assert listed(view, "teams") == {"teams[ops][size]": ("3", None), "teams[dev][size]": ("", None)}
    view.type("teams[dev][size]", "8")
    assert wb["teams[dev][size]"] == 8


def test_the_grid_shows_units_and_overrides_where_sorting_puts_them(view):
    view.ask("switch", branch="bear")
    us, eu, _ = page(view, sort=2)["rows"]
    assert us["cells"] == ["us", "260", "2%", "420"]
    assert us["worded"] == {"1": {"text": "$260.00"}, "2": {"text": "2 %"}}
    assert (us["addresses"][2], us["flags"], eu["flags"]) == ("regions[us].growth", {"2": "override"}, {})
    assert [row["cells"][0] for row in page(view, search="growth > 6")["rows"]] == ["apac"]


@pytest.mark.parametrize("text", ["7%", "7 %", "7"])
def test_a_number_that_is_typed_among_percentages_is_one(wb, view, text):
    area = {"top": 0, "left": 2, "bottom": 0, "right": 2}
    view.ask("grid.fill", name="regions", layout=page(view)["layout"], area=area, text=text)
    assert wb["regions[eu].growth"] == 0.07


def test_columns_are_listed_for_analysis_and_cells_are_searched_for(show):
    wb = Workbench()
    wb.table("items", pd.DataFrame({"id": range(5_000), "cost": 2.0, "name": "bolt"}), key="id")
    wb.formula("total", lambda items: items["cost"].sum())
    view = show(wb)
    inputs = view.ask("analyse.choices", added=["items[4321].cost", "items[gone].cost"])["inputs"]
    assert [(each["name"], each["cells"]) for each in inputs] == [
        ("items[4321].cost", 0),
        ("items[*].cost", 5_000),
    ]
    assert view.ask("analyse.find", output="total", text="4321", inputs=True) == ["items[4321].cost"]


@pytest.mark.parametrize(
    ("asked", "single", "output"),
    [
        ("cash", False, "cash[*]"),
        ("cash[*]", True, "cash[2029-12]"),
        ("cash[2028-06]", True, "cash[2028-06]"),
        ("sales", False, "sales[*].eu"),
        ("gone[1]", False, "lowest"),
    ],
)
def test_an_output_is_a_series_or_a_cell_as_the_analysis_needs(view, asked, single, output):
    choices = view.ask("analyse.choices", output=asked, single=single)
    assert (choices["output"], choices["unit"]) == (output, "$")


def test_a_sweep_of_a_cell_gives_a_series_for_each_point(wb, view):
    row = {"name": "regions[us].growth", "low": "2", "middle": "2", "high": "4"}
    table = analysed(view, kind="sweep", output="cash[*]", rows=[row])["table"]
    assert (table["rows"][1][0], table["rows"][1][-1]) == ("4 %", f"${wb['cash[2029-12]']:,.2f}")
    with pytest.raises(Refused, match="at most 100 %"):
        analysed(view, kind="tornado", output="lowest", rows=[{"name": "fixed"}], spread="150")
