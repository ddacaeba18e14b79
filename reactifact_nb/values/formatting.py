"""Words values for people: in the panel, in charts and in exports."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from itertools import islice
from pprint import pformat
from typing import Any

from pydantic import BaseModel

from ..redaction import Shortener, before_cutting

LARGEST_EXACT_FLOAT = 2**53
"""A float, and so a browser, rounds whole numbers beyond this."""

LONGEST = 120
"""The characters of a one-line value."""

CURRENCIES = ("$", "€", "£", "¥", "₹")
MAGNITUDES = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))
_short = Shortener()
_short.maxlevel, _short.maxstring, _short.maxother = 2, 40, 60


def is_number(value: object) -> bool:
    """Whether a value is a real number, which `True` and enums are not.

    >>> is_number(Decimal("1.5")), is_number(True)
    (True, False)
    """
    return isinstance(value, int | float | Decimal | Fraction) and not isinstance(value, bool | Enum)


def as_decimal(number: Any) -> Decimal:
    """A number with the digits that it prints as.

    >>> as_decimal(0.1)
    Decimal('0.1')
    """
    if isinstance(number, Fraction):
        return Decimal(number.numerator) / number.denominator
    return Decimal(repr(float(number)) if isinstance(number, float) else number)


def format_number(number: Any, unit: str | None = None, significant: int = 4) -> str:
    """A number to two decimals or to `significant` digits, whichever says more, with its unit.

    >>> format_number(1234.5, "$"), format_number(0.125, "%"), format_number(0.0000166667, "$/GB-s")
    ('$1,234.50', '12.5 %', '$0.00001667/GB-s')
    """
    exact = as_decimal(number)
    if exact.is_nan():
        return "NaN"
    sign, size = "-" if exact < 0 else "", exact.copy_abs()
    if size.is_infinite():
        return sign + "∞"
    if unit == "%":
        size = size.scaleb(2)
    symbol = unit[0] if unit and unit.startswith(CURRENCIES) else ""
    if size and not -9 <= size.adjusted() < 15:
        mantissa, exponent = f"{size:.{significant - 1}e}".split("e")
        digits = f"{mantissa.rstrip('0').rstrip('.')}e{int(exponent)}"
    else:
        places = 2 if not size or (symbol and size >= 10) else max(2, significant - 1 - size.adjusted())
        whole, fraction = f"{size:,.{places}f}".split(".")
        fraction = fraction.rstrip("0")
        if symbol and (fraction or not isinstance(number, int)):
            fraction = fraction.ljust(2, "0")
        digits = f"{whole}.{fraction}" if fraction else whole
    if symbol and unit:
        return sign + symbol + digits + unit[1:]
    return f"{sign}{digits} {unit}" if unit else sign + digits


def format_short(value: Any, unit: str | None = None) -> str:
    """As `format_value`, but from a million up a number has three digits and a letter.

    >>> format_short(5_700_123.4, "$"), format_short(-999_999_999, "h"), format_short(1234.5)
    ('$5.7M', '-1B h', '1,234.5')
    """
    size = as_decimal(value).copy_abs() if is_number(value) and unit != "%" else Decimal(0)
    if not size.is_finite() or not 10**6 <= size < 9995 * 10**11:
        return format_value(value, unit)
    rounded = float(f"{size:.3g}")
    scale, letter = next(each for each in MAGNITUDES if rounded >= each[0])
    return format_number(-1 if value < 0 else 1, unit).replace("1", f"{rounded / scale:g}{letter}", 1)


def format_value(value: Any, unit: str | None = None) -> str:
    """Any value on one short line. The time that it takes does not grow with the value's size.

    >>> format_value(10, "h"), format_value([1.5, 2]), format_value({"eu": 0.1 + 0.2})
    ('10 h', '[1.5; 2]', '{eu: 0.3}')
    """
    try:
        return clip(_worded(value, unit, depth=0))
    except Exception:
        return type(value).__name__  # a user's `__repr__` may raise


def format_whole(value: Any) -> str:
    """A value on as many lines as it takes, up to 200 items.

    >>> format_whole({"eu": 0.125})
    "{'eu': 0.125}"
    """
    if isinstance(value, BaseModel):
        return "\n".join(f"{name}: {format_whole(part)}" for name, part in value)
    if isinstance(value, list | tuple | set | dict) and len(value) > 200:
        first = dict(islice(value.items(), 200)) if isinstance(value, dict) else list(islice(value, 200))
        return f"{format_whole(first)}\n… and {len(value) - 200:,} more"
    if isinstance(value, str):
        return value
    try:
        return pformat(value, width=34, depth=4, compact=True, sort_dicts=False)
    except ValueError:
        return format_value(value)  # Python refuses to print an integer of over 4,300 digits


def format_table(shape: tuple[int, ...]) -> str:
    """A table, by its size.

    >>> format_table((1200, 4))
    '1,200 rows ... 4'
    """
    return f"{shape[0]:,} {'row' if shape[0] == 1 else 'rows'} × {shape[1]:,}"


def clip(text: str, longest: int = LONGEST) -> str:
    """`text`, cut to a length, and safe to encode.

    >>> clip("abcdef", 4)
    'abc…'
    """
    text = before_cutting(text, longest)
    short = text if len(text) <= longest else text[: longest - 1] + "…"
    return short if short.isascii() else short.encode(errors="replace").decode()


def _worded(value: Any, unit: str | None, depth: int) -> str:
    if is_number(value):
        return format_number(value, unit)
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, str):
        return clip(value) or '""'
    if isinstance(value, date | time | timedelta):
        return str(value)
    shape = getattr(value, "shape", None)
    if shape == ():
        return _worded(value.item(), unit, depth)
    if isinstance(shape, tuple):
        if hasattr(value, "columns"):
            return format_table(shape)
        return " × ".join(f"{length:,}" for length in shape) + (" value" if shape == (1,) else " values")
    if depth > 1 or not isinstance(value, BaseModel | Mapping | list | tuple | set | frozenset):
        return _short.repr(value)

    # Semicolons, because commas group the digits.
    def listed(parts: Any) -> str:
        first = list(islice(parts, 7))
        return "; ".join([*first[:6], *["…"] * (len(first) > 6)])

    def inner(part: Any) -> str:
        return _worded(part, unit, depth + 1)

    if isinstance(value, BaseModel):
        if len(type(value).model_fields) == 1:
            return inner(next(iter(value))[1])
        return listed(f"{name}: {inner(part)}" for name, part in value)
    if isinstance(value, Mapping):
        return "{" + listed(f"{key}: {inner(part)}" for key, part in value.items()) + "}"
    return f"[{listed(map(inner, value))}]"
