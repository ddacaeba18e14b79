"""Asks a panel's session all that a read-only view can ask, and keeps the answers."""

from __future__ import annotations

import json
from collections.abc import Hashable, Mapping
from functools import partial
from typing import Any

from ...engine.core import Engine, rule_at
from ...errors import ReactifactError
from ...history.snapshots import fact
from ...query import lookups
from ...values.formatting import clip, format_value
from ..grid_cells import column_units
from ..inspector import LONGEST_TEXT
from ..requests import Json
from ..session import Session

HISTORY_ROWS, MAP_ITEMS, TABLE_ROWS, TABLE_COLUMNS = 100, 1_000, 50, 20
CELLS = 200
_RESULTS = ("Value", "Text")
"""The inspector's texts that hold results. The rest come from code, and may hold keys and paths."""


def record(engine: Engine, code: bool) -> Json:
    """The `Recording` of labextension/src/offline/replay.ts."""
    with engine.reading():
        recorder = _Recorder(engine, code)
        try:
            engines = dict.fromkeys([engine, *engine.project.engines.values()])
            for each in engines:
                each.ready()  # catching up makes commits, which the history has to list
            history = recorder.ask("history", count=HISTORY_ROWS) | {"more": False}
            past = {row["id"]: recorder.state("travel", commit=row["id"]) for row in history["commits"]}
            branches = [recorder.branch(each.lane.name) for each in engines]
            compare = [recorder.ask("compare", everything=each) for each in (False, True)]
            series = (row["name"] for row in compare[1]["rows"] if "spark" in row)
            charts = [(name, recorder.ask("compare.charts", name=name)) for name in series]
        finally:
            recorder.session.close()
    parts = [json.loads(part) for part in recorder.parts]
    recording = {"parts": parts, "branches": branches, "history": history, "past": past}
    return recording | {"compare": compare, "charts": charts}


def _first_rows(frame: Any, units: Mapping[Hashable, str]) -> str:
    from ...query.safe_frames import Report

    first = frame.head(TABLE_ROWS).copy()
    for at, name in enumerate(first.columns):
        if name in units:
            first.isetitem(
                at, first.iloc[:, at].map(partial(format_value, unit=units[name]), na_action="ignore")
            )
    text: str = Report(first).to_string(max_cols=TABLE_COLUMNS, max_colwidth=40)
    return text


class _Recorder:
    def __init__(self, engine: Engine, code: bool) -> None:
        self.parts: dict[str, int] = {}
        """Each distinct part, with its position. Most are the same on every branch and at every commit."""
        self._code = code
        self._latest: Json = {}
        self.session = Session(engine, lambda message: self._latest.update({message["type"]: message}))
        self.ask("open")

    def ask(self, op: str, **args: Any) -> Any:
        self.session.receive({"id": 0, "op": op, "args": args})
        reply = self._latest["reply"]
        if "error" in reply:
            raise ReactifactError(f"The workbench could not be exported. {reply['error']}")
        return reply["result"]

    def _position(self, part: object) -> int:
        return self.parts.setdefault(json.dumps(part), len(self.parts))

    def state(self, op: str, **args: Any) -> Json:
        self.ask(op, **args)
        state: Json = self._latest["state"]
        lists = {name: list(map(self._position, state[name])) for name in ("nodes", "edges", "controls")}
        return state | lists | {"questions": []}

    def branch(self, name: str) -> Json:
        state = self.state("switch", branch=name)
        nodes = self._latest["state"]["nodes"]
        maps = [node["id"] for node in nodes if "items" in node]
        details = {node["id"]: self._details(node) for node in nodes}
        with_cells = (id for id, own in details.items() if own["hasCells"])
        return {
            "state": state,
            "details": [(id, self._position(own)) for id, own in details.items()],
            "cells": [(id, self._position(self.ask("cells", name=id, count=CELLS))) for id in with_cells],
            "items": [(id, self.ask("items", name=id, count=MAP_ITEMS)) for id in maps],
        }

    def _details(self, node: Json) -> Json:
        details: Json = self.ask("details", name=node["id"])
        texts = [(label, text) for label, text in details["texts"] if self._code or label in _RESULTS]
        if node.get("viewer") == "table":
            frame = lookups.artifact(self.session.engine, node["id"]).data
            lookup = self.session.state.get
            rows = _first_rows(frame, column_units(rule_at(lookup, node["id"]), fact(lookup, node["id"])))
            texts.insert(0, ("First rows", clip(rows, LONGEST_TEXT)))
        return details | {"texts": texts}
