"""Functions that one cell defines and another hands to `wb.formula`. Editing the first cell is an edit."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import FunctionType
from typing import TYPE_CHECKING, Any

from ..branches.refresh import replace_rules
from ..engine.core import Engine, Rule
from ..engine.project import Project
from ..model.formulas import Formula

if TYPE_CHECKING:
    from .cell_hooks import Notebook
    from .origins import Origins

Function = Callable[..., Any]


@dataclass
class Handed:
    function: Function
    """What the formulas use."""
    seen: object
    """What the variable held at the last look."""
    home: str | None
    """The cell that set the variable, if it has run since the first workbench was made."""


class HandedFunctions:
    def __init__(self, notebook: Notebook, project: Project[Engine], origins: Origins) -> None:
        self._notebook = notebook
        self._project = project
        self._origins = origins
        self._by_variable: dict[str, Handed] = {}
        self._declared: dict[int, Function] = {}

    def note(self, rule: Rule | None) -> None:
        if isinstance(rule, Formula) and (cell := self._notebook.cell) and cell.id:
            given = rule.function
            for function in filter(callable, (given, getattr(given, "func", given), *_defaults(given))):
                self._declared[id(function)] = function

    def find_variables(self, cell: str | None) -> None:
        """Look for the variables that hold what `cell` has just declared, and that it did not set itself."""
        declared, self._declared = self._declared, {}
        shell = self._notebook.shell
        for name, value in list(shell.user_ns.items()) if declared else ():
            if id(value) in declared and name not in shell.user_ns_hidden:
                home = self._notebook.last_to_set(name)
                if home != cell:
                    self._by_variable[name] = Handed(value, value, home)

    def follow(self) -> None:
        """Give formulas the functions that their variables now hold."""
        notebook = self._notebook
        for name, handed in list(self._by_variable.items()):
            new = notebook.shell.user_ns.get(name)
            if new is handed.seen or not callable(new) or notebook.cell is None:
                continue
            handed.seen = new
            if handed.home != notebook.cell.id and notebook.sets(handed.home, name):
                print(
                    f"Two cells define {name!r}. Formulas that were given the other cell's keep it, "
                    "until their own cell runs again.",
                    file=sys.stderr,
                )
                continue
            successor_of = partial(_with_new_function, handed.function, new)
            with self._project.lock:
                replace_rules(self._project, successor_of)
                self._origins.replace_rules(successor_of)
            handed.function, handed.home = new, notebook.cell.id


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
