"""Answers where a value came from, for any state, from what the state itself records."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..agents.effects import Link
from ..agents.links import links_in
from ..agents.outputs import Imported, Output
from ..engine.core import rule_at
from ..errors import UnknownArtifact, brief
from ..history.commits import History
from ..history.records import Reads, Status
from ..history.snapshots import Entry, Lookup, Snapshot, as_of, exists, fact
from ..model.artifacts import Artifact
from ..model.pin_rule import PINNED

MAX_PRINTED_LINES = 200


@dataclass(eq=False, repr=False)
class Why:
    """One artifact in a provenance tree. `inputs` holds what it was made from, at the versions read.

    >>> wb = Workbench()
    >>> wb.inputs(hours=10, rate=50)
    >>> _ = wb.formula("cost", lambda hours, rate: hours * rate)
    >>> wb.why("cost")
    cost v0 = 500
    ├─ hours v0 = 10 (input)
    └─ rate v0 = 50 (input)
    """

    artifact: Artifact[Any]
    made_by: str
    """`"input"`, `"formula"`, `"pin"`, or `"agent"` and its name."""
    relation: str | None = None
    """The name of the link that leads here, if it was linked rather than read."""
    inputs: list[Why] = field(default_factory=list)

    @property
    def id(self) -> str:
        return self.artifact.id

    @property
    def version(self) -> int | None:
        return self.artifact.version

    @property
    def data(self) -> Any:
        return self.artifact.data

    def walk(self) -> Iterator[Why]:
        """Each artifact in the tree, once."""
        found = {self: None}
        pending = [self]
        for entry in pending:
            yield entry
            pending += (parent for parent in dict.fromkeys(entry.inputs) if parent not in found)
            found.update(dict.fromkeys(entry.inputs))

    def _line(self) -> str:
        status = self.artifact.status
        notes = [
            *([self.made_by] if self.made_by != "formula" else []),
            *([f"linked as {self.relation}"] if self.relation else []),
            *([status] if status is not Status.FRESH else []),
        ]
        value = "" if self.version is None else f" v{self.version} = {brief(self.data)}"
        return self.id + value + (f" ({', '.join(notes)})" if notes else "")

    def __repr__(self) -> str:
        lines: list[str] = []
        shown: set[Why] = set()
        pending = [(self, "", "")]
        while pending and len(lines) < MAX_PRINTED_LINES:
            entry, lead, indent = pending.pop()
            lines.append(lead + entry._line() + (" (as above)" if entry in shown and entry.inputs else ""))
            if entry not in shown:
                shown.add(entry)
                for position, parent in enumerate(reversed(entry.inputs)):
                    fork, below = ("├─ ", "│  ") if position else ("└─ ", "   ")
                    pending.append((parent, indent + fork, indent + below))
        return "\n".join([*lines, *(["… and more: see .walk()"] if pending else [])])


def record_of(state: Snapshot, name: str) -> Entry:
    record = state.get(name) if isinstance(name, str) else None
    if record is None or not exists(record):
        raise UnknownArtifact.among(name, (k for k, r in state.items() if isinstance(k, str) and exists(r)))
    return record


def reads_of(lookup: Lookup, name: str) -> Reads:
    """The ids and versions that the value of `name` was made from."""
    rule, record = rule_at(lookup, name), lookup(name)
    if rule is None or record is None or fact(lookup, (PINNED, name)):
        return ()
    if isinstance(rule, Imported):
        return rule.reads
    if isinstance(rule, Output):
        emission = fact(lookup, rule.run)
        return () if emission is None else (*emission.basis[1], *emission.saw)
    hold = record.hold
    basis = hold.last.basis if hold is not None and hold.last is not None else rule.basis(lookup, name)
    return () if basis is None else basis[1]


def made_by(lookup: Lookup, name: str) -> str:
    rule = fact(lookup, (PINNED, name)) or rule_at(lookup, name)
    if isinstance(rule, Output | Imported):
        return f"{rule.role} {rule.agent}"
    if rule is not None and getattr(rule, "file", None) is not None:
        return str(rule.source_in(lookup))  # a table's path and content hash
    return "removed" if rule is None else rule.role


def why(history: History, state: Snapshot, name: str) -> Why:
    record_of(state, name)
    links: dict[str, list[Link]] | None = None
    entries: dict[tuple[str, int | None], Why] = {}
    pending: list[tuple[Why, Lookup]] = []

    def entry(lookup: Lookup, id: str, version: int | None, relation: str | None = None) -> Why | None:
        record = lookup(id)
        if version is not None and (record is None or record.version != version):
            # It has changed since it was read, so go on in the state where that version was made.
            record = history.version(id, version)
            lookup = _state_of(history, state, record.commit)
        if record is None or not exists(record):
            return None
        if (id, record.version) not in entries:
            entries[id, record.version] = Why(Artifact(record, history), made_by(lookup, id), relation)
            pending.append((entries[id, record.version], lookup))
            return entries[id, record.version]
        return None if relation else entries[id, record.version]

    root = entry(state.get, name, None)
    for current, lookup in pending:
        found = [entry(lookup, id, version) for id, version in dict.fromkeys(reads_of(lookup, current.id))]
        if current.made_by.startswith("agent"):
            if links is None:
                links = {}
                for link in links_in(state):
                    links.setdefault(link[0], []).append(link)
            found += [
                entry(lookup, target, None, relation) for _, relation, target in links.get(current.id, ())
            ]
        current.inputs = [parent for parent in found if parent is not None]
    assert root is not None
    return root


def _state_of(history: History, state: Snapshot, commit: int) -> Lookup:
    head = max(record.commit for record in state.values())
    if commit in history.line(head, commit - 1):
        return as_of(state.get, commit)
    return history.state_at(commit, state, head).get
