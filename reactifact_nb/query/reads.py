"""Reads a value: wakes what is lazy, waits for what is running, and explains what went wrong."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ..code.current_run import current_run
from ..engine.graph import Node, reach
from ..engine.holds import LACKING, is_pending
from ..errors import (
    ArtifactError,
    DefinitionError,
    MissingDependency,
    UnknownArtifact,
    brief,
    described,
    suggest,
)
from ..history.commits import RESULTS
from ..history.records import ABSENT, Status
from ..model.edits import artifact_names, existing, split_path
from ..values.sealed import Sealed, opened
from ..values.validation import field_of

if TYPE_CHECKING:
    from ..engine.core import Engine


def read(engine: Engine, name: str) -> Any:
    project = engine.project
    if project.before_access is not None:
        project.sync()
    with project.lock:
        if engine.lagging or project.writer is not None or current_run.get() is not None:
            engine.ready(name)
        try:
            node = engine.graph.nodes.get(name)
        except TypeError:
            raise UnknownArtifact(f"Read one name at a time, not {brief(name)}.") from None
        if node is None or node.hold is not None:
            return _read_slowly(engine, name)
        value = node.value
        return value.open() if isinstance(value, Sealed) else value


def _read_slowly(engine: Engine, path: str) -> Any:
    def target() -> Node | None:
        try:
            return engine.graph.nodes[split_path(engine, path)[0]]
        except KeyError:
            return None

    def may_yet_appear() -> bool:
        """Which ids an agent writes is known only once it has run."""
        node = target()
        lacking = node is None or (node.hold is not None and node.hold[:2] == LACKING[:2])
        return lacking and any(pending_runs(engine))

    def busy() -> bool:
        node = target()
        return (node is not None and is_pending(node.hold)) or may_yet_appear()

    while busy():
        node = target()
        woke = wake(engine, pending_runs(engine) if may_yet_appear() or node is None else [node])
        if not (woke or engine.jobs):
            break
        if not woke:
            wait(engine, busy)
    if target() is None and (failure := _held_up_agent(engine, path)):
        raise MissingDependency(f"There is no artifact {path!r}. {failure[0]}", path) from failure[1]
    name, field = split_path(engine, path)
    node = existing(engine, name)
    if node.hold is not None:
        raise trouble(engine, node)
    return field_of(opened(node.value), field, name) if field else opened(node.value)


def pending_runs(engine: Engine) -> Iterator[Node]:
    return (node for runs in engine.catalogue.runs.values() for node in runs if is_pending(node.hold))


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
        engine.jobs.asleep.pop(node.key, None)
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
    from ..engine.background import on_loop_thread

    if on_loop_thread():
        raise DefinitionError(
            "Async code and observers cannot wait for a run. Use wb.artifact(name), which does not wait."
        )
    if engine.jobs:
        with alarm(engine, busy, engine.project.changed.notify_all):
            engine.project.changed.wait(0.25)
    engine.ready()


def trouble(engine: Engine, node: Node) -> ArtifactError:
    """The error for reading a node that is not fresh."""
    hold, name = node.hold, node.name
    assert hold is not None
    origin = hold.origin or name
    if hold.error is not None:
        cause = described(hold.error)
        if hold.status is Status.STALE:
            message = f"{name!r} is out of date. {hold.error}"
        elif origin == name:
            message = f"{name!r} failed: {cause}"
        else:
            message = f"{name!r} is blocked, because {origin!r} failed: {cause}"
        error = ArtifactError(message, origin)
        error.__cause__ = hold.error
        return error
    if hold.status is Status.SKIPPED:
        return ArtifactError(f"{name!r} was skipped, because the condition of {origin!r} is not met.", origin)
    if hold.status is Status.WAITING and hold.origin is not None:
        return ArtifactError(f"{name!r} waits for an answer: wb.answer({origin!r}, ...).", origin)
    missing = missing_for(node)
    if not missing:
        return ArtifactError(f"{name!r} is {hold.status}.", origin)
    failure = _held_up_agent(engine, missing[0])
    cure = (
        failure[0]
        if failure
        else suggest(missing[0], artifact_names(engine)) or "Declare it with wb.input or wb.formula."
    )
    return MissingDependency(f"{name!r} needs {missing[0]!r}, which does not exist. {cure}", missing[0])


def _held_up_agent(engine: Engine, wanted: str) -> tuple[str, BaseException | None] | None:
    """What may be why an id was never written, in words and as an exception."""
    for key in engine.catalogue.failed:
        run = engine.graph.nodes[key]
        if run.hold is not None and run.hold.status is Status.FAILED and run.value is None:
            return (
                f"The agent {run.name!r} failed before it wrote anything: {described(run.hold.error)}",
                run.hold.error,
            )
    for run in (run for runs in engine.catalogue.runs.values() for run in runs):
        absent = [p.name for p in run.parents if p.hold is ABSENT] if run.hold == LACKING else []
        if absent and absent[0] != wanted:
            return f"The agent {run.name!r} has not run: it needs {absent[0]!r}, which does not exist.", None
    return None


def missing_for(node: Node) -> list[str]:
    """The undefined names that a waiting node depends on."""

    def needed(child: Node) -> Iterator[Node]:
        optional = getattr(child.rule, "defaults", ())
        return (
            p for p in child.parents if p.hold and p.hold.status is Status.WAITING and p.key not in optional
        )

    return [other.name for other in reach([node], needed) if other.hold is ABSENT]
