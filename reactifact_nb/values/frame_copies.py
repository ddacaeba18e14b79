"""Copies of frames and Series that share nothing that can be written to.

Copy-on-write alone would not do, as a write to `.array` goes past it. An index refuses such a write.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final, NamedTuple

import numpy as np
import pandas as pd

from .arrays import dtypes_of, freeze_array, mutable_columns

Copier = Callable[[Any], Any]

_NUMBERS: Final = (np.dtype(float), np.dtype(int))
_FEWEST_FROZEN_ROWS: Final = 10_000
_MOST_FROZEN_COLUMNS: Final = 32


def copied(frame: Any) -> Any:
    copy = _with_own_axes(frame.copy(deep=True))
    if copy.ndim == 1:
        return _with_own_categories(copy)
    for position, dtype in enumerate(dtypes_of(copy)):
        if isinstance(dtype, pd.CategoricalDtype):
            copy.isetitem(position, _with_own_categories(copy.iloc[:, position]).array)
    return copy


def viewed(frame: Any) -> Any:
    """A copy that shares a frozen frame's memory. pandas copies a column when it is written to."""
    return _with_own_axes(frame.copy(deep=False))


class Kept(NamedTuple):
    """A stored frame whose cells cannot be mutated, with what was learnt while copying it."""

    frame: Any
    lend: Copier
    nbytes: int | None = None
    firsts: list[Any] | None = None
    """The first cell of each column of numbers, unless it is NaN. Most results that differ do so there."""


def kept(frame: Any) -> Kept | None:
    """None if the frame holds objects that can be mutated."""
    if _is_short_line(frame):
        numbers = (line := frame.copy()).to_numpy()
        return Kept(line, pd.Series.copy, numbers.nbytes, _firsts([numbers]))
    if not (_freezing_pays(frame) and _is_bare(frame) and all(map(_has_frozen_form, dtypes_of(frame)))):
        return None if mutable_columns(frame) else Kept(copied(frame), copied)
    private: Any
    if frame.ndim == 1:
        columns = [_frozen(frame)]
        private = pd.Series(columns[0], frame.index.view(), name=frame.name, copy=False)
    else:
        columns = [_frozen(column) for _, column in frame.items()]
        private = pd.DataFrame(dict(enumerate(columns)), frame.index.view(), copy=False)
        private.columns = frame.columns.view()
    nbytes = sum(piece.nbytes for piece in (*columns, frame.index))
    return Kept(_with_own_axes(private), viewed, nbytes, _firsts(columns))


def _is_short_line(frame: Any) -> bool:
    """Whether it is a Series of numbers, such as a monthly one, of which pandas' own copy is safe."""
    is_short = type(frame) is pd.Series and 0 < len(frame) < _FEWEST_FROZEN_ROWS
    return is_short and frame.dtype in _NUMBERS and _is_read_only(frame.index)


def _firsts(columns: list[Any]) -> list[Any]:
    firsts = (column.item(0) for column in columns if isinstance(column, np.ndarray))
    return [first if first == first else None for first in firsts]


def isolate_frame(frame: Any, isolate: Copier) -> Any:
    """A copy of any frame, Series or index. `isolate` copies the cells that are objects."""
    if not hasattr(frame, "axes"):
        return _with_own_categories(frame.copy(deep=True))
    copy = copied(frame)
    for position in mutable_columns(frame):
        column = copy.iloc[:, position] if frame.ndim == 2 else copy
        cells = np.fromiter(map(isolate, column), object, len(column))
        fresh = type(column)(cells, index=column.index, name=column.name, dtype=object)
        if frame.ndim == 1:
            return fresh
        copy.isetitem(position, fresh)
    return copy


def _is_bare(frame: Any) -> bool:
    return (
        type(frame) in (pd.DataFrame, pd.Series) and not frame.attrs and frame.flags.allows_duplicate_labels
    )


def _freezing_pays(frame: Any) -> bool:
    """Freezing goes column by column, so those must be long and few."""
    return len(frame) >= _FEWEST_FROZEN_ROWS and 0 < frame.size <= _MOST_FROZEN_COLUMNS * len(frame)


def _has_frozen_form(dtype: Any) -> bool:
    return not dtype.hasobject if isinstance(dtype, np.dtype) else _is_arrow(dtype)


def _frozen(column: pd.Series) -> Any:
    """One that a formula has passed on unchanged is frozen already, and so is shared. Arrow's always are."""
    return freeze_array(column.to_numpy()) if isinstance(column.dtype, np.dtype) else column.array.copy()


def _with_own_axes(frame: Any) -> Any:
    """A copy shares its labels, and NumPy can write to most kinds of those."""
    for name, axis in zip(("index", "columns"), frame.axes, strict=False):
        if not _is_read_only(axis):
            setattr(frame, name, _with_own_categories(axis.copy(deep=True)))
    return frame


def _is_read_only(axis: pd.Index) -> bool:
    return type(axis) in (pd.RangeIndex, pd.PeriodIndex) or _is_arrow(axis.dtype)


def _with_own_categories(piece: Any) -> Any:
    """Even a deep copy of a Series or an index shares its categories."""
    if not isinstance(piece.dtype, pd.CategoricalDtype):
        return piece
    return getattr(piece, "cat", piece).rename_categories(piece.dtype.categories.copy(deep=True))


def _is_arrow(dtype: Any) -> bool:
    return getattr(dtype, "storage", "") == "pyarrow"
