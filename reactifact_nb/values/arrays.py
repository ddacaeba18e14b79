"""Equality, isolation and sizes of NumPy arrays and pandas objects."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from .shapes import ATOMS

Compare = Callable[[Any, Any], bool]


def same_array(a: Any, b: Any, same: Compare) -> bool:
    if a.shape != b.shape or a.dtype != b.dtype:
        return False
    if a.dtype.hasobject or a.dtype.names or type(a) is not np.ndarray:
        return same(a.tolist(), b.tolist())
    if a.size and (first := a.item(0)) != b.item(0) and first == first:
        return False  # a changed result usually differs from its first item on
    if a.__array_interface__["data"][0] == b.__array_interface__["data"][0] and a.strides == b.strides:
        return True
    equal = a == b
    return bool(equal.all() or (equal | ((a != a) & (b != b))).all())


def freeze_array(array: Any) -> Any:
    """A read-only array with this content. Its memory is a `bytes`, so no flag makes it writable."""
    if array.dtype.hasobject or type(array) is not np.ndarray or not array.nbytes:
        return deepcopy(array)
    owner: Any = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    if isinstance(owner, bytes):
        return array.view()
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


def same_frame(a: Any, b: Any, same: Compare) -> bool:
    if a.shape != b.shape:
        return False
    # The data comes first, since that is where most results differ.
    pairs = chain(
        zip(_data_columns(a), _data_columns(b), strict=True), zip(_levels(a), _levels(b), strict=False)
    )
    return all(_same_column(x, y, same) for x, y in pairs) and same(labels(a), labels(b))


def labels(frame: Any) -> list[Any]:
    """All that describes a frame, series or index besides its `columns`."""
    axes = getattr(frame, "axes", [frame])
    named = [(list(axis.names), str(getattr(axis, "freq", None))) for axis in axes]
    return [named, frame.name if frame.ndim == 1 else None, getattr(frame, "attrs", None)]


def columns(frame: Any) -> Iterator[Any]:
    """The one-dimensional pieces of a frame, series or index: each level of each axis, then the data."""
    return chain(_levels(frame), _data_columns(frame))


def _levels(frame: Any) -> Iterator[Any]:
    for axis in getattr(frame, "axes", [frame]):
        yield from map(axis.get_level_values, range(axis.nlevels))


def _data_columns(frame: Any) -> Iterable[Any]:
    if frame.ndim == 2:
        return (column for _, column in frame.items())
    return [frame] if hasattr(frame, "axes") else []


def _same_column(a: Any, b: Any, same: Compare) -> bool:
    if a.dtype != b.dtype:
        return False
    if hasattr(type(a), "step") and hasattr(type(b), "step"):
        return bool(a.equals(b))  # two range indexes, which need not be written out
    if isinstance(a.dtype, np.dtype):
        return same_array(a.to_numpy(), b.to_numpy(), same)
    if a.dtype.name == "category" and not same_frame(a.dtype.categories, b.dtype.categories, same):
        return False
    return bool(a.array.equals(b.array))


def dtypes_of(frame: Any) -> list[Any]:
    return frame.dtypes.tolist() if frame.ndim == 2 else [frame.dtype]


def mutable_columns(frame: Any) -> list[int]:
    """Positions of the columns whose cells can be mutated in place, which copy-on-write does not guard."""
    return [
        position
        for position, dtype in enumerate(dtypes_of(frame))
        if dtype.type is np.object_
        and not ATOMS.issuperset(map(type, frame.iloc[:, position] if frame.ndim == 2 else frame))
    ]


def frame_bytes(frame: Any) -> int:
    if frame.ndim == 1:
        return int(frame.nbytes + (frame.index.nbytes if hasattr(frame, "axes") else 0))
    return sum(int(piece.nbytes) for piece in [*_data_columns(frame), *frame.axes])


def object_cells(data: Any) -> list[Any]:
    """The cells of an array or a frame that are Python objects, of which `nbytes` counts only the address."""
    pieces = [data] if isinstance(data, np.ndarray) else _data_columns(data)
    return [np.asarray(piece).ravel("K") for piece in pieces if piece.dtype == np.dtype(object)]


def column_content(column: Any) -> bytes | list[Any]:
    """A column as bytes to hash, or as a list where its cells are arbitrary objects."""
    if column.dtype == np.dtype(object) or column.dtype.name == "category":
        return list(column)
    from pandas.util import hash_array

    if isinstance(column.dtype, np.dtype):
        return bytes(column.to_numpy().tobytes())
    return bytes(hash_array(column.array).tobytes())


class FrameSnapshot:
    """Notices a write to a frame or series without reading its cells.

    While a shallow copy lives, pandas gives a column new memory before it writes to it.
    """

    def __init__(self, frame: Any) -> None:
        self._frame, self._shallow_copy = frame, frame.copy(deep=False)
        self._parts = _parts(frame)

    def matches(self) -> bool:
        now = _parts(self._frame)
        return len(now) == len(self._parts) and all(
            a is b or (type(a) is type(b) is _Memory and a == b)
            for a, b in zip(now, self._parts, strict=True)
        )


class _Memory(NamedTuple):
    address: int
    strides: tuple[int, ...]
    dtype: Any


def _parts(frame: Any) -> list[Any]:
    names = (name for axis in frame.axes for name in axis.names)
    own = (frame.name if frame.ndim == 1 else None, *frame.attrs, *frame.attrs.values())
    return [*map(_storage, _data_columns(frame)), *frame.axes, *names, *own]


def _storage(column: Any) -> Any:
    """A column's extension array or, since pandas makes a new view of a NumPy one each time, its memory."""
    values = column.values
    if isinstance(values, np.ndarray):
        return _Memory(values.ctypes.data, values.strides, column.dtype)
    return column.array
