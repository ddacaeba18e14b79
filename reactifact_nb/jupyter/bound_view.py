"""What bound widgets and live outputs share: they follow artifacts until they are released."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ..agents.causes import trouble
from ..engine.core import Engine
from ..engine.holds import is_pending
from ..engine.waits import wake
from ..errors import UnknownArtifact
from ..model.edits import address_of
from ..model.part_fields import unit_of
from ..values.formatting import format_value
from ..values.parts import part_of
from ..values.sealed import Stored
from ..views.update_pacer import Pacer
from .cell_hooks import current_notebook

UPDATING = "Updating…"


class View:
    def __init__(self, engine: Engine, names: Collection[str], *, ends_with_cell: bool = True) -> None:
        """Show the artifacts `names`. The caller holds the lock."""
        self.engine = engine
        self.names = names
        self.released = False
        self._shown: list[Any] | None = None
        self._unsent = ExitStack()
        self._sending = Pacer(self._unsent.close, engine.project.lock)
        self._stop = engine.subscribe(self._committed)
        notebook = current_notebook()
        self._peers = notebook.link(engine.project).views if notebook else {}
        self._peers[self] = None
        if notebook and ends_with_cell:
            notebook.cells.on_rerun(self.end_with_cell)
        self._committed(engine, engine.head)

    @property
    def needed(self) -> Collection[str]:
        """Those of `names` that it cannot do without."""
        return self.names

    @property
    def branches(self) -> list[Engine]:
        """Those whose values it shows."""
        return [self.engine]

    def show(self) -> None:
        """Bring the widget up to date."""
        raise NotImplementedError

    def freeze(self) -> None:
        """Make it plain that the widget no longer follows the model."""
        raise NotImplementedError

    def refresh(self) -> None:
        """Is called after each cell, and when a file was saved."""
        self._sending.flush()

    @contextmanager
    def paced(self, widget: Any) -> Iterator[None]:
        """Space out a widget's messages while a cell runs. Its traits change at once.

        A loop would send more than Jupyter lets through, and then any view's last message could be lost.
        """
        notebook = current_notebook()
        in_cell = notebook is not None and notebook.cells.running is not None and hasattr(widget, "hold_sync")
        if in_cell:
            self._unsent.enter_context(widget.hold_sync())
        try:
            yield
        finally:
            if in_cell:
                self._sending.request()

    def release(self) -> None:
        with self.engine.project.lock:
            if not self.released:
                self.released = True
                self._stop()
                del self._peers[self]
                self.freeze()

    def end_with_cell(self) -> None:
        """Is called when the cell that made the view runs again, or is deleted."""
        self.release()

    def obstacle(self) -> str | None:
        """Why there is no fresh value to show, if there is none."""
        is_updating = False
        for name in self.needed:
            if (node := self.engine.node(name)) is None or node.rule is None:
                return str(UnknownArtifact.among(name, self.engine.state.artifact_names()))
            if node.hold is not None and not is_pending(node.hold):
                return str(trouble(self.engine, node))
            is_updating |= node.hold is not None
        return UPDATING if is_updating else None

    def _committed(self, engine: Engine, commit: int) -> None:
        if engine in self.branches and not self.released and self.stamp() != self._shown:
            for each in self.branches:
                each.ready()
                wake(each, [node for node in map(each.node, self.names) if node])  # showing is reading
            self._shown = self.stamp()
            self.show()

    def stamp(self) -> list[Any]:
        entries = (branch.state.get(name) for branch in self.branches for name in self.names)
        return [entry and (entry.version, entry.hold) for entry in entries]


class PathView(View):
    """A view of one artifact, or of one of its parts."""

    def __init__(self, engine: Engine, path: str, *, ends_with_cell: bool = True) -> None:
        self.path = path
        self.name, self.field = address_of(engine, path)
        super().__init__(engine, [self.name], ends_with_cell=ends_with_cell)

    def obstacle(self) -> str | None:
        problem = super().obstacle()
        if problem is None and self.field:
            try:
                self.part(self.engine.fact(self.name))
            except UnknownArtifact as error:  # its label has gone, or its class was defined again without it
                return str(error)
        return problem

    def part(self, stored: Stored) -> Any:
        return part_of(stored, self.field, self.name)

    def worded(self, value: Any) -> str:
        return format_value(value, unit_of(self.engine.state.get, self.path))
