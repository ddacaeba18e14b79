"""The commits of all branches, and every version of every artifact. Nothing is ever removed."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from numbers import Integral
from time import time
from typing import Final, Protocol

from ..errors import UnknownArtifact
from .records import COMMIT, KEY, PREVIOUS, Key, Lookup, Record, State

# A plain tuple, for the reason that a record is one. A commit's id is its position in the history.
Commit = tuple[int, int, str, float, tuple[Record, ...], str | None, int | None]
PARENT: Final = 0  # -1 for the first commit
LANE: Final = 1
KIND: Final = 2
TIME: Final = 3
CHANGES: Final = 4
STEP: Final = 5  # consecutive commits with one token are one undo step
SOURCE: Final = 6  # the commit that was merged, followed or restored

# Kinds of commit. A user's actions, which undo steps back over:
EDIT: Final = "edit"
CREATE: Final = "create"
DELETE: Final = "delete"
PIN: Final = "pin"
MERGE: Final = "merge"
ROLLBACK: Final = "rollback"
STEPS: Final = frozenset({EDIT, CREATE, DELETE, PIN, MERGE, ROLLBACK})
# Other actions:
DEFINE: Final = "define"
RERUN: Final = "rerun"
UNDO: Final = "undo"
REDO: Final = "redo"
FOLLOW: Final = "follow"  # a scenario takes its parent's changes
INHERIT: Final = "inherit"  # a branch takes main's declarations
# And what an action brings about later: background and lazy runs.
RESULTS: Final = "results"
START: Final = "start"


@dataclass(eq=False)
class Lane:
    """A branch's line of commits. Its id outlives renaming and deletion."""

    id: int
    name: str
    origin: int
    """The commit that it forked from."""
    follows: int | None = None
    """For a scenario, its parent's lane."""
    deleted: bool = False
    commits: list[int] = field(default_factory=list)

    @property
    def head(self) -> int:
        return self.commits[-1] if self.commits else self.origin


class Journal(Protocol):
    """Is told of each change before it takes effect, and refuses it by raising."""

    def commit(self, number: int, commit: Commit) -> bool:
        """Returns whether it is a repeat."""

    def lane(self, lane: Lane) -> None: ...


class History:
    def __init__(self) -> None:
        self.commits: list[Commit] = [(-1, 0, START, time(), (), None, None)]
        self.lanes = [Lane(0, "main", 0)]
        self.versions: defaultdict[Key, list[Record]] = defaultdict(list)
        """For each artifact, the record that first held each version. Its position is the version."""
        self.journal: Journal | None = None
        self.calls_since = 0
        """The commits before this one stem from a file of format 1, which has no record of calls."""
        self.repeats: list[int] = []
        """In order, the commits that only arrive again at what is on record, as those after reopening do.

        Users do not see them, and number the others without gaps. `shown` and `checked` translate.
        """

    def scratch(self) -> History:
        """A copy that can grow without touching this one."""
        copy = History()
        copy.commits = self.commits.copy()
        copy.lanes = self.lanes.copy()
        copy.versions.update((key, records.copy()) for key, records in self.versions.items())
        return copy

    def is_repeat(self, commit: int) -> bool:
        return bisect_left(self.repeats, commit) < bisect_right(self.repeats, commit)

    def original(self, commit: int) -> int:
        """The commit itself or, for a repeat, the last one before it on its line that is none."""
        return next(self.shown_line(commit))

    def shown(self, commit: int) -> int:
        """The number that users know a commit by."""
        commit = self.original(commit)
        return commit - bisect_left(self.repeats, commit)

    def checked(self, shown: object) -> int:
        """The commit that users know by this number."""
        repeats, count = self.repeats, len(self.commits) - len(self.repeats)
        if isinstance(shown, Integral) and 0 <= (number := int(shown)) < count:
            return number + bisect_right(range(len(repeats)), number, key=lambda at: repeats[at] - at)
        raise UnknownArtifact(f"There is no commit {shown!r}. Commits run from 0 to {count - 1}.")

    def shown_line(self, commit: int) -> Iterator[int]:
        """The `line` without its repeats."""
        return (each for each in self.line(commit) if not self.is_repeat(each))

    def line(self, commit: int, after: int = -1) -> Iterator[int]:
        """`commit` and its ancestors, newest first, down to but without `after`."""
        while commit > after:
            yield commit
            commit = self.commits[commit][PARENT]

    def depth(self, commit: int) -> int:
        """How many commits lead to this one, without repeats."""
        depth = 0
        while commit:
            lane = self.lanes[self.commits[commit][LANE]]
            depth += bisect_right(lane.commits, commit)
            depth -= sum(each <= commit and self.commits[each][LANE] == lane.id for each in self.repeats)
            commit = lane.origin
        return depth

    def delta(self, start: int, end: int) -> dict[Key, Record | None]:
        """The records at `end` of the keys that were written on the way from `start`."""
        left: dict[Key, Record | None] = {}
        entered: dict[Key, Record | None] = {}
        while start != end:
            # A parent is older than its child, so stepping back from the newer end meets at the fork.
            if start > end:
                for record in reversed(self.commits[start][CHANGES]):
                    left[record[KEY]] = record[PREVIOUS]
                start = self.commits[start][PARENT]
            else:
                for record in reversed(self.commits[end][CHANGES]):
                    entered.setdefault(record[KEY], record)
                end = self.commits[end][PARENT]
        return left | dict(reversed(entered.items()))

    def state_at(self, commit: int, known: State, known_at: int) -> State:
        """The whole state at `commit`, reached from a state that is at hand."""
        state = known.copy()
        for key, record in self.delta(known_at, commit).items():
            if record is None:
                state.pop(key, None)
            else:
                state[key] = record
        return state

    def created_at(self, key: Key, version: int) -> float:
        commit = self.versions[key][version][COMMIT]
        return self.commits[commit][TIME] if commit < len(self.commits) else time()


def overlay(delta: dict[Key, Record | None], rest: Lookup) -> Lookup:
    return lambda key: delta[key] if key in delta else rest(key)


def as_of(lookup: Lookup, commit: int) -> Lookup:
    """A state as it was at an earlier commit of its own line."""

    def earlier(key: Key) -> Record | None:
        record = lookup(key)
        while record is not None and record[COMMIT] > commit:
            record = record[PREVIOUS]
        return record

    return earlier
