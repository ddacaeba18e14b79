"""Why a node is not fresh, and what that means for its children."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Final

from ..history.records import ABSENT, Hold, Status, is_awaited
from .graph import GraphNode

PENDING: Final = Hold(Status.STALE)
"""Something upstream is running."""
RUNNING: Final = Hold(Status.RUNNING)
LACKING: Final = Hold(Status.WAITING)
"""Something upstream does not exist."""


_SEVERITY: Final = [Status.STALE, Status.SKIPPED, Status.WAITING, Status.BLOCKED]


def consequence(hold: Hold) -> Hold:
    """The hold that a parent's hold puts on its children."""
    if hold is ABSENT:
        return LACKING
    if is_awaited(hold):
        return PENDING
    status = Status.BLOCKED if hold.status is Status.FAILED else hold.status
    return Hold(status, hold.origin, hold.error)


def obstacle(parents: Iterable[GraphNode[Any]]) -> Hold | None:
    """The gravest reason why a child of these nodes cannot run, if there is any."""
    holds = [consequence(parent.hold) for parent in parents if parent.hold is not None]
    if len(holds) < 2:
        return holds[0] if holds else None
    return max(holds, key=lambda hold: (_SEVERITY.index(hold.status), hold.origin is not None))


def obstacle_to_any(parents: list[GraphNode[Any]]) -> Hold | None:
    """Why a task that needs only one of `parents` cannot run."""
    asleep = [p for p in parents if p.hold and p.hold.status is Status.STALE and p.hold.origin is not None]
    if asleep:
        return obstacle(asleep)  # nothing else would wake them
    if not parents or any(parent.hold is None for parent in parents):
        return None
    if any(parent.hold and parent.hold.status in (Status.RUNNING, Status.STALE) for parent in parents):
        return PENDING
    return obstacle(parents)


def is_pending(hold: Hold | None) -> bool:
    """Whether asking or waiting for the value will end this hold. Unlike `is_awaited`, a lazy one counts."""
    return hold is not None and hold.status in (Status.STALE, Status.RUNNING) and hold.error is None


def is_void(hold: Hold) -> bool:
    """Whether the hold means that there is no result, rather than none yet."""
    return hold.status is Status.SKIPPED or (hold.status is Status.WAITING and hold.origin is None)
