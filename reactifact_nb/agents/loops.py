"""Bounded cycles. A loop is one agent, whose run plays the rounds in a nested model.

So the graph stays acyclic, dependents see only the final round, and an outside edit starts from round zero.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

from ..code.current_run import current_run
from ..code.fingerprints import Code
from ..engine.core import RULE, Engine, Rule
from ..engine.project import Project
from ..engine.scratch import scratch_model
from ..errors import ArtifactError, DefinitionError
from ..history.commits import EDIT
from ..history.records import Status
from ..model.edits import assign_many
from ..model.formulas import Formula
from ..model.naming import NEXT, Naming
from ..model.scratch_inputs import start
from ..model.signatures import wiring_of
from ..values.sealed import Stored, seal
from .agent_rule import AgentRule
from .catalogue import catalogue_of
from .causes import trouble
from .completion import settle, settle_async
from .consumer import Consume
from .effects import Effects, RunContext
from .links import links_in
from .loop_limits import MAX_ROUNDS, RAN_OUT, Referee, Stop
from .vocabulary import Agent, FunctionProduce


class LoopRule(AgentRule):
    role = "loop"

    def __init__(
        self,
        name: str,
        members: Mapping[tuple[str, ...], Rule],
        start: Mapping[str, Any],
        writes: Sequence[str],
        stop: Stop,
        options: Mapping[str, Any],
        naming: Naming,
    ) -> None:
        if not start:
            raise DefinitionError(f"The loop {name!r} needs start=, with a first value for each back edge.")
        if not (isinstance(stop.max_rounds, int) and 1 <= stop.max_rounds <= MAX_ROUNDS):
            raise DefinitionError(f"max_rounds= of {name!r} must be 1 to {MAX_ROUNDS:,}.")
        self.members = dict(members)
        self.start = {id: seal(value) for id, value in start.items()}
        """The first value of each back edge."""
        self.writes = tuple(writes)
        """Ids that its agents write and its other members read, which would else be looked for outside."""
        self.stop = stop
        self.inside = Naming(fed_back=frozenset(start))
        self._arguments = (name, members, start, writes, stop, options, naming)
        agents = [rule for rule in members.values() if isinstance(rule, AgentRule)]
        formulas = [rule for rule in members.values() if isinstance(rule, Formula)]
        for id in start:
            if not agents and (RULE, self.inside.write(id)) not in members:
                raise DefinitionError(f"The loop {name!r} starts {id!r}, but has no formula of that name.")
        concurrent = any(f.background for f in formulas) or any(a.work.background for a in agents)
        work = self._play_async if concurrent else self._play
        tasks: list[Formula | AgentRule] = [*formulas, *agents]
        costly = any(task.options.costly for task in tasks)
        agent = Agent(
            name,
            consumes=list(dict.fromkeys(self._outside(formulas, agents))),
            produces=[FunctionProduce(work)],
            **{"costly": costly, **options},
        )
        codes = [task.code for task in tasks]
        settings = (
            list(members),
            [code.settings for code in codes],
            start,
            writes,
            stop,
            options,
            naming.group,
        )
        code = Code(tuple(code.subject for code in codes), settings, [s for c in codes for s in c.shown])
        super().__init__(agent, naming=naming, code=code)
        own = (name, *start, *writes, *(f.name for f in formulas if not f.name.endswith(NEXT)))
        self.promised = tuple(map(naming.read, own))
        self.products = [cls for member in agents for cls in member.products]
        self.produced_kinds = [kind for member in agents for kind in member.produced_kinds]

    def _outside(self, formulas: list[Formula], agents: list[AgentRule]) -> Iterator[Consume]:
        """What the members read that none of them is known to write."""
        inside = {*self.start, *self.writes, *(formula.name for formula in formulas)}
        made = {kind for agent in agents for kind in agent.produced_kinds}
        tests = [wiring_of("The loop's test", f).names for f in (self.stop.until, self.stop.progress) if f]
        optional = {id for formula in formulas for id in formula.defaults}
        ids = [id for names in (*(formula.needs for formula in formulas), *tests) for id in names]
        for consume in (consume for agent in agents for consume in agent.consumes):
            if consume.kind not in made and consume.id is None:
                yield Consume(consume.artifact_type, many=True, optional=consume.optional)
            elif consume.kind not in made and consume.id is not None:
                ids.append(consume.id)
        yield from (Consume(id=id, optional=id in optional) for id in ids if id not in inside)

    def refreshed(self) -> Self:
        return type(self)(*self._arguments) if self.code.outdated else self

    def check_output_pin(self, name: str) -> None:
        raise DefinitionError(
            f"{name!r} is part of the loop {self.name!r}, whose rounds would ignore a pin. "
            "Pin something before or after the loop."
        )

    def _play(self, context: RunContext, effects: Effects) -> None:
        for inner in self._rounds(context, effects):
            settle(inner)

    async def _play_async(self, context: RunContext, effects: Effects) -> None:
        for inner in self._rounds(context, effects):
            try:
                await settle_async(inner)
            finally:
                with inner.project.lock:
                    inner.jobs.cancel_all()

    def _rounds(self, context: RunContext, effects: Effects) -> Iterator[Engine]:
        """Play the loop. Each yield is a model whose round must finish before this goes on."""
        run = current_run.get()
        assert run is not None
        outer: Project[Engine] = run.engine.project
        inner = scratch_model(outer, allow_costly=outer.allow_costly)
        inner.project.cache, inner.project.around_run = outer.cache, outer.around_run
        outside = {self.naming.local(artifact.id): artifact.stored for artifact in context.inputs}
        referee, fed = Referee(self.stop, inner), self.start
        start(inner, outside | fed, self.members, fed)
        while True:
            yield inner
            results = self._results(inner, outside)
            stopped = referee.verdict(outside | results, fed)
            run.note(rounds=referee.rounds, stopped=stopped, **referee.spent)
            if stopped is not None:
                break
            fed = {id: results[id] for id in self.start}
            inner.write(EDIT, assign_many, fed)
        if stopped in RAN_OUT and not self.stop.keep_unfinished:
            raise ArtifactError(
                f"It reached {stopped}={getattr(self.stop, stopped)} in round {referee.rounds} without "
                "converging. Raise that limit, or pass keep_unfinished=True to use the last round."
            )
        for id, stored in results.items():
            effects.upsert(stored, id)
        for source, relation, target in links_in(inner.state):
            effects.link(source.removesuffix(NEXT), relation, target.removesuffix(NEXT))
        report = {
            "rounds": referee.rounds,
            "stopped": stopped,
            "converged": stopped in ("converged", "until"),
        }
        effects.upsert(report, self.naming.local(self.name))

    def _results(self, inner: Engine, outside: Mapping[str, Stored]) -> dict[str, Stored]:
        renamed = {self.inside.write(id): id for id in self.start}
        results = {}
        with inner.reading():
            runs = [node for runs in catalogue_of(inner).runs.values() for node in runs]
            artifacts = [inner.graph.nodes[id] for id in inner.state.artifact_names()]
            for node in (*runs, *artifacts):
                if node.hold is not None and node.hold.status is Status.WAITING and node.hold.origin:
                    raise DefinitionError(f"{self.name!r} asks a question in a round. Ask it after the loop.")
                if node.hold is not None and node.hold.status is not Status.SKIPPED:
                    raise trouble(inner, node)
            for node in artifacts:
                if node.hold is None and node.key not in outside and node.key not in self.start:
                    results[renamed.get(node.name, node.name)] = node.value
        for id in self.start.keys() - results.keys():
            raise DefinitionError(f"The loop {self.name!r} starts {id!r}, but a round did not write it.")
        return results
