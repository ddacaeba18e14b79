"""One branch's `Engine`, with the only write path. `Rule` is here too, as each refers to the other."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from heapq import heappop
from time import time
from typing import Any, ClassVar, Final, Literal, Self, TypeAlias

from ..code.current_run import current_run, this_thread
from ..code.fingerprints import Code
from ..errors import BackDoorError, CycleError, DefinitionError, UnknownArtifact
from ..history.calls import Calls
from ..history.commits import LANE, RESULTS, Lane
from ..history.records import ABSENT, HOLD, VALUE, Basis, Hold, Key, RunLog, Status
from ..history.snapshots import FactKind, Lookup, Snapshot, fact, fact_kind
from ..history.undo_steps import Steps
from .graph import SLOT_MASK, Graph, GraphNode
from .jobs import Jobs
from .printed_output import capture
from .project import Project
from .transaction import Index, Transaction

RULE: FactKind[Rule] = fact_kind("rule")  # (RULE, id): what defines an artifact
AGENT: FactKind[Rule] = fact_kind("agent")  # (AGENT, name): what runs, and is no artifact itself
STAND_IN: FactKind[Rule] = fact_kind("pin")  # (STAND_IN, id): a pin, which overrules RULE
DEFINITIONS: Final = (RULE, AGENT)

action: ContextVar[str | None] = ContextVar("action", default=None)
"""Names the user action under way, such as a drag or a cell. Its commits are one undo step."""


class Rule:
    """Says how a node gets its value. Rules are facts in the state, shared by commits and branches."""

    role: ClassVar[str]
    """What users call this kind of rule. A declaration may replace only a rule of the same role."""

    box: ClassVar[Literal["input", "formula", "artifact", "memory"]] = "formula"
    """Which of the four kinds of box the graph draws for its artifact."""

    is_input: ClassVar[bool] = False
    """Whether people set its value."""

    computes: ClassVar[bool] = False
    """Whether code of the user's works out its value."""

    declared: ClassVar[bool] = True
    """Whether the user wrote it. The engine makes the others from runs."""

    typed: ClassVar[bool] = False
    """Whether its value, if a pydantic model, is offered to the agents that consume that type."""

    from_file = False
    """Whether it was read from a workbench file, and the notebook has not declared it since."""

    fingerprint = ""
    """Changes whenever results may."""

    needs: tuple[str, ...] = ()
    """The ids that it depends on."""

    code: Code | None = None
    unit: str | None = None
    group: str | None = None
    """The sub-model or loop that it belongs to."""

    @property
    def source(self) -> str:
        """Its code, as text."""
        return "" if self.code is None else self.code.source

    def source_in(self, lookup: Lookup) -> str:
        """The source, with what only a state can tell, such as the file that a table's rows stem from."""
        return self.source

    def producer(self, name: str) -> str:
        """Who makes the artifact `name`, as a message says it."""
        return f"the {self.role} {name!r}"

    def equivalent(self, other: Rule | None) -> bool:
        """Whether declaring `other` instead would change nothing."""
        return other is not None and type(self) is type(other) and self.meaning() == other.meaning()

    def meaning(self) -> Any:
        return (self.fingerprint, self.unit, self.group)

    def renew(self, equivalent: Self) -> None:
        """Take over the function and class objects of a cell that ran again."""
        self.__dict__ = equivalent.__dict__.copy()

    def refreshed(self) -> Self:
        """This rule as its globals and helpers are now."""
        return self

    def placed_in(self, lookup: Lookup) -> Self:
        """This rule as it is declared in a state, which alone can tell a name with a dot from a field."""
        return self

    def install(self, engine: Engine, name: str) -> None:
        """Enter the graph. `uninstall` reverses it."""
        graph = engine.graph
        node = graph.node(name)
        for parent in self.needs:
            graph.link(graph.node(parent), node)
        node.rule = engine.fact((STAND_IN, name)) or self
        graph.revisit(node)
        engine.index.reindex(node)

    def uninstall(self, engine: Engine, name: str) -> None:
        node = engine.graph.node(name)
        engine.graph.detach(node)
        node.rule = node.memo = None
        engine.graph.revisit(node)
        if engine.fact((RULE, name)) is None:
            engine.index.released(name)

    def nodes(self, engine: Engine, name: str) -> Collection[Node]:
        """The nodes that run its code."""
        return [engine.graph.node(name)]

    def declared_again(self, engine: Engine, name: str, equivalent: Self) -> None:
        """Is called before `renew`, when a cell that ran again has changed nothing."""

    def check_pin(self, engine: Engine, name: str, value: Any) -> None:
        """Raise unless `value` may stand in for its result."""

    def unwire(self, engine: Engine, name: str, placeholder: Rule) -> None:
        """Back out of an `install` that failed."""
        self.uninstall(engine, name)
        engine.graph.node(name).rule = placeholder

    def update(self, engine: Engine, node: Node) -> None:
        """Bring `node` up to date. All of its parents already are."""
        raise NotImplementedError

    def basis(self, lookup: Lookup, key: Key) -> Basis | None:
        """What the fresh record under `key` was made from, in the state `lookup`."""
        return None

    def assign(self, engine: Engine, node: Node, value: Any) -> None:
        raise DefinitionError(
            f"{node.name!r} is computed by its {self.role}, so it cannot be set. "
            f"Edit its inputs, or override it with wb.pin({node.name!r}, value)."
        )


class Unwired(Rule):
    """Stands in for a rule that reached a branch where it does not fit, as when it closes a cycle."""

    role = "formula"

    def __init__(self, error: Exception) -> None:
        self.error = error

    def update(self, engine: Engine, node: Node) -> None:
        engine.jobs.cancel(node.key)
        engine.withhold(node, Hold(Status.FAILED, node.name, self.error))


Node: TypeAlias = GraphNode[Rule]


class Engine(Transaction[Rule]):
    """Keeps a branch's state consistent. The state is the truth; the graph is rebuilt from it at need."""

    def __init__(self, project: Project[Engine], lane: Lane, state: Snapshot) -> None:
        """It takes `state` over."""
        super().__init__(project.history, state.records)
        self.project = project
        self.lane = lane
        self.head = lane.head
        self.action_base = self.head
        """The commit that the last action started from."""
        self.jobs = Jobs()
        self.built = False
        self.lagging = True
        """The graph needs building, or the branch that this one follows has moved."""
        self.followers: dict[Engine, None] = {}
        """Branches that are up to date with this one, and so must be told when it moves."""
        self.followed = -1
        """The commit of main whose declarations this branch has taken."""
        self.subscribers: set[object] = set()
        """While it has any, it follows its upstream at once, and not only when it is read."""
        self.steps = Steps()
        self.calls = Calls()
        self.waiters: list[Callable[[], None]] = []
        self.unfinished: list[Key] = []
        """What an interrupt left stale."""
        self.unwired: dict[tuple[str, ...], None] = {}
        # The transaction under way:
        self.kind = RESULTS
        self.source: int | None = None
        """The commit that it merges, follows or takes back."""
        self.recall: Sequence[Lookup] = ()
        """Other states, whose results are reused where they were made from the same code and versions."""
        self.interrupt: BaseException | None = None
        """Once it is set, nothing more runs. The edit is kept, the rest goes stale, and this is raised."""
        self.active: Node | None = None
        self.shortcut_run_log: RunLog | None = None
        """What the shortcut now running has printed or noted, if anything."""
        self.is_capturing = False

    @property
    def shown_head(self) -> int:
        """The head that users see, which Run All on an unchanged notebook does not move."""
        return self.history.shown(self.head)

    @property
    def is_busy(self) -> bool:
        """Whether a run is under way in the background."""
        return bool(self.jobs)

    def rule(self, name: str) -> Rule:
        """What defines an artifact that is known to exist."""
        rule: Rule = self.records[RULE, name][VALUE]
        return rule

    def node(self, key: Key) -> Node | None:
        """Where an artifact or a run stands in the graph, for reading."""
        return self.graph.nodes.get(key)

    def ready(self, name_read: object = None) -> None:
        """Make the state current. The caller holds the lock. A run that asks is going by the back door."""
        project, run = self.project, current_run.get()
        if run is not None and project in (run.engine.project, run.engine.project.root):
            raise _back_door(run.name, name_read)
        if project.writer is not None:
            active = project.writer.active
            raise _back_door("A validator" if active is None else active.name, name_read)
        if self.lagging:
            self._catch_up()

    @property
    def upstream(self) -> Engine | None:
        """A scenario follows its parent. Any other branch follows the declarations of main."""
        upstream = self.project.engines.get(self.lane.follows or 0)
        return None if upstream is self else upstream

    def _catch_up(self) -> None:
        if self.lane.deleted:
            raise UnknownArtifact(f"The branch {self.lane.name!r} was deleted.")
        upstream = self.upstream
        if upstream is not None and upstream.lagging:
            upstream._catch_up()
        self.abort()
        try:
            self.lagging = False
            if upstream is not None:
                upstream.followers[self] = None
            self.write(RESULTS, Engine._build_and_follow)
        except BaseException:
            self.lagging = True
            raise

    def _build_and_follow(self) -> None:
        if not self.built:
            self._build()
        if self.upstream is not None:
            self.project.follow(self, self.upstream)

    def outdate_followers(self) -> list[Engine]:
        """Branches follow when they are next used, so an edit costs the same with any number of them."""
        outdated = list(self.followers)
        for follower in outdated:
            follower.lagging = True
            outdated += follower.followers
        for told in (self, *outdated):
            told.followers.clear()
        return outdated

    def subscribe(self, observer: Callable[[Engine, int], None]) -> Callable[[], None]:
        """Observe the project, and keep this branch up to date meanwhile. Returns what ends that."""
        with self.project.lock:
            unobserve = self.project.observe(observer)
            self.subscribers.add(unobserve)
            self.ready()

        def stop() -> None:
            unobserve()
            self.subscribers.discard(unobserve)

        return stop

    @contextmanager
    def reading(self, name_read: object = None) -> Iterator[Engine]:
        """Hold the model still, and up to date, for a look at it."""
        self.project.sync()
        with self.project.lock:
            self.ready(name_read)
            yield self

    def write(self, kind: str, change: Callable[..., Any], *args: Any) -> Any:
        """Call `change(self, *args)`, run what it affects, and commit all of that or nothing."""
        project = self.project
        if project.before_access is not None and kind != RESULTS:
            project.sync()
        with project.lock:
            if self.lagging or project.writer is not None or current_run.get() is not None:
                self.ready()
            commits, log, base = self.history.records, self.log, self.head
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
                if self.is_capturing:
                    capture.end(self)
                    self.is_capturing = False
                self.recall = ()
                interrupt, self.interrupt = self.interrupt, None
            if kind != RESULTS:
                self.action_base = base
            if project.observers or self.followers or self.waiters:
                self._announce(base)
            if interrupt is not None:
                raise interrupt
            return result

    def _announce(self, base: int) -> None:
        outdated = self.outdate_followers() if self.head != base else []
        for wake in self.waiters:
            wake()
        if self.head != base and self.project.observers:
            self.project.announce(self, self.head)
        for follower in outdated:
            if follower.subscribers and follower.lagging and not follower.lane.deleted:
                follower._catch_up()

    def propagate(self) -> None:
        """Update each queued node, lowest first."""
        heap, slots = self.graph.heap, self.graph.slots
        while heap:
            self.active = node = slots[heappop(heap) & SLOT_MASK]
            node.queued = False
            if node.shortcut is None or not node.shortcut():
                node.shortcut = None
                if node.rule is None:
                    self._mark_absent(node)
                else:
                    node.rule.update(self, node)

    def capture_output(self) -> None:
        """Until this transaction ends, what a run prints goes into its log too."""
        if not self.is_capturing:
            self.is_capturing = True
            capture.begin(self)

    def shortcut_log(self) -> RunLog | None:
        """A run by shortcut has no log until it needs one."""
        if self.active is None or self.active.shortcut is None:
            return None
        self.shortcut_run_log = self.shortcut_run_log or RunLog()
        return self.shortcut_run_log

    def _mark_absent(self, node: Node) -> None:
        if node.hold is not ABSENT and isinstance(node.key, str):
            self.jobs.cancel(node.key)
            self.put(node, None, None, ABSENT)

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

    def _build(self) -> None:
        """Make the graph from the state. Each node then checks its record, and runs only if it must."""
        self.graph, self.index = Graph(self.records, self.history), Index()
        self.unwired.clear()
        self.jobs.asleep.clear()
        for key, record in list(self.records.items()):
            if isinstance(key, tuple) and key[0] in DEFINITIONS and record[HOLD] is None:
                self._install(key, record[VALUE], tolerant=True)
        self.built = True

    def _resume(self) -> None:
        for key in self.unfinished:
            self.graph.revisit(self.graph.node(key))
        self.unfinished.clear()

    def abort(self) -> None:
        """Undo an unfinished transaction. Safe to interrupt: the next access calls it again."""
        if not (self.log or self.graph.heap or self.jobs.starting or self.active):
            return
        self.built, self.lagging = False, True
        commits = self.history.records
        if self.log and len(commits) > self.number and commits[self.number][LANE] == self.lane.id:
            # The interrupt came after the commit was made, so that is finished and not undone.
            if self.lane.head != self.number:
                self.lane.commits.append(self.number)
            self.head = self.number
            self.log.clear()
        self.revert_log()
        self.outdate_followers()
        self.jobs.abandon_starting()
        self.graph.heap.clear()
        self.shortcut_run_log = None
        for wake in self.waiters:
            wake()


def rule_at(lookup: Lookup, name: str) -> Rule | None:
    return fact(lookup, (RULE, name))


def _back_door(culprit: str, name_read: object) -> BackDoorError:
    if not isinstance(name_read, str):
        return BackDoorError(
            f"{culprit!r} uses the model that it is part of. A formula takes parameters and returns its "
            "result; an agent uses the `context` and `effects` that it is given."
        )
    return BackDoorError(
        f"{culprit!r} reads {name_read!r} from the workbench, which would ignore scenarios and sweeps. "
        f"Add a parameter {name_read!r} instead (for an agent, a Consume)."
    )
