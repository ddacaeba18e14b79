"""Draws a sweep: lines, bars, a heat map or points, whichever fits its shape."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..values.formatting import clip
from .canvas import SIZE, Canvas, Span, Ticks, plain
from .point_columns import as_floats
from .results import Points

_MOST_LINES = 6
_MOST_BARS = 20
_MOST_DOTS = 20_000


def draw_sweep(canvas: Canvas, sweep: Points, shape: tuple[int, ...], columns: Mapping[str, Any]) -> None:
    table = pd.DataFrame({**{name: sweep.table[name] for name in sweep.inputs}, **columns})
    outputs = [name for name in columns if not np.isnan(as_floats(table[name])).all()][:_MOST_LINES]
    if not outputs:
        return canvas.nothing(sweep.outputs[0], f"There are no numbers to draw: see .table. {sweep.summary}")
    sizes = dict(zip(sweep.inputs, shape, strict=False))
    # The input with the most values goes across, and a number before a category.
    moving = [name for name in sweep.inputs if sizes.get(name) != 1] or sweep.inputs[:1]
    x, *others = sorted(moving, key=lambda name: (not is_numeric(table[name]), -sizes.get(name, 0)))
    if not others:
        if not is_numeric(table[x]) and len(table) <= _MOST_BARS:
            return _bars(canvas, table, x, outputs[0])
        title = f"{', '.join(outputs)} by {x}"
        return _lines(canvas, title, x, outputs[0], [(name, table[x], table[name]) for name in outputs])
    output = outputs[0]
    title = f"{output} by {x} and {', '.join(others)}"
    if not sizes or sweep.interrupted:
        return _dots(canvas, table, title, x, others[0], output)
    # The row of each point, by its place along the second input, all the rest, and the first.
    grid = np.arange(len(table)).reshape(shape)
    order = [sweep.inputs.index(name) for name in (*others, x)]
    grid = np.moveaxis(grid, order, range(len(order))).reshape(sizes[others[0]], -1, sizes[x])
    if len(others) == 1 and sizes[others[0]] <= _MOST_LINES and sizes[x] > _MOST_LINES:
        slices = [table.iloc[rows] for rows in grid[:, 0]]
        series = [
            (f"{others[0]} {canvas.worded(others[0], s[others[0]].iloc[0])}", s[x], s[output]) for s in slices
        ]
        return _lines(canvas, title, x, output, series)
    if len(others) > 1:
        title = f"{output} by {x} and {others[0]}, averaged over {', '.join(others[1:])}"
    with np.errstate(invalid="ignore"):  # an average has no value if one of its points has none
        values = as_floats(table[output])[grid].mean(axis=1)
    return _heat_map(
        canvas, title, output, values, table[x].iloc[grid[0, 0]], table[others[0]].iloc[grid[:, 0, 0]]
    )


def is_numeric(column: Any) -> bool:
    return column.dtype != bool and bool(np.isfinite(as_floats(column.iloc[:1_000])).all())


def _name_some(canvas: Canvas, axis: Any, column: Any, most: int) -> None:
    """Label an axis on which the values of `column` stand at 0, 1, 2 and so on."""
    name = column.name
    rows = range(0, len(column), -(-len(column) // most))
    labels = [plain(clip(canvas.worded(name, column.iloc[row]), 14)) for row in rows]
    if is_numeric(column):
        short = Ticks(canvas.units.get(name)).format_ticks(as_floats(column.iloc[list(rows)]))
        labels = short if len(set(short)) == len(rows) else labels
    axis.set_ticks(rows, labels)
    canvas.label(axis, name)


def _across(canvas: Canvas, ax: Any, column: Any) -> Any:
    """Set up the x axis for a column, and return where each of its values stands."""
    if is_numeric(column):
        canvas.scale(ax.xaxis, column.name, whole=column.dtype.kind == "i", grid=False)
        return as_floats(column)
    codes, _ = column.map(repr).factorize()
    _name_some(canvas, ax.xaxis, column.iloc[np.unique(codes, return_index=True)[1]], int(canvas.width / 110))
    return codes


def _lines(canvas: Canvas, title: str, x: str, output: str, series: Sequence[tuple[str, Any, Any]]) -> None:
    ax = canvas.axes(title)
    places = _across(canvas, ax, series[0][1])
    order = np.argsort(places, kind="stable")
    marker = "o" if len(places) <= 40 else None
    heights = [as_floats(values)[order] for _, _, values in series]
    span = Span(heights)
    lines = [
        ax.plot(places[order], span.places(ys), color=colour, linewidth=2, marker=marker, markersize=4)[0]
        for ys, colour in zip(heights, canvas.colours.series, strict=False)
    ]
    canvas.scale(ax.yaxis, output, label=len(series) == 1 or series[0][0] != output)
    span.label(ax.yaxis)
    if span.low < 0 < span.high:
        ax.axhline(0, color=canvas.colours.neutral, linewidth=0.8, zorder=1)
    if len(series) > 1:
        canvas.legend(lines, [label for label, _, _ in series])


def _bars(canvas: Canvas, table: Any, x: str, output: str) -> None:
    ax = canvas.axes(f"{output} by {x}", 90 + 30 * len(table))
    numbers = as_floats(table[output])
    span = Span([0, *numbers])
    lengths = np.nan_to_num(span.places(numbers))
    ax.barh(range(len(table)), lengths, 0.62, color=canvas.colours.series[0])
    canvas.rows(ax, [canvas.worded(x, value) for value in table[x]])
    canvas.scale(ax.xaxis, output)
    span.label(ax.xaxis)
    words = [
        "no value" if np.isnan(n) else canvas.worded(output, v)
        for n, v in zip(numbers, table[output], strict=True)
    ]
    texts = [canvas.write(ax, word, (max(lengths[row], 0), row), (5, 0)) for row, word in enumerate(words)]
    canvas.make_room(ax, texts)


def _dots(canvas: Canvas, table: Any, title: str, x: str, shade: str, output: str) -> None:
    ax = canvas.axes(title)
    table = table.iloc[:: -(-len(table) // _MOST_DOTS)]
    places, size = _across(canvas, ax, table[x]), 28 if len(table) < 300 else 5
    span = Span(numbers := as_floats(table[output]))
    heights = span.places(numbers)
    if is_numeric(table[shade]):
        dots = ax.scatter(places, heights, size, as_floats(table[shade]), cmap=canvas.ramp, linewidths=0)
        canvas.colour_bar(ax, dots, shade)
    else:
        ax.scatter(places, heights, size, canvas.colours.series[0], linewidths=0)
    canvas.scale(ax.yaxis, output)
    span.label(ax.yaxis)


def _heat_map(canvas: Canvas, title: str, output: str, values: Any, across: Any, up: Any) -> None:
    ax = canvas.axes(title, 370)
    colours, span = canvas.colours, Span(values)
    shades = np.ma.masked_invalid(span.places(values))
    image = ax.imshow(shades, cmap=canvas.ramp, origin="lower", aspect="auto", interpolation="nearest")
    _name_some(canvas, ax.xaxis, across, int(canvas.width / 75))
    _name_some(canvas, ax.yaxis, up, 11)
    rows, columns = values.shape
    cells = (
        {
            at: canvas.worded(output, values[at])
            for at in np.ndindex(rows, columns)
            if shades[at] is not np.ma.masked
        }
        if rows <= 12 and columns <= 12
        else {}
    )
    if cells and columns * (6.6 * max(map(len, cells.values())) + 10) < canvas.width - 90:
        for (row, column), text in cells.items():
            ink = colours.paper if image.norm(shades[row, column]) > 0.5 else colours.text
            canvas.write(ax, text, (column, row), (0, 0), color=ink, size=SIZE - 1)
    else:
        span.label(canvas.colour_bar(ax, image, output))
        if min(rows, columns) > 12 and span.low < 0 < span.high:
            ax.contour(shades, [0], colors=colours.series[1], linewidths=1.6, linestyles="--")
