"""Calls an agent's functions with what they ask for."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from pydantic import BaseModel

from ..code.bytecode import needs_event_loop
from ..engine.attempts import Caller, persist
from ..engine.core import Engine
from ..engine.options import NO_FALLBACK, Options
from ..engine.tasks import Plan, Work
from ..errors import DefinitionError
from ..model.signatures import is_async
from ..values.sealed import peeked
from .effects import Effects, Emission, RunContext
from .vocabulary import Event, EventType, current_effects

_OFFERED = ("context", "inputs", "event", "effects")


class Step:
    """One of an agent's functions, and what it asks for."""

    def __init__(self, agent: str, function: Any) -> None:
        self.function = getattr(function, "produce", function)
        if not callable(self.function) or isinstance(function, type):
            raise DefinitionError(
                f"{agent!r} produces {function!r}. Pass a @produce function or a Produce()."
            )
        self.artifact_type = getattr(function, "artifact_type", None)
        self.is_async = is_async(self.function)
        code = getattr(self.function, "__code__", None)
        self.needs_loop = self.is_async and (code is None or needs_event_loop(code))
        parameters = inspect.signature(self.function).parameters.values()
        self.asks = [p.name for p in parameters if p.name in _OFFERED]
        self.declines = [name for name in _OFFERED if name not in self.asks]
        for p in parameters:
            if (
                p.name not in _OFFERED
                and p.default is p.empty
                and p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)
            ):
                raise DefinitionError(
                    f"{agent!r} asks for {p.name!r}. It can ask for: {', '.join(_OFFERED)}."
                )

    def call(self, context: RunContext, event: Event | None = None, effects: Effects | None = None) -> Any:
        offered = {"context": context, "inputs": context.inputs, "event": event, "effects": effects}
        for name in self.declines:
            del offered[name]
        return self.function(**offered)


class Steps:
    """All of an agent's functions."""

    def __init__(self, agent: str, produces: Iterable[Any], options: Options, deferred: bool) -> None:
        self.steps = [Step(agent, produce) for produce in produces]
        if not self.steps:
            raise DefinitionError(f"{agent!r} does nothing. Give it produces=[...].")
        self.options = options
        self.fallback = [] if options.fallback is NO_FALLBACK else [Step(agent, options.fallback)]
        self.condition = Step(agent, options.when) if callable(options.when) else None
        every = [*self.steps, *self.fallback]
        self.asks_for_event = any("event" in step.asks for step in every)
        # Whoever runs a `Runtime` is waiting anyway, so an agent that never awaits stays on their thread.
        self.background = options.threaded or any(
            step.needs_loop if deferred else step.is_async for step in every
        )

    def work(self, context: RunContext, event: Event | None) -> Work:
        if not self.options.persistent:
            return partial(_perform, self.steps, context, event)
        return lambda caller: persist(
            lambda: _perform(self.steps, context.unspoilt(), event, caller),
            lambda _: _perform(self.fallback, context.unspoilt(), event, caller),
            self.options,
            caller,
        )


async def _perform(
    steps: Sequence[Step], context: RunContext, event: Event | None, caller: Caller
) -> Effects:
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
    return Event(kind, type(peeked(engine.history.version(id, version or 0).value)), id)
