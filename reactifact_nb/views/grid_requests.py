"""The kernel's side of the grid: a few rows at a time, and edits by their place on the screen."""

from __future__ import annotations

from collections.abc import Callable, Container
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any
from weakref import WeakKeyDictionary

from pydantic import BaseModel, Field, NonNegativeInt

from ..engine.core import rule_at
from ..errors import DefinitionError, InvalidValue, brief
from ..history.snapshots import fact
from ..query import lookups
from .boxes import refusal_of
from .cell_list import part_flags
from .grid_cells import annotate, column_units
from .requests import handler
from .session import Session

if TYPE_CHECKING:
    from ..tables import Table, TableConflict
    from ..tables.editing.editor import Editor
    from ..tables.frames.patch import Patch
    from ..tables.grid.window import Window

MOST_ROWS = 500
MOST_CONFLICTS = 20
Text = Annotated[str, Field(max_length=20_000_000)]

_windows: WeakKeyDictionary[Session, dict[str, Window]] = WeakKeyDictionary()


class Area(BaseModel):
    """The selected cells, both ends included."""

    top: NonNegativeInt
    left: NonNegativeInt
    bottom: NonNegativeInt
    right: NonNegativeInt

    @property
    def rows(self) -> range:
        return range(self.top, self.bottom + 1)

    @property
    def columns(self) -> range:
        return range(self.left, self.right + 1)


@handler("grid.rows")
def rows(
    session: Session,
    name: str,
    start: NonNegativeInt,
    stop: NonNegativeInt,
    search: Annotated[str, Field(max_length=1_000)] = "",
    sort: NonNegativeInt | None = None,
    descending: bool = False,
) -> dict[str, Any]:
    import pandas as pd

    from ..tables.grid.window import Window

    with session.looking():
        past = session.past
        artifact = lookups.artifact(session.engine, name) if past is None else past.artifact(name)
        refusal = refusal_of(session.engine, session.state.get, name)
        lookup = session.state.get
        stored, flag = fact(lookup, name), part_flags(session.engine, lookup, name)
    data = artifact.data
    frame = data if isinstance(data, pd.DataFrame) else pd.DataFrame()
    window = _windows.setdefault(session, {}).setdefault(name, Window())
    window.units = column_units(rule_at(lookup, name), stored) if frame is data else {}
    window.show(frame, artifact.version, search, sort, descending)
    table = None
    if past is None:
        with suppress(DefinitionError):  # it is no table input, so it is only shown
            table = _handle(session, name)
    conflicts = table.conflicts if table else []
    outdated = (
        "" if artifact.status == "fresh" else f"These rows are not current: {name} is {artifact.status}."
    )
    behind = f"These are the last good rows. {refusal}" if refusal else ""
    stop = min(stop, start + MOST_ROWS)
    page = window.page(frame, start, stop, table.key if table else ())
    shown = dict(zip(window.positions(range(start, stop)), page["rows"], strict=True))
    annotate(shown, name, stored, window.units, flag)
    return page | {
        "editable": table is not None,
        "source": table.path.name if table and table.path else "",
        "conflicts": [_described(conflict, frame.columns) for conflict in conflicts[:MOST_CONFLICTS]],
        "totalConflicts": len(conflicts),
        "notice": outdated or window.problem or behind,
    }


@handler("grid.fill", writes=True)
def fill(session: Session, name: str, layout: int, area: Area, text: Text) -> None:
    _edit(session, name, layout, lambda window, editor: window.filling(editor, area.rows, area.columns, text))


@handler("grid.paste", writes=True)
def paste(session: Session, name: str, layout: int, area: Area, text: Text) -> None:
    _edit(session, name, layout, lambda window, editor: window.pasting(editor, area.rows, area.columns, text))


@handler("grid.add", writes=True)
def add(session: Session, name: str, layout: int, label: Text, texts: list[Text]) -> None:
    _edit(session, name, layout, lambda window, editor: window.adding(editor, label, texts))


@handler("grid.delete", writes=True)
def delete(session: Session, name: str, layout: int, area: Area) -> None:
    _edit(session, name, layout, lambda window, editor: editor.patch(dropped=window.positions(area.rows)))


@handler("grid.resolve", writes=True)
def resolve(session: Session, name: str, layout: int, id: str, mine: bool) -> None:
    _handle(session, name).resolve("edit" if mine else "source", id)


def _edit(session: Session, name: str, layout: int, make: Callable[[Window, Editor], Patch]) -> None:
    table, window = _handle(session, name), _windows.get(session, {}).get(name)
    with session.engine.reading() as engine:
        if window is None or (window.layout, window.version) != (layout, engine.state[name].version):
            raise InvalidValue("The table changed in the meantime, so that edit was not made. Try again.")
        patch = table.change(lambda editor: make(window, editor))
        window.follow(patch, engine.state[name].version)


def _handle(session: Session, name: str) -> Table:
    from ..tables import Table

    return Table(session.engine, name)


def _described(conflict: TableConflict, columns: Container[Any]) -> dict[str, Any]:
    if conflict.column is not None:
        edit = f"your {brief(conflict.edit)}"
    else:
        edit = "your deletion" if conflict.edit is None else "your row"
    return {
        "id": conflict.id,
        "text": f"{conflict.id}: {edit} was set aside, because {conflict.reason}.",
        "restorable": conflict.column is None or conflict.column in columns,
    }
