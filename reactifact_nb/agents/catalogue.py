"""Knows which artifacts have which type, and keeps each agent's runs in step with them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, cast

from ..engine.core import RULE, Engine, Node, Rule
from ..engine.holds import is_pending, is_void, obstacle
from ..engine.transaction import Index
from ..errors import CycleError
from ..history.records import Key
from ..model.edits import force
from .consumer import Consumer
from .facts import RUN_OF


class Join(Rule):
    """The node for "all artifacts of a type": fresh once they and all that could make another are."""

    role = "type"
    declared = False

    def update(self, engine: Engine, node: Node) -> None:
        was_awaited, held = node.awaited, []
        for parent in node.parents:
            if parent.awaited:
                if was_awaited:
                    return
                held = [parent]
                break
            if parent.hold is not None and not is_void(parent.hold):
                held.append(parent)
        node.hold = obstacle(held) if held else None
        node.awaited = bool(held) and held[0].awaited
        for child in node.children:
            engine.graph.queue(child)


class Catalogue(Index[Rule]):
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.graph = engine.graph
        self.kinds: dict[Node, tuple[str, ...]] = {}
        self.members: defaultdict[str, dict[Node, None]] = defaultdict(dict)
        self.agents: dict[str, Consumer] = {}
        self.runs: defaultdict[str, dict[Node, None]] = defaultdict(dict)
        self.sources: dict[Node, list[Node]] = {}
        """For each `Consume` of a run, the artifact's node or the node for all of its type."""
        self.consumers: defaultdict[str, dict[str, None]] = defaultdict(dict)
        """For each type, the agents that consume it without naming an id."""
        self.producers: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self.products: dict[str, dict[str, None]] = {}
        self.contested: defaultdict[str, dict[Key, None]] = defaultdict(dict)
        """For each id, the runs that were refused as its second producer."""
        self.failed: dict[Key, None] = {}
        """The runs that have failed, and some that have since healed."""
        self._joins: dict[str, Node] = {}
        self._in_order: dict[str, list[Node]] = {}
        self._ids: dict[str, frozenset[str]] = {}
        for node in self.graph.slots:
            self.reindex(node)

    def released(self, name: str) -> None:
        force(self.engine, [self.graph.nodes[key] for key in self.contested.pop(name, ())])

    def reindex(self, node: Node) -> None:
        """Bring a node's membership in line with its value."""
        rule = self.engine.fact((RULE, node.name)) if isinstance(node.key, str) else None
        kinds = getattr(node.value, "kinds", ()) if rule is not None and rule.typed else ()
        old = self.kinds.get(node, ())
        if kinds == old:
            return
        self.kinds[node] = kinds
        for kind in {*old} - {*kinds}:
            del self.members[kind][node]
            self._forget_order(kind)
            if kind in self._joins:
                self.graph.unlink(node, self._joins[kind])
                self.graph.queue(self._joins[kind])
        for kind in kinds:
            if kind not in old:
                self.members[kind][node] = None
                self._forget_order(kind)
                self.feed(node, kind)
                for name in self.consumers.get(kind, ()):
                    if self.agents[name].subject_kind == kind:
                        self.spawn(self.agents[name], node.name)

    def in_order(self, kind: str) -> list[Node]:
        """The members by id, with numbers in numeric order, so that history plays no part in a result."""
        if kind not in self._in_order:
            self._in_order[kind] = sorted(self.members[kind], key=lambda node: natural_order(node.name))
        return self._in_order[kind]

    def ids(self, kind: str) -> frozenset[str]:
        if kind not in self._ids:
            self._ids[kind] = frozenset(member.name for member in self.members[kind])
        return self._ids[kind]

    def ids_read_by(self, run: Node) -> dict[str, frozenset[str]]:
        """The members of each type that a run chooses among, or reads all of."""
        return {
            each.key[2]: self.ids(each.key[2]) for each in self.sources[run] if not isinstance(each.key, str)
        }

    def pending_runs(self) -> Iterator[Node]:
        return (node for runs in self.runs.values() for node in runs if is_pending(node.hold))

    def _forget_order(self, kind: str) -> None:
        self._in_order.pop(kind, None)
        self._ids.pop(kind, None)

    def join(self, kind: str) -> Node:
        if kind not in self._joins:
            node = self._joins[kind] = self.graph.node(("type", kind.rpartition(".")[2], kind))
            node.rule, node.awaited = Join(), False
            self.graph.queue(node)
            for member in self.members[kind]:
                self.feed(member, kind)
            for name in self.producers[kind]:
                self._feed_from(name, kind)
        return self._joins[kind]

    def feed(self, node: Node, kind: str) -> None:
        """Make whatever reads all of a type wait for `node`."""
        if kind in self._joins:
            self.graph.link(node, self._joins[kind])
            self.graph.queue(self._joins[kind])

    def _feed_from(self, name: str, kind: str) -> None:
        if kind in self._joins:
            subject_kind = self.agents[name].subject_kind
            for node in (*self.runs[name], *([self.join(subject_kind)] if subject_kind else ())):
                self.feed(node, kind)

    def add(self, agent: Consumer) -> None:
        self.agents[agent.name] = agent
        self.products[agent.name] = {}
        for kind in agent.consumed_kinds:
            self.consumers[kind][agent.name] = None
        self.produces(agent.name, agent.produced_kinds)
        for node in self.runs[agent.name]:
            node.rule = agent.run_on(node.key[2])  # it retires itself unless it is spawned again below
            self.graph.revisit(node)
        subjects = [node.name for node in self.members[agent.subject_kind]] if agent.subject_kind else [""]
        for subject in subjects:
            self.spawn(agent, subject)

    def remove(self, name: str) -> None:
        agent = self.agents.pop(name, None)
        if agent is not None:
            for kind in agent.consumed_kinds:
                self.consumers[kind].pop(name, None)
            for kind in self.products.pop(name):
                del self.producers[kind][name]
                self._unfeed(agent, kind)
        for node in self.runs[name]:
            self.graph.detach(node)
            self.graph.revisit(node)

    def _unfeed(self, agent: Consumer, kind: str) -> None:
        join, source = self._joins.get(kind), self._joins.get(agent.subject_kind or "")
        if join is not None:
            shared = any(
                self.agents[other].subject_kind == agent.subject_kind for other in self.producers[kind]
            )
            for node in (*self.runs[agent.name], *([source] if source and not shared else ())):
                self.graph.unlink(node, join)
            self.graph.queue(join)

    def produces(self, name: str, kinds: Iterable[str]) -> None:
        """Note types that an agent makes: those that it declares, and any other that it turns out to."""
        for kind in kinds:
            if kind not in self.products[name]:
                self._refuse_cycle(name, kind)
                self.products[name][kind] = self.producers[kind][name] = None
                self._feed_from(name, kind)

    def _refuse_cycle(self, name: str, kind: str) -> None:
        paths = [(kind, [name])]
        seen = {kind}
        for made, path in paths:
            for consumer in self.consumers.get(made, ()):
                longer = [*path, made.rpartition(".")[2], consumer]
                if consumer == name:
                    raise CycleError(longer)
                paths += [
                    (next_kind, longer) for next_kind in self.products[consumer] if next_kind not in seen
                ]
                seen.update(self.products[consumer])

    def spawn(self, agent: Consumer, subject: str) -> None:
        node = self.graph.node((RUN_OF, agent.name, subject))
        node.rule = agent.run_on(subject)
        self.runs[agent.name][node] = None
        ids = [subject if subject and at == 0 else consume.id for at, consume in enumerate(agent.consumes)]
        self.sources[node] = sources = [
            self.graph.node(id) if id else self.join(cast(str, consume.kind))
            for id, consume in zip(ids, agent.consumes, strict=True)
        ]
        when = agent.options.when
        for parent in (
            *sources,
            *([self.graph.node(agent.naming.read(when))] if isinstance(when, str) else []),
        ):
            self.graph.link(parent, node)
        for kind in self.products[agent.name]:
            self.feed(node, kind)
        for memory in agent.remembers:
            self.graph.link(node, self.graph.node(memory))
        for affected in (node, *node.children):
            self.graph.revisit(affected)

    def retire(self, node: Node) -> None:
        self.runs[node.name].pop(node, None)
        self.graph.detach(node)
        for child in list(node.children):
            self.graph.unlink(node, child)
            self.graph.revisit(child)
        node.rule = None


def catalogue_of(engine: Engine) -> Catalogue:
    """It is made on first use, so a model without agents pays nothing for it."""
    if not isinstance(engine.index, Catalogue):
        engine.index = Catalogue(engine)
    return engine.index


def natural_order(text: str) -> tuple[list[Any], str]:
    pieces = re.split(r"([0-9]{1,18})", text)
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], text
