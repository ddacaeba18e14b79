"""Finds the class that a stored value names, among those that exist already, and makes its instances.

Nothing is imported, and only data classes are eligible: pydantic models, enums, dataclasses, named tuples.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import is_dataclass
from enum import Enum, Flag
from functools import lru_cache
from typing import Any, Final

from pydantic import BaseModel, ValidationError

from ..errors import InvalidValue, StorageError
from ..values.digests import digest
from ..values.instances import fields_lacking, fields_of, instance_from, misfit, model_from
from ..values.stored_names import stored_module
from ..values.validation import explain, revalidated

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
    return [str(family_of(cls)), stored_module(cls), cls.__qualname__, digest(cls)]


def named(name: ClassName) -> type | None:
    """The class that has this name in its module now."""
    family, module, qualified, _ = name
    found: Any = sys.modules.get(module)
    for part in qualified.split("."):
        found = getattr(found, "__dict__", {}).get(part)  # `getattr` alone lets a module import on demand
    return found if isinstance(found, type) and family_of(found) == family else None


def find(name: ClassName) -> type:
    if (found := named(name)) is not None:
        return found
    family, module, qualified, _ = name
    # A class that was made in a function, or by subscripting a generic one, is in no module's namespace.
    for cls in newest_first(BASES[family]):
        if cls.__qualname__ == qualified and stored_module(cls) == module and family_of(cls) == family:
            return cls
    cure = "Run the cell that defines it" if module == "__main__" else f"Import {module}"
    raise Unfit(f"The stored value needs the class {qualified}, which is not defined yet. {cure}.")


def newest_first(base: type) -> Iterator[type]:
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
        given = sorted(value.model_fields_set)
        return [fields_of(value), given, value.__pydantic_extra__, value.__pydantic_private__]
    if isinstance(value, Enum):
        return [value.value if isinstance(value, Flag) else value.name]
    return [fields_of(value)]


def lost_fields(cls: type, fields: Any) -> list[str]:
    lacking = fields_lacking(cls, fields) if isinstance(fields, dict) else ()
    return [f"{cls.__name__}.{name}" for name in lacking]


def instance(cls: Any, content: list[Any], changed: bool) -> Any:
    """An instance of `cls`. It is checked only if the class has `changed`, since validators may convert."""
    try:
        if issubclass(cls, BaseModel):
            model = model_from(cls, *content)
            return revalidated(model) if changed else model
        if issubclass(cls, Enum):
            return cls(content[0]) if issubclass(cls, Flag) else cls[content[0]]
        return instance_from(cls, content[0], changed)
    except ValidationError as error:
        problem = explain(error)
    except KeyError as error:
        problem = f"it has no member {error}"
    except (TypeError, ValueError, AttributeError) as error:
        problem = str(error)
    raise Unfit(f"The stored value {misfit(cls.__qualname__, problem)}")
