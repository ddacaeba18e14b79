"""Merges two versions of a table: rows are followed through edits of their keys, and conflicts decided."""

from typing import Any

import numpy as np
import pandas as pd

from ...history.merge import MISSING, Resolver
from ..editing.editor import Editor
from ..frames.column_names import cell_id, shown
from ..frames.frame_merge import (
    BOTH_ADDED,
    MOVED,
    CellConflict,
    Misfit,
    added_differently,
    in_their_order,
    merge_cells,
    rows_moved,
)
from ..frames.patch import patched
from ..frames.row_keys import Key, is_numbered, positions_in, row_ids, row_values
from .descent import FormerKeys, renamed_rows


def decided_merge(name: str, sides: list[pd.DataFrame], key: Key, resolver: Resolver) -> pd.DataFrame:
    """Merge the base, our frame and theirs, or raise `Misfit`."""
    was, ours, theirs = sides
    if not key and (rows_moved(was, ours) or rows_moved(was, theirs)):
        raise Misfit(MOVED)
    if not key and added_differently(was, ours, theirs):
        raise Misfit(BOTH_ADDED)
    frame, conflicts = merge_cells(was, ours, theirs, key)
    if resolver.prefer == "ours":  # a column that we removed stays removed
        conflicts = [one for one in conflicts if one.column is None or one.column in ours.columns]
    shared = {None, *ours.columns.intersection(theirs.columns)}
    if lost := [one.column for one in conflicts if one.column not in shared]:
        raise Misfit(f"the edited column {lost[0]!r} is gone")
    frame = _decided(Editor(name, frame, key), conflicts, resolver)
    return in_their_order(frame, was, ours, theirs, key)


def _decided(editor: Editor, conflicts: list[CellConflict], resolver: Resolver) -> pd.DataFrame:
    """Apply the user's decisions to a merged frame, which has our side of each conflict."""
    decided = []
    for row, column, *sides in conflicts:
        base, ours, theirs = (MISSING if column is None and side is None else side for side in sides)
        choice = resolver.settle(cell_id(editor.name, row, column), base, ours, theirs)
        if choice is not ours:
            decided.append((row, column, None if choice is MISSING else choice))
    return patched(editor.frame, editor.putting(decided))


def as_known_to(base: pd.DataFrame, its_own: FormerKeys, former: FormerKeys, key: Key) -> FormerKeys:
    """Replace former keys with what they became in `base`, for rows that two branches renamed differently."""
    ids = row_ids(base, key)
    became = {old: ids[row] for row, olds in its_own.items() for old in olds if old not in ids}
    return {row: [became.get(old, old) for old in olds] for row, olds in former.items()}


def _refuse_reused_key(frames: list[pd.DataFrame], former: list[FormerKeys], key: Key) -> None:
    """Refuse a key that one side gave to another row, if the other side's changes could land on either."""
    base, *sides = [frame.set_axis(row_ids(frame, key)) for frame in frames]

    def changed(side: pd.DataFrame, id: Any) -> bool:
        rows = [row_values(one, one.index.get_loc(id)) for one in (base, side) if id in one.index]  # type: ignore[arg-type]
        return id in base.index and (len(rows) < 2 or rows[0] != rows[1])

    for side, other, traced in zip(sides, reversed(sides), former, strict=True):
        for row, olds in traced.items():
            now = side.index[row]
            could_be = [old for old in olds if old != now and old in base.index]
            shared = [id for id in (*could_be, now) if could_be and id in base.index and id in side.index]
            if any(changed(side, id) for id in shared) and any(changed(other, id) for id in (*could_be, now)):
                raise Misfit(
                    f"the key {shown(shared[0])} went to another row, "
                    "and the other side changed one of those rows"
                )


class Rekeyed:
    """The three frames of a merge, labelled by the keys in `base`. A key is then a cell like any other."""

    def __init__(self, frames: list[pd.DataFrame], former: list[FormerKeys], key: Key) -> None:
        _refuse_reused_key(frames, former, key)
        base, *sides = frames
        self._base, self._sides, self._key = base, sides, key
        pairs = [renamed_rows(base, side, traced, key) for side, traced in zip(sides, former, strict=True)]
        # Where the other side added the new key, the two have one row, and not two.
        added = [self._ids(side, found) for side, found in zip(sides, pairs, strict=True)]
        self.frames = [base.set_axis(self._ids(base, {}))]
        for side, found, others in zip(sides, pairs, reversed(added), strict=True):
            taken = self._ids(side.take(list(found.values())), {}).isin(others)
            kept = {old: new for (old, new), both in zip(found.items(), taken, strict=True) if not both}
            self.frames.append(side.set_axis(self._ids(side, kept)))

    def restored(self, merged: pd.DataFrame) -> pd.DataFrame:
        """Give the rows their own labels back."""
        if is_numbered(self._sides[0]):
            return merged.reset_index(drop=True)
        _, in_ours, in_theirs = (frame.index.get_indexer(merged.index) for frame in self.frames)
        labels = self._sides[0].index.append(self._sides[1].index)
        return merged.set_axis(labels.take(np.where(in_ours < 0, len(self._sides[0]) + in_theirs, in_ours)))

    def earlier_keys(self, merged: pd.DataFrame) -> tuple[list[int], pd.DataFrame]:
        """Return where the renamed rows are, and those rows as `base` has them."""
        in_base = self.frames[0].index.get_indexer(merged.index)
        places = np.flatnonzero((in_base >= 0) & (in_base != positions_in(self._base, merged, self._key)))
        return places.tolist(), self._base.take(in_base[places])

    def _ids(self, side: pd.DataFrame, pairs: dict[int, int]) -> pd.Index:
        order = np.arange(len(side))
        order[list(pairs.values())] = len(side) + np.arange(len(pairs))
        keys = pd.concat([side[list(self._key)], self._base[list(self._key)].take(list(pairs))])
        ids = row_ids(keys.take(order), self._key)
        return ids.set_names([f"former {name}" for name in self._key])
