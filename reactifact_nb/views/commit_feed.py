"""Following a project's commits, for the panel, the cell badges and the saved copy alike."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ..agents.facts import LINK
from ..code.current_run import Invocation
from ..engine.core import AGENT, RULE, Engine
from ..engine.project import Project
from ..history.commits import History
from ..history.records import Key
from ..history.snapshots import Entry, Lookup, as_of, fact
from .outline import drawn_as


def follow(
    project: Project[Engine],
    on_commit: Callable[[], None],
    on_branches: Callable[[], None],
    *on_progress: Callable[[Invocation[Engine]], None],
) -> Callable[[], None]:
    """Observe every branch, and return what stops that."""
    with project.lock:
        unobserve = project.observe(lambda *_: on_commit())
        unobserve_lanes = project.observe_lanes(on_branches)
        project.progress_observers += on_progress

    def stop() -> None:
        with project.lock:
            unobserve()
            unobserve_lanes()
            project.progress_observers = tuple(o for o in project.progress_observers if o not in on_progress)

    return stop


class Changes(NamedTuple):
    boxes: list[str]
    reshaped: bool
    """Whether a box or an edge was added, removed or declared anew."""


def changes_between(history: History, old: int, new: int, lookup: Lookup) -> Changes:
    """How the drawing differs between two commits. `lookup` reads the newer."""
    records, before = history.delta(old, new), as_of(lookup, old)
    reshaped = any(_reshapes(key, record, before) for key, record in records.items())
    return Changes([*map(drawn_as, records)], reshaped)


def _reshapes(key: Key, record: Entry | None, before: Lookup) -> bool:
    if isinstance(key, tuple) and key[0] in (RULE, AGENT, LINK):
        return True
    value = record and record.value
    for shape in ("links", "kinds"):
        if hasattr(value, shape) and getattr(value, shape) != getattr(fact(before, key), shape, ()):
            return True
    return False
