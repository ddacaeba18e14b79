"""Equality, isolation and sizes of NumPy arrays and pandas objects."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from functools import partial
from operator import methodcaller
from typing import Any

import numpy as np

from .shapes import ATOMS

Compare = Callable[[Any, Any], bool]

CHEAP_TO_COPY = 2**17
_EVERLASTING = type("Everlasting", (), {})()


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
        and not _start_differently(a, b)
        and same(labels(a), labels(b))
        and all(_same_column(x, y, same) for x, y in zip(columns(a), columns(b), strict=True))
    )


def _blocks(frame: Any) -> Sequence[Any]:
    """Where a frame or series keeps its data. Visiting columns instead costs 20 µs for each."""
    return frame._mgr.blocks if hasattr(frame, "_mgr") else ()


def _start_differently(a: Any, b: Any) -> bool:
    """Whether the first rows already show a difference, as those of a changed result mostly do."""
    for x, y in zip(_blocks(a), _blocks(b), strict=False):
        numbers = type(x.values) is type(y.values) is np.ndarray and x.dtype == y.dtype != np.dtype(object)
        comparable = numbers and (x.ndim == 1 or np.array_equal(x.mgr_locs.as_array, y.mgr_locs.as_array))
        if comparable and not _same_numbers(x.values[..., :8], y.values[..., :8]):
            return True
    return False


def labels(frame: Any) -> list[Any]:
    """All that describes a frame, series or index besides its `columns`."""
    axes = getattr(frame, "axes", [frame])
    named = [(list(axis.names), str(getattr(axis, "freq", None))) for axis in axes]
    return [named, frame.name if frame.ndim == 1 else None, getattr(frame, "attrs", None)]


def columns(frame: Any) -> Iterator[Any]:
    """The one-dimensional pieces of a frame, series or index: each level of each axis, then the data."""
    for axis in getattr(frame, "axes", [frame]):
        yield from map(axis.get_level_values, range(axis.nlevels))
    if frame.ndim == 2:
        yield from (column for _, column in frame.items())
    elif hasattr(frame, "axes"):
        yield frame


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
    if hasattr(frame, "_mgr") and not any(block.is_object for block in _blocks(frame)):
        return []
    dtypes = frame.dtypes if frame.ndim == 2 else [frame.dtype]
    return [
        position
        for position, dtype in enumerate(dtypes)
        if dtype == np.dtype(object)
        and not ATOMS.issuperset(map(type, frame.iloc[:, position] if frame.ndim == 2 else frame))
    ]


def isolate_frame(frame: Any, isolate: Callable[[Any], Any], deep: bool) -> Any:
    copy = frame.copy(deep=deep)
    if not hasattr(frame, "_mgr"):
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
    if mutable_columns(frame):
        return None
    return methodcaller("copy", deep=True) if frame_bytes(frame) <= CHEAP_TO_COPY else copy_on_write


def copy_on_write(frame: Any) -> Any:
    """A copy that shares memory. pandas copies it before a write, except through `.array`, which raises."""
    return protected(frame.copy(deep=False))


def protected(copy: Any) -> Any:
    """Keep a new frame on shared memory from ever writing to it."""
    for block in _blocks(copy):
        if isinstance(block.values, np.ndarray):
            block.values.flags.writeable = False
        else:
            block.values._readonly = True
        # Its last holder would else write in place, and find it read-only.
        holders = block.refs.referenced_blocks
        if len(holders) == 1 or not any(holder() is _EVERLASTING for holder in holders):
            block.refs.add_index_reference(_EVERLASTING)
    return copy


def shell_of(frame: Any, position: int) -> tuple[Callable[[Any], Any], Any]:
    """What makes a column's block for `frame_of`, and its data as pandas keeps it."""
    [block] = _blocks(frame.iloc[:, position : position + 1])
    place = type(block.mgr_locs)(slice(position, position + 1))
    return partial(block.__class__, placement=place, ndim=2), block.values


def frame_of(blocks: Sequence[Any], like: Any) -> Any:
    """A frame with the labels of `like`. The public way checks each block, which takes twice as long."""
    axes = [axis.view() for axis in like._mgr.axes]
    manager = type(like._mgr)(tuple(blocks), axes, verify_integrity=False)
    return like._from_mgr(manager, axes).__finalize__(like)


def frame_bytes(frame: Any) -> int:
    pieces = [*(block.values for block in _blocks(frame)), *getattr(frame, "axes", [frame])]
    return sum(int(piece.nbytes) for piece in pieces)


def object_cells(data: Any) -> list[Any]:
    """The cells of an array or a frame that are Python objects, of which `nbytes` counts only the address."""
    pieces = [data] if isinstance(data, np.ndarray) else [block.values for block in _blocks(data)]
    return [piece.ravel("K") for piece in pieces if isinstance(piece, np.ndarray) and piece.dtype == object]


def column_content(column: Any) -> bytes | list[Any]:
    """A column as bytes to hash, or as a list where its cells are arbitrary objects."""
    if column.dtype == np.dtype(object) or column.dtype.name == "category":
        return list(column)
    from pandas.util import hash_array

    if isinstance(column.dtype, np.dtype):
        return bytes(column.to_numpy().tobytes())
    return bytes(hash_array(column.array).tobytes())


def frame_identity(frame: Any) -> tuple[Any, ...]:
    """The objects that a frame or series consists of. While a shallow copy lives, any write replaces one."""
    manager = frame._mgr  # nothing public tells this without visiting each column
    names = (name for axis in manager.axes for name in axis.names)
    own = (frame.name if frame.ndim == 1 else None, *frame.attrs, *frame.attrs.values())
    blocks = (part for block in manager.blocks for part in (block.values, block.mgr_locs))
    return (*blocks, *manager.axes, *names, *own)
