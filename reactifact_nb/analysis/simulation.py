"""Monte Carlo simulation: what uncertain inputs do to the outputs."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..engine.core import Engine
from ..errors import ArtifactError, InvalidValue, brief
from ..values.address import joined
from ..values.formatting import is_number
from ..values.parts import container_of
from ..values.sealed import isolate
from .charted_report import About, ChartedReport
from .domains import Domain, shared_domain
from .draws import draws_of, fitted
from .evaluator import chosen_outputs, evaluator_for, frozen, settable, units_of, width_of
from .movable_numbers import column_paths
from .point_columns import Cells, as_floats, as_list
from .progress import check_size, run, warn
from .results import Points, quantiles
from .scaling import Scaler, Scaling
from .targets import Target

if TYPE_CHECKING:
    from .canvas import Canvas, Chart

_LEVELS = (5, 25, 50, 75, 95)
_MOST_DRAWN_SINGLY = 2_000
_MOST_BINS = 40
_DRAWS_TO_RANK = 200_000


class Simulation(Points):
    """A row for each draw. Infinity counts as a number, and draws without one are never passed over.

    >>> wb = Workbench()
    >>> wb.inputs(hours=10, rate=50)
    >>> _ = wb.formula("cost", lambda hours, rate: hours * rate)
    >>> risk = wb.simulate({"hours": (5, 10, 20), "rate": (49, 51)}, seed=1)
    >>> list(risk.drivers().index), list(risk.percentiles().index)
    (['hours', 'rate'], [5, 25, 50, 75, 95])
    """

    seed: int
    """Pass it to `simulate` to get these draws again."""

    def mean(self, output: str | None = None) -> float:
        """The mean of an output, the first by default. It warns if it leaves out draws without a number."""
        output = self._one_number(output)
        mean = _mean(self._sample(output))
        self._warn_of_gaps(output, "The mean is that of the rest.")
        return mean

    def percentiles(self, levels: Sequence[float] = _LEVELS) -> pd.DataFrame:
        """A row for each level from 0 to 100, and a column for each output. It warns as `mean` does."""
        table = self._percentiles(levels)
        for output in self.outputs:
            self._warn_of_gaps(self._gappiest(output), "The percentiles are those of the rest.")
        return table

    def bands(self, levels: Sequence[float] = _LEVELS, output: str | None = None) -> pd.DataFrame:
        """A row for each label of a series, and a column for each percentile. It displays as a fan.

        The output is the first series by default. It warns as `mean` does.
        """
        series = filter(self._lines, self.outputs)
        output = self._output(next(series, None) if output is None else output)
        table = self._bands(output, levels)
        self._warn_of_gaps(self._gappiest(output), "The percentiles are those of the rest.")
        about = About(output, self.units.get(output), self._title(output), list(table.columns), _draw_fan)
        return ChartedReport.of(table, about)

    def chance(self, output: str | None = None, *, above: Any = None, below: Any = None) -> float:
        """The share of all draws in which an output is above one number, below another, or between the two.

        A draw without a number is on neither side, and a warning says how far those could raise the chance.
        """
        output = self._one_number(output)
        least, most = self._chances(output, above, below)
        self._warn_of_gaps(output, f"They count as misses, so the chance may be up to {_percent(most)}.")
        return least

    def drivers(self, output: str | None = None) -> pd.DataFrame:
        """For each input, the `share` of the variance that it causes alone, and its rank `correlation`."""
        output = self._one_number(output)
        self._warn_of_gaps(output, "The drivers are those of the rest.")
        return self._drivers(output)

    def describe(self, output: str | None = None, *, above: Any = None, below: Any = None) -> str:
        """The summary for one output, with the chance of passing a threshold if one is given."""
        output = self._headline(self._output(output))
        try:
            sample = self._sample(output)
        except ArtifactError as error:
            return str(error)
        median, low, high = (self._worded(output, x) for x in quantiles(sample, [50, 5, 95]))
        finding = f"averages {self._worded(output, _mean(sample))}"
        if infinite := self._worded_infinities(output):
            finding = f"is {infinite}, and its median is {median}"
        notes = [f"{output} {finding}; 90 % of {len(sample):,} draws lie between {low} and {high}."]
        if above is not None or below is not None:
            chance, sides = self._worded_chance(output, above, below)
            notes.append(f"The chance of being {sides} is {chance}.")
        return " ".join(filter(None, [*notes, self._caveats(), self._without_number(output)]))

    def _one_number(self, output: str | None) -> str:
        output = self._output(output)
        if self._lines(output):
            raise InvalidValue(
                f"{output!r} is a series. Name a part, such as {self._headline(output)!r}, or use .bands()."
            )
        return output

    def _addresses(self, output: str) -> list[str]:
        return lines.numeric if (lines := self._lines(output)) else [output]

    def _gappiest(self, output: str) -> str:
        """The part of an output that has no number in the most draws."""
        return max(reversed(self._addresses(output)), key=lambda each: np.isnan(self._numbers(each)).sum())

    def _title(self, output: str) -> str:
        done = int((~np.isnan(self._numbers(self._gappiest(output)))).sum())
        return f"{output} in {done:,}{f' of {self.planned:,}' * (done < self.planned)} draws"

    def _bands(self, output: str, levels: Sequence[float]) -> pd.DataFrame:
        levels = list(dict.fromkeys(map(isolate, levels))) if isinstance(levels, Iterable) else []
        if not levels or not all(is_number(level) and 0 <= level <= 100 for level in levels):
            raise InvalidValue("bands takes a list of percentiles from 0 to 100, as in [5, 50, 95].")
        if (lines := self._lines(output)) is None:
            index, rows = pd.Index([output]), [quantiles(self._sample(output), levels)]
        else:
            samples = (column[~np.isnan(column)] for column in lines.numbers.T)
            rows = [quantiles(each, levels) if len(each) else [np.nan] * len(levels) for each in samples]
            index = lines.index
        return pd.DataFrame(rows, index, pd.Index(levels, name="percentile"))

    def _sample(self, output: str) -> Any:
        numbers = self._numbers(output)
        sample = numbers[~np.isnan(numbers)]
        if not len(sample):
            raise ArtifactError(f"{output!r} is not a number in any draw. {self._caveats()}".strip(), output)
        return sample

    def _warn_of_gaps(self, output: str, consequence: str) -> None:
        if gaps := int(np.isnan(self._numbers(output)).sum()):
            warn(f"{output} has no number in {gaps:,} of {len(self.table):,} draws. {consequence}", depth=4)

    def _percentiles(self, levels: Sequence[float] = _LEVELS) -> pd.DataFrame:
        addresses = (address for output in self.outputs for address in self._addresses(output))
        columns = {address: quantiles(self._sample(address), levels) for address in addresses}
        return pd.DataFrame(columns, pd.Index(levels, name="percentile"))

    def _chances(self, output: str, above: Any, below: Any) -> tuple[float, float]:
        """The chance if none of the draws without a number would pass, and if all would."""
        if above is None and below is None:
            raise InvalidValue("chance needs a threshold: above=, below= or both.")
        hits = sample = self._sample(output)
        for threshold, passes in ((above, np.greater), (below, np.less)):
            if threshold is not None:
                if np.isnan(float(threshold)):
                    raise InvalidValue("A threshold must be a number, not NaN.")
                hits = hits[passes(hits, float(threshold))]
        draws = len(self.table)
        return len(hits) / draws, (len(hits) + draws - len(sample)) / draws

    def _drivers(self, output: str) -> pd.DataFrame:
        outcomes = self._numbers(output)
        rows = np.flatnonzero(~np.isnan(outcomes))[:_DRAWS_TO_RANK]
        result = pd.Series(outcomes[rows])
        if np.isinf(result).any():
            result = result.rank()  # which has a variance
        found = {name: _influence(pd.Series(self._numbers(name)[rows]), result) for name in self.inputs}
        table = pd.DataFrame(found.values(), pd.Index(list(found), name="input"), ["share", "correlation"])
        return table.sort_values("share", ascending=False, kind="stable")

    def _measured_in(self, column: Any) -> str:
        return self.outputs[0] if self._lines(self.outputs[0]) else str(column)

    def _to_show(self) -> pd.DataFrame:
        if lines := self._lines(self.outputs[0]):
            bands = self._bands(self.outputs[0], _LEVELS).rename(columns="{} %".format)
            return bands.set_axis(pd.Index(lines.addresses, name="address"))
        has_numbers = all(not np.isnan(self._numbers(self._headline(name))).all() for name in self.outputs)
        return self._percentiles() if has_numbers else self.table

    def _worded_infinities(self, output: str) -> str:
        numbers = self._numbers(output)
        shares = {end: (numbers == end).mean() for end in (-np.inf, np.inf)}
        parts = [
            f"{self._worded(output, end)} in {_percent(share)}" for end, share in shares.items() if share
        ]
        return f"{' and '.join(parts)} of the draws" if parts else ""

    def _worded_chance(self, output: str, above: Any, below: Any) -> tuple[str, str]:
        """The chance, as a range if some draws have no number, and what it is the chance of."""
        limits = {"above": above, "below": below}
        sides = (f"{side} {self._worded(output, x)}" for side, x in limits.items() if x is not None)
        chances = dict.fromkeys(map(_percent, self._chances(output, above, below)))
        return " to ".join(chances), " and ".join(sides)

    @property
    def summary(self) -> str:
        return self.describe()

    def plot(
        self,
        output: str | None = None,
        *,
        above: Any = None,
        below: Any = None,
        dark: bool = False,
        width: float = 720,
    ) -> Chart:
        """A histogram beside the drivers of its spread. The draws past a threshold stand out.

        A series is drawn as a fan of percentiles.
        """
        from .canvas import Canvas
        from .series_charts import draw_fan
        from .simulation_chart import draw_simulation

        canvas, output = Canvas(self.units, dark, width), self._output(output)
        title = self._title(output)
        limits = {side: float(x) for side, x in (("above", above), ("below", below)) if x is not None}
        if self._lines(output):
            draw_fan(canvas, title, output, self._bands(output, _LEVELS), limits.values())
            return canvas.figure
        numbers = self._numbers(output)
        sample = numbers[~np.isnan(numbers)]
        if not np.isfinite(sample).any():
            canvas.nothing(title, self.describe(output, above=above, below=below))
            return canvas.figure
        if limits:
            chance, sides = self._worded_chance(output, above, below)
            title = f"{output}: {chance} chance {sides}"
        gaps = len(numbers) - len(sample)
        left_out = [
            self._worded_infinities(output),
            f"no number in {gaps:,} of {len(numbers):,}" * bool(gaps),
        ]
        note = "; ".join(filter(None, left_out))
        draw_simulation(canvas, title, note, output, sample, limits, self._drivers(output))
        return canvas.figure


def _draw_fan(canvas: Canvas, title: str, output: str, bands: pd.DataFrame) -> None:
    from .series_charts import draw_fan

    draw_fan(canvas, title, output, bands)


def _mean(sample: Any) -> float:
    with np.errstate(invalid="ignore"):  # with both infinities there is none
        return float(sample.mean())


def _percent(share: float) -> str:
    """Three digits, or as many as it takes not to call a chance certain."""
    text = f"{share * 100:.3g}"
    return f"{share * 100:.7g} %" if text == "100" else f"{text} %"


def _influence(draws: pd.Series[float], result: pd.Series[float]) -> tuple[float, float]:
    if draws.nunique() < 2 or result.nunique() < 2:
        return 0.0, 0.0
    # How far the mean differs between slices of the draws. Unlike a correlation, that sees a U shape.
    ranks = draws.rank(pct=True)
    bins = min(_MOST_BINS, max(2, int(len(draws) ** 0.5 / 2)))
    slices = result.groupby(np.ceil(ranks.to_numpy() * bins))
    within = ((result - slices.transform("mean")) ** 2).sum() / max(1, len(result) - slices.ngroups)
    return max(0.0, float(1 - within / result.var())), float(ranks.corr(result.rank()))


def simulate(
    engine: Engine,
    uncertain: Mapping[str, Any],
    outputs: str | Sequence[str] | None,
    n: int,
    seed: int | None,
    each: bool | str | Sequence[str],
    relative: bool | str | Sequence[str],
    executor: Any,
    allow_costly: bool,
) -> Simulation:
    if not isinstance(uncertain, Mapping) or not uncertain:
        raise InvalidValue(f'simulate takes a dict such as {{"hours": (5, 10, 20)}}, not {brief(uncertain)}.')
    seed = secrets.randbits(32) if seed is None else seed
    for name, number, least in (("n", n, 1), ("seed", seed, 0)):
        if not isinstance(number, Integral) or number < least:
            raise InvalidValue(f"{name}= must be a whole number from {least} up, not {brief(number)}.")
    by_row, by_factor = _chosen("each", each, uncertain), _chosen("relative", relative, uncertain)
    with frozen(engine, allow_costly) as copy:
        chosen = chosen_outputs(copy, list(uncertain), outputs)
        drawn: dict[str, tuple[Target, str]] = {}
        for address, target in zip(uncertain, settable(copy, list(uncertain)), strict=True):
            drawn |= {one.address: (one, address) for one in _drawn_singly(target, address in by_row)}
        targets = [target for target, _ in drawn.values()]
        evaluator = evaluator_for(copy, targets, chosen)
        check_size(n, len(targets) + width_of(copy, chosen, spreads=True))
        units = units_of(copy, targets, chosen)
    draws, scalers = {}, {}
    for at, (address, (target, given_as)) in enumerate(drawn.items()):
        draw = partial(draws_of, address, uncertain[given_as], n=int(n), seed=int(seed))
        if given_as not in by_factor:
            draws[address] = _values(target, draw)
        elif target.several:
            draws[address], scalers[at], units[address] = draw(None), Scaler(target), None
        else:
            domain = shared_domain(target)
            draws[address] = fitted(as_floats(draw(None)) * float(domain.current), domain)
    outcome = run(Scaling(evaluator, scalers), list(draws.values()), len(chosen), executor)
    result = Simulation(draws, chosen, outcome, units)
    result.seed = int(seed)
    return result


def _chosen(option: str, given: bool | str | Sequence[str], uncertain: Collection[str]) -> Collection[str]:
    """The uncertain inputs that an option holds for."""
    if isinstance(given, bool):
        return uncertain if given else ()
    chosen: list[Any] = list(given) if isinstance(given, list | tuple | set) else [given]
    if strangers := [
        address for address in chosen if not isinstance(address, str) or address not in uncertain
    ]:
        raise InvalidValue(
            f"{option}= takes True, or some of {brief(list(uncertain))}, not {brief(strangers[0])}."
        )
    return chosen


def _drawn_singly(target: Target, by_row: bool) -> list[Target]:
    if not by_row:
        return [target]
    if (count := len(target.values)) > _MOST_DRAWN_SINGLY:
        raise InvalidValue(
            f"{target.address!r} has {count:,} cells, and at most {_MOST_DRAWN_SINGLY:,} are drawn each by "
            "itself. Name a range of them, or leave it out of each=."
        )
    singles = target.each()
    if len({one.address for one in singles}) < count:
        raise InvalidValue(f"{target.address!r} has labels that repeat, so it can only be drawn as a whole.")
    return singles


def _values(target: Target, draw: Callable[[Domain | None], Cells]) -> Cells:
    """Draws of the kind that the target holds."""
    held = as_list(target.values[:1_000])
    if held and container_of(held[0]) is not None and not target.several:
        example = next(iter(column_paths(target.parts[0].value)), "[*]")
        raise InvalidValue(
            f"{target.address!r} has parts, and a draw is one number. "
            f"Name a part or a column, such as {joined(target.address, example)!r}."
        )
    cells = draw(shared_domain(target) if any(map(is_number, held)) else None)
    is_flag = all(isinstance(value, bool) for value in held) and set(as_list(cells)) <= {0, 1}
    return np.asarray(cells, np.bool_) if is_flag else cells
