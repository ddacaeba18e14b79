"""A small change to a frame, which history keeps in place of a whole copy."""

from bisect import bisect_right, insort
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from .row_keys import is_numbered

_PARTS, _LEAST_PART = 16, 1_000
_TEXT = pa.large_string()


class Patch(NamedTuple):
    """The steps of a change, in the order in which they apply. Rows and columns go by position."""

    dtypes: tuple[tuple[int, str], ...] = ()  # columns that widen to hold their new values
    added: tuple[Hashable, ...] = ()  # the labels of new last rows; `cells` fills all of each
    cells: tuple[tuple[int, int, Any], ...] = ()  # row, column, value
    dropped: tuple[int, ...] = ()

    def by_column(self) -> dict[int, dict[int, Any]]:
        """Return the cells' values by column, and then by row."""
        columns: dict[int, dict[int, Any]] = {}
        for row, at, value in self.cells:
            columns.setdefault(at, {})[row] = value
        return columns


def patched(frame: pd.DataFrame, patch: Patch) -> pd.DataFrame:
    """Apply a patch. The result shares the columns that don't change."""
    result = frame.copy(deep=False)
    for at, dtype in patch.dtypes:
        result = result.astype({result.columns[at]: dtype})
    by_column = patch.by_column()
    if patch.added:
        result = _extended(result, patch.added, by_column)
    for at, values in by_column.items():
        if values:
            column = result.iloc[:, at]
            array = _with_values(_array_of(column), values)
            result.isetitem(at, pd.Series(array, column.index, column.dtype, copy=False))  # type: ignore[arg-type]
    if patch.dropped:
        result = result.take(np.delete(np.arange(len(result)), patch.dropped))
    if (patch.added or patch.dropped) and is_numbered(frame):
        result.index = pd.RangeIndex(len(result))
    return result


def unshifted(patches: Iterable[Patch]) -> Iterator[Patch]:
    """Give successive patches the positions that their rows would have, had none been dropped."""
    dropped: list[int] = []

    def undropped(row: int) -> int:
        return row + bisect_right(range(len(dropped)), row, key=lambda at: dropped[at] - at)

    for patch in patches:
        if dropped:
            cells = tuple((undropped(row), at, value) for row, at, value in patch.cells)
            patch = patch._replace(cells=cells, dropped=tuple(map(undropped, patch.dropped)))
        for row in patch.dropped:
            insort(dropped, row)
        yield patch


def composed(patches: Iterable[Patch]) -> Patch:
    """Join successive patches into one, so that an old version is rebuilt in a single pass."""
    dtypes: list[tuple[int, str]] = []
    added: list[Hashable] = []
    cells: dict[tuple[int, int], Any] = {}
    dropped: list[int] = []
    for patch in unshifted(patches):
        dtypes += patch.dtypes
        added += patch.added
        cells.update(((row, at), value) for row, at, value in patch.cells)
        dropped += patch.dropped
    listed = tuple((row, at, value) for (row, at), value in cells.items())
    return Patch(tuple(dtypes), tuple(added), listed, tuple(sorted(dropped)))


def _extended(
    frame: pd.DataFrame, labels: tuple[Hashable, ...], by_column: dict[int, dict[int, Any]]
) -> pd.DataFrame:
    """Add rows, taking their cells out of `by_column`."""
    rows = range(len(frame), len(frame) + len(labels))
    columns = {
        name: pd.Series([by_column[at].pop(row) for row in rows], dtype=dtype)
        for at, (name, dtype) in enumerate(frame.dtypes.items())
    }
    tail = pd.DataFrame(columns).set_axis(frame.columns, axis=1)
    tail.index = pd.Index(labels).set_names(frame.index.names)
    return pd.concat([frame, tail], ignore_index=is_numbered(frame))


def _array_of(column: pd.Series) -> Any:
    """Return a column's values, in a NumPy array if they are plain numbers or flags."""
    is_plain = isinstance(column.dtype, np.dtype) and column.dtype.kind not in "mMO"
    return column.to_numpy() if is_plain else column.array


def _with_values(array: Any, values: dict[int, Any]) -> Any:
    """Return a column's array with these values at these positions."""
    if len(values) == 1 and isinstance(array, pd.arrays.ArrowStringArray):
        [(row, value)] = values.items()
        return type(array)(_spliced(array.__arrow_array__(), row, value), dtype=array.dtype)  # type: ignore[call-arg]
    result = array.copy()
    if isinstance(array, np.ndarray):
        for row, value in values.items():
            result[row] = value
    else:
        result[list(values)] = pd.Series(list(values.values()), dtype=array.dtype).array
    return result


def _spliced(text: pa.ChunkedArray, row: int, value: str | None) -> pa.ChunkedArray:
    """Put one cell in, and copy only the part of the column that it is in."""
    parts, at, size = text.chunks, 0, max(len(text) // _PARTS, _LEAST_PART)
    while row >= (length := len(parts[at])):
        row, at = row - length, at + 1
    if length > size:
        parts[at : at + 1] = [parts[at].slice(start, size) for start in range(0, length, size)]
        row, at = row % size, at + row // size
    parts[at] = pa.concat_arrays(
        [parts[at].slice(0, row), pa.array([value], _TEXT), parts[at].slice(row + 1)]
    )
    return pa.chunked_array(parts, _TEXT)
