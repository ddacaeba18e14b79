"""Numbers as people write them: 1,234.5 and 1.234,5, $12, 8 %, (19.99)."""

import re
from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from ...values.formatting import LARGEST_EXACT_FLOAT
from .cells import Array, Cells, Readings, cast, every, holds, matches, sample, share, some

_EXPONENT = r"(?:[eE][+-]?\d+)?"
_GAPS = r"[1-9]\d{0,2}(?:[ ']\d{3})+"
_NOTATIONS = {
    ".": rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:,\d\d)*(?:,\d{{3}})+|{_GAPS})(?:\.\d+)?|\.\d+)"
    rf"{_EXPONENT}|[+-]?(?i:inf|infinity)",
    ",": rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:\.\d{{3}})+|{_GAPS})(?:,\d+)?|,\d+)"
    rf"{_EXPONENT}|[+-]?(?i:inf|infinity)",
}
_EITHER = "|".join(_NOTATIONS.values())
_CODES = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR"
_NAMES = r"zł|Kč|kr\.?|руб\.?|грн|円|元|원"
_UNIT = rf"(?:US|CA|AU|NZ|HK|[ACR])?\p{{Sc}}|%|{_CODES}|{_NAMES}"
_BARE = re.compile(r"-?(0|[1-9][0-9]*)([.,][0-9]+)?(e-?[0-9]+)?")
_DIGITS = r"-?[0-9](?:[0-9., ']*[0-9])?"
_DRESS = re.compile(rf"(\D*?){_DIGITS}(\D*)")
_PROVES_MARK = re.compile(r"-?(?:0|[0-9]{4,}|[0-9]+(?!.[0-9]{3}$))([.,])[0-9]+")
_PHONE_NUMBER = r"\+[\d ]{8,}"
_SHEET_ERROR = r"#[A-Z/0]+[!?]"


def read_numbers(cells: Cells, declared: bool, exact: bool = False) -> Readings | None:
    """Read a column as numbers. Return None if it holds something else, such as codes.

    A `declared` column must hold numbers. An `exact` one comes back as plain digits, unrounded.
    """
    glance = sample(cells.text)
    if not declared:
        is_number = matches(_bare(glance), f"{_EITHER}|{_SHEET_ERROR}")
        has_ids = not every(is_number) and some(matches(glance, r"\d{7,}"))
        if share(is_number) < 0.5 or (has_ids and not _are_amounts(glance, is_number)):
            return None
    if not declared and (_has_leading_zeros(cells.text) or every(matches(glance, _PHONE_NUMBER))):
        return None

    bare, units = _undressed(cells.text)
    fits = _fits(cells, bare)
    if not any(map(every, fits.values())):
        best = max(fits.values(), key=share)
        if declared or _are_amounts(cells.text, best):
            like = "" if declared else " like the rest of its column"
            raise cells.refuse_stray(pc.invert(best), f"a number{like}", declared)
        return None
    percent = _only_unit(cells, bare, units) == "%"

    digits = {mark: _digits(cells, bare, mark, percent) for mark in fits if every(fits[mark])}
    values = digits if exact else {mark: _parsed(text, declared) for mark, text in digits.items()}
    return None if any(one is None for one in values.values()) else Readings("decimal", values)


def misfits(cells: Cells, mark: str) -> Array:
    """Tell which cells are no numbers when `mark` is the decimal mark."""
    return pc.invert(_fits(cells, _bare(cells.text))[mark])


def read_plain(cells: Cells, glance: list[str]) -> Readings | None:
    """Read the usual column in one pass: bare numbers whose first few leave no doubt."""
    text = cells.text
    if (marks := _plain_marks(glance)) is None:
        return None
    if not marks and every(pc.ascii_is_decimal(pc.ascii_ltrim(text, "-"))) and not _has_leading_zeros(text):
        values = cast(text, pa.int64())
        if values is not None and _survives_gaps(values):
            return Readings("decimal", {".": values, ",": values})
    if len(marks) != 1 or cells.stored_as_number is not None:
        return None
    if marks == {","}:
        if holds(text, "."):
            return None
        text = pc.replace_substring(text, ",", ".")
    values = cast(text, pa.float64())
    return None if values is None else Readings("decimal", {marks.pop(): values})


def _plain_marks(glance: list[str]) -> set[str] | None:
    """Return the decimal marks that these cells prove, or None unless all are bare numbers."""
    if not glance or not all(map(_BARE.fullmatch, glance)):
        return None
    return {found[1] for found in map(_PROVES_MARK.fullmatch, glance) if found}


def _has_leading_zeros(text: Array) -> bool:
    return some(pc.and_(pc.greater_equal(text, "00"), pc.less(text, "0:")))


def _undressed(text: Array) -> tuple[Array, Array]:
    """Return the cells `_bare`, and their units. Most are dressed alike, and those are merely cut."""
    dresses = Counter(found.groups() for found in map(_DRESS.fullmatch, sample(text).to_pylist()) if found)
    before, after = max(dresses, key=dresses.__getitem__, default=("", ""))
    model = pa.array([f"{before}1{after}"], text.type)
    if _bare(model)[0].as_py() != "1":  # such as a minus, which must stay
        return _bare(text), _units(text)
    unlike = pc.invert(pc.fill_null(matches(text, rf"\Q{before}\E{_DIGITS}\Q{after}\E"), False))
    others = text.filter(unlike)
    cut = pc.utf8_slice_codeunits(text, len(before), -len(after) or None)
    units = pc.replace_with_mask(pa.repeat(_units(model)[0], len(text)), unlike, _units(others))
    return pc.replace_with_mask(cut, unlike, _bare(others)), units


def _units(text: Array) -> Array:
    return pc.struct_field(pc.extract_regex(text, f"(?P<unit>{_UNIT})"), "unit")


def _bare(text: Array) -> Array:
    """Strip currency and percent signs, and bring the minus to the front."""
    if not every(pc.string_is_ascii(text)):
        text = pc.utf8_normalize(text, "NFKC")  # full-width digits, no-break spaces
        text = pc.replace_substring_regex(text, r"[\x{2212}\x{2013}]", "-")
        text = pc.replace_substring(text, "\N{RIGHT SINGLE QUOTATION MARK}", "'")
    text = pc.replace_substring_regex(text, rf"^(?:(?:{_UNIT}) *-|- *(?:{_UNIT}))$", "0")  # an accountant's
    text = pc.replace_substring_regex(text, rf"^([-+(]?) *(?:{_UNIT}) *", r"\1")
    text = pc.replace_substring_regex(text, rf" *(?:{_UNIT})([-)]?)$", r"\1")
    text = pc.replace_substring_regex(text, r"(\d)[.,]--?$", r"\1")  # 3,- has no cents
    return pc.replace_substring_regex(text, r"^\( *([^()]*?) *\)$|^([\d.,' ]+)-$", r"-\1\2")


def _fits(cells: Cells, bare: Array) -> dict[str, Array]:
    fits = {mark: matches(bare, pattern) for mark, pattern in _NOTATIONS.items()}
    if cells.stored_as_number is None:
        return fits
    return {mark: pc.or_(fit, cells.stored_as_number) for mark, fit in fits.items()}


def _are_amounts(text: Array, is_number: Array) -> bool:
    """Tell amounts with a slip among them from ids or sizes, of which some are only digits."""
    numbers = text.filter(is_number)
    if some(matches(text, _SHEET_ERROR)) or not every(matches(numbers, r"\d+")):
        return True
    return share(is_number) >= 2 / 3 and every(matches(numbers, r"\d{1,6}"))


def _only_unit(cells: Cells, bare: Array, units: Array) -> str | None:
    """Return the column's one currency or percent sign. Two of them don't add up."""
    counts = Counter({one["values"]: one["counts"] for one in pc.value_counts(units).to_pylist()})
    without = counts.pop(None, 0) - cells.text.null_count
    if not counts:
        return None
    unit: str = max(counts, key=counts.__getitem__)
    other, problem = pc.not_equal(units, unit), f"is not in {unit}, as other cells of its column are"
    if unit == "%" and without:  # beside 8 %, a bare 12 might be either 12 % or 1200 %
        other = pc.and_(pc.fill_null(other, True), pc.invert(matches(bare, r"0([.,]0*)?")))
        if cells.stored_as_number is not None:
            other = pc.and_not(other, cells.stored_as_number)
        if pc.sum(other).as_py() > counts[unit]:
            other, problem = pc.is_valid(units), "has a unit, which most cells of its column do not"
    if some(other):
        raise cells.refuse(
            other, problem, f"Use one unit, or pass text=[{cells.name!r}] to read the column as text."
        )
    return unit


def _digits(cells: Cells, bare: Array, mark: str, percent: bool) -> Array:
    """Spell the numbers as Python does."""
    text = pc.utf8_ltrim(bare, "+")
    for gap in ("," if mark == "." else ".", " ", "'"):
        text = pc.replace_substring(text, gap, "")
    text = pc.replace_substring(text, mark, ".")
    if percent:  # by exponent, since 8.2 / 100 is not the float nearest to 0.082
        text = pc.replace_substring_regex(text, r"^([^eE]*\d)$", r"\1e-2")
    if cells.stored_as_number is not None:
        text = pc.if_else(cells.stored_as_number, bare, text)
    return text


def _parsed(digits: Array, declared: bool) -> Array | None:
    """Parse plain digits. Whole numbers that a float would round are ids, and stay text."""
    if holds(digits, ".") or not every(matches(digits, r"-?\d+")):
        return pc.cast(digits, pa.float64())
    values = cast(digits, pa.int64())
    if values is not None and _survives_gaps(values):
        return values
    return digits if declared else None


def _survives_gaps(values: Array) -> bool:
    """Tell whether whole numbers stay exact in pandas, where an empty cell makes them floats."""
    return not values.null_count or not some(pc.greater(pc.abs(values), LARGEST_EXACT_FLOAT))
