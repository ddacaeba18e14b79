"""Memories: lists that agents add to, and that outlast the runs that wrote them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Final, NamedTuple

from ..state.digests import digest
from ..state.history import FOLLOW, MERGE, REDO, ROLLBACK, UNDO
from ..state.records import Key, fact
from ..state.values import Sealed, Stored, is_dropped, peeked, seal
from .catalogue import natural_order
from .rules import PENDING, Rule, is_pending

if TYPE_CHECKING:
    from .core import Engine
    from .graph import Node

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
        if any(is_pending(writer.hold) for writer in node.parents):
            return engine.withhold(node, PENDING)
        key = (CONTENTS, node.name)
        done = {writer.key: writer.value for writer in node.parents if writer.value is not None}
        made = {run: emission.made_at for run, emission in done.items()}
        contents: Contents = engine.fact(key) or Contents(self.initial, {})
        elsewhere: Contents = (engine.recall and fact(engine.recall[0], key)) or Contents(self.initial, {})
        follows = engine.kind == FOLLOW and made.items() <= elsewhere.absorbed.items()
        if engine.kind in (UNDO, REDO, ROLLBACK) or (follows and not _lacking(contents, elsewhere)):
            contents = elsewhere
        # A merge has brought in the other side's entries, so its runs add nothing when they are reused.
        known = [contents.absorbed, *([elsewhere.absorbed] if engine.kind == MERGE else [])]
        new = [
            peeked(entry)
            for run in sorted(done, key=lambda run: natural_order(" ".join(run)))
            if not any(absorbed.get(run) == made[run] for absorbed in known)
            for memory, entry in done[run].remembered
            if memory == node.name
        ]
        if not made.items() <= contents.absorbed.items():
            entries = Sealed([*contents.entries.peek(), *new]) if new else contents.entries
            contents = Contents(entries, {**contents.absorbed, **made})
        if contents.absorbed or contents.entries is not self.initial or engine.fact(key):
            engine.set_fact(key, contents)
        return engine.publish(node, contents.entries, engine.recall)

    def assign(self, engine: Engine, node: Node, value: Any) -> None:
        key = (CONTENTS, node.name)
        contents = engine.fact(key)
        engine.set_fact(key, Contents(seal(list(value)), contents.absorbed if contents else {}))
        engine.graph.revisit(node)


def _lacking(contents: Contents, other: Contents) -> list[int]:
    """The positions of the entries of `contents` that `other` does not have."""
    available = Counter(map(digest, other.entries.peek()))
    positions = []
    for position, identity in enumerate(map(digest, contents.entries.peek())):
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
