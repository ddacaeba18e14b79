"""Sweeps: the outputs over a grid, or at given points."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Sized
from itertools import islice
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..engine.core import Engine
from ..errors import InvalidValue, brief
from .evaluator import chosen_outputs, evaluator_for, frozen, settable, units_of, width_of
from .point_columns import Cells, as_cells, taken
from .progress import MAX_POINTS, check_size, run
from .results import Points

if TYPE_CHECKING:
    from .canvas import Canvas


class Sweep(Points):
    """A row for each point, and a column for each input and output. It displays as lines or a heat map.

    >>> wb = Workbench()
    >>> wb.input("seats", 5, ge=1)
    >>> _ = wb.formula("each", lambda seats: 100 / seats)
    >>> wb.sweep({"seats": [0, 4, 5]}).errors.to_dict()
    {0: "'seats' cannot be 0: it should be greater than or equal to 1"}
    """

    shape: tuple[int, ...] | None = None
    """How many values each input took, if the points are a grid."""

    @property
    def summary(self) -> str:
        output = self._headline(self.outputs[0])
        numbers = self._numbers(output)
        finding = f"{output} at {len(self.table):,} points."
        if not np.isnan(numbers).all():
            least, most = self._at(output, np.nanargmin(numbers)), self._at(output, np.nanargmax(numbers))
            finding = f"{output} runs from {least} to {most}. {self._without_number(output)}".strip()
        return f"{finding} {self._caveats()}".strip()

    def _at(self, output: str, row: Any) -> str:
        where = "; ".join(f"{name} {self._worded(name, self.table[name].iloc[row])}" for name in self.inputs)
        return f"{self._worded(output, self._column(output).iloc[row])} ({where})"

    def _draw(self, canvas: Canvas, output: str | None) -> None:
        from .series_charts import draw_points
        from .sweep_chart import draw_sweep

        chosen = self._output(output)
        if lines := self._lines(chosen):
            draw_points(canvas, chosen, lines, self.table[self.inputs])
        else:
            alike = [x for x in self.outputs if output is None and self.units[x] == self.units[chosen]]
            numbers = {name: self._column(name) for name in alike or [chosen] if not self._series.get(name)}
            draw_sweep(canvas, self, self.shape or (), numbers)
        if caveats := self._caveats():
            canvas.footnote(caveats)


def sweep(
    engine: Engine,
    points: Mapping[str, Iterable[Any]] | pd.DataFrame,
    outputs: str | Sequence[str] | None,
    executor: Any,
    allow_costly: bool,
) -> Sweep:
    if not isinstance(points, Mapping | pd.DataFrame) or not len(points.keys()):
        raise InvalidValue(
            f'sweep takes a DataFrame, or a dict such as {{"hours": [5, 10]}}, not {brief(points)}.'
        )
    paths = list(points.keys())
    if len(set(paths)) < len(paths):
        raise InvalidValue(f"The points name an input twice: {brief(paths)}.")
    axes = [_axis(path, points[path]) for path in paths]
    shape = None if isinstance(points, pd.DataFrame) else tuple(map(len, axes))
    with frozen(engine, allow_costly) as copy:
        chosen = chosen_outputs(copy, paths, outputs)
        targets = settable(copy, paths)
        evaluator = evaluator_for(copy, targets, chosen)
        check_size(len(axes[0]) if shape is None else prod(shape), len(paths) + width_of(copy, chosen))
        units = units_of(copy, targets, chosen)
    columns = [as_cells(axis) for axis in axes]
    if shape is not None:
        columns = _grid(columns, shape)
    outcome = run(evaluator, columns, len(chosen), executor)
    result = Sweep(dict(zip(paths, columns, strict=True)), chosen, outcome, units)
    result.shape = shape
    return result


def _axis(path: str, values: Any) -> Any:
    if isinstance(values, str | bytes | Mapping | pd.DataFrame) or not isinstance(values, Iterable):
        raise InvalidValue(f"{path!r} needs a list of values, not {brief(values)}. For one, write [value].")
    if isinstance(values, range):
        check_size(-((values.start - values.stop) // values.step), 1)  # `len` overflows on a huge one
    axis = values if isinstance(values, Sized) else list(islice(values, MAX_POINTS + 1))
    if not len(axis):
        raise InvalidValue(f"{path!r} has no values to sweep over.")
    return axis


def _grid(axes: list[Cells], shape: tuple[int, ...]) -> list[Cells]:
    """Every combination, with the last input changing fastest."""
    return [
        taken(axis, np.tile(np.repeat(np.arange(len(axis)), prod(shape[at + 1 :])), prod(shape[:at])))
        for at, axis in enumerate(axes)
    ]
