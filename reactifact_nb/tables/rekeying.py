"""Follows rows through edits of their key, which would else look like a deletion and a new row."""

from bisect import bisect
from collections import defaultdict
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from .aligning import written_like
from .frame_diff import cell, comparable, positions_in
from .keys import Key, is_numbered, row_ids, row_values
from .patch import Patch, unshifted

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
        parts = {at: key.index(name) for at, name in enumerate(first) if name in key}
        keys: dict[int, list[dict[int, Any]]] = {}
        dropped: list[int] = []
        for patch in unshifted(self.patches):
            edited: defaultdict[int, dict[int, Any]] = defaultdict(dict)
            for row, at, value in patch.cells:
                if at in parts:
                    edited[row][parts[at]] = value
            for row, new in edited.items():
                if row not in keys and row < len(first):
                    keys[row] = [{part: cell(first, row, name) for part, name in enumerate(key)}]
                keys[row] = [*keys[row], keys[row][-1] | new] if row in keys else [new]
            dropped += patch.dropped
        dropped.sort()
        return {
            row - bisect(dropped, row): [_as_id(one) for one in keys[row][:-1]]
            for row in keys.keys() - set(dropped)
            if len(keys[row]) > 1
        }


def _as_id(parts: dict[int, Any]) -> Any:
    return parts[0] if len(parts) == 1 else tuple(parts[at] for at in range(len(parts)))


def as_known_to(base: pd.DataFrame, its_own: FormerKeys, former: FormerKeys, key: Key) -> FormerKeys:
    """Replace former keys with what they became in `base`, for rows that two branches renamed differently."""
    ids = row_ids(base, key)
    became = {old: ids[row] for row, olds in its_own.items() for old in olds if old not in ids}
    return {row: [became.get(old, old) for old in olds] for row, olds in former.items()}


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


def reused_key(frames: list[pd.DataFrame], former: list[FormerKeys], key: Key) -> Any:
    """Return a key that one side gave to another row, if the other side's changes could land on either."""
    base, *sides = [frame.set_axis(row_ids(frame, key)) for frame in frames]

    def changed(side: pd.DataFrame, id: Any) -> bool:
        rows = [row_values(one, one.index.get_loc(id)) for one in (base, side) if id in one.index]  # type: ignore[arg-type]
        return id in base.index and (len(rows) < 2 or rows[0] != rows[1])

    for side, other, traced in zip(sides, reversed(sides), former, strict=True):
        for row, olds in traced.items():
            now = side.index[row]
            could_be = [old for old in olds if old != now and old in base.index]
            shared = [id for id in (*could_be, now) if could_be and id in base.index and id in side.index]
            if any(changed(side, id) for id in shared) and any(changed(other, id) for id in (*could_be, now)):
                return shared[0]
    return None


class Rekeyed:
    """The three frames of a merge, labelled by the keys in `base`. A key is then a cell like any other."""

    def __init__(self, frames: list[pd.DataFrame], former: list[FormerKeys], key: Key) -> None:
        base, *sides = frames
        self._base, self._sides, self._key = base, sides, key
        pairs = [renamed_rows(base, side, traced, key) for side, traced in zip(sides, former, strict=True)]
        # Where the other side added the new key, the two have one row, and not two.
        added = [self._ids(side, found) for side, found in zip(sides, pairs, strict=True)]
        self.frames = [base.set_axis(self._ids(base, {}))]
        for side, found, others in zip(sides, pairs, reversed(added), strict=True):
            taken = self._ids(side.take(list(found.values())), {}).isin(others)
            kept = {old: new for (old, new), both in zip(found.items(), taken, strict=True) if not both}
            self.frames.append(side.set_axis(self._ids(side, kept)))

    def restored(self, merged: pd.DataFrame) -> pd.DataFrame:
        """Give the rows their own labels back."""
        if is_numbered(self._sides[0]):
            return merged.reset_index(drop=True)
        _, in_ours, in_theirs = (frame.index.get_indexer(merged.index) for frame in self.frames)
        labels = self._sides[0].index.append(self._sides[1].index)
        return merged.set_axis(labels.take(np.where(in_ours < 0, len(self._sides[0]) + in_theirs, in_ours)))

    def earlier_keys(self, merged: pd.DataFrame) -> tuple[list[int], pd.DataFrame]:
        """Return where the renamed rows are, and those rows as `base` has them."""
        in_base = self.frames[0].index.get_indexer(merged.index)
        places = np.flatnonzero((in_base >= 0) & (in_base != positions_in(self._base, merged, self._key)))
        return places.tolist(), self._base.take(in_base[places])

    def _ids(self, side: pd.DataFrame, pairs: dict[int, int]) -> pd.Index:
        order = np.arange(len(side))
        order[list(pairs.values())] = len(side) + np.arange(len(pairs))
        keys = pd.concat([side[list(self._key)], self._base[list(self._key)].take(list(pairs))])
        ids = row_ids(keys.take(order), self._key)
        return ids.set_names([f"former {name}" for name in self._key])
