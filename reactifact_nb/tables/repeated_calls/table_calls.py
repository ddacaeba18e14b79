"""Makes a table's calls safe to run again: each finds the rows that it found the first time."""

from collections import Counter
from collections.abc import Callable, Collection, Container, Hashable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

from ...engine.core import Engine, action
from ...errors import UnknownArtifact
from ...history.authors import author_of
from ...history.calls import Key, entry, is_call, may_have_made
from ...values.cell_values import plain
from ...values.digests import hash_text
from ..editing.editor import Editor
from ..frames.patch import Patch
from ..frames.row_keys import goes_by_position, ids_at
from ..versions.version import Version
from . import format_1_calls as unrecorded
from .row_trail import Place, Step, Trail

Values = Mapping[Hashable, Any]
Effect = Callable[[Editor, Step, Patch], list[int]]

_MOST_ROWS_REMEMBERED = 100
"""An address that covers more rows means those that it covers when the call is made."""


class Call(NamedTuple):
    """What one call asks of one row."""

    key: Key
    row: Place | None
    """What has become of that row since the same was asked before. None if it was not, or that was undone."""


class Repeats:
    """Works out the patch of one call, inside its transaction, and records the rows that it concerns."""

    def __init__(self, engine: Engine, editor: Editor) -> None:
        self._engine, self._editor, self._step = engine, editor, action.get()
        self._version: int = engine.state[editor.name].version or 0
        self._in_cell = author_of(self._step) is not None
        # A script that stores nothing never meets its own edits again.
        self._needs_no_record = bool(editor.key) and not self._in_cell and engine.history.journal is None

    def update_at(self, paths: Collection[str], rows_in: Callable[[Version], dict[int, Values]]) -> Patch:
        """Set what some addresses name. `rows_in` finds that in a version, by position."""
        engine, editor, table = self._engine, self._editor, self._engine.fact(self._editor.name)
        if self._needs_no_record:
            return editor.patch(rows_in(table))
        key, details = self._on_record("at", *paths)
        first = details[0] if details is not None and details[0] in self._trail else None
        try:
            rows = rows_in(table)
        except UnknownArtifact:
            if first is None:
                raise
            table = engine.history.version(editor.name, first).value  # before a label was changed or deleted
            rows = rows_in(table)
        spared = set() if first is None else self._yet_to_be_added(first)
        if len(rows) > _MOST_ROWS_REMEMBERED:
            present = rows_in(engine.fact(editor.name))
            patch = editor.patch({at: values for at, values in present.items() if at not in spared})
        else:
            ids = ids_at(table.peek(), editor.key, list(rows))
            patch = self.update(list(zip(ids, rows.values(), strict=True)), spared)
        if first is None and (any(patch) or self._in_cell):
            self._record({key: 0})
        return patch

    def update(self, rows: Collection[tuple[Any, Values]], spared: Container[int | None] = ()) -> Patch:
        """The positions that are `spared` are set only by a call that has set them before."""
        editor = self._editor
        if self._needs_no_record:
            found = editor.positions([row for row, _ in rows])
            return editor.patch({at: values for at, (_, values) in zip(found, rows, strict=True)})
        changed, new = {}, []
        for row, values in rows:
            asked = ("set", plain(row), _spelled(editor.as_row(values)))
            call = self._recall(partial(unrecorded.updated, row, values), *asked, adds_or_drops=False)
            if call.row is None or (call.row.position is None and self._can_look_up(call.row)):
                new.append((call.key, row, values))
            elif call.row.position is not None:
                changed[call.row.position] = values
        found = editor.positions([row for _, row, _ in new])
        due = [(key, at, values) for at, (key, _, values) in zip(found, new, strict=True) if at not in spared]
        patch = editor.patch(changed | {at: values for _, at, values in due})
        if any(patch) or self._in_cell:  # even if the cells had these values: a later call may move their row
            self._record({key: at for key, at, _ in due})
        return patch

    def add(self, rows: Sequence[Any]) -> Patch:
        editor = self._editor
        added, changed = {}, {}
        for row in rows:
            call = self._recall(partial(unrecorded.added, row), "add", _spelled(editor.as_row(row)))
            if call.row is not None and (call.row.position is not None or self._went_by_call(call.row)):
                continue
            at, values = editor.namesake(row)
            if at is not None and not editor.patch({at: values}).cells:
                continue
            if at is not None and self._is_own(at):
                changed[at] = values  # the call has been rewritten since it added this row
            else:
                added[call.key] = row
                self._record({call.key: len(editor.frame) + len(added) - 1})
        return editor.patch(changed, added.values())

    def delete(self, rows: Sequence[Any], once_had: Callable[[list[Any], Editor], list[Any]]) -> Patch:
        """`once_had` picks out those of some absent rows that are no slip."""
        editor = self._editor
        calls = [(row, self._recall(partial(unrecorded.deleted, row), "delete", plain(row))) for row in rows]
        due = {call.key: row for row, call in calls if call.row is None or self._has_come_back(row)}
        absent = [
            row for row, at in zip(due.values(), editor.find([*due.values()]), strict=True) if at is None
        ]
        gone = once_had(absent, editor) if absent else []
        due = {key: row for key, row in due.items() if row not in gone}
        positions = editor.positions([*due.values()])
        self._record(dict(zip(due, positions, strict=True)))
        return editor.patch(dropped=positions)

    def _yet_to_be_added(self, since: int) -> set[int | None]:
        """Return the present rows that calls yet to come have added since a version."""
        return {
            self._trail.follow(version, at).position
            for commit, version, positions in self._trail.appended_since(since)
            if self._ahead_in(commit)
            for at in positions
        }

    def _is_own(self, position: int) -> bool:
        """Tell whether an earlier run of the calling code added a row."""
        return any(may_have_made(self._step, call) for call in self._ahead_in(self._trail.added_in(position)))

    def _has_come_back(self, row: Any) -> bool:
        """Tell whether a deleted row's key is in use again, other than by a call that is yet to come."""
        [at] = [None] if self._by_position else self._editor.find([row])
        return at is not None and not self._ahead_in(self._trail.added_in(at))

    def _can_look_up(self, gone: Place) -> bool:
        """Tell whether a row's name still means something, after the row that it named has gone."""
        return not (self._by_position or self._ahead_in(gone.commit))

    def _went_by_call(self, gone: Place) -> bool:
        """Tell whether a call that is yet to come deleted a row."""
        return gone.commit is not None and bool(self._ahead_in(gone.commit) or self._may_be_call(gone.commit))

    def _on_record(self, *asked: Any) -> tuple[Key, tuple[Any, ...] | None]:
        engine = self._engine
        call = (self._editor.name, str(engine.lane.id), hash_text(repr(asked)))
        return engine.calls.recall(engine.state.get, call, self._step)

    def _recall(self, effect: Effect, *asked: Any, adds_or_drops: bool = True) -> Call:
        engine, (key, details) = self._engine, self._on_record(*asked)
        if details is None and (details := self._unrecorded(effect)):
            engine.set_fact(key, entry(self._step, *details))
        if details is None or details[0] not in self._trail:
            return Call(key, None)
        made_in = self._trail.commit_after(details[0])
        stands = made_in is not None and (made_in == engine.state[key].commit or self._may_be_call(made_in))
        return Call(key, self._trail.follow(*details) if stands or not adds_or_drops else None)

    def _unrecorded(self, effect: Effect) -> tuple[int, int] | None:
        """Return the version and the row where a call had its effect in format 1, if no other claims it."""
        engine, name = self._engine, self._editor.name
        if self._editor.key or not engine.history.calls_since:
            return None
        edits = self._trail.patches_before(engine.history.calls_since)
        if not (due := [edit for edit in edits if self._may_be_call(edit[1].commit)]):
            return None
        calls = (engine.fact(key) for key in engine.state if is_call(key) and key[1] == name)
        claimed = {call[2:] for call in calls if call}
        rows_claimed = Counter(version for version, _ in claimed)
        for version, step, patch in due:
            if rows_claimed[version] < len(patch.added or patch.dropped or patch.cells):
                for at in effect(self._editor, step, patch):
                    if (version, at) not in claimed:
                        return version, at
        return None

    def _may_be_call(self, commit: int) -> bool:
        """Tell whether the caller may have made a commit in format 1. There, a cell's have an undo step."""
        history = self._engine.history
        if commit >= history.calls_since or history.commits[commit].lane != self._engine.lane.id:
            return False
        return history.commits[commit].step is not None or author_of(self._step) is None

    def _record(self, positions: Mapping[Key, int]) -> None:
        for key, position in positions.items():
            self._engine.set_fact(key, entry(self._step, self._version, position))

    def _ahead_in(self, commit: int | None) -> list[tuple[Any, ...]]:
        """Return the calls that made a commit, and that the code is yet to make again."""
        changes = () if commit is None else self._engine.history.commits[commit].changes
        return [
            record.value
            for record in changes
            if is_call(key := record.key) and self._engine.calls.is_ahead(key, self._step)
        ]

    @cached_property
    def _by_position(self) -> bool:
        return goes_by_position(self._editor.frame, self._editor.key)

    @cached_property
    def _trail(self) -> Trail:
        name, trails = self._editor.name, self._engine.calls.trails
        trail: Trail = trails.setdefault(name, Trail(self._engine.history, name))
        trail.catch_up(self._version)
        return trail


def _spelled(values: Values) -> list[tuple[str, str]]:
    return sorted((repr(name), repr(plain(value))) for name, value in values.items())
