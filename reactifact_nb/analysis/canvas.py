"""The look that all charts share. It uses neither pyplot nor rcParams, so any thread may draw."""

from __future__ import annotations

import io
import warnings
from collections.abc import Mapping, Sequence
from textwrap import shorten
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, same_color
from matplotlib.figure import Figure
from matplotlib.ticker import Formatter, MaxNLocator

from ..redaction import redact
from ..values.formatting import MAGNITUDES, clip, format_number, format_short

DPI = 96
SIZE = 9.0
ON_WHITE = "application/vnd.reactifact.chart+json"
"""Marks a light chart, which the JupyterLab extension then darkens under a dark theme."""
_NARROW = 560


class Palette(NamedTuple):
    paper: str
    text: str
    muted: str
    grid: str
    neutral: str
    series: tuple[str, ...]
    """The first two tell up from down. Neither is red or green: up is good for profit, and bad for cost."""
    ramp: tuple[str, ...]
    """From low to high. It has one hue, so that it reads the same when a dark theme inverts it."""


LIGHT = Palette(
    "#ffffff", "#1a2033", "#5a6379", "#e6e9f0", "#8790a6",
    ("#5b54e8", "#e88a12", "#0e9f9f", "#d946a0", "#3b96f0", "#6b7a2a"),
    ("#dcdafb", "#7c76ee", "#26207a"),
)  # fmt: skip
DARK = Palette(
    "#1b1e2a", "#e8eaf3", "#a3abc2", "#2e3347", "#7a84a3",
    ("#a5a0ff", "#f7b955", "#6edbd8", "#f08ac8", "#7db9f8", "#c3d46b"),
    ("#34326b", "#7c76ee", "#dcdafb"),
)  # fmt: skip


class Chart(Figure):
    """A matplotlib figure that a notebook shows without pyplot."""

    def _repr_png_(self) -> tuple[bytes, dict[str, Any]]:
        picture = io.BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            self.savefig(picture, format="png", dpi=2 * DPI, facecolor=self.get_facecolor())
        width, height = self.get_size_inches() * DPI
        return picture.getvalue(), {"width": round(width), "height": round(height)}

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        picture, size = self._repr_png_()
        mark: dict[str, Any] = {ON_WHITE: {}} if same_color(self.get_facecolor(), LIGHT.paper) else {}
        return {"image/png": picture, **mark}, {"image/png": size}


class Ticks(Formatter):
    """Round numbers with their currency or percent sign, as short as they can be and still differ."""

    def __init__(self, unit: str | None) -> None:
        self.percent = unit == "%"
        self.symbol = unit[0] if unit and format_number(1, unit)[0] == unit[0] else ""

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        numbers = np.asarray(values, float) * (100 if self.percent else 1)
        largest = np.abs(numbers).max(initial=0)
        if not 1e-6 < largest < 1e15:
            return [plain(f"{self.symbol}{number:.6g}{' %' * self.percent}") for number in numbers]
        gap = np.abs(np.diff(numbers)).min(initial=largest)
        fitting = (m for m in MAGNITUDES if largest >= max(m[0], 10_000) and gap >= m[0] / 100)
        size, suffix = next(fitting, (1, ""))
        places = next(
            (
                n
                for n in range(13)
                if np.allclose(numbers / size, (numbers / size).round(n), 0, gap / size / 100)
            ),
            12,
        )
        places = 2 if places == 1 and self.symbol and not suffix else places
        return [self._spelled(round(number / size, places), places, suffix) for number in numbers.tolist()]

    def _spelled(self, number: float, places: int, suffix: str) -> str:
        digits = f"{abs(number):,.{places}f}{suffix}" if number else "0"
        return plain(f"{'−' * (number < 0)}{self.symbol}{digits}{' %' * self.percent}")

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.format_ticks([x])[0]


def plain(text: str) -> str:
    """Text that matplotlib shows as it is, but for secrets. It would read two dollar signs as TeX."""
    return redact(text).replace("$", r"\$")


def abridged(address: str, longest: int) -> str:
    """Long addresses often differ at their ends only, so the middle goes."""
    text, start = clip(redact(address), 1_000), longest // 2
    return text if len(text) <= longest else f"{text[:start]}…{text[start + 1 - longest :]}"


class Span:
    """Where some numbers stand on an axis. An infinite one stands a gap beyond all the rest."""

    def __init__(self, numbers: Any) -> None:
        numbers = np.asarray(numbers, float)
        self.finite = numbers[np.isfinite(numbers)]
        known = self.finite if len(self.finite) else np.zeros(1)
        self.low, self.high = float(known.min()), float(known.max())
        self.gap = (self.high - self.low or abs(self.high) or 1) / 4
        self.infinities = [end for end in (-np.inf, np.inf) if (numbers == end).any()]

    def places(self, numbers: Any) -> Any:
        return np.clip(numbers, self.low - self.gap, self.high + self.gap)

    def label(self, axis: Any) -> None:
        """Give each infinity a tick, and none to the gap before it, which stands for no number."""
        if not self.infinities:
            return
        round_numbers = axis.get_major_locator().tick_values(self.low, self.high)
        ticks = [x for x in round_numbers if self.low <= x <= self.high]
        if self.low == self.high:
            ticks = self.finite[:1].tolist()
        labels = axis.get_major_formatter().format_ticks(ticks)
        axis.set_ticks(
            [*ticks, *self.places(self.infinities)], [*labels, *map(format_number, self.infinities)]
        )


class Canvas:
    def __init__(self, units: Mapping[str, str | None], dark: bool, width: float) -> None:
        self.units, self.width = units, width
        self.narrow = width < _NARROW
        self.colours = DARK if dark else LIGHT
        self.ramp = LinearSegmentedColormap.from_list("ramp", self.colours.ramp)
        self.figure = Chart(dpi=DPI, facecolor=self.colours.paper)
        self.figure.set_layout_engine("constrained", w_pad=0.08, h_pad=0.08)

    def axes(self, title: str, height: float = 340, **grid: Any) -> Any:
        """Size and title the figure, and return its styled axes."""
        colours = self.colours
        self.figure.set_size_inches(self.width / DPI, height / DPI)
        heading = plain(clip(title, int(self.width / 8.6)))
        self.figure.suptitle(heading, x=0.012, ha="left", size=SIZE + 1.5, weight="bold", color=colours.text)
        made = self.figure.subplots(**grid)
        for ax in np.atleast_1d(made).flat:
            ax.set_facecolor(colours.paper)
            ax.spines[:].set_visible(False)
            ax.tick_params(length=0, pad=5, labelsize=SIZE, labelcolor=colours.muted)
            ax.set_axisbelow(True)
        return made

    def scale(self, axis: Any, name: str, label: bool = True, whole: bool = False, grid: bool = True) -> None:
        """Make `axis` show the numbers of the artifact `name`."""
        count = 3 if self.narrow and axis.axis_name == "x" else 6
        axis.set_major_locator(MaxNLocator(count, steps=[1, 2, 2.5, 5, 10], integer=whole))
        axis.set_major_formatter(Ticks(self.units.get(name)))
        if grid:
            axis.grid(color=self.colours.grid, linewidth=0.8)
        if label:
            self.label(axis, name)

    def label(self, axis: Any, name: str) -> None:
        unit = self.units.get(name)
        shown_on_ticks = unit is None or unit == "%" or Ticks(unit).symbol == unit
        text = abridged(name, 56 if axis.axis_name == "x" else 40) + ("" if shown_on_ticks else f" ({unit})")
        axis.set_label_text(plain(text), size=SIZE, color=self.colours.muted)

    def rows(self, ax: Any, labels: Sequence[str]) -> None:
        """Name the rows of a horizontal chart, from the top down."""
        longest = 20 if self.narrow else 44
        ax.set_yticks(range(len(labels)), [plain(abridged(label, longest)) for label in labels])
        ax.tick_params(axis="y", labelcolor=self.colours.text)
        ax.set_ylim(len(labels) - 0.45, -0.55)

    def worded(self, name: str, value: Any) -> str:
        """Cents of a large amount would only crowd a chart."""
        unit = self.units.get(name)
        is_large = isinstance(value, float) and unit != "%" and 10_000 <= abs(value) < 1e15
        return format_short(round(value) if is_large else value, unit)

    def write(
        self, ax: Any, text: str, at: tuple[Any, Any], offset: tuple[float, float], **style: Any
    ) -> Any:
        """Put text `offset` points away from a place, reading away from it."""
        across = "center" if not offset[0] else "left" if offset[0] > 0 else "right"
        up = "center" if not offset[1] else "bottom" if offset[1] > 0 else "top"
        style = {"size": SIZE, "color": self.colours.text, "ha": across, "va": up} | style
        return ax.annotate(plain(text), at, offset, textcoords="offset points", **style)

    def make_room(self, ax: Any, texts: Sequence[Any]) -> None:
        """Widen the x axis until the texts beside the bars fit inside it."""
        for text in texts:
            text.set_in_layout(False)
        self.figure.draw_without_rendering()
        frame = ax.get_window_extent()
        places = [
            (ax.transData.transform(text.xy)[0], text.get_window_extent(), text.xy[0]) for text in texts
        ]
        low, high = ax.get_xlim()
        for _ in range(6):
            per_pixel = (high - low) / frame.width
            reach = [
                x + np.clip(edge - anchor, -0.4 * frame.width, 0.4 * frame.width) * 1.15 * per_pixel
                for anchor, box, x in places
                for edge in (box.x0, box.x1)
            ]
            low, high = min([low, *reach]), max([high, *reach])
        ax.set_xlim(low, high)

    def legend(self, handles: Sequence[Any], labels: Sequence[str]) -> None:
        texts = [plain(abridged(label, 48)) for label in labels]
        fitting = max(1, int(self.width / (7 * max(map(len, texts)) + 50)))
        self.figure.legend(
            handles, texts, loc="outside lower center", ncols=min(len(texts), fitting),
            frameon=False, fontsize=SIZE, labelcolor=self.colours.text, handlelength=1.2,
        )  # fmt: skip

    def colour_bar(self, ax: Any, shaded: Any, name: str) -> Any:
        bar: Any = self.figure.colorbar(shaded, ax=ax, aspect=28, pad=0.02)
        bar.outline.set_visible(False)
        bar.ax.tick_params(length=0, labelsize=SIZE, labelcolor=self.colours.muted)
        self.scale(bar.ax.yaxis, name, grid=False)
        return bar.ax.yaxis

    def footnote(self, text: str) -> None:
        note = "\n\n" * len(self.figure.legends) + plain(clip(text, int(self.width / 7)))
        self.figure.supxlabel(note, x=0.012, ha="left", size=SIZE, color=self.colours.muted)
        for legend in self.figure.legends:  # both would stand at the very bottom
            legend.set_bbox_to_anchor((0, 22 / self.figure.bbox.height, 1, 1))

    def nothing(self, title: str, reason: str) -> None:
        ax = self.axes(title, 110)
        ax.set_axis_off()
        text = plain(shorten(reason, 300))
        ax.text(0.5, 0.5, text, ha="center", va="center", size=SIZE, color=self.colours.muted, wrap=True)
