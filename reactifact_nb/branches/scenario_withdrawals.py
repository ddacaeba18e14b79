"""Withdraws the overrides that calls of `scenario` declared, or puts them back. Edits of them stay."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any

from ..engine.core import Engine
from ..errors import InvalidValue, UnknownArtifact
from ..history.calls import Key
from ..model.claims import claim_on
from ..model.edits import address_of
from ..model.inputs import Input
from ..model.pins import pins_for, pins_under
from ..values.address import joined, starts_of
from ..values.parts import assigned, parts_at
from ..values.sealed import Sealed, same_stored
from .forks import override
from .resets import reset
from .scenario_calls import declarations


def exchange_overrides(engine: Engine, old: Mapping[Key, Sealed], new: Mapping[Key, Sealed]) -> None:
    """Put the `new` calls, of which the last one wins, in place of the `old` ones."""
    others = [each for key, each in declarations(engine).items() if key not in old and key not in new]
    due = [key for key in {**old, **new} if old.get(key) is not new.get(key)]
    paths = {path for key in due for calls in (old, new) if key in calls for path in calls[key].peek()}
    declared = {path: value for each in (*others, *new.values()) for path, value in each.open().items()}
    for key in due:
        engine.set_fact(key, new.get(key))
    for path in sorted(paths):
        with suppress(UnknownArtifact):  # its name has gone
            is_overridden = _is_overridden(engine, path)
            if is_overridden and not _is_declared(engine, path, (*others, *old.values())):
                continue
            if path in declared:
                override(engine, {path: declared[path]})
            elif is_overridden:
                reset(engine, path)


def prevail(engine: Engine, own: Sealed, earlier: Collection[Sealed]) -> None:
    """Set a call's overrides again where the value is still that of an `earlier` call."""
    values = own.open()
    due = [p for p in values if _is_declared(engine, p, earlier) and not _has_value(engine, p, values[p])]
    override(engine, {path: values[path] for path in due})


def _is_overridden(engine: Engine, text: str) -> bool:
    name, path = address = address_of(engine, text)
    if not engine.rule(name).is_input:
        return any(claim_on(engine, key) for key in pins_under(engine, address))
    own = claim_on(engine, name)
    if own is None or not path or not (own.fields or own.pieces):
        return own is not None
    claimed = own.pieces.ids(name) if own.pieces else {joined(name, each) for each in own.fields}
    starts = (start for part in parts_at(engine.fact(name), path, name) for start in starts_of(part.path))
    return any(joined(name, start) in claimed for start in starts)


def _is_declared(engine: Engine, path: str, calls: Iterable[Sealed]) -> bool:
    return any(_has_value(engine, path, each.open()[path]) for each in calls if path in each.peek())


def _has_value(engine: Engine, text: str, value: Any) -> bool:
    name, path = address = address_of(engine, text)
    rule, now = engine.rule(name), engine.fact(name)
    try:
        if not isinstance(rule, Input):
            return all(
                pin.equivalent(engine.fact(key)) for key, pin in pins_for(engine, address, value).items()
            )
        declared = rule.with_parts(now, assigned(now, path, value, name)) if path else rule.check(value, now)
    except InvalidValue:
        return False
    return same_stored(declared, now)
