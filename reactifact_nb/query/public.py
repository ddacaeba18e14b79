"""The one way out for what is exported of a workbench: pages, diagrams and a saved notebook's copies."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice, product
from typing import Any, TypeVar

from pydantic import BaseModel, SecretStr

from ..engine.core import RULE, Engine
from ..history.records import Key
from ..masking import passwords_in
from ..model.inputs import Input
from ..redaction import conceal, is_named_secret, redact
from ..values.sealed import Sealed

T = TypeVar("T")

_MOST_PARTS, _DEEPEST = 50, 3


def public(content: T, engines: Iterable[Engine], names: Iterable[Key]) -> T:
    """Text or JSON about `names`, without secrets."""
    conceal_inputs(engines, names)
    return redact(content)


def conceal_inputs(engines: Iterable[Engine], names: Iterable[Key]) -> None:
    """Learn the secrets that these inputs hold, since an error or a result may quote one on its own."""
    for engine, name in product(engines, names):
        if isinstance(name, str) and isinstance(engine.fact((RULE, name)), Input):
            stored = engine.fact(name)
            _conceal_parts(name, stored.peek() if type(stored) is Sealed else stored, _DEEPEST)


def _conceal_parts(name: object, value: Any, depth: int) -> None:
    if isinstance(value, SecretStr) or is_named_secret(name, value):
        conceal(value)
    elif isinstance(value, str):
        for password in passwords_in(value):
            conceal(password)
    elif depth and isinstance(value, BaseModel | dict):
        for field, part in islice(value.items() if isinstance(value, dict) else value, _MOST_PARTS):
            _conceal_parts(field, part, depth - 1)
