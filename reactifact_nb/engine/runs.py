"""Agents in the graph: a node for each run, below a node for each artifact that the run wrote."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, cast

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
    Outcome,
    Record,
    RunLog,
    Status,
    fact,
)
from ..state.values import opened, peeked
from .agents import Consume, Event, EventType, current_effects
from .artifacts import Artifact
from .attempts import Caller, persist
from .code import Code
from .effects import Effects, Emission, RunContext
from .outputs import Imported, Output, run_label
from .rules import AGENT, LACKING, RULE, RUN_OF, Rule, is_void, obstacle, second_producer
from .tasks import Plan, Task, Work, obstacle_to_any
from .validation import Contract

if TYPE_CHECKING:
    from .agent_rules import AgentRule, Step
    from .catalogue import Catalogue
    from .core import Engine
    from .graph import Node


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
        # Whoever runs a `Runtime` is waiting anyway, so an agent that never awaits stays on their thread.
        leaves = any(step.needs_loop if agent.deferred else step.is_async for step in steps)
        self.background = leaves or agent.options.threaded
        self.sources: list[Node] = []
        """For each `Consume`, the artifact's node or the node for all of its type."""
        self.joined: list[str] = []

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
        self.joined = [source.key[2] for source in self.sources if not isinstance(source.key, str)]
        return [*self.sources, *([node(self.agent.naming.read(when))] if isinstance(when, str) else [])]

    def sleeps(self, engine: Engine) -> bool:
        return super().sleeps(engine) or (self.agent.deferred and not engine.jobs.draining)

    def update(self, engine: Engine, node: Node) -> None:
        catalogue, kind = engine.catalogue, self.agent.subject_kind
        has_subject = (
            not self.subject
            if kind is None
            else engine.graph.nodes.get(self.subject) in catalogue.members[kind]
        )
        if has_subject and catalogue.agents.get(node.name) is self.agent:
            Task.update(self, engine, node)
            return None if node.awaited else self._show_failure(engine, node)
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
        groups: list[list[Node]] = []
        chosen: list[Node] = []
        for consume, source in zip(agent.consumes, self.sources, strict=True):
            group = [] if source.hold is not None else self._select(engine, consume, source)
            is_subject = self.subject and not groups
            if not group and not any_will_do and (is_subject or not consume.optional):
                passed_over = source.hold is None and isinstance(source.key, str)
                return Hold(Status.SKIPPED, node.name) if passed_over else obstacle([source]) or LACKING
            groups.append(group)
            chosen += group
        if any_will_do and not chosen:
            return obstacle(unsettled) or LACKING
        state = engine.state
        reads = tuple([(member.name, state[member.name][VERSION]) for member in chosen])
        plan = Plan((self.fingerprint, reads), chosen, groups)
        if agent.condition is not None:
            context = self._context(engine, plan)()
            if not agent.condition.bound(context=context, inputs=context.inputs, event=None, effects=None)():
                return Hold(Status.SKIPPED, node.name)
        return plan

    def _select(self, engine: Engine, consume: Consume, source: Node) -> list[Node]:
        found = [source]
        if not isinstance(source.key, str):
            found = [member for member in engine.catalogue.in_order(source.key[2]) if member.hold is None]
        elif consume.optional and source.value is None:
            return []
        elif consume.id and consume.artifact_type and consume.kind not in getattr(source.value, "kinds", ()):
            Contract(consume.artifact_type).check(peeked(source.value), partial(self._edge, engine, source))
        if consume.when is not None:
            found = [m for m in found if consume.when(Artifact(engine.state[m.key], engine.history))]
        if len(found) > 1 and not consume.many:
            raise DefinitionError(
                f"{self.agent.name!r} consumes one {consume.label}, and there are {len(found)}: "
                f"{brief([m.name for m in found])}. Choose with id= or when=, or take all with many=True."
            )
        if consume.check is not None:
            for member in found:
                if not consume.check(opened(member.value)):
                    shown = brief(peeked(member.value))
                    raise ContractError(f"{self._edge(engine, member)} fails its check: {shown}")
        return found

    def _edge(self, engine: Engine, source: Node) -> str:
        producer = engine.fact((RULE, source.name)).producer(source.name)
        return f"What {self.agent.name!r} reads as {source.name!r} from {producer}"

    def _context(self, engine: Engine, plan: Plan) -> Callable[[], RunContext]:
        """Makes the run's view anew for each attempt, so that one cannot spoil the next one's data."""
        state, agent = engine.state, self.agent
        records = [state[member.name] for member in plan.sources]
        memories = {name: state[name] for name in agent.remembers if name in state} if agent.remembers else {}
        return partial(RunContext, engine, self, records, plan.detail, memories)

    def prepare(self, engine: Engine, node: Node, plan: Plan) -> Work:
        agent = self.agent
        event = _event(engine, node.value, plan) if agent.asks_for_event else None
        perform = partial(self._perform, self._context(engine, plan), event)
        if not self.options.persistent:
            return partial(perform, agent.steps)
        fallback = [agent.fallback] if agent.fallback else []
        return lambda caller: persist(
            lambda: perform(agent.steps, caller), lambda _: perform(fallback, caller), self.options, caller
        )

    async def _perform(
        self,
        new_context: Callable[[], RunContext],
        event: Event | None,
        steps: Sequence[Step],
        caller: Caller,
    ) -> Emission:
        context = new_context()
        effects = Effects(self.agent, context)
        token = current_effects.set(effects)
        try:
            for step in steps:
                effects.expected = step.artifact_type
                call = step.bound(context=context, inputs=context.inputs, event=event, effects=effects)
                returned = await (call() if step.is_async else caller.call(call, False))
                if returned is not None and isinstance(returned, BaseModel):
                    effects.create(returned)
        finally:
            current_effects.reset(token)
        return effects.emission()

    def hold_back(self, engine: Engine, node: Node, hold: Hold, run: float | RunLog | None = None) -> None:
        # An emission carries its own basis, so only a failure needs carrying along.
        last = None if node.hold is None else node.hold.last
        engine.withhold(node, hold if last is None else hold._replace(last=last), run)

    def last_outcome(self, engine: Engine, node: Node) -> Outcome | None:
        if node.hold is not None and node.hold.last is not None:
            return node.hold.last
        return None if node.value is None else Outcome(node.value.basis)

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
        among = {kind: engine.catalogue.ids(kind) for kind in self.joined} if self.joined else None
        made_at = result.made_at if run is None else engine.number
        emission = Emission(
            basis, result.outputs, result.links, result.remembered, result.saw, among, made_at
        )
        self._emit(engine, node, emission, run)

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
    for child in node.children:
        if (
            type(id := child.key) is str
            and id not in outputs
            and getattr(engine.fact((RULE, id)), "run", None) == key
        ):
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
