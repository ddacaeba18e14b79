"""What becomes of a row whose key was edited when the table's source changes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from .aligning import in_order_of
from .conflicts import TAKEN, TableConflict, reason_for
from .frame_diff import Positions, absent_from, any_of, cell, cell_changes, changed_cells, positions_in
from .keys import Key, row_id, row_values
from .patch import Patch, patched
from .rekeying import renamed_rows
from .version import Version


class Renames:
    """The rows that `current` has renamed. One is overruled, whole, if `new` changed or dropped it."""

    def __init__(
        self, current: Version, base: pd.DataFrame, edited: pd.DataFrame, new: pd.DataFrame, key: Key
    ) -> None:
        self._new, self._key = new, key
        in_base = positions_in(base, edited, key)
        old, renamed = _pairs(current, base, edited, in_base, key)
        self._before, self._after = base.take(old), edited.take(renamed)
        self._deleted = base.take(np.setdiff1d(absent_from(in_base, base), old))
        self._in_new = positions_in(new, self._before, key) if len(old) else old
        changed = any_of(changed_cells(new, self._before, self._in_new), len(old))
        if changed.any():  # a source that made the same rename has overruled nothing
            changed &= (self._in_new >= 0) | (positions_in(new, self._after, key) < 0)
        self._overruled: list[int] = np.flatnonzero(changed).tolist()
        self._kept = np.flatnonzero(~changed & (self._in_new >= 0))
        self.standing = patched(edited, Patch(dropped=tuple(renamed[changed].tolist())))
        """The edited table without its overruled rows."""
        self.in_base = np.delete(in_base, renamed[changed])
        """Where each row of that is in `base`, or -1."""

    def conflicts(self, of_merge: list[TableConflict]) -> list[TableConflict]:
        """Report each overruled row's edits, in place of the deletion that the merge saw."""
        rows = {row_id(self._before, self._key, at) for at in self._overruled}
        others = [one for one in of_merge if one.row not in rows]
        return others + [one for at in self._overruled for one in self._set_aside(at)]

    def deletions_taken(self) -> list[TableConflict]:
        """Note the deleted rows that the source has dropped too. Should one come back, that is reported."""
        if not self._key or not len(self._deleted):
            return []
        gone = np.flatnonzero(positions_in(self._new, self._deleted, self._key) < 0).tolist()
        rows = ((row_id(self._deleted, self._key, at), row_values(self._deleted, at)) for at in gone)
        return [TableConflict(row, None, values, None, None, TAKEN) for row, values in rows]

    def in_place(self, merged: pd.DataFrame) -> pd.DataFrame:
        """Move the renamed rows, which a merge puts last, to where the source has them."""
        if not len(self._kept):
            return merged
        order, (kept, places) = positions_in(self._new, merged, self._key), self._kept_in(merged)
        order[places] = self._in_new[kept]
        return in_order_of(merged, order, len(self._new))

    def recorded_in(self, merged: Version) -> Version:
        """Return the same table with its renames as a patch, in which the next source finds them."""
        if not len(self._kept):
            return merged
        kept, places = self._kept_in(merged.peek())
        return merged.renamed_from(places.tolist(), self._before.take(kept))

    def _kept_in(self, merged: pd.DataFrame) -> tuple[Positions, Positions]:
        """Return which of the renames that stand are in `merged`, and where."""
        places = positions_in(merged, self._after.take(self._kept), self._key)
        return self._kept[places >= 0], places[places >= 0]

    def _set_aside(self, at: int) -> Iterator[TableConflict]:
        row, in_new = row_id(self._before, self._key, at), self._in_new[at]
        before, after = (rows.take([at]).reset_index(drop=True) for rows in (self._before, self._after))
        reason = reason_for(None, row if in_new >= 0 else None, self._new)
        if in_new < 0:
            yield TableConflict(row, None, row_values(before, 0), row_values(after, 0), None, reason)
            return
        for _, column, was, edit in cell_changes(before, after):
            if column in after.columns:
                yield TableConflict(row, column, was, edit, cell(self._new, in_new, column), reason)


def _pairs(
    current: Version, base: pd.DataFrame, edited: pd.DataFrame, in_base: Positions, key: Key
) -> tuple[Positions, Positions]:
    """Return where the renamed rows are in `base`, and where in `edited`."""
    found = renamed_rows(base, edited, current.descent(current.source).former_keys(base, key), key)
    gone = np.setdiff1d(absent_from(in_base, base), list(found))
    fresh = np.setdiff1d(np.flatnonzero(in_base < 0), list(found.values()))
    found |= _by_content(base, edited, gone, fresh, key) if key else {}
    return np.array(list(found), np.intp), np.array(list(found.values()), np.intp)


def _by_content(
    base: pd.DataFrame, edited: pd.DataFrame, gone: Positions, fresh: Positions, key: Key
) -> dict[int, int]:
    """Pair rows that differ only in their key, since an assigned frame has no patches."""
    names = [name for name in base.columns if name in edited.columns and name not in key]
    if not (names and len(gone) and len(fresh)):
        return {}
    old, new = (
        pd.Series(rows, pd.util.hash_pandas_object(frame[names].take(rows).astype(str), index=False))
        for frame, rows in ((base, gone), (edited, fresh))
    )
    old, new = (rows[~rows.index.duplicated(keep=False)] for rows in (old, new))
    return dict(zip(*old.align(new, join="inner"), strict=True))
