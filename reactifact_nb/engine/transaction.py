"""Writes records to a branch's state, keeping the graph in step and a log that can be played backwards."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Generic, Protocol, TypeVar, overload

from ..history.commits import FOLLOW, INHERIT, History
from ..history.omitted import Omitted
from ..history.records import (
    ABSENT,
    KEY,
    PREVIOUS,
    UNNUMBERED,
    VALUE,
    VERSION,
    Hold,
    Key,
    Record,
    Records,
    RunLog,
    Status,
    is_awaited,
)
from ..history.snapshots import Entry, FactKey, Lookup, Snapshot, as_of
from ..values.sealed import Sealed, Stored, same_stored
from .graph import SCALARS, Graph, GraphNode


class Fingerprinted(Protocol):
    fingerprint: str


T = TypeVar("T")
R = TypeVar("R", bound=Fingerprinted)


class Index(Generic[R]):
    """What an upper layer keeps about the nodes of a graph. This one keeps nothing."""

    def reindex(self, node: GraphNode[R]) -> None:
        """An artifact has got another rule, or a value of another type."""

    def released(self, name: str) -> None:
        """Nothing defines this artifact any longer."""


class Transaction(Generic[R]):
    """One branch's state, with the means to change it. Changes gather in `log` until they are committed."""

    kind: str

    def __init__(self, history: History, records: Records) -> None:
        self.history = history
        self.records = records
        self.state = Snapshot(records)
        self.graph: Graph[R] = Graph(records, history)
        self.index: Index[R] = Index()
        self.log: list[Record] = []
        """The records of the transaction under way."""
        self.number = 0
        """The number that its commit will have."""

    def put(
        self,
        node: GraphNode[R],
        value: Any,
        version: int | None,
        hold: Hold | None,
        run: float | RunLog | None = None,
    ) -> None:
        """Give a node a new record, and queue its children if they can tell the difference."""
        key, old, was_held = node.key, node.value, node.hold
        previous = self.records.get(key)
        record = (key, value, version, hold, previous, run, self.number)
        self.log.append(record)
        is_new_version = version == len(node.versions)
        if is_new_version:
            node.versions.append(record)
        self.records[key] = record
        node.value, node.hold = value, hold
        if value is old and hold is was_held and previous is not None and version == previous[VERSION]:
            return
        retyped = value is not old and not _same_type(node, value, old)
        if retyped:
            node.scalar = type(value) if type(value) in SCALARS else None
            if type(key) is str:
                self.index.reindex(node)
        was_awaited, node.awaited = node.awaited, is_awaited(hold)
        if was_awaited and node.awaited and type(key) is str and value is old:
            return  # its children go on waiting, whether it is due or running
        tell = self.graph.revisit if retyped or hold is not was_held else self.graph.queue
        for child in node.children:
            tell(child)

    def publish(
        self,
        node: GraphNode[R],
        value: Stored,
        known: Iterable[Lookup] = (),
        run: float | RunLog | None = None,
    ) -> None:
        """Make `value` a node's fresh value. It keeps the version that it has here or in a `known` state."""
        for past in known:
            entry = past(node.key)
            if entry and entry.version not in (None, UNNUMBERED) and same_stored(entry.value, value):
                return self.adopt(node, entry, None, run)
        if (entry := _entry_if_equal(value, node, self.state.get(node.key))) is not None:
            return self.adopt(node, entry, None, run)
        return self.put(node, value, len(node.versions), None, run)

    def publish_renewed(self, node: GraphNode[R], value: Stored, known: Iterable[Lookup] = ()) -> None:
        """Publish a value. An equal one that stays takes over its objects, whose classes may be newer."""
        self.publish(node, value, known)
        if isinstance(node.value, Sealed) and isinstance(value, Sealed) and node.value is not value:
            node.value.renew(value)

    def adopt(
        self, node: GraphNode[R], entry: Entry, hold: Hold | None = None, run: float | RunLog | None = None
    ) -> None:
        """Take the value and version of another entry."""
        current = self.state.get(node.key)
        if self.kind == INHERIT or (self.kind == FOLLOW and node.hold is not None):
            # A branch that made an equal result by itself keeps its own version.
            entry = _entry_if_equal(entry.value, node, current) or entry
        kept = current is not None and current.value is entry.value and current.version == entry.version
        is_unchanged = kept and run is None and hold == node.hold and node.hold is not ABSENT
        if not is_unchanged:
            self.put(node, entry.value, entry.version, hold, run)

    def withhold(self, node: GraphNode[R], hold: Hold, run: float | RunLog | None = None) -> None:
        """Mark a node as not fresh. Its last good value stays on record."""
        if hold != node.hold or node.hold is ABSENT or run is not None:
            record = self.records.get(node.key)
            self.put(node, node.value, None if record is None else record[VERSION], hold, run)

    def fail(self, node: GraphNode[R], error: Exception) -> None:
        """Mark a node as failed, unless it has failed in these very words already."""
        if node.hold is None or node.hold.status is not Status.FAILED or str(node.hold.error) != str(error):
            self.withhold(node, Hold(Status.FAILED, node.name, error))

    @overload
    def fact(self, key: FactKey[T]) -> T | None: ...
    @overload
    def fact(self, key: Key) -> Any: ...
    def fact(self, key: Key) -> Any:
        """The value under any key, or None: a fact's, or the last good one of an artifact."""
        record = self.records.get(key)
        return None if record is None else record[VALUE]

    def set_fact(self, key: tuple[str, ...], value: Any) -> None:
        """Record a fact. None removes it."""
        if value is not self.fact(key):
            hold = ABSENT if value is None else None
            record = (key, value, None, hold, self.records.get(key), None, self.number)
            self.log.append(record)
            self.records[key] = record

    @property
    def written(self) -> list[Entry]:
        """What the transaction under way has recorded so far."""
        return list(map(Entry, self.log))

    def before(self) -> Lookup:
        """The state as this transaction found it."""
        return as_of(self.state.get, self.number - 1)

    def revert_log(self) -> None:
        while self.log:
            self._revert(self.log[-1])
            self.log.pop()  # only now, so that an interrupt repeats a step rather than skipping it

    def _revert(self, record: Record) -> None:
        key = record[KEY]
        versions = self.history.versions.get(key)
        if versions and versions[-1] is record:
            versions.pop()
        if record[PREVIOUS] is None:
            self.records.pop(key, None)
        else:
            self.records[key] = record[PREVIOUS]


def _same_type(node: GraphNode[R], value: Any, old: Any) -> bool:
    if type(value) is not type(old) or not isinstance(value, Sealed):
        return type(value) is type(old)
    return value.kinds == old.kinds and (not node.children or value.held_code() == old.held_code())


def _entry_if_equal(value: Stored, node: GraphNode[R], entry: Entry | None) -> Entry | None:
    """A node's entry, if it holds an equal value already."""
    if entry is None or entry.version is None:
        return None
    old, rule = entry.value, node.rule
    if type(old) is Omitted and rule is not None and old.stands_for(value, rule.fingerprint):
        return Entry.unrecorded(entry.key, old.take_back(value), entry.version)
    return entry if same_stored(old, value) else None
