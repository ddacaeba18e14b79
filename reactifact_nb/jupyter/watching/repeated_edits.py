"""Makes a cell that builds on a watched variable count once, however often Run All comes to it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable

from ...engine.core import action
from ...history.authors import author_of
from ...model import cumulative_edits
from ..cell_runs import Runs
from .tied_variables import TiedVariables


class RepeatedEdits:
    def __init__(self, variables: TiedVariables, runs: Runs) -> None:
        self._variables, self._engine, self._runs = variables, variables.engine, runs
        self._last_runs: dict[str, int] = {}
        """The number of each cell's last finished run, by id or else by code."""
        self._watched_in: dict[str, int] = {}
        """The number of the run that last watched each variable."""
        self._built_on: defaultdict[str, set[str]] = defaultdict(set)
        """The variables that each cell is on record as building on, by id and by code."""
        self._repeats: dict[str, cumulative_edits.Repeat] = {}
        """The variables that the running cell has been given as it first found them."""
        self._found: dict[str, int] = {}
        """The version that the running cell's edit of each variable builds on."""

    def note_watch(self, name: str) -> None:
        self._watched_in[name] = self._runs.current.number
        for cell in cumulative_edits.builders(self._engine, name):
            self._built_on[cell].add(name)
        self._found.pop(name, None)
        self.rewind(name.__eq__)

    def _ran(self, name: str) -> set[str]:
        """The cells that have run since a variable's `watch`."""
        return {mark for mark, number in self._last_runs.items() if number >= self._watched_in[name]}

    def rewind(self, applies_to: Callable[[str], bool]) -> None:
        """A cell that comes again after the `watch` starts from what it first found."""
        if (caller := author_of(action.get())) is None:
            return
        built_on = {name for cell in (caller.cell, caller.code) for name in self._built_on.get(cell, ())}
        for name in filter(applies_to, built_on):
            if name not in self._variables or caller.mark in self._ran(name):
                continue
            with self._engine.project.lock:
                if self._variables.version(name) is None or self._variables.is_touched(name):
                    continue
                if self._runs.builds_on(name) and (
                    repeat := cumulative_edits.repeat_of(self._engine, name, caller, self._ran(name))
                ):
                    self._repeats[name], self._found[name] = repeat, repeat.version
                    self._variables.give(name, repeat.found)

    def end_cell(self) -> None:
        """Give the variables that were rewound their inputs' values again."""
        if (caller := author_of(action.get())) is not None:
            self._last_runs[caller.mark] = self._runs.current.number
        with self._engine.project.lock:
            for name in self._repeats:
                if name in self._variables:
                    self._variables.follow(name)
            self._repeats.clear()
            self._found.clear()

    def is_repeat(self, name: str) -> bool:
        """Whether the running cell has arrived at the value that it left before."""
        repeat = self._repeats.get(name)
        return repeat is not None and repeat.left is not None and self._variables.equals(name, repeat.left)

    def is_on_own_result(self, name: str) -> bool:
        """Whether the cell runs twice in a row. It then keeps the record of its first run."""
        caller = author_of(action.get())
        if caller is None or caller.mark not in self._ran(name):
            return False
        return cumulative_edits.repeat_of(self._engine, name, caller, self._ran(name)) is not None

    def note_edits(self, found: dict[str, int]) -> None:
        """Record the running cell's edits, by the version that each one replaced."""
        if (caller := author_of(action.get())) is None:
            return
        for name, version in found.items():
            if name in self._repeats:
                self._repeats[name] = self._repeats[name]._replace(left=None)
            if version != self._variables.version(name) and self._runs.builds_on(name):
                cumulative_edits.note(self._engine, name, caller, self._found.setdefault(name, version))
                for cell in (caller.mark, caller.code):
                    self._built_on[cell].add(name)
