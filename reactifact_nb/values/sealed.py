"""Keeps stored values out of reach of mutation.

A stored value is an atom (see `ATOMS`) or a `Sealed` box, which hands out copies.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from copy import copy, deepcopy
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from ..errors import InvalidValue
from .contents import code_in
from .equality import same, same_class
from .instances import classes_in, is_flat
from .library_objects import foreign_size, shared_state
from .shapes import (
    ATOMS,
    MAX_DEPTH,
    Shape,
    attributes,
    by_class,
    kinds_of,
    parts,
    redefined,
    shape_of,
    type_name,
)

if TYPE_CHECKING:
    from .frame_copies import Kept

Copier = Callable[[Any], Any]
_COMPOSITE = (Shape.SEQUENCE, Shape.MODEL, Shape.MAPPING, Shape.SET, Shape.OBJECT)

Stored = Any
"""An atom or a `Sealed`."""


class Sealed:
    """A value that only leaves as a copy. Subclasses keep theirs in another form, such as a patch."""

    kinds: tuple[str, ...] = ()
    """The artifact types that the value counts as, if it is a pydantic model."""

    dropped = False
    """Whether the value was given up to save memory."""

    outdated = False
    """Whether the value was stored under an earlier definition of its class."""

    row_key: tuple[Any, ...] = ()
    """If the value is a table, the columns that its rows go by."""

    _classes: frozenset[type] | None = None
    _code: tuple[Any, ...] | None = None

    def __init__(self, private: Any, copier: Copier | None = None) -> None:
        self._value = private
        self._copy = copier
        self.kinds = kinds_of(type(private))

    def peek(self) -> Any:
        """The shared value, for code that will not mutate it."""
        return self._value

    def open(self) -> Any:
        """A copy for code that might."""
        value = self.peek()
        if self._copy is None:
            self._copy = _copier(value)
        return self._copy(value)

    def lend(self) -> Any:
        """A copy for the length of one call. It may share memory that cannot be written to."""
        return self.open()

    def held_classes(self) -> frozenset[type]:
        """The classes of the instances and enum members in the value."""
        if self._classes is None and not self.dropped:
            self._classes = classes_in(self.peek())
        return self._classes or frozenset()

    def held_code(self) -> tuple[Any, ...]:
        """The functions and classes that using the value may run."""
        if self._code is None and not self.dropped:
            if self._copy is _copy_flat_model:
                self._code = (type(self._value),)
            else:
                self._code = () if self._copy in _SHALLOW_COPY.values() else code_in(self.peek())
        return self._code or ()

    def class_names(self) -> set[str]:
        """Their names, which a stored value knows without them."""
        return set(map(type_name, self.held_classes()))

    def same(self, other: Sealed) -> bool:
        return same(self.peek(), other.peek())

    @property
    def nbytes(self) -> int:
        """Roughly the memory that dropping the value would free."""
        return _size(self.peek())

    def drop(self) -> None:
        self.dropped, self._value = True, None

    def renew(self, equal: Sealed) -> None:
        """Take over an equal value's objects, which may be of classes that were defined again."""
        if type(self) is Sealed:
            self._value, self._classes, self._code = equal.peek(), None, None

    def differences(self, name: str, after: Sealed) -> list[tuple[str, Any, Any]] | None:
        """`(id, before, after)` for each changed piece, or None to show the value as a whole."""
        return None

    def beside(self, name: str, others: list[Stored]) -> dict[str, list[Any]] | None:
        """For each piece in which one of `others` differs, what this and each of them holds there."""
        return None


class SealedFrame(Sealed):
    """A frame or a Series that holds no objects, and so needs no look at its cells."""

    _classes = frozenset()

    def __init__(self, kept: Kept, copier: Copier) -> None:
        super().__init__(kept.frame, copier)
        _, self._lend, self._nbytes, self._firsts = kept
        self._code = (type(kept.frame),)

    def lend(self) -> Any:
        return self._lend(self._value)

    def same(self, other: Sealed) -> bool:
        both = self._firsts, other._firsts if isinstance(other, SealedFrame) else None
        return (None in both or both[0] == both[1]) and super().same(other)

    @property
    def nbytes(self) -> int:
        return self._nbytes or super().nbytes


def seal(value: Any) -> Stored:
    """The form in which a value is stored."""
    if type(value) in ATOMS or isinstance(value, Sealed):
        return value
    if (copier := _flat_copier(value)) is not None:
        return Sealed(copier(value), copier)
    if _has_axes(value):
        from .frame_copies import copied, kept

        if (frame := kept(value)) is not None:
            return SealedFrame(frame, copied)
    private = isolate(value)
    return private if type(private) in ATOMS else Sealed(private)


def sealed_anew(model: Any) -> Sealed:
    """Seal a model that was just built, and so needs copying only if it holds something mutable."""
    if not is_flat(model):
        return Sealed(isolate(model))
    if model.__pydantic_fields_set__ == (every_field := _field_names(type(model))):
        _set_given(model, every_field)  # a set of its own would be a third of what history keeps of it
    return Sealed(model, _copy_flat_model)


@by_class
def _field_names(cls: type[BaseModel]) -> set[str]:
    return set(cls.__pydantic_fields__)


def opened(stored: Stored) -> Any:
    """A copy of the value."""
    return stored.open() if isinstance(stored, Sealed) else stored


def lent(stored: Stored) -> Any:
    return stored.lend() if isinstance(stored, Sealed) else stored


def peeked(stored: Stored) -> Any:
    """The value itself, which must not be mutated."""
    return stored.peek() if isinstance(stored, Sealed) else stored


def classes_of(stored: Stored) -> frozenset[type]:
    return stored.held_classes() if isinstance(stored, Sealed) else frozenset()


def is_dropped(stored: Stored) -> bool:
    return isinstance(stored, Sealed) and stored.dropped


def same_stored(a: Stored, b: Stored) -> bool:
    if isinstance(a, Sealed) and isinstance(b, Sealed):
        return not (a.dropped or b.dropped) and (a is b or a.same(b))
    return same(a, b)


def isolate(value: Any, depth: int = 0) -> Any:
    """An equal value that shares nothing mutable with `value`, with NumPy scalars made Python ones."""
    cls = type(value)
    if cls in ATOMS:
        return value
    if depth > MAX_DEPTH:
        raise InvalidValue(f"The value is nested more than {MAX_DEPTH} levels deep, or contains itself.")

    if (copier := _flat_copier(value)) is not None:
        return copier(value)

    def inner(part: Any) -> Any:
        return part if type(part) in ATOMS else isolate(part, depth + 1)

    match shape_of(cls):
        case Shape.MODEL:
            return _isolate_model(value, inner)
        case Shape.ATOM | Shape.CALLABLE | Shape.CLASS:
            return value
        case Shape.NUMPY_SCALAR:
            return value if value.dtype.kind in "mM" else value.item()
        case Shape.SEQUENCE | Shape.SET if cls in (list, tuple, set, frozenset):
            return cls(map(inner, value))
        case Shape.SEQUENCE if hasattr(cls, "_make"):
            return _current(cls)._make(map(inner, value))
        case Shape.MAPPING:
            mapping = copy(value)
            mapping.clear()
            for key, item in value.items():
                mapping[inner(key)] = inner(item)
            return mapping
        case Shape.ENUM:
            return getattr(redefined(cls), "__members__", {}).get(value.name, value)
        case Shape.ARRAY:
            from .arrays import freeze_array

            return freeze_array(value)
        case Shape.FRAME:
            from .frame_copies import isolate_frame

            return isolate_frame(value, inner)
        case Shape.OBJECT if hasattr(cls, "__dataclass_fields__"):
            clone = object.__new__(_current(cls))
            for name, item in attributes(value).items():
                object.__setattr__(clone, name, inner(item))
            return clone
    try:
        return deepcopy(value, {id(shared): shared for shared in shared_state()})
    except Exception as error:
        raise InvalidValue(
            f"A {cls.__name__} cannot be copied, so it cannot be kept safe from mutation ({error}). "
            "Keep it in a global, and store what you read from it."
        ) from error


def _current(cls: type) -> Any:
    """`cls` as its cell last defined it, so that `isinstance` and `==` keep working after a re-run."""
    latest = redefined(cls)
    return latest if latest is cls or same_class(cls, latest) else cls


# The slots' own setters, which take a third of the time of `object.__setattr__`.
_set_fields, _set_given, _set_extra, _set_private = (
    vars(BaseModel)[slot].__set__
    for slot in ("__dict__", "__pydantic_fields_set__", "__pydantic_extra__", "__pydantic_private__")
)
_SHALLOW_COPY: dict[type, Copier] = {
    list: list.copy,
    dict: dict.copy,
    set: set.copy,
    tuple: tuple,
    frozenset: frozenset,
}


def _flat_copier(value: Any) -> Copier | None:
    """What copies `value`, if it is a container or a model that holds only atoms."""
    cls = type(value)
    if cls not in _SHALLOW_COPY:
        return _copy_flat_model if kinds_of(cls) and is_flat(value) else None
    flat = ATOMS.issuperset(map(type, value))
    if flat and cls is dict:
        flat = ATOMS.issuperset(map(type, value.values()))
    return _SHALLOW_COPY[cls] if flat else None


def _copy_flat_model(model: Any) -> Any:
    cls = type(model)
    clone: Any = object.__new__(cls if redefined(cls) is cls else _current(cls))
    _set_fields(clone, model.__dict__.copy())
    _set_given(clone, model.__pydantic_fields_set__.copy())
    _set_extra(clone, None)
    _set_private(clone, None)
    return clone


def _isolate_model(model: Any, inner: Copier) -> Any:
    clone = _copy_flat_model(model)
    clone.__dict__.update((name, inner(value)) for name, value in model.__dict__.items())
    _set_extra(clone, inner(model.__pydantic_extra__))
    _set_private(clone, inner(model.__pydantic_private__))
    return clone


def _copier(value: Any) -> Copier:
    """The cheapest function that isolates this particular value."""
    if _has_axes(value):
        from .arrays import mutable_columns
        from .frame_copies import copied

        return isolate if mutable_columns(value) else copied
    return _flat_copier(value) or isolate


def _has_axes(value: Any) -> bool:
    """Whether it is a frame or a Series."""
    return shape_of(type(value)) is Shape.FRAME and hasattr(value, "axes")


def _size(value: Any, depth: int = 0) -> int:
    shape = shape_of(type(value))
    if shape in _COMPOSITE and depth < 6:
        content = value if type(value) is list else parts(value, shape)
        return sys.getsizeof(value) + _size_of_all(content, depth + 1)
    if shape is Shape.FRAME or shape is Shape.ARRAY:
        from .arrays import frame_bytes, object_cells

        own = frame_bytes(value) if shape is Shape.FRAME else int(value.nbytes)
        return own + sum(_size_of_all(cells, depth + 1) for cells in object_cells(value))
    return foreign_size(value) if shape is Shape.OPAQUE else sys.getsizeof(value)


def _size_of_all(content: Any, depth: int) -> int:
    sample = content[:: len(content) // 8 + 1]
    atoms = ATOMS.issuperset(map(type, sample))
    sampled = sum(map(sys.getsizeof, sample) if atoms else [_size(part, depth) for part in sample])
    return sampled * len(content) // (len(sample) or 1)
