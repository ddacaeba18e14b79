"""Runs the agents of a `Runtime`, and waits until nothing is running."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING

from ..errors import DefinitionError, logger
from ..state.history import RESULTS
from ..state.records import Status
from .reading import alarm, all_runs, revisit, wait, wake
from .runs import Run

if TYPE_CHECKING:
    from .core import Engine


@contextmanager
def draining(engine: Engine) -> Iterator[None]:
    """Within this, a `Runtime`'s agents run as soon as they can."""
    with engine.reading():
        engine.jobs.draining += 1
    try:
        yield
    finally:
        with engine.project.lock:
            engine.jobs.draining -= 1


def start_agents(engine: Engine) -> bool:
    """Start the sleeping agents and the lazy formulas that they need. Returns whether anything is running."""
    engine.ready()
    nodes = [engine.graph.nodes[key] for key in engine.jobs.asleep]
    due = [node for node in nodes if isinstance(node.rule, Run) and not node.rule.options.lazy]
    if due:
        for node in due:
            node.wanted = True
        engine.write(RESULTS, revisit, due)
    while engine.jobs.asleep:
        eager = [
            node for node in all_runs(engine) if isinstance(node.rule, Run) and not node.rule.options.lazy
        ]
        if not wake(engine, eager):
            break
    return bool(engine.jobs)


def run_agents(engine: Engine) -> None:
    """Let a `Runtime`'s agents run to the end, without waiting for them. The caller holds the lock."""

    def stop_when_idle() -> None:
        if not engine.jobs and stop_when_idle in engine.waiters:
            engine.jobs.draining -= 1
            engine.waiters = [waiter for waiter in engine.waiters if waiter is not stop_when_idle]

    if start_agents(engine):
        engine.jobs.draining += 1
        engine.waiters = [*engine.waiters, stop_when_idle]


def settle(engine: Engine) -> None:
    with draining(engine), engine.project.lock:
        while start_agents(engine):
            wait(engine, lambda: True)


async def settle_async(engine: Engine) -> None:
    import asyncio

    with draining(engine):
        while True:
            with engine.project.lock:
                if not start_agents(engine):
                    return
                rung, waiting = asyncio.Event(), ExitStack()
                ring = partial(asyncio.get_running_loop().call_soon_threadsafe, rung.set)
                waiting.enter_context(alarm(engine, lambda: True, ring))
            with waiting:
                await rung.wait()


def report_failures(engine: Engine) -> None:
    """Raise a mistake in how agents are wired. Log any other failure, which is its agent's status."""
    for key in list(engine.catalogue.failed):
        hold = engine.graph.nodes[key].hold
        if hold is None or hold.status is not Status.FAILED:
            del engine.catalogue.failed[key]
        elif isinstance(hold.error, DefinitionError):
            raise hold.error
        else:
            logger().warning("The agent %r failed: %r", key[1], hold.error)
