"""Follows code to all that it can be seen to use before it runs: variables, helpers, modules and texts."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec, resolve_name
from types import FunctionType, ModuleType
from typing import Any

from ..redaction import conceal_variable, is_secret
from ..values.digests import Found
from ..values.libraries import is_third_party, package_of
from ..values.shapes import ATOMS, is_users, is_users_path
from .bytecode import usage
from .variables import (
    Variable,
    class_variable,
    closure_variable,
    environment_variable,
    global_variable,
    held_object,
)

_IDENTIFIER = re.compile(r"[^\W\d]\w*")
_QUERY_VARIABLE = re.compile(r"@([^\W\d]\w*)")
_LOOKS_UP_GLOBALS = frozenset({"eval", "exec", "globals"})
_EVALUATES_TEXT = _LOOKS_UP_GLOBALS | {"query", "evaluate"}
_REACHES_THE_NOTEBOOK = frozenset({"user_ns", "modules"})
_READS_ENVIRONMENT = frozenset({"environ", "getenv"})
_IMPORTS_BY_TEXT = frozenset({"import_module", "__import__"})
_TAKES_ANY_ATTRIBUTE = frozenset({"getattr", "vars", "__dict__", "attrgetter", "methodcaller"})
LOOKS_UP_BY_TEXT = _EVALUATES_TEXT | _READS_ENVIRONMENT | _IMPORTS_BY_TEXT


class Reach:
    def __init__(self, start: Found, held: Iterable[Variable]) -> None:
        self.variables: dict[Variable, Found] = {}
        """Each with what it held when it was reached."""
        self.guessed: set[Variable] = set()
        """Those that a text names, which may mean something else, such as a column."""
        self.functions: list[FunctionType] = []
        self.modules: dict[ModuleType, None] = {}
        self.packages: set[str] = set()
        self.names: set[str] = set()
        self.texts: dict[str, None] = {}
        self.found = [start]
        self._include(held)
        followed = 0
        # A name in one function may pick from a module or a namespace that another one brings.
        while followed < len(self.found):
            while followed < len(self.found):
                self._follow(self.found[followed])
                followed += 1
            self._follow_names()

    @property
    def built_from(self) -> list[FunctionType | type]:
        """The functions that it reaches, and the classes of the objects."""
        return [*self.functions, *(cls for found in self.found for cls in found.classes)]

    def _include(self, variables: Iterable[Variable], guessed: bool = False) -> None:
        for variable in variables:
            if variable not in self.variables:
                self.variables[variable] = variable.found
                self.found.append(variable.found)
                conceal_variable(variable.name, variable.seen.value)
                if guessed:
                    self.guessed.add(variable)
            elif not guessed:
                self.guessed.discard(variable)

    def _follow(self, found: Found) -> None:
        self.modules |= found.modules
        self.packages |= found.packages
        self.texts |= found.texts
        for code in found.code:
            if not isinstance(code, FunctionType):
                self._include([held_object(code)])
            elif code not in self.functions:
                self._follow_function(code)

    def _follow_function(self, function: FunctionType) -> None:
        used, namespace = usage(function.__code__), function.__globals__
        self.functions.append(function)
        self.names |= used.names
        self.texts |= dict.fromkeys(used.texts)
        self._include(global_variable(namespace, name) for name in used.globals)
        self._include(map(closure_variable, function.__closure__ or (), function.__code__.co_freevars))
        for name, taken in used.imports:
            with suppress(ImportError):
                self._import(resolve_name(name, namespace.get("__package__")), taken)

    def _import(self, name: str, taken: Iterable[str] = ()) -> None:
        """The user's own module is loaded now, so that it counts alike before and after the first run."""
        package = package_of(name)
        if not _is_users_package(package):
            self.packages.add(package)
            return
        with suppress(Exception):  # the run will show the error
            module = import_module(name)
            self.names.update(name.split("."))
            self.modules |= dict.fromkeys((module, sys.modules[package]))
            for part in taken:
                if not hasattr(module, part):
                    import_module(f"{name}.{part}")

    def _follow_names(self) -> None:
        if self.names & _IMPORTS_BY_TEXT:
            for text in filter(re.compile(r"[^\W\d][\w.]*").fullmatch, list(self.texts)):
                if _is_users_package(package_of(text)) or package_of(text) in sys.modules:
                    self._import(text)
        for module in list(self.modules):
            self._include(global_variable(vars(module), name) for name in self._attributes_used(module))
        self._include(_added_to_pandas(self.names))
        if self.names & _READS_ENVIRONMENT:
            names = (text for text in self.texts if text.isidentifier() and not is_secret(text))
            self._include(map(environment_variable, names))
        if self.names & (_EVALUATES_TEXT | _REACHES_THE_NOTEBOOK):
            for function in list(self.functions):
                self._follow_texts(function)

    def _attributes_used(self, module: ModuleType) -> list[str]:
        members = dict(vars(module))
        if is_users(module):
            takes_any = self.names & _TAKES_ANY_ATTRIBUTE
            return sorted(n for n in members if n in self.names or (takes_any and not n.startswith("_")))
        if not is_third_party(package_of(module)):
            return []
        return sorted(name for name in self.names & members.keys() if _is_setting(members[name]))

    def _follow_texts(self, function: FunctionType) -> None:
        """Globals that are named in a text, as in `frame.query("cost >= @FLOOR")`."""
        used, namespace = usage(function.__code__), function.__globals__

        def named(pattern: re.Pattern[str], texts: Iterable[str]) -> Iterator[Variable]:
            names = dict.fromkeys(name for text in texts for name in pattern.findall(text))
            return (global_variable(namespace, name) for name in names if name not in used.locals)

        if used.names & _EVALUATES_TEXT:
            self._include(named(_QUERY_VARIABLE, self.texts))
        if _LOOKS_UP_GLOBALS.intersection(used.globals):
            self._include(named(_IDENTIFIER, used.texts))
        if used.names & (_EVALUATES_TEXT - {"query"}):
            self._include(named(_IDENTIFIER, self.texts), guessed=True)
        if used.names & _REACHES_THE_NOTEBOOK:
            names = [*used.texts, *sorted(used.names)]
            self._include(named(_IDENTIFIER, filter(namespace.__contains__, names)), guessed=True)
        if "globals" in used.globals and (starts := tuple(filter(str.isidentifier, used.texts))):
            # Such as `globals()[f"RATE_{region}"]`.
            self._include(
                named(_IDENTIFIER, sorted(n for n in namespace if n.startswith(starts))), guessed=True
            )


def _added_to_pandas(names: set[str]) -> Iterator[Variable]:
    """The user's own methods and accessors of frames, which no global leads to."""
    pandas = sys.modules.get("pandas")
    for cls in (pandas.DataFrame, pandas.Series) if pandas else ():
        for name in sorted(filter(vars(cls).__contains__, names)):
            if isinstance(member := getattr(cls, name, None), FunctionType | type) and is_users(member):
                yield class_variable(cls, name)


def _is_setting(value: Any) -> bool:
    """Whether a member of an installed module is one that the user may have set."""
    return (
        type(value) in ATOMS
        or type(value) in (dict, list)
        or (isinstance(value, FunctionType) and is_users(value))
    )


def _is_users_package(package: str) -> bool:
    if package in sys.modules:
        return is_users(sys.modules[package])
    spec = find_spec(package) if is_third_party(package) else None
    places = [] if spec is None else spec.submodule_search_locations or [spec.origin or ""]
    return any(map(is_users_path, places))
