"""Carries a table's edits over to its changed source. Where both changed a cell, the source wins."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..errors import InvalidValue
from ..history.merge import MISSING
from ..values.sealed import same_stored
from .conflicts import KEYLESS, TAKEN, TableConflict, reason_for
from .frames.frame_diff import (
    absent_from,
    any_of,
    cell,
    cell_changes,
    changed_cells,
    comparable,
    held_at,
    rows_differ,
)
from .frames.frame_merge import UNMATCHED, in_order_of, merge_cells
from .frames.patch import Patch, patched
from .frames.row_keys import Key, Positions, is_numbered, positions_in, row_id, row_ids, row_values
from .frames.spellings import with_uniform_keys, written_like
from .table_input import TableInput
from .versions.descent import renamed_rows
from .versions.version import Schema, Version


def rebased(current: Version, rule: TableInput) -> tuple[Version, list[TableConflict]]:
    """Return the rule's source with the edits that `current` has, and those that don't fit on it."""
    if same_stored(current, current.source):
        return rule.default, []
    if same_stored(current.source, rule.default):
        return current, []
    new, key = rule.default.peek(), rule.key
    base, edited = (written_like(new, version.peek(), key) for version in (current.source, current))
    # A new key= need not fit the rows that were there before it.
    if not comparable(key, base, edited, new) or not all(
        row_ids(frame, key).is_unique for frame in (base, edited)
    ):
        return rule.default, _all_edits(current, new, None, UNMATCHED)
    if not key and not _same_rows_at_edits(base, edited, new):
        return rule.default, _all_edits(current, new, None, KEYLESS)

    renames = _Renames(current, base, edited, new, key)
    frame, conflicts = merge_cells(base, new, renames.standing, key)
    frame = with_uniform_keys(renames.in_place(frame), new, key)
    try:
        merged = rule.check(
            rule.default.followed_by(frame, Schema(key, "unchecked"), rule.default, merged=True)
        )
    except InvalidValue as error:
        return rule.default, _all_edits(current, new, key, f"the edited table is refused: {error}")
    overruled = [
        TableConflict(row, column, was, edit, source, reason_for(column, source, new))
        for row, column, was, source, edit in conflicts
    ]
    return renames.recorded_in(merged), [*renames.conflicts(overruled), *renames.deletions_taken()]


def _same_rows_at_edits(base: pd.DataFrame, edited: pd.DataFrame, new: pd.DataFrame) -> bool:
    """Without a key, a numbered row is only surely the same one if nothing in it has changed."""
    if not is_numbered(base):
        return True
    if len(edited) != len(base):
        return False
    touched = np.flatnonzero(rows_differ(base, edited))
    if len(touched) and touched[-1] >= len(new):
        return False
    return not rows_differ(base.take(touched), new.take(touched)).any()


def _all_edits(current: Version, new: pd.DataFrame, key: Key | None, reason: str) -> list[TableConflict]:
    """Report every edit. With a `key`, look up what the source has in its place."""
    frames, own_key = (current.source.peek(), current.peek()), current.schema.key
    if key is not None:
        frames = written_like(new, frames[0], key), written_like(new, frames[1], key)
    if not comparable(own_key, *frames):
        frames, own_key = (frames[0].reset_index(drop=True), frames[1].reset_index(drop=True)), ()
    edits = list(cell_changes(*frames, own_key))
    sources = [MISSING] * len(edits) if key is None else held_at(new, key, [edit[:2] for edit in edits])
    return [
        TableConflict(*edit, None if source is MISSING else source, reason)
        for edit, source in zip(edits, sources, strict=True)
    ]


class _Renames:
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
