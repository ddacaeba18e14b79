"""Keeps the overrides that each call of `scenario` declared, and finds them when that call is made again.

So several cells can declare overrides of one scenario, and each drops only its own.
"""

from __future__ import annotations

from collections.abc import Iterator, Set
from itertools import dropwhile
from typing import Final

from ..engine.core import Engine, action
from ..history.authors import author_of
from ..history.calls import Key
from ..values.sealed import Sealed, same_stored

OVERRIDES: Final = "overrides"  # (OVERRIDES, lane, cell, its code, commit): what one call declared
_ANY_CALL: Final = (OVERRIDES, "any")


def declarations(engine: Engine) -> dict[Key, Sealed]:
    """What each call declared, oldest first."""
    start = (OVERRIDES, str(engine.lane.id))
    keys = (key for key in engine.state if isinstance(key, tuple) and key[:2] == start)
    return {key: declared for key in keys if (declared := engine.fact(key)) is not None}


def note_call(engine: Engine) -> None:
    engine.calls.note(_ANY_CALL, action.get())


def was_called(engine: Engine) -> bool:
    """Whether the running cell has declared or fetched this scenario."""
    maker = engine.calls.maker(_ANY_CALL)
    return maker is not None and maker == author_of(action.get())


def key_of_call(engine: Engine, now: Sealed) -> Key:
    """The declaration that the present call makes again, changed or not, or else a new one."""
    key = next(_candidates(engine, declarations(engine), now), None) or _new_key(engine)
    engine.calls.note(key, action.get())
    return key


def _candidates(engine: Engine, known: dict[Key, Sealed], now: Sealed) -> Iterator[Key]:
    """The likeliest first."""
    caller, calls = author_of(action.get()), engine.calls
    own = not_made_again(engine, known)
    unclaimed = [key for key in known if not calls.was_made(key)]
    overlapping = [key for key in known if known[key].peek().keys() & now.peek().keys()]
    # A cell that was split, or whose id has changed, is known by what it declares.
    yield from (key for key in (*own, *unclaimed, *overlapping[-1:]) if same_stored(known[key], now))
    has_id = caller is not None and bool(caller.cell)
    nameless = [key for key in unclaimed if not (has_id and _maker(engine, key)[0])]
    yield from (key for key in (*own, *nameless) if key in overlapping)
    yield from own if has_id else (*own, *nameless)


def not_made_again(engine: Engine, known: dict[Key, Sealed]) -> list[Key]:
    """What the calling cell declared in earlier runs only. All code outside cells counts as one call."""
    step, calls = action.get(), engine.calls
    if (caller := author_of(step)) is None:
        return [key for key in known if calls.was_made(key) and calls.maker(key) is None]
    own = (key for key in known if caller.cell and _maker(engine, key)[0] == caller.cell)
    return [key for key in own if calls.is_ahead(key, step)]


def rewritten(engine: Engine) -> list[Key]:
    """What the calling cell declared in earlier runs only, when it had other code."""
    if (caller := author_of(action.get())) is None or not caller.cell:
        return []
    return [
        key for key in not_made_again(engine, declarations(engine)) if _maker(engine, key)[1] != caller.code
    ]


def forget_later(engine: Engine, key: Key, paths: Set[str]) -> None:
    """Have the calls after this one set these overrides again, as they would in a new workbench."""
    known = declarations(engine)
    for later in list(dropwhile(key.__ne__, known))[1:]:
        if paths & (overrides := known[later].peek()).keys():
            engine.set_fact(later, Sealed({path: overrides[path] for path in overrides if path not in paths}))


def _maker(engine: Engine, key: Key) -> tuple[str, ...]:
    """The id and the code of the cell that last made a declaration."""
    maker = engine.calls.maker(key)
    return (maker.cell, maker.code) if maker else key[2:4] or ("", "")


def _new_key(engine: Engine) -> Key:
    caller = author_of(action.get())
    made_by = ("", "") if caller is None else (caller.cell, caller.code)
    return (OVERRIDES, str(engine.lane.id), *made_by, str(engine.number))
