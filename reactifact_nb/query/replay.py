"""The runs on record, and a check that running them again gives the same."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from ..agents.agent_rule import AgentRule
from ..agents.completion import settle
from ..agents.memory import Memory
from ..agents.questions import Question
from ..engine.core import AGENT, RULE, Engine, Rule
from ..engine.scratch import scratch_model
from ..errors import ArtifactError, brief
from ..history.merge import MISSING
from ..history.records import Key, Status, name_of
from ..history.snapshots import Entry, as_of, fact
from ..model.formulas import Formula
from ..model.pin_rule import PINNED_PARTS
from ..model.scratch_inputs import start
from ..values.sealed import Stored, is_dropped, opened, peeked, same_stored
from .past import Past
from .provenance import reads_of
from .reads import read

if TYPE_CHECKING:
    import pandas as pd


class RecordedRun(NamedTuple):
    """One finished run. `read`, `saw` (its memories) and `emitted` map ids to versions."""

    commit: int
    name: str
    read: dict[str, int | None]
    saw: dict[str, int | None]
    emitted: dict[str, int | None]
    error: BaseException | None
    attempts: list[str]
    seconds: float


class Divergence(NamedTuple):
    """The first edge on which a live run differs from the record."""

    commit: int
    producer: str
    artifact: str
    consumers: list[str]
    recorded: Any
    live: Any

    def __str__(self) -> str:
        edge = f"{self.producer} → {self.artifact}" if self.producer != self.artifact else self.artifact
        onward = f" → {', '.join(self.consumers)}" if self.consumers else ""
        return f"Commit {self.commit}, {edge}{onward}: was {brief(self.recorded)}, is now {brief(self.live)}"


@dataclass(repr=False)
class Replay:
    """A branch's runs in order. Iterating gives each with the model as it stood after it.

    >>> wb = Workbench()
    >>> wb.input("hours", 10)
    >>> _ = wb.formula("days", lambda hours: hours / 8)
    >>> wb["hours"] = 16
    >>> [(run.read, model["days"]) for run, model in wb.replay()]
    [({'hours': 0}, 1.25), ({'hours': 1}, 2.0)]
    >>> wb.replay(live=True).divergence is None
    True
    """

    _engine: Engine
    runs: list[RecordedRun]
    divergence: Divergence | None = None
    unchecked: list[RecordedRun] = field(default_factory=list)
    """Runs that a live replay left out: costly ones, and those whose code or values are gone."""

    def __iter__(self) -> Iterator[tuple[RecordedRun, Past]]:
        for run in self.runs:
            with self._engine.reading() as engine:
                past = Past(engine, run.commit)
            yield run, past

    @property
    def table(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.runs, columns=RecordedRun._fields)

    def __repr__(self) -> str:
        unchecked = f", {len(self.unchecked)} unchecked" if self.unchecked else ""
        return (
            f"<Replay of {len(self.runs)} runs{unchecked}{f'. {self.divergence}' if self.divergence else ''}>"
        )


def replay(engine: Engine, live: bool, allow_costly: bool) -> Replay:
    with engine.reading():
        recorded = list(_finished(engine))
    result = Replay(engine, [run for run, _, _ in recorded])
    for run, record, state in recorded if live else ():
        key = record.key
        rule = engine.fact((RULE, key) if isinstance(key, str) else (AGENT, key[1]))
        if not isinstance(rule, Formula | AgentRule) or (rule.options.costly and not allow_costly):
            result.unchecked.append(run)
            continue
        values = _values_read(engine, run, state)
        had_pins = fact(as_of(engine.state.get, record.commit), (PINNED_PARTS, run.name))
        if had_pins or any(map(is_dropped, (record.value, *values.values()))):
            result.unchecked.append(run)
        elif found := _diverges(engine, rule, run, record, values):
            result.divergence = found
            break
    return result


def _finished(engine: Engine) -> Iterator[tuple[RecordedRun, Entry, dict[Key, Entry | None]]]:
    """Each finished run, with the records of all that it could read."""
    state: dict[Key, Entry] = {}
    for number in reversed(list(engine.history.line(engine.head))):
        changes = engine.history.commits[number].changes
        state.update((record.key, record) for record in changes)
        for record in changes:
            log, key, hold = record.run, record.key, record.hold
            finished = hold is None or hold.status is Status.FAILED
            if log is None or not finished or engine.history.is_repeat(number):
                continue
            emission = None if isinstance(key, str) or hold is not None else record.value
            basis = hold.last.basis if hold is not None and hold.last else emission and emission.basis
            read = dict(basis[1] if basis else reads_of(state.get, name_of(key)))
            ids = () if hold is not None else emission.outputs if emission else [name_of(key)]
            emitted = {id: state[id].version for id in ids if id in state}
            saw, error = dict(emission.saw if emission else ()), hold and hold.error
            run = RecordedRun(
                engine.history.shown(number),
                name_of(key),
                read,
                saw,
                emitted,
                error,
                log.attempts,
                log.seconds,
            )
            rule = engine.fact((RULE, key) if isinstance(key, str) else (AGENT, key[1]))
            when = getattr(getattr(rule, "options", None), "when", None)
            extra = (*getattr(rule, "needs", ()), *([when] if isinstance(when, str) else ()))
            yield run, record, {id: state.get(id) for id in extra}


def _values_read(engine: Engine, run: RecordedRun, state: dict[Key, Entry | None]) -> dict[str, Stored]:
    values = {name_of(id): record.value for id, record in state.items() if record and record.hold is None}
    return values | {
        id: engine.history.version(id, v).value for id, v in (run.read | run.saw).items() if v is not None
    }


def _diverges(
    engine: Engine, rule: Formula | AgentRule, run: RecordedRun, record: Entry, values: dict[str, Stored]
) -> Divergence | None:
    key, inner = record.key, scratch_model(engine.project, allow_costly=engine.project.allow_costly)
    rules: dict[tuple[str, ...], Rule] = {(RULE if isinstance(key, str) else AGENT, run.name): rule}
    rules |= {(RULE, id): Memory(peeked(values.pop(id, ()))) for id in getattr(rule, "remembers", ())}
    start(inner, values, rules)
    settle(inner)
    with suppress(ArtifactError):
        if isinstance(key, str):
            read(inner, key)
    then, now = _results(record), _results(inner.state.get(key))
    for id in then | now:
        was, is_now = then.get(id, MISSING), now.get(id, MISSING)
        if not same_stored(was, is_now):
            with engine.reading():
                children = node.children if (node := engine.node(id)) else {}
                consumers = list(dict.fromkeys(child.name for child in children))
            return Divergence(run.commit, run.name, id, consumers, opened(was), opened(is_now))
    return None


def _results(record: Entry | None) -> dict[str, Stored]:
    if record is None:
        return {}
    key, hold = record.key, record.hold
    if hold is not None:
        return {name_of(key): f"<{hold.status}>"}
    if isinstance(key, str):
        return {key: record.value}
    return {id: v.text if isinstance(v, Question) else v for id, v in record.value.outputs.items()}
