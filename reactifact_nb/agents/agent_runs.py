"""Agents in the graph: a node for each run, below a node for each artifact that the run wrote."""

from __future__ import annotations

from contextvars import copy_context
from functools import partial
from time import perf_counter
from typing import TYPE_CHECKING, Any, cast

from ..code.fingerprints import Code
from ..engine.attempts import ON_THIS_THREAD, finish
from ..engine.holds import AGENT, PENDING, RULE, RUN_OF, obstacle
from ..engine.tasks import Plan, Task, Work
from ..errors import DefinitionError
from ..history.records import ABSENT, VALUE, Basis, Hold, Key, Lookup, Outcome, Record, RunLog, Status, fact
from ..values.sealed import peeked
from .effects import Effects, Emission, RunContext
from .outputs import Output, own_outputs
from .routines import Routine, reads_of, routine_of
from .selection import choose
from .steps import event_for, perform, persevere

if TYPE_CHECKING:
    from ..engine.core import Engine
    from ..engine.graph import Node
    from .agent_rule import AgentRule
    from .catalogue import Catalogue


class Run(Task):
    role = "agent"
    declared = False

    def __init__(self, agent: AgentRule, subject: str) -> None:
        self.agent = agent
        self.subject = subject
        self.key = (RUN_OF, agent.name, subject)
        self.options = agent.options
        self.fingerprint = agent.fingerprint
        self.only_waits = agent.options.patient
        steps = [*agent.steps, *([agent.fallback] if agent.fallback else [])]
        # Whoever runs a `Runtime` is waiting anyway, so an agent that never awaits stays on their thread.
        leaves = any(step.needs_loop if agent.deferred else step.is_async for step in steps)
        self.background = leaves or agent.options.threaded
        attended = self.options.guarded or self.options.persistent or agent.code.attended
        self.bare = not (self.background or attended or agent.role == "loop")
        """Whether a run is nothing more than its steps, on this thread."""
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
        awaits_runtime = self.agent.deferred and not engine.jobs.draining
        return awaits_runtime or self.options.lazy or engine.project.on_demand

    def update(self, engine: Engine, node: Node) -> None:
        if node.routine is not None and self._repeat(engine, node, node.routine):
            return None
        catalogue, kind = engine.catalogue, self.agent.subject_kind
        has_subject = (
            not self.subject
            if kind is None
            else engine.graph.nodes.get(self.subject) in catalogue.members[kind]
        )
        if has_subject and catalogue.agents.get(node.name) is self.agent:
            return Task.update(self, engine, node)
        if engine.fact((AGENT, node.name)) is not None and node.name not in catalogue.agents:
            node.rule = None  # replaced by a rule without code, which keeps the recorded runs
            return None
        engine.jobs.cancel(node.key)
        engine.jobs.asleep.pop(node.key, None)
        self.clear(engine, node, ABSENT)
        return catalogue.retire(node)

    def _repeat(self, engine: Engine, node: Node, routine: Routine) -> bool:
        """Run again, or go to sleep, if all that is new since the last run are versions."""
        if engine.recall or node.value is None or not (node.hold is PENDING or node.hold is None):
            return False
        if node.surroundings is None or node.surroundings.need_a_look_each_run:
            return False
        for gate in routine.gates:
            if gate.hold is not None:
                return False
        reads = reads_of(routine.chosen, engine.state)
        if reads == node.value.basis[1]:
            return False
        plan = Plan((self.fingerprint, reads), routine.chosen, routine.groups)
        engine.jobs.asleep.pop(node.key, None)
        if not self.bare or engine.project.around_run or engine.interrupt or self.sleeps(engine):
            self.start(engine, node, plan)
            return True
        # As with a formula, a shortcut needs no invocation, and no log until it prints.
        event = event_for(engine, node.value, plan) if self.agent.asks_for_event else None
        work = perform(self.agent.steps, RunContext(engine, self, plan), event, ON_THIS_THREAD)
        node.wanted, node.shortcut = False, lambda: copy_context().run(finish, work)
        result, error, started = None, None, perf_counter()
        try:
            result = node.shortcut()
        except BaseException as raised:
            error = raised
        node.shortcut = None
        self.conclude(engine, node, result, error, engine.run_log(started), plan.basis)
        return True

    def plan(self, engine: Engine, node: Node) -> Plan | Hold:
        agent = self.agent
        if isinstance(self.options.when, str):
            switch = engine.graph.nodes[agent.naming.read(self.options.when)]
            if switch.hold is not None or not peeked(switch.value):
                return obstacle([switch]) or Hold(Status.SKIPPED, node.name)
        groups = choose(engine, self)
        if isinstance(groups, Hold):
            return groups
        chosen = [member for group in groups for member in group]
        node.routine = node.routine or routine_of(self, engine.catalogue, groups, chosen)
        plan = Plan((self.fingerprint, reads_of(chosen, engine.state)), chosen, groups)
        if agent.condition is not None and not agent.condition.call(RunContext(engine, self, plan)):
            return Hold(Status.SKIPPED, node.name)
        return plan

    def prepare(self, engine: Engine, node: Node, plan: Plan) -> Work:
        agent, context = self.agent, RunContext(engine, self, plan)
        event = event_for(engine, node.value, plan) if agent.asks_for_event else None
        if self.options.persistent:
            return partial(persevere, agent, context, event)
        return partial(perform, agent.steps, context, event)

    def hold_back(self, engine: Engine, node: Node, hold: Hold, run: float | RunLog | None = None) -> None:
        if node.hold is None and hold is PENDING and run is None:
            return engine.postpone(node)
        # An emission carries its own basis, so only a failure needs carrying along.
        last = None if node.hold is None else node.hold.last
        return engine.withhold(node, hold if last is None else hold._replace(last=last), run)

    def last_outcome(self, engine: Engine, node: Node) -> Outcome | None:
        if node.hold is not None and node.hold.last is not None:
            return node.hold.last
        return None if node.value is None else Outcome(node.value.basis)

    def recorded_basis(self, lookup: Lookup, key: Key) -> Basis | None:
        emission: Emission | None = fact(lookup, key)
        return None if emission is None else emission.basis

    def predates_traces(self, result: Emission) -> bool:
        return not result.traced

    def reuse(self, engine: Engine, node: Node, record: Record) -> None:
        self._emit(engine, node, record[VALUE], None)

    def accept(
        self, engine: Engine, node: Node, result: Any, run: float | RunLog | None, basis: Basis
    ) -> None:
        among = engine.catalogue.ids_of(self.joined) if self.joined else None
        if isinstance(result, Effects):
            emission = result.emission(basis, among, engine.number)
        else:
            emission = result._replace(basis=basis, among=among)  # from the cache
        for memory, _ in emission.remembered:
            if getattr(engine.fact((RULE, memory)), "role", None) != "memory":
                raise DefinitionError(
                    f"There is no memory {memory!r}. Declare it with wb.memory({memory!r})."
                )
        self._emit(engine, node, emission, run)

    def failed(self, engine: Engine, node: Node) -> None:
        engine.catalogue.failed[node.key] = None
        unwritten = [id for id in self.agent.promised if engine.fact((RULE, id)) is None]
        if unwritten:
            node.routine = None
            engine.define({(RULE, id): Output(self.key) for id in unwritten})

    def _emit(self, engine: Engine, node: Node, emission: Emission, run: float | RunLog | None) -> None:
        routine = node.routine
        written = [(id, getattr(value, "kinds", None)) for id, value in emission.outputs.items()]
        if routine is None or routine.written != written:
            own_outputs(engine, node, emission.outputs)
            if routine is not None:
                routine.written = written
        if node.value is not emission or node.hold is not None or run is not None:
            engine.put(node, emission, None, None, run)

    def clear(self, engine: Engine, node: Node, hold: Hold) -> None:
        node.routine = None
        own_outputs(engine, node, {})
        super().clear(engine, node, hold)
