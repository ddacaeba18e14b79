"""What differs between two states: values, formulas, nodes and edges."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ..agents.facts import RUN_OF
from ..engine.core import AGENT, RULE, Rule, rule_at
from ..history.merge import MISSING, differences
from ..history.records import Key
from ..history.snapshots import Lookup, exists, fact
from ..model.pin_rule import PINNED, pin_keys, pinned_address
from ..values.sealed import is_dropped, opened
from .provenance import reads_of

UNAVAILABLE = "<unavailable>"
_ORDER = ("input", "pin", "formula", "agent", "edge", "result")


class Difference(NamedTuple):
    id: str
    kind: str
    """One of `_ORDER`."""
    change: str
    """`"added"`, `"removed"` or `"changed"`."""
    before: Any
    after: Any


def shown(lookup: Lookup, name: str) -> Any:
    """An artifact's stored value or, if that is not current, its status in angle brackets."""
    record = lookup(name)
    if record is None or not exists(record):
        return MISSING
    if record.hold is not None:
        return f"<{record.hold.status}>"
    return UNAVAILABLE if is_dropped(record.value) else record.value


def between(before: Lookup, after: Lookup, keys: Iterable[Key]) -> list[Difference]:
    """The differences among `keys`: what users decided first, and what follows from it last."""
    names: dict[str, None] = {}
    found: list[Difference] = []
    for key in keys:
        if isinstance(key, str) or key[0] in (RULE, PINNED):
            names[key if isinstance(key, str) else key[1]] = None
        elif key[0] == AGENT:
            found += _of_rules(key[1], "agent", fact(before, key), fact(after, key))
        elif key[0] == RUN_OF:
            names.update(dict.fromkeys(getattr(fact(after, key), "outputs", ())))
    for name in names:
        found += _of_artifact(name, before, after)
    return sorted(found, key=lambda difference: _ORDER.index(difference.kind))


def _difference(id: str, kind: str, before: Any, after: Any) -> Difference:
    change = "added" if before is MISSING else "removed" if after is MISSING else "changed"
    return Difference(
        id, kind, change, *(None if side is MISSING else opened(side) for side in (before, after))
    )


def _of_rules(id: str, kind: str, old: Rule | None, new: Rule | None) -> Iterator[Difference]:
    if (old and old.fingerprint) != (new and new.fingerprint):
        yield _difference(id, kind, *(MISSING if rule is None else rule.source for rule in (old, new)))


def _of_artifact(name: str, before: Lookup, after: Lookup) -> Iterator[Difference]:
    states = (before, after)
    rules = [rule_at(state, name) for state in states]
    is_input = any(rule is not None and rule.is_input for rule in rules)
    old, new = (rule if rule is not None and rule.computes else None for rule in rules)
    yield from _of_rules(f"{name} (formula)", "formula", old, new)
    for key in dict.fromkeys(key for state in states for key in pin_keys(state, name)):
        pins = [fact(state, key) for state in states]
        if pins[0] is not pins[1]:
            held = (MISSING if pin is None else pin.value for pin in pins)
            yield _difference(f"{pinned_address(key)} (pin)", "pin", *held)
    edges = [
        dict.fromkeys(() if rule is None else rule.needs or (id for id, _ in reads_of(state, name)))
        for state, rule in zip(states, rules, strict=True)
    ]
    for parent in edges[0] | edges[1]:
        if (parent in edges[0]) != (parent in edges[1]):
            yield _difference(
                f"{parent} → {name}", "edge", *(parent if parent in e else MISSING for e in edges)
            )
    values = [shown(state, name) for state in states]
    versions = {record and record.version for record in (before(name), after(name))}
    pieces = differences(name, *values)
    if not pieces and values[0] is UNAVAILABLE and len(versions) > 1:
        pieces = [(name, UNAVAILABLE, UNAVAILABLE)]
    for id, old_value, new_value in pieces:
        yield _difference(id, "input" if is_input else "result", old_value, new_value)
