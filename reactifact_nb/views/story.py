"""Tells what an action did: its title, the boxes that it lights, and the caption."""

from __future__ import annotations

from collections.abc import Container, Sequence
from itertools import chain, islice, takewhile
from typing import Any

from ..engine.core import DEFINITIONS
from ..history.commits import CREATE, DEFINE, EDIT, REDO, RESULTS, START, UNDO, Commit, History
from ..history.records import Key
from ..history.snapshots import Entry, Lookup, as_of
from ..model.part_fields import unit_of
from ..query.commit_titles import edited, message
from ..values.formatting import clip, format_value
from ..values.sealed import Sealed
from .outline import Outline, drawn_as
from .requests import Json
from .troubles import Troubles

_TASKS = ("formula", "agent", "loop")


def title(history: History, commits: Sequence[int], lookup: Lookup, backwards: bool = False) -> str:
    """One line for the commits of one step, oldest first. Edits are worded with their units."""
    kind, source = history.commits[commits[-1]].kind, history.commits[commits[-1]].source
    if kind == UNDO and source is not None:
        return f"undo {title(history, _drag_from(history, source, commits[-1]), lookup, not backwards)}"
    if kind == REDO and source is not None:
        return title(history, [source], lookup, not backwards).replace(UNDO, REDO, 1)
    edits: dict[str, list[Any]] = {}
    for record in (each for number in commits if kind == EDIT for each in edited(history, number)):
        edits.setdefault(record.key, [record.previous and record.previous.value, None])[1] = record.value  # type: ignore[arg-type]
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


def _drag_of(commit: Commit) -> str | None:
    """What the edits of one drag, or of one cell, have in common."""
    return commit.step if commit.kind == EDIT else None


def _drag_from(history: History, first: int, end: int) -> list[int]:
    """A commit, and the edits before `end` that carry on its drag."""
    commits, drag = history.commits, _drag_of(history.commits[first])
    lane = commits[first].lane
    later = (n for n in range(first, end) if commits[n].kind == EDIT and commits[n].lane == lane)
    return list(takewhile(lambda n: commits[n].step == drag, later)) if drag else [first]


class Story:
    """The last action that led to a commit, with the results that it has brought since.

    The edits of a drag, or those that a cell makes in a row, are one action.
    """

    def __init__(self, history: History, first: int) -> None:
        self._history, self.last = history, first
        self.kind, self._drag = history.commits[first].kind, _drag_of(history.commits[first])
        self.base = self._head = history.commits[first].parent
        """The commit before the action."""
        self.edited: dict[Key, list[int]] = {}
        """The first commit and the last that set each artifact."""
        self._before: dict[Key, Entry | None] = {}
        self._ran: dict[str, None] = {}
        self._changed: dict[str, None] = {}
        self._only_declares = self.kind in (START, DEFINE)

    @classmethod
    def up_to(cls, history: History, head: int, earlier: Story | None = None) -> Story:
        """Where `earlier` tells the start of the same action it is carried on, so a drag is read once."""
        first, drag = None, None
        for number in history.line(head):
            commit = history.commits[number]
            if earlier and number == earlier._head and (first is None or drag == earlier._drag):
                return earlier._read(head)
            if commit.kind == RESULTS:
                continue
            if first is not None and _drag_of(commit) != drag:
                break
            first, drag = number, _drag_of(commit)
            if drag is None:
                break
        return cls(history, first or 0)._read(head)

    def _read(self, head: int) -> Story:
        history = self._history
        for number in reversed(list(history.line(head, self._head))):
            if history.commits[number].kind != RESULTS:
                self.last = number
                for record in edited(history, number):
                    self.edited.setdefault(record.key, [number, number])[1] = number
            for record in history.commits[number].changes:
                self._note(record)
        self._head = head
        return self

    def _note(self, record: Entry) -> None:
        key, previous = record.key, record.previous
        if record.run is not None:
            self._ran[drawn_as(key)] = None
        elif record.version not in (None, previous and previous.version):
            self._changed[drawn_as(key)] = None
        if isinstance(key, tuple) and key[0] in DEFINITIONS and previous and previous.value:
            self._only_declares = False

    def before(self, lookup: Lookup) -> Lookup:
        """The state before the action. It is remembered, since finding it walks back through a whole drag."""

        def entry(key: Key) -> Entry | None:
            if key not in self._before:
                self._before[key] = as_of(lookup, self.base)(key)
            return self._before[key]

        return entry

    def title(self, lookup: Lookup) -> str:
        commits = {self.last, *chain.from_iterable(self.edited.values())}
        return title(self._history, sorted(commits), lookup)

    def lit(self, outline: Outline, window: Container[str]) -> Json:
        """The boxes that the action set, and those that it ran or wrote."""
        if self._only_declares:
            return {"edited": [], "ran": []}
        ran, places = self._ran, outline.places
        written = [id for id in self._changed if ran and id in places and places[id].kind == "artifact"]
        written += (member for id in ran for member in outline.loops.get(id, ()))
        return {
            "edited": [id for id in self._changed if id in window and id not in ran],
            "ran": [id for id in dict.fromkeys([*ran, *written]) if id in window],
        }

    def caption(self, lookup: Lookup, outline: Outline, troubles: Troubles) -> str:
        """What the action ran, and all that is not fresh now, whichever action left it so."""
        counts, ran = outline.counts, self._ran
        if self._only_declares:
            sizes = [_counted(counts[kind], kind) for kind in ("input", *_TASKS) if counts[kind]]
            return ", ".join([*sizes, *troubles.counted()])
        kinds = [kind for kind in _TASKS if counts[kind]] or ["formula"]
        total = sum(counts[kind] for kind in kinds)
        tasks = f"{total:,} " + " and ".join(f"{kind}s" for kind in kinds) if total > 1 else f"1 {kinds[0]}"
        parts = [f"{len(ran):,} of {tasks} ran" if ran else "nothing ran", *troubles.counted()]
        if ran and (untouched := total - len(ran.keys() | troubles.statuses.keys())) > 0:
            parts.append(f"{untouched:,} untouched")
        return f"{self.title(lookup)}: {', '.join(parts)}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
