"""Hears what has become of the notebook's cells, from pages and from runs, and has the workbenches follow."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from traceback import walk_stack
from typing import Any
from uuid import uuid4

from ..engine.core import action
from ..history.calls import cell_statements
from ..history.commits import DEFINE, DELETE
from .cell_declarations import Outcome
from .pages import Listing, Pages
from .present_cells import CellRun, PresentCells, Statement
from .statements import checksums

Follower = Callable[[list[Statement], str, Outcome], None]
"""Brings one workbench in line with the statements that moved, in a write of some kind."""


class Reconciler:
    def __init__(self, shell: Any, followers: Callable[[], Iterable[Follower]]) -> None:
        self._as_python = shell.transform_cell
        self.present = PresentCells(self._as_python)
        self.pages = Pages()
        self.run: CellRun | None = None
        """The latest run, unless the front end does not tell cells apart."""
        self._shell = shell
        self._followers = followers
        self._cleanups: dict[Statement, list[Callable[[], None]]] = {}

    def statement(self) -> Statement | None:
        """The statement of the running cell that the calling code was reached from."""
        return self.present.statement(self.run, self._line()) if self.run else None

    def calling(self) -> str:
        return checksums(self._as_python, self.run.source).get(self._line(), "") if self.run else ""

    def took_over(self, statement: str, cell: str) -> bool:
        def is_in(source: str) -> bool:
            return statement in checksums(self._as_python, source).values()

        return bool(self.run and is_in(self.run.source)) and not is_in(self.present.sources.get(cell, ""))

    def _line(self) -> int:
        namespace = self._shell.user_global_ns
        lines = [line for frame, line in walk_stack(sys._getframe()) if frame.f_globals is namespace]
        return lines[-1] if lines else 0

    def on_rerun(self, cleanup: Callable[[], None]) -> None:
        """Call `cleanup` when the calling statement's cell runs again, or any does after it has gone."""
        if statement := self.statement():
            self._cleanups.setdefault(statement, []).append(cleanup)

    def take_listing(self, page: object, listing: Listing) -> Outcome:
        self.present.update(self.pages.changes(page, listing))
        return self._follow_deletions()

    def begin(self, cell: str | None, source: str, deleted: Iterable[str] = ()) -> None:
        """A cell is about to run. `deleted` is all that a page without the extension tells of the others."""
        self.run = CellRun(cell, source) if cell else None
        cell_statements.set(self)
        gone = dict.fromkeys(id for id in deleted if id != cell)
        self.present.update({**gone, cell: source} if cell else gone)
        # Not before now, so that a cell which is cut and pasted keeps its widgets and live outputs.
        for statement in [s for s in self._cleanups if s.cell == cell or not self.present.stands(s)]:
            for cleanup in self._cleanups.pop(statement):
                cleanup()
        if gone:
            _announce(self._follow_deletions(), " with a deleted cell. Undo takes that back.")

    def end(self, succeeded: bool) -> None:
        if succeeded and self.run is not None:
            if not self.pages.open:
                self.present.infer_origin(self.run)
            self.present.complete(self.run)
        _announce(self._follow(DEFINE), ", which this cell no longer defines.")

    def _follow_deletions(self) -> Outcome:
        token = action.set(uuid4().hex)  # one undo step, and no part of a cell that happens to be running
        try:
            return self._follow(DELETE)
        finally:
            action.reset(token)

    def _follow(self, kind: str) -> Outcome:
        outcome = Outcome()
        if moved := self.present.take_moved():
            with ExitStack() as all_of_them:  # one that refuses the change does not hold up the others
                for follow in self._followers():
                    all_of_them.callback(follow, moved, kind, outcome)
        return outcome


def _announce(outcome: Outcome, why: str) -> None:
    if outcome.removed:
        print(f"Removed {_listed(outcome.removed)}{why}")
    if outcome.reverted:
        print(f"Went back to an earlier cell's {_listed(outcome.reverted)}.")
    for warning in outcome.warnings:
        print(warning, file=sys.stderr)


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
    return ", ".join(map(repr, names[:5])) + more
