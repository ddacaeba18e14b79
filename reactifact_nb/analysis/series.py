"""Reads outputs that have several parts, and lines those of many points up by their labels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, Final, NamedTuple

import numpy as np
import pandas as pd

from ..errors import InvalidValue, ReactifactError
from ..values.address import bracketed, joined
from ..values.containers import Fields, Selection
from ..values.formatting import format_value, is_number
from ..values.parts import Part, container_of, leaves_at, names_several, part_of, parts_at
from ..values.sealed import Stored, isolate, peeked, seal
from ..values.shapes import ATOMS
from .point_columns import Cells, Failure, as_floats, for_table

MOST_LABELS: Final = 10_000


@dataclass(eq=False)
class Layout:
    addresses: list[str]
    index: pd.Index
    """The label of each."""


@dataclass
class Row:
    """The parts of an output at one point."""

    layout: Layout
    values: list[Any]


class _Found(NamedTuple):
    """Where the parts were in the last Series or frame. Most points give one with the same labels."""

    axes: list[pd.Index]
    selection: Selection
    layout: Layout | None


class PartReader:
    """Reads one address at many points. One with a span gives a `Row`."""

    def __init__(self, name: str, path: str, spreads: bool = False) -> None:
        """If it `spreads`, it gives a `Row` without a span too, of the smallest parts that are there."""
        self.name, self.path, self.spreads = name, path, spreads
        self._found: _Found | None = None

    def __call__(self, stored: Stored) -> Stored | Row | Failure:
        try:
            return self.read(stored)
        except ReactifactError as error:
            return Failure(str(error))

    def read(self, stored: Stored) -> Any:
        value, found = peeked(stored), self._found
        is_labelled = _is_labelled(value) and not getattr(stored, "row_key", ())
        if found and is_labelled and _are_identical(found.axes, value.axes):
            container = container_of(stored)
            values = container.items(found.selection) if container else [value]
            if ATOMS.issuperset(map(type, values)):
                return Row(found.layout, values) if found.layout else values[0]
        parts, layout = self._search(stored)
        if is_labelled and parts and all(len(part.route) == 1 for part in parts):
            sides = tuple(list(dict.fromkeys(own)) for own in zip(*(p.route[0] for p in parts), strict=True))
            self._found = _Found(value.axes, Selection(sides, ()), layout)
        return Row(layout, [isolate(part.value) for part in parts]) if layout else seal(parts[0].value)

    def _search(self, stored: Stored) -> tuple[list[Part], Layout | None]:
        address, whole = joined(self.name, self.path), part_of(stored, self.path, self.name)
        is_single = container_of(whole) is None
        if not self.spreads and (is_single or not names_several(stored, self.path, self.name)):
            return parts_at(stored, self.path, self.name), None
        is_long = size_of(whole) > MOST_LABELS
        parts = [] if is_long else list(islice(leaves_at(stored, self.path, self.name), MOST_LABELS + 1))
        if is_long or len(parts) > MOST_LABELS:
            raise InvalidValue(
                f"{address!r} has more than {MOST_LABELS:,} parts, which is the most that are set side by "
                "side. Name a range of them, or sum them up in a formula."
            )
        if len({part.path for part in parts}) < max(len(parts), size_of(whole) * _is_labelled(whole)):
            raise InvalidValue(f"{address!r} has labels that repeat, so its parts have no addresses.")
        if key := getattr(stored, "row_key", ()):
            columns = peeked(stored).columns
            parts = [part for part in parts if columns[part.route[0][1]] not in key] or parts
        addresses = [joined(self.name, part.path) for part in parts]
        if isinstance(whole, pd.Series) and len(whole) == len(parts):
            return parts, Layout(addresses, whole.index)
        return parts, Layout(addresses, _index_of([part.labels for part in parts], addresses))


def _is_labelled(value: Any) -> bool:
    return isinstance(value, pd.Series | pd.DataFrame)


def _are_identical(these: list[pd.Index], those: list[pd.Index]) -> bool:
    return len(these) == len(those) and all(map(pd.Index.identical, these, those))


def size_of(value: Any) -> int:
    """How many parts a value has, not counting those inside them."""
    if isinstance(value, np.ndarray | pd.Series | pd.DataFrame):
        return int(value.size)
    return len(value) if type(value) in (dict, list, tuple) else 1


def _index_of(labels: list[tuple[Any, ...]], addresses: list[str]) -> pd.Index:
    depths = set(map(len, labels))
    if len(depths) != 1 or depths == {0}:
        return pd.Index(addresses)
    if depths == {1}:
        index: pd.Index = pd.Index([label for (label,) in labels], tupleize_cols=False)
        return index
    return pd.MultiIndex.from_tuples(labels)


class Lines:
    """An output with a line for each point, and a column for each address that any point has."""

    def __init__(self, rows: Sequence[Row | None]) -> None:
        layouts = {row.layout: None for row in rows if row}
        layout = _union(list({tuple(each.addresses): each for each in layouts}.values()))
        self.index, gap = layout.index, [None] * len(layout.addresses)

        def cells(row: Row) -> list[Any]:
            if row.layout.addresses == layout.addresses:
                return row.values
            return list(map(dict(zip(row.layout.addresses, row.values, strict=True)).get, layout.addresses))

        self.rows = [cells(row) if row else gap for row in rows]
        self.addresses = layout.addresses

    @cached_property
    def columns(self) -> dict[str, Cells]:
        across = zip(*self.rows, strict=True)
        return {
            address: for_table(list(cells)) for address, cells in zip(self.addresses, across, strict=True)
        }

    @cached_property
    def numbers(self) -> Any:
        """A row for each point, with NaN wherever it has no number."""
        return np.reshape(list(map(as_floats, self.columns.values())), (-1, len(self.rows))).T

    @cached_property
    def numeric(self) -> list[str]:
        """The addresses that have a number at some point."""
        empty = np.isnan(self.numbers).all(axis=0)
        return [address for address, is_empty in zip(self.addresses, empty, strict=True) if not is_empty]


def _union(layouts: list[Layout]) -> Layout:
    first, *others = sorted(layouts, key=lambda layout: -len(layout.addresses))
    others = [layout for layout in others if layout.addresses]
    if not others:
        return first
    addresses = pd.Index([address for layout in (first, *others) for address in layout.addresses])
    index, is_first = first.index.append([layout.index for layout in others]), ~addresses.duplicated()
    addresses, index = addresses[is_first], index[is_first]
    is_scale = index.dtype.kind in "iufM" or isinstance(index, pd.PeriodIndex)
    if is_scale and all(layout.index.is_monotonic_increasing for layout in layouts):
        order = index.argsort()
        addresses, index = addresses[order], index[order]
    return Layout(addresses.tolist(), index)


def not_one_number(output: str, stored: Stored, name: str, path: str = "") -> InvalidValue:
    """The refusal of an output that is no single number. It names a part that would do."""
    refusal = f"{output!r} is {format_value(part_of(stored, path, name))}, and this takes a number."
    if (found := _last_number(stored, name, path)) is not None:
        return InvalidValue(f"{refusal} Name a part, such as {joined(name, found)!r}.")
    return InvalidValue(refusal)


def _last_number(stored: Stored, name: str, path: str) -> str | None:
    """The last is the likeliest to be meant in a series, and the first among a model's fields."""
    whole = part_of(stored, path, name)
    if not path and size_of(whole) > MOST_LABELS and (container := container_of(stored)):
        rows = container.sides[0]
        path = bracketed(rows.spellings([len(rows) - 1]))
    paths = [part.path for part in leaves_at(stored, path, name) if is_number(part.value)]
    return paths[0 if isinstance(container_of(whole), Fields) else -1] if paths else None
