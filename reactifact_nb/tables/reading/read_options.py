"""The keywords that settle what a file leaves open, and the limits on its size."""

import codecs
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from ...errors import InvalidValue

MAX_BYTES = 2_000_000_000
MAX_UNPACKED_WORKBOOK_BYTES = 500_000_000
MAX_CELLS = 250_000_000
MAX_COLUMNS = 5_000


def _one_or_many(value: object) -> object:
    return [value] if isinstance(value, str | int) else value


class ReadOptions(BaseModel):
    """How to read a file. Rows are numbered as a spreadsheet shows them, from 1."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    sheet: str | int | None = None
    encoding: str | None = None
    separator: Annotated[str, Field(pattern=r"^[\t -!#-~]$")] | None = None
    decimal: Literal[".", ","] | None = None
    dayfirst: bool | None = None
    header: Annotated[int, Field(ge=1, le=10_000)] | None = None
    footer: Annotated[int, Field(ge=0)] | None = None
    skip: Annotated[tuple[int, ...], BeforeValidator(_one_or_many)] = ()
    text: Annotated[tuple[str, ...], BeforeValidator(_one_or_many)] = ()

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            return name and codecs.lookup(name).name
        except LookupError as error:
            raise ValueError(str(error)) from None


def read_options(keywords: dict[str, Any]) -> ReadOptions:
    """Check a user's keywords."""
    try:
        return ReadOptions(**keywords)
    except ValidationError as error:
        first = error.errors()[0]
        name = first["loc"][0]
        if first["type"] == "extra_forbidden":
            known = ", ".join(ReadOptions.model_fields)
            raise InvalidValue(f"A table has no option {name}=. There are: {known}.") from None
        raise InvalidValue(f"Can't use {name}={first['input']!r}: {first['msg']}.") from None


def check_limit(origin: str, amount: int, limit: int, unit: str) -> None:
    """Refuse a source that is past one of the limits."""
    if amount > limit:
        raise InvalidValue(
            f"{origin} has {amount:,} {unit}, and the limit is {limit:,}. "
            "Filter or aggregate it first, and pass the result."
        )


def check_shape(origin: str, rows: int, columns: int) -> None:
    """Refuse a table that is too wide or too large."""
    check_limit(origin, columns, MAX_COLUMNS, "columns")
    check_limit(origin, rows * columns, MAX_CELLS, "cells")
