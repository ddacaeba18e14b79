"""Results that a file does not hold, but can recognise when they have been computed again."""

from __future__ import annotations

from collections.abc import Iterable

from .digests import digest
from .values import Sealed, Stored, is_dropped, peeked


def result_digest(value: Stored, fingerprint: str) -> str:
    # With the code that made it, since a function in it may read globals that only the fingerprint covers.
    return digest((fingerprint, peeked(value)))


class Omitted(Sealed):
    """Stands for a value that was not written."""

    def __init__(self, kinds: Iterable[str], digest: str | None = None) -> None:
        super().__init__(None)
        self.kinds, self.digest = tuple(kinds), digest
        self.drop()

    def take_back(self, value: Stored, fingerprint: str) -> bool:
        """Hold `value` from now on, if it is the one that was left out."""
        is_wanted = self.dropped and self.digest is not None and not is_dropped(value)
        if not is_wanted or result_digest(value, fingerprint) != self.digest:
            return False
        self._value, self.dropped = peeked(value), False
        return True
