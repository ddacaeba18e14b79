"""Bounds the memory that history spends on values that can be computed again."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence

from ..values.sealed import Sealed
from .records import Key
from .snapshots import Lookup, fact

DEFAULT_BYTES = 256 * 2**20
SMALLEST_DROPPED = 4096


class Budget:
    """Drops the oldest large results once they exceed `limit`, except those that a branch still shows."""

    def __init__(self, limit: int = DEFAULT_BYTES) -> None:
        self.limit = limit
        self.spent = 0
        self._oldest_first: deque[tuple[Key, Sealed, int]] = deque()

    def charge(self, key: Key, box: Sealed) -> None:
        size = box.nbytes
        if size >= SMALLEST_DROPPED:
            self._oldest_first.append((key, box, size))
            self.spent += size

    def enforce(self, live: Sequence[Lookup]) -> None:
        for _ in range(len(self._oldest_first)):
            if self.spent <= self.limit:
                return
            key, box, size = entry = self._oldest_first.popleft()
            if any(fact(state, key) is box for state in live):
                self._oldest_first.append(entry)
            else:
                box.drop()
                self.spent -= size
