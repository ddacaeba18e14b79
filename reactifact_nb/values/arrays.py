"""Equality, isolation and sizes of NumPy arrays and pandas objects."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from .shapes import ATOMS

Compare = Callable[[Any, Any], bool]


def same_array(a: Any, b: Any, same: Compare) -> bool:
    if a.shape != b.shape or a.dtype != b.dtype:
        return False
    if a.dtype.hasobject or a.dtype.names or type(a) is not np.ndarray:
        return same(a.tolist(), b.tolist())
    if a.__array_interface__["data"][0] == b.__array_interface__["data"][0] and a.strides == b.strides:
        return True
    # A changed result usually differs from its first items on, which spares comparing the rest.
    return _same_numbers(a.flat[:64], b.flat[:64]) and _same_numbers(a, b)


def _same_numbers(a: Any, b: Any) -> bool:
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
    return (
        a.shape == b.shape
        and same(labels(a), labels(b))
        and all(_same_column(x, y, same) for x, y in zip(columns(a), columns(b), strict=True))
    )


def labels(frame: Any) -> list[Any]:
    """All that describes a frame, series or index besides its `columns`."""
    axes = getattr(frame, "axes", [frame])
    named = [(list(axis.names), str(getattr(axis, "freq", None))) for axis in axes]
    return [named, frame.name if frame.ndim == 1 else None, getattr(frame, "attrs", None)]


def columns(frame: Any) -> Iterator[Any]:
    """The one-dimensional pieces of a frame, series or index: each level of each axis, then the data."""
    for axis in getattr(frame, "axes", [frame]):
        yield from map(axis.get_level_values, range(axis.nlevels))
    yield from _data_columns(frame)


def _data_columns(frame: Any) -> list[Any]:
    if frame.ndim == 2:
        return [column for _, column in frame.items()]
    return [frame] if hasattr(frame, "axes") else []


def _same_column(a: Any, b: Any, same: Compare) -> bool:
    if a.dtype != b.dtype:
        return False
    if hasattr(a, "step") and hasattr(b, "step") and not hasattr(a, "axes"):
        return bool(a.equals(b))  # two range indexes, which need not be written out
    if isinstance(a.dtype, np.dtype):
        return same_array(a.to_numpy(), b.to_numpy(), same)
    if a.dtype.name == "category" and not same_frame(a.dtype.categories, b.dtype.categories, same):
        return False
    return bool(a.array.equals(b.array))


def mutable_columns(frame: Any) -> list[int]:
    """Positions of the columns whose cells can be mutated in place, which copy-on-write does not guard."""
    dtypes = frame.dtypes if frame.ndim == 2 else [frame.dtype]
    return [
        position
        for position, dtype in enumerate(dtypes)
        if dtype == np.dtype(object)
        and not ATOMS.issuperset(map(type, frame.iloc[:, position] if frame.ndim == 2 else frame))
    ]


def isolate_frame(frame: Any, isolate: Callable[[Any], Any]) -> Any:
    copy = _copy_frame(frame)
    if not hasattr(frame, "axes"):
        return copy
    for position in mutable_columns(frame):
        column = frame.iloc[:, position] if frame.ndim == 2 else frame
        cells = np.fromiter(map(isolate, column), object, len(column))
        fresh = type(column)(cells, index=column.index.copy(), name=column.name, dtype=object)
        if frame.ndim == 1:
            return fresh
        copy.isetitem(position, fresh)
    return copy


def frame_copier(frame: Any) -> Callable[[Any], Any] | None:
    """What makes safe copies of `frame`, unless it takes a look at each cell."""
    return None if mutable_columns(frame) else _copy_frame


def _copy_frame(frame: Any) -> Any:
    """A copy of the data and the labels. Copy-on-write would not do: a write to `.array` goes past it."""
    copy = frame.copy(deep=True)
    for name, axis in zip(("index", "columns"), getattr(frame, "axes", ()), strict=False):
        setattr(copy, name, _with_own_categories(axis.copy(deep=True)))
    if copy.ndim == 1:
        return _with_own_categories(copy)
    for position, dtype in enumerate(copy.dtypes):
        if hasattr(dtype, "categories"):
            copy.isetitem(position, _with_own_categories(copy.iloc[:, position]).array)
    return copy


def _with_own_categories(piece: Any) -> Any:
    """Even a deep copy of a series or an index shares its categories."""
    if not hasattr(piece.dtype, "categories"):
        return piece
    return getattr(piece, "cat", piece).rename_categories(piece.dtype.categories.copy(deep=True))


def frame_bytes(frame: Any) -> int:
    return sum(int(piece.nbytes) for piece in [*_data_columns(frame), *getattr(frame, "axes", [frame])])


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
