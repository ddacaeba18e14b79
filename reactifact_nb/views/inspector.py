"""The requests that look closer at one box, or for one."""

from __future__ import annotations

import heapq
import traceback
from collections.abc import Iterator, Sized
from itertools import islice
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

from ..engine.core import AGENT, RULE, Rule
from ..errors import UnknownArtifact
from ..history.records import Key, RunLog, Status, status_of
from ..history.snapshots import Entry, fact
from ..model.mapped_formulas import MappedFormula
from ..model.part_fields import unit_of
from ..query.last_run import why_held, why_it_ran
from ..values.formatting import as_decimal, clip, format_number, format_value, format_whole, is_number
from ..values.sealed import Stored, is_dropped, peeked
from .boxes import Boxes, ending, text_of
from .cell_list import has_cells
from .edit_requests import Text, pin_field
from .line_charts import chart
from .number_lines import lines_of
from .outline import Direction, Place
from .requests import Json, handler
from .session import Session
from .typed_numbers import spell

MOST_VERSIONS, MOST_READS, LONGEST_TEXT = 12, 40, 10_000
_OUR_CODE = str(Path(__file__).parents[1])
Pair = tuple[str, str]


def _place(boxes: Boxes, name: str) -> Place:
    if name not in boxes.outline.places:
        raise UnknownArtifact.among(name, boxes.outline.places)
    return boxes.outline.places[name]


@handler("details")
def details(session: Session, name: Text) -> Json:
    with session.looking() as boxes:
        place, lookup = _place(boxes, name), boxes.lookup
        rule = fact(lookup, (AGENT if place.kind == "agent" else RULE, place.name))
        key: Key = getattr(rule, "run", name)
        if place.kind == "agent":
            key = next((run.key for run in boxes.runs_of(place.name)), name)
        elif isinstance(key, tuple):
            rule = fact(lookup, (AGENT, key[1])) or rule
        if place.loop is not None:
            rule = place.member or rule
            key = next((run.key for run in boxes.runs_of(place.loop.name)), name)
        record, log = lookup(name), boxes.log_of(key)
        texts = [
            *_value(record),
            *_failure(lookup(key)),
            *_reports(log),
            ("Source", rule.source_in(lookup) if isinstance(rule, Rule) else ""),
        ]
        reads = (edge.source for edge in boxes.outline.edges if edge.target == name and edge.kind != "link")
        pin = pin_field(lookup, name) if place.kind in ("formula", "artifact") and record else None
        is_current = record is not None and record.hold is None and not is_dropped(record.value)
        drawn = boxes.lines(name) if is_current else []
        return {
            "chart": chart(name, drawn) if drawn else None,
            "hasCells": is_current and _lists_cells(fact(lookup, name), bool(drawn), place),
            "facts": [(label, clip(text, 400)) for label, text in _facts(boxes, place, key, log)],
            "texts": [(label, clip(text, LONGEST_TEXT)) for label, text in texts if text],
            "reads": list(islice(reads, MOST_READS)),
            "versions": list(islice(_versions(record, unit_of(lookup, name)), MOST_VERSIONS)),
            "pin": pin.text if pin and pin.kind != "fixed" else None,
        }


def _lists_cells(stored: Stored, is_series: bool, place: Place) -> bool:
    """Whether the inspector lists a value's numbers. A table has the grid, which cannot pin."""
    if hasattr(peeked(stored), "columns"):
        return is_series and place.kind == "formula"
    return is_series or has_cells(stored)


def _facts(boxes: Boxes, place: Place, key: Key, log: RunLog | None) -> Iterator[Pair]:
    record, history = boxes.lookup(key), boxes.engine.history
    if record is not None and place.kind not in ("input", "memory"):
        if record == boxes.last_run(key):
            yield "Why it ran", why_it_ran(history, boxes.lookup, record)
        else:
            yield "Not run", why_held(record, boxes.lookup, boxes.outline.places)
    if isinstance(key, tuple) and key[-1] and len(key) > 2:
        yield "For", key[2]
    if log is not None and log.seconds:
        scale, unit = (1, "s") if log.seconds >= 1 else (1e3, "ms") if log.seconds >= 1e-3 else (1e6, "µs")
        yield "Time", format_number(float(f"{log.seconds * scale:.2g}"), unit)
    own = boxes.lookup(place.name) if place.kind != "agent" else None
    if own is not None and own.version is not None and not is_dropped(own.value):
        value = peeked(own.value)
        yield "Type", type(value).__name__
        if is_number(value) and own.hold is None:
            yield "Exactly", spell(value, None)
    for label, note in log.notes.copy().items() if log else ():
        if is_number(note) or (isinstance(note, str) and label != "text"):
            yield label.replace("_", " ").capitalize(), format_value(note, "$" if label == "cost" else None)


def _value(record: Entry | None) -> Iterator[Pair]:
    """The whole value, where its one line leaves something out. A table and a series have their own views."""
    if record is None or record.hold is not None or is_dropped(record.value):
        return
    value = peeked(record.value)
    if isinstance(value, str):
        yield "Value", value if len(value) > 16 else ""
    elif isinstance(value, BaseModel | Sized) and not hasattr(value, "columns") and not lines_of(value):
        yield "Value", format_whole(value)


def _failure(record: Entry | None) -> Iterator[Pair]:
    hold = record and record.hold
    if hold is not None and hold.status is Status.FAILED and hold.error is not None:
        report = traceback.TracebackException.from_exception(hold.error)
        link: traceback.TracebackException | None = report
        while link is not None:
            link.stack[:] = [frame for frame in link.stack if not frame.filename.startswith(_OUR_CODE)]
            link = link.__cause__ or link.__context__
        yield "Traceback", "".join(report.format())[-LONGEST_TEXT:].strip()


def _reports(log: RunLog | None) -> Iterator[Pair]:
    if log is not None:
        yield "Attempts", "\n".join(f"{number}. {error}" for number, error in enumerate(log.attempts, 1))
        yield "Printed", log.printed.rstrip()
        for label, note in log.notes.copy().items():
            if label == "text":
                yield "Text", str(note)
            elif isinstance(note, list) and note:
                yield label.replace("_", " ").capitalize(), "\n".join(map(format_value, note[:100]))


def _versions(record: Entry | None, unit: str | None) -> Iterator[Json]:
    """The versions that this branch has had, the latest first."""
    seen = set()
    for _ in range(MOST_VERSIONS * 20):
        if record is None:
            return
        if record.version is not None and record.version not in seen:
            seen.add(record.version)
            value = record.value
            exact = as_decimal(value) if is_number(value) else None
            lines = [] if hasattr(value, "shape") else lines_of(value)  # an old table is dear to rebuild
            drawable = exact is not None and exact.is_finite() and exact.adjusted() < 300
            yield {
                "version": record.version,
                "text": text_of(value, unit),
                "number": float(value) if drawable else None,
            } | next((ending(line, unit, None) for line in lines if line.is_ordered and not line.place), {})
        record = record.previous


@handler("items")
def items(session: Session, name: Text, count: Annotated[int, Field(ge=0, le=1_000_000)]) -> list[Json]:
    """The first items of a map, each with its result."""
    with session.looking() as boxes:
        rule, record = fact(boxes.lookup, (RULE, name)), boxes.lookup(name)
        if not isinstance(rule, MappedFormula) or record is None:
            raise UnknownArtifact(f"There is no mapped formula {name!r}.")
        collection, log = fact(boxes.lookup, rule.over), boxes.log_of(name)
        if collection is None or is_dropped(collection):
            return []
        notes = log.notes if log else {}
        status = status_of(record.hold)
        has_results = (
            status is Status.FRESH
            and not is_dropped(record.value)
            and boxes.describe(name).get("flag") != "pinned"
        )
        collected = peeked(record.value) if has_results else ()
        results = iter(collected.values() if isinstance(collected, dict) else collected)
        status_of_others = Status.BLOCKED if status is Status.FAILED else status
        listed = []
        for at, item in enumerate(rule.items(peeked(collection))[:count]):
            error = notes.get("item_errors", {}).get(str(item.label))
            named = isinstance(item.value, str) and isinstance(peeked(collection), list | tuple)
            listed.append(
                {
                    "id": str(at),
                    "label": format_value(item.value if named else item.label),
                    "status": Status.FAILED if error else status_of_others,
                    "text": format_value(next(results), rule.unit) if has_results else clip(error or ""),
                    "ran": str(item.label) in notes.get("item_seconds", ()),
                }
            )
        return listed


@handler("search")
def search(session: Session, text: Text) -> list[str]:
    with session.looking() as boxes:
        return heapq.nsmallest(20, (id for id in boxes.outline.places if text.lower() in id.lower()), key=len)


@handler("reveal")
def reveal(session: Session, name: Text, direction: Direction | None = None) -> None:
    """Draw the part of a large model that lies around one box."""
    with session.looking() as boxes:
        _place(boxes, name)
        session.centre = (name, direction)
        session.show(session.engine, session.past)
