"""How the names inside a sub-model or a loop map to artifact ids."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Final

NEXT: Final = " (next)"
"""Ends the id under which a round writes a back edge."""


@dataclass(frozen=True)
class Naming:
    group: str | None = None
    """The sub-model whose name goes before every id."""
    fed_back: frozenset[str] = frozenset()
    """A loop's back edges: they are read as the last round left them, and written under another id."""

    def read(self, name: str) -> str:
        return name if self.group is None or name.startswith(f"{self.group}.") else f"{self.group}.{name}"

    def write(self, name: str) -> str:
        return name + NEXT if name in self.fed_back else self.read(name)

    def local(self, id: str) -> str:
        return id if self.group is None else id.removeprefix(f"{self.group}.")


AS_WRITTEN: Final = Naming()
