"""A merge of two frames to its end: each conflict is named, and decided by the user's choices."""

import pandas as pd

from ..history.merge import MISSING, Resolver
from .aligning import in_their_order
from .cell_edits import Editor
from .frame_merge import CellConflict, merge_cells
from .indexed import Indexed
from .keys import Key
from .names import cell_id
from .patch import patched


def settled_merge(name: str, sides: list[pd.DataFrame], key: Key, resolver: Resolver) -> pd.DataFrame | str:
    """Merge the base, our frame and theirs, or say why that can't be done."""
    was, ours, theirs = sides
    frame, conflicts = merge_cells(was, ours, theirs, key)
    if resolver.prefer == "ours":  # a column that we removed stays removed
        conflicts = [one for one in conflicts if one.column is None or one.column in ours.columns]
    shared = {None, *ours.columns.intersection(theirs.columns)}
    if lost := [one.column for one in conflicts if one.column not in shared]:
        return f"the edited column {lost[0]!r} is gone"
    frame = _settled(Editor(name, Indexed.of(frame, key)), conflicts, resolver)
    return in_their_order(frame, was, ours, theirs, key)


def _settled(editor: Editor, conflicts: list[CellConflict], resolver: Resolver) -> pd.DataFrame:
    """Apply the user's decisions to a merged frame, which has our side of each conflict."""
    decided = []
    for row, column, *sides in conflicts:
        base, ours, theirs = (MISSING if column is None and side is None else side for side in sides)
        choice = resolver.settle(cell_id(editor.name, row, column), base, ours, theirs)
        if choice is not ours:
            decided.append((row, column, None if choice is MISSING else choice))
    return patched(editor.frame, editor.putting(decided))
