"""A small change to a frame, which history keeps in place of a whole copy."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .row_keys import Positions, is_numbered


class Patch(NamedTuple):
    """The steps of a change, in the order in which they apply. Rows and columns go by position."""

    dtypes: tuple[tuple[int, str], ...] = ()  # columns that widen to hold their new values
    added: tuple[Hashable, ...] = ()  # the labels of new last rows; `cells` fills all of each
    cells: tuple[tuple[int, int, Any], ...] = ()  # row, column, value
    dropped: tuple[int, ...] = ()  # in ascending order

    def by_column(self) -> dict[int, dict[int, Any]]:
        """Return the cells' values by column, and then by row."""
        columns: dict[int, dict[int, Any]] = {}
        for row, at, value in self.cells:
            columns.setdefault(at, {})[row] = value
        return columns

    def place_of(self, row: int) -> int | None:
        """Return where a row is afterwards, or None if it is dropped."""
        above = bisect_left(self.dropped, row)
        return None if self.dropped[above : above + 1] == (row,) else row - above

    def places(self, length: int) -> Positions:
        """Return where each of the first rows is afterwards, or -1."""
        is_kept = ~np.isin(np.arange(length), self.dropped)
        return np.where(is_kept, np.cumsum(is_kept) - 1, -1)


def patched(frame: pd.DataFrame, patch: Patch) -> pd.DataFrame:
    """Apply a patch. The result shares the columns that don't change."""
    result = frame.copy(deep=False)  # pandas then copies each column that is written to
    for at, dtype in patch.dtypes:
        result = result.astype({result.columns[at]: dtype})
    by_column = patch.by_column()
    if patch.added:
        result = _extended(result, patch.added, by_column)
    for at, values in by_column.items():
        if len(values) == 1:
            [(row, value)] = values.items()
            result.iat[row, at] = value
        elif values:
            cells = pd.Series(list(values.values()), dtype=result.dtypes.iloc[at])
            result.iloc[list(values), at] = cells.array
    if patch.dropped:
        result = result.take(np.delete(np.arange(len(result)), patch.dropped))
    if (patch.added or patch.dropped) and is_numbered(frame):
        result.index = pd.RangeIndex(len(result))
    return result


def place_before(dropped: Sequence[int], row: int) -> int:
    """Return where a row was before these others, in ascending order, were dropped."""
    return row + bisect_right(range(len(dropped)), row, key=lambda at: dropped[at] - at)


def unshifted(patches: Iterable[Patch]) -> Iterator[Patch]:
    """Give successive patches the positions that their rows would have, had none been dropped."""
    dropped: list[int] = []
    undropped = partial(place_before, dropped)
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
