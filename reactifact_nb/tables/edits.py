"""Turn a user's edits into a patch, or refuse them."""

import datetime
import numbers
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, cast

import numpy as np
import pandas as pd
from pydantic import BaseModel

from reactifact_nb.errors import InvalidValue
from reactifact_nb.tables.keys import Key, find_row, is_numbered, plain, row_id, row_ids, row_values
from reactifact_nb.tables.names import column_named, listed, shown
from reactifact_nb.tables.patch import Patch
from reactifact_nb.tables.rows import RowType

_LARGEST_EXACT_FLOAT = 2**53
_SCANNED_ROWS = 50  # past this many look-ups, a hash table pays


@dataclass(frozen=True)
class Editor:
    """Makes checked patches for one frame."""

    name: str
    frame: pd.DataFrame
    key: Key = ()
    row_type: RowType | None = None

    def positions(self, rows: Sequence[Any]) -> list[int]:
        """Return the position of each row, given its key."""
        found = self.find(rows)
        if None in found:
            by = f"its {listed(self.key)}" if self.key else "its label in the index"
            raise InvalidValue(
                f"{self.name!r} has no row {shown(rows[found.index(None)])}. A row goes by {by}."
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
        frame = self.frame
        rows = {at: self._changed_row(at, values) for at, values in (changed or {}).items()}
        labels: list[Hashable] = []
        for at, given in enumerate(added, len(frame)):
            values = self._as_row(given)
            labels.append(labelled[len(labels)] if labelled else self._label(values, labels))
            rows[at] = self._new_row(values)

        dtypes: dict[int, str] = {}
        cells = []
        for row, values in rows.items():
            for name, value in values.items():
                at, column = cast(int, frame.columns.get_loc(name)), frame[name]
                try:
                    value, wider = _fitted(value, column, dtypes.get(at))
                except (TypeError, ValueError, OverflowError) as error:
                    raise InvalidValue(
                        f"{self._place(row)}, column {name!r}: {shown(value)} is refused: {error}."
                    ) from None
                if wider:
                    dtypes[at] = wider
                if row >= len(frame) or not _holds(plain(column.iat[row]), value):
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
                    name: cell for name, cell in self._as_row(value).items() if name in self.frame.columns
                }
                if at is None:
                    added[row] = cells
                else:
                    changed[at] = cells
        by_label = not self.key and not is_numbered(self.frame)
        return self.patch(changed, added.values(), dropped, list(added) if by_label else ())

    def _as_row(self, given: Any) -> dict[Hashable, Any]:
        if isinstance(given, BaseModel):
            given = given.model_dump(by_alias=True)
        if not isinstance(given, Mapping | pd.Series):
            raise InvalidValue(
                f"A row of {self.name!r} is a dict of its columns' values, not {shown(given)}."
            )
        return dict(given.items())

    def has(self, given: Any) -> bool:
        """Tell whether the table has this very row: its key or label, with the same values."""
        values, index = self._as_row(given), self.frame.index
        label = [values.get(n) if n in self.frame.columns else values.pop(n, None) for n in index.names]
        row = self._new_row(values)
        parts = [row[name] for name in self.key] if self.key else label
        if any(part is None or not pd.api.types.is_scalar(part) for part in parts):
            return False
        [at] = self.find([tuple(parts) if len(parts) > 1 else parts[0]])
        return at is not None and not self.patch({at: row}).cells

    def find(self, rows: Sequence[Any]) -> list[int | None]:
        """Return the position of each row, or None for one that is not there."""
        if len(rows) > _SCANNED_ROWS and (ids := row_ids(self.frame, self.key)).is_unique:
            return [None if at < 0 else at for at in ids.get_indexer(pd.Index(rows)).tolist()]
        return [find_row(self.frame, self.key, row) for row in rows]

    def _place(self, row: int) -> str:
        known = row < len(self.frame)
        return f"{self.name!r}, " + (
            f"row {shown(row_id(self.frame, self.key, row))}" if known else "new row"
        )

    def _named(self, values: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        columns = self.frame.columns
        return {
            name if name in columns else column_named(name, columns, repr(self.name)): plain(value)
            for name, value in values.items()
        }

    def _changed_row(self, at: int, values: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        named = self._named(self._as_row(values))
        if self.row_type is None:
            return named
        before = row_values(self.frame, at)
        after = self.row_type.row(before | named, lambda: self._place(at))
        # Other fields may change too, if the model derives them.
        return {
            name: value for name, value in after.items() if name in named or not _holds(before[name], value)
        }

    def _new_row(self, values: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        row = dict.fromkeys(self.frame.columns) | self._named(values)
        return self.row_type.row(row, lambda: self._place(len(self.frame))) if self.row_type else row

    def _label(self, values: dict[Hashable, Any], taken: list[Hashable]) -> Hashable:
        """Return a new row's label, taking it out of `values` if the index has a name."""
        index = self.frame.index
        if is_numbered(self.frame):
            return len(index) + len(taken)
        if all(name in values for name in index.names):
            parts = tuple(
                values[name] if name in self.frame.columns else values.pop(name) for name in index.names
            )
            label = parts if len(parts) > 1 else parts[0]
            if label in index or label in taken:
                raise InvalidValue(f"{self.name!r} already has a row {shown(label)}.")
            return label
        if index.name is None and index.dtype.kind == "i":
            return int(index.max()) + 1 + len(taken)
        needs = "a named index" if None in index.names else f"a value for {listed(index.names)}"
        raise InvalidValue(f"The rows of {self.name!r} have labels, so adding one needs {needs}.")

    def _check_keys(self, patch: Patch) -> None:
        frame = self.frame
        parts: dict[int, dict[Hashable, Any]] = {}
        for row, at, value in patch.cells:
            if (name := frame.columns[at]) in self.key:
                if value is None:
                    raise InvalidValue(f"{self._place(row)}, column {name!r}: the key can't be empty.")
                parts.setdefault(row, {})[name] = value
        keys = [
            tuple(new[name] if name in new else plain(frame[name].iat[row]) for name in self.key)
            for row, new in parts.items()
        ]
        if not keys:
            return
        ids = [key if len(key) > 1 else key[0] for key in keys]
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


def _fitted(value: Any, column: pd.Series, widened: str | None) -> tuple[Any, str | None]:
    """Return a value as its column stores it, and the dtype that the column needs, if another."""
    dtype = pd.api.types.pandas_dtype(widened) if widened else column.dtype
    if not pd.api.types.is_scalar(value):
        raise TypeError("a cell takes a single value")
    if pd.api.types.is_object_dtype(dtype):
        return value, None
    if value is None:
        if not isinstance(dtype, np.dtype) or dtype.kind not in "iub":
            return None, None
        return None, "boolean" if dtype.kind == "b" else "float64" if _fits_float(column) else "Int64"
    if dtype.kind in "iuf":
        return _fitted_number(value, column, dtype, free=not widened)
    if dtype.kind == "M":
        return _fitted_date(value, dtype), None
    if isinstance(dtype, pd.CategoricalDtype):
        if value not in dtype.categories:
            raise ValueError(f"the column's categories are {listed(dtype.categories)}")
    elif dtype.kind == "b" and not isinstance(value, bool):
        raise TypeError("the column holds True or False")
    elif pd.api.types.is_string_dtype(dtype) and not isinstance(value, str):
        raise TypeError("the column holds text")
    return plain(pd.Series([value], dtype=dtype).iat[0]), None


def _fitted_number(value: Any, column: pd.Series, dtype: Any, free: bool) -> tuple[Any, str | None]:
    if isinstance(value, bool) or not isinstance(value, numbers.Real | Decimal):
        if isinstance(value, str) and free and column.isna().all():  # nothing said what it holds
            return value, "str"
        raise TypeError("the column holds numbers")
    if dtype.kind == "f":
        return float(value) if dtype == np.float64 else plain(pd.array([float(value)], dtype=dtype)[0]), None
    if float(value).is_integer():
        limits = np.iinfo(getattr(dtype, "numpy_dtype", dtype))
        if not limits.min <= int(value) <= limits.max:  # type: ignore[arg-type]
            raise OverflowError(f"the column holds {dtype}, from {limits.min:,} to {limits.max:,}")
        return int(value), None  # type: ignore[arg-type]
    if not _fits_float(column):
        raise ValueError("the column holds whole numbers that are too large to become fractions")
    return float(value), "float64"


def _fitted_date(value: Any, dtype: Any) -> pd.Timestamp:
    if isinstance(value, str):
        value = datetime.datetime.fromisoformat(value)
    if not isinstance(value, datetime.date | np.datetime64):
        raise TypeError("the column holds dates")
    moment, zone = pd.Timestamp(value), getattr(dtype, "tz", None)
    if moment.tz is not None and zone is None:
        raise ValueError("the column's times have no time zone")
    moment = moment.tz_convert(zone) if moment.tz else moment.tz_localize(zone)
    fitted: pd.Timestamp = pd.array([moment], dtype=dtype)[0]
    return fitted


def _fits_float(column: pd.Series) -> bool:
    return not (column.abs() > _LARGEST_EXACT_FLOAT).any()
