"""Edits that build on a watched variable, as `items.append(3)` does, and whether its input still has them."""

from __future__ import annotations

from collections.abc import Collection
from typing import Final, NamedTuple

from ..engine.core import RULE, Engine, rule_at
from ..errors import InvalidValue
from ..history.authors import Author, author_of
from ..history.commits import EDIT, REDO, ROLLBACK, UNDO
from ..history.snapshots import Entry, as_of
from ..values.sealed import Stored, is_dropped, same_stored
from .inputs import input_at
from .watched_values import WATCHED

BUILT: Final = "built"  # (BUILT, name, lane): each cell's mark and `Build`, the latest last


class Build(NamedTuple):
    code: str
    found: int
    """The version that the cell began with."""
    left: int


class Repeat(NamedTuple):
    """How a cell makes its edit again without making it twice."""

    version: int
    found: Stored
    left: Stored
    """Arriving at this value again is no edit. None if the cell has since been run on its own result."""


def note(engine: Engine, name: str, caller: Author, found: int) -> None:
    others = [(mark, *build) for mark, build in _builds(engine, name).items() if mark != caller.mark]
    own = (caller.mark, *Build(caller.code, found, engine.state[name].version or 0))
    engine.set_fact(_key(engine, name), (*others, own))


def repeat_of(engine: Engine, name: str, caller: Author, ran: Collection[str]) -> Repeat | None:
    """None unless the input has the caller's edit. `ran` has the marks of the cells since the `watch`."""
    if (build := _last_build(engine, name, caller, ran)) is None or _is_newly_declared(engine, name):
        return None
    commits = engine.history.commits
    record: Entry | None = engine.state[name]
    compounded = False
    while record is not None and record.version != build.left:
        commit, earlier = commits[record.commit], record.previous
        if commit.kind in (UNDO, REDO, ROLLBACK) and (source := commit.source) is not None:
            restored = source if commit.kind == ROLLBACK else commits[source].parent
            earlier = record.as_of(restored)
        elif earlier is not None and _takes_back(engine, record, earlier):
            earlier = earlier.previous
        elif earlier is not None and earlier.version != record.version:
            maker = author_of(commit.step)
            written = {each.key[0]: each.value for each in commit.changes if _is_about(each, name)}
            if RULE in written or WATCHED in written:
                if RULE not in written or same_stored(getattr(written[RULE], "default", None), record.value):
                    return None
            elif BUILT in written:
                if Build(*written[BUILT][-1][1:]).found < build.left:
                    return None
            elif maker is not None and maker.mark == caller.mark:
                compounded = True
            elif maker is not None and maker.mark in ran:
                return None
        record = earlier
    found, left = (engine.history.version(name, number).value for number in (build.found, build.left))
    if record is None or is_dropped(found) or is_dropped(left):
        return None
    rule = input_at(engine.state.get, name)
    try:
        return Repeat(build.found, rule.conform(found), None if compounded else rule.conform(left))
    except InvalidValue:
        return None


def _is_newly_declared(engine: Engine, name: str) -> bool:
    """Whether a declaration took over the value that the input had, which then left no new version."""
    entry = engine.state[name]
    while entry.previous is not None and entry.previous.version == entry.version:
        entry = entry.previous
    earlier = getattr(rule_at(as_of(engine.state.get, entry.commit), name), "default", None)
    is_declared = same_stored(input_at(engine.state.get, name).default, engine.fact(name))
    return is_declared and not same_stored(earlier, entry.value)


def _takes_back(engine: Engine, record: Entry, earlier: Entry) -> bool:
    """Whether a cell restored what another had replaced, as a `watch` does with a half-prepared value."""
    commits = [engine.history.commits[each.commit] for each in (record, earlier)]
    if earlier.previous is None or not all(each.kind == EDIT and author_of(each.step) for each in commits):
        return False
    declares = any(entry.key[0] in (RULE, WATCHED) for each in commits for entry in each.changes)
    return not declares and same_stored(record.value, earlier.previous.value)


def _last_build(engine: Engine, name: str, caller: Author, ran: Collection[str]) -> Build | None:
    """Some front ends give new ids daily, so a cell is also known by its code."""
    known = _builds(engine, name)
    alike = (build for mark, build in known.items() if build.code == caller.code and mark not in ran)
    return known.get(caller.mark) or next(alike, None)


def builders(engine: Engine, name: str) -> set[str]:
    """The marks and the codes of the cells on record."""
    return {each for mark, build in _builds(engine, name).items() for each in (mark, build.code)}


def _builds(engine: Engine, name: str) -> dict[str, Build]:
    return {mark: Build(*build) for mark, *build in engine.fact(_key(engine, name)) or ()}


def _key(engine: Engine, name: str) -> tuple[str, ...]:
    return (BUILT, name, str(engine.lane.id))


def _is_about(record: Entry, name: str) -> bool:
    return isinstance(record.key, tuple) and record.key[1:2] == (name,)
