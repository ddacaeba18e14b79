"""Spaces out a view's updates, since Jupyter drops messages that come too fast."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from time import monotonic
from typing import Any

SHORTEST_GAP = 0.05
REST = 5
"""After an update, the next waits this many times as long as it took, so the model's own work comes first."""


class Pacer:
    """Calls `update`, with `lock` held, some time after each request. Requests meanwhile share one call."""

    def __init__(self, update: Callable[[], None], lock: AbstractContextManager[Any]) -> None:
        self._update = update
        self._lock = lock
        self._allowed_at = 0.0
        self._due = self._updating = self._closed = False
        self._timer: threading.Timer | None = None
        self._timer_lock = threading.Lock()

    def request(self) -> None:
        """Update now if the last update was long enough ago, and otherwise later."""
        # An update may bring a scenario up to date, and that commit must not start another inside it.
        if self._timer is None and not self._updating and monotonic() >= self._allowed_at:
            self.flush(force=True)
        else:
            self.request_later()

    def request_later(self) -> None:
        """Update from another thread. Safe to call in the middle of a write."""
        self._due = True
        with self._timer_lock:
            if self._timer is None:
                wait = min(max(self._allowed_at - monotonic(), 0.005), 2)
                self._timer = threading.Timer(wait, self._ring)
                self._timer.daemon = True
                self._timer.start()

    def _ring(self) -> None:
        with self._lock:
            with self._timer_lock:
                self._timer = None
            self.flush()

    def flush(self, force: bool = False) -> None:
        """Make a requested update now."""
        if not (self._due or force):
            return
        with self._lock:
            if self._closed:
                return
            started = monotonic()
            try:
                self._due, self._updating = False, True
                self._update()
            except KeyboardInterrupt:
                self.request_later()
                raise
            finally:
                self._updating, now = False, monotonic()
                self._allowed_at = now + max(SHORTEST_GAP, REST * (now - started))

    def close(self) -> None:
        """Make no more updates, not even one that is due."""
        self._closed = True
