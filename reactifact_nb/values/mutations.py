"""Notices that a live object was mutated in place, far more cheaply than hashing it again."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from operator import is_
from types import FunctionType
from typing import Any

from .equality import same
from .sealed import isolate
from .shapes import ATOMS, Shape, is_widget, parts, shape_of

_WITHOUT_PARTS = (Shape.ATOM, Shape.ENUM, Shape.CLASS, Shape.NUMPY_SCALAR)


class Imprint:
    """What `value` looked like when this was made.

    Containers are remembered by the identity of their items, and frames by that of their columns.
    """

    def __init__(self, value: Any) -> None:
        self.value = value
        self.mutable = False
        self._by_parts: list[tuple[Callable[[], Sequence[Any]], Sequence[Any]]] = []
        self._by_copy: list[tuple[Any, Any]] = []
        self._frames: list[Any] = []
        self.identities: set[int] = set()
        """The `id` of each object in the value."""
        pending = [value]
        while pending:
            item = pending.pop()
            if type(item) not in ATOMS and id(item) not in self.identities:
                self.identities.add(id(item))
                pending += self._remember(item, shape_of(type(item)))

    def _remember(self, item: Any, shape: Shape) -> Sequence[Any]:
        """Returns the parts that need remembering too."""
        if shape in (Shape.ARRAY, Shape.FRAME):
            from .arrays import FrameSnapshot, mutable_columns

            self.mutable = True
            if hasattr(item, "axes") and not mutable_columns(item):
                self._frames.append(FrameSnapshot(item))
            else:
                self._by_copy.append((item, isolate(item)))
            return ()
        content = parts(item, shape)
        fixed = isinstance(item, tuple | frozenset) or (shape is Shape.OPAQUE and not is_widget(item))
        if shape is Shape.CLASS and content:
            self.mutable = True
            members = vars(item).values()  # a live view, and far quicker than `parts`
            self._by_parts.append((partial(tuple, members), tuple(members)))
        elif not fixed and (content or shape not in _WITHOUT_PARTS):
            self._by_parts.append((partial(parts, item, shape), content))
            self.mutable = self.mutable or not isinstance(item, FunctionType) or bool(vars(item))
        if shape in (Shape.OBJECT, Shape.MODEL, Shape.ENUM):
            return (type(item), *content)
        return () if ATOMS.issuperset(map(type, content)) else content

    def matches(self, value: Any) -> bool:
        """Whether `value` is the very object, untouched. False means only that it may differ."""
        if value is not self.value:
            return False
        for take_apart, before in self._by_parts:
            now = take_apart()
            if len(now) != len(before) or not all(map(is_, now, before)):
                return False
        if self._frames and not all(frame.matches() for frame in self._frames):
            return False
        return not self._by_copy or all(same(item, before) for item, before in self._by_copy)
