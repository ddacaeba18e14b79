"""A table that is ready for edits: its frame, and the means to find rows and columns in it."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..frames.patch import Patch, patched
from ..frames.row_keys import Key, RowFinder, plain


class Layout:
    """All that stays true of a table while only cells outside its key change."""

    def __init__(self, frame: pd.DataFrame, key: Key) -> None:
        self.key = key
        self.length = len(frame)
        self.names: list[Hashable] = list(frame.columns)
        self.places = {name: at for at, name in enumerate(self.names)}
        self.key_places = {self.places[name] for name in key}
        self.dtypes: list[Any] = frame.dtypes.tolist()
        self.rows = RowFinder(frame, key)


@dataclass(frozen=True, eq=False)
class Indexed:
    """One state of a table. Its frame is shared, and must not be mutated."""

    layout: Layout
    frame: pd.DataFrame

    @classmethod
    def of(cls, frame: pd.DataFrame, key: Key) -> Indexed:
        return cls(Layout(frame, key), frame)

    def cell(self, row: int, name: Hashable) -> Any:
        return plain(self.frame.iat[row, self.layout.places[name]])

    def patched(self, patch: Patch) -> Indexed:
        """Return the next state."""
        frame, layout = patched(self.frame, patch), self.layout
        if patch.dtypes or patch.added or patch.dropped or layout.key_places & patch.by_column().keys():
            return Indexed.of(frame, layout.key)
        return Indexed(layout, frame)
