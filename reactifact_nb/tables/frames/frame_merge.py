"""Three-way merge of frames, cell by cell. Conflicts are data, and nothing here decides one."""

from collections.abc import Hashable
from typing import Any, Final, NamedTuple

import numpy as np
import pandas as pd

from ...errors import InvalidValue
from .frame_diff import Mask, absent_from, any_of, cell, changed_cells, differs, rows_differ
from .row_keys import Key, Positions, goes_by_position, is_numbered, positions_in, row_id, row_values

UNMATCHED: Final = "its rows can't be matched with the new ones"
MOVED: Final = "rows moved, and without key= they can't be found again"
BOTH_ADDED: Final = "both sides added rows, and without key= they can't be told apart"


class Misfit(InvalidValue):
    """Two tables can't be put together cell by cell. The message says why."""


class CellConflict(NamedTuple):
    """A cell that both sides changed, or with no `column` a row that one changed and one deleted.

    A row's values are dicts, or None where it is deleted.
    """

    row: Any
    column: Hashable | None
    base: Any
    ours: Any
    theirs: Any


class Merged(NamedTuple):
    """Both sides' changes together. Where they conflict, `frame` is as ours has it."""

    frame: pd.DataFrame
    conflicts: list[CellConflict]


def merge_cells(base: pd.DataFrame, ours: pd.DataFrame, theirs: pd.DataFrame, key: Key = ()) -> Merged:
    """Bring their changes into our frame, which keeps its order. Rows match on `key`."""
    mine, other = _Side(base, ours, key), _Side(base, theirs, key)
    in_ours = positions_in(ours, theirs, key)
    conflicts = [
        CellConflict(row_id(base, key, at), None, row_values(base, at), mine.row(at), other.row(at))
        for at in np.flatnonzero((mine.deleted & other.edited) | (mine.edited & other.deleted)).tolist()
    ]
    gone = np.append(other.deleted & ~mine.edited, False)[mine.in_base]
    kept = np.flatnonzero(~gone)
    added = np.flatnonzero((other.in_base < 0) & (in_ours < 0))

    def conflict(name: Hashable, our_row: int, their_row: int) -> CellConflict:
        in_base = other.in_base[their_row] if their_row >= 0 else mine.in_base[our_row]
        row = row_id(theirs, key, their_row) if their_row >= 0 else row_id(ours, key, our_row)
        values = cell(base, in_base, name), cell(ours, our_row, name), cell(theirs, their_row, name)
        return CellConflict(row, name, *values)

    columns = {}
    for name in ours.columns.union(theirs.columns, sort=False):
        if name in base.columns and name not in ours.columns:
            conflicts += [conflict(name, -1, at) for at in other.changes(name).tolist()]
            continue
        if name in base.columns and name not in theirs.columns:
            if not len(mine.changes(name)):
                continue
            conflicts += [conflict(name, at, -1) for at in mine.changes(name).tolist()]
        our_column, their_column = column_or_empty(ours, name, theirs), column_or_empty(theirs, name, ours)
        offered = other.changes(name)
        offered = offered[in_ours[offered] >= 0]
        offered = offered[differs(our_column.take(in_ours[offered]), their_column.take(offered))]
        clash = np.isin(in_ours[offered], mine.changes(name))
        conflicts += [conflict(name, in_ours[at], at) for at in offered[clash].tolist()]
        taken = offered[~clash]
        columns[name] = spliced(our_column, kept, in_ours[taken], their_column.take(np.append(taken, added)))

    frame = pd.DataFrame(columns, index=pd.RangeIndex(len(kept) + len(added)), copy=False)
    frame.columns.names = ours.columns.names
    if not is_numbered(ours):
        frame.index = ours.index.take(kept).append(theirs.index.take(added))
    return Merged(frame, conflicts)


def rows_moved(base: pd.DataFrame, side: pd.DataFrame) -> bool:
    """Tell whether numbered rows were sorted, inserted or deleted, so that row n is another one."""
    if not is_numbered(base) or not is_numbered(side):
        return False
    shared = min(len(base), len(side))
    changed = changed_cells(base.iloc[:shared], side.iloc[:shared], np.arange(shared))
    edited = np.flatnonzero(any_of(changed, shared))
    if len(base) != len(side):
        return len(edited) > 0
    if not len(edited):
        return False
    if any(_names_moved(base[name], side[name][mask]) for name, mask in changed.items() if mask.any()):
        return True
    before, after = (frame[list(changed)].take(edited).astype(str) for frame in (base, side))
    return bool(pd.MultiIndex.from_frame(after).isin(pd.MultiIndex.from_frame(before)).any())


def added_differently(base: pd.DataFrame, ours: pd.DataFrame, theirs: pd.DataFrame) -> bool:
    """Tell whether the two sides gave the next numbers to different rows."""
    mine, other = (side.iloc[len(base) : min(len(ours), len(theirs))] for side in (ours, theirs))
    if not len(mine) or not all(map(is_numbered, (base, ours, theirs))):
        return False
    return bool(rows_differ(mine, other).any())


def _names_moved(before: pd.Series, new: pd.Series) -> bool:
    """Tell whether a text that named one row is now in another, whatever else changed in it."""
    return isinstance(before.dtype, pd.StringDtype) and bool(new.isin(before).any()) and before.is_unique


class _Side:
    """What one side did to the base."""

    def __init__(self, base: pd.DataFrame, frame: pd.DataFrame, key: Key) -> None:
        self.frame = frame
        self.in_base = positions_in(base, frame, key)
        self._changed = changed_cells(base, frame, self.in_base)
        self.deleted: Mask = np.zeros(len(base), bool)
        self.deleted[absent_from(self.in_base, base)] = True
        self.edited: Mask = np.zeros(len(base), bool)
        self.edited[self.in_base[any_of(self._changed, len(frame)) & (self.in_base >= 0)]] = True
        self._from_base = np.full(len(base) + 1, -1)
        self._from_base[self.in_base] = np.arange(len(frame))

    def changes(self, name: Hashable) -> Positions:
        """Return the rows in which this side set the column's cell."""
        if name in self._changed:
            return np.flatnonzero(self._changed[name])
        return np.flatnonzero(self.frame[name].notna() if name in self.frame.columns else [])

    def row(self, in_base: int) -> dict[Hashable, Any] | None:
        """Return this side's form of a row of the base."""
        return None if self.deleted[in_base] else row_values(self.frame, self._from_base[in_base])


def column_or_empty(frame: pd.DataFrame, name: Hashable, other: pd.DataFrame) -> pd.Series:
    """Return a column or, if only the other frame has it, an empty one of its kind."""
    if name in frame.columns:
        return frame[name].reset_index(drop=True)
    return other[name].iloc[:0].reset_index(drop=True).reindex(range(len(frame)))


def spliced(column: pd.Series, kept: Positions, replaced: Positions, incoming: pd.Series) -> pd.Series:
    """Return the kept rows, with `incoming` in the replaced ones and its remainder after them."""
    if incoming.empty and len(kept) == len(column):
        return column
    source = np.arange(len(column))
    source[replaced] = len(column) + np.arange(len(replaced))
    appended = len(column) + np.arange(len(replaced), len(incoming))
    order = np.concatenate([source[kept], appended])
    if (order >= len(column)).all() and len(order):  # none of ours is left to widen the type
        return incoming.take(order - len(column)).reset_index(drop=True)
    joined = pd.concat([column, incoming]) if len(incoming) else column
    return joined.take(order).reset_index(drop=True)


def in_their_order(
    merged: pd.DataFrame, base: pd.DataFrame, ours: pd.DataFrame, theirs: pd.DataFrame, key: Key
) -> pd.DataFrame:
    """Order rows and columns as they did, unless we changed the order too. What only we have goes last."""
    if ours.columns.equals(base.columns) and not merged.columns.equals(theirs.columns):
        shared = [name for name in theirs.columns if name in merged.columns]
        merged = merged[[*shared, *(name for name in merged.columns if name not in theirs.columns)]]
    if goes_by_position(ours, key):
        return merged
    in_base = positions_in(base, ours, key)
    if not _ascend(in_base[in_base >= 0]) or _ascend(_new_last(positions_in(base, theirs, key), len(base))):
        return merged
    return in_order_of(merged, positions_in(theirs, merged, key), len(theirs))


def in_order_of(frame: pd.DataFrame, positions: Positions, length: int) -> pd.DataFrame:
    """Order rows by their positions in a frame of this length. Those that it lacks (-1) go last."""
    ordered = frame.take(np.argsort(_new_last(positions, length), kind="stable"))
    return ordered.reset_index(drop=True) if is_numbered(frame) else ordered


def _new_last(positions: Any, length: int) -> Any:
    return np.where(positions < 0, length, positions)


def _ascend(positions: Any) -> bool:
    return bool((np.diff(positions) >= 0).all())
