"""Functions that one cell defines and another passes to `wb.formula`. Editing the first cell is an edit."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import FunctionType
from typing import Any

from ..branches.refresh import replace_rules
from ..engine.core import Engine, Rule
from ..engine.project import Project
from ..model.formulas import Formula
from .cell_declarations import CellDeclarations
from .running_cell import Cells

Function = Callable[..., Any]


@dataclass
class Passed:
    function: Function
    """What the formulas use."""
    seen: object
    """What the variable held at the last look."""
    home: str | None
    """The cell that set the variable, if it has run since the first workbench was made."""


class PassedFunctions:
    def __init__(self, cells: Cells, project: Project[Engine], declarations: CellDeclarations) -> None:
        self._cells = cells
        self._project = project
        self._declarations = declarations
        self._by_variable: dict[str, Passed] = {}
        self._declared: dict[int, Function] = {}

    def note(self, rule: Rule | None) -> None:
        if isinstance(rule, Formula) and (cell := self._cells.calling) and cell.id:
            given = rule.function
            for function in filter(callable, (given, getattr(given, "func", given), *_defaults(given))):
                self._declared[id(function)] = function

    def find_variables(self, cell: str | None) -> None:
        """Look for the variables that hold what `cell` has just declared, and that it did not set itself."""
        declared, self._declared = self._declared, {}
        shell = self._cells.shell
        for name, value in list(shell.user_ns.items()) if declared else ():
            if id(value) in declared and name not in shell.user_ns_hidden:
                home = self._cells.last_to_set(name)
                if home != cell:
                    self._by_variable[name] = Passed(value, value, home)

    def follow(self) -> None:
        """Give formulas the functions that their variables now hold."""
        cells = self._cells
        for name, passed in list(self._by_variable.items()):
            new = cells.shell.user_ns.get(name)
            if new is passed.seen or not callable(new) or cells.calling is None:
                continue
            passed.seen = new
            if passed.home != cells.calling.id and cells.sets(passed.home, name):
                print(
                    f"Two cells define {name!r}. Formulas that were given the other cell's keep it, "
                    "until their own cell runs again.",
                    file=sys.stderr,
                )
                continue
            successor_of = partial(_with_new_function, passed.function, new)
            with self._project.lock:
                replace_rules(self._project, successor_of)
                self._declarations.replace_rules(successor_of)
            passed.function, passed.home = new, cells.calling.id


def _with_new_function(old: Function, new: Function, rule: Rule) -> Rule:
    if not isinstance(rule, Formula):
        return rule
    given = rule.function
    if isinstance(given, partial) and given.func is old:
        return rule.with_function(partial(new, *given.args, **given.keywords))
    if isinstance(given, FunctionType) and any(default is old for default in _defaults(given)):
        return rule.with_function(_with_new_default(given, old, new))
    return rule.with_function(new) if given is old else rule


def _defaults(function: Function) -> list[Any]:
    by_keyword = getattr(function, "__kwdefaults__", None) or {}
    return [*(getattr(function, "__defaults__", None) or ()), *by_keyword.values()]


def _with_new_default(function: FunctionType, old: Function, new: Function) -> Function:
    defaults = tuple(new if each is old else each for each in function.__defaults__ or ())
    copy = FunctionType(function.__code__, function.__globals__, None, defaults or None, function.__closure__)
    copy.__kwdefaults__ = {
        k: new if v is old else v for k, v in (function.__kwdefaults__ or {}).items()
    } or None
    copy.__annotations__ = function.__annotations__
    return copy
