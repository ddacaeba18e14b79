"""Tells which row of one version of a table is which row of another, through edits of keys and deletions."""

from typing import Any

import numpy as np

from ..frames.frame_diff import comparable
from ..frames.frame_merge import rows_moved
from ..frames.patch import Patch, composed
from ..frames.row_keys import Key, Positions, goes_by_position, ids_at, positions_in
from ..frames.spellings import written_like
from .descent import renamed_rows
from .version import Version


def first_keys(version: Version, since: Version | None, like: Version, key: Key) -> dict[Any, Any]:
    """Map each key that was edited to the one that its row first had. Both are written as in `like`."""
    former = version.descent(since).former_keys(like.peek(), key) if key else {}
    if not former:
        return {}
    frame = written_like(like.peek(), version.peek(), key)
    return dict(zip(ids_at(frame, key, list(former)), (olds[0] for olds in former.values()), strict=True))


def new_keys(before: Version, after: Version, key: Key) -> dict[Any, Any]:
    """Map keys in `before` to those that their rows have in `after`, which may also be the earlier one."""
    shared = _common_ancestor(before, after)
    back = first_keys(before, shared, after, key)
    forth = {first: now for now, first in first_keys(after, shared, after, key).items()}
    found = {first: now for first, now in forth.items() if first not in back.values()}
    return found | {then: forth.get(first, first) for then, first in back.items()}


def keeps_numbers(before: Version, after: Version) -> bool:
    """Tell whether row n of one numbered table is row n of the other, wherever both have one."""
    patches = patches_between(before, after)
    if patches is not None and all(map(_leaves_rows_in_place, patches)):
        return True
    is_refilled = patches and any(one.dropped for one in patches) and any(one.added for one in patches)
    return not is_refilled and not rows_moved(before.peek(), after.peek())


def patches_between(one: Version, other: Version) -> list[Patch] | None:
    """Return the patches from the common ancestor to each version, if they have one."""
    shared = _common_ancestor(one, other)
    return None if shared is None else [*one.descent(shared).patches, *other.descent(shared).patches]


def places_in(after: Version, before: Version) -> Positions | None:
    """Return where each row of `before` is in the table that was made of it, or -1. None if nothing tells."""
    key, new = after.schema.key, after.peek()
    old = written_like(new, before.peek(), key)
    if not comparable(key, old, new):
        return None
    descends = _common_ancestor(before, after) is before
    if goes_by_position(old, key) and goes_by_position(new, key):
        patch = composed(after.descent(before).patches) if descends else Patch()
        if not patch.dropped and not keeps_numbers(before, after):
            return None
        places = patch.places(len(old))
        return np.where(places < len(new), places, -1)
    places = positions_in(new, old, key)
    for was, now in renamed_rows(old, new, after.descent(before).former_keys(new, key), key).items():
        places[was] = now
    return places


def _leaves_rows_in_place(patch: Patch) -> bool:
    """A patch of several rows may stem from a sorted frame."""
    return not patch.dropped and len({row for row, _, _ in patch.cells}) - len(patch.added) <= 1


def _common_ancestor(one: Version, other: Version) -> Version | None:
    known = set(one.line())
    return next((version for version in other.line() if version in known), None)
