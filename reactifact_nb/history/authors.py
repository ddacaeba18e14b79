"""Which cell made a commit. A cell's undo step says so, and is stored with the commit."""

from __future__ import annotations

from typing import Final, NamedTuple
from uuid import uuid4
from zlib import crc32

_CELL: Final = "cell"


class Author(NamedTuple):
    """One run of a cell."""

    run: str
    code: str
    """A checksum of the cell's text."""
    cell: str
    """The cell's id. It is empty where the front end does not tell cells apart."""

    @property
    def mark(self) -> str:
        """What the cell is best known by."""
        return self.cell or self.code


def new_step(cell: str | None, source: str) -> str:
    """The undo step for a new run of a cell."""
    return f"{_CELL} {uuid4().hex[:12]} {crc32(source.strip().encode(errors='replace')):08x} {cell or ''}"


def author_of(step: str | None) -> Author | None:
    """None for what no cell did: an edit in the panel or with a widget, or one of a script."""
    if step is None or not step.startswith(_CELL):
        return None
    return Author(*step.split(" ", 3)[1:])
