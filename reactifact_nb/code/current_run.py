"""Knows which run the calling code belongs to."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

from ..history.records import Key, RunLog

E = TypeVar("E")


@dataclass(slots=True)
class Invocation(Generic[E]):
    """A run in progress, in an engine of the type `E`."""

    engine: E
    key: Key
    name: str
    log: RunLog
    on_progress: Callable[[Invocation[E]], None]
    scratch: dict[str, Any] = field(default_factory=dict)
    """What upper layers keep for the length of the run."""

    def note(self, **notes: Any) -> None:
        """Report JSON values about this run, such as tokens used. A panel shows them as they arrive."""
        self.log.notes.update(notes)
        self.progressed()

    def progressed(self) -> None:
        self.on_progress(self)


class Writer(Protocol):
    def shortcut_log(self) -> RunLog | None:
        """The log of the run under way, if that takes the fast path and so is no `Invocation`."""


class _ThreadState(threading.local):
    engine: Writer | None = None
    """The engine that is writing on this thread."""
    syncing = False


current_run: ContextVar[Invocation[Any] | None] = ContextVar("current_run", default=None)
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
    log = None if engine is None else engine.shortcut_log()
    return run.log if log is None and run is not None else log
