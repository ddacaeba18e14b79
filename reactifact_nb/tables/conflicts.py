"""Edits that a changed source overruled, and how they stay true while it goes on changing."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, Final, NamedTuple

import pandas as pd

from .frames.column_names import matching
from .frames.frame_diff import cells_differ
from .frames.frame_merge import UNMATCHED
from .frames.row_keys import Key, RowFinder, goes_by_position, row_values
from .frames.spellings import ids_like, written_like

KEYLESS: Final = "without key=, its row can't be found again"
CONFLICTS: Final = "conflicts"  # (CONFLICTS, name): the edits that a table's changed source overruled
TAKEN: Final = "the source dropped the row too"  # no conflict yet, so users are not shown it
RETURNED: Final = "the source dropped the row too, and has it again"


class TableConflict(NamedTuple):
    """An edit that was set aside when the table's source changed. `id` is what `resolve` takes.

    `base` is what the source had, and `source` what it has now. With no `column`, the three values
    are whole rows as dicts, or None where there is no row.

    >>> TableConflict("a", "price", 1.0, 2.0, 3.0, "the source changed the cell too", "prices[a].price").edit
    2.0
    """

    row: Any
    column: Hashable | None
    base: Any
    edit: Any
    source: Any
    reason: str
    id: str = ""  # not stored, since it follows from the row and the column


def reason_for(column: Hashable | None, source: Any, new: pd.DataFrame) -> str:
    """Say what the source did to an edited cell or row."""
    if column is None:
        return "the source no longer has the row" if source is None else "the source changed the row"
    return (
        "the source changed the cell too" if column in new.columns else "the source no longer has the column"
    )


def up_to_date(
    conflicts: Sequence[TableConflict], before: pd.DataFrame, new: pd.DataFrame, key: Key
) -> list[TableConflict]:
    """Restate the conflicts of the table `before` against a new source. Those that it settles go."""
    if not conflicts or not all(name in before for name in key) or goes_by_position(new, key):
        return list(conflicts)
    respelled = written_like(new, before, key)
    in_new, in_before = RowFinder(new, key), RowFinder(before, key)
    found: dict[tuple[Any, Any], TableConflict] = {}
    for old in conflicts:
        if old.reason in (UNMATCHED, KEYLESS):
            found[old[:2]] = old
            continue
        if old.reason == TAKEN and in_before.find(old.row) is not None:
            continue  # the user has added the row again
        one = _written_like(new, old, key)
        if (at := in_new.find(one.row)) is not None:
            found |= {each[:2]: each for each in _against(one, row_values(new, at), new)}
        elif one.column is None:
            if one.reason in (TAKEN, RETURNED):
                found[one[:2]] = one._replace(source=None, reason=TAKEN)
            elif one.edit is not None:
                reason = one.reason if one.base is None else reason_for(None, None, new)
                found[one[:2]] = one._replace(source=None, reason=reason)
        elif (at := in_before.find(old.row)) is not None:
            # The row went, so making the edit again takes all of it.
            row = row_values(respelled, at)
            whole = found.get((one.row, None), TableConflict(one.row, None, row, row, None, ""))
            found[one.row, None] = whole._replace(
                base=whole.base | {one.column: one.base},
                edit=whole.edit | {one.column: one.edit},
                reason=reason_for(None, None, new),
            )
        else:
            found[one[:2]] = one._replace(source=None, reason=reason_for(None, None, new))
    return list(found.values())


def _against(one: TableConflict, row: dict[Hashable, Any], new: pd.DataFrame) -> Iterator[TableConflict]:
    """Restate a conflict whose row the source has. An edited row comes down to its edited cells."""
    if one.column is not None:
        cells = [(one.column, one.base, one.edit)]
    elif one.edit is None:
        yield one._replace(source=row, reason=RETURNED if one.reason == TAKEN else one.reason)
        return
    else:
        was = one.base or {}
        cells = [(name, was.get(name), edit) for name, edit in one.edit.items()]
    for column, base, edit in cells:
        source = row.get(column)
        if not cells_differ(base, edit) or (column in row and not cells_differ(edit, source)):
            continue
        if one.column is not None and column in row and not cells_differ(one.source, source):
            reason = one.reason
        elif column in row and not cells_differ(base, source):
            reason = "the source is back at the value that was edited"
        else:
            reason = reason_for(column, source, new)
        yield TableConflict(one.row, column, base, edit, source, reason)


def _written_like(new: pd.DataFrame, one: TableConflict, key: Key) -> TableConflict:
    keys: dict[Hashable, Any] = {}
    if key:
        [id] = ids_like(new, [one.row], key)
        keys, one = dict(zip(key, id if len(key) > 1 else [id], strict=True)), one._replace(row=id)

    def named(name: Hashable) -> Hashable:
        return matching(name, new.columns) or name

    if one.column is not None:
        return one._replace(column=named(one.column))
    base, edit = (
        row and {named(name): value for name, value in row.items()} | keys for row in (one.base, one.edit)
    )
    return one._replace(base=base, edit=edit)
