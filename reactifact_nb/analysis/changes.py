"""Lists what differs between two states, as changes that can be made one by one."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from pydantic import BaseModel

from ..agents.facts import ANSWER
from ..branches.transplant import declared
from ..engine.core import AGENT, RULE, Rule
from ..errors import ReactifactError
from ..history.records import Key
from ..history.snapshots import Lookup, fact
from ..model.inputs import Input
from ..model.pin_rule import PINNED
from ..values.equality import same
from ..values.formatting import format_value
from ..values.parts import with_parts
from ..values.sealed import Sealed, peeked, same_stored
from .sandbox import Take


class Difference(NamedTuple):
    label: str
    name: str
    """The artifact or agent that it belongs to."""
    change: Any
    """The value to give the input or field `label`, or a `Take`."""
    wording: str
    one_sided: bool = False


def differences(ours: Lookup, theirs: Lookup, keys: Collection[Key], by_field: bool) -> Iterator[Difference]:
    for kind, name in dict.fromkeys(
        key for key in keys if isinstance(key, tuple) and key[0] in (RULE, AGENT)
    ):
        if kind == RULE:
            yield from _of_artifact(ours, theirs, name, by_field)
            continue
        a, b = declared(ours, (AGENT, name)), declared(theirs, (AGENT, name))
        if not _same_code(a, b):
            label = f"{name} (agent)" if (RULE, name) in keys else name
            yield Difference(label, name, Take(((AGENT, name),)), _code_wording(a, b))


def _of_artifact(ours: Lookup, theirs: Lookup, name: str, by_field: bool) -> Iterator[Difference]:
    a, b = declared(ours, (RULE, name)), declared(theirs, (RULE, name))
    whole = Take(((RULE, name), (PINNED, name), (ANSWER, name), name))
    before, after = fact(ours, name), fact(theirs, name)
    unit = getattr(b or a, "unit", None)
    if isinstance(a, Input) and isinstance(b, Input):
        if same_stored(before, after):
            return
        alike = type(a) is type(b) and a.meaning() == b.meaning()
        fields = _changed_fields(name, peeked(before), peeked(after)) if alike and by_field else {}
        for field, value in fields.items():
            yield Difference(f"{name}.{field}", name, value, _from_to(getattr(peeked(before), field), value))
        if not fields:
            yield Difference(name, name, after if alike else whole, _value_wording(name, before, after, unit))
        return
    pins = [fact(side, (PINNED, name)) for side in (ours, theirs)]
    answers = [fact(side, (ANSWER, name)) for side in (ours, theirs)]
    if not _same_choice(*pins):
        wording = "unpinned" if pins[1] is None else f"pinned at {format_value(peeked(pins[1].value), unit)}"
        yield Difference(name, name, whole, wording)
    elif not _same_code(a, b):
        yield Difference(name, name, whole, _code_wording(a, b), one_sided=a is None or b is None)
    elif not _same_choice(*answers):
        yield Difference(name, name, whole, "answered differently")


def _same_code(a: Rule | None, b: Rule | None) -> bool:
    if a is None or b is None:
        return a is b
    return a.role == b.role and a.fingerprint == b.fingerprint and (bool(a.fingerprint) or a.equivalent(b))


def _same_choice(a: Any, b: Any) -> bool:
    if a is None or b is None:
        return a is b
    return same_stored(a.value, b.value) and getattr(a, "question", None) == getattr(b, "question", None)


def _changed_fields(name: str, before: Any, after: Any) -> dict[str, Any]:
    """The fields to set on one model to get the other, if that is all it takes."""
    if not isinstance(before, BaseModel) or not isinstance(after, BaseModel):
        return {}
    changed = {field: value for field, value in after if not same(getattr(before, field, None), value)}
    try:
        return changed if same(with_parts(before, changed, name), after) else {}
    except ReactifactError:
        return {}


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
