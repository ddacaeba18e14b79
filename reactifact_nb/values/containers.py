"""The kinds of value whose parts have addresses. NumPy's and pandas' are in `frame_containers.py`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from itertools import product
from typing import Any, NamedTuple, TypeAlias

from pydantic import BaseModel

from .address import EVERY, Label, Selector, Step, bracketed, spelled_field
from .equality import same
from .instances import refitted
from .labels import Side, is_single
from .validation import revalidated

Place: TypeAlias = tuple[int, ...]
"""A position along each side of a container."""


class Misshapen(Exception):
    """An address does not have the form that a container's addresses have."""


class Selection(NamedTuple):
    positions: tuple[Sequence[int], ...]
    """For each side."""
    several: tuple[bool, ...]
    """For each side, whether a span was asked for, however few it covers."""

    @classmethod
    def of(cls, place: Place) -> Selection:
        return cls(tuple([at] for at in place), (False,) * len(place))

    @property
    def places(self) -> Iterable[Place]:
        return product(*self.positions)


class Container:
    """A view through which a value's parts are found, read and replaced. It never changes the value."""

    sides: list[Side]

    def __init__(self, value: Any) -> None:
        self.value = value

    def select(self, steps: Sequence[Step]) -> tuple[Selection, Sequence[Step]]:
        """What the first steps pick out, and the steps that are left. No step picks out all."""
        selectors, rest = self._selectors(steps) if steps else ([], steps)
        levels = sum(len(side.levels) for side in self.sides)
        if len(selectors) > levels:
            raise Misshapen(f"takes {levels} label{'s' * (levels > 1)}, not {len(selectors)}")
        padded = iter([*selectors, *[EVERY] * levels])
        by_side = [[next(padded) for _ in side.levels] for side in self.sides]
        positions = tuple(side.positions(own) for side, own in zip(self.sides, by_side, strict=True))
        return Selection(positions, tuple(not is_single(own) for own in by_side)), rest

    def _selectors(self, steps: Sequence[Step]) -> tuple[Sequence[Selector], Sequence[Step]]:
        """A key may be written as a field too, as in `regions[eu].churn` for a dict of dicts."""
        return [steps[0]] if isinstance(steps[0], Label) else steps[0], steps[1:]

    def path(self, spellings: Sequence[str]) -> str:
        """The path of the part that is spelled so along each side."""
        return bracketed(spellings)

    def items(self, selection: Selection) -> list[Any]:
        """The selected parts, in the order of `selection.places`."""
        raise NotImplementedError

    def gathered(self, selection: Selection, items: list[Any] | None = None) -> Any:
        """Several parts as a container of the same kind. `items` are what to put in their places."""
        raise NotImplementedError

    def may_differ(self, other: Container) -> Iterable[Place]:
        """The places where `other`, which has the same labels, is not plainly the same."""
        every, _ = self.select(())
        pairs = zip(every.places, self.items(every), other.items(every), strict=True)
        return (place for place, a, b in pairs if a is not b and not same(a, b))

    def replaced(self, changes: Mapping[Place, Any]) -> Any:
        """A copy with other parts. One that does not fit raises ValueError or TypeError."""
        raise NotImplementedError


class Fields(Container):
    """A pydantic model."""

    value: BaseModel

    def __init__(self, value: BaseModel) -> None:
        super().__init__(value)
        self._names = list(type(value).model_fields)
        self.sides = [Side([self._names], "field", spelled_field)]

    def path(self, spellings: Sequence[str]) -> str:
        return spellings[0]

    def items(self, selection: Selection) -> list[Any]:
        return [getattr(self.value, self._names[at], None) for at in selection.positions[0]]

    def gathered(self, selection: Selection, items: list[Any] | None = None) -> Any:
        names = (self._names[at] for at in selection.positions[0])
        return dict(zip(names, self.items(selection) if items is None else items, strict=True))

    def replaced(self, changes: Mapping[Place, Any]) -> Any:
        return revalidated(self.value, **{self._names[at]: refitted(new) for (at,), new in changes.items()})


class Keys(Container):
    """A dict. Keys that are tuples of one length have a label for each of their items."""

    def __init__(self, value: dict[Any, Any]) -> None:
        super().__init__(value)
        self._keys = keys = list(value)
        lengths = {len(key) if isinstance(key, tuple) else 0 for key in keys}
        has_levels = len(lengths) == 1 and max(lengths) > 1
        self.sides = [
            Side([list(level) for level in zip(*keys, strict=True)] if has_levels else [keys], "key")
        ]

    def items(self, selection: Selection) -> list[Any]:
        return [self.value[self._keys[at]] for at in selection.positions[0]]

    def gathered(self, selection: Selection, items: list[Any] | None = None) -> Any:
        keys = (self._keys[at] for at in selection.positions[0])
        return dict(zip(keys, self.items(selection) if items is None else items, strict=True))

    def replaced(self, changes: Mapping[Place, Any]) -> Any:
        mapping = copy(self.value)
        for (at,), new in changes.items():
            mapping[self._keys[at]] = new
        return mapping


class Positions(Container):
    """A list or a plain tuple."""

    def __init__(self, value: Sequence[Any]) -> None:
        super().__init__(value)
        self.sides = [Side([range(len(value))], "position")]

    def items(self, selection: Selection) -> list[Any]:
        return [self.value[at] for at in selection.positions[0]]

    def gathered(self, selection: Selection, items: list[Any] | None = None) -> Any:
        return type(self.value)(self.items(selection) if items is None else items)

    def replaced(self, changes: Mapping[Place, Any]) -> Any:
        items = list(self.value)
        for (at,), new in changes.items():
            items[at] = new
        return type(self.value)(items)
