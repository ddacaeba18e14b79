"""Questions that agents put to a human, and their answers."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, NamedTuple

from pydantic import PydanticUserError

from ..errors import InvalidValue
from ..values.digests import digest
from ..values.instances import refitted
from ..values.sealed import Stored, is_dropped, peeked, seal
from ..values.validation import adapter_for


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
    asked: Question | None = None
    """That question, unless it could not be stored."""

    def settles(self, question: Question) -> bool:
        """It outlasts a change to the methods of what it is about, which the digest covers too."""
        if self.question == question.digest:
            return True
        asked = self.asked
        if asked is None or asked.text != question.text or is_dropped(asked.about) or is_dropped(self.value):
            return False
        with suppress(InvalidValue):
            about = refitted(peeked(asked.about))
            return Question.of(asked.id, asked.text, asked.type, about).digest == question.digest
        return False
