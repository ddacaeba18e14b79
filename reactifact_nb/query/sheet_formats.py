"""Gives a sheet that pandas has written the number formats and widths that a reader expects."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Final

from ..values.formatting import CURRENCIES, format_value

PERCENT_POINTS: Final = "percent points"
"""The unit of a number that is a percentage already, as 12.5 for an eighth."""
_NARROWEST, _WIDEST = 10, 60


def format_sheet(sheet: Any, units: Sequence[Sequence[str | None]]) -> None:
    """`units` has the unit of each cell of the body, which ends in the sheet's last row and column."""
    top, left = sheet.max_row - len(units), sheet.max_column - len(units[0] if units else ())
    for column in sheet.iter_cols():
        widest = 0
        for cell in column:
            is_body = cell.row > top and cell.column > left
            unit = units[cell.row - top - 1][cell.column - left - 1] if is_body else None
            if is_body and isinstance(cell.value, int | float) and cell.data_type == "n":
                cell.number_format = _number_format(cell.value, unit)
                widest = max(widest, len(format_value(cell.value, unit)) + 3)
            else:
                widest = max(widest, len(str(cell.value or "")))
        sheet.column_dimensions[column[0].column_letter].width = min(max(widest + 2, _NARROWEST), _WIDEST)
    if units and not sheet.freeze_panes:
        sheet.freeze_panes = sheet.cell(top + 1, left + 1)


def _number_format(number: float, unit: str | None) -> str:
    """No format shows a number that is not zero as zero."""
    if unit in ("%", PERCENT_POINTS):
        is_tiny = 0 < abs(number) * (100 if unit == "%" else 1) < 0.01
        return ("0.0#######" if is_tiny else "0.0#") + ("%" if unit == "%" else '"%"')
    if unit and unit.startswith(CURRENCIES):
        digits = "#,##0.00" + ("######" if 0 < abs(number) < 1 else "")
        return f"{_literal(unit[0])}{digits}{_literal(unit[1:])}"
    if 0 < abs(number) < 1 or (unit is None and abs(number) < 10_000 and number == int(number)):
        digits = "General"  # which keeps a small number's digits, and a year's shape
    else:
        digits = "#,##0" if number == int(number) else "#,##0.00"
    return digits + _literal(f" {unit}" if unit else "")


def _literal(text: str) -> str:
    return "".join(f"\\{letter}" for letter in text[:20] if letter.isprintable())
