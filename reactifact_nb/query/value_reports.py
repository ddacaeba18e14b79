"""A report whose rows are artifacts. In a file, each value inside one gets a row and a cell of its own."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, Final

import pandas as pd

from ..engine.core import rule_at
from ..history.snapshots import Lookup, fact
from ..model.part_fields import unit_at
from ..values.address import Address, Label, is_path, joined, steps_of, text_of
from ..values.formatting import format_value
from ..values.parts import Route, container_of, leaves_at
from ..values.sealed import Sealed, Stored, is_dropped, peeked
from .comparison import change
from .safe_frames import Report
from .sheet_formats import PERCENT_POINTS

MOST_PARTS: Final = 50_000
"""A value with more is written as its size. Its cells that differ have rows of their own in any case."""
_MOST_FIELDS: Final = 1_000


class ValueReport(Report):
    @property
    def _constructor(self) -> type[ValueReport]:
        return ValueReport

    def described(self, lookups: Sequence[Lookup]) -> ValueReport:
        """Note what a file needs to know of each artifact: its units, and what a table's rows go by."""
        units: dict[str, dict[str, str | None]] = {}
        keys = {}
        for lookup in lookups:
            for name in self.index:
                if name not in units and (rule := rule_at(lookup, name)) is not None:
                    stored = fact(lookup, name)
                    fields = {field: unit_at(rule, stored, route) for field, route in _fields_of(stored)}
                    units[name], keys[name] = fields | {"": rule.unit}, getattr(stored, "row_key", ())
        # Most have nothing to note, and pandas copies this in each operation.
        self.attrs["units"] = {name: own for name, own in units.items() if any(own.values())}
        self.attrs["keys"] = {name: key for name, key in keys.items() if key}
        return self

    def _unit(self, row: Any, column: Any) -> str | None:
        units = self.attrs.get("units", {})
        if str(column).endswith(" Δ%"):
            return PERCENT_POINTS
        if (address := Address.parse(str(row), units.__contains__)) is None:
            return None
        *_, last = None, *(steps_of(address.path) if is_path(address.path) else ())
        own = units[address.name]
        unit: str | None = own.get(last.text if isinstance(last, Label) else "", own[""])
        return unit

    def _for_file(self) -> ValueReport:
        listed = set(self.index)
        rows = [
            (address, row)
            for name, *cells in self.itertuples(name=None)
            for address, row in self._rows_of(name, cells)
            if address == name or address not in listed
        ]
        index = pd.Index([address for address, _ in rows], name=self.index.name)
        report = ValueReport([row for _, row in rows], index, self.columns, object)
        report.attrs = self.attrs
        return report.with_deltas() if self.attrs.get("base") in report else report

    def with_deltas(self) -> ValueReport:
        """Fill each branch's columns of differences from the base."""
        for branch in [each for each in self.columns if f"{each} Δ" in self and f"{each} Δ%" in self]:
            changes = list(map(change, self[self.attrs["base"]], self[branch]))
            for at, column in enumerate((f"{branch} Δ", f"{branch} Δ%")):
                self[column] = pd.Series([each[at] for each in changes], self.index, object)
        return self

    def _rows_of(self, name: str, cells: list[Any]) -> Iterator[tuple[str, list[Any]]]:
        """A cell that has no parts, such as `<failed>`, goes for each part of the others."""
        parts = [self._parts_of(name, cell) for cell in cells]
        if None in parts or not any(parts):
            yield name, [cell if container_of(cell) is None else format_value(cell) for cell in cells]
            return
        for path in dict.fromkeys(path for own in parts for path in own or ()):
            row = [own.get(path) if own else None for own in parts]
            yield (
                joined(name, path),
                [cell if container_of(cell) is None else part for cell, part in zip(cells, row, strict=True)],
            )

    def _parts_of(self, name: str, cell: Any) -> dict[str, Any] | None:
        """Each part by its path. None if there are too many, or some have no address."""
        if container_of(cell) is None:
            return {}
        if (size := cell.size if hasattr(cell, "shape") else 0) > MOST_PARTS:
            return None
        box, key = Sealed(cell), self.attrs.get("keys", {}).get(name, ())
        box.row_key = key if set(key) <= set(getattr(cell, "columns", ())) else ()
        parts = {leaf.path: leaf.value for leaf in islice(leaves_at(box, "", name), MOST_PARTS + 1)}
        return parts if size <= len(parts) <= MOST_PARTS else None


def _fields_of(stored: Stored) -> Iterator[tuple[str, Route]]:
    """The columns of a table or the fields of a model, which may have units of their own."""
    value = None if is_dropped(stored) else peeked(stored)
    if isinstance(value, pd.DataFrame):
        yield from (
            (text_of(column), ((0, at),)) for at, column in enumerate(value.columns if len(value) else ())
        )
    elif hasattr(type(value), "model_fields"):
        for leaf in islice(leaves_at(stored, "", ""), _MOST_FIELDS):
            yield text_of(leaf.labels[-1]), leaf.route
