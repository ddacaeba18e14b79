"""How the names inside a sub-model or a loop map to artifact ids."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Final

from ..errors import DefinitionError, brief

NEXT: Final = " (next)"
"""Ends the id under which a round writes a back edge."""


MAX_NAME: Final = 1_000


def checked_name(name: object) -> str:
    if not isinstance(name, str) or not 0 < len(name) <= MAX_NAME:
        raise DefinitionError(f"A name must be text of 1 to {MAX_NAME:,} characters, not {brief(name)}.")
    return str(name)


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
