"""Rows of totals, which would double every sum if they passed for data."""

import math
import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import InvalidValue
from ..frames.column_names import shown
from .cells import Array, Cells, cast, for_each_column
from .numbers import read_numbers

_SUBTOTALS = (
    *(f"sub{gap}tota{end}" for gap in ("", " ", "-") for end in ("l", "ls", "le", "al")),
    *("sous total", "sous-total", "zwischensumme", "zwischenergebnis", "teilergebnis"),
    *("小計", "小计", "소계"),
)
_TOTALS = (
    *_SUBTOTALS,
    *("total", "totals", "grand total", "grand totals", "sum", "totaal", "eindtotaal", "total geral"),
    *(f"total g{one}n{other}ral" for one in "eé" for other in "eé"),
    *("totale", "totale complessivo", "totale generale"),
    *("summe", "endsumme", "gesamt", "insgesamt", "gesamtsumme", "gesamtergebnis", "gesamtbetrag"),
    *("totalt", "i alt", "summa", "suma", "razem", "celkem", "összesen", "yhteensä", "toplam", "σύνολο"),
    *("итого", "всего", "разом", "合計", "合计", "総計", "总计", "總計", "합계"),
)
_TOTAL = "|".join(_TOTALS)
TOTAL = re.compile(rf"(?:{_TOTAL}):?", re.I)
SUBTOTAL = rf"(?i)^(?:{'|'.join(_SUBTOTALS)})(?:[ :]|$)"
# Labels that a row of data may have too, such as "All" or "Total Care". Only their numbers tell.
_LIKE_TOTAL = rf"(?i)^(?:all|overall):?$|^(?:{_TOTAL})(?:[ :]|$)|(?:^| )(?:{_TOTAL}|ergebnis):?$"
_LABEL_COLUMNS = 3  # how far to the right a label is looked for
_TOLERANCE = 0.005
_BEYOND_CHANCE = 0.05  # of thousands of rows for a vendor called Total, a few add up by accident


def is_like_total(label: str) -> bool:
    """Tell whether a total might have this label."""
    return re.search(_LIKE_TOTAL, label) is not None


def is_close(one: float, other: float) -> bool:
    """Tell whether two amounts agree to the cent."""
    return math.isclose(one, other, abs_tol=_TOLERANCE)


def adds_up(row: Sequence[str], arrays: Sequence[Array]) -> bool:
    """Tell whether all that follows a row's label is the sum of its column, and not only zeros."""
    _, *filled = [(cell, array) for cell, array in zip(row, arrays, strict=True) if cell.strip("-")]
    return all(_is_sum(*pair) for pair in filled) and any(re.search("[1-9]", cell) for cell, _ in filled)


def refuse_subtotals(columns: Sequence[Cells], arrays: Sequence[Array]) -> None:
    """Refuse totals among the rows: those labelled as subtotals, and those that add up like one."""
    amounts = [array for array in arrays if holds_numbers(array)]
    labels = [
        cells
        for cells, array in zip(columns[:_LABEL_COLUMNS], arrays, strict=False)
        if amounts and pa.types.is_large_string(array.type)
    ]
    for cells, (suspects, named) in zip(labels, for_each_column(_like_totals, labels), strict=True):
        if not len(suspects):
            continue
        found = suspects[np.logical_or.reduce([named, *_summing(suspects, amounts)])]
        if len(found) and found[0] < len(cells.text) - 1:  # a last row alone is a footer
            rows = cells.rows[found].tolist()
            skip = cells.skipping(rows) if len(rows) <= 50 else f"skip= with all {len(rows):,} such rows"
            raise InvalidValue(
                f"{cells.origin}, row {rows[0]}: {shown(cells.text[int(found[0])].as_py())} looks like a "
                f"total of other rows. Pass {skip} to leave totals out, or footer=0 to keep every row."
            )


def _like_totals(labels: Cells) -> tuple[Array, Array]:
    """Return the positions of the labels that a total might have, and which of those name a subtotal."""
    suspects = np.flatnonzero(pc.fill_null(pc.match_substring_regex(labels.text, _LIKE_TOTAL), False))
    return suspects, np.asarray(pc.match_substring_regex(labels.text.take(suspects), SUBTOTAL))


def _summing(suspects: Array, amounts: Sequence[Array]) -> Iterator[Array]:
    """Tell for each column which suspects are the sum of the rows up to the one before, or after."""
    edges = np.concatenate([[-1], suspects, [len(amounts[0])]])
    several = np.diff(edges) > 2
    for column in amounts:
        values = np.concatenate([[0.0], column])
        values[~np.isfinite(values)] = 0
        own = values[suspects + 1]
        values[suspects + 1] = 0
        blocks = np.add.reduceat(values, edges[:-1] + 1)
        for side in (slice(-1), slice(1, None)):
            telling = several[side] & (abs(own) > _TOLERANCE)
            sums = telling & (abs(blocks[side] - own) <= _TOLERANCE)
            if sums.sum() >= telling.sum() * _BEYOND_CHANCE:
                yield sums


def holds_numbers(column: Array) -> bool:
    """Tell whether a column was read as numbers."""
    return bool(pa.types.is_integer(column.type) or pa.types.is_floating(column.type))


def _as_numbers(column: Array) -> Array | None:
    """Return a column's numbers, if it has any. Those of a Decimal field are still in digits."""
    if pa.types.is_large_string(column.type):
        return cast(column, pa.float64())
    return column if holds_numbers(column) else None


def ends_in_its_sum(column: Array) -> bool:
    """Tell whether a column's last number is the sum of those above it, and is not zero."""
    numbers = _as_numbers(column)
    if numbers is None or not (last := numbers[-1].as_py()):
        return False
    return is_close(pc.sum(numbers[:-1]).as_py() or 0, last)


def _is_sum(total: str, column: Array) -> bool:
    if (column := _as_numbers(column)) is None:
        return False
    found = read_numbers(
        Cells("", "", pa.array([total], pa.large_string()), pd.RangeIndex(1)), declared=False
    )
    expected = pc.sum(column).as_py() or 0
    return found is not None and any(
        is_close(reading[0].as_py(), expected) for reading in found.values.values()
    )
