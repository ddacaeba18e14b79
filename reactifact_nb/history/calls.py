"""Recognises a call that is made again, as Run All makes each, so that it need not take effect twice.

Such a call leaves a fact, whose key's second part names its *subject*, such as a table. A call on record is
*ahead* until the code has come to it again: since its subject was declared, the workbench was opened, or the
cell that made it began.
"""

from __future__ import annotations

from collections import defaultdict
from contextvars import ContextVar
from itertools import count
from typing import Any, Final, Protocol, TypeGuard

from .authors import Author, author_of
from .snapshots import Lookup, fact

CALL: Final = "call"  # (CALL, subject, lane, what was asked, n): who asked that for the nth time, and details

Key = tuple[str, ...]


class Statements(Protocol):
    """Knows a call by its statement, since splitting or merging a cell changes both its id and its code."""

    def calling(self) -> str:
        """A checksum of the statement that is running, if it is known."""

    def took_over(self, statement: str, cell: str) -> bool:
        """Whether the running cell holds a statement, and that other cell does not."""


cell_statements: ContextVar[Statements | None] = ContextVar("cell_statements", default=None)


class Calls:
    """Which of one branch's calls this kernel has made."""

    def __init__(self) -> None:
        self._made: defaultdict[str, dict[Key, Author | None]] = defaultdict(dict)
        self._statements: dict[Key, str] = {}
        self._reached: defaultdict[str, dict[Key, tuple[str | None, int]]] = defaultdict(dict)
        """Where the last search for each call ended, and in which step. A loop would else be quadratic."""
        self.trails: dict[str, Any] = {}
        """For each table, the means to follow a row that a call named."""

    def start_over(self, subject: str | None = None) -> None:
        for known in (self._made, self._reached):
            if subject is None:
                known.clear()
            else:
                known.pop(subject, None)

    def note(self, key: Key, step: str | None) -> None:
        self._made[key[1]][key] = author_of(step)
        self._statements[key] = _calling()

    def was_made(self, key: Key) -> bool:
        return key in self._made[key[1]]

    def maker(self, key: Key) -> Author | None:
        return self._made[key[1]].get(key)

    def is_ahead(self, key: Key, step: str | None) -> bool:
        if not self.was_made(key):
            return True
        maker, caller = self.maker(key), author_of(step)
        if not (maker and caller and maker.cell) or maker.run == caller.run:
            return False
        return maker.cell == caller.cell or _took_over(self._statements[key], maker.cell)

    def recall(self, lookup: Lookup, call: Key, step: str | None) -> tuple[Key, tuple[Any, ...] | None]:
        """The key for this making of a call and, if it repeats one on record, that one's details."""
        reached = self._reached[call[0]]
        last_step, start = reached.get(call, (step, 0))
        for number in count(start if last_step == step else 0):
            key = (CALL, *call, str(number))
            known = fact(lookup, key)
            if known is None or (self.is_ahead(key, step) and may_have_made(step, known)):
                break
        reached[call] = (step, number)
        self.note(key, step)
        return key, None if known is None else known[2:]


def is_call(key: str | Key) -> TypeGuard[Key]:
    return isinstance(key, tuple) and key[0] == CALL


def entry(step: str | None, *details: Any) -> tuple[Any, ...]:
    """The fact to record for a call."""
    caller = author_of(step)
    return (*((caller.cell, f"{caller.code} {_calling()}".strip()) if caller else ("", "")), *details)


def may_have_made(step: str | None, known: tuple[Any, ...]) -> bool:
    """Whether the caller may be the cell on record. Some front ends give no ids, or new ones daily."""
    caller, cell, (code, _, statement) = author_of(step), known[0], known[1].partition(" ")
    if caller is None or not (cell and caller.cell):
        return True
    return cell == caller.cell or code == caller.code or _took_over(statement, cell)


def _calling() -> str:
    statements = cell_statements.get()
    return "" if statements is None else statements.calling()


def _took_over(statement: str, cell: str) -> bool:
    statements = cell_statements.get()
    return statements is not None and statements.took_over(statement, cell)
