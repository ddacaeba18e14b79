"""Split the rows of a regular text file on all cores, at Arrow's speed."""

import csv
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeAlias

import pyarrow as pa
import pyarrow.csv

from reactifact_nb.tables.reading.cells import Array, Content
from reactifact_nb.tables.reading.layout import EMPTY, tidied
from reactifact_nb.tables.reading.scanning import count_of
from reactifact_nb.tables.reading.workers import in_parallel

Foresight: TypeAlias = Callable[[int, list[str]], pa.DataType | None]
"""Given a column's position and a few of its cells, the type to which all may be converted at once."""

LINE_END = re.compile(rb"\r\n?|\n")

_TEXT = pa.large_string()
_CONVERTED_FROM_BYTES = 1 << 20  # below it, messages that quote a cell as it is written are worth more
_GLANCES, _GLANCED_LINES, _GLANCED_BYTES = 10, 20, 20_000
# What one thread parses at a time. Each column of a piece has a fixed cost, so wide files take larger ones.
_LEAST_PIECE_BYTES, _PIECE_BYTES_PER_COLUMN, _MOST_PIECE_BYTES = 1 << 18, 1 << 19, 12 << 20


def split_rectangle(body: Content, separator: str, width: int, foresee: Foresight) -> list[Array] | None:
    """Return the columns of the rows below the header, or None where Arrow would get them wrong."""
    spaced = re.search(re.escape(separator.encode()) + b' +"[^"]', body[:_GLANCED_BYTES].to_pybytes())
    if spaced or not (pieces := _pieces(body, width)):
        return None
    foreseen = [_TEXT] * width
    if len(body) > _CONVERTED_FROM_BYTES:  # which spares building the text
        for at, glance in enumerate(_glances(body, separator, width)):
            foreseen[at] = foresee(at, glance) or _TEXT
    for types in dict.fromkeys([tuple(foreseen), (_TEXT,) * width]):
        with suppress(pa.ArrowInvalid):  # from the end, where a stray cell most often is
            tables = in_parallel(partial(_split, separator=separator, types=types), pieces[::-1])
            return list(pa.concat_tables(tables[::-1]).columns)
    return None


def _pieces(body: Content, width: int) -> list[Content] | None:
    """Cut at line ends outside quotes. Arrow's own search for those takes half as long as parsing."""
    cores = pa.cpu_count()
    turns = len(body) // (cores * min(width * _PIECE_BYTES_PER_COLUMN, _MOST_PIECE_BYTES)) + 1
    size = max(len(body) // (cores * turns), _LEAST_PIECE_BYTES)
    pieces, start, end, quotes = [], 0, 0, 0
    while end < len(body):
        line_end = LINE_END.search(body, end + size)
        counted, end = end, line_end.end() if line_end else len(body)
        quotes += count_of(body[counted:end], '"')
        if quotes % 2 == 0:
            pieces.append(body[start:end])
            start = end
    return None if quotes % 2 else pieces


def _glances(body: Content, separator: str, width: int) -> list[list[str]]:
    """Return a few filled cells of each column, from all over the file."""
    rows: list[list[str]] = []
    for step in range(_GLANCES):
        start = max(len(body) - _GLANCED_BYTES, 0) * step // (_GLANCES - 1)
        lines = str(body[start : start + _GLANCED_BYTES], "utf-8", "ignore").splitlines()
        few = lines[bool(start) : -1][:_GLANCED_LINES] if step < _GLANCES - 1 else lines[1:][-_GLANCED_LINES:]
        rows += csv.reader(few, delimiter=separator)
    whole = (row for row in rows if len(row) == width)
    return [[cell for cell in column if cell not in EMPTY] for column in zip(*whole, strict=True)]


def _split(piece: Content, separator: str, types: tuple[pa.DataType, ...]) -> pa.Table:
    names = [str(at) for at in range(len(types))]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(piece),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=len(piece), column_names=names),
        pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(
            column_types=dict(zip(names, types, strict=True)),
            null_values=EMPTY,
            strings_can_be_null=True,
            check_utf8=False,
        ),
    )
    if types[-1] == _TEXT and _ends_in_quotes(piece, table):
        raise pa.ArrowInvalid("a quotation mark is not closed")
    return pa.table([tidied(column) if column.type == _TEXT else column for column in table.columns], names)


def _ends_in_quotes(piece: Content, table: pa.Table) -> bool:
    """Tell whether the last cell runs on to the end. A mark such as that of 5" can mislead the count."""
    last = (table.column(-1)[-1].as_py() or "").replace('"', '""').encode()
    return last.endswith((b"\n", b"\r")) and bool(piece[-len(last) :].to_pybytes() == last)
