"""One workbench as part of a notebook: the names that hold it, and all that ties it to the cells."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterable
from functools import partial
from typing import TYPE_CHECKING

from ..branches import refresh as refreshing
from ..branches.scenario_calls import OVERRIDES
from ..engine.core import RULE, Engine
from ..engine.project import Project
from ..model import watched_values as watched
from ..query.missing_names import missing_notices
from .handed import HandedFunctions
from .mentions import mentions_in
from .origins import Origins, Outcome, Place
from .override_cells import OverrideCells
from .replaced import replaced_edits
from .roster import Passage
from .saved_files import SavedFiles
from .watch_cells import WatchCells
from .watcher import Watcher

if TYPE_CHECKING:
    from .bound_view import View
    from .cell_hooks import Cell, Notebook


class Resident:
    """The project holds this through its hooks, so the notebook keeps neither of them alive."""

    def __init__(self, notebook: Notebook, project: Project[Engine]) -> None:
        self.notebook = notebook
        self.project = project
        self.root: object = None
        """The `Workbench` or `Context` that the user made."""
        self.names: list[str] = []
        """The variables that hold `root`, as of the last cell."""
        self.replaced = False
        self.origins = Origins(notebook.reconciler.roster, project)
        self._watch_cells = WatchCells(notebook.reconciler.roster)
        self._override_cells = OverrideCells(notebook.reconciler.roster, notebook.reconciler.pages)
        self._declaring_variables = False
        self._cell_declared: dict[Engine, list[tuple[str, ...]]] = {}
        self.handed = HandedFunctions(notebook, project, self.origins)
        self.watchers: dict[Engine, Watcher] = {}
        self.declarers: dict[str, Watcher | None] = {}
        """Who last declared each name in this kernel: a watcher, or None for other code."""
        self._commits_told = len(project.history.commits)
        self.views: dict[View, None] = {}
        self._mentions = mentions_in(notebook.shell)
        self._saved_files = SavedFiles(project, self._take_saved_files)
        self._just_opened = False
        self._opened_by: Cell | None = None
        project.before_access = self._take_changes
        project.on_declare = self._declared
        project.is_rewritten = self._is_rewritten

    def _is_rewritten(self, engine: Engine, key: tuple[str, ...]) -> bool:
        now, earlier = self._passage(), self.origins.in_cells().get(Place(engine, key))
        return bool(now and earlier and earlier.cell == now.cell and earlier.run is not now.run)

    def _declared(self, engine: Engine, key: tuple[str, ...]) -> None:
        if key[0] == OVERRIDES:
            self._override_cells.note(engine, key, self._passage())
            return
        if self._declaring_variables:  # a cell that leads up to a `watch` has given it a new value
            self.origins.amend(engine, key)
        else:
            self.origins.note(engine, key, self._passage())
        if self.notebook.cell:
            self._cell_declared.setdefault(engine, []).append(key)
        self.handed.note(engine.fact(key))
        watcher, name = self.watchers.get(engine), key[1]
        after_watch = watcher is not None and name in watcher.passed
        watched.note_declaration(
            engine, name, after_watch, watcher is not None and watcher.is_overtaken(name)
        )
        self.declarers[name] = None

    def _passage(self) -> Passage | None:
        return self.notebook.reconciler.passage() if self.notebook.cell else None

    def note_watch(self, watcher: Watcher, names: Iterable[str]) -> None:
        """Tie watches, and the inputs that they declared, to the statement that is running."""
        for name in names:
            self._watch_cells.note(
                name, self._passage(), partial(watcher.pause, name), partial(watcher.resume, name)
            )
            if self.declarers.get(name) is watcher:
                self.origins.note(watcher.engine, (RULE, name), self._passage())

    def follow_cells(self, moved: list[Passage], kind: str, outcome: Outcome) -> None:
        self._watch_cells.pause()
        self.origins.reconcile(moved, kind, outcome)
        self._watch_cells.resume()
        self._override_cells.reconcile()

    def open(self, root: object) -> None:
        """Take note of a new `Workbench(...)`. One with a path may be a project that is here already."""
        self.root, self._just_opened = root, True
        self._set_replaced(False)
        self._opened_by = self.notebook.cell
        for watcher in self.watchers.values():
            watcher.passed.clear()

    def watcher(self, engine: Engine) -> Watcher:
        self._set_replaced(False)
        if engine not in self.watchers:
            self.watchers[engine] = Watcher(self, engine)
        return self.watchers[engine]

    def begin_cell(self, led: Collection[str]) -> None:
        for watcher in self.watchers.values():
            watcher.begin_cell(led)

    def declare_variables(self) -> None:
        self._declaring_variables = True
        try:
            for watcher in self.watchers.values():
                watcher.end_cell()
        finally:
            self._declaring_variables = False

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
        namespace, named = self.notebook.shell.user_ns, bool(self.names)
        if self._just_opened or not all(namespace.get(name) is self.root for name in self.names):
            hidden = self.notebook.shell.user_ns_hidden  # `_`, `_7` and the rest of the output history
            held = (name for name, value in list(namespace.items()) if value is self.root)
            self.names = [name for name in held if name not in hidden]
            self._just_opened = False
            if named and not self.names:
                self._retire()
        if not self.names:
            self._spare_scratch()

    def _spare_scratch(self) -> None:
        """A cell that made a nameless workbench makes another when it runs again. The first stays whole."""
        run, maker = self.notebook.reconciler.run, self._opened_by
        if run and maker and maker.id == run.cell:
            self.origins.spare(run)

    def _set_replaced(self, replaced: bool) -> None:
        self.replaced = replaced
        self.project.set_replaced(replaced)

    def _retire(self) -> None:
        self._set_replaced(True)
        for watcher in self.watchers.values():
            watcher.unwatch(list(watcher.variables))
        for view in list(self.views):
            view.release()

    def _take_changes(self) -> None:
        if not self.notebook.mid_cell:
            self.handed.follow()
            self._mentions.look()
            refreshing.refresh_code(self.project)
            for watcher in self.watchers.values():
                watcher.sync()

    def refresh(self) -> None:
        """Take in changed globals, helpers and files."""
        self._saved_files.follow()
        try:
            refreshing.refresh_code(self.project, thorough=True)
            refreshing.look_at_sources(self.project)
        finally:  # a file that is refused must not keep live outputs behind
            self._refresh_views()

    def _take_saved_files(self) -> None:
        if self.notebook.running is None and not self.replaced:
            self.project.sync()
            self._refresh_views()

    def _refresh_views(self) -> None:
        for view in list(self.views):
            view.refresh()

    def catch_up(self) -> None:
        """Give the variables the edits that arrived while the cell was ending."""
        for watcher in self.watchers.values():
            watcher.write_back()
