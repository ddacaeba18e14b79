"""The parts of NumPy arrays, Series and DataFrames."""

from __future__ import annotations

import re
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from .address import EVERY, Label, Selector, Step, bracketed, spelled, spelled_field, text_of
from .cell_values import fitted, plain
from .containers import Container, Misshapen, Place, Selection
from .labels import Side

_STARTS_WITH_YEAR = re.compile(r"\d{4}(?!\d)")


class IndexSide(Side):
    """Its levels are indexes, which are searched without a loop where their type allows."""

    @classmethod
    def of(cls, index: pd.Index, *wording: Any) -> IndexSide:
        return cls([index.get_level_values(at) for at in range(index.nlevels)], *wording)

    def have_own_labels(self, positions: Sequence[int]) -> list[bool]:
        if any(map(self._is_mixed, self.levels)):
            return super().have_own_labels(positions)
        index = self.levels[0] if len(self.levels) == 1 else pd.MultiIndex.from_arrays(self.levels)
        own: list[bool] = (~index.duplicated(keep=False))[np.asarray(positions, np.intp)].tolist()
        return own

    def among(self, texts: Collection[str]) -> list[int]:
        level = self.levels[0]
        if level.dtype.kind in "iu":
            wanted: list[Any] = [int(text) for text in texts if text.isdecimal() and len(text) < 19]
        elif isinstance(level.dtype, pd.StringDtype) and not level.hasnans:
            wanted = list(texts)
        else:
            return super().among(texts)
        found: list[int] = np.flatnonzero(level.isin(wanted)).tolist()
        return found

    def _is_mixed(self, level: pd.Index) -> bool:
        return level.dtype == object or isinstance(level.dtype, pd.CategoricalDtype)

    def _taken(self, level: pd.Index, positions: Sequence[int]) -> list[Any]:
        labels: list[Any] = level.take(np.asarray(positions, np.intp)).tolist()
        return labels

    def _hits(self, level: pd.Index, label: Label) -> Sequence[int]:
        with suppress(ValueError, OverflowError):
            if (found := _matching(level, label.text)) is not None:
                hits: list[int] = np.flatnonzero(pd.array(found).fillna(False)).tolist()
                return hits
        return super()._hits(level.tolist(), label)


def _matching(level: Any, text: str) -> Any:
    """Which labels a text means. None if only their spellings can tell."""
    if isinstance(level.dtype, pd.StringDtype) and not level.hasnans:
        return level == text
    if level.dtype.kind in "iu":
        return level == int(text)
    if level.dtype == np.float64 and text != "nan":
        return level == float(text)
    is_period = isinstance(level, pd.PeriodIndex)
    if not (is_period or isinstance(level, pd.DatetimeIndex)) or not _STARTS_WITH_YEAR.match(text):
        return None
    one = pd.Period(text, level.freq) if is_period else pd.Timestamp(text)
    if text_of(one) == text and (exact := level == one).any():
        return exact
    # A month names the days in it, and a year its months.
    period, starts = pd.Period(text), level.start_time if is_period else level.tz_localize(None)
    return (starts >= period.start_time) & (starts <= period.end_time)


class _Typed(Container):
    """One whose numbers can be compared all at once."""

    def may_differ(self, other: Container) -> Iterable[Place]:
        a, b = np.asarray(self.value), np.asarray(other.value)
        if a.dtype.kind not in "iuf" or b.dtype.kind not in "iuf":
            return super().may_differ(other)
        return map(tuple, np.argwhere((a != b) & ((a == a) | (b == b))).tolist())


class ArrayItems(_Typed):
    def __init__(self, value: Any) -> None:
        super().__init__(value)
        self.sides = [Side([range(length)], "position") for length in value.shape]

    def items(self, selection: Selection) -> list[Any]:
        block = self.value[np.ix_(*selection.positions)].ravel()
        return list(block) if block.dtype.kind in "mM" else block.tolist()

    def gathered(self, selection: Selection, items: list[Any] | None = None) -> Any:
        if items is not None:
            return items
        kept = zip(selection.positions, selection.several, strict=True)
        return self.value[np.ix_(*selection.positions)].reshape(
            [len(own) for own, several in kept if several]
        )

    def replaced(self, changes: Mapping[Place, Any]) -> Any:
        dtype = self.value.dtype
        if dtype.kind in "iuf":
            column = pd.Series(self.value.ravel(), copy=False)
            dtype = _widened(column, list(changes.values()))[1]
        elif dtype.kind == "U":
            dtype = np.result_type(dtype, np.array(list(changes.values()), str))  # or the text would be cut
        elif dtype.kind == "b" and not all(isinstance(new, bool) for new in changes.values()):
            raise TypeError("the array holds True or False")
        array = self.value.astype(dtype)
        for place, new in changes.items():
            array[place] = new
        return array


class SeriesItems(_Typed):
    def __init__(self, value: pd.Series) -> None:
        super().__init__(value)
        self.sides = [IndexSide.of(value.index)]

    def items(self, selection: Selection) -> list[Any]:
        items: list[Any] = self.gathered(selection).tolist()
        return items

    def gathered(self, selection: Selection, items: list[Any] | None = None) -> Any:
        part = self.value.take(np.asarray(selection.positions[0], np.intp))
        return part if items is None else pd.Series(items, part.index)

    def replaced(self, changes: Mapping[Place, Any]) -> Any:
        return _with_cells(self.value, {at: new for (at,), new in changes.items()})


class Cells(_Typed):
    """A DataFrame. Its rows go by the columns of `key` or, without any, by its index."""

    def __init__(self, value: pd.DataFrame, key: Sequence[Hashable] = ()) -> None:
        super().__init__(value)
        self.key = key
        rows = (
            IndexSide([pd.Index(value[name]) for name in key], "row")
            if key
            else IndexSide.of(value.index, "row")
        )
        self._dotted = value.columns.nlevels == 1
        self.sides = [rows, IndexSide.of(value.columns, "column", spelled_field if self._dotted else spelled)]

    def _selectors(self, steps: Sequence[Step]) -> tuple[Sequence[Selector], Sequence[Step]]:
        first, levels = steps[0], len(self.sides[0].levels)
        if isinstance(first, Label):
            return [*[EVERY] * levels, first], steps[1:]
        if len(first) <= levels and len(steps) > 1:
            if not isinstance(steps[1], Label):
                raise Misshapen("has its column after a dot")
            return [*first, *[EVERY] * (levels - len(first)), steps[1]], steps[2:]
        return first, steps[1:]

    def path(self, spellings: Sequence[str]) -> str:
        row, column = spellings
        return f"[{row}].{column}" if self._dotted else bracketed(spellings)

    def items(self, selection: Selection) -> list[Any]:
        rows = np.asarray(selection.positions[0], np.intp)
        columns = [self.value.iloc[:, at].take(rows).tolist() for at in selection.positions[1]]
        return [cell for row in zip(*columns, strict=True) for cell in row]

    def gathered(self, selection: Selection, items: list[Any] | None = None) -> Any:
        """A row is a dict, in which each cell keeps its type. Several rows are labelled as they are named."""
        rows, columns = (np.asarray(own, np.intp) for own in selection.positions)
        if items is not None:
            return items
        if not selection.several[0]:
            return dict(zip(self.value.columns[columns], map(plain, self.items(selection)), strict=True))
        part = self.value.iloc[rows, columns if selection.several[1] else columns[0]]
        if not self.key:
            return part
        levels = [level.take(rows) for level in self.sides[0].levels]
        return part.set_axis(levels[0] if len(levels) == 1 else pd.MultiIndex.from_arrays(levels))

    def replaced(self, changes: Mapping[Place, Any]) -> Any:
        by_column: dict[int, dict[int, Any]] = {}
        for (row, at), new in changes.items():
            by_column.setdefault(at, {})[row] = new
        frame = self.value.copy(deep=False)
        for at, cells in by_column.items():
            frame.isetitem(at, _with_cells(frame.iloc[:, at], cells))
        return frame


def _with_cells(column: pd.Series, cells: Mapping[int, Any]) -> pd.Series:
    if column.dtype == object:
        objects = column.to_numpy(copy=True)
        for at, new in cells.items():
            objects[at] = new
        return pd.Series(objects, column.index, object, column.name)
    values, dtype = _widened(column, list(cells.values()))
    changed = column.astype(dtype)
    changed.iloc[list(cells)] = pd.array(values, dtype=dtype)
    return changed


def _widened(column: pd.Series, values: list[Any]) -> tuple[list[Any], Any]:
    """The values as a column stores them, and the dtype that it needs for them."""
    dtype, stored = column.dtype, []
    for value in values:
        fit, wider = fitted(plain(value), dtype, lambda: column, dtype is column.dtype)
        stored.append(fit)
        dtype = pd.api.types.pandas_dtype(wider) if wider else dtype
    return stored, dtype
