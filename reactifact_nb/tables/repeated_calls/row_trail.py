"""The steps that led to a table's present rows, along which a row can be followed."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ...history.commits import FOLLOW, MERGE, History
from ...history.snapshots import Entry
from ...values.sealed import same_stored
from ..frames.frame_diff import comparable
from ..frames.frame_merge import rows_moved
from ..frames.patch import Patch, place_before
from ..frames.row_keys import find_row, goes_by_position, row_id
from ..versions.version import Version


class Step(NamedTuple):
    commit: int
    before: Version
    after: Version
    patch: Patch | None
    """None where the table was replaced or merged."""


class Place(NamedTuple):
    """Where a row is or, with no position, the commit in which it went or came."""

    position: int | None
    commit: int | None = None


class Trail:
    """What was undone is not on it, and it begins where numbered rows could last be told apart."""

    def __init__(self, history: History, name: str) -> None:
        self._history, self._name = history, name
        self._steps: list[Step] = []
        self._versions: dict[int, int] = {}
        """For each version on the trail, how many steps lead to it."""
        self._shifts: list[int] = []
        """The steps that may move rows. Most only set cells or append."""

    def catch_up(self, version: int) -> None:
        """Make `version` the end."""
        new: list[tuple[int, Step]] = []
        while version not in self._versions:
            record = self._history.version(self._name, version)
            if (step := self._step_to(record)) is None or (
                earlier := record.previous and record.previous.version
            ) is None:
                self._versions = {version: 0}
            else:
                new.append((version, step))
                version = earlier
        kept = self._versions[version]
        while len(self._versions) > kept + 1:
            self._versions.popitem()
        del self._steps[kept:], self._shifts[bisect_left(self._shifts, kept) :]
        for version, step in reversed(new):
            if step.patch is None or step.patch.dropped:
                self._shifts.append(len(self._steps))
            self._steps.append(step)
            self._versions[version] = len(self._steps)

    def _step_to(self, record: Entry) -> Step | None:
        before, after = record.previous and record.previous.value, record.value
        if not (isinstance(before, Version) and isinstance(after, Version)):
            return None
        if after.parent is not None and same_stored(after.parent, before):
            return Step(record.commit, before, after, after.patch)
        has_merged = self._history.commits[record.commit].kind in (FOLLOW, MERGE)
        return Step(record.commit, before, after, None) if _keeps_rows(before, after, has_merged) else None

    def __contains__(self, version: int) -> bool:
        return version in self._versions

    def commit_after(self, version: int) -> int | None:
        """The commit that went on from a version, if that is on the trail and not its end."""
        at = self._versions.get(version, len(self._steps))
        return self._steps[at].commit if at < len(self._steps) else None

    def patches_before(self, commit: int) -> Iterator[tuple[int, Step, Patch]]:
        """Yield the edits up to a commit, oldest first, each with the version that it went on from."""
        for version, step in zip(self._versions, self._steps, strict=False):
            if step.commit >= commit:
                return
            if step.patch is not None:
                yield version, step, step.patch

    def follow(self, version: int, position: int) -> Place:
        """Return what has become of a row of an earlier version, or of one that was appended to it."""
        for at in self._shifts[bisect_left(self._shifts, self._versions[version]) :]:
            step = self._steps[at]
            if step.patch is None:
                moved = _counterpart(step.before, position, step.after)
            else:
                moved = step.patch.place_of(position)
            if moved is None:
                return Place(None, step.commit)
            position = moved
        return Place(position)

    def appended_since(self, version: int) -> Iterator[tuple[int, int, range]]:
        """Yield each later edit that appended rows: its commit, the version before it, and where."""
        steps = zip(self._versions, self._steps, strict=False)
        for earlier, step in islice(steps, self._versions[version], None):
            if step.patch is not None and step.patch.added:
                start = step.before.shape[0]
                yield step.commit, earlier, range(start, start + len(step.patch.added))

    def added_in(self, position: int) -> int | None:
        """Return the commit that added a present row, if it is on the trail."""
        for step in self._steps[::-1]:
            if step.patch is None:
                if (earlier := _counterpart(step.after, position, step.before)) is None:
                    return step.commit
                position = earlier
                continue
            position = place_before(step.patch.dropped, position)
            if step.patch.added and position >= step.before.shape[0]:
                return step.commit
        return None


def _keeps_rows(before: Version, after: Version, has_merged: bool) -> bool:
    """Tell whether the rows of `before` can be found in `after`, which is no patch of it."""
    old, new, key = before.peek(), after.peek(), after.schema.key
    if after.source is after or not comparable(key, old, new):
        return False
    has_named_rows = not (goes_by_position(old, key) and goes_by_position(new, key))
    if has_named_rows or has_merged or after.source is not before.source:
        return True
    return len(old) == len(new) and not rows_moved(old, new)


def _counterpart(version: Version, position: int, other: Version) -> int | None:
    frame, key = version.peek(), other.schema.key
    if position >= len(frame) or not set(key) <= set(frame.columns):
        return None
    return find_row(other.peek(), key, row_id(frame, key, position))
