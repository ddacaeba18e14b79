import math
from datetime import date
from decimal import Decimal

import pandas as pd
import pytest

from reactifact_nb import UnknownArtifact, Workbench
from reactifact_nb.analysis.canvas import Ticks
from tests.analysis.models import bookstore, of_x


def texts(figure):
    figure.draw_without_rendering()
    return {each.get_text().replace(r"\$", "$") for each in figure.findobj(lambda x: hasattr(x, "get_text"))}


@pytest.mark.parametrize(
    ("unit", "values", "labels"),
    [
        ("$", [-20_000, 0, 20_000], ["−$20k", "$0", "$20k"]),
        ("$/h", [7.5, 8], ["$7.50", "$8.00"]),
        ("%", [0.05, 0.075], ["5.0 %", "7.5 %"]),
        (None, [1_000_001, 1_000_002], ["1,000,001", "1,000,002"]),
        ("h", [2e-9, 4e-9], ["2e-09", "4e-09"]),
    ],
)
def test_ticks_are_short_and_distinct(unit, values, labels):
    assert [label.replace(r"\$", "$") for label in Ticks(unit).format_ticks(values)] == labels


def test_a_heat_map_puts_each_value_in_its_place():
    result = bookstore().sweep({"price": [9, 10], "cost": [7.5], "order": [100, 200, 300]})
    figure = result.plot()
    assert figure.axes[0].images[0].get_array().tolist() == [[150, 254.5, -245.5], [250, 447.5, -52.5]]
    assert {"profit by order and price", "$447.50"} <= texts(figure)
    with pytest.raises(UnknownArtifact, match="was not computed"):
        result.plot("sold")


def test_names_stay_text():
    name = r"$\frac{a}$ <b>"
    wb = Workbench()
    wb.input(name, 1, unit="$/$")
    wb.formula("y", abs, consumes=[name])
    assert name in texts(wb.tornado("y").plot())
    assert name in texts(wb.explain("y", wb.scenario("$x^$", **{name: 2})).plot(dark=True))


ODD = {
    "dates": lambda: of_x(lambda x: x.day, date(2025, 1, 1)).sweep(
        {"x": [date(2025, 1, d) for d in range(1, 30)]}
    ),
    "decimals": lambda: of_x(abs, Decimal(1)).tornado("y"),
    "text": lambda: of_x(str).sweep({"x": [1, 2]}),
    "no finite value": lambda: of_x(lambda x: math.inf).simulate({"x": (0, 1)}, n=5),
    "one draw": lambda: bookstore().simulate({"price": (9, 11), "cost": (7, 8)}, n=1),
    "constant": lambda: of_x(lambda x: 0).simulate({"x": (0, 1)}, n=50),
    "flat": lambda: of_x(lambda x: 0).goal_seek("y", 0, by="x"),
    "out of reach": lambda: of_x(lambda x: 1).goal_seek("y", 0, by="x"),
    "no difference": lambda: of_x(abs).explain("y", "main"),
    "four inputs": lambda: bookstore().sweep(dict.fromkeys(["order", "demand", "price", "cost"], (5, 9))),
    "points": lambda: bookstore().sweep(pd.DataFrame({"order": [1, 2], "price": [3.0, 4.0]})),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", ODD)
def test_an_odd_result_still_displays(case):
    result = ODD[case]()
    bundle, _ = result._repr_mimebundle_()
    assert bundle["image/png"].startswith(b"\x89PNG")
    assert bundle["text/plain"] == result.summary != ""
    table = result.worded_table(3)
    assert all(len(row) == len(table["header"]) for row in table["rows"])
