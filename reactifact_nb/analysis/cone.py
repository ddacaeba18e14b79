"""The part of a model that lies between some inputs and some outputs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from copy import copy
from functools import cached_property
from itertools import groupby
from operator import attrgetter

from ..agents.catalogue import catalogue_of
from ..agents.causes import missing_for, trouble
from ..agents.outputs import Output
from ..engine.core import Engine, Node
from ..engine.graph import GraphNode, reach
from ..engine.holds import LACKING, is_pending
from ..engine.tasks import Task
from ..errors import DefinitionError
from ..history.records import ABSENT, Hold
from ..model.edits import address_of
from ..model.formulas import Formula
from ..model.inputs import Input
from ..model.mapped_formulas import MappedFormula
from ..model.pin_rule import Pin
from ..values.sealed import Sealed, SealedFrame, Stored
from .point_columns import Failure


class Cone:
    """All that the artifacts `ends` depend on, and which of it moves when the artifacts `varied` do."""

    def __init__(self, engine: Engine, varied: Iterable[str], ends: Iterable[str]) -> None:
        self.engine = engine
        self.ends = nodes_of(engine, ends)
        self.varied = set(nodes_of(engine, varied))
        self.nodes = sorted(reach(self.ends, parents_of), key=attrgetter("rank"))
        self.moving = self._downstream_of(self.varied)
        self.steps = [node for node in self.moving if node not in self.varied]
        """What a point has to compute, parents first."""
        read = (*self.ends, *(parent for node in self.steps for parent in node.parents))
        self.constants = [node for node in dict.fromkeys(read) if node not in self.moving]
        """What is read at every point, and is the same at each."""

    def _downstream_of(self, starts: Iterable[Node]) -> dict[Node, None]:
        reached = dict.fromkeys(starts)
        for node in self.nodes:
            if any(parent in reached for parent in parents_of(node)):
                reached[node] = None
        return reached

    @cached_property
    def unwritten(self) -> list[Node]:
        """The ids that it lacks, and that some agent might write at another point."""
        return [node for node in self.nodes if node.hold is ABSENT and catalogue_of(self.engine).agents]

    def stages(self) -> list[list[Node]]:
        """What a point computes, in order: each formula by itself, and agents in groups.

        Agents find each other by type, and share memories, so those that may meet run in one group.
        """
        moving = self._downstream_of([*self.varied, *self.unwritten])
        # Formulas get even depths, and all else odd ones.
        depths: dict[Node, int] = {}
        for node in (node for node in self.nodes if node in moving and node not in self.varied):
            deepest = max((depths.get(parent, 0) for parent in node.parents), default=0)
            depths[node] = deepest + (deepest % 2 == stands_alone(node))
        others = [node for node in depths if not stands_alone(node)]
        between = {node for node in reach(others, parents_of) if depths.get(node)}
        if not self._can_part(others, depths, len(between) - len(others)):
            depths = {node: 1 if node in between else min(depth, 2) for node, depth in depths.items()}
        stages: list[list[Node]] = []
        for depth, nodes in groupby(sorted(depths, key=depths.__getitem__), depths.__getitem__):
            group = list(nodes)
            stages += [group] if depth % 2 else [[node] for node in group]
        return stages

    def _can_part(self, others: list[Node], depths: dict[Node, int], formulas_between: int) -> bool:
        """Whether agents at different depths meet only through formulas, and have enough of them between."""
        runs = [node.rule for node in others if isinstance(node.rule, Task)]
        meet = any(
            depths.get(parent, 0) % 2 and depths[parent] != depths[node]
            for node in others
            for parent in node.parents
        )
        # Each group's sandbox also checks the agents of the other groups, and now and then repeats one.
        pays = formulas_between > len(runs) * len({depths[node] for node in others})
        return pays and not (meet or self.unwritten or any(run.options.costly for run in runs))

    @property
    def varies_only_inputs(self) -> bool:
        return all(isinstance(node.rule, Input) for node in self.varied)

    @property
    def settled(self) -> bool:
        return not any(is_pending(node.hold) for node in self.constants)

    def refuse_costly(self) -> None:
        """Raise if evaluating a point could cost money, or need a human."""
        suspects = [*self.steps, *(node for node in self.nodes if is_pending(node.hold))]
        if self.unwritten and any(missing_for(end) for end in self.ends):
            runs = {run for runs in catalogue_of(self.engine).runs.values() for run in runs}
            suspects += [node for node in reach(self.varied, attrgetter("children")) if node in runs]
        for node in suspects:
            if isinstance(node.rule, Task) and node.rule.options.costly:
                if node in self.nodes and node not in self.moving:
                    raise DefinitionError(
                        f"{node.name!r} is costly, and has no result yet. "
                        "Read that first, or pass allow_costly=True."
                    )
                raise DefinitionError(
                    f"{node.name!r} is costly, as a model call is, and would run again for each point. "
                    "Hold its result with wb.pin, or pass allow_costly=True."
                )
            if node in self.moving and is_question(self.engine, node):
                raise DefinitionError(
                    f"{node.name!r} is a human's answer to a question that may differ at each point. Hold it "
                    "with wb.pin, or pass allow_costly=True to use it wherever the question stays the same."
                )


def stands_alone(node: Node) -> bool:
    """Whether it is a formula that depends on nothing but its parents' values, as a kept goal does not."""
    return type(node.rule) in (Formula, MappedFormula)


def nodes_of(engine: Engine, names: Iterable[str]) -> list[Node]:
    return [node for name in names if (node := engine.node(name)) is not None]


def node_with(name: str, hold: Hold | None) -> Node:
    """A node outside any graph, to ask the engine what a hold means."""
    node: Node = GraphNode(name, 0, None, [])
    node.hold = hold
    return node


def cell_of(engine: Engine, node: Node) -> Stored | Failure:
    if node.hold is not None:
        reader = node
        if node.hold is ABSENT:  # it is worded for what needs it
            reader = node_with(node.name, LACKING)
            reader.parents[node] = None
        return Failure.reading(trouble(engine, reader), node.hold, node.name)
    if not isinstance(node.value, Sealed):
        return node.value
    # In a box of its own, since the model may drop its box once it has moved on.
    if isinstance(node.value, SealedFrame):
        return copy(node.value)
    box = Sealed(node.value.peek())
    box.row_key = node.value.row_key
    return box


def parents_of(node: Node) -> Iterable[Node]:
    return () if isinstance(node.rule, Pin) else node.parents


def is_question(engine: Engine, node: Node) -> bool:
    return isinstance(node.rule, Output) and node.rule.question(engine, node.name) is not None


def artifacts_of(engine: Engine, paths: Sequence[str]) -> list[str]:
    return [address_of(engine, path).name for path in paths]
