"""The DataFrames that `history`, `diff` and `compare` return."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import Any

import pandas as pd

from ..engine.core import Engine
from ..engine.edits import artifact_names, declarations
from ..engine.graph import name_of
from ..engine.reading import read
from ..engine.rules import AGENT, RULE, rule_at
from ..errors import ArtifactError
from ..state.history import CHANGES, KIND, LANE, PARENT, TIME, overlay
from ..state.merge import MISSING, differences
from ..state.records import KEY, RUN
from ..state.values import opened, same_stored
from .commits import message
from .differences import Difference, between, shown
from .exporting import Report


def history(engine: Engine) -> pd.DataFrame:
    log = engine.history
    numbers = list(log.line(engine.head))[::-1]
    rows = [
        (
            commit[PARENT] if number else None,
            log.lanes[commit[LANE]].name,
            commit[KIND],
            message(log, number),
            [name_of(record[KEY]) for record in commit[CHANGES] if record[RUN] is not None],
            commit[TIME],
        )
        for number in numbers
        for commit in [log.commits[number]]
    ]
    columns = ["parent", "branch", "kind", "message", "ran", "time"]
    frame = Report(rows, index=pd.Index(numbers, name="commit"), columns=columns)
    return frame.assign(
        parent=frame["parent"].astype("Int64"), time=pd.to_datetime(frame["time"], unit="s", utc=True)
    )


def diff(engine: Engine, a: int, b: int) -> pd.DataFrame:
    before, after = (overlay(engine.history.delta(engine.head, end), engine.state.get) for end in (a, b))
    rows = between(before, after, engine.history.delta(a, b))
    return Report(rows, columns=list(Difference._fields), dtype=object).set_index("id")


def compare(engines: Sequence[Engine], deltas: bool) -> pd.DataFrame:
    for engine in engines:
        engine.ready()
        for name in [name for name in artifact_names(engine) if engine.graph.nodes[name].hold is not None]:
            with suppress(ArtifactError, KeyError):
                read(engine, name)
    for engine in engines:
        engine.ready()  # a read that waited has let other threads edit
    rows = compared_rows(engines)
    columns: dict[str, list[Any]] = {
        engine.lane.name: [
            None if row[position] is MISSING else opened(row[position]) for row in rows.values()
        ]
        for position, engine in enumerate(engines)
    }
    for position, engine in enumerate(engines[1:] if deltas else (), start=1):
        changes = [change(row[0], row[position]) for row in rows.values()]
        columns[f"{engine.lane.name} Δ"] = [absolute for absolute, _ in changes]
        columns[f"{engine.lane.name} Δ%"] = [percent for _, percent in changes]
    index = pd.Index(list(rows), name="artifact")
    return Report({name: pd.Series(cells, index, dtype=object) for name, cells in columns.items()}, index)


def compared_rows(engines: Sequence[Engine]) -> dict[str, list[Any]]:
    """A stored value for each branch, by row: changed inputs, then code, then results, then the rest."""
    inputs: dict[str, list[Any]] = {}
    code: dict[str, list[Any]] = {}
    results: dict[str, list[Any]] = {}
    unchanged: dict[str, list[Any]] = {}
    for name in dict.fromkeys(name for engine in engines for name in artifact_names(engine)):
        row = [shown(engine.state.get, name) for engine in engines]
        rules = [rule_at(engine.state.get, name) for engine in engines]
        if all(same_stored(row[0], other) for other in row[1:]):
            unchanged[name] = row
        elif any(rule is not None and rule.role == "input" for rule in rules):
            inputs |= {name: row} | _pieces(name, row)
        else:
            results[name] = row
    for key in dict.fromkeys(key for engine in engines for key in declarations(engine)):
        rules = [engine.fact(key) for engine in engines]
        if len({rule and rule.fingerprint for rule in rules if rule or key[0] == AGENT}) > 1:
            label = f"{key[1]} ({'formula' if key[0] == RULE else 'agent'})"
            code[label] = [MISSING if rule is None else rule.source for rule in rules]
    return inputs | code | results | unchanged


def _pieces(name: str, row: list[Any]) -> dict[str, list[Any]]:
    """A row for each field or cell in which a branch differs from the first."""
    pieces: dict[str, list[Any]] = {}
    for position, value in enumerate(row[1:], start=1):
        for id, first, other in differences(name, row[0], value):
            if id != name:
                pieces.setdefault(id, [first] * len(row))[position] = other
    return pieces


def change(before: Any, after: Any) -> tuple[Any, float | None]:
    """The absolute and the percent difference, where both sides are numbers."""
    if not all(isinstance(side, Real | Decimal) and not isinstance(side, bool) for side in (before, after)):
        return None, None
    if isinstance(before, Decimal) != isinstance(after, Decimal):
        before, after = float(before), float(after)
    return after - before, float((after - before) / abs(before) * 100) if before else None
