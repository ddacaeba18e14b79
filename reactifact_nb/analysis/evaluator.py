"""The one way in which analyses evaluate a model: what would the outputs be, at these points?"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from ..branches.refresh import refresh_code
from ..code.variables import inspect_foreign_objects
from ..engine.core import Engine
from ..engine.graph import reach
from ..engine.holds import is_pending
from ..engine.scratch import scratch_model
from ..errors import DefinitionError, InvalidValue, UnknownArtifact, brief
from ..model.edits import address_of, existing
from ..model.inputs import Input
from ..model.part_fields import unit_of
from ..model.pin_rule import Pin
from ..values.parts import container_of, part_of
from ..values.sealed import peeked
from .cone import Cone, artifacts_of, is_question, nodes_of
from .pipeline import Pipeline
from .point_columns import Batch, Cells
from .sandbox import WholeModel, discarded, stored_at
from .series import PartReader, Row, not_one_number, size_of
from .targets import Target, targets_at


class Evaluator(Protocol):
    """Holds the model as it was when the analysis began. Threads may share it, and it can be pickled."""

    most_rows: int
    vectorized: frozenset[str]

    def __call__(self, given: Sequence[Cells], no_arrays: Collection[str] = ()) -> Batch:
        """Evaluate one column of values for each varied input. Formulas in `no_arrays` get none."""


@contextmanager
def current(engine: Engine) -> Iterator[Engine]:
    """Hold a branch still, with results that come from the globals that its points will read."""
    if engine.project.before_access is None:  # a notebook does this itself, when no other cell is running
        inspect_foreign_objects(doubting=False)
        refresh_code(engine.project, thorough=True)
    with engine.reading():
        yield engine


@contextmanager
def frozen(engine: Engine, allow_costly: bool) -> Iterator[Engine]:
    """A copy of a branch that no edit reaches, to ask several questions of one state."""
    with current(engine):
        copy = scratch_model(
            engine.project, (engine.history, engine.state, engine.head), allow_costly=allow_costly
        )
    with discarded(copy):
        with copy.reading():
            pass
        yield copy


def evaluator_for(copy: Engine, targets: Sequence[Target], outputs: Sequence[str]) -> Evaluator:
    """Prepare to vary `targets` in a `frozen` copy."""
    paths = [target.address for target in targets]
    cone = cone_of(copy, paths, outputs)
    if not copy.project.allow_costly:
        cone.refuse_costly()
    if not cone.settled:
        # What is lazy or still running, and the same at every point, is computed once.
        for node in cone.constants:
            if isinstance(node.key, str):
                stored_at(copy, node.key)
        cone = cone_of(copy, paths, outputs)
    with copy.reading():
        if cone.varies_only_inputs:
            return Pipeline(cone, targets, outputs, copy.project.allow_costly)
        return WholeModel([cone], paths, outputs, copy.project.allow_costly)


def cone_of(copy: Engine, paths: Sequence[str], outputs: Sequence[str]) -> Cone:
    for output in outputs:
        if not _is_known(copy, output):
            stored_at(copy, output)  # an agent that has yet to run may write it
    with copy.reading():
        ends = artifacts_of(copy, outputs)
        for output, name in zip(outputs, ends, strict=True):
            if output != name and (node := existing(copy, name)).hold is None:
                part_of(node.value, address_of(copy, output).path, name)  # refuses a wrong address
        return Cone(copy, artifacts_of(copy, paths), ends)


def _is_known(engine: Engine, path: str) -> bool:
    try:
        return bool(address_of(engine, path))
    except UnknownArtifact:
        return False


def settable(engine: Engine, addresses: Sequence[str]) -> list[Target]:
    for address in addresses:
        _refuse_computed(engine, address)
    return targets_at(engine, addresses)


def check_settable(engine: Engine, address: str) -> Target:
    return settable(engine, [address])[0]


def _refuse_computed(engine: Engine, path: str) -> None:
    name = address_of(engine, path).name
    node = existing(engine, name)
    if not (isinstance(node.rule, Input) or is_question(engine, node)):
        how = "pinned" if isinstance(node.rule, Pin) else f"computed by its {getattr(node.rule, 'role', '')}"
        inputs = [n.name for n in reach([node], lambda n: n.parents) if isinstance(n.rule, Input)]
        cure = f" Vary an input that it depends on: {brief(inputs)}." if inputs else ""
        raise DefinitionError(f"{name!r} is {how}, so it cannot be varied.{cure}")


def check_one_number(copy: Engine, output: str) -> None:
    """Refuse an output that has parts as the model stands. Text or None may be a number at other points."""
    cone_of(copy, [], [output])
    name, path = address_of(copy, output)
    node = existing(copy, name)
    if is_pending(node.hold):
        stored_at(copy, name)
    if node.hold is None and container_of(part_of(node.value, path, name)) is not None:
        raise not_one_number(output, node.value, name, path)


def width_of(copy: Engine, outputs: Sequence[str], spreads: bool = False) -> int:
    """The columns that the outputs take. If it `spreads`, a whole series counts with all its parts."""
    cone_of(copy, [], outputs)
    width = 0
    for name, path in (address_of(copy, output) for output in outputs):
        node = existing(copy, name)
        found = PartReader(name, path).read(node.value) if node.hold is None else None
        width += len(found.values) if isinstance(found, Row) else size_of(peeked(found)) if spreads else 1
    return width


def chosen_outputs(engine: Engine, paths: Sequence[str], outputs: str | Sequence[str] | None) -> list[str]:
    """The outputs asked for or, by default, the last artifacts that the varied inputs reach."""
    if outputs is None:
        starts = nodes_of(engine, artifacts_of(engine, paths))
        reached = reach(starts, lambda node: node.children)[len(set(starts)) :]
        ends = {
            node.key
            for node in reached
            if not any(child.rule and child.key[0] != "type" for child in node.children)
        }
        outputs = [name for name in engine.state.artifact_names() if name in ends]
    chosen = list(dict.fromkeys([outputs] if isinstance(outputs, str) else outputs))
    if not chosen:
        raise InvalidValue('There is nothing to compute. Name at least one result: outputs=["total"].')
    return chosen


def units_of(engine: Engine, targets: Sequence[Target], outputs: Sequence[str]) -> dict[str, str | None]:
    units = {output: unit_of(engine.state.get, output) for output in outputs}
    return units | {target.address: target.unit for target in targets}
