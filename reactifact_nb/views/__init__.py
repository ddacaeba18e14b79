"""The panel's side in the kernel. The browser's is in `labextension/`."""

# Importing these registers the requests that they answer.
from ..jupyter.panel_widget import Panel, mimebundle
from . import analyse_view as analyse  # noqa: F401
from . import compare_view as comparison
from . import edit_requests as editing
from . import grid_requests as grid
from . import history_view as timeline
from . import inspector
from . import scenario_requests as scenarios
from . import teach_view as teach

__all__ = ["Panel", "mimebundle"]
