"""A widget's bounds and options: they yield to the model's value, and never change it."""

from __future__ import annotations

import inspect
from math import ceil, log
from traceback import walk_stack
from typing import Any
from weakref import WeakKeyDictionary

from traitlets import HasTraits, TraitType

from ..values.formatting import as_decimal, is_number

LIMITS = ("min", "max", "options")

_borrowed: WeakKeyDictionary[Any, dict[str, Any]] = WeakKeyDictionary()
"""The user's own values of the traits that bindings have changed, by widget or layout."""


def borrow(widget: Any, **traits: Any) -> None:
    """Set traits for a while. None gives a trait its own value back."""
    own = _borrowed.setdefault(widget, {})
    for trait, value in traits.items():
        if value is not None:
            own.setdefault(trait, getattr(widget, trait))
            setattr(widget, trait, value)
        elif trait in own:
            setattr(widget, trait, own.pop(trait))


def keep(widget: Any, trait: str) -> None:
    """The user has set a trait, so that is its own value now."""
    _borrowed.get(widget, {}).pop(trait, None)


def parts(value: Any) -> list[Any]:
    """The ends of a range, or the one value of any other widget."""
    return list(value) if isinstance(value, tuple | list) else [value]


def _on_scale(widget: Any, value: Any) -> list[Any]:
    """The parts of a value in the terms of the widget's bounds, which for a log slider are exponents."""
    return [round(log(value, widget.base), 12)] if hasattr(widget, "base") else parts(value)


def is_at_bound(widget: Any, value: Any) -> bool:
    return any(part in (widget.min, widget.max) for part in _on_scale(widget, value))


def stretch(widget: Any, value: Any, bounds: list[str]) -> None:
    """Move those of `bounds` that shut a value out, and put the others back."""
    ends = _on_scale(widget, value)
    own = {bound: _borrowed.get(widget, {}).get(bound, getattr(widget, bound)) for bound in bounds}
    if own.get("min") is not None:
        borrow(widget, min=_lowered(widget, own["min"], min(ends)) if min(ends) < own["min"] else None)
    if own.get("max") is not None:
        borrow(widget, max=max(ends) if max(ends) > own["max"] else None)


def _lowered(widget: Any, bound: Any, value: Any) -> Any:
    """Steps count from the lower bound, so that moves by whole steps."""
    if not (is_number(value) and getattr(widget, "step", None)):
        return value
    start, step = as_decimal(bound), as_decimal(widget.step)
    return start - ceil((start - as_decimal(value)) / step) * step


def is_changing_limits(widget: Any) -> bool:
    """Whether this call comes from an assignment to one of the widget's limits.

    A widget moves its value to fit a new bound before it has that bound, and picks the first of new options.
    The change looks like any other, so only the call stack can tell.
    """
    for frame, _ in walk_stack(inspect.currentframe()):
        if frame.f_code is TraitType.set.__code__:
            owner, trait = frame.f_locals["obj"], frame.f_locals["self"].name
        elif frame.f_code is HasTraits.notify_change.__code__:
            owner, trait = frame.f_locals["self"], frame.f_locals["change"]["name"]
        else:
            continue
        if owner is widget and trait in LIMITS:
            return True
    return False
