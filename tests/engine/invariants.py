"""What holds of an engine between any two transactions. Tests check it after each step."""

from __future__ import annotations

from collections.abc import Iterator

from reactifact_nb.engine.core import RULE, STAND_IN, Engine, Node, Unwired
from reactifact_nb.engine.graph import SCALARS
from reactifact_nb.engine.holds import is_pending
from reactifact_nb.engine.tasks import Task
from reactifact_nb.history.records import ABSENT, Status, is_awaited, status_of
from reactifact_nb.values.sealed import is_dropped, same_stored

Claims = Iterator[tuple[str, bool]]


def broken_invariants(engine: Engine) -> list[str]:
    """Each invariant that does not hold. This changes nothing, so a branch that lags goes on lagging."""
    with engine.project.lock:
        broken = [claim for claim, holds in _at_rest(engine) if not holds]
        for node in engine.graph.slots if engine.built else ():
            for claims in (_wiring, _record, _work):
                broken += [f"{node.key!r}: {claim}" for claim, holds in claims(engine, node) if not holds]
    return broken


def _at_rest(engine: Engine) -> Claims:
    graph, upstream = engine.graph, engine.upstream
    yield "the queue is empty", not graph.heap and not any(node.queued for node in graph.slots)
    yield "all that was written is committed", not engine.log and engine.head == engine.lane.head
    yield "each job has been launched", not engine.jobs.starting
    yield (
        "nothing is left of the last transaction",
        not (engine.active or engine.recall or engine.shortcut_run_log),
    )
    if upstream is not None and not engine.lagging:
        yield "it will be told when its upstream moves", engine in upstream.followers


def _wiring(engine: Engine, node: Node) -> Claims:
    yield "its parents list it as a child", all(node in parent.children for parent in node.parents)
    yield "its children list it as a parent", all(node in child.parents for child in node.children)
    yield "it is higher than its parents", all(parent.height < node.height for parent in node.parents)
    if not isinstance(node.key, str) or isinstance(node.rule, Unwired):
        return
    rule = engine.fact((RULE, node.key))
    yield "it has its rule, or its pin", node.rule is (rule and (engine.fact((STAND_IN, node.key)) or rule))
    if node not in engine.graph.rule_readers:  # those find their parents as they run
        read = {parent.key for parent in node.parents if isinstance(parent.key, str)}
        yield "its parents are what its rule needs", read == set(rule.needs if rule else ())


def _record(engine: Engine, node: Node) -> Claims:
    entry, kind = engine.state.get(node.key), type(node.value)
    yield "`awaited` agrees with its hold", node.awaited == is_awaited(node.hold)
    yield "`scalar` agrees with its value", node.scalar is (kind if kind in SCALARS else None)
    if entry is not None:
        yield "it mirrors its record", node.value is entry.value and node.hold is entry.hold
    if isinstance(node.key, str):
        yield "it exists just if it has a rule", (node.hold is ABSENT) == (node.rule is None)
    if entry is not None and entry.version is not None:
        values = (entry.value, engine.history.version(node.name, entry.version).value)
        yield "its version names one value", any(map(is_dropped, values)) or same_stored(*values)


def _work(engine: Engine, node: Node) -> Claims:
    rule, job, is_fresh = node.rule, engine.jobs.get(node.key), node.hold is None
    is_running = isinstance(rule, Task) and status_of(node.hold) is Status.RUNNING
    yield "it has a job just if it is running", is_running == (job is not None and not job.cancelled)
    if node.shortcut is not None:
        yield "only a fresh node has a shortcut", is_fresh
        yield "there is no shortcut without the fast path", engine.project.fast_path
    if is_fresh and isinstance(rule, Task) and rule.options.waits_for_all:
        yield "a fresh task waits for no parent", not any(parent.awaited for parent in node.parents)
    if rule is not None and is_pending(node.hold) and job is None and node.key not in engine.jobs.asleep:
        yield "something will end its wait", any(is_pending(parent.hold) for parent in node.parents)
