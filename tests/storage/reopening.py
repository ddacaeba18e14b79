"""Restarts a stored workbench without a new process."""

from pathlib import Path

from reactifact_nb.storage import close_project


def path_of(wb) -> Path:
    return wb.engine.history.journal.file.path


def reopened(wb):
    """Close `wb` and open its file again. As after a kernel restart, no code is declared in the result."""
    close_project(wb.engine.project)
    return type(wb)(path_of(wb))
