"""How a scenario follows its parent, and how any branch follows the declarations of main."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from ..errors import InvalidValue, ReactifactError
from ..state.history import (
    FOLLOW,
    INHERIT,
    KIND,
    PARENT,
    REDO,
    ROLLBACK,
    SOURCE,
    UNDO,
    History,
    as_of,
    overlay,
)
from ..state.lineage import MERGED, Clock, as_fact, clock_of, join
from ..state.merge import Resolver, merge_values
from ..state.records import (
    COMMIT,
    HOLD,
    PREVIOUS,
    UNNUMBERED,
    VALUE,
    VERSION,
    Key,
    Lookup,
    Record,
    fact,
)
from ..state.values import Stored, peeked, same_stored
from .claims import Claim, claim_key, claim_on
from .inputs import Input
from .rules import DEFINITIONS, RULE, Rule, rule_at
from .transplant import BOOKKEEPING, declared, transplant
from .validation import field_of, with_fields

if TYPE_CHECKING:
    from .core import Engine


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
        follow_keys(engine, upstream, changed, engine.before())


def follow_keys(engine: Engine, parent: Engine, keys: Collection[Key], edited: Lookup) -> None:
    """Take `keys` from a scenario's parent, except for what it overrides in its own state `edited`."""
    engine.recall = (*engine.recall, parent.state.get)
    # An input that is declared anew may take overrides that it refused, so they are tried again.
    keys = [*keys, *(key[1] for key in keys if isinstance(key, tuple) and key[0] == RULE)]
    claims = {key: claim_on(engine, key) for key in keys if isinstance(key, str) or key[0] not in BOOKKEEPING}
    transplant(engine, parent.state.get, (key for key, own in claims.items() if own is None), tolerant=True)
    for key, own in claims.items():
        if isinstance(key, str) and own is not None and (own.fields or own.piecewise):
            _follow_pieces(engine, parent, key, own, edited)
    engine.set_fact(MERGED, as_fact(join(dict(engine.fact(MERGED) or ()), clock(parent))))


def _last_edit(history: History, lookup: Lookup, name: str) -> int:
    """The commit in which a scenario last edited `name`, not counting edits that it has undone."""
    own = claim_key(name)
    claim, record, number, passed = lookup(own), lookup(name), 0, None
    while record is not None:
        claimed = -1 if claim is None else claim[COMMIT]
        commit = history.commits[number := max(claimed, record[COMMIT])]
        if commit[KIND] in (UNDO, REDO, ROLLBACK) and (source := commit[SOURCE]) is not None:
            number = source if commit[KIND] == ROLLBACK else history.commits[source][PARENT]
            restored = as_of({own: claim, name: record}.get, number)
            claim, record = restored(own), restored(name)
        # Only a commit's last record counts: a new declaration makes a value fresh on the way to failing.
        elif number > claimed and (number == passed or commit[KIND] == FOLLOW or record[HOLD] is not None):
            passed, record = number, record[PREVIOUS]
        else:
            break
    return number


def _with_overrides(engine: Engine, parent: Engine, name: str, edited: Lookup) -> Any:
    """Merge from the last edit, so that the result is the same however often the scenario was read since."""
    commit = _last_edit(engine.history, edited, name)
    then = as_of(edited, commit)
    seen = clock_of(engine.history, commit, then).get(parent.lane.id, commit)
    base = fact(as_of(parent.state.get, seen), name)
    return merge_values(name, base, fact(then, name), parent.fact(name), Resolver("ours"))


def _follow_pieces(engine: Engine, parent: Engine, name: str, own: Claim, edited: Lookup) -> None:
    rule, node, theirs = rule_at(engine.state.get, name), engine.graph.node(name), parent.fact(name)
    if not isinstance(rule, Input) or theirs is None:
        return
    try:
        if own.fields:
            mine = {field: field_of(peeked(node.value), field, name) for field in own.fields}
            value = with_fields(peeked(theirs), mine, name)
        else:
            value = _with_overrides(engine, parent, name, edited)
        earlier, stored = node.value, rule.check(value, node.value)
        engine.publish(node, stored, engine.recall)
        if own.piecewise and node.value is earlier is not stored:  # equal, but it may stem from a newer file
            engine.put(node, stored, engine.state[name][VERSION], None)
    except ReactifactError as error:
        reason = InvalidValue(f"Its overrides no longer fit the value that it follows. {error}")
        engine.fail(node, reason)


def _inherit(engine: Engine, main: Engine, since: int) -> None:
    taken: dict[Key, Record | None] = {}
    for key, record in engine.history.delta(since, main.head).items():
        if isinstance(key, str) or key[0] not in DEFINITIONS or claim_on(engine, key) or record is None:
            continue
        old, new = declared(engine.state.get, key), declared(main.state.get, key)
        # Data that main created or deleted after the fork is no declaration, so it waits for a merge.
        data = (isinstance(old, Input) and new is None) or (old is None and getattr(new, "created", False))
        if old is not new and not data:
            taken[key] = record
            if isinstance(new, Input) and not claim_on(engine, key[1]) and _has_new_value(record, old, since):
                declared_with = as_of(main.state.get, record[COMMIT])(key[1])
                value = _carried_over(engine, old, new)
                taken[key[1]] = _record_of(new.name, value, declared_with)
    if taken:
        engine.kind, engine.source, engine.action_base = INHERIT, main.head, engine.head
        engine.recall = (main.state.get,)
        transplant(engine, overlay(taken, main.state.get), taken, tolerant=True)


def _has_new_value(record: Record | None, old: Any, since: int) -> bool:
    """Whether any declaration since the branch's own gave another value than the one before it."""
    assert record is not None
    newest: Input = record[VALUE]
    while record is not None and record[VALUE] is not old and record[COMMIT] > since:
        record = record[PREVIOUS]
        earlier = None if record is None else record[VALUE]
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


def _record_of(name: str, value: Stored, near: Record | None) -> Record:
    """The record in which main last held a value, so that the branch shares its version."""
    while near is not None and not same_stored(near[VALUE], value):
        near = near[PREVIOUS]
    return near or (name, value, UNNUMBERED, None, None, None, -1)
