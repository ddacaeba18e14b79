"""Spells artifacts and tool results as the JSON that a model reads."""

from __future__ import annotations

from typing import Any

from pydantic_ai.messages import BinaryContent, FileUrl
from pydantic_core import to_json

from ..errors import DefinitionError
from ..values.shapes import Shape, shape_of


def as_json(value: Any) -> str:
    return to_json(value, inf_nan_mode="strings", bytes_mode="base64", fallback=spelled).decode()


def as_prompt(prompt: Any) -> Any:
    """Text stays text, and so does a list that holds a document or an image. All else is JSON."""
    has_files = isinstance(prompt, list) and any(isinstance(part, BinaryContent | FileUrl) for part in prompt)
    return prompt if has_files or isinstance(prompt, str) else as_json(prompt)


def is_array(value: Any) -> bool:
    return shape_of(type(value)) in (Shape.FRAME, Shape.ARRAY, Shape.NUMPY_SCALAR)


def spelled(value: Any) -> Any:
    """What stands for a value that JSON lacks. A table is CSV, which takes the fewest tokens."""
    if hasattr(value, "to_csv"):
        numbered = type(value.index).__name__ == "RangeIndex" and value.index.name is None
        return value.to_csv(index=not numbered, lineterminator="\n")
    if is_array(value):
        return value.tolist()
    if str(value) == object.__repr__(value):
        raise DefinitionError(f"A model cannot read a {type(value).__name__}. Give it text or plain data.")
    return str(value)
