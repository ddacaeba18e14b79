"""The hooks around each cell, which bring its changes into every workbench of the notebook."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from threading import get_ident
from typing import Any
from weakref import WeakValueDictionary

from IPython.core.getipython import get_ipython

from ..branches.forks import drop_undeclared_overrides
from ..engine.core import Engine, action
from ..engine.project import Project
from ..errors import ReactifactError
from ..history.authors import new_step
from .cell_runs import Runs, names_in
from .lead_ins import LeadIns
from .outgrown import find_outgrown
from .reconciler import Reconciler
from .resident import Resident


@dataclass(eq=False)
class Cell:
    """One run of a cell."""

    id: str | None
    """None where the front end does not tell cells apart, as in a terminal."""
    source: str
    info: object = None
    """What IPython knows the run by. None for the run that made the first workbench."""
    step: str = field(init=False)
    """Stamps the cell's commits as one undo step."""
    thread: int = field(default_factory=get_ident)
    request: Any = None
    """The kernel message that asked for the run."""
    watching: list[Resident] = field(default_factory=list)
    """Kept until the run ends. Were one collected first, its variables' values would pass for the code's."""

    def __post_init__(self) -> None:
        self.step = new_step(self.id, self.source)


class Notebook:
    """What is known of one IPython shell's cells and workbenches."""

    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.running: Cell | None = None
        self._residents: WeakValueDictionary[int, Resident] = WeakValueDictionary()
        self.reconciler = Reconciler(shell, lambda: [each.follow_cells for each in self.residents])
        self._sources: dict[str | None, str] = {}
        """What each cell held when it last ran, the most recent last."""
        history = shell.history_manager.input_hist_raw if shell.history_manager else [""]
        self.lead_ins = LeadIns(Runs(shell.transform_cell, history[:-1]), self.sets)
        shell.events.register("pre_run_cell", self._before_cell)
        shell.events.register("post_run_cell", self._after_cell)
        request = getattr(shell, "parent_header", None) or {}
        source = request.get("content", {}).get("code", history[-1])
        self._begin(Cell(request.get("metadata", {}).get("cellId"), source))

    @property
    def residents(self) -> list[Resident]:
        """The workbenches in use, oldest first."""
        return [resident for resident in list(self._residents.values()) if not resident.replaced]

    def resident(self, project: Project[Engine]) -> Resident:
        """What the notebook keeps about a workbench, which it takes in if it is new."""
        resident = self._residents.get(id(project))
        if resident is None:
            resident = self._residents[id(project)] = Resident(self, project)
        return resident

    @property
    def cell(self) -> Cell | None:
        """The cell that the calling code is part of. A widget's callback is part of none."""
        cell = self.running
        return cell if cell is not None and action.get() == cell.step else None

    @property
    def mid_cell(self) -> bool:
        """Whether a cell is running beside the calling code, which must then leave its variables alone."""
        cell = self.running
        return cell is not None and action.get() != cell.step

    def acknowledge_widget(self) -> None:
        """Tell the browser that a widget's message, which came in while a cell awaits, has been handled.

        ipykernel 7.4 does not, and ipywidgets sends nothing more for that widget until it hears so.
        """
        cell, kernel = self.running, getattr(self.shell, "kernel", None)
        if cell is not None and cell.thread == get_ident() and self.mid_cell and kernel is not None:
            message = kernel.get_parent("shell")
            if message.get("msg_type") == "comm_msg":
                for state, parent in (("idle", message), ("busy", cell.request)):
                    kernel.session.send(kernel.iopub_socket, "status", {"execution_state": state}, parent)

    def sets(self, id: str | None, name: str) -> bool:
        """Whether a cell, unless it has gone, assigns or defines a variable."""
        source = self._sources.get(id) if id is None else self.reconciler.roster.sources.get(id)
        return source is not None and name in names_in(self.shell.transform_cell, source).assigned

    def last_to_set(self, name: str) -> str | None:
        return next((id for id in reversed(self._sources) if self.sets(id, name)), None)

    def on_rerun(self, cleanup: Callable[[], None]) -> None:
        """Call `cleanup` when the calling cell runs again or is deleted."""
        if self.cell:
            self.reconciler.on_rerun(cleanup)

    def _before_cell(self, info: Any) -> None:
        outer = self.cell
        if outer is not None and outer.info is not None:
            return  # a magic such as %%capture is running its body
        self.running = None
        deleted = (getattr(info, "cell_meta", None) or {}).get("deletedCells", ())
        self._begin(Cell(info.cell_id, info.raw_cell, info), deleted)

    def _begin(self, cell: Cell, deleted: Collection[str] = ()) -> None:
        with _errors_shown():
            self.reconciler.begin(cell.id, cell.source, deleted)
        self.running, cell.request = cell, getattr(self.shell, "parent_header", None)
        self._sources.pop(cell.id, None)
        self._sources[cell.id] = cell.source
        action.set(cell.step)
        led = self.lead_ins.begin(cell.id, cell.source)
        for resident in self.residents:
            resident.begin_cell(led)
        cell.watching = [resident for resident in self.residents if resident.project.watched]

    def _after_cell(self, result: Any) -> None:
        cell = self.running
        if cell is None or (result is not None and cell.info not in (None, result.info)):
            return
        action.set(cell.step)  # a cell that awaits had a context of its own
        succeeded = result is not None and result.success
        try:
            for resident in self.residents:
                resident.check_names()
            with _errors_shown():
                self.reconciler.end(succeeded)
            for resident in self.residents:
                with _errors_shown():
                    resident.declare_variables()
                if succeeded:
                    with _errors_shown():
                        drop_undeclared_overrides(resident.project)
                with _errors_shown():
                    resident.project.sync()
                for watcher in resident.watchers.values():
                    watcher.end_repeats()
                resident.tell_replaced(cell.step)
                resident.handed.find_variables(cell.id)
                if cell.id and succeeded:
                    present = self.reconciler.roster.sources.values()
                    find_outgrown(resident.project, self.shell, cell.source, present)
                with _errors_shown():
                    resident.refresh()
                resident.tell_missing()
        finally:
            self.running = None
            cell.watching.clear()
            action.set(None)
        for resident in self.residents:
            resident.catch_up()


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
