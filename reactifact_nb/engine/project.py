"""A model with all of its branches: their shared history, their lock, and the hooks of the upper layers."""

from __future__ import annotations

import threading
from collections import ChainMap, Counter, deque
from collections.abc import Callable, Iterable, MutableMapping
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property
from typing import Any

from ..branches.following import follow
from ..code.current_run import Invocation, current_run, this_thread
from ..code.traces import RERUNS, Cached, rerun_keys
from ..errors import DefinitionError, UnknownArtifact, logger
from ..history.commits import CHANGES, KIND, RERUN, RESULTS, History, Lane
from ..history.memory_budget import Budget
from ..history.records import Key, State
from ..values.places import Place, Stamp, stamp_of
from ..values.sealed import Sealed
from .core import Engine
from .graph import Node
from .holds import Rule

Observer = Callable[[Engine, int], None]
"""Is called after each commit, with the lock held. It may read the model, and edit it."""

MAX_OBSERVER_EDITS = 1_000


class Project:
    def __init__(self, history: History | None = None, states: dict[int, State] | None = None) -> None:
        """Start empty, or from a stored history and the state of each of its live lanes."""
        self.lock = threading.RLock()
        self.changed = threading.Condition(self.lock)
        self.history = history or History()
        self.engines = {
            lane: Engine(self, self.history.lanes[lane], state) for lane, state in (states or {0: {}}).items()
        }
        self.writer: Engine | None = None
        self.declared_at = len(self.history.commits)
        """No commit of main after this one has changed a declaration."""
        self.budget = Budget()
        self.cache: MutableMapping[str, Cached] = {}
        """Results of `cache=True` tasks, by the digest of their code and arguments."""
        self.root = self
        """The user's model, if this one is a sandbox or is nested in it."""
        self.within: Invocation | None = None
        """The run that this model is nested in."""
        self.on_demand = False
        self.allow_costly = True
        self.outside_changes = -1
        self.files: dict[Place, Stamp] = {}
        """What results and tables were read from, each as it was at the last look."""
        self.facades: dict[tuple[type, int], Any] = {}

        self.observers: tuple[Observer, ...] = ()
        self.progress_observers: tuple[Callable[[Invocation], None], ...] = ()
        """Are called, on any thread and without the lock, when a run reports progress."""
        self.lane_observers: tuple[Callable[[], None], ...] = ()
        """Are called when a branch is created, renamed or deleted."""
        self.before_access: Callable[[], None] | None = None
        """Brings in outside changes, such as watched variables, before a read or an edit."""
        self.is_rewritten: Callable[[Engine, tuple[str, ...]], bool] = lambda engine, key: False
        """Whether a declaration stems from an earlier run of the calling cell."""
        self.on_declare: Callable[[Engine, tuple[str, ...]], None] | None = None
        """Is told the key of each declaration, changed or not."""
        self.reinstaters: dict[type[Rule], Callable[[Engine, Any], Rule]] = {}
        """For inputs whose edits outlive their source: puts an earlier rule back, and returns it."""
        self.sources: dict[Any, Callable[[], None]] = {}
        """Each looks for a change outside, such as to a file, when the model is refreshed."""
        self.refusals: dict[Rule, str] = {}
        """Why a rule's source was refused at the last look. Its last good value stands."""
        self.around_run: Callable[[Invocation], AbstractContextManager[Any]] | None = None
        self.around_step: (
            Callable[[str, dict[str, Any], dict[str, Any]], AbstractContextManager[Any]] | None
        ) = None
        """Wraps a model or tool call. It gets a name, and facts and content that fill up meanwhile."""
        self.watched: set[str] = set()
        """Notebook variables that no formula may read as a global."""
        self.bound: dict[int, str] = {}
        """The `id` of each widget that stands for an artifact, which no formula may read either."""
        self.replaced = False
        """Whether the notebook has given its variable to another workbench. Its panels then take no edits."""
        self._news: deque[tuple[Engine, int]] = deque()
        self._announcer: int | None = None

    @property
    def main(self) -> Engine:
        return self.engines[0]

    @cached_property
    def reruns(self) -> Counter[tuple[str, ...]]:
        """How often each task was told to run again, on any branch."""
        changes = (commit[CHANGES] for commit in self.history.commits if commit[KIND] == RERUN)
        return Counter(key for records in changes for key, *_ in records if key[0] == RERUNS)  # type: ignore[misc]

    def reruns_of(self, node: Node) -> int:
        if not (reruns := self.root.reruns):
            return 0
        return sum(reruns[each] for each in rerun_keys((self.within or node).key))

    def follow_files(self, places: Iterable[Place]) -> None:
        for place in places:
            self.files.setdefault(place, None)  # so that the next look checks it, whenever it changed

    def files_moved(self) -> bool:
        """Whether any of `files` may have changed since this was last asked."""
        earlier, self.files = self.files, {place: stamp_of(place) for place in self.files}
        return earlier != self.files

    def sync(self) -> None:
        """Call `before_access`, unless the access comes from the engine's own work."""
        if self.before_access is None:
            return
        busy = this_thread.syncing or this_thread.engine or self._announcer == threading.get_ident()
        if not busy and current_run.get() is None:
            this_thread.syncing = True
            try:
                self.before_access()
            finally:
                this_thread.syncing = False

    def charge(self, key: Key, box: Sealed) -> None:
        self.budget.charge(key, box)
        if self.budget.spent > self.budget.limit and self.writer is not None:
            # The transaction may yet be undone, so what it replaces has to stay too.
            self.budget.enforce([self.writer.before(), *(e.state.get for e in self.engines.values())])

    def observe(self, observer: Observer, eager: Engine | None = None) -> Callable[[], None]:
        """Add an observer, and return what removes it. `eager` then follows its parent without being read."""
        with self.lock:
            self.observers += (observer,)
            if eager is not None:
                eager.subscribers += 1
                eager.ready()

        def stop() -> None:
            with self.lock:
                if any(known is observer for known in self.observers):
                    self.observers = tuple(known for known in self.observers if known is not observer)
                    if eager is not None:
                        eager.subscribers -= 1

        return stop

    def set_refusal(self, rule: Rule, reason: str | None) -> None:
        """Note or, with None, forget a refusal. It is no commit, so views hear of it as of a branch."""
        with self.lock:
            earlier = self.refusals.pop(rule, None)
            if reason is not None:
                self.refusals[rule] = reason
            if reason != earlier:
                self.lanes_changed()

    def set_replaced(self, replaced: bool) -> None:
        if replaced != self.replaced:
            self.replaced = replaced
            self.lanes_changed()

    def lanes_changed(self) -> None:
        for observer in self.lane_observers:
            observer()

    def announce(self, engine: Engine, base: int) -> None:
        outdated = []
        if engine.head != base:
            outdated = self.outdate_followers(engine)
            if self.observers:
                self._news.append((engine, engine.head))
        for wake in engine.waiters:
            wake()
        if self._news and self._announcer is None:
            self._tell_observers()
        for follower in outdated:
            if follower.subscribers and follower.lagging and not follower.lane.deleted:
                self.catch_up(follower)

    def _tell_observers(self) -> None:
        """An observer's own edit is announced after all observers have heard of the current one."""
        self._announcer = threading.get_ident()
        try:
            for _ in range(MAX_OBSERVER_EDITS):
                if not self._news:
                    return
                engine, commit = self._news.popleft()
                for observer in self.observers:
                    try:
                        observer(engine, commit)
                    except Exception:
                        logger().exception("An observer failed")
            self._news.clear()
            raise DefinitionError(f"Observers edited the model {MAX_OBSERVER_EDITS:,} times in a row.")
        finally:
            self._announcer = None

    def outdate_followers(self, engine: Engine) -> list[Engine]:
        """Branches follow when they are next used, so an edit costs the same with any number of them."""
        outdated = list(engine.followers)
        for follower in outdated:
            follower.lagging = True
            outdated += follower.followers
        for told in (engine, *outdated):
            told.followers.clear()
        return outdated

    def upstream(self, engine: Engine) -> Engine | None:
        """A scenario follows its parent. Any other branch follows the declarations of main."""
        upstream = self.engines.get(engine.lane.follows or 0)
        return None if upstream is engine else upstream

    def catch_up(self, engine: Engine) -> None:
        if engine.lane.deleted:
            raise UnknownArtifact(f"The branch {engine.lane.name!r} was deleted.")
        upstream = self.upstream(engine)
        if upstream is not None and upstream.lagging:
            self.catch_up(upstream)
        engine.abort()
        try:
            engine.lagging = False
            if upstream is not None:
                upstream.followers[engine] = None
            engine.write(RESULTS, _build_and_follow, upstream)
        except BaseException:
            engine.lagging = True
            raise

    def sandbox(self, state: State, commit: int, *, allow_costly: bool = False) -> Engine:
        """An engine on a copy of `state` that runs only what is read, and leaves no trace here."""
        history = self.history.scratch()
        lane = Lane(len(history.lanes), "sandbox", commit)
        history.lanes = [*map(replace, history.lanes), lane]
        scratch = Project(history, {lane.id: state.copy()})
        scratch.root, scratch.on_demand, scratch.allow_costly = self.root, True, allow_costly
        scratch.watched = self.watched
        scratch.cache = ChainMap({}, self.cache)
        return scratch.engines[lane.id]


def _build_and_follow(engine: Engine, upstream: Engine | None) -> None:
    if not engine.built:
        engine.build()
    if upstream is not None:
        follow(engine, upstream)
