"""Evaluates any cone by making each point's edit in an engine of its own, and taking it back."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, NamedTuple

from ..agents.completion import settle
from ..branches.transplant import transplant
from ..code.current_run import Invocation
from ..code.traces import trace_key
from ..engine.core import AGENT, RULE, Engine
from ..engine.project import Project
from ..engine.scratch import scratch_model
from ..errors import ArtifactError, ReactifactError
from ..history.commits import EDIT, ROLLBACK
from ..history.records import Key
from ..history.snapshots import Snapshot
from ..model.edits import assign_many
from ..query.reads import read
from ..values.sealed import seal
from .cone import Cone
from .point_columns import KEEP, Batch, Cells, Column, Failure, as_list


class Take(NamedTuple):
    """In place of a value: this point takes these declarations, pins or values from the other state."""

    keys: tuple[Key, ...]


class Sandboxed:
    vectorized: frozenset[str] = frozenset()
    most_rows = 256
    """Each batch gets a new engine, whose history grows with its points."""

    def __init__(
        self,
        cones: Sequence[Cone],
        paths: Sequence[str],
        outputs: Sequence[str],
        allow_costly: bool,
        states: tuple[Snapshot, Snapshot] | None = None,
        names: Collection[str] = (),
    ) -> None:
        """Points start from the first of `states` and `Take` from the second. `names` add to the cones."""
        engine = cones[0].engine
        self.paths, self.outputs, self.allow_costly = paths, outputs, allow_costly
        self.open_ended = any(cone.open_ended for cone in cones)
        nodes = [node for cone in cones for node in (*cone.nodes, *cone.varied)]
        # Which ids an agent reads and writes shows only as it runs, so with agents all is kept.
        has_agents = self.open_ended or any(isinstance(node.key, tuple) for node in nodes)
        needed = None if has_agents else {*names, *(node.name for node in nodes)}

        def is_needed(key: Key) -> bool:
            return needed is None or (key if isinstance(key, str) else key[-1]) in needed

        self.state, self.other = (
            state.without_past(is_needed) for state in states or (engine.state, Snapshot())
        )
        self.history = engine.history.excerpt([self.other, self.state])
        self.outdated = {rule.fingerprint for cone in cones for rule in outdated_rules(cone)}
        self.origin: Project[Engine] | None = engine.project

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"origin": None}

    def __call__(self, given: Sequence[Cells], no_arrays: Collection[str] = ()) -> Batch:
        rows: list[list[Any]] = []
        with self._engine() as engine:
            try:
                with engine.reading():
                    start = engine.head
                for cells in zip(*map(as_list, given), strict=True):
                    if rows:
                        engine.write(ROLLBACK, self._restore, start)
                    rows.append(self._point(engine, cells))
            except KeyboardInterrupt:
                pass
        columns = [Column([row[position] for row in rows]) for position in range(len(self.outputs))]
        return Batch.of(columns, len(rows), interrupted=len(rows) < len(given[0]))

    @contextmanager
    def _engine(self) -> Iterator[Engine]:
        start = (self.history, self.state, len(self.history.commits) - 1)
        engine = scratch_model(self.origin, start, allow_costly=self.allow_costly)
        guard_old_code(engine, self.outdated)
        with discarded(engine):
            yield engine

    def _point(self, engine: Engine, cells: Sequence[Any]) -> list[Any]:
        try:
            engine.write(EDIT, self._edit, dict(zip(self.paths, cells, strict=True)))
        except Exception as error:
            return [Failure(str(error))] * len(self.outputs)
        if self.open_ended:
            settle(engine)
        return [stored_at(engine, output) for output in self.outputs]

    def _edit(self, engine: Engine, point: Mapping[str, Any]) -> None:
        keys = [key for cell in point.values() if isinstance(cell, Take) for key in cell.keys]
        if keys:
            engine.recall = (self.other.get,)
            transplant(engine, self.other.get, keys)
        assign_many(
            engine, {p: cell for p, cell in point.items() if cell is not KEEP and type(cell) is not Take}
        )

    def _restore(self, engine: Engine, start: int) -> None:
        """Unlike a user's rollback, this brings back the code too."""
        earlier = engine.history.delta(engine.head, start)
        before = engine.before()
        engine.recall = (lambda key: earlier[key] if key in earlier else before(key),)
        transplant(engine, engine.recall[0], earlier)


def stored_at(engine: Engine, path: str) -> Any:
    try:
        return seal(read(engine, path))
    except ReactifactError as error:
        return Failure.reading(error)


@contextmanager
def discarded(engine: Engine) -> Iterator[Engine]:
    """Afterwards, nothing in this sandbox goes on running."""
    try:
        yield engine
    finally:
        with engine.project.lock:
            engine.jobs.cancel_all()


def outdated_rules(cone: Cone) -> Iterator[Any]:
    """Rules of a past commit that read a global, a helper or a file which has changed since."""
    for node in cone.nodes:
        rule = cone.engine.fact((RULE if isinstance(node.key, str) else AGENT, node.name))
        trace = cone.engine.fact(trace_key(node.key)) if node.hold is None else None
        outlived = trace is not None and node.surroundings and not node.surroundings.vouch_for(trace)
        if rule is not None and (outlived or rule.refreshed().fingerprint != rule.fingerprint):
            yield rule


def guard_old_code(engine: Engine, outdated: Collection[str]) -> None:
    def refuse(run: Invocation[Engine]) -> AbstractContextManager[None]:
        rule = engine.fact((RULE if isinstance(run.key, str) else AGENT, run.name))
        if rule is not None and rule.fingerprint in outdated:
            raise ArtifactError(
                "Its old code cannot run, because a global, a helper or a file that it uses has changed."
            )
        return nullcontext()

    if outdated:
        engine.project.around_run = refuse
