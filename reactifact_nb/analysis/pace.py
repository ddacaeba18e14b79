"""Cuts points into batches: long enough to be efficient, and short enough to report and interrupt."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf

from .point_columns import Cells

_FASTEST_GROWTH = 32


class Pace:
    def __init__(
        self, columns: Sequence[Cells], most_rows: int, seconds: float = 0.1, workers: int = 1
    ) -> None:
        self.columns, self.most_rows, self.seconds, self.workers = columns, most_rows, seconds, workers
        self.start, self.rows, self.quickest = 0, 1, inf

    @property
    def remaining(self) -> int:
        return len(self.columns[0]) - self.start

    def take(self) -> tuple[int, list[Cells]]:
        """The next batch, and the row that it starts at. The last are small, so that workers end together."""
        share = self.remaining if self.workers == 1 else -(-self.remaining // (3 * self.workers))
        start = self.start
        self.start += min(self.rows, share)
        return start, [cells[start : self.start] for cells in self.columns]

    def learn(self, rows: int, seconds: float) -> None:
        # A large model has a high cost for each batch, which only more rows can spread.
        self.quickest = min(self.quickest, seconds)
        fitting = int(rows * max(self.seconds, 3 * self.quickest) / max(seconds, 1e-9))
        self.rows = max(1, min(fitting, max(rows * _FASTEST_GROWTH, self.rows), self.most_rows))
