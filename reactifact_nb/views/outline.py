"""The shape of a model as it is drawn. It is read off a state, so the past is drawn like the present."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Literal, NamedTuple

from ..agents.agent_rule import AgentRule
from ..agents.facts import RUN_OF
from ..agents.links import links_in
from ..agents.loops import LoopRule
from ..agents.outputs import Output
from ..engine.core import AGENT, RULE, Rule
from ..history.records import Key
from ..history.snapshots import Snapshot, exists, fact
from ..model.naming import NEXT
from ..values.shapes import kinds_of
from .requests import Json

MOST_NODES, MOST_EDGES = 2_500, 10_000
"""A larger model is drawn a neighbourhood at a time."""
NEIGHBOURHOOD = 300

Direction = Literal["upstream", "downstream"]


class Place(NamedTuple):
    """One box of the drawing."""

    kind: Literal["input", "formula", "artifact", "memory", "agent", "collection", "tool"]
    name: str
    group: str | None = None
    loop: LoopRule | None = None
    """The loop that runs it. The engine knows only the loop as a whole."""
    member: Rule | None = None
    """Its rule inside that loop."""


class Edge(NamedTuple):
    source: str
    target: str
    kind: Literal["reads", "link", "back"] = "reads"
    label: str | None = None


def agent_id(name: str) -> str:
    return f"{name} (agent)"


def group_id(name: str) -> str:
    return f"{name} (group)"


def drawn_as(key: Key) -> str:
    """The id of the box that shows a key's record, if any does."""
    if isinstance(key, str):
        return key
    return agent_id(key[1]) if key[0] in (AGENT, RUN_OF) or key[1:2] == (AGENT,) else key[-1]


class Outline:
    def __init__(self, state: Snapshot) -> None:
        self.places: dict[str, Place] = {}
        self.runs: defaultdict[str, list[Key]] = defaultdict(list)
        """The keys of each agent's runs."""
        self.loops: dict[str, list[str]] = {}
        """By the id of each loop's own box, the ids of its members."""
        self._edges: list[Edge] = []
        self._members: defaultdict[str, list[str]] = defaultdict(list)
        self._written: defaultdict[str, list[str]] = defaultdict(list)
        agents: list[AgentRule] = []
        for key, record in state.items():
            if isinstance(key, str) or not exists(record):
                continue
            if key[0] == RULE:
                self._add_artifact(key[1], record.value, state)
            elif key[0] == RUN_OF:
                self.runs[key[1]].append(key)
            elif key[0] == AGENT and isinstance(record.value, AgentRule):
                agents.append(record.value)
        loops = [agent for agent in agents if isinstance(agent, LoopRule)]
        agents = [agent for agent in agents if not isinstance(agent, LoopRule)]
        for agent in agents:
            self._add_agent(agent)
        for loop in loops:
            self._add_loop(loop)
        for agent in agents:
            self._add_consumption(agent)
        for loop in loops:
            self._wire_loop(loop)
        self._edges += (
            Edge(source, target, "link", relation) for source, relation, target in links_in(state)
        )
        known = self.places
        reports = {loop.name: agent_id(loop.name) for loop in loops}
        edges = (e._replace(source=reports[e.source]) if e.source in reports else e for e in self._edges)
        self.edges = [edge for edge in edges if edge.source in known and edge.target in known]
        self.counts: Counter[str] = Counter(place.kind for place in known.values() if place.loop is None)
        self.counts["loop"] = len(loops)
        self.counts["agent"] -= len(loops)

    def is_task(self, id: str) -> bool:
        """Whether a box is a formula, an agent or a loop that the engine runs by itself."""
        place = self.places.get(id)
        return place is not None and place.kind in ("formula", "agent") and place.loop is None

    def _add_artifact(self, name: str, rule: Rule, state: Snapshot) -> None:
        group = rule.group
        if isinstance(rule, Output):
            self._written[rule.agent].append(name)
            group = getattr(fact(state.get, (AGENT, rule.agent)), "group", None)
        self.places[name] = Place(rule.box, name, group)
        self._edges += [Edge(parent, name) for parent in rule.needs]
        for kind in getattr(fact(state.get, name), "kinds", ()) if rule.typed else ():
            self._members[kind].append(name)

    def _add_agent(self, agent: AgentRule) -> None:
        id = agent_id(agent.name)
        self.places[id] = Place("agent", agent.name, agent.group)
        self._edges += (Edge(id, name) for name in (*self._written[agent.name], *agent.remembers))
        for tool in (*agent.agent.tools, *getattr(agent.agent, "deferred_tool_groups", ())):
            names = (getattr(tool, each, None) for each in ("display_name", "name", "__name__"))
            name = str(next(filter(None, names), type(tool).__name__))
            self.places[f"{name} (tool)"] = Place("tool", name)
            self._edges.append(Edge(f"{name} (tool)", id))
        if not self._written[agent.name]:
            for kinds in (kinds_of(cls) for cls in agent.products if isinstance(cls, type)):
                if kinds:
                    self._edges.append(Edge(id, self._promise(kinds)))

    def _promise(self, kinds: tuple[str, ...]) -> str:
        """A box for the future artifacts of a type, so that agents are joined up before they run."""
        name = kinds[0].rpartition(".")[2]
        id = f"{name} (type)"
        if id not in self.places:
            self.places[id] = Place("collection", name)
            for kind in kinds:
                self._members[kind].append(id)
        return id

    def _add_consumption(self, agent: AgentRule) -> None:
        sources = [agent.options.when] if isinstance(agent.options.when, str) else []
        for consume in agent.consumes:
            if consume.id is not None:
                self.places.setdefault(consume.id, Place("collection", consume.id))
                sources.append(consume.id)
            elif consume.kind is not None:
                sources += self._members[consume.kind] or [self._promise((consume.kind,))]
        self._edges += (Edge(source, agent_id(agent.name)) for source in dict.fromkeys(sources))

    def _add_loop(self, loop: LoopRule) -> None:
        """A group with a box for each member and result. The loop's own box tells its outcome."""
        self.places.pop(loop.name, None)
        inside = {
            id: Place("artifact", id, loop.name, loop)
            for id in (*self._written[loop.name], *map(loop.naming.read, (*loop.start, *loop.writes)))
            if id != loop.name
        }
        for (_, local), rule in loop.members.items():
            name = loop.naming.read(local.removesuffix(NEXT))
            if isinstance(rule, AgentRule):
                inside[agent_id(name)] = Place("agent", name, loop.name, loop, rule)
            else:
                inside[name] = Place("formula", name, loop.name, loop, rule)
        self.loops[agent_id(loop.name)] = list(inside)
        self.places |= inside | {agent_id(loop.name): Place("agent", loop.name, loop.name)}

    def _wire_loop(self, loop: LoopRule) -> None:
        own, outer = agent_id(loop.name), loop.naming.read
        inside, fed_back = self.loops[own], dict.fromkeys(map(outer, loop.start))
        edges = []
        for id in inside:
            rule = self.places[id].member
            sources = [outer(name) for name in rule.needs] if rule else []
            if isinstance(rule, AgentRule):
                for consume in rule.consumes:
                    sources += [outer(consume.id)] if consume.id else self._members[consume.kind or ""]
                made = (name for kind in rule.produced_kinds for name in self._members[kind])
                edges += [Edge(id, name) for name in made if name in inside]
            edges += [
                Edge(source, id, "back", "next round") if source in fed_back else Edge(source, id)
                for source in sources
            ]
        self._edges += dict.fromkeys([*edges, *(Edge(id, own) for id in fed_back)])

    def window(self, centre: str | None, direction: Direction | None) -> dict[str, Place]:
        """The boxes to draw: all of them or, in a large model, those nearest to `centre`."""
        if len(self.places) <= MOST_NODES and len(self.edges) <= MOST_EDGES:
            return self.places
        neighbours = defaultdict(list)
        for edge in self.edges:
            if direction != "upstream":
                neighbours[edge.source].append(edge.target)
            if direction != "downstream":
                neighbours[edge.target].append(edge.source)
        found = [centre if centre is not None and centre in self.places else next(iter(self.places))]
        window = {found[0]: self.places[found[0]]}
        for id in chain.from_iterable(neighbours[near] for near in found):
            if len(found) == NEIGHBOURHOOD:
                break
            if id not in window:
                found.append(id)
                window[id] = self.places[id]
        return window

    def edges_within(self, window: Mapping[str, Place]) -> list[Json]:
        return [
            {"from": source, "to": target, "kind": kind} | ({"label": label} if label else {})
            for source, target, kind, label in self.edges
            if source in window and target in window
        ]

    def groups_of(self, places: Iterable[Place]) -> list[Json]:
        groups: dict[str, Json] = {}
        for name in dict.fromkeys(place.group for place in places):
            while name and name not in groups:
                outer, _, label = name.rpartition(".")
                kind = "loop" if agent_id(name) in self.loops else "submodel"
                groups[name] = {"id": group_id(name), "label": label, "kind": kind}
                if outer:
                    groups[name]["group"] = group_id(outer)
                name = outer
        return list(groups.values())
