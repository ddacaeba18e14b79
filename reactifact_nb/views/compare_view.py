"""The Compare view: every branch beside main."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Callable
from functools import cache
from io import BytesIO
from typing import Any, Literal

from ..engine.core import Engine, rule_at
from ..errors import UnknownArtifact
from ..history.merge import MISSING
from ..history.records import Status
from ..history.snapshots import exists
from ..model.part_fields import unit_at, unit_of
from ..model.pin_rule import pin_keys
from ..query.comparison import change, compared_rows
from ..query.differences import shown
from ..values.address import LONGEST_ADDRESS, Address, joined
from ..values.formatting import clip, format_number, is_number
from ..values.parts import part_of
from ..values.sealed import same_stored, seal
from .boxes import amount, change_between, ending, flag_of, text_of
from .cell_list import part_flags
from .line_charts import Drawn, chart, last_of, spark, value_at
from .number_lines import Line, label_text, lines_of
from .requests import Json, handler
from .session import Session

MOST_ROWS = 300
_SECTIONS = ("Inputs", "Code", "Results", "Unchanged")
Flags = Callable[[Engine, str], Callable[[str], str | None]]
"""The `part_flags` of an artifact on a branch."""


@handler("compare")
def compare(session: Session, everything: bool = False) -> Json:
    with session.looking():
        engines = list(session.engine.project.engines.values())
        for engine in engines:
            engine.ready()
        found = compared_rows(engines) if len(engines) > 1 else {}
        sections = {name: _section(engines, name, values) for name, values in found.items()}
        same = sum(section == "Unchanged" for section in sections.values())
        names = [name for name in found if everything or sections[name] != "Unchanged"]
        names.sort(key=lambda name: _SECTIONS.index(sections[name]))
        listed = [
            (address, sections[name], values)
            for name in names
            for address, values in [(name, found[name]), *_pinned_rows(engines, name, found[name])]
        ]
        flags = cache(lambda engine, name: part_flags(engine, engine.state.get, name))
        rows = [_row(engines, *row, flags) for row in listed[:MOST_ROWS]]
        branches = [engine.lane.name for engine in engines]
        return {"branches": branches, "rows": rows, "same": same, "omitted": len(listed) - len(rows)}


@handler("compare.charts")
def charts(session: Session, name: str) -> list[Json]:
    """A series on all branches. A frame has a chart for each column."""
    with session.looking():
        engines = list(session.engine.project.engines.values())
        for engine in engines:
            engine.ready()
        by_column = _by_column(engines, name, [shown(engine.state.get, name) for engine in engines])
        return [chart(name, drawn) | {"title": title} for title, drawn in by_column.items()]


@handler("compare.file")
def file(session: Session, format: Literal["csv", "xlsx"]) -> str:
    """Every row of the comparison, unrounded and with its differences, as a file in base64."""
    from ..query import reports

    with session.engine.reading() as engine:
        engines = engine.project.engines.values()
        report, content = reports.compare(list(engines), deltas=True), BytesIO()
    if format == "csv":
        report.to_csv(content, encoding="utf-8-sig")  # without the mark, Excel misreads Δ
    else:
        report.to_excel(content, sheet_name="Compare")
    return b64encode(content.getvalue()).decode()


def _section(engines: list[Engine], name: str, values: list[Any]) -> str:
    rule = next(filter(None, (rule_at(engine.state.get, name) for engine in engines)), None)
    if rule is None:
        return "Code" if name.endswith((" (formula)", " (agent)")) else "Inputs"
    flagged = any(flag_of(engine, engine.state.get, name) for engine in engines)
    if not flagged and all(same_stored(values[0], value) for value in values[1:]):
        return "Unchanged"
    return "Inputs" if rule.is_input else "Results"


def _pinned_rows(engines: list[Engine], name: str, values: list[Any]) -> list[tuple[str, list[Any]]]:
    """A row for each part of a result that any branch has pinned."""
    keys = (key for engine in engines for key in pin_keys(engine.state.get, name))
    paths = dict.fromkeys(key[2] for key in keys if len(key) > 2)
    return [(joined(name, path), [_part(value, path) for value in values]) for path in paths]


def _part(stored: Any, path: str) -> Any:
    try:
        is_status = isinstance(stored, str)  # such as "<failed>", which goes for each part too
        return stored if is_status else part_of(stored, path, "")
    except UnknownArtifact:
        return MISSING


def _by_column(engines: list[Engine], name: str, values: list[Any]) -> dict[str, list[Drawn]]:
    """Each branch's line, for each column. Columns in which the branches differ come first."""
    lines = [{line.column: line for line in lines_of(value)} for value in values]
    by_column = {
        "" if column is None else label_text(column): [
            _drawn(engine, name, own.get(column)) for engine, own in zip(engines, lines, strict=True)
        ]
        for column in dict.fromkeys(column for own in lines for column in own)
    }

    def is_alike(drawn: list[Drawn]) -> bool:
        return len({each.line and each.line.numbers.tobytes() for each in drawn}) == 1

    return dict(sorted(by_column.items(), key=lambda pair: is_alike(pair[1])))


def _drawn(engine: Engine, name: str, line: Line | None) -> Drawn:
    unit = None if line is None else unit_at(rule_at(engine.state.get, name), line.stored, line.route)
    return Drawn(line, engine.lane.name, unit)


def _row(engines: list[Engine], name: str, section: str, values: list[Any], flags: Flags) -> Json:
    cells = [
        _cell(engine, name, values[0], value, section, flags)
        for engine, value in zip(engines, values, strict=True)
    ]
    row: Json = {"name": name, "section": section, "cells": cells}
    is_artifact = any(rule_at(engine.state.get, name) for engine in engines)
    if not is_artifact or not (drawn := next(iter(_by_column(engines, name, values).values()), None)):
        return row
    first = drawn[0].line
    for cell, (line, _, unit, _) in zip(cells, drawn, strict=True):
        if cell and line and (at := last_of(line)) is not None:
            before = first and value_at(first, line, at)
            cell |= ending(line, unit, None) | _moved(before, line.value(at), unit)
    return row | {"spark": spark(drawn)}


def _cell(engine: Engine, name: str, first: Any, value: Any, section: str, flags: Flags) -> Json | None:
    if value is MISSING:
        return None
    lookup = engine.state.get
    artifact, path = Address.parse(name[:LONGEST_ADDRESS], lambda name: bool(rule_at(lookup, name))) or (
        name,
        "",
    )
    record, unit = lookup(artifact), unit_of(lookup, name)
    differs = not same_stored(seal(first), seal(value)) if first is not MISSING else True
    cell: Json = {"status": Status.FRESH, "differs": differs}
    if record is not None and exists(record) and record.hold is not None:
        cell |= {"status": record.hold.status, "text": ""}
    elif is_number(value):
        cell |= amount(value, unit)
    else:
        cell["text"] = clip(value, 400) if section == "Code" else text_of(value, unit)
    if flag := flags(engine, artifact)(name) if path else flag_of(engine, lookup, name):
        cell["flag"] = flag
    return cell | _moved(first, value, unit)


def _moved(first: Any, value: Any, unit: str | None) -> Json:
    if not (moved := change_between(first, value, unit)):
        return {}
    if (percent := change(first, value)[1]) is None:
        return {"change": moved}
    return {"change": moved, "percent": "+" * (percent > 0) + format_number(round(percent, 1) / 100, "%")}
