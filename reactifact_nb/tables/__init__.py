"""Tables as inputs: read from files, typed by row, and edited, compared and merged by cell.

Each of these builds only on those before it:

    frames/          plain functions on DataFrames: keys, patches, differences, the three-way merge
    reading/         files
    editing/         checks what a user puts in, and makes a patch of it
    versions/        a table through history, and the merge of two branches
    scenarios/       a scenario's overrides
    repeated_calls/  calls that Run All makes again
    grid/            the panel's grid

At the top are the rule (`table_input`), the user's calls (`handle`, `table_declaration`), and what
becomes of edits when the source changes (`rebase`, `conflicts`).
"""

from .conflicts import TableConflict
from .handle import Table
from .table_declaration import declare
from .table_input import FrameInput

__all__ = ["FrameInput", "Table", "TableConflict", "declare"]
