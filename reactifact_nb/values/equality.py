"""Equality by type and content, which decides whether an edit or a result is a change."""

from __future__ import annotations

from datetime import datetime, time
from decimal import Decimal
from operator import is_
from typing import Any

from .digests import digest
from .shapes import Shape, by_class, kinds_of, parts, shape_of, type_name

_EXACT = frozenset({int, str, bool, bytes, type(None)})
_PLAIN = _EXACT | {float}


def same(a: Any, b: Any) -> bool:
    """Whether no formula could tell `a` from `b`. NaN equals NaN; `1`, `1.0` and `True` differ."""
    if a is b:
        return True
    cls = type(a)
    if cls is not type(b) and not same_class(cls, type(b)):
        return False
    if cls in _PLAIN:
        return a == b or (a != a and b != b)  # type: ignore[no-any-return]
    if cls is list or cls is tuple:
        return _same_items(a, b)
    if kinds_of(cls):
        return _same_models(a, b)
    shape = shape_of(cls)
    match shape:
        case Shape.SEQUENCE | Shape.MAPPING | Shape.OBJECT:
            return _same_items(parts(a, shape), parts(b, shape))
        case Shape.ATOM | Shape.NUMPY_SCALAR:
            if isinstance(a, Decimal | datetime | time):
                return repr(a) == repr(b)  # 1.0 and 1.00, or one instant in two zones, compare equal
            return (a == b) is True or (a != a and b != b) or repr(a) == repr(b)
        case Shape.ARRAY | Shape.FRAME:
            from .arrays import same_array, same_frame

            return same_array(a, b, same) if shape is Shape.ARRAY else same_frame(a, b, same)
        case Shape.SET | Shape.ENUM:
            return digest(a) == digest(b)
        case Shape.CLASS:
            return same_class(a, b)
        case Shape.OPAQUE:
            return _same_pickle(a, b)
    return False


def _same_models(a: Any, b: Any) -> bool:
    mine, theirs = a.__dict__, b.__dict__
    for name in type(a).__pydantic_fields__:
        if not same(mine.get(name), theirs.get(name)):
            return False
    return same(a.__pydantic_extra__, b.__pydantic_extra__) and same(
        a.__pydantic_private__, b.__pydantic_private__
    )


def _same_pickle(a: Any, b: Any) -> bool:
    """A library's own == may be looser than ours, or missing. The bytes are compared, never loaded."""
    import pickle

    try:
        return pickle.dumps(a) == pickle.dumps(b)
    except Exception:
        return False


@by_class
def same_class(a: type, b: type) -> bool:
    """Whether one class is the other, defined again with the same meaning."""
    return type_name(a) == type_name(b) and digest(a) == digest(b)


def _same_items(a: Any, b: Any) -> bool:
    if len(a) != len(b):
        return False
    return all(map(is_, a, b)) or all(map(same, a, b))
