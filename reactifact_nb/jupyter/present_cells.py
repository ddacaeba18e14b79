"""The notebook's code cells as they are now, and which of them holds each statement that has run.

A cell's id says little: JupyterLab gives a merged cell and the upper half of a split one new ids. So what a
run did is tied to the statement that did it, and lasts for as long as a cell holds that statement.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain

from .statements import AsPython, holds, nearest, statements


@dataclass(eq=False)
class Statement:
    """One statement of one run of a cell."""

    run: CellRun
    as_run: str
    text: str
    """How it reads now, if it has been edited and not run."""
    cell: str | None
    """The cell that held it last. None once that cell has run again."""


class CellRun:
    def __init__(self, cell: str, source: str) -> None:
        self.cell, self.source = cell, source
        self.statements: dict[str, Statement] = {}


class PresentCells:
    def __init__(self, as_python: AsPython) -> None:
        self.sources: dict[str, str] = {}
        """The text of each code cell that has run or that a page has listed, until it goes."""
        self._as_python = as_python
        self._held: defaultdict[str | None, dict[Statement, None]] = defaultdict(dict)
        self._completed: dict[str, CellRun] = {}
        """Each cell's last run that raised nothing."""
        self._moved: dict[Statement, None] = {}

    def statement(self, run: CellRun, line: int) -> Statement:
        """The statement at a line of a cell that is running."""
        text = statements(self._as_python, run.source).get(line) or run.source.strip()
        if text not in run.statements:
            run.statements[text] = Statement(run, text, text, run.cell)
            self._move(run.statements[text], run.cell)
        return run.statements[text]

    def stands(self, statement: Statement | None) -> bool:
        """Whether a cell holds it. None is for code outside any cell, such as a widget's callback."""
        return statement is None or statement.cell in self.sources

    def is_over(self, statement: Statement | None) -> bool:
        """Whether a later run of its own cell has replaced it for good."""
        return statement is not None and statement not in self._held[statement.cell]

    def _held_by(self, cell: str) -> list[Statement]:
        return list(self._held.get(cell, ())) if cell in self.sources else []

    def take_moved(self) -> list[Statement]:
        """The statements that came, went or changed cells since the last call."""
        moved, self._moved = self._moved, {}
        return list(moved)

    def update(self, cells: Mapping[str, str | None]) -> None:
        """Take in the text of these cells. None is for one that is no longer a code cell of the notebook."""
        changed = {id: text for id, text in cells.items() if text != self.sources.get(id)}
        if not changed:
            return
        homeless = [each for id in self._held.keys() - self.sources.keys() for each in self._held[id]]
        unsettled = [each for id in changed for each in self._held_by(id)]
        written = {id: text for id, text in changed.items() if text is not None}
        for id in changed.keys() - written.keys():
            del self.sources[id]
        self.sources |= written
        for statement in unsettled:
            # A copy that has not run takes over from a deleted cell, but not from one that was edited.
            self._follow(statement, written if self.stands(statement) else chain(written, cells))
        for statement in homeless:
            self._follow(statement, written)

    def _follow(self, statement: Statement, candidates: Iterable[str]) -> None:
        """Find the cell that holds a statement now. Its own cell keeps one that was only edited."""
        likely_first = chain([statement.cell, statement.run.cell], candidates)
        heir = next((id for id in likely_first if id and self._can_hold(id, statement)), None)
        if heir is None and statement.cell is not None and self.stands(statement):
            statement.text = nearest(self._as_python, self.sources[statement.cell], statement.text)
        self._move(statement, heir or statement.cell)

    def _can_hold(self, cell: str, statement: Statement) -> bool:
        """A cell that has itself run the same statement keeps that as its own."""
        if not holds(self.sources.get(cell, ""), statement.text):
            return False
        last = self._completed.get(cell)
        is_its_own = cell == statement.cell or last is statement.run
        return is_its_own or last is None or not holds(last.source, statement.as_run)

    def _move(self, statement: Statement, cell: str | None) -> None:
        self._held[statement.cell].pop(statement, None)
        statement.cell = cell
        self._held[cell][statement] = self._moved[statement] = None

    def complete(self, run: CellRun) -> None:
        """A run that raised nothing replaces all that its cell held.

        What the cell had taken over from another still waits for that one, which an undo may bring back.
        """
        self._completed[run.cell] = run
        for statement in [each for each in self._held.get(run.cell, ()) if each.run is not run]:
            statement.text = statement.as_run
            self._move(statement, None)
            if statement.run.cell == run.cell:
                del self._held[None][statement]

    def infer_origin(self, run: CellRun) -> None:
        """Where no page lists the cells, tell by a cell's first run whether a split or a merge made it."""
        if run.cell in self._completed or not run.statements:
            return
        source = run.source.strip()
        others = {id: text.strip() for id, text in self.sources.items() if id != run.cell}
        repeated = {p.text: id for id in others for p in self._held_by(id) if holds(source, p.text)}
        parts = {id: others[id] for id in repeated.values()}
        changes: dict[str, str | None] = {}
        if any(all(holds(text, each) for each in repeated) for text in parts.values()):
            # All that it repeats is from one cell, so unless it is more or less than that, it is a copy.
            for id, text in parts.items():
                if text.startswith(f"{source}\n"):
                    changes[id] = text.removeprefix(source)
                elif text != source and source.replace(text, "").strip() in set(others.values()) - {source}:
                    changes[id] = None
        elif any(holds(source, text) for text in parts.values()):
            changes = dict.fromkeys(parts)
        if changes:
            self.sources.pop(run.cell, None)  # so that it counts as new, and takes over what they lose
            self.update({run.cell: run.source, **changes})
