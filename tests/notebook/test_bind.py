from datetime import date
from decimal import Decimal
from enum import Enum
from threading import Event
from typing import Annotated, Literal

import ipywidgets as widgets
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from reactifact_nb import DefinitionError, UnknownArtifact, Workbench
from reactifact_nb.errors import BackDoorError
from reactifact_nb.jupyter import bindings as bind


class Plan(BaseModel):
    seats: int = Field(5, ge=1, le=50)
    name: str = "basic"


Tier = Enum("Tier", ["FREE", "PAID"])


@pytest.fixture
def wb():
    wb = Workbench()
    wb.input("hours", 10, ge=0)
    wb.inputs(rate=50.0, plan=Plan())
    wb.formula("cost", lambda hours, rate: hours * rate, unit="$")
    return wb


def test_a_slider_from_the_browser_runs_only_its_dependents(ledger):
    ledger.run("slider = wb.bind('tax_rate', ipywidgets.FloatSlider(max=1, step=0.01))")
    ledger.move("slider", 0.12)
    assert ledger.value("wb.last_run.invoked, wb['total']") == (["tax", "total"], 535)
    assert ledger.value("wb.artifact('total').version, wb.artifact('discount').version") == (1, 0)


@pytest.mark.parametrize("make", ["wb.bind('hours', ipywidgets.IntSlider())", "wb.widget('hours')"])
def test_a_binding_cell_run_ten_times_leaves_one_binding(ledger, make):
    ledger.run("wb['rate'] = 60.0; runs = []; wb.formula('f', lambda hours: runs.append(hours))")
    counts = set()
    for _ in range(10):
        ledger.run(f"wb.input('rate', 50.0); slider = {make}", cell="bind")
        counts.add(ledger.value("len(wb.engine.project.observers)"))
    ledger.move("slider", 20)
    assert (len(counts), ledger.value("runs, wb['rate'], slider.disabled")) == (1, ([10, 20], 60, False))


def test_a_widget_that_no_longer_follows_the_model_is_disabled(ledger):
    ledger.run("slider = ipywidgets.IntSlider()")
    ledger.run("wb.bind('hours', slider)", cell="bind")
    ledger.run("wb.bind('hours', slider)", cell="bind")
    assert not ledger.value("slider.disabled")
    ledger.run("wb = Workbench()")
    assert ledger.value("slider.disabled")


def test_closed_widgets_leave_no_observer(wb):
    for _ in range(100):
        wb.widget("hours").close()
    assert (wb.engine.project.observers, wb.engine.subscribers) == ((), set())


def test_binding_a_widget_to_another_name_ends_its_first_binding(wb):
    box = wb.bind("rate", wb.bind("hours", widgets.FloatText()))
    box.value = 7
    assert (wb["hours"], wb["rate"], box.disabled) == (10, 7, False)


def test_a_value_beyond_the_slider_is_kept_and_shown(wb):
    wb.widget("hours").value = 250_000
    slider = wb.bind("hours", widgets.IntSlider(max=100))
    assert (wb["hours"], slider.value) == (250_000, 250_000)
    wb.undo()
    assert (slider.value, slider.max) == (10, 100)


@pytest.mark.parametrize("value", [10.5, float("inf")])
def test_a_value_that_the_widget_cannot_show_is_kept_and_flagged(wb, value):
    slider = wb.bind("hours", widgets.IntSlider())
    wb["hours"] = value
    assert wb["hours"] == value
    assert "cannot show" in slider.tooltip


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.decimals(-10, 10, places=2), st.decimals("0.001", 1, places=3), st.integers(0, 200))
def test_a_slider_stores_its_steps_exactly(start, step, steps):
    wb = Workbench()
    wb.input("share", float(start))
    slider = wb.bind("share", widgets.FloatSlider(min=start, max=1000, step=step))
    slider.value = float(start) + steps * float(step)
    assert wb["share"] == float(start + steps * step)


@pytest.mark.parametrize(
    ("declared", "typed", "stored"),
    [(1, 2, 2), (1, 2.5, 2.5), (1.0, 2, 2.0), (Decimal(1), 0.1, Decimal("0.1")), (1.0, 1e-12, 1e-12)],
)
def test_an_edit_keeps_the_declared_type_where_that_loses_nothing(wb, declared, typed, stored):
    wb.input("x", declared)
    wb.bind("x", widgets.FloatText(step=1)).value = typed
    assert repr(wb["x"]) == repr(stored)


def test_a_refused_value_moves_the_widget_back_and_says_why(wb):
    box = wb.bind("hours", widgets.IntText(tooltip="mine"))
    box.value = -1
    assert (wb["hours"], box.value) == (10, 10)
    assert "greater than or equal to 0" in box.tooltip
    box.value = 3
    assert (box.tooltip, box.layout.border_bottom) == ("mine", None)


def test_a_drag_is_one_undo_step_and_a_rest_ends_it(wb, monkeypatch):
    slider = wb.bind("hours", widgets.IntSlider())
    for slider.value in (11, 12, 13):
        pass
    now = bind.monotonic()
    monkeypatch.setattr(bind, "monotonic", lambda: now + bind.DRAG_PAUSE + 1)
    for slider.value in (14, 15):
        pass
    assert [wb.undo() and slider.value for _ in range(2)] == [13, 10]


def test_a_slider_that_a_cell_moves_is_part_of_that_cells_undo_step(ledger):
    ledger.run("import ipywidgets; slider = wb.bind('hours', ipywidgets.IntSlider())")
    before = ledger.value("wb['total']")
    ledger.run("slider.value = 12; wb['rate'] = 1")
    ledger.run("wb.undo()")
    assert ledger.value("wb['total']") == before


def test_each_click_on_a_checkbox_is_an_undo_step(wb):
    wb.input("on", False)
    box = wb.widget("on")
    box.value = True
    box.value = False
    assert wb.undo()
    assert box.value


def test_a_computed_value_shows_its_failure_and_heals(wb):
    wb.formula("hourly", lambda cost, hours: cost / hours, unit="$")
    text, number = wb.widget("hourly"), wb.bind("hourly", widgets.FloatText())
    slider = wb.bind("hours", widgets.IntSlider())
    slider.value = 0
    assert "ZeroDivisionError" in text.value == number.tooltip
    slider.value = 1
    assert (text.value, number.value, number.tooltip) == ("$50.00", 50, None)


def test_a_widget_cannot_change_a_computed_value(wb):
    box = wb.bind("cost", widgets.FloatText())
    box.value = 1
    assert box.value == wb["cost"] == 500


def test_a_widget_wakes_a_lazy_formula_and_says_when_one_is_running(wb):
    gate = Event()
    wb.formula("lazy", lambda hours: hours + 1, lazy=True)
    wb.formula("slow", lambda hours: gate.wait(10) and hours, thread=True)
    lazy, slow = wb.widget("lazy"), wb.widget("slow")
    wb["hours"] = 20
    assert (lazy.value, slow.value) == ("21", "Updating…")
    gate.set()
    wb.wait()
    assert slow.value == "20"


def test_any_trait_can_be_bound(wb):
    wb.formula("over", lambda cost: cost > 500)
    button = wb.bind("over", widgets.Button(), trait="disabled")
    wb["hours"] = 11
    assert button.disabled


def test_values_in_an_html_widget_stay_text(wb):
    wb.formula("names", lambda: ["<img src=x>"])
    assert "<" not in wb.bind("names", widgets.HTML()).value


def test_a_model_gets_a_widget_for_each_field(wb):
    seats, name = wb.widget("plan").children
    seats.value, name.value = 7, "pro"
    assert wb["plan"] == Plan(seats=7, name="pro")
    assert seats is wb.widget("plan.seats")
    assert (seats.min, seats.max) == (1, 50)


@pytest.mark.parametrize(
    ("value", "options", "kind", "traits", "edit"),
    [
        (5, {"type": int, "gt": 0, "le": 9, "unit": "h"}, "IntSlider", {"min": 1, "description": "x (h)"}, 9),
        (5, {"type": Annotated[int, Field(ge=0, le=9)]}, "IntSlider", {"max": 9}, 0),
        (0.5, {"ge": 0.4, "le": 0.7, "multiple_of": 0.05}, "FloatSlider", {"step": 0.05, "max": 0.7}, 0.55),
        (0.08, {"ge": 0, "le": 1, "unit": "%"}, "FloatSlider", {"readout_format": ".0%", "max": 1}, 0.12),
        (5, {"type": int, "ge": 0}, "IntText", {}, 250_000),
        ("eu", {"type": Literal["eu", "us"]}, "Dropdown", {}, "us"),
        (Tier.FREE, {}, "Dropdown", {}, Tier.PAID),
        ("a", {}, "Text", {}, "b"),
        (date(2030, 1, 1), {}, "DatePicker", {}, date(2031, 1, 1)),
    ],
)
def test_the_widget_fits_the_declaration(wb, value, options, kind, traits, edit):
    wb.input("x", value, **options)
    made = wb.widget("x")
    assert (type(made).__name__, made.value) == (kind, value)
    assert {trait: getattr(made, trait) for trait in traits} == traits
    made.value = edit
    assert wb["x"] == edit


@pytest.mark.parametrize(
    ("options", "value", "label"),
    [
        ({"le": 0.3, "unit": "%"}, 0.045, "x: 4.5%"),
        ({"le": 100_000, "type": int}, 1500, "x: 1,500"),
        ({"le": 1e7, "unit": "$"}, 1234567.89, "x ($): 1,234,567.89"),
    ],
)
def test_a_slider_shows_its_value_where_nothing_can_be_typed(wb, options, value, label):
    wb.input("x", 0, ge=0, **options)
    slider, sent = wb.widget("x"), {}
    slider.comm.send = lambda data, buffers: sent.update(data["state"])
    wb["x"] = value
    assert (slider.get_state()["readout"], sent["description"]) == (False, label)
    slider.set_state({"value": slider.max})
    assert sent["description"] == slider.get_state()["description"] != label


def test_what_cannot_be_bound_is_refused_with_the_cure(wb):
    wb.input("items", {1})
    with pytest.raises(UnknownArtifact, match="Did you mean 'hours'"):
        wb.bind("huors", widgets.IntSlider())
    with pytest.raises(UnknownArtifact, match=r"Did you mean 'plan\.seats'"):
        wb.widget("plan.seat")
    with pytest.raises(DefinitionError, match="Did you mean 'value'"):
        wb.bind("hours", widgets.IntSlider(), trait="valeu")
    with pytest.raises(DefinitionError, match="then a widget"):
        wb.bind("hours", 5)
    with pytest.raises(DefinitionError, match="No widget fits 'items'"):
        wb.widget("items")
    assert wb.engine.project.observers == ()


@pytest.mark.parametrize(
    ("make", "parameter"),
    [
        (lambda wb: wb.bind("hours", widgets.IntSlider()), "hours"),
        (lambda wb: wb.widget("hours"), "hours"),
        (lambda wb: wb.widget("cost"), "cost"),
        (lambda wb: wb.widget("plan.seats"), "plan"),
        (lambda wb: wb.widget("plan"), "plan"),
    ],
)
def test_reading_a_bound_widget_is_a_back_door(wb, make, parameter):
    control = make(wb)
    with pytest.raises(BackDoorError, match=f"Add a parameter '{parameter}'"):
        wb.formula("c", lambda rate: rate * control.value)
    controls = {"one": control}
    with pytest.raises(BackDoorError, match=f"Add a parameter '{parameter}'"):
        wb.formula("c", lambda rate: rate * controls["one"].value)
    with pytest.raises(BackDoorError, match=f"Add a parameter '{parameter}'"):
        wb.live(lambda rate: rate * control.value, into=widgets.Output())
    assert "c" not in wb


def test_a_widget_that_a_formula_reads_cannot_be_bound(wb):
    slider = widgets.IntSlider(3)
    wb.formula("c", lambda rate: rate * slider.value)
    with pytest.raises(BackDoorError, match=r"'c' reads .* Add a parameter 'hours'"):
        wb.bind("hours", slider)
    assert (slider.value, wb.engine.project.bound) == (3, {})


def test_a_widget_stands_for_an_artifact_until_its_last_binding_ends(wb):
    other, bound = Workbench(), wb.engine.project.bound
    other.input("days", 2)
    slider = wb.bind("hours", widgets.IntSlider())
    wb.bind("plan.name", slider, "description")
    assert bound == {id(slider): "hours"}
    other.bind("days", slider)
    assert bound == {id(slider): "plan"}
    slider.close()
    assert bound == other.engine.project.bound == {}


def test_a_cell_that_reads_its_slider_in_a_formula_can_be_put_right(ledger):
    cell = "sl = wb.bind('hours', ipywidgets.IntSlider()); wb.formula('c', lambda {})"
    ledger.run(cell.format("rate: rate * sl.value"), cell="c", raises=True)
    ledger.run(cell.format("rate, hours: rate * hours"), cell="c")
    assert ledger.value("wb['c'], list(wb.engine.project.bound) == [id(sl)]") == (500, True)


def test_a_widget_says_that_its_field_is_gone(wb):
    class Before(BaseModel):
        seats: int = 1

    class After(BaseModel):
        users: int = 1

    wb.input("team", Before())
    seats = wb.widget("team.seats")
    wb.input("team", After())
    assert "has no field 'seats'" in seats.tooltip
