"""Recovers what format 1 does not record of a scenario: the cells that it overrides, and its own merges."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from ..history.commits import CREATE, EDIT, MERGE, REDO, ROLLBACK, UNDO, Commit, History
from ..history.lineage import MERGED, own_merges
from ..history.records import Key
from ..history.snapshots import Snapshot, as_of, fact
from ..model.claims import Claim, claim_key
from .own_kinds import stored_kind


class Unrecorded(Claim):
    """A claim on the cells that differed from the parent's at the scenario's last edit."""


def recovered_facts(
    history: History, commit: Commit, state: Snapshot, parent: Snapshot, class_of: Callable[[str], Any]
) -> Iterator[tuple[Key, Any]]:
    """The facts that a scenario's commit would have today. `state` includes the commit."""
    written = {entry.key for entry in commit.changes}
    if commit.kind == MERGE and MERGED in written and own_merges(commit.lane) not in written:
        yield own_merges(commit.lane), fact(state.get, MERGED)
    for key in {claim_key(key) if isinstance(key, str) else key for key in written}:
        own = fact(state.get, key)
        if not isinstance(own, Unrecorded) or own.lane != commit.lane:
            continue
        table, base = state.get(key[2]), fact(parent.get, key[2])
        if commit.kind in (UNDO, REDO) and commit.source is not None:
            own = fact(as_of(state.get, history.commits[commit.source].parent), key)
        elif table is None or not stored_kind(base):
            continue
        elif key in written or (commit.kind in (CREATE, EDIT, MERGE, ROLLBACK) and table.hold is None):
            own = own._replace(pieces=class_of("table overrides").from_parts(base=base, own=table.value))
        if own is not None and own is not fact(state.get, key):
            yield key, own
