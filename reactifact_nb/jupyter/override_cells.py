"""Keeps each scenario to the overrides that the notebook's present cells declared."""

from __future__ import annotations

from typing import NamedTuple

from ..branches.scenario_withdrawals import exchange_overrides, prevail
from ..engine.core import Engine
from ..history.calls import Key
from ..history.commits import DEFINE
from ..values.sealed import Sealed
from .pages import Pages
from .present_cells import PresentCells, Statement


class _Call(NamedTuple):
    key: Key
    statement: Statement | None
    overrides: Sealed


class OverrideCells:
    """A scenario whose cells have all gone stays as it is. Emptied, it would pass for one with no effect."""

    def __init__(self, present: PresentCells, pages: Pages) -> None:
        self._pages = pages
        self._present = present
        self._calls: dict[Engine, list[_Call]] = {}
        self._in_force: dict[Engine, dict[Key, Sealed]] = {}

    def note(self, engine: Engine, key: Key, statement: Statement | None) -> None:
        call = _Call(key, statement, engine.fact(key))
        others = (each for each in self._calls.get(engine, ()) if each[:2] != call[:2])
        self._calls[engine] = [*others, call]
        self._in_force.setdefault(engine, {})[key] = call.overrides
        if statement is not None and statement.cell is not None and len(self._calls[engine]) > 1:
            # An unchanged call takes no effect by itself, yet its cell may have moved below another.
            above, calls = self._pages.above(statement.cell), self._calls[engine]
            earlier = [each.overrides for each in calls if each.statement and each.statement.cell in above]
            prevail(engine, call.overrides, earlier)

    def reconcile(self) -> None:
        for engine, calls in list(self._calls.items()):
            if engine.lane.deleted:
                del self._calls[engine], self._in_force[engine]
                continue
            calls[:] = [each for each in calls if not self._present.is_over(each.statement)]
            old, new = self._in_force[engine], self._standing(calls)
            if new and any(old.get(key) is not new.get(key) for key in old | new):
                engine.write(DEFINE, exchange_overrides, old, new)
                self._in_force[engine] = new

    def _standing(self, calls: list[_Call]) -> dict[Key, Sealed]:
        """In the order in which they were last made."""
        standing: dict[Key, Sealed] = {}
        for key, statement, overrides in calls:
            if self._present.stands(statement):
                standing.pop(key, None)
                standing[key] = overrides
        return standing
