"""The hooks around each cell, which bring its changes into every workbench of the notebook."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from weakref import WeakValueDictionary

from IPython.core.getipython import get_ipython

from ..branches.forks import drop_undeclared_overrides
from ..engine.core import Engine, action
from ..engine.project import Project
from ..errors import ReactifactError
from .cell_runs import Runs
from .mentioned_objects import mentions_in
from .outdated_code import find_outdated_code
from .reconciler import Reconciler
from .running_cell import Cell, Cells
from .watching.preparing_cells import PreparingCells
from .workbench_link import WorkbenchLink


class Notebook:
    """One IPython shell's cells and workbenches."""

    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.reconciler = Reconciler(shell, lambda: [each.follow_cells for each in self.links])
        self.cells = Cells(shell, self.reconciler)
        self._mentions = mentions_in(shell)
        self._links: WeakValueDictionary[int, WorkbenchLink] = WeakValueDictionary()
        self._watching: list[WorkbenchLink] = []
        """Kept until the cell ends. Were one collected first, its variables would pass for the code's."""
        history = shell.history_manager.input_hist_raw if shell.history_manager else [""]
        self._preparing = PreparingCells(Runs(shell.transform_cell, history[:-1]), self.cells.sets)
        shell.events.register("pre_run_cell", self._before_cell)
        shell.events.register("post_run_cell", self._after_cell)
        request = getattr(shell, "parent_header", None) or {}
        source = request.get("content", {}).get("code", history[-1])
        self._begin(Cell(request.get("metadata", {}).get("cellId"), source))

    @property
    def links(self) -> list[WorkbenchLink]:
        """Of the workbenches in use, oldest first."""
        return [link for link in list(self._links.values()) if not link.replaced]

    def link(self, project: Project[Engine]) -> WorkbenchLink:
        """What the notebook keeps about a workbench, which it takes in if it is new."""
        link = self._links.get(id(project))
        if link is None:
            link = self._links[id(project)] = WorkbenchLink(
                self.cells, project, self._preparing, self._unwatch
            )
        return link

    def _unwatch(self, names: Collection[str]) -> None:
        for link in self.links:
            link.watches.unwatch(names)

    def _before_cell(self, info: Any) -> None:
        outer = self.cells.calling
        if outer is not None and outer.info is not None:
            return  # a magic such as %%capture is running its body
        self.cells.running = None
        deleted = (getattr(info, "cell_meta", None) or {}).get("deletedCells", ())
        self._begin(Cell(info.cell_id, info.raw_cell, info), deleted)

    def _begin(self, cell: Cell, deleted: Collection[str] = ()) -> None:
        with _errors_shown():
            self.reconciler.begin(cell.id, cell.source, deleted)
        self.cells.begin(cell)
        prepared, links = self._preparing.begin(cell.id, cell.source), self.links
        for link in links:
            link.watches.begin_cell(prepared)
        self._watching = [link for link in links if link.project.watched]

    def _after_cell(self, result: Any) -> None:
        cell = self.cells.running
        if cell is None or (result is not None and cell.info not in (None, result.info)):
            return
        action.set(cell.step)  # a cell that awaits had a context of its own
        succeeded = result is not None and result.success
        try:
            self._mentions.end_cell()
            self.cells.ending = True
            for link in self.links:
                link.check_names()
            with _errors_shown():
                self.reconciler.end(succeeded)
            for link in (links := self.links):
                self._end_cell(link, cell, succeeded)
        finally:
            self.cells.end()
            self._watching.clear()
        for link in links:
            link.watches.write_back()  # edits may have arrived while the cell was ending

    def _end_cell(self, link: WorkbenchLink, cell: Cell, succeeded: bool) -> None:
        with _errors_shown():
            link.watches.declare_prepared()
        if succeeded:
            with _errors_shown():
                drop_undeclared_overrides(link.project)
        with _errors_shown():
            link.project.sync()
        link.watches.end_cell()
        link.tell_replaced(cell.step)
        link.passed_functions.find_variables(cell.id)
        if cell.id and succeeded:
            find_outdated_code(
                link.project, self.shell, cell.source, self.reconciler.present.sources.values()
            )
        with _errors_shown():
            link.refresh()
        link.tell_missing()


def current_notebook() -> Notebook | None:
    """The notebook that this code runs in, or None outside IPython."""
    shell = get_ipython()
    return None if shell is None else _notebook_of(shell)


_notebook_of = cache(Notebook)


@contextmanager
def _errors_shown() -> Iterator[None]:
    """The cell's own code has no part in these errors, so a traceback would only hide the message."""
    try:
        yield
    except ReactifactError as error:
        print(f"{type(error).__name__}: {error}", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
