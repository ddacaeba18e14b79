"""Finds the objects that statements mention, which is a reason to look inside those again.

Looking into every object of another library, or every watched frame, after each cell would make an unrelated
cell as slow as the largest of them.
"""

from __future__ import annotations

import dis
import sys
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain, islice
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, ModuleType
from typing import Any, Final

from ..code.bytecode import usage
from ..code.touches import listen, statement_listeners
from ..code.variables import with_foreign_objects
from ..values.contents import data_in, objects_in
from ..values.libraries import package_of
from ..values.shapes import ATOMS, Shape, captured, is_users, parts, shape_of
from .data_imprints import DATA, Access, owner_of, with_data

MOST_OBJECTS: Final = 10_000
"""A statement that reaches more is taken to reach everything."""
MOST_ON_THE_WAY_TO_DATA: Final = 200
"""Beyond this, a quick look at each watched frame costs less than the search."""
RAW_ACCESS: Final = frozenset({"array", "asarray", "to_numpy", "values"})
"""The ways from a frame or a series to the arrays behind it."""


class Mentions:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._statements = set(_running_in(shell.user_ns, sys._getframe()))
        """What has run since the last look, or was running then."""
        statement_listeners.append(self._started)
        listen()

    def _started(self, statement: CodeType) -> None:
        self._statements.add(statement)

    def look(self) -> None:
        """Follow what has run since the last look, and what is running now."""
        if with_foreign_objects or with_data:
            self._look(set(_running_in(self._shell.user_ns, sys._getframe())))

    def end_cell(self) -> None:
        self._look(set())

    def _look(self, running: set[CodeType]) -> None:
        statements, self._statements = self._statements | running, running
        if statements and with_data:
            access = _access_of(statements, self._shell.user_ns)
            for imprint in list(with_data):
                imprint.note(access)
        if with_foreign_objects:
            self._inspect_foreign_objects(statements)

    def _inspect_foreign_objects(self, statements: set[CodeType]) -> None:
        namespace = self._shell.user_ns
        named = {name for code in statements for name in usage(code).globals if name in namespace}
        if not named:
            return
        # Handing a function to `wb.formula` does nothing to a connection that the function uses.
        direct = {
            name
            for code in statements
            for name, is_called in _own_names(code)
            if name in namespace and (is_called or not isinstance(namespace[name], FunctionType))
        }
        reached, used = (_reached([namespace[name] for name in names]) for names in (named, direct))
        for variable in list(with_foreign_objects):
            objects = variable.found.foreign.keys()
            if reached is None or not reached.isdisjoint(objects):
                variable.inspect(doubting=used is None or not used.isdisjoint(objects))


mentions_in = cache(Mentions)


def _running_in(namespace: dict[str, Any], frame: FrameType | None) -> Iterator[CodeType]:
    while frame is not None:
        if frame.f_globals is namespace:
            yield frame.f_code
        frame = frame.f_back


@lru_cache(maxsize=256)
def _own_names(code: CodeType) -> list[tuple[str, bool]]:
    """The globals that code loads outside the functions that it defines, and whether each is called."""
    steps = list(dis.get_instructions(code))
    names = [
        (step.argval, any("NULL" in near.opname + near.argrepr for near in steps[max(at - 1, 0) : at + 2]))
        for at, step in enumerate(steps)
        if step.opname in ("LOAD_NAME", "LOAD_GLOBAL")
    ]
    comprehensions = (
        c for c in code.co_consts if isinstance(c, CodeType) and c.co_name.endswith(("comp>", "expr>"))
    )
    return [*names, *chain.from_iterable(map(_own_names, comprehensions))]


def _access_of(statements: set[CodeType], namespace: dict[str, Any]) -> Access:
    names = {name for code in statements for name in _names_in(code)}
    mentioned = [value for value in map(namespace.get, names) if type(value) not in ATOMS]
    found = objects_in(mentioned, _leads_to_data) if mentioned else ()
    reached = list(islice(found, MOST_ON_THE_WAY_TO_DATA))
    objects, has_data, is_raw = set(map(id, reached)), False, False
    is_partial = len(reached) == MOST_ON_THE_WAY_TO_DATA
    for item in reached:
        shape = shape_of(type(item))
        has_data |= shape in DATA
        is_partial |= _is_not_searched(item) and package_of(type(item)) != package_of(__name__)
        is_raw |= shape is Shape.OPAQUE and _is_pandas_array(item)
        if shape is Shape.ARRAY:
            objects.add(id(owner_of(item)))
        elif isinstance(item, FunctionType) and is_users(item):
            names |= usage(item.__code__).names
    is_partial |= not names.isdisjoint(("globals", "locals", "vars"))
    is_raw |= (has_data or is_partial) and not names.isdisjoint(RAW_ACCESS)
    return Access(objects, is_partial, is_raw)


def _is_pandas_array(item: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(item, pandas.api.extensions.ExtensionArray)


def _names_in(code: CodeType) -> Iterator[str]:
    """More than the globals that code reads, but found in far less time."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _leads_to_data(item: Any) -> Iterable[Any]:
    if isinstance(item, BuiltinFunctionType):
        return [item.__self__]
    return () if shape_of(type(item)) in DATA or _is_not_searched(item) else _leads_to(item)


def _is_not_searched(item: Any) -> bool:
    """A long container, or an object of another library."""
    shape = shape_of(type(item))
    if shape in (Shape.SEQUENCE, Shape.MAPPING, Shape.SET):
        return len(item) > MOST_ON_THE_WAY_TO_DATA
    return shape is Shape.OPAQUE and not isinstance(item, ModuleType | BuiltinFunctionType)


def _reached(values: list[Any]) -> set[int] | None:
    """The `id` of each object that code could get at through these, or None if there are too many."""
    found = set(map(id, islice(objects_in(values, _leads_to), MOST_OBJECTS)))
    return found if len(found) < MOST_OBJECTS else None


def _leads_to(item: Any) -> Iterable[Any]:
    if isinstance(item, FunctionType | type | ModuleType) and not is_users(item):
        return ()
    if isinstance(item, FunctionType):
        return [*map(item.__globals__.get, usage(item.__code__).globals), *captured(item)]
    if isinstance(item, ModuleType):
        return [value for name, value in vars(item).items() if not name.startswith("__")]
    if isinstance(item, type):
        return parts(item, Shape.CLASS)
    return [*data_in(item), *([type(item)] if shape_of(type(item)) in (Shape.OBJECT, Shape.MODEL) else ())]
