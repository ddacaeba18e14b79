"""Numbers as users type and slide them. All of it is decimal, so 55 % is stored as 0.55 exactly."""

from __future__ import annotations

import re
from collections.abc import Mapping
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from math import ceil, floor, isinf
from typing import Any

from ..errors import InvalidValue, brief
from ..values.formatting import as_decimal, is_number
from .requests import Json

MOST_DIGITS = 400
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")


def _shifted(number: Decimal, places: int) -> Decimal:
    """`number` times a power of ten. Unlike `scaleb`, it rounds nothing."""
    sign, digits, exponent = number.as_tuple()
    return Decimal((sign, digits, exponent + places)) if isinstance(exponent, int) else number


def _on_screen(number: Any, unit: str | None) -> Decimal:
    return _shifted(as_decimal(number), 2 if unit == "%" else 0)


def spell(number: Any, unit: str | None) -> str:
    """A number with all of its digits, as it would be typed."""
    shown = _on_screen(number, unit)
    if not shown.is_finite() or abs(shown.adjusted()) > 24:
        return str(shown)
    text = f"{shown:f}"
    return text.rstrip("0").rstrip(".") if "." in text and not isinstance(number, Decimal) else text


def parse(text: str, unit: str | None, like: type) -> Any:
    """The number that `text` spells, of the type `like` where that loses nothing."""
    bare = text.strip().replace("−", "-").replace("∞", "inf")
    bare = bare.removesuffix(unit or "").removeprefix(unit or "").strip()
    if unit and bare.startswith(f"-{unit}"):
        bare = bare.replace(unit, "", 1)
    if _GROUPED.fullmatch(bare):
        bare = bare.replace(",", "")
    try:
        number = _shifted(Decimal(bare), -2 if unit == "%" else 0)
    except InvalidOperation:
        cure = " Use a point for decimals, as in 1.5." if "," in bare else ""
        raise InvalidValue(f"{brief(text)} is not a number.{cure}") from None
    if len(bare) > MOST_DIGITS or abs(number.adjusted()) > MOST_DIGITS or number.is_snan():
        raise InvalidValue(f"{brief(text)} is out of range: a number may have up to {MOST_DIGITS} digits.")
    if issubclass(like, Decimal):
        return number
    if not number.is_finite():
        return float(number)
    if issubclass(like, Fraction):
        return Fraction(number)
    if isinf(float(number)) and not (issubclass(like, int) and number == int(number)):
        raise InvalidValue(f"{brief(text)} is out of range for a float.")
    if number == int(number) and (issubclass(like, int) or as_decimal(float(number)) != number):
        return int(number)
    return float(number)


def scale(limits: Mapping[str, Any], unit: str | None, whole: bool, sample: Any) -> Json:
    """The step of a number's arrow keys and, if it has two bounds, the ends of its slider."""
    shown = {key: _on_screen(limit, unit) for key, limit in limits.items() if is_number(limit)}
    shown = {key: limit for key, limit in shown.items() if limit.is_finite() and abs(limit.adjusted()) < 15}
    low, high = shown.get("ge", shown.get("gt")), shown.get("le", shown.get("lt"))
    one = _on_screen(1, unit)
    digit = _last_digit(_on_screen(sample, unit)) if is_number(sample) else Decimal(1)
    if low is None or high is None or high <= low:
        return {"step": float(shown.get("multiple_of") or (one if whole else min(digit, Decimal(1))))}
    step = shown.get("multiple_of") or (one if whole else _step_between(low, high, digit))
    if type(sample) is int and unit != "%" and high - low >= 5 and "multiple_of" not in shown:
        step = max(step, min(one, _last_digit(low), _last_digit(high)))  # declared whole, so slid whole
    first = floor(low / step) + 1 if "ge" not in shown else ceil(low / step)
    last = ceil(high / step) - 1 if "le" not in shown else floor(high / step)
    bounds = {"bounds": [float(first * step), float(last * step)]} if first < last else {}
    return {"step": float(step), **bounds}


def _last_digit(number: Decimal) -> Decimal:
    if not (number.is_finite() and number and abs(number.adjusted()) < MOST_DIGITS):
        return Decimal("Infinity")
    return Decimal(10) ** max(int(number.normalize().as_tuple().exponent), -9)


def _step_between(low: Decimal, high: Decimal, digit: Decimal) -> Decimal:
    """A power of ten that gives at least 30 stops, with both ends and the declared value among them."""
    coarse = Decimal(10) ** ((high - low) / 30).adjusted()
    return min(coarse, max(digit, coarse / 100), _last_digit(low), _last_digit(high))
