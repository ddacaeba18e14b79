"""Gives a record to the overrides of tables in a file of format 1, which has only the scenario's tables."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..history.commits import CREATE, EDIT, MERGE, REDO, ROLLBACK, UNDO, History
from ..history.records import KEY, Record, Records
from ..history.snapshots import Snapshot, as_of, fact
from ..model.claims import Claim, claim_key


class Unrecorded(Claim):
    """A claim on the cells that differed from the parent's at the scenario's last edit."""


def record_overrides(
    history: History,
    commit: tuple[int, str, int | None],
    records: list[Record],
    states: tuple[Records, Records],
    between: Callable[[Any, Any], Any],
) -> None:
    """Add to the records of a scenario's commit a claim for each table that it edited."""
    (lane, kind, source), (state, parent) = commit, map(Snapshot, states)
    written = {record[KEY] for record in records}
    claims = {claim_key(key) if isinstance(key, str) else key for key in written}
    for key in claims:
        own = fact(state.get, key)
        if not isinstance(own, Unrecorded) or own.lane != lane:
            continue
        table, base = state.get(key[2]), fact(parent.get, key[2])
        if kind in (UNDO, REDO) and source is not None:
            own = fact(as_of(state.get, history.commits[source].parent), key)
        elif table is None or not getattr(base, "stored_as", None):
            continue
        elif key in written or (kind in (CREATE, EDIT, MERGE, ROLLBACK) and table.hold is None):
            own = own._replace(pieces=between(base, table.value))
        if own is not None and own is not fact(state.get, key):
            record = (key, own, None, None, state.records[key], None, len(history.commits))
            state.records[key] = record
            records.append(record)
