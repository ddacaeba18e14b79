"""Runs the agents of a `Runtime`, and waits until nothing is running."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from ..engine.core import Engine, Node
from ..engine.waits import alarm, rouse, wait, wake
from ..errors import DefinitionError, logger
from ..history.commits import RESULTS
from ..history.records import Status
from .agent_runs import Run
from .catalogue import catalogue_of
from .outputs import run_label


@contextmanager
def finishing(engine: Engine) -> Iterator[None]:
    """Within this, a `Runtime`'s agents run as soon as they can."""
    with engine.reading():
        engine.jobs.awaited_by += 1
    try:
        yield
    finally:
        with engine.project.lock:
            engine.jobs.awaited_by -= 1


def start_agents(engine: Engine) -> bool:
    """Start the sleeping agents and the lazy formulas that they need. Returns whether anything is running."""
    engine.ready()
    due = list(filter(_is_eager, map(engine.graph.nodes.__getitem__, engine.jobs.asleep)))
    if due:
        for node in due:
            node.wanted = True
        engine.write(RESULTS, rouse, due)
    while engine.jobs.asleep:
        if not wake(engine, filter(_is_eager, catalogue_of(engine).pending_runs())):
            break
    return bool(engine.jobs)


def _is_eager(node: Node) -> bool:
    return isinstance(node.rule, Run) and not node.rule.options.lazy


def run_agents(engine: Engine) -> None:
    """Let a `Runtime`'s agents run to the end, without waiting for them. The caller holds the lock."""

    def stop_when_idle() -> None:
        if not engine.jobs and stop_when_idle in engine.waiters:
            engine.jobs.awaited_by -= 1
            engine.waiters = [waiter for waiter in engine.waiters if waiter is not stop_when_idle]

    if start_agents(engine):
        engine.jobs.awaited_by += 1
        engine.waiters = [*engine.waiters, stop_when_idle]


def settle(engine: Engine) -> None:
    with finishing(engine), engine.project.lock:
        while start_agents(engine):
            wait(engine, lambda: True)


async def settle_async(engine: Engine) -> None:
    with finishing(engine):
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
    for key in list(catalogue_of(engine).failed):
        hold = engine.graph.nodes[key].hold
        if hold is None or hold.status is not Status.FAILED:
            del catalogue_of(engine).failed[key]
        elif isinstance(hold.error, DefinitionError):
            raise hold.error
        else:
            logger().warning("%s failed: %r", run_label(key).replace("the", "The", 1), hold.error)
