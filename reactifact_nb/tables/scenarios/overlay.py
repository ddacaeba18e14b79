"""Lays a scenario's own cells, rows and columns over its parent's table as it is now."""

from collections.abc import Hashable
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..frames.column_names import matching, shown
from ..frames.frame_diff import Mask, comparable, rows_differ
from ..frames.frame_merge import BOTH_ADDED, MOVED, UNMATCHED, Misfit, column_or_empty, spliced
from ..frames.row_keys import (
    Positions,
    goes_by_position,
    ids_at,
    is_numbered,
    keys_frame,
    positions_in,
    positions_of,
    row_ids,
)
from ..frames.spellings import ids_like, with_uniform_keys, written_like
from ..versions.ancestry import first_keys, keeps_numbers, new_keys, patches_between
from ..versions.version import Schema, Version
from .marks import Listing, Mark, Outline


class Overlay:
    """`marks` were made while the parent's table was `base`, and have their values in `own`."""

    def __init__(
        self, marks: Listing, outline: Outline, base: Version, own: Version, parent: Version
    ) -> None:
        self._marks, self._outline, self._base, self._parent = marks, outline, base, parent
        self._key = key = own.schema.key
        self._theirs = theirs = parent.peek()
        if not comparable(key, theirs) or (parent.schema.key != key and not row_ids(theirs, key).is_unique):
            raise Misfit(UNMATCHED)
        self._ours = written_like(theirs, own.peek(), key)
        self._by_position = goes_by_position(self._ours, key)
        self._new_keys = new_keys(base, parent, key) if key else {}

        self._in_ours = np.full(len(marks.rows), -1)
        """Where each mark's row is in the scenario's table, or -1."""
        self._in_ours[~marks.is_deleted] = positions_of(own.peek(), key, marks.rows[~marks.is_deleted])
        self._in_theirs = self._found()
        self._is_found = self._in_theirs >= 0
        self._deleted = self._in_theirs[marks.is_deleted & self._is_found]
        if not key:
            self._check_numbers()
        self._kept = np.delete(np.arange(len(theirs)), self._deleted)
        self._extra = np.unique(self._in_ours[~marks.is_deleted & ~self._is_found])
        """The scenario's rows that the parent lacks: those that it added, and those with its cells."""

    def _found(self) -> Positions:
        """Return where the parent has each mark's row, or -1."""
        marks, found = self._marks, np.full(len(self._marks.rows), -1)

        def look(which: Mask, ids: Any) -> Positions:
            """Give these marks the rows that no other has, and return the marks that came too late."""
            at = positions_of(self._theirs, self._key, ids)
            is_taken = np.isin(at, found[found >= 0])
            found[which] = np.where(is_taken, -1, at)
            return np.flatnonzero(which)[is_taken]

        origins = marks.origins.copy()
        origins[~marks.is_added] = self._respelled(origins[~marks.is_added])
        if self._new_keys:
            is_renamed = np.array([id in self._new_keys for id in origins], bool)
            look(is_renamed, [self._new_keys[id] for id in origins[is_renamed]])
        which = ~marks.is_added & (found < 0)
        for late in look(which, origins[which]):
            if not marks.is_deleted[late]:
                raise Misfit(f"the key {shown(origins[late])} went to another row")
        # The parent may have come to have the very row that the scenario added, or gave a new key.
        if self._by_position:
            look(marks.is_added, len(self._base.peek()) + self._in_ours[marks.is_added].argsort().argsort())
        else:
            which = ~marks.is_deleted & (found < 0)
            look(which, self._respelled(marks.rows[which]))
        return found

    def _respelled(self, ids: NDArray[Any]) -> NDArray[Any]:
        """Write ids as the parent does."""
        key, base = list(self._key), self._base.peek()
        is_alike = self._base.schema.key == self._key and base[key].dtypes.equals(self._theirs[key].dtypes)
        if is_alike or not key or not len(ids):
            return ids
        return _objects(ids_like(self._theirs, ids.tolist(), self._key))

    def _check_numbers(self) -> None:
        """Without a key, a number may have passed to another row."""
        base, theirs = self._base.peek(), self._theirs
        if is_numbered(base) and is_numbered(theirs) and (len(self._in_ours) or self._outline.added_columns):
            is_traced = patches_between(self._base, self._parent) is not None
            may_hide_another = (
                not is_traced and rows_differ(base.take(self._deleted), theirs.take(self._deleted)).any()
            )
            if may_hide_another or not keeps_numbers(self._base, self._parent):
                raise Misfit(MOVED)
        added = self._marks.is_added & self._is_found
        has_own_labels = None not in theirs.index.names or theirs.index.dtype.kind != "i"
        both_added = self._ours.take(self._in_ours[added]), theirs.take(self._in_theirs[added])
        if not has_own_labels and rows_differ(*both_added).any():
            raise Misfit(BOTH_ADDED)

    @cached_property
    def _kept_in_ours(self) -> Positions:
        """Where the scenario had each row that it keeps of the parent's, or -1."""
        if self._by_position:
            deleted = self._marks.origins[self._marks.is_deleted]
            places = (
                self._base.peek().index.drop(list(deleted), errors="ignore").get_indexer(self._theirs.index)
            )
        else:
            places = positions_in(self._ours, self._theirs, self._key)
            now = positions_of(self._theirs, self._key, list(self._new_keys.values()))
            places[now[now >= 0]] = positions_of(self._ours, self._key, list(self._new_keys))[now >= 0]
        places[np.isin(places, self._in_ours)] = -1
        places[self._in_theirs[self._is_found]] = self._in_ours[self._is_found]
        kept: Positions = places[self._kept]
        return kept

    @cached_property
    def _order(self) -> Positions:
        """Rows stay where the scenario had them, and new ones go last, unless only the parent has sorted."""
        had = np.where(self._kept_in_ours < 0, len(self._ours), self._kept_in_ours)
        if self._outline.orders_rows or (np.diff(had) >= 0).all():
            return np.argsort(np.concatenate([had, self._extra]), kind="stable")
        return np.arange(len(had) + len(self._extra))

    def version(self) -> Version:
        """Return the scenario's table, which has yet to be checked."""
        frame = self._frame()
        version = Version(frame, Schema(self._key, "unchecked"), self._parent.source)
        former = self._former_keys()
        if not former:
            return version
        return version.renamed_from(list(former), keys_frame(list(former.values()), self._key, like=frame))

    def _frame(self) -> pd.DataFrame:
        ours, theirs, cells = self._ours, self._theirs, self._own_cells()
        added = np.flatnonzero(self._marks.is_added)
        columns = {}
        for name in self._column_names():
            if name in self._added_columns:
                rows = np.concatenate([self._kept_in_ours, self._extra])
                columns[name] = ours[name].reset_index(drop=True).reindex(rows).reset_index(drop=True)
            else:
                own = np.append(cells.get(name, added[:0]), added)
                own = own[self._is_found[own]]
                replaced, taken = self._in_theirs[own], self._in_ours[own]
                incoming = column_or_empty(ours, name, theirs).take(np.append(taken, self._extra))
                columns[name] = spliced(theirs[name].reset_index(drop=True), self._kept, replaced, incoming)
        frame = pd.DataFrame(columns, index=pd.RangeIndex(len(self._order)), copy=False)
        frame.columns.names = theirs.columns.names
        has_other_rows = bool(len(self._deleted) or len(self._extra))
        is_renumbered = is_numbered(ours) and (self._key or has_other_rows or is_numbered(theirs))
        if not is_renumbered:
            frame.index = self._labels()
        if (np.diff(self._order) < 0).any():
            frame = frame.take(self._order)
        return with_uniform_keys(frame.reset_index(drop=True) if is_renumbered else frame, theirs, self._key)

    def _labels(self) -> pd.Index:
        """Beside a key, a row keeps the label that the scenario knew it by."""
        kept = len(self._ours) + self._kept
        if self._key:
            kept = np.where(self._kept_in_ours < 0, kept, self._kept_in_ours)
        return self._ours.index.append(self._theirs.index).take(np.append(kept, self._extra))

    @cached_property
    def _added_columns(self) -> set[Hashable]:
        return {matching(name, self._ours.columns) for name in self._outline.added_columns}

    def _column_names(self) -> list[Hashable]:
        dropped = {matching(name, self._theirs.columns) for name in self._outline.dropped_columns}
        ours = [name for name in self._ours.columns if name in self._added_columns or name in self._theirs]
        theirs = [name for name in self._theirs.columns if name not in dropped]
        return list(dict.fromkeys([*ours, *theirs] if self._outline.orders_columns else [*theirs, *ours]))

    def _own_cells(self) -> dict[Hashable, Positions]:
        """Return the marks of each column's cells, by its name as the parent spells it."""
        cells = {}
        for name, marks in self._marks.cells.items():
            column = matching(name, self._ours.columns)
            if column not in self._theirs.columns and column not in self._added_columns:
                raise Misfit(f"the edited column {name!r} is gone")
            cells[column] = marks
        return cells

    def _places(self, in_theirs: Positions, in_ours: Positions) -> Positions:
        """Return where rows are in the result. One that the parent lacks (-1) goes by the scenario's."""
        extra = len(self._kept) + np.searchsorted(self._extra, in_ours)
        return np.argsort(self._order)[np.where(in_theirs < 0, extra, np.searchsorted(self._kept, in_theirs))]

    def _former_keys(self) -> dict[int, Any]:
        """Return the first keys of renamed rows by their places, for merges and for scenarios of this one."""
        marks, former = self._marks, dict[int, Any]()
        for name in self._key:
            if (own := marks.cells.get(name)) is not None:
                places = self._places(self._in_theirs[own], self._in_ours[own])
                former.update(zip(places.tolist(), self._respelled(marks.origins[own]), strict=True))
        if first := first_keys(self._parent, None, self._parent, self._key):
            rows = positions_of(self._theirs, self._key, list(first))
            is_kept = ~np.isin(rows, self._deleted)
            places = self._places(rows[is_kept], rows[is_kept])
            former.update(zip(places.tolist(), compress(first.values(), is_kept), strict=True))
        return former

    def marks_in(self, own: Version) -> frozenset[Mark]:
        """Restate the marks in terms of the parent's table as it is now, and of `own`, which this gave."""
        marks, key, frame = self._marks, own.schema.key, own.peek()
        origins, rows, columns = np.full((3, len(marks.rows)), None)
        there, found = ~marks.is_deleted, self._is_found
        rows[there] = _objects(ids_at(frame, key, self._places(self._in_theirs[there], self._in_ours[there])))
        origins[found] = _objects(ids_at(self._theirs, key, self._in_theirs[found]))
        if key == self._key and not self._by_position:  # else nothing would tell the row if it came back
            lacking = ~found & ~marks.is_added
            origins[lacking] = self._respelled(marks.origins[lacking])
        for name, cells in marks.cells.items():
            columns[cells] = _objects([matching(name, frame.columns)])
        # A numbered row that both have added is the parent's from now on, with all of its cells overridden.
        shared = marks.is_added & found & self._by_position
        whole_rows = [
            Mark(*pair, name) for pair in zip(origins[shared], rows[shared], strict=True) for name in frame
        ]
        origins[marks.is_added] = None
        columns[pd.isna(origins)] = None
        restated = map(Mark, origins[~shared], rows[~shared], columns[~shared])
        return frozenset((*restated, *whole_rows)) - {Mark(None, None)}


def _objects(items: list[Any]) -> NDArray[Any]:
    """`np.array` would take tuples apart."""
    return np.fromiter(items, object, len(items))
