"""The Compare view: every branch beside main."""

from __future__ import annotations

from base64 import b64encode
from io import BytesIO
from typing import Any, Literal

from ..engine.core import Engine, rule_at
from ..history.merge import MISSING
from ..history.records import Status
from ..history.snapshots import exists
from ..model.claims import claim_on
from ..query.comparison import change, compared_rows
from ..values.address import joined
from ..values.formatting import clip, format_number
from ..values.sealed import same_stored, seal
from .boxes import change_between, flag_of, text_of
from .requests import Json, handler
from .session import Session
from .story import unit_of

MOST_ROWS = 300
_SECTIONS = ("Inputs", "Code", "Results", "Unchanged")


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
        overridden = {engine: _overridden_parts(engine) for engine in engines}
        rows = [
            {
                "name": name,
                "section": sections[name],
                "cells": [
                    _cell(engine, name, found[name][0], value, sections[name], overridden[engine])
                    for engine, value in zip(engines, found[name], strict=True)
                ],
            }
            for name in names[:MOST_ROWS]
        ]
        branches = [engine.lane.name for engine in engines]
        return {"branches": branches, "rows": rows, "same": same, "omitted": len(names) - len(rows)}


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


def _cell(
    engine: Engine, name: str, first: Any, value: Any, section: str, overridden: set[str]
) -> Json | None:
    if value is MISSING:
        return None
    lookup = engine.state.get
    record, unit = lookup(name), unit_of(lookup, name)
    differs = not same_stored(seal(first), seal(value)) if first is not MISSING else True
    cell: Json = {"status": Status.FRESH, "differs": differs}
    if record is not None and exists(record) and record.hold is not None:
        cell |= {"status": record.hold.status, "text": ""}
    else:
        cell["text"] = clip(value, 400) if section == "Code" else text_of(value, unit)
    if moved := change_between(first, value, unit):
        percent = change(first, value)[1]
        cell["change"] = moved
        if percent is not None:
            cell["percent"] = ("+" if percent > 0 else "") + format_number(round(percent, 1) / 100, "%")
    if flag := flag_of(engine, lookup, name) or ("override" if name in overridden else None):
        cell["flag"] = flag
    return cell


def _overridden_parts(engine: Engine) -> set[str]:
    """The ids of the fields, cells and rows that a scenario has set."""
    ids: set[str] = set()
    for name in engine.state.artifact_names() if engine.lane.follows is not None else ():
        if (own := claim_on(engine, name)) is not None:
            ids |= own.pieces.ids(name) if own.pieces else {joined(name, path) for path in own.fields}
    return ids
