"""The cells that prepare a variable for its `watch`. What they assign is declared, and is no edit."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from ...values.mutations import Imprint
from ..cell_runs import Run, Runs


@dataclass
class Preparation:
    """How one variable gets the value that its `watch` finds."""

    watch: Run
    cells: list[Run] = field(default_factory=list)
    """In order, from the first that assigns it to the one that watches it. Empty if `watch` made it."""


class PreparingCells:
    """It outlives a workbench, since Run All may replace that and leave the variables."""

    def __init__(self, runs: Runs, still_sets: Callable[[str | None, str], bool]) -> None:
        self.runs = runs
        self._still_sets = still_sets
        self._by_variable: dict[str, Preparation] = {}
        self._by_cell: dict[str, set[str]] | None = None
        """The variables that a cell may prepare, by its id and by its text."""
        self._left: dict[str, tuple[Imprint, int]] = {}
        """What a workbench left in each variable that it let go of, and in which run."""

    def begin(self, id: str | None, source: str) -> list[str]:
        """Take note of a run. Returns the variables that its cell prepares."""
        self.runs.begin(id, source)
        if self._by_cell is None:
            self._by_cell = {}
            for name, preparation in self._by_variable.items():
                for cell in preparation.cells:
                    for mark in (cell.id or "", cell.source):
                        self._by_cell.setdefault(mark, set()).add(name)
        run = self.runs.current
        likely = {name for mark in (run.id, run.source) if mark for name in self._by_cell.get(mark, ())}
        return sorted(name for name in likely if any(map(run.is_of_cell, self._by_variable[name].cells)))

    def is_assigned(self, name: str, run: Run) -> bool:
        return name in self.runs.names(run).assigned

    def is_unfinished(self, name: str, mutable: bool) -> bool:
        """Whether a cell between the current one and the `watch` may yet change the variable."""
        cells = self._by_variable[name].cells
        later = map(self.runs.names, cells[self._position(cells) + 1 :])
        return any(name in names.assigned or (mutable and name in names.used) for names in later)

    def is_watch_cell(self, name: str) -> bool:
        return self.runs.current.is_of_cell(self._by_variable[name].watch)

    def has_begun(self, name: str) -> bool:
        """Whether a cell above the current one has assigned the variable since the last `watch`."""
        return any(self.is_assigned(name, cell) and self._has_run(name, cell) for cell in self._above(name))

    def was_skipped(self, name: str) -> bool:
        """Whether a cell further up, which still assigns it, has not run since the last `watch`."""
        skipped = (cell for cell in self._above(name) if not self._has_run(name, cell))
        return any(cell.id and self._still_sets(cell.id, name) for cell in skipped)

    def _above(self, name: str) -> list[Run]:
        cells = self._by_variable[name].cells
        return cells[: self._position(cells)]

    def _has_run(self, name: str, cell: Run) -> bool:
        return any(map(cell.is_of_cell, self.runs.since(self._by_variable[name].watch.number + 1)))

    def extend(self, name: str, first: Run) -> None:
        """Take in the cells that ran from `first` up to the current one, which is known already."""
        cells, runs = self._by_variable[name].cells, self.runs.since(first.number)
        here = self._position(cells)
        cells[: here + 1] = [*_without(cells[:here], runs), *runs]
        self._by_cell = None

    def _position(self, cells: list[Run]) -> int:
        return max(at for at, cell in enumerate(cells) if cell.is_of_cell(self.runs.current))

    def leads_here(self, name: str) -> bool:
        """Whether the cells that last ran lead up to this `watch`, rather than follow an earlier one."""
        preparation, run = self._by_variable[name], self.runs.current
        if not preparation.cells or not (
            run.is_of_cell(preparation.watch) or run.source == preparation.watch.source
        ):
            return False
        return not (run.id and run.id == preparation.watch.id and self.was_skipped(name))

    def learn(self, name: str, found: bool, assigned_in: Run | None = None) -> None:
        """Take note of a `watch` in the current cell, and of the cells that gave it what it `found`."""
        known, cells = self._by_variable.get(name), []
        if found and known is not None and known.cells:
            cells = self._revised(name, assigned_in or self.runs.current)
        elif found:
            runs = self.runs.since(0 if known is None else known.watch.number + 1) or [self.runs.current]
            first = next((at for at, run in enumerate(runs) if self.is_assigned(name, run)), 0)
            cells = runs[first:] if known is None or name in self._left else runs[-1:]
        self._by_variable[name], self._by_cell = Preparation(self.runs.current, cells), None
        self._left.pop(name, None)

    def _revised(self, name: str, assigned_in: Run) -> list[Run]:
        """The known cells, and those that just ran. One that assigns, yet was passed over, has moved."""
        known = self._by_variable[name]
        cells, recent = known.cells[:-1], self.runs.since(known.watch.number + 1)
        again = [(at, run) for at, cell in enumerate(cells) for run in recent if cell.is_of_cell(run)]
        start, first = again[0] if again else (len(cells), assigned_in)
        *runs, watch = self.runs.since(min(first.number, assigned_in.number))
        passed_over = [cell for cell in _without(cells[start:], runs) if not self.is_assigned(name, cell)]
        return [*cells[:start], *runs, *passed_over, watch]

    def leave(self, name: str, variable: Imprint) -> None:
        self._left[name] = (variable, self.runs.current.number)

    def is_left_over(self, name: str, value: object) -> bool:
        """Whether a variable only holds what a workbench gave it, which a restart would forget."""
        if name not in self._left:
            return False
        variable, number = self._left[name]
        runs = self.runs.since(number)
        return variable.matches(value) and not any(self.is_assigned(name, run) for run in runs)


def _without(cells: list[Run], runs: list[Run]) -> list[Run]:
    return [cell for cell in cells if not any(map(cell.is_of_cell, runs))]
