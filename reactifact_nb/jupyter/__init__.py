"""Everything that knows IPython and widgets. Its modules are imported on first use."""

from __future__ import annotations

from ..engine.core import Engine
from ..engine.project import Project


def adopt(project: Project[Engine], root: object) -> None:
    """Have the running notebook, if there is one, keep a new workbench in step with its cells."""
    from . import sidebar
    from .cell_hooks import current_notebook

    if notebook := current_notebook():
        notebook.link(project).open(root)
        sidebar.announce()
