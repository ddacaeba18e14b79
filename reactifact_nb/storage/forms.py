"""What all codecs share: the tree that a value is stored as, and the ways in which storing can fail."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

Tree = Any
"""Null, a boolean, a string, a plain number, or a list that starts with a tag."""


class Unstorable(Exception):
    """A value has no stored form. The message says which part of it."""


class Secret(Unstorable):
    def __init__(self) -> None:
        super().__init__("a secret")


class Form(NamedTuple):
    """How one exact type is taken apart into simpler values, and put together again."""

    tag: str
    apart: Callable[[Any], Iterable[Any]]
    together: Callable[..., Any]


class Arrow(NamedTuple):
    """An Arrow IPC stream, which is kept beside the JSON."""

    stream: Any
    texts: Sequence[Any] = ()
    """Its cells, if one of them may hold a secret."""
