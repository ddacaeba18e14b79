"""What the grid says of a cell beside its text: its unit, its address, and whether it is overridden."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from decimal import Decimal, InvalidOperation
from typing import Any

from ..engine.core import Rule
from ..model.part_fields import unit_at
from ..values.address import LONGEST_ADDRESS, joined
from ..values.formatting import clip
from ..values.parts import container_of
from ..values.sealed import Stored, peeked
from .boxes import amount
from .requests import Json
from .typed_numbers import spell


def column_units(rule: Rule | None, stored: Stored) -> dict[Hashable, str]:
    """The units of a frame's columns of numbers. A key has none."""
    from ..tables.grid.sorted_view import kind_of
    from ..tables.grid.window import MOST_COLUMNS

    columns = enumerate(peeked(stored).iloc[:, :MOST_COLUMNS].items())
    return {
        name: unit
        for at, (name, column) in columns
        if (unit := unit_at(rule, stored, ((0, at),)))
        and name not in getattr(stored, "row_key", ())
        and kind_of(column) in ("number", "decimal")
    }


def annotate(
    rows: Mapping[int, Json],
    name: str,
    stored: Stored,
    units: Mapping[Hashable, str],
    flag: Callable[[str], str | None],
) -> None:
    """Add to the rows of a page, which go by their positions in the frame."""
    container = container_of(stored)
    if container is None or not rows:
        return
    across = range(len(next(iter(rows.values()))["cells"]))
    down, columns = container.sides[0].spellings(list(rows)), container.sides[1].spellings(across)
    unit_by_place = {at: units[label] for at in across if (label := container.value.columns[at]) in units}
    for row, spelling in zip(rows.values(), down, strict=True):
        addresses = [joined(name, container.path([spelling, column])) for column in columns]
        row["addresses"] = [clip(address, LONGEST_ADDRESS) for address in addresses]
        row["flags"] = {at: found for at, address in enumerate(addresses) if (found := flag(address))}
        row["worded"] = {}
        for at, unit in unit_by_place.items():
            if (number := _number(row["cells"][at])) is not None:
                row["worded"][at] = amount(number, unit)
                row["cells"][at] = f"{spell(number, unit)}%" if unit == "%" else row["cells"][at]


def _number(text: str) -> Any:
    """A cell's text has the digits to show, without the noise of binary fractions."""
    try:
        return Decimal(text)
    except InvalidOperation:
        return None
