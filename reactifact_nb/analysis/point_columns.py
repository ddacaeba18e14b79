"""Points travel as columns: a NumPy array where that loses nothing, and otherwise a list."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cache, cached_property
from itertools import chain
from operator import methodcaller
from typing import Any, Final, NamedTuple

import numpy as np
import pandas as pd

from ..errors import ArtifactError, described
from ..history.records import ABSENT, Hold, Status
from ..values.formatting import LARGEST_EXACT_FLOAT
from ..values.sealed import Stored, isolate, opened
from ..values.shapes import ATOMS

Cells = Any
"""A one-dimensional array of float64, int64 or bool, or a list of anything."""

_DTYPES: Final = {float: np.float64, int: np.int64, bool: np.bool_}


class Keep(Enum):
    KEEP = "keep"


KEEP: Final = Keep.KEEP
"""In place of a value: this point leaves the input as it is."""


@dataclass(frozen=True, eq=False, slots=True)
class Failure:
    """In place of a value that could not be had. It stands for the formulas downstream too."""

    message: str
    hold: Hold | None = None
    """What an edit would record. None for a value that an input refuses."""
    subject: str | None = None
    """The artifact that the message begins with, if it can be said of its dependents as well."""

    @classmethod
    def raised(cls, name: str, error: BaseException | None) -> Failure:
        return cls(f"{name!r} failed: {described(error)}", Hold(Status.FAILED, name, error))

    @classmethod
    def reading(cls, error: Exception, hold: Hold | None = None, subject: str | None = None) -> Failure:
        """From the error that reading an artifact raised."""
        if isinstance(error, ArtifactError) and error.__cause__ is not None:
            return cls(cls.raised(error.origin, error.__cause__).message, hold)
        return cls(str(error), hold, subject)

    def said_of(self, name: str) -> str:
        if self.hold is ABSENT:
            return f"There is no artifact {name!r}."
        return (
            self.message if self.subject is None else self.message.replace(repr(self.subject), repr(name), 1)
        )


@dataclass(eq=False)
class Gaps:
    """Where a column has no value, and why. Both arrays have an item for each point."""

    mask: Any
    failures: Any

    @classmethod
    def of(cls, failures: Iterable[Failure | None]) -> Gaps | None:
        array = np.fromiter(failures, object)
        return cls(mask, array) if (mask := array.astype(bool)).any() else None

    @cached_property
    def has_absent(self) -> bool:
        return any(failure.hold is ABSENT for failure in set(self.failures[self.mask]))

    def covers(self, other: Gaps | None) -> bool:
        return other is None or bool(self.mask[other.mask].all())

    def before(self, other: Gaps | None) -> Gaps:
        """Both, with this one's failure where each has one."""
        if other is None:
            return self
        return Gaps(self.mask | other.mask, np.where(self.mask, self.failures, other.failures))


class Column:
    """One artifact at some points. `cells` leaves out the `gaps`, so a formula can run on it as it is."""

    def __init__(self, cells: Cells, gaps: Gaps | None = None) -> None:
        self.cells, self.gaps = cells, gaps

    @classmethod
    def of(cls, stored: list[Any]) -> Column:
        """From a stored value or a `Failure` for each point."""
        column = cls(stored)
        if Failure not in column.types:
            return column
        gaps = Gaps.of([each if type(each) is Failure else None for each in stored])
        return cls([each for each in stored if type(each) is not Failure], gaps)

    def __len__(self) -> int:
        return len(self.cells if self.gaps is None else self.gaps.mask)

    @cached_property
    def values(self) -> list[Any]:
        return as_list(self.cells)

    @cached_property
    def types(self) -> set[type]:
        return set(map(type, self.cells if isinstance(self.cells, list) else self.cells[:1].tolist()))

    @property
    def atomic(self) -> bool:
        return self.types <= ATOMS

    @cached_property
    def array(self) -> Any:
        """The values as an array, or None unless they are numbers of one type that an array holds exactly."""
        return _as_array(self.cells, self.types) if isinstance(self.cells, list) else self.cells

    @cached_property
    def extremes(self) -> tuple[int, int]:
        """The rows of the least and the greatest number."""
        return int(self.array.argmin()), int(self.array.argmax())

    @property
    def ends(self) -> list[Any] | None:
        """The least and the greatest, if all are numbers. Bounds that admit these admit those in between."""
        if self.array is None or not len(self.array):
            return None
        low, high = map(self.at, self.extremes)
        return [low, high] if low <= high else None  # NaN is neither

    def at(self, row: int) -> Any:
        return self.cells[row] if isinstance(self.cells, list) else self.cells.item(row)

    def spread(self, filler: Any = KEEP) -> list[Any]:
        """An item for each point: its value, or else its `Failure` or `filler`."""
        if self.gaps is None:
            return self.values
        items = self.gaps.failures.copy()
        if filler is not KEEP:
            items.fill(filler)
        items[~self.gaps.mask] = np.fromiter(self.values, object, len(self.values))
        return as_list(items)

    def head(self, count: int) -> Column:
        return self if len(self) == count else Column.of(self.spread()[:count])

    def outside(self, gaps: Gaps | None, filler: Any = None) -> Column:
        """The points that are not in `gaps`, with `filler` where this column has no value."""
        if gaps is None:
            return self if self.gaps is None else Column(self.spread(filler))
        if not gaps.covers(self.gaps):
            return Column(self.spread(filler)).outside(gaps)
        rows = np.flatnonzero(~(gaps.mask if self.gaps is None else gaps.mask[~self.gaps.mask]))
        return Column(self.cells if len(rows) == len(self.cells) else taken(self.cells, rows))

    def around(self, gaps: Gaps | None) -> Column:
        """The reverse of `outside`. A column that an interrupt has cut short stays so."""
        if gaps is None:
            return self
        rows = np.flatnonzero(~gaps.mask)
        if self.gaps is not None or len(self) < len(rows):
            end = rows[len(self)] if len(self) < len(rows) else len(gaps.mask)
            gaps = Gaps(gaps.mask[:end].copy(), gaps.failures[:end].copy())
            if self.gaps is not None:
                gaps.mask[rows[: len(self)]] = self.gaps.mask
                gaps.failures[rows[: len(self)]] = self.gaps.failures
        return Column(self.cells, gaps)


class Constant(NamedTuple):
    """In place of a column: the one value that all points share."""

    stored: Stored
    gaps: None = None

    def head(self, count: int) -> Constant:
        return self

    def outside(self, gaps: Gaps | None, filler: Any = None) -> Constant:
        return self


Source = Column | Constant


@dataclass
class Batch:
    """The outputs at some points. A failed output is None, and its point has an entry in `errors`."""

    outputs: list[Cells]
    errors: dict[int, str]
    interrupted: bool

    def __len__(self) -> int:
        return len(self.outputs[0])

    @classmethod
    def of(cls, names: Sequence[str], columns: Sequence[Column], wanted: int) -> Batch:
        outputs, errors = [], dict[int, str]()
        for name, column in zip(names, columns, strict=True):
            if not column.atomic:
                column = Column(list(map(_for_user, column.cells)), column.gaps)
            outputs.append(column.cells if column.gaps is None else column.spread(None))
            if (gaps := column.gaps) is not None:
                messages = map(cache(methodcaller("said_of", name)), gaps.failures[gaps.mask])
                errors = dict(zip(np.flatnonzero(gaps.mask).tolist(), messages, strict=True)) | errors
        return cls(outputs, errors, interrupted=len(columns[0]) < wanted)


def _for_user(stored: Stored) -> Any:
    value = opened(stored)
    # `np.where` makes a zero-dimensional array of plain numbers.
    return value.item() if isinstance(value, np.ndarray) and not value.ndim else value


def as_list(cells: Cells) -> list[Any]:
    values: list[Any] = cells if isinstance(cells, list) else cells.tolist()
    return values


def as_cells(values: Iterable[Any]) -> Cells:
    """A private copy of what a user gave, in which each value keeps its Python type."""
    if isinstance(values, np.ndarray | pd.Series | pd.Index) and values.ndim == 1:
        if values.dtype in (np.float64, np.int64, np.bool_):
            return np.array(values)
        values = pd.Series(values).tolist()
    cells = [value if type(value) in ATOMS else isolate(value) for value in values]
    array = _as_array(cells, set(map(type, cells)))
    return cells if array is None else array


def taken(cells: Cells, rows: Any) -> Cells:
    return [cells[row] for row in rows.tolist()] if isinstance(cells, list) else cells[rows]


def joined(pieces: Sequence[Cells]) -> Cells:
    dtypes = {getattr(piece, "dtype", None) for piece in pieces}
    if len(dtypes) == 1 and None not in dtypes:
        return np.concatenate(pieces)
    return list(chain.from_iterable(map(as_list, pieces)))


def for_table(cells: Cells) -> Any:
    """Cells as a DataFrame's column. An integer that no NumPy type holds exactly stays a Python one."""
    if not isinstance(cells, list):
        return cells
    types = set(map(type, cells))
    array = _as_array(cells, types)
    if array is None and types <= {int, float, type(None)} and _fits_floats(cells):
        array = np.array(cells, np.float64)
    if array is not None:
        return array
    boxed = pd.Series(np.fromiter(cells, object, len(cells)), dtype=object)
    return (boxed if int in types else boxed.infer_objects()).array


def as_floats(cells: Any) -> Any:
    """Cells as floats, with NaN for each that is no number. Infinity is one."""
    if getattr(cells, "dtype", np.dtype(object)).kind in "fib":
        return np.array(cells, np.float64)
    return np.array([_as_float(cell) for cell in cells], np.float64)


def _as_float(value: Any) -> float:
    try:
        return np.nan if isinstance(value, str | bytes) else float(value)
    except OverflowError:
        return np.inf if value > 0 else -np.inf
    except (TypeError, ValueError):
        return np.nan


def _as_array(values: list[Any], types: set[type]) -> Any:
    if len(types) == 1 and (dtype := _DTYPES.get(next(iter(types)))):
        try:
            return np.fromiter(values, dtype, len(values))
        except OverflowError:
            return None
    return None


def _fits_floats(values: list[Any]) -> bool:
    return all(abs(value) <= LARGEST_EXACT_FLOAT for value in values if type(value) is int)
