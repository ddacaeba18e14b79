"""A scenario's overrides of one table, as its claim holds them. Each edit adds a step to the last."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from typing import Any

from ...errors import InvalidValue
from ...model.claims import Pieces
from ...values.sealed import Sealed, Stored
from ..frames.column_names import cell_id
from ..frames.frame_merge import Misfit
from ..frames.row_keys import Key, goes_by_position, row_ids
from ..versions.ancestry import new_keys
from ..versions.version import Version
from .marks import Change, Listing, Mark, Outline, loses_count, marked
from .overlay import Overlay


class Overrides(Pieces):
    """`own` is the scenario's table after its last edit, and `base` was the parent's then.

    `step` has the marks that were made and those that went since `earlier`, and the outline. Without one,
    as in a file of format 1, the overrides are what tells `own` from `base`.
    """

    stored_as = "table overrides"

    def __init__(
        self, base: Version, own: Version, step: Sealed | None = None, earlier: Overrides | None = None
    ) -> None:
        super().__init__(None)
        self.base, self.own, self._earlier = base, own, earlier
        if step is not None:
            self._step = step

    def parts(self) -> dict[str, Any]:
        return {"base": self.base, "own": self.own, "step": self._step, "earlier": self._earlier}

    @classmethod
    def from_parts(cls, **parts: Any) -> Overrides:
        return cls(**parts)

    @cached_property
    def _step(self) -> Sealed:
        if self.own is self.base:
            return Sealed(((), (), ()))
        base, own, change = self.base.peek(), self.own.peek(), Change.between(self.base, self.own)
        marks = (
            ()
            if change.outline.is_whole
            else marked(frozenset(), change, base, base, own, self.own.schema.key)
        )
        return Sealed((tuple(map(tuple, marks)), (), tuple(change.outline)))

    @property
    def outline(self) -> Outline:
        return Outline(*self._step.peek()[2])

    @cached_property
    def marks(self) -> frozenset[Mark]:
        steps, marks = [], set[Mark]()
        overrides: Overrides | None = self
        while overrides is not None:
            steps.append(overrides._step.peek())
            overrides = overrides._earlier
        for made, gone, _ in reversed(steps):
            marks.difference_update(gone)
            marks.update(map(Mark._make, made))
        return frozenset(marks)

    @cached_property
    def _listing(self) -> Listing:
        return Listing(self.marks)

    @property
    def is_empty(self) -> bool:
        return not self.marks and not any(self.outline)

    def laid_over(self, name: str, parent: Stored, merged: Stored) -> Version:
        if self.outline.is_whole:
            return self.own
        try:
            return self._overlay(parent, merged).version()
        except Misfit as reason:
            raise InvalidValue(
                f"In {name!r}, {reason}. Reset it in the scenario, and edit it again."
            ) from None

    def after(
        self, change: Change, before: Version, own: Version, parent: Version, merged: Stored
    ) -> Overrides:
        """Return the overrides once `change` has made `own` of `before`, which they had made of `parent`."""
        outline, marks = self.outline.then(change.outline, parent.peek().columns), self.marks
        if not outline.is_whole:
            if marks and not self._has_same_rows(parent, before.schema.key):
                marks = self._overlay(parent, merged).marks_in(before)
            frames = parent.peek(), before.peek(), own.peek()
            if not own.schema.key and loses_count(marks, *frames):
                outline = Outline(is_whole=True)
            else:
                marks = marked(marks, change, *frames, own.schema.key)
        if marks == self.marks and outline == self.outline and own is before:
            return self
        return self._then(parent, own, marks, outline)

    def _has_same_rows(self, parent: Version, key: Key) -> bool:
        """Tell whether the marks still hold, as the parent has changed at most cells outside the key."""
        if parent is self.base or key != self.own.schema.key:
            return key == self.own.schema.key
        was, now = self.base.peek(), parent.peek()
        if not key or not was.columns.equals(now.columns):
            return False
        return row_ids(was, key).equals(row_ids(now, key)) and not new_keys(self.base, parent, key)

    def ids(self, name: str) -> set[str]:
        return {id for mark in self._named_marks() for id in _ids(name, mark)}

    def without(self, name: str, ids: Collection[str]) -> Overrides | None:
        gone = {mark for mark in self._named_marks() if any(id in ids for id in _ids(name, mark))}
        rest = self._then(self.base, self.own, self.marks - gone, self.outline)
        return None if rest.is_empty else rest

    def _named_marks(self) -> list[Mark]:
        """A deleted row's number has passed to the next row, so it has no name."""
        if self.outline.is_whole:
            return []
        return [mark for mark in self.marks if mark.column is not None or not self._by_position]

    @property
    def _by_position(self) -> bool:
        return goes_by_position(self.own.peek(), self.own.schema.key)

    def _then(self, base: Version, own: Version, marks: frozenset[Mark], outline: Outline) -> Overrides:
        made, gone = (tuple(map(tuple, some)) for some in (marks - self.marks, self.marks - marks))
        later = Overrides(base, own, Sealed((made, gone, tuple(outline))), self if self.marks else None)
        later.marks = marks
        for cached in ("marks", "_listing"):  # else history would hold all marks for each edit
            vars(self).pop(cached, None)
        return later

    def _overlay(self, parent: Stored, merged: Stored) -> Overlay:
        if not isinstance(parent, Version):
            raise Misfit("the parent no longer has a table")
        if not isinstance(merged, Version) or not self._by_position:
            return Overlay(self._listing, self.outline, self.base, self.own, parent)
        # The parent has taken in the added and deleted rows, so the two number their rows alike.
        cells = [Mark(row, row, column) for _, row, column in self.marks if column is not None]
        return Overlay(Listing(cells), self.outline, merged, self.own, parent)


def _ids(name: str, mark: Mark) -> list[str]:
    """A mark goes by its cell and by its whole row."""
    row = mark.origin if mark.row is None else mark.row
    return [cell_id(name, row, mark.column), cell_id(name, row, None)]
