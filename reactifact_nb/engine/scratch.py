"""Scratch models: for the past, analyses, the rounds of a loop and replays. They leave nothing behind."""

from __future__ import annotations

from collections import ChainMap
from dataclasses import replace

from ..code.current_run import current_run
from ..history.commits import History, Lane
from ..history.snapshots import Snapshot
from .core import Engine
from .project import Project


def scratch_model(
    outer: Project[Engine] | None,
    start: tuple[History, Snapshot, int] | None = None,
    *,
    allow_costly: bool = False,
) -> Engine:
    """An empty model, or one that starts from a history, a state and its commit, and runs on demand."""
    if start is None:
        project: Project[Engine] = Project(History())
        project.within = current_run.get()
        lane, state = project.history.lanes[0], Snapshot()
    else:
        project = Project(start[0].scratch())
        project.on_demand, project.cache = True, ChainMap({}, outer.cache if outer else {})
        lane, state = Lane(len(project.history.lanes), "sandbox", start[2]), start[1].frozen()
        project.history.lanes = [*map(replace, project.history.lanes), lane]
    project.allow_costly = allow_costly
    if outer is not None:
        project.root, project.watched, project.fast_path = outer.root, outer.watched, outer.fast_path
    project.engines[lane.id] = Engine(project, lane, state)
    return project.engines[lane.id]
