"""Threads for the parts of a load. Arrow's kernels, NumPy's and hashing release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache
from typing import Any

import pyarrow as pa


def beside(function: Callable[..., Any], *arguments: Any) -> Future[Any]:
    """Start a call on another core."""
    return _workers(os.getpid()).submit(function, *arguments)


def in_parallel(function: Callable[..., Any], *columns: Sequence[Any]) -> list[Any]:
    """Map over columns, or pieces of a file. Of several errors, the first in their order is raised.

    The caller works too, since a sleeping core can be slow to wake.
    """
    calls = deque(enumerate(zip(*columns, strict=True)))
    results: list[Any] = [None] * len(calls)
    errors: dict[int, Exception] = {}

    def work() -> None:
        while not errors:
            try:
                at, arguments = calls.popleft()
            except IndexError:
                return
            try:
                results[at] = function(*arguments)
            except Exception as error:
                errors[at] = error

    helpers = [beside(work) for _ in range(min(pa.cpu_count(), len(calls)) - 1)]
    try:
        work()
    finally:
        calls.clear()  # after an interrupt, the helpers stop too
    wait([helper for helper in helpers if not helper.cancel()])
    if errors:
        raise errors[min(errors)]
    return results


@cache
def _workers(process: int) -> ThreadPoolExecutor:
    """New threads take a tenth of a load to warm up. A forked process has none of the old ones."""
    return ThreadPoolExecutor(max(pa.cpu_count() - 1, 1), "reactifact-tables")
