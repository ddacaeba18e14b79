"""Reads a value: wakes what is lazy, waits for what is running, and explains what went wrong."""

from __future__ import annotations

from typing import Any

from ..agents.catalogue import catalogue_of
from ..agents.causes import held_up_agent, trouble
from ..code.current_run import current_run
from ..engine.core import Engine, Node
from ..engine.holds import LACKING, is_pending
from ..engine.waits import wait, wake
from ..errors import MissingDependency, UnknownArtifact, brief
from ..model.edits import address_of, existing
from ..values.parts import part_of
from ..values.sealed import Sealed, isolate, opened


def read(engine: Engine, name: str) -> Any:
    project = engine.project
    if project.before_access is not None:
        project.sync()
    with project.lock:
        if engine.lagging or project.writer is not None or current_run.get() is not None:
            engine.ready(name)
        try:
            node = engine.node(name)
        except TypeError:
            raise UnknownArtifact(f"Read one name at a time, not {brief(name)}.") from None
        if node is None or node.hold is not None:
            return _read_slowly(engine, name)
        value = node.value
        return value.open() if isinstance(value, Sealed) else value


def _read_slowly(engine: Engine, path: str) -> Any:
    def target() -> Node | None:
        try:
            return engine.node(address_of(engine, path).name)
        except KeyError:
            return None

    def may_yet_appear() -> bool:
        """Which ids an agent writes is known only once it has run."""
        node = target()
        lacking = node is None or (node.hold is not None and node.hold[:2] == LACKING[:2])
        return lacking and any(catalogue_of(engine).pending_runs())

    def busy() -> bool:
        node = target()
        return (node is not None and is_pending(node.hold)) or may_yet_appear()

    while busy():
        node = target()
        woke = wake(
            engine, catalogue_of(engine).pending_runs() if may_yet_appear() or node is None else [node]
        )
        if not (woke or engine.is_busy):
            break
        if not woke:
            wait(engine, busy)
    if target() is None and (failure := held_up_agent(engine, path)):
        raise MissingDependency(f"There is no artifact {path!r}. {failure[0]}", path) from failure[1]
    name, field = address_of(engine, path)
    node = existing(engine, name)
    if node.hold is not None:
        raise trouble(engine, node)
    return isolate(part_of(node.value, field, name)) if field else opened(node.value)
