"""A goal, and the search for the values of one input that meet it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from math import ceil, floor, isfinite, isinf, nan
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from ..errors import InvalidValue
from ..values.formatting import as_decimal, format_number, is_number
from .domains import Domain
from .evaluator import Evaluator
from .point_columns import as_cells, as_floats, as_list, for_table
from .progress import run
from .results import Result, require_numbers
from .roots import Search, rounding_noise

if TYPE_CHECKING:
    from .canvas import Canvas

_OPEN_REACH = 1_000_000
"""Without a bound, the search goes this many times the input's size away from it."""
_LISTED_ROOTS = 5


class Goal(NamedTuple):
    output: str
    target: Any
    by: str
    within: tuple[Any, Any] | None

    def range_in(self, domain: Domain) -> tuple[Any, Any]:
        if self.within is not None:
            low, high = max(self.within[0], domain.low), min(self.within[1], domain.high)
        else:
            reach = _OPEN_REACH * max(abs(float(domain.current)), 1)
            low, high = (
                end if isfinite(end) else side * reach for end, side in ((domain.low, -1), (domain.high, 1))
            )
        if domain.step is not None:
            low, high = ceil(domain.steps_in(low)), floor(domain.steps_in(high))
        if low > high:
            raise InvalidValue(f"{self.by!r} accepts no value within {self.within}. Widen the range.")
        return (low, high) if domain.step is not None else (float(low), float(high))


class Solutions(Result):
    """Searches for the values of an input at which an output meets its target."""

    def __init__(
        self,
        goal: Goal,
        domain: Domain,
        evaluator: Evaluator,
        units: Mapping[str, str | None],
        executor: Any = None,
    ) -> None:
        self.goal, self.units, self.current = goal, units, domain.current
        self._evaluator, self._executor = evaluator, executor
        self._tried: dict[Any, Any] = {}
        self._failures: dict[Any, str] = {}
        whole = domain.step is not None
        place = domain.multiple if whole else domain.cast
        low, high = goal.range_in(domain)
        near = round(domain.steps_in(domain.current)) if whole else float(domain.current)
        noise = (
            0.0
            if isinstance(goal.target, int) and abs(goal.target) > 2**50
            else rounding_noise(float(goal.target))
        )
        search = Search(lambda xs: self._misses(list(map(place, xs))), whole, noise)
        search.run(low, high, near)
        errors = {row: self._failures[x] for row, x in enumerate(self._tried) if x in self._failures}
        require_numbers(goal.output, list(self._tried.values()), errors)
        del self._evaluator, self._executor

        self.within = (place(low), place(high))
        """The range that was searched."""
        self.roots = [place(root) for root in search.roots if low <= root <= high]
        """Every value found, ascending. A stretch on which the target is met counts with its two ends."""
        self.spans = [(place(a), place(b)) for a, b in search.spans]
        """Those stretches."""
        self.jumps = sorted([*((place(a), place(b)) for a, b in search.jumps), *self._leaps_to_infinity()])
        """Neighbouring values between which the output steps over the target."""
        on_target = any(start <= self.current <= end for start, end in self.spans)
        nearest = min(self.roots, key=lambda root: abs(float(root) - float(self.current)), default=None)
        self.value: Any = self.current if on_target and search(near) == 0 else nearest
        """The root nearest to the current value, or None if there is none."""
        self.table = self._rows(self.roots)

    @property
    def curve(self) -> pd.DataFrame:
        """The output at every value that was tried."""
        return self._rows(sorted(x for x in self._tried if self.within[0] <= x <= self.within[1]))

    def _leaps_to_infinity(self) -> list[tuple[Any, Any]]:
        """The solver keeps clear of infinite outputs, so it does not see these jumps."""
        xs = sorted(self._tried)
        misses = as_floats([self._tried[x] for x in xs]) - float(self.goal.target)
        return [
            places
            for places, (a, b) in zip(pairwise(xs), pairwise(misses), strict=True)
            if (isinf(a) or isinf(b)) and (a < 0 < b or b < 0 < a)
        ]

    def _rows(self, values: list[Any]) -> pd.DataFrame:
        outputs = for_table([self._tried[value] for value in values])
        return pd.DataFrame({self.goal.by: for_table(values), self.goal.output: outputs})

    def _misses(self, values: Sequence[Any]) -> list[float]:
        """How far the output is from the target at each value."""
        executor = self._executor if len(values) > 1 else None  # each step of a solver waits for the last
        outcome = run(self._evaluator, [as_cells(values)], 1, executor, arrays=False)
        if outcome.rows is not None:
            raise KeyboardInterrupt
        results = as_list(outcome.outputs[0])
        self._tried.update(zip(values, results, strict=True))
        self._failures.update((values[row], message) for row, message in outcome.errors.items())
        return [_difference(result, self.goal.target) for result in results]

    @property
    def summary(self) -> str:
        output, target, by, _ = self.goal
        wanted = self._worded(output, target)
        if self.roots:
            ends = dict(self.spans)
            places = [
                self._worded(by, root) + (f" to {self._worded(by, ends[root])}" if root in ends else "")
                for root in self.roots
                if root not in ends.values()
            ]
            more = f", and {len(places) - _LISTED_ROOTS} more" if len(places) > _LISTED_ROOTS else ""
            finding = f"{output} is {wanted} where {by} is {' or '.join(places[:_LISTED_ROOTS])}{more}."
            return f"{finding} It also {self._nearest_jump()}." if self.jumps else finding
        low, high = (self._worded(by, end) for end in self.within)
        finding = f"{output} cannot reach {wanted} with {by} from {low} to {high}"
        if self._failures:
            finding += f", where it fails for {len(self._failures):,} of the values tried"
        if self.jumps:
            return f"{finding}. It {self._nearest_jump()}."
        misses = {x: abs(miss) for x, y in self._tried.items() if isfinite(miss := _difference(y, target))}
        if not misses:
            return f"{finding}."
        best = min(misses, key=misses.__getitem__)
        nearest, _ = _told_apart([self._tried[best], target], self.units.get(output))
        effort = f"{len(self._tried):,} values were tried."
        return f"{finding}. The nearest is {nearest}, at {self._worded(by, best)}. {effort}"

    def _nearest_jump(self) -> str:
        output, target, by, _ = self.goal
        pair = min(self.jumps, key=lambda pair: abs(float(pair[0]) - float(self.current)))
        if self._worded(by, pair[0]) == self._worded(by, pair[1]):
            return f"jumps over the target at {self._worded(by, pair[0])}"
        *results, _ = _told_apart([*(self._tried[x] for x in pair), target], self.units.get(output))
        before, after = (f"{y} at {self._worded(by, x)}" for x, y in zip(pair, results, strict=True))
        return f"jumps over the target, from {before} to {after}"

    def require(self) -> Any:
        """`value`, or an error that says why there is none."""
        if self.value is None:
            raise InvalidValue(self.summary)
        return self.value

    def _draw(self, canvas: Canvas, output: str | None) -> None:
        from .charts import draw_goal

        output, target, by, within = self.goal
        draw_goal(
            canvas, self.curve, by, output, target,
            roots=self.roots, jumps=self.jumps, nearest=self.value, current=self.current, zoom=within is None,
        )  # fmt: skip


def _told_apart(numbers: Sequence[Any], unit: str | None) -> list[str]:
    """Numbers in words, with as many decimals as it takes for those that differ to look different."""
    texts = [format_number(number, unit) for number in numbers]
    exact = [as_decimal(number) * (100 if unit == "%" else 1) for number in numbers]
    before, _, after = format_number(0, unit).partition("0")
    places = 2
    while len(set(texts)) < len(set(exact)):
        texts = [f"{'-' * (each < 0)}{before}{abs(each):,.{places}f}{after}" for each in exact]
        places += 1
    return texts


def _difference(result: Any, target: Any) -> float:
    try:
        return float(Fraction(result) - Fraction(target)) if is_number(result) else nan
    except (ValueError, OverflowError):
        return nan
