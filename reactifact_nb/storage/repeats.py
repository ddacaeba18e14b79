"""Tells a commit with news from a *repeat*, which only arrives again at what is on record.

After reopening, each formula goes stale, gets its code back and is computed again. The engine needs those
commits like any others. But they tell users nothing, and the next kernel would make them again by itself.
"""

from __future__ import annotations

from typing import Any

from ..agents.effects import Emission
from ..agents.memory import CONTENTS, Contents, Memory
from ..code.traces import TRACE, Trace, traced_key
from ..engine.core import RULE, Engine, Rule
from ..history.commits import (
    CHANGES,
    DEFINE,
    FOLLOW,
    INHERIT,
    KIND,
    LANE,
    MERGE,
    RESULTS,
    SOURCE,
    CommitRecord,
)
from ..history.lineage import MERGED, clock_of
from ..history.records import ABSENT, COMMIT, HOLD, KEY, PREVIOUS, VALUE, VERSION, Hold, Record, Status
from ..model.formulas import Formula

_PASSING = (Status.STALE, Status.RUNNING)


def is_repeat(engine: Engine, commit: CommitRecord) -> bool:
    """Whether the commit that `engine` is about to make is one."""
    if commit[KIND] not in (DEFINE, RESULTS, FOLLOW, INHERIT) and not _merges_again(engine, commit):
        return False
    return all(_repeats(engine, engine.records[record[KEY]]) for record in commit[CHANGES])


def is_transient(engine: Engine, name: str) -> bool:
    """Whether `name` is a memory that ends with the kernel."""
    return not getattr(engine.fact((RULE, name)), "stored", True)


def _merges_again(engine: Engine, commit: CommitRecord) -> bool:
    if commit[KIND] != MERGE or (source := commit[SOURCE]) is None:
        return False
    history, merged = engine.history, engine.history.original(source)
    seen = clock_of(history, engine.head, engine.before())
    return seen.get(history.commits[merged][LANE], -1) >= merged


def _repeats(engine: Engine, record: Record) -> bool:
    key, hold = record[KEY], record[HOLD]
    if not isinstance(key, str) and _is_made_anew(engine, key):
        return True
    known = record[PREVIOUS]
    while known is not None and (known[COMMIT] == engine.number or engine.history.is_repeat(known[COMMIT])):
        known = known[PREVIOUS]
    if known is None:
        return False
    if isinstance(key, str):
        same_value = record[VERSION] == known[VERSION] or is_transient(engine, key)
    else:
        same_value = _same_fact(known[VALUE], record[VALUE])
    return same_value and _same_outcome(known[HOLD], hold)


def _is_made_anew(engine: Engine, key: tuple[str, ...]) -> bool:
    """Whether the next kernel would work out this fact again, whatever the file says."""
    if key[0] == TRACE and isinstance(name := traced_key(key), str):
        rule = engine.fact((RULE, name))
        return isinstance(rule, Formula) and not rule.options.cache
    return key == MERGED or (key[0] == CONTENTS and is_transient(engine, key[1]))


def _same_outcome(known: Hold | None, now: Hold | None) -> bool:
    if known is ABSENT or now is ABSENT or now is None:
        return known is now
    if now.status in _PASSING or now.status is Status.BLOCKED:
        return True  # the outcome is yet to come, or is that of something upstream
    # Not by the message, which may quote a time or an address.
    return known is not None and _in_brief(known) == _in_brief(now)


def _in_brief(hold: Hold) -> tuple[Status, str]:
    return hold.status, type(hold.error).__name__


def _same_fact(known: Any, now: Any) -> bool:
    match known, now:
        case _ if known is now:
            return True
        case Memory(), Memory():
            return bool(known.meaning() == now.meaning())
        case Rule(), Rule():
            return bool(known.equivalent(now) or now.equivalent(known))
        case Trace(), Trace():
            return bool(known == now)
        case Contents(), Contents():
            return known.entries is now.entries
        case Emission(), Emission():
            # A run is news, unless it only makes up for outputs that could not be stored.
            return bool(known.basis == ("", now.basis[1]))
    return False
