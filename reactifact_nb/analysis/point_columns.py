"""Points travel as columns: a NumPy array where that loses nothing, and otherwise a list."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from itertools import chain
from typing import Any, Final, NoReturn

import numpy as np
import pandas as pd

from ..errors import ArtifactError
from ..values.sealed import Sealed, isolate
from ..values.shapes import ATOMS

Cells = Any
"""A one-dimensional array of float64, int64 or bool, or a list of anything."""

_DTYPES: Final = {float: np.float64, int: np.int64, bool: np.bool_}
_LARGEST_EXACT_FLOAT: Final = 2**53


class Keep(Enum):
    KEEP = "keep"


KEEP: Final = Keep.KEEP
"""In place of a value: this point leaves the input as it is."""


class Failure(Sealed):
    """In place of a value that could not be had. Opening it raises, which blocks whatever reads it."""

    def __init__(self, message: str) -> None:
        super().__init__(None)
        self.message = message

    @classmethod
    def of(cls, name: str, error: BaseException) -> Failure:
        if isinstance(error, Blocked):
            return cls(str(error))
        return cls(f"{name!r} failed: {type(error).__name__}: {error}")

    @classmethod
    def reading(cls, error: Exception) -> Failure:
        """From the error that reading an artifact raised."""
        if isinstance(error, ArtifactError) and error.__cause__ is not None:
            return cls.of(error.origin, error.__cause__)
        return cls(str(error))

    def open(self) -> NoReturn:
        raise Blocked(self.message)


class Blocked(Exception):
    """An argument is a `Failure`."""


class Column:
    """The stored values of one artifact at some points, in whichever form is asked for."""

    def __init__(self, cells: Cells) -> None:
        self.cells = cells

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

    def at(self, row: int) -> Any:
        return self.cells[row] if isinstance(self.cells, list) else self.cells.item(row)


@dataclass
class Batch:
    """The outputs at some points. A failed output is None, and its point has an entry in `errors`."""

    outputs: list[Cells]
    errors: dict[int, str] = field(default_factory=dict)
    interrupted: bool = False

    def __len__(self) -> int:
        return len(self.outputs[0])

    @classmethod
    def of(cls, columns: Sequence[Column], count: int, interrupted: bool = False) -> Batch:
        batch = cls([], {}, interrupted)
        for column in columns:
            cells = column.cells[:count]
            batch.outputs.append(
                cells if column.atomic else [batch._open(*each) for each in enumerate(cells)]
            )
        return batch

    def _open(self, row: int, stored: Any) -> Any:
        if isinstance(stored, Failure):
            self.errors.setdefault(row, stored.message)
            return None
        value = stored.open() if isinstance(stored, Sealed) else stored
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


def _as_array(values: list[Any], types: set[type]) -> Any:
    if len(types) == 1 and (dtype := _DTYPES.get(next(iter(types)))):
        try:
            return np.fromiter(values, dtype, len(values))
        except OverflowError:
            return None
    return None


def _fits_floats(values: list[Any]) -> bool:
    return all(abs(value) <= _LARGEST_EXACT_FLOAT for value in values if type(value) is int)
