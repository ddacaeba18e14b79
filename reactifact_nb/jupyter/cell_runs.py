"""The cells that have run, and which variables their code assigns and uses."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from dis import get_instructions
from functools import lru_cache
from itertools import count
from typing import NamedTuple

_STORES = ("STORE_NAME", "STORE_GLOBAL")
_METHODS = ("LOAD_METHOD", "LOAD_ATTR")


class Names(NamedTuple):
    assigned: frozenset[str] = frozenset()
    used: frozenset[str] = frozenset()
    needed: frozenset[str] = frozenset()
    """Those that it uses before it assigns them."""
    prepared: frozenset[str] = frozenset()
    """Those that it assigns ahead of a `watch`. Assigning the present value leaves no other trace."""


class Run(NamedTuple):
    """One run of a cell."""

    id: str | None
    source: str
    number: int

    def is_of_cell(self, other: Run) -> bool:
        """Whether both are runs of one cell. Without ids, only the text can tell."""
        return self.id == other.id if self.id and other.id else self.source == other.source


class Runs:
    def __init__(self, as_python: Callable[[str], str], earlier: Iterable[str]) -> None:
        """`earlier` has the text of the cells that ran before the first workbench, whose ids are unknown."""
        self._as_python = as_python
        self._numbers = count()
        self._latest: dict[str, Run] = {}
        """The last run of each cell, oldest first."""
        for source in earlier:
            self.begin(None, source)

    def begin(self, id: str | None, source: str) -> None:
        self.current = run = Run(id, source.strip(), next(self._numbers))
        self._latest.pop(run.source, None)
        self._latest.pop(id or run.source, None)
        self._latest[id or run.source] = run

    def since(self, number: int) -> list[Run]:
        """The last run of each cell, from the one with this number up to the current one."""
        return [run for run in self._latest.values() if run.number >= number]

    def names(self, run: Run) -> Names:
        return names_in(self._as_python, run.source)

    def builds_on(self, name: str) -> bool:
        """Whether what the current cell makes of a variable may depend on what that held."""
        names = self.names(self.current)
        if name not in names.needed | names.prepared:
            return name not in names.assigned  # a helper or another name for it may do anything
        nodes = self._nodes()
        written = {_base(target) for node in nodes if isinstance(node, ast.Assign) for target in node.targets}
        return any(isinstance(node, ast.Name) and node.id == name and node not in written for node in nodes)

    def declares(self, name: str) -> bool:
        """Whether the current cell declares an input of this name, as `wb.input("a", a)` does."""
        return any(name in _declared_by(node) for node in self._nodes() if isinstance(node, ast.Call))

    def _nodes(self) -> list[ast.AST]:
        return list(ast.walk(ast.parse(self._as_python(self.current.source))))


def _declared_by(call: ast.Call) -> list[object]:
    match call:
        case ast.Call(ast.Attribute(attr="input" | "table"), [ast.Constant(name), *more], keywords):
            return [name] if more or keywords else []
        case ast.Call(ast.Attribute(attr="inputs"), _, keywords):
            return [keyword.arg for keyword in keywords]
    return []


def _base(target: ast.expr) -> ast.expr:
    """The `frame` of `frame.loc[0]`."""
    return _base(target.value) if isinstance(target, ast.Attribute | ast.Subscript) else target


@lru_cache(maxsize=1024)
def names_in(as_python: Callable[[str], str], source: str) -> Names:
    try:
        code = compile(as_python(source), "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    except (SyntaxError, ValueError):
        return Names()
    every = list(get_instructions(code))
    watch = next((step.offset for step in every if step.argval == "watch" and step.opname in _METHODS), 0)
    steps = [step for step in every if step.opname.endswith(("_NAME", "_GLOBAL"))]
    first = {step.argval: step.opname for step in reversed(steps)}
    return Names(
        frozenset(step.argval for step in steps if step.opname in _STORES),
        frozenset(step.argval for step in steps if step.opname.startswith("LOAD")),
        frozenset(name for name, opname in first.items() if opname.startswith("LOAD")),
        frozenset(step.argval for step in steps if step.opname in _STORES and step.offset < watch),
    )
