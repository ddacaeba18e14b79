"""Says what was assumed where one reading of a file is much the likelier, and which option settles it."""

import re
import warnings
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from ..frames.column_names import shown
from .cells import Array, Cells, every, label_of, matches, sample, some
from .read_options import ReadOptions
from .totals import ends_in_its_sum, holds_numbers

_FRACTION = r"\d+[.,]\d{1,4}"  # more digits are no item's number
_MONTH_AND_YEAR = r"(?:0?[1-9]|1[0-2])\.(?:19|20)\d\d"
_ALWAYS_SEARCHED_ROWS = 100_000


def tell(origin: str, assumption: str) -> None:
    """Warn each time. A file is also read between cells, where no line of the user's is on the stack."""
    warnings.warn_explicit(assumption, UserWarning, f"<{origin}>", 1, module=__name__)


def tell_of_encoding(origin: str, text: str) -> None:
    """Show a cell as Windows-1252 spells it. Nothing in a file says which code page it is in."""
    if found := re.search(r"[^\0-\x7f]", text):
        around = text[max(found.start() - 20, 0) : found.end() + 20]
        word = next(cell for cell in re.split(r'[,;|"\t\r\n]', around) if found[0] in cell)
        cure = 'If that is misspelled, pass its encoding, such as "cp1250"; if not, encoding="cp1252".'
        tell(origin, f"The file is not UTF-8, and was read as Windows-1252, which gives {word!r}. {cure}")


def tell_of_column(cells: Cells, values: Array, options: ReadOptions) -> None:
    """Tell if a column without a declared type may hold item numbers, and not dates or amounts."""
    keep = f"Pass text=[{cells.name!r}] to keep the column as text"
    if pa.types.is_timestamp(values.type) and options.dayfirst is None:
        if every(matches(few := sample(cells.text), r"\d\d\.\d\d\.\d\d")):
            reading = f"cells such as {shown(few[0].as_py())} were read as day, month and year"
            tell(cells.origin, f"In {cells.name!r}, {reading}. {keep}, or dayfirst=True if they are dates.")
    elif pa.types.is_floating(values.type) and options.decimal is None:
        if _look_like_months(glance := sample(cells.text).to_pylist()):
            mark, reading = ".", f"cells such as {glance[0]!r} were read as numbers, not as months"
        elif twins := _twins(cells.text):
            mark = "," if "," in twins[0] else "."
            reading = f"{twins[0]!r} and {twins[1]!r} were read as the same number"
        else:
            return
        tell(cells.origin, f'In {cells.name!r}, {reading}. {keep}, or decimal="{mark}" if they are amounts.')


def tell_of_last_row(whole: Sequence[Cells], arrays: Sequence[Array]) -> None:
    """Tell if the last row was left out as a total, or was kept although it adds up like one."""
    origin, row = whole[0].origin, f"Row {whole[0].rows[-1]}, {shown(label_of(whole, -1))},"
    if len(arrays[0]) < len(whole[0].rows):
        cure = "Pass footer=0 if it is data, or footer=1 if it is a total."
        tell(origin, f"{row} was left out as the total of the rows above. {cure}")
    elif _ends_in_sums(arrays):
        cure = "Pass footer=1 if it is a total, or footer=0 if it is data."
        tell(origin, f"{row} is the sum of the rows above, and was kept. {cure}")


def _look_like_months(glance: list[str]) -> bool:
    """Tell whether all cells are like 10.2020."""
    return bool(glance) and all(re.fullmatch(_MONTH_AND_YEAR, cell) for cell in glance)


def _has_uneven_decimals(glance: list[str]) -> bool:
    """Tell whether some cells end in a zero that others do without, as 1.10 does beside 1.9."""
    decimals = [re.split("[.,]", cell)[1] for cell in glance if re.fullmatch(_FRACTION, cell)]
    shortest = min(map(len, decimals), default=0)
    return any(len(one) > shortest and one.endswith("0") for one in decimals)


def _twins(text: Array) -> tuple[str, str] | None:
    """Return two cells that differ only in zeros at their ends."""
    if len(text) > _ALWAYS_SEARCHED_ROWS and not _has_uneven_decimals(sample(text).to_pylist()):
        return None
    if not some(matches(text.filter(pc.ends_with(text, "0")), r"\d+[.,]\d+0")):
        return None
    spellings = pc.unique(text.filter(matches(text, _FRACTION)))
    trimmed = pc.utf8_rtrim(spellings, "0")
    firsts = spellings.take(pc.index_in(trimmed, trimmed))
    at = pc.index(pc.not_equal(firsts, spellings), True).as_py()
    return None if at < 0 else (firsts[at].as_py(), spellings[at].as_py())


def _ends_in_sums(arrays: Sequence[Array]) -> bool:
    filled = [array for array in arrays if len(array) > 2 and holds_numbers(array) and array[-1].as_py()]
    by_chance = all(array[-1].as_py() in range(10) for array in filled)  # as in 1, 2, 3
    return not by_chance and all(map(ends_in_its_sum, filled))
