"""Agents in the graph: a node for each run, below a node for each artifact that the run wrote."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self, cast

from pydantic import BaseModel

from ..errors import ContractError, DefinitionError, brief
from ..state.records import (
    ABSENT,
    VALUE,
    VERSION,
    Basis,
    Hold,
    Key,
    Lookup,
    Record,
    RunLog,
    Status,
    fact,
)
from ..state.shapes import kinds_of
from ..state.values import opened, peeked
from .agents import Agent, Consume, Event, EventType, current_effects
from .artifacts import Artifact
from .attempts import Caller, persist
from .code import Code
from .effects import Effects, Emission, RunContext
from .naming import AS_WRITTEN, Naming
from .options import NAMES, NO_FALLBACK, Options
from .outputs import Imported, Output, run_label
from .rules import AGENT, LACKING, RULE, RUN_OF, Rule, checked_name, is_void, obstacle, second_producer
from .signatures import is_async
from .tasks import Plan, Task, Work, obstacle_to_any
from .validation import Contract

if TYPE_CHECKING:
    from .catalogue import Catalogue
    from .core import Engine
    from .graph import Node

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
        self.is_async = is_async(self.function)
        parameters = inspect.signature(self.function).parameters.values()
        self.asks = [p.name for p in parameters if p.name in _OFFERED]
        for p in parameters:
            if (
                p.name not in _OFFERED
                and p.default is p.empty
                and p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)
            ):
                raise DefinitionError(
                    f"{agent!r} asks for {p.name!r}. It can ask for: {', '.join(_OFFERED)}."
                )

    def bound(self, **offered: Any) -> Callable[[], Any]:
        return partial(self.function, **{name: offered[name] for name in self.asks})


class AgentRule(Rule):
    role = "agent"
    code: Code
    promised: tuple[str, ...] = ()
    """The ids that it is known to write, which can therefore show a failure of its first run."""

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
        self.contracts = [
            Contract(c.artifact_type) if c.artifact_type is not None else None for c in self.consumes
        ]
        self.products = [getattr(produce, "artifact_type", None) for produce in agent.produces]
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


class Run(Task):
    role = "agent"
    declared = False

    def __init__(self, agent: AgentRule, subject: str) -> None:
        self.agent = agent
        self.subject = subject
        self.key = (RUN_OF, agent.name, subject)
        self.options = agent.options
        self.fingerprint = agent.fingerprint
        steps = [*agent.steps, *([agent.fallback] if agent.fallback else [])]
        self.background = agent.options.threaded or any(step.is_async for step in steps)
        self.sources: list[Node] = []
        """For each `Consume`, the artifact's node or the node for all of its type."""

    @property
    def code(self) -> Code:  # type: ignore[override]
        return self.agent.code

    def connect(self, catalogue: Catalogue) -> list[Node]:
        """The nodes that it depends on."""
        node, when = catalogue.graph.node, self.options.when
        ids = [consume.id for consume in self.agent.consumes]
        if self.subject:
            ids[0] = self.subject
        self.sources = [
            node(id) if id else catalogue.join(cast(str, consume.kind))
            for id, consume in zip(ids, self.agent.consumes, strict=True)
        ]
        return [*self.sources, *([node(self.agent.naming.read(when))] if isinstance(when, str) else [])]

    def sleeps(self, engine: Engine) -> bool:
        return super().sleeps(engine) or (self.agent.deferred and not engine.jobs.draining)

    def update(self, engine: Engine, node: Node) -> None:
        catalogue, kind = engine.catalogue, self.agent.subject_kind
        has_subject = (
            not self.subject if kind is None else engine.graph.node(self.subject) in catalogue.members[kind]
        )
        if has_subject and catalogue.agents.get(node.name) is self.agent:
            super().update(engine, node)
            return self._show_failure(engine, node)
        if engine.fact((AGENT, node.name)) is not None and node.name not in catalogue.agents:
            node.rule = None  # replaced by a rule without code, which keeps the recorded runs
            return None
        engine.jobs.cancel(node.key)
        engine.jobs.asleep.pop(node.key, None)
        self.clear(engine, node, ABSENT)
        return catalogue.retire(node)

    def plan(self, engine: Engine, node: Node) -> Plan | Hold:
        agent, any_will_do = self.agent, self.options.wait == "any"
        if isinstance(self.options.when, str):
            switch = engine.graph.nodes[agent.naming.read(self.options.when)]
            if switch.hold is not None or not peeked(switch.value):
                return obstacle([switch]) or Hold(Status.SKIPPED, node.name)
        unsettled = [source for source in self.sources if source.hold and not is_void(source.hold)]
        if unsettled and (hold := obstacle_to_any(self.sources) if any_will_do else obstacle(unsettled)):
            return hold
        groups = [
            self._select(engine, *each)
            for each in zip(agent.consumes, self.sources, agent.contracts, strict=True)
        ]
        for consume, source, group in zip(agent.consumes, self.sources, groups, strict=True):
            if (
                not group
                and not (consume.optional and not (self.subject and group is groups[0]))
                and not any_will_do
            ):
                passed_over = source.hold is None and isinstance(source.key, str)
                return Hold(Status.SKIPPED, node.name) if passed_over else obstacle([source]) or LACKING
        chosen = [member for group in groups for member in group]
        if any_will_do and not chosen:
            return obstacle(unsettled) or LACKING
        reads = tuple([(member.name, engine.state[member.key][VERSION]) for member in chosen])
        plan = Plan((self.fingerprint, reads), chosen, groups)
        if agent.condition is not None:
            context = self._context(engine, plan)()
            if not agent.condition.bound(context=context, inputs=context.inputs, event=None, effects=None)():
                return Hold(Status.SKIPPED, node.name)
        return plan

    def _select(
        self, engine: Engine, consume: Consume, source: Node, contract: Contract | None
    ) -> list[Node]:
        if source.hold is not None or (
            consume.optional and isinstance(source.key, str) and source.value is None
        ):
            return []
        found = [source]
        if not isinstance(source.key, str):
            found = [member for member in engine.catalogue.in_order(source.key[2]) if member.hold is None]
        elif contract is not None and consume.kind not in getattr(source.value, "kinds", ()):
            contract.check(peeked(source.value), partial(self._edge, engine, source))
        if consume.when is not None:
            found = [m for m in found if consume.when(Artifact(engine.state[m.key], engine.history))]
        if len(found) > 1 and not consume.many:
            raise DefinitionError(
                f"{self.agent.name!r} consumes one {consume.label}, and there are {len(found)}: "
                f"{brief([m.name for m in found])}. Choose with id= or when=, or take all with many=True."
            )
        for member in found if consume.check is not None else ():
            if consume.check is not None and not consume.check(opened(member.value)):
                raise ContractError(
                    f"{self._edge(engine, member)} fails its check: {brief(peeked(member.value))}"
                )
        return found

    def _edge(self, engine: Engine, source: Node) -> str:
        producer = engine.fact((RULE, source.name)).producer(source.name)
        return f"What {self.agent.name!r} reads as {source.name!r} from {producer}"

    def _context(self, engine: Engine, plan: Plan) -> Callable[[], RunContext]:
        state = engine.state
        consumed = [
            (c, [state[m.key] for m in group])
            for c, group in zip(self.agent.consumes, plan.detail, strict=True)
        ]
        memories = {name: state[name] for name in self.agent.remembers if name in state}
        return partial(
            RunContext, engine, self.key, self.agent.naming, consumed, memories, bool(self.subject)
        )

    def prepare(self, engine: Engine, node: Node, plan: Plan) -> Work:
        agent, new_context = self.agent, self._context(engine, plan)
        saw = tuple((name, engine.state[name][VERSION]) for name in agent.remembers if name in engine.state)
        event = _event(engine, node.value, plan) if any("event" in s.asks for s in agent.steps) else None

        async def perform(steps: Sequence[Step], caller: Caller) -> Emission:
            context = new_context()
            effects = Effects(agent, context)
            token = current_effects.set(effects)
            try:
                for step in steps:
                    call = step.bound(context=context, inputs=context.inputs, event=event, effects=effects)
                    returned = await caller.call(call, step.is_async)
                    if isinstance(returned, BaseModel):
                        effects.create(returned)
            finally:
                current_effects.reset(token)
            return effects.emission(plan.basis, saw)

        fallback = [agent.fallback] if agent.fallback else []
        return lambda caller: persist(
            lambda: perform(agent.steps, caller),
            lambda error: perform(fallback, caller),
            self.options,
            caller,
        )

    def recorded_basis(self, lookup: Lookup, key: Key) -> Basis | None:
        emission: Emission | None = fact(lookup, key)
        return None if emission is None else emission.basis

    def reuse(self, engine: Engine, node: Node, record: Record) -> None:
        self._emit(engine, node, record[VALUE], None)

    def accept(self, engine: Engine, node: Node, result: Any, run: RunLog | None, basis: Basis) -> None:
        for memory, _ in result.remembered:
            if getattr(engine.fact((RULE, memory)), "role", None) != "memory":
                raise DefinitionError(
                    f"There is no memory {memory!r}. Declare it with wb.memory({memory!r})."
                )
        joins = (source.key[2] for source in self.sources if not isinstance(source.key, str))
        among = {kind: frozenset(member.name for member in engine.catalogue.members[kind]) for kind in joins}
        made_at = result.made_at if run is None else engine.number
        self._emit(engine, node, result._replace(basis=basis, among=among or None, made_at=made_at), run)

    def conclude(self, engine: Engine, node: Node, *ending: Any) -> None:
        super().conclude(engine, node, *ending)
        self._show_failure(engine, node)

    def _show_failure(self, engine: Engine, node: Node) -> None:
        if node.hold is not None and node.hold.status is Status.FAILED:
            engine.catalogue.failed[node.key] = None
            unwritten = [id for id in self.agent.promised if engine.fact((RULE, id)) is None]
            if unwritten:
                engine.define({(RULE, id): Output(self.key) for id in unwritten})

    def _emit(self, engine: Engine, node: Node, emission: Emission, run: RunLog | None) -> None:
        own_outputs(engine, node, emission.outputs)
        if node.value is not emission or node.hold is not None or run is not None:
            engine.put(node, emission, None, None, run)

    def clear(self, engine: Engine, node: Node, hold: Hold) -> None:
        own_outputs(engine, node, {})
        super().clear(engine, node, hold)


def own_outputs(engine: Engine, node: Node, outputs: Any) -> None:
    """Make `outputs` the artifacts that a run owns, in place of those of its last emission."""
    key = cast(tuple[str, ...], node.key)
    rules: dict[tuple[str, ...], Rule | None] = {}
    for id in outputs:
        rule = engine.fact((RULE, id))
        if getattr(rule, "run", None) != key:
            if rule is not None and not (isinstance(rule, Imported) and rule.agent == node.name):
                engine.catalogue.contested[id][key] = None
                raise second_producer(engine, id, run_label(key))
            rules[RULE, id] = Output(key)
    if node.name in engine.catalogue.products:
        for value in outputs.values():
            engine.catalogue.produces(node.name, getattr(value, "kinds", ()))
    for id in [child.key for child in node.children if isinstance(child.key, str)]:
        if id not in outputs and getattr(engine.fact((RULE, id)), "run", None) == key:
            rules[RULE, id] = None
    if rules:
        engine.define(rules)


def _event(engine: Engine, last: Emission | None, plan: Plan) -> Event | None:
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
