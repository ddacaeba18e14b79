"""Rows typed by a pydantic model."""

import datetime
import enum
import types
import typing
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property, partial
from typing import Annotated, Any

import numpy as np
import pandas as pd
from annotated_types import Ge, Gt, Le, Lt
from pydantic import BaseModel, ConfigDict, FailFast, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from ...errors import InvalidValue, listed
from ...values.cell_values import plain
from ..frames.column_names import matching, shown
from ..reading import Loaded
from ..reading.cells import Kind

# For a field's type: how a file's cells are read, and the column's dtype, required and optional.
_TYPES: list[tuple[type, Kind, str, str]] = [
    (bool, "flag", "bool", "boolean"),
    (int, "number", "int64", "Int64"),
    (float, "number", "float64", "float64"),
    (Decimal, "decimal", "object", "object"),
    (datetime.date, "date", "datetime64[us]", "datetime64[us]"),
    (str, "text", "str", "str"),
]


@dataclass(frozen=True)
class _Field:
    name: str
    column: str  # the alias, where the field has one
    info: FieldInfo
    kind: Kind | None
    dtype: str
    config: ConfigDict

    @cached_property
    def adapter(self) -> TypeAdapter[list[Any]]:
        """Checks a list of this field's values."""
        one: Any = self.info.rebuild_annotation()
        return TypeAdapter(Annotated[list[one], FailFast()], config=self.config)


class RowType:
    """Checks and converts a table's rows. Columns that the model doesn't name are kept as read."""

    def __init__(self, model: type[BaseModel]) -> None:
        if not (isinstance(model, type) and issubclass(model, BaseModel)):
            raise InvalidValue(f"row= takes a pydantic model class, not {shown(model)}.")
        self.model = model
        self.fields = [_field(name, info, model.model_config) for name, info in model.model_fields.items()]
        self._by_name: dict[Hashable, _Field] = {field.column: field for field in self.fields}
        self.kinds = {field.column: field.kind for field in self.fields if field.kind}
        self.dtypes = {field.column: field.dtype for field in self.fields}
        self.required = [field.column for field in self.fields if field.info.is_required()]

    def typed(self, table: Loaded) -> Loaded:
        """Return the table with the model's columns first, in the model's spelling and types."""
        table = replace(table, frame=self._renamed(table))
        columns = self._by_row(table) if self.has_own_checks else self._by_column(table)
        frame = table.frame.copy(deep=False)
        for name, values in columns.items():
            frame[name] = values.set_axis(frame.index)
        order = [*self.dtypes, *(name for name in frame.columns if name not in self.dtypes)]
        return replace(table, frame=frame if order == list(frame) else frame[order])

    def row(self, values: Mapping[Hashable, Any], place: Callable[[], str]) -> dict[Hashable, Any]:
        """Return one row as the model converts it. `place` names the row in an error."""
        try:
            made = self.model.model_validate(self._given(values), strict=False)
        except ValidationError as error:
            problem = error.errors()[0]
            raise _refusal(place(), next(iter(problem["loc"]), None), problem) from None
        return {**values, **{f.column: _stored(getattr(made, f.name)) for f in self.fields}}

    def cell(self, name: Hashable, value: Any, place: Callable[[], str]) -> Any:
        """Return one cell as its field converts it. Without `has_own_checks`, that checks all."""
        if (field := self._by_name.get(name)) is None:
            return value
        if value is None and not field.info.is_required():
            return _stored(field.info.default)
        try:
            return _stored(field.adapter.validate_python([value], strict=False)[0])
        except ValidationError as error:
            raise _refusal(place(), name, error.errors()[0]) from None

    def _renamed(self, table: Loaded) -> pd.DataFrame:
        names = {}
        for field in self.fields:
            found = matching(field.column, table.frame.columns)
            found = matching(field.name, table.frame.columns) if found is None else found
            if found is not None:
                names[found] = field.column
            elif field.info.is_required():
                raise InvalidValue(
                    f"{table.origin} has no column {field.column!r}, which {self.model.__name__} "
                    f"needs. Its columns are {listed(table.frame.columns)}."
                )
        others = [name for name in table.frame.columns if name not in names]
        if others and self.model.model_config.get("extra") == "forbid":
            raise InvalidValue(f"{table.origin}: {self.model.__name__} forbids {listed(others)}.")
        return table.frame.rename(columns=names)

    @cached_property
    def has_own_checks(self) -> bool:
        """Whether the model has code that may look at several fields, or differ by row."""
        own = self.model.__pydantic_decorators__
        return bool(
            own.field_validators
            or own.model_validators
            or own.validators
            or own.root_validators
            or self.model.__pydantic_post_init__
            or any(f.info.default_factory or _has_function(f.info) for f in self.fields)
        )

    def _given(self, values: Mapping[Hashable, Any]) -> dict[str, Any]:
        """An empty cell takes its field's default, where there is one."""
        return {
            field.column: value
            for field in self.fields
            if (value := values.get(field.column)) is not None or field.column in self.required
        }

    def _by_row(self, table: Loaded) -> dict[str, pd.Series]:
        names = [field.column for field in self.fields if field.column in table.frame]
        values: dict[str, list[Any]] = {field.column: [] for field in self.fields}
        for at, row in enumerate(zip(*(_python_values(table.frame[name]) for name in names), strict=True)):
            typed = self.row(dict(zip(names, row, strict=True)), partial(table.place, at))
            for name, column in values.items():
                column.append(typed[name])
        return {field.column: _column(values[field.column], field, table) for field in self.fields}

    def _by_column(self, table: Loaded) -> dict[str, pd.Series]:
        """Check each column by itself, which is many times faster, and return those that were converted."""
        columns = {}
        for field in self.fields:
            absent = field.column not in table.frame
            given = pd.Series(np.nan, table.frame.index) if absent else table.frame[field.column]
            if not self._holds_at_its_ends(field, given):
                columns[field.column] = _checked(field, given, table)
        return columns

    def _holds_at_its_ends(self, field: _Field, column: pd.Series) -> bool:
        """A full column of the right type, with no rule but bounds, is as good as its extremes."""
        if (
            field.info.annotation not in (int, float, str)
            or not all(isinstance(rule, Ge | Gt | Le | Lt) for rule in field.info.metadata)
            or any(setting.startswith("str_") for setting in self.model.model_config)
            or column.dtype != field.dtype
            or column.empty
            or column.hasnans
        ):
            return False
        try:
            field.adapter.validate_python([plain(column.min()), plain(column.max())])
        except ValidationError:
            return False
        return True


def _field(name: str, info: FieldInfo, config: ConfigDict) -> _Field:
    alias = info.validation_alias if isinstance(info.validation_alias, str) else name
    options = _alternatives(info.annotation)
    optional = type(None) in options or info.default is None
    options -= {type(None)}
    for base, kind, dtype, optional_dtype in _TYPES:
        if all(isinstance(one, type) and issubclass(one, base) for one in options):
            return _Field(name, alias, info, kind, optional_dtype if optional else dtype, config)
    return _Field(name, alias, info, None, "object", config)


def _alternatives(annotation: Any) -> set[Any]:
    """Return the types that an annotation allows."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated:
        return _alternatives(arguments[0])
    if origin in (typing.Union, types.UnionType):
        return {one for argument in arguments for one in _alternatives(argument)}
    if origin is typing.Literal:
        return {type(_stored(value)) for value in arguments}
    if isinstance(annotation, type) and issubclass(annotation, enum.Enum):
        return {type(_stored(member)) for member in annotation}
    return {origin or annotation}


def _has_function(info: FieldInfo) -> bool:
    return any(hasattr(item, "func") for item in info.metadata)


def _stored(value: Any) -> Any:
    return value.value if isinstance(value, enum.Enum) else value


def _python_values(column: pd.Series) -> list[Any]:
    return list(map(plain, column.tolist()))


def _checked(field: _Field, given: pd.Series, table: Loaded) -> pd.Series:
    """Convert each distinct value once. An empty cell takes the field's default, where there is one."""
    if given.dtype == object:  # 1 and True hash alike, and a list not at all
        codes, values = np.arange(len(given)), _python_values(given)
    else:
        codes, distinct = pd.factorize(given, use_na_sentinel=False)
        values = _python_values(pd.Series(distinct))
    filled = {at: value for at, value in enumerate(values) if value is not None or field.info.is_required()}
    try:
        converted = field.adapter.validate_python(list(filled.values()), strict=False)
    except ValidationError as error:
        problem = error.errors()[0]
        row = int(np.argmax(codes == list(filled)[int(problem["loc"][0])]))
        raise _refusal(table.place(row), field.column, problem) from None
    checked = [field.info.default] * len(values)
    for at, value in zip(filled, converted, strict=True):
        checked[at] = value
    return _column(checked, field, table).take(codes)


def _column(values: list[Any], field: _Field, table: Loaded) -> pd.Series:
    values = list(map(_stored, values))
    try:
        if field.kind == "date" and any(getattr(value, "tzinfo", None) for value in values):
            return pd.to_datetime(values, utc=True).to_series()
        return pd.Series(values, dtype=field.dtype)
    except (OverflowError, TypeError, ValueError) as error:
        raise InvalidValue(
            f"{table.origin}, column {field.column!r}: its values don't fit {field.dtype} ({error})."
        ) from None


def _refusal(place: str, column: object, problem: Any) -> InvalidValue:
    reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if column is None:
        return InvalidValue(f"{place}: {reason}.")
    value = "an empty cell" if problem["input"] is None else shown(problem["input"])
    return InvalidValue(f"{place}, column {column!r}: {value} is refused: {reason}.")
