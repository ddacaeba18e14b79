"""An agent as the engine holds it: checked, fingerprinted, and ready to make runs."""

from __future__ import annotations

from collections.abc import Collection
from copy import copy
from dataclasses import replace
from typing import Any, Self

from ..code.fingerprints import Code
from ..engine.core import Engine, Node, Rule
from ..engine.options import NAMES, Options
from ..errors import DefinitionError
from ..model.edits import force
from ..model.naming import AS_WRITTEN, Naming, checked_name
from ..values.shapes import kinds_of
from .agent_runs import Run
from .catalogue import catalogue_of
from .consumer import Consume, Consumer
from .steps import Steps
from .vocabulary import Agent

_FORMULA_ONLY = ("map", "concurrency", "columns", "vectorized")


class AgentRule(Consumer):
    role = "agent"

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
        self.llm = llm if agent.llm is None else agent.llm
        consumes = (c if isinstance(c, Consume) else Consume(c) for c in agent.consumes)
        self.consumes = tuple(replace(c, id=naming.read(c.id)) if c.id else c for c in consumes)
        self.promised = tuple(map(naming.read, getattr(agent, "promises", ())))
        self.remembers = tuple(agent.remembers)
        given = {n: getattr(agent, n) for n in NAMES if n not in _FORMULA_ONLY and hasattr(agent, n)}
        self.options = options = Options.of(
            name, ({"costly": True, "cache": not self.remembers} if self.llm is not None else {}) | given
        )
        self.work = Steps(name, agent.produces, options, deferred)
        self.products = [step.artifact_type for step in self.work.steps]
        """The type that each of its `produces` declares."""
        self.produced_kinds = [k for cls in self.products if isinstance(cls, type) for k in kinds_of(cls)]
        self.code = code or Code(
            agent, (self.llm, naming.group), shown=[step.function for step in self.work.steps]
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
        return Run(self, self.work, subject)

    def install(self, engine: Engine, name: str) -> None:
        catalogue_of(engine).add(self)

    def uninstall(self, engine: Engine, name: str) -> None:
        catalogue_of(engine).remove(name)

    def nodes(self, engine: Engine, name: str) -> Collection[Node]:
        return catalogue_of(engine).runs[name]

    def declared_again(self, engine: Engine, name: str, equivalent: Self) -> None:
        if equivalent.llm is not self.llm:
            # A key or a budget is not part of the fingerprint, yet a new one may be what a failed run lacked.
            force(
                engine,
                [
                    run
                    for run in self.nodes(engine, name)
                    if run.key in catalogue_of(engine).failed and run.hold
                ],
            )

    def unwire(self, engine: Engine, name: str, placeholder: Rule) -> None:
        self.uninstall(engine, name)
        for node in catalogue_of(engine).runs[name]:
            node.rule = placeholder
