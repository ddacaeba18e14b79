"""Reads, lists and replaces the parts of a value that a path names. `owner` is its name, for messages."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import compress, islice, product
from typing import Any, Final, NamedTuple, TypeAlias

from pydantic import BaseModel, ValidationError

from ..errors import InvalidValue, UnknownArtifact, brief
from .address import Label, Step, joined, steps_of, text_of
from .containers import Container, Fields, Keys, Misshapen, Place, Positions, Selection
from .equality import same
from .instances import fields_of, refitted
from .labels import Unmatched
from .sealed import Sealed, Stored, isolate, peeked
from .shapes import Shape, shape_of, type_name
from .validation import explain

MOST_CHANGES: Final = 20_000
_FEW_PATHS: Final = 10
_MOST_MENDED: Final = 4

Route: TypeAlias = tuple[Place, ...]
"""The place of a part in each container on the way to it. It holds while no label moves."""


class Part(NamedTuple):
    path: str
    """As it is printed, which is the one spelling that it has."""
    route: Route
    value: Any
    """It is shared with the whole, so it must not be changed."""
    labels: tuple[Any, ...] = ()
    """What tells it from the other parts that the same address names."""


def container_of(stored: Stored) -> Container | None:
    """The view through which a value's parts are reached, if it has any."""
    value = peeked(stored)
    if isinstance(value, BaseModel):
        return Fields(value)
    if isinstance(value, dict):
        return Keys(value)
    if type(value) in (list, tuple):
        return Positions(value)
    shape = shape_of(type(value))
    if (shape is Shape.ARRAY and value.ndim) or (shape is Shape.FRAME and hasattr(value, "axes")):
        from .frame_containers import ArrayItems, Cells, SeriesItems

        if shape is Shape.ARRAY:
            return ArrayItems(value)
        key = stored.row_key if isinstance(stored, Sealed) else ()
        return SeriesItems(value) if value.ndim == 1 else Cells(value, key)
    return None


def part_of(stored: Stored, path: str, owner: str) -> Any:
    """The part that `path` names or, if it has a span, a container of them. It is shared with the whole."""
    with _worded(stored, path, owner):
        return _read(stored, steps_of(path, owner))


def parts_at(stored: Stored, path: str, owner: str) -> list[Part]:
    """Each single part that `path` names: one, unless it has a span or names a whole row."""
    with _worded(stored, path, owner):
        return list(_walk(Part("", (), stored), steps_of(path, owner)))


def names_several(stored: Stored, path: str, owner: str) -> bool:
    """Whether `path` has a span or names a whole row, however few parts that covers."""
    with _worded(stored, path, owner):
        steps = steps_of(path, owner)
        while steps:
            container = _entered(stored)
            selection, rest = container.select(steps)
            if any(selection.several):
                return True
            stored, steps = container.items(selection)[0], tuple(rest)
    return False


def leaves_at(stored: Stored, path: str, owner: str) -> Iterator[Part]:
    """The smallest parts in what `path` names, but for those whose labels repeat and so name none."""
    for part in parts_at(stored, path, owner):
        yield from _leaves(part)


def _leaves(part: Part) -> Iterator[Part]:
    if (container := container_of(part.value)) is None:
        yield part._replace(value=peeked(part.value))
        return
    every, _ = container.select(())
    named = (
        list(compress(own, side.have_own_labels(own)))
        for side, own in zip(container.sides, every.positions, strict=True)
    )
    for inner in _selected(part, container, every._replace(positions=tuple(named))):
        yield from _leaves(inner)


def parts_named(stored: Stored, paths: Sequence[str], owner: str) -> list[Part]:
    """The part at each of some printed paths."""
    known = found_together(stored, paths, owner)
    return [known.get(path) or parts_at(stored, path, owner)[0] for path in paths]


def found_together(stored: Stored, paths: Sequence[str], owner: str) -> dict[str, Part]:
    """Most of the single parts that many paths name, by path. One search is quicker than one for each."""
    if len(paths) <= _FEW_PATHS or (container := container_of(stored)) is None:
        return {}
    steps = [step if isinstance(step, tuple) else (step,) for path in paths for step in steps_of(path, owner)]
    texts = {label.text for step in steps for label in step if isinstance(label, Label)}
    likely = container.select(())[0]._replace(positions=tuple(side.among(texts) for side in container.sides))
    parts = list(_selected(Part("", (), stored), container, likely))
    counts = Counter(part.path for part in parts)
    leaves = (leaf for part in parts if counts[part.path] == 1 for leaf in _leaves(part))
    return {leaf.path: leaf._replace(labels=()) for leaf in leaves}


def assigned(stored: Stored, path: str, new: Any, owner: str) -> list[Part]:
    """The single parts that setting `path` sets, each with its new value.

    One value fills all that a span covers. A dict, a Series or a frame is matched by label, and a list or
    an array by position.
    """
    parts, address = parts_at(stored, path, owner), joined(owner, path)
    given = container_of(new) if names_several(stored, path, owner) else None
    if given is None or isinstance(given, Fields):
        return [part._replace(value=new) for part in parts]
    values = list(_selected(Part("", (), new), given, given.select(())[0]))
    if not isinstance(new, Mapping) and not hasattr(new, "axes"):
        if len(values) != len(parts):
            raise InvalidValue(
                f"{address!r} names {len(parts):,} parts, and {len(values):,} values were given."
            )
        return [part._replace(value=one.value) for part, one in zip(parts, values, strict=True)]
    by_labels = {tuple(map(text_of, part.labels)): part for part in parts}
    for one in values:
        if tuple(map(text_of, one.labels)) not in by_labels:
            known = f" It covers {brief([part.path for part in parts])[1:-1]}."
            raise InvalidValue(f"{address!r} does not cover {one.path}, for which a value was given.{known}")
    return [by_labels[tuple(map(text_of, one.labels))]._replace(value=one.value) for one in values]


def with_parts(stored: Stored, changes: Mapping[str, Any], owner: str) -> Any:
    """A copy of a value with what these paths name replaced. A model in it is validated as a whole."""
    stored = with_latest_classes(stored)
    return with_new_values(stored, all_assigned(stored, changes, owner), owner)


def all_assigned(stored: Stored, changes: Mapping[str, Any], owner: str) -> list[Part]:
    return [part for path, new in changes.items() for part in assigned(stored, path, new, owner)]


def with_latest_classes(stored: Stored) -> Stored:
    """So that a field which a class has just gained can be set."""
    value = refitted(whole := peeked(stored))
    return stored if value is whole else value


def with_new_values(stored: Stored, parts: Sequence[Part], owner: str) -> Any:
    """As `with_parts`, for parts that have been found already."""
    try:
        return _replaced(stored, [(part.route, isolate(part.value)) for part in parts])
    except (ValueError, TypeError, OverflowError) as error:
        asked = ", ".join(f"{joined(owner, part.path)!r} cannot be {brief(part.value)}" for part in parts[:3])
        reason = explain(error) if isinstance(error, ValidationError) else error
        raise InvalidValue(f"{asked}{', or one of the others' * (len(parts) > 3)}: {reason}") from None


def _replaced(stored: Stored, changes: list[tuple[Route, Any]]) -> Any:
    """A change to a part of something that is replaced too applies to the replacement."""
    stored = next((new for route, new in reversed(changes) if not route), stored)
    by_place: dict[Place, list[tuple[Route, Any]]] = {}
    for route, new in changes:
        if route:
            by_place.setdefault(route[0], []).append((route[1:], new))
    if not by_place:
        return peeked(stored)
    if (container := container_of(stored)) is None:
        raise TypeError("what holds it is replaced by something that has no parts")

    def new_part(place: Place, inner: list[tuple[Route, Any]]) -> Any:
        if not any(route for route, _ in inner):
            return inner[-1][1]
        return _replaced(container.items(Selection.of(place))[0], inner)

    return container.replaced({place: new_part(place, inner) for place, inner in by_place.items()})


def _read(stored: Stored, steps: Sequence[Step]) -> Any:
    if not steps:
        return peeked(stored)
    container = _entered(stored)
    selection, rest = container.select(steps)
    if not any(selection.several):
        return _read(container.items(selection)[0], rest)
    return container.gathered(
        selection, [_read(item, rest) for item in container.items(selection)] if rest else None
    )


def _walk(part: Part, steps: Sequence[Step]) -> Iterator[Part]:
    if not steps:
        yield part
        return
    container = _entered(part.value)
    selection, rest = container.select(steps)
    for inner in _selected(part, container, selection):
        yield from _walk(inner, rest)


def _selected(outer: Part, container: Container, selection: Selection) -> Iterator[Part]:
    sides = list(zip(container.sides, *selection, strict=True))
    spellings = product(*(side.spellings(own) for side, own, _ in sides))
    labels = product(*(side.labels(own) if several else [()] for side, own, several in sides))
    for place, spelled, own, item in zip(
        selection.places, spellings, labels, container.items(selection), strict=True
    ):
        path = joined(outer.path, container.path(spelled))
        yield Part(path, (*outer.route, place), item, sum(own, outer.labels))


def _entered(stored: Stored) -> Container:
    if (container := container_of(stored)) is not None:
        return container
    value = peeked(stored)
    if fields_of(value):
        kind = type(value).__name__
        raise Misshapen(
            f"holds a {kind}, and only a pydantic model's fields have addresses. Read or set it whole"
        )
    raise Misshapen(f"has {brief(value)} there, which has no parts")


@contextmanager
def _worded(stored: Stored, path: str, owner: str) -> Iterator[None]:
    try:
        yield
    except Misshapen as problem:
        raise UnknownArtifact(f"There is no {joined(owner, path)!r}: {owner!r} {problem}.") from None
    except Unmatched as miss:
        right = _mended(stored, path, miss)
        cure = f" Did you mean {joined(owner, right)!r}?" if right else ""
        raise UnknownArtifact(f"{owner!r} {miss.problem}.{cure}") from None


def _mended(stored: Stored, path: str, miss: Unmatched) -> str | None:
    """`path` with the nearest label in place of each wrong one, if it then names something."""
    for _ in range(_MOST_MENDED):
        if not miss.nearest:
            break
        path = path[: miss.label.start] + miss.nearest + path[miss.label.end :]
        try:
            _read(stored, steps_of(path))
        except Unmatched as further:
            miss = further
        except (Misshapen, InvalidValue):
            break
        else:
            return path
    return None


def changed_parts(before: Stored, after: Stored) -> list[tuple[Part, Any]]:
    """The smallest parts that differ, as they are `after`, each with its value `before`.

    There are none if the two differ in more than parts, such as in their labels, or in too many to list.
    """
    changes = list(islice(_changes(before, Part("", (), after)), MOST_CHANGES + 1))
    return changes if 0 < len(changes) <= MOST_CHANGES and changes[0][0].route else []


def _changes(before: Stored, after: Part) -> Iterator[tuple[Part, Any]]:
    old, new = container_of(before), container_of(after.value)
    places = []
    if old is not None and new is not None and _have_one_form(old, new):
        places = list(islice(_differing(old, new), MOST_CHANGES + 1))
    if old is None or new is None or not 0 < len(places) <= MOST_CHANGES:
        yield after, before
        return
    for place in places:
        one = Selection.of(place)
        yield from _changes(old.items(one)[0], next(_selected(after, new, one)))


def _have_one_form(old: Container, new: Container) -> bool:
    """Whether the two have the same labels, each of which names one part."""
    if type_name(type(old.value)) != type_name(type(new.value)) or len(old.sides) != len(new.sides):
        return False
    return all(
        same(list(was.levels), list(now.levels)) and all(now.have_own_labels(range(len(now))))
        for was, now in zip(old.sides, new.sides, strict=True)
    )


def _differing(old: Container, new: Container) -> Iterator[Place]:
    """A column of whole numbers that has turned into fractions has not changed in its other cells."""
    for place in new.may_differ(old):
        a, b = (side.items(Selection.of(place))[0] for side in (old, new))
        if not (same(a, b) or ({type(a), type(b)} == {int, float} and a == b)):
            yield place
