"""Checks values with pydantic, and words its findings for people."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from copy import copy
from functools import lru_cache
from operator import is_
from typing import Any, get_args

from pydantic import (
    BaseModel,
    ConfigDict,
    InstanceOf,
    PydanticUserError,
    TypeAdapter,
    ValidationError,
    create_model,
)

from ..errors import ContractError, InvalidValue, brief
from .instances import latest_annotation, misfit, refitted
from .sealed import isolate
from .shapes import ATOMS, Shape, shape_of


def adapter_for(annotation: Any) -> TypeAdapter[Any]:
    try:
        return _cached_adapter(annotation, repr(annotation))
    except TypeError:
        return _adapter(annotation)


@lru_cache(maxsize=1024)
def _cached_adapter(annotation: Any, spelling: str) -> TypeAdapter[Any]:
    # Keyed by spelling too, because `Literal[1, 2]` equals `Literal[2, 1]` and the order is shown.
    return _adapter(annotation)


def _adapter(annotation: Any) -> TypeAdapter[Any]:
    if annotation is defaultdict:  # pydantic would want to choose its factory
        return TypeAdapter(InstanceOf[annotation])
    try:
        return TypeAdapter(annotation, config=ConfigDict(arbitrary_types_allowed=True))
    except PydanticUserError:
        return TypeAdapter(annotation)  # a model, dataclass or TypedDict brings its own config


def explain(error: ValidationError) -> str:
    findings = []
    for finding in error.errors(include_url=False)[:3]:
        place = ".".join(map(str, finding["loc"])) or "it"
        place = f"item {place}" if place[0].isdigit() else place
        message = finding["msg"].removeprefix("Value error, ").removeprefix("Assertion failed, ")
        if message.startswith("Input should"):
            findings.append(f"{place} {message.removeprefix('Input ')}")
        else:
            findings.append(f"{place}: {message}" if finding["loc"] else message)
    return "; ".join(findings)


def revalidated(model: BaseModel, /, **changes: Any) -> BaseModel:
    """`model` validated anew, with `changes`. Assignment and `model_construct` skip checks."""
    cls = type(model)
    given, known = model.__dict__.copy(), cls.__pydantic_fields__
    if not (given.keys() <= known.keys() and ATOMS.issuperset(map(type, given.values()))):
        given = {name: revalidate_inside(value) for name, value in given.items() if name in known}
    if changes or model.__pydantic_extra__:
        given |= (model.__pydantic_extra__ or {}) | changes
    try:
        checked = _validated(cls, given)
    except ValidationError:
        if (stand_in := _with_latest_fields(cls)) is None:
            raise
        checked = _validated(stand_in, refitted(given))
        object.__setattr__(checked, "__class__", cls)
    content = checked.__dict__
    if not all(map(is_, content.values(), given.values())):
        # A validator that converts, say from euros to cents, has had its turn on these.
        for name, value in given.items():
            if type(value) in ATOMS and type(value) is type(content.get(name, ...)) and name not in changes:
                content[name] = value
    if checked.__pydantic_private__ is not None:
        object.__setattr__(checked, "__pydantic_private__", model.__pydantic_private__)
    return checked


def _validated(cls: type[BaseModel], given: dict[str, Any]) -> BaseModel:
    content = given["root"] if cls.__pydantic_root_model__ else given
    checked: BaseModel = cls.__pydantic_validator__.validate_python(content, by_name=True, by_alias=False)
    return checked


def _with_latest_fields(cls: type[BaseModel]) -> type[BaseModel] | None:
    """A subclass to validate with, if the class of a field has been defined again since `cls` was."""
    fields: dict[str, Any] = {
        name: (latest, copy(field))
        for name, field in cls.model_fields.items()
        if (latest := latest_annotation(field.annotation)) is not field.annotation
    }
    return create_model(f"Latest{cls.__name__}", __base__=cls, **fields) if fields else None


def validated_anew(value: Any) -> Any:
    """A value whose classes were changed, with its models checked, or `InvalidValue`."""
    try:
        return revalidate_inside(value)
    except ValidationError as error:
        raise InvalidValue(f"The value {misfit(error.title, explain(error))}") from None


def revalidate_inside(value: Any) -> Any:
    if type(value) in ATOMS:
        return value
    if isinstance(value, BaseModel):
        return revalidated(value)
    if type(value) in (list, tuple) and not ATOMS.issuperset(map(type, value)):
        return type(value)(map(revalidate_inside, value))
    if type(value) is dict:
        return {key: revalidate_inside(item) for key, item in value.items()}
    return isolate(value) if shape_of(type(value)) is Shape.NUMPY_SCALAR else value


def types_meeting(annotation: Any) -> tuple[type, ...]:
    """The types of which every value meets `annotation`."""
    exact = {float: (float, int), int: (int,), str: (str,), bool: (bool,)}
    return exact.get(annotation, ()) if isinstance(annotation, type) else ()


class Contract:
    """An annotation that values on an edge must meet. It converts nothing."""

    def __init__(self, annotation: Any) -> None:
        self.annotation = annotation
        self._validate = adapter_for(annotation).validator.validate_python
        self._surely_fine = types_meeting(annotation)

    def check(self, value: Any, edge: Callable[[], str]) -> Any:
        """Return `value`, or raise an error in which `edge` says who expected it of whom."""
        if type(value) in self._surely_fine:
            return value
        if type(value) not in ATOMS and shape_of(type(value)) is Shape.NUMPY_SCALAR:
            value = isolate(value)
        try:
            checked = self._validate(value, strict=True)
            converted = type(value) is dict and isinstance(checked, BaseModel)
            problem = "it is a dict" if converted else None
        except ValidationError as error:
            problem = None if is_only_redefinition(error) else explain(error)
        if problem is not None:
            wanted = self.annotation if get_args(self.annotation) else self.annotation.__name__
            raise ContractError(f"{edge()} must be {wanted}, but is {brief(value)}: {problem}")
        return value


def is_only_redefinition(error: ValidationError) -> bool:
    """Whether a value was refused only because its class has been defined again."""
    return all(map(_is_redefinition, error.errors()))


def _is_redefinition(finding: Any) -> bool:
    context = finding.get("ctx", {})
    expected = str(context.get("class_name") or context.get("class")).rpartition(".")[2]
    return any(base.__name__ == expected for base in type(finding["input"]).__mro__)
