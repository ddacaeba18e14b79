"""Calls user code with its retries, timeout and fallback, on the caller's thread or in the background."""

from __future__ import annotations

import time
from collections.abc import Callable, Coroutine
from inspect import isawaitable
from typing import TYPE_CHECKING, Any

from ..code.current_run import current_log, note
from ..errors import DefinitionError, described
from .background import in_thread
from .options import NO_FALLBACK, Options

if TYPE_CHECKING:
    import asyncio

LONGEST_BACKOFF = 30.0


class Caller:
    """Calls on the thread that made the edit. Nothing here suspends, so `finish` can drive it."""

    async def call(self, function: Callable[[], Any], is_async: bool) -> Any:
        result = function()
        if isawaitable(result):
            getattr(result, "close", bool)()
            raise DefinitionError("It returned an awaitable. Declare it with `async def`, and await that.")
        return result

    async def limited(self, work: Coroutine[Any, Any, Any], timeout: float | None) -> Any:
        return await work

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


ON_THIS_THREAD = Caller()


class BackgroundCaller(Caller):
    """Calls async code on the private loop, and sync code on threads."""

    def __init__(self, slots: Callable[[], asyncio.Semaphore]) -> None:
        self._slots = slots

    async def call(self, function: Callable[[], Any], is_async: bool) -> Any:
        if is_async:
            return await function()
        result = await in_thread(function, self._slots())
        return await result if isawaitable(result) else result

    async def limited(self, work: Coroutine[Any, Any, Any], timeout: float | None) -> Any:
        if timeout is None:
            return await work
        import asyncio

        try:
            async with asyncio.timeout(timeout) as limit:
                return await work
        except TimeoutError:
            if limit.expired():
                raise TimeoutError(f"It took longer than its timeout of {timeout:g} s.") from None
            raise

    async def sleep(self, seconds: float) -> None:
        import asyncio

        await asyncio.sleep(seconds)


def finish(work: Coroutine[Any, Any, Any]) -> Any:
    """The result of a coroutine that uses a plain `Caller`."""
    try:
        work.send(None)
    except StopIteration as done:
        return done.value
    raise AssertionError("A run on the caller's thread suspended.")


async def persist(
    attempt: Callable[[], Coroutine[Any, Any, Any]],
    fallback: Callable[[Exception], Coroutine[Any, Any, Any]],
    options: Options,
    caller: Caller,
    failed: Exception | None = None,
) -> Any:
    """Try `attempt` as often as `options` allow. A mistake in a definition is neither retried nor hidden.

    `failed` is the error of a first try that the caller has already made.
    """
    tried = 0
    while True:
        try:
            if failed is not None and not tried:
                raise failed
            return await caller.limited(attempt(), options.timeout)
        except DefinitionError:
            raise
        except Exception as error:
            tried += 1
            has_fallback = options.fallback is not NO_FALLBACK
            if (options.retries or has_fallback) and (log := current_log()) is not None:
                log.attempts.append(described(error))
                note()  # tells the panel
            if tried > options.retries:
                if not has_fallback:
                    raise
                note(fallback=True)
                return await fallback(error)
        await caller.sleep(min(options.backoff * 2 ** (tried - 1), LONGEST_BACKOFF))
