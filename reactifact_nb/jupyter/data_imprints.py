"""Notices writes to a watched frame or array, and spares the look after a cell that cannot get at it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple
from weakref import WeakSet

from ..values.contents import data_in, objects_in
from ..values.equality import same
from ..values.mutations import Imprint
from ..values.sealed import isolate
from ..values.shapes import Shape, shape_of

DATA = (Shape.FRAME, Shape.ARRAY)


class Access(NamedTuple):
    """What some statements could get at."""

    objects: set[int]
    """The `id` of each object, and of what owns the memory of each array."""
    is_partial: bool
    """Whether they may get at more, as through an object of another library."""
    may_write_raw: bool
    """Whether they may write to the arrays behind any frame, which copy-on-write does not notice."""


class DataImprint(Imprint):
    def __init__(self, value: Any) -> None:
        super().__init__(value)
        has_parts = self.mutable and (len(self.identities) > 1 or shape_of(type(value)) in DATA)
        objects = list(objects_in(value, data_in)) if has_parts else []
        data = [each for each in objects if shape_of(type(each)) in DATA]
        self._ways_in = {*map(id, objects), *map(id, map(owner_of, _arrays_in(data)))} if data else set()
        self._copies = [(each, isolate(each)) for each in data if shape_of(type(each)) is Shape.FRAME]
        self._needs_look, self._needs_comparing = not data, False
        if data:
            with_data.add(self)

    def note(self, access: Access) -> None:
        self._needs_comparing |= access.may_write_raw or not self._ways_in.isdisjoint(access.objects)
        self._needs_look |= access.is_partial or self._needs_comparing

    def matches(self, value: Any, only_if_accessed: bool = False) -> bool:
        """A read always takes the quick look, since a thread or a callback may have written too."""
        if only_if_accessed and not self._needs_look:
            return value is self.value
        self._needs_look = True  # until it is found as it was
        if not super().matches(value):
            return False
        if self._needs_comparing and not all(same(frame, copy) for frame, copy in self._copies):
            return False
        self._needs_look, self._needs_comparing = not self._ways_in, False
        return True


with_data: WeakSet[DataImprint] = WeakSet()


def owner_of(array: Any) -> Any:
    """What an array shares with all views of its memory."""
    while getattr(array, "base", None) is not None:
        array = array.base
    return array


def _arrays_in(data: Iterable[Any]) -> Iterator[Any]:
    for each in data:
        if shape_of(type(each)) is Shape.ARRAY:
            yield each
        elif each.ndim == 2:
            yield from (column.values for _, column in each.items())
        else:
            yield each.values
