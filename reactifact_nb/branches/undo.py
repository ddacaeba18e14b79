"""Undo, redo and rollback. Each is a new commit that restores sources and keeps today's code."""

from __future__ import annotations

from collections.abc import Sequence

from ..agents.outputs import Imported
from ..engine.core import DEFINITIONS, Engine, Rule, action, rule_at
from ..history.commits import EDIT
from ..history.records import Key
from ..history.snapshots import Entry, Lookup, fact, overlay
from ..model.claims import CLAIM, claim_key, claimed_key, followed
from ..model.inputs import Input
from ..model.pin_rule import PINNED
from ..values.sealed import same_stored
from .follow import follow_keys
from .transplant import CHOICES, declared, transplant, transplant_as_own


def can_undo(engine: Engine) -> bool:
    return bool(engine.steps.catch_up(engine.history, engine.lane).done)


def can_redo(engine: Engine) -> bool:
    return bool(engine.steps.catch_up(engine.history, engine.lane).undone)


def undo(engine: Engine) -> bool:
    return can_undo(engine) and _revert(engine, engine.steps.last(engine.history, action.get()))


def redo(engine: Engine) -> bool:
    return can_redo(engine) and _revert(engine, engine.steps.undone[-1:])


def _revert(engine: Engine, step: Sequence[int]) -> bool:
    commits = engine.history.commits
    earlier: dict[Key, Entry | None] = {}
    for number in step:
        for record in commits[number].changes:
            key = record.key
            if isinstance(key, tuple) and key[0] in DEFINITIONS:
                # A declaration that came with an edit, or was replaced since, is the notebook's code.
                left = record.value if record.value is None or record.value.declared else None
                if commits[number].kind == EDIT or not _same_rule(left, declared(engine.state.get, key)):
                    continue
            earlier.setdefault(key, record.previous)
    engine.source = step[0]
    _restore(engine, commits[step[0]].parent, earlier)
    if not engine.log:
        engine.set_fact(("reverted",), (step[0],))  # the commit itself is what moves the undo stack
    return True


def _same_rule(a: Rule | None, b: Rule | None) -> bool:
    return a is b or (a is not None and a.equivalent(b))


def rollback(engine: Engine, commit: int) -> None:
    engine.source = target = engine.history.checked(commit)
    earlier = engine.history.delta(engine.head, target)
    for key in [key for key in earlier if isinstance(key, tuple) and key[0] in DEFINITIONS]:
        then, now = declared(earlier.get, key), declared(engine.state.get, key)
        returns = now is None and isinstance(then, Input | Imported)
        is_data = isinstance(now, Imported) or (then is None and getattr(now, "created", False))
        if not (returns or is_data):
            del earlier[key]
    # Code that stays as it is today also stays the branch's own.
    for own in [claimed_key(key) for key in earlier if isinstance(key, tuple) and key[0] == CLAIM]:
        if isinstance(own, tuple) and own[0] in DEFINITIONS and own not in earlier:
            del earlier[claim_key(own)]
    _restore(engine, target, earlier)
    if engine.lane.follows is not None:
        # The scenario has followed its parent again, so what the parent no longer has becomes an override.
        source = overlay(earlier, engine.before())
        transplant_as_own(engine, source, [key for key in earlier if _differs(engine, source, key)])


def other_own_code(engine: Engine, commit: int) -> str | None:
    """A formula or agent that a rollback would keep, though this branch or that commit's has its own."""
    earlier = engine.history.delta(engine.head, engine.history.checked(commit))
    sides = engine.state.get, overlay(earlier, engine.state.get)
    for key in earlier:
        if isinstance(key, tuple) and key[0] in DEFINITIONS and any(fact(s, claim_key(key)) for s in sides):
            now, then = (declared(side, key) for side in sides)
            if then is not None and not isinstance(then, Input | Imported) and not _same_rule(then, now):
                return key[1]
    return None


def _differs(engine: Engine, source: Lookup, key: Key) -> bool:
    """Whether `key` is one that users decide, and `source` has decided otherwise."""
    then, now = source(key), engine.state.get(key)
    if isinstance(key, str):
        if not isinstance(rule_at(source, key), Input) or then is None or then.hold is not None:
            return False
        return now is None or now.hold is not None or not same_stored(then.value, now.value)
    if key[0] in DEFINITIONS:
        return not _same_rule(declared(source, key), declared(engine.state.get, key))
    old, new = fact(source, key), engine.fact(key)
    return key[0] in CHOICES and not (_same_rule(old, new) if key[0] == PINNED else old is new)


def _restore(engine: Engine, target: int, earlier: dict[Key, Entry | None]) -> None:
    past: Lookup = overlay(engine.history.delta(engine.head, target), engine.before())
    engine.recall = (past,)
    # An override that equalled the parent's value wrote only its claim, and the parent may have moved since.
    for own in [claimed_key(key) for key in earlier if isinstance(key, tuple) and key[0] == CLAIM]:
        if followed(engine) and (isinstance(own, str) or own[0] in CHOICES):
            earlier.setdefault(own, past(own))
    transplant(engine, overlay(earlier, engine.before()), earlier)
    if (parent := followed(engine)) is not None:
        keys = [claimed_key(key) if isinstance(key, tuple) and key[0] == CLAIM else key for key in earlier]
        follow_keys(engine, parent, keys)
