"""The calls that edit a table. Each is one commit, and the grid's edits take the same path."""

from collections.abc import Callable, Hashable, Mapping
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from ..engine.core import RULE, Engine
from ..errors import DefinitionError, InvalidValue, UnknownArtifact
from ..history.commits import EDIT
from ..model.claims import claim_on
from ..model.edits import existing
from ..query.reads import read
from ..values.sealed import isolate
from .conflicts import CONFLICTS, TAKEN, TableConflict
from .editing.editor import Editor
from .frames.column_names import cell_id, column_named
from .frames.patch import Patch
from .frames.row_keys import find_row, goes_by_position
from .repeated_calls.table_calls import Repeats
from .table_input import FrameInput


class Table:
    """A table input on one branch. A row goes by its key or, without one, by its label in the index.

    >>> import pandas as pd
    >>> wb = Workbench()
    >>> prices = wb.table("prices", pd.DataFrame({"sku": ["a", "b"], "price": [1.5, 4.0]}), key="sku")
    >>> prices["a", "price"] = 2.5
    >>> prices.add({"sku": "c", "price": 9})
    >>> prices.delete("b")
    >>> wb["prices"]
      sku  price
    0   a    2.5
    1   c    9.0
    """

    def __init__(self, engine: Engine, name: str) -> None:
        self._engine = engine
        self.name = name
        self._rule()

    def __repr__(self) -> str:
        rows, columns = self.frame.shape
        conflicts = f", {len(self.conflicts):,} in conflict" if self.conflicts else ""
        return f"<Table {self.name!r}: {rows:,} rows × {columns:,} columns{conflicts}>"

    def __getitem__(self, place: tuple[Any, Hashable]) -> Any:
        row, column = _row_and_column(place)
        editor = Editor(self.name, self.frame, self.key)
        [at] = editor.positions([row])
        return editor.cell(at, column_named(column, editor.frame.columns, repr(self.name)))

    def __setitem__(self, place: tuple[Any, Hashable], value: Any) -> None:
        row, column = _row_and_column(place)
        self.change(lambda editor: Repeats(self._engine, editor).update([(row, {column: value})]))

    @property
    def frame(self) -> pd.DataFrame:
        """The table as it is now, as `wb[name]` gives it."""
        frame: pd.DataFrame = read(self._engine, self.name)
        return frame

    @property
    def key(self) -> tuple[Hashable, ...]:
        """The columns that identify a row."""
        return self._rule().key

    @property
    def path(self) -> Path | None:
        """The file that the table follows, if it has one."""
        file = self._rule().file
        return file.path if file else None

    @property
    def sha256(self) -> str | None:
        """The hash of that file's content from which the table stems: after an undo, the earlier one."""
        with self._engine.project.lock:
            rule, engine = self._rule(), self._declarer()
            engine.ready(self.name)
            return rule.sha256_in(engine.state.get)

    @property
    def conflicts(self) -> list[TableConflict]:
        """The edits that a changed source overruled, until they are resolved or made again."""
        self._rule()
        if self._declarer() is not self._engine:
            return []  # a scenario's edits win over the source
        open_ones = (one for one in self._engine.fact((CONFLICTS, self.name)) or () if one[-1] != TAKEN)
        return [TableConflict._make((*isolate(one), cell_id(self.name, *one[:2]))) for one in open_ones]

    def update(self, rows: Mapping[Any, Mapping[Hashable, Any]]) -> None:
        """Set several cells at once, or none: `table.update({"a": {"price": 2, "qty": 5}})`."""
        self.change(lambda editor: Repeats(self._engine, editor).update(rows.items()))

    def add(self, *rows: Mapping[Hashable, Any] | Any) -> None:
        """Append rows, as dicts or models: `table.add({"sku": "c", "price": 9})`.

        A row that is there already, with the same key and values, is left as it is.
        """
        self.change(lambda editor: Repeats(self._engine, editor).add(rows))

    def delete(self, *rows: Any) -> None:
        """Delete rows by key: `table.delete("b", "c")`. One that is deleted already is no error."""
        self.change(lambda editor: Repeats(self._engine, editor).delete(rows, self._deleted))

    def resolve(self, keep: Literal["edit", "source"], *ids: str) -> None:
        """Close these conflicts, or all, by making the edit again or by accepting the source."""
        if keep not in ("edit", "source"):
            raise InvalidValue(f'resolve takes "edit" or "source" first, not {keep!r}.')
        with self._engine.project.lock:
            known = {conflict.id: conflict for conflict in self.conflicts}
            for unknown in set(ids).difference(known):
                raise UnknownArtifact.among(unknown, known, "conflict")
            chosen = [known[id] for id in ids or known]
            if keep == "edit":  # once its key has changed, a row's other conflicts could not find it
                key = self.key
                renamed = {one.row for one in chosen if one.column in key}
                chosen += [
                    one for one in known.values() if one.row in renamed and one.id not in (ids or known)
                ]
            again = [(one.row, one.column, one.edit) for one in chosen if keep == "edit"]
            closed = {(one.row, one.column) for one in chosen}
            self._engine.write(EDIT, self._apply, lambda editor: editor.putting(again), closed)

    def change(self, make: Callable[[Editor], Patch]) -> Patch:
        """Commit the patch that `make` works out from the table, with no other edit in between."""
        patch: Patch = self._engine.write(EDIT, self._apply, make, set())
        return patch

    def _apply(self, engine: Engine, make: Callable[[Editor], Patch], closed: set[tuple[Any, Any]]) -> Patch:
        node = existing(engine, self.name)
        return self._checked(node.rule).edit(engine, node, make, closed)

    def _deleted(self, rows: list[Any], editor: Editor) -> list[Any]:
        """Return those of these rows that the table once had. Any other is a slip."""
        if goes_by_position(editor.frame, editor.key):
            return []
        node = existing(self._engine, self.name)
        version, unknown = self._checked(node.rule).conform(node.value), rows
        earlier = [
            version.source,
            *(one.parent for one in version.line() if one.parent and one.patch.dropped),
        ]
        for one in earlier:
            if unknown and one.schema.key == editor.key:
                unknown = [row for row in unknown if find_row(one.peek(), editor.key, row) is None]
        return [row for row in rows if row not in unknown]

    def _declarer(self) -> Engine:
        """Return this branch or, for a scenario, the one from which it has the table's source."""
        engine = self._engine
        while engine.lane.follows is not None and claim_on(engine, (RULE, self.name)) is None:
            if (parent := engine.upstream) is None:
                break
            engine = parent
        return engine

    def _rule(self) -> FrameInput:
        with self._engine.project.lock:
            self._engine.ready(self.name)
            existing(self._engine, self.name)
            return self._checked(self._engine.fact((RULE, self.name)))

    def _checked(self, rule: object) -> FrameInput:
        if not isinstance(rule, FrameInput):
            raise DefinitionError(
                f"{self.name!r} is not a table input. Declare one with wb.table(name, source)."
            )
        return rule


def _row_and_column(place: Any) -> tuple[Any, Hashable]:
    if not isinstance(place, tuple) or len(place) != 2:
        raise InvalidValue(
            f"A cell goes by its row and its column, as in table[row, 'price'], not by {place!r}."
        )
    return place
