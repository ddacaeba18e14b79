"""Everything that knows IPython and widgets. Its modules are imported on first use."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..branch import Branch


def adopt(root: Branch) -> None:
    """Have the running notebook, if there is one, keep a new workbench in step with its cells."""
    from . import sidebar
    from .cell_hooks import current_notebook

    if notebook := current_notebook():
        notebook.adopt(root)
        sidebar.announce(root)
