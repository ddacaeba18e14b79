"""Multiplies all the numbers that an address covers by one factor."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from .domains import domains_of
from .evaluator import Evaluator
from .point_columns import Batch, Cells, as_floats, as_list
from .targets import Target


class Scaler:
    def __init__(self, target: Target) -> None:
        domains = domains_of(target)
        self.several, self.numbers = target.several, as_floats(target.values)
        limits = np.array([(each.low, each.high, each.step or 0) for each in domains], float)
        self.low, self.high, self.step = np.resize(limits, (len(self.numbers), 3)).T
        self.is_whole = all(type(each.step) is int for each in domains) and np.isfinite(self.numbers).all()
        is_exact = any(isinstance(each.current, Decimal | Fraction) for each in domains)
        self.exact = domains if is_exact or any(each.current is None for each in domains) else None
        """Each part's domain, where an array of floats cannot stand for them."""

    def __call__(self, factor: float, within_bounds: bool = False) -> Any:
        """What to set the address to. Each number is rounded to its step, if it has one."""
        new = self.numbers * factor
        if self.step.any():
            new = np.where(self.step, np.round(new / np.where(self.step, self.step, 1)) * self.step, new)
        if within_bounds:
            new = new.clip(self.low, self.high)
        values = new.astype(np.int64) if self.is_whole else new
        if self.exact is not None:
            pairs = zip(self.exact, values.tolist(), strict=True)
            values = [None if domain.current is None else domain.cast(_tidied(x)) for domain, x in pairs]
        return values if self.several else as_list(values)[0]


def _tidied(number: float) -> float:
    """Without the last digit of a float, which a Decimal would keep for good."""
    return number if isinstance(number, int) else float(f"{number:.15g}")


class Scaling:
    """An evaluator that takes a factor, in place of values, in the columns that have a `Scaler`."""

    def __init__(self, evaluator: Evaluator, scalers: Mapping[int, Scaler]) -> None:
        self.evaluator, self.scalers = evaluator, scalers
        self.most_rows, self.vectorized = evaluator.most_rows, evaluator.vectorized

    def __call__(self, given: Sequence[Cells], no_arrays: Collection[str] = ()) -> Batch:
        columns = [
            list(map(self.scalers[at], as_list(cells))) if at in self.scalers else cells
            for at, cells in enumerate(given)
        ]
        return self.evaluator(columns, no_arrays)
