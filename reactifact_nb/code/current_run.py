"""Knows which run the current code belongs to, and attaches what it prints to that run."""

from __future__ import annotations

import sys
import threading
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TextIO

from ..history.records import Key, RunLog

if TYPE_CHECKING:
    from ..engine.core import Engine
    from ..engine.project import Project

MAX_PRINTED = 10_000
"""The characters kept of each run's output, counted from the end."""


@dataclass(slots=True)
class Invocation:
    """A run in progress."""

    engine: Engine
    project: Project
    key: Key
    name: str
    log: RunLog
    scratch: dict[str, Any] = field(default_factory=dict)
    """What upper layers keep for the length of the run."""

    def note(self, **notes: Any) -> None:
        """Report JSON values about this run, such as tokens used. A panel shows them as they arrive."""
        self.log.notes.update(notes)
        self.progressed()

    def progressed(self) -> None:
        for observer in self.project.progress_observers:
            observer(self)


class _ThreadState(threading.local):
    engine: Engine | None = None
    """The engine that is writing on this thread."""
    syncing = False


current_run: ContextVar[Invocation | None] = ContextVar("current_run", default=None)
this_thread = _ThreadState()


def note(**notes: Any) -> None:
    """From inside a formula or an agent, report JSON values about this run. A loop adds up `cost`.

    >>> wb = Workbench()
    >>> _ = wb.formula("rate", lambda: note(cost=0.02) or 1.08)
    >>> wb.last_run["rate"].notes
    {'cost': 0.02}
    """
    if (log := current_log()) is not None:
        log.notes.update(notes)
    if (run := current_run.get()) is not None:
        run.progressed()


def is_running() -> bool:
    """Whether the calling code may be part of a run."""
    return this_thread.engine is not None or current_run.get() is not None


def current_log() -> RunLog | None:
    run, engine = current_run.get(), this_thread.engine
    if engine is not None and engine.active is not None and engine.active.shortcut is not None:
        # A run by shortcut has no log until it needs one.
        if not engine.side_log:
            engine.side_log.append(RunLog())
        return engine.side_log[0]
    return None if run is None else run.log


class _Tee:
    """Passes text on to a stream, and copies it to the run that wrote it."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        if (log := current_log()) is not None:
            log.printed = (log.printed + text)[-MAX_PRINTED:]
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def capture_output() -> None:
    """Put the tee in place. It stays, because swapping streams around each run would race other threads."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is not None and not isinstance(stream, _Tee):
            setattr(sys, name, _Tee(stream))
