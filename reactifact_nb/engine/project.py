"""A model with all of its branches: their shared history, their lock, and the hooks of the upper layers."""

from __future__ import annotations

import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, MutableMapping
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any, Generic, TypeVar

from ..code.current_run import Invocation, current_run, this_thread
from ..code.traces import RERUNS, Cached, rerun_keys
from ..errors import DefinitionError, logger
from ..history.commits import RERUN, History
from ..history.memory_budget import Budget
from ..history.records import Key
from ..values.places import Place, Stamp, stamp_of

E = TypeVar("E")

MAX_OBSERVER_EDITS = 1_000


class Project(Generic[E]):
    """`E` is the type of a branch's engine."""

    def __init__(self, history: History) -> None:
        self.lock = threading.RLock()
        self.changed = threading.Condition(self.lock)
        self.history = history
        self.engines: dict[int, E] = {}
        """Of each live branch, by its lane."""
        self.fast_path = True
        """Results are the same without it, only slower."""
        self.follow: Callable[[E, E], None] = lambda engine, upstream: None
        """Brings a branch up to date with the one that it follows."""
        self.writer: E | None = None
        self.declared_at = len(self.history.commits)
        """No commit of main after this one has changed a declaration."""
        self.budget = Budget()
        self.cache: MutableMapping[str, Cached] = {}
        """Results of `cache=True` tasks, by the digest of their code and arguments."""
        self.root = self
        """The user's model, if this one is a sandbox or is nested in it."""
        self.within: Invocation[E] | None = None
        """The run that this model is nested in."""
        self.on_demand = False
        """Whether it is a sandbox or a view of the past, where nothing runs until it is read."""
        self.allow_costly = True
        self.outside_changes = -1
        self.files: dict[Place, Stamp] = {}
        """What results and tables were read from, each as it was at the last look."""
        self.facades: dict[tuple[type, int], Any] = {}

        self.observers: tuple[Callable[[E, int], None], ...] = ()
        """Are called after each commit, with the lock held. They may read the model, and edit it."""
        self.progress_observers: tuple[Callable[[Invocation[E]], None], ...] = ()
        """Are called, on any thread and without the lock, when a run reports progress."""
        self.lane_observers: tuple[Callable[[], None], ...] = ()
        """Are called when a branch is created, renamed or deleted."""
        self.before_access: Callable[[], None] | None = None
        """Brings in outside changes, such as watched variables, before a read or an edit."""
        self.is_rewritten: Callable[[E, tuple[str, ...]], bool] = lambda engine, key: False
        """Whether a declaration stems from an earlier run of the calling cell."""
        self.on_declare: Callable[[E, tuple[str, ...]], None] | None = None
        """Is told the key of each declaration, changed or not."""
        self.reinstaters: dict[type, Callable[[E, Any], Any]] = {}
        """For inputs whose edits outlive their source: puts an earlier rule back, and returns it."""
        self.sources: dict[Any, Callable[[], None]] = {}
        """Each looks for a change outside, such as to a file, when the model is refreshed."""
        self.refusals: dict[Any, str] = {}
        """Why a rule's source was refused at the last look. Its last good value stands."""
        self.around_run: Callable[[Invocation[E]], AbstractContextManager[Any]] | None = None
        self.watched: set[str] = set()
        """Notebook variables that no formula may read as a global."""
        self.bound: dict[int, str] = {}
        """The `id` of each widget that stands for an artifact, which no formula may read either."""
        self.replaced = False
        """Whether the notebook has given its variable to another workbench. Its panels then take no edits."""
        self._news: deque[tuple[E, int]] = deque()
        self._announcer: int | None = None

    @property
    def main(self) -> E:
        return self.engines[0]

    @cached_property
    def reruns(self) -> Counter[tuple[str, ...]]:
        """How often each task was told to run again, on any branch."""
        changes = (commit.records for commit in self.history.commits if commit.kind == RERUN)
        return Counter(key for records in changes for key, *_ in records if key[0] == RERUNS)  # type: ignore[misc]

    def reruns_of(self, key: Key) -> int:
        if not (reruns := self.root.reruns):
            return 0
        return sum(reruns[each] for each in rerun_keys(self.within.key if self.within else key))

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

    def observe(self, observer: Callable[[E, int], None]) -> Callable[[], None]:
        """Add an observer, and return what removes it."""
        with self.lock:
            self.observers += (observer,)

        def stop() -> None:
            with self.lock:
                self.observers = tuple(known for known in self.observers if known is not observer)

        return stop

    def observe_lanes(self, observer: Callable[[], None]) -> Callable[[], None]:
        """As `observe`, for `lane_observers`."""
        with self.lock:
            self.lane_observers += (observer,)

        def stop() -> None:
            with self.lock:
                self.lane_observers = tuple(known for known in self.lane_observers if known is not observer)

        return stop

    def progressed(self, run: Invocation[E]) -> None:
        for observer in self.progress_observers:
            observer(run)

    def set_refusal(self, rule: object, reason: str | None) -> None:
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

    def announce(self, engine: E, commit: int) -> None:
        """An observer's own edit is announced after all observers have heard of the current one."""
        self._news.append((engine, commit))
        if self._announcer is not None:
            return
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
