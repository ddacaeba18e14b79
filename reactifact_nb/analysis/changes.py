"""Lists what differs between two states, as changes that can be made one by one."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any, Final, Literal, NamedTuple, TypeAlias

from pydantic import BaseModel

from ..agents.facts import ANSWER
from ..branches.transplant import declared
from ..engine.core import AGENT, RULE, Rule
from ..errors import ReactifactError
from ..history.records import Key
from ..history.snapshots import Lookup, fact
from ..model.inputs import Input
from ..model.part_fields import unit_at, unit_of
from ..model.pin_rule import PINNED, Pin, pin_keys, pinned_address
from ..values.address import joined
from ..values.equality import same
from ..values.formatting import format_value
from ..values.parts import Part, changed_parts, names_several, part_of, parts_at
from ..values.sealed import Sealed, Stored, peeked, same_stored
from .movable_numbers import column_paths
from .point_columns import as_cells
from .sandbox import Take

MOST_CELLS_EXPLAINED: Final = 100

Grouping: TypeAlias = Literal["cell", "column", "table"] | None
"""None is by cell, but by column for an input in which more than `MOST_CELLS_EXPLAINED` differ."""


class Difference(NamedTuple):
    label: str
    name: str
    """The artifact or agent that it belongs to."""
    change: Any
    """The value to give the address `label`, or a `Take`."""
    wording: str
    one_sided: bool = False

    @property
    def is_part(self) -> bool:
        """Whether it sets less than a whole input."""
        return self.label != self.name and not isinstance(self.change, Take)


def differences(ours: Lookup, theirs: Lookup, keys: Collection[Key], by: Grouping) -> Iterator[Difference]:
    for kind, name in dict.fromkeys(
        key for key in keys if isinstance(key, tuple) and key[0] in (RULE, AGENT)
    ):
        if kind == RULE:
            yield from _of_artifact(ours, theirs, name, by)
            yield from _of_pinned_parts(ours, theirs, name)
            continue
        a, b = declared(ours, (AGENT, name)), declared(theirs, (AGENT, name))
        if not _same_code(a, b):
            label = f"{name} (agent)" if (RULE, name) in keys else name
            yield Difference(label, name, Take(((AGENT, name),)), _code_wording(a, b))


def _of_artifact(ours: Lookup, theirs: Lookup, name: str, by: Grouping) -> Iterator[Difference]:
    a, b = declared(ours, (RULE, name)), declared(theirs, (RULE, name))
    whole = Take(((RULE, name), (PINNED, name), (ANSWER, name), name))
    before, after = fact(ours, name), fact(theirs, name)
    unit = getattr(b or a, "unit", None)
    if isinstance(a, Input) and isinstance(b, Input):
        if same_stored(before, after):
            return
        alike = type(a) is type(b) and a.meaning() == b.meaning()
        parts = _of_parts(a, before, after, by) if alike and by != "table" else []
        yield from parts or [
            Difference(name, name, after if alike else whole, _value_wording(name, before, after, unit))
        ]
        return
    pins = [fact(side, (PINNED, name)) for side in (ours, theirs)]
    answers = [fact(side, (ANSWER, name)) for side in (ours, theirs)]
    if not _same_choice(*pins):
        yield Difference(name, name, whole, _pin_wording(pins[1], unit))
    elif not _same_code(a, b):
        yield Difference(name, name, whole, _code_wording(a, b), one_sided=a is None or b is None)
    elif not _same_choice(*answers):
        yield Difference(name, name, whole, "answered differently")


def _of_pinned_parts(ours: Lookup, theirs: Lookup, name: str) -> Iterator[Difference]:
    for key in dict.fromkeys(key for side in (ours, theirs) for key in pin_keys(side, name)):
        address, pin = pinned_address(key), fact(theirs, key)
        if address != name and not _same_choice(fact(ours, key), pin):
            yield Difference(address, name, Take((key,)), _pin_wording(pin, unit_of(theirs, address)))


def _pin_wording(pin: Pin | None, unit: str | None) -> str:
    return "unpinned" if pin is None else f"pinned at {format_value(peeked(pin.value), unit)}"


def _of_parts(rule: Input, before: Stored, after: Stored, by: Grouping) -> list[Difference]:
    """The cells or the columns to set in one value to get the other, if that is all it takes."""
    name, changes = rule.name, changed_parts(before, after)
    if not changes or not _suffice(rule, [part for part, _ in changes], before, after):
        return []

    def worded(part: Part, old: Any) -> str:
        return _from_to(old, part.value, unit_at(rule, after, part.route))

    left = {part.route: (part, old) for part, old in changes}
    found = []
    is_by_column = by == "column" or (by is None and len(changes) > MOST_CELLS_EXPLAINED)
    for path in column_paths(after, numbers_only=False) if is_by_column else ():
        if not names_several(after, path, name) or _is_same_at(path, before, after, name):
            continue
        parts = parts_at(after, path, name)
        if own := [left.pop(part.route) for part in parts if part.route in left]:
            wording = f"{worded(*own[0])} in one place" if len(own) == 1 else f"{len(own):,} changes"
            found.append(
                Difference(joined(name, path), name, as_cells(part.value for part in parts), wording)
            )
    return found + [
        Difference(joined(name, part.path), name, part.value, worded(part, old))
        for part, old in left.values()
    ]


def _is_same_at(path: str, before: Stored, after: Stored, name: str) -> bool:
    """Also where only one has the column, since what holds it is then a difference of its own."""
    try:
        return same(part_of(before, path, name), part_of(after, path, name))
    except ReactifactError:
        return True


def _suffice(rule: Input, parts: list[Part], before: Stored, after: Stored) -> bool:
    """A model may differ in more than its fields, and a table may refuse what is inside a cell."""
    try:
        made = rule.with_parts(before, parts)
    except ReactifactError:
        return False
    return not isinstance(peeked(after), BaseModel) or same_stored(made, after)


def _same_code(a: Rule | None, b: Rule | None) -> bool:
    if a is None or b is None:
        return a is b
    return a.role == b.role and a.fingerprint == b.fingerprint and (bool(a.fingerprint) or a.equivalent(b))


def _same_choice(a: Any, b: Any) -> bool:
    if a is None or b is None:
        return a is b
    return same_stored(a.value, b.value) and getattr(a, "question", None) == getattr(b, "question", None)


def _from_to(before: Any, after: Any, unit: str | None = None) -> str:
    words = format_value(before, unit), format_value(after, unit)
    return "changed" if words[0] == words[1] else " → ".join(words)


def _value_wording(name: str, before: Any, after: Any, unit: str | None) -> str:
    cells = (
        before.differences(name, after) if isinstance(before, Sealed) and isinstance(after, Sealed) else None
    )
    if cells:
        return _from_to(*cells[0][1:]) + " in one place" if len(cells) == 1 else f"{len(cells):,} changes"
    return _from_to(peeked(before), peeked(after), unit)


def _code_wording(a: Rule | None, b: Rule | None) -> str:
    return "added" if a is None else "removed" if b is None else f"{b.role} changed"
