"""The one way out for what is exported of a workbench: pages, diagrams and a saved notebook's copies."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice, product
from typing import Any, TypeVar

from pydantic import BaseModel, SecretStr

from ..engine.core import Engine
from ..engine.inputs import Input
from ..engine.rules import RULE
from ..masking import passwords_in
from ..redaction import conceal, redact
from ..state.records import Key
from ..state.values import Sealed

T = TypeVar("T")

_MOST_PARTS, _DEEPEST = 50, 3


def public(content: T, engines: Iterable[Engine], names: Iterable[Key]) -> T:
    """Text or JSON about `names`, without secrets. An error may quote an input's password on its own."""
    for engine, name in product(engines, names):
        if isinstance(name, str) and isinstance(engine.fact((RULE, name)), Input):
            stored = engine.fact(name)
            _conceal_parts(stored.peek() if type(stored) is Sealed else stored, _DEEPEST)
    return redact(content)


def _conceal_parts(value: Any, depth: int) -> None:
    if isinstance(value, SecretStr):
        conceal(value)
    elif isinstance(value, str):
        for password in passwords_in(value):
            conceal(password)
    elif depth and isinstance(value, BaseModel | dict):
        for part in islice(
            dict(value).values() if isinstance(value, BaseModel) else value.values(), _MOST_PARTS
        ):
            _conceal_parts(part, depth - 1)
