"""Following a project's commits, for the panel, the cell badges and the saved copy alike."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from ..engine.holds import AGENT, LINK, RULE
from ..history.commits import History, as_of
from ..history.records import VALUE, Key, Lookup, Record, fact
from .outline import drawn_as

if TYPE_CHECKING:
    from ..code.current_run import Invocation
    from ..engine.project import Project


def follow(
    project: Project,
    on_commit: Callable[[], None],
    on_branches: Callable[[], None],
    *on_progress: Callable[[Invocation], None],
) -> Callable[[], None]:
    """Observe every branch, and return what stops that."""
    with project.lock:
        unobserve = project.observe(lambda *_: on_commit())
        project.lane_observers += (on_branches,)
        project.progress_observers += on_progress

    def stop() -> None:
        with project.lock:
            unobserve()
            project.lane_observers = tuple(o for o in project.lane_observers if o is not on_branches)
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


def _reshapes(key: Key, record: Record | None, before: Lookup) -> bool:
    if isinstance(key, tuple) and key[0] in (RULE, AGENT, LINK):
        return True
    value = record and record[VALUE]
    for shape in ("links", "kinds"):
        if hasattr(value, shape) and getattr(value, shape) != getattr(fact(before, key), shape, ()):
            return True
    return False
