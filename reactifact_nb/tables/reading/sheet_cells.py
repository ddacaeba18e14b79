"""A workbook's cell as text, with what its number format means."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

_CODE_FORMAT = re.compile(r"0(?:-?0)+")  # 00000 or 000-0000


class Number(str):
    """The digits of a cell that the workbook stores as a number."""

    __slots__ = ()


class _Amount(Number):
    currency: str


def cell_text(cell: Any) -> str:
    """Spell a cell's value. A code keeps the zeros and dashes that it is shown with."""
    value = cell.value
    if value is None:
        return ""
    if type(value) not in (int, float):
        return str(value)
    code, currency = _meaning(cell.number_format or "")
    if value % 1 == 0 and abs(value) < 1e15:
        value = int(value)
        if code and value >= 0:
            digits = str(value).zfill(code.count("0"))
            extra = len(digits) - code.count("0")
            return digits[:extra] + code.replace("0", "{}").format(*digits[extra:])
    if not currency:
        return Number(value)
    amount = _Amount(value)
    amount.currency = currency
    return amount


def with_currencies(column: Sequence[str]) -> Sequence[str]:
    """Write out the currencies of a column that has several, since such amounts don't add up."""
    if len({cell.currency for cell in column if isinstance(cell, _Amount)}) < 2:
        return column
    return [f"{cell} {cell.currency}" if isinstance(cell, _Amount) else cell for cell in column]


@lru_cache(256)
def _meaning(number_format: str) -> tuple[str, str]:
    """Return the format if it is a code's, and its currency."""
    plain = number_format.replace("\\", "")
    sign = re.search(r"(?<=\[\$)[^]-]+", plain) or re.search("[$€£¥₹]", re.sub(r"\[.*?]|_.", "", plain))
    return plain if _CODE_FORMAT.fullmatch(plain) else "", sign[0] if sign else ""
