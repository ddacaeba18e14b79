"""What one grid has on show, and what an edit at a place on the screen means for the table."""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InvalidValue
from ..editing.editor import Editor
from ..frames.patch import Patch
from ..frames.row_keys import Key, Positions
from .sorted_view import Units, arranged, cell_text, kind_of, pasted_cells, typed_values, with_unit

MOST_COLUMNS = 200
MOST_CHARACTERS = 2_000
MOST_EDITED_CELLS = 200_000


class Window:
    """Keeps its rows in place through its own edits, as a spreadsheet does until it is sorted again."""

    def __init__(self) -> None:
        self.layout = 0
        """Rises whenever a row's place on the screen may have come to mean another row."""
        self.version: int | None = None
        self.problem = ""
        self.units: Units = {}
        self._arrangement: tuple[str, int | None, bool] | None = None
        self._order: Positions | None = None
        self._total = 0

    @property
    def count(self) -> int:
        """The number of rows that pass the filter."""
        return self._total if self._order is None else len(self._order)

    def show(
        self, frame: pd.DataFrame, version: int | None, search: str, sort: int | None, descending: bool
    ) -> None:
        """Sort and filter, unless that is done already."""
        sort = sort if sort is not None and sort < frame.shape[1] else None
        if (version, (search, sort, descending)) == (self.version, self._arrangement):
            return
        try:
            self._order, self.problem = arranged(frame, search, sort, descending, self.units), ""
        except (InvalidValue, TypeError) as error:
            self._order, self.problem = None, f"The rows are not filtered or sorted. {error}"
        self.version, self._arrangement, self._total = version, (search, sort, descending), len(frame)
        self.layout += 1

    def follow(self, patch: Patch, version: int | None) -> None:
        """Take note of an edit that was made through this window."""
        if self._order is not None:
            places = patch.places(self._total + len(patch.added))
            order = np.append(places[self._order], places[self._total :])
            self._order = order[order >= 0]
        self._total += len(patch.added) - len(patch.dropped)
        self.version = version
        self.layout += bool(patch.dropped)

    def positions(self, rows: range) -> list[int]:
        """Return where the rows at these places on the screen are in the table."""
        rows = range(self.count)[rows.start : rows.stop]
        return list(rows) if self._order is None else self._order[rows.start : rows.stop].tolist()

    def page(self, frame: pd.DataFrame, start: int, stop: int, key: Key) -> dict[str, Any]:
        """Describe some rows as the grid takes them."""
        part = frame.iloc[:, :MOST_COLUMNS]
        part = part.iloc[start:stop] if self._order is None else part.take(self._order[start:stop])
        texts = [list(map(cell_text, column.array)) for _, column in part.items()]
        return {
            "layout": self.layout,
            "start": start,
            "rows": [_row(label, cells) for label, *cells in zip(part.index.tolist(), *texts, strict=True)],
            "count": self.count,
            "total": len(frame),
            "columns": [
                {
                    "name": _label(name),
                    "numeric": kind_of(column) in ("number", "decimal"),
                    "key": name in key,
                }
                for name, column in part.items()
            ],
            "totalColumns": frame.shape[1],
            "index": str(frame.index.name or ""),
        }

    def filling(self, editor: Editor, rows: range, columns: range, text: str) -> Patch:
        """Put one text into each cell of an area."""
        columns = range(editor.frame.shape[1])[columns.start : columns.stop]
        _check_size(min(len(rows), self.count) * len(columns))
        positions = self.positions(rows)
        [values] = self._read(editor, [[text] * len(columns)], columns.start, positions)
        return editor.patch(dict.fromkeys(positions, values))

    def pasting(self, editor: Editor, rows: range, columns: range, text: str) -> Patch:
        """Put a block of cells at an area's corner. What reaches past the last row adds rows."""
        _check_size(text.count("\t") + text.count("\n"))
        block = pasted_cells(text) or [[""]]
        if len(block) == 1 and len(block[0]) == 1:
            return self.filling(editor, rows, columns, block[0][0])
        positions = self.positions(range(rows.start, rows.start + len(block)))
        values = self._read(editor, block, columns.start, positions)
        return editor.patch(dict(zip(positions, values, strict=False)), values[len(positions) :])

    def adding(self, editor: Editor, label: str, texts: Sequence[str]) -> Patch:
        """Add a row. `label` is for a table whose index has a name."""
        [values] = self._read(editor, [texts], 0, [])
        index = editor.frame.index
        if index.name is not None and label.strip():
            values.setdefault(index.name, typed_values(index.to_series(), [label])[0])
        return editor.patch(added=[values])

    def _read(
        self, editor: Editor, block: Sequence[Sequence[str]], left: int, positions: Sequence[int]
    ) -> list[dict[Hashable, Any]]:
        """Read rows of text column by column, so that a column's cells settle each other's notation."""
        width, names = max(map(len, block)), editor.frame.columns[left:]
        if width > len(names):
            raise InvalidValue(
                f"That is {width} columns wide, and the table has only {len(names)} from there on."
            )
        kinds = editor.row_type.kinds if editor.row_type else {}
        rows: list[dict[Hashable, Any]] = [{} for _ in block]

        def place(lines: list[int], nth: int) -> str:
            return editor.place(positions[lines[nth]] if lines[nth] < len(positions) else len(editor.frame))

        for at, name in enumerate(names[:width]):
            lines = [line for line, texts in enumerate(block) if at < len(texts)]
            texts = [with_unit(block[line][at], self.units.get(name)) for line in lines]
            values = typed_values(editor.frame[name], texts, kinds.get(name), partial(place, lines))
            for line, value in zip(lines, values, strict=True):
                rows[line][name] = value
        return rows


def _check_size(cells: int) -> None:
    if cells > MOST_EDITED_CELLS:
        raise InvalidValue(f"The grid changes up to {MOST_EDITED_CELLS:,} cells at once. Do this in Python.")


def _label(label: Any) -> str:
    return ", ".join(map(cell_text, label)) if isinstance(label, tuple) else cell_text(label)


def _row(label: Any, cells: list[str]) -> dict[str, Any]:
    cut = [at for at, text in enumerate(cells) if len(text) > MOST_CHARACTERS]
    for at in cut:
        cells[at] = cells[at][:MOST_CHARACTERS] + "…"
    return {"label": _label(label), "cells": cells, "cut": cut}
