"""One version of a table: a whole frame, or a patch on an earlier version."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...history.merge import MISSING, Divisible, Resolver
from ...values.cell_values import plain
from ...values.equality import same
from ...values.sealed import Sealed, Stored, isolate, peeked, same_stored
from ..editing.editor import Editor
from ..editing.row_type import RowType
from ..frames.column_names import cell_id
from ..frames.frame_diff import CellChange, cell, cell_changes, comparable, differs, held_at
from ..frames.frame_merge import UNMATCHED, Misfit, merge_cells
from ..frames.patch import Patch, composed, patched
from ..frames.row_keys import Key, RowFinder
from ..frames.spellings import with_uniform_keys, written_like
from .descent import Descent
from .version_merge import Rekeyed, as_known_to, decided_merge

_KEPT_FRAMES = 16  # of the versions of one whole frame; the others are rebuilt when they are read
_MOST_LISTED_CHANGES = 20_000
_CELLS_PER_PATCHED_CELL = 100  # a cell in a patch weighs as much as dozens in a frame


class Schema(NamedTuple):
    """What a version is known to satisfy."""

    key: Key = ()
    row_digest: str = ""


class Version(Divisible):
    """A table at one moment. `source` is the declared version from which it was edited."""

    stored_as = "table"
    _finder: RowFinder | None = None
    _classes, _code = frozenset(), (pd.DataFrame,)

    def __init__(
        self,
        content: pd.DataFrame | Sealed,
        schema: Schema,
        source: Version | None = None,
        parent: Version | None = None,
    ) -> None:
        super().__init__(None)
        self.content = content if isinstance(content, Sealed) else Sealed(content)
        """The frame or, with a `parent`, the patch. One from a file is decoded when it is first needed."""
        self.schema, self._source, self.parent = schema, source, parent
        self._built: deque[Version] = deque() if parent is None else parent._built

    def parts(self) -> dict[str, Any]:
        return {
            "content": self.content,
            "parent": self.parent,
            "schema": tuple(self.schema),
            "source": self._source,
        }

    @classmethod
    def from_parts(cls, schema: tuple[Key, str], **others: Any) -> Version:
        return cls(schema=Schema(*schema), **others)

    @property
    def patch(self) -> Patch:
        return Patch() if self.parent is None else Patch(*self.content.peek())

    @property
    def dropped(self) -> bool:  # type: ignore[override]
        """Whether cells from a file are of a class that is not defined yet."""
        return self.content.dropped or self.source.content.dropped

    @property
    def row_key(self) -> Key:  # type: ignore[override]
        return self.schema.key

    @property
    def source(self) -> Version:
        return self._source or self

    @property
    def edits_key(self) -> bool:
        """Whether this version's own patch gives a row another key."""
        return any(self.peek().columns[at] in self.schema.key for at in self.patch.by_column())

    def peek(self) -> pd.DataFrame:
        frame: pd.DataFrame | None = self.content.peek() if self.parent is None else self._value
        if frame is None:
            kept = next(one for one in self.line() if one.parent is None or one._value is not None)
            first, patches = self.descent(kept)
            frame = self._value = patched(first, composed(patches))
            self._keep()
        return frame

    def line(self) -> Iterator[Version]:
        """Yield this version and those that it is a patch of, back to a whole frame."""
        version: Version | None = self
        while version is not None:
            yield version
            version = version.parent

    def descent(self, ancestor: Version | None) -> Descent:
        """Return the patches since `ancestor` or, if this version is no patch of it, since a whole frame."""
        patches, first = [], self
        while first.parent is not None and first is not ancestor:
            patches.append(first.patch)
            first = first.parent
        return Descent(first.peek(), patches[::-1])

    def editor(self, name: str, row_type: RowType | None) -> Editor:
        """Return what checks edits of this version."""
        frame, key = self.peek(), self.schema.key
        if self._finder is None or self._finder.key != key:
            self._finder = RowFinder(frame, key)
        return Editor(name, frame, key, row_type, self._finder)

    @cached_property
    def shape(self) -> tuple[int, int]:
        """Rows and columns, which a list of versions can show without rebuilding each."""
        return self.peek().shape

    def edited(self, patch: Patch, source: Version | None = None) -> Version:
        """Return the version that a patch makes of this one."""
        child = Version(Sealed(tuple(patch)), self.schema, source or self.source, self)
        child._value = frame = patched(self.peek(), patch)
        child.shape = frame.shape
        if not (patch.dtypes or patch.added or patch.dropped or child.edits_key):
            child._finder = self._finder
        child._keep()
        child._copy = self._copy
        # An edit reads the version before it, to tell what changed, but none older.
        if self.parent is not None:
            self.parent._release()
        return child

    def followed_by(
        self, frame: pd.DataFrame, schema: Schema, source: Version, merged: bool = False
    ) -> Version:
        """Return a version for someone else's frame that shares what it can with this one.

        In a `merged` frame another key is another row. A patch would say that it is the same one.
        """
        own = self.peek()
        if not (own.columns.is_unique and own.columns.identical(frame.columns) and len(own) == len(frame)):
            return Version(isolate(frame), schema, source)
        changed = [at for at, name in enumerate(own.columns) if not same(own[name], frame[name])]
        has_other_rows = merged and any(own.columns[at] in schema.key for at in changed)
        if not has_other_rows and (patch := _small_patch(own, frame, changed)) is not None:
            child = self.edited(patch, source)
            if same(child.peek(), frame):  # a patch keeps no labels, and no finer points such as -0.0
                child.schema = schema
                return child
        whole = isolate(frame)
        for at in set(range(own.shape[1])).difference(changed):
            whole.isetitem(at, own[own.columns[at]])
        return Version(whole, schema, source)

    def renamed_from(self, places: list[int], former: pd.DataFrame) -> Version:
        """Return the same table, with a patch that says which rows those at `places` once were."""
        frame, key = self.peek(), list(self.schema.key)
        if not places or not former[key].dtypes.equals(frame[key].dtypes):
            return self
        names: list[Hashable] = list(frame.columns)
        cells = [(place, names.index(name), at, name) for name in key for at, place in enumerate(places)]
        back, forth = (
            Patch(cells=tuple((place, column, cell(keys, at, name)) for place, column, at, name in cells))
            for keys in (former, frame.take(places))
        )
        return Version(patched(frame, back), self.schema, self.source).edited(forth)

    def same(self, other: Sealed) -> bool:
        for child, parent in ((self, other), (other, self)):
            if isinstance(child, Version) and child.parent is parent:
                return not any(child.patch)
        return super().same(other)

    def renew(self, equal: Sealed) -> None:
        if isinstance(equal, Version):
            self.schema = equal.schema
            self._source = None if equal.source is self else equal.source

    def differences(self, name: str, after: Sealed) -> list[tuple[str, Any, Any]] | None:
        key = after.schema.key if isinstance(after, Version) else self.schema.key
        if not (changes := self._listed_changes(after.peek(), key)):
            return None
        return [(cell_id(name, row, column), isolate(old), isolate(new)) for row, column, old, new in changes]

    def beside(self, name: str, others: list[Stored]) -> dict[str, list[Any]]:
        keys = {one.schema.key for one in (self, *others) if isinstance(one, Version)}
        frames = [peeked(one) for one in (self, *others)]
        if len(keys) > 1:
            return {}
        [key] = keys
        changed = [peeked(other) for other in others if not same_stored(self, other)]
        places = list(dict.fromkeys(one[:2] for frame in changed for one in self._listed_changes(frame, key)))
        if not places:
            return {}
        columns = [
            held_at(frame, key, places) if _has_named_cells(frame, key) else [MISSING] * len(places)
            for frame in frames
        ]
        rows = zip(places, *columns, strict=True)
        return {cell_id(name, *place): values for place, *values in rows}

    def _listed_changes(self, after: Any, key: Key) -> list[CellChange]:
        """Return no changes where the table can only be shown as a whole."""
        if not _has_named_cells(self.peek(), key) or not _has_named_cells(after, key):
            return []
        changes = list(islice(cell_changes(self.peek(), after, key), _MOST_LISTED_CHANGES + 1))
        return changes if len(changes) <= _MOST_LISTED_CHANGES else []

    def merged(self, name: str, base: Sealed, theirs: Sealed, resolver: Resolver) -> Any:
        if not isinstance(base, Version) or not isinstance(theirs, Version):
            return NotImplemented
        try:
            return self._merged(name, base, theirs, resolver)
        except Misfit as reason:
            return resolver.settle(name, base, self, theirs, str(reason))

    def _merged(self, name: str, base: Version, theirs: Version, resolver: Resolver) -> Version:
        key = self.schema.key
        we_respelled = written_like(self.peek(), was := base.peek(), key) is not was
        model = (self if we_respelled else theirs).peek()
        frames = [
            written_like(model, one.peek(), key) for one in (base, self, theirs, base.source, self.source)
        ]
        was, ours, other, old_source, our_source = frames
        if not comparable(key, *frames):
            raise Misfit(UNMATCHED)
        unmoved = same_stored(base.source, self.source)
        if not unmoved and same_stored(self.source, theirs.source):
            # Both sides took the same new file, which is a change of neither.
            was = merge_cells(old_source, our_source, was, key).frame
        former = [side.descent(base).former_keys(was, key) for side in (self, theirs)] if key else []
        rekeyed = None
        if any(former):
            before = base.descent(None).former_keys(was, key)
            former = [as_known_to(frames[0], before, traced, key) for traced in former]
            rekeyed = Rekeyed([was, ours, other], former, key)
        sides, by = (rekeyed.frames, ()) if rekeyed else ([was, ours, other], key)
        frame = decided_merge(name, sides, by, resolver)
        source = theirs.source if unmoved else self.source
        whole = with_uniform_keys(rekeyed.restored(frame) if rekeyed else frame, model, key)
        merged = self.followed_by(whole, Schema(key, "unchecked"), source, merged=True)
        return merged.renamed_from(*rekeyed.earlier_keys(frame)) if rekeyed else merged

    def _keep(self) -> None:
        self._built.append(self)
        if len(self._built) > _KEPT_FRAMES:
            self._built.popleft()._release()

    def _release(self) -> None:
        if self.parent is not None:
            self._value = self._finder = None


def _has_named_cells(value: Any, key: Key) -> bool:
    return isinstance(value, pd.DataFrame) and comparable(key, value)


def _small_patch(before: pd.DataFrame, after: pd.DataFrame, columns: list[int]) -> Patch | None:
    """Return the changed cells of these columns, unless they are many or more than cells changed."""
    cells: list[tuple[int, int, Any]] = []
    for at in columns:
        old, new = before[before.columns[at]], after[after.columns[at]]
        if old.dtype != new.dtype:
            return None
        rows = np.flatnonzero(differs(old, new))
        if len(cells) + len(rows) > before.size // _CELLS_PER_PATCHED_CELL:
            return None
        cells += [(row, at, plain(value)) for row, value in zip(rows.tolist(), new.take(rows), strict=True)]
    return Patch(cells=tuple(cells)) if all(pd.api.types.is_scalar(cell[2]) for cell in cells) else None
