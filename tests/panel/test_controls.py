import math
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from typing import Literal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, seed
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from reactifact_nb import Workbench
from reactifact_nb.values.formatting import format_value
from reactifact_nb.views import typed_numbers as numbers
from tests.panel.viewer import Refused


class Tier(Enum):
    TIN = 1
    GOLD = 2


class Plan(BaseModel):
    seats: int = Field(ge=1, le=50)
    margin: float = Field(json_schema_extra={"unit": "%"})


@pytest.mark.parametrize(
    ("value", "options", "kind", "shown", "typed", "stored"),
    [
        (10, {}, "number", "10", "12", 12),
        (10, {}, "number", "10", "12.5", 12.5),
        (50.0, {"unit": "$"}, "number", "50", " $60 ", 60.0),
        (5, {"ge": 0}, "number", "5", "250,000", 250_000),
        (5, {}, "number", "5", str(10**30 + 1), 10**30 + 1),
        (0.07, {"unit": "%"}, "number", "7", "55 %", 0.55),
        (0.07, {}, "number", "0.07", "-inf", -math.inf),
        (math.nan, {}, "number", "NaN", "1e3", 1000.0),
        (Decimal("1.50"), {}, "number", "1.50", "2.10", Decimal("2.10")),
        (Fraction(1, 4), {}, "number", "0.25", "0.5", Fraction(1, 2)),
        (None, {"type": float | None}, "number", "", "3", 3.0),
        (3.0, {"type": float | None}, "number", "3", "", None),
        (None, {}, "text", "", "[1]", [1]),
        (True, {}, "bool", "true", "false", False),
        ("eu", {"type": Literal["us", "eu"]}, "choice", "1", "0", "us"),
        (Tier.TIN, {}, "choice", "0", "1", Tier.GOLD),
        ("Acme", {}, "text", "Acme", "12", "12"),
        ("a\nb", {}, "lines", "a\nb", "", ""),
        (date(2026, 1, 2), {}, "date", "2026-01-02", "2027-03-04", date(2027, 3, 4)),
        (
            datetime(2026, 1, 2),
            {},
            "text",
            "2026-01-02 00:00:00",
            "2027-03-04 05:06",
            datetime(2027, 3, 4, 5, 6),
        ),
        ({"eu": 1}, {}, "lines", "{'eu': 1}", '{"eu": 2.5}', {"eu": 2.5}),
    ],
)
def test_each_type_has_a_control_that_keeps_the_type(show, value, options, kind, shown, typed, stored):
    wb = Workbench()
    wb.input("x", value, **options)
    view = show(wb)
    assert (view.controls["x"]["kind"], view.controls["x"]["text"]) == (kind, shown)
    view.type("x", typed)
    assert (wb["x"], type(wb["x"])) == (stored, type(stored))


@pytest.mark.parametrize(
    ("value", "options", "typed", "complaint"),
    [
        (1.0, {}, "1,5", "Use a point for decimals"),
        (1.0, {}, "0,125", "Use a point for decimals"),
        (1.0, {}, "12 %", "not a number"),
        (1.0, {}, "", "not a number"),
        (1, {}, "1e999999999", "out of range"),
        (1.0, {}, "1e350", "out of range"),
        (1, {"type": int}, "1.5", "integer"),
        (1, {"le": 9}, "10", "less than or equal to 9"),
        (0.1, {"le": 0.3, "unit": "%"}, "50", "cannot be 50 %: it should be at most 30 %"),
        ([1], {}, "len([])", "cannot be read"),
        (np.zeros(3), {}, "1", "Set it in Python"),
    ],
)
def test_a_refusal_names_its_cause_and_keeps_the_value(show, value, options, typed, complaint):
    wb = Workbench()
    wb.input("x", value, **options)
    with pytest.raises(Refused, match=complaint):
        show(wb).type("x", typed)
    assert wb.artifact("x").version == 0


@pytest.mark.parametrize(
    ("value", "options", "bounds", "step"),
    [
        (10, {"ge": 0, "le": 200}, [0, 200], 1),
        (10, {"ge": 0, "le": 24}, [0, 24], 1),
        (10, {"ge": 0}, None, 1),
        (0.5, {"ge": 0.4, "le": 0.7}, [0.4, 0.7], 0.01),
        (0.5, {"ge": 0.4, "le": 0.7, "multiple_of": 0.05}, [0.4, 0.7], 0.05),
        (0.085, {"ge": 0, "le": 0.3, "unit": "%"}, [0, 30], 0.1),
        (3, {"type": int, "gt": 0, "lt": 10}, [1, 9], 1),
    ],
)
def test_a_slider_needs_two_bounds_and_reaches_both(show, value, options, bounds, step):
    wb = Workbench()
    wb.input("x", value, **options)
    view = show(wb)
    assert (view.controls["x"].get("bounds"), view.controls["x"]["step"]) == (bounds, step)
    for end in bounds or ():
        view.type("x", str(end))


def test_a_model_has_a_control_for_each_field(show):
    wb = Workbench()
    wb.input("plan", Plan(seats=5, margin=0.2))
    view = show(wb)
    assert view.controls["plan.seats"]["bounds"] == [1, 50]
    view.type("plan.margin", "25")
    assert wb["plan"] == Plan(seats=5, margin=0.25)


@seed(3)
@given(st.integers() | st.floats(allow_nan=False), st.sampled_from([None, "%", "$"]))
def test_a_number_typed_as_it_is_shown_is_unchanged(number, unit):
    again = numbers.parse(numbers.spell(number, unit), unit, type(number))
    assert (again, type(again)) == (number, type(number))


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (535.0, None, "535"),
        (-1234.5, "$", "-$1,234.50"),
        (50, "€/h", "€50/h"),
        (0.0004, None, "0.0004"),
        (10**5000, None, "1e5000"),
        (math.inf, "$", "∞"),
        (pd.DataFrame({"a": range(1200)}), None, "1,200 rows × 1"),
        (list(range(100)), None, "[0; 1; 2; 3; 4; 5; …]"),
        ("\ud800", None, "?"),
    ],
    ids=range(9),
)
def test_values_are_worded_shortly(value, unit, text):
    assert format_value(value, unit) == text


@pytest.mark.parametrize("number", [Decimal("sNaN"), Decimal("NaN"), 10**5000], ids=["sNaN", "NaN", "huge"])
def test_a_number_that_no_float_holds_leaves_every_view_working(wb, show, number):
    wb.input("odd", number)
    wb.formula("echo", lambda odd: odd)
    wb.scenario("even", odd=2)
    view = show(wb)
    assert view.ask("details", name="odd")["versions"][0]["number"] is None
    assert [row["name"] for row in view.ask("compare")["rows"]] == ["odd", "echo"]
    assert "echo" not in view.ask("analyse.choices")["outputs"]
    view.type("odd", "3")
    assert view.shows("echo", "text", "status") == ("3", "fresh")
