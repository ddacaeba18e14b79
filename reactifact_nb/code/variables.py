"""Tracks the globals and closure variables that formulas read, so that a change to one counts as an edit."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from itertools import count
from operator import is_
from types import CellType
from typing import Any, ClassVar
from weakref import WeakSet, WeakValueDictionary

from ..values.digests import Found, digest
from ..values.mutations import Imprint

_UNBOUND = "<unbound>"
_doubts = count()


class Variable:
    """One place that code reads a value from. All formulas that read it share this object."""

    changes: ClassVar[int] = 0
    """Counts changes to all variables, so that one comparison shows that there were none."""

    def __init__(self, name: str, read: Callable[[], Any], in_notebook: bool = False) -> None:
        self.name = name
        self.read = read
        self.in_notebook = in_notebook
        self.seen = Imprint(read())
        self.digest, self.found = self._look()
        """Of the value as the user last left it. What formulas do to it afterwards does not count."""
        self._latest = self.digest
        """The digest with what formulas have done to it, if the value has foreign objects."""
        self.doubts = next(_doubts)
        """Is new whenever the user may have changed what a connection leads to, or what runs left here."""
        self._writers: Counter[bool] = Counter()
        """The runs under way that may change it, by whether they may also assign it."""
        self._contested = self._was_lent = False

    def _look(self) -> tuple[str, Found]:
        found = Found()
        hashed = digest(self.seen.value, found)
        if found.foreign:
            with_foreign_objects.add(self)
        return hashed, found

    def check(self) -> None:
        """Take in a change that shows from outside."""
        value = self.read()
        is_writers_doing = self._writers[True] or (self._writers[False] and value is self.seen.value)
        if not (is_writers_doing or self.seen.matches(value)):
            self.seen = Imprint(value)
            if self._was_lent:
                self._was_lent = False
                self._doubt()
            self._take(*self._look())

    def inspect(self, doubting: bool) -> None:
        """Take in a change inside a foreign object. With `doubting`, a connection is taken to have one."""
        self.check()
        if doubting and self.found.connections:
            self._doubt()
        if self._writers.total():
            self._contested = True
        elif (now := self._look())[0] != self._latest:
            self._take(*now)

    def _take(self, hashed: str, found: Found) -> None:
        earlier, self._latest = self.found, hashed
        if not _identical(found.connections, earlier.connections):
            self._doubt()
        if hashed != self.digest or (found.code, found.modules) != (earlier.code, earlier.modules):
            self.digest, self.found = hashed, found
            Variable.changes += 1
        else:
            vars(earlier).update(vars(found))  # an equal value, made of other objects

    def _doubt(self) -> None:
        self.doubts = next(_doubts)
        Variable.changes += 1

    @contextmanager
    def lent(self, assigns: bool) -> Iterator[None]:
        """Within this, changes in place are a run's own doing, and with `assigns` so is a new value."""
        self.check()
        self._writers[assigns] += 1
        try:
            yield
        finally:
            self._writers[assigns] -= 1
            if assigns or self.read() is self.seen.value:
                self._absorb()

    def _absorb(self) -> None:
        self.seen, self._was_lent = Imprint(self.read()), True
        if self._contested:
            self._contested = False
            self._take(*self._look())  # the user had a hand in it too
        elif self.found.foreign:
            self._latest = self._look()[0]

    @property
    def drifted(self) -> bool:
        """Whether runs have changed a foreign object in it, as drawing from a random generator does."""
        return self._latest != self.digest


def _identical(a: list[Any], b: list[Any]) -> bool:
    return len(a) == len(b) and all(map(is_, a, b))


_changeable: WeakValueDictionary[Hashable, Variable] = WeakValueDictionary()
# Closure variables with immutable values. A loop that defines formulas makes thousands of them, and
# only `nonlocal` changes one, so they are left out of the check before each read.
_quiet: WeakValueDictionary[Hashable, Variable] = WeakValueDictionary()
with_foreign_objects: WeakSet[Variable] = WeakSet()


def global_variable(namespace: dict[str, Any], name: str) -> Variable:
    in_notebook = namespace.get("__name__") == "__main__"
    return _tracked((id(namespace), name), name, lambda: namespace.get(name, _UNBOUND), in_notebook)


def class_variable(cls: type, name: str) -> Variable:
    return _tracked((id(cls), name), name, lambda: getattr(cls, name, _UNBOUND))


def environment_variable(name: str) -> Variable:
    return _tracked(("environment", name), f"${name}", lambda: os.environ.get(name))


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


def check_variables(thorough: bool) -> None:
    for registry in (_changeable, _quiet) if thorough else (_changeable,):
        for reference in registry.valuerefs():
            if (variable := reference()) is not None:
                variable.check()


def inspect_foreign_objects(doubting: bool) -> None:
    for variable in list(with_foreign_objects):
        variable.inspect(doubting)
