"""Lays a scenario's own cells, rows and columns over its parent's table as it is now."""

from collections import defaultdict
from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from reactifact_nb.errors import InvalidValue
from reactifact_nb.tables.aligning import with_uniform_keys, written_like
from reactifact_nb.tables.ancestry import first_keys, keeps_numbers, new_keys, patches_between
from reactifact_nb.tables.compare import (
    Positions,
    any_of,
    changed_cells,
    comparable,
    positions_in,
    positions_of,
)
from reactifact_nb.tables.conflicts import UNMATCHED
from reactifact_nb.tables.keys import ids_at, is_numbered, keys_frame, row_ids
from reactifact_nb.tables.marks import Mark, Outline
from reactifact_nb.tables.merge import BOTH_ADDED, MOVED, column_or_empty, spliced
from reactifact_nb.tables.names import matching, shown
from reactifact_nb.tables.version import Schema, Version

_Row = tuple[Any, Any]  # a mark's origin and row


class Misfit(InvalidValue):
    """An override has no place in the parent's table. The message says why."""


class Overlay:
    """`marks` were made while the parent's table was `base`, and have their values in `own`."""

    def __init__(
        self, marks: frozenset[Mark], outline: Outline, base: Version, own: Version, parent: Version
    ) -> None:
        self._marks, self._outline, self._base, self._parent = marks, outline, base, parent
        self._key = key = own.schema.key
        self._theirs = theirs = parent.peek()
        if not comparable(key, theirs) or (parent.schema.key != key and not row_ids(theirs, key).is_unique):
            raise Misfit(UNMATCHED)
        self._ours = written_like(theirs, own.peek(), key)
        self._is_counted = not key and is_numbered(self._ours)
        self._new_keys = new_keys(base, parent, key) if key else {}

        rows = list({mark[:2] for mark in marks})
        self._in_ours = dict(
            zip(rows, positions_of(own.peek(), key, [row for _, row in rows]).tolist(), strict=True)
        )
        self._in_theirs = self._found(rows)
        self._deleted = [at for (_, row), at in self._in_theirs.items() if row is None]
        if not key:
            self._check_numbers()
        self._kept = np.delete(np.arange(len(theirs)), self._deleted)
        self._extra = np.array(
            sorted(at for row, at in self._in_ours.items() if at >= 0 and row not in self._in_theirs), np.intp
        )
        """The scenario's rows that the parent lacks: those that it added, and those with its cells."""

    def _found(self, rows: list[_Row]) -> dict[_Row, int]:
        """Return where the parent has these rows. Those that it lacks are left out."""
        found: dict[_Row, int] = {}

        def look(ids: dict[_Row, Any], yields: bool) -> None:
            taken = set(found.values())
            for row, at in zip(
                ids, positions_of(self._theirs, self._key, list(ids.values())).tolist(), strict=True
            ):
                if at in taken and not yields and row[1] is not None:
                    raise Misfit(f"the key {shown(ids[row])} went to another row")
                if at >= 0 and at not in taken:
                    found[row] = at
                    taken.add(at)

        origins = self._respelled({row: row[0] for row in rows if row[0] is not None})
        look({row: self._new_keys[id] for row, id in origins.items() if id in self._new_keys}, yields=False)
        look({row: id for row, id in origins.items() if row not in found}, yields=False)
        # The parent may have come to have the very row that the scenario added, or gave a new key.
        rest = [row for row in rows if row not in found and row[1] is not None]
        if self._is_counted:
            added = sorted((row for row in rest if row[0] is None), key=self._in_ours.__getitem__)
            look({row: number for number, row in enumerate(added, len(self._base.peek()))}, yields=True)
        else:
            look(self._respelled({row: row[1] for row in rest}), yields=True)
        return found

    def _respelled(self, ids: dict[_Row, Any]) -> dict[_Row, Any]:
        if not self._key or not ids:
            return ids
        keys = written_like(self._theirs, keys_frame(list(ids.values()), self._key), self._key)
        return dict(zip(ids, row_ids(keys, self._key).tolist(), strict=True))

    def _check_numbers(self) -> None:
        """Without a key, a number may have passed to another row."""
        base, theirs = self._base.peek(), self._theirs
        if is_numbered(base) and is_numbered(theirs) and (self._marks or self._outline.added_columns):
            is_traced = patches_between(self._base, self._parent) is not None
            if not keeps_numbers(self._base, self._parent) or (
                not is_traced and _differ(base, self._deleted, theirs, self._deleted)
            ):
                raise Misfit(MOVED)
        added = {self._in_ours[row]: at for row, at in self._in_theirs.items() if row[0] is None}
        has_own_labels = None not in theirs.index.names or theirs.index.dtype.kind != "i"
        if not has_own_labels and _differ(self._ours, list(added), theirs, list(added.values())):
            raise Misfit(BOTH_ADDED)

    @cached_property
    def _kept_in_ours(self) -> Positions:
        """Where the scenario had each row that it keeps of the parent's, or -1."""
        if self._is_counted:
            base = self._base.peek()
            deleted = [mark.origin for mark in self._marks if mark.row is None]
            places = base.index.drop(deleted, errors="ignore").get_indexer(self._theirs.index)
        else:
            places = positions_in(self._ours, self._theirs, self._key)
            now = positions_of(self._theirs, self._key, list(self._new_keys.values()))
            places[now[now >= 0]] = positions_of(self._ours, self._key, list(self._new_keys))[now >= 0]
        places[np.isin(places, list(self._in_ours.values()))] = -1
        for row, at in self._in_theirs.items():
            places[at] = self._in_ours[row]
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
        columns = {}
        for name in self._column_names():
            if name in self._added_columns:
                rows = np.concatenate([self._kept_in_ours, self._extra])
                columns[name] = ours[name].reset_index(drop=True).reindex(rows).reset_index(drop=True)
            else:
                replaced, taken = np.array(cells.get(name, []), np.intp).reshape(-1, 2).T
                incoming = column_or_empty(ours, name, theirs).take(np.append(taken, self._extra))
                columns[name] = spliced(theirs[name].reset_index(drop=True), self._kept, replaced, incoming)
        frame = pd.DataFrame(columns, index=pd.RangeIndex(len(self._order)), copy=False)
        frame.columns.names = theirs.columns.names
        has_other_rows = bool(self._deleted or len(self._extra))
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

    def _own_cells(self) -> dict[Hashable, list[tuple[int, int]]]:
        """Return for each column the rows in which a cell is replaced: the parent's, and the scenario's."""
        cells = defaultdict(list)
        spelled = {name: matching(name, self._ours.columns) for name in {mark.column for mark in self._marks}}
        for name, column in spelled.items():
            if name is not None and column not in self._theirs.columns and column not in self._added_columns:
                raise Misfit(f"the edited column {name!r} is gone")
        for origin, row, name in self._marks:
            if row is not None and (at := self._in_theirs.get((origin, row))) is not None:
                for column in self._ours.columns if origin is None else [spelled[name]]:
                    cells[column].append((at, self._in_ours[origin, row]))
        return cells

    def _places(self, in_theirs: list[int], in_ours: list[int]) -> list[int]:
        """Return where rows are in the result. One that the parent lacks (-1) goes by the scenario's."""
        theirs = np.array(in_theirs, np.intp)
        extra = len(self._kept) + np.searchsorted(self._extra, in_ours)
        unordered = np.where(theirs < 0, extra, np.searchsorted(self._kept, theirs))
        places: list[int] = np.argsort(self._order)[unordered].tolist()
        return places

    def _places_of(self, rows: list[_Row]) -> list[int]:
        return self._places(
            [self._in_theirs.get(row, -1) for row in rows], [self._in_ours[row] for row in rows]
        )

    def _former_keys(self) -> dict[int, Any]:
        """Return the first keys of renamed rows by their places, for merges and for scenarios of this one."""
        first = first_keys(self._parent, None, self._parent, self._key)
        found = dict(
            zip(positions_of(self._theirs, self._key, list(first)).tolist(), first.values(), strict=True)
        )
        kept = [at for at in found if at not in self._deleted]
        former = dict(zip(self._places(kept, [0] * len(kept)), map(found.get, kept), strict=True))
        renamed = [row for row in self._in_ours if self._key and None not in row and row[0] != row[1]]
        origins = self._respelled({row: row[0] for row in renamed})
        return dict(zip(self._places_of(renamed), origins.values(), strict=True)) | former

    def marks_in(self, own: Version) -> frozenset[Mark]:
        """Restate the marks in terms of the parent's table as it is now, and of `own`, which this gave."""
        key, frame = own.schema.key, own.peek()
        present = [row for row in self._in_ours if row[1] is not None]
        rows = dict(zip(present, ids_at(frame, key, self._places_of(present)), strict=True))
        origins = dict(
            zip(self._in_theirs, ids_at(self._theirs, key, list(self._in_theirs.values())), strict=True)
        )
        lacking = {row: row[0] for row in self._in_ours if row not in origins and row[0] is not None}
        if key == self._key and not self._is_counted:  # else nothing would tell the row if it came back
            origins |= self._respelled(lacking)
        marks = set()
        for mark in self._marks:
            origin, row = origins.get(mark[:2]), rows.get(mark[:2])
            if mark.origin is None and origin is not None and self._is_counted:
                marks |= {Mark(origin, row, name) for name in frame.columns}
            elif mark.origin is None or origin is None:
                marks.add(Mark(None, row))
            else:
                marks.add(Mark(origin, row, None if row is None else matching(mark.column, frame.columns)))
        return frozenset(marks - {Mark(None, None)})


def _differ(one: pd.DataFrame, rows: list[int], other: pd.DataFrame, other_rows: list[int]) -> bool:
    changed = changed_cells(one.take(rows), other.take(other_rows), np.arange(len(rows)))
    return bool(any_of(changed, len(rows)).any())
