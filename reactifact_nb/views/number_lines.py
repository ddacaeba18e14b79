"""Reads a value as lines of numbers over labels, matches several by label, and thins out long ones."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from math import nan
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from ..values.address import text_of
from ..values.containers import Container
from ..values.formatting import clip, is_number
from ..values.labels import Side
from ..values.parts import Route, container_of
from ..values.sealed import Stored, is_dropped, peeked

if TYPE_CHECKING:
    from numpy.typing import NDArray

MOST_LINES = 6
MOST_OBJECTS = 100_000
"""A longer list or dict is not drawn, since each of its items would be looked at after each edit."""
_MOST_COLUMNS = 20
_PERIOD = re.compile(
    r"(FY ?)?(19|20)\d\d(?!\d)|[QH][1-4]\b|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\b", re.I
)


@dataclass
class Line:
    """Numbers by label: all of a Series, an array, a list or a dict, or one column of a frame."""

    stored: Stored
    labels: Any
    """A range, a list or an index."""
    values: Any
    """As they are stored, by position."""
    column: Any = None
    place: tuple[int, ...] = ()
    """Where a frame has the column."""
    numbers: NDArray[Any] = field(init=False)
    """As floats, with NaN for all that cannot be drawn."""

    def __post_init__(self) -> None:
        import numpy as np

        numbers = np.asarray(self.values, float)
        self.numbers = np.where(np.isfinite(numbers), numbers, nan)

    @property
    def is_ordered(self) -> bool:
        """Whether one label leads on to the next, as periods do and regions do not."""
        first = self.labels[0]
        is_period = isinstance(first, date) or hasattr(first, "start_time")
        return is_period or hasattr(first, "__float__") or bool(_PERIOD.match(text_of(first)))

    @property
    def route(self) -> Route:
        """To its first number, which has the unit of all."""
        return ((0, *self.place),)

    @property
    def path_of_all(self) -> str:
        return self._paths(lambda rows: [",".join("*" * len(rows.levels))])[0]

    def value(self, at: int) -> Any:
        """The number at a position with all of its digits, or None."""
        value = self.values[at]
        value = value.item() if hasattr(value, "item") else value
        if value is None or value != value:
            return None
        return value if is_number(value) else float(value)  # such as NumPy's long double

    def paths(self, positions: Sequence[int]) -> list[str]:
        return self._paths(lambda rows: rows.spellings(positions))

    def _paths(self, spell: Callable[[Side], list[str]]) -> list[str]:
        container = container_of(self.stored)
        assert container is not None
        rows, *columns = container.sides
        column = [side.spellings(self.place)[0] for side in columns]
        return [container.path([row, *column]) for row in spell(rows)]


def label_text(label: Any) -> str:
    return clip(", ".join(map(text_of, label)) if isinstance(label, tuple) else text_of(label), 60)


def lines_of(stored: Stored) -> list[Line]:
    """A value that is no series has none, and a frame has one for each column of numbers."""
    value = None if is_dropped(stored) else peeked(stored)
    try:
        lines = _lines(stored, value)
    except (ValueError, TypeError, OverflowError):  # such as an integer beyond any float
        return []
    return [line for line in lines if len(line.numbers) > 1]


def _lines(stored: Stored, value: Any) -> list[Line]:
    if isinstance(value, dict | list):
        if len(value) > MOST_OBJECTS:
            return []
        labels, items = (
            (list(value), list(value.values())) if isinstance(value, dict) else (range(len(value)), value)
        )
        return [Line(stored, labels, items)] if _are_numbers(items) else []
    if isinstance(value, BaseModel | tuple) or (container := container_of(stored)) is None:
        return []
    if hasattr(value, "columns"):
        return _columns(stored, container) if len(value) and value.shape[1] <= _MOST_COLUMNS else []
    values = _numbers_of(value) if value.ndim == 1 else None
    return [] if values is None else [Line(stored, getattr(value, "index", range(len(value))), values)]


def _are_numbers(items: Sequence[Any]) -> bool:
    kinds = {type(item): item for item in items if item is not None}
    return bool(kinds) and all(map(is_number, kinds.values()))


def _numbers_of(column: Any) -> Any:
    """An array's or a Series' values, if they are numbers."""
    if column.dtype.kind in "iuf":
        if not hasattr(column, "to_numpy"):
            return column.astype(float).filled(nan) if hasattr(column, "filled") else column
        return (
            column.to_numpy(float, na_value=nan) if hasattr(column.dtype, "na_value") else column.to_numpy()
        )
    is_short = column.dtype == object and len(column) <= MOST_OBJECTS
    return items if is_short and _are_numbers(items := column.tolist()) else None


def _columns(stored: Stored, container: Container) -> list[Line]:
    """Its periods are what its rows go by, or else a column of dates."""
    import pandas as pd

    frame, key = container.value, getattr(stored, "row_key", ())
    dates = (pd.Index(frame.iloc[:, at]) for at, dtype in enumerate(frame.dtypes) if _is_dated(dtype))
    levels = container.sides[0].levels
    labels = (
        levels[0] if len(levels) == 1 and _is_timeline(levels[0]) else next(filter(_is_timeline, dates), None)
    )
    if labels is None:
        return []
    found = (
        (at, name, _numbers_of(column)) for at, (name, column) in enumerate(frame.items()) if name not in key
    )
    lines = [Line(stored, labels, values, name, (at,)) for at, name, values in found if values is not None]
    return lines if len(lines) <= MOST_LINES else []


def _is_dated(dtype: Any) -> bool:
    return dtype.kind == "M" or hasattr(dtype, "freq")


def _is_timeline(index: Any) -> bool:
    are_periods = _is_dated(index.dtype) or all(_PERIOD.match(text_of(index[at])) for at in (0, -1))
    return bool(are_periods and index.is_monotonic_increasing and index.is_unique)


def matched(lines: Sequence[Line | None]) -> tuple[Any, list[NDArray[Any]]]:
    """All labels of some lines, and where each line has each label, or -1.

    A line that repeats a label cannot be matched to other labels than its own, and so has none.
    """
    import numpy as np

    labels = next(line.labels for line in lines if line)
    if all(line is None or _are_same(line.labels, labels) for line in lines):
        return labels, [np.arange(len(labels)) if line else np.full(len(labels), -1) for line in lines]
    import pandas as pd

    dtypes = {getattr(line.labels, "dtype", None) for line in lines if line}
    are_typed = (
        len(dtypes) == 1
        and getattr(labels, "nlevels", 0) == 1
        and labels.dtype.name not in ("object", "category")
    )
    indexes = [
        None
        if line is None
        else line.labels
        if are_typed
        else pd.Index(list(line.labels), dtype=object, tupleize_cols=False)
        for line in lines
    ]
    labels, *others = known = [index for index in indexes if index is not None]
    if labels.is_unique:
        labels = labels.append(others) if are_typed else pd.Index(np.concatenate(known), dtype=object)
        labels = labels.drop_duplicates()
        if all(index.is_monotonic_increasing for index in known):
            with suppress(TypeError):  # they are of kinds that have no order among them
                labels = labels.sort_values()

    def positions(index: Any) -> Any:
        if index is not None and index.equals(labels):
            return np.arange(len(labels))
        is_matchable = index is not None and index.is_unique and labels.is_unique
        return index.get_indexer(labels) if is_matchable else np.full(len(labels), -1)

    return labels, list(map(positions, indexes))


def _are_same(labels: Any, others: Any) -> bool:
    if type(labels) is not type(others):
        return False
    return bool(labels.equals(others) if hasattr(labels, "equals") else labels == others)


def thinned(rows: NDArray[Any], most: int) -> NDArray[Any]:
    """The positions to draw of some rows of numbers.

    Of more than `most`, each stretch keeps its lowest, its highest and a gap, for each row.
    """
    import numpy as np

    count = rows.shape[1]
    if count <= most:
        return np.arange(count)
    width = -(-count // max(most // (2 * len(rows)), 8))
    stretches = np.pad(rows, ((0, 0), (0, -count % width)), "edge").reshape(len(rows), -1, width)
    gaps = np.isnan(stretches)
    starts = np.arange(0, count, width)
    lows = np.where(gaps, np.inf, stretches).argmin(2) + starts
    highs = np.where(gaps, -np.inf, stretches).argmax(2) + starts
    first_gaps = (gaps.argmax(2) + starts)[gaps.any(2)]
    return np.unique(np.concatenate([[0, count - 1], lows.ravel(), highs.ravel(), first_gaps]))
