"""A statement that mentions an object of another library is a reason to look inside that object again.

Looking at all of them after each cell would make an unrelated cell as slow as hashing the largest.
"""

from __future__ import annotations

import dis
import sys
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain, islice
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, Final

from ..code.bytecode import usage
from ..code.touches import statement_listeners
from ..code.variables import with_foreign_objects
from ..values.contents import data_in, objects_in
from ..values.shapes import Shape, captured, is_users, parts, shape_of

MOST_OBJECTS: Final = 10_000
"""A statement that reaches more is taken to reach everything."""


class Mentions:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._statements: set[CodeType] = set()
        """What has run since the last look, or was running then."""
        statement_listeners.append(self._started)

    def _started(self, statement: CodeType) -> None:
        if with_foreign_objects:
            self._statements.add(statement)

    def look(self) -> None:
        if not with_foreign_objects:
            return
        namespace = self._shell.user_ns
        running = set(_running_in(namespace, sys._getframe()))
        statements, self._statements = self._statements | running, running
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
