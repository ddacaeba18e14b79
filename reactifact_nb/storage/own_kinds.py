"""Lets a new kind of rule, fact or value say how it is stored, with no change to this folder.

Its class, a `Rule`, a `Sealed` or a named tuple, declares three things:

    stored_as = "dial"                          # its name in a file, for good
    def parts(self): return {"low": self.low}   # plain values, or `Sealed` boxes
    @classmethod
    def from_parts(cls, low): ...

A file can only pick among such classes as exist already. Nothing is imported by a name that it holds.
"""

from __future__ import annotations

from typing import Any

from ..engine.core import Rule
from ..values.sealed import Sealed
from .classes import newest_first


def stored_kind(thing: object) -> str | None:
    """A subclass does not inherit its base's kind, or it would come back as the base."""
    return vars(type(thing)).get("stored_as")


def classes_by_kind() -> dict[str, Any]:
    """The classes that store themselves. Of one that was defined again, the newest counts."""
    classes = [cls for base in (Rule, Sealed, tuple) for cls in newest_first(base)]
    return {cls.__dict__["stored_as"]: cls for cls in reversed(classes) if "stored_as" in cls.__dict__}
