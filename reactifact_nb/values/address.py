"""The name of a value, or of a part of one."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple


class Address(NamedTuple):
    """Where `"plan.seats"` points. Only a model can tell, as a sub-model's members have dots too.

    >>> Address.parse("lisbon.plan.seats", {"lisbon.plan"}.__contains__)
    Address(name='lisbon.plan', field='seats')
    """

    name: str
    """The artifact."""
    field: str = ""
    """The path to a field inside it. It is empty for the artifact as a whole."""

    @classmethod
    def parse(cls, text: str, is_artifact: Callable[[str], bool]) -> Address | None:
        """The longest start of `text` that is an artifact, with the rest as its field."""
        name = text
        while name and not is_artifact(name):
            name = name.rpartition(".")[0]
        return cls(name, text[len(name) + 1 :]) if name else None
