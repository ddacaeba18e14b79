"""Lines as the views draw them: the `Spark` and the `Chart` of labextension/src/series/shapes.ts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from ..values.address import LONGEST_ADDRESS, joined
from ..values.formatting import clip, format_number
from .number_lines import Line, label_text, matched, thinned
from .requests import Json

SPARK_POINTS, CHART_POINTS = 100, 400
SPARK_HEIGHT = 1_000
_DIGITS = 7


class Drawn(NamedTuple):
    """A line, with what a chart says of it. One that is missing keeps its place, and so its colour."""

    line: Line | None
    name: str = ""
    unit: str | None = None
    faint: bool = False


def last_of(line: Line) -> int | None:
    """The position of the last number."""
    at = len(line.numbers) - 1
    if line.value(at) is not None:
        return at
    known = (line.numbers == line.numbers).nonzero()[0]
    return int(known[-1]) if len(known) else None


def value_at(line: Line, other: Line, at: int) -> Any:
    """What `line` has at the label that `other` has at a position."""
    _, (theirs, own) = matched([other, line])
    found = int(own[(theirs == at).argmax()])
    return None if found < 0 else line.value(found)


def _sampled(drawn: Sequence[Drawn], most: int) -> tuple[Any, Any, list[Any], Any]:
    """All labels, the positions that are kept, and for each line its own positions and numbers there."""
    import numpy as np

    labels, places = matched([each.line for each in drawn])
    rows = np.full((len(drawn), len(labels)), np.nan)
    for row, each, own in zip(rows, drawn, places, strict=True):
        if each.line:
            row[:] = np.where(own < 0, np.nan, each.line.numbers[own])
    kept = thinned(rows, most)
    return labels, kept, [own[kept] for own in places], rows[:, kept]


def _has_bars(drawn: Sequence[Drawn]) -> bool:
    return not next(each.line for each in drawn if each.line).is_ordered


def spark(drawn: Sequence[Drawn]) -> Json:
    """Heights are whole numbers on one scale, which keeps the messages of a drag short."""
    import numpy as np

    _, kept, _, rows = _sampled(drawn, SPARK_POINTS)
    bars, known = _has_bars(drawn), rows[~np.isnan(rows)] / 2  # halved, so that no difference overflows
    ends = [*((known.min(), known.max()) if len(known) else [0]), *[0] * bars]
    low, high = float(min(ends)), float(max(ends))

    def heights(numbers: Any) -> list[int | None]:
        shares = (numbers / 2 - low) / (high - low) if high > low else numbers * 0 + 0.5
        return [round(x) if x == x else None for x in (shares * SPARK_HEIGHT).tolist()]

    lines = [{"heights": heights(row), "faint": each.faint} for each, row in zip(drawn, rows, strict=True)]
    zero = heights(np.zeros(1))[0] if bars or low < 0 < high else None
    return {"positions": kept.tolist(), "lines": lines, "bars": bars, "zero": zero}


def chart(name: str, drawn: Sequence[Drawn]) -> Json:
    labels, kept, places, rows = _sampled(drawn, CHART_POINTS)
    units = {each.unit for each in drawn if each.line}
    return {
        "positions": kept.tolist(),
        "labels": [label_text(label) for label in _taken(labels, kept.tolist())],
        "total": len(labels),
        "bars": _has_bars(drawn),
        "unit": (units.pop() or "") if len(units) == 1 else "",
        "lines": [
            {
                "name": each.name,
                "faint": each.faint,
                "points": _points(name, each, own.tolist(), row.tolist()),
            }
            for each, own, row in zip(drawn, places, rows, strict=True)
        ],
    }


def _taken(labels: Any, positions: list[int]) -> list[Any]:
    return list(labels.take(positions)) if hasattr(labels, "take") else [labels[at] for at in positions]


def _points(name: str, drawn: Drawn, positions: list[int], numbers: list[float]) -> list[Json | None]:
    if (line := drawn.line) is None:
        return [None] * len(positions)
    values = [None if at < 0 else line.value(at) for at in positions]
    return [
        None
        if value is None
        else {
            "number": number if number == number else None,
            "text": format_number(value, drawn.unit, _DIGITS),
            "address": clip(joined(name, path), LONGEST_ADDRESS),
        }
        for value, number, path in zip(values, numbers, line.paths(positions), strict=True)
    ]
