"""A frame as a grid shows it: sorted, filtered, and a few rows at a time, as text."""

import csv
import datetime
import io
import operator
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InvalidValue
from ...values.cell_values import plain
from ...values.formatting import CURRENCIES
from ..frames.column_names import matching
from ..frames.frame_diff import Mask
from ..frames.row_keys import Positions, is_numbered
from ..reading import read_texts
from ..reading.cells import Kind, UnreadableCell

Units = Mapping[Hashable, str]
"""By column."""
_COMPARISONS = {
    ">=": operator.ge,
    "<=": operator.le,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
    "=": operator.eq,
}
_CONDITION = re.compile(rf"(.+?)({'|'.join(_COMPARISONS)}|:)(.*)")
_KINDS: dict[str, Kind] = {"i": "number", "u": "number", "f": "number", "M": "date", "b": "flag"}


def cell_text(value: Any) -> str:
    """Spell a cell so that typing the same text gives the same value."""
    value = plain(float(str(value)) if isinstance(value, np.float32) else value)
    if isinstance(value, float) and 1e-9 <= abs(value) < 1e15:
        return np.format_float_positional(value, precision=15, fractional=False, trim="-")
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else "0" if isinstance(value, float) and not value else str(value)


def with_unit(text: str, unit: str | None) -> str:
    """What was typed into a column with a unit, as a file would have it. Among percentages, 5 is 5 %."""
    bare = text.strip().removesuffix((unit or "").lstrip("".join(CURRENCIES))).rstrip() if unit else text
    return f"{bare}%" if unit == "%" and bare else bare


def kind_of(column: pd.Series) -> Kind | None:
    """Tell how text that is typed into a column is read. None leaves it to the text."""
    if pd.api.types.is_object_dtype(column):
        first = _first_filled(column)
        return "decimal" if isinstance(first, Decimal) else "text" if isinstance(first, str) else None
    if isinstance(column.dtype, pd.CategoricalDtype):
        return kind_of(column.dtype.categories.to_series())
    return _KINDS.get(column.dtype.kind, "text")


def typed_values(
    column: pd.Series,
    texts: Sequence[str],
    declared: Kind | None = None,
    place: Callable[[int], str] | None = None,
) -> list[Any]:
    """Read texts that were typed or pasted into a column. `place` names the row of the nth text."""
    kind, first = declared or kind_of(column), _first_filled(column) if column.dtype.kind == "O" else None
    if not pd.api.types.is_scalar(first):
        raise InvalidValue(
            f"Column {column.name!r} holds a {type(first).__name__} in each cell, which can't be typed."
        )
    if not declared and kind == "number" and column.dtype.kind == "f" and column.isna().all():
        kind = None
    try:
        values = read_texts(texts, kind, point=column.dtype.kind not in "iu")
    except UnreadableCell as error:
        cure = {"date": " Write it as 2024-01-31.", "number": " Write it as 1234.5."}.get(kind or "", "")
        where = f"{place(error.position)}, column" if place else "Column"
        raise InvalidValue(f"{where} {column.name!r}: {error.problem}{cure}") from None
    if type(first) is datetime.date:
        return [value.date() if isinstance(value, datetime.datetime) else value for value in values]
    if kind == "decimal":
        return [value and Decimal(value) for value in values]
    return [int(value) if kind == "number" and isinstance(value, str) else value for value in values]


def pasted_cells(text: str) -> list[list[str]]:
    """Split what a spreadsheet puts on the clipboard."""
    rows = csv.reader(io.StringIO(text, newline=""), csv.excel_tab)
    return [[re.sub(r"^'(?=[=+\-@])", "", cell) for cell in row] or [""] for row in rows]


def arranged(
    frame: pd.DataFrame, search: str, sort: int | None, descending: bool, units: Units
) -> Positions | None:
    """Return the positions of the rows to show, in order, or None for all as they are."""
    if not search.strip() and sort is None:
        return None
    positions = (
        np.flatnonzero(_found(frame, search.strip(), units)) if search.strip() else np.arange(len(frame))
    )
    if sort is None:
        return positions
    column = frame.iloc[:, sort].take(positions).set_axis(positions)
    if kind_of(column) in ("text", None) and not isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype("str").str.lower()
    return column.sort_values(ascending=not descending, kind="stable").index.to_numpy()


def _first_filled(column: pd.Series) -> Any:
    return next((value for value in column.iloc[:100] if plain(value) is not None), None)


def _found(frame: pd.DataFrame, search: str, units: Units) -> Mask:
    """Match `price > 10` or `name: bolt` in that column, and other text in any."""
    condition = _CONDITION.fullmatch(search)
    name = matching(condition[1].strip(), frame.columns) if condition and frame.columns.is_unique else None
    if condition is None or name is None:
        hits = [_contains(column, search) for _, column in frame.items()]
        if not is_numbered(frame):
            hits.append(_contains(frame.index.to_flat_index().to_series(), search))
        found: Mask = np.logical_or.reduce([np.zeros(len(frame), bool), *hits])
        return found
    column, sign, wanted = frame[name], condition[2], condition[3].strip()
    if sign == ":" or not wanted:
        return _contains(column, wanted) if wanted else np.ones(len(frame), bool)
    [value] = typed_values(column, [with_unit(wanted, units.get(name))])
    if isinstance(value, str):
        column, value = column.astype("str").str.lower(), value.lower()
    elif zone := getattr(column.dtype, "tz", None):
        value = value if value.tzinfo else pd.Timestamp(value, tz=zone)
    met: Mask = _COMPARISONS[sign](column, value).to_numpy(bool, na_value=False)
    return met


def _contains(column: pd.Series, text: str) -> Mask:
    if column.dtype.kind in "iufM" and not re.fullmatch(r"[-\d.: ]+", text):
        return np.zeros(len(column), bool)  # not worth spelling out a million numbers
    return column.astype("str").str.contains(text, case=False, regex=False).to_numpy(bool, na_value=False)
