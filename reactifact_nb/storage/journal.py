"""Writes each commit as one entry of the log, before it takes effect."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import Any

from ..agents.effects import Emission
from ..agents.memory import CONTENTS, Contents
from ..code.traces import Cached
from ..engine.core import RULE, Engine, Rule
from ..engine.project import Project
from ..errors import StorageError
from ..history.commits import Commit, CommitRecord, Lane
from ..history.memory_budget import SMALLEST_DROPPED
from ..history.omitted import result_digest
from ..history.records import ABSENT, Hold, Key, RunLog
from ..history.snapshots import Entry
from ..masking import is_telling
from ..model.inputs import Input
from ..redaction import is_named_secret, masker, redact
from ..values.sealed import Sealed
from .dormant import Declared
from .fact_codec import write_fact
from .forms import Secret, Tree, Unstorable
from .log_file import LogFile
from .object_writer import LONGEST_INLINE, Known, ObjectWriter, dumps
from .own_kinds import stored_kind
from .repeats import is_repeat, is_transient


class Cache(dict[str, Cached]):
    """Results of `cache=True` tasks. New ones go into the file with the next commit."""

    def __init__(self) -> None:
        self.unwritten: list[str] = []

    def __setitem__(self, key: str, result: Cached) -> None:
        super().__setitem__(key, result)
        self.unwritten.append(key)


class Journal:
    def __init__(
        self, file: LogFile, project: Project[Engine], known: Known, declared: Declared, cache: Cache
    ) -> None:
        self.file, self.project, self.known, self.declared, self.cache = file, project, known, declared, cache
        self._undigested: dict[Sealed, str] = {}
        """Results that were left out since the last `settle`, each with its artifact's name."""
        self.numbers = count(1 + max((number for number, _, _ in known.values()), default=0))

    def lane(self, lane: Lane) -> None:
        if masker().finds(lane.name):
            raise _refusal(lane.name, Secret())
        self.file.append(dumps({"lane": [lane.id, lane.name, lane.origin, lane.follows, lane.deleted]}))

    def commit(self, number: int, commit: CommitRecord) -> bool:
        made = Commit._make(commit)
        entry = LogEntry(self, self.project.engines[made.lane])
        content: dict[str, Any] = {
            "commit": [number, made.parent, made.lane, made.kind, made.time, made.step, made.source],
            "records": list(map(entry.record, made.changes)),
        }
        if cached := self.cache.unwritten.copy():
            content["cache"] = {key: entry.result(self.cache[key][0]) for key in cached}
            content["traces"] = {key: write_fact(entry, (), self.cache[key][1]) for key in cached}
        if entry.objects:
            content["objects"] = entry.objects
        if repeats := is_repeat(entry.engine, made):
            self.file.defer(dumps(content | {"repeat": True}), entry.arrow)
        else:
            self.file.append(dumps(content), entry.arrow)
            self._undigested |= entry.left_out
        self.known.update(entry.known)
        del self.cache.unwritten[: len(cached)]
        return repeats

    def settle(self) -> None:
        """Leave the file complete. Hashing large results has waited for this, to keep a drag quick."""
        if self._undigested:
            with self.project.lock, suppress(StorageError):  # without digests they only get new versions
                if digests := dict(self._digests()):
                    self.file.append(dumps({"digests": digests}))
                self._undigested.clear()
        self.file.settle()

    def _digests(self) -> Iterator[tuple[int, str]]:
        for box, name in self._undigested.items():
            showing = (engine for engine in self.project.engines.values() if engine.fact(name) is box)
            if not box.dropped and (engine := next(showing, None)) is not None:
                yield self.known[id(box)][0], result_digest(box, engine.rule(name).fingerprint)


class LogEntry(ObjectWriter):
    """The records of one commit, as they are put together."""

    def __init__(self, journal: Journal, engine: Engine) -> None:
        super().__init__(journal.file, engine, journal.known, journal.numbers)
        self._declared = journal.declared
        self.left_out: dict[Sealed, str] = {}

    def record(self, record: Entry) -> Tree:
        key, value = record.key, record.value
        if record.previous is None and self.masker.finds(str(key)):
            raise _refusal(key, Secret())
        if type(value) is float and value - value == 0:
            tree: Tree = value
        else:
            try:
                tree = self._artifact(key, record) if isinstance(key, str) else self._fact(record)
            except Unstorable as reason:
                raise _refusal(key, reason) from None
        hold, run = record.hold and self._hold(record.hold, value), record.run and self._run(record.run)
        return [key, tree, record.version, hold, run]

    def _artifact(self, name: str, record: Entry) -> Tree:
        if (value := record.value) is None:
            return None
        if isinstance(self.engine.fact((RULE, name)), Input):
            # What the file has already stays usable, even if it has turned out to be a secret since.
            if type(value) is str and len(value) <= LONGEST_INLINE and self._is_on_file(record):
                return value
            if is_named_secret(name, value) and is_telling(value):
                raise Secret
            return self.value(value)
        if not isinstance(value, Sealed):
            try:
                return self.value(value)
            except Unstorable:
                return ["omitted", [], result_digest(value, self.engine.rule(name).fingerprint)]
        tree = self.optional(value) if self._is_worth_storing(name, value) else self.omitted(value)
        if not self.has_whole(value):
            self.left_out[value] = name
        return tree

    def _is_on_file(self, record: Entry) -> bool:
        history, version = self.engine.history, record.version
        if version is None or version >= history.version_count(record.key):
            return False
        return history.version(record.key, version).commit < self.engine.number

    def _is_worth_storing(self, name: str, result: Sealed) -> bool:
        if is_transient(self.engine, name):
            return False
        options = getattr(self.engine.fact((RULE, name)), "options", None)
        if options is None or options.cache or options.costly:
            return True
        return self.find(result) is None and not result.dropped and result.nbytes < SMALLEST_DROPPED

    def _fact(self, record: Entry) -> Tree:
        key, value = record.key, record.value
        if isinstance(value, Contents) and is_transient(self.engine, key[1]):
            return None
        if isinstance(value, Rule) and value.code is not None:
            self._declared[key[1], value.fingerprint] = value
        elif isinstance(value, Input) and stored_kind(table := self.engine.fact(key[1])):
            self.add(table, self.parts(table))  # a declaration may give the same table a new source
        return write_fact(self, key, value)

    def _hold(self, hold: Hold, value: Any) -> Tree:
        if hold is ABSENT:
            return "absent"
        error = None if hold.error is None else [type(hold.error).__name__, _text_of(hold.error)]
        # A failure is tried again after reopening, as is a run whose output could not be stored.
        reusable = hold.last is not None and hold.last.error is None
        if reusable and isinstance(value, Emission):
            reusable = self.has_whole(value)
        return [hold.status.value, hold.origin, error, hold.last.basis if hold.last and reusable else None]

    def _run(self, log: RunLog) -> Tree:
        if not (log.printed or log.attempts or log.notes or log.background):
            return log.seconds
        printed, attempts, noted = redact((log.printed, log.attempts, log.notes.copy()))
        notes = []
        for name, note in noted.items():
            with suppress(Unstorable):
                names, tree = self.encoded(note)
                notes += [] if names else [name, tree]
        return [log.seconds, printed, attempts, ["dict", *notes], log.background]

    def result(self, result: Any) -> Tree:
        """A cached result, or an omitted value if it cannot be used again."""
        if not isinstance(result, Emission):
            return self.optional(result)
        with suppress(Unstorable):
            reference = write_fact(self, (), result)
            if self.has_whole(result):
                return reference
        return self.omitted(result)


def _text_of(error: BaseException) -> str:
    try:
        return redact(str(error))
    except Exception:
        return ""


def _refusal(key: Key, reason: Unstorable) -> StorageError:
    name = masker().data(key if isinstance(key, str) else key[1])
    label = "The scenario's overrides" if key[0] == "overrides" else repr(name)
    cure = "Use numbers, text, dates, containers, pydantic models, dataclasses, enums, arrays or frames."
    if isinstance(reason, Secret):
        cure = (
            "Secrets are never written to a file: keep a key, or an address with a password or a token, "
            "in a global or an environment variable."
        )
    elif key[0] == CONTENTS:
        cure += " Or declare the memory with stored=False."
    return StorageError(f"{label} cannot be stored, because of {reason}. Nothing was changed. {cure}")
