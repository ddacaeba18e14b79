"""The view of one artifact that users get."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import Any, Generic, TypeVar, cast

from ..errors import brief
from ..history.commits import History
from ..history.records import Status, status_of
from ..history.snapshots import Entry
from ..values.sealed import Sealed, Stored, is_dropped

T = TypeVar("T")


class Artifact(Generic[T]):
    """An artifact at one moment. Unless `status` is fresh, `data` is its last good value, or None.

    >>> wb = Workbench()
    >>> wb.input("hours", 10)
    >>> wb["hours"] = 12
    >>> wb.artifact("hours")
    Artifact('hours', v1, fresh, 12)
    """

    def __init__(self, record: Entry, history: History) -> None:
        self._record = record
        self._history = history
        self._data: Any = None

    @property
    def id(self) -> str:
        return cast(str, self._record.key)

    @property
    def stored(self) -> Stored:
        return self._record.value

    @property
    def data(self) -> T:
        """A copy of the value, made once."""
        if self._data is None:
            stored = self._record.value
            self._data = (None if stored.dropped else stored.open()) if isinstance(stored, Sealed) else stored
        return self._data  # type: ignore[no-any-return]

    @property
    def version(self) -> int | None:
        """None until it has had a value."""
        return self._record.version

    @property
    def created_at(self) -> datetime | None:
        """When this version was made."""
        if self.version is None:
            return None
        return datetime.fromtimestamp(self._history.created_at(self.id, self.version), UTC)

    @property
    def status(self) -> Status:
        return Status.STALE if is_dropped(self._record.value) else status_of(self._record.hold)

    @property
    def error(self) -> BaseException | None:
        hold = self._record.hold
        return None if hold is None else hold.error

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Artifact):
            return NotImplemented
        mine, theirs = ((a._history, a.id, a.version, a.status) for a in (self, other))
        return mine == theirs

    def __hash__(self) -> int:
        return hash((self.id, self.version))

    def __repr__(self) -> str:
        version = "" if self.version is None else f"v{self.version}, "
        return f"Artifact({self.id!r}, {version}{self.status}, {brief(self.error or self.data)})"


def id_of(artifact: Artifact[T] | str) -> str:
    return artifact.id if isinstance(artifact, Artifact) else artifact
