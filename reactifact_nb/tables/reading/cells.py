"""A column of cells that are still text, and the ways in which it can be read."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import InvalidValue
from ..frames.column_names import shown

Array: TypeAlias = Any  # a pyarrow array, chunked or not
Kind = Literal["text", "number", "decimal", "date", "flag"]

_SAMPLE_SIZE = 200


class UnreadableCell(InvalidValue):
    """A cell that can't be read for sure. `problem` says why, without naming a file's keyword."""

    problem: str
    position: int  # among the cells that were read


@dataclass(frozen=True)
class Cells:
    """One column. `text` is trimmed, and null where a cell is empty."""

    origin: str
    name: str
    text: Array
    rows: pd.Index
    stored_as_number: Array | None = None  # a workbook's own numbers follow no local notation
    skipped: Sequence[int] = ()

    def spelled(self, at: int) -> str:
        """Return one cell as text."""
        return self.text[at].as_py() or ""

    def skipping(self, rows: Sequence[int]) -> str:
        """Spell the option that leaves out these rows too."""
        return f"skip={sorted([*self.skipped, *map(int, rows)])}"

    def refuse(self, where: Array, problem: str, cure: str) -> UnreadableCell:
        """Make the error for the first cell at which `where` is true."""
        at = pc.index(where, True).as_py()
        problem = f"{shown(self.text[at].as_py())} {problem}."
        error = UnreadableCell(f"{self.origin}, row {self.rows[at]}, column {self.name!r}: {problem} {cure}")
        error.problem, error.position = problem, at
        return error

    def refuse_stray(self, where: Array, expected: str, declared: bool) -> UnreadableCell:
        """Make the error for a cell that is not of its column's kind."""
        row = self.rows[pc.index(where, True).as_py()]
        cure = f"Correct it, or pass {self.skipping([row])} to leave the row out"
        cure += "." if declared else f", or text=[{self.name!r}] to read the column as text."
        return self.refuse(where, f"is not {expected}", cure)


@dataclass(frozen=True)
class Readings:
    """A column's values under each setting of `keyword` that fits all of its cells."""

    keyword: Literal["decimal", "dayfirst"]
    values: dict[Any, Array] = field(default_factory=dict)


def label_of(columns: Sequence[Cells], at: int) -> str:
    """Return a row's first filled cell."""
    return next(filter(None, (cells.spelled(at) for cells in columns)), "")


def for_each_column(function: Callable[..., Any], *columns: Iterable[Any]) -> list[Any]:
    """Map on several cores, since Arrow releases the GIL. The first column's error is the one raised."""
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        return list(threads.map(function, *columns))


def sample(text: Array) -> Array:
    """Return a few filled cells from all over a column."""
    if len(text) > _SAMPLE_SIZE:
        # Slices, because `take` on a chunked array first joins all of its chunks.
        starts = [(len(text) - 20) * step // (_SAMPLE_SIZE // 20 - 1) for step in range(_SAMPLE_SIZE // 20)]
        few = pa.concat_arrays([chunk for at in starts for chunk in chunks(text.slice(at, 20))])
        if few.null_count * 2 < len(few) or not text.null_count:
            return few.drop_null()
        return sample(text.drop_null())
    return pa.concat_arrays([pa.array([], text.type), *chunks(text)]).drop_null()


def chunks(text: Array) -> list[Array]:
    """Return the pieces in which Arrow keeps a column."""
    return text.chunks if isinstance(text, pa.ChunkedArray) else [text]


def joined(text: Array) -> Array:
    """Return a column in one piece."""
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def matches(text: Array, pattern: str) -> Array:
    """Tell for each cell whether all of it fits `pattern`."""
    return pc.match_substring_regex(text, f"^(?:{pattern})$")


def holds(text: Array, part: str) -> bool:
    """Tell whether any cell has this in it."""
    return some(pc.match_substring(text, part))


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
