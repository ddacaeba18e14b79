"""What the panel, the sidebar and the exports show. The browser's side is in `labextension/`."""

# Importing these registers the requests that they answer.
from . import (  # noqa: F401
    analyse_choices,
    analyse_view,
    cell_list,
    compare_view,
    edit_requests,
    grid_requests,
    history_view,
    inspector,
    scenario_requests,
    teach_view,
)
