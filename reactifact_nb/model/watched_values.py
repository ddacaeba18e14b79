"""The value that `watch` finds for an input that has a declaration of its own.

The two declarations are kept apart. If each replaced the other, every Run All would reset the input.
If the input's own comes first, the `watch` sets the value when either has changed. Otherwise each sets it
only when it has changed itself.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Final

from ..engine.core import RULE, Engine, rule_at
from ..values.sealed import Sealed, Stored, is_dropped, peeked, same_stored, seal
from .edits import assign
from .inputs import Input, input_at

WATCHED: Final = "watched"  # (WATCHED, name, lane): the value that was found, and any earlier one of its own


def declared_value(engine: Engine, name: str) -> Stored:
    return _declared(engine, name)[0]


def declare_values(engine: Engine, values: Mapping[str, Any]) -> None:
    """As with an input, a value that is declared as before keeps the user's edit."""
    for name, value in values.items():
        if comes_first(engine, name):
            if not same_stored(declared_value(engine, name), seal(value)):
                engine.set_fact(_key(engine, name), seal({"found": value}))
                assign(engine, name, value)
            continue
        rule: Input = engine.fact((RULE, name))
        now = rule.check(value), rule.default
        if all(map(same_stored, _declared(engine, name), now)):
            continue
        fact = None if same_stored(*now) else Sealed({"found": peeked(now[0]), "own": peeked(now[1])})
        engine.set_fact(_key(engine, name), fact)
        assign(engine, name, now[0])


def comes_first(engine: Engine, name: str) -> bool:
    """Whether the `watch` is known to come before the input's own declaration."""
    fact = engine.fact(_key(engine, name))
    return fact is not None and not is_dropped(fact) and "own" not in fact.peek()


def note_declaration(engine: Engine, name: str, after_watch: bool, replaces_watch: bool) -> None:
    """Record, as an input is declared, if its `watch` came first. The next kernel must know in advance."""
    earlier = rule_at(engine.before(), name) if after_watch else None
    if not isinstance(earlier, Input):
        if comes_first(engine, name):
            engine.set_fact(_key(engine, name), None)
    elif replaces_watch and not is_dropped(earlier.default):
        engine.set_fact(_key(engine, name), Sealed({"found": peeked(earlier.default)}))


def _declared(engine: Engine, name: str) -> tuple[Stored, Stored]:
    fact, default = engine.fact(_key(engine, name)), input_at(engine.state.get, name).default
    if fact is None or is_dropped(fact):
        return default, default
    return seal(fact.peek()["found"]), seal(fact.peek().get("own"))


def _key(engine: Engine, name: str) -> tuple[str, ...]:
    return (WATCHED, name, str(engine.lane.id))
