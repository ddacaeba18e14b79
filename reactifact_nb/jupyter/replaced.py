"""Says which edits by hand a cell has replaced. It is read off the history, so it holds after a restart."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby, islice
from typing import Any, Final, NamedTuple

from ..engine.core import Engine
from ..engine.holds import ANSWER, PINNED, RULE, rule_at
from ..engine.project import Project
from ..errors import brief
from ..history.authors import author_of
from ..history.commits import (
    CHANGES,
    DEFINE,
    KIND,
    LANE,
    PARENT,
    REDO,
    SOURCE,
    STEP,
    STEPS,
    UNDO,
    Commit,
    as_of,
)
from ..history.merge import MISSING, differences
from ..history.records import COMMIT, KEY, PREVIOUS, VALUE, VERSION, Key, Record
from ..values.class_changes import has_old_class
from ..values.sealed import Sealed, Stored, is_dropped, seal

_LISTED: Final = 5

Piece = tuple[str, Any, Any]
"""The address of a value, a field or a table's cell, what it held before, and what after."""


class Change(NamedTuple):
    by_hand: bool
    before: Record | None
    after: Record


def replaced_edits(project: Project, step: str, since: int) -> Iterator[str]:
    """A notice for each branch on which the undo step of a cell, after commit `since`, replaced any."""
    commits = [commit for commit in project.history.commits[since:] if commit[STEP] == step]
    for lane in dict.fromkeys(commit[LANE] for commit in commits):
        if (engine := project.engines.get(lane)) is not None:
            own = [commit for commit in commits if commit[LANE] == lane]
            edits = [commit for commit in own if commit[KIND] in STEPS]
            undos = [commit for commit in own if _undoes_too_much(engine, commit)]
            for made, cure in ((edits, "Undo"), (undos, "Redo")):
                found = _found_by(engine, made).items()
                if pieces := [piece for key, record in found for piece in _replaced(engine, key, record)]:
                    yield _notice(engine, pieces, f"{cure}{_where(engine)} brings that back.")
            found = _found_by(engine, [commit for commit in own if commit[KIND] == DEFINE]).items()
            lost = [piece for key, record in found for piece in _lost_fields(engine, key, record)]
            if lost:
                yield _notice(
                    engine, lost, "Its class has no such field now. If it was renamed, set it again."
                )


def _lost_fields(engine: Engine, key: Key, found: Record) -> list[Piece]:
    if not (isinstance(found[VALUE], Sealed) and has_old_class(found[VALUE])):
        return []
    return [piece for piece in _replaced(engine, key, found) if piece[2] is MISSING]


def _undoes_too_much(engine: Engine, commit: Commit) -> bool:
    """Whether a cell that once undid a cell's edit has now, with none to find, undone one by hand."""
    commits, caller = engine.history.commits, author_of(commit[STEP])

    def undid_cell(undo: Commit) -> bool:
        return (source := undo[SOURCE]) is not None and author_of(commits[source][STEP]) is not None

    if commit[KIND] != UNDO or caller is None or undid_cell(commit):
        return False
    undos = (each for each in commits if each[KIND] == UNDO and undid_cell(each))
    return any((maker := author_of(each[STEP])) and maker.code == caller.code for each in undos)


def _found_by(engine: Engine, commits: list[Commit]) -> dict[Key, Record]:
    """The inputs, pins and answers that these commits edited, each with its record from before."""
    found: dict[Key, Record] = {}
    for commit in commits:
        written = {record[KEY]: record[PREVIOUS] for record in reversed(commit[CHANGES])}
        for key, earlier in reversed(written.items()):
            if earlier is not None and _is_set_by_people(engine, key):
                found.setdefault(key, earlier)
    return found


def _is_set_by_people(engine: Engine, key: Key) -> bool:
    if isinstance(key, str):
        return getattr(rule_at(engine.state.get, key), "role", None) == "input"
    return key[0] in (PINNED, ANSWER)


def _replaced(engine: Engine, key: Key, found: Record) -> list[Piece]:
    """The pieces that have changed since `found`, and whose last change before that was by hand."""
    has_pieces = isinstance(found[VALUE], Sealed)
    changes = islice(_changes(engine, found), None if has_pieces else 1)
    # Comparing large tables is slow, so consecutive changes of one kind are compared as one.
    turns = [list(turn) for _, turn in groupby(changes, key=lambda change: change.by_hand)]
    if not any(turn[0].by_hand for turn in turns):
        return []
    unexplained, replaced = _pieces(key, found, engine.state[key]), []
    for turn in turns:
        if not unexplained:
            break
        changed = {address for address, _, _ in _pieces(key, turn[-1].before, turn[0].after)}
        around = {outer for address in changed for outer in _containing(address)}
        explained = {
            address
            for address, _, _ in unexplained
            if address in around or not changed.isdisjoint(_containing(address))
        }
        replaced += [piece for piece in unexplained if turn[0].by_hand and piece[0] in explained]
        unexplained = [piece for piece in unexplained if piece[0] not in explained]
    return replaced


def _changes(engine: Engine, record: Record | None) -> Iterator[Change]:
    """What led to a record on this branch, newest first, without what was undone."""
    commits = engine.history.commits
    while record is not None and (commit := commits[record[COMMIT]])[LANE] == engine.lane.id:
        key, earlier = record[KEY], record[PREVIOUS]
        if commit[KIND] in (UNDO, REDO) and (source := commit[SOURCE]) is not None:
            earlier = as_of({key: record}.get, commits[source][PARENT])(key)
        elif commit[KIND] != DEFINE and not _is_same_version(earlier, record):
            is_edit = commit[KIND] in STEPS and not any(each[KEY] == (RULE, key) for each in commit[CHANGES])
            yield Change(is_edit and author_of(commit[STEP]) is None, earlier, record)
        record = earlier


def _is_same_version(earlier: Record | None, record: Record) -> bool:
    return earlier is not None and record[VERSION] is not None and earlier[VERSION] == record[VERSION]


def _pieces(key: Key, before: Record | None, after: Record) -> list[Piece]:
    name, sides = key if isinstance(key, str) else key[1], (_held(before), _held(after))
    if any(map(is_dropped, sides)):
        return []
    return [piece for whole in differences(name, *sides) for piece in _by_key(*whole)]


def _held(record: Record | None) -> Stored:
    if record is not None and isinstance(record[KEY], str):
        return record[VALUE]
    return MISSING if record is None or record[VALUE] is None else record[VALUE].value


def _by_key(address: str, before: Any, after: Any) -> Iterator[Piece]:
    if not (isinstance(before, dict) and isinstance(after, dict)):
        yield address, before, after
        return
    for key in before | after:
        sides = (seal(side[key]) if key in side else MISSING for side in (before, after))
        for piece in differences(f"{address}[{key}]", *sides):
            yield from _by_key(*piece)


def _containing(address: str) -> list[str]:
    """`prices[a].qty`, with `prices` and `prices[a]`."""
    return [address, *(address[:at] for at, letter in enumerate(address) if letter in ".[")]


def _where(engine: Engine) -> str:
    return f" in {engine.lane.name!r}" if engine.lane.id else ""


def _notice(engine: Engine, pieces: list[Piece], cure: str) -> str:
    listed = [f"{address} {_worded(old)} → {_worded(new)}" for address, old, new in pieces[:_LISTED]]
    more = f" and {len(pieces) - _LISTED:,} more" if len(pieces) > _LISTED else ""
    return f"This cell replaced what was set by hand{_where(engine)}: {', '.join(listed)}{more}. {cure}"


def _worded(value: Any) -> str:
    return "(none)" if value is MISSING else brief(value)
