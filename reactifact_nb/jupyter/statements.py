"""Finds the top-level statements of a cell, and finds them again in other cells."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from functools import lru_cache
from zlib import crc32

AsPython = Callable[[str], str]
"""Turns a cell's magics into calls."""


@lru_cache(maxsize=256)
def statements(as_python: AsPython, source: str) -> dict[int, str]:
    """The text of the statement that each line is part of. A cell that cannot be taken apart has none."""
    lines = source.strip().split("\n")
    try:
        python = as_python(source)
        body = ast.parse(python).body
    except (SyntaxError, ValueError):
        return {}
    if len(python.strip().split("\n")) != len(lines):
        return {}  # a cell magic has made one line of many
    by_line: dict[int, str] = {}
    for statement in body:
        first = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
        last = statement.end_lineno or first
        by_line |= dict.fromkeys(range(first, last + 1), "\n".join(lines[first - 1 : last]))
    return by_line


@lru_cache(maxsize=256)
def checksums(as_python: AsPython, source: str) -> dict[int, str]:
    """Like `statements`, with a checksum in place of each text."""
    by_line = statements(as_python, source)
    sums = {text: f"{crc32(_bare(text).encode(errors='replace')):08x}" for text in set(by_line.values())}
    return {line: sums[text] for line, text in by_line.items()}


def holds(source: str, text: str) -> bool:
    """Whether a cell has this text, as whole lines. A split or a merge may change the space around them."""
    return bool(text) and f"\n{_bare(text)}\n" in f"\n{_bare(source)}\n"


@lru_cache(maxsize=4096)
def _bare(text: str) -> str:
    return "\n".join(filter(None, map(str.strip, text.split("\n"))))


def nearest(as_python: AsPython, source: str, text: str) -> str:
    """What an edit has made of a statement: the one of the cell that shares most words with it."""
    words = _words(text)

    def likeness(other: str) -> float:
        return len(words & _words(other)) / max(len(words | _words(other)), 1)

    return max(dict.fromkeys(statements(as_python, source).values()), key=likeness, default=source.strip())


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))
