"""A column of cells that are still text, and the ways in which it can be read."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import InvalidValue
from ..frames.column_names import shown

Array: TypeAlias = Any  # a pyarrow array, in one piece
Kind = Literal["text", "number", "decimal", "date", "flag"]

_RUNS, _RUN_LENGTH = 10, 20  # a sample is so many runs of neighbouring cells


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
    values: dict[Any, Array]


def label_of(columns: Sequence[Cells], at: int) -> str:
    """Return a row's first filled cell."""
    return next(filter(None, (cells.spelled(at) for cells in columns)), "")


def for_each_column(function: Callable[..., Any], *columns: Iterable[Any]) -> list[Any]:
    """Map on several cores, since Arrow releases the GIL. The first column's error is the one raised."""
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        return list(threads.map(function, *columns))


def sample(text: Array) -> Array:
    """Return a few filled cells from all over a column."""
    if len(text) <= _RUNS * _RUN_LENGTH:
        return text.drop_null()
    starts = [(len(text) - _RUN_LENGTH) * run // (_RUNS - 1) for run in range(_RUNS)]
    few = pa.concat_arrays([text.slice(at, _RUN_LENGTH) for at in starts])
    return few.drop_null() if few.null_count * 2 < len(few) else sample(text.drop_null())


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


def blanked(text: Array, spellings: Sequence[str]) -> Array:
    """Empty the cells that are spelled in one of these ways."""
    where = pc.is_in(text, pa.array(spellings, text.type))
    return pc.if_else(where, pa.scalar(None, text.type), text) if some(where) else text


def cast(text: Array, kind: Any) -> Array | None:
    """Convert all cells with Arrow's own parser, or return None if one doesn't fit."""
    try:
        return pc.cast(text, kind)
    except pa.ArrowInvalid:
        return None
