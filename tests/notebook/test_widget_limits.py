"""What a widget does to fit its own bounds and options is never an edit."""

from datetime import UTC, date, datetime, time, timedelta, timezone

import ipywidgets as widgets
import pytest

from reactifact_nb import Workbench

TOKYO = timezone(timedelta(hours=9))


def bound(value, widget):
    wb = Workbench()
    wb.input("x", value)
    return wb, wb.bind("x", widget)


def is_unedited(wb):
    return wb.artifact("x").version == 0


@pytest.mark.parametrize("held", [False, True])
@pytest.mark.parametrize(
    ("value", "make", "limits"),
    [
        (80, widgets.IntSlider, {"max": 50}),
        (20, widgets.BoundedIntText, {"min": 30, "max": 40}),
        (2.5, widgets.FloatSlider, {"min": 3}),
        (500.0, widgets.FloatLogSlider, {"max": 1}),
        ((20, 80), widgets.IntRangeSlider, {"min": 30, "max": 50}),
        (date(2030, 1, 1), widgets.DatePicker, {"max": date(2029, 1, 1)}),
        ("b", lambda: widgets.Dropdown(options=["a", "b"]), {"options": ["c", "a", "b"]}),
        ("b", lambda: widgets.SelectionSlider(options=["a", "b"]), {"options": ["c", "a", "b"]}),
        (("b",), lambda: widgets.SelectMultiple(options=["a", "b"]), {"options": ["c", "b"]}),
    ],
)
def test_new_limits_leave_the_value_as_it_is_and_on_show(value, make, limits, held):
    wb, widget = bound(value, make())

    def assign():
        for limit, to in limits.items():
            setattr(widget, limit, to)

    if held:
        with widget.hold_trait_notifications():
            assign()
    else:
        assign()
    assert is_unedited(wb)
    assert (widget.value, widget.tooltip) == (pytest.approx(value), None)


def test_a_bound_that_code_narrowed_holds_once_the_value_is_inside_it():
    wb, slider = bound(150, widgets.IntSlider(max=100))
    slider.max = 50
    wb["x"] = 10
    assert slider.max == 50


def test_a_value_assigned_along_with_a_bound_is_an_edit():
    wb, slider = bound(10, widgets.IntSlider())
    with slider.hold_trait_notifications():
        slider.max, slider.value = 200, 150
    assert wb["x"] == 150


def test_a_stretched_slider_keeps_its_steps():
    _, slider = bound(-250, widgets.IntSlider(max=5000, step=1000))
    assert (slider.min, slider.value) == (-1000, -250)


def test_a_list_that_lacks_the_value_shows_no_other_and_any_pick_is_an_edit():
    wb, cities = bound("Lyon", widgets.Dropdown(options=["Paris", "Lyon"]))
    cities.options = ["Bonn", "Köln"]
    assert (wb["x"], cities.value) == ("Lyon", None)
    assert "cannot show" in cities.tooltip
    cities.options = ["Nice", "Lyon"]
    assert (cities.value, cities.tooltip) == ("Lyon", None)
    cities.options = ["Bonn", "Köln"]
    cities.index = 0
    assert wb["x"] == "Bonn"


def test_a_bound_that_follows_another_input_edits_neither():
    wb, slider = bound(80, widgets.IntSlider())
    wb.input("cap", 100)
    wb.bind("cap", slider, "max")
    wb["cap"] = 50
    assert (wb["x"], wb["cap"]) == (80, 50)
    assert "cannot show" in slider.tooltip
    wb["cap"] = 90
    assert (slider.value, is_unedited(wb)) == (80, True)


def test_a_whole_number_that_a_browser_rounds_is_flagged():
    _, box = bound(2**53 + 1, widgets.IntText())
    assert "cannot show" in box.tooltip


@pytest.mark.parametrize(
    ("value", "make", "picked", "stored"),
    [
        (time(9, tzinfo=TOKYO), widgets.TimePicker, time(10), "10:00:00+09:00"),
        (datetime(2030, 1, 1, 9, 30), widgets.DatePicker, date(2030, 1, 2), "2030-01-02T09:30:00"),
        (
            datetime(2030, 1, 1, tzinfo=TOKYO),
            widgets.DatetimePicker,
            datetime(2030, 1, 2, tzinfo=UTC),
            "2030-01-02T09:00:00+09:00",
        ),
    ],
)
def test_a_pick_keeps_what_the_picker_does_not_show(value, make, picked, stored):
    wb, picker = bound(value, make())
    picker.value = picked
    assert wb["x"].isoformat() == stored


@pytest.mark.parametrize(
    ("value", "make", "message", "stored"),
    [
        ((0.25, 0.75), lambda: widgets.FloatRangeSlider(max=1), {"value": [0.3, 0.9]}, (0.25, 0.9)),
        (250, lambda: widgets.IntSlider(max=5000, step=1000), {"value": 0}, 0),
        (37.0, widgets.FloatLogSlider, {"value": 100.00000000000004}, 100),
        (["b"], lambda: widgets.SelectMultiple(options=["a", "b"]), {"index": [0, 1]}, ["a", "b"]),
        (("a", "b"), lambda: widgets.SelectionRangeSlider(options="abc"), {"index": [0, 2]}, ("a", "c")),
        (["a"], widgets.TagsInput, {"value": ["a", "b"]}, ["a", "b"]),
        (
            date(2030, 1, 1),
            widgets.DatePicker,
            {"value": {"year": 2031, "month": 0, "date": 2}},
            date(2031, 1, 2),
        ),
        (1.5, widgets.BoundedFloatText, {"value": 2}, 2),
    ],
)
def test_what_a_person_does_in_the_browser_is_an_edit(value, make, message, stored):
    wb, widget = bound(value, make())
    widget.set_state(message)
    assert wb["x"] == stored
