"""The table of what a view may ask, and the checking of what it sends."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar, get_type_hints

from pydantic import BaseModel, ConfigDict, StrictInt, ValidationError, create_model

from ..errors import InvalidValue, ReactifactError, brief, suggest
from ..values.formatting import clip
from ..values.validation import explain

Json = dict[str, Any]
F = TypeVar("F", bound=Callable[..., Any])
M = TypeVar("M", bound=BaseModel)


class Request(BaseModel):
    id: StrictInt
    op: str
    args: Json = {}


class Handler:
    def __init__(self, function: Callable[..., Any], writes: bool) -> None:
        self.function = function
        self.writes = writes

    @cached_property
    def _arguments(self) -> type[BaseModel]:
        hints = get_type_hints(self.function, localns={"Session": Any}, include_extras=True)
        _session, *parameters = inspect.signature(self.function).parameters.values()
        fields: Json = {
            p.name: (hints[p.name], ... if p.default is p.empty else p.default) for p in parameters
        }
        return create_model("Arguments", __config__=ConfigDict(extra="forbid"), **fields)

    def __call__(self, session: object, args: Json) -> Any:
        return self.function(session, **dict(checked(self._arguments, args)))


_HANDLERS: dict[str, Handler] = {}


def handler(op: str, *, writes: bool = False) -> Callable[[F], F]:
    """Register `function(session, **args)` to answer `op`. One that `writes` is refused in the past."""

    def register(function: F) -> F:
        if op in _HANDLERS:
            raise ValueError(f"The request {op!r} has a handler already.")
        _HANDLERS[op] = Handler(function, writes)
        return function

    return register


def handler_for(op: str) -> Handler:
    if op not in _HANDLERS:
        raise InvalidValue(f"The panel has no request {brief(op)}. {suggest(op[:50], _HANDLERS)}".strip())
    return _HANDLERS[op]


def checked(shape: type[M], message: object) -> M:
    try:
        return shape.model_validate(message)
    except ValidationError as error:
        raise InvalidValue(f"A panel message is malformed: {explain(error)}.") from None


def reply_to(message: object) -> Json:
    """The start of the reply to a message, however malformed that is."""
    id = message.get("id") if isinstance(message, dict) else None
    return {"type": "reply", "id": id if type(id) is int else None}


def refusal(error: BaseException) -> str:
    """An error as the user reads it. Ours name their cause; any other needs its type."""
    text = str(error) if isinstance(error, ReactifactError) else f"{type(error).__name__}: {error}"
    return clip(" ".join([text.removesuffix(": "), *getattr(error, "__notes__", ())]), 2_000)
