"""Gives a record to the overrides of tables in a file of format 1, which has only the scenario's tables."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from ..history.commits import CREATE, EDIT, MERGE, REDO, ROLLBACK, UNDO, Commit, History
from ..history.records import Key
from ..history.snapshots import Snapshot, as_of, fact
from ..model.claims import Claim, claim_key
from .own_kinds import stored_kind


class Unrecorded(Claim):
    """A claim on the cells that differed from the parent's at the scenario's last edit."""


def recovered_claims(
    history: History, commit: Commit, state: Snapshot, parent: Snapshot, class_of: Callable[[str], Any]
) -> Iterator[tuple[Key, Claim]]:
    """A claim with its cells for each table that a scenario's commit edited. `state` includes the commit."""
    written = {entry.key for entry in commit.changes}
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
