"""The DataFrames that `history`, `diff` and `compare` return."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pandas as pd

from ..engine.core import Engine
from ..errors import ArtifactError
from ..history.merge import MISSING
from ..history.records import name_of
from ..history.snapshots import overlay
from ..values.sealed import opened
from .commit_titles import message
from .comparison import compared_rows
from .differences import Difference, between
from .public import conceal_inputs
from .reads import read
from .safe_frames import Report
from .value_reports import ValueReport


def history(engine: Engine) -> pd.DataFrame:
    log = engine.history
    numbers = list(log.shown_line(engine.head))[::-1]
    rows = [
        (
            log.shown(commit.parent) if number else None,
            log.lanes[commit.lane].name,
            commit.kind,
            message(log, number),
            [name_of(record.key) for record in commit.changes if record.run is not None],
            commit.time,
        )
        for number in numbers
        for commit in [log.commits[number]]
    ]
    columns = ["parent", "branch", "kind", "message", "ran", "time"]
    frame = Report(rows, index=pd.Index(list(map(log.shown, numbers)), name="commit"), columns=columns)
    return frame.assign(
        parent=frame["parent"].astype("Int64"), time=pd.to_datetime(frame["time"], unit="s", utc=True)
    )


def diff(engine: Engine, a: int, b: int) -> pd.DataFrame:
    before, after = (overlay(engine.history.delta(engine.head, end), engine.state.get) for end in (a, b))
    rows = between(before, after, engine.history.delta(a, b))
    report = ValueReport(rows, columns=list(Difference._fields), dtype=object).set_index("id")
    return report.described([after, before])


def compare(engines: Sequence[Engine], deltas: bool) -> pd.DataFrame:
    for engine in engines:
        engine.ready()
        for name in [name for name in engine.state.artifact_names() if engine.state[name].hold is not None]:
            with suppress(ArtifactError, KeyError):
                read(engine, name)
    for engine in engines:
        engine.ready()  # a read that waited has let other threads edit
    rows = compared_rows(engines)
    conceal_inputs(engines, rows)
    columns: dict[str, list[Any]] = {
        engine.lane.name: [
            None if row[position] is MISSING else opened(row[position]) for row in rows.values()
        ]
        for position, engine in enumerate(engines)
    }
    for engine in engines[1:] if deltas else ():
        columns |= dict.fromkeys((f"{engine.lane.name} Δ", f"{engine.lane.name} Δ%"), [None] * len(rows))
    index = pd.Index(list(rows), name="artifact")
    report = ValueReport(
        {name: pd.Series(cells, index, dtype=object) for name, cells in columns.items()}, index
    )
    report.attrs["base"] = engines[0].lane.name
    return report.with_deltas().described([engine.state.get for engine in engines])
