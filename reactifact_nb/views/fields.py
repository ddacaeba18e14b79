"""The control that fits a value, and how its text becomes a value again."""

from __future__ import annotations

import ast
import operator
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time
from enum import Enum
from functools import cached_property
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic import Field as constrained
from pydantic.fields import FieldInfo

from ..errors import InvalidValue, brief
from ..model.inputs import NUMBERS, Input, Number
from ..model.part_fields import fields_along, unit_at, unit_in
from ..values.address import joined
from ..values.equality import same
from ..values.formatting import clip, format_value, is_number
from ..values.parts import leaves_at
from ..values.sealed import Stored, peeked
from . import typed_numbers as numbers
from .requests import Json

LONGEST_TEXT = 2_000
"""A value that takes more characters than this is edited in Python."""
_BOUNDS = {"ge": "at least", "gt": "over", "le": "at most", "lt": "under"}
_LIMITS = (*_BOUNDS, "multiple_of")


@dataclass
class Field:
    """An input, a field of a model, or a part of an answer."""

    name: str
    info: FieldInfo
    value: Any
    unit: str | None = None
    sample: Any = None
    """The declared value, whose digits suggest a step that then stays put."""

    @cached_property
    def _annotations(self) -> tuple[Any, ...]:
        annotation = self.info.annotation
        return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)

    @cached_property
    def _options(self) -> list[Any]:
        options: list[Any] = []
        for annotation in self._annotations:
            if get_origin(annotation) is Literal:
                options += get_args(annotation)
            elif isinstance(annotation, type) and issubclass(annotation, Enum):
                options += annotation
            elif annotation is NoneType:
                options.append(None)
            else:
                return []
        return options

    @cached_property
    def _class(self) -> type:
        """The value's class or, while there is no value, the one that is expected."""
        expected = self._annotations[0]
        is_class = isinstance(expected, type) and expected is not Any
        return expected if self.value is None and is_class else type(self.value)

    @cached_property
    def kind(self) -> str:
        cls, value = self._class, self.value
        if self._options:
            return "choice"
        if issubclass(cls, bool):
            return "bool"
        if issubclass(cls, NUMBERS):
            return "number"
        if issubclass(cls, date | time):
            return "text" if issubclass(cls, datetime | time) else "date"
        if isinstance(value, str | list | tuple | dict | set) and len(value) > LONGEST_TEXT:
            return "fixed"
        if issubclass(cls, str):
            return "lines" if "\n" in (value or "") else "text"
        return "text" if value is None else "lines" if _is_literal(value) else "fixed"

    @property
    def text(self) -> str:
        value = self.value
        if self.kind == "choice":
            labels = [(type(option).__name__, format_value(option)) for option in self._options]
            mine = (type(value).__name__, format_value(value))  # an enum may have been defined again
            return str(labels.index(mine) if mine in labels else 0)
        if self.kind == "bool":
            return "true" if value else "false"
        if self.kind == "fixed":
            return format_value(value, self.unit)
        if value is None:
            return ""
        if self.kind == "number":
            return numbers.spell(value, self.unit)
        return clip(str(value) if isinstance(value, str | date | time) else repr(value), LONGEST_TEXT)

    def control(self, artifact: str) -> Json:
        control: Json = {"name": self.name, "artifact": artifact, "kind": self.kind, "text": self.text}
        if hint := self.info.description or self.info.title:
            control["hint"] = hint
        if self.kind == "choice":
            control["options"] = [format_value(option, self.unit) for option in self._options]
        if self.kind == "number":
            whole = self._annotations[0] is int
            control |= numbers.scale(self._limits, self.unit, whole, self.sample)
            control |= {"unit": self.unit} if self.unit else {}
        return control

    @property
    def _limits(self) -> Json:
        pairs = ((key, getattr(part, key, None)) for part in self.info.metadata for key in _LIMITS)
        return {key: limit for key, limit in pairs if limit is not None}

    def parse(self, text: str) -> Any:
        """The value that `text` stands for. The input's own checks come after."""
        cls = self._class
        if self.kind == "fixed":
            raise InvalidValue(f"{self.name!r} cannot be typed in. Set it in Python.")
        if self.kind in ("choice", "bool"):
            known = {"true": True, "false": False}
            options = {str(at): each for at, each in enumerate(self._options)} or known
            if text not in options:
                raise InvalidValue(f"{self.name!r} has no option {brief(text)}.")
            return options[text]
        may_be_none = NoneType in self._annotations or (Any in self._annotations and cls is not str)
        if may_be_none and not text.strip():
            return None
        if self.kind == "number":
            number = numbers.parse(text, self.unit, cls)
            if self.unit == "%":
                self._check_percentage(number)
            return number
        if issubclass(cls, str):
            return text
        try:
            return (
                cls.fromisoformat(text.strip())
                if issubclass(cls, date | time)
                else ast.literal_eval(text.strip())
            )
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            like = f" like {brief(self.text)}" if self.text else ', such as 12 or "text"'
            raise InvalidValue(f"{brief(text)} cannot be read. Write a value{like}.") from None

    def _check_percentage(self, value: Any) -> None:
        """The model would word this refusal in fractions, and the user typed a percentage."""
        for key, limit in self._limits.items():
            if key in _BOUNDS and value == value and not getattr(operator, key)(value, limit):
                typed, bound = format_value(value, "%"), format_value(limit, "%")
                raise InvalidValue(f"{self.name!r} cannot be {typed}: it should be {_BOUNDS[key]} {bound}")


def _is_literal(value: Any) -> bool:
    if type(value) not in (list, tuple, dict, set):
        return False
    try:
        return len(text := repr(value)) <= LONGEST_TEXT and same(ast.literal_eval(text), value)
    except (ValueError, SyntaxError, RecursionError):
        return False


def plain_field(name: str, annotation: Any, value: Any = None, unit: str | None = None) -> Field:
    return Field(name, FieldInfo.from_annotation(annotation), value, unit, value)


def fields_of_input(rule: Input, value: Any) -> Iterator[Field]:
    declared = None if hasattr(value, "shape") else peeked(rule.default)  # an old table is dear to rebuild
    annotation: Any = float if rule.type is Number else rule.type
    info = FieldInfo.from_annotated_attribute(annotation, constrained(**rule.field))
    return _flattened(Field(rule.name, info, value, rule.unit, declared))


def _flattened(field: Field) -> Iterator[Field]:
    """A model has a control for each of its fields."""
    if not isinstance(field.value, BaseModel):
        yield field
        return
    for name, info in type(field.value).model_fields.items():
        value, sample = getattr(field.value, name, None), getattr(field.sample, name, None)
        yield from _flattened(Field(f"{field.name}.{name}", info, value, unit_in(info) or field.unit, sample))


def fields_of_parts(rule: Input, stored: Stored, path: str) -> Iterator[Field]:
    """A control for each of the smallest parts in what `path` names, such as the cells of a column."""
    for part in leaves_at(stored, path, rule.name):
        *_, declared = None, *fields_along(rule, stored, part.route)
        kind = float if is_number(part.value) else type(part.value)
        info, unit = declared or FieldInfo.from_annotation(kind), unit_at(rule, stored, part.route)
        yield Field(joined(rule.name, part.path), info, part.value, unit, part.value)


def fields_of_answer(expected: Any) -> list[Field]:
    if not (isinstance(expected, type) and issubclass(expected, BaseModel)):
        return [plain_field("answer", expected)]
    return [
        Field(name, info, None if info.is_required() or info.default_factory else info.default, unit_in(info))
        for name, info in expected.model_fields.items()
    ]
