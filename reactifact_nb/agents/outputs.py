"""Artifacts that a run wrote. Each is a node of its own, so an unchanged one wakes nobody."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, cast

from ..engine.core import AGENT, RULE, Engine, Node, Rule
from ..engine.holds import PENDING, RUNNING, consequence, is_pending
from ..errors import ArtifactError
from ..history.records import Hold, Key, Reads, Status
from ..history.snapshots import Entry, Lookup, fact
from ..model.claims import claim
from ..model.edits import second_producer
from ..model.inputs import Input
from ..values.sealed import is_dropped, same_stored
from ..values.shapes import kinds_of
from .catalogue import catalogue_of
from .consumer import Consumer
from .effects import Emission, Link
from .facts import ANSWER
from .questions import Answer, Question


class Output(Rule):
    role = "agent"
    box = "artifact"
    declared = False
    typed = True

    def __init__(self, run: tuple[str, ...]) -> None:
        self.run = run
        self.agent = run[1]

    def producer(self, name: str) -> str:
        return run_label(self.run)

    def meaning(self) -> Any:
        return self.run

    def install(self, engine: Engine, name: str) -> None:
        run = engine.graph.node(self.run)
        catalogue_of(engine).runs[self.agent][run] = None
        engine.graph.link(run, engine.graph.node(name))
        super().install(engine, name)

    def uninstall(self, engine: Engine, name: str) -> None:
        super().uninstall(engine, name)
        if engine.fact((RULE, name)) is not None:
            engine.graph.revisit(engine.graph.node(self.run))  # its id was taken from under it

    def update(self, engine: Engine, node: Node) -> None:
        run = engine.graph.nodes[self.run]
        if run.rule is None:
            error = ArtifactError(f"The agent {self.agent!r} is not defined yet. Run its cell.", self.agent)
            return engine.withhold(node, Hold(Status.STALE, self.agent, error))
        if run.hold is not None:
            if run.hold is PENDING or run.hold is RUNNING:
                return engine.withhold(node, run.hold)
            own = run.hold.status in (Status.FAILED, Status.RUNNING)
            return engine.withhold(node, Hold(*run.hold[:3]) if own else consequence(run.hold))
        value = run.value.outputs[node.key]
        alike = engine.recall and _emitted_in(engine.recall, self.run, run.value)
        if isinstance(value, Question):
            answer = engine.fact((ANSWER, node.name))
            if answer is None or not answer.settles(value):
                return self._await_answer(engine, node, value)
            value = answer.value
        return engine.publish(node, value, alike)

    @staticmethod
    def _await_answer(engine: Engine, node: Node, question: Question) -> None:
        waiting = Hold(Status.WAITING, node.name)
        if node.hold != waiting or node.value is not None:
            engine.put(node, None, None, waiting)
        for kind in kinds_of(question.type) if isinstance(question.type, type) else ():
            catalogue_of(engine).feed(node, kind)

    def check_pin(self, engine: Engine, name: str, value: Any) -> None:
        if isinstance(agent := engine.fact((AGENT, self.agent)), Consumer):
            agent.check_output_pin(name)

    def question(self, engine: Engine, name: str) -> Question | None:
        """What this artifact is the answer to, if it is one."""
        run = engine.graph.nodes[self.run]
        asked = None if run.hold is not None else run.value.outputs.get(name)
        return asked if isinstance(asked, Question) else None

    def assign(self, engine: Engine, node: Node, value: Any) -> None:
        question = self.question(engine, node.name)
        if question is None:
            return super().assign(engine, node, value)
        answer = Answer(question.digest, Input(node.name, value, question.type).default, question)
        old = engine.fact((ANSWER, node.name))
        if old is None or not old.settles(question) or not same_stored(old.value, answer.value):
            claim(engine, (ANSWER, node.name))
            engine.set_fact((ANSWER, node.name), answer)
        return engine.graph.revisit(node)


class Imported(Rule):
    """What a merge brought from an agent that this branch does not run. It is fresh while its reads hold."""

    role = "agent"
    box = "artifact"
    typed = True

    def __init__(
        self,
        record: Entry,
        agent: str,
        reads: Reads = (),
        links: tuple[Link, ...] = (),
        collections: Mapping[str, frozenset[str]] | None = None,
    ) -> None:
        self.record = record
        self.agent = agent
        self.reads = reads
        self.links = links
        self.collections = dict(collections or {})
        """For each type that the agent chose among, the ids that there were."""
        self.needs = tuple(dict.fromkeys(id for id, _ in reads))

    def producer(self, name: str) -> str:
        return f"the agent {self.agent!r} of a merged branch"

    def equivalent(self, other: Rule | None) -> bool:
        return (
            isinstance(other, Imported)
            and (self.agent, self.reads, self.links) == (other.agent, other.reads, other.links)
            and same_stored(self.record.value, other.record.value)
        )

    def install(self, engine: Engine, name: str) -> None:
        for kind in self.collections:
            engine.graph.link(catalogue_of(engine).join(kind), engine.graph.node(name))
        super().install(engine, name)

    def update(self, engine: Engine, node: Node) -> None:
        if node.value is not self.record.value:
            engine.publish(node, self.record.value, [lambda key: self.record])
        hold = None
        if any(is_pending(parent.hold) for parent in node.parents):
            hold = Hold(Status.STALE)
        elif differing := self._differing(engine):
            message = f"{self.agent!r} made {node.name!r} on another branch, where {differing} was different."
            if node.hold is not None and str(node.hold.error).startswith(message):
                return
            cure = " Add that agent here to bring it up to date."
            hold = Hold(Status.STALE, node.name, ArtifactError(message + cure, node.name))
        engine.adopt(node, engine.state[node.key], hold)

    def _differing(self, engine: Engine) -> str | None:
        for id, version in self.reads:
            parent = engine.graph.nodes[id]
            then = None if version is None else engine.history.version(id, version).value
            if parent.hold is not None or is_dropped(then) or not same_stored(then, parent.value):
                return repr(id)
        for kind, ids in self.collections.items():
            if ids != catalogue_of(engine).ids(kind):
                return f"the set of {kind.rpartition('.')[2]} artifacts"
        return None


def _emitted_in(states: Sequence[Lookup], run: Key, emission: Emission) -> list[Lookup]:
    return [state for state in states if fact(state, run) is emission]


def written_by(rule: Rule | None, run: Key) -> bool:
    return isinstance(rule, Output) and rule.run == run


def own_outputs(engine: Engine, node: Node, outputs: Mapping[str, Any]) -> None:
    """Make `outputs` the artifacts that a run owns, in place of those of its last emission."""
    key = cast(tuple[str, ...], node.key)
    rules: dict[tuple[str, ...], Rule | None] = {}
    for id in outputs:
        rule = engine.fact((RULE, id))
        if not written_by(rule, key):
            if rule is not None and not (isinstance(rule, Imported) and rule.agent == node.name):
                catalogue_of(engine).contested[id][key] = None
                raise second_producer(engine, id, run_label(key))
            rules[RULE, id] = Output(key)
    if node.name in catalogue_of(engine).products:
        for value in outputs.values():
            catalogue_of(engine).produces(node.name, getattr(value, "kinds", ()))
    for child in node.children:
        unwritten = type(child.key) is str and child.key not in outputs
        if unwritten and written_by(engine.fact((RULE, child.name)), key):
            rules[RULE, child.name] = None
    if rules:
        engine.define(rules)


def run_label(key: Key) -> str:
    return f"the agent {key[1]!r}" + (f" (running for {key[2]!r})" if key[2] else "")
