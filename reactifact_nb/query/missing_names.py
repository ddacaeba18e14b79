"""Finds the names that waiting formulas and agents lack, in any state."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice

from ..engine.core import AGENT, RULE
from ..errors import suggest
from ..history.records import Key, Status, name_of
from ..history.snapshots import Lookup, Snapshot, exists, fact

_TOLD = 5


def missing_name(lookup: Lookup, key: Key) -> str | None:
    """The nearest name upstream of a record that does not exist."""
    return next((name for name, _ in _missing(lookup, [key])), None)


def missing_notices(state: Snapshot, declared: Iterable[tuple[str, ...]]) -> Iterator[str]:
    """A sentence for each of the first few names that these declarations wait for."""
    keys = (key if key[0] == AGENT else key[1] for key in declared)
    waiting = [key for key in keys if isinstance(key, tuple) or _is_waiting(state.get, key)]
    for name, reader in islice(_missing(state.get, waiting), _TOLD):
        yield f"{name_of(reader)!r} needs {absent(name, reader, existing_names(state))}"


def absent(name: str, reader: Key, names: Iterable[str]) -> str:
    """The end of a sentence about a missing name. One of `names` may be what a typo meant."""
    others = (each for each in names if each != reader)
    return f"{name!r}, which does not exist. {suggest(name, others)}".strip()


def existing_names(state: Snapshot) -> Iterator[str]:
    yield from (key for key, record in list(state.items()) if isinstance(key, str) and exists(record))


def _missing(lookup: Lookup, keys: list[Key]) -> Iterator[tuple[str, Key]]:
    """Each name upstream that does not exist, the nearest first, with something that reads it."""
    waiting, seen = list(keys), set(keys)
    for each in waiting:
        for read in _required_by(lookup, each):
            if read not in seen:
                seen.add(read)
                if isinstance(read, str) and not exists(lookup(read)):
                    yield read, each
                elif _is_waiting(lookup, read):
                    waiting.append(read)


def _is_waiting(lookup: Lookup, key: Key) -> bool:
    record = lookup(key)
    return bool(record and record.hold and record.hold.status is Status.WAITING)


def _required_by(lookup: Lookup, key: Key) -> Iterator[Key]:
    """What an artifact, an agent or one of its runs cannot do without."""
    if isinstance(key, tuple):
        consumes = getattr(fact(lookup, (AGENT, key[1])), "consumes", ())
        yield from (consume.id for consume in consumes if consume.id and not consume.optional)
    elif (rule := fact(lookup, (RULE, key))) is not None:
        optional = getattr(rule, "defaults", ())
        yield from [rule.run] if hasattr(rule, "run") else (id for id in rule.needs if id not in optional)
