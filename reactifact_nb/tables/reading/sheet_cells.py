"""A workbook's cell as text, with what its number format means."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from .currencies import currency_in, currency_of_format

_CODE_FORMAT = re.compile(r"0(?:-?0)+")  # 00000 or 000-0000


class Number(str):
    """The digits of a cell that the workbook stores as a number."""

    __slots__ = ()


class _Amount(Number):
    currency: str
    country: str


def cell_text(cell: Any) -> str:
    """Spell a cell's value. A code keeps the zeros and dashes that it is shown with."""
    value = cell.value
    if value is None:
        return ""
    if type(value) not in (int, float):
        return str(value)
    code, currency, country = _meaning(cell.number_format or "")
    if value % 1 == 0 and abs(value) < 1e15:
        value = int(value)
        if code and value >= 0:
            digits = str(value).zfill(code.count("0"))
            extra = len(digits) - code.count("0")
            return digits[:extra] + code.replace("0", "{}").format(*digits[extra:])
    if not currency:
        return Number(value)
    amount = _Amount(value)
    amount.currency, amount.country = currency, country
    return amount


def with_currencies(column: Sequence[str]) -> Sequence[str]:
    """Write out the currencies of a column that has several, since such amounts don't add up."""
    amounts = [cell for cell in column if isinstance(cell, _Amount)]
    if not amounts:
        return column
    typed = {currency_in(cell) for cell in column if not isinstance(cell, Number)}
    has_countries = len({cell.country for cell in amounts} - {""}) > 1
    if len({cell.currency for cell in amounts} | typed - {""}) < 2 and not has_countries:
        return column

    def spelled(amount: _Amount) -> str:
        return f"{amount} {amount.currency}" + f"-{amount.country}" * bool(has_countries and amount.country)

    return [spelled(cell) if isinstance(cell, _Amount) else cell for cell in column]


@lru_cache(256)
def _meaning(number_format: str) -> tuple[str, str, str]:
    """Return the format if it is a code's, its currency and that currency's country."""
    plain = number_format.replace("\\", "")
    return plain if _CODE_FORMAT.fullmatch(plain) else "", *currency_of_format(number_format)
