"""Links one workbench to the notebook: the names that hold it, and all that ties it to the cells."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection
from typing import Protocol

from ..branches import refresh as refreshing
from ..branches.scenario_calls import OVERRIDES
from ..engine.core import Engine
from ..engine.project import Project
from ..query.missing_names import missing_notices
from .cell_declarations import CellDeclarations, Outcome, Place
from .mentioned_objects import mentions_in
from .override_cells import OverrideCells
from .passed_functions import PassedFunctions
from .present_cells import Statement
from .replaced_edits import replaced_edits
from .running_cell import Cell, Cells
from .saved_files import SavedFiles
from .watching.preparing_cells import PreparingCells
from .watching.watches import Watches


class Releasable(Protocol):
    """A bound widget or a live output."""

    def refresh(self) -> None: ...
    def release(self) -> None: ...


class WorkbenchLink:
    """The project holds this through its hooks, so the notebook keeps neither of them alive."""

    def __init__(
        self,
        cells: Cells,
        project: Project[Engine],
        preparing: PreparingCells,
        unwatch_everywhere: Callable[[Collection[str]], None],
    ) -> None:
        self._cells = cells
        self.project = project
        self._root: object = None
        """The `Workbench` or `Context` that the user made."""
        self.names: list[str] = []
        """The variables that hold it, as of the last cell."""
        self.replaced = False
        self.declarations = CellDeclarations(cells.reconciler.present, project)
        self.watches = Watches(cells, preparing, self.declarations, unwatch_everywhere)
        self.passed_functions = PassedFunctions(cells, project, self.declarations)
        self.views: dict[Releasable, None] = {}
        self._override_cells = OverrideCells(cells.reconciler.present, cells.reconciler.pages)
        self._cell_declared: dict[Engine, list[tuple[str, ...]]] = {}
        self._commits_told = len(project.history.commits)
        self._mentions = mentions_in(cells.shell)
        self._saved_files = SavedFiles(project, self._take_saved_files)
        self._just_opened = False
        self._opened_by: Cell | None = None
        project.before_access = self._take_changes
        project.on_declare = self._declared
        project.is_rewritten = self._is_rewritten

    def _is_rewritten(self, engine: Engine, key: tuple[str, ...]) -> bool:
        now, earlier = self._cells.statement(), self.declarations.in_cells().get(Place(engine, key))
        return bool(now and earlier and earlier.cell == now.cell and earlier.run is not now.run)

    def _declared(self, engine: Engine, key: tuple[str, ...]) -> None:
        if key[0] == OVERRIDES:
            self._override_cells.note(engine, key, self._cells.statement())
            return
        if self.watches.declaring:  # a cell that prepares a watched variable has given it a new value
            self.declarations.amend(engine, key)
        else:
            self.declarations.note(engine, key, self._cells.statement())
        if self._cells.calling:
            self._cell_declared.setdefault(engine, []).append(key)
        self.passed_functions.note(engine.fact(key))
        self.watches.note_declaration(engine, key[1])

    def follow_cells(self, moved: list[Statement], kind: str, outcome: Outcome) -> None:
        self.watches.pause_those_gone()
        self.declarations.reconcile(moved, kind, outcome)
        self.watches.resume_those_back()
        self._override_cells.reconcile()

    def open(self, root: object) -> None:
        """Take note of a new `Workbench(...)`. One with a path may be a project that is here already."""
        self._root, self._just_opened = root, True
        self._set_replaced(False)
        self._opened_by = self._cells.calling
        self.watches.start_over()

    def watch(self, engine: Engine, declare_inputs: Callable[..., None], names: Collection[str]) -> None:
        self._set_replaced(False)
        self._mentions.look()
        self.watches.watch(engine, declare_inputs, list(dict.fromkeys(names)))

    def tell_replaced(self, step: str) -> None:
        """Say which edits by hand the cell with this undo step has replaced."""
        if self._commits_told < len(self.project.history.commits):
            with self.project.lock:
                since, self._commits_told = self._commits_told, len(self.project.history.commits)
                for notice in replaced_edits(self.project, step, since):
                    print(notice, file=sys.stderr)

    def tell_missing(self) -> None:
        """Say which names the cell's formulas and agents wait for. One of them may be a typo."""
        declared, self._cell_declared = self._cell_declared, {}
        for engine, keys in declared.items():
            with self.project.lock:
                for notice in missing_notices(engine.state, keys):
                    print(notice)

    def check_names(self) -> None:
        """Let go of a workbench that has lost its variable, although outputs and widgets still hold it."""
        namespace, named = self._cells.shell.user_ns, bool(self.names)
        if self._just_opened or not all(namespace.get(name) is self._root for name in self.names):
            hidden = self._cells.shell.user_ns_hidden  # `_`, `_7` and the rest of the output history
            held = (name for name, value in list(namespace.items()) if value is self._root)
            self.names = [name for name in held if name not in hidden]
            self._just_opened = False
            if named and not self.names:
                self._retire()
        if not self.names:
            self._spare_scratch()

    def _spare_scratch(self) -> None:
        """A cell that made a nameless workbench makes another when it runs again. The first stays whole."""
        run, maker = self._cells.reconciler.run, self._opened_by
        if run and maker and maker.id == run.cell:
            self.declarations.spare(run)

    def _set_replaced(self, replaced: bool) -> None:
        self.replaced = replaced
        self.project.set_replaced(replaced)

    def _retire(self) -> None:
        self._set_replaced(True)
        self.watches.unwatch()
        for view in list(self.views):
            view.release()

    def _take_changes(self) -> None:
        if not self._cells.beside_cell:
            self.passed_functions.follow()
            if not self._cells.ending:
                self._mentions.look()
            refreshing.refresh_code(self.project)
            self.watches.sync()

    def refresh(self) -> None:
        """Take in changed globals, helpers and files."""
        self._saved_files.follow()
        try:
            refreshing.refresh_code(self.project, thorough=True)
            refreshing.look_at_sources(self.project)
        finally:  # a file that is refused must not keep live outputs behind
            self._refresh_views()

    def _take_saved_files(self) -> None:
        if self._cells.running is None and not self.replaced:
            self.project.sync()
            self._refresh_views()

    def _refresh_views(self) -> None:
        for view in list(self.views):
            view.refresh()
