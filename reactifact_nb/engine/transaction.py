"""Writes records to a branch's state, keeping the graph in step and a log that can be played backwards."""

from __future__ import annotations

from collections.abc import Iterable
from heapq import heappush
from typing import Any

from ..agents.catalogue import Catalogue
from ..history.commits import FOLLOW, INHERIT, History, as_of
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
    Lookup,
    Record,
    RunLog,
    State,
    Status,
    is_awaited,
)
from ..values.sealed import Sealed, Stored, same_stored
from .graph import SCALARS, Graph, Node
from .holds import PENDING
from .jobs import Jobs


def _version_of(value: Stored, node: Node, record: Record | None) -> Record | None:
    """A node's record, if its version is one of `value`."""
    if record is None or record[VERSION] is None:
        return None
    old, rule = record[VALUE], node.rule
    if type(old) is Omitted and rule is not None and old.stands_for(value, rule.fingerprint):
        return (record[KEY], old.take_back(value), *record[VERSION:])
    return record if same_stored(old, value) else None


class Recorder:
    graph: Graph
    catalogue: Catalogue
    jobs: Jobs
    kind: str

    def __init__(self, history: History, state: State) -> None:
        self.history = history
        self.state = state
        self.log: list[Record] = []
        """The records of the transaction under way."""
        self.number = 0
        """The number that its commit will have."""

    def put(
        self,
        node: Node,
        value: Any,
        version: int | None,
        hold: Hold | None,
        run: float | RunLog | None = None,
    ) -> None:
        """Give a node a new record, and queue its children if they can tell the difference."""
        key, old, was_held = node.key, node.value, node.hold
        previous = self.state.get(key)
        record = (key, value, version, hold, previous, run, self.number)
        self.log.append(record)
        if version == len(node.versions):
            node.versions.append(record)
        self.state[key] = record
        node.value, node.hold = value, hold
        if value is old:
            if hold is was_held and previous is not None and version == previous[VERSION]:
                return
        elif type(value) is not type(old) or (isinstance(value, Sealed) and _other_kind(node, value, old)):
            self._retype(node)
        if hold is None:
            node.awaited = False
        else:
            was_awaited, node.awaited, node.shortcut = node.awaited, is_awaited(hold), None
            if was_awaited and node.awaited and type(key) is str and value is old:
                return  # from due to running, which is all one to its children
        for child in node.children:
            if hold is not was_held:
                child.shortcut = None
            if not child.queued:
                child.queued = True
                heappush(self.graph.heap, child.rank)

    def advance(self, node: Node, value: Any) -> None:
        """All that `put` has to do when a fresh scalar changes to another of its type."""
        key, versions, state = node.key, node.versions, self.state
        record = (key, value, len(versions), None, state[key], None, self.number)
        self.log.append(record)
        versions.append(record)
        state[key], node.value = record, value
        for child in node.children:
            if not child.queued:
                child.queued = True
                heappush(self.graph.heap, child.rank)

    def _retype(self, node: Node) -> None:
        node.scalar = type(node.value) if type(node.value) in SCALARS else None
        if type(node.key) is str:
            for child in node.children:
                child.shortcut = child.routine = None
            self.catalogue.refile(node)

    def postpone(self, start: Node) -> None:
        """Mark a fresh node as pending, and with it all that can only wait for it.

        The queue would reach the same end, at three times the cost for each node.
        """
        state, log, commit = self.state, self.log, self.number
        start.hold, reached = PENDING, [start]
        for node in reached:
            node.awaited, key = True, node.key
            if (previous := state.get(key)) is not None:  # a type's node has no record
                record = (key, node.value, previous[VERSION], PENDING, previous, None, commit)
                log.append(record)
                state[key] = record
            for child in node.children:
                if child.hold is None and not child.queued and child.rule and child.rule.only_waits:
                    child.hold = PENDING
                    reached.append(child)
                elif child.hold is not PENDING or child.key in self.jobs.asleep:
                    child.shortcut = None
                    self.graph.queue(child)

    def publish(
        self, node: Node, value: Stored, known: Iterable[Lookup] = (), run: float | RunLog | None = None
    ) -> None:
        """Make `value` a node's fresh value. It keeps the version that it has here or in a `known` state."""
        for past in known:
            record = past(node.key)
            if record and record[VERSION] not in (None, UNNUMBERED) and same_stored(record[VALUE], value):
                return self.adopt(node, record, None, run)
        if (record := _version_of(value, node, self.state.get(node.key))) is not None:
            return self.adopt(node, record, None, run)
        return self.put(node, value, len(node.versions), None, run)

    def publish_renewed(self, node: Node, value: Stored, known: Iterable[Lookup] = ()) -> None:
        """Publish a value. An equal one that stays takes over its objects, whose classes may be newer."""
        self.publish(node, value, known)
        if isinstance(node.value, Sealed) and isinstance(value, Sealed) and node.value is not value:
            node.value.renew(value)

    def adopt(
        self, node: Node, record: Record, hold: Hold | None = None, run: float | RunLog | None = None
    ) -> None:
        """Take the value and version of another record."""
        current = self.state.get(node.key)
        if self.kind == INHERIT or (self.kind == FOLLOW and node.hold is not None):
            # A branch that made an equal result by itself keeps its own version.
            record = _version_of(record[VALUE], node, current) or record
        kept = current is not None and current[VALUE] is record[VALUE] and current[VERSION] == record[VERSION]
        if not (kept and run is None and hold == node.hold and node.hold is not ABSENT):
            self.put(node, record[VALUE], record[VERSION], hold, run)

    def withhold(self, node: Node, hold: Hold, run: float | RunLog | None = None) -> None:
        """Mark a node as not fresh. Its last good value stays on record."""
        if hold != node.hold or node.hold is ABSENT or run is not None:
            record = self.state.get(node.key)
            self.put(node, node.value, None if record is None else record[VERSION], hold, run)

    def fail(self, node: Node, error: Exception) -> None:
        """Mark a node as failed, unless it has failed in these very words already."""
        if node.hold is None or node.hold.status is not Status.FAILED or str(node.hold.error) != str(error):
            self.withhold(node, Hold(Status.FAILED, node.name, error))

    def fact(self, key: Key) -> Any:
        record = self.state.get(key)
        return None if record is None else record[VALUE]

    def set_fact(self, key: tuple[str, ...], value: Any) -> None:
        """Record a fact. None removes it."""
        if value is not self.fact(key):
            hold = ABSENT if value is None else None
            record = (key, value, None, hold, self.state.get(key), None, self.number)
            self.log.append(record)
            self.state[key] = record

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
            self.state.pop(key, None)
        else:
            self.state[key] = record[PREVIOUS]


def _other_kind(node: Node, value: Sealed, old: Sealed) -> bool:
    return value.kinds != old.kinds or (bool(node.children) and value.held_code() != old.held_code())
