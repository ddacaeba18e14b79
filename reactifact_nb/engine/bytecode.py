"""Reads from bytecode which outside names a function uses, and which of them it may change."""

from __future__ import annotations

import dis
from collections import defaultdict
from functools import lru_cache
from types import CodeType
from typing import NamedTuple

_MUTATING_METHODS = frozenset(
    {"add", "append", "appendleft", "clear", "discard", "extend", "heappush", "insert", "pop"}
    | {"popitem", "popleft", "remove", "reverse", "setattr", "setdefault", "sort", "update"}
)
_MUTATING_OPERATIONS = frozenset(
    {"STORE_SUBSCR", "STORE_SLICE", "STORE_ATTR", "DELETE_SUBSCR", "DELETE_ATTR"}
)

_LOOP_NAMES = (
    "asyncio",
    "create_task",
    "current_task",
    "ensure_future",
    "get_event_loop",
    "get_running_loop",
)


class Usage(NamedTuple):
    globals: tuple[str, ...]
    written: frozenset[str]
    """Names that it rebinds, or uses on a line that mutates something."""
    names: frozenset[str]
    """All names in it, attributes included."""


@lru_cache(maxsize=4096)
def usage(code: CodeType) -> Usage:
    read: dict[str, None] = {}
    written: set[str] = set()
    names = set(code.co_names)
    loaded: defaultdict[int | None, set[str]] = defaultdict(set)
    mutating_lines = set()
    for step in dis.get_instructions(code):
        line = step.positions.lineno if step.positions else None
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME", "STORE_GLOBAL"):
            read[step.argval] = None
        if step.opname in ("STORE_GLOBAL", "STORE_DEREF"):
            written.add(step.argval)
        elif step.opname.startswith(("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_FAST")):
            loaded[line].update(step.argval if isinstance(step.argval, tuple) else [step.argval])
        if step.opname in _MUTATING_OPERATIONS or (
            step.opcode in dis.hasname and step.argval in _MUTATING_METHODS
        ):
            mutating_lines.add(line)
    written.update(*(loaded[line] for line in mutating_lines))
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            nested = usage(constant)
            read.update(dict.fromkeys(nested.globals))
            written |= nested.written
            names |= nested.names
    return Usage(tuple(read), frozenset(written), frozenset(names))


def mutates_arguments(code: CodeType) -> bool:
    return not usage(code).written.isdisjoint(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])


@lru_cache(maxsize=4096)
def needs_event_loop(code: CodeType) -> bool:
    """Whether a coroutine function can suspend, or starts tasks. One that does neither is sync in effect."""
    suspends = any(step.opname in ("SEND", "YIELD_VALUE") for step in dis.get_instructions(code))
    return suspends or not usage(code).names.isdisjoint(_LOOP_NAMES)
