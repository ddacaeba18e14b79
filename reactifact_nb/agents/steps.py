"""Calls an agent's functions with what they ask for."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from ..engine.attempts import Caller, persist
from ..history.records import VALUE
from ..values.sealed import peeked
from .effects import Effects, Emission, RunContext
from .vocabulary import Event, EventType, current_effects

if TYPE_CHECKING:
    from ..engine.core import Engine
    from ..engine.tasks import Plan
    from .agent_rule import AgentRule, Step


async def perform(steps: Sequence[Step], context: RunContext, event: Event | None, caller: Caller) -> Effects:
    effects = Effects(context)
    token = current_effects.set(effects)
    try:
        for step in steps:
            effects.expected = step.artifact_type
            if step.is_async:
                returned = await step.call(context, event, effects)
            else:
                returned = await caller.call(partial(step.call, context, event, effects), False)
            if returned is not None and isinstance(returned, BaseModel):
                effects.create(returned)
    finally:
        current_effects.reset(token)
    return effects


async def persevere(agent: AgentRule, context: RunContext, event: Event | None, caller: Caller) -> Any:
    """`perform`, with the agent's retries, timeout and fallback."""
    fallback = [agent.fallback] if agent.fallback else []
    return await persist(
        lambda: perform(agent.steps, context.unspoilt(), event, caller),
        lambda _: perform(fallback, context.unspoilt(), event, caller),
        agent.options,
        caller,
    )


def event_for(engine: Engine, last: Emission | None, plan: Plan) -> Event | None:
    """The first difference between what the last run read and what this one will."""
    before, now = dict(last.basis[1] if last else ()), dict(plan.basis[1])
    changes = [
        *((EventType.ARTIFACT_CREATED, id, version) for id, version in now.items() if id not in before),
        *((EventType.ARTIFACT_UPDATED, id, v) for id, v in now.items() if before.get(id, v) != v),
        *((EventType.ARTIFACT_DELETED, id, version) for id, version in before.items() if id not in now),
        *((EventType.ARTIFACT_UPDATED, id, version) for id, version in now.items()),
    ]
    if not changes:
        return None
    kind, id, version = changes[0]
    return Event(kind, type(peeked(engine.history.versions[id][version or 0][VALUE])), id)
