"""Makes the widget that fits an artifact: the same choice as the panel's, in plain ipywidgets."""

from __future__ import annotations

from datetime import datetime, time
from itertools import islice
from math import ceil
from typing import Any
from weakref import WeakValueDictionary, finalize

import ipywidgets as widgets
from traitlets import Bunch

from ..engine.core import Engine
from ..errors import DefinitionError
from ..model import edits
from ..model.inputs import Input
from ..values.address import is_within
from ..values.formatting import as_decimal
from ..values.parts import container_of, part_of
from ..values.sealed import peeked
from ..views.fields import Field, fields_of_input, fields_of_parts
from .bindings import Binding, bind
from .captions import caption_displays
from .sliders import wide_enough, without_noise

MOST_WIDGETS = 100
NARROWEST_LABEL = 15
"""In em. Most labels fit, so that widgets line up."""
EM_PER_LETTER = 0.65

Design = tuple[type, dict[str, Any]]
"""A widget class, and its keywords."""

# Asking again gives the same widget, so a cell that runs again leaves none behind.
_made: WeakValueDictionary[tuple[int, str, str], Binding] = WeakValueDictionary()


def widget(engine: Engine, path: str) -> Any:
    with engine.reading(path):
        name, part = edits.address_of(engine, path)
        rule, stored = engine.rule(name), engine.fact(name)
        if not isinstance(rule, Input):
            return _bound(engine, path, path, (widgets.Text, {"disabled": True}))
        fields = [field for field in fields_of_input(rule, peeked(stored)) if is_within(field.name, path)]
        if not fields or (container_of(fields[0].value) is not None and len(fields) == 1):
            fields = list(islice(fields_of_parts(rule, stored, part), MOST_WIDGETS + 1))
        if not 0 < len(fields) <= MOST_WIDGETS:
            raise DefinitionError(
                f"No widget fits {path!r}: a box holds 1 to {MOST_WIDGETS} values. "
                "Edit it in the panel, or ask for some of its parts by their address."
            )
        made = [_bound(engine, field.name, _label(field), _design(field)) for field in fields]
        if len(made) == 1 and container_of(part_of(stored, part, name)) is None:
            return made[0]
        box, bound = widgets.VBox(made), engine.project.bound
        bound[id(box)] = name
        finalize(box, bound.pop, id(box), None)
        caption_displays(engine, path, box)
        return box


def _bound(engine: Engine, path: str, label: str, design: Design) -> Any:
    key = (id(engine), label, repr(design))
    binding = _made.get(key)
    if binding is None or binding.released:
        made = design[0](description=label, **design[1])
        _set_label_width(made, NARROWEST_LABEL)
        binding = _made[key] = bind(engine, path, made, "value", ends_with_cell=False)
        if made.has_trait("readout"):
            _show_value_in_label(made)
    return binding.widget


def _show_value_in_label(slider: Any) -> None:
    """Replace the readout. What is typed there never reaches the kernel, and `1,500` would arrive as 1.

    Only the browser gets the longer label, so `description` stays what code has set.
    """
    get_state, number_format, width = slider.get_state, slider.readout_format, NARROWEST_LABEL

    def label(value: float) -> str:
        value = without_noise(slider, value)
        return f"{slider.description}: {value:,{wide_enough(number_format, [value])}}"

    def with_label(key: Any = None, drop_defaults: bool = False) -> dict[str, Any]:
        state: dict[str, Any] = get_state(key, drop_defaults)
        return state | {"description": label(slider.value)} if "description" in state else state

    def make_room(_change: object = None) -> None:
        nonlocal width
        # It has room for both ends and never shrinks, so that the track stays in place during a drag.
        letters = max(len(label(each)) for each in (slider.min, slider.value, slider.max))
        if (needed := ceil(letters * EM_PER_LETTER)) > width:
            _set_label_width(slider, width := needed)

    def send_label(_change: object = None) -> None:
        # As a change, and not by send_state, so that it waits for as long as the value does.
        own = slider.description
        slider.notify_change(Bunch(type="change", owner=slider, name="description", old=own, new=own))

    slider.readout, slider.get_state = False, with_label
    slider.observe(make_room, "description")
    slider.observe(send_label, "value")
    send_label()


def _set_label_width(widget: Any, em: int) -> None:
    widget.style.description_width, widget.layout.width = f"{em}em", f"{em + 20}em"


def _label(field: Field) -> str:
    return field.name if field.unit in (None, "%") else f"{field.name} ({field.unit})"


def _design(field: Field) -> Design:
    control, value = field.control(field.name), field.value
    match field.kind:
        case "choice":
            choices = [(label, field.parse(str(place))) for place, label in enumerate(control["options"])]
            return widgets.Dropdown, {"options": choices}
        case "number":
            return _for_number(field, control["step"], control.get("bounds"))
        case "bool":
            return widgets.Checkbox, {}
        case "date":
            return widgets.DatePicker, {}
        case _ if isinstance(value, datetime):
            return (widgets.DatetimePicker if value.tzinfo else widgets.NaiveDatetimePicker), {}
        case _ if isinstance(value, time):
            return widgets.TimePicker, {}
        case _ if isinstance(value, str) or field.info.annotation in (str, str | None):
            return (widgets.Textarea if "\n" in (value or "") else widgets.Text), {"continuous_update": False}
    raise DefinitionError(
        f"No widget fits {field.name!r}, a {type(value).__name__}. Edit it in the panel, "
        f"or make a widget and bind it: wb.bind({field.name!r}, widget)."
    )


def _for_number(field: Field, step: float, bounds: list[float] | None) -> Design:
    whole, percent = field.info.annotation is int, field.unit == "%"

    def stored(on_screen: float) -> float:
        return (int if whole else float)(as_decimal(on_screen).scaleb(-2 if percent else 0))

    if bounds is None:
        return (widgets.IntText if whole else widgets.FloatText), {"step": stored(step)}
    keywords = {"min": stored(bounds[0]), "max": stored(bounds[1]), "step": stored(step)}
    if whole:
        return widgets.IntSlider, keywords
    places = max(0, -int(as_decimal(step).normalize().as_tuple().exponent))
    return widgets.FloatSlider, {**keywords, "readout_format": f".{places}{'%' if percent else 'f'}"}
