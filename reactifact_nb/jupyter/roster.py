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
class Passage:
    """One statement of one run of a cell."""

    run: CellRun
    statement: str
    text: str
    """The statement as it reads now, if it has been edited and not run."""
    cell: str | None
    """The cell that held it last. None once that cell has run again."""


class CellRun:
    def __init__(self, cell: str, source: str) -> None:
        self.cell, self.source = cell, source
        self.passages: dict[str, Passage] = {}


class Roster:
    def __init__(self, as_python: AsPython) -> None:
        self.sources: dict[str, str] = {}
        """The text of each code cell that has run or that a page has listed, until it goes."""
        self._as_python = as_python
        self._held: defaultdict[str | None, dict[Passage, None]] = defaultdict(dict)
        self._completed: dict[str, CellRun] = {}
        """Each cell's last run that raised nothing."""
        self._moved: dict[Passage, None] = {}

    def passage(self, run: CellRun, line: int) -> Passage:
        """The statement at a line of a cell that is running."""
        statement = statements(self._as_python, run.source).get(line) or run.source.strip()
        if statement not in run.passages:
            run.passages[statement] = passage = Passage(run, statement, statement, run.cell)
            self._move(passage, run.cell)
        return run.passages[statement]

    def stands(self, passage: Passage | None) -> bool:
        """Whether a cell holds it. None is for code outside any cell, such as a widget's callback."""
        return passage is None or passage.cell in self.sources

    def is_over(self, passage: Passage | None) -> bool:
        """Whether a later run of its own cell has replaced it for good."""
        return passage is not None and passage not in self._held[passage.cell]

    def _held_by(self, cell: str) -> list[Passage]:
        return list(self._held.get(cell, ())) if cell in self.sources else []

    def take_moved(self) -> list[Passage]:
        """The passages that came, went or changed cells since the last call."""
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
        for passage in unsettled:
            # A copy that has not run takes over from a deleted cell, but not from one that was edited.
            self._follow(passage, written if self.stands(passage) else chain(written, cells))
        for passage in homeless:
            self._follow(passage, written)

    def _follow(self, passage: Passage, candidates: Iterable[str]) -> None:
        """Find the cell that holds a passage now. Its own cell keeps one that was only edited."""
        likely_first = chain([passage.cell, passage.run.cell], candidates)
        heir = next((id for id in likely_first if id and self._can_hold(id, passage)), None)
        if heir is None and passage.cell is not None and self.stands(passage):
            passage.text = nearest(self._as_python, self.sources[passage.cell], passage.text)
        self._move(passage, heir or passage.cell)

    def _can_hold(self, cell: str, passage: Passage) -> bool:
        """A cell that has itself run the same statement has a passage of its own for it."""
        if not holds(self.sources.get(cell, ""), passage.text):
            return False
        last = self._completed.get(cell)
        is_its_own = cell == passage.cell or last is passage.run
        return is_its_own or last is None or not holds(last.source, passage.statement)

    def _move(self, passage: Passage, cell: str | None) -> None:
        self._held[passage.cell].pop(passage, None)
        passage.cell = cell
        self._held[cell][passage] = self._moved[passage] = None

    def complete(self, run: CellRun) -> None:
        """A run that raised nothing replaces all that its cell held.

        What the cell had taken over from another still waits for that one, which an undo may bring back.
        """
        self._completed[run.cell] = run
        for passage in [each for each in self._held.get(run.cell, ()) if each.run is not run]:
            passage.text = passage.statement
            self._move(passage, None)
            if passage.run.cell == run.cell:
                del self._held[None][passage]

    def infer_origin(self, run: CellRun) -> None:
        """Where no page lists the cells, tell by a cell's first run whether a split or a merge made it."""
        if run.cell in self._completed or not run.passages:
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
