"""Tracks the globals and closure variables that formulas read, so that a change to one counts as an edit."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from types import CellType, FunctionType
from typing import Any, ClassVar
from weakref import WeakValueDictionary

from ..state.digests import digest
from ..state.snapshots import Snapshot

_UNBOUND = "<unbound>"


class Variable:
    """One place that code reads a value from. All formulas that read it share this object."""

    changes: ClassVar[int] = 0
    """Counts changes to all variables, so that one comparison shows that there were none."""

    def __init__(self, name: str, read: Callable[[], Any], in_notebook: bool = False) -> None:
        self.name = name
        self.read = read
        self.in_notebook = in_notebook
        self.borrowers = 0
        self.functions: list[FunctionType] = []
        self.seen = Snapshot(read())
        self.digest = digest(self.seen.value, self.functions)
        """Of the value as the user last left it. What formulas do to it afterwards does not count."""

    def check(self) -> None:
        value = self.read()
        if self.borrowers or self.seen.matches(value):
            return
        functions: list[FunctionType] = []
        now = digest(value, functions)
        if now != self.digest or functions != self.functions:
            self.digest, self.functions = now, functions
            Variable.changes += 1
        self.seen = Snapshot(value)

    def lend(self) -> None:
        """Until `take_back`, changes are a formula's doing."""
        self.check()
        self.borrowers += 1

    def take_back(self) -> None:
        self.borrowers -= 1
        self.seen = Snapshot(self.read())


_changeable: WeakValueDictionary[Hashable, Variable] = WeakValueDictionary()
# Closure variables with immutable values. A loop that defines formulas makes thousands of them, and
# only `nonlocal` changes one, so they are left out of the check before each read.
_quiet: WeakValueDictionary[Hashable, Variable] = WeakValueDictionary()


def global_variable(namespace: dict[str, Any], name: str) -> Variable:
    in_notebook = namespace.get("__name__") == "__main__"
    return _tracked((id(namespace), name), name, lambda: namespace.get(name, _UNBOUND), in_notebook)


def closure_variable(cell: CellType, name: str) -> Variable:
    def read() -> Any:
        try:
            return cell.cell_contents
        except ValueError:
            return _UNBOUND

    return _tracked(id(cell), name, read)


def held_object(thing: Any) -> Variable:
    return _tracked(id(thing), "", lambda: thing)


def _tracked(place: Hashable, name: str, read: Callable[[], Any], in_notebook: bool = False) -> Variable:
    variable = _changeable.get(place) or _quiet.get(place)
    if variable is None:
        variable = Variable(name, read, in_notebook)
        is_global = isinstance(place, tuple)
        (_changeable if is_global or variable.seen.mutable else _quiet)[place] = variable
    else:
        variable.check()
    return variable


def check_variables(thorough: bool) -> int:
    """Look for changes, and return `Variable.changes`."""
    for registry in (_changeable, _quiet) if thorough else (_changeable,):
        for reference in registry.valuerefs():
            if (variable := reference()) is not None:
                variable.check()
    return Variable.changes
