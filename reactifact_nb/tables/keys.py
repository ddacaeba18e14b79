"""What identifies a row: its key columns or, without any, its label in the index."""

import weakref
from bisect import bisect_left
from collections.abc import Hashable, Sequence
from typing import Any, ClassVar, TypeAlias

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from reactifact_nb.errors import InvalidValue
from reactifact_nb.tables.names import listed, shown
from reactifact_nb.tables.reading import Loaded
from reactifact_nb.tables.reading.cells import Array

Key: TypeAlias = tuple[Hashable, ...]


def plain(value: Any) -> Any:
    """Return a cell as a Python value. Every kind of missing value is None."""
    if value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    return None if isinstance(value, float) and value != value else value


def row_values(frame: pd.DataFrame, position: int) -> dict[Hashable, Any]:
    """Return one row by column. Unlike `iloc`, this keeps each column's type."""
    return {name: plain(frame.iat[position, at]) for at, name in enumerate(frame.columns)}


def is_numbered(frame: pd.DataFrame) -> bool:
    """Tell whether the index merely counts the rows, and so says nothing about which is which."""
    index = frame.index
    return index.name is None and index.equals(pd.RangeIndex(len(index)))


def row_ids(frame: pd.DataFrame, key: Key) -> pd.Index:
    """Return what identifies each row."""
    if len(key) > 1:
        return pd.MultiIndex.from_frame(frame[list(key)])
    return pd.Index(frame[key[0]]) if key else frame.index


def row_id(frame: pd.DataFrame, key: Key, position: int) -> Any:
    """Return what identifies one row: a value, or a tuple for a key of several columns."""
    parts = tuple(plain(frame[name].iat[position]) for name in key)
    return parts if len(parts) > 1 else parts[0] if parts else plain(frame.index[position])


def find_row(frame: pd.DataFrame, key: Key, row: Any) -> int | None:
    """Return the position of a row."""
    if not key:
        position = frame.index.get_loc(row) if row in frame.index else None
        return int(position) if isinstance(position, int | np.integer) else None
    parts = row if len(key) > 1 else (row,)
    if not isinstance(parts, tuple) or len(parts) != len(key):
        return None
    if len(key) == 1 and isinstance(row, str) and _is_arrow_text(column := frame[key[0]]):
        return _TextFinder.of(column).find(row)
    if not all(map(pd.api.types.is_scalar, parts)):
        return None
    hits = [
        (frame[name] == (pd.Timestamp(part) if hasattr(part, "year") else part)).to_numpy(
            bool, na_value=False
        )
        for name, part in zip(key, parts, strict=True)
    ]
    positions = np.flatnonzero(np.logical_and.reduce(hits))
    return int(positions[0]) if len(positions) else None


def check_key(table: Loaded, key: Key) -> None:
    """Refuse a key that leaves a row without a name, or gives two rows the same one."""
    frame = table.frame
    for name in key:
        if (empty := frame[name].isna()).any():
            raise InvalidValue(
                f"{table.place(int(empty.argmax()))}, column {name!r}: the key is empty. "
                "Fill it in, or choose another key=."
            )
    if not key or _ascends(frame[key[0]]):
        return
    if (repeated := frame.duplicated(list(key))).any():
        second = int(repeated.argmax())
        twin = row_id(frame, key, second)
        first = find_row(frame, key, twin) or 0
        raise InvalidValue(
            f"{table.origin}: rows {table.rows[first]} and {table.rows[second]} both have "
            f"{shown(twin)} as {listed(key)}. Correct one, or add a column to key=."
        )


def as_key(key: Hashable | Sequence[Hashable] | None) -> Key:
    """Return a user's `key=` as a tuple of names."""
    return () if key is None else tuple(key) if isinstance(key, list | tuple) else (key,)


class _TextFinder:
    """Finds rows by a text key: by scanning, then by bisection. A hash table would outweigh the data."""

    _SCANS_THAT_A_SORT_COSTS = 20
    _by_column: ClassVar[dict[int, "_TextFinder"]] = {}

    def __init__(self, texts: Array) -> None:
        self._texts = weakref.ref(texts)
        self._scans = 0
        self._order: Any = None

    @classmethod
    def of(cls, column: pd.Series) -> "_TextFinder":
        """Arrow's arrays never change, so all versions that share a key column share its finder."""
        texts = column.array.__arrow_array__()
        if id(texts) not in cls._by_column:
            cls._by_column[id(texts)] = cls(texts)
            weakref.finalize(texts, cls._by_column.pop, id(texts))
        return cls._by_column[id(texts)]

    def find(self, text: str) -> int | None:
        texts: Array = self._texts()
        self._scans += 1
        if self._scans <= self._SCANS_THAT_A_SORT_COSTS or texts.null_count:
            found: int = pc.index(texts, text).as_py()
            return found if found >= 0 else None
        if self._order is None:
            self._order = memoryview(pc.sort_indices(texts).to_numpy())
        at = bisect_left(self._order, text, key=lambda row: texts[row].as_py())
        return next((row for row in self._order[at : at + 1] if texts[row].as_py() == text), None)


def _is_arrow_text(column: pd.Series) -> bool:
    return isinstance(column.array, pd.arrays.ArrowStringArray)


def _ascends(column: pd.Series) -> bool:
    """Prove the usual key unique without hashing it."""
    if not _is_arrow_text(column) and column.dtype.kind not in "iuM":
        return False
    return bool((column.array[1:] > column.array[:-1]).all())
