"""The record of what a scenario has changed in a table: which cells, rows and columns are its own."""

from collections.abc import Collection, Hashable, Iterable
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..frames.frame_diff import absent_from, changed_cells
from ..frames.row_keys import Key, Positions, goes_by_position, ids_at, is_numbered, positions_of
from ..frames.spellings import written_like
from ..versions.ancestry import places_in
from ..versions.version import Version


class Mark(NamedTuple):
    """A cell that was set, a row that was added (it has no `origin`) or one that was deleted (no `row`)."""

    origin: Any
    """What the row goes by in the parent's table."""
    row: Any
    """What it goes by in the scenario's."""
    column: Hashable | None = None


class Listing:
    """Marks as arrays, since an assigned frame may make a million."""

    def __init__(self, marks: Collection[Mark]) -> None:
        origins, rows, names = (
            np.fromiter(map(itemgetter(at), marks), object, len(marks)) for at in range(3)
        )
        self.origins, self.rows = origins, rows
        self.is_added, self.is_deleted = pd.isna(origins), pd.isna(rows)
        codes, columns = pd.factorize(names)
        self.cells = {name: np.flatnonzero(codes == code) for code, name in enumerate(columns)}
        """Which of the marks are cells of each column."""


class Outline(NamedTuple):
    """What only assigning a whole frame can change."""

    added_columns: frozenset[Hashable] = frozenset()
    dropped_columns: frozenset[Hashable] = frozenset()
    orders_rows: bool = False
    orders_columns: bool = False
    is_whole: bool = False
    """Whether its rows can't be told from the parent's, so that nothing follows."""

    def then(self, later: "Outline", parent_columns: Iterable[Hashable]) -> "Outline":
        only_own = self.added_columns.difference(parent_columns)
        return Outline(
            (self.added_columns - later.dropped_columns) | later.added_columns,
            (self.dropped_columns | (later.dropped_columns - only_own)) - later.added_columns,
            self.orders_rows or later.orders_rows,
            self.orders_columns or later.orders_columns,
            self.is_whole or later.is_whole,
        )


class Change(NamedTuple):
    """One edit of a table. Rows go by their positions before it."""

    places: Positions
    """Where each row is afterwards, or -1."""
    cells: list[tuple[int, Hashable]]
    outline: Outline = Outline()

    @classmethod
    def between(cls, before: Version, after: Version) -> "Change":
        """Work out what assigning `after` does."""
        if (places := places_in(after, before)) is None:
            return cls(np.arange(0), [], Outline(is_whole=True))
        new = after.peek()
        old = written_like(new, before.peek(), after.schema.key)
        kept = np.flatnonzero(places >= 0)
        changed = changed_cells(new, old.take(kept), places[kept])
        shared = [name for name in old.columns if name in new.columns]
        return cls(
            places,
            [(row, name) for name, mask in changed.items() for row in kept[mask].tolist()],
            Outline(
                frozenset(new.columns).difference(old.columns),
                frozenset(old.columns).difference(new.columns),
                orders_rows=not np.array_equal(places[kept], np.arange(len(kept))),
                orders_columns=shared != list(new.columns[: len(shared)]),
            ),
        )


def marked(
    marks: frozenset[Mark],
    change: Change,
    base: pd.DataFrame,
    before: pd.DataFrame,
    after: pd.DataFrame,
    key: Key,
) -> frozenset[Mark]:
    """Return the marks after a change. `base` is the parent's table, which they make `before` of."""
    places, dropped = change.places, np.flatnonzero(change.places < 0).tolist()
    touched = sorted({*dropped, *(row for row, _ in change.cells)})
    old_ids = dict(zip(touched, ids_at(before, key, touched), strict=True))
    by_position = goes_by_position(before, key)
    origins = _origins(marks, old_ids, base, by_position)

    if by_position:  # every later row may have another number now
        old_ids |= {mark.row: mark.row for mark in marks if mark.row is not None}
    kept = [row for row in old_ids if places[row] >= 0]
    new_ids = dict(zip((old_ids[row] for row in kept), ids_at(after, key, places[kept]), strict=True))
    gone = {old_ids[row] for row in dropped}
    moved = {old: new for old, new in new_ids.items() if old != new}
    if gone or moved or change.outline.dropped_columns:
        marks = frozenset(
            mark._replace(row=moved.get(mark.row, mark.row))
            for mark in marks
            if mark.row not in gone and mark.column not in change.outline.dropped_columns
        )

    made = [Mark(None, row) for row in ids_at(after, key, absent_from(places[places >= 0], after))]
    made += [Mark(origins[row], None) for row in dropped if origins[row] is not None]
    made += [
        Mark(origins[row], new_ids[old_ids[row]], column)
        for row, column in change.cells
        if origins[row] is not None and places[row] >= 0
    ]
    # A row that the scenario added may stand in for one that the parent has added since.
    hidden = [old_ids[row] for row in dropped if origins[row] is None and key]
    taken = {mark.origin for mark in marks} if hidden else set()
    made += [
        Mark(row, None)
        for row, at in zip(hidden, positions_of(base, key, hidden), strict=True)
        if at >= 0 and row not in taken
    ]
    return marks.union(made)


def loses_count(
    marks: frozenset[Mark], base: pd.DataFrame, before: pd.DataFrame, after: pd.DataFrame
) -> bool:
    """Tell whether rows turn from numbered to labelled, or back, with numbers that are not the parent's."""
    if is_numbered(before) == is_numbered(after):
        return False
    return not is_numbered(base) or (is_numbered(before) and any(mark.row is None for mark in marks))


def _origins(
    marks: frozenset[Mark], ids: dict[int, Any], base: pd.DataFrame, by_position: bool
) -> dict[int, Any]:
    """Return what the rows at these positions go by in the parent's table, or None for the scenario's own."""
    wanted = set(ids.values())
    known = {row: origin for origin, row, _ in marks if row in wanted}
    if not by_position:
        return {at: known.get(row, row) for at, row in ids.items()}
    deleted = [mark.origin for mark in marks if mark.row is None]
    labels = base.index.drop(deleted, errors="ignore") if deleted else base.index
    return {at: known[row] if row in known else labels[[at]].tolist()[0] for at, row in ids.items()}
