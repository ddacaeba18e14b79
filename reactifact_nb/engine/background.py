"""The private event loop on which async and threaded runs proceed side by side."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from contextvars import Context, copy_context
from dataclasses import dataclass
from time import perf_counter
from typing import TYPE_CHECKING, Any

from ..code.current_run import Invocation, current_run
from ..history.records import Basis
from .printed_output import capture

if TYPE_CHECKING:
    import asyncio  # as slow to import as pydantic, so it is loaded on first use

_LONGEST_TURN = 0.005


@dataclass(slots=True, eq=False)
class Job:
    invocation: Invocation[Any]
    basis: Basis
    work: Callable[[], Awaitable[Any]]
    deliver: Callable[[Job, Any, BaseException | None], None]
    cancelled: bool = False
    task: asyncio.Task[None] | None = None


class _Runner:
    """Worker tasks take jobs from one queue.

    A job that never suspends leaves its worker free for the next one, so a chain of quick agents costs
    no task and no turn of the loop each. One that suspends keeps the worker, and the spare takes over.
    """

    def __init__(self) -> None:
        import asyncio

        self.loop = asyncio.new_event_loop()
        self.thread = threading.Thread(target=self.loop.run_forever, name="reactifact_nb", daemon=True)
        self.queue: deque[Job] = deque()
        self.workers: set[asyncio.Task[None]] = set()
        self.has_spare = False
        self.delivering = False
        """A worker is committing a result, and will look at the queue next."""
        self.thread.start()

    def add_spare(self) -> None:
        if not self.has_spare:
            self.has_spare = True
            worker = self.loop.create_task(self.work(), context=Context())
            self.workers.add(worker)
            worker.add_done_callback(self.workers.discard)

    async def work(self) -> None:
        import asyncio

        self.has_spare = False
        worker, began = asyncio.current_task(), perf_counter()
        assert worker is not None
        while self.queue and not worker.cancelling() and perf_counter() - began < _LONGEST_TURN:
            job = self.queue.popleft()
            if self.queue:
                self.add_spare()
            if not job.cancelled:
                await self.perform(job, worker)
        if self.queue:
            self.add_spare()

    async def perform(self, job: Job, worker: asyncio.Task[None]) -> None:
        job.task = worker
        token, began = current_run.set(job.invocation), perf_counter()
        result = error = None
        try:
            capture.begin(job)
            result = await job.work()
        except GeneratorExit:
            raise
        except BaseException as raised:
            error = raised
        capture.end(job)
        job.task = None
        current_run.reset(token)
        job.invocation.log.seconds = perf_counter() - began
        if not job.cancelled:
            self.delivering = True
            try:
                job.deliver(job, result, error)
            finally:
                self.delivering = False


_runners: dict[int, _Runner] = {}
_starting = threading.Lock()


def _runner() -> _Runner:
    # By process, because a forked child has the loop but not its thread.
    process = os.getpid()
    if process not in _runners:
        with _starting:
            _runners[process] = _runners.get(process) or _Runner()
    return _runners[process]


def on_loop_thread() -> bool:
    return threading.current_thread() is _runner().thread


def submit(jobs: Iterable[Job]) -> None:
    runner = _runner()
    runner.queue.extend(jobs)
    if threading.get_ident() != runner.thread.ident:
        runner.loop.call_soon_threadsafe(runner.add_spare)
    elif not runner.delivering:
        runner.add_spare()


def cancel(job: Job) -> None:
    job.cancelled = True
    _runner().loop.call_soon_threadsafe(lambda: job.task and job.task.cancel())


async def in_thread(call: Callable[[], Any], slots: asyncio.Semaphore) -> Any:
    """Run `call` on a thread of its own. A thread cannot be cancelled, so it keeps its slot until it ends."""
    import asyncio
    from concurrent.futures import Future

    loop = asyncio.get_running_loop()
    outcome: Future[Any] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(RuntimeError(repr(error)) if isinstance(error, StopIteration) else error)
        finally:
            loop.call_soon_threadsafe(slots.release)

    await slots.acquire()
    # A daemon, unlike a pool's thread, does not keep the kernel from exiting after a timeout.
    threading.Thread(target=copy_context().run, args=(run,), daemon=True).start()
    return await asyncio.wrap_future(outcome)
