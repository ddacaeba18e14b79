"""Chooses the artifacts that one run of an agent reads."""

from __future__ import annotations

from functools import partial

from ..engine.core import Engine, Node
from ..engine.holds import LACKING, is_void, obstacle, obstacle_to_any
from ..errors import ContractError, DefinitionError, brief
from ..history.records import Hold, Status
from ..model.artifacts import Artifact
from ..values.sealed import opened, peeked
from ..values.validation import Contract
from .catalogue import catalogue_of
from .consumer import Consume, Consumer


def choose(engine: Engine, agent: Consumer, subject: str, sources: list[Node]) -> list[list[Node]] | Hold:
    """The artifacts for each `Consume`, or why the run cannot have them."""
    name, any_will_do = agent.name, agent.options.wait == "any"
    unsettled = [source for source in sources if source.hold and not is_void(source.hold)]
    if unsettled and (hold := obstacle_to_any(sources) if any_will_do else obstacle(unsettled)):
        return hold
    groups: list[list[Node]] = []
    for consume, source in zip(agent.consumes, sources, strict=True):
        group = [] if source.hold is not None else _select(engine, name, consume, source)
        is_subject = subject and not groups
        if not group and not any_will_do and (is_subject or not consume.optional):
            passed_over = source.hold is None and isinstance(source.key, str)
            return Hold(Status.SKIPPED, name) if passed_over else obstacle([source]) or LACKING
        groups.append(group)
    if any_will_do and not any(groups):
        return obstacle(unsettled) or LACKING
    return groups


def _needs_contract(consume: Consume, source: Node) -> bool:
    names_both = consume.id is not None and consume.artifact_type is not None
    return names_both and consume.kind not in getattr(source.value, "kinds", ())


def _select(engine: Engine, agent: str, consume: Consume, source: Node) -> list[Node]:
    found = [source]
    if not isinstance(source.key, str):
        found = [member for member in catalogue_of(engine).in_order(source.key[2]) if member.hold is None]
    elif consume.optional and source.value is None:
        return []
    elif _needs_contract(consume, source):
        Contract(consume.artifact_type).check(peeked(source.value), partial(_edge, engine, agent, source))
    if consume.when is not None:
        found = [m for m in found if consume.when(Artifact(engine.state[m.key], engine.history))]
    if len(found) > 1 and not consume.many:
        raise DefinitionError(
            f"{agent!r} consumes one {consume.label}, and there are {len(found)}: "
            f"{brief([m.name for m in found])}. Choose with id= or when=, or take all with many=True."
        )
    if consume.check is not None:
        for member in found:
            if not consume.check(opened(member.value)):
                shown = brief(peeked(member.value))
                raise ContractError(f"{_edge(engine, agent, member)} fails its check: {shown}")
    return found


def _edge(engine: Engine, agent: str, source: Node) -> str:
    producer = engine.rule(source.name).producer(source.name)
    return f"What {agent!r} reads as {source.name!r} from {producer}"
