"""The stages that need an engine. Each point feeds theirs the results of the stages before."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from math import inf
from operator import attrgetter
from typing import Any

from ..agents.catalogue import catalogue_of
from ..code.traces import trace_key
from ..engine.core import RULE, STAND_IN, Engine, Node, Rule
from ..engine.graph import reach
from ..engine.holds import LACKING, PENDING, consequence
from ..engine.waits import rouse
from ..errors import ReactifactError
from ..history.records import ABSENT, Key
from ..history.snapshots import Entry, Snapshot
from ..model.formulas import Formula
from ..model.pin_rule import PINNED_PARTS, pin_keys
from ..query.reads import read
from .cone import Cone, cell_of, nodes_of, parents_of, stands_alone
from .point_columns import Column, Failure, Source
from .sandbox import Sandbox


class Fed(Rule):
    """Stands in for a rule whose result comes from outside the sandbox, or is of no interest in it."""

    role = "pin"

    def update(self, engine: Engine, node: Node) -> None:
        pass


class SandboxStage(Sandbox):
    fed: list[str]
    made: list[str]

    def __init__(
        self, engine: Engine, state: Snapshot, at_rest: Iterable[Node], settles: bool, allow_costly: bool
    ) -> None:
        """The rules of the nodes `at_rest` do not run."""
        state = state.without_past(lambda key: True)
        for key in ((STAND_IN, node.name) for node in at_rest):
            state.records[key] = Entry.unrecorded(key, Fed(), None).record
        super().__init__(engine, [state], settles, allow_costly)

    def __call__(
        self, columns: Mapping[str, Source], count: int, no_arrays: object = ()
    ) -> dict[str, Column]:
        return dict(zip(self.made, self.columns(self.points(columns)[:count], self.made), strict=True))

    def points(self, columns: Mapping[str, Source]) -> list[tuple[Any, ...]]:
        feeds = [each.spread() for name in self.fed if isinstance(each := columns[name], Column)]
        return list(zip(*feeds, strict=False))

    def _point(self, engine: Engine, cells: Sequence[Any], names: Sequence[str]) -> list[Any]:
        made = super()._point(engine, cells, names)
        for cell in cells:
            if isinstance(cell, Failure) and cell.hold and consequence(cell.hold) == LACKING:
                # Only the stage that it came from knows which id is missing.
                lacking = replace(cell, hold=LACKING)
                return [lacking if isinstance(x, Failure) and x.hold == LACKING else x for x in made]
        return made

    def _edit(self, engine: Engine, cells: Sequence[Any]) -> None:
        for node, cell in zip(nodes_of(engine, self.fed), cells, strict=True):
            if isinstance(cell, Failure):
                engine.put(node, None, None, cell.hold)
            else:
                engine.publish(node, cell)

    def _read(self, engine: Engine, name: str) -> Any:
        with suppress(ReactifactError):
            read(engine, name)
        with engine.reading():
            return cell_of(engine, *nodes_of(engine, [name]))

    def _take_back(self, engine: Engine, keys: Collection[Key]) -> None:
        for node in nodes_of(engine, (name for name in self.fed if name in keys)):
            if (entry := self.state.get(node.key)) is None:
                engine.put(node, None, None, ABSENT)
            else:
                engine.adopt(node, entry, entry.hold)
        super()._take_back(engine, [key for key in keys if key not in self.fed])


class LoneFormula(SandboxStage):
    """A model of one formula and its parents."""

    def __init__(self, engine: Engine, node: Node, known: Collection[Node], allow_costly: bool) -> None:
        """The `known` nodes have a column by the time that it runs."""
        self.fed = [parent.name for parent in node.parents if parent in known or parent.hold is not None]
        self.made = [node.name]
        self.seconds = seconds_of(engine, node.name)
        """How long its quickest run so far took."""
        keys = [key for each in (node, *node.parents) for key in (each.key, (RULE, each.name))]
        pins: list[Key] = [(PINNED_PARTS, node.name), *pin_keys(engine.state.get, node.name)]
        entries = filter(None, map(engine.state.get, [*keys, *pins, trace_key(node.key)]))
        state = Snapshot({entry.key: entry.record for entry in entries})
        super().__init__(engine, state, node.parents, False, allow_costly)

    def _read(self, engine: Engine, name: str) -> Any:
        cell = super()._read(engine, name)
        self.seconds = min(self.seconds, seconds_of(engine, name))
        return cell


def seconds_of(engine: Engine, name: str) -> float:
    """How long its last run took, or infinity if that is not on record."""
    entry = engine.state.get(name)
    return inf if entry is None or entry.run is None else entry.run.seconds


class AgentGroup(SandboxStage):
    """Which ids an agent writes shows only as it runs, so all agents are there, and run if needed."""

    def __init__(
        self, cone: Cone, nodes: list[Node], known: set[Node], fixed: set[Node], allow_costly: bool
    ) -> None:
        """The `known` nodes have a column by the time that it runs, and the `fixed` ones never change."""
        engine, roots = cone.engine, [*nodes, *_within_reach_of_agents(cone.engine)]
        artifacts = nodes_of(engine, engine.state.artifact_names())
        formulas = {node: node.rule for node in artifacts if isinstance(node.rule, Formula)}
        given = formulas.keys() & (known | fixed)

        def needs(node: Node) -> Iterable[Node]:
            return () if node in given else parents_of(node)

        # A kept goal varies its input itself, so it needs the formulas on the way, and not their results.
        goals = [node for node in reach(roots, needs) if node in formulas and not stands_alone(node)]
        given -= set(reach(set(goals) - given, parents_of))
        needed = set(reach(roots, needs))
        fed, running = cone.varied | (given & needed & known), (formulas.keys() & needed) - given
        others = set(reach([*fed, *nodes], attrgetter("children"))) - set(nodes)
        readers = set(cone.nodes) - set(nodes)
        self.fed = [node.name for node in fed]
        self.made = [
            node.name
            for node in nodes
            if isinstance(node.key, str) and (node in cone.ends or not readers.isdisjoint(node.children))
        ]
        self.idle = [node.name for node in running & others if not formulas[node].options.costly]
        """The formulas that run only if a point has another agent ask for them."""
        super().__init__(engine, engine.state, formulas.keys() - running, bool(cone.unwritten), allow_costly)

    def _prepare(self, engine: Engine) -> None:
        # Else each point would make them stale, and its rollback fresh again.
        idle = nodes_of(engine, self.idle)
        for node in idle:
            engine.withhold(node, PENDING)
        rouse(engine, idle)


def _within_reach_of_agents(engine: Engine) -> list[Node]:
    """Their runs, and what a run that does not exist yet could read."""
    catalogue = catalogue_of(engine)
    agents = catalogue.agents.values()
    ids = [consume.id for agent in agents for consume in agent.consumes if consume.id]
    ids += [agent.naming.read(agent.options.when) for agent in agents if isinstance(agent.options.when, str)]
    runs = (run for runs in catalogue.runs.values() for run in runs)
    return [*nodes_of(engine, ids), *catalogue.kinds, *runs]
