"""What identifies a row (its key columns or else its label in the index), and how it is found by that."""

from bisect import bisect_left
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from ...values.cell_values import plain

Key: TypeAlias = tuple[Hashable, ...]
Positions: TypeAlias = NDArray[np.intp]

_FEW_ROWS = 1_000
_SCANS_THAT_AN_INDEX_COSTS = 20


def row_values(frame: pd.DataFrame, position: int) -> dict[Hashable, Any]:
    """Return one row by column. Unlike `iloc`, this keeps each column's type."""
    return {name: plain(frame.iat[position, at]) for at, name in enumerate(frame.columns)}


def is_numbered(frame: pd.DataFrame) -> bool:
    """Tell whether the index merely counts the rows, and so says nothing about which is which."""
    index = frame.index
    return index.name is None and index.equals(pd.RangeIndex(len(index)))


def goes_by_position(frame: pd.DataFrame, key: Key) -> bool:
    """Tell whether a row has no name but its number, which passes to another row when rows move."""
    return not key and is_numbered(frame)


def row_ids(frame: pd.DataFrame, key: Key) -> pd.Index:
    """Return what identifies each row."""
    if len(key) > 1:
        return pd.MultiIndex.from_frame(frame[list(key)])
    return pd.Index(frame[key[0]]) if key else frame.index


def as_id(parts: Sequence[Any]) -> Any:
    """Return what a row with these key cells goes by: a value, or a tuple for a key of several columns."""
    return tuple(parts) if len(parts) > 1 else parts[0]


def row_id(frame: pd.DataFrame, key: Key, position: int) -> Any:
    """Return what identifies one row."""
    return as_id([plain(frame[name].iat[position]) for name in key] or [plain(frame.index[position])])


def ids_at(frame: pd.DataFrame, key: Key, positions: Sequence[int] | Positions) -> list[Any]:
    """Return what identifies the rows at these positions."""
    if len(positions) < 2:
        return [row_id(frame, key, at) for at in positions]
    return row_ids(frame.take(positions), key).tolist()


def keys_frame(rows: list[Any], key: Key, like: pd.DataFrame | None = None) -> pd.DataFrame:
    """Return the key columns of rows that go by these ids, with the dtypes of `like` if they fit."""
    keys = pd.DataFrame(rows if len(key) > 1 else {key[0]: rows}, columns=list(key))
    return keys if like is None else keys.astype(like[list(key)].dtypes.to_dict(), errors="ignore")


def positions_in(target: pd.DataFrame, frame: pd.DataFrame, key: Key) -> Positions:
    """Return where each row of `frame` is in `target`, or -1."""
    theirs, ours = row_ids(target, key), row_ids(frame, key)
    return np.arange(len(frame)) if theirs.equals(ours) else theirs.get_indexer(ours)


def positions_of(frame: pd.DataFrame, key: Key, rows: list[Any] | NDArray[Any]) -> Positions:
    """Return where the rows with these ids are, or -1."""
    if not len(rows):
        return np.arange(0)
    ids = row_ids(frame, key).to_flat_index()
    wanted = pd.Index(rows, dtype=object, tupleize_cols=False).infer_objects()
    if isinstance(ids, pd.DatetimeIndex) and wanted.inferred_type == "date":
        wanted = pd.DatetimeIndex(wanted)
    if len(wanted) > _FEW_ROWS or not isinstance(ids.dtype, pd.StringDtype):
        return ids.get_indexer(wanted)
    hits = np.flatnonzero(ids.isin(wanted))  # far quicker than hashing every text
    found: Positions = np.append(hits, -1)[ids.take(hits).get_indexer(wanted)]
    return found


def find_row(frame: pd.DataFrame, key: Key, row: Any) -> int | None:
    """Return the position of a row."""
    if not key:
        position = frame.index.get_loc(row) if row in frame.index else None
        return int(position) if isinstance(position, int | np.integer) else None
    parts = row if len(key) > 1 else (row,)
    if not isinstance(parts, tuple) or len(parts) != len(key):
        return None
    if not all(map(pd.api.types.is_scalar, parts)):
        return None
    wanted = (pd.Timestamp(part) if hasattr(part, "year") else part for part in parts)
    hits = [frame[name] == part for name, part in zip(key, wanted, strict=True)]
    positions = np.flatnonzero(np.logical_and.reduce([hit.to_numpy(bool, na_value=False) for hit in hits]))
    return int(positions[0]) if len(positions) else None


def as_key(key: Hashable | Sequence[Hashable] | None) -> Key:
    """Return a user's `key=` as a tuple of names."""
    return () if key is None else tuple(key) if isinstance(key, list | tuple) else (key,)


class RowFinder:
    """Finds rows by scanning and then, where keys are texts or whole numbers, by their sorted hashes.

    A dict of the keys would outweigh the table.
    """

    def __init__(self, frame: pd.DataFrame, key: Key) -> None:
        self._keys, self.key = frame[list(key)], key
        self._types = [_hashed_as(frame[name]) for name in key]
        self._scans = 0

    def find(self, row: Any) -> int | None:
        """Return the position of a row."""
        parts = row if len(self.key) > 1 and isinstance(row, tuple) else (row,)
        if self._scans < _SCANS_THAT_AN_INDEX_COSTS or [*map(type, parts)] != self._types:
            self._scans += 1
            return find_row(self._keys, self.key, row)
        columns, hashes, positions = self._index
        at = bisect_left(hashes, wanted := hash(parts))
        while at < len(hashes) and hashes[at] == wanted:
            if parts == tuple([column[positions[at]].as_py() for column in columns]):
                return positions[at]
            at += 1
        return None

    @cached_property
    def _index(self) -> tuple[list[pa.Array], memoryview, memoryview]:
        columns = [column for _, column in self._keys.items()]
        rows = zip(*(column.tolist() for column in columns), strict=True)
        hashes = np.fromiter(map(hash, rows), np.int64, len(self._keys))
        order = hashes.argsort()
        return list(map(pa.array, columns)), hashes[order].data, order.data


def _hashed_as(column: pd.Series) -> type | None:
    return str if isinstance(column.dtype, pd.StringDtype) else int if column.dtype.kind in "iu" else None
