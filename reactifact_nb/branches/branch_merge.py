"""Merges one branch into another: finds the common ancestor, and commits what `ThreeWay` makes of it."""

from __future__ import annotations

from collections.abc import Iterable

from ..engine.core import RULE, Engine
from ..errors import InvalidValue, MergeConflict, UnknownArtifact, suggest
from ..history.commits import INHERIT
from ..history.lineage import MERGED, Clock, as_fact, clock_of, join, meet, merge_bases, own_merges
from ..history.merge import Resolver
from ..history.records import Key
from ..history.snapshots import Entry, Lookup, as_of, fact, overlay
from ..model.claims import claim_key, claim_on, last_merged
from ..model.inputs import Input
from .follow import clock
from .merge_plan import ThreeWay, Unresolved
from .transplant import transplant, transplant_as_own


def _state_at(engine: Engine, commit: int) -> Lookup:
    return overlay(engine.history.delta(engine.head, commit), engine.state.get)


def _common_base(engine: Engine, a: Clock, b: Clock) -> tuple[Lookup, list[int]]:
    """The state to merge against, and the commits that it is made from."""

    def clock_at(commit: int) -> Clock:
        return clock_of(engine.history, commit, _state_at(engine, commit))

    commits = merge_bases(a, b, clock_at)
    base, seen = _state_at(engine, commits[0]), clock_at(commits[0])
    for other in commits[1:]:
        older, ancestors = _common_base(engine, seen, clock_at(other))
        keys = {key: None for ancestor in ancestors for key in engine.history.delta(ancestor, other)}
        base = overlay(ThreeWay(older, base, _state_at(engine, other), Unresolved(), keys).changes, base)
        seen = join(seen, clock_at(other))
    return base, commits


def _with_inherited(base: Lookup, common: Clock, *sides: Engine) -> Lookup:
    """`base`, moved on by what a side has since inherited from main, which is no change of its own."""
    commits = sides[0].history.commits

    def lookup(key: Key) -> Entry | None:
        newest, found = common.get(0, 0), base(key)
        for side in sides:
            record = side.state.get(key)
            while record is not None and record.commit > common.get(commits[record.commit].lane, -1):
                commit = commits[record.commit]
                if commit.kind == INHERIT and (commit.source or 0) > newest:
                    # The side's own edit is written again there if it has to fit a new declaration.
                    own = fact(as_of(side.state.get, record.commit), claim_key(key))
                    newest, found = (newest, found) if own else (commit.source or 0, record)
                record = record.previous
        return found

    return lookup


def _with_merged_overrides(base: Lookup, scenario: Engine, commit: int) -> Lookup:
    """`base`, with the overrides that were merged at `commit`. Later edits of those are ours to keep."""
    then = as_of(scenario.state.get, commit)

    def lookup(key: Key) -> Entry | None:
        own = fact(then, claim_key(key))
        was_merged = own is not None and own.lane == scenario.lane.id and claim_on(scenario, key) is not None
        return then(key) if was_merged else base(key)

    return lookup


def plan_merge(engine: Engine, other: Engine, resolver: Resolver) -> dict[Key, Entry | None]:
    """What merging would change. Open conflicts are left in `resolver`."""
    if resolver.prefer not in (None, "ours", "theirs"):
        raise InvalidValue(f'prefer must be "ours" or "theirs", not {resolver.prefer!r}.')
    ours, theirs = clock(engine), clock(other)
    base, commits = _common_base(engine, ours, theirs)
    keys = {key: None for commit in commits for key in engine.history.delta(commit, other.head)}
    if other.lane.follows is not None:
        _refuse_failed_overrides(other, keys)
    base = _with_inherited(base, meet(ours, theirs), engine, other)
    if other.lane.follows is not None:
        base = _with_merged_overrides(base, other, last_merged(other, engine))
    return ThreeWay(base, engine.state.get, other.state.get, resolver, keys).changes


def _refuse_failed_overrides(scenario: Engine, keys: Iterable[Key]) -> None:
    """Such an input has stopped following, so its last good value would undo the parent's changes since."""
    for key in keys:
        record = scenario.state.get(key)
        hold = record and record.hold
        if hold and hold.error and isinstance(key, str) and isinstance(scenario.fact((RULE, key)), Input):
            raise InvalidValue(
                f"Nothing was merged: {key!r} has failed in {scenario.lane.name!r}. {hold.error}"
            )


def merge(engine: Engine, other: Engine, resolver: Resolver) -> None:
    changes = plan_merge(engine, other, resolver)
    for id in resolver.resolve.keys() - resolver.used:
        hint = suggest(id, (conflict.id for conflict in resolver.conflicts))
        raise UnknownArtifact(f"resolve= names {id!r}, which is not in conflict. {hint}".strip())
    if resolver.conflicts:
        raise MergeConflict(resolver.conflicts)
    engine.source, engine.recall = other.head, (other.state.get,)
    seen = join(clock(engine), clock(other))
    if changes or seen != clock(engine):
        is_own = other.lane.id != 0 or engine.lane.follows is not None
        (transplant_as_own if is_own else transplant)(engine, overlay(changes, engine.before()), changes)
        engine.set_fact(MERGED, as_fact(seen))
        if engine.lane.follows is not None:
            own = own_merges(engine.lane.id)
            engine.set_fact(own, as_fact(join(dict(engine.fact(own) or ()), clock(other))))
