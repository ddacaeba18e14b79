"""Follows rows through edits of their key, which would else look like a deletion and a new row."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from reactifact_nb.tables.aligning import written_like
from reactifact_nb.tables.compare import Positions, absent_from, comparable, positions_in
from reactifact_nb.tables.keys import Key, is_numbered, row_ids
from reactifact_nb.tables.patch import Patch


class Descent(NamedTuple):
    """An earlier state of a table, and the patch that leads from there. In a patch, a row keeps its place."""

    first: pd.DataFrame
    patch: Patch

    def touches(self, key: Key) -> bool:
        """Tell whether the key of any of the first rows was edited."""
        places, length = {at for at, name in enumerate(self.first) if name in key}, len(self.first)
        return any(at in places and row < length for row, at, _ in self.patch.cells)

    def renamed(self, base: pd.DataFrame, in_base: Positions, key: Key) -> dict[int, int]:
        """Pair rows that have gone from `base` with new ones, given where each row is in `base`, or -1."""
        gone, fresh = absent_from(in_base, base), np.flatnonzero(in_base < 0)
        first = written_like(base, self.first, key)
        if not (len(gone) and len(fresh) and comparable(key, first)):
            return {}
        origins = np.delete(np.arange(len(first) + len(self.patch.added)), list(self.patch.dropped))[fresh]
        was_there = origins < len(first)
        among_gone = positions_in(base.take(gone), first.take(origins[was_there]), key)
        return {gone[at]: row for at, row in zip(among_gone, fresh[was_there], strict=True) if at >= 0}


class Rekeyed:
    """The three frames of a merge, labelled by the keys in `base`. A key is then a cell like any other."""

    def __init__(self, frames: list[pd.DataFrame], descents: list[Descent], key: Key) -> None:
        base, *sides = frames
        self._base, self._sides, self._key = base, sides, key
        pairs = [
            descent.renamed(base, positions_in(base, side, key), key)
            for descent, side in zip(descents, sides, strict=True)
        ]
        # Where the other side added the new key, the two have one row, and not two.
        added = [self._ids(side, found) for side, found in zip(sides, pairs, strict=True)]
        self.frames = [base.set_axis(self._ids(base, {}))]
        for side, found, others in zip(sides, pairs, reversed(added), strict=True):
            taken = self._ids(side.take(list(found.values())), {}).isin(others)
            kept = {old: new for (old, new), both in zip(found.items(), taken, strict=True) if not both}
            self.frames.append(side.set_axis(self._ids(side, kept)))

    def restored(self, merged: pd.DataFrame) -> tuple[pd.DataFrame, dict[int, int]]:
        """Give the rows their own labels back, and pair the renamed ones with their places in `base`."""
        base, ours, theirs = self.frames
        in_base = base.index.get_indexer(merged.index)
        renamed = np.flatnonzero((in_base >= 0) & (in_base != positions_in(self._base, merged, self._key)))
        if is_numbered(self._sides[0]):
            frame = merged.reset_index(drop=True)
        else:
            in_ours, in_theirs = (side.index.get_indexer(merged.index) for side in (ours, theirs))
            labels = self._sides[0].index.append(self._sides[1].index)
            frame = merged.set_axis(labels.take(np.where(in_ours < 0, len(ours) + in_theirs, in_ours)))
        return frame, dict(zip(in_base[renamed].tolist(), renamed.tolist(), strict=True))

    def _ids(self, side: pd.DataFrame, pairs: dict[int, int]) -> pd.Index:
        order = np.arange(len(side))
        order[list(pairs.values())] = len(side) + np.arange(len(pairs))
        keys = pd.concat([side[list(self._key)], self._base[list(self._key)].take(list(pairs))])
        ids = row_ids(keys.take(order), self._key)
        return ids.set_names([f"former {name}" for name in self._key])
