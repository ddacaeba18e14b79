"""The commits of all branches, and every version of every artifact. Nothing is ever removed."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from time import time
from typing import Final, NamedTuple, Protocol

from ..errors import UnknownArtifact
from ..values.sealed import Sealed
from .records import COMMIT, KEY, PREVIOUS, VERSION, Key, Record
from .snapshots import Entry, Snapshot, entry_of

# A plain tuple, for the reason that a record is one. A commit's id is its position in the history.
CommitRecord = tuple[int, int, str, float, tuple[Record, ...], str | None, int | None]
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


class Commit(NamedTuple):
    """A commit's record, with names for its parts."""

    parent: int
    lane: int
    kind: str
    time: float
    records: tuple[Record, ...]
    step: str | None
    source: int | None

    @property
    def changes(self) -> list[Entry]:
        return list(map(Entry, self.records))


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

    def commit(self, number: int, commit: CommitRecord) -> bool:
        """Returns whether it is a repeat."""

    def lane(self, lane: Lane) -> None: ...


class Commits(Sequence[Commit]):
    def __init__(self, records: list[CommitRecord]) -> None:
        self._records = records

    def __getitem__(self, number: int) -> Commit:  # type: ignore[override]
        return Commit._make(self._records[number])

    def __len__(self) -> int:
        return len(self._records)

    def since(self, number: int) -> list[Commit]:
        return list(map(Commit._make, self._records[number:]))


class History:
    def __init__(self) -> None:
        self.records: list[CommitRecord] = [(-1, 0, START, time(), (), None, None)]
        self.commits = Commits(self.records)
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

    def version(self, key: Key, number: int) -> Entry:
        """The entry that first held a version."""
        return Entry(self.versions[key][number])

    def version_count(self, key: Key) -> int:
        return len(self.versions.get(key, ()))

    def scratch(self) -> History:
        """A copy that can grow without touching this one."""
        copy = History()
        copy.records[:] = self.records
        copy.lanes = self.lanes.copy()
        copy.versions.update((key, records.copy()) for key, records in self.versions.items())
        return copy

    def excerpt(self, states: Iterable[Snapshot]) -> History:
        """A history that numbers commits and versions on from this one, and holds only those of `states`."""
        bare = History()
        bare.records *= len(self.records)
        nothing = Sealed(None)
        nothing.drop()
        gone = Entry.unrecorded("", nothing, None).record
        for record in (record for state in states for record in state.records.values()):
            if (version := record[VERSION]) is not None:
                versions = bare.versions[record[KEY]]
                versions += [gone] * (self.version_count(record[KEY]) - len(versions))
                versions[version] = record
        return bare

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
        repeats, count = self.repeats, len(self.records) - len(self.repeats)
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
            commit = self.records[commit][PARENT]

    def depth(self, commit: int) -> int:
        """How many commits lead to this one, without repeats."""
        depth = 0
        while commit:
            lane = self.lanes[self.records[commit][LANE]]
            depth += bisect_right(lane.commits, commit)
            depth -= sum(each <= commit and self.records[each][LANE] == lane.id for each in self.repeats)
            commit = lane.origin
        return depth

    def delta(self, start: int, end: int) -> dict[Key, Entry | None]:
        """The entries at `end` of the keys that were written on the way from `start`."""
        return {key: entry_of(record) for key, record in self._delta(start, end).items()}

    def _delta(self, start: int, end: int) -> dict[Key, Record | None]:
        left: dict[Key, Record | None] = {}
        entered: dict[Key, Record | None] = {}
        while start != end:
            # A parent is older than its child, so stepping back from the newer end meets at the fork.
            if start > end:
                for record in reversed(self.records[start][CHANGES]):
                    left[record[KEY]] = record[PREVIOUS]
                start = self.records[start][PARENT]
            else:
                for record in reversed(self.records[end][CHANGES]):
                    entered.setdefault(record[KEY], record)
                end = self.records[end][PARENT]
        return left | dict(reversed(entered.items()))

    def state_at(self, commit: int, known: Snapshot, known_at: int) -> Snapshot:
        """The whole state at `commit`, reached from a state that is at hand."""
        state = known.records.copy()
        for key, record in self._delta(known_at, commit).items():
            if record is None:
                state.pop(key, None)
            else:
                state[key] = record
        return Snapshot(state)

    def created_at(self, key: Key, version: int) -> float:
        commit = self.versions[key][version][COMMIT]
        return self.records[commit][TIME] if commit < len(self.records) else time()
