"""Withdraws the overrides that calls of `scenario` declared, or puts them back. Edits of them stay."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any

from ..engine.core import Engine
from ..errors import InvalidValue, UnknownArtifact
from ..history.calls import Key
from ..model.claims import claim_on
from ..model.edits import address_of, with_own_fields
from ..model.inputs import Input
from ..model.pins import PINNED
from ..values.sealed import Sealed, same_stored, seal
from ..values.validation import is_within
from .forks import override, reset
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


def _is_overridden(engine: Engine, path: str) -> bool:
    name, field = address_of(engine, path)
    own = claim_on(engine, name if isinstance(engine.graph.nodes[name].rule, Input) else (PINNED, name))
    return own is not None and (not own.fields or not field or any(is_within(field, f) for f in own.fields))


def _is_declared(engine: Engine, path: str, calls: Iterable[Sealed]) -> bool:
    return any(_has_value(engine, path, each.open()[path]) for each in calls if path in each.peek())


def _has_value(engine: Engine, path: str, value: Any) -> bool:
    name, field = address_of(engine, path)
    node = engine.graph.nodes[name]
    if not isinstance(node.rule, Input):
        pinned = engine.fact((PINNED, name))
        return pinned is not None and same_stored(pinned.value, seal(value))
    try:
        whole = with_own_fields(engine, node, {field: value}) if field else value
        return same_stored(node.rule.check(whole, node.value), node.value)
    except InvalidValue:
        return False
