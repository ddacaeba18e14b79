"""Give each column its type, and settle the notation for the file as a whole."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from . import dates, numbers
from .cells import Array, Cells, Kind, Readings, blanked, every, for_each_column, matches, sample, some
from .currencies import currency_in
from .read_options import ReadOptions

# Among text these are words (NA is Namibia); among numbers and dates they stand for no value.
_NO_VALUE = ["null", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "None", "-", "\N{EN DASH}"]
# No digit, a code such as A-1, or more letters than a currency has. Errors and months are no words.
_WORD = re.compile(
    rf"(?!#|(?i:[+-]?inf)|(\d\d?\W)?{dates.MONTH}\W\d)(\D*$|[A-Z]+[-_]\d|([^A-Za-z]*[A-Za-z]){{4}})"
)
_DOTTED_CODE = r"\d+(?:\.\d+){2,}"  # a part number, a version, an IP address
_CONTINENTAL = r".*,.*|.*[^\d%)-]"  # a comma, or a currency after the amount
_ENGLISH_AMOUNT = r"[-(]?(?:US)?[$£¥₹].*"
_FLAGS = {"true": True, "false": False}
_DECLARED_FLAGS = _FLAGS | {"yes": True, "no": False, "1": True, "0": False}
_CURES = {
    "decimal": 'Pass decimal="." or decimal="," to say which is the decimal mark.',
    "dayfirst": "Pass dayfirst=True or dayfirst=False to say whether the day comes first.",
}


def typed_columns(
    columns: Sequence[Cells], kinds: Sequence[Kind | None], options: ReadOptions, point: bool
) -> list[Array]:
    """Read columns as their declared kinds, or as what they hold.

    With `point`, the source is of a kind where 3.236 is three unless its own column says otherwise.
    """
    groups_by_points = options.decimal == "," or (options.decimal is None and not point)
    read = for_each_column(lambda cells, kind: _read(cells, kind, groups_by_points), columns, kinds)
    evident = {
        (one.keyword, *one.values) for one in read if isinstance(one, Readings) and len(one.values) == 1
    }
    return [
        _settle(cells, one, options, evident, point) if isinstance(one, Readings) else one
        for cells, one in zip(columns, read, strict=True)
    ]


def _read(cells: Cells, kind: Kind | None, groups_by_points: bool) -> Array | Readings:
    if kind == "text":
        return _unwrapped(cells.text)
    cells = _in_one_currency(cells)
    if kind is None and cells.text.null_count == len(cells.text):
        return pa.nulls(len(cells.text), pa.float64())
    glance = sample(cells.text).to_pylist()
    if kind in (None, "number") and (plain := numbers.read_plain(cells, glance)):
        return plain
    if kind in (None, "date") and (iso := dates.read_iso(cells, glance)):
        return iso
    if kind is None and sum(map(_is_word, glance)) * 2 > len(glance):
        return _unwrapped(cells.text)

    filled = replace(cells, text=blanked(cells.text, _NO_VALUE))
    found = None
    is_code = kind is None and _are_codes(filled.text, groups_by_points)
    if kind in (None, "number", "decimal") and not is_code:
        found = numbers.read_numbers(filled, declared=kind is not None, exact=kind == "decimal")
    if found is None and kind in (None, "date"):
        found = dates.read_dates(filled, declared=kind is not None)
    if found is None:
        found = _read_flags(filled, declared=kind is not None)
    return _unwrapped(cells.text) if found is None else found


def _in_one_currency(cells: Cells) -> Cells:
    """Refuse a workbook's amounts in several currencies, or take off the one that is left after `skip`."""
    stored = cells.stored_as_number
    if stored is None or not some(pc.and_(stored, pc.match_substring(cells.text, " "))):
        return cells
    currencies = [
        text.partition(" ")[2] if is_stored else currency_in(text)
        for text, is_stored in zip(pc.fill_null(cells.text, "").to_pylist(), stored.to_pylist(), strict=True)
    ]
    [(usual, count)] = Counter(filter(None, currencies)).most_common(1)
    if count < sum(map(bool, currencies)):
        others = pa.array([currency not in ("", usual) for currency in currencies])
        cure = f"Use one unit, or pass text=[{cells.name!r}] to read the column as text."
        raise cells.refuse(others, f"is not in {usual}, like the rest of its column", cure)
    return replace(
        cells, text=pc.if_else(stored, pc.replace_substring_regex(cells.text, " .*", ""), cells.text)
    )


def is_text_as_key(text: Array) -> bool:
    """Tell whether a key that is mostly numbers is text: it has A2 or CAD100, or 4000.10 beside 4000.1."""
    if every(pc.ascii_is_decimal(text)):
        return False
    if _all_match(text, r"[\d.,eE]+"):
        return some(matches(text, r"\d+[.,]\d+0|\d+[eE]\d+"))
    return some(matches(sample(text), r"[A-Z]*\d+")) and some(matches(text, r"\d.*\pL.*|\pL.*\d.*"))


def _are_codes(text: Array, groups_by_points: bool) -> bool:
    if not groups_by_points and _all_match(text, _DOTTED_CODE):
        return True
    # A program that means a number writes 1e5, 1E+05 or 1.0E5.
    return _all_match(text, "[0-9A-Z]+") and some(matches(text, r"\d+E\d+"))


def _all_match(text: Array, pattern: str) -> bool:
    return every(matches(sample(text), pattern)) and every(matches(text, pattern))


def _is_word(text: str) -> bool:
    """Tell at a glance that a cell is no number, date, flag or placeholder."""
    if text in _NO_VALUE or text.lower() in _FLAGS:
        return False
    return bool(_WORD.match(text))


def _read_flags(cells: Cells, declared: bool) -> Array | None:
    words = _DECLARED_FLAGS if declared else _FLAGS
    if not declared and not some(matches(sample(cells.text), "(?i)true|false")):
        return None
    found = pc.index_in(pc.ascii_lower(cells.text), pa.array(list(words), cells.text.type))
    if found.null_count == cells.text.null_count:
        return pa.array(list(words.values())).take(found)
    if declared:
        stray = pc.and_(pc.is_null(found), pc.is_valid(cells.text))
        raise cells.refuse_stray(stray, "true or false", declared)
    return None


def _unwrapped(text: Array) -> Array:
    """Take off the ="…" with which exports keep Excel from dropping zeros."""
    if some(pc.starts_with(sample(text), '="')):
        return pc.replace_substring_regex(text, '^="([^"]*)"$', r"\1")
    return text


def _settle(cells: Cells, readings: Readings, options: ReadOptions, evident: set[Any], point: bool) -> Array:
    """Choose a reading: the user's, the only one, or the one that other columns prove."""
    keyword, values = readings.keyword, readings.values
    chosen = getattr(options, keyword)
    if chosen in values:
        return values[chosen]
    if chosen is not None:
        cells = replace(cells, text=blanked(cells.text, _NO_VALUE))
        misfits = (numbers if keyword == "decimal" else dates).misfits(cells, chosen)
        raise cells.refuse_stray(misfits, f"written with {keyword}={chosen!r}", declared=False)
    first, *others = values.values()
    if not others or first is others[0]:
        return first
    second = others[0]
    differ = pc.not_equal(first, second)
    if not some(differ):
        return first
    proven = [way for way in values if (keyword, way) in evident]
    # Between commas, what looks like a decimal comma in another column may as well be a list or a code.
    if len(proven) == 1 and not (point and proven == [","]):
        return values[proven[0]]
    if keyword == "decimal" and point and not proven:
        continental = cells.text.filter(matches(cells.text, _CONTINENTAL))
        if every(matches(continental, _ENGLISH_AMOUNT)):
            return values["."]
    at = pc.index(differ, True).as_py()
    one, other = (_spoken(reading[at].as_py()) for reading in (first, second))
    raise cells.refuse(differ, f"could be {one} or {other}", _CURES[keyword])


def _spoken(value: Any) -> str:
    return f"{value.day} {value:%B %Y}" if hasattr(value, "day") else str(value)
