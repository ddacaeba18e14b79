"""The one fast path. Everything gives the same results without it: see `Project.fast_path`.

Once a formula has passed every check, and only its parents' values can change that, it gets a *shortcut*,
which just calls it and records the result. Whatever else happens near the node calls `Graph.revisit`, which
ends the shortcut.
"""

from __future__ import annotations

from collections.abc import Callable
from heapq import heappush
from time import perf_counter
from typing import Any

from ..history.records import RunLog
from ..values.sealed import Sealed, lent
from .core import Engine, Node
from .project import Project


class Declined(Exception):
    """Is raised inside a shortcut, before the user's function is called, to ask for the full checks."""


def offer(
    engine: Engine,
    node: Node,
    compute: Callable[[], Any],
    conclude: Callable[[Any, BaseException | None, float | RunLog], None],
) -> None:
    """Give a fresh node a shortcut. `conclude` records any outcome but a plain new number or text."""

    def shortcut() -> bool:
        if engine.recall or engine.interrupt:
            return False
        started = perf_counter()
        try:
            result, error = compute(), None
        except Declined:
            return False
        except BaseException as raised:
            result, error = None, raised
        seconds = perf_counter() - started
        if engine.shortcut_run_log or not advance(engine, node, result, seconds):
            log, engine.shortcut_run_log = engine.shortcut_run_log, None
            conclude(result, error, seconds if log is None else log.ended(seconds))
            if node.hold is not None:
                node.shortcut = None
        return True

    if engine.project.fast_path:
        node.shortcut = shortcut


def only_while(
    condition: Callable[[], Any], holders: list[Any], compute: Callable[[], Any]
) -> Callable[[], Any]:
    """`compute` for a formula with `when=`. It declines if the condition fails, or is all that changed."""
    seen = [holder.value for holder in holders]

    def guarded() -> Any:
        changed = False
        for at, holder in enumerate(holders):
            if holder.value is not seen[at]:
                changed, seen[at] = True, holder.value
        try:
            due = changed and bool(condition())
        except Exception:
            due = False
        if not due:
            raise Declined
        return compute()

    return guarded


def advance(engine: Engine, node: Node, value: Any, seconds: float | None) -> bool:
    """If a fresh scalar becomes another of its type, do the little that `publish` would have to."""
    old = node.value
    if type(value) is not node.scalar or node.hold is not None or not (value > old or value < old):
        return False
    key, versions, records = node.key, node.versions, engine.records
    record = (key, value, len(versions), None, records[key], seconds, engine.number)
    engine.log.append(record)
    versions.append(record)
    records[key], node.value = record, value
    for child in node.children:
        if not child.queued:
            child.queued = True
            heappush(engine.graph.heap, child.rank)
    return True


def end_shortcuts(project: Project[Engine], name: str | None = None) -> None:
    """End those of one artifact, or of all, on every branch. This needs no transaction."""
    for engine in project.engines.values():
        nodes = engine.graph.nodes
        for node in nodes.values() if name is None else filter(None, [nodes.get(name)]):
            node.shortcut = None


def on_values(call: Callable[..., Any], holders: list[Any]) -> Callable[[], Any]:
    """`call` on the holders' current values. Spelling out the usual arities halves the cost of a run."""
    match holders:
        case [a] if isinstance(a.value, Sealed):
            return lambda: call(a.value.lend())
        case _ if any(isinstance(holder.value, Sealed) for holder in holders):
            return lambda: call(*[lent(holder.value) for holder in holders])
        case [a]:
            return lambda: call(a.value)
        case [a, b]:
            return lambda: call(a.value, b.value)
        case [a, b, c]:
            return lambda: call(a.value, b.value, c.value)
    return lambda: call(*[holder.value for holder in holders])
