"""Sets one address side by side on several branches, matched by label."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..engine.core import Engine
from ..errors import ArtifactError, UnknownArtifact
from ..model.edits import address_of
from ..model.part_fields import unit_of
from ..query.comparison import change
from ..query.public import conceal_inputs
from ..query.reads import read
from ..redaction import redact
from ..values.address import Address
from ..values.parts import container_of, part_of
from ..values.sealed import is_dropped
from .charted_report import About, ChartedReport
from .point_columns import as_floats, for_table
from .progress import warn
from .series import Lines, PartReader, Row

if TYPE_CHECKING:
    from .canvas import Canvas


def compare_of(engines: Sequence[Engine], address: str, deltas: bool) -> ChartedReport:
    """A branch on which it has no value gets an empty column, and a warning says why."""
    rows: dict[str, Row | None] = {}
    errors: dict[str, Exception] = {}
    units = []
    for engine in engines:
        try:
            rows[engine.lane.name] = _row(engine, address)
            units.append(unit_of(engine.state.get, address))
        except (ArtifactError, UnknownArtifact) as error:
            rows[engine.lane.name], errors[engine.lane.name] = None, error
    if not units:
        raise next(iter(errors.values()))
    notes = [redact(f"{address} has no value on {name}: {error}") for name, error in errors.items()]
    for note in notes:
        warn(note, depth=4)
    lines = Lines(list(rows.values()))
    columns: dict[str, list[Any]] = dict(zip(rows, lines.rows, strict=True))
    for name in list(rows)[1:] if deltas else ():
        changes = list(map(change, lines.rows[0], columns[name]))
        columns[f"{name} Δ"], columns[f"{name} Δ%"] = map(list, zip(*changes, strict=True))
    table = pd.DataFrame({name: for_table(cells) for name, cells in columns.items()}, lines.index)
    return ChartedReport.of(table, About(address, units[0], f"{address} by branch", list(rows), _draw, notes))


def across(engines: Sequence[Engine], address: Address) -> pd.Series | pd.DataFrame:
    """A value for each branch or, if it has parts, a column for each. It never waits.

    A branch on which the value is not fresh, or has no such part, has NaN.
    """
    rows: dict[str, Row | None] = dict.fromkeys(engine.lane.name for engine in engines)
    has_parts = False
    for engine in engines:
        entry = engine.state.get(address.name)
        if entry is not None and entry.hold is None and not is_dropped(entry.value):
            with suppress(UnknownArtifact):
                has_parts |= container_of(part_of(entry.value, address.path, address.name)) is not None
                rows[engine.lane.name] = PartReader(*address, spreads=True).read(entry.value)
    lines = Lines(list(rows.values()))
    table = pd.DataFrame(dict(zip(rows, map(for_table, lines.rows), strict=True)), lines.index)
    return table if has_parts else table.iloc[0].rename(str(address))


def _row(engine: Engine, address: str) -> Row:
    read(engine, address)  # which wakes it, waits for it, and says why it has no value
    name, path = address_of(engine, address)
    conceal_inputs([engine], [name])
    # A table's rows go by its key, which only the stored value knows.
    stored = engine.fact(name) if engine.rule(name).is_input else read(engine, name)
    row: Row = PartReader(name, path, spreads=True).read(stored)
    return row


def _draw(canvas: Canvas, title: str, output: str, table: pd.DataFrame) -> None:
    from .series_charts import draw_lines

    numbers = np.array([as_floats(column) for _, column in table.items()])
    draw_lines(canvas, title, output, table.index, numbers, list(table.columns))
