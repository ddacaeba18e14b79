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
from ..history.commits import DEFINE, FOLLOW, INHERIT, MERGE, RESULTS, Commit
from ..history.lineage import MERGED, clock_of
from ..history.records import ABSENT, Hold, Status
from ..history.snapshots import Entry
from ..model.formulas import Formula

_PASSING = (Status.STALE, Status.RUNNING)


def is_repeat(engine: Engine, commit: Commit) -> bool:
    """Whether the commit that `engine` is about to make is one."""
    if commit.kind not in (DEFINE, RESULTS, FOLLOW, INHERIT) and not _merges_again(engine, commit):
        return False
    return all(_repeats(engine, engine.state[change.key]) for change in commit.changes)


def is_transient(engine: Engine, name: str) -> bool:
    """Whether `name` is a memory that ends with the kernel."""
    return not getattr(engine.fact((RULE, name)), "stored", True)


def _merges_again(engine: Engine, commit: Commit) -> bool:
    if commit.kind != MERGE or (source := commit.source) is None:
        return False
    history, merged = engine.history, engine.history.original(source)
    seen = clock_of(history, engine.head, engine.before())
    return seen.get(history.commits[merged].lane, -1) >= merged


def _repeats(engine: Engine, entry: Entry) -> bool:
    key, hold = entry.key, entry.hold
    if not isinstance(key, str) and _is_made_anew(engine, key):
        return True
    known = entry.previous
    while known is not None and (known.commit == engine.number or engine.history.is_repeat(known.commit)):
        known = known.previous
    if known is None:
        return False
    if isinstance(key, str):
        same_value = entry.version == known.version or is_transient(engine, key)
    else:
        same_value = _same_fact(known.value, entry.value)
    return same_value and _same_outcome(known.hold, hold)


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
