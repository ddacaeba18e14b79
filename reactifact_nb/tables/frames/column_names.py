"""Column names, matched as a person would: case, spaces and underscores don't count."""

import re
import unicodedata
from collections.abc import Hashable, Iterable

from ...errors import InvalidValue, listed
from ...values.address import cell_path, joined


def fold(name: Hashable) -> str:
    """Reduce a column name to what all of its spellings share."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", str(name)).casefold())


def matching(name: Hashable, columns: Iterable[Hashable]) -> Hashable | None:
    """Return the column that `name` means: itself, or else its only other spelling."""
    columns = list(columns)
    if name in columns:
        return name
    wanted = fold(name)
    spellings = [column for column in columns if fold(column) == wanted]
    return spellings[0] if len(spellings) == 1 else None


def column_named(name: Hashable, columns: Iterable[Hashable], origin: str) -> Hashable:
    """Return the column that `name` means, or refuse with the columns that there are."""
    columns = list(columns)
    found = matching(name, columns)
    if found is None:
        raise InvalidValue(f"{origin} has no column {name!r}. Its columns are {listed(columns)}.")
    return found


def shown(value: object) -> str:
    """Quote a cell's value for a message, cut to a line."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def cell_id(name: str, row: object, column: Hashable | None) -> str:
    """Name a cell, as in `prices[A-1].price`, or with no column its row."""
    return joined(name, cell_path(row, column))
