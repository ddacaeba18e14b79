"""What undo and redo would do next. It is read off a lane's commits, so it survives a restart."""

from __future__ import annotations

from .commits import DEFINE, REDO, STEPS, UNDO, History, Lane


class Steps:
    def __init__(self) -> None:
        self.done: list[int] = []
        """The commits that undo would revert, last first: actions, and redos of them."""
        self.undone: list[int] = []
        """The undo commits that redo would revert."""
        self._read = 0

    def catch_up(self, history: History, lane: Lane) -> Steps:
        for number in lane.commits[self._read :]:
            commit = history.commits[number]
            if commit.kind in STEPS and not history.is_repeat(number):
                self.done.append(number)
                self.undone.clear()
            elif commit.kind == UNDO:
                while self.done and self.done[-1] >= (commit.source or 0):
                    self.done.pop()
                self.undone.append(number)
            elif commit.kind == REDO and self.undone:
                self.undone.pop()
                self.done.append(number)
            elif commit.kind == DEFINE and (spent := commit.source) is not None and spent in self.done:
                self.done.remove(spent)  # the cell whose deletion it was has come back
            self._read += 1
        return self

    def last(self, history: History, under_way: str | None) -> list[int]:
        """The commits of the last step. Within the action `under_way`, each commit is a step."""
        if not self.done:
            return []
        token = history.commits[self.done[-1]].step
        first = len(self.done) - 1
        if token is not None and token != under_way:
            while first and history.commits[self.done[first - 1]].step == token:
                first -= 1
        return self.done[first:]
