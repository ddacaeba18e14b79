"""Draws a tornado, a goal seek and a waterfall, for a cell and for the panel alike."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.patches import Patch

from ..values.formatting import clip
from .canvas import SIZE, Canvas, Span
from .point_columns import as_floats
from .results import Result

_MOST_ROWS = 12
_ROW_PIXELS = 32


def draw_tornado(
    canvas: Canvas,
    tornado: Result,
    output: str,
    now: Any,
    ranges: Mapping[str, Any],
    unvaried: Collection[str],
) -> None:
    table, colours = tornado.table.head(_MOST_ROWS), canvas.colours
    title = f"What moves {output}"
    if len(table) < len(tornado.table):
        title += f": the widest {len(table)} of {len(tornado.table)}"
    ends = np.array([as_floats(table["low"]), as_floats(table["high"])]).T
    if np.isnan(ends).all() or len(unvaried) == len(tornado.table):
        return canvas.nothing(title, tornado.summary)
    [base] = as_floats([now])
    title += ", which has no value now" * bool(np.isnan(base))
    span = Span([*ends.flat, base])
    ax = canvas.axes(title, 125 + _ROW_PIXELS * len(table))
    ax.use_sticky_edges = False
    texts = []
    for row, (name, pair) in enumerate(zip(table.index, span.places(ends), strict=True)):
        # Without a base, each row is one bar from end to end, in two halves.
        known = [base] if not np.isnan(base) else pair[~np.isnan(pair)]
        centre = float(np.mean(span.places(known))) if len(known) else span.low
        if name in unvaried:
            note = "not varied: give it a range"
            texts.append(canvas.write(ax, note, (centre, row), (4, 0), color=colours.muted, size=SIZE - 0.5))
            continue
        reaches = np.nan_to_num(pair - centre)
        # Two bars on one side would hide each other, so each takes half of the row.
        shares_side = reaches[0] * reaches[1] > 0
        for end, reach in enumerate(reaches):
            y = row + (end - 0.5) * 0.36 * shares_side
            ax.barh(y, reach, 0.33 if shares_side else 0.64, centre, color=colours.series[1 - end])
            side = np.sign(reach) or -np.sign(reaches[1 - end]) or 2 * end - 1
            text = clip(canvas.worded(name, ranges[name][end]), 18) + " fails" * bool(np.isnan(pair[end]))
            style = {"color": colours.muted, "size": SIZE - 0.5 - shares_side}
            texts.append(canvas.write(ax, text, (centre + reach, y), (4 * side, 0), **style))
    if not np.isnan(base):
        ax.axvline(span.places(base), color=colours.text, linewidth=1)
        text = f"now {canvas.worded(output, now)}"
        canvas.write(ax, text, (span.places(base), 1), (0, 3), xycoords=("data", "axes fraction"))
    canvas.rows(ax, list(table.index))
    canvas.scale(ax.xaxis, output)
    span.label(ax.xaxis)
    canvas.legend(
        [Patch(color=colours.series[1]), Patch(color=colours.series[0])], ["input low", "input high"]
    )
    return canvas.make_room(ax, texts)


def draw_goal(
    canvas: Canvas, curve: pd.DataFrame, by: str, output: str, target: Any, *,
    roots: Sequence[Any], jumps: Sequence[tuple[Any, Any]], nearest: Any, current: Any, zoom: bool,
) -> None:  # fmt: skip
    colours = canvas.colours
    xs, ys = as_floats(curve[by]), as_floats(curve[output])
    ys[np.isinf(ys)] = np.nan  # the line breaks there
    wanted = canvas.worded(output, target)
    ax = canvas.axes(f"Where {output} is {wanted}" if roots else f"{output} does not reach {wanted}")
    marks = [float(x) for x in (*roots, *(jump[0] for jump in jumps))]
    if marks and zoom:
        # A range that nobody chose may be far too wide to show anything.
        low, high = min(*marks, float(current)), max(*marks, float(current))
        margin = max(high - low, abs(high) / 2) or 1
        shown = (xs >= low - margin) & (xs <= high + margin)
        xs, ys = xs[shown], ys[shown]
    breaks = np.searchsorted(xs, [float(after) for _, after in jumps])
    ax.plot(
        np.insert(xs, breaks, np.nan), np.insert(ys, breaks, np.nan), color=colours.series[0], linewidth=2
    )
    ax.axhline(float(target), color=colours.neutral, linewidth=1, linestyle="--")
    if jumps and not np.isnan(ys).all():
        _ignore_poles(ax, xs, ys, float(target))
    box = {"facecolor": colours.paper, "edgecolor": "none", "alpha": 0.85, "pad": 1.5}
    ax.plot(
        marks[: len(roots)],
        [float(target)] * len(roots),
        "o",
        color=colours.series[1],
        markersize=8,
    )
    for root in roots if len(roots) <= 6 else [nearest]:
        rises = ys[min(np.searchsorted(xs, float(root) + (xs[-1] - xs[0]) / 100), len(xs) - 1)] > float(
            target
        )
        place = (float(root), float(target))
        canvas.write(ax, canvas.worded(by, root), place, (6, -7 if rises else 7), weight="bold", bbox=box)
    if len(xs) and xs[0] <= float(current) <= xs[-1]:
        ax.axvline(float(current), color=colours.neutral, linewidth=0.8, linestyle=":")
        now, frame = f"now {canvas.worded(by, current)}", ("data", "axes fraction")
        canvas.write(ax, now, (float(current), 1), (0, 3), xycoords=frame, color=colours.muted)
    canvas.scale(ax.xaxis, by, whole=curve[by].dtype.kind == "i", grid=False)
    canvas.scale(ax.yaxis, output)


def _ignore_poles(ax: Any, xs: Any, ys: Any, target: float) -> None:
    """The search crowds in on a pole, where the values would flatten all the rest."""
    usual = np.interp(np.linspace(xs[0], xs[-1], 200), xs, ys)
    low, high = np.nanpercentile([*usual, target], [2, 98])
    low, high = min(low, target), max(high, target)
    if np.nanmax(ys) - np.nanmin(ys) > 10 * (high - low) > 0:
        ax.set_ylim(low - (high - low) / 4, high + (high - low) / 4)


def draw_waterfall(
    canvas: Canvas,
    table: pd.DataFrame,
    output: str,
    labels: Sequence[str],
    ends: Sequence[Any],
) -> None:
    table, colours = table[table["effect"] != 0], canvas.colours
    shown = table if len(table) <= _MOST_ROWS else table.head(_MOST_ROWS - 1)
    names, effects, changes = list(shown.index), list(shown["effect"]), list(shown["change"])
    if len(shown) < len(table):
        names.append(f"{len(table) - len(shown)} others")
        effects.append(float(table["effect"].iloc[len(shown) :].sum()))
    levels = list(accumulate(effects, initial=float(ends[0])))
    last = len(effects) + 1
    ax = canvas.axes(f"Why {output} differs on {labels[1]}", 90 + (_ROW_PIXELS + 4) * (last + 1))
    ax.use_sticky_edges = False
    texts = []
    for row, effect in enumerate(effects, start=1):
        ax.barh(row, effect, 0.62, levels[row - 1], color=colours.series[effect < 0])
        signed = "+" * (effect > 0) + canvas.worded(output, effect)
        texts.append(canvas.write(ax, signed, (max(levels[row - 1 : row + 1]), row), (5, 0)))
    # The totals are marks and not bars, so the axis need not start at zero, and small effects stay visible.
    for row, level, value in ((0, levels[0], ends[0]), (last, levels[-1], ends[1])):
        ax.plot(
            [level, level], [row - 0.28, row + 0.28], color=colours.text, linewidth=3.5, solid_capstyle="butt"
        )
        texts.append(canvas.write(ax, canvas.worded(output, value), (level, row), (7, 0), weight="bold"))
    rows = np.arange(last)
    ax.vlines(levels, rows + 0.3, rows + 0.7, color=colours.neutral, linewidth=0.9)
    canvas.rows(ax, [labels[0], *names, labels[1]])
    for row, change in enumerate(() if canvas.narrow else changes, start=1):
        frame = ("axes fraction", "data")
        canvas.write(
            ax, clip(change, 30), (1, row), (8, 0), xycoords=frame, color=colours.muted, size=SIZE - 0.5
        )
    canvas.scale(ax.xaxis, output)
    canvas.make_room(ax, texts)
