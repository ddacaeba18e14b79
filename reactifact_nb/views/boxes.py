"""What each box of the graph says."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sized
from dataclasses import dataclass
from typing import Any

from ..engine.core import RULE, Engine, rule_at
from ..history.records import Hold, Key, RunLog, Status, name_of, status_of
from ..history.snapshots import Entry, Lookup, exists, fact
from ..model.claims import claim_on
from ..model.mapped_formulas import MappedFormula
from ..model.part_fields import unit_at
from ..model.pin_rule import pin_keys
from ..query.missing_names import missing_name
from ..values.formatting import (
    CURRENCIES,
    as_decimal,
    clip,
    format_number,
    format_short,
    format_table,
    format_value,
    is_number,
)
from ..values.sealed import Stored, is_dropped, peeked
from .line_charts import Drawn, last_of, spark, value_at
from .number_lines import Line, label_text, lines_of
from .outline import Outline, Place, group_id
from .requests import Json

_ENDINGS = {"converged": "converged", "until": "done", "stalled": "stalled"}
_WORST_FIRST = (Status.FAILED, Status.RUNNING, Status.BLOCKED, Status.STALE, Status.WAITING, Status.FRESH)


def text_of(stored: Stored, unit: str | None = None) -> str:
    if is_dropped(stored):
        return "not kept"
    # A table's version knows its shape, and would have to be rebuilt to be looked at.
    shape = getattr(stored, "shape", None)
    return format_table(shape) if shape else format_value(peeked(stored), unit)


def change_between(before: Any, after: Any, unit: str | None) -> Json | None:
    """How a number moved. The unit is left off, but for a percentage, which it scales."""
    if not (is_number(before) and is_number(after)):
        return None
    old, new = as_decimal(before), as_decimal(after)
    if not (old.is_finite() and new.is_finite()) or abs(new - old) <= abs(old).scaleb(-12):
        return None  # no change, or only that of rounding
    text = format_number(abs(new - old), "%" if unit == "%" else None)
    if unit and unit.startswith(CURRENCIES):
        text = format_short(abs(new - old), "$")[1:].removesuffix(".00")
    return {"up": new > old, "text": text}


def amount(number: Any, unit: str | None) -> Json:
    return {"text": format_number(number, unit)} | _shortened(number, unit)


def _shortened(number: Any, unit: str | None) -> Json:
    """Only money is rounded to millions. Another large number may be a count or an id."""
    if not (unit and unit.startswith(CURRENCIES)):
        return {}
    exact = as_decimal(number)
    return {"short": format_short(number, unit)} if exact.is_finite() and exact.adjusted() >= 6 else {}


def ending(line: Line, unit: str | None, earlier: Line | None) -> Json:
    """A line's last number, with its label and its change at that label."""
    if (at := last_of(line)) is None:
        return {}
    label, value = label_text(line.labels[at]), line.value(at)
    label = f"[{label}]" if isinstance(line.labels, range) else label
    label = f"{label_text(line.column)}, {label}" if line.place else label
    change = earlier and change_between(value_at(earlier, line, at), value, unit)
    return {"last": amount(value, unit) | {"label": label}} | ({"change": change} if change else {})


def flag_of(engine: Engine, lookup: Lookup, name: str) -> str | None:
    if pin_keys(lookup, name):
        return "pinned"
    is_scenario = engine.lane.follows is not None and lookup == engine.state.get
    return "override" if is_scenario and (claim_on(engine, name) or claim_on(engine, (RULE, name))) else None


def refusal_of(engine: Engine, lookup: Lookup, name: str) -> str | None:
    """Why a table does not have the rows that its file has now."""
    return engine.project.refusals.get(fact(lookup, (RULE, name))) if lookup == engine.state.get else None


def error_text(error: BaseException | None) -> str:
    return clip(f"{type(error).__name__}: {error}".removesuffix(": "), 400)


@dataclass
class Boxes:
    """Describes the boxes of one state of a branch."""

    engine: Engine
    lookup: Lookup
    outline: Outline
    before: Lookup
    """The state that changes are measured from."""

    def describe(self, id: str) -> Json:
        place = self.outline.places[id]
        box: Json = {"id": id, "label": place.name, "kind": place.kind, "version": None}
        if place.group:
            box |= {"group": group_id(place.group), "label": place.name.removeprefix(f"{place.group}.")}
        if id in self.outline.loops:
            return box | {"kind": "loop", "label": "outcome"} | self._loop(place.name)
        if place.loop is not None and (place.kind == "agent" or not exists(self.lookup(id))):
            status = self._agent(place.loop.name)["status"]
            return box | {
                "status": Status.BLOCKED if status is Status.FAILED else status,
                "text": "in each round",
            }
        if place.kind == "agent":
            return box | self._agent(place.name)
        if place.kind == "tool":
            return box | {"status": Status.FRESH, "text": "tool"}
        record = self.lookup(id)
        if record is None or not exists(record):
            return box | {"status": Status.WAITING, "text": "to be made"}
        return box | self._artifact(place, record)

    def illustrated(self, id: str) -> Json:
        """A box as the graph has it: with a large amount in short, or with a series' sparkline."""
        box, record = self.describe(id), self.lookup(id)
        if record is None or box["version"] is None or (record.hold and self._trouble(id, record.hold)):
            return box
        if is_number(record.value):
            return box | _shortened(record.value, getattr(self._rule(id), "unit", None))
        if not (drawn := self.lines(id)) or (first := drawn[0].line) is None:
            return box
        earlier = next(
            (each.line for each in drawn if each.faint and each.line and each.line.column == first.column),
            None,
        )
        return box | ending(first, drawn[0].unit, earlier) | {"spark": spark(drawn)}

    def lines(self, name: str) -> list[Drawn]:
        """An artifact's lines, if it is a series, and then those that it had before the edit."""
        record, earlier = self.lookup(name), self.before(name)
        if record is None or not (lines := lines_of(record.value)):
            return []
        rule = self._rule(name)
        drawn = [
            Drawn(
                line,
                label_text(line.column) if line.place else "now",
                unit_at(rule, record.value, line.route),
            )
            for line in lines
        ]
        if earlier is None or earlier.version == record.version or record.hold or earlier.hold:
            return drawn
        was = {line.column: line for line in lines_of(earlier.value)}
        return drawn + [
            Drawn(was.get(line.column), f"{each.name} before" if line.place else "before", each.unit, True)
            for line, each in zip(lines, drawn, strict=True)
        ]

    def _rule(self, name: str) -> Any:
        """What gives an artifact its unit."""
        return self.outline.places[name].member or rule_at(self.lookup, name)

    def _artifact(self, place: Place, record: Entry) -> Json:
        name, hold = place.name, record.hold
        rule, unit = rule_at(self.lookup, name), getattr(self._rule(name), "unit", None)
        text = "" if record.version is None else text_of(record.value, unit)
        box: Json = {"version": record.version, "status": status_of(hold), "text": text}
        if hold is not None:
            box["text"] = self._trouble(name, hold) or text
        elif (earlier := self.before(name)) is not None and earlier != record:
            box["change"] = change_between(earlier.value, record.value, unit)
        is_behind = refusal_of(self.engine, self.lookup, name)
        box["flag"] = "file refused" if is_behind else flag_of(self.engine, self.lookup, name)
        if hold is None and not is_dropped(record.value) and _is_table(record.value):
            box["viewer"] = "table"
        if isinstance(rule, MappedFormula):
            collection = peeked(fact(self.lookup, rule.over))
            box["items"] = len(collection) if isinstance(collection, Sized) else 0
        if place.kind == "formula" and place.loop is None:
            box["note"] = _note([self.log_of(name)])
        return {key: value for key, value in box.items() if value is not None or key == "version"}

    def _trouble(self, key: Key, hold: Hold) -> str | None:
        """What stands in for the value. Where it is None, the old value shows beside the status."""
        match hold.status:
            case Status.FAILED:
                return error_text(hold.error)
            case Status.BLOCKED:
                return f"by {hold.origin}"
            case Status.SKIPPED:
                return "condition not met"
            case Status.WAITING if hold.origin is not None:
                return "for an answer" if hold.origin == name_of(key) else f"for {hold.origin}"
            case Status.WAITING:
                return f"for {missing_name(self.lookup, key) or 'its inputs'}"
        return None

    def runs_of(self, agent: str) -> list[Entry]:
        """An agent's runs: those in most need of attention first."""
        runs = [record for key in self.outline.runs[agent] if (record := self.lookup(key)) and exists(record)]
        order = (*_WORST_FIRST, Status.SKIPPED)
        return sorted(runs, key=lambda record: order.index(status_of(record.hold)))

    def _agent(self, name: str) -> Json:
        runs = self.runs_of(name)
        if not runs:
            return {"status": Status.WAITING, "text": "for its inputs"}
        hold = runs[0].hold
        text = f"{len(runs):,} {'run' if len(runs) == 1 else 'runs'}"
        if hold is not None:
            alike = sum(status_of(run.hold) is hold.status for run in runs)
            share = f"{alike:,} of {text}" if len(runs) > 1 else ""
            text = self._trouble(runs[0].key, hold) or share
        note = _note([self.log_of(run.key) for run in runs])
        return {"status": status_of(hold), "text": text} | ({"note": note} if note else {})

    def _loop(self, name: str) -> Json:
        box, report = self._agent(name), peeked(fact(self.lookup, name))
        if box["status"] is Status.FRESH and report:
            stopped = report["stopped"]
            ending = _ENDINGS.get(stopped, f"hit {stopped}")
            return box | {"text": f"{ending} in round {report['rounds']:,}"}
        log = next((self.log_of(run.key) for run in self.runs_of(name)), None)
        if box["status"] is Status.RUNNING and log is not None:
            return box | {"text": f"round {log.notes.get('rounds', 0) + 1:,}"}
        return box

    def last_run(self, key: Key) -> Entry | None:
        """The record of the run that a key's value came from."""
        record = self.lookup(key)
        if record is None or record.run is not None:
            return record
        if isinstance(key, str) and record.hold is None and record.version is not None:
            made = self.engine.history.version(key, record.version)
            return made if made.run is not None else None
        earlier: Entry | None = record.previous
        kept = earlier is not None and earlier.run is not None and earlier.value is record.value
        return earlier if kept and record.hold is None else None

    def log_of(self, key: Key) -> RunLog | None:
        """The log of the run under way or, failing that, of the last one."""
        job = self.engine.jobs.get(key) if self.lookup == self.engine.state.get else None
        if job is not None:
            return job.invocation.log
        record = self.last_run(key)
        return record and record.run


def _is_table(stored: Stored) -> bool:
    value = peeked(stored)
    return hasattr(value, "columns") and hasattr(value, "iloc")


def _note(logs: list[RunLog | None]) -> str | None:
    """One line on what runs reported: the tail of any text that is streaming, or else their totals."""
    telling = [log for log in logs if log and (log.notes or log.attempts)]
    if not telling:
        return None
    totals: Counter[str] = Counter()
    words = []
    for log in telling:
        notes = log.notes.copy()  # a run on another thread may be adding to it
        if notes.get("text") and not log.seconds:
            tail = " ".join(str(notes["text"])[-200:].split())
            return clip(tail if len(tail) <= 26 else "…" + tail[-25:])
        totals.update(
            {key: notes[key] for key in ("tokens", "cost", "items_run") if is_number(notes.get(key))}
        )
        totals["attempts"] += len(log.attempts)
        words += ["fallback"] if notes.get("fallback") else []
    parts = [
        *([f"{totals['items_run']:,} ran"] if "items_run" in totals else []),
        *([f"{totals['tokens']:,} tokens"] if totals["tokens"] else []),
        *([format_number(totals["cost"], "$")] if totals["cost"] else []),
        *(
            [f"{totals['attempts']} failed {'try' if totals['attempts'] == 1 else 'tries'}"]
            if totals["attempts"]
            else []
        ),
        *dict.fromkeys(words),
    ]
    return " · ".join(parts) or None
