"""A list and a mapping whose every past state is kept, at a cost that grows only with what is added."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Mapping
from typing import Any, Final, TypeVar

from .sealed import Sealed

K = TypeVar("K")
V = TypeVar("V")

_SMALLEST_LAYER: Final = 16


class Extended(Sealed):
    """A list that is kept as what it adds to an earlier one."""

    def __init__(self, start: Sealed, added: Sealed) -> None:
        super().__init__(None)
        self.start, self.added = start, added
        self._available = False

    def peek(self) -> list[Any]:
        pieces, box = [], self.start
        while isinstance(box, Extended):
            pieces.append(box.added)
            box = box.start
        return [entry for piece in (box, *reversed(pieces), self.added) for entry in piece.peek()]

    @property
    def dropped(self) -> bool:  # type: ignore[override]
        """A piece from a file cannot be had until its classes are defined."""
        box: Sealed = self
        while isinstance(box, Extended) and not box._available:
            if box.added.dropped:
                return True
            box = box.start
        self._available = isinstance(box, Extended) or not box.dropped
        return not self._available

    def held_code(self) -> tuple[Any, ...]:
        if self._code is None and (known := self.start._code) is not None:
            self._code = tuple(dict.fromkeys(known + self.added.held_code()))
        return super().held_code()

    def same(self, other: Sealed) -> bool:
        is_next = isinstance(other, Extended) and other.start is self
        return not is_next and super().same(other)

    def __reduce__(self) -> Any:
        return Sealed, (self.peek(),)  # piece by piece, pickling would recurse as deep as the list is long


def grew_from(box: Sealed, start: Sealed) -> bool:
    while box is not start and isinstance(box, Extended):
        box = box.start
    return box is start


def layers_of(mapping: Mapping[K, V]) -> list[Any]:
    """The dicts that a mapping consists of, newest first."""
    return mapping.maps if isinstance(mapping, ChainMap) else [mapping]


def updated(mapping: Mapping[K, V], changes: dict[K, V]) -> Mapping[K, V]:
    """`mapping | changes`, sharing most of `mapping`. Each layer is over twice the size of the one on it."""
    layers = layers_of(mapping).copy()
    while layers and len(layers[0]) <= max(2 * len(changes), _SMALLEST_LAYER):
        changes = layers.pop(0) | changes
    return ChainMap(changes, *layers) if layers else changes
