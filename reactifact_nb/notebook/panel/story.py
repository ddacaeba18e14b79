"""Tells what an action did: its title, the boxes that it lights, and the caption."""

from __future__ import annotations

from collections.abc import Container, Sequence
from itertools import islice
from typing import Any

from ...engine.rules import DEFINITIONS, RULE
from ...formatting import clip, format_value
from ...reports.commits import edited, message
from ...state.history import (
    CHANGES,
    CREATE,
    DEFINE,
    EDIT,
    KIND,
    PARENT,
    REDO,
    RESULTS,
    SOURCE,
    START,
    STEP,
    UNDO,
    History,
    as_of,
)
from ...state.records import HOLD, KEY, PREVIOUS, RUN, VALUE, VERSION, Lookup, Record, Status, fact, status_of
from ...state.values import Sealed
from .outline import Outline, drawn_as
from .requests import Json

_TASKS = ("formula", "agent", "loop")
LONGEST_DRAG = 500
"""How many commits back the start of a drag is looked for."""


def unit_of(lookup: Lookup, name: str) -> str | None:
    return getattr(fact(lookup, (RULE, name)), "unit", None)


def title(history: History, commits: Sequence[int], lookup: Lookup, backwards: bool = False) -> str:
    """One line for the commits of one step, oldest first. Edits are worded with their units."""
    kind, source = history.commits[commits[-1]][KIND], history.commits[commits[-1]][SOURCE]
    if kind == UNDO and source is not None:
        step = history.commits[source][STEP]
        later = range(source, min(commits[-1], source + LONGEST_DRAG) if step else source + 1)
        undone = [n for n in later if history.commits[n][STEP] == step and history.commits[n][KIND] == EDIT]
        return f"undo {title(history, undone or [source], lookup, not backwards)}"
    if kind == REDO and source is not None:
        return title(history, [source], lookup, not backwards).replace(UNDO, REDO, 1)
    edits: dict[str, list[Any]] = {}
    for record in (each for number in commits if kind == EDIT for each in edited(history, number)):
        edits.setdefault(record[KEY], [record[PREVIOUS][VALUE], None])[1] = record[VALUE]  # type: ignore[arg-type]
    if not edits:
        more = f" and {len(commits) - 1:,} more" if kind in (DEFINE, CREATE) and len(commits) > 1 else ""
        return clip(message(history, commits[-1]) + more, 200)
    worded = [
        _edit(name, before, after, unit_of(lookup, name), backwards)
        for name, (before, after) in islice(edits.items(), 3)
    ]
    return ", ".join(worded) + (f" and {len(edits) - 3:,} more" if len(edits) > 3 else "")


def _edit(name: str, before: Any, after: Any, unit: str | None, backwards: bool) -> str:
    if isinstance(before, Sealed) or isinstance(after, Sealed):
        return f"edit {name}"
    old, new = (clip(format_value(value, unit), 40) for value in (before, after))
    return f"{name} ({new} back to {old})" if backwards else f"{name} {old} → {new}"


class Story:
    """The last action that led to a commit, with the results that it has brought since."""

    def __init__(self, history: History, lookup: Lookup, head: int) -> None:
        commits = history.commits
        self._history, self._lookup = history, lookup
        action = next(number for number in history.line(head) if commits[number][KIND] != RESULTS)
        self._commits = [action]
        step = commits[action][STEP] if commits[action][KIND] == EDIT else None
        for number in islice(history.line(commits[action][PARENT]), LONGEST_DRAG if step else 0):
            if commits[number][KIND] == EDIT and commits[number][STEP] == step:
                self._commits.append(number)
            elif commits[number][KIND] != RESULTS:
                break
        self._commits.reverse()
        self.before = as_of(lookup, commits[self._commits[0]][PARENT])
        """The state before the action or, in a drag, before its first edit."""
        self._records: list[Record] = [
            record
            for number in reversed(list(history.line(head, action - 1)))
            for record in commits[number][CHANGES]
        ]

    def _only_declares(self) -> bool:
        kind = self._history.commits[self._commits[-1]][KIND]
        declared = (r for r in self._records if isinstance(r[KEY], tuple) and r[KEY][0] in DEFINITIONS)
        return kind in (START, DEFINE) and not any(r[PREVIOUS] and r[PREVIOUS][VALUE] for r in declared)

    def told(self, outline: Outline, window: Container[str]) -> Json:
        counts = outline.counts
        if self._only_declares():
            sizes = [_counted(counts[kind], kind) for kind in ("input", *_TASKS) if counts[kind]]
            return {"edited": [], "ran": [], "caption": ", ".join(sizes)}
        ran: dict[str, None] = {}
        changed: dict[str, None] = {}
        statuses: dict[Any, Status] = {}
        for record in self._records:
            id = drawn_as(record[KEY])
            if record[RUN] is not None:
                ran[id] = None
            elif record[VERSION] not in (None, record[PREVIOUS] and record[PREVIOUS][VERSION]):
                changed[id] = None
            place = outline.places.get(id)
            if place is not None and place.kind in ("formula", "agent") and place.loop is None:
                statuses[record[KEY]] = status_of(record[HOLD])
        written = [
            id for id in changed if ran and id in outline.places and outline.places[id].kind == "artifact"
        ]
        written += (member for id in ran for member in outline.loops.get(id, ()))
        action = title(self._history, self._commits, self._lookup)
        return {
            "edited": [id for id in changed if id in window and id not in ran],
            "ran": [id for id in dict.fromkeys([*ran, *written]) if id in window],
            "caption": f"{action}: {_tally(outline, ran, statuses)}",
        }


def _tally(outline: Outline, ran: dict[str, None], statuses: dict[Any, Status]) -> str:
    kinds = [kind for kind in _TASKS if outline.counts[kind]] or ["formula"]
    total = sum(outline.counts[kind] for kind in kinds)
    tasks = f"{total:,} " + " and ".join(f"{kind}s" for kind in kinds) if total > 1 else f"1 {kinds[0]}"
    parts = [f"{len(ran):,} of {tasks} ran" if ran else "nothing ran"]
    troubled: set[str] = set()
    for status in (Status.FAILED, Status.BLOCKED, Status.RUNNING, Status.STALE, Status.SKIPPED):
        ids = {drawn_as(key) for key, each in statuses.items() if each is status}
        parts += [f"{len(ids):,} {status}"] if ids else []
        troubled |= ids
    untouched = total - len(troubled.union(ran))
    return ", ".join([*parts, *([f"{untouched:,} untouched"] if ran and untouched > 0 else [])])


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
