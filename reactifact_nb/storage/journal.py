"""Writes each commit as one entry of the log, before it takes effect."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import count
from typing import Any, Final

from ..agents.effects import Emission
from ..agents.memory import CONTENTS, Contents
from ..code.traces import Cached, Trace
from ..engine.core import RULE, Engine, Rule
from ..engine.project import Project
from ..errors import StorageError
from ..history.commits import CommitRecord, Lane
from ..history.memory_budget import SMALLEST_DROPPED
from ..history.omitted import Omitted, result_digest
from ..history.records import (
    ABSENT,
    COMMIT,
    HOLD,
    KEY,
    PREVIOUS,
    RUN,
    VALUE,
    VERSION,
    Hold,
    Key,
    Record,
    RunLog,
)
from ..masking import SHORTEST, Masker, is_telling
from ..model.claims import Claim
from ..model.inputs import Input
from ..redaction import is_named_secret, masker, redact
from ..values.growing import Extended
from ..values.sealed import Sealed, Stored
from . import classes
from . import fact_codec as facts
from .dormant import Declared
from .log_file import LogFile
from .repeats import is_repeat, is_transient
from .value_codec import Encoder, Secret, Tree, Unstorable

LONGEST_INLINE: Final = 200
"""Longer text is written once, as an object, however many records hold it."""
_dumps = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode

Known = dict[int, tuple[int, Any, bool]]
"""By identity: an object's number in the file, the object, and whether it was written whole."""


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
        self.file.append(_dumps({"lane": [lane.id, lane.name, lane.origin, lane.follows, lane.deleted]}))

    def commit(self, number: int, commit: CommitRecord) -> bool:
        parent, lane, kind, time, records, step, source = commit
        entry = Entry(self, self.project.engines[lane])
        content: dict[str, Any] = {
            "commit": [number, parent, lane, kind, time, step, source],
            "records": list(map(entry.record, records)),
        }
        if cached := self.cache.unwritten.copy():
            content["cache"] = {key: entry.result(self.cache[key][0]) for key in cached}
            content["traces"] = {key: entry.trace(self.cache[key][1]) for key in cached}
        if entry.objects:
            content["objects"] = entry.objects
        if repeats := is_repeat(entry.engine, commit):
            self.file.defer(_dumps(content | {"repeat": True}), entry.arrow)
        else:
            self.file.append(_dumps(content), entry.arrow)
            self._undigested |= entry.left_out
        self.known.update(entry.known)
        del self.cache.unwritten[: len(cached)]
        return repeats

    def settle(self) -> None:
        """Leave the file complete. Hashing large results has waited for this, to keep a drag quick."""
        if self._undigested:
            with self.project.lock, suppress(StorageError):  # without digests they only get new versions
                if digests := dict(self._digests()):
                    self.file.append(_dumps({"digests": digests}))
                self._undigested.clear()
        self.file.settle()

    def _digests(self) -> Iterator[tuple[int, str]]:
        for box, name in self._undigested.items():
            showing = (engine for engine in self.project.engines.values() if engine.fact(name) is box)
            if not box.dropped and (engine := next(showing, None)) is not None:
                yield self.known[id(box)][0], result_digest(box, engine.rule(name).fingerprint)


class Entry:
    """One entry as it is put together. The journal learns of its objects only once it is on disk."""

    def __init__(self, journal: Journal, engine: Engine) -> None:
        self.journal, self.engine = journal, engine
        self.arrow = bytearray()
        self.objects: dict[int, Tree] = {}
        self.known: Known = {}
        self.left_out: dict[Sealed, str] = {}

    @cached_property
    def masker(self) -> Masker:
        return masker()

    def refuse_secrets(self, text: str) -> None:
        """Logs are written with their secrets hidden. Nothing else is altered: it is left out, or refused."""
        if len(text) >= SHORTEST and self.masker.finds(text):
            raise Secret

    def record(self, record: Record) -> Tree:
        key, value, hold, run = record[KEY], record[VALUE], record[HOLD], record[RUN]
        if record[PREVIOUS] is None and self.masker.finds(str(key)):
            raise _refusal(key, Secret())
        if type(value) is float and value - value == 0:
            tree: Tree = value
        else:
            try:
                tree = self._artifact(key, record) if isinstance(key, str) else self._fact(record)
            except Unstorable as reason:
                raise _refusal(key, reason) from None
        if hold is not None:
            hold = self._hold(hold, value)
        return [key, tree, record[VERSION], hold, self._run(run) if isinstance(run, RunLog) else run]

    def _artifact(self, name: str, record: Record) -> Tree:
        if (value := record[VALUE]) is None:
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
        tree = self.optional(value) if self._is_worth_storing(name, value) else self._omitted(value)
        if (known := self.find(value)) and not known[2]:
            self.left_out[value] = name
        return tree

    def _is_on_file(self, record: Record) -> bool:
        versions, version = self.engine.history.versions[record[KEY]], record[VERSION]
        return (
            version is not None and version < len(versions) and versions[version][COMMIT] < self.engine.number
        )

    def _is_worth_storing(self, name: str, result: Sealed) -> bool:
        if self.is_transient(name):
            return False
        options = getattr(self.engine.fact((RULE, name)), "options", None)
        if options is None or options.cache or options.costly:
            return True
        return self.find(result) is None and not result.dropped and result.nbytes < SMALLEST_DROPPED

    def is_transient(self, name: str) -> bool:
        return is_transient(self.engine, name)

    def _fact(self, record: Record) -> Tree:
        key, value = record[KEY], record[VALUE]
        if isinstance(value, Contents) and self.is_transient(key[1]):
            return None
        if isinstance(value, Rule) and value.code is not None:
            self.journal.declared[key[1], value.fingerprint] = value
        elif isinstance(value, Input) and getattr(table := self.engine.fact(key[1]), "stored_as", None):
            self.add(table, facts.parts(self, table))  # a declaration may give the same table a new source
        if isinstance(value, Claim):
            return ["claim", value.lane, value.fields, self.value(value.pieces)]
        if type(value) is tuple:
            return ["plain", *self.encoded(value)]
        if isinstance(value, Trace):
            return self.trace(value)
        if isinstance(value, Sealed):
            return self.shared(value, lambda: ["overrides", facts.overrides(self, value)])
        if isinstance(value, Rule | tuple):
            return self.shared(value, lambda: facts.describe(self, key, value))
        return self.value(value)

    def _hold(self, hold: Hold, value: Any) -> Tree:
        if hold is ABSENT:
            return "absent"
        error = None if hold.error is None else [type(hold.error).__name__, _text_of(hold.error)]
        # A failure is tried again after reopening, as is a run whose output could not be stored.
        reusable = hold.last is not None and hold.last.error is None
        if reusable and isinstance(value, Emission):
            reusable = (known := self.find(value)) is not None and known[2]
        return [hold.status.value, hold.origin, error, hold.last.basis if hold.last and reusable else None]

    def _run(self, log: RunLog) -> Tree:
        if not (log.printed or log.attempts or log.notes or log.background):
            return log.seconds
        printed, attempts, noted = redact((log.printed, log.attempts, log.notes.copy()))
        notes = []
        for name, note in noted.items():
            try:
                names, tree = self.encoded(note)
            except Unstorable:
                continue
            notes += [] if names else [name, tree]
        return [log.seconds, printed, attempts, ["dict", *notes], log.background]

    def trace(self, trace: Trace | None) -> Tree:
        return None if trace is None else self.shared(trace, lambda: facts.describe(self, (), trace))

    def result(self, result: Any) -> Tree:
        """A cached result, or an omitted value if it cannot be used again."""
        if not isinstance(result, Emission):
            return self.optional(result)
        try:
            reference = self.shared(result, lambda: facts.describe(self, (), result))
        except Unstorable:
            return ["omitted", []]
        return reference if (known := self.find(result)) and known[2] else ["omitted", []]

    def find(self, thing: Any) -> tuple[int, Any, bool] | None:
        return self.known.get(id(thing)) or self.journal.known.get(id(thing))

    def add(self, thing: Any, tree: Tree, whole: bool = True) -> Tree:
        """Write an object. One that the file has already is replaced."""
        known = self.find(thing)
        number = next(self.journal.numbers) if known is None else known[0]
        self.objects[number] = tree
        self.known[id(thing)] = (number, thing, whole)
        return ["object", number]

    def shared(self, thing: Any, describe: Callable[[], Tree]) -> Tree:
        """A reference to an object, which is written the first time."""
        if (known := self.find(thing)) is not None:
            return ["object", known[0]]
        tree = describe()
        self.refuse_secrets(_dumps(tree))  # in a unit, a link or the name of something read
        return self.add(thing, tree, facts.is_whole(tree))

    def encoded(self, value: Any) -> tuple[list[classes.ClassName], Tree]:
        encoder, size = Encoder(self.journal.file.head[0] + 1, self.arrow), len(self.arrow)
        try:
            tree = encoder.encode(value)
            self.refuse_secrets("\n".join(encoder.texts))
        except Unstorable:
            del self.arrow[size:]
            raise
        return list(map(classes.name_of, encoder.classes)), tree

    def value(self, stored: Stored) -> Tree:
        """A value that must be kept, or `Unstorable`."""
        if not isinstance(stored, Sealed):
            if isinstance(stored, str | bytes) and len(stored) > LONGEST_INLINE:
                return self.shared(stored, lambda: ["text", self.encoded(stored)[1]])
            return self.encoded(stored)[1]
        if (known := self.find(stored)) is not None and known[2]:
            return ["object", known[0]]
        if stored.dropped:
            raise Unstorable("a value that is no longer available")
        if isinstance(stored, Extended) and (start := self.find(stored.start)) and start[2]:
            return self.add(stored, ["extended", ["object", start[0]], self.value(stored.added)])
        if getattr(stored, "stored_as", None):
            return self.add(stored, facts.parts(self, stored))
        return self.add(stored, ["value", stored.kinds, *self.encoded(stored.peek())])

    def optional(self, stored: Stored) -> Tree:
        """A value that is kept if it can be, since it can be computed again."""
        try:
            return self.value(stored)
        except Unstorable:
            return self._omitted(stored) if isinstance(stored, Sealed) else ["omitted", []]

    def _omitted(self, box: Sealed) -> Tree:
        if (known := self.find(box)) is not None:
            return ["object", known[0]]
        digest = box.digest if isinstance(box, Omitted) else None
        return self.add(box, ["omitted", box.kinds, digest], whole=False)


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
