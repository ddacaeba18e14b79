"""How two frames differ, cell by cell."""

from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...history.merge import MISSING
from ...values.cell_values import plain
from .row_keys import Key, Positions, positions_in, positions_of, row_id, row_values

Mask: TypeAlias = NDArray[np.bool_]


class CellChange(NamedTuple):
    """A changed cell, or with no `column` a whole row: a dict, or None where it is absent."""

    row: Any
    column: Hashable | None
    before: Any
    after: Any


def differs(one: pd.Series, other: pd.Series) -> Mask:
    """Tell where two columns of one length differ in value. Empty cells equal each other."""
    one, other = one.reset_index(drop=True), other.reset_index(drop=True)
    numeric = one.dtype.kind in "iuf" and other.dtype.kind in "iuf"
    if numeric or (one.dtype == other.dtype and one.dtype != object):
        unequal: Mask = (one != other).to_numpy(bool, na_value=True)
        return unequal & ~(one.isna().to_numpy() & other.isna().to_numpy()) if unequal.any() else unequal
    return np.fromiter(map(cells_differ, one, other), bool, len(one))


def comparable(key: Key, *frames: pd.DataFrame) -> bool:
    """Tell whether each cell of these frames has one name, so that they can be matched up."""
    return all(
        frame.columns.is_unique
        and all(name in frame.columns for name in key)
        and (key or frame.index.is_unique)
        for frame in frames
    )


def changed_cells(base: pd.DataFrame, frame: pd.DataFrame, in_base: Positions) -> dict[Hashable, Mask]:
    """Tell for each column of both frames which rows of `frame` differ from `base`, or are new."""
    kept = np.flatnonzero(in_base >= 0)
    aligned = len(base) == len(frame) and np.array_equal(in_base, np.arange(len(base)))
    changed: dict[Hashable, Mask] = {}
    for name in frame.columns.intersection(base.columns):
        if aligned:
            changed[name] = differs(base[name], frame[name])
        else:
            changed[name] = np.ones(len(frame), bool)
            changed[name][kept] = differs(base[name].take(in_base[kept]), frame[name].take(kept))
    return changed


def absent_from(in_base: Positions, base: pd.DataFrame) -> Positions:
    """Return the rows of `base` that `in_base` never points at."""
    absent = np.ones(len(base), bool)
    absent[in_base[in_base >= 0]] = False
    return np.flatnonzero(absent)


def cell_changes(before: pd.DataFrame, after: pd.DataFrame, key: Key = ()) -> Iterator[CellChange]:
    """List changed cells row by row, and then added and removed rows. Rows match on `key`."""
    in_before = positions_in(before, after, key)
    kept = in_before >= 0
    changed = changed_cells(before, after, in_before)
    for name in after.columns.difference(before.columns, sort=False):
        changed[name] = after[name].notna().to_numpy()
    for name in before.columns.difference(after.columns, sort=False):
        changed[name] = np.append(before[name].notna(), False)[in_before]
    for row in np.flatnonzero(any_of(changed, len(after)) & kept).tolist():
        for column in (column for column, mask in changed.items() if mask[row]):
            old, new = cell(before, in_before[row], column), cell(after, row, column)
            yield CellChange(row_id(after, key, row), column, old, new)
    for row in np.flatnonzero(~kept).tolist():
        yield CellChange(row_id(after, key, row), None, None, row_values(after, row))
    for row in absent_from(in_before, before).tolist():
        yield CellChange(row_id(before, key, row), None, row_values(before, row), None)


def cell(frame: pd.DataFrame, row: int, name: Hashable) -> Any:
    """Return a cell's value, or None if the frame lacks its row (-1) or its column."""
    return plain(frame[name].iat[row]) if row >= 0 and name in frame.columns else None


def held_at(frame: pd.DataFrame, key: Key, places: list[tuple[Any, Hashable | None]]) -> list[Any]:
    """Return the cell at each row and column, or with no column the row. What the frame lacks is MISSING."""
    positions = positions_of(frame, key, [row for row, _ in places])
    return [
        MISSING if row < 0 else row_values(frame, row) if column is None else cell(frame, row, column)
        for row, (_, column) in zip(positions.tolist(), places, strict=True)
    ]


def any_of(masks: dict[Hashable, Mask], length: int) -> Mask:
    """Tell which rows have a cell that is marked."""
    rows: Mask = np.logical_or.reduce([np.zeros(length, bool), *masks.values()])
    return rows


def rows_differ(one: pd.DataFrame, other: pd.DataFrame) -> Mask:
    """Tell which rows of two frames of one length differ in a column that both have."""
    return any_of(changed_cells(one, other, np.arange(len(one))), len(one))


def cells_differ(one: Any, other: Any) -> bool:
    """Tell whether two cells differ in value."""
    one, other = plain(one), plain(other)
    if pd.api.types.is_scalar(one) and pd.api.types.is_scalar(other):
        return isinstance(one, bool) != isinstance(other, bool) or bool(one != other)
    return not pd.Series([one]).equals(pd.Series([other]))
