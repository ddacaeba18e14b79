"""Words why a value is not fresh, which may be the doing of an agent far upstream."""

from __future__ import annotations

from collections.abc import Iterator

from ..engine.core import Engine, Node
from ..engine.graph import reach
from ..engine.holds import LACKING
from ..errors import ArtifactError, MissingDependency, described, suggest
from ..history.records import ABSENT, Status
from .catalogue import catalogue_of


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
    failure = held_up_agent(engine, missing[0])
    cure = (
        failure[0]
        if failure
        else suggest(missing[0], engine.state.artifact_names()) or "Declare it with wb.input or wb.formula."
    )
    return MissingDependency(f"{name!r} needs {missing[0]!r}, which does not exist. {cure}", missing[0])


def held_up_agent(engine: Engine, wanted: str) -> tuple[str, BaseException | None] | None:
    """What may be why an id was never written, in words and as an exception."""
    for key in catalogue_of(engine).failed:
        run = engine.graph.nodes[key]
        if run.hold is not None and run.hold.status is Status.FAILED and run.value is None:
            return (
                f"The agent {run.name!r} failed before it wrote anything: {described(run.hold.error)}",
                run.hold.error,
            )
    for run in (run for runs in catalogue_of(engine).runs.values() for run in runs):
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
