"""Sorts any Python value into one of a few shapes, and takes composite ones apart.

Equality, isolation and digests all walk values through this one classification.
"""

from __future__ import annotations

import dataclasses
import sys
import sysconfig
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, auto
from fractions import Fraction
from functools import cache, cached_property, partial
from itertools import chain
from pathlib import Path, PurePath
from types import FunctionType, MethodType, NoneType, SimpleNamespace
from typing import Any, TypeVar, cast, get_args, get_origin
from uuid import UUID

from pydantic import BaseModel

from .libraries import is_third_party, package_of
from .stored_names import stored_module

ATOMS = frozenset(
    {NoneType, bool, int, float, complex, str, bytes, range}
    | {Decimal, Fraction, date, datetime, time, timedelta, UUID}
)
"""Types that cannot be mutated, so their values are stored and handed out as they are."""

MAX_DEPTH = 100

F = TypeVar("F", bound=Callable[..., Any])

_LIBRARY_FOLDERS = (sysconfig.get_path("stdlib"), str(Path(__file__).parents[1]), "<frozen")


def by_class(function: F) -> F:
    """`functools.cache`, keeping the signature: its stubs do not know that a class is hashable."""
    return cast(F, cache(function))


class Shape(Enum):
    ATOM = auto()
    NUMPY_SCALAR = auto()
    SEQUENCE = auto()
    MAPPING = auto()
    SET = auto()
    ARRAY = auto()
    FRAME = auto()
    MODEL = auto()
    ENUM = auto()
    OBJECT = auto()  # its attributes are its content
    CALLABLE = auto()
    CLASS = auto()
    OPAQUE = auto()


@by_class
def shape_of(cls: type) -> Shape:
    # A value of theirs can only exist once NumPy or pandas is loaded, so neither is imported here.
    numpy, pandas = sys.modules.get("numpy"), sys.modules.get("pandas")
    candidates: list[tuple[Any, Shape]] = [
        (Enum, Shape.ENUM),
        (numpy.generic if numpy else (), Shape.NUMPY_SCALAR),
        (numpy.ndarray if numpy else (), Shape.ARRAY),
        ((pandas.DataFrame, pandas.Series, pandas.Index) if pandas else (), Shape.FRAME),
        ((type(pandas.NA), pandas.Period, pandas.Interval) if pandas else (), Shape.ATOM),
        ((*ATOMS, PurePath), Shape.ATOM),
        (BaseModel, Shape.MODEL),
        ((list, tuple, deque, bytearray), Shape.SEQUENCE),
        (dict, Shape.MAPPING),
        ((set, frozenset), Shape.SET),
        (type, Shape.CLASS),
        ((FunctionType, MethodType, partial, property, cached_property), Shape.CALLABLE),
        ((staticmethod, classmethod, type(shape_of)), Shape.CALLABLE),
    ]
    for bases, shape in candidates:
        if issubclass(cls, bases):
            return shape
    if cls is SimpleNamespace or dataclasses.is_dataclass(cls) or is_users(cls):
        return Shape.OBJECT
    return Shape.OPAQUE


def is_users(thing: Any) -> bool:
    """Whether a function, class or module is the user's own code rather than an installed library's."""
    if isinstance(thing, FunctionType):
        path = thing.__code__.co_filename
    else:
        name = thing.__module__ if isinstance(thing, type) else thing.__name__
        if name == "__main__":
            return True
        if name.partition(".")[0] in sys.stdlib_module_names:
            return False
        path = getattr(sys.modules.get(name), "__file__", None) or ""
    return is_users_path(path)


def is_users_path(path: str) -> bool:
    return not (path.startswith(_LIBRARY_FOLDERS) or "site-packages" in path or "dist-packages" in path)


def type_name(cls: type) -> str:
    """What identifies a class, however often its cell has defined it."""
    return f"{stored_module(cls)}.{cls.__qualname__}"


def redefined(cls: type) -> type:
    """The class that `cls`'s name stands for now: a newer one if its cell ran again."""
    module = sys.modules.get(cls.__module__)
    bound = cls if module is None else module.__dict__.get(cls.__qualname__, cls)
    if bound is not cls and isinstance(bound, type) and type_name(bound) == type_name(cls):
        return bound
    return cls


@by_class
def kinds_of(cls: type) -> tuple[str, ...]:
    """The artifact types that instances of `cls` count as: its own and its model bases'."""
    return tuple(
        type_name(base) for base in cls.__mro__ if issubclass(base, BaseModel) and base is not BaseModel
    )


def parts(value: Any, shape: Shape) -> Sequence[Any]:
    """The objects that a composite value consists of. They are the same objects until it is mutated."""
    match shape:
        case Shape.SEQUENCE | Shape.SET:
            return tuple(value)
        case Shape.MAPPING:
            return (*value, *value.values())
        case Shape.MODEL:
            fields = map(value.__dict__.get, type(value).__pydantic_fields__)
            return (*fields, value.__pydantic_extra__, value.__pydantic_private__)
        case Shape.OBJECT:
            return tuple(chain.from_iterable(attributes(value).items()))
        case Shape.CALLABLE:
            return _callable_parts(value)
        case Shape.CLASS if is_users(value):
            return _class_parts(value)
        case Shape.OPAQUE if get_origin(value) is not None:
            return (get_origin(value), *get_args(value))
        case Shape.OPAQUE if is_widget(value):
            return (getattr(value, "value", None),)
    return ()


def is_widget(value: Any) -> bool:
    return hasattr(type(value), "model_id") and hasattr(type(value), "observe")


def captured(function: FunctionType) -> list[Any]:
    """The values in a function's closure."""
    values = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # not assigned yet
            values.append(cell.cell_contents)
    return values


def attributes(value: Any) -> dict[str, Any]:
    state = object.__getstate__(value)
    own, slots = state if isinstance(state, tuple) else (state, None)
    return {**(own or {}), **(slots or {})}


def _callable_parts(value: Any) -> Sequence[Any]:
    if isinstance(value, FunctionType) and is_users(value):
        own = (part for item in vars(value).items() if not item[0].startswith("_") for part in item)
        return (value.__code__, value.__defaults__, value.__kwdefaults__, *own)
    holders = ("__wrapped__", "__func__", "__self__", "func", "args", "keywords", "fget")
    found = [getattr(value, name, None) for name in holders]
    if isinstance(value, FunctionType):
        # `singledispatch` keeps its functions in a registry, and another library's wrapper in its closure.
        if isinstance(registry := vars(value).get("registry"), Mapping):
            found += (*registry, *registry.values())
        if is_third_party(package_of(value)):
            found += (part for part in captured(value) if type(part) in ATOMS or callable(part))
    return found


def _class_parts(cls: type) -> Sequence[Any]:
    if issubclass(cls, Enum):
        members = [part for name, member in cls.__members__.items() for part in (name, member.value)]
        return (*members, *(m for m in vars(cls).values() if isinstance(m, FunctionType | property)))
    found: list[Any] = list(cls.__bases__)
    for name, member in vars(cls).items():
        # Since Python 3.14 annotations are a function, whose closure holds all that is generated too.
        is_method = isinstance(member, FunctionType) and not name.startswith("__annotate")
        generated = name.startswith(("__", "_abc_")) and not is_method
        if (not generated and not hasattr(type(member), "__set__")) or isinstance(member, property):
            found += (name, member)
    if issubclass(cls, BaseModel):
        for name, field in cls.__pydantic_fields__.items():
            default = None if field.is_required() or field.default_factory else field.default
            found += (name, field.annotation, default, field.default_factory, field.metadata)
    factories = (field.default_factory for field in vars(cls).get("__dataclass_fields__", {}).values())
    return [*found, *(factory for factory in factories if isinstance(factory, FunctionType))]
