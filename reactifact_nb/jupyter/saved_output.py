"""What a notebook keeps of a panel: a picture and a table, in an output of their own.

A widget shows nothing without its kernel. So a second output follows it, which is hidden while the
widget lives, and which is updated as the model changes, without disturbing the widget.
"""

from __future__ import annotations

import threading
from base64 import b64encode
from contextlib import suppress
from typing import Any
from uuid import uuid4
from weakref import WeakKeyDictionary

from IPython.core.getipython import get_ipython

from ..engine.core import Engine
from ..errors import InvalidValue
from ..history.snapshots import Snapshot
from ..views import fallback
from ..views.commit_feed import changes_between
from ..views.export.diagrams import graph_of
from ..views.export.picture import to_svg
from ..views.outline import Outline
from ..views.requests import Json

PANEL = "application/vnd.reactifact.panel+json"
"""Marks both outputs for the JupyterLab extension."""
WIDGET = "application/vnd.jupyter.widget-view+json"

MOST_PARTS, MOST_BYTES = 400, 64_000
"""The largest picture that is kept, in nodes and edges and as text. Twenty stay well under 2 MB."""
QUIET_SECONDS = 0.2


def _shell() -> Any:
    return get_ipython()


class SavedCopy:
    """The outputs that show one branch. They share a display id, so one message updates them all."""

    def __init__(self) -> None:
        self.id = uuid4().hex
        self.commit: int | None = None
        self._outline = Outline(Snapshot())

    def is_behind(self, engine: Engine) -> bool:
        return not engine.lane.deleted and (engine.lagging or engine.head != self.commit)

    def send(self, engine: Engine, update: bool) -> None:
        # Not `reading()`, which would take in the variables of a cell that is half run.
        with engine.project.lock:
            engine.ready()
            last = self.commit
            if last is None or changes_between(engine.history, last, engine.head, engine.state.get).reshaped:
                self._outline = Outline(engine.state)
            self.commit = engine.head
            contents = _picture(engine, self._outline) + fallback.table_of(engine, self._outline)
            data = {"text/html": f'<div class="rfx-saved">{contents}</div>', "text/plain": ""}
            _shell().display_pub.publish(
                data, {PANEL: self.id}, transient={"display_id": self.id}, update=update
            )


def _picture(engine: Engine, outline: Outline) -> str:
    if not outline.places:
        return ""
    if len(outline.places) + len(outline.edges) <= MOST_PARTS:
        # As an image, because an untrusted notebook loses inline SVG.
        with suppress(InvalidValue):
            source = b64encode(to_svg(graph_of(engine, outline)).encode()).decode()
            if len(source) <= MOST_BYTES:
                return f'<img alt="The dependency graph" src="data:image/svg+xml;base64,{source}">'
    return "<p>This graph is too large to keep in a notebook. <code>export_html</code> can hold it.</p>"


class Keeper:
    """Updates the copies after each cell, and once widgets and background runs have gone quiet."""

    def __init__(self) -> None:
        self.copies: WeakKeyDictionary[Engine, SavedCopy] = WeakKeyDictionary()
        self._timer: threading.Timer | None = None
        self._sent_late = False

    def after_cell(self, _result: object) -> None:
        # nbclient ignores what arrives between cells, so that is sent again.
        self._update(again=self._sent_late)
        self._sent_late = False

    def _update(self, again: bool = False) -> None:
        for engine, copy in list(self.copies.items()):
            if not engine.lane.deleted and (again or copy.is_behind(engine)):
                copy.send(engine, update=True)
        self.after_message()

    def after_message(self) -> None:
        pending = any(engine.is_busy or copy.is_behind(engine) for engine, copy in list(self.copies.items()))
        if pending and self._timer is None:
            self._wait()

    def _heads(self) -> list[int]:
        return [engine.head for engine in list(self.copies)]

    def _wait(self) -> None:
        self._timer = threading.Timer(QUIET_SECONDS, self._ring, [self._heads()])
        self._timer.daemon = True
        self._timer.start()

    def _ring(self, heads: list[int]) -> None:
        if heads != self._heads():
            return self._wait()
        self._timer, self._sent_late = None, True
        return self._update()


_keeper = Keeper()


def display(engine: Engine | None, data: Json, metadata: Json) -> None:
    """Display a panel's MIME bundle, followed by the copy that outlives the kernel."""
    shell = _shell()
    if engine is None or not hasattr(shell, "kernel") or WIDGET not in data:
        shell.display_pub.publish(data, metadata)
        return
    # The bundle's own table is blanked: it would stay as it is now, and contradict the copy.
    shell.display_pub.publish(data | {PANEL: {}, "text/html": "<span></span>"}, metadata)
    shell.events.register("post_run_cell", _keeper.after_cell)
    shell.events.register("post_execute", _keeper.after_message)
    _keeper.copies.setdefault(engine, SavedCopy()).send(engine, update=False)
