"""What a result depends on besides its basis, and whether that is still as it was.

A fingerprint covers the code that can be seen when a task is declared. A *trace* covers the rest: installed
libraries, the code inside the values read, how often the task was told to run again, and the files touched.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any, Final

from ..history.records import Key
from ..values.digests import Found, digest, hash_text
from ..values.libraries import Library, package_of
from ..values.places import MISSING, Place, Touch, Touched, content_hash
from ..values.sealed import Sealed, Stored, peeked
from ..values.shapes import Shape, is_users, shape_of
from .arithmetic import chosen_arithmetic, setting_of
from .fingerprints import Code
from .mentioned_files import files_named, files_resembling
from .variables import Variable

RERUNS: Final = "reruns"  # see `rerun_keys`: how often it was told to run again
TRACE: Final = "trace"  # (TRACE, id), or TRACE and a run's key: the trace of the last finished run
_KERNEL: Final = os.urandom(8).hex()
_CHANGED_MEANWHILE: Final = "changed while it was read"


def trace_key(key: Key) -> tuple[str, ...]:
    return (TRACE, key) if isinstance(key, str) else (TRACE, *key)


def traced_key(key: tuple[str, ...]) -> Key:
    return key[1] if len(key) == 2 else key[1:]


def rerun_keys(key: Key) -> list[tuple[str, ...]]:
    """Where a node's reruns are counted: as itself and, for a run, as its whole agent."""
    return [(RERUNS, key)] if isinstance(key, str) else [(RERUNS, *key), (RERUNS, *key[:2])]


@dataclass(frozen=True)
class Trace:
    code: str = ""
    """The digest of the run's `Surroundings`."""
    files: Mapping[Place, str] = field(default_factory=dict)
    """The hash of each file, folder and database, as it was read."""
    doubts: tuple[int, ...] | None = field(default=None, compare=False)
    """How often a cell has used each of its connections, and so may have changed what is behind them.

    The counts end with the kernel, so a stored trace has none.
    """

    def changed_files(self) -> list[str]:
        return [place[1] for place, hashed in self.files.items() if content_hash(place) != hashed]


NO_TRACE: Final = Trace(doubts=())

Cached = tuple[Any, Trace | None]
"""A result of a task with `cache=True`, and its trace."""


class Surroundings:
    """All that a run would depend on now, apart from its basis and the files that it turns out to open."""

    def __init__(self, code: Code, values: list[Stored], reruns: int = 0, costly: bool = False) -> None:
        held = _code_held(values)
        self._made_from = (code, held, reruns, outside_changes())
        texts = list(_texts_in(values)) if code.takes_names else []
        self.own = Code(code.subject, code.settings, texts=texts) if texts else code
        """The task's code, with the variables and files that the values name."""
        self.codes = [self.own, *map(Code, filter(is_users, held))]
        """Holding these keeps their variables tracked."""
        packages = {package_of(thing) for thing in held if not is_users(thing)}
        packages = packages.union(*(each.reach.packages for each in self.codes))
        prints = [each.fingerprint for each in self.codes if each.fingerprint != code.fingerprint]
        parts = [*prints, *Library.digests(packages), *([reruns] if reruns else [])]
        self.arithmetic = chosen_arithmetic()
        if self.arithmetic and _may_use_decimals(packages, values, costly):
            parts.append(setting_of(self.arithmetic))
        else:
            self.arithmetic = None
        self.digest = hash_text(repr(parts)) if parts else ""
        self.was_rerun, self._costly = bool(reruns), costly
        # What is behind a connection cannot be seen, which is no reason to repeat a costly run.
        self.doubts = () if costly else tuple(v.doubts for each in self.codes for v in each.connections)
        self._memos = [variable.doubts for variable in self.own.written]
        self.places = [place for each in self.codes for place in files_named(each)]
        self._without_files = Trace(self.digest, {}, self.doubts) if self.digest or self.doubts else NO_TRACE
        self.follows_values = code.takes_names and any(isinstance(value, str | Sealed) for value in values)

    def still_are(self, code: Code, values: list[Stored], reruns: int) -> bool:
        """Whether making them again would give the same."""
        same_start = self._made_from == (code, _code_held(values), reruns, outside_changes())
        return same_start and not code.takes_names

    @property
    def predate_a_change(self) -> bool:
        return self._made_from[-1] != outside_changes()

    @property
    def need_a_look_each_run(self) -> bool:
        return self.follows_values or bool(self.places or self.arithmetic)

    def vouch_for(self, trace: Trace | None, trusted: bool = False) -> bool:
        """Whether a result with this trace still holds. A `trusted` one needs none, as a costly one."""
        if trace is None:
            # It needed none when it was made, or it stems from a file that has no traces.
            return ((self._costly or trusted) and not self.was_rerun) or not (self.digest or self.doubts)
        same_code = trace.code in (self.digest, self._digest_with_memos)
        return same_code and trace.doubts in (None, self.doubts) and not trace.changed_files()

    @property
    def _digest_with_memos(self) -> str:
        """Holds only until the user resets a variable that runs write to, or the kernel ends."""
        return f"{self.digest} {_KERNEL} {self._memos}"

    def forget_memos(self) -> None:
        for code in self.codes:
            code.forget()

    def before_run(self) -> Touched | None:
        """The start of a run's `touched`."""
        return {place: Touch(content_hash(place), surely_read=False) for place in self.places} or None

    def trace(self, touched: Touched, last: Trace | None) -> Trace:
        """The trace of a run that has just ended."""
        trace = self._trace_of_files(touched, last)
        # A run that no longer opens a file may have kept its content, as in `if name not in LOADED:`.
        if self._memos and last and (last.files.keys() - trace.files or last.code == self._digest_with_memos):
            return replace(trace, code=self._digest_with_memos)
        return trace

    def _trace_of_files(self, touched: Touched, last: Trace | None) -> Trace:
        """What a run wrote itself is no input of its."""
        if not (touched or self.own.reads_unseen):
            return self._without_files
        files = {place: content_hash(place) for place in files_resembling(self.own, touched)}
        for place, touch in touched.items():
            if touch is None:
                continue
            now = content_hash(place)
            if now == touch.hashed:
                files[place] = now
            elif touch.surely_read and now != MISSING:
                # If that happens twice in a row, it is the run's own doing.
                again = last is not None and last.files.get(place) == _CHANGED_MEANWHILE
                files[place] = now if again else _CHANGED_MEANWHILE
        return Trace(self.digest, files, self.doubts)

    def confirmed(self, trace: Trace | None) -> Trace:
        """A trace that it has vouched for, as this kernel keeps it."""
        files = {place: content_hash(place) for place in self.places} if trace is None else trace.files
        return Trace(self.digest if trace is None else trace.code, files, self.doubts)


def outside_changes() -> int:
    """Rises whenever a variable has changed, or a library was loaded again."""
    return Variable.changes + Library.changes


def _may_use_decimals(packages: set[str], values: list[Stored], costly: bool) -> bool:
    holders = Decimal if costly else Decimal | Sealed
    return "decimal" in packages or any(isinstance(value, holders) for value in values)


def _code_held(values: list[Stored]) -> list[Any]:
    return list({each: None for value in values if isinstance(value, Sealed) for each in value.held_code()})


def _texts_in(values: Iterable[Stored]) -> Iterator[str]:
    for value in map(peeked, values):
        if shape_of(type(value)) not in (Shape.FRAME, Shape.ARRAY, Shape.OPAQUE):
            digest(value, found := Found())
            yield from found.texts
