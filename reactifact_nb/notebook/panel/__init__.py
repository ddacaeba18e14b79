"""The panel's side in the kernel. The browser's is in `labextension/`."""

# Importing these registers the requests that they answer.
from . import analyse, comparison, editing, grid, inspector, scenarios, teach, timeline  # noqa: F401
from .widget import Panel, mimebundle

__all__ = ["Panel", "mimebundle"]
