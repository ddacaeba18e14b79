"""CSV and TSV files."""

import csv
import io
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import groupby, islice, zip_longest

import pyarrow as pa
import pyarrow.csv
from bs4.dammit import UnicodeDammit

from ...errors import InvalidValue
from .assumptions import tell_of_encoding
from .cells import Array, for_each_column
from .layout import EMPTY, HEAD_ROWS, Sheet, header_row, text_column, tidied
from .read_options import MAX_BYTES, ReadOptions, check_shape

_SEPARATORS = [",", ";", "\t", "|"]
_SNIFFED_LINES = 25
_SNIFFED_BYTES = 20_000
_LINE_END = re.compile(r"\r\n?|\n")


def read_delimited(origin: str, content: bytes, options: ReadOptions, expected: Collection[str]) -> Sheet:
    """Split a text file into cells."""
    data = _as_utf8(origin, content, options.encoding).removeprefix(BOM_UTF8)
    separator = options.separator or _separator(origin, data)
    rows = _rows(origin, data, separator)
    head = list(islice(rows, max(HEAD_ROWS, options.header or 0)))
    number = header_row(origin, head, options, expected)
    header = head[number - 1]
    if "\0" in "".join(header):
        raise InvalidValue(f'{origin} is not plain text. If it is UTF-16, pass encoding="utf-16-le".')
    check_shape(origin, 0, len(header))

    columns = _rectangle(data, _length(data, head[:number]), separator, len(header))
    if columns is None:
        columns = _ragged(origin, [*head[number:], *rows], number, len(header))
    check_shape(origin, len(columns[0]), len(columns))
    return Sheet(origin, header, number, columns, point=separator == ",")


def _as_utf8(origin: str, data: bytes, encoding: str | None) -> bytes:
    """Without an `encoding`, a file is what its byte-order mark says, or UTF-8, or else Windows-1252."""
    cure = 'Save it as UTF-8, or pass its encoding, such as encoding="cp1251".'
    if encoding:
        try:
            return data.decode(encoding).encode()
        except (UnicodeError, LookupError) as error:
            raise InvalidValue(f"{origin} is not {encoding} text ({error}). {cure}") from None
    found = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"])
    text, encoding = found.unicode_markup or "", found.original_encoding or ""
    if found.contains_replacement_characters or not encoding.startswith(("utf-", "cp1252")):
        raise InvalidValue(f"{origin} is not UTF-8, UTF-16 or Windows-1252 text. {cure}")
    if encoding == "cp1252":
        tell_of_encoding(origin, text)
    return data if encoding == "utf-8" else text.encode()


def _lines(data: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")


def _separator(origin: str, data: bytes) -> str:
    if hint := re.match(rb"sep=([ -~\t])[\r\n]", data):  # Excel's own convention
        return hint[1].decode()
    lines = [line[:_SNIFFED_BYTES] for line in islice(_lines(data), _SNIFFED_LINES) if line.strip()]
    fits = {separator: _fit(lines, separator) for separator in _SEPARATORS}
    best, second, *_ = sorted(fits, key=fits.__getitem__, reverse=True)
    if any(fits[best]) and fits[best] == fits[second]:
        raise InvalidValue(
            f"{origin}: the cells could be separated by {best!r} or by {second!r}. "
            f"Pass separator={best!r} or separator={second!r}."
        )
    return best


def _fit(lines: list[str], separator: str) -> tuple[int, int, int]:
    """Return how many rows on end a separator splits, how many rows have the usual width, and that width."""
    widths: list[int] = []
    with suppress(csv.Error):  # an open quotation mark is reported with its row later
        widths.extend(map(len, csv.reader(lines, delimiter=separator, skipinitialspace=True)))
    runs = [len(list(run)) for is_split, run in groupby(widths, lambda width: width > 1) if is_split]
    if not runs:
        return 0, 0, 0
    [(usual, count)] = Counter(width for width in widths if width > 1).most_common(1)
    return max(runs), count, usual


def _rows(origin: str, data: bytes, separator: str) -> Iterator[list[str]]:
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


def _length(data: bytes, top: list[list[str]]) -> int:
    """Return how many bytes these first rows take. Their cells may span lines."""
    lines = len(top) + sum(len(_LINE_END.findall(cell)) for row in top for cell in row)
    return sum(len(line.encode()) for line in islice(_lines(data), lines))


def _rectangle(data: bytes, start: int, separator: str, width: int) -> list[Array] | None:
    """Split the rows from `start` with Arrow. None if they differ in length, or it misreads their quotes."""
    body = memoryview(data)[start:]
    has_space_before_quote = re.search(re.escape(separator.encode()) + b' +"[^"]', body[:_SNIFFED_BYTES])
    if not body or has_space_before_quote or data.count(b'"', start) % 2:
        return None
    names = [str(at) for at in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            # In one block, since a cut could fall on a line end inside quotes.
            pyarrow.csv.ReadOptions(block_size=min(len(body), MAX_BYTES), column_names=names),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()),
                null_values=EMPTY,
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    # A mark such as that of 5" evens the count, and the cell with the open quote then runs on to the end.
    last = (table.column(-1)[-1].as_py() or "").replace('"', '""').encode()
    if last.endswith((b"\n", b"\r")) and data.endswith(last, start):
        return None
    return for_each_column(lambda column: tidied(column.combine_chunks()), table.columns)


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
