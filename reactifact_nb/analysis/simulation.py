"""Monte Carlo simulation: what uncertain inputs do to the outputs."""

from __future__ import annotations

import secrets
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..engine.core import Engine
from ..errors import ArtifactError, InvalidValue, brief
from ..values.formatting import is_number
from .domains import domain_of
from .draws import draws_of
from .evaluator import chosen_outputs, evaluator_for, frozen, units_of, value_of
from .point_columns import as_list
from .progress import check_size, run, warn
from .results import Points, quantiles

if TYPE_CHECKING:
    from .canvas import Chart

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
        output = self._output(output)
        mean = _mean(self._sample(output))
        self._warn_of_gaps(output, "The mean is that of the rest.")
        return mean

    def percentiles(self, levels: Sequence[float] = (5, 25, 50, 75, 95)) -> pd.DataFrame:
        """A row for each level from 0 to 100, and a column for each output. It warns as `mean` does."""
        table = self._percentiles(levels)
        for output in self.outputs:
            self._warn_of_gaps(output, "The percentiles are those of the rest.")
        return table

    def chance(self, output: str | None = None, *, above: Any = None, below: Any = None) -> float:
        """The share of all draws in which an output is above one number, below another, or between the two.

        A draw without a number is on neither side, and a warning says how far those could raise the chance.
        """
        output = self._output(output)
        least, most = self._chances(output, above, below)
        self._warn_of_gaps(output, f"They count as misses, so the chance may be up to {_percent(most)}.")
        return least

    def drivers(self, output: str | None = None) -> pd.DataFrame:
        """For each input, the `share` of the variance that it causes alone, and its rank `correlation`."""
        output = self._output(output)
        self._warn_of_gaps(output, "The drivers are those of the rest.")
        return self._drivers(output)

    def describe(self, output: str | None = None, *, above: Any = None, below: Any = None) -> str:
        """The summary for one output, with the chance of passing a threshold if one is given."""
        output = self._output(output)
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

    def _sample(self, output: str) -> Any:
        numbers = self._numbers(output)
        sample = numbers[~np.isnan(numbers)]
        if not len(sample):
            raise ArtifactError(f"{output!r} is not a number in any draw. {self._caveats()}".strip(), output)
        return sample

    def _warn_of_gaps(self, output: str, consequence: str) -> None:
        if gaps := int(np.isnan(self._numbers(output)).sum()):
            warn(f"{output} has no number in {gaps:,} of {len(self.table):,} draws. {consequence}", depth=4)

    def _percentiles(self, levels: Sequence[float] = (5, 25, 50, 75, 95)) -> pd.DataFrame:
        columns = {name: quantiles(self._sample(name), levels) for name in self.outputs}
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

    def _to_show(self) -> pd.DataFrame:
        has_numbers = all(not np.isnan(self._numbers(name)).all() for name in self.outputs)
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
        """A histogram beside the drivers of its spread. The draws past a threshold stand out."""
        from .canvas import Canvas
        from .simulation_chart import draw_simulation

        canvas, output = Canvas(self.units, dark, width), self._output(output)
        numbers = self._numbers(output)
        sample = numbers[~np.isnan(numbers)]
        title = f"{output} in {len(sample):,} draws"
        if not np.isfinite(sample).any():
            canvas.nothing(title, self.describe(output, above=above, below=below))
            return canvas.figure
        if len(sample) < self.planned:
            title = f"{output} in {len(sample):,} of {self.planned:,} draws"
        limits = {side: float(x) for side, x in (("above", above), ("below", below)) if x is not None}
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
    executor: Any,
    allow_costly: bool,
) -> Simulation:
    if not isinstance(uncertain, Mapping) or not uncertain:
        raise InvalidValue(f'simulate takes a dict such as {{"hours": (5, 10, 20)}}, not {brief(uncertain)}.')
    seed = secrets.randbits(32) if seed is None else seed
    for name, number, least in (("n", n, 1), ("seed", seed, 0)):
        if not isinstance(number, Integral) or number < least:
            raise InvalidValue(f"{name}= must be a whole number from {least} up, not {brief(number)}.")
    paths = list(uncertain)
    with frozen(engine, allow_costly) as copy:
        chosen = chosen_outputs(copy, paths, outputs)
        check_size(n, len(paths) + len(chosen))
        evaluator, units = evaluator_for(copy, paths, chosen), units_of(copy, [*paths, *chosen])
        kinds = {path: value_of(copy, path) for path in paths}
        domains = {path: domain_of(copy, path) for path in paths if is_number(kinds[path])}
    draws = {path: draws_of(path, uncertain[path], domains.get(path), int(n), int(seed)) for path in paths}
    for path, cells in draws.items():
        if isinstance(kinds[path], bool) and set(as_list(cells)) <= {0, 1}:
            draws[path] = np.asarray(cells, np.bool_)
    result = Simulation(draws, chosen, run(evaluator, list(draws.values()), len(chosen), executor), units)
    result.seed = int(seed)
    return result
