"""Lets a view's Undo reach what the view did to a branch that is not on show, such as a reset in Compare."""

from __future__ import annotations

from collections.abc import Callable

from ..engine.core import Engine
from ..history.undo_steps import Steps


class Detours:
    def __init__(self) -> None:
        self._commits: set[int] = set()

    def note(self, shown: Engine, since: int) -> bool:
        """Take in what a request has committed elsewhere, from the number `since` on, and say if it has."""
        made = enumerate(shown.history.commits.since(since), since)
        # A commit with a step is that of a cell which is running meanwhile.
        elsewhere = [
            number for number, commit in made if commit.lane != shown.lane.id and commit.step is None
        ]
        self._commits.update(elsewhere)
        return bool(elsewhere)

    def to_undo(self, shown: Engine) -> Engine:
        return self._latest(shown, lambda steps: steps.done)

    def to_redo(self, shown: Engine) -> Engine:
        return self._latest(shown, lambda steps: steps.undone)

    def _latest(self, shown: Engine, stack: Callable[[Steps], list[int]]) -> Engine:
        """The branch with the newest step: the one on show, or one whose last step was made from here."""
        if not self._commits:
            return shown

        def top(engine: Engine) -> int:
            return max(stack(engine.steps.catch_up(engine.history, engine.lane))[-1:], default=-1)

        visited = [engine for engine in shown.project.engines.values() if top(engine) in self._commits]
        return max([shown, *visited], key=top)
