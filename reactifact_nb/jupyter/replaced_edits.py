"""Says which edits by hand a cell has replaced. It is read off the history, so it holds after a restart."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby, islice
from typing import Any, Final, NamedTuple

from ..agents.facts import ANSWER
from ..engine.core import RULE, Engine, rule_at
from ..engine.project import Project
from ..errors import brief
from ..history.authors import author_of
from ..history.commits import DEFINE, REDO, STEPS, UNDO, Commit
from ..history.merge import MISSING, differences
from ..history.records import Key
from ..history.snapshots import Entry, as_of
from ..model.pin_rule import PINNED
from ..values.class_changes import has_old_class
from ..values.sealed import Sealed, Stored, is_dropped, seal

_LISTED: Final = 5

Piece = tuple[str, Any, Any]
"""The address of a value, a field or a table's cell, what it held before, and what after."""


class Change(NamedTuple):
    by_hand: bool
    before: Entry | None
    after: Entry


def replaced_edits(project: Project[Engine], step: str, since: int) -> Iterator[str]:
    """A notice for each branch on which the undo step of a cell, after commit `since`, replaced any."""
    commits = [commit for commit in project.history.commits.since(since) if commit.step == step]
    for lane in dict.fromkeys(commit.lane for commit in commits):
        if (engine := project.engines.get(lane)) is not None:
            own = [commit for commit in commits if commit.lane == lane]
            edits = [commit for commit in own if commit.kind in STEPS]
            undos = [commit for commit in own if _undoes_too_much(engine, commit)]
            for made, cure in ((edits, "Undo"), (undos, "Redo")):
                found = _found_by(engine, made).items()
                if pieces := [piece for key, record in found for piece in _replaced(engine, key, record)]:
                    yield _notice(engine, pieces, f"{cure}{_where(engine)} brings that back.")
            found = _found_by(engine, [commit for commit in own if commit.kind == DEFINE]).items()
            lost = [piece for key, record in found for piece in _lost_fields(engine, key, record)]
            if lost:
                yield _notice(
                    engine, lost, "Its class has no such field now. If it was renamed, set it again."
                )


def _lost_fields(engine: Engine, key: Key, found: Entry) -> list[Piece]:
    if not (isinstance(found.value, Sealed) and has_old_class(found.value)):
        return []
    return [piece for piece in _replaced(engine, key, found) if piece[2] is MISSING]


def _undoes_too_much(engine: Engine, commit: Commit) -> bool:
    """Whether a cell that once undid a cell's edit has now, with none to find, undone one by hand."""
    commits, caller = engine.history.commits, author_of(commit.step)

    def undid_cell(undo: Commit) -> bool:
        return (source := undo.source) is not None and author_of(commits[source].step) is not None

    if commit.kind != UNDO or caller is None or undid_cell(commit):
        return False
    undos = (each for each in commits if each.kind == UNDO and undid_cell(each))
    return any((maker := author_of(each.step)) and maker.code == caller.code for each in undos)


def _found_by(engine: Engine, commits: list[Commit]) -> dict[Key, Entry]:
    """The inputs, pins and answers that these commits edited, each with its record from before."""
    found: dict[Key, Entry] = {}
    for commit in commits:
        written = {record.key: record.previous for record in reversed(commit.changes)}
        for key, earlier in reversed(written.items()):
            if earlier is not None and _is_set_by_people(engine, key):
                found.setdefault(key, earlier)
    return found


def _is_set_by_people(engine: Engine, key: Key) -> bool:
    if isinstance(key, str):
        return (rule := rule_at(engine.state.get, key)) is not None and rule.is_input
    return key[0] in (PINNED, ANSWER)


def _replaced(engine: Engine, key: Key, found: Entry) -> list[Piece]:
    """The pieces that have changed since `found`, and whose last change before that was by hand."""
    has_pieces = isinstance(found.value, Sealed)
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


def _changes(engine: Engine, record: Entry | None) -> Iterator[Change]:
    """What led to a record on this branch, newest first, without what was undone."""
    commits = engine.history.commits
    while record is not None and (commit := commits[record.commit]).lane == engine.lane.id:
        key, earlier = record.key, record.previous
        if commit.kind in (UNDO, REDO) and (source := commit.source) is not None:
            earlier = as_of({key: record}.get, commits[source].parent)(key)
        elif commit.kind != DEFINE and not _is_same_version(earlier, record):
            is_edit = commit.kind in STEPS and not any(each.key == (RULE, key) for each in commit.changes)
            yield Change(is_edit and author_of(commit.step) is None, earlier, record)
        record = earlier


def _is_same_version(earlier: Entry | None, record: Entry) -> bool:
    return earlier is not None and record.version is not None and earlier.version == record.version


def _pieces(key: Key, before: Entry | None, after: Entry) -> list[Piece]:
    name, sides = key if isinstance(key, str) else key[1], (_held(before), _held(after))
    if any(map(is_dropped, sides)):
        return []
    return [piece for whole in differences(name, *sides) for piece in _by_key(*whole)]


def _held(record: Entry | None) -> Stored:
    if record is not None and isinstance(record.key, str):
        return record.value
    return MISSING if record is None or record.value is None else record.value.value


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
