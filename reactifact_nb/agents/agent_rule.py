"""An agent as the engine holds it: checked, fingerprinted, and ready to make runs."""

from __future__ import annotations

import inspect
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

from ..code.bytecode import needs_event_loop
from ..code.fingerprints import Code
from ..engine.holds import Rule, checked_name
from ..engine.options import NAMES, NO_FALLBACK, Options
from ..errors import DefinitionError
from ..model.naming import AS_WRITTEN, Naming
from ..model.signatures import is_async
from ..values.shapes import kinds_of
from .agent_runs import Run
from .vocabulary import Agent, Consume

if TYPE_CHECKING:
    from ..engine.core import Engine
    from .effects import Effects, RunContext
    from .vocabulary import Event

_OFFERED = ("context", "inputs", "event", "effects")
_FORMULA_ONLY = ("map", "concurrency", "columns", "vectorized")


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


class AgentRule(Rule):
    role = "agent"
    code: Code

    def __init__(
        self,
        agent: Agent,
        deferred: bool = False,
        llm: Any = None,
        naming: Naming = AS_WRITTEN,
        code: Code | None = None,
    ) -> None:
        if not isinstance(agent, Agent):
            raise DefinitionError(
                f"{agent!r} is not an agent. Pass an instance of Agent, or create_agent(...)."
            )
        self.agent = agent
        self.name = name = naming.read(checked_name(agent.name or type(agent).__name__))
        self.naming, self.group = naming, naming.group
        self.deferred = deferred
        """Whether it waits for `Runtime.run`."""
        self.llm = llm if agent.llm is None else agent.llm
        consumes = (c if isinstance(c, Consume) else Consume(c) for c in agent.consumes)
        self.consumes = tuple(replace(c, id=naming.read(c.id)) if c.id else c for c in consumes)
        self.promised = tuple(map(naming.read, getattr(agent, "promises", ())))
        """The ids that it is known to write, which can therefore show a failure of its first run."""
        self.remembers = tuple(agent.remembers)
        given = {n: getattr(agent, n) for n in NAMES if n not in _FORMULA_ONLY and hasattr(agent, n)}
        self.options = options = Options.of(
            name, ({"costly": True, "cache": not self.remembers} if self.llm is not None else {}) | given
        )
        self.steps = [Step(name, produce) for produce in agent.produces]
        if not self.steps:
            raise DefinitionError(f"{name!r} does nothing. Give it produces=[...].")
        self.fallback = None if options.fallback is NO_FALLBACK else Step(name, options.fallback)
        self.condition = Step(name, options.when) if callable(options.when) else None
        self.asks_for_event = any("event" in step.asks for step in (*self.steps, self.fallback) if step)
        self.products = [step.artifact_type for step in self.steps]
        """The type that each of its `produces` declares."""
        self.produced_kinds = [k for cls in self.products if isinstance(cls, type) for k in kinds_of(cls)]
        self.consumed_kinds = [c.kind for c in self.consumes if c.kind and c.id is None]
        first = self.consumes[0] if self.consumes and options.wait == "all" else None
        self.subject_kind = first.kind if first and first.id is None and not first.many else None
        """The type for each artifact of which it runs, unless it runs once."""
        self.code = code or Code(
            agent, (self.llm, naming.group), shown=[step.function for step in self.steps]
        )
        self.fingerprint = self.code.fingerprint

    @property
    def source(self) -> str:
        return getattr(self.agent, "source", None) or self.code.source

    def meaning(self) -> Any:
        return (self.fingerprint, self.group, self.deferred)

    def refreshed(self) -> Self:
        if not self.code.outdated:
            return self
        rule = copy(self)
        AgentRule.__init__(rule, self.agent, self.deferred, self.llm, self.naming)
        return rule

    def run_on(self, subject: str) -> Run:
        return Run(self, subject)

    def install(self, engine: Engine, name: str) -> None:
        engine.catalogue.add(self)

    def uninstall(self, engine: Engine, name: str) -> None:
        engine.catalogue.remove(name)

    def unwire(self, engine: Engine, name: str, stand_in: Rule) -> None:
        self.uninstall(engine, name)
        for node in engine.catalogue.runs[name]:
            node.rule = stand_in
