"""The History view: the commit graph, a step a row, and travel along it."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from heapq import heappop, heappush
from typing import Annotated

from pydantic import Field

from ..branches import undo
from ..branches.undo import other_own_code
from ..errors import DefinitionError
from ..history.commits import DEFINE, FOLLOW, INHERIT, MERGE, RESULTS, ROLLBACK, UNDO, Commit, History
from ..query.commit_titles import parents
from ..query.past import Past
from .requests import Json, handler
from .session import Session
from .story import title

COMMITS_A_ROW = 200
"""How many commits are read for each row that was asked for, before giving up on filling them."""


@dataclass
class Row:
    """Commits that are one step to the user: a drag, a run of declarations, an edit with its late results."""

    last: int
    first: int
    actions: list[int]

    def takes(self, history: History, earlier: Commit) -> bool:
        if history.commits[self.first].lane != earlier.lane:
            return False
        if not self.actions:
            return True
        newest = history.commits[self.actions[0]]
        if earlier.kind != newest.kind or earlier.kind in (MERGE, UNDO):
            return False
        return earlier.kind in (DEFINE, FOLLOW, INHERIT) or earlier.step == newest.step is not None


def _parents(history: History, number: int) -> list[int]:
    """A scenario's every catching up would tangle the graph, so only merges show a second parent."""
    return parents(history, number)[: 2 if history.commits[number].kind == MERGE else 1]


def rows_from(history: History, heads: set[int], count: int) -> tuple[list[Row], bool]:
    """The newest rows that lead to `heads`, and whether there are more."""
    rows: list[Row] = []
    children: dict[int, list[Row]] = {head: [] for head in heads}
    pending = sorted(-head for head in heads)
    for _ in range(count * COMMITS_A_ROW):
        if not pending:
            break
        number = -heappop(pending)
        commit, later = history.commits[number], children.pop(number)
        follows = len(later) == 1 and number not in heads and parents(history, later[0].first)[0] == number
        if follows and (later[0].takes(history, commit) or _is_mid_drag(history, later[0], commit)):
            row = later[0]
        elif len(rows) == count:
            return rows, True
        else:
            rows.append(row := Row(number, number, []))
        row.first = number
        if commit.kind != RESULTS:
            row.actions.append(number)
        for parent in _parents(history, number):
            if parent not in children:
                heappush(pending, -parent)
            children.setdefault(parent, []).append(row)
    return rows, bool(pending)


def _is_mid_drag(history: History, row: Row, commit: Commit) -> bool:
    """Whether a commit of late results lies between two edits of one step."""
    if commit.kind != RESULTS or commit.lane != history.commits[row.first].lane:
        return False
    action = next(each for each in history.shown_line(commit.parent) if history.commits[each].kind != RESULTS)
    return row.takes(history, history.commits[action])


@handler("history")
def history(session: Session, count: Annotated[int, Field(ge=1, le=100_000)] = 100) -> Json:
    with session.looking() as boxes:
        log, heads = session.engine.history, defaultdict(list)
        for engine in session.engine.project.engines.values():
            heads[log.original(engine.head)].append(engine.lane.name)
        rows, more = rows_from(log, set(heads), count)
        commits = [
            {
                "id": log.shown(row.last),
                "parents": list(map(log.shown, _parents(log, row.first))),
                "message": title(log, row.actions[::-1] or [row.last], boxes.lookup),
                "time": log.commits[row.last].time,
                "heads": heads.get(row.last, []),
            }
            for row in rows
        ]
        return {"commits": commits, "more": more}


@handler("travel")
def travel(session: Session, commit: int | None) -> None:
    """Show a past commit or, with None, the present."""
    with session.looking():
        session.show(session.engine, None if commit is None else Past(session.engine, commit))


@handler("rollback")
def rollback(session: Session, commit: int) -> None:
    with session.looking():
        name = other_own_code(session.engine, commit)
    if name is not None:
        raise DefinitionError(
            f"Restoring would not give what is shown, because {name!r} has other code there than in "
            f"{session.engine.lane.name!r}. Make a branch from this commit instead."
        )
    session.engine.write(ROLLBACK, undo.rollback, commit)
    session.show(session.engine)
