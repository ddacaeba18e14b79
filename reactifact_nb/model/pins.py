"""Holds a computed artifact, or parts of one, at a chosen value, and lets it go again."""

from __future__ import annotations

from typing import Any, Final

from ..engine.core import Engine
from ..errors import DefinitionError, InvalidValue
from ..history.snapshots import FactKey
from ..values.address import Address, starts_of
from ..values.parts import assigned, parts_at, with_new_values
from ..values.sealed import is_dropped, peeked, same_stored, seal
from .claims import claim, claim_key, followed
from .edits import address_of
from .pin_rule import PINNED, Pin, pin_keys, set_pin

MOST_PINNED_PARTS: Final = 1_000


def pin(engine: Engine, text: str, value: Any) -> None:
    address = address_of(engine, text)
    pins = pins_for(engine, address, value)
    for key in pins_under(engine, address):
        if key not in pins:
            _remove(engine, key)
    for key, new in pins.items():
        claim(engine, key)
        if (old := engine.fact(key)) is None or not same_stored(old.value, new.value):
            set_pin(engine, key, new)


def pins_for(engine: Engine, address: Address, value: Any) -> dict[FactKey[Pin], Pin]:
    """The checked pins that hold an address at a value. A span takes one for each part."""
    name, path = address
    rule, current = engine.rule(name), engine.fact(name)
    if not path or rule.is_input:
        rule.check_pin(engine, str(address), peeked(stored := seal(value)))
        return {(PINNED, name): Pin(stored)}
    if not rule.computes:
        raise DefinitionError(f"Only a formula's result is pinned in parts. Pin all of {name!r}.")
    if current is None or is_dropped(current):  # it is lazy or still running, so its result will tell
        return {(PINNED, name, path): Pin(seal(value))}
    parts = assigned(current, path, value, name)
    if len(parts) > MOST_PINNED_PARTS:
        raise InvalidValue(
            f"{str(address)!r} has {len(parts):,} parts, and the limit for a pin is {MOST_PINNED_PARTS:,}. "
            f"Pin all of {name!r}."
        )
    rule.check_pin(engine, name, with_new_values(current, parts, name))
    return {(PINNED, name, part.path): Pin(seal(part.value)) for part in parts}


def unpin(engine: Engine, text: str) -> None:
    address = address_of(engine, text)
    keys = pins_under(engine, address)
    if not keys and engine.fact((PINNED, address.name)) is not None:
        raise DefinitionError(f"{address.name!r} is pinned as a whole, so unpin all of it.")
    for key in keys:
        _remove(engine, key)


def pins_under(engine: Engine, address: Address, *others: Engine) -> list[FactKey[Pin]]:
    """The pins on what an address names, and on its parts: here, or on one of the `others`."""
    name, path = address
    keys = [key for each in (engine, *others) for key in pin_keys(each.state.get, name)]
    current = engine.fact(name)
    if not path:
        return keys
    is_as_written = (PINNED, name, path) in keys or current is None or is_dropped(current)
    paths = {path} if is_as_written else {part.path for part in parts_at(current, path, name)}
    return [key for key in keys if len(key) > 2 and not paths.isdisjoint(starts_of(key[2]))]


def _remove(engine: Engine, key: FactKey[Pin]) -> None:
    upstream = followed(engine)
    if upstream is not None and upstream.fact(key) is None:
        engine.set_fact(claim_key(key), None)
    else:
        claim(engine, key)
    set_pin(engine, key, None)
