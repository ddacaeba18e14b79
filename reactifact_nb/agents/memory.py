"""Memories: lists that agents add to, and that outlast the runs that wrote them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, Final, NamedTuple

from ..engine.core import Engine, Node, Rule
from ..engine.holds import PENDING, is_pending
from ..errors import InvalidValue
from ..history.commits import CREATE, EDIT, FOLLOW, MERGE, REDO, RERUN, ROLLBACK, UNDO
from ..history.records import Key, Reads, Status
from ..history.snapshots import fact
from ..values.append_only import Extended, grew_from, updated
from ..values.digests import digest
from ..values.equality import same
from ..values.instances import refitted
from ..values.sealed import Sealed, Stored, is_dropped, peeked, seal
from .catalogue import natural_order
from .effects import Emission

CONTENTS: Final = "memory"


class Contents(NamedTuple):
    entries: Stored
    """A list."""
    absorbed: Mapping[Key, int]
    """For each run that writes here, `made_at` of the emission whose entries are already in."""


class Memory(Rule):
    """Its parents are the runs that write to it, so its readers come after all of them.

    The writers of one edit all see the entries from before it. Theirs are added in the order of their
    names, whichever finished first.
    """

    role = "memory"
    box = "memory"

    def __init__(self, initial: Iterable[Any] = (), stored: bool = True) -> None:
        self.initial = seal(list(initial))
        self.stored = stored
        self.fingerprint = digest((self.initial.peek(), stored))

    def uninstall(self, engine: Engine, name: str) -> None:
        node = engine.graph.node(name)
        writers = list(node.parents)
        super().uninstall(engine, name)
        for writer in writers:
            engine.graph.link(writer, node)

    def install(self, engine: Engine, name: str) -> None:
        super().install(engine, name)
        node = engine.graph.node(name)
        if node.value is None or (is_dropped(node.value) and not self.stored):
            engine.publish(node, self.initial)  # now, because its writers are visited before it

    def update(self, engine: Engine, node: Node) -> None:
        writers = _writers_to_check(engine, node)
        if any(is_pending(writer.hold) for writer in writers):
            return engine.withhold(node, PENDING)
        key = (CONTENTS, node.name)
        made = {writer.key: writer.value.made_at for writer in writers if writer.value is not None}
        contents: Contents = engine.fact(key) or Contents(self.initial, {})
        elsewhere: Contents = (engine.recall and fact(engine.recall[0], key)) or Contents(self.initial, {})
        follows = engine.kind == FOLLOW and made.items() <= elsewhere.absorbed.items()
        if engine.kind in (UNDO, REDO, ROLLBACK) or (follows and _is_within(contents, elsewhere)):
            contents = elsewhere
        if unseen := {run: at for run, at in made.items() if contents.absorbed.get(run) != at}:
            # A merge has brought in the other side's entries, so its runs add nothing when they are reused.
            merged = elsewhere.absorbed if engine.kind == MERGE else {}
            new = [
                entry
                for run in sorted(unseen, key=lambda run: natural_order(" ".join(run)))
                if merged.get(run) != unseen[run]
                for entry in _new_entries(engine, node.name, run, contents.absorbed.get(run))
            ]
            entries = Extended(contents.entries, Sealed(new)) if new else contents.entries
            contents = Contents(entries, updated(contents.absorbed, unseen))
        if contents.absorbed or contents.entries is not self.initial or engine.fact(key):
            engine.set_fact(key, contents)
        return engine.publish(node, contents.entries, () if contents.entries is node.value else engine.recall)

    def assign(self, engine: Engine, node: Node, value: Any) -> None:
        key = (CONTENTS, node.name)
        contents = engine.fact(key)
        engine.set_fact(key, Contents(seal(list(value)), contents.absorbed if contents else {}))
        engine.graph.revisit(node)


def _writers_to_check(engine: Engine, node: Node) -> Collection[Node]:
    """An edit finds a fresh memory up to date with every writer that the edit does not reach."""
    if engine.kind not in (EDIT, CREATE) or engine.recall or node.hold is not None:
        return node.parents
    reached = (engine.graph.nodes.get(record.key) for record in engine.written)
    return [writer for writer in reached if writer is not None and writer in node.parents]


def _new_entries(engine: Engine, memory: str, run: Key, absorbed: int | None) -> list[Any]:
    """What a run adds to a memory, less what runs on the very same values have added already."""

    def entries_of(emission: Emission) -> list[Any]:
        return [entry for name, entry in emission.remembered if name == memory and not is_dropped(entry)]

    entries = list(map(peeked, entries_of(engine.fact(run))))
    for earlier in _repeated_runs(engine, run, absorbed):
        added = list(map(_as_of_today, entries_of(earlier)))
        new = _missing(entries, added)
        if not earlier.traced and earlier.made_at == absorbed:
            # It was repeated for no cause, so an entry that differs, as by its time, is the same one.
            new = new[len(_missing(added, entries)) :]
        entries = [entries[at] for at in new]
    return entries


def _repeated_runs(engine: Engine, run: Key, absorbed: int | None) -> Iterator[Emission]:
    """The runs up to the one made at `absorbed` that the latest only repeats, as after a change of code."""
    record, reads = engine.state.get(run), engine.fact(run).basis[1]
    commits, seen = engine.history.commits, None
    while record is not None and absorbed is not None and (seen or record.commit >= absorbed):
        emission, hold = record.value, record.hold
        kind = engine.kind if record.commit == engine.number else commits[record.commit].kind
        if hold is None and emission is not seen and (seen or emission.made_at == absorbed):
            if not _same_reads(engine, emission.basis[1], reads):
                return
            yield (seen := emission)
        if kind == RERUN or (hold is not None and hold.status is Status.SKIPPED):
            return  # what came next was asked for, or followed a condition that came true anew
        record = record.previous


def _same_reads(engine: Engine, then: Reads, now: Reads) -> bool:
    def same_read(id: str, old: int | None, new: int | None) -> bool:
        if old == new or old is None or new is None:
            return old == new
        # A value gets a new version when its class is changed, or when it has to be computed again.
        values = [engine.history.version(id, version).value for version in (old, new)]
        return not any(map(is_dropped, values)) and same(*map(_as_of_today, values))

    versions = dict(now)
    return len(then) == len(now) and all(id in versions and same_read(id, v, versions[id]) for id, v in then)


def _as_of_today(stored: Stored) -> Any:
    with suppress(InvalidValue):
        return refitted(peeked(stored))
    return peeked(stored)


def _is_within(contents: Contents, other: Contents) -> bool:
    return grew_from(other.entries, contents.entries) or not _lacking(contents, other)


def _lacking(contents: Contents, other: Contents) -> list[int]:
    """The positions of the entries of `contents` that `other` does not have."""
    return _missing(contents.entries.peek(), other.entries.peek())


def _missing(entries: list[Any], others: list[Any]) -> list[int]:
    available = Counter(map(digest, others))
    positions = []
    for position, identity in enumerate(map(digest, entries)):
        available[identity] -= 1
        if available[identity] < 0:
            positions.append(position)
    return positions


def merge_contents(base: Contents, ours: Contents, theirs: Contents) -> Contents:
    """Our entries, less those that they cleared, and then those that they added."""
    cleared = Contents(Sealed([base.entries.peek()[at] for at in _lacking(base, theirs)]), {})
    kept = [ours.entries.peek()[at] for at in _lacking(ours, cleared)]
    added = [theirs.entries.peek()[at] for at in _lacking(theirs, base)]
    return Contents(Sealed([*kept, *added]), ours.absorbed)
