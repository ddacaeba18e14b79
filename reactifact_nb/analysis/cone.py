"""The part of a model that lies between some inputs and some outputs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from operator import attrgetter

from ..agents.catalogue import catalogue_of
from ..agents.causes import missing_for
from ..agents.outputs import Output
from ..engine.core import Engine, Node
from ..engine.graph import reach
from ..engine.holds import is_pending
from ..engine.tasks import Task
from ..errors import DefinitionError
from ..history.records import ABSENT
from ..model.edits import address_of
from ..model.formulas import Formula
from ..model.inputs import Input
from ..model.pins import Pin


class Cone:
    """All that the artifacts `ends` depend on, and which of it moves when the artifacts `varied` do."""

    def __init__(self, engine: Engine, varied: Iterable[str], ends: Iterable[str]) -> None:
        self.engine = engine
        nodes = engine.graph.nodes
        self.ends = [nodes[name] for name in ends]
        self.varied = {nodes[name] for name in varied if name in nodes}
        self.nodes = sorted(reach(self.ends, parents_of), key=attrgetter("rank"))
        self.moving = dict.fromkeys(self.varied)
        for node in self.nodes:
            if any(parent in self.moving for parent in parents_of(node)):
                self.moving[node] = None
        self.steps = [node for node in self.moving if node not in self.varied]
        """What a point has to compute, parents first."""
        read = (*self.ends, *(parent for node in self.steps for parent in node.parents))
        self.constants = [node for node in dict.fromkeys(read) if node not in self.moving]
        """What is read at every point, and is the same at each."""

    @property
    def open_ended(self) -> bool:
        """Whether it reads an id that some agent might write at another point."""
        return bool(catalogue_of(self.engine).agents) and any(node.hold is ABSENT for node in self.nodes)

    @property
    def plain(self) -> bool:
        """Whether a point is nothing more than calling functions in order."""
        return (
            all(isinstance(node.rule, Input) for node in self.varied)
            and all(isinstance(node.rule, Formula) and node.rule.plain for node in self.steps)
            and not self.open_ended
        )

    @property
    def settled(self) -> bool:
        return not any(is_pending(node.hold) for node in self.constants)

    def refuse_costly(self) -> None:
        """Raise if evaluating a point could cost money, or need a human."""
        suspects = [*self.steps, *(node for node in self.nodes if is_pending(node.hold))]
        if self.open_ended and any(missing_for(end) for end in self.ends):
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


def parents_of(node: Node) -> Iterable[Node]:
    return () if isinstance(node.rule, Pin) else node.parents


def is_question(engine: Engine, node: Node) -> bool:
    return isinstance(node.rule, Output) and node.rule.question(engine, node.name) is not None


def artifacts_of(engine: Engine, paths: Sequence[str]) -> list[str]:
    return [address_of(engine, path).name for path in paths]
