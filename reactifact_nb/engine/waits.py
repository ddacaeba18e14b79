"""Wakes the tasks that a reader needs, and waits for background runs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from ..errors import DefinitionError
from ..history.commits import RESULTS
from .background import on_loop_thread
from .core import Engine, Node
from .graph import reach
from .holds import is_pending


def wake(engine: Engine, nodes: Iterable[Node]) -> bool:
    """Start the sleeping tasks that `nodes` wait for. Returns whether there were any."""
    asleep = engine.jobs.asleep
    needed = reach(nodes, lambda node: (p for p in node.parents if is_pending(p.hold))) if asleep else []
    sleepers = [node for node in needed if node.key in asleep]
    if sleepers:
        for node in needed:
            node.wanted = True
        engine.write(RESULTS, rouse, sleepers)
    return bool(sleepers)


def rouse(engine: Engine, nodes: Iterable[Node]) -> None:
    for node in nodes:
        engine.jobs.rouse(node.key)
        engine.graph.queue(node)


@contextmanager
def alarm(engine: Engine, busy: Callable[[], bool], ring: Callable[[], Any]) -> Iterator[None]:
    """Call `ring` when waiting has become pointless: not on every commit, since a wake-up costs a run."""
    sleeping = len(engine.jobs.asleep)

    def check() -> None:
        if engine.lagging or not engine.jobs or len(engine.jobs.asleep) > sleeping or not busy():
            ring()

    engine.waiters = [*engine.waiters, check]
    try:
        yield
    finally:
        with engine.project.lock:
            engine.waiters = [waiter for waiter in engine.waiters if waiter is not check]


def wait(engine: Engine, busy: Callable[[], bool]) -> None:
    """Let background runs go on for a while. The caller holds the lock, and gets it back."""
    if on_loop_thread():
        raise DefinitionError(
            "Async code and observers cannot wait for a run. Use wb.artifact(name), which does not wait."
        )
    if engine.jobs:
        with alarm(engine, busy, engine.project.changed.notify_all):
            engine.project.changed.wait(0.25)
    engine.ready()
