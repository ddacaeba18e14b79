"""Find the table on a sheet: the header below any title, and the last row before any footer."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ...errors import InvalidValue, listed
from ..frames.column_names import fold, shown
from .cells import Array, Cells, blanked, every, label_of, some
from .read_options import ReadOptions
from .totals import TOTAL

EMPTY = ["", "NULL"]
HEAD_ROWS = 60  # how far down a header is looked for

_COMBINING_OR_SPACE = r"[\p{M}\x{1160}-\x{11ff}]|[^\P{Z} ]"
_NUMBER = re.compile(r"\W{0,2}\d[\d.,]*\W{0,2}")
_PERIOD = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])?\W?")
_AMOUNT = re.compile(r"\W{0,2}\d+[.,]\d\d?\W{0,2}")


@dataclass(frozen=True)
class Sheet:
    """A file's header, and the columns below it as `Cells` holds them: tidied, and null where `EMPTY`."""

    origin: str
    header: Sequence[str]
    header_row: int
    columns: Sequence[Array]
    point: bool = False  # whether 3.236 is three here, unless its column says otherwise
    stored_as_number: dict[int, Array] = field(default_factory=dict)


def header_row(
    origin: str, head: Sequence[Sequence[str]], options: ReadOptions, expected: Collection[str]
) -> int:
    """Return the number of the row that names the columns, given a file's first rows."""
    filled = {
        number: {at: cell.strip() for at, cell in enumerate(row) if cell.strip()}
        for number, row in enumerate(head, 1)
        if number not in options.skip
    }
    filled = {number: cells for number, cells in filled.items() if cells}
    if not filled:
        raise InvalidValue(f"{origin} is empty.")
    if options.header is not None:
        if options.header not in filled:
            raise InvalidValue(f"{origin}: header={options.header} points at an empty row.")
        return options.header

    widest = max(map(len, filled.values()))
    candidates = [number for number, cells in filled.items() if len(cells) * 2 > widest]
    wanted = set(map(fold, expected))
    for number in candidates:
        if wanted and wanted <= set(map(fold, filled[number].values())):
            return number

    first, *later = candidates
    names = filled[first]
    above = head[first - 2] if first - 1 in filled else ()
    one_column = ' If the file has only one column, pass separator=";".' if len(above) == 1 else ""
    if _look_like_values(names, filled[later[0]] if later else {}):
        raise InvalidValue(
            f"{origin}, row {first}: {listed(names.values(), 4)} look like values, not column "
            f"names. Add a header row, or pass header={first} if they are the names.{one_column}"
        )
    rivals = [number for number in later[:5] if _could_be_header(filled, number, names)]
    if one_column and widest == 2 and not any(_has_number(filled[number]) for number in later):
        rivals.append(first - 1)
    if rivals:
        one, other = sorted([first, rivals[0]])
        raise InvalidValue(
            f"{origin}: the column names could be in row {one} or in row {other}. "
            f"Pass header={one} or header={other}.{one_column}"
        )
    return first


def _look_like_values(names: dict[int, str], below: dict[int, str]) -> bool:
    """Years and months do name columns of numbers. Any other number above one is more likely data."""
    numbers = {at: name for at, name in names.items() if _NUMBER.fullmatch(name)}
    return len(numbers) == len(names) or any(
        _AMOUNT.fullmatch(name) or (_NUMBER.fullmatch(below.get(at, "")) and not _PERIOD.fullmatch(name))
        for at, name in numbers.items()
    )


def _could_be_header(filled: dict[int, dict[int, str]], number: int, names: dict[int, str]) -> bool:
    """Tell whether a row of words names more columns, or starts a new block that has numbers."""
    cells = filled[number]
    starts_block = (
        number - 1 not in filled and len(cells) >= len(names) and _has_number(filled.get(number + 1, {}))
    )
    return not _has_number(cells) and (starts_block or bool(cells.keys() - names.keys() - {0}))


def _has_number(cells: dict[int, str]) -> bool:
    return any(map(_NUMBER.fullmatch, cells.values()))


def columns_of(sheet: Sheet, options: ReadOptions) -> list[Cells]:
    """Return the sheet's named columns, without its empty and skipped rows."""
    texts = sheet.columns
    rows = pd.RangeIndex(len(texts[0])) + sheet.header_row + 1
    names = [" ".join(name.split()) for name in sheet.header]
    names += [""] * (len(texts) - len(names))
    columns = [
        Cells(
            sheet.origin, name or f"column {at + 1}", text, rows, sheet.stored_as_number.get(at), options.skip
        )
        for at, (name, text) in enumerate(zip(names, texts, strict=True))
        if name or text.null_count < len(text)
    ]
    for name, count in Counter(cells.name for cells in columns).items():
        if count > 1:
            raise InvalidValue(
                f"{sheet.origin}, row {sheet.header_row}: {count} columns are named {name!r}. "
                "Rename one, or pass header= if the names are in another row."
            )
    keep = np.logical_or.reduce([np.asarray(pc.is_valid(text)) for text in texts]) & ~rows.isin(options.skip)
    return columns if keep.all() else _filtered(columns, keep)


def skipped_labels(sheet: Sheet, options: ReadOptions) -> dict[int, str]:
    """Return the first filled cell of each row below the header that is to be skipped."""
    places = {row: row - sheet.header_row - 1 for row in options.skip}
    return {
        row: next(filter(None, (text[at].as_py() for text in sheet.columns)), "")
        for row, at in places.items()
        if 0 <= at < len(sheet.columns[0])
    }


def split_footer(columns: list[Cells], options: ReadOptions) -> tuple[list[Cells], list[str]]:
    """Take the footer off. Also return its cells if it is a totals row, yet to be checked."""
    rows = columns[0].rows
    if options.footer is not None:
        return _first(columns, max(len(rows) - options.footer, 0)), []
    if len(rows) < 2:
        return columns, []
    last = [cells.spelled(-1) for cells in columns]
    label, *rest = filter(None, last)
    if TOTAL.fullmatch(label):
        return _first(columns, len(rows) - 1), last
    set_apart = rows[-1] - rows[-2] > 1 and len(columns) > 1
    is_sentence = len(columns) > 2 and re.search(r"^\W|\s", label)
    if last[0] and not rest and (set_apart or is_sentence):
        raise refuse_footer(columns, "a note")
    return columns, []


def refuse_footer(columns: list[Cells], what: str, count: int = 1) -> InvalidValue:
    """Make the error for so many last rows that may not be data."""
    label = label_of(columns, -count)
    rows = "the last row" if count == 1 else f"the last {count} rows"
    return InvalidValue(
        f"{columns[0].origin}, row {columns[0].rows[-count]}: {shown(label)} looks like {what} below the "
        f"table. Pass footer={count} to leave out {rows}, or footer=0 to keep every row."
    )


def text_column(cells: Sequence[str]) -> Array:
    """Make one of a sheet's columns."""
    return tidied(blanked(pa.array(cells, pa.large_string()), EMPTY))


def tidied(column: Array) -> Array:
    """Take the spaces off a column's cells, and spell the rest in one way."""
    tidy = pc.utf8_trim_whitespace(composed(column))
    return column if tidy.equals(column) else blanked(tidy, EMPTY)


def composed(text: Array) -> Array:
    """Make text that looks the same compare the same: one kind of space, composed accents."""
    if every(pc.string_is_ascii(text)):
        return text
    text = pc.replace_substring(text, "\xa0", " ")
    if not some(pc.match_substring_regex(text, _COMBINING_OR_SPACE)):
        return text
    distinct = pc.unique(text).drop_null()
    normal = [unicodedata.normalize("NFC", one) for one in distinct.to_pylist()]
    return pa.array(normal, text.type).take(pc.index_in(text, distinct))


def _filtered(columns: list[Cells], keep: NDArray[np.bool_]) -> list[Cells]:
    mask, rows = pa.array(keep), columns[0].rows[keep]
    return [
        replace(
            cells,
            text=cells.text.filter(mask),
            rows=rows,
            stored_as_number=cells.stored_as_number and cells.stored_as_number.filter(mask),
        )
        for cells in columns
    ]


def _first(columns: list[Cells], count: int) -> list[Cells]:
    return _filtered(columns, np.arange(len(columns[0].rows)) < count)
