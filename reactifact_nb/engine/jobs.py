"""The background runs of one branch. A result counts only if its job is still the node's current one."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from ..errors import logger
from ..history.commits import RESULTS
from ..history.records import Basis, Key

if TYPE_CHECKING:
    import asyncio

    from ..code.current_run import Invocation
    from .core import Engine

Conclude = Callable[[Any, BaseException | None], None]


@dataclass(slots=True, eq=False)
class Job:
    invocation: Invocation
    basis: Basis
    work: Callable[[], Awaitable[Any]]
    conclude: Conclude
    cancelled: bool = False
    task: asyncio.Task[None] | None = None

    def deliver(self, result: Any, error: BaseException | None) -> None:
        engine = self.invocation.engine
        with engine.project.lock:
            try:
                try:
                    engine.write(RESULTS, self._conclude, result, error)
                except Exception as refusal:
                    # Listed again, so that recovering from the refused commit does not restart it.
                    engine.jobs[self.invocation.key] = self
                    engine.write(RESULTS, self._conclude, None, refusal)
            except BaseException:
                logger().exception("Lost the result of %r", self.invocation.name)

    def _conclude(self, engine: Engine, result: Any, error: BaseException | None) -> None:
        if not self.cancelled:
            del engine.jobs[self.invocation.key]
            self.conclude(result, error)


@cache
def _background() -> Any:
    """Loaded on first use, because asyncio takes as long to import as pydantic."""
    from . import background

    return background


class Jobs(dict[Key, Job]):
    def __init__(self) -> None:
        self.starting: list[Job] = []
        self.asleep: dict[Key, None] = {}
        """The tasks that could run, and went stale instead."""
        self.draining = 0
        """How many callers are waiting for a `Runtime`'s agents, which run only meanwhile."""
        self.thread_slots: dict[Any, asyncio.Semaphore] = {}

    def start(self, job: Job) -> None:
        """List a job. It begins once the transaction is committed."""
        self.cancel(job.invocation.key)
        self.starting.append(job)
        self[job.invocation.key] = job

    def launch(self) -> None:
        _background().submit(self.starting)
        self.starting = []

    def abandon_starting(self) -> None:
        for job in self.starting:
            self.cancel(job.invocation.key)
        self.starting = []

    def cancel_all(self) -> None:
        for key in list(self):
            self.cancel(key)

    def cancel(self, key: Key) -> None:
        job = self.get(key)
        if job is not None:
            _background().cancel(job)
            del self[key]
