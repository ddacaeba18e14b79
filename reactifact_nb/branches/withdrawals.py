"""Withdraws declarations, or puts earlier ones back, with no loss of what people have set."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import NamedTuple

from ..agents.memory import Memory
from ..engine.core import Engine, Rule
from ..errors import InvalidValue
from ..history.snapshots import Lookup, as_of, fact
from ..model.claims import claim, claim_key, claim_on
from ..model.inputs import Input
from ..values.sealed import Stored, same_stored
from .transplant import declared, transplant

Key = tuple[str, ...]


class Returning(NamedTuple):
    rule: Rule
    last_held: int
    """The last commit in which it was in force, whose results may still hold."""


def exchange(engine: Engine, rules: Mapping[Key, Returning | None], reversed_step: int | None) -> list[Key]:
    """Put each rule, or nothing, in place of the present one. Returns the keys for which that was done.

    Code always gives way, and its pins wait for its name to come back. Data stays where an edit would be
    lost, or something still reads it. `reversed_step` is a removal of which this leaves nothing to undo.
    """
    returning = {key: each for key, each in rules.items() if each is not None}
    pasts = {each.last_held: as_of(engine.before(), each.last_held) for each in returning.values()}
    engine.recall, engine.source = tuple(pasts.values()), reversed_step

    going = [key for key in rules if key not in returning]
    done = [key for key in going if not isinstance(engine.fact(key), Input | Memory)]
    _withdraw(engine, done)
    for key, (rule, last_held) in returning.items():
        if _reinstate(engine, key, rule.refreshed(), pasts[last_held]):
            done.append(key)
    engine.propagate()  # an agent reads its inputs until its runs have been retired
    unused = [key for key in going if isinstance(engine.fact(key), Input | Memory) and _is_idle(engine, key)]
    _withdraw(engine, unused)
    return done + unused


def _withdraw(engine: Engine, keys: Collection[Key]) -> None:
    """Where a declaration was a branch's own version, the branch gets its parent's back."""
    keys = [key for key in keys if declared(engine.state.get, key)]
    parent = engine.upstream
    inherited = [key for key in keys if parent is not None and parent.fact(key) is not None]
    if own := [key for key in keys if key not in inherited]:
        for key in own:
            claim(engine, key)
        engine.define(dict.fromkeys(own))
    if parent is not None and inherited:
        for key in inherited:
            engine.set_fact(claim_key(key), None)
        transplant(engine, parent.state.get, inherited, tolerant=True)


def _reinstate(engine: Engine, key: Key, rule: Rule, past: Lookup) -> bool:
    present, name = engine.fact(key), key[1]
    if rule.equivalent(present):
        return True
    is_edited = _is_edited(engine, key)
    if (present is not None and not present.declared) or (is_edited and present.role != rule.role):
        return False
    value = None
    if isinstance(rule, Input):
        try:
            value = rule.conform(engine.fact(name)) if is_edited else _last_value(rule, present, past)
        except InvalidValue:
            return False
    claim(engine, key)
    engine.define({key: rule}, tolerant=True)
    if isinstance(rule, Input):
        claim(engine, name)
        rule.restore(engine, engine.graph.node(name), value, past)
    return True


def _last_value(rule: Input, present: Rule | None, past: Lookup) -> Stored:
    """An input that a later declaration has reset gets back the edit that it had."""
    return rule.conform(fact(past, rule.name)) if isinstance(present, Input) else rule.default


def _is_edited(engine: Engine, key: Key) -> bool:
    rule = engine.fact(key)
    if not isinstance(rule, Input | Memory):
        return False
    return not same_stored(engine.fact(key[1]), rule.default if isinstance(rule, Input) else rule.initial)


def _is_idle(engine: Engine, key: Key) -> bool:
    project, name = engine.project, key[1]
    node = engine.graph.nodes[name]
    is_used = node.children or node.parents or name in project.watched
    is_overridden = any(claim_on(other, name) for other in project.engines.values() if other is not engine)
    is_data = isinstance(rule := engine.fact(key), Input) and rule.created
    return not (is_used or is_overridden or is_data or _is_edited(engine, key))
