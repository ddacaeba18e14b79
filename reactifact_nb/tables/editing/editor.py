"""Turn a user's edits into a patch, or refuse them."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd
from pydantic import BaseModel

from ...errors import InvalidValue, listed
from ...values.cell_values import fitted, plain
from ..frames.column_names import column_named, shown
from ..frames.patch import Patch
from ..frames.row_keys import Key, RowFinder, as_id, is_numbered, positions_of, row_id, row_ids
from .row_type import RowType

_SCANNED_ROWS = 50  # past this many look-ups, a hash table pays


class Editor:
    """Makes checked patches for one frame."""

    def __init__(
        self,
        name: str,
        frame: pd.DataFrame,
        key: Key,
        row_type: RowType | None = None,
        finder: RowFinder | None = None,
    ) -> None:
        """`finder` is one that has served for the same rows before."""
        self.name, self.frame, self.key, self.row_type = name, frame, key, row_type
        self._finder = finder or RowFinder(frame, key)
        self._names: list[Hashable] = [*frame.columns.tolist()]
        self._places = {name: at for at, name in enumerate(self._names)}
        self.set_cells: list[tuple[int, Hashable]] = []
        """The cells to which the last patch gave a value, also the one that they had."""

    def cell(self, row: int, name: Hashable) -> Any:
        return plain(self.frame.iat[row, self._places[name]])

    def positions(self, rows: Sequence[Any]) -> list[int]:
        """Return the position of each row, given its key."""
        found = self.find(rows)
        if None in found:
            by = f"its {listed(self.key)}" if self.key else "its label in the index"
            like = f", such as {shown(row_id(self.frame, self.key, 0))}" if len(self.frame) else ""
            raise InvalidValue(
                f"{self.name!r} has no row {shown(rows[found.index(None)])}. A row goes by {by}{like}."
            )
        return [at for at in found if at is not None]

    def patch(
        self,
        changed: Mapping[int, Mapping[Hashable, Any]] | None = None,
        added: Iterable[Mapping[Hashable, Any]] = (),
        dropped: Iterable[int] = (),
        labelled: Sequence[Hashable] = (),
    ) -> Patch:
        """Check new values for rows by position, new rows and deletions. Unchanged cells drop out.

        `labelled` gives the new rows' labels, where they are known already.
        """
        length, held_as = len(self.frame), self.frame.dtypes.tolist()
        rows = {at: self._changed_row(at, values) for at, values in (changed or {}).items()}
        self.set_cells = [(at, name) for at, values in rows.items() for name in values]
        labels: list[Hashable] = []
        for at, given in enumerate(added, length):
            values = self.as_row(given)
            labels.append(labelled[len(labels)] if labelled else self._label(values, labels))
            rows[at] = self._new_row(values)

        dtypes: dict[int, str] = {}
        cells = []
        for row, values in rows.items():
            for name, value in values.items():
                at = self._places[name]
                dtype = pd.api.types.pandas_dtype(dtypes[at]) if at in dtypes else held_as[at]
                try:
                    value, wider = fitted(value, dtype, partial(self._column, at), at not in dtypes)
                except (TypeError, ValueError, OverflowError) as error:
                    raise InvalidValue(
                        f"{self.place(row)}, column {name!r}: {shown(value)} is refused: {error}."
                    ) from None
                if wider:
                    dtypes[at] = wider
                if row >= length or not _holds(self.cell(row, name), value):
                    cells.append((row, at, value))
        patch = Patch(tuple(dtypes.items()), tuple(labels), tuple(cells), tuple(sorted(set(dropped))))
        self._check_keys(patch)
        return patch

    def putting(self, values: Sequence[tuple[Any, Hashable | None, Any]]) -> Patch:
        """Check values for cells or, with no column, for whole rows, which None deletes."""
        changed: dict[int, dict[Hashable, Any]] = {}
        added, dropped = {}, []
        for (row, column, value), at in zip(values, self.find([one[0] for one in values]), strict=True):
            if column is not None:
                changed.setdefault(self.positions([row])[0] if at is None else at, {})[column] = value
            elif value is None:
                dropped += [] if at is None else [at]
            else:
                cells = {
                    name: cell for name, cell in self.as_row(value).items() if name in self.frame.columns
                }
                if at is None:
                    added[row] = cells
                else:
                    changed[at] = cells
        by_label = not self.key and not is_numbered(self.frame)
        return self.patch(changed, added.values(), dropped, list(added) if by_label else ())

    def as_row(self, given: Any) -> dict[Hashable, Any]:
        if isinstance(given, BaseModel):
            given = given.model_dump(by_alias=True)
        if not isinstance(given, Mapping | pd.Series):
            raise InvalidValue(
                f"A row of {self.name!r} is a dict of its columns' values, not {shown(given)}."
            )
        return dict(given.items())

    def namesake(self, given: Any) -> tuple[int | None, dict[Hashable, Any]]:
        """Return the position of the row that has a new row's key or label, if any, and all of its values."""
        values = self.as_row(given)
        label = self._take_label(values)
        row = self._new_row(values)
        parts = [row[name] for name in self.key] if self.key else label
        if any(part is None or not pd.api.types.is_scalar(part) for part in parts):
            return None, row
        return self.find([as_id(parts)])[0], row

    def find(self, rows: Sequence[Any]) -> list[int | None]:
        """Return the position of each row, or None for one that is not there."""
        if len(rows) > _SCANNED_ROWS and row_ids(self.frame, self.key).is_unique:
            return [None if at < 0 else at for at in positions_of(self.frame, self.key, list(rows)).tolist()]
        return list(map(self._finder.find, rows))

    def _column(self, at: int) -> pd.Series:
        return self.frame.iloc[:, at]

    def place(self, row: int) -> str:
        """Name the row at a position, for a message. Past the end, it is a new one."""
        which = f"row {shown(row_id(self.frame, self.key, row))}" if row < len(self.frame) else "new row"
        return f"{self.name!r}, {which}"

    def _named(self, values: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        columns = self._places
        return {
            name if name in columns else column_named(name, columns, repr(self.name)): plain(value)
            for name, value in values.items()
        }

    def _changed_row(self, at: int, values: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        named = self._named(self.as_row(values))
        if self.row_type is None:
            return named
        place = partial(self.place, at)
        if not self.row_type.has_own_checks:
            return {name: self.row_type.cell(name, value, place) for name, value in named.items()}
        before: dict[Hashable, Any] = {name: self.cell(at, name) for name in self.row_type.dtypes}
        after = self.row_type.row(before | named, place)
        # Other fields may change too, if the model derives them.
        return {
            name: value for name, value in after.items() if name in named or not _holds(before[name], value)
        }

    def _new_row(self, values: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        row = dict.fromkeys(self.frame.columns) | self._named(values)
        return self.row_type.row(row, lambda: self.place(len(self.frame))) if self.row_type else row

    def _take_label(self, values: dict[Hashable, Any]) -> list[Any]:
        """Return the parts of a row's label. Those that are not also cells are taken out of `values`."""
        return [values.get(n) if n in self.frame else values.pop(n, None) for n in self.frame.index.names]

    def _label(self, values: dict[Hashable, Any], taken: list[Hashable]) -> Hashable:
        """Return a new row's label, taking it out of `values` if the index has a name."""
        index = self.frame.index
        if is_numbered(self.frame):
            return len(index) + len(taken)
        if all(name in values for name in index.names):
            label: Hashable = as_id(self._take_label(values))
            if label in index or label in taken:
                raise InvalidValue(f"{self.name!r} already has a row {shown(label)}.")
            return label
        if index.name is None and index.dtype.kind == "i":
            return int(index.max()) + 1 + len(taken)
        needs = "a named index" if None in index.names else f"a value for {listed(index.names)}"
        raise InvalidValue(f"The rows of {self.name!r} have labels, so adding one needs {needs}.")

    def _check_keys(self, patch: Patch) -> None:
        parts: dict[int, dict[Hashable, Any]] = {}
        for row, at, value in patch.cells:
            if (name := self._names[at]) in self.key:
                if value is None:
                    raise InvalidValue(f"{self.place(row)}, column {name!r}: the key can't be empty.")
                parts.setdefault(row, {})[name] = value
        if not parts:
            return
        ids = [
            as_id([new[name] if name in new else self.cell(row, name) for name in self.key])
            for row, new in parts.items()
        ]
        freed = {None, *parts, *patch.dropped}
        seen = set()
        for one, holder in zip(ids, self.find(ids), strict=True):
            if holder not in freed or one in seen:
                raise InvalidValue(
                    f"{self.name!r} already has a row with {shown(one)} as {listed(self.key)}."
                )
            seen.add(one)


def _holds(old: Any, new: Any) -> bool:
    return type(old) is type(new) and bool(old == new)
