"""Typed, read-only views of records and states."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Generic, TypeAlias, TypeVar, cast, final, overload

from .records import (
    ABSENT,
    COMMIT,
    HOLD,
    KEY,
    PREVIOUS,
    RUN,
    UNNUMBERED,
    VALUE,
    VERSION,
    Hold,
    Key,
    Record,
    Records,
    RunLog,
)

T = TypeVar("T")


class FactKind(str, Generic[T]):
    """The first part of a fact's key. It tells the type checker that the fact is a `T`."""


FactKey: TypeAlias = tuple[FactKind[T], *tuple[str, ...]]


def fact_kind(name: str) -> FactKind[Any]:
    """At run time a kind is plain text, as it is in a stored file."""
    return cast("FactKind[Any]", name)


@final
class Entry:
    """A record, with names for its parts. Two are equal if they show the very same record."""

    __slots__ = ("record",)

    def __init__(self, record: Record) -> None:
        self.record = record

    @classmethod
    def unrecorded(cls, key: Key, value: Any, version: int | None = UNNUMBERED) -> Entry:
        """An entry for a value that no commit holds yet."""
        return cls((key, value, version, None, None, None, -1))

    @property
    def key(self) -> Key:
        return self.record[KEY]

    @property
    def value(self) -> Any:
        """The last good value, also while there is a hold."""
        return self.record[VALUE]

    @property
    def version(self) -> int | None:
        """None for a fact, and while there is no value."""
        return self.record[VERSION]

    @property
    def hold(self) -> Hold | None:
        """None when it is fresh."""
        return self.record[HOLD]

    @property
    def previous(self) -> Entry | None:
        return entry_of(self.record[PREVIOUS])

    @property
    def run(self) -> RunLog | None:
        """The run that made it, if anything was invoked."""
        run = self.record[RUN]
        return RunLog(run) if isinstance(run, int | float) else run

    @property
    def commit(self) -> int:
        return self.record[COMMIT]

    def as_of(self, commit: int) -> Entry | None:
        """What stood under its key at an earlier commit of its own line."""
        entry: Entry | None = self
        while entry is not None and entry.commit > commit:
            entry = entry.previous
        return entry

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Entry) and self.record is other.record

    def __hash__(self) -> int:
        return id(self.record)


Lookup = Callable[[Key], Entry | None]
"""Any state, past or present, as a function. `Snapshot.get` is one."""


class Snapshot(Mapping[Key, Entry]):
    """A whole state. That of a branch moves on with it, so it is read under the lock, or `frozen`."""

    def __init__(self, records: Records | None = None) -> None:
        self.records = {} if records is None else records

    def get(self, key: Key) -> Entry | None:  # type: ignore[override]
        record = self.records.get(key)
        return None if record is None else Entry(record)

    def __getitem__(self, key: Key) -> Entry:
        return Entry(self.records[key])

    def __contains__(self, key: object) -> bool:
        return key in self.records

    def __iter__(self) -> Iterator[Key]:
        return iter(self.records)

    def __len__(self) -> int:
        return len(self.records)

    def frozen(self) -> Snapshot:
        return Snapshot(self.records.copy())

    def without_past(self, keep: Callable[[Key], bool]) -> Snapshot:
        """Some of it, without the earlier records that hang on each."""
        kept = (record for key, record in self.records.items() if keep(key))
        return Snapshot({r[KEY]: (r[KEY], r[VALUE], r[VERSION], r[HOLD], None, None, 0) for r in kept})

    def artifact_names(self) -> list[str]:
        return [
            key for key, record in self.records.items() if isinstance(key, str) and record[HOLD] is not ABSENT
        ]


def entry_of(record: Record | None) -> Entry | None:
    return None if record is None else Entry(record)


def exists(entry: Entry | None) -> bool:
    return entry is not None and entry.hold is not ABSENT


@overload
def fact(lookup: Lookup, key: FactKey[T]) -> T | None: ...
@overload
def fact(lookup: Lookup, key: Key) -> Any: ...
def fact(lookup: Lookup, key: Key) -> Any:
    """The value under `key`, or None."""
    entry = lookup(key)
    return None if entry is None else entry.value


def overlay(changes: Mapping[Key, Entry | None], rest: Lookup) -> Lookup:
    return lambda key: changes[key] if key in changes else rest(key)


def as_of(lookup: Lookup, commit: int) -> Lookup:
    """A state as it was at an earlier commit of its own line."""
    return lambda key: (entry := lookup(key)) and entry.as_of(commit)
