"""The rule of a table input: what it accepts, and where it came from."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from ..engine.core import RULE, Engine, Node, Rule
from ..errors import InvalidValue, brief, listed
from ..history.calls import is_call
from ..history.commits import DEFINE
from ..history.snapshots import Lookup, fact
from ..model.claims import claim, claim_key, claim_on, followed, merged_value
from ..model.inputs import Input
from ..values.address import joined
from ..values.digests import digest
from ..values.frame_copies import copied, kept, viewed
from ..values.parts import Part, all_assigned
from ..values.sealed import SealedFrame, Stored, isolate, peeked, same_stored
from .conflicts import CONFLICTS
from .editing.editor import Editor
from .editing.row_type import RowType
from .frames.column_names import column_named, shown
from .frames.patch import Patch
from .frames.row_keys import Key, find_row, row_id
from .reading import Loaded, read_table
from .reading.table_file import File
from .repeated_calls.table_calls import Repeats
from .scenarios.marks import Change
from .scenarios.overrides import Overrides
from .versions.version import Schema, Version


class FrameInput(Input):
    """A DataFrame input. It is declared like any other, and keeps its history by cell."""

    stored_as = "frame input"
    always_importable = True  # opening a file imports this folder, so it needs no description to fall back on
    key: Key = ()
    row_type: RowType | None = None
    file: File | None = None
    schema = Schema()
    default: Version

    def __init__(self, name: str, frame: pd.DataFrame | Version, unit: str | None = None) -> None:
        super().__init__(name, frame, pd.DataFrame, unit)

    def check(self, value: Any, replacing: Stored = None) -> Version:
        if isinstance(value, Version) and value.schema == self.schema:
            return value
        frame = peeked(value)
        if not isinstance(frame, pd.DataFrame):
            raise InvalidValue(f"{self.name!r} cannot be {brief(frame)}: it should be a DataFrame")
        frame = self.accepted(Loaded(frame, repr(self.name), frame.index))
        if isinstance(value, Version) and isinstance(replacing, Version):
            # A scenario's table is made anew, but history needs only the step from its last state.
            step = replacing.followed_by(frame, self.schema, value.source, merged=True)
            if step.parent is not None or not value.edits_key:  # a whole frame would forget former keys
                return step
        like = value if isinstance(value, Version) else replacing
        like = like if isinstance(like, Version) else getattr(self, "default", None)
        if isinstance(like, Version):
            return like.followed_by(frame, self.schema, like.source)
        return Version(isolate(frame), self.schema)

    def parts(self) -> dict[str, Any]:
        return {"name": self.name, "default": self.default, "unit": self.unit, "group": self.group}

    @classmethod
    def from_parts(cls, name: str, default: Version, unit: str | None, group: str | None) -> FrameInput:
        rule = cls(name, default, unit)
        rule.group = group
        return rule

    def conform(self, stored: Stored) -> Version:
        return self.check(stored)

    def with_parts(self, stored: Stored, parts: Sequence[Part]) -> Version:
        table = self.conform(stored)
        patch = table.editor(self.name, self.row_type).patch(self._by_row(table, parts))
        return table.edited(patch) if any(patch) else table

    def read_only_copy(self, stored: Stored) -> Version | None:
        frozen = kept(self.conform(stored).peek())
        return Version(SealedFrame(frozen, copied), self.schema) if frozen and frozen.lend is viewed else None

    def edit_of_parts(self, engine: Engine, node: Node, changes: Mapping[str, Any]) -> Callable[[], None]:
        def rows_in(table: Version) -> dict[int, Any]:
            return self._by_row(table, all_assigned(table, changes, self.name))

        def publish() -> None:
            self.edit(engine, node, lambda editor: Repeats(engine, editor).update_at(changes, rows_in))

        return publish

    def _by_row(self, table: Version, parts: Sequence[Part]) -> dict[int, dict[Hashable, Any]]:
        rows: dict[int, dict[Hashable, Any]] = {}
        columns = table.peek().columns.tolist()
        for part in parts:
            (row, column), *inside = part.route
            if inside:
                raise InvalidValue(f"{joined(self.name, part.path)!r} is inside a cell. Set the whole cell.")
            rows.setdefault(row, {})[columns[column]] = part.value
        return rows

    def edit(
        self,
        engine: Engine,
        node: Node,
        make: Callable[[Editor], Patch],
        closed: Collection[tuple[Any, Any]] = (),
    ) -> Patch:
        """Publish the patch that `make` works out. It ends the conflicts of its cells, and those `closed`."""
        if engine.lane.follows is not None and node.hold is not None:
            # An edit would pass off rows that fell behind as fresh.
            raise InvalidValue(f"{self.name!r} can't be edited here. {node.hold.error}")
        current = self.conform(node.value)
        if not (frame := current.peek()).columns.is_unique:
            raise InvalidValue(f"{self.name!r} has columns that share a name, so a cell has no address.")
        editor = current.editor(self.name, self.row_type)
        patch = make(editor)
        if any(patch):
            engine.publish(node, current.edited(patch))
        if engine.lane.follows is not None and (any(patch) or editor.set_cells):
            self.claim_edit(engine, current, Change(patch.places(len(frame)), editor.set_cells))
        elif any(patch):
            claim(engine, self.name)
        if conflicts := engine.fact((CONFLICTS, self.name)):
            cells = ((row, at) for row, at, _ in patch.cells if row < len(frame))
            closed = {*closed} | {(row_id(frame, self.key, row), frame.columns[at]) for row, at in cells}
            left = tuple(conflict for conflict in conflicts if conflict[:2] not in closed)
            if len(left) < len(conflicts):
                engine.set_fact((CONFLICTS, self.name), left or None)
        if all(is_call(record.key) for record in engine.written):
            engine.kind = DEFINE  # there is nothing to undo
        return patch

    def claim_edit(self, engine: Engine, before: Stored, change: Change | None = None) -> None:
        """A scenario claims only what `change` touches, or else what differs from `before`."""
        own, after = claim_on(engine, self.name), engine.fact(self.name)
        upstream = followed(engine)
        parent = None if upstream is None else upstream.fact(self.name)
        if upstream is None or not isinstance(parent, Version) or (own is not None and own.pieces is None):
            return claim(engine, self.name)
        if own is not None and isinstance(own.pieces, Overrides) and isinstance(before, Version):
            overrides = own.pieces
        else:
            overrides, before = Overrides(parent, parent), parent
        change = Change.between(before, after) if change is None else change
        overrides = overrides.after(change, before, after, parent, merged_value(engine, upstream, self.name))
        if overrides.is_empty:
            return engine.set_fact(claim_key(self.name), None)
        return claim(engine, self.name, pieces=overrides)

    def claim_changes(self, engine: Engine, before: Stored) -> None:
        self.claim_edit(engine, before)

    def sha256_in(self, lookup: Lookup) -> str | None:
        """Return the hash of the file from which a state's rows stem. Undo keeps the rule, but not those."""
        version, record = fact(lookup, self.name), lookup((RULE, self.name))
        while record is not None and isinstance(version, Version):
            rule = record.value
            if isinstance(rule, FrameInput) and same_stored(rule.default, version.source):
                return rule.file.sha256 if rule.file else None
            record = record.previous
        return None

    def accepted(self, table: Loaded) -> pd.DataFrame:
        """Return a frame as this input holds it, or refuse it."""
        return table.frame


class TableInput(FrameInput):
    """A table with a key, typed rows or a file. Its edits outlive a change of its source.

    It has code and so no `stored_as`: a reopened file shows it read-only until its cell runs.
    """

    def __init__(
        self,
        name: str,
        source: pd.DataFrame | File,
        row_type: RowType | None,
        key: Key,
        like: Rule | None = None,
    ) -> None:
        """`like` is the declaration that this one replaces, whose rows serve if nothing has changed."""
        self.name, self.row_type, self.key = name, row_type, key
        self.skipped: Mapping[int, str] = {}
        self.schema = Schema(key, digest(row_type.model) if row_type else "")
        content: pd.DataFrame | Version
        if isinstance(source, pd.DataFrame):
            content = source
        elif isinstance(like, TableInput) and like.is_current(source, self.schema):
            self.file, self.skipped, content = like.file, like.skipped, like.default
        else:
            self.file, content = source.read(lambda data: self._parsed(source, data))
        super().__init__(name, content)

    @property
    def source(self) -> str:
        return self._call() + (f"  # last read with SHA-256 {self.file.sha256}" if self.file else "")

    def source_in(self, lookup: Lookup) -> str:
        sha256 = self.sha256_in(lookup)
        return self._call() + (f"  # SHA-256 {sha256}" if sha256 else "")

    def _call(self) -> str:
        options = {} if self.file is None else self.file.options.model_dump(exclude_defaults=True)
        words = [repr(self.name), "a DataFrame" if self.file is None else repr(str(self.file.short_path))]
        words += [f"row={self.row_type.model.__name__}"] if self.row_type else []
        words += [f"key={list(self.key)!r}"] if self.key else []
        words += [f"{option}={value!r}" for option, value in options.items()]
        return f"table({', '.join(words)})"

    def meaning(self) -> Any:
        return (self.schema, self.file, self.group)

    def renew(self, equivalent: Rule) -> None:
        assert isinstance(equivalent, TableInput)
        self.row_type = equivalent.row_type

    def same_default(self, earlier: Input) -> bool:
        """A table's value is never reset: `rebase` has brought its edits over to the new source."""
        return isinstance(peeked(earlier.default), pd.DataFrame)

    def is_current(self, file: File, schema: Schema) -> bool:
        """Tell whether reading `file` would give what this declaration has read."""
        own = self.file
        if own is None or (own.path, own.options, self.schema) != (file.path, file.options, schema):
            return False
        return not own.has_changed()

    def reread(self, file: File) -> TableInput:
        """Return this declaration for the file as it is now, unless `skip` would leave out other rows."""
        successor = TableInput(self.name, file, self.row_type, self.key)
        successor.group = self.group
        for row, label in successor.skipped.items():
            if label and label != self.skipped.get(row):
                raise InvalidValue(
                    f"{file.path.name}, row {row}: skip= would now leave out {shown(label)}, which is "
                    "another row than before. Check skip=, and declare the table again."
                )
        return successor

    def accepted(self, table: Loaded) -> pd.DataFrame:
        if not table.frame.columns.is_unique:
            twin = table.frame.columns[table.frame.columns.duplicated()][0]
            raise InvalidValue(f"{table.origin} has several columns named {twin!r}. Rename one.")
        if self.row_type is not None:
            table = self.row_type.typed(table)
        spelled = {column_named(name, table.frame.columns, table.origin): name for name in self.key}
        if any(found != name for found, name in spelled.items()):
            table = replace(table, frame=table.frame.rename(columns=spelled))
        _check_key(table, self.key)
        return table.frame

    def _parsed(self, file: File, data: Any) -> Version:
        rows = self.row_type
        key = list(map(str, self.key))
        expected = [*key, *(rows.required if rows else ())]
        table = read_table(file.path.name, data, file.options, rows.kinds if rows else None, expected, key)
        self.skipped = table.skipped
        return Version(self.accepted(table), self.schema)


def _check_key(table: Loaded, key: Key) -> None:
    """Refuse a key that leaves a row without a name, or gives two rows the same one."""
    frame = table.frame
    for name in key:
        if (empty := frame[name].isna()).any():
            raise InvalidValue(
                f"{table.place(int(empty.argmax()))}, column {name!r}: the key is empty. "
                "Fill it in, or choose another key=."
            )
    if key and (repeated := frame.duplicated(list(key))).any():
        second = int(repeated.argmax())
        twin = row_id(frame, key, second)
        first = find_row(frame, key, twin) or 0
        raise InvalidValue(
            f"{table.origin}: rows {table.rows[first]} and {table.rows[second]} both have "
            f"{shown(twin)} as {listed(key)}. Correct one, or add a column to key=."
        )
