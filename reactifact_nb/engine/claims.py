"""Records what a branch has made its own, which its parent's later changes then leave alone."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from ..state.records import Key
from .rules import CLAIM

if TYPE_CHECKING:
    from .core import Engine


class Claim(NamedTuple):
    lane: int
    fields: tuple[str, ...] = ()
    """The fields of a model that were set, if it was not set as a whole."""
    piecewise: bool = False


def claim_key(key: Key) -> tuple[str, ...]:
    return (CLAIM, "value", key) if isinstance(key, str) else (CLAIM, *key)


def claimed_key(key: tuple[str, ...]) -> Key:
    return key[2] if key[1] == "value" else key[1:]


def claim_on(engine: Engine, key: Key) -> Claim | None:
    """A scenario owns only what it set itself. A branch also owns what it forked with."""
    found: Claim | None = engine.fact(claim_key(key))
    if found is None or (engine.lane.follows is not None and found.lane != engine.lane.id):
        return None
    return found


def claim(engine: Engine, key: Key, fields: tuple[str, ...] = (), piecewise: bool = False) -> None:
    if engine.lane.id == 0:
        return
    old = claim_on(engine, key)
    if fields and old is not None:
        fields = tuple(dict.fromkeys(old.fields + fields)) if old.fields else ()
    new = Claim(engine.lane.id, fields, piecewise)
    if new != old:
        engine.set_fact(claim_key(key), new)
