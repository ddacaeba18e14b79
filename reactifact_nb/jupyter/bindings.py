"""Ties a widget's trait to an artifact: both ways for an input, and one way for anything else."""

from __future__ import annotations

import html
import sys
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from fractions import Fraction
from math import isclose, isfinite
from time import monotonic
from typing import Any, ClassVar
from uuid import uuid4
from weakref import WeakValueDictionary

import ipywidgets
from traitlets import HasTraits, TraitError, Unicode

from ..agents import completion as settling
from ..engine.core import RULE, Engine, action
from ..errors import DefinitionError, ReactifactError, UnknownArtifact, brief, suggest
from ..history.commits import EDIT
from ..model import edits
from ..model.inputs import Input
from ..values.equality import same
from ..values.formatting import LARGEST_EXACT_FLOAT, as_decimal, format_value, is_number
from ..values.parts import part_of
from ..values.sealed import isolate
from .bound_view import UPDATING, PathView
from .captions import caption_displays, stop_captioning
from .cell_hooks import current_notebook
from .sliders import steady, without_noise
from .widget_limits import LIMITS, borrow, is_at_bound, is_changing_limits, keep, parts, stretch

DRAG_PAUSE = 1.5
"""Sliders do not report being let go, so a rest of this many seconds ends a drag."""


def bind(engine: Engine, path: str, widget: Any, trait: str, *, ends_with_cell: bool = True) -> Binding:
    if not isinstance(widget, HasTraits):
        raise DefinitionError(f"bind takes a name and then a widget, not {brief(widget)}.")
    if not widget.has_trait(trait):
        cure = suggest(trait, widget.trait_names()) or "Name one with trait=."
        raise DefinitionError(f"A {type(widget).__name__} has no trait {trait!r}. {cure}")
    with engine.reading(path):
        name, field = edits.address_of(engine, path)
        if field and engine.fact(name) is not None:
            part_of(engine.fact(name), field, name)
        _refuse_readers(engine, {id(widget): name})
        if earlier := Binding.all.get((id(widget), trait)):
            earlier.release()
        borrow(widget, disabled=None)
        return Binding(engine, path, widget, trait, ends_with_cell)


def _refuse_readers(engine: Engine, bound: dict[int, str]) -> None:
    """A formula that was declared before the binding would go stale just as a later one would."""
    for branch in engine.project.engines.values():
        for key, reader in edits.declarations(branch).items():
            if reader.code is not None:
                reader.code.refuse_bound(key[1], bound)


class Binding(PathView):
    all: ClassVar[WeakValueDictionary[tuple[int, str], Binding]] = WeakValueDictionary()

    def __init__(self, engine: Engine, path: str, widget: Any, trait: str, ends_with_cell: bool) -> None:
        self.widget = widget
        self.trait = trait
        self._showing = self._editing = False
        self._drag = ("", -DRAG_PAUSE)
        """The undo step of the last move, and when that ended."""
        self._problem: str | None = None
        self._held = getattr(widget, trait)
        """The widget's value as last seen, which tells whether news of another is still to come."""
        self._limits = [] if trait in LIMITS else [each for each in LIMITS if widget.has_trait(each)]
        self._bounds = [each for each in self._limits if each != "options"]
        self.all[id(widget), trait] = self
        steady(widget)
        widget.observe(self._moved, trait)
        for limit in self._limits:
            widget.observe(self._limited, limit)
        widget.observe(self._closed, "comm")
        super().__init__(engine, path, ends_with_cell=ends_with_cell)
        self._update_bound()
        if trait == "value":
            caption_displays(engine, path, widget)

    def _update_bound(self) -> None:
        """Tell the engine what the widget stands for, as long as any of its traits is bound."""
        project, key = self.engine.project, id(self.widget)
        project.bound.pop(key, None)
        for trait in sorted(self.widget.trait_names(), key=lambda trait: trait == "value"):
            binding = self.all.get((key, trait))
            if binding is not None and binding.engine.project is project:
                project.bound[key] = binding.name

    @property
    def _input(self) -> Input | None:
        rule = self.engine.fact((RULE, self.name))
        return rule if isinstance(rule, Input) else None

    def show(self, refusal: str | None = None) -> None:
        self._showing = True
        try:
            with self.paced(self.widget):
                problem = self.obstacle()
                if problem is None:
                    problem = self._put(isolate(self.part(self.engine.fact(self.name))))
                elif self._input is None and self._takes_text:
                    setattr(self.widget, self.trait, self._escaped(problem))
                self._mark(refusal or problem)
        finally:
            self._showing, self._held = False, getattr(self.widget, self.trait)

    @property
    def _takes_text(self) -> bool:
        return isinstance(self.widget.traits()[self.trait], Unicode)

    def _escaped(self, text: str) -> str:
        return html.escape(text) if isinstance(self.widget, ipywidgets.HTML | ipywidgets.HTMLMath) else text

    def _put(self, value: Any) -> str | None:
        """Give the widget a value, and return what is wrong if it cannot show it."""
        shown = value
        if not isinstance(value, str) and self._takes_text:
            shown = self._escaped(self.worded(value))
        elif isinstance(value, time):  # a picker stays empty if it is given less than a millisecond
            shown = value.replace(microsecond=value.microsecond // 1000 * 1000)
        try:
            if any(is_number(each) and not as_decimal(each).is_finite() for each in parts(shown)):
                raise ValueError  # JSON has no such number
            self._make_room(shown)
            setattr(self.widget, self.trait, shown)
            if self._input is None or _shows(getattr(self.widget, self.trait), shown):
                return None
        except (TraitError, TypeError, ValueError, OverflowError):
            self._select_nothing()
        return f"{self.path!r} is {format_value(value)}, which this widget cannot show."

    def _make_room(self, value: Any) -> None:
        """Stretch the widget for as long as the value lies outside it, but not under a person's hand."""
        if self.trait == "value" and self._input is not None and not self._editing:
            free = [each for each in self._bounds if (id(self.widget), each) not in self.all]
            with suppress(TypeError):  # such as None, for a date that may be left out
                stretch(self.widget, value, free)

    def _select_nothing(self) -> None:
        """An option that is not the value would mislead, and could not be picked."""
        if "options" in self._limits:
            with suppress(TraitError, TypeError):  # a slider is always at one of its options
                self.widget.index = () if isinstance(self.widget.index, tuple) else None

    def _mark(self, problem: str | None) -> None:
        """Frame the widget, with the reason as its tooltip, while it does not show a good, fresh value."""
        self._problem = problem
        if problem is None and (of_value := self.all.get((id(self.widget), "value"))):
            problem = of_value._problem  # the bindings of one widget share its frame
        if isinstance(self.widget, ipywidgets.DOMWidget):
            frame = "1px dashed gray" if problem == UPDATING else "2px solid var(--jp-error-color1, red)"
            borrow(self.widget, tooltip=problem)
            borrow(self.widget.layout, border_bottom=problem and frame)

    def _moved(self, change: Any) -> None:
        project = self.engine.project
        with project.lock:
            is_overtaken = not same(change["new"], getattr(self.widget, self.trait))
            if self._showing or self.released or is_overtaken:
                return
            self._held = change["new"]
            if self._limits and is_changing_limits(self.widget):
                return
            refusal, self._editing = None, True
            try:
                if self._input is not None:
                    project.sync()
                    self._edit(self._tidied(change["new"]))
            except ReactifactError as error:
                refusal = str(error)
                print(f"{type(error).__name__}: {error}", file=sys.stderr)
            finally:
                self.show(refusal)
                self._editing = False
                if notebook := current_notebook():
                    notebook.cells.acknowledge_widget()

    def _limited(self, change: Any) -> None:
        """Show the model's value again, which new bounds or options may have pushed aside."""
        with self.engine.project.lock:
            if self._showing or self.released:
                return
            keep(self.widget, change["name"])
            value = getattr(self.widget, self.trait)
            # Under hold_trait_notifications, code may have assigned a value along with the bounds.
            is_assigned = not same(value, self._held) and len(self._bounds) == 2
            if not is_assigned or is_at_bound(self.widget, value):
                self.show()

    def _edit(self, value: Any) -> None:
        step, ended = self._drag
        if monotonic() - ended > DRAG_PAUSE:
            step = uuid4().hex
        cell = action.get()
        is_drag = cell is None and getattr(self.widget, "continuous_update", False)
        token = action.set(step if is_drag else cell)
        try:
            self.engine.write(EDIT, edits.assign, self.path, value)
            settling.run_agents(self.engine)
        finally:
            action.reset(token)
            self._drag = (step, monotonic())
        self.engine.project.sync()  # a cell that moved the widget sees its watched variable follow

    def _tidied(self, value: Any) -> Any:
        """A widget's value without the noise of its arithmetic, and of the type that the input began with."""
        assert self._input is not None
        try:
            declared = self.part(self._input.default)
        except UnknownArtifact:  # an edit has added this part
            declared = self.part(self.engine.fact(self.name))
        if isinstance(value, tuple):
            kind = type(declared) if type(declared) in (list, set, frozenset) else tuple
            return kind(without_noise(self.widget, each) for each in value)
        if isinstance(value, date | time):
            return _completed(value, self.part(self.engine.fact(self.name)))
        value = without_noise(self.widget, value)
        if not (is_number(value) and is_number(declared) and isfinite(value)):
            return value
        if isinstance(declared, Decimal | Fraction):
            return type(declared)(as_decimal(value))
        return type(declared)(value) if type(declared)(value) == value else value

    def _closed(self, change: Any) -> None:
        if change["new"] is None:
            self.release()

    def freeze(self) -> None:
        del self.all[id(self.widget), self.trait]
        self._update_bound()
        self.widget.unobserve(self._moved, self.trait)
        for limit in self._limits:
            self.widget.unobserve(self._limited, limit)
        self.widget.unobserve(self._closed, "comm")
        self._mark(None)
        if self.trait == "value":
            stop_captioning(self.widget)
            if self.widget.has_trait("disabled"):
                borrow(self.widget, disabled=True)


def _shows(held: Any, value: Any) -> bool:
    """Whether a widget that was given a value has kept it as it is."""
    if isinstance(held, str) and isinstance(value, str):
        return held == value
    pairs = zip(parts(held), parts(value), strict=False)
    return all(
        isclose(one, other) and not (isinstance(other, int) and abs(other) > LARGEST_EXACT_FLOAT)
        for one, other in pairs
        if is_number(one) and is_number(other)
    )


def _completed(picked: date | time, current: Any) -> date | time:
    """What a picker gave, with what it does not show of the current value: its zone, or its time of day."""
    if isinstance(current, datetime) and type(picked) is date:
        return datetime.combine(picked, current.timetz())
    zone = getattr(current, "tzinfo", None)
    if zone is None or not isinstance(picked, datetime | time):
        return picked
    is_aware = isinstance(picked, datetime) and picked.tzinfo is not None
    return picked.astimezone(zone) if is_aware else picked.replace(tzinfo=zone)  # type: ignore[union-attr]
