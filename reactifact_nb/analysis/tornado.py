"""Tornadoes: which input moves an output most."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from math import inf
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..engine.core import Engine
from ..errors import InvalidValue, brief
from ..model.inputs import Input
from ..model.pin_rule import Pin
from ..values.equality import same
from ..values.formatting import as_decimal, is_number
from ..values.sealed import isolate, peeked
from .domains import domain_of, numbers_in
from .evaluator import check_settable, cone_of, evaluator_for, frozen, units_of
from .point_columns import KEEP, as_list, for_table
from .progress import Outcome, check_size, run, warn
from .results import Result, add_errors, require_numbers

if TYPE_CHECKING:
    from .canvas import Canvas

_MOST_NAMED = 3


class Tornado(Result):
    """For each input, the output at its first and its second value, and the swing between. Widest first.

    >>> wb = Workbench()
    >>> wb.input("hours", 10, ge=0, le=40)
    >>> wb.input("rate", 50)
    >>> _ = wb.formula("cost", lambda hours, rate: hours * rate)
    >>> wb.tornado("cost").ranges
    {'hours': (0, 40), 'rate': (45.0, 55.0)}
    """

    def __init__(
        self,
        output: str,
        ranges: dict[str, tuple[Any, Any]],
        unvaried: Collection[str],
        outcome: Outcome,
        units: Mapping[str, str | None],
    ) -> None:
        self.output, self.ranges, self.units = output, ranges, units
        values = as_list(outcome.outputs[0])
        rows = range(len(values)) if outcome.rows is None else outcome.rows.tolist()
        found = dict(zip(rows, values, strict=True))
        errors = {rows[at]: message for at, message in outcome.errors.items()}
        errors = {row: f"It is {brief(x)}." for row, x in found.items() if not _is_ordered(x)} | errors
        self._base_error = errors.get(0)
        self.base = found.get(0)
        """The output as the model stands."""
        self.interrupted = outcome.rows is not None
        ends = {name: (2 * at + 1, 2 * at + 2) for at, name in enumerate(ranges)}
        ends = {name: pair for name, pair in ends.items() if all(row in found for row in pair)}
        pairs = [(found[low], found[high]) for low, high in ends.values()]
        self.unvaried = [name for name in ends if name in unvaried]
        """The inputs that were given no range and have none of their own, as at 0 ± 10 %."""
        swings = [None if name in unvaried else _swing(*pair) for name, pair in zip(ends, pairs, strict=True)]
        columns = {"low": [pair[0] for pair in pairs], "high": [pair[1] for pair in pairs], "swing": swings}
        table = pd.DataFrame(
            {k: for_table(v) for k, v in columns.items()}, pd.Index(list(ends), name="input")
        )
        failed = {name: errors.get(low) or errors.get(high) for name, (low, high) in ends.items()}
        self.errors = pd.Series({name: message for name, message in failed.items() if message}, dtype=str)
        if len(self.errors):
            add_errors(table, self.errors)
        self.table = table.sort_values("swing", ascending=False, kind="stable")
        if self.interrupted:
            warn(self._caveats())

    @property
    def summary(self) -> str:
        return f"{self._finding()} {self._caveats()}".strip()

    def _finding(self) -> str:
        output, table = self.output, self.table.dropna(subset="swing")
        if table.empty:
            return ""
        if (endless := table[table["swing"] == inf]).size:  # none of them moves it more than another
            return " ".join(
                f"{name} takes {output} from {self._worded(output, low)} to {self._worded(output, high)}."
                for name, low, high in endless[["low", "high"]].head(_MOST_NAMED).itertuples()
            )
        if widest := table["swing"].iloc[0]:
            return f"{table.index[0]} moves {output} most, by {self._worded(output, widest)}."
        has_width = [not same(*self.ranges[name]) for name in table.index]
        if (table["low"][has_width] != self.base).any():
            return f"{output} is the same at both ends of each range, but not as the model stands."
        return f"No {'other ' * bool(len(self.errors))}input moves {output} in these ranges."

    def _caveats(self) -> str:
        notes = [f"Interrupted after {len(self.table)} of {len(self.ranges)} inputs."] * self.interrupted
        if self._base_error:
            notes.append(f"{self.output} has no value as the model stands: {self._base_error}")
        elif self.base in (inf, -inf):
            notes.append(f"As the model stands, {self.output} is {self._worded(self.output, self.base)}.")
        if len(self.errors):
            notes.append(f"An end failed for {', '.join(self.errors.index)}: {self.errors.iloc[0]}")
        if self.unvaried:
            notes.append(
                f"Not varied, for lack of a range: {', '.join(self.unvaried)}. "
                f"Give one, as in tornado({self.output!r}, {{{self.unvaried[0]!r}: (low, high)}})."
            )
        return " ".join(notes)

    def _draw(self, canvas: Canvas, output: str | None) -> None:
        from .charts import draw_tornado

        draw_tornado(canvas, self, self.output, self.base, self.ranges, self.unvaried)


def _is_ordered(value: Any) -> bool:
    """Whether a value is a number other than NaN."""
    return is_number(value) and not as_decimal(value).is_nan()


def _swing(low: Any, high: Any) -> Any:
    if not _is_ordered(low) or not _is_ordered(high):
        return None
    if low == high and abs(low) == inf:
        return 0
    return inf if inf in (abs(low), abs(high)) else abs(high - low)


def tornado(
    engine: Engine,
    output: str,
    given: Mapping[str, Sequence[Any] | None] | Sequence[str] | None,
    executor: Any,
    allow_costly: bool,
) -> Tornado:
    with frozen(engine, allow_costly) as copy:
        if given is None:
            given = numeric_inputs(copy, output)
        asked = (
            given
            if isinstance(given, Mapping)
            else dict.fromkeys([given] if isinstance(given, str) else given)
        )
        if not asked:
            if pins := [
                node.name for node in cone_of(copy, [], [output]).nodes if isinstance(node.rule, Pin)
            ]:
                raise InvalidValue(f"{output!r} has no numbers to vary while {pins[0]!r} is pinned.")
            raise InvalidValue(
                f'{output!r} has no numbers to vary. Name the inputs: {{"name": (low, high)}}.'
            )
        ranges = {path: _range(copy, path, ends) for path, ends in asked.items()}
        count = 2 * len(ranges) + 1
        check_size(count, len(ranges))
        evaluator, units = evaluator_for(copy, list(ranges), [output]), units_of(copy, [output, *ranges])
    columns: list[list[Any]] = [[KEEP] * count for _ in ranges]
    for at, ends in enumerate(ranges.values()):
        columns[at][2 * at + 1 : 2 * at + 3] = ends
    outcome = run(evaluator, columns, 1, executor)
    require_numbers(output, as_list(outcome.outputs[0]), outcome.errors)
    unvaried = {path for path, ends in asked.items() if ends is None and same(*ranges[path])}
    return Tornado(output, ranges, unvaried, outcome, units)


def numeric_inputs(copy: Engine, output: str) -> list[str]:
    """The numbers that `output` depends on, and that can be set."""
    inputs = {node.key: node for node in cone_of(copy, [], [output]).nodes if isinstance(node.rule, Input)}
    in_order = [inputs[key] for key in copy.state if key in inputs]
    return [path for node in in_order for path in numbers_in(node.name, peeked(node.value))]


def _range(copy: Engine, path: str, ends: Any) -> tuple[Any, Any]:
    check_settable(copy, path)
    if ends is None:
        return domain_of(copy, path).default_range()
    if isinstance(ends, str | Mapping) or not hasattr(ends, "__len__") or len(ends) != 2:
        raise InvalidValue(f"{path!r} needs two values, as in (5, 20), not {brief(ends)}.")
    low, high = map(isolate, ends)
    return low, high
