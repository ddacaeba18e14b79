"""Carries a table's edits over to its changed source. Where both changed a cell, the source wins."""

import numpy as np
import pandas as pd

from ..errors import InvalidValue
from ..values.sealed import same_stored
from .aligning import with_uniform_keys, written_like
from .conflicts import KEYLESS, UNMATCHED, TableConflict, reason_for
from .frame_diff import any_of, cell, cell_changes, changed_cells, comparable
from .frame_merge import merge_cells
from .keys import Key, RowFinder, is_numbered, row_values
from .renaming import Renames
from .table_input import TableInput
from .version import Schema, Version


def rebased(current: Version, rule: TableInput) -> tuple[Version, list[TableConflict]]:
    """Return the rule's source with the edits that `current` has, and those that don't fit on it."""
    if same_stored(current, current.source):
        return rule.default, []
    if same_stored(current.source, rule.default):
        return current, []
    new, key = rule.default.peek(), rule.key
    base, edited = (written_like(new, version.peek(), key) for version in (current.source, current))
    if not comparable(key, base, edited, new) or not all(_is_keyed(frame, key) for frame in (base, edited)):
        return rule.default, _all_edits(current, new, None, UNMATCHED)
    if not key and not _same_rows_at_edits(base, edited, new):
        return rule.default, _all_edits(current, new, None, KEYLESS)

    renames = Renames(current, base, edited, new, key)
    frame, conflicts = merge_cells(base, new, renames.standing, key, renames.in_base)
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


def _is_keyed(frame: pd.DataFrame, key: Key) -> bool:
    """A new key= need not fit the rows that were there before it."""
    return not key or not frame.duplicated(list(key)).any()


def _same_rows_at_edits(base: pd.DataFrame, edited: pd.DataFrame, new: pd.DataFrame) -> bool:
    """Without a key, a numbered row is only surely the same one if nothing in it has changed."""
    if not is_numbered(base):
        return True
    if len(edited) != len(base):
        return False
    touched = np.flatnonzero(any_of(changed_cells(base, edited, np.arange(len(base))), len(base)))
    if len(touched) and touched[-1] >= len(new):
        return False
    changed = changed_cells(base.take(touched), new.take(touched), np.arange(len(touched)))
    return not any_of(changed, len(touched)).any()


def _all_edits(current: Version, new: pd.DataFrame, key: Key | None, reason: str) -> list[TableConflict]:
    """Report every edit. With a `key`, look up what the source has in its place."""
    frames, own_key = (current.source.peek(), current.peek()), current.schema.key
    if key is not None:
        frames = written_like(new, frames[0], key), written_like(new, frames[1], key)
    if not comparable(own_key, *frames):
        frames, own_key = (frames[0].reset_index(drop=True), frames[1].reset_index(drop=True)), ()
    found, in_new = [], RowFinder(new, key or ())
    for row, column, was, edit in cell_changes(*frames, own_key):
        at = None if key is None else in_new.find(row)
        source = None if at is None else row_values(new, at) if column is None else cell(new, at, column)
        found.append(TableConflict(row, column, was, edit, source, reason))
    return found
