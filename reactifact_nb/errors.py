"""Every error that the package raises on purpose."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from logging import Logger


class ReactifactError(Exception):
    """The base of all errors below.

    >>> issubclass(CycleError, ReactifactError)
    True
    """


class InvalidValue(ReactifactError, ValueError):
    """A value was refused, and the last good one stays.

    >>> wb = Workbench()
    >>> wb.input("hours", 10, ge=0)
    >>> wb["hours"] = -1
    Traceback (most recent call last):
    reactifact_nb.errors.InvalidValue: 'hours' cannot be -1: it should be greater than or equal to 0
    """


class UnknownArtifact(ReactifactError, KeyError):
    """No artifact has this name. The message offers the nearest one.

    >>> wb = Workbench()
    >>> wb.input("hours", 10)
    >>> wb["huors"]
    Traceback (most recent call last):
    reactifact_nb.errors.UnknownArtifact: There is no artifact 'huors'. Did you mean 'hours'?
    """

    # KeyError would wrap the message in quotes.
    __str__ = Exception.__str__

    @classmethod
    def among(cls, name: object, known: Iterable[str], what: str = "artifact") -> UnknownArtifact:
        names = list(known)
        listed = f"There {'is only' if len(names) == 1 else 'are'} {brief(names)[1:-1]}." if names else ""
        return cls(f"There is no {what} {name!r}. {suggest(name, names) or listed or 'Declare it first.'}")


class CycleError(ReactifactError):
    """A definition would make an artifact depend on itself. `path` lists the way round.

    >>> CycleError(["a", "b", "a"]).path
    ['a', 'b', 'a']
    """

    def __init__(self, path: Sequence[str]) -> None:
        self.path = list(path)
        super().__init__(self.path)

    def __str__(self) -> str:
        return (
            f"This would make a cycle: {' → '.join(self.path)}. "
            "Remove one of these dependencies, or declare the feedback with wb.loop(...)."
        )


class ArtifactError(ReactifactError):
    """An artifact has no current value. `origin` names where the trouble began.

    >>> wb = Workbench()
    >>> _ = wb.formula("ratio", lambda: 1 / 0)
    >>> wb["ratio"]
    Traceback (most recent call last):
    reactifact_nb.errors.ArtifactError: 'ratio' failed: ZeroDivisionError: division by zero
    """

    def __init__(self, message: str, origin: str = "") -> None:
        super().__init__(message)
        self.origin = origin


class MissingDependency(ArtifactError, UnknownArtifact):
    """An artifact was read while something that it consumes does not exist."""


class DefinitionError(ReactifactError, ValueError):
    """A formula, an agent or an operation does not fit the model, which stays as it was.

    >>> Workbench().formula("total", lambda *parts: sum(parts))
    Traceback (most recent call last):
    reactifact_nb.errors.DefinitionError: 'total' takes *parts, so say what it reads: consumes=[...]
    """


class BackDoorError(DefinitionError):
    """A formula or an agent reached an artifact that it does not declare."""


class ContractError(InvalidValue):
    """A value broke the contract of the edge that it travels along.

    >>> wb = Workbench()
    >>> @wb.formula
    ... def seats() -> int:
    ...     return 2.5
    >>> isinstance(wb.artifact("seats").error, ContractError)
    True
    """


class StorageError(ReactifactError):
    """A workbench file cannot be opened or written. The file and the model are unharmed.

    >>> from pathlib import Path
    >>> _ = Path("notes.txt").write_text("These are not the plans that you are looking for.")
    >>> try:
    ...     Workbench("notes.txt")
    ... except StorageError as error:
    ...     print("notes.txt" in str(error))
    True
    """


class Conflict(NamedTuple):
    """One thing that both sides of a merge changed differently. `id` is what `resolve` takes.

    >>> Conflict("hours", base=10, ours=20, theirs=30).theirs
    30
    """

    id: str
    base: Any
    ours: Any
    theirs: Any
    reason: str = "both sides changed it"


class MergeConflict(ReactifactError):
    """A merge needs decisions, and nothing was committed.

    >>> wb = Workbench()
    >>> wb.input("hours", 10)
    >>> other = wb.branch("other")
    >>> wb["hours"], other["hours"] = 20, 30
    >>> try:
    ...     wb.merge(other)
    ... except MergeConflict as error:
    ...     print([(c.id, c.base, c.ours, c.theirs) for c in error.conflicts])
    [('hours', 10, 20, 30)]
    """

    def __init__(self, conflicts: Sequence[Conflict]) -> None:
        self.conflicts = list(conflicts)
        super().__init__(self.conflicts)

    def __str__(self) -> str:
        lines = [
            f"  {c.id}: {c.reason} (base {brief(c.base)}, ours {brief(c.ours)}, theirs {brief(c.theirs)})"
            for c in self.conflicts[:20]
        ]
        cure = 'Pass prefer="ours" or "theirs", or resolve={id: value}.'
        return "\n".join([f"Nothing was merged: {len(self.conflicts)} in conflict.", *lines, cure])


def suggest(name: object, known: Iterable[str]) -> str:
    """A sentence that offers the nearest of `known`, or nothing."""
    from difflib import get_close_matches

    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(str(name).casefold(), by_folded, n=1)
    return f"Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""


def listed(items: Iterable[Hashable], most: int = 12) -> str:
    """Spell out the first few of `items` for a message."""
    items = list(items)
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(repr, items[:most])) + rest


def logger() -> Logger:
    """For failures that have no caller to raise to. Importing `logging` is a tenth of the start-up time."""
    import logging

    return logging.getLogger("reactifact_nb")


def described(error: BaseException | None) -> str:
    return f"{type(error).__name__}: {error}"


def brief(value: object) -> str:
    """A value as it fits in a message."""
    from .redaction import Shortener

    if hasattr(type(value), "columns") and hasattr(value, "shape"):
        return "a table of " + " × ".join(f"{size:,}" for size in value.shape)
    shortener = Shortener()
    shortener.maxstring = shortener.maxother = 80
    try:
        text = " ".join(shortener.repr(value).split())
    except ValueError:
        return "<too many digits to print>"
    return text if len(text) <= 100 else f"{text[:99]}…"
