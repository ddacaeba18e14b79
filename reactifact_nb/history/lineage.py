"""Finds the common ancestors of commits.

What a commit has seen is a *clock*: the newest commit that it includes from each lane. Merges are
kept in the state, as the fact `MERGED`, so undoing a merge also restores the merge base.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from .commits import History
from .snapshots import Lookup, fact

MERGED: Final = ("merged",)
Clock = dict[int, int]


def own_merges(scenario: int) -> tuple[str, ...]:
    """The key of what was merged into a scenario's own lane. The rest of `MERGED` is its parent's to undo."""
    return (*MERGED, str(scenario))


def clock_of(history: History, commit: int, state: Lookup) -> Clock:
    clock: Clock = {}
    while True:
        lane = history.commits[commit].lane
        clock[lane] = commit
        if lane == 0:
            return join(clock, dict(fact(state, MERGED) or ()))
        commit = history.lanes[lane].origin


def join(a: Clock, b: Clock) -> Clock:
    return {lane: max(a.get(lane, -1), b.get(lane, -1)) for lane in a | b}


def meet(a: Clock, b: Clock) -> Clock:
    return {lane: min(a[lane], b[lane]) for lane in a if lane in b}


def as_fact(clock: Clock) -> tuple[tuple[int, int], ...]:
    return tuple(sorted(clock.items()))


def merge_bases(a: Clock, b: Clock, clock_at: Callable[[int], Clock]) -> list[int]:
    """The common ancestors that no other one includes, oldest first. A criss-cross has several."""
    common = meet(a, b)
    clocks = {commit: clock_at(commit) for commit in common.values()}
    return sorted(
        commit
        for lane, commit in common.items()
        if not any(other != commit and seen.get(lane, -1) >= commit for other, seen in clocks.items())
    )
