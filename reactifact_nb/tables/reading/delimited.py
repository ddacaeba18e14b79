"""CSV and TSV files."""

import codecs
import csv
import io
import re
from collections.abc import Collection, Iterator
from itertools import islice, zip_longest

import charset_normalizer
import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.csv

from reactifact_nb.errors import InvalidValue
from reactifact_nb.tables.reading.cells import Array, Content, cast
from reactifact_nb.tables.reading.layout import EMPTY, HEAD_ROWS, Sheet, header_row, text_column
from reactifact_nb.tables.reading.options import ReadOptions, check_shape

_SEPARATORS = [",", ";", "\t", "|"]
_SNIFFED_LINES = 25
_SNIFFED_CHARACTERS = 20_000


def read_delimited(origin: str, data: Content, options: ReadOptions, expected: Collection[str]) -> Sheet:
    """Split a text file into cells."""
    data = _as_utf8(origin, data, options.encoding)
    separator = options.separator or _separator(origin, data)
    rows = _rows(origin, data, separator)
    head = list(islice(rows, max(HEAD_ROWS, options.header or 0)))
    number = header_row(origin, head, options, expected)
    header = head[number - 1]
    if "\0" in "".join(header):
        raise InvalidValue(f'{origin} is not plain text. If it is UTF-16, pass encoding="utf-16-le".')
    check_shape(origin, 0, len(header))
    columns = _rectangle(data, separator, head[:number])
    if columns is None:
        columns = _ragged(origin, [*head[number:], *rows], number, len(header))
    check_shape(origin, len(columns[0]), len(columns))
    return Sheet(origin, header, number, columns, point=separator == ",")


def _as_utf8(origin: str, data: Content, encoding: str | None) -> Content:
    cure = 'Save it as UTF-8, or pass its encoding, such as encoding="cp1251".'
    if encoding is not None:
        try:
            return pa.py_buffer(str(data, encoding).removeprefix("\ufeff").encode())
        except (UnicodeError, LookupError) as error:
            raise InvalidValue(f"{origin} is not {encoding} text ({error}). {cure}") from None
    if _is_utf8(data):  # most files, and the library would take longer than all the rest
        return data[3:] if data[:3].to_pybytes() == codecs.BOM_UTF8 else data
    # Left to choose among all code pages, the library mistakes short Western files for others.
    match = charset_normalizer.from_bytes(
        data.to_pybytes(), cp_isolation=["utf_16", "cp1252"], threshold=0.5, preemptive_behaviour=False
    ).best()
    if match is None:
        raise InvalidValue(f"{origin} is not UTF-8, UTF-16 or Windows-1252 text. {cure}")
    return pa.py_buffer(str(match).encode())


def _is_utf8(data: Content) -> bool:
    ends = pa.array([0, len(data)], pa.int64()).buffers()[1]
    return (
        cast(pa.Array.from_buffers(pa.large_binary(), 1, [None, ends, data]), pa.large_string()) is not None
    )


def _lines(data: Content) -> io.TextIOWrapper:
    return io.TextIOWrapper(pa.BufferReader(data), encoding="utf-8", newline="")


def _separator(origin: str, data: Content) -> str:
    if hint := re.match(rb"sep=([ -~\t])[\r\n]", data[:6].to_pybytes()):  # Excel's own convention
        return hint[1].decode()
    start = "".join(islice(_lines(data), _SNIFFED_LINES))[:_SNIFFED_CHARACTERS]
    present = [separator for separator in _SEPARATORS if separator in start]
    if len(present) < 2:
        return present[0] if present else ","
    dialect = clevercsv.Sniffer().sniff(start.replace("\0", ""), delimiters=present)
    if dialect is None:
        raise InvalidValue(f'{origin}: can\'t tell what separates the cells. Pass separator=";".')
    return dialect.delimiter or ","


def _rows(origin: str, data: Content, separator: str) -> Iterator[list[str]]:
    reader = csv.reader(_lines(data), delimiter=separator, skipinitialspace=True, strict=True)
    done = 0
    try:
        for done, row in enumerate(reader, 1):
            yield [] if done == 1 and row == ["sep=", ""] else row
    except csv.Error as error:
        raise InvalidValue(
            f"{origin}, row {done + 1}: {error}. Look for a quotation mark that is not closed, "
            "or pass separator= if the cells are separated by another character."
        ) from None


def _rectangle(data: Content, separator: str, top: list[list[str]]) -> list[Array] | None:
    """Split a regular file at Arrow's speed. Return None for one that Arrow would get wrong."""
    quotes = _count(data, b'"')
    spaced = re.search(re.escape(separator.encode()) + b' +"[^"]', data[:_SNIFFED_CHARACTERS].to_pybytes())
    if spaced or quotes % 2:
        return None
    names = [str(at) for at in range(len(top[-1]))]
    lines = len(top) + sum(len(re.findall(r"\r\n?|\n", cell)) for row in top for cell in row)
    read = pyarrow.csv.ReadOptions(skip_rows=lines, column_names=names, block_size=1 << 20)
    convert = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.large_string()),
        null_values=EMPTY,
        strings_can_be_null=True,
        check_utf8=False,
    )
    parse = pyarrow.csv.ParseOptions(
        delimiter=separator, newlines_in_values=quotes > 0, ignore_empty_lines=False
    )
    try:
        return list(pyarrow.csv.read_csv(pa.BufferReader(data), read, parse, convert).columns)
    except pa.ArrowInvalid:
        return None


def _count(data: Content, byte: bytes) -> int:
    """Count as `bytes.count` does, several times faster."""
    view, step = np.frombuffer(data, np.uint8), 1 << 18
    return sum(int(np.count_nonzero(view[at : at + step] == byte[0])) for at in range(0, len(view), step))


def _ragged(origin: str, rows: list[list[str]], header: int, width: int) -> list[Array]:
    """Fill up short rows. A long one has a separator inside a value, which shifts its cells."""
    for number, row in enumerate(rows, header + 1):
        if len(row) > width and "".join(row[width:]).strip():
            raise InvalidValue(
                f"{origin}, row {number}: there are {len(row)} cells, but the header in row "
                f"{header} has {width}. Put quotes around a value that holds the separator, or "
                "pass header= or separator= if one of those is wrong."
            )
    check_shape(origin, len(rows), width)
    columns = islice(zip_longest([""] * width, *rows, fillvalue=""), width)
    return [text_column(column[1:]) for column in columns]
