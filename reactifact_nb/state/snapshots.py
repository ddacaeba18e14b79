"""Notices that a live object was mutated in place, far more cheaply than hashing it again."""

from __future__ import annotations

from operator import is_
from types import FunctionType
from typing import Any

from .equality import same
from .shapes import ATOMS, Shape, parts, shape_of


class Snapshot:
    """What `value` looked like when this was made.

    Containers are remembered by the identity of their items, and frames by a shallow copy, which
    makes pandas give the original new memory on its next write.
    """

    def __init__(self, value: Any) -> None:
        self.value = value
        self._composites: list[tuple[Any, Shape, Any]] = []
        self._blocks: list[tuple[Any, Any]] = []
        self.mutable = False
        seen: set[int] = set()
        pending = [value]
        while pending:
            item = pending.pop()
            if type(item) not in ATOMS and id(item) not in seen:
                seen.add(id(item))
                pending += self._remember(item, shape_of(type(item)))

    def _remember(self, item: Any, shape: Shape) -> Any:
        if shape in (Shape.ARRAY, Shape.FRAME):
            from .values import isolate

            self._blocks.append((item, isolate(item)))
            self.mutable = True
            return ()
        content = parts(item, shape)
        fixed = isinstance(item, tuple | frozenset) or shape is Shape.OPAQUE
        if not fixed and (content or shape not in (Shape.ATOM, Shape.ENUM, Shape.CLASS, Shape.NUMPY_SCALAR)):
            self._composites.append((item, shape, content))
            self.mutable = self.mutable or not isinstance(item, FunctionType)
        if shape is Shape.OBJECT:
            return (type(item), *content)
        return () if ATOMS.issuperset(map(type, content)) else content

    def matches(self, value: Any) -> bool:
        """Whether `value` is the very object, untouched. False means only that it may differ."""
        if value is not self.value:
            return False
        for item, shape, before in self._composites:
            now = parts(item, shape)
            if len(now) != len(before) or not all(map(is_, now, before)):
                return False
        return all(same(item, before) for item, before in self._blocks)
