"""Says in words what a commit did."""

from __future__ import annotations

from ..engine.graph import name_of
from ..engine.holds import DEFINITIONS, PINNED
from ..errors import brief
from ..history.commits import (
    CHANGES,
    EDIT,
    FOLLOW,
    INHERIT,
    KIND,
    LANE,
    MERGE,
    PARENT,
    REDO,
    RESULTS,
    ROLLBACK,
    SOURCE,
    UNDO,
    History,
)
from ..history.records import HOLD, KEY, PREVIOUS, RUN, VALUE, VERSION, Record
from ..values.sealed import Sealed

_LISTED = 3


def edited(history: History, number: int) -> list[Record]:
    """The records in which a commit gave an artifact another value without running anything."""
    changes = history.commits[number][CHANGES]
    found = []
    for record in changes:
        if record[RUN] is not None or (isinstance(record[KEY], str) and record[HOLD] is not None):
            break  # what the user set comes before anything that follows from it
        if isinstance(record[KEY], str) and (record[PREVIOUS] or record)[VERSION] != record[VERSION]:
            found.append(record)
    return found


def message(history: History, number: int) -> str:
    commit = history.commits[number]
    kind, source = commit[KIND], commit[SOURCE]
    if kind == EDIT and (records := edited(history, number)):
        return _listed([_edit(record) for record in records])
    if source is not None and kind in (MERGE, FOLLOW, INHERIT):
        return f"{kind} {history.lanes[history.commits[source][LANE]].name}"
    if source is not None and kind in (UNDO, REDO):
        while history.commits[source][KIND] in (UNDO, REDO):
            source = history.commits[source][SOURCE] or 0
        return f"{kind} {message(history, source)}"
    if source is not None and kind == ROLLBACK:
        return f"roll back to {history.shown(source)}"
    keys = [record[KEY] for record in commit[CHANGES]]
    declared = [key[1] for key in keys if isinstance(key, tuple) and key[0] in (*DEFINITIONS, PINNED)]
    ran = [name_of(record[KEY]) for record in commit[CHANGES] if record[RUN] is not None]
    unpinned = any(r[KEY][0] == PINNED and r[VALUE] is None for r in commit[CHANGES]) and kind == "pin"
    names = ran if kind == RESULTS else declared or ran or [key for key in keys if isinstance(key, str)]
    return f"{'unpin' if unpinned else kind} {_listed(list(dict.fromkeys(names)))}".strip()


def parents(history: History, number: int) -> list[int]:
    """The commit before it and, for a merge, the one that it brought in."""
    commit = history.commits[number]
    merged = commit[SOURCE] if commit[KIND] in (MERGE, FOLLOW) else None
    return [
        history.original(parent) for parent in (commit[PARENT], merged) if parent is not None and parent >= 0
    ]


def _edit(record: Record) -> str:
    before, after = record[PREVIOUS][VALUE], record[VALUE]
    if isinstance(before, Sealed) or isinstance(after, Sealed):
        return f"edit {record[KEY]}"
    return f"{record[KEY]} {brief(before)} → {brief(after)}"


def _listed(items: list[str]) -> str:
    return ", ".join(items[:_LISTED]) + (f" and {len(items) - _LISTED} more" if len(items) > _LISTED else "")
