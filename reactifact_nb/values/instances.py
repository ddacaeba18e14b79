"""Carries values over to the latest definitions of their classes, which a cell may define again and again."""

from __future__ import annotations

import dataclasses
import inspect
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from copy import copy, deepcopy
from enum import Enum, Flag
from functools import cached_property, reduce
from operator import or_
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel

from ..errors import InvalidValue
from .contents import objects_in
from .equality import same, same_class
from .shapes import ATOMS, Shape, attributes, is_users, kinds_of, parts, redefined, shape_of, type_name

Latest = Callable[[type], type]
"""Gives the definition that a class has now."""

_INSTANCES = (Shape.MODEL, Shape.OBJECT, Shape.ENUM)
_CONTAINERS = (Shape.SEQUENCE, Shape.SET, Shape.MAPPING)

_seen: dict[str, type] = {}
"""A class of each name that a value has held."""


def misfit(name: str, problem: object) -> str:
    return f"no longer fits the class {name}: {problem}. Change the class back, or set a value that fits."


def left_out(artifact: str, field: str) -> str:
    return (
        f"{artifact!r} holds a value for {field}, and the class now has no such field. "
        f"Change the class back, or run the cell that declares {artifact!r} to drop that value."
    )


def fields_lacking(cls: Any, names: Iterable[str]) -> list[str]:
    """Those of the named fields that a model, a dataclass or a named tuple does not have."""
    kinds = ("model_fields", "_fields", "__dataclass_fields__")
    own = next((getattr(cls, kind) for kind in kinds if hasattr(cls, kind)), None)
    return [] if own is None else [name for name in names if name not in own]


def fields_lost(value: Any) -> Iterator[str]:
    """The fields, such as `Plan.owner`, that are not at their default and that `refitted` would drop."""
    for part in objects_in(value, _fields_or_items):
        if (latest := redefined(cls := type(part))) is not cls and (fields := fields_of(part)):
            for name in set(fields_lacking(latest, fields)).difference(fields_lacking(cls, fields)):
                if not same(fields[name], defaults_of(cls).get(name, ...)):
                    yield f"{cls.__name__}.{name}"


def fields_of(value: Any) -> dict[str, Any] | None:
    """What a model, a dataclass, a named tuple or a plain object holds, by name."""
    cls = type(value)
    if isinstance(value, BaseModel):
        return {name: value.__dict__[name] for name in cls.model_fields if name in value.__dict__}
    if isinstance(value, tuple) and hasattr(cls, "_fields"):
        return dict(zip(cls._fields, value, strict=True))
    return attributes(value) if shape_of(cls) is Shape.OBJECT else None


def classes_in(value: Any) -> frozenset[type]:
    """The classes of the instances and enum members in a value, at any depth."""
    found = {
        cls
        for cls in map(type, objects_in(value, _fields_or_items))
        if shape_of(cls) in _INSTANCES or (issubclass(cls, tuple) and hasattr(cls, "_fields"))
    }
    for cls in found:
        _seen.setdefault(type_name(cls), cls)
    return frozenset(found)


def _fields_or_items(part: Any) -> Iterable[Any]:
    shape = shape_of(type(part))
    return parts(part, shape) if shape in _INSTANCES or shape in _CONTAINERS else ()


def latest_definitions() -> list[type]:
    """Changes whenever the class of any value is defined again."""
    return list(map(redefined, _seen.copy().values()))


def classes_named(annotation: Any) -> set[type]:
    """The classes that an annotation mentions."""
    if get_origin(annotation) is not None:
        return {cls for argument in get_args(annotation) for cls in classes_named(argument)}
    if isinstance(annotation, Enum):
        return {type(annotation)}
    return {annotation} if isinstance(annotation, type) else set()


def latest_among(declared: Iterable[type]) -> Latest:
    """Like `redefined`, which cannot find a class that was made in a function. A declaration knows those."""
    known = set(declared)
    by_name = {type_name(cls): cls for cls in known}
    return lambda cls: redefined(cls if cls in known else by_name.get(type_name(cls), cls))


def latest_annotation(annotation: Any) -> Any:
    """An annotation with the latest definitions of its classes. It is itself if it has them already."""
    if all(redefined(cls) is cls for cls in classes_named(annotation)):
        return annotation
    origin: Any = get_origin(annotation)
    if origin is None:
        return redefined(annotation)
    if origin is Literal:
        return origin[refitted(get_args(annotation))]
    arguments = tuple(map(latest_annotation, get_args(annotation)))
    if origin in (Union, UnionType):
        return reduce(or_, arguments)
    return (Annotated if origin is Annotated else origin)[arguments]


def refitted(value: Any, latest: Latest = redefined) -> Any:
    """`value` made of the latest classes, or `InvalidValue`. Models in it have yet to be validated."""
    if type(value) in ATOMS or _is_flat_and_current(value, latest):
        return value
    if all(latest(cls) is cls for cls in classes_in(value)):
        return value
    made: dict[int, Any] = {}  # plain objects may refer to each other in a circle

    def refit(part: Any) -> Any:
        if type(part) in ATOMS or id(part) in made:
            return made.get(id(part), part)
        cls, shape = latest(type(part)), shape_of(type(part))
        if shape is Shape.ENUM:
            return _member(cls, part)
        if (fields := fields_of(part)) is None:
            return _refilled(part, refit) if shape in _CONTAINERS else part
        if shape is Shape.OBJECT:
            made[id(part)] = _blank(cls)
        changed = cls is not type(part) and not same_class(type(part), cls)
        fields = {name: refit(item) for name, item in fields.items()}
        return with_content(part, cls, fields, changed, made.get(id(part)))

    return refit(value)


def _is_flat_and_current(value: Any, latest: Latest) -> bool:
    """Spares the commonest edit of a model the walk."""
    cls = type(value)
    return bool(kinds_of(cls)) and kinds_of(cls)[0] in _seen and is_flat(value) and latest(cls) is cls


def is_flat(model: Any) -> bool:
    """Whether a model holds only atoms."""
    plain = model.__pydantic_extra__ is None and model.__pydantic_private__ is None
    return plain and ATOMS.issuperset(map(type, model.__dict__.values()))


def _refilled(container: Any, refit: Callable[[Any], Any]) -> Any:
    if isinstance(container, dict):
        mapping = copy(container)
        mapping.clear()
        for key, item in container.items():
            mapping[refit(key)] = refit(item)
        return mapping
    items = map(refit, container)
    return deque(items, container.maxlen) if isinstance(container, deque) else type(container)(items)


def _member(cls: Any, member: Enum) -> Any:
    try:
        return cls(member.value) if isinstance(member, Flag) else cls[member.name]
    except (KeyError, ValueError, TypeError):
        raise InvalidValue(
            f"The value {misfit(cls.__qualname__, f'it has no member {member.name!r}')}"
        ) from None


def with_content(old: Any, cls: type, fields: dict[str, Any], changed: bool, blank: Any = None) -> Any:
    """An instance of `cls` that takes the place of `old`, with these fields."""
    try:
        if issubclass(cls, BaseModel):
            kept = ("model_fields_set", "__pydantic_extra__", "__pydantic_private__")
            return model_from(cls, fields, *(copy(getattr(old, name, None)) for name in kept))
        if changed and shape_of(cls) is Shape.OBJECT and not dataclasses.is_dataclass(cls):
            fields = _plain_attributes(old, cls, fields)
        return instance_from(cls, fields, changed, blank)
    except (TypeError, ValueError) as error:
        raise InvalidValue(f"The value {misfit(cls.__qualname__, error)}") from None


def model_from(cls: type[BaseModel], own: Any, given: Any, extra: Any, private: Any) -> BaseModel:
    """A model with this content, which is not validated. A field that it lacks takes its default."""
    model = object.__new__(cls)
    if cls.__private_attributes__ or own.keys() != cls.model_fields.keys():
        defaults = cls.model_construct(**own)
        known = defaults.__dict__ | own
        own = {name: known[name] for name in cls.model_fields if name in known}
        if cls.__private_attributes__:
            private = (defaults.__pydantic_private__ or {}) | (private or {})
    object.__setattr__(model, "__dict__", own)
    object.__setattr__(model, "__pydantic_fields_set__", set(given or ()))
    object.__setattr__(model, "__pydantic_extra__", extra)
    object.__setattr__(model, "__pydantic_private__", private)
    return model


def instance_from(cls: Any, fields: dict[str, Any], changed: bool, blank: Any = None) -> Any:
    """A named tuple, dataclass or plain object. Only a class that has `changed` has a say in its content."""
    if issubclass(cls, tuple):
        if changed:
            return cls(**{name: item for name, item in fields.items() if name in cls._fields})
        return tuple.__new__(cls, fields.values())
    if changed:
        fields = {
            n: item for n, item in fields.items() if not isinstance(getattr(cls, n, None), cached_property)
        }
    if changed and dataclasses.is_dataclass(cls):
        fields = _dataclass_attributes(cls, fields)
    made = _blank(cls) if blank is None else blank
    for name, item in fields.items():
        if hasattr(made, "__dict__") or hasattr(cls, name):  # a class with slots may have lost one
            object.__setattr__(made, name, item)
    return made


def _blank(cls: type) -> Any:
    """An instance on which none of the user's code has run."""
    built_in: Any = next(base for base in cls.__mro__ if inspect.isbuiltin(vars(base).get("__new__")))
    return built_in.__new__(cls)


def defaults_of(cls: Any) -> dict[str, Any]:
    """The value that each field has unless it is given one."""
    if issubclass(cls, BaseModel):
        return dict(cls.model_construct().__dict__)
    if not dataclasses.is_dataclass(cls):
        return {name: one.default for name, one in parameters_of(cls).items() if one.default is not one.empty}
    return {
        field.name: field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
        for field in dataclasses.fields(cls)
        if field.default is not dataclasses.MISSING or field.default_factory is not dataclasses.MISSING
    }


def _dataclass_attributes(cls: Any, old: dict[str, Any]) -> dict[str, Any]:
    """The old fields, the defaults of new ones, and what `__post_init__` now derives from them."""
    defaults, fields = defaults_of(cls), dataclasses.fields(cls)
    known = defaults | old
    if lacking := [field.name for field in fields if field.init and field.name not in known]:
        raise ValueError(f"it lacks the field {lacking[0]!r}")
    content = {field.name: known[field.name] for field in fields if field.name in known}
    if not hasattr(cls, "__post_init__"):
        return content
    given = {field.name: content[field.name] for field in fields if field.init}
    made = _constructed(cls, given)
    if made is None or not all(same(made.get(name), item) for name, item in given.items()):
        return content | old  # it converts its fields, and has had its turn on these
    derived = {
        name: item for name, item in made.items() if name not in defaults or not same(item, defaults[name])
    }
    return content | derived


def _plain_attributes(old: Any, cls: type, fields: dict[str, Any]) -> dict[str, Any]:
    """`fields`, and the attributes that `__init__` sets by itself as it sets them now."""
    had = attributes(old)
    try:
        before = _constructed(type(old), had) or {}
    except ValueError:
        return fields  # its attributes are not what it was given
    after = _constructed(cls, fields)
    if after is None:
        if lacking := sorted(_required(cls) - _required(type(old)) - fields.keys()):
            raise ValueError(f"it lacks the attribute {lacking[0]!r}")
        return fields
    untouched = {name for name in before.keys() & had.keys() if same(before[name], had[name])}
    return after | {name: item for name, item in fields.items() if name not in untouched}


def _constructed(cls: type, known: dict[str, Any]) -> dict[str, Any] | None:
    """The attributes of a new instance, if `known` says how to make one. A refusal is a ValueError."""
    if not is_users(cls):
        return None  # a stored value must not be able to call a library
    try:
        return attributes(
            cls(**{name: deepcopy(known[name]) for name in parameters_of(cls) if name in known})
        )
    except (ValueError, AssertionError) as error:
        raise ValueError(str(error) or "its own check refuses it") from None
    except Exception:
        return None


def parameters_of(cls: type) -> dict[str, inspect.Parameter]:
    try:
        found = inspect.signature(cls).parameters
    except (TypeError, ValueError):
        return {}
    return {name: one for name, one in found.items() if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)}


def _required(cls: type) -> set[str]:
    return {name for name, one in parameters_of(cls).items() if one.default is one.empty}
