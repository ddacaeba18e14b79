"""Pins, which hold a computed artifact at a chosen value."""

from __future__ import annotations

from typing import Any

from ..engine.core import RULE, STAND_IN, Engine, Node, Rule
from ..errors import DefinitionError, InvalidValue
from ..history.snapshots import FactKind, fact, fact_kind
from ..values.class_changes import up_to_date
from ..values.sealed import Stored, peeked, same_stored, seal
from .claims import claim, claim_key, followed
from .edits import existing

PINNED: FactKind[Pin] = fact_kind(STAND_IN)


class Pin(Rule):
    role = "pin"

    def __init__(self, value: Stored) -> None:
        self.value = value

    def equivalent(self, other: Rule | None) -> bool:
        return isinstance(other, Pin) and same_stored(self.value, other.value)

    def update(self, engine: Engine, node: Node) -> None:
        engine.jobs.cancel(node.key)
        pinned_alike = (past for past in engine.recall if fact(past, (PINNED, node.name)) is self)
        try:
            value = up_to_date(self.value)
        except InvalidValue as error:
            engine.fail(node, InvalidValue(f"{node.name!r} is pinned. {error}"))
        else:
            engine.publish_renewed(node, value, pinned_alike)

    def assign(self, engine: Engine, node: Node, value: Any) -> None:
        raise DefinitionError(f"{node.name!r} is pinned. Change it with wb.pin({node.name!r}, value).")


def pin(engine: Engine, name: str, value: Any) -> None:
    existing(engine, name)
    old, stored = engine.fact((PINNED, name)), seal(value)
    engine.rule(name).check_pin(engine, name, peeked(stored))
    claim(engine, (PINNED, name))
    if old is None or not same_stored(old.value, stored):
        set_pin(engine, name, Pin(stored))


def unpin(engine: Engine, name: str) -> None:
    existing(engine, name)
    if engine.fact((PINNED, name)) is not None:
        upstream = followed(engine)
        if upstream is not None and upstream.fact((PINNED, name)) is None:
            engine.set_fact(claim_key((PINNED, name)), None)
        else:
            claim(engine, (PINNED, name))
        set_pin(engine, name, None)


def set_pin(engine: Engine, name: str, override: Pin | None) -> None:
    engine.set_fact((PINNED, name), override)
    rule = engine.fact((RULE, name))
    if rule is not None and (RULE, name) not in engine.unwired:
        node = engine.graph.node(name)
        node.rule = override or rule
        engine.graph.revisit(node)
