"""Copies what a run prints into its log. The streams are wrapped only while some run is under way."""

from __future__ import annotations

import sys
import threading
from typing import Any, TextIO

from ..code.current_run import current_log

MAX_PRINTED = 10_000
"""The characters kept of each run's output, counted from the end."""


class _Tee:
    def __init__(self, stream: TextIO) -> None:
        self.wrapped = stream

    def write(self, text: str) -> int:
        if (log := current_log()) is not None:
            log.printed = (log.printed + text)[-MAX_PRINTED:]
        return self.wrapped.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.wrapped, name)


class _Capture:
    """Runs on several threads overlap, so only the last one to end unwraps the streams."""

    def __init__(self) -> None:
        self._runs: set[object] = set()
        self._lock = threading.Lock()

    def begin(self, run: object) -> None:
        with self._lock:
            self._runs.add(run)
            if sys.stdout is not None and type(sys.stdout) is not _Tee:
                sys.stdout = _Tee(sys.stdout)
            if sys.stderr is not None and type(sys.stderr) is not _Tee:
                sys.stderr = _Tee(sys.stderr)

    def end(self, run: object) -> None:
        with self._lock:
            self._runs.discard(run)
            if not self._runs:
                if type(sys.stdout) is _Tee:
                    sys.stdout = sys.stdout.wrapped
                if type(sys.stderr) is _Tee:
                    sys.stderr = sys.stderr.wrapped


capture = _Capture()
