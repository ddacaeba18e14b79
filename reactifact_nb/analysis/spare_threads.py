"""Threads for formulas that must leave the caller's. Starting one takes as long as thousands of calls."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Sized
from contextvars import copy_context
from functools import partial
from queue import SimpleQueue
from threading import Event, Thread
from time import perf_counter
from typing import Any, Final

_LOOKS_PER_TIMEOUT: Final = 8
_LONGEST_LOOK: Final = 0.25

Inbox = SimpleQueue[tuple[Callable[[], Any], Event]]
_idle: defaultdict[int, list[Inbox]] = defaultdict(list)
"""By process, because a forked child has the inboxes but not their threads."""


def run_watched(work: Callable[[], Any], results: Sized, timeout: float) -> None:
    """Run `work` on another thread, and wait until it ends, or its next result may be `timeout` overdue."""
    try:
        inbox = _idle[os.getpid()].pop()
    except IndexError:
        inbox = SimpleQueue()
        # A daemon, unlike a pool's thread, does not keep the kernel from exiting after a timeout.
        Thread(target=_serve, args=(inbox,), daemon=True).start()
    ended, look = Event(), min(timeout / _LOOKS_PER_TIMEOUT, _LONGEST_LOOK)
    seen, since = 0, perf_counter()
    inbox.put((partial(copy_context().run, work), ended))
    while (now := perf_counter()) + look < since + timeout and not ended.wait(look):
        if len(results) > seen:
            seen, since = len(results), now


def _serve(inbox: Inbox) -> None:
    while True:
        work, ended = inbox.get()
        try:
            work()
            del work  # and with it the points
            _idle[os.getpid()].append(inbox)
        finally:
            ended.set()
