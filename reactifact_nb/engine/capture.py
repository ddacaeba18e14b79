"""Knows which run the current code belongs to, and attaches what it prints to that run."""

from __future__ import annotations

import sys
import threading
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TextIO

from ..state.records import Key, RunLog

if TYPE_CHECKING:
    from .core import Engine
    from .project import Project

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


class _Tee:
    """Passes text on to a stream, and copies it to the run that wrote it."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        run, engine = current_run.get(), this_thread.engine
        if run is not None:
            run.log.printed = (run.log.printed + text)[-MAX_PRINTED:]
        elif engine is not None and engine.active is not None and engine.active.shortcut is not None:
            engine.printed[:] = [("".join(engine.printed) + text)[-MAX_PRINTED:]]
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def capture_output() -> None:
    """Put the tee in place. It stays, because swapping streams around each run would race other threads."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is not None and not isinstance(stream, _Tee):
            setattr(sys, name, _Tee(stream))
