"""All watched variables of one workbench. A `watch` is paused while no cell holds its statement."""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass

from ...engine.core import RULE, Engine
from ...errors import ReactifactError
from ...model import watched_values
from ..cell_declarations import CellDeclarations
from ..present_cells import Statement
from ..running_cell import Cells
from .declared_variables import DeclaredVariables, Declarers
from .preparing_cells import PreparingCells
from .tied_variables import TiedVariables
from .watcher import Watcher


@dataclass
class _Watch:
    watcher: Watcher
    statements: list[Statement | None]
    paused: bool = False


class Watches:
    def __init__(
        self,
        cells: Cells,
        preparing: PreparingCells,
        declarations: CellDeclarations,
        unwatch_everywhere: Callable[[Collection[str]], None],
    ) -> None:
        self._cells, self._present = cells, cells.reconciler.present
        self._preparing = preparing
        self._declarations = declarations
        self._unwatch_everywhere = unwatch_everywhere
        self._watchers: dict[Engine, Watcher] = {}
        self._watches: dict[str, _Watch] = {}
        self._declarers: Declarers = {}
        self._since_opening: set[tuple[Engine, str]] = set()
        """The watches that have run since the workbench was last opened."""
        self.declaring = False
        """Whether the values that a cell prepared are being declared."""

    def watch(self, engine: Engine, declare_inputs: Callable[..., None], names: Collection[str]) -> None:
        with engine.project.lock:
            if engine not in self._watchers:
                variables = TiedVariables(engine, self._cells)
                declared = DeclaredVariables(variables, self._preparing, self._declarers, declare_inputs)
                self._watchers[engine] = Watcher(variables, declared, self._preparing)
            watcher = self._watchers[engine]
            watcher.watch(names, self._unwatch_everywhere)
            statement = self._cells.statement()
            for name in names:
                self._since_opening.add((engine, name))
                earlier = self._watches[name].statements if name in self._watches else []
                kept = (each for each in earlier if each is not statement and not self._present.is_over(each))
                self._watches[name] = _Watch(watcher, [*kept, statement])
                if self._declarers.get(name) is watcher.variables:
                    self._declarations.note(engine, (RULE, name), statement)

    def unwatch(self, names: Collection[str] | None = None, engine: Engine | None = None) -> None:
        """Let go of these variables or of all, on this branch or on any."""
        for each, watcher in self._watchers.items():
            if engine in (None, each):
                watcher.unwatch(list(watcher.variables) if names is None else names)

    def start_over(self) -> None:
        self._since_opening.clear()

    def note_declaration(self, engine: Engine, name: str) -> None:
        watcher, declarer = self._watchers.get(engine), self._declarers.get(name)
        replaces_watch = bool(watcher and declarer is watcher.variables and name not in declarer.detached)
        watched_values.note_declaration(engine, name, (engine, name) in self._since_opening, replaces_watch)
        self._declarers[name] = None

    def pause_those_gone(self) -> None:
        for name, watch in self._watches.items():
            if not (watch.paused or any(map(self._present.stands, watch.statements))):
                watch.paused = name in watch.watcher.variables
                watch.watcher.unwatch([name])

    def resume_those_back(self) -> None:
        for name, watch in self._watches.items():
            if watch.paused and any(map(self._present.stands, watch.statements)):
                with suppress(ReactifactError):  # its name has another use by now
                    watch.watcher.resume(name)
                    watch.paused = False

    def begin_cell(self, prepared: Collection[str]) -> None:
        """`prepared` names the variables that the cell prepares for their `watch`."""
        for watcher in self._watchers.values():
            watcher.declared.begin_cell(prepared)
            watcher.repeats.rewind(lambda name: name not in prepared)

    def declare_prepared(self) -> None:
        self.declaring = True
        try:
            for watcher in self._watchers.values():
                watcher.declared.end_cell()
        finally:
            self.declaring = False

    def end_cell(self) -> None:
        for watcher in self._watchers.values():
            watcher.repeats.end_cell()

    def sync(self) -> None:
        for watcher in self._watchers.values():
            watcher.sync()

    def write_back(self) -> None:
        for watcher in self._watchers.values():
            watcher.variables.write_back()
