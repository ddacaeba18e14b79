"""What formulas and agents have in common: deciding whether to run, and running.

A task runs only when no recorded result has its *basis*: the same code, and the same versions read.
That one test gives early cutoff, and makes undo, merge and reopening reuse what they can. A result counts
only while its *trace* holds too, as `traces.py` decides.
"""

from __future__ import annotations

import decimal
import traceback
from collections.abc import Callable, Coroutine, Iterator
from contextlib import nullcontext
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from time import perf_counter
from typing import TYPE_CHECKING, Any

from ..code.current_run import Invocation, current_run
from ..code.fingerprints import Code
from ..code.traces import NO_TRACE, Surroundings, Trace, trace_key
from ..errors import ArtifactError, DefinitionError, InvalidValue, logger
from ..history.commits import FOLLOW, INHERIT, RESULTS
from ..history.merge import MISSING
from ..history.records import VERSION, Basis, Hold, Key, Outcome, RunLog, Status
from ..history.snapshots import Entry, Lookup, fact
from ..values.digests import digest
from ..values.libraries import is_ours
from ..values.sealed import is_dropped, peeked
from .attempts import ON_THIS_THREAD, BackgroundCaller, Caller, finish
from .background import Job
from .core import Engine, Node, Rule
from .holds import PENDING, RUNNING, is_void
from .options import DEFAULTS, Options

if TYPE_CHECKING:
    import asyncio

THREADS_PER_RUN = 4
"""How many superseded threads of one formula may still be at work before the newest waits for one."""

Work = Callable[[Caller], Coroutine[Any, Any, Any]]
_is_awaited = attrgetter("awaited")
_STARTED = 0.0
"""Marks the record in which a background run begins as an invocation."""


@dataclass(slots=True)
class Plan:
    """A run that could start now."""

    basis: Basis
    parents: list[Node]
    """Those whose values it reads."""
    detail: Any = None
    """Whatever `prepare` needs besides."""


class Task(Rule):
    computes = True
    code: Code
    options: Options = DEFAULTS
    background = False

    def plan(self, engine: Engine, node: Node) -> Plan | Hold:
        """What a run would read, or why there can be none."""
        raise NotImplementedError

    def prepare(self, engine: Engine, node: Node, plan: Plan) -> Work:
        """Capture the arguments. The work may go on after the graph has changed."""
        raise NotImplementedError

    def accept(
        self, engine: Engine, node: Node, result: Any, run: float | RunLog | None, basis: Basis
    ) -> None:
        """Publish a result, or raise before anything is changed."""
        raise NotImplementedError

    def recorded_basis(self, lookup: Lookup, key: Key) -> Basis | None:
        """The basis of the fresh record under `key`, whichever rule made it."""
        raise NotImplementedError

    def reuse(self, engine: Engine, node: Node, entry: Entry) -> None:
        engine.adopt(node, entry)

    def clear(self, engine: Engine, node: Node, hold: Hold) -> None:
        """Leave no old result behind."""
        if hold != node.hold or node.value is not None:
            engine.put(node, None, None, hold)

    def matches(self, engine: Engine, recorded: Basis, now: Basis) -> bool:
        return recorded == now

    def predates_traces(self, result: Any) -> bool:
        """Whether a result stems from a file of format 1, which has no traces."""
        return False

    def sleeps(self, engine: Engine) -> bool:
        """Whether it waits to be asked for."""
        return self.options.lazy or engine.project.on_demand

    def update(self, engine: Engine, node: Node) -> None:
        jobs, key = engine.jobs, node.key
        was_asleep = jobs.rouse(key)
        if self.options.waits_for_all and any(map(_is_awaited, node.parents)):
            # Whatever else is amiss can be said once that parent is done.
            already_pending = node.awaited and not was_asleep and key not in jobs
            if not already_pending:
                jobs.cancel(key)
                self.hold_back(engine, node, PENDING)
            return None
        plan = self._plan_or_hold(engine, node)
        if isinstance(plan, Hold):
            jobs.cancel(key)
            if is_void(plan):
                return self.clear(engine, node, plan)
            self.hold_back(engine, node, plan)
            return self.failed(engine, node) if plan.status is Status.FAILED else None
        self._update_surroundings(engine, node, plan)
        if not node.forced:
            if key in jobs and self.matches(engine, jobs[key].basis, plan.basis):
                return None  # the very run is under way
            if self._recall(engine, node, plan):
                node.wanted = False
                return jobs.cancel(key)
        jobs.cancel(key)
        return self.start(engine, node, plan)

    def _plan_or_hold(self, engine: Engine, node: Node) -> Plan | Hold:
        if self.code.outgrown:  # it was built from a definition that a cell has since rewritten
            return _needs_its_cell(node, self.code.outgrown)
        try:
            return self.plan(engine, node)
        except Exception as error:
            return Hold(Status.FAILED, node.name, error)

    def _update_surroundings(self, engine: Engine, node: Node, plan: Plan) -> None:
        values, reruns = [source.value for source in plan.parents], engine.project.reruns_of(node.key)
        if node.surroundings is None or not node.surroundings.still_are(self.code, values, reruns):
            node.surroundings = Surroundings(self.code, values, reruns, self.options.costly)

    def start(self, engine: Engine, node: Node, plan: Plan) -> None:
        """Run a task that is due, or leave it asleep until it is asked for."""
        if engine.interrupt is not None:
            engine.unfinished.append(node.key)
        elif node.wanted or node.forced or not self.sleeps(engine):
            node.wanted = node.forced = False
            return self._run(engine, node, plan)
        engine.jobs.asleep[node.key] = None
        return self.hold_back(engine, node, Hold(Status.STALE, node.name) if self.options.lazy else PENDING)

    def hold_back(self, engine: Engine, node: Node, hold: Hold, run: float | RunLog | None = None) -> None:
        last = self.last_outcome(engine, node)
        engine.withhold(node, Hold(hold.status, hold.origin, hold.error, last), run)

    def last_outcome(self, engine: Engine, node: Node) -> Outcome | None:
        if node.hold is not None:
            return node.hold.last
        if engine.state[node.key].commit == engine.number:
            return None  # made in this very transaction, from versions that no state on record has
        basis = self.recorded_basis(engine.before(), node.key)
        return None if basis is None else Outcome(basis)

    def _on_record(self, engine: Engine, node: Node) -> Iterator[tuple[Lookup, Entry | None, Outcome | None]]:
        """The last finished run in each state that may be recalled, and in this one."""
        own = self.last_outcome(engine, node)
        if engine.kind in (FOLLOW, INHERIT) and own is not None and own.error is None:
            yield engine.state.get, engine.state.get(node.key), own  # if it holds, nothing need change
        for past in engine.recall:
            if (entry := past(node.key)) is None:
                continue
            if entry.hold is not None:
                yield past, entry, entry.hold.last
            elif (basis := self.recorded_basis(past, node.key)) is not None:
                yield past, entry, Outcome(basis)
        yield engine.state.get, engine.state.get(node.key), own

    def _recall(self, engine: Engine, node: Node, plan: Plan) -> bool:
        surroundings: Surroundings = node.surroundings
        for state, entry, outcome in self._on_record(engine, node):
            if not (entry and outcome and self.matches(engine, outcome.basis, plan.basis)):
                continue
            trace = fact(state, trace_key(node.key))
            # A sandbox shows its state as it was, whatever has changed outside since.
            as_it_was = engine.project.on_demand and entry.hold is None
            # To repeat an agent's run from a file without traces could void an answer, or double a memory.
            trusted = outcome.error is None and self.predates_traces(entry.value)
            if not (as_it_was or surroundings.vouch_for(trace, trusted)):
                surroundings.forget_memos()
                continue
            if outcome.error is not None:
                engine.withhold(node, Hold(Status.FAILED, node.name, outcome.error, outcome))
                self.failed(engine, node)
            elif not is_dropped(entry.value) and self._take(self.reuse, engine, node, entry):
                self.settled(engine, node, plan)
            else:
                continue
            _keep_trace(engine, node, trace if as_it_was else surroundings.confirmed(trace))
            return True
        return self.options.cache and self._from_cache(engine, node, plan)

    def _from_cache(self, engine: Engine, node: Node, plan: Plan) -> bool:
        result, trace = engine.project.cache.get(self._cache_key(plan), (MISSING, None))
        if result is MISSING or is_dropped(result) or not node.surroundings.vouch_for(trace):
            return False
        if taken := self._take(self.accept, engine, node, result, None, plan.basis):
            _keep_trace(engine, node, node.surroundings.confirmed(trace))
        return taken

    @staticmethod
    def _take(method: Callable[..., None], *arguments: Any) -> bool:
        try:
            method(*arguments)
        except DefinitionError:
            return False  # it no longer fits the model; running it shows the user why
        return True

    def settled(self, engine: Engine, node: Node, plan: Plan) -> None:
        """Called when `node` is fresh for `plan`."""

    def failed(self, engine: Engine, node: Node) -> None:
        """Called when `node` has just failed."""

    def _cache_key(self, plan: Plan) -> str:
        return digest((plan.basis[0], [(parent.key, peeked(parent.value)) for parent in plan.parents]))

    def _run(self, engine: Engine, node: Node, plan: Plan) -> None:
        project, options, hold = engine.project, self.options, node.hold
        if hold is not None and hold.last is not None and hold.last.error is not None:
            # History keeps the exception, and must not keep the arguments of its frames too.
            traceback.clear_frames(hold.last.error.__traceback__)
        log = RunLog(0.0, "", [], {}, self.background, node.surroundings.before_run())
        invocation = Invocation(engine, node.key, node.name, log, project.progressed)
        cache_key = self._cache_key(plan) if options.cache else None
        work = self.prepare(engine, node, plan)
        if (
            project.watched
            or project.bound
            or project.around_run
            or self.code.needs_run_context
            or options.guarded
        ):
            work = partial(self._guarded, invocation, work)
        if node.surroundings.arithmetic:
            work = partial(_with_arithmetic, node.surroundings.arithmetic, work)
        if self.background:
            caller = BackgroundCaller(partial(self._thread_slots, engine, node.key))
            self.hold_back(engine, node, RUNNING, _STARTED)
            deliver = partial(_deliver, partial(self._conclude_job, cache_key, node.surroundings))
            return engine.jobs.start(Job(invocation, plan.basis, partial(work, caller), deliver))
        # In a context of its own, so that no interrupt can leave the caller inside this run.
        context, started = copy_context(), perf_counter()
        context.run(current_run.set, invocation)
        result = error = None
        try:
            engine.capture_output()
            result = context.run(finish, work(ON_THIS_THREAD))
        except BaseException as raised:
            error = raised
        run = invocation.log.ended(perf_counter() - started)
        self.conclude(engine, node, result, error, run, plan.basis, cache_key)
        return self.settled(engine, node, plan) if node.hold is None else None

    def _conclude_job(
        self,
        cache_key: str | None,
        began_in: Surroundings,
        engine: Engine,
        job: Job,
        result: Any,
        error: BaseException | None,
    ) -> None:
        if job.cancelled:
            return
        run = job.invocation
        del engine.jobs[run.key]
        node = engine.graph.node(run.key)  # the graph may have been rebuilt since the run began
        # Its trace is that of the run's start. If that no longer holds, it runs again.
        now, node.surroundings = node.surroundings, began_in
        self.conclude(engine, node, result, error, run.log, job.basis, cache_key)
        node.surroundings = now or began_in
        if began_in.predate_a_change and isinstance(plan := self._plan_or_hold(engine, node), Plan):
            self._update_surroundings(engine, node, plan)
        if not node.surroundings.vouch_for(engine.fact(trace_key(node.key))):
            engine.graph.revisit(node)

    async def _guarded(self, invocation: Invocation[Engine], work: Work, caller: Caller) -> Any:
        project = invocation.engine.project
        self.code.refuse_back_doors(invocation.name, project.watched, project.bound)
        if self.options.costly and not project.allow_costly:
            raise DefinitionError(
                f"{invocation.name!r} costs money or time on every run, so an analysis does not run it. "
                "Pin its result, or pass allow_costly=True."
            )
        if self.options.debounce:
            await caller.sleep(self.options.debounce)
        with self.code.running(), project.around_run(invocation) if project.around_run else nullcontext():
            return await work(caller)

    def _thread_slots(self, engine: Engine, key: Key) -> asyncio.Semaphore:
        import asyncio

        width = self.options.concurrency if self.options.map else THREADS_PER_RUN
        return engine.jobs.thread_slots.setdefault((key, width), asyncio.Semaphore(width))

    def conclude(
        self,
        engine: Engine,
        node: Node,
        result: Any,
        error: BaseException | None,
        run: float | RunLog,
        basis: Basis | None = None,
        cache_key: str | None = None,
    ) -> None:
        """Record how a run ended."""
        if isinstance(error, KeyboardInterrupt) and not self.background:
            engine.interrupt = error
            engine.unfinished.append(node.key)
            engine.jobs.asleep[node.key] = None
            return self.hold_back(engine, node, PENDING, run)
        trace = _trace_of(engine, node, run)
        _keep_trace(engine, node, trace)
        if error is None:
            try:
                self.accept(engine, node, result, run, basis or ("", ()))
            except (DefinitionError, InvalidValue) as refusal:
                error = refusal
            else:
                stood_in = "fallback" in getattr(run, "notes", ())
                if cache_key is not None and not (stood_in or self.code.has_changed()):
                    engine.project.cache[cache_key] = (node.value, trace)
                return None
        error = _from_users_code(error)
        basis = basis or self.basis(engine.state.get, node.key)
        assert basis is not None
        engine.withhold(node, Hold(Status.FAILED, node.name, error, Outcome(basis, error)), run)
        return self.failed(engine, node)


def _deliver(conclude: Callable[..., None], job: Job, result: Any, error: BaseException | None) -> None:
    engine: Engine = job.invocation.engine
    with engine.project.lock:
        try:
            try:
                engine.write(RESULTS, conclude, job, result, error)
            except Exception as refusal:
                # Listed again, so that recovering from the refused commit does not restart it.
                engine.jobs[job.invocation.key] = job
                engine.write(RESULTS, conclude, job, None, refusal)
        except BaseException:
            logger().exception("Lost the result of %r", job.invocation.name)


async def _with_arithmetic(context: decimal.Context, work: Work, caller: Caller) -> Any:
    with decimal.localcontext(context):
        return await work(caller)


def _needs_its_cell(node: Node, outgrown: str) -> Hold:
    message = f"It was built from an earlier {outgrown!r}. Run the cells that use {outgrown!r} again."
    return Hold(Status.STALE, node.name, ArtifactError(message, node.name))


def _trace_of(engine: Engine, node: Node, run: float | RunLog) -> Trace:
    surroundings: Surroundings = node.surroundings
    touched = run.touched if isinstance(run, RunLog) else None
    if touched and (outer := engine.project.within) is not None:
        outer.log.touched = (outer.log.touched or {}) | touched
    return surroundings.trace(touched or {}, engine.fact(trace_key(node.key)))


def _keep_trace(engine: Engine, node: Node, trace: Trace | None) -> None:
    """Most results depend on nothing but their basis, and have no trace on record."""
    key, trace = trace_key(node.key), trace or NO_TRACE
    known = engine.fact(key) or NO_TRACE
    if trace is not known and (trace, trace.doubts) != (known, known.doubts):
        engine.set_fact(key, trace)
    if trace.files:
        engine.project.follow_files(trace.files)


def _from_users_code(error: BaseException) -> BaseException:
    """Start the traceback at the user's function, below the engine's own frames."""
    entry = error.__traceback__
    while entry is not None and is_ours(entry.tb_frame):
        entry = entry.tb_next
    return error.with_traceback(entry)


def version_of(engine: Engine, node: Node) -> int | None:
    """The version that a run would read from `node`: None if it is not fresh."""
    return None if node.hold is not None else engine.records[node.key][VERSION]


def has_outcome(node: Node) -> bool:
    """Whether a node shows how a run ended. Any other is checked when its turn comes."""
    hold = node.hold
    last_error = None if hold is None or hold.last is None else hold.last.error
    run_failed = hold is not None and last_error is not None and hold.error is last_error
    return isinstance(node.rule, Task) and (hold is None or run_failed)
