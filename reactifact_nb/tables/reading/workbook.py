"""Excel workbooks."""

import re
import warnings
import zipfile
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from itertools import islice, zip_longest
from typing import Any

import openpyxl
import pyarrow as pa
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.worksheet.cell_range import CellRange

from ...errors import InvalidValue, listed
from ..frames.column_names import matching
from .layout import EMPTY, HEAD_ROWS, Sheet, header_row, text_column
from .read_options import MAX_UNPACKED_WORKBOOK_BYTES, ReadOptions, check_limit, check_shape
from .sheet_cells import Number, cell_text, with_currencies


def read_workbook(origin: str, data: bytes, options: ReadOptions, expected: Collection[str]) -> Sheet:
    """Read one sheet's cells. A formula gives the result that was saved with it."""
    with _opened(origin, data, results=True) as book:
        sheet = _choose(origin, book, options.sheet)
        title = sheet.title
        origin = f"{origin} (sheet {title!r})" if len(book.worksheets) > 1 else origin
        rows, blanks = _read(origin, sheet)
        with sheet._get_source() as source:  # openpyxl reads merged cells only if it holds the whole sheet
            xml = source.read()
    if set(re.findall(rb"</f><v>([^<]+)", xml)) == {b"0"} and _awaits_calculation(data):
        places = ((number, enumerate(row, 1)) for number, row in enumerate(rows, 1))
        blanks.update((number, at) for number, cells in places for at, text in cells if text == "0")
    if blanks and re.search(rb"<(?:\w+:)?f[\s/>]", xml):  # only formulas are worth a second reading
        _leave_out(origin, _uncalculated(origin, data, title, blanks), rows, options)

    number = header_row(origin, rows[: max(HEAD_ROWS, options.header or 0)], options, expected)
    _repeat_labels(rows, [area for area in _merged_downwards(xml) if area.min_row > number])
    columns = [column[1:] for column in zip_longest(*rows[number - 1 :], fillvalue="")]
    return Sheet(
        origin,
        rows[number - 1],
        number,
        [text_column(with_currencies(column)) for column in columns],
        stored_as_number={
            at: pa.array([isinstance(cell, Number) for cell in column], pa.bool_())
            for at, column in enumerate(columns)
        },
    )


@contextmanager
def _opened(origin: str, data: bytes, results: bool) -> Iterator[Any]:
    try:
        with zipfile.ZipFile(pa.BufferReader(data)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        check_limit(origin, unpacked, MAX_UNPACKED_WORKBOOK_BYTES, "bytes when unpacked")
        with warnings.catch_warnings():  # about styles and extensions, which we don't read
            warnings.filterwarnings("ignore", module="openpyxl")
            book = openpyxl.load_workbook(
                pa.BufferReader(data), read_only=True, data_only=results, keep_links=False
            )
            with closing(book):
                for sheet in book.worksheets:
                    sheet.reset_dimensions()  # many programs write wrong ones
                yield book
    except InvalidValue:
        raise
    except Exception as error:  # a damaged workbook fails anywhere in zip, XML or openpyxl
        raise InvalidValue(
            f"{origin} can't be read as a workbook ({error}). Save it again as xlsx, without a password."
        ) from error


def _choose(origin: str, book: Any, wanted: str | int | None) -> Any:
    titles = [sheet.title for sheet in book.worksheets]
    if wanted is not None:
        title = dict(enumerate(titles)).get(wanted) if isinstance(wanted, int) else None
        if (found := title or matching(str(wanted), titles)) is None:
            raise InvalidValue(f"{origin} has no sheet {wanted!r}. It has {listed(titles)}.")
        return book[found]
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    widths = {sheet.title: _width(sheet) for sheet in visible}
    tables = [title for title, width in widths.items() if width > 1]
    tables = tables or [title for title, width in widths.items() if width] or titles[:1]
    if len(tables) > 1:
        raise InvalidValue(
            f"{origin} has tables on the sheets {listed(tables)}. "
            f"Pass sheet={tables[0]!r}, or another of them."
        )
    return book[tables[0]]


def _width(sheet: Any) -> int:
    rows = islice(sheet.iter_rows(values_only=True), HEAD_ROWS)
    return max((len(row) - row.count(None) for row in rows), default=0)


def _read(origin: str, sheet: Any) -> tuple[list[list[str]], set[tuple[int, int]]]:
    """Return the rows as text, and the places of cells that exist but have no value."""
    rows: list[list[str]] = []
    blanks: set[tuple[int, int]] = set()
    width = 0
    for cells in sheet.iter_rows():
        row = [cell_text(cell) for cell in cells]
        if "" in row:
            blanks.update((cell.row, cell.column) for cell in cells if _lacks_value(cell))
        while row and not row[-1]:
            row.pop()
        rows.append(row)
        width = max(width, len(row))
        check_shape(origin, len(rows), width)
    while rows and not rows[-1]:
        rows.pop()
    return rows, blanks


def _lacks_value(cell: Any) -> bool:
    return cell is not EMPTY_CELL and cell.value is None and cell.data_type == "n"


def _merged_downwards(xml: bytes) -> list[CellRange]:
    areas = re.findall(rb'mergeCell ref="([A-Z0-9:]+)"', xml)
    return [area for area in (CellRange(one.decode()) for one in areas) if area.min_row < area.max_row]


def _repeat_labels(rows: list[list[str]], merged: list[CellRange]) -> None:
    """A label that spans rows belongs to each of them. An amount does not, or it would count twice."""
    for area in merged:
        first, *others = rows[area.min_row - 1 : area.max_row] or [[]]
        at = area.min_col - 1
        if at < len(first) and (not isinstance(first[at], Number) or not any(first[:at])):
            for row in filter(any, others):
                _put(row, at, first[at])


def _put(row: list[str], at: int, text: str) -> None:
    row.extend([""] * (at + 1 - len(row)))
    row[at] = text


def _awaits_calculation(data: bytes) -> bool:
    """Tell whether a program that can't calculate saved the file. XlsxWriter gives each formula a 0."""
    with zipfile.ZipFile(pa.BufferReader(data)) as archive:
        parts = [name for name in archive.namelist() if "workbook" in name and name.endswith(".xml")]
        return any(b'fullCalcOnLoad="1"' in archive.read(name) for name in parts)


def _uncalculated(origin: str, data: bytes, title: str, blanks: set[tuple[int, int]]) -> list[Any]:
    """Return the cells whose formulas were saved without results, which would pass for empty ones."""
    with _opened(origin, data, results=False) as book:
        return [
            cell
            for cells in book[title].iter_rows(max_row=max(blanks)[0])
            for cell in cells
            if cell.data_type == "f" and (cell.row, cell.column) in blanks
        ]


def _leave_out(origin: str, uncalculated: list[Any], rows: list[list[str]], options: ReadOptions) -> None:
    """Refuse these cells, unless the options leave their rows out."""
    for cell in uncalculated:  # filled in, so that a row of nothing else still counts as one of the footer
        rows.extend([] for _ in range(cell.row - len(rows)))
        _put(rows[cell.row - 1], cell.column - 1, Number(0))
    skipped = set(options.skip)
    upwards = (
        number
        for number in range(len(rows), 0, -1)
        if number not in skipped and any(text.strip() not in EMPTY for text in rows[number - 1])
    )
    left_out = skipped.union(islice(upwards, options.footer or 0))
    for cell in uncalculated:
        if cell.row not in left_out:
            skip = sorted({*skipped, cell.row})
            raise InvalidValue(
                f"{origin}, cell {cell.coordinate}: the formula has no saved result. Open the workbook "
                f"in a spreadsheet program, and save it. If the row is no data, pass skip={skip}."
            )
