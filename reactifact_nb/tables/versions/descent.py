"""Follows rows through edits of their key, which would else look like a deletion and a new row."""

from collections import defaultdict
from collections.abc import Hashable
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from ..frames.frame_diff import cell, comparable
from ..frames.patch import Patch, unshifted
from ..frames.row_keys import Key, as_id, row_ids
from ..frames.spellings import written_like

FormerKeys: TypeAlias = dict[int, list[Any]]
"""The keys that a row had before its present one, oldest first, by its position."""


class Descent(NamedTuple):
    """An earlier state of a table, and the patches that lead from there. In those, a row keeps its place."""

    first: pd.DataFrame
    patches: list[Patch]

    def former_keys(self, like: pd.DataFrame, key: Key) -> FormerKeys:
        """Trace the rows whose key was edited. Keys are written as in `like`."""
        first = written_like(like, self.first, key)
        if not key or not comparable(key, first):
            return {}
        names = {at: name for at, name in enumerate(first) if name in key}
        keys: dict[int, list[dict[Hashable, Any]]] = {}
        dropped: list[int] = []
        for patch in unshifted(self.patches):
            edited: defaultdict[int, dict[Hashable, Any]] = defaultdict(dict)
            for row, at, value in patch.cells:
                if at in names:
                    edited[row][names[at]] = value
            for row, new in edited.items():
                if row not in keys and row < len(first):
                    keys[row] = [{name: cell(first, row, name) for name in key}]
                keys[row] = [*keys[row], keys[row][-1] | new] if row in keys else [new]
            dropped += patch.dropped
        place_of = Patch(dropped=tuple(sorted(dropped))).place_of
        return {
            place: [as_id([one[name] for name in key]) for one in had[:-1]]
            for row, had in keys.items()
            if len(had) > 1 and (place := place_of(row)) is not None
        }


def renamed_rows(base: pd.DataFrame, side: pd.DataFrame, former: FormerKeys, key: Key) -> dict[int, int]:
    """Pair rows that have gone from `base` with the new ones of `side` that they became."""
    if not former:
        return {}
    was, now = row_ids(base, key), row_ids(side, key)
    return {
        was.get_loc(old): row  # type: ignore[misc]
        for row, olds in former.items()
        if now[row] not in was
        for old in [one for one in olds if one in was and one not in now][-1:]
    }
