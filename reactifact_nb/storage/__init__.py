"""Keeps a project in one SQLite file, a commit at a time. `docs/storage.md` describes the format."""

from __future__ import annotations

import threading
import weakref
from os import PathLike
from pathlib import Path

from ..engine.project import Project
from .file import LogFile
from .loading import load
from .objects import Rebuild

__all__ = ["close_project", "open_project"]

_opening = threading.Lock()
_open: weakref.WeakKeyDictionary[Project, LogFile] = weakref.WeakKeyDictionary()


def open_project(path: str | PathLike[str], rebuild: Rebuild | None = None) -> Project:
    """The project in the file at `path`, which is created if need be. If it is open here, that very one.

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
            project = load(file, rebuild)
        except BaseException:
            file.close()
            raise
        _open[project] = file
        weakref.finalize(project, file.close)
        return project


def close_project(project: Project) -> None:
    """Let go of a project's file, if it has one. Runs are cancelled, and further commits refused.

    >>> project = open_project("plan.rfx")
    >>> close_project(project)
    >>> open_project("plan.rfx") is project
    False
    """
    with project.lock:
        if (file := _open.pop(project, None)) is not None:
            for engine in project.engines.values():
                engine.jobs.cancel_all()
            file.close()
