"""Records what a branch has made its own, which its parent's later changes then leave alone."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from ..engine.core import Engine
from ..history.lineage import MERGED
from ..history.records import Key
from ..history.snapshots import FactKey, FactKind, as_of, fact, fact_kind
from ..values.address import starts_of
from ..values.parts import Part, parts_named, with_latest_classes
from ..values.sealed import Sealed, Stored


class Pieces(Sealed):
    """The parts of a value that a scenario has set, such as cells of a table. The rest follows the parent."""

    def laid_over(self, name: str, parent: Stored, merged: Stored) -> Stored:
        """The parent's value with these parts, or `InvalidValue`. See `merged_value` for `merged`."""
        raise NotImplementedError

    def ids(self, name: str) -> set[str]:
        """What comparisons call each part."""
        raise NotImplementedError

    def without(self, name: str, ids: Collection[str]) -> Pieces | None:
        """The other parts, if there are any."""
        raise NotImplementedError


class Claim(NamedTuple):
    lane: int
    fields: tuple[str, ...] = ()
    """The path of each part that was set, if it was not set as a whole."""
    pieces: Pieces | None = None


CLAIM: FactKind[Claim] = fact_kind("claim")  # (CLAIM, "value" or a fact's kind, ...)


def claim_key(key: Key) -> FactKey[Claim]:
    return (CLAIM, "value", key) if isinstance(key, str) else (CLAIM, *key)


def claimed_key(key: tuple[str, ...]) -> Key:
    return key[2] if key[1] == "value" else key[1:]


def claim_on(engine: Engine, key: Key) -> Claim | None:
    """A scenario owns only what it set itself. A branch also owns what it forked with."""
    found = engine.fact(claim_key(key))
    if found is None or (engine.lane.follows is not None and found.lane != engine.lane.id):
        return None
    return found


def claim(engine: Engine, key: Key, fields: tuple[str, ...] = (), pieces: Pieces | None = None) -> None:
    if engine.lane.id == 0:
        return
    old = claim_on(engine, key)
    if fields and old is not None:
        new = set(fields)
        kept = [path for path in old.fields if new.isdisjoint(starts_of(path)[:-1])]
        fields = tuple(dict.fromkeys([*kept, *fields])) if old.fields else ()
    if (claimed := Claim(engine.lane.id, fields, pieces)) != old:
        engine.set_fact(claim_key(key), claimed)


def followed(engine: Engine) -> Engine | None:
    """The parent, if this branch is a scenario."""
    return None if engine.lane.follows is None else engine.upstream


def kept_overrides(
    engine: Engine, name: str, replaced: Collection[str] = ()
) -> tuple[Stored, list[Part]] | None:
    """If a scenario overrides parts of an input: its parent's value, and the parts not `replaced`."""
    parent, own = followed(engine), claim_on(engine, name)
    if parent is None or own is None or not own.fields or parent.fact(name) is None:
        return None
    base, replaced = with_latest_classes(parent.fact(name)), set(replaced)
    paths = [path for path in own.fields if replaced.isdisjoint(starts_of(path))]
    theirs, mine = parts_named(base, paths, name), parts_named(engine.fact(name), paths, name)
    return base, [part._replace(value=own.value) for part, own in zip(theirs, mine, strict=True)]


def last_merged(scenario: Engine, parent: Engine) -> int:
    """The newest commit of a scenario that has been merged into its parent, or -1."""
    number: int = dict(parent.fact(MERGED) or ()).get(scenario.lane.id, -1)
    return number


def merged_value(scenario: Engine, parent: Engine, name: str) -> Stored:
    """The scenario's value as it was merged into the parent, or None if it has been edited since."""
    number, own = last_merged(scenario, parent), scenario.state.get(claim_key(name))
    return fact(as_of(scenario.state.get, number), name) if own and own.commit <= number else None
