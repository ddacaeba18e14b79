"""Tables as inputs: read from files, typed by row, and edited, compared and merged by cell."""

from .conflicts import TableConflict
from .handle import Table
from .table_declaration import declare
from .table_input import FrameInput

__all__ = ["FrameInput", "Table", "TableConflict", "declare"]
