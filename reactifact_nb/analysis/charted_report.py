"""A DataFrame that displays as a chart, with its numbers beneath."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Callable, Sequence
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from ..query.safe_frames import Report
from ..redaction import redact
from ..values.formatting import format_value
from .point_columns import as_floats

if TYPE_CHECKING:
    from .canvas import Canvas, Chart


class ChartedReport(Report):
    """`plot()` gives the chart. A frame that is made from this one is an ordinary `Report`."""

    _metadata = ["_about"]  # noqa: RUF012
    _about: About

    @classmethod
    def of(cls, table: pd.DataFrame, about: About) -> ChartedReport:
        report = cls(table)
        report._about, report.attrs["unit"] = about, about.unit
        return report

    def _unit(self, row: Any, column: Any) -> str | None:
        return None if str(column).endswith("Δ%") else super()._unit(row, column)

    @property
    def plot(self) -> _Plot:
        return _Plot(self)

    def _chart(self, dark: bool = False, width: float = 720) -> Chart:
        from .canvas import Canvas

        about = self._about
        canvas, drawn = Canvas({about.output: about.unit}, dark, width), self._drawn()
        if drawn.empty:
            canvas.nothing(about.title, "There are no numbers to draw.")
        else:
            about.draw(canvas, about.title, about.output, drawn)
        return canvas.figure

    def _drawn(self) -> pd.DataFrame:
        table = pd.DataFrame(self)[[name for name in self._about.lines if name in self]]
        has_number = [~np.isnan(as_floats(column)) for _, column in table.items()]
        return table[np.any(has_number, axis=0)] if has_number else table

    def _repr_html_(self) -> Any:
        about, picture = self._about, ""
        if len(self._drawn()) > 1:
            png, size = self._chart()._repr_png_()
            picture = (
                f'<img src="data:image/png;base64,{b64encode(png).decode()}" width="{size["width"]}" '
                f'alt="{escape(redact(about.title))}" style="max-width: 100%">'
            )
        worded = Report(self, dtype=object, copy=True)
        for at, (name, column) in enumerate(self.items()):
            unit = self._unit(None, name)
            worded.isetitem(at, np.array([_worded(cell, unit) for cell in column], object))
        notes = "".join(f"<p>{escape(redact(note))}</p>" for note in about.notes)
        # Without these classes, a notebook reads what stands between two dollar signs as TeX.
        return f'<div class="tex2jax_ignore mathjax_ignore">{picture}{notes}{worded._repr_html_()}</div>'


class About(NamedTuple):
    output: str
    unit: str | None
    title: str
    lines: list[Any]
    """The columns that are drawn."""
    draw: Callable[[Canvas, str, str, pd.DataFrame], None]
    notes: Sequence[str] = ()


def _worded(cell: Any, unit: str | None) -> str:
    return "" if pd.isna(cell) is True else format_value(cell, unit)


class _Plot(pd.plotting.PlotAccessor):
    """With any argument but `dark` and `width`, it plots as pandas does."""

    def __init__(self, report: ChartedReport) -> None:
        super().__init__(report)
        self._report = report

    def __call__(self, *args: Any, **options: Any) -> Any:
        if args or options.keys() - {"dark", "width"}:
            return super().__call__(*args, **options)
        return self._report._chart(**options)
