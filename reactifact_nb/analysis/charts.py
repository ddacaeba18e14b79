"""Draws a tornado, a goal seek and a waterfall, for a cell and for the panel alike."""

from __future__ import annotations

from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.patches import Patch

from ..values.formatting import clip
from .canvas import SIZE, Canvas, Span
from .results import as_floats

if TYPE_CHECKING:
    from .explanation import Explanation
    from .goal import GoalSeek
    from .tornado import Tornado

_MOST_ROWS = 12
_ROW_PIXELS = 32


def draw_tornado(canvas: Canvas, tornado: Tornado) -> None:
    output, table, colours = tornado.output, tornado.table.head(_MOST_ROWS), canvas.colours
    title = f"What moves {output}"
    if len(table) < len(tornado.table):
        title += f": the widest {len(table)} of {len(tornado.table)}"
    ends = np.array([as_floats(table["low"]), as_floats(table["high"])]).T
    if np.isnan(ends).all() or len(tornado.unvaried) == len(tornado.table):
        return canvas.nothing(title, tornado.summary)
    [base] = as_floats([tornado.base])
    title += ", which has no value now" * bool(np.isnan(base))
    span = Span([*ends.flat, base])
    ax = canvas.axes(title, 125 + _ROW_PIXELS * len(table))
    ax.use_sticky_edges = False
    texts = []
    for row, (name, pair) in enumerate(zip(table.index, span.places(ends), strict=True)):
        # Without a base, each row is one bar from end to end, in two halves.
        known = [base] if not np.isnan(base) else pair[~np.isnan(pair)]
        centre = float(np.mean(span.places(known))) if len(known) else span.low
        if name in tornado.unvaried:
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
            text = clip(canvas.worded(name, tornado.ranges[name][end]), 18) + " fails" * bool(
                np.isnan(pair[end])
            )
            style = {"color": colours.muted, "size": SIZE - 0.5 - shares_side}
            texts.append(canvas.write(ax, text, (centre + reach, y), (4 * side, 0), **style))
    if not np.isnan(base):
        ax.axvline(span.places(base), color=colours.text, linewidth=1)
        now = f"now {canvas.worded(output, tornado.base)}"
        canvas.write(ax, now, (span.places(base), 1), (0, 3), xycoords=("data", "axes fraction"))
    canvas.rows(ax, list(table.index))
    canvas.scale(ax.xaxis, output)
    span.label(ax.xaxis)
    canvas.legend(
        [Patch(color=colours.series[1]), Patch(color=colours.series[0])], ["input low", "input high"]
    )
    return canvas.make_room(ax, texts)


def draw_goal(canvas: Canvas, found: GoalSeek) -> None:
    output, target, by, within = found.goal
    colours, curve = canvas.colours, found.curve
    xs, ys = as_floats(curve[by]), as_floats(curve[output])
    ys[np.isinf(ys)] = np.nan  # the line breaks there
    wanted = canvas.worded(output, target)
    ax = canvas.axes(f"Where {output} is {wanted}" if found.roots else f"{output} does not reach {wanted}")
    marks = [float(x) for x in (*found.roots, *(jump[0] for jump in found.jumps))]
    if marks and within is None:
        # A range that nobody chose may be far too wide to show anything.
        low, high = min(*marks, float(found.current)), max(*marks, float(found.current))
        margin = max(high - low, abs(high) / 2) or 1
        shown = (xs >= low - margin) & (xs <= high + margin)
        xs, ys = xs[shown], ys[shown]
    breaks = np.searchsorted(xs, [float(after) for _, after in found.jumps])
    ax.plot(
        np.insert(xs, breaks, np.nan), np.insert(ys, breaks, np.nan), color=colours.series[0], linewidth=2
    )
    ax.axhline(float(target), color=colours.neutral, linewidth=1, linestyle="--")
    if found.jumps and not np.isnan(ys).all():
        _ignore_poles(ax, xs, ys, float(target))
    box = {"facecolor": colours.paper, "edgecolor": "none", "alpha": 0.85, "pad": 1.5}
    ax.plot(
        marks[: len(found.roots)],
        [float(target)] * len(found.roots),
        "o",
        color=colours.series[1],
        markersize=8,
    )
    for root in found.roots if len(found.roots) <= 6 else [found.value]:
        rises = ys[min(np.searchsorted(xs, float(root) + (xs[-1] - xs[0]) / 100), len(xs) - 1)] > float(
            target
        )
        place = (float(root), float(target))
        canvas.write(ax, canvas.worded(by, root), place, (6, -7 if rises else 7), weight="bold", bbox=box)
    if len(xs) and xs[0] <= float(found.current) <= xs[-1]:
        ax.axvline(float(found.current), color=colours.neutral, linewidth=0.8, linestyle=":")
        now, frame = f"now {canvas.worded(by, found.current)}", ("data", "axes fraction")
        canvas.write(ax, now, (float(found.current), 1), (0, 3), xycoords=frame, color=colours.muted)
    canvas.scale(ax.xaxis, by, whole=curve[by].dtype.kind == "i", grid=False)
    canvas.scale(ax.yaxis, output)


def _ignore_poles(ax: Any, xs: Any, ys: Any, target: float) -> None:
    """The search crowds in on a pole, where the values would flatten all the rest."""
    usual = np.interp(np.linspace(xs[0], xs[-1], 200), xs, ys)
    low, high = np.nanpercentile([*usual, target], [2, 98])
    low, high = min(low, target), max(high, target)
    if np.nanmax(ys) - np.nanmin(ys) > 10 * (high - low) > 0:
        ax.set_ylim(low - (high - low) / 4, high + (high - low) / 4)


def draw_waterfall(canvas: Canvas, explanation: Explanation) -> None:
    output, colours = explanation.output, canvas.colours
    table = explanation.table[explanation.table["effect"] != 0]
    shown = table if len(table) <= _MOST_ROWS else table.head(_MOST_ROWS - 1)
    names, effects, changes = list(shown.index), list(shown["effect"]), list(shown["change"])
    if len(shown) < len(table):
        names.append(f"{len(table) - len(shown)} others")
        effects.append(table["effect"].iloc[len(shown) :].sum())
    levels = list(accumulate(effects, initial=float(explanation.start)))
    last = len(effects) + 1
    ax = canvas.axes(f"Why {output} differs on {explanation.labels[1]}", 90 + (_ROW_PIXELS + 4) * (last + 1))
    ax.use_sticky_edges = False
    texts = []
    for row, effect in enumerate(effects, start=1):
        ax.barh(row, effect, 0.62, levels[row - 1], color=colours.series[effect < 0])
        texts.append(
            canvas.write(ax, explanation.signed(effect), (max(levels[row - 1 : row + 1]), row), (5, 0))
        )
    # The totals are marks and not bars, so the axis need not start at zero, and small effects stay visible.
    for row, level, value in ((0, levels[0], explanation.start), (last, levels[-1], explanation.end)):
        ax.plot(
            [level, level], [row - 0.28, row + 0.28], color=colours.text, linewidth=3.5, solid_capstyle="butt"
        )
        texts.append(canvas.write(ax, canvas.worded(output, value), (level, row), (7, 0), weight="bold"))
    rows = np.arange(last)
    ax.vlines(levels, rows + 0.3, rows + 0.7, color=colours.neutral, linewidth=0.9)
    canvas.rows(ax, [explanation.labels[0], *names, explanation.labels[1]])
    for row, change in enumerate(() if canvas.narrow else changes, start=1):
        frame = ("axes fraction", "data")
        canvas.write(
            ax, clip(change, 30), (1, row), (8, 0), xycoords=frame, color=colours.muted, size=SIZE - 0.5
        )
    canvas.scale(ax.xaxis, output)
    canvas.make_room(ax, texts)
