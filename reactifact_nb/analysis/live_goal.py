"""A goal seek as an artifact, such as a break-even price that follows every edit."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import Context
from copy import copy
from functools import partial
from typing import Any, Final

from ..code.traces import trace_key
from ..engine.attempts import Caller
from ..engine.core import RULE, Engine, Node
from ..engine.holds import is_pending, obstacle
from ..engine.options import Options
from ..engine.tasks import Plan, Task, Work, version_of
from ..errors import DefinitionError
from ..history.records import Basis, Hold, Key, RunLog
from ..history.snapshots import Lookup, Snapshot, fact
from ..model.formulas import Formula
from ..model.pin_rule import PINNED, Pin, fingerprint_with_pins
from ..values.digests import digest
from .cone import Cone, artifacts_of, nodes_of
from .domains import shared_domain
from .evaluator import Evaluator, units_of
from .formula_stage import never_waits
from .goal import Goal, Solutions
from .pipeline import Pipeline
from .progress import listener
from .sandbox import WholeModel
from .targets import Target

SOUGHT: Final = "sought"  # (SOUGHT, id): the basis of a live goal's value


def goal_seek(*arguments: Any) -> Any:
    """Stands for a live goal's function, which is the model itself."""


class LiveGoal(Formula):
    """It depends on more than its output's value: on all that the way there reads, and on the code on it."""

    def __init__(self, engine: Engine, name: str, goal: Goal, unit: str | None) -> None:
        self.goal = goal
        reads = artifacts_of(engine, [goal.by, goal.output])
        super().__init__(name, partial(goal_seek, goal), reads, Options(unit=unit))

    @property
    def source(self) -> str:
        output, target, by, within = self.goal
        return f"goal_seek({output!r}, {target!r}, by={by!r}, within={within!r}).keep({self.name!r})"

    def uninstall(self, engine: Engine, name: str) -> None:
        engine.graph.rule_readers.pop(engine.graph.node(name), None)
        super().uninstall(engine, name)

    def basis(self, lookup: Lookup, key: Key) -> Any:
        return fact(lookup, (SOUGHT, self.name))

    def recorded_basis(self, lookup: Lookup, key: Key) -> Basis | None:
        return None if fact(lookup, (PINNED, self.name)) else self.basis(lookup, key)

    def plan(self, engine: Engine, node: Node) -> Plan | Hold:
        graph = engine.graph
        by, output = (graph.nodes[name] for name in self.arguments)
        cone = Cone(engine, [by.name], [output.name])
        graph.rule_readers[node] = set(cone.nodes)
        # A new artifact of a type shows in that type's node alone.
        joins = [each for each in cone.nodes if each.key[0] == "type" and isinstance(each.key, tuple)]
        members = [member for join in joins for member in join.parents if member not in cone.moving]
        sources = list(dict.fromkeys([by, *cone.constants, *members]))
        graph.detach(node)
        for parent in (output, *joins, *sources):
            graph.link(parent, node)
        waited_for = [each for each in (output, *sources) if is_pending(each.hold) or each.rule is None]
        if hold := obstacle([by, *(each for each in waited_for if each is output or each.rule)]):
            return hold
        code = [(each.key, _meaning(engine, each), *_trace(engine, each)) for each in cone.moving]
        reads = tuple((each.name, version_of(engine, each)) for each in sources if isinstance(each.key, str))
        return Plan((digest((self.fingerprint, sorted(code, key=str))), reads), sources, cone)

    def _run(self, engine: Engine, node: Node, plan: Plan) -> None:
        # A sandbox waits for its runs, which the thread that holds the model's lock must not.
        rule, cone = copy(self), plan.detail
        all_direct = all(never_waits(engine, each) for each in cone.steps)
        rule.background = bool(cone.unwritten) or not (cone.varies_only_inputs and all_direct)
        Task._run(rule, engine, node, plan)

    def prepare(self, engine: Engine, node: Node, plan: Plan) -> Work:
        try:
            search = self._search(engine, plan.detail)
        except Exception as error:
            search = partial(_raise, error)

        async def work(caller: Caller) -> Any:
            return await caller.call(partial(Context().run, search), False)

        return work

    def _search(self, engine: Engine, cone: Cone) -> Callable[[], Any]:
        goal = self.goal
        try:
            cone.refuse_costly()
        except DefinitionError:
            raise DefinitionError(
                "A kept goal is sought again after each edit, so it does not run through a costly task or "
                f"a question. Pin those between {goal.by!r} and {goal.output!r}."
            ) from None
        varied = Target(engine, goal.by)
        domain, units = shared_domain(varied), units_of(engine, [varied], [goal.output])
        evaluator: Evaluator
        if cone.varies_only_inputs:
            evaluator = Pipeline(cone, [varied], [goal.output], False, left_out=nodes_of(engine, [self.name]))
        else:
            without_itself = engine.state.without_past(lambda key: key != (RULE, self.name))
            evaluator = WholeModel([cone], [goal.by], [goal.output], False, (without_itself, Snapshot()))

        def search() -> Any:
            listener.set(lambda done, total: None)
            return Solutions(goal, domain, evaluator, units).require()

        return search

    def accept(
        self, engine: Engine, node: Node, result: Any, run: float | RunLog | None, basis: Basis
    ) -> None:
        super().accept(engine, node, result, run, basis)
        self._note(engine, basis)

    def settled(self, engine: Engine, node: Node, plan: Plan) -> None:
        self._note(engine, plan.basis)

    def _note(self, engine: Engine, basis: Basis) -> None:
        if engine.fact((SOUGHT, self.name)) != basis:
            engine.set_fact((SOUGHT, self.name), basis)


def _meaning(engine: Engine, node: Node) -> Any:
    rule = node.rule
    if rule is None or isinstance(rule, Pin):
        return None
    code = fingerprint_with_pins(engine.state.get, node.name, rule.fingerprint)
    return code or (rule.meaning() if rule.is_input else None)


def _trace(engine: Engine, node: Node) -> list[Any]:
    trace = engine.fact(trace_key(node.key))
    return [] if trace is None else [trace.code, sorted(trace.files.values())]


def _raise(error: Exception) -> None:
    raise error
