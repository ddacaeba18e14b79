"""The stored form of the type of an input or a question, so that a value can be checked after reopening."""

from __future__ import annotations

from functools import reduce
from operator import or_
from types import NoneType, UnionType
from typing import Any, Final, Literal, Union, get_args, get_origin

from ..model.inputs import Number
from ..values.shapes import type_name
from . import classes
from .forms import Tree, Unstorable
from .value_codec import FORMS

_NAMED: Final[dict[str, Any]] = {form.tag: cls for cls, form in FORMS.items()} | {
    "any": Any,
    "number": Number,
    "none": NoneType,
    "bool": bool,
    "str": str,
    "...": ...,
}
_ARRAYS: Final = ("numpy.ndarray", "pandas.Series", "pandas.DataFrame")


def describe(annotation: Any) -> Tree:
    """The tree for an annotation, or `Unstorable` if it has code or constraints in it."""
    for name, known in _NAMED.items():
        if annotation is known:
            return name
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Literal and all(type(choice) in (str, int, bool, NoneType) for choice in arguments):
        return ["literal", *arguments]
    if origin in (Union, UnionType):
        return ["union", *map(describe, arguments)]
    if origin in (list, tuple, set, frozenset, dict) and arguments:
        return ["generic", describe(origin), *map(describe, arguments)]
    if isinstance(annotation, type) and classes.family_of(annotation):
        return ["class", *classes.name_of(annotation)]
    if isinstance(annotation, type) and type_name(annotation) in _ARRAYS:
        return ["array", annotation.__name__]
    raise Unstorable(f"the type {annotation!r}")


def resolve(tree: Tree) -> Any:
    """The annotation for a tree, or `Unfit` while one of its classes is not defined."""
    if isinstance(tree, str):
        return _NAMED[tree]
    tag, *parts = tree
    if tag == "literal":
        return Literal[tuple(parts)]
    if tag == "class":
        return classes.find(parts)
    if tag == "array":
        import numpy as np
        import pandas as pd

        return {"ndarray": np.ndarray, "Series": pd.Series, "DataFrame": pd.DataFrame}[parts[0]]
    first, *others = map(resolve, parts)
    return reduce(or_, others, first) if tag == "union" else first[tuple(others)]
