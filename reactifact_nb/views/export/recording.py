"""Asks a panel's session all that a read-only view can ask, and keeps the answers."""

from __future__ import annotations

import json
from typing import Any

from ...engine.core import Engine
from ...errors import ReactifactError
from ...query import lookups
from ...values.formatting import clip
from ..inspector import LONGEST_TEXT
from ..requests import Json
from ..session import Session

HISTORY_ROWS, MAP_ITEMS, TABLE_ROWS, TABLE_COLUMNS = 100, 1_000, 50, 20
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
        finally:
            recorder.session.close()
    parts = [json.loads(part) for part in recorder.parts]
    return {"parts": parts, "branches": branches, "history": history, "past": past, "compare": compare}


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
        return {
            "state": state,
            "details": [(node["id"], self._position(self._details(node))) for node in nodes],
            "items": [(id, self.ask("items", name=id, count=MAP_ITEMS)) for id in maps],
        }

    def _details(self, node: Json) -> Json:
        details: Json = self.ask("details", name=node["id"])
        texts = [(label, text) for label, text in details["texts"] if self._code or label in _RESULTS]
        if node.get("viewer") == "table":
            from ...query.safe_frames import Report

            frame = lookups.artifact(self.session.engine, node["id"]).data
            rows = Report(frame.head(TABLE_ROWS)).to_string(max_cols=TABLE_COLUMNS, max_colwidth=40)
            texts.insert(0, ("First rows", clip(rows, LONGEST_TEXT)))
        return details | {"texts": texts}
