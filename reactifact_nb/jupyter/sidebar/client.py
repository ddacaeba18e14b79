"""Serves one page: lists the notebook's workbenches, and carries out what the page orders."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal
from uuid import uuid4

from pydantic import BaseModel

from ...branches import forks as branches
from ...engine.core import action
from ...errors import InvalidValue, UnknownArtifact
from ...views import assets
from ...views.export.page import export
from ...views.requests import Json, checked, refusal
from ...views.router import Views
from ..cell_hooks import Notebook
from ..pages import Listing
from ..workbench_link import WorkbenchLink
from .badges import Badges

Send = Callable[[Json, list[bytes]], None]

_ids = count(1)


class _Order(BaseModel):
    op: Literal["panel", "follow", "export", "cells"]
    workbench: int = 0
    envelope: Any = None
    branch: str = "main"
    notebook: str = ""
    cells: dict[str, str] | None = None


class _Served:
    """One workbench, as one page has it."""

    def __init__(self, link: WorkbenchLink, send: Send) -> None:
        self.id = next(_ids)
        self._send = send
        self.project = link.project
        self.views = Views(self.project.main, self._send_envelope)
        self.badges = Badges(link, partial(self.send, buffers=[]))

    def send(self, news: Json, buffers: list[bytes]) -> None:
        self._send({"workbench": self.id, **news}, buffers)

    def _send_envelope(self, envelope: Json, buffers: list[bytes]) -> None:
        self.send({"type": "panel", "envelope": envelope}, buffers)

    def export(self) -> None:
        """The page downloads the file, so that nothing beside the notebook is overwritten."""
        with TemporaryDirectory() as folder:
            path = export(self.badges.engine, Path(folder, "workbench.html"), title=None, code=False)
            self.send({"type": "exported"}, [path.read_bytes()])

    def close(self) -> None:
        self.views.close()
        self.badges.close()


class Client:
    def __init__(self, notebook: Notebook, send: Send) -> None:
        self._notebook = notebook
        self._send = send
        self._served: dict[WorkbenchLink, _Served] = {}
        self._listed: list[Json] = []
        notebook.shell.events.register("post_run_cell", self._after_cell)
        self.refresh()

    def close(self) -> None:
        self._notebook.shell.events.unregister("post_run_cell", self._after_cell)
        self._notebook.reconciler.pages.open.pop(self, None)
        for served in self._served.values():
            served.close()

    def receive(self, content: object) -> None:
        token = action.set(uuid4().hex)  # one undo step, and no part of a cell that happens to be running
        try:
            self._carry_out(checked(_Order, content))
        except Exception as error:
            self._send({"type": "failed", "error": refusal(error)}, [])
        finally:
            action.reset(token)

    def _carry_out(self, order: _Order) -> None:
        target = next((served for served in self._served.values() if served.id == order.workbench), None)
        if order.op == "cells":
            self._take_cells(order)
        elif target is None:
            if order.op == "export":  # the rest are on their way from a view that is about to go
                raise UnknownArtifact("That workbench has been replaced. Export the new one.")
        elif order.op == "panel":
            target.views.receive(order.envelope)
        elif order.op == "follow":
            target.badges.follow(branches.find(target.project, order.branch))
        else:
            target.export()

    def _take_cells(self, order: _Order) -> None:
        if order.cells is None:
            raise InvalidValue("A list of the notebook's cells is missing.")
        outcome = asdict(self._notebook.reconciler.take_listing(self, Listing(order.notebook, order.cells)))
        if any(outcome.values()):
            self._send({"type": "reconciled", **outcome}, [])

    def _after_cell(self, _result: Any) -> None:
        self.refresh()

    def refresh(self) -> None:
        """Send the workbenches and the badges that have changed."""
        # One that no variable holds may be a function's scratch work, so it shows only for want of another.
        links = self._notebook.links
        shown = [link for link in links if link.names] or links[-1:]
        for link in [link for link in self._served if link not in shown]:
            self._served.pop(link).close()
        for link in shown:
            if link not in self._served:
                self._served[link] = _Served(link, self._send)
        listed = [{"id": self._served[each].id, "name": (each.names or ["workbench"])[0]} for each in shown]
        if listed != self._listed:
            self._listed = listed
            self._send({"type": "workbenches", "build": assets.build(), "workbenches": listed}, [])
        for served in self._served.values():
            served.badges.refresh()
