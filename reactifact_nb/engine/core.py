"""One branch's engine, and the only write path: change, propagate, commit, notify."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from heapq import heappop, heappush
from time import perf_counter, time
from typing import TYPE_CHECKING, Any

from ..agents.catalogue import Catalogue
from ..code.current_run import current_run, this_thread
from ..errors import BackDoorError, CycleError, DefinitionError
from ..history.calls import Calls
from ..history.commits import LANE, RESULTS, Lane
from ..history.records import ABSENT, HOLD, VALUE, Key, Lookup, RunLog, State
from ..history.undo_steps import Steps
from .graph import SLOT_MASK, Graph, Node
from .holds import DEFINITIONS, Rule, Unwired
from .jobs import Jobs
from .transaction import Recorder

if TYPE_CHECKING:
    from ..agents.effects import Link
    from .project import Project

action: ContextVar[str | None] = ContextVar("action", default=None)
"""Names the user action under way, such as a drag or a cell. Its commits are one undo step."""


class Engine(Recorder):
    """Keeps a branch's state consistent. The state is the truth; the graph is rebuilt from it at need."""

    def __init__(self, project: Project, lane: Lane, state: State) -> None:
        super().__init__(project.history, state)
        self.project = project
        self.lane = lane
        self.head = lane.head
        self.action_base = self.head
        """The commit that the last action started from."""
        self.jobs = Jobs()
        self.graph = Graph(state, self.history)
        self.catalogue = Catalogue(self)
        self.built = False
        self.lagging = True
        """The graph needs building, or the branch that this one follows has moved."""
        self.followers: dict[Engine, None] = {}
        """Branches that are up to date with this one, and so must be told when it moves."""
        self.followed = -1
        """The commit of main whose declarations this branch has taken."""
        self.subscribers = 0
        self.links: tuple[int, dict[str, list[Link]]] = (-1, {})
        """The links by their source, as of a commit."""
        self.steps = Steps()
        self.calls = Calls()
        self.waiters: list[Callable[[], None]] = []
        self.unfinished: list[Key] = []
        """What an interrupt left stale."""
        self.unwired: dict[tuple[str, ...], None] = {}
        # The transaction under way:
        self.kind = RESULTS
        self.source: int | None = None
        self.recall: Sequence[Lookup] = ()
        """Other states, whose results are reused where they were made from the same code and versions."""
        self.interrupt: BaseException | None = None
        self.active: Node | None = None
        self.side_log: list[RunLog] = []
        """What the shortcut now running has printed or noted, if anything."""

    @property
    def shown_head(self) -> int:
        """The head that users see, which Run All on an unchanged notebook does not move."""
        return self.history.shown(self.head)

    def ready(self, touching: object = None) -> None:
        """Make the state current. The caller holds the lock."""
        project, run = self.project, current_run.get()
        if run is not None and project in (run.project, run.project.root):
            raise _back_door(run.name, touching)
        if project.writer is not None:
            active = project.writer.active
            raise _back_door("A validator" if active is None else active.name, touching)
        if self.lagging:
            project.catch_up(self)

    @contextmanager
    def reading(self, touching: object = None) -> Iterator[Engine]:
        """Hold the model still, and up to date, for a look at it."""
        self.project.sync()
        with self.project.lock:
            self.ready(touching)
            yield self

    def write(self, kind: str, change: Callable[..., Any], *args: Any) -> Any:
        """Call `change(self, *args)`, run what it affects, and commit all of that or nothing."""
        project = self.project
        if project.before_access is not None and kind != RESULTS:
            project.sync()
        with project.lock:
            if self.lagging or project.writer is not None or current_run.get() is not None:
                self.ready()
            commits, log, base = self.history.commits, self.log, self.head
            self.number = number = len(commits)
            self.kind = kind
            outer = this_thread.engine
            try:
                project.writer = this_thread.engine = self
                result = change(self, *args)
                if self.unfinished and kind != RESULTS:
                    self._resume()
                self.propagate()
                if log:
                    commit = (base, self.lane.id, self.kind, time(), tuple(log), action.get(), self.source)
                    journal = self.history.journal
                    is_repeat = journal is not None and journal.commit(number, commit)
                    commits.append(commit)
                    if is_repeat:
                        self.history.repeats.append(number)
                    self.lane.commits.append(number)
                    self.head = number
                    log.clear()
                if self.jobs.starting:
                    self.jobs.launch()
            except BaseException:
                self.abort()
                raise
            finally:
                project.writer = self.source = self.active = None
                this_thread.engine = outer
                self.recall = ()
                interrupt, self.interrupt = self.interrupt, None
            if kind != RESULTS:
                self.action_base = base
            if project.observers or self.followers or self.waiters:
                project.announce(self, base)
            if interrupt is not None:
                raise interrupt
            return result

    def propagate(self) -> None:
        """Update each queued node, lowest first."""
        heap, slots, state, log = self.graph.heap, self.graph.slots, self.state, self.log
        side_log, commit, recall = self.side_log, self.number, self.recall
        started, version = perf_counter(), 0
        while heap:
            self.active = node = slots[heappop(heap) & SLOT_MASK]
            node.queued = False
            shortcut = node.shortcut
            if shortcut is None or recall:
                node.shortcut = None
                if node.rule is not None:
                    node.rule.update(self, node)
                else:
                    self._vacate(node)
                started = perf_counter()
                continue
            try:
                value = shortcut()
            except BaseException as error:
                node.rule.conclude(self, node, None, error, self.run_log(started))  # type: ignore[union-attr]
                started = perf_counter()
                continue
            if type(value) is not node.scalar or not (value > node.value or value < node.value) or side_log:
                node.rule.conclude(self, node, value, None, self.run_log(started))  # type: ignore[union-attr]
                started = perf_counter()
                continue
            # A changed scalar is by far the commonest result, so `advance` is spelled out for it.
            now, key, versions = perf_counter(), node.key, node.versions
            if len(versions) != version:  # neighbours mostly agree, and sharing the number saves memory
                version = len(versions)
            record = (key, value, version, None, state[key], now - started, commit)
            log.append(record)
            versions.append(record)
            state[key] = record
            node.value, started = value, now
            for child in node.children:
                if not child.queued:
                    child.queued = True
                    heappush(heap, child.rank)

    def _vacate(self, node: Node) -> None:
        if node.hold is not ABSENT and isinstance(node.key, str):
            self.jobs.cancel(node.key)
            self.put(node, None, None, ABSENT)

    def run_log(self, started: float) -> float | RunLog:
        """What history keeps of the run by shortcut that has just ended."""
        seconds = perf_counter() - started
        return self.side_log.pop().ended(seconds) if self.side_log else seconds

    def define(self, rules: Mapping[tuple[str, ...], Rule | None], tolerant: bool = False) -> None:
        """Replace rules, and rewire the graph. When `tolerant`, one that does not fit fails alone."""
        if self.lane.id == 0:
            self.project.declared_at = self.number
        retried = {key: self.fact(key) for key in self.unwired if key not in rules}
        # All go out before any comes in, so that reversing a dependency is never a cycle on the way.
        for key, rule in (*retried.items(), *rules.items()):
            old = self.fact(key)
            self.set_fact(key, rule)
            if old is not None:
                old.uninstall(self, key[1])
        self.unwired.clear()
        for key, rule in (*rules.items(), *retried.items()):
            if rule is not None:
                self._install(key, rule, tolerant or key in retried)

    def _install(self, key: tuple[str, ...], rule: Rule, tolerant: bool) -> None:
        try:
            rule.install(self, key[1])
        except (CycleError, DefinitionError) as error:
            if not tolerant:
                raise
            rule.unwire(self, key[1], Unwired(error))
            self.unwired[key] = None

    def build(self) -> None:
        """Make the graph from the state. Each node then checks its record, and runs only if it must."""
        self.graph = Graph(self.state, self.history)
        self.catalogue = Catalogue(self)
        self.unwired.clear()
        self.jobs.asleep.clear()
        peers = (engine for engine in self.project.engines.values() if engine.head == self.head)
        twin = next(filter(Engine._is_plain, peers), None)
        if twin is not None:
            # A new fork: its parent has just checked these very records.
            self.graph.copy_wiring(twin.graph)
            for node in twin.catalogue.kinds:
                self.catalogue.refile(self.graph.nodes[node.key])
        else:
            for key, record in list(self.state.items()):
                if isinstance(key, tuple) and key[0] in DEFINITIONS and record[HOLD] is None:
                    self._install(key, record[VALUE], tolerant=True)
        self.built = True

    def _is_plain(self) -> bool:
        """Whether the graph is at rest, and its rules and edges are all that there is to it."""
        busy = self.jobs or self.jobs.asleep or self.unfinished or self.unwired or self.graph.heap
        only_artifacts = not self.graph.onlookers and all(isinstance(key, str) for key in self.graph.nodes)
        return self.built and not busy and only_artifacts and not self.catalogue.agents

    def halt(self, interrupt: BaseException) -> None:
        """Run nothing more: the edit is kept, what it has not reached goes stale, and then this is raised."""
        self.interrupt = interrupt
        for node in self.graph.slots:
            node.shortcut = None

    def _resume(self) -> None:
        for key in self.unfinished:
            self.graph.revisit(self.graph.node(key))
        self.unfinished.clear()

    def abort(self) -> None:
        """Undo an unfinished transaction. Safe to interrupt: the next access calls it again."""
        if not (self.log or self.graph.heap or self.jobs.starting or self.active):
            return
        self.built, self.lagging = False, True
        commits = self.history.commits
        if self.log and len(commits) > self.number and commits[self.number][LANE] == self.lane.id:
            if self.lane.head != self.number:
                self.lane.commits.append(self.number)
            self.head = self.number
            self.log.clear()
        self.revert_log()
        self.project.outdate_followers(self)
        self.jobs.abandon_starting()
        self.graph.heap.clear()
        self.side_log.clear()
        for wake in self.waiters:
            wake()


def _back_door(culprit: str, touching: object) -> BackDoorError:
    if not isinstance(touching, str):
        return BackDoorError(
            f"{culprit!r} uses the model that it is part of. A formula takes parameters and returns its "
            "result; an agent uses the `context` and `effects` that it is given."
        )
    return BackDoorError(
        f"{culprit!r} reads {touching!r} from the workbench, which would ignore scenarios and sweeps. "
        f"Add a parameter {touching!r} instead (for an agent, a Consume)."
    )
