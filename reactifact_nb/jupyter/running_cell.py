"""The cell that is running, and what is known of the others."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from threading import get_ident
from typing import Any

from ..engine.core import action
from ..history.authors import new_step
from .cell_runs import names_in
from .present_cells import Statement
from .reconciler import Reconciler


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

    def __post_init__(self) -> None:
        self.step = new_step(self.id, self.source)


class Cells:
    def __init__(self, shell: Any, reconciler: Reconciler) -> None:
        self.shell = shell
        self.reconciler = reconciler
        self.running: Cell | None = None
        self.ending = False
        """Whether the running cell's own code is over, and only the hooks are left."""
        self._sources: dict[str | None, str] = {}
        """What each cell held when it last ran, the most recent last."""

    def begin(self, cell: Cell) -> None:
        self.running, cell.request = cell, getattr(self.shell, "parent_header", None)
        self._sources.pop(cell.id, None)
        self._sources[cell.id] = cell.source
        action.set(cell.step)

    def end(self) -> None:
        self.running, self.ending = None, False
        action.set(None)

    @property
    def calling(self) -> Cell | None:
        """The cell that the calling code is part of. A widget's callback is part of none."""
        cell = self.running
        return cell if cell is not None and action.get() == cell.step else None

    @property
    def beside_cell(self) -> bool:
        """Whether a cell is running beside the calling code, which must then leave its variables alone."""
        cell = self.running
        return cell is not None and action.get() != cell.step

    def acknowledge_widget(self) -> None:
        """Tell the browser that a widget's message, which came in while a cell awaits, has been handled.

        ipykernel 7.4 does not, and ipywidgets sends nothing more for that widget until it hears so.
        """
        cell, kernel = self.running, getattr(self.shell, "kernel", None)
        if cell is not None and cell.thread == get_ident() and self.beside_cell and kernel is not None:
            message = kernel.get_parent("shell")
            if message.get("msg_type") == "comm_msg":
                for state, parent in (("idle", message), ("busy", cell.request)):
                    kernel.session.send(kernel.iopub_socket, "status", {"execution_state": state}, parent)

    def sets(self, id: str | None, name: str) -> bool:
        """Whether a cell, unless it has gone, assigns or defines a variable."""
        source = self._sources.get(id) if id is None else self.reconciler.present.sources.get(id)
        return source is not None and name in names_in(self.shell.transform_cell, source).assigned

    def last_to_set(self, name: str) -> str | None:
        return next((id for id in reversed(self._sources) if self.sets(id, name)), None)

    def on_rerun(self, cleanup: Callable[[], None]) -> None:
        """Call `cleanup` when the calling cell runs again or is deleted."""
        if self.calling:
            self.reconciler.on_rerun(cleanup)

    def statement(self) -> Statement | None:
        """The statement of a cell that the calling code was reached from."""
        return self.reconciler.statement() if self.calling else None
