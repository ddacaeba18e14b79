"""What a varied address names in its input. It is found once, and then set at every point."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property
from typing import Any, Final

import numpy as np
import pandas as pd

from ..engine.core import Engine
from ..model.edits import address_of, existing
from ..model.part_fields import unit_at
from ..values.address import Label, Span, joined, steps_of
from ..values.containers import Misshapen
from ..values.formatting import LARGEST_EXACT_FLOAT
from ..values.labels import Unmatched
from ..values.parts import Part, Route, assigned, container_of, found_together, parts_at, with_latest_classes
from ..values.sealed import Stored, peeked

_SMALLEST_BLOCK: Final = 100


class Target:
    def __init__(self, engine: Engine, address: str, found: Part | None = None) -> None:
        """`found` is its one part, if that is known already."""
        self.address = address
        self.name, self.path = address_of(engine, address)
        node = existing(engine, self.name)
        self.rule = node.rule
        self.stored: Stored = with_latest_classes(node.value) if self.path else node.value
        self.block = None if found else Block.at(self.stored, self.path, self.name)
        self._parts = (
            [found] if found else None if self.block else parts_at(self.stored, self.path, self.name)
        )

    @property
    def parts(self) -> list[Part]:
        if self._parts is None:
            self._parts = parts_at(self.stored, self.path, self.name)
        return self._parts

    @property
    def several(self) -> bool:
        """Whether it has a span or names a whole row, however few parts that covers."""
        return bool(self.block or not self.parts or self.parts[0].labels)

    @property
    def values(self) -> Any:
        """The last good value of each part. They must not be changed."""
        return self.block.numbers if self.block else [peeked(part.value) for part in self.parts]

    @property
    def routes(self) -> list[Route]:
        """The route to each part. In a block, the first row stands for the others."""
        return self.block.first_row if self.block else [part.route for part in self.parts]

    @property
    def unit(self) -> str | None:
        units = {unit_at(self.rule, self.stored, route) for route in self.routes}
        return units.pop() if len(units) == 1 else None

    def each(self) -> list[Target]:
        """A target for each single part, without looking for any of them again."""
        if not self.several:
            return [self]
        singles = [copy(self) for _ in self.parts]
        for one, part in zip(singles, self.parts, strict=True):
            one.address, one.path = joined(self.name, part.path), part.path
            one.block, one._parts = None, [part._replace(labels=())]
        return singles

    def given(self, new: Any) -> list[Part]:
        """The parts that setting it sets, each with its new value."""
        if self.several and container_of(new) is not None:
            return assigned(self.stored, self.path, new, self.name)
        return [part._replace(value=new) for part in self.parts]


def targets_at(engine: Engine, addresses: Sequence[str]) -> list[Target]:
    places = [address_of(engine, address) for address in addresses]
    paths: dict[str, list[str]] = {}
    for name, path in places:
        paths.setdefault(name, []).append(path)
    found = {
        name: found_together(with_latest_classes(existing(engine, name).value), own, name)
        for name, own in paths.items()
        if any(own)
    }
    return [
        Target(engine, address, found[name].get(path) if path else None)
        for address, (name, path) in zip(addresses, places, strict=True)
    ]


class Block:
    """Many numbers of an array, a Series or a frame, which are replaced without a loop over them."""

    def __init__(self, value: Any, positions: list[Any]) -> None:
        self.value, self.positions = value, positions
        self.shape = tuple(map(len, positions))

    @classmethod
    def at(cls, stored: Stored, path: str, owner: str) -> Block | None:
        value, steps = peeked(stored), steps_of(path, owner)
        has_span = steps and (isinstance(steps[0], Label) or Span in map(type, steps[0]))
        if not has_span or not isinstance(value, np.ndarray | pd.Series | pd.DataFrame):
            return None
        with suppress(Misshapen, Unmatched):  # `parts_at` puts them into words
            if (container := container_of(stored)) is not None:
                selection, rest = container.select(steps)
                block = cls(value, [np.asarray(own, np.intp) for own in selection.positions])
                if not rest and np.prod(block.shape) >= _SMALLEST_BLOCK and block._is_plain(stored):
                    return block
        return None

    def _is_plain(self, stored: Stored) -> bool:
        columns = [self.value]
        if isinstance(self.value, pd.DataFrame):
            columns = [self.value.iloc[:, at] for at in self.positions[1]]
            if any(column.name in getattr(stored, "row_key", ()) for column in columns):
                return False
        return all(each.dtype == np.float64 or (each.dtype == np.int64 and _exact(each)) for each in columns)

    @property
    def first_row(self) -> list[Route]:
        first = tuple(int(own[0]) for own in self.positions)
        if isinstance(self.value, pd.DataFrame):
            return [((first[0], at),) for at in self.positions[1].tolist()]
        return [(first,)]

    @cached_property
    def numbers(self) -> Any:
        if isinstance(self.value, pd.DataFrame):
            return self.value.iloc[self.positions[0], self.positions[1]].to_numpy().ravel()
        return np.asarray(self.value)[np.ix_(*self.positions)].ravel()

    def takes(self, new: Any) -> bool:
        """Whether `new` is one number for all, or an array with one for each."""
        if isinstance(new, np.ndarray):
            return new.shape == self.numbers.shape and new.dtype.kind in "if" and _exact(new)
        return type(new) in (int, float) and _exact(new)

    def replaced(self, value: Any, new: Any) -> Any:
        """A copy of `value`, which has the form of this block's own, with other numbers."""
        numbers = np.broadcast_to(new, self.numbers.shape).reshape(self.shape)
        if isinstance(value, pd.DataFrame):
            value = value.copy(deep=False)
            for at, column in zip(self.positions[1].tolist(), numbers.T, strict=True):
                value.isetitem(at, _with_numbers(value.iloc[:, at], self.positions[0], column))
            return value
        array = _with_numbers(value, np.ix_(*self.positions), numbers)
        return pd.Series(array, value.index, name=value.name) if isinstance(value, pd.Series) else array


def _exact(numbers: Any) -> bool:
    return not np.any(abs(numbers) > LARGEST_EXACT_FLOAT)


def _with_numbers(old: Any, where: Any, new: Any) -> Any:
    """As in an edit, whole numbers stay so until one of them is given a fraction."""
    stays_whole = old.dtype == np.int64 and (new == np.round(new)).all()
    array = np.array(old, np.int64 if stays_whole else np.float64)
    array[where] = new
    return array
