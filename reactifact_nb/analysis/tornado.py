"""Tornadoes: which input moves an output most."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from ..engine.core import Engine
from ..errors import InvalidValue, brief
from ..model.pin_rule import Pin
from ..values.equality import same
from ..values.formatting import as_decimal, format_number, is_number
from ..values.sealed import isolate
from .domains import DEFAULT_SPREAD, is_finite, shared_domain
from .evaluator import check_one_number, cone_of, evaluator_for, frozen, settable, units_of
from .movable_numbers import MOST_CELLS, cell_by_cell, columns_in, columns_read_by
from .point_columns import KEEP, as_list, for_table
from .progress import Outcome, check_size, run, warn
from .results import Result, add_errors, require_numbers
from .scaling import Scaler
from .targets import Target

if TYPE_CHECKING:
    from .canvas import Canvas

_MOST_NAMED = 3
_MOST_LISTED = 6


class Bar(NamedTuple):
    target: Target
    ends: tuple[Any, Any]
    shown: tuple[Any, Any]
    """The ends or, for a column that moves by a percentage, that percentage."""
    is_unvaried: bool = False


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
        bars: Mapping[str, Bar],
        outcome: Outcome,
        units: Mapping[str, str | None],
    ) -> None:
        ranges = {address: bar.shown for address, bar in bars.items()}
        unvaried = {address for address, bar in bars.items() if bar.is_unvaried}
        self.output, self.ranges, self.units = output, ranges, units
        self.together = [address for address, bar in bars.items() if bar.target.several]
        """The columns whose cells moved together, and have one bar."""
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
            notes.append(f"An end failed for {_some(list(self.errors.index))}: {self.errors.iloc[0]}")
        if self.unvaried:
            notes.append(
                f"Not varied, for lack of a range: {_some(self.unvaried)}. "
                f"Give one, as in tornado({self.output!r}, {{{self.unvaried[0]!r}: (low, high)}})."
            )
        return " ".join([*notes, self._columns_moved()]).strip()

    def _columns_moved(self) -> str:
        if not self.together:
            return ""
        return (
            f"Moved as whole columns (past {MOST_CELLS} cells, or if labels repeat): {_some(self.together)}."
        )

    def _draw(self, canvas: Canvas, output: str | None) -> None:
        from .charts import draw_tornado

        draw_tornado(canvas, self, self.output, self.base, self.ranges, self.unvaried)
        if self.together:
            canvas.footnote(self._columns_moved())


def _some(addresses: Sequence[str]) -> str:
    rest = len(addresses) - _MOST_LISTED
    return ", ".join(addresses[:_MOST_LISTED]) + f" and {rest:,} more" * (rest > 0)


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
    spread: Any,
    executor: Any,
    allow_costly: bool,
) -> Tornado:
    if spread is not None and not (is_finite(spread := isolate(spread)) and 0 < spread <= 1):
        raise InvalidValue(f"spread= is a share above 0 and up to 1, as 0.1 is ±10 %, not {brief(spread)}.")
    with frozen(engine, allow_costly) as copy:
        asked = given if isinstance(given, Mapping) else dict.fromkeys(_listed(given))
        ranged = _with_ranges(copy, asked) if given is not None else _all_numbers(copy, output)
        bars = {address: _bar(target, ends, spread) for address, (target, ends) in ranged.items()}
        if not bars:
            pins = [node.name for node in cone_of(copy, [], [output]).nodes if isinstance(node.rule, Pin)]
            cure = f" while {pins[0]!r} is pinned" if pins else '. Name the inputs: {"name": (low, high)}'
            raise InvalidValue(f"{output!r} has no numbers to vary{cure}.")
        count, targets = 2 * len(bars) + 1, [bar.target for bar in bars.values()]
        check_size(count, len(bars))
        evaluator = evaluator_for(copy, targets, [output])
        check_one_number(copy, output)
        units = units_of(copy, targets, [output])
    columns: list[list[Any]] = [[KEEP] * count for _ in bars]
    for at, bar in enumerate(bars.values()):
        columns[at][2 * at + 1 : 2 * at + 3] = bar.ends
    outcome = run(evaluator, columns, 1, executor)
    require_numbers(output, as_list(outcome.outputs[0]), outcome.errors)
    return Tornado(output, bars, outcome, units)


def _listed(given: Sequence[str] | None) -> Sequence[str]:
    return [given] if isinstance(given, str) else () if given is None else given


def _all_numbers(copy: Engine, output: str) -> dict[str, tuple[Target, Any]]:
    return {target.address: (target, None) for target in cell_by_cell(columns_read_by(copy, output))}


def _with_ranges(copy: Engine, asked: Mapping[str, Any]) -> dict[str, tuple[Target, Any]]:
    """What each bar moves, and its two values if they were given. Those hold for each cell of a span."""
    given: dict[str, tuple[Target, Any]] = {}
    unranged: list[Target] = []
    for (address, ends), target in zip(asked.items(), settable(copy, list(asked)), strict=True):
        if ends is None:
            columns = columns_in(copy, target)
            if not columns:
                raise InvalidValue(f"{address!r} holds no number to move. Give it two values, as in (5, 20).")
            unranged += columns
            continue
        if isinstance(ends, str | Mapping) or not hasattr(ends, "__len__") or len(ends) != 2:
            raise InvalidValue(f"{address!r} needs two values, as in (5, 20), not {brief(ends)}.")
        ends = tuple(map(isolate, ends))
        is_for_each = target.several and all(map(is_number, ends))
        cells = cell_by_cell(columns_in(copy, target)) if is_for_each else []
        given |= {one.address: (one, ends) for one in cells or [target]}
    found = {target.address: (target, None) for target in cell_by_cell(unranged)} | given
    return {address: found[address] for address in asked if address in found} | found


def _bar(target: Target, ends: Any, spread: Any) -> Bar:
    if ends is not None:
        return Bar(target, ends, ends)
    if not target.several:
        ends = shared_domain(target).default_range(spread)
        return Bar(target, ends, ends, is_unvaried=same(*ends))
    share, scaled = float(spread or DEFAULT_SPREAD), Scaler(target)
    ends = scaled(1 - share, within_bounds=True), scaled(1 + share, within_bounds=True)
    percent = format_number(share, "%")
    return Bar(target, ends, (f"-{percent}", f"+{percent}"), is_unvaried=same(*ends))
