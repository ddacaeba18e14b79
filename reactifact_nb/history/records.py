"""The record: what one key holds from one commit on.

A *state* maps keys to records. A `str` key is an artifact's id. A tuple key is a *fact* about the
model, such as `("rule", "total")`, and lives in the same history, so commits, undo and branches
cover code and values alike.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Final, NamedTuple

from ..values.places import Touched

Key = str | tuple[str, ...]


class Status(StrEnum):
    """Whether an artifact's value is current and, if not, why.

    >>> Status.FRESH == "fresh"
    True
    """

    FRESH = "fresh"
    STALE = "stale"
    RUNNING = "running"
    WAITING = "waiting"
    SKIPPED = "skipped"
    FAILED = "failed"
    BLOCKED = "blocked"


_STALE, _RUNNING = Status.STALE, Status.RUNNING  # an enum member is slow to look up

Reads = tuple[tuple[str, int | None], ...]
Basis = tuple[str, Reads]
"""What a result was made from: the fingerprint of the code, and the id and version of each read."""


class Outcome(NamedTuple):
    """A finished run: what it was made from, and its exception if it failed."""

    basis: Basis
    error: BaseException | None = None


class Hold(NamedTuple):
    """Why a record is not fresh."""

    status: Status
    origin: str | None = None
    """The artifact or agent where a failure or a skip began."""
    error: BaseException | None = None
    last: Outcome | None = None
    """The last finished run, which stands again if its basis comes back."""


ABSENT: Final = Hold(Status.WAITING, "absent")
"""The hold of a key that was deleted or never defined. It is compared by identity."""


@dataclass(slots=True)
class RunLog:
    """What a run left besides its result."""

    seconds: float = 0.0
    printed: str = ""
    attempts: list[str] = field(default_factory=list)
    """The error of each attempt that failed."""
    notes: dict[str, Any] = field(default_factory=dict)
    """JSON values that the run reported about itself, such as tokens used."""
    background: bool = False
    """Whether the run began in an earlier commit."""
    touched: Touched | None = None
    """The files that it has opened so far. They go into its trace."""

    def ended(self, seconds: float) -> float | RunLog:
        """What history keeps: only the time if that is all, since a float costs the collector nothing."""
        self.seconds = seconds
        return self if self.printed or self.notes or self.attempts or self.touched else seconds


# A plain tuple, because an edit makes one for each formula: it is five times cheaper to build than an
# object, and the garbage collector stops tracking it, so a long history does not slow later edits.
# Only `history/`, `engine/` and the file's codec index one. All else reads an `Entry`.
Record = tuple[Key, Any, int | None, Hold | None, Any, float | RunLog | None, int]
KEY: Final = 0
VALUE: Final = 1  # the last good value, also while there is a hold
VERSION: Final = 2  # None for facts, and while there is no value
HOLD: Final = 3  # None when fresh
PREVIOUS: Final = 4  # the record that this one replaced, or None
RUN: Final = 5  # the seconds or the log of the run that made it; None if nothing was invoked
COMMIT: Final = 6

UNNUMBERED: Final = -1
"""The version of a value that is about to be published, and gets its number then."""

Records = dict[Key, Record]


def is_awaited(hold: Hold | None) -> bool:
    """Whether it only waits for a run to finish, its own or one upstream."""
    return hold is not None and hold.origin is None and (hold.status is _STALE or hold.status is _RUNNING)


def status_of(hold: Hold | None) -> Status:
    return Status.FRESH if hold is None else hold.status


def name_of(key: Key) -> str:
    """What users call a key: an artifact by its id, a run by its agent."""
    return key if isinstance(key, str) else key[1]
