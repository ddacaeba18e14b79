"""Walks over the objects that a value holds, at any depth."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from types import FunctionType, ModuleType
from typing import Any

from .libraries import is_third_party, package_of
from .shapes import ATOMS, Shape, parts, shape_of


def objects_in(value: Any, inner: Callable[[Any], Iterable[Any]]) -> Iterator[Any]:
    """`value` and all that `inner` leads to from it, each once, except for atoms."""
    pending, seen = [value], set()
    for item in pending:
        if type(item) not in ATOMS and id(item) not in seen:
            seen.add(id(item))
            yield item
            pending += [part for part in inner(item) if type(part) not in ATOMS]


def data_in(item: Any) -> Iterable[Any]:
    """The objects that an object holds as data, also in the cells of a frame or inside a library's object."""
    shape = shape_of(type(item))
    if shape is Shape.CLASS or isinstance(item, FunctionType | ModuleType):
        return ()
    if shape is Shape.FRAME:
        from .arrays import mutable_columns

        columns = mutable_columns(item) if hasattr(item, "axes") else ()
        return [cell for at in columns for cell in (item.iloc[:, at] if item.ndim == 2 else item)]
    if shape is Shape.ARRAY:
        return item.flat if item.dtype == object else ()
    if shape is Shape.OPAQUE and is_third_party(package_of(type(item))):
        return list(getattr(item, "__dict__", {}).values())
    return parts(item, shape)


def code_in(value: Any) -> tuple[Any, ...]:
    """The functions and classes in a value, and those of its objects. Using the value may run them."""
    found = (
        each if isinstance(each, FunctionType | type) else type(each) for each in objects_in(value, data_in)
    )
    return tuple(each for each in dict.fromkeys(found) if each.__module__ != "builtins")
