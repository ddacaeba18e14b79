"""Finds the class that a stored value names, among those that exist already, and makes its instances.

Nothing is imported, and only data classes are eligible: pydantic models, enums, dataclasses, named tuples.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import MISSING, fields, is_dataclass
from enum import Enum, Flag
from functools import lru_cache
from typing import Any, Final

from pydantic import BaseModel, ValidationError

from ..engine.validation import explain, revalidated
from ..errors import InvalidValue, StorageError
from ..state.digests import digest
from ..state.shapes import attributes

BASES: Final[dict[str, type]] = {"model": BaseModel, "enum": Enum, "namedtuple": tuple, "dataclass": object}

ClassName = list[str]
"""The family (a key of `BASES`), the module, the qualified name, and a digest of the definition."""


class Unfit(StorageError, InvalidValue):
    """A stored value's class is not defined, or no longer accepts the value."""


def family_of(cls: type) -> str | None:
    if issubclass(cls, BaseModel | Enum):
        return "model" if issubclass(cls, BaseModel) else "enum"
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return "namedtuple"
    return "dataclass" if is_dataclass(cls) else None


@lru_cache(maxsize=1024)
def name_of(cls: type) -> ClassName:
    return [str(family_of(cls)), cls.__module__, cls.__qualname__, digest(cls)]


def find(name: ClassName) -> type:
    family, module, qualified, _ = name
    found: Any = sys.modules.get(module)
    for part in qualified.split("."):
        found = getattr(found, "__dict__", {}).get(part)  # `getattr` alone lets a module import on demand
    if isinstance(found, type) and family_of(found) == family:
        return found
    # A class that was made in a function, or by subscripting a generic one, is in no module's namespace.
    for cls in _newest_first(BASES[family]):
        if cls.__qualname__ == qualified and cls.__module__ == module and family_of(cls) == family:
            return cls
    cure = "Run the cell that defines it" if module == "__main__" else f"Import {module}"
    raise Unfit(f"The stored value needs the class {qualified}, which is not defined yet. {cure}.")


def _newest_first(base: type) -> Iterator[type]:
    pending, seen = [base], set()
    while pending:
        cls = pending.pop()
        if id(cls) not in seen:
            seen.add(id(cls))
            yield cls
            pending += type.__subclasses__(cls)


def content_of(value: Any) -> list[Any]:
    """The plain values that `instance` makes this one from."""
    if isinstance(value, BaseModel):
        own = {name: value.__dict__[name] for name in type(value).model_fields if name in value.__dict__}
        return [own, sorted(value.model_fields_set), value.__pydantic_extra__, value.__pydantic_private__]
    if isinstance(value, Enum):
        return [value.value if isinstance(value, Flag) else value.name]
    return [value._asdict() if isinstance(value, tuple) else attributes(value)]  # type: ignore[attr-defined]


def instance(cls: Any, content: list[Any], changed: bool) -> Any:
    """An instance of `cls`. It is checked only if the class has `changed`, since validators may convert."""
    try:
        if issubclass(cls, BaseModel):
            model = _model(cls, *content)
            return revalidated(model) if changed else model
        if issubclass(cls, Enum):
            return cls(content[0]) if issubclass(cls, Flag) else cls[content[0]]
        if issubclass(cls, tuple):
            return cls(**content[0]) if changed else tuple.__new__(cls, content[0].values())
        return _dataclass(cls, content[0])
    except ValidationError as error:
        problem = explain(error)
    except KeyError as error:
        problem = f"it has no member {error}"
    except (TypeError, ValueError, AttributeError) as error:
        problem = str(error)
    raise Unfit(
        f"The stored value no longer fits the class {cls.__qualname__}: {problem}. "
        "Change the class back, or set a value that fits."
    )


def _model(cls: type[BaseModel], own: Any, given: Any, extra: Any, private: Any) -> BaseModel:
    model = object.__new__(cls)
    if cls.__private_attributes__:
        private = (cls.model_construct(**own).__pydantic_private__ or {}) | (private or {})
    object.__setattr__(model, "__dict__", own)
    object.__setattr__(model, "__pydantic_fields_set__", set(given))
    object.__setattr__(model, "__pydantic_extra__", extra)
    object.__setattr__(model, "__pydantic_private__", private)
    return model


def _dataclass(cls: Any, content: dict[str, Any]) -> Any:
    for field in fields(cls):
        if field.name not in content and field.init:
            if field.default is MISSING and field.default_factory is MISSING:
                raise ValueError(f"it lacks the field {field.name!r}")
            content[field.name] = (
                field.default if field.default_factory is MISSING else field.default_factory()
            )
    made = object.__new__(cls)
    for name, value in content.items():
        object.__setattr__(made, name, value)
    return made
