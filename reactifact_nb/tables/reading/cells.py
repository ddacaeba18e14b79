"""A column of cells that are still text, and the ways in which it can be read."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reactifact_nb.errors import InvalidValue
from reactifact_nb.tables.names import shown

Array: TypeAlias = Any  # a pyarrow array, chunked or not
Content: TypeAlias = Any  # a file's bytes in a pyarrow buffer
Kind = Literal["text", "number", "decimal", "date", "flag"]

_SAMPLE_SIZE = 200


class UnreadableCell(InvalidValue):
    """A cell that can't be read for sure. `problem` says why, without naming a file's keyword."""

    problem: str


@dataclass(frozen=True)
class Cells:
    """One column. `text` is trimmed, and null where a cell is empty."""

    origin: str
    name: str
    text: Array
    rows: pd.Index
    stored_as_number: Array | None = None  # a workbook's own numbers follow no local notation

    def refuse(self, where: Array, problem: str, cure: str) -> UnreadableCell:
        """Make the error for the first cell at which `where` is true."""
        at = pc.index(where, True).as_py()
        problem = f"{shown(self.text[at].as_py())} {problem}."
        error = UnreadableCell(f"{self.origin}, row {self.rows[at]}, column {self.name!r}: {problem} {cure}")
        error.problem = problem
        return error

    def refuse_stray(self, where: Array, expected: str, declared: bool) -> UnreadableCell:
        """Make the error for a cell that is not of its column's kind."""
        row = self.rows[pc.index(where, True).as_py()]
        cure = f"Correct it, or pass skip=[{row}] to leave the row out"
        cure += "." if declared else f", or text=[{self.name!r}] to read the column as text."
        return self.refuse(where, f"is not {expected}", cure)


@dataclass(frozen=True)
class Readings:
    """A column's values under each setting of `keyword` that fits all of its cells."""

    keyword: Literal["decimal", "dayfirst"]
    values: dict[Any, Array] = field(default_factory=dict)


def sample(text: Array) -> Array:
    """Return a few filled cells from all over a column."""
    if len(text) > _SAMPLE_SIZE:
        # Slices, because `take` on a chunked array first joins all of its chunks.
        starts = np.linspace(0, len(text) - 20, _SAMPLE_SIZE // 20, dtype=int)
        few = pa.concat_arrays([chunk for at in starts for chunk in _chunks(text.slice(at, 20))])
        if few.null_count * 2 < len(few) or not text.null_count:
            return few.drop_null()
        return sample(text.drop_null())
    return pa.concat_arrays([pa.array([], text.type), *_chunks(text)]).drop_null()


def only_between(text: Array, first: str, last: str) -> bool:
    """Prove that a column has only ASCII characters of this range, at the speed of memory."""
    buffers = (chunk.buffers()[2] for chunk in _chunks(text))
    stretches = (np.frombuffer(buffer, np.uint8) for buffer in buffers if buffer)
    return all(ord(first) <= stretch.min() and stretch.max() <= ord(last) for stretch in stretches)


def may_contain(text: Array, stems: Sequence[bytes]) -> bool:
    """Rule out these lower-case stems in any letter case, much faster than a search cell by cell."""
    for buffer in filter(None, (chunk.buffers()[2] for chunk in _chunks(text))):
        lower = np.frombuffer(buffer, np.uint8) | 0x20
        for stem in stems:
            starts = np.flatnonzero((lower[:-1] == stem[0]) & (lower[1:] == stem[1]))
            for offset, letter in enumerate(stem[2:], 2):
                starts = starts[lower.take(starts + offset, mode="clip") == letter]
            if len(starts):
                return True
    return False


def may_be_padded(text: Array) -> bool:
    """Tell from each cell's first and last byte whether trimming, which copies, could change one."""
    if only_between(text, "!", "~"):
        return False
    for chunk in _chunks(text):
        _, offsets, content = chunk.buffers()
        if content:
            starts = np.frombuffer(offsets, np.int64)[chunk.offset : chunk.offset + len(chunk) + 1]
            signed = np.frombuffer(content, np.int8)  # all that is not ASCII is negative
            if min(signed.take(edges, mode="clip").min() for edges in (starts, starts - 1)) <= ord(" "):
                return True
    return False


def in_parallel(function: Callable[..., Any], *columns: Sequence[Any]) -> list[Any]:
    """Map over columns on all cores, which works because Arrow's kernels release the GIL."""
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(function, *columns))


def _chunks(text: Array) -> list[Array]:
    return text.chunks if isinstance(text, pa.ChunkedArray) else [text]


def matches(text: Array, pattern: str) -> Array:
    """Tell for each cell whether all of it fits `pattern`."""
    return pc.match_substring_regex(text, f"^(?:{pattern})$")


def share(mask: Array) -> float:
    """Return the part of the filled cells for which `mask` is true."""
    return float(pc.mean(mask).as_py() or 0)


def some(mask: Array) -> bool:
    """Tell whether `mask` is true anywhere."""
    return bool(pc.any(mask).as_py())


def every(mask: Array) -> bool:
    """Tell whether `mask` is true for all filled cells."""
    return pc.all(mask).as_py() is not False


def blanked(text: Array, where: Array) -> Array:
    """Empty the cells at which `where` is true."""
    return pc.if_else(where, pa.scalar(None, text.type), text) if some(where) else text


def cast(text: Array, kind: Any) -> Array | None:
    """Convert all cells with Arrow's own parser, or return None if one doesn't fit."""
    try:
        return pc.cast(text, kind)
    except pa.ArrowInvalid:
        return None
