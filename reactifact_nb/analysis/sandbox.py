"""Evaluates points in a scratch model, by making each one's edit and taking it back."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from itertools import islice
from typing import Any, NamedTuple

from ..agents.agent_runs import Run
from ..agents.completion import settle
from ..branches.transplant import transplant
from ..code.current_run import Invocation
from ..code.traces import trace_key
from ..engine.core import AGENT, RULE, Engine
from ..engine.holds import PENDING
from ..engine.project import Project
from ..engine.scratch import scratch_model
from ..engine.waits import rouse
from ..errors import ArtifactError, ReactifactError
from ..history.commits import EDIT, RESULTS, ROLLBACK
from ..history.records import Hold, Key, Status
from ..history.snapshots import Snapshot
from ..model.edits import address_of, assign_many
from ..query.reads import read
from ..values.sealed import seal
from .cone import Cone
from .point_columns import KEEP, Batch, Cells, Column, Failure, as_list
from .series import PartReader

_POINTS_PER_MODEL = 256
"""A scratch model's history grows with its points."""


class Sandbox:
    """Holds the states that points are made from. Subclasses say what a point edits, and what it reads."""

    outdated: Collection[str] = ()

    def __init__(self, engine: Engine, states: Sequence[Snapshot], settles: bool, allow_costly: bool) -> None:
        """Points start from the first of `states`. If it `settles`, all agents run, needed or not."""
        self.state, self.settles, self.allow_costly = states[0], settles, allow_costly
        self.history = engine.history.excerpt(reversed(states))
        self.origin: Project[Engine] | None = engine.project

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"origin": None}

    def columns(self, points: Iterable[Sequence[Any]], names: Sequence[str]) -> list[Column]:
        """What each name holds at each point. An interrupt leaves them short."""
        rows: list[list[Any]] = []
        due = iter(points)
        with suppress(KeyboardInterrupt):
            while share := list(islice(due, _POINTS_PER_MODEL)):
                start = (self.history, self.state, len(self.history.commits) - 1)
                with discarded(scratch_model(self.origin, start, allow_costly=self.allow_costly)) as engine:
                    guard_old_code(engine, self.outdated)
                    engine.write(RESULTS, self._prepare)
                    head = engine.head
                    for cells in share:
                        engine.write(ROLLBACK, self._restore, head)
                        rows.append(self._point(engine, cells, names))
        return [Column.of([row[position] for row in rows]) for position in range(len(names))]

    def _point(self, engine: Engine, cells: Sequence[Any], names: Sequence[str]) -> list[Any]:
        try:
            engine.write(EDIT, self._edit, cells)
        except Exception as error:
            return [Failure(str(error), Hold(Status.FAILED, None, error))] * len(names)
        if self.settles:
            settle(engine)
        return [self._read(engine, name) for name in names]

    def _prepare(self, engine: Engine) -> None:
        """Make the state that each point starts from."""

    def _edit(self, engine: Engine, cells: Sequence[Any]) -> None:
        raise NotImplementedError

    def _read(self, engine: Engine, name: str) -> Any:
        return stored_at(engine, name)

    def _restore(self, engine: Engine, start: int) -> None:
        """Unlike a user's rollback, this brings back the code too."""
        earlier = engine.history.delta(engine.head, start)
        before = engine.before()
        engine.recall = (lambda key: earlier[key] if key in earlier else before(key),)
        for key, entry in earlier.items():
            # A run that fails keeps the ids of its last result, and at the start this one had none.
            run = engine.node(key)
            if run and isinstance(run.rule, Run) and run.value is not None and not (entry and entry.value):
                run.rule.clear(engine, run, PENDING)
                rouse(engine, [run])
        self._take_back(engine, earlier)

    def _take_back(self, engine: Engine, keys: Collection[Key]) -> None:
        transplant(engine, engine.recall[0], keys)


class Take(NamedTuple):
    """In place of a value: this point takes these declarations, pins or values from the other state."""

    keys: tuple[Key, ...]


class WholeModel(Sandbox):
    """Evaluates points that change more than inputs: an answer, a pin or code. All runs in the sandbox."""

    vectorized: frozenset[str] = frozenset()
    most_rows = _POINTS_PER_MODEL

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
        self.paths, self.outputs = paths, outputs
        self.readers = {output: PartReader(*address_of(engine, output)) for output in outputs}
        settles = any(cone.unwritten for cone in cones)
        nodes = [node for cone in cones for node in (*cone.nodes, *cone.varied)]
        # Which ids an agent reads and writes shows only as it runs, so with agents all is kept.
        has_agents = settles or any(isinstance(node.key, tuple) for node in nodes)
        needed = None if has_agents else {*names, *(node.name for node in nodes)}

        def is_needed(key: Key) -> bool:
            return needed is None or not needed.isdisjoint([key] if isinstance(key, str) else key[1:])

        state, self.other = (state.without_past(is_needed) for state in states or (engine.state, Snapshot()))
        self.outdated = {rule.fingerprint for cone in cones for rule in outdated_rules(cone)}
        super().__init__(engine, [state, self.other], settles, allow_costly)

    def __call__(self, given: Sequence[Cells], no_arrays: Collection[str] = ()) -> Batch:
        points = zip(*map(as_list, given), strict=True)
        return Batch.of(self.outputs, self.columns(points, self.outputs), len(given[0]))

    def _read(self, engine: Engine, name: str) -> Any:
        read, found = self.readers[name], stored_at(engine, name)
        return found if isinstance(found, Failure) or not read.path else read(engine.fact(read.name))

    def _edit(self, engine: Engine, cells: Sequence[Any]) -> None:
        if keys := [key for cell in cells if isinstance(cell, Take) for key in cell.keys]:
            engine.recall = (self.other.get,)
            transplant(engine, self.other.get, keys)
        point = zip(self.paths, cells, strict=True)
        assign_many(
            engine, {path: cell for path, cell in point if cell is not KEEP and type(cell) is not Take}
        )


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
