"""Makes one account of the cells from what each page lists. Several notebooks may share a kernel."""

from __future__ import annotations

from itertools import takewhile
from typing import NamedTuple

Cells = dict[str, str]
"""The text of each code cell, by its id."""


class Listing(NamedTuple):
    notebook: str
    cells: Cells


class Pages:
    def __init__(self) -> None:
        self.open: dict[object, Listing] = {}
        self._notebooks: dict[str, set[str]] = {}
        """The cells of each notebook. They outlast a page, so that a reload can tell what it has lost."""

    def above(self, cell: str) -> set[str]:
        """The cells that come before this one, if a page lists it."""
        listed = (listing.cells for listing in reversed(self.open.values()) if cell in listing.cells)
        return set(takewhile(cell.__ne__, next(listed, {})))

    def changes(self, page: object, now: Listing) -> dict[str, str | None]:
        """The cells that a page's new listing changes, with None for those that have gone.

        A cell that no page of this notebook has listed, such as a console's, is never among them.
        """
        before = self.open.pop(page, now).cells
        known = self._notebooks.setdefault(now.notebook, set())
        if any(other.notebook == now.notebook for other in self.open.values()):
            # Each page has a copy of its own, which may be behind. So only what it has changed counts.
            written = {id: text for id, text in now.cells.items() if text != before.get(id)}
            gone = before.keys() - now.cells.keys()
        else:
            written, gone = now.cells, known - now.cells.keys()
        self.open[page] = now
        known.difference_update(gone)
        known.update(written)
        # The copy of a notebook has the same ids as its original.
        return {**written, **dict.fromkeys(gone.difference(*self._notebooks.values()))}
