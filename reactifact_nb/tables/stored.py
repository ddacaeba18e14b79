"""Rebuilds tables from the parts that a workbench file keeps of them."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from ..values.sealed import Sealed
from .overrides import Overrides
from .patch import Patch
from .table_input import FrameInput
from .version import Schema, Version


class StoredVersion(Version):
    """A version whose frame or patch is read from the file when it is first needed."""

    def __init__(self, content: Sealed, parent: Version | None, schema: Any, source: Version | None) -> None:
        super().__init__(None if parent is None else (parent, Patch()), Schema(*schema), source)  # type: ignore[arg-type]
        self.content = content
        del vars(self)["_value" if parent is None else "patch"]

    @cached_property
    def _value(self) -> Any:
        return self.content.peek()

    @cached_property
    def patch(self) -> Patch:  # type: ignore[override]
        return Patch(*self.content.peek())

    @property
    def dropped(self) -> bool:  # type: ignore[override]
        return self.content.dropped or (self.source is not self and self.source.dropped)


def rebuild(stored_as: str, parts: dict[str, Any]) -> Version | Overrides | FrameInput:
    if stored_as == Overrides.stored_as:
        return Overrides(**parts)
    if stored_as == Version.stored_as:
        return StoredVersion(**parts)
    rule = FrameInput(parts["name"], parts["default"], parts["unit"])
    rule.group = parts["group"]
    return rule
