"""Keeps a project in one SQLite file, a commit at a time. `docs/storage.md` describes the format."""

from __future__ import annotations

import atexit
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Final

from ..agents.agent_rule import AgentRule
from ..engine.core import Engine
from ..engine.project import Project
from ..errors import ReactifactError
from ..model.edits import declarations
from ..model.formulas import Formula
from .dormant import share_declarations
from .loader import load
from .log_file import LogFile

__all__ = ["close_project", "open_project"]

FOLLOWING_SECONDS: Final = 2.0
"""After this long, closing leaves the remaining branches to catch up when they are next used."""

_opening = threading.Lock()
_open: weakref.WeakKeyDictionary[Project[Engine], LogFile] = weakref.WeakKeyDictionary()


def open_project(
    path: str | PathLike[str], import_kinds: Callable[[], object] = lambda: None
) -> Project[Engine]:
    """The project in the file at `path`, which is created if need be. If it is open here, that very one.

    `import_kinds` is called if the file holds an object that stores itself, before its class is looked for.

    >>> open_project("plan.rfx") is open_project("plan.rfx")
    True
    """
    place = Path(path).expanduser().resolve()
    with _opening:
        for project, file in list(_open.items()):
            if file.is_at(place):
                if file.is_current():
                    return project
                close_project(project)
        file = LogFile(place)
        try:
            project = load(file, import_kinds)
        except BaseException:
            file.close()
            raise
        share_declarations(project)
        _open[project] = file
        weakref.finalize(project, file.close).atexit = False  # `_close_all` has more to do then
        return project


def close_project(project: Project[Engine]) -> None:
    """Let go of a project's file, if it has one. Runs are cancelled, and further commits refused.

    >>> project = open_project("plan.rfx")
    >>> close_project(project)
    >>> open_project("plan.rfx") is project
    False
    """
    with project.lock:
        if (file := _open.get(project)) is None:
            return
        try:
            if file.has_grown and file.is_current():
                _finish_following(project)
                project.sources[LogFile]()
        finally:
            del _open[project]
            for engine in project.engines.values():
                engine.jobs.cancel_all()
            file.close()


def _finish_following(project: Project[Engine]) -> None:
    """Let branches take the last edits now, or the next kernel would change the file just by reading them."""
    deadline = time.monotonic() + FOLLOWING_SECONDS
    for engine in list(project.engines.values()):
        if engine.lagging and time.monotonic() < deadline and not _may_cost(engine):
            with suppress(ReactifactError):
                engine.ready()


def _may_cost(engine: Engine | None) -> bool:
    """Whether catching up could start a costly run, there or on a branch that it follows."""
    if engine is None:
        return False
    tasks = (rule for rule in declarations(engine).values() if isinstance(rule, Formula | AgentRule))
    return any(task.options.costly for task in tasks) or _may_cost(engine.upstream)


@atexit.register
def _close_all() -> None:
    for project in list(_open):
        close_project(project)
