"""CSV and TSV files."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Mapping
from itertools import islice, zip_longest

import clevercsv
import pyarrow as pa
import pyarrow.csv

from reactifact_nb.errors import InvalidValue
from reactifact_nb.tables.names import fold
from reactifact_nb.tables.reading.cells import Array, Content, Kind
from reactifact_nb.tables.reading.columns import foreseen_type
from reactifact_nb.tables.reading.encodings import as_utf8
from reactifact_nb.tables.reading.layout import HEAD_ROWS, Sheet, header_row, text_column
from reactifact_nb.tables.reading.options import ReadOptions, check_shape
from reactifact_nb.tables.reading.rectangle import LINE_END, split_rectangle

_SEPARATORS = [",", ";", "\t", "|"]
_SNIFFED_LINES = 25
_SNIFFED_CHARACTERS = 20_000


def read_delimited(
    origin: str, data: Content, options: ReadOptions, expected: Collection[str], kinds: Mapping[str, Kind]
) -> Sheet:
    """Split a text file into cells. `kinds` says, by folded name, what a column may have to be read as."""
    data = as_utf8(origin, data, options.encoding)
    separator = options.separator or _separator(origin, data)
    rows = _rows(origin, data, separator)
    head = list(islice(rows, max(HEAD_ROWS, options.header or 0)))
    number = header_row(origin, head, options, expected)
    header = head[number - 1]
    if "\0" in "".join(header):
        raise InvalidValue(f'{origin} is not plain text. If it is UTF-16, pass encoding="utf-16-le".')
    check_shape(origin, 0, len(header))

    def foresee(at: int, glance: list[str]) -> pa.DataType | None:
        return foreseen_type(glance, kinds.get(fold(header[at])), options) if header[at].strip() else None

    columns = split_rectangle(_below(data, head[:number]), separator, len(header), foresee)
    if columns is None:
        columns = _ragged(origin, [*head[number:], *rows], number, len(header))
    check_shape(origin, len(columns[0]), len(columns))
    return Sheet(origin, header, number, columns, point=separator == ",")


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


def _below(data: Content, top: list[list[str]]) -> Content:
    """Return what follows these first rows, whose cells may span lines."""
    lines = len(top) + sum(len(LINE_END.findall(cell.encode())) for row in top for cell in row)
    return data[sum(len(line.encode()) for line in islice(_lines(data), lines)) :]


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
