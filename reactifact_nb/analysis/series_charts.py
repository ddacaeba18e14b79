"""Draws series along their labels: a line for each point or branch, or a fan of percentiles."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgb

from ..values.address import text_of
from ..values.formatting import clip
from .canvas import SIZE, Canvas, Span, abridged, plain
from .point_columns import as_floats
from .series import Lines
from .sweep_chart import is_numeric

_MOST_LINES = 200
_MOST_MARKED = 14
_MOST_PANELS = 8
_LIKE_A_TIME = re.compile(
    r"^\d{4}|^[QHMWY]\d|^(?:FY|year|month|week) ?\d|^(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)",
    re.I,
)
_DASHES = ("-", "--", ":", "-.")
_ROUND_STRIDES = (1, 2, 3, 4, 6, 12, 24, 60, 120)


class Frame:
    """Axes with the labels across. Only labels in an order of their own, as dates are, are joined up."""

    def __init__(
        self, canvas: Canvas, ax: Any, output: str, index: pd.Index, numbers: Any, width: float
    ) -> None:
        self.canvas, self.ax, self.output, self.span, self.width = canvas, ax, output, Span(numbers), width
        levels = _moving_levels(index)
        texts = [", ".join(map(text_of, labels)) for labels in zip(*levels, strict=True)]
        is_scale = len(levels) == 1 and levels[0].dtype.kind in "iuf" and levels[0].is_monotonic_increasing
        self.places = as_floats(levels[0]) if is_scale else np.arange(len(index))
        self.is_joined = len(levels) == 1 and len(index) > 1 and (is_scale or _is_ordered(levels[0]))
        if is_scale:
            canvas.scale(ax.xaxis, "", label=False, whole=levels[0].dtype.kind != "f", grid=False)
            ax.xaxis.set_major_formatter("{x:.10g}")  # a year has no comma
        else:
            self._name(texts)
        if name := ", ".join(str(level.name) for level in levels if level.name is not None):
            ax.xaxis.set_label_text(plain(clip(name, 40)), size=SIZE, color=canvas.colours.muted)

    def _name(self, texts: list[str]) -> None:
        texts = [abridged(text, 20) for text in texts]
        fitting = max(2, int((self.width - 130) / (6.6 * max(map(len, texts)) + 16)))
        slanted = not self.is_joined and len(texts) > fitting
        least = -(-len(texts) // (int(self.width / 18) if slanted else fitting))
        stride = next((each for each in _ROUND_STRIDES if each >= least), least)
        style = {"rotation": 55, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
        self.ax.set_xticks(self.places[::stride], list(map(plain, texts[::stride])), **style)
        if not self.is_joined:
            self.ax.set_xlim(-0.5, len(texts) - 0.5)

    def line(self, numbers: Any, colour: Any, dashes: str = "-", width: float = 2, shift: float = 0) -> Any:
        """Dots that are not joined stand `shift` beside their label, so that equal ones all show."""
        heights = self.span.places(numbers)
        if not self.is_joined:
            return self.ax.plot(self.places + shift, heights, "o", color=colour, markersize=3 * width)[0]
        marker = "o" if len(self.places) <= _MOST_MARKED else None
        style = {"linestyle": dashes, "linewidth": width, "marker": marker, "markersize": 2 * width}
        return self.ax.plot(self.places, heights, color=colour, **style)[0]

    def band(self, low: Any, high: Any, colour: Any) -> Any:
        low, high = self.span.places(low), self.span.places(high)
        if self.is_joined:
            return self.ax.fill_between(self.places, low, high, color=colour, linewidth=0)
        self.ax.use_sticky_edges = False
        return self.ax.bar(self.places, high - low, 0.55, low, color=colour)

    def finish(self, ends: Iterable[tuple[float, Any]] = ()) -> None:
        """Scale the numbers, and write each of the `ends` in its colour, where there is room."""
        canvas, ax = self.canvas, self.ax
        canvas.scale(ax.yaxis, self.output, label=False)
        if self.width == canvas.width:
            canvas.label(ax.yaxis, self.output)
        self.span.label(ax.yaxis)
        if self.span.low < 0 < self.span.high:
            ax.axhline(0, color=canvas.colours.neutral, linewidth=0.8, zorder=1)
        taken: list[float] = []
        for end, colour in ends if self.is_joined else ():
            if np.isfinite(end) and all(abs(end - other) > self.span.gap / 4 for other in taken):
                taken.append(end)
                text, frame = canvas.worded(self.output, float(end)), ("axes fraction", "data")
                canvas.write(ax, text, (1, end), (3, 0), xycoords=frame, color=colour)
        if self.is_joined:
            ax.margins(x=0.015)


def _moving_levels(index: pd.Index) -> list[pd.Index]:
    levels = [index.get_level_values(at) for at in range(index.nlevels)]
    return [level for level in levels if level.nunique(dropna=False) > 1] or levels[:1]


def _is_ordered(labels: pd.Index) -> bool:
    """Whether they are times, or texts such as 2027-01, Q1 and March that may stand for them."""
    is_time = isinstance(labels, pd.PeriodIndex) or labels.dtype.kind in "mM"
    return is_time or all(_LIKE_A_TIME.search(text_of(label)) for label in labels)


def _frames(
    canvas: Canvas, title: str, output: str, index: pd.Index, numbers: Any
) -> list[tuple[Frame, Any]]:
    """Axes, each with the numbers that it shows. A table gets one for each column, if those are few."""
    levels = _moving_levels(index)
    if len(levels) == 2 and _is_ordered(levels[1]) and not _is_ordered(levels[0]):
        levels.reverse()
    codes, names = levels[-1].factorize(use_na_sentinel=False)
    if len(levels) != 2 or len(names) > _MOST_PANELS:
        return [(Frame(canvas, canvas.axes(title), output, index, numbers, canvas.width), numbers)]
    across = 1 if canvas.narrow else 2
    down = -(-len(names) // across)
    axes = list(canvas.axes(title, 90 + 190 * down, nrows=down, ncols=across, squeeze=False).flat)
    for spare in axes[len(names) :]:
        spare.remove()
    frames = []
    for at, (ax, name) in enumerate(zip(axes, names, strict=False)):
        ax.set_title(plain(clip(text_of(name), 40)), loc="left", size=SIZE, color=canvas.colours.text)
        own, width = codes == at, canvas.width / across
        frames.append((Frame(canvas, ax, output, levels[0][own], numbers[:, own], width), numbers[:, own]))
    return frames


def draw_lines(
    canvas: Canvas, title: str, output: str, index: pd.Index, numbers: Any, names: Sequence[str]
) -> None:
    """A named line for each row of `numbers`."""
    palette = canvas.colours.series
    colours = [palette[at % len(palette)] for at in range(len(numbers))]
    shifts = (np.arange(len(numbers)) - (len(numbers) - 1) / 2) * min(0.1, 0.7 / len(numbers))
    for frame, rows in _frames(canvas, title, output, index, numbers):
        lines = [
            frame.line(row, colours[at], _DASHES[at // len(palette) % len(_DASHES)], shift=shifts[at])
            for at, row in enumerate(rows)
        ]
        lines[0].set_zorder(3)  # the others are read against the first, and may be equal to it
        frame.finish(zip(rows[:, -1], colours, strict=True))
    canvas.legend(lines, names)


def draw_points(canvas: Canvas, output: str, lines: Lines, inputs: Any) -> None:
    """A line for each point of a sweep. Too many to name are shaded by the input with the most values."""
    counts = {name: inputs[name].head(10_000).map(repr).nunique() for name in inputs}
    moving = [name for name in inputs if counts[name] > 1] or list(inputs)[:1]
    title, numbers = f"{output} by {' and '.join(moving)}", lines.numbers
    if len(inputs) <= len(canvas.colours.series):
        names = [
            "; ".join(f"{name} {canvas.worded(name, inputs[name].iloc[row])}" for name in moving)
            for row in range(len(inputs))
        ]
        return draw_lines(canvas, title, output, lines.index, numbers, names)
    rows = np.unique(np.linspace(0, len(inputs) - 1, _MOST_LINES).round().astype(int))
    if len(rows) < len(inputs):
        title += f": {len(rows)} of {len(inputs):,} points"
    frames = _frames(canvas, title, output, lines.index, numbers[rows])
    colours: Any = [canvas.colours.series[0]] * len(rows)
    if shade := max((x for x in moving if is_numeric(inputs[x])), key=counts.__getitem__, default=None):
        shades = as_floats(inputs[shade])[rows]
        ramp = canvas.ramp.from_list("lines", canvas.ramp(np.linspace(0.15, 1, 8)))  # none too faint
        scale = ScalarMappable(Normalize(shades.min(), shades.max()), ramp)
        canvas.colour_bar([frame.ax for frame, _ in frames], scale, shade)
        colours = scale.to_rgba(shades)
    for frame, own in frames:
        for row, colour in zip(own, colours, strict=True):
            frame.line(row, colour, width=1.4)
        frame.finish()
    return None


def draw_fan(canvas: Canvas, title: str, output: str, bands: Any, limits: Iterable[float] = ()) -> None:
    """`bands` has a column for each percentile. They are paired from the outside in, around a line."""
    levels = sorted(bands.columns)
    numbers = np.array([as_floats(bands[level]) for level in levels])
    for frame, rows in _frames(canvas, title, output, bands.index, numbers):
        drawn = _fan(frame, levels, rows, limits)
    canvas.legend(list(drawn.values()), list(drawn))


def _fan(frame: Frame, levels: Sequence[float], numbers: Any, limits: Iterable[float]) -> dict[str, Any]:
    """What it drew, by its name in the legend."""
    colours, pairs = frame.canvas.colours, len(levels) // 2
    ink, paper = np.array(to_rgb(colours.series[0])), np.array(to_rgb(colours.paper))
    drawn = {
        f"{levels[at]:g} % to {levels[-1 - at]:g} %": frame.band(
            numbers[at], numbers[-1 - at], paper + (ink - paper) * 0.5 * (at + 1) / (pairs + 0.5)
        )
        for at in range(pairs)
    }
    ends = [(numbers[0, -1], colours.muted), (numbers[-1, -1], colours.muted)]
    if len(levels) % 2:
        name = "median" if levels[pairs] == 50 else f"{levels[pairs]:g} %"
        drawn[name] = frame.line(numbers[pairs], colours.series[0])
        ends.insert(0, (numbers[pairs, -1], colours.series[0]))
    for limit in limits:
        drawn[frame.canvas.worded(frame.output, limit)] = frame.ax.axhline(
            limit, color=colours.series[1], linestyle="--"
        )
    frame.finish(ends)
    return drawn
