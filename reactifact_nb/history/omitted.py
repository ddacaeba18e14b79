"""Results that a file does not hold, but can recognise when they have been computed again."""

from __future__ import annotations

from collections.abc import Iterable

from ..values.digests import digest
from ..values.sealed import Sealed, Stored, is_dropped, peeked


def result_digest(value: Stored, fingerprint: str) -> str:
    # With the code that made it, since a function in it may read globals that only the fingerprint covers.
    return digest((fingerprint, peeked(value)))


class Omitted(Sealed):
    """Stands for a value that was not written."""

    def __init__(self, kinds: Iterable[str], digest: str | None = None) -> None:
        super().__init__(None)
        self.kinds, self.digest = tuple(kinds), digest
        self.drop()

    def stands_for(self, value: Stored, fingerprint: str) -> bool:
        can_tell = self.digest is not None and not is_dropped(value)
        return can_tell and result_digest(value, fingerprint) == self.digest

    def take_back(self, value: Stored) -> Stored:
        """The stored form of the value that was left out. Past commits, which share this box, get it too."""
        if not isinstance(value, Sealed):
            return value
        self._value, self.dropped = value.peek(), False
        return self
