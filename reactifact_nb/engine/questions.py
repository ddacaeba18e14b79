"""Questions that agents put to a human, and their answers."""

from __future__ import annotations

from typing import Any, NamedTuple

from pydantic import PydanticUserError

from ..state.digests import digest
from ..state.values import Stored, seal
from .validation import adapter_for


class Question(NamedTuple):
    """An open question. `wb.questions` lists them, and `wb.answer(id, value)` settles one."""

    id: str
    text: str
    type: Any
    about: Stored
    digest: str
    """An answer holds for as long as this stays the same."""

    @classmethod
    def of(cls, id: str, text: str, type: Any, about: Any) -> Question:
        try:
            shape = adapter_for(type).json_schema()
        except PydanticUserError:
            shape = type
        return cls(id, str(text), type, seal(about), digest((text, shape, about)))


class Answer(NamedTuple):
    question: str
    """The digest of the question that it answers."""
    value: Stored
