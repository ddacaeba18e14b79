"""Which numbers an input, or a field of one, accepts."""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from math import ceil, floor, inf, isfinite, isinf, nan, nextafter
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, PydanticUserError

from ..engine.core import RULE, Engine
from ..errors import InvalidValue, brief
from ..model.edits import address_of
from ..model.inputs import Input
from ..values.formatting import as_decimal, is_number
from ..values.sealed import isolate
from ..values.validation import adapter_for
from .evaluator import value_of


class Domain(NamedTuple):
    current: Any
    low: Any = -inf
    high: Any = inf
    step: Any = None
    """All values are multiples of it: 1 for whole numbers."""

    @property
    def bounded(self) -> bool:
        return isfinite(self.low) and isfinite(self.high)

    def cast(self, number: Any) -> Any:
        """A number as the kind that the formulas expect: a float does not mix with a Decimal."""
        if isinstance(self.current, Decimal):
            return as_decimal(number)
        return Fraction(as_decimal(number)) if isinstance(self.current, Fraction) else number

    def multiple(self, count: int) -> Any:
        return self.cast(
            count * self.step if isinstance(self.step, int) else float(count * as_decimal(self.step))
        )

    def steps_in(self, number: Any) -> Decimal:
        return as_decimal(number) / as_decimal(self.step)

    def nearest(self, number: Any) -> Any:
        return self.cast(number) if self.step is None else self.multiple(round(self.steps_in(number)))

    def default_range(self) -> tuple[Any, Any]:
        """The bounds if there are two, and otherwise 10 % to either side."""
        if self.bounded:
            return self.cast(self.low), self.cast(self.high)
        ends = sorted(as_decimal(self.current) * Decimal(factor) for factor in ("0.9", "1.1"))
        if self.step is None:
            low, high = map(float, ends)
        else:
            low, high = (
                self.multiple(floor(self.steps_in(ends[0]))),
                self.multiple(ceil(self.steps_in(ends[1]))),
            )
        return self.cast(max(low, self.low)), self.cast(min(high, self.high))


def domain_of(engine: Engine, path: str) -> Domain:
    current = value_of(engine, path)
    if not is_number(current):
        raise InvalidValue(f"{path!r} is {brief(current)}, and this takes an input that is a number.")
    schema = _schema(engine, path)
    step = schema.get("multipleOf", 1 if schema.get("type") == "integer" else None)
    domain = Domain(current, step=int(step) if step is not None and step == int(step) else step)
    return domain._replace(
        low=_bound(domain, schema.get("minimum", -inf), schema.get("exclusiveMinimum"), 1),
        high=_bound(domain, schema.get("maximum", inf), schema.get("exclusiveMaximum"), -1),
    )


def _schema(engine: Engine, path: str) -> dict[str, Any]:
    """JSON Schema spells out the constraints, in whichever way they were declared."""
    name, field = address_of(engine, path)
    if field:
        owner, _, last = path.rpartition(".")
        info = type(value_of(engine, owner)).model_fields[last]
        adapter = adapter_for(
            Annotated[(info.annotation, *info.metadata)] if info.metadata else info.annotation
        )
    elif isinstance(rule := engine.fact((RULE, name)), Input):
        adapter = rule.adapter
    else:
        return {}
    try:
        schema = adapter.json_schema()
    except PydanticUserError:
        return {}
    numeric = [one for one in schema.get("anyOf", [schema]) if one.get("type") in ("integer", "number")]
    return {**schema, **max(numeric, key=lambda one: one["type"] == "number", default={})}


def _bound(domain: Domain, inclusive: Any, exclusive: Any, inward: int) -> Any:
    """The outermost value that is accepted."""
    is_open = exclusive is not None and exclusive * inward >= inclusive * inward
    limit = exclusive if is_open else inclusive
    if not isfinite(limit):
        return limit
    if domain.step is None:
        return nextafter(limit, inward * inf) if is_open else limit
    steps = domain.steps_in(limit) * inward
    return domain.multiple(inward * (floor(steps) + 1 if is_open else ceil(steps)))


def _as_float(value: Any) -> float:
    """NaN for all but a number that a float can hold."""
    try:
        return float(value) if is_number(value) else nan
    except (ValueError, OverflowError):  # a signalling NaN, or an integer of hundreds of digits
        return nan


def numbers_in(path: str, value: Any, finite: bool = True) -> Iterator[str]:
    """`path` if it is a number, or else those of its fields that are."""
    if isfinite(number := _as_float(value)) or (isinf(number) and not finite):
        yield path
    elif isinstance(value, BaseModel):
        for field in type(value).model_fields:
            yield from numbers_in(f"{path}.{field}", getattr(value, field), finite)


def finite_numbers(given: Any, counts: tuple[int, ...], expected: str) -> list[Any]:
    """What a user gave as a few numbers, or an error that says what was `expected`."""
    numbers = [isolate(each) for each in given] if isinstance(given, list | tuple) else []
    if len(numbers) not in counts or not all(isfinite(_as_float(each)) for each in numbers):
        raise InvalidValue(f"{expected}, not {brief(given[0] if counts == (1,) else given)}.")
    return numbers
