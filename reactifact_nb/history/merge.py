"""The three-way merge of values, as a pure function. Conflicts are data."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Final, Literal

from pydantic import BaseModel

from ..errors import Conflict
from ..values.sealed import Sealed, Stored, opened, peeked, same_stored, seal
from ..values.shapes import type_name


class _Marker:
    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return self.name


MISSING: Final = _Marker("<missing>")
"""Stands for a value that one side of a merge does not have."""
OURS: Final = _Marker("OURS")
THEIRS: Final = _Marker("THEIRS")
"""Given in `resolve` instead of a value, these pick a side."""

Side = Literal["ours", "theirs"]


@dataclass
class Resolver:
    """Settles the conflicts that the user has decided, and collects the others."""

    prefer: Side | None = None
    resolve: Mapping[str, Any] = field(default_factory=dict)
    conflicts: list[Conflict] = field(default_factory=list)
    used: set[str] = field(default_factory=set)

    def settle(self, id: str, base: Any, ours: Any, theirs: Any, reason: str = "") -> Any:
        """The value to go on with, which is `ours` while the conflict is open."""
        if id in self.resolve:
            self.used.add(id)
            choice = self.resolve[id]
            return ours if choice is OURS else theirs if choice is THEIRS else choice
        if self.prefer is None:
            deleted = ours is MISSING or theirs is MISSING
            reason = reason or ("one side deleted what the other changed" if deleted else "both changed it")
            was, mine, other = (None if side is MISSING else opened(side) for side in (base, ours, theirs))
            self.conflicts.append(Conflict(id, was, mine, other, reason))
        return theirs if self.prefer == "theirs" else ours


class Divisible(Sealed):
    """A value with pieces that merge one by one, as the cells of a table do."""

    def merged(self, name: str, base: Sealed, theirs: Sealed, resolver: Resolver) -> Any:
        """Merge with this as ours, or return NotImplemented to merge as one value."""
        raise NotImplementedError


def merge_values(name: str, base: Stored, ours: Stored, theirs: Stored, resolver: Resolver) -> Any:
    """Combine two changes to one value. Where one side stands, that very object is returned."""
    if same_stored(ours, theirs) or same_stored(base, theirs):
        return ours
    if same_stored(base, ours):
        return theirs
    if name not in resolver.resolve and all(isinstance(side, Sealed) for side in (base, ours, theirs)):
        merged = ours.merged(name, base, theirs, resolver) if isinstance(ours, Divisible) else NotImplemented
        if merged is not NotImplemented:
            return merged
        if _one_model(base.peek(), ours.peek(), theirs.peek()):
            return _merge_fields(name, base.peek(), ours.peek(), theirs.peek(), resolver)
    return resolver.settle(name, base, ours, theirs)


def differences(name: str, before: Stored, after: Stored) -> list[tuple[str, Any, Any]]:
    """`(id, before, after)` for the smallest pieces that differ: fields, cells, or the whole value."""
    if same_stored(before, after):
        return []
    if isinstance(before, Sealed) and isinstance(after, Sealed):
        pieces = before.differences(name, after)
        if pieces is None and _one_model(before.peek(), after.peek()):
            old, new = _fields(before.peek()), _fields(after.peek())
            pairs = ((f"{name}.{f}", old.get(f, MISSING), new.get(f, MISSING)) for f in old | new)
            pieces = [piece for pair in pairs for piece in differences(*pair)]
        if pieces:
            return pieces
    return [(name, opened(before), opened(after))]


def _one_model(*values: Any) -> bool:
    return isinstance(values[0], BaseModel) and len({type_name(type(value)) for value in values}) == 1


def _fields(model: BaseModel) -> dict[str, Stored]:
    return {name: seal(value) for name, value in model}


def _merge_fields(name: str, base: BaseModel, ours: BaseModel, theirs: BaseModel, resolver: Resolver) -> Any:
    sides = [_fields(side) for side in (base, ours, theirs)]
    merged = {}
    for key in sides[1] | sides[2]:
        was, mine, other = (side.get(key, MISSING) for side in sides)
        merged[key] = peeked(merge_values(f"{name}.{key}", was, mine, other, resolver))
    return seal(ours.model_copy(update={key: value for key, value in merged.items() if value is not MISSING}))
