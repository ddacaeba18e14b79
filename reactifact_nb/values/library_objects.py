"""Looks inside objects of other libraries, such as a fitted model, by asking how they would be pickled."""

from __future__ import annotations

import copyreg
import io
import os
import pickle
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from types import BuiltinFunctionType, MappingProxyType, ModuleType
from typing import Any

from .places import DATA_ENDINGS, Kind, Place
from .stored_names import stored_module

_DATA_FILE = re.compile(rf"[^\0-\x1f\"\ufffd]{{1,250}}?\.(?:{DATA_ENDINGS})\b")
_LONGEST_PLAN = 2**16
_ADDRESS_ATTRIBUTES = ("url", "base_url", "dsn", "host", "database")


class Unreadable(Exception):
    """The object holds something that no copy could stand for, such as a socket."""


def shared_state() -> list[Any]:
    """What the whole process shares. A copy of a random generator would repeat its draws."""
    modules = filter(None, map(sys.modules.get, ("random", "numpy.random")))
    return [os.environ, *(module.random.__self__ for module in modules)]


def known_name(thing: Any) -> str | None:
    """The text that stands for an object, if its inside plays no part."""
    if isinstance(thing, ModuleType):
        return thing.__name__
    if thing is Ellipsis or type(thing).__name__ in ("ufunc", "_ArrayFunctionDispatcher", "_SpecialForm"):
        return str(getattr(thing, "__name__", thing))
    if isinstance(thing, BuiltinFunctionType) and isinstance(thing.__self__, ModuleType | None):
        return f"{stored_module(thing)}.{thing.__qualname__}"
    if isinstance(thing, re.Pattern):
        return repr((thing.pattern, thing.flags))
    return "shared" if any(thing is shared for shared in shared_state()) else None


def inside(thing: Any) -> Sequence[Any]:
    """The values that an object would be made from again, or `Unreadable`."""
    try:
        if isinstance(thing, MappingProxyType):
            return [dict(thing)]
        if _is_open_to_read(thing):
            return [thing.name]
        if is_database(thing):
            all_on_disk = database_file(thing) and not thing.in_transaction
            return [database_file(thing), *(() if all_on_disk else thing.iterdump())]
        reducer = copyreg.dispatch_table.get(type(thing))
        recipe = reducer(thing) if reducer else thing.__reduce_ex__(4)
        if isinstance(recipe, str):
            return [recipe]
        _, arguments, state, items, pairs = (*recipe, None, None, None)[:5]
        return [arguments, state, list(items or ()), list(pairs or ())]
    except Exception as error:
        raise Unreadable from error


def foreign_size(thing: Any) -> int:
    """Roughly the memory that an object takes, which `sys.getsizeof` cannot see outside Python."""
    with suppress(Exception):
        if isinstance(size := getattr(thing, "nbytes", None), int):
            return size
        if hasattr(type(thing), "estimated_size"):  # polars
            return int(thing.estimated_size())
        counter = _ByteCounter()
        pickle.Pickler(counter, 5, buffer_callback=lambda buffer: counter.write(buffer) < 0).dump(thing)
        return counter.size
    return sys.getsizeof(thing)


class _ByteCounter:
    size = 0

    def write(self, data: Any, /) -> int:
        self.size += memoryview(data).nbytes
        return self.size


def places_behind(thing: Any, content: Sequence[Any]) -> list[Place]:
    """What an object with this `inside` reads when used: its database, its file, or those in its plan."""
    if is_database(thing) or _is_open_to_read(thing):
        return [(Kind.DATABASE if is_database(thing) else Kind.FILE, content[0])] if content[0] else []
    plans = [part for part in content if isinstance(part, bytes) and len(part) < _LONGEST_PLAN]
    names = [name for plan in plans for name in _DATA_FILE.findall(plan.decode(errors="replace"))]
    # A byte that gives the length of a name may look like its first letter.
    return [(Kind.FILE, path) for name in names for path in (name, name[1:]) if os.path.isfile(path)]  # noqa: PTH113


def _is_open_to_read(thing: Any) -> bool:
    return (
        isinstance(thing, io.TextIOWrapper | io.BufferedReader)
        and getattr(thing, "mode", "") in ("r", "rb")
        and isinstance(thing.name, str)
    )


def is_database(thing: Any) -> bool:
    return "sqlite3" in sys.modules and isinstance(thing, sys.modules["sqlite3"].Connection)


def database_file(connection: Any) -> str:
    """The file behind an SQLite connection. It is empty for a database in memory."""
    return os.fsdecode(connection.execute("PRAGMA database_list").fetchone()[2])


def location_of(connection: Any) -> list[str]:
    """Where a connection leads, as far as it tells. The rest of it differs in each process."""
    found = []
    for name in _ADDRESS_ATTRIBUTES:
        with suppress(Exception):
            if not callable(part := getattr(connection, name)):
                found.append(str(part))
    return found
