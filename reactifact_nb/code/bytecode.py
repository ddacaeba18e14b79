"""Reads from bytecode which outside names a function uses, and which of them it may change."""

from __future__ import annotations

import dis
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, pairwise
from types import CodeType
from typing import NamedTuple

_MUTATING_METHODS = frozenset(
    {"add", "append", "appendleft", "clear", "discard", "extend", "insert", "pop"}
    | {"popitem", "popleft", "remove", "reverse", "setdefault", "sort", "update"}
)
_MUTATING_FUNCTIONS = frozenset({"heappop", "heappush", "insort", "setattr", "shuffle"})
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
    rebound: frozenset[str]
    """Globals and closure variables that it assigns."""
    mutated: frozenset[str]
    """Variables whose object it changes in place, also under a local name."""
    names: frozenset[str]
    """All names in it, attributes included."""
    locals: frozenset[str]
    texts: tuple[str, ...]
    imports: tuple[tuple[str, tuple[str, ...]], ...]
    """Each module that it imports, with the names that it takes. A relative one starts with dots."""


@lru_cache(maxsize=4096)
def usage(code: CodeType) -> Usage:
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    inner = [usage(constant) for constant in code.co_consts if isinstance(constant, CodeType)]

    def named_by(*operations: str) -> list[str]:
        return [step.argval for step in steps if step.opname in operations]

    read = named_by("LOAD_GLOBAL", "LOAD_NAME", "STORE_GLOBAL")
    return Usage(
        tuple(dict.fromkeys(chain(read, *(each.globals for each in inner)))),
        frozenset(named_by("STORE_GLOBAL", "STORE_DEREF")).union(*(each.rebound for each in inner)),
        _mutated(steps, *(each.mutated for each in inner)),
        frozenset(code.co_names).union(*(each.names for each in inner)),
        frozenset(code.co_varnames + code.co_cellvars + code.co_freevars).union(*(e.locals for e in inner)),
        tuple(
            chain(
                _texts(step.argval for step in steps if step.opcode in dis.hasconst),
                *(e.texts for e in inner),
            )
        ),
        tuple(chain(_imports(steps), *(each.imports for each in inner))),
    )


def _texts(constants: Iterable[object]) -> Iterator[str]:
    for constant in constants:
        if isinstance(constant, str):
            yield constant
        elif isinstance(constant, tuple | frozenset):
            yield from sorted(_texts(constant))


def _imports(steps: list[dis.Instruction]) -> Iterator[tuple[str, tuple[str, ...]]]:
    for level, taken, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            yield "." * level.argval + step.argval, taken.argval or ()


def _mutated(steps: list[dis.Instruction], *known: frozenset[str]) -> frozenset[str]:
    """What is changed stands first in its expression: `out` in `out[key] = rate`, and not `key` or `rate`."""
    loads = [step for step in steps if step.opname.startswith(("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_FAST"))]
    first: defaultdict[object, set[str]] = defaultdict(set)
    on_line: defaultdict[object, set[str]] = defaultdict(set)
    for load in loads:
        first[_start(load)].update(_variables(load))
        on_line[_start(load)[0]].update(_variables(load))
    mutated = set[str]().union(*known)
    for at, step in enumerate(steps):
        name = step.argval if step.opcode in dis.hasname else None
        if name in _MUTATING_FUNCTIONS:
            mutated |= on_line[_start(step)[0]]
        elif step.opname in _MUTATING_OPERATIONS or name in _MUTATING_METHODS:
            # A method on a line of its own is placed there, and a pair of loads where the first of them is.
            mutated |= first.get(_start(step)) or _variables(steps[at - 1]) or on_line[_start(step)[0]]
    for value, step in reversed(list(pairwise(steps))):
        if step.opname.startswith("STORE_FAST") and not mutated.isdisjoint(_variables(step)):
            mutated |= first.get(_start(value), set())
    return frozenset(mutated)


def _start(step: dis.Instruction) -> tuple[int | None, int | None]:
    return (step.positions.lineno, step.positions.col_offset) if step.positions else (None, None)


def _variables(step: dis.Instruction) -> set[str]:
    if not any(kind in step.opname for kind in ("_GLOBAL", "_DEREF", "_FAST")):
        return set()
    return set(step.argval) if isinstance(step.argval, tuple) else {step.argval}


def mutates_arguments(code: CodeType) -> bool:
    return not usage(code).mutated.isdisjoint(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])


@lru_cache(maxsize=4096)
def needs_event_loop(code: CodeType) -> bool:
    """Whether a coroutine function can suspend, or starts tasks. One that does neither is sync in effect."""
    suspends = any(step.opname in ("SEND", "YIELD_VALUE") for step in dis.get_instructions(code))
    return suspends or not usage(code).names.isdisjoint(_LOOP_NAMES)
