"""Finds code that a cell has rewritten, while a rule still holds what was built from its earlier version.

An agent, a sub-model or a wrapper is built once, by its own cell. Only running that cell can build it again.
"""

from __future__ import annotations

import ast
import linecache
from collections.abc import Callable, Iterable
from functools import lru_cache
from types import FunctionType
from typing import Any

from ..code.fingerprints import mark_outgrown
from ..engine.core import Engine
from ..engine.project import Project
from ..model.edits import declarations
from ..values.equality import same_class
from ..values.shapes import redefined

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def find_outdated_code(project: Project[Engine], shell: Any, just_run: str, present: Iterable[str]) -> None:
    """Look at what the cell `just_run` defines. `present` has the text of each code cell."""
    names = {each.name for each in _cell_definitions(shell.transform_cell, just_run)}
    if not names:
        return
    current = {
        ast.dump(each)
        for source in present
        for each in _cell_definitions(shell.transform_cell, source)
        if each.name in names
    }
    with project.lock:
        rules = [rule for engine in project.engines.values() for rule in declarations(engine).values()]
    for thing in {thing for rule in rules if rule.code is not None for thing in rule.code.reach.built_from}:
        if thing.__qualname__.partition(".")[0] not in names:
            continue
        if isinstance(thing, type):
            mark_outgrown(thing, not same_class(thing, redefined(thing)))
        elif thing.__globals__ is shell.user_ns and isinstance(old := _origin(thing), Definition):
            # A method goes with its class, and a class that only serves as a type is followed by its name.
            mark_outgrown(thing, not isinstance(old, ast.ClassDef) and ast.dump(old) not in current)


def _origin(function: FunctionType) -> Definition | None:
    """The top-level definition that a function was written in."""
    code = function.__code__
    for each in _definitions("".join(linecache.getlines(code.co_filename))):
        first = min(part.lineno for part in (each, *each.decorator_list))
        if first <= code.co_firstlineno <= (each.end_lineno or first):
            return each
    return None


@lru_cache(maxsize=1024)
def _cell_definitions(as_python: Callable[[str], str], source: str) -> list[Definition]:
    return _definitions(as_python(source)) if "def " in source or "class " in source else []


@lru_cache(maxsize=1024)
def _definitions(python: str) -> list[Definition]:
    try:
        return [each for each in ast.parse(python).body if isinstance(each, Definition)]
    except (SyntaxError, ValueError):
        return []
