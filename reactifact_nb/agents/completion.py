"""Runs the agents of a `Runtime`, and waits until nothing is running."""

from __future__ import annotations

from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING

from ..errors import DefinitionError, logger
from ..history.commits import RESULTS
from ..history.records import Status
from ..query.reads import alarm, pending_runs, rouse, wait, wake
from .agent_runs import Run
from .outputs import run_label

if TYPE_CHECKING:
    from ..engine.core import Engine
    from ..engine.graph import Node


class Draining:
    """Within this, a `Runtime`'s agents run as soon as they can."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    def __enter__(self) -> None:
        self.engine.project.sync()
        with self.engine.project.lock:
            self.engine.ready()
            self.engine.jobs.draining += 1

    def __exit__(self, *_: object) -> None:
        with self.engine.project.lock:
            self.engine.jobs.draining -= 1


def start_agents(engine: Engine) -> bool:
    """Start the sleeping agents and the lazy formulas that they need. Returns whether anything is running."""
    engine.ready()
    due = list(filter(_is_eager, map(engine.graph.nodes.__getitem__, engine.jobs.asleep)))
    if due:
        for node in due:
            node.wanted = True
        engine.write(RESULTS, rouse, due)
    while engine.jobs.asleep:
        if not wake(engine, filter(_is_eager, pending_runs(engine))):
            break
    return bool(engine.jobs)


def _is_eager(node: Node) -> bool:
    return isinstance(node.rule, Run) and not node.rule.options.lazy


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
    with Draining(engine), engine.project.lock:
        while start_agents(engine):
            wait(engine, lambda: True)


async def settle_async(engine: Engine) -> None:
    with Draining(engine):
        while True:
            with engine.project.lock:
                if not start_agents(engine):
                    return
                import asyncio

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
            logger().warning("%s failed: %r", run_label(key).replace("the", "The", 1), hold.error)
