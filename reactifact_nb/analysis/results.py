"""What all analyses return: a table, a sentence and a chart."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from ..errors import ArtifactError, InvalidValue, UnknownArtifact, brief
from ..values.formatting import format_value, is_number
from ..values.parts import container_of
from .point_columns import Cells, as_floats, for_table, taken
from .progress import Outcome, warn
from .series import Lines, PartReader, Row, not_one_number

if TYPE_CHECKING:
    from .canvas import Canvas, Chart


class Result:
    """The result of an analysis. It displays as a chart, and `table` has its numbers."""

    table: pd.DataFrame
    units: Mapping[str, str | None]

    @property
    def summary(self) -> str:
        """The finding, in a sentence or two."""
        raise NotImplementedError

    def plot(self, output: str | None = None, *, dark: bool = False, width: float = 720) -> Chart:
        """The chart as a matplotlib figure, `width` pixels wide. `output` chooses among several."""
        from .canvas import Canvas

        canvas = Canvas(self.units, dark, width)
        self._draw(canvas, output)
        return canvas.figure

    def worded_table(self, most_rows: int) -> dict[str, Any]:
        """The numbers behind the chart as text: a `header`, `rows`, and how many are `omitted`."""
        table = self._to_show()
        shown = table.head(most_rows)
        if table.index.name is not None:
            shown = shown.reset_index()
        columns = [
            ["" if pd.isna(cell) is True else self._worded(self._measured_in(name), cell) for cell in cells]
            for name, cells in shown.items()
        ]
        rows = list(map(list, zip(*columns, strict=True)))
        return {"header": list(shown.columns), "rows": rows, "omitted": len(table) - len(shown)}

    def _to_show(self) -> pd.DataFrame:
        return self.table

    def _measured_in(self, column: Any) -> str:
        """The artifact whose unit a column has."""
        return str(getattr(self, "output", column))

    def _draw(self, canvas: Canvas, output: str | None) -> None:
        raise NotImplementedError

    def _worded(self, name: str, value: Any) -> str:
        return format_value(value, self.units.get(name))

    def __repr__(self) -> str:
        return self.summary

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        data, metadata = self.plot()._repr_mimebundle_()
        metadata["image/png"]["alt"] = self.summary
        return data | {"text/plain": self.summary}, metadata


class Points(Result):
    """A result with a row for each point. If any failed, the column `error` says why."""

    units: dict[str, str | None]

    def __init__(
        self,
        inputs: Mapping[str, Cells],
        outputs: Sequence[str],
        outcome: Outcome,
        units: Mapping[str, str | None],
    ) -> None:
        self.inputs, self.outputs, self.units = list(inputs), list(outputs), dict(units)
        self.planned = len(inputs[self.inputs[0]])
        """How many points there would be without an interrupt."""
        self.interrupted = outcome.rows is not None
        if self.interrupted:
            inputs = {name: taken(cells, outcome.rows) for name, cells in inputs.items()}
        columns = {name: for_table(cells) for name, cells in inputs.items()}
        self._series: dict[str, Lines | None] = {}
        for name, cells in zip(outputs, outcome.outputs, strict=True):
            has_span = isinstance(cells, list) and Row in map(type, cells)
            columns |= self._line_up(name, cells).columns if has_span else {name: for_table(cells)}
        self.table = pd.DataFrame(columns, index=outcome.rows, copy=False)
        failed = sorted(outcome.errors)
        self.errors = pd.Series([outcome.errors[row] for row in failed], self.table.index[failed], dtype=str)
        """The message of each point that failed, by its row."""
        if failed:
            add_errors(self.table, self.errors)
        if self.interrupted:
            warn(self._caveats())

    def _caveats(self) -> str:
        done, notes = len(self.table), []
        if self.interrupted:
            notes.append(f"Interrupted after {done:,} of {self.planned:,} points.")
        if len(self.errors):
            notes.append(f"{len(self.errors):,} of {done:,} points failed, first: {self.errors.iloc[0]}")
        return " ".join(notes)

    def _without_number(self, output: str) -> str:
        """A note on the points that did not fail, and yet gave NaN, None or text."""
        gaps = np.isnan(self._numbers(output)) & ~self.table.index.isin(self.errors.index)
        return f"{gaps.sum():,} of {len(gaps):,} points gave no number." if gaps.any() else ""

    def _line_up(self, output: str, cells: Sequence[Any]) -> Lines:
        lines = self._series[output] = Lines([cell if isinstance(cell, Row) else None for cell in cells])
        self.units = dict.fromkeys(lines.addresses, self.units.get(output)) | self.units
        return lines

    def _lines(self, output: str) -> Lines | None:
        """An output by its labels, if it is a series of numbers: one with a span, or a whole one."""
        if output not in self._series and output in self.outputs:
            self._series[output] = None
            if self.table[output].dtype == object:
                read = PartReader(output, "", spreads=True)
                rows = [read(cell) if _is_series(cell) else None for cell in self.table[output]]
                if Row in map(type, rows):
                    self._line_up(output, rows)
        lines = self._series.get(output)
        return lines if lines and lines.numeric else None

    def _headline(self, output: str) -> str:
        """The one number that a sentence tells of. For a series it is the last."""
        return lines.numeric[-1] if (lines := self._lines(output)) else output

    def _output(self, output: str | None) -> str:
        if output is not None and output not in self.outputs and self._column(output) is None:
            raise UnknownArtifact(f"{output!r} was not computed. The outputs are {brief(self.outputs)}.")
        return self.outputs[0] if output is None else output

    def _column(self, name: str) -> Any:
        """The values of an input, an output or a part of a series, if it is any of them."""
        if name in self.inputs or (name in self.outputs and name in self.table):
            return self.table[name]
        series = filter(None, map(self._lines, self.outputs))
        parts = (lines.columns[name] for lines in series if name in lines.columns)
        return next((pd.Series(cells, self.table.index, name=name) for cells in parts), None)

    def _numbers(self, name: str) -> Any:
        """A column as floats, with NaN wherever it has no number."""
        column = self._column(name)
        return np.full(len(self.table), np.nan) if column is None else as_floats(column)


def _is_series(value: Any) -> bool:
    return not isinstance(value, BaseModel) and container_of(value) is not None


def require_numbers(output: str, values: Sequence[Any], errors: Mapping[int, str]) -> None:
    """Raise unless `output` was a number at some point."""
    if values and not any(map(is_number, values)):
        if len(errors) == len(values):
            raise ArtifactError(
                f"{output!r} has no value at any point. {next(iter(errors.values()))}", output
            )
        sample = next(value for row, value in enumerate(values) if row not in errors)
        if isinstance(sample, Row):
            last = sample.layout.addresses[-1]
            raise InvalidValue(f"{output!r} names several parts. Name one number, such as {last!r}.")
        raise not_one_number(output, sample, output)


def add_errors(table: pd.DataFrame, errors: pd.Series[str]) -> None:
    name = "error"
    while name in table.columns:
        name += "_"
    table[name] = errors


def quantiles(sample: Any, levels: Sequence[float]) -> Any:
    """Percentiles. Beside an infinite number there is nothing to interpolate, so the nearest one stands."""
    with np.errstate(invalid="ignore"):
        found = np.percentile(sample, levels)
    is_finite = np.isfinite(found)
    return (
        found
        if is_finite.all()
        else np.where(is_finite, found, np.percentile(sample, levels, method="nearest"))
    )
