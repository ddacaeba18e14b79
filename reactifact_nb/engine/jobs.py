"""The background runs of one branch. A result counts only if its job is still the node's current one."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..history.records import Key
from . import background
from .background import Job

if TYPE_CHECKING:
    import asyncio


class Jobs(dict[Key, Job]):
    def __init__(self) -> None:
        self.starting: list[Job] = []
        self.asleep: dict[Key, None] = {}
        """The tasks that could run, and went stale instead."""
        self.awaited_by = 0
        """How many callers are waiting for all work to finish. Some tasks run only meanwhile."""
        self.thread_slots: dict[Any, asyncio.Semaphore] = {}

    def start(self, job: Job) -> None:
        """List a job. It begins once the transaction is committed."""
        self.cancel(job.invocation.key)
        self.starting.append(job)
        self[job.invocation.key] = job

    def launch(self) -> None:
        background.submit(self.starting)
        self.starting = []

    def abandon_starting(self) -> None:
        for job in self.starting:
            self.cancel(job.invocation.key)
        self.starting = []

    def rouse(self, key: Key) -> bool:
        """Take a task off the list of those asleep. Returns whether it was on it."""
        was_asleep = key in self.asleep
        if was_asleep:
            del self.asleep[key]
        return was_asleep

    def cancel_all(self) -> None:
        for key in list(self):
            self.cancel(key)

    def cancel(self, key: Key) -> None:
        job = self.get(key)
        if job is not None:
            background.cancel(job)
            del self[key]
