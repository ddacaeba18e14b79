"""The value that `watch` finds for an input that has a declaration of its own.

The two declarations are kept apart. If each replaced the other, every Run All would reset the input.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Final

from ..state.values import Sealed, Stored, is_dropped, peeked, same_stored, seal
from .core import Engine
from .edits import assign
from .inputs import Input
from .rules import RULE

WATCHED: Final = "watched"  # (WATCHED, name, lane): the value that was found, and the input's own at the time


def declared_value(engine: Engine, name: str) -> Stored:
    return _declared(engine, name)[0]


def declare_values(engine: Engine, values: Mapping[str, Any]) -> None:
    """As with an input, a value that is declared as before keeps the user's edit."""
    for name, value in values.items():
        rule: Input = engine.fact((RULE, name))
        now = rule.check(value), rule.default
        if all(map(same_stored, _declared(engine, name), now)):
            continue
        fact = None if same_stored(*now) else Sealed({"found": peeked(now[0]), "own": peeked(now[1])})
        engine.set_fact(_key(engine, name), fact)
        assign(engine, name, now[0])


def _declared(engine: Engine, name: str) -> tuple[Stored, Stored]:
    fact, default = engine.fact(_key(engine, name)), engine.fact((RULE, name)).default
    if fact is None or is_dropped(fact):
        return default, default
    return seal(fact.peek()["found"]), seal(fact.peek()["own"])


def _key(engine: Engine, name: str) -> tuple[str, ...]:
    return (WATCHED, name, str(engine.lane.id))
