"""Explains what the last action ran, and what it did not."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from ..agents.facts import RUN_OF
from ..code.traces import NO_TRACE, trace_key
from ..engine.core import AGENT, RULE
from ..errors import UnknownArtifact
from ..history.commits import RERUN, History
from ..history.records import Key, Status, name_of, status_of
from ..history.snapshots import Entry, Lookup, Snapshot, as_of, exists, fact
from ..model.pin_rule import PINNED, PINNED_PARTS
from ..redaction import redact
from .missing_names import absent, existing_names, missing_name

if TYPE_CHECKING:
    import pandas as pd


class RunReport(NamedTuple):
    """What one formula or agent did in an action."""

    name: str
    ran: bool
    reason: str
    seconds: float
    status: Status
    error: BaseException | None = None
    printed: str = ""
    attempts: Sequence[str] = ()
    """The error of each attempt that failed."""
    notes: Mapping[str, Any] = {}


class LastRun:
    """What the last action ran, including its background and lazy runs up to now.

    >>> wb = Workbench()
    >>> wb.inputs(hours=10, rate=50)
    >>> _ = wb.formula("days", lambda hours: hours / 8)
    >>> _ = wb.formula("cost", lambda hours, rate: hours * rate)
    >>> wb["rate"] = 60
    >>> wb.last_run.invoked
    ['cost']
    >>> wb.last_run["cost"].reason, wb.last_run["days"].reason
    ('rate changed', 'nothing that it reads changed')
    """

    def __init__(self, history: History, state: Snapshot, base: int, head: int) -> None:
        self._history, self._state = history, state
        self._base, self._head = base, head

    @cached_property
    def before(self) -> Lookup:
        return as_of(self._state.get, self._base)

    @cached_property
    def after(self) -> Lookup:
        return as_of(self._state.get, self._head)

    @cached_property
    def commits(self) -> list[int]:
        return list(self._history.line(self._head, self._base))[::-1]

    @cached_property
    def records(self) -> list[Entry]:
        return [record for number in self.commits for record in self._history.commits[number].changes]

    @cached_property
    def invoked(self) -> list[str]:
        """The formulas and agents that were called, in order. An agent is listed for each of its runs."""
        return [name_of(record.key) for record in self.records if _was_invoked(record)]

    @cached_property
    def changed(self) -> list[str]:
        """The artifacts that now have another version."""
        names = dict.fromkeys(key for record in self.records if isinstance(key := record.key, str))
        return [name for name in names if _version(self.before(name)) != _version(self.after(name))]

    @property
    def failed(self) -> dict[str, BaseException | None]:
        """The error of each formula or agent that failed."""
        reports = (self[name] for name in self._touched)
        return {report.name: report.error for report in reports if report.status is Status.FAILED}

    @property
    def seconds(self) -> float:
        return sum(log.seconds for record in self.records if (log := record.run))

    @cached_property
    def _touched(self) -> dict[str, list[Entry]]:
        touched: dict[str, list[Entry]] = {}
        for record in self.records:
            key = record.key
            if key[0] == RUN_OF if isinstance(key, tuple) else self._is_task((RULE, key)):
                touched.setdefault(name_of(key), []).append(record)
        return touched

    def _is_task(self, key: Key) -> bool:
        rule = fact(self.after, key)
        return rule is not None and rule.declared and (key[0] == AGENT or rule.computes)

    def _tasks(self) -> list[str]:
        keys = (key for key in list(self._state) if isinstance(key, tuple) and key[0] in (RULE, AGENT))
        return list(dict.fromkeys([*self._touched, *(key[1] for key in keys if self._is_task(key))]))

    def __getitem__(self, name: str) -> RunReport:
        records = self._touched.get(name)
        if not records:
            if not (self._is_task((RULE, name)) or self._is_task((AGENT, name))):
                raise UnknownArtifact.among(name, self._tasks(), "formula or agent")
            record = self.after(name) if self._is_task((RULE, name)) else None
            hold = record and record.hold
            reason = "it is pinned" if fact(self.after, (PINNED, name)) else "nothing that it reads changed"
            if record is not None and status_of(hold) is Status.WAITING:
                reason = self._why_held(record)
            return RunReport(name, False, reason, 0.0, status_of(hold), hold and hold.error)
        latest = {record.key: record for record in records}.values()
        hold = next((record.hold for record in latest if exists(record) and record.hold), None)
        runs = list(filter(_was_invoked, records))
        logs = [log for record in records if (log := record.run)]
        reason = self._why_it_ran(runs) if runs else self._why_held(records[-1])
        return RunReport(
            name,
            bool(runs),
            reason,
            sum(log.seconds for log in logs),
            status_of(hold),
            hold and hold.error,
            "".join(log.printed for log in logs),
            [attempt for log in logs for attempt in log.attempts],
            {key: value for log in logs for key, value in log.notes.items()},
        )

    def _why_held(self, record: Entry) -> str:
        return why_held(record, self.after, existing_names(self._state))

    def _why_it_ran(self, runs: list[Entry]) -> str:
        key = runs[0].key
        reason = why_it_ran(self._history, self.after, *(run for run in runs if run.key == key))
        fresh = isinstance(key, str) and (now := self.after(key)) is not None and now.hold is None
        return reason + ("; the result was equal" if fresh and key not in self.changed else "")

    @property
    def table(self) -> pd.DataFrame:
        """A row for each formula and agent."""
        import pandas as pd

        rows = [_without_secrets(self[name]) for name in self._tasks()]
        return pd.DataFrame(rows, columns=RunReport._fields).set_index("name")

    def __repr__(self) -> str:
        reports = [self[name] for name in list(self._touched)[:50]]
        lines = [
            f"{r.name}: {'ran' if r.ran else 'did not run'}, {r.reason}"
            + (f"; {r.status}: {r.error!r}" if r.status is Status.FAILED else "")
            for r in reports
        ]
        return redact("\n".join([f"{len(self.invoked)} ran in {self.seconds * 1000:.3g} ms", *lines]))


def _without_secrets(report: RunReport) -> list[Any]:
    """An error that quotes a secret turns into text."""
    said = f"{type(report.error).__name__}: {report.error}"
    error = report.error if (hidden := redact(said)) == said else hidden
    return redact([error if cell is report.error else cell for cell in report])


def _was_invoked(record: Entry) -> bool:
    return record.run is not None and not getattr(record.run, "background", False)


def _version(record: Entry | None) -> int | None:
    return None if record is None else record.version


def why_it_ran(history: History, lookup: Lookup, record: Entry, *later: Entry) -> str:
    """Why the run that left `record`, and any `later` ones, were made. `lookup` descends from them."""
    key = record.key
    last = record.previous
    while (
        last is not None and exists(last) and last.hold is not None and last.hold.status is not Status.FAILED
    ):
        last = last.previous
    if last is None or not exists(last):
        return "it is new"
    if (
        history.commits[record.commit].kind == RERUN
        and record.previous == last
        and _first_run(history, record)
    ):
        return "it was asked to run again"
    then, now = as_of(lookup, last.commit), as_of(lookup, (record, *later)[-1].commit)
    rule_key = (RULE, key) if isinstance(key, str) else (AGENT, key[1])
    old, new = fact(then, rule_key), fact(now, rule_key)
    if old is None or new is None or old.fingerprint != new.fingerprint:
        return "its code changed"
    if fact(then, (PINNED_PARTS, name_of(key))) != fact(now, (PINNED_PARTS, name_of(key))):
        return "its pinned parts changed"
    finished: Any = record.value if record.hold is None else fact(lookup, key)
    reads = (
        new.needs
        if isinstance(key, str)
        else [id for e in (finished, last.value) if e for id, _ in e.basis[1]]
    )
    changed = [name for name in dict.fromkeys(reads) if _version(then(name)) != _version(now(name))]
    if not changed:
        was, is_now = (fact(state, trace_key(key)) or NO_TRACE for state in (then, lookup))
        changed = [place[1] for place, hashed in was.files.items() if is_now.files.get(place) != hashed]
        if not changed and (was.code, was.doubts) != (is_now.code, is_now.doubts):
            return "something that it uses besides its inputs changed"
    if not changed:
        return "it had no current result"
    return ", ".join(changed[:5]) + (f" and {len(changed) - 5} more" if len(changed) > 5 else "") + " changed"


def _first_run(history: History, record: Entry) -> bool:
    first = next(filter(_was_invoked, history.commits[record.commit].changes), record)
    return name_of(first.key) == name_of(record.key)


def why_held(record: Entry, lookup: Lookup, names: Iterable[str]) -> str:
    """Why a task whose record was written did not run. One of `names` may be what a typo meant."""
    hold = record.hold
    if hold is None:
        pinned = fact(lookup, (PINNED, name_of(record.key)))
        return "it is pinned" if pinned else "a recorded result still holds"
    if not exists(record):
        return "what it ran for is gone"
    match hold.status:
        case Status.BLOCKED:
            return f"{hold.origin} failed"
        case Status.FAILED:
            return str(hold.error)
        case Status.SKIPPED:
            return f"the condition of {hold.origin} is not met"
        case Status.WAITING if hold.origin:
            return f"{hold.origin} has no answer yet"
        case Status.WAITING:
            missing = missing_name(lookup, record.key)
            if missing is None:
                return "nothing of the type that it needs has been made"
            return f"it needs {absent(missing, record.key, names)}".removesuffix(".")
    return f"{hold.origin} runs only when it is read" if hold.origin else "it waits for other runs"
