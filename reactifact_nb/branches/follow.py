"""How a scenario follows its parent, and how any branch follows the declarations of main."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from ..engine.core import DEFINITIONS, RULE, Engine, Rule, rule_at
from ..errors import InvalidValue, ReactifactError
from ..history.commits import DEFINE, FOLLOW, INHERIT
from ..history.lineage import MERGED, Clock, as_fact, clock_of, join, own_merges
from ..history.records import Key, Status
from ..history.snapshots import Entry, as_of, overlay
from ..model.claims import Claim, claim_on, kept_overrides, merged_value
from ..model.inputs import Input, input_at
from ..values.sealed import Stored, is_dropped, same_stored
from .transplant import BOOKKEEPING, declared, transplant


def clock(engine: Engine) -> Clock:
    return clock_of(engine.history, engine.head, engine.state.get)


def follow(engine: Engine, upstream: Engine) -> None:
    seen = clock(engine).get(upstream.lane.id, engine.lane.origin)
    if engine.lane.follows is None:
        since = max(seen, engine.followed)
        if engine.project.declared_at > since and upstream.head > since:
            _inherit(engine, upstream, since)
            engine.propagate()
        engine.followed = upstream.head if not engine.log else engine.followed
    elif upstream.head > seen:
        engine.kind, engine.source, engine.action_base = FOLLOW, upstream.head, engine.head
        changed = engine.history.delta(seen, upstream.head)
        follow_keys(engine, upstream, changed)


def follow_keys(engine: Engine, parent: Engine, keys: Collection[Key]) -> None:
    """Take `keys` from a scenario's parent, except for what it overrides."""
    engine.recall = (*engine.recall, parent.state.get)
    # An input that is declared anew may take overrides that it refused, so they are tried again.
    keys = [*keys, *(key[1] for key in keys if isinstance(key, tuple) and key[0] == RULE)]
    claims = {key: claim_on(engine, key) for key in keys if isinstance(key, str) or key[0] not in BOOKKEEPING}
    transplant(engine, parent.state.get, (key for key, own in claims.items() if own is None), tolerant=True)
    for key, own in claims.items():
        is_whole = own is not None and not own.fields and own.pieces is None
        if isinstance(key, str) and not is_whole and isinstance(rule_at(engine.state.get, key), Input):
            _follow_input(engine, parent, key, own)
    seen = as_fact(join(dict(engine.fact(own_merges(engine.lane.id)) or ()), clock(parent)))
    if seen != engine.fact(MERGED):
        engine.set_fact(MERGED, seen)


def _follow_input(engine: Engine, parent: Engine, name: str, own: Claim | None) -> None:
    """Lay a scenario's fields or pieces over the parent's value. While that has failed, so has this."""
    node, theirs = engine.graph.node(name), parent.state.get(name)
    if theirs is None or theirs.value is None:
        return
    if ((hold := theirs.hold) and hold.status is Status.STALE) or is_dropped(theirs.value):
        return  # a stored value waits for its class, and the parent then writes it again
    if hold is not None and hold.status is Status.FAILED and not (own and own.fields):
        engine.fail(node, InvalidValue(f"It follows {parent.lane.name!r}, where it has failed. {hold.error}"))
    elif own is not None:
        rule, earlier = input_at(engine.state.get, name), node.value
        try:
            if own.pieces is not None:
                value = own.pieces.laid_over(name, theirs.value, merged_value(engine, parent, name))
                stored = rule.check(value, earlier)
            else:
                stored = rule.with_parts(*(kept_overrides(engine, name) or (earlier, [])))
        except ReactifactError as error:
            engine.fail(node, InvalidValue(f"Its overrides no longer fit the value that it follows. {error}"))
            return
        # An input that is only declared again keeps its version, even where the parent has an equal value.
        is_redefined = engine.kind == DEFINE or engine.state[RULE, name].commit == engine.number
        is_declared = node.hold is None and is_redefined
        engine.publish(node, stored, (engine.state.get, *engine.recall) if is_declared else engine.recall)
        kept_an_equal_one = node.value is earlier and earlier is not stored
        if own.pieces is not None and kept_an_equal_one:  # the new one may stem from a newer file
            engine.put(node, stored, engine.state[name].version, None)


def _inherit(engine: Engine, main: Engine, since: int) -> None:
    taken: dict[Key, Entry | None] = {}
    for key, record in engine.history.delta(since, main.head).items():
        if isinstance(key, str) or key[0] not in DEFINITIONS or claim_on(engine, key) or record is None:
            continue
        old, new = declared(engine.state.get, key), declared(main.state.get, key)
        # Data that main created or deleted after the fork is no declaration, so it waits for a merge.
        data = (isinstance(old, Input) and new is None) or (old is None and getattr(new, "created", False))
        if old is not new and not data:
            taken[key] = record
            if isinstance(new, Input) and not claim_on(engine, key[1]) and _has_new_value(record, old, since):
                declared_with = as_of(main.state.get, record.commit)(key[1])
                value = _carried_over(engine, old, new)
                taken[key[1]] = _record_of(new.name, value, declared_with)
    if taken:
        engine.kind, engine.source, engine.action_base = INHERIT, main.head, engine.head
        engine.recall = (main.state.get,)
        transplant(engine, overlay(taken, main.state.get), taken, tolerant=True)


def _has_new_value(record: Entry | None, old: Any, since: int) -> bool:
    """Whether any declaration since the branch's own gave another value than the one before it."""
    assert record is not None
    newest: Input = record.value
    while record is not None and record.value is not old and record.commit > since:
        record = record.previous
        earlier = None if record is None else record.value
        if not isinstance(earlier, Input) or not newest.same_default(earlier):
            return True
    return not isinstance(old, Input)


def _carried_over(engine: Engine, old: Rule | None, new: Input) -> Stored:
    """The edits that a branch was made with outlive a change of their class, as they do on main."""
    current = engine.fact(new.name)
    try:
        return new.carried_over(old, current) if isinstance(old, Input) else new.default
    except InvalidValue:
        return current  # it fails on the branch, and is kept


def _record_of(name: str, value: Stored, near: Entry | None) -> Entry:
    """The record in which main last held a value, so that the branch shares its version."""
    while near is not None and not same_stored(near.value, value):
        near = near.previous
    return near or Entry.unrecorded(name, value)
