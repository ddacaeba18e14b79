"""Says in words what a commit did."""

from __future__ import annotations

from ..engine.core import DEFINITIONS
from ..errors import brief
from ..history.commits import EDIT, FOLLOW, INHERIT, MERGE, REDO, RESULTS, ROLLBACK, UNDO, History
from ..history.records import name_of
from ..history.snapshots import Entry
from ..model.pin_rule import PINNED, pinned_address
from ..values.sealed import Sealed

_LISTED = 3


def edited(history: History, number: int) -> list[Entry]:
    """The records in which a commit gave an artifact another value without running anything."""
    changes = history.commits[number].changes
    found = []
    for record in changes:
        if record.run is not None or (isinstance(record.key, str) and record.hold is not None):
            break  # what the user set comes before anything that follows from it
        if isinstance(record.key, str) and (record.previous or record).version != record.version:
            found.append(record)
    return found


def message(history: History, number: int) -> str:
    commit = history.commits[number]
    kind, source = commit.kind, commit.source
    if kind == EDIT and (records := edited(history, number)):
        return _listed([_edit(record) for record in records])
    if source is not None and kind in (MERGE, FOLLOW, INHERIT):
        return f"{kind} {history.lanes[history.commits[source].lane].name}"
    if source is not None and kind in (UNDO, REDO):
        while history.commits[source].kind in (UNDO, REDO):
            source = history.commits[source].source or 0
        return f"{kind} {message(history, source)}"
    if source is not None and kind == ROLLBACK:
        return f"roll back to {history.shown(source)}"
    keys = [record.key for record in commit.changes]
    declared = [
        pinned_address(key) for key in keys if isinstance(key, tuple) and key[0] in (*DEFINITIONS, PINNED)
    ]
    ran = [name_of(record.key) for record in commit.changes if record.run is not None]
    unpinned = any(r.key[0] == PINNED and r.value is None for r in commit.changes) and kind == "pin"
    names = ran if kind == RESULTS else declared or ran or [key for key in keys if isinstance(key, str)]
    return f"{'unpin' if unpinned else kind} {_listed(list(dict.fromkeys(names)))}".strip()


def parents(history: History, number: int) -> list[int]:
    """The commit before it and, for a merge, the one that it brought in."""
    commit = history.commits[number]
    merged = commit.source if commit.kind in (MERGE, FOLLOW) else None
    return [
        history.original(parent) for parent in (commit.parent, merged) if parent is not None and parent >= 0
    ]


def _edit(record: Entry) -> str:
    before, after = record.previous and record.previous.value, record.value
    if isinstance(before, Sealed) or isinstance(after, Sealed):
        return f"edit {record.key}"
    return f"{record.key} {brief(before)} → {brief(after)}"


def _listed(items: list[str]) -> str:
    return ", ".join(items[:_LISTED]) + (f" and {len(items) - _LISTED} more" if len(items) > _LISTED else "")
