"""Keeps a page told what each cell defined in one workbench, and how that stands."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property

from ...agents.outputs import Output
from ...engine.core import RULE, Engine
from ...history.records import status_of
from ...history.snapshots import exists
from ...views.boxes import Boxes
from ...views.commit_feed import changes_between, follow
from ...views.outline import Outline, agent_id
from ...views.requests import Json
from ...views.update_pacer import Pacer
from ..workbench_link import WorkbenchLink


class _Drawing:
    """The nodes of one branch. It lasts until the branch changes shape."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.cells: defaultdict[str, list[str]] = defaultdict(list)
        """The cells that have a badge for each node."""

    @cached_property
    def _outline(self) -> Outline:
        return Outline(self.engine.state)

    @cached_property
    def _outputs(self) -> defaultdict[str, list[str]]:
        outputs = defaultdict(list)
        for id in self._outline.places:
            if isinstance(rule := self.engine.fact((RULE, id)), Output):
                outputs[rule.agent].append(id)
        return outputs

    def nodes_of(self, key: tuple[str, ...]) -> list[str]:
        """What a declaration makes: an artifact, or an agent and all that it wrote."""
        kind, name = key
        if kind == RULE:
            return [name] if exists(self.engine.state.get(name)) else []
        agent = [agent_id(name)] if agent_id(name) in self._outline.places else []
        return agent + self._outputs[name]

    def mark(self, node: str, touched: bool) -> Json:
        lane, lookup = self.engine.lane, self.engine.state.get
        mark = {"node": node, "branch": lane.name if lane.id else None, "touched": touched}
        if record := lookup(node):
            return mark | {"name": node, "version": record.version, "status": status_of(record.hold)}
        box = Boxes(self.engine, lookup, self._outline, lookup).describe(node)
        return mark | {"name": box["label"], "version": None, "status": box["status"]}


class Badges:
    """An edit sends only the badges that it changed, and a cell only the cells that it changed."""

    def __init__(self, link: WorkbenchLink, send: Callable[[Json], None]) -> None:
        self._declarations, self._project = link.declarations, link.project
        self._send = send
        self.engine = self._project.main
        """The branch that the sidebar shows."""
        self._drawings: dict[Engine, _Drawing] = {}
        self._heads: dict[Engine, int] = {}
        self._sent: dict[str, Json] = {}
        self._current = False
        """Whether `_sent` still has the right badges on each cell, whatever they say."""
        self._revision = self._declarations.revision
        self._pacer = Pacer(self._update, self._project.lock)
        # Later, so that the panel's own reply to a key press never queues behind the badges.
        self._unfollow = follow(self._project, self._pacer.request_later, self._on_branches)

    def close(self) -> None:
        with self._project.lock:
            self._pacer.close()
            self._unfollow()

    def follow(self, engine: Engine | None) -> None:
        """Show the state of this branch from now on."""
        with self._project.lock:
            self.engine = engine or self._project.main
            self._on_branches()

    def refresh(self) -> None:
        """Send what has changed now, after cells ran, went or came back."""
        with self._project.lock:
            if self._revision != self._declarations.revision:
                self._revision, self._current = self._declarations.revision, False
            self._pacer.flush(force=True)

    def _on_branches(self) -> None:
        self._current = False
        self._pacer.request_later()

    def _update(self) -> None:
        if self.engine.lane.deleted:
            self.engine = self._project.main
        reshaped = not self._current
        self._current = False  # should this be interrupted, the next update starts afresh
        touched: dict[Engine, set[str]] = {}
        for engine, sent in self._heads.items():
            if not engine.lane.deleted:
                engine.ready()
                changes = changes_between(engine.history, sent, engine.head, engine.state.get)
                touched[engine] = set(changes.boxes)
                reshaped = reshaped or changes.reshaped
        if reshaped:
            self._send_cells(touched)
        else:
            self._send_marks(touched)
        self._heads = {engine: engine.head for engine in self._drawings}
        self._current = True

    def _send_marks(self, touched: dict[Engine, set[str]]) -> None:
        cells: defaultdict[str, Json] = defaultdict(dict)
        for engine, drawing in self._drawings.items():
            for node in touched[engine]:
                for cell in drawing.cells.get(node, ()):
                    key = _key(engine, node)
                    cells[cell][key] = mark = drawing.mark(node, touched=True)
                    self._sent[cell]["marks"][key] = mark | {"touched": False}
        if cells:
            self._send({"type": "marks", "cells": cells})

    def _send_cells(self, touched: dict[Engine, set[str]]) -> None:
        cells: defaultdict[str, Json] = defaultdict(lambda: {"sources": [], "marks": {}})
        lit: defaultdict[str, list[str]] = defaultdict(list)
        for id, source, drawing, node in self._badged():
            key = _key(drawing.engine, node)
            drawing.cells[node].append(id)
            cells[id]["marks"][key] = drawing.mark(node, touched=False)
            # A run that failed half way leaves some declarations to the run before it.
            if source not in cells[id]["sources"]:
                cells[id]["sources"].append(source)
            if node in touched.get(drawing.engine, ()):
                lit[id].append(key)
        news: dict[str, Json | None] = {id: None for id in self._sent if id not in cells}
        for id, cell in cells.items():
            if id in lit or cell != self._sent.get(id):
                flashing = {key: cell["marks"][key] | {"touched": True} for key in lit[id]}
                news[id] = cell | {"marks": cell["marks"] | flashing}
        if news:
            self._send({"type": "cells", "cells": news})
        self._sent = dict(cells)

    def _badged(self) -> Iterator[tuple[str, str, _Drawing, str]]:
        """Each cell's id and source, with each node that it defined and the branch to show that on."""
        self._drawings = {}
        for (declared_on, key), statement in self._declarations.in_cells().items():
            engine = declared_on if declared_on.lane.id else self.engine
            if engine not in self._drawings:
                engine.ready()
                self._drawings[engine] = _Drawing(engine)
            drawing = self._drawings[engine]
            yield from (
                (str(statement.cell), statement.run.source, drawing, n) for n in drawing.nodes_of(key)
            )


def _key(engine: Engine, node: str) -> str:
    return f"{engine.lane.id} {node}"
