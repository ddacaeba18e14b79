"""Agents in the graph: a node for each run, below a node for each artifact that the run wrote."""

from __future__ import annotations

from typing import Any

from ..code.fingerprints import Code
from ..engine.core import AGENT, RULE, Engine, Node
from ..engine.holds import obstacle
from ..engine.tasks import Plan, Task, Work, version_of
from ..errors import DefinitionError
from ..history.records import ABSENT, Basis, Hold, Key, Outcome, RunLog, Status
from ..history.snapshots import Entry, Lookup, fact
from ..values.sealed import peeked
from .catalogue import catalogue_of
from .consumer import Consumer
from .effects import Effects, Emission, RunContext
from .facts import RUN_OF
from .memory import Memory
from .outputs import Output, own_outputs
from .selection import choose
from .steps import Steps, event_for


class Run(Task):
    role = "agent"
    declared = False

    def __init__(self, agent: Consumer, steps: Steps, subject: str) -> None:
        self.agent, self.steps, self.subject = agent, steps, subject
        self.key = (RUN_OF, agent.name, subject)
        self.options, self.fingerprint, self.background = agent.options, agent.fingerprint, steps.background

    @property
    def code(self) -> Code:  # type: ignore[override]
        return self.agent.code

    def sleeps(self, engine: Engine) -> bool:
        awaits_runtime = self.agent.deferred and not engine.jobs.awaited_by
        return awaits_runtime or super().sleeps(engine)

    def update(self, engine: Engine, node: Node) -> None:
        catalogue, kind = catalogue_of(engine), self.agent.subject_kind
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
        engine.jobs.rouse(node.key)
        self.clear(engine, node, ABSENT)
        return catalogue.retire(node)

    def plan(self, engine: Engine, node: Node) -> Plan | Hold:
        agent = self.agent
        if isinstance(self.options.when, str):
            switch = engine.graph.nodes[agent.naming.read(self.options.when)]
            if switch.hold is not None or not peeked(switch.value):
                return obstacle([switch]) or Hold(Status.SKIPPED, node.name)
        groups = choose(engine, agent, self.subject, catalogue_of(engine).sources[node])
        if isinstance(groups, Hold):
            return groups
        chosen = [member for group in groups for member in group]
        reads = tuple([(member.name, version_of(engine, member)) for member in chosen])
        plan, condition = Plan((self.fingerprint, reads), chosen, groups), self.steps.condition
        if condition is not None and not condition.call(RunContext(engine, agent, self.key, plan)):
            return Hold(Status.SKIPPED, node.name)
        return plan

    def prepare(self, engine: Engine, node: Node, plan: Plan) -> Work:
        event = event_for(engine, node.value, plan) if self.steps.asks_for_event else None
        return self.steps.work(RunContext(engine, self.agent, self.key, plan), event)

    def hold_back(self, engine: Engine, node: Node, hold: Hold, run: float | RunLog | None = None) -> None:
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

    def reuse(self, engine: Engine, node: Node, record: Entry) -> None:
        self._emit(engine, node, record.value, None)

    def accept(
        self, engine: Engine, node: Node, result: Any, run: float | RunLog | None, basis: Basis
    ) -> None:
        among = catalogue_of(engine).ids_read_by(node) or None
        if isinstance(result, Effects):
            emission = result.emission(basis, among, engine.number)
        else:
            emission = result._replace(basis=basis, among=among)  # from the cache
        for memory, _ in emission.remembered:
            if not isinstance(engine.fact((RULE, memory)), Memory):
                raise DefinitionError(
                    f"There is no memory {memory!r}. Declare it with wb.memory({memory!r})."
                )
        self._emit(engine, node, emission, run)

    def failed(self, engine: Engine, node: Node) -> None:
        catalogue_of(engine).failed[node.key] = None
        unwritten = [id for id in self.agent.promised if engine.fact((RULE, id)) is None]
        if unwritten:
            engine.define({(RULE, id): Output(self.key) for id in unwritten})

    def _emit(self, engine: Engine, node: Node, emission: Emission, run: float | RunLog | None) -> None:
        own_outputs(engine, node, emission.outputs)
        if node.value is not emission or node.hold is not None or run is not None:
            engine.put(node, emission, None, None, run)

    def clear(self, engine: Engine, node: Node, hold: Hold) -> None:
        own_outputs(engine, node, {})
        super().clear(engine, node, hold)
