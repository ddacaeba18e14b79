"""Keeps a browser's slider from reporting moves that nobody made.

A slider puts its handle on the step nearest to its value whenever it is drawn, and whenever its value or
its scale changes. With `continuous_update` it then reports that step just as it reports a drag, perhaps
many cells later. The kernel cannot tell the two apart, so it gives the browser nothing to report: a value
on a step goes out exactly as the browser would compute it, and any other with `continuous_update` off.
"""

from __future__ import annotations

import re
from math import floor, isclose, log
from typing import Any

from ..values.formatting import as_decimal
from .widget_limits import parts

_VIEWS = {
    f"{kind}SliderView"
    for kind in ("Int", "IntRange", "Float", "FloatRange", "FloatLog", "Selection", "SelectionRange")
}
_SCALE = {"min", "max", "step", "base", "orientation", "_options_labels"}
_DECIMALS = re.compile(r"(?<=\.)\d+(?=[f%g]$)")
MOST_DECIMALS = 6


def steady(widget: Any) -> None:
    """Stand between a slider and the browser from now on. Other widgets report only what a person does."""
    is_slider = hasattr(widget, "get_state") and widget.get_state().get("_view_name") in _VIEWS
    if is_slider and "set_state" not in vars(widget):
        _Slider(widget)


def without_noise(widget: Any, value: Any) -> Any:
    """0.55 for 0.5500000000000002. A value that is really between two steps stays as it is."""
    step, start = getattr(widget, "step", None), getattr(widget, "min", 0)
    if not (isinstance(value, float) and isinstance(step, int | float) and step and abs(value) < 1e300):
        return value
    if hasattr(widget, "base"):
        return float(f"{value:.13g}")
    nearest = float(as_decimal(start) + round((value - start) / step) * as_decimal(step))
    return nearest if _is_near(widget, nearest, value) else value


def _is_near(widget: Any, one: float, other: float) -> bool:
    """Whether two numbers differ only by the noise of a slider's arithmetic."""
    if hasattr(widget, "base"):
        return isclose(one, other, rel_tol=1e-12)
    if isinstance(one, int) and isinstance(other, int):
        return one == other
    largest = max(abs(one), abs(getattr(widget, "min", 0)), abs(getattr(widget, "max", 0)))
    return abs(one - other) <= largest * 1e-14


class _Slider:
    """Takes over the three methods through which a slider's state travels. Its traits stay as they are."""

    def __init__(self, widget: Any) -> None:
        self._widget, self._class = widget, type(widget)
        self._trait = "index" if widget.has_trait("index") else "value"
        self._in_browser: dict[str, Any] = {}
        self._reported: list[Any] = []
        self._rescaling = False
        self._overdue = self._snapped() if self._snapped() != self._handles else None
        """What a view that was drawn before now may be about to report."""
        widget.get_state, widget.send_state, widget.set_state = self._get, self._send, self._receive
        self._send(self._trait)

    @property
    def _handles(self) -> list[Any]:
        return parts(getattr(self._widget, self._trait))

    def _like_value(self, handles: list[Any]) -> Any:
        return handles if isinstance(getattr(self._widget, self._trait), tuple) else handles[0]

    def _snapped(self) -> list[Any]:
        """Where the browser puts each handle."""
        widget = self._widget
        if self._trait == "index":
            return [min(index, len(widget.options) - 1) for index in self._handles]
        if hasattr(widget, "base"):
            return [widget.base ** _on_step(widget, log(widget.value, widget.base))]
        steps = [_on_step(widget, handle) for handle in self._handles]
        return [floor(step + 0.5) for step in steps] if isinstance(self._handles[0], int) else steps

    def _are_near(self, some: list[Any], others: list[Any]) -> list[bool]:
        return [_is_near(self._widget, one, other) for one, other in zip(some, others, strict=True)]

    def _quiet_state(self) -> dict[str, Any]:
        """The value, and what must go with it so that the browser shows it and says nothing."""
        widget, handles, exact = self._widget, self._handles, self._snapped()
        on_steps = is_quiet = all(self._are_near(exact, handles))
        if hasattr(widget, "base"):  # the last digit of a power differs from one browser to the next
            exact = self._reported
            is_quiet = on_steps and bool(exact) and all(self._are_near(exact, handles))
        state = {
            self._trait: self._like_value(exact if is_quiet else handles),
            "continuous_update": widget.continuous_update and is_quiet and not self._rescaling,
        }
        if own := getattr(widget, "readout_format", None):
            is_usual = on_steps and widget.max not in handles  # the top may have been stretched to the value
            state["readout_format"] = own if is_usual else wide_enough(own, handles)
        return state

    def _get(self, key: Any = None, drop_defaults: bool = False) -> dict[str, Any]:
        state: dict[str, Any] = self._class.get_state(self._widget, key, drop_defaults)
        quiet = self._quiet_state()
        return state | quiet if state.keys() & (_SCALE | quiet.keys()) else state

    def _send(self, key: Any = None) -> None:
        keys = {key} if isinstance(key, str) else set(key or ())
        if keys != {self._trait}:
            self._rescaling = bool(keys & _SCALE)
            self._class.send_state(self._widget, key)
            if self._rescaling or keys & self._in_browser.keys():
                self._in_browser = {}
            self._rescaling = False
        # A value that the browser has is not sent again: during a drag, that would pull the handle back.
        if (quiet := self._quiet_state()) != self._in_browser:
            self._in_browser = quiet
            self._class.send_state(self._widget, self._trait)

    def _receive(self, sync_data: dict[str, Any]) -> None:
        state = dict(sync_data)
        if self._trait in state:
            self._in_browser = self._in_browser | {self._trait: state[self._trait]}
            self._reported = parts(state.pop(self._trait))
            if moved := self._moved_to(self._reported):
                state[self._trait] = self._like_value(moved)
        self._class.set_state(self._widget, state)
        self._send(self._trait)

    def _moved_to(self, reported: list[Any]) -> list[Any] | None:
        """Where a person has put the handles, if anywhere. The other end of a range keeps its value."""
        overdue, self._overdue = self._overdue, None
        if any(all(self._are_near(reported, known)) for known in (self._handles, overdue) if known):
            return None
        still = self._are_near(reported, self._snapped())
        kept = [old if stays else new for old, new, stays in zip(self._handles, reported, still, strict=True)]
        return reported if all(still) or kept != sorted(kept) else kept


def _on_step(widget: Any, value: float) -> float:
    """The nearest step. It goes by way of percentages, as the browser does, to get the same last digit."""
    low, high = float(widget.min), float(widget.max)
    if value >= high:
        return high
    span = high - low
    percent = (value - low) * 100 / span if value > low else 0
    if widget.step and percent:
        step = widget.step * 100 / span
        percent = floor(percent / step + 0.5) * step
    return high if percent >= 100 else percent * span / 100 + low


def wide_enough(readout_format: str, handles: list[Any]) -> str:
    """A format such as `.0%`, with the decimals that 7.5 % needs."""
    numbers = [as_decimal(handle).normalize().as_tuple() for handle in handles]
    decimals = max(-int(number.exponent) for number in numbers)
    needed = {"f": decimals, "%": decimals - 2, "g": max(len(number.digits) for number in numbers)}
    wanted = min(needed.get(readout_format[-1], 0), MOST_DECIMALS)
    return _DECIMALS.sub(lambda own: str(max(int(own[0]), wanted)), readout_format)
