"""How pins are kept: one on an artifact stands in for its rule, and one on a part is laid over results."""

from __future__ import annotations

from typing import Any

from ..engine.core import RULE, STAND_IN, Engine, Node, Rule
from ..errors import DefinitionError, InvalidValue, UnknownArtifact
from ..history.snapshots import FactKey, FactKind, Lookup, fact, fact_kind
from ..values.address import joined
from ..values.class_changes import up_to_date
from ..values.digests import digest, hash_text
from ..values.parts import with_parts
from ..values.sealed import Stored, is_dropped, peeked, same_stored, seal

PINNED: FactKind[Pin] = fact_kind(STAND_IN)  # (PINNED, name), or (PINNED, name, path) for a part
# (PINNED_PARTS, name): each path with the digest of its value. A state can only be asked key by key.
PINNED_PARTS: FactKind[tuple[tuple[str, str], ...]] = fact_kind("pinned parts")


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
            value = seal(with_pinned_parts(engine.state.get, node.name, up_to_date(self.value)))
        except InvalidValue as error:
            engine.fail(node, InvalidValue(f"{node.name!r} is pinned. {error}"))
        else:
            engine.publish_renewed(node, value, pinned_alike)

    def assign(self, engine: Engine, node: Node, value: Any) -> None:
        raise DefinitionError(f"{node.name!r} is pinned. Change it with wb.pin({node.name!r}, value).")


def pinned_address(key: tuple[str, ...]) -> str:
    return joined(key[1], "".join(key[2:]))


def pin_keys(lookup: Lookup, name: str) -> list[FactKey[Pin]]:
    """The keys of all pins on an artifact and on its parts."""
    whole: list[FactKey[Pin]] = [(PINNED, name)] if fact(lookup, (PINNED, name)) else []
    return whole + [(PINNED, name, path) for path, _ in fact(lookup, (PINNED_PARTS, name)) or ()]


def set_pin(engine: Engine, key: tuple[str, ...], pin: Pin | None) -> None:
    name = key[1]
    engine.set_fact(key, pin)
    for path in key[2:]:
        parts = dict(before := engine.fact((PINNED_PARTS, name)) or ())
        parts[path] = "" if pin is None or is_dropped(pin.value) else digest(peeked(pin.value))
        after = tuple(sorted(part for part in parts.items() if pin is not None or part[0] != path))
        if after != before:
            engine.set_fact((PINNED_PARTS, name), after or None)
    rule = engine.fact((RULE, name))
    if rule is not None and (RULE, name) not in engine.unwired:
        node = engine.graph.node(name)
        node.rule = engine.fact((PINNED, name)) or rule
        engine.graph.revisit(node)


def fingerprint_with_pins(lookup: Lookup, name: str, fingerprint: str) -> str:
    """A result with other pinned parts is another result, as if the code had changed."""
    parts = fact(lookup, (PINNED_PARTS, name))
    return hash_text(repr((fingerprint, parts))) if parts else fingerprint


def with_pinned_parts(lookup: Lookup, name: str, value: Any) -> Any:
    """A result with its pinned parts in place, or `InvalidValue` if one does not fit."""
    if not (parts := fact(lookup, (PINNED_PARTS, name))):
        return value
    pins = {path: pin for path, _ in parts if (pin := fact(lookup, (PINNED, name, path)))}
    try:
        return with_parts(value, {path: peeked(pin.value) for path, pin in pins.items()}, name)
    except (InvalidValue, UnknownArtifact) as error:
        raise InvalidValue(f"A pin no longer fits. {error} Remove it with wb.unpin(address).") from None
