"""Draws a simulation: a histogram, beside the inputs that drive its spread."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from .canvas import SIZE, Canvas, abridged
from .results import quantiles


def draw_simulation(
    canvas: Canvas, title: str, note: str, output: str, sample: Any, limits: Mapping[str, float], drivers: Any
) -> None:
    """`limits` are the thresholds "above" and "below", and `note` says which draws cannot be shown."""
    finite, colours, drivers = sample[np.isfinite(sample)], canvas.colours, drivers.head(8)
    if len(drivers) < 2:
        ax = canvas.axes(title)
    else:
        rows = 30 + 26 * len(drivers)
        stacked: dict[str, Any] = {"nrows": 2, "height_ratios": [240, rows], "height": 340 + rows}
        beside: dict[str, Any] = {"ncols": 2, "width_ratios": [3.2, 1]}
        is_stacked = canvas.narrow or max(map(len, drivers.index)) > canvas.width / 44
        ax, side = canvas.axes(title, **(stacked if is_stacked else beside))
        _drivers(canvas, side, drivers, is_stacked)
    if note:
        ax.set_title(f"Not drawn: {note}", loc="left", size=SIZE, color=colours.text, wrap=True)
    edges = _bin_edges(finite, list(limits.values()))
    counts = np.histogram(np.clip(finite, edges[0], edges[-1]), edges)[0]
    middles = (edges[:-1] + edges[1:]) / 2
    marked = (middles > limits.get("above", -np.inf)) & (middles < limits.get("below", np.inf)) & bool(limits)
    ax.bar(middles, counts, np.diff(edges) * 0.9, color=[colours.series[int(mark)] for mark in marked])
    ax.set_yticks([])
    ax.set_ylim(0, counts.max() * 1.32)
    frame, box = ("data", "axes fraction"), {"facecolor": colours.paper, "edgecolor": "none", "pad": 1}
    marks = zip(
        quantiles(sample, [5, 95, 50]), (("5 %", 0.84), ("95 %", 0.84), ("median", 0.93)), strict=True
    )
    levels = {value: mark for value, mark in marks if np.isfinite(value)}
    texts = []
    for value, (label, height) in levels.items():
        ax.axvline(value, ymax=height - 0.01, color=colours.muted, linewidth=0.8, linestyle="--")
        offset = {"5 %": (-0.1, 0.1), "95 %": (0.1, 0.1)}.get(label, (0, 0.1))
        text = f"{label}: {canvas.worded(output, value)}"
        texts.append(
            canvas.write(ax, text, (value, height), offset, xycoords=frame, size=SIZE - 0.5, bbox=box)
        )
    canvas.scale(ax.xaxis, output, grid=False)
    return canvas.make_room(ax, texts)


def _bin_edges(sample: Any, thresholds: list[float]) -> Any:
    """The end bins take in the outliers, and a threshold falls between two bins."""
    low, high = np.percentile(sample, [0.1, 99.9])
    count = int(np.clip(len(sample) ** 0.5, 8, 50))
    width = (high - low) / count or abs(low) / 50 or 1
    anchor = next((x for x in thresholds if low <= x <= high), None)
    if (sample == sample.round()).all():
        width = np.ceil(width)  # else some bins would hold more whole numbers than others
        anchor = low - 0.5 if anchor is None else np.floor(anchor) + 0.5
    start = low if anchor is None else anchor - np.ceil((anchor - low) / width) * width
    padding = 0 if high > low else 10
    return start + width * np.arange(-padding, np.floor((high - start) / width - 1e-9) + 2 + padding)


def _drivers(canvas: Canvas, ax: Any, drivers: Any, is_stacked: bool) -> None:
    for row, (name, share) in enumerate(drivers["share"].items()):
        ax.barh(row + 0.2, 1, 0.26, color=canvas.colours.grid)
        ax.barh(row + 0.2, share, 0.26, color=canvas.colours.series[2])
        canvas.write(
            ax, abridged(name, int(canvas.width / (10 if is_stacked else 44))), (0, row - 0.2), (0.1, 0)
        )
        canvas.write(ax, f"{share * 100:.0f} %", (1, row - 0.2), (-0.1, 0), color=canvas.colours.muted)
    ax.set_title("Share of the spread", loc="left", size=SIZE, color=canvas.colours.muted)
    ax.set(xlim=(0, 1), ylim=((len(drivers) if is_stacked else 8) - 0.5, -0.6), xticks=[], yticks=[])
