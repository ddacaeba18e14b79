"""Which numbers an input, or a field of one, accepts."""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from math import ceil, floor, inf, isfinite, isnan, nan, nextafter
from typing import Any, Final, NamedTuple

import pandas as pd
from pydantic import BaseModel, PydanticUserError, TypeAdapter
from pydantic.fields import FieldInfo

from ..engine.core import Engine
from ..errors import InvalidValue, brief
from ..model.inputs import Input
from ..model.part_fields import fields_along
from ..values.formatting import as_decimal, is_number
from ..values.parts import Route, container_of
from ..values.sealed import isolate
from ..values.validation import adapter_for
from .point_columns import as_list
from .targets import Target

DEFAULT_SPREAD: Final = 0.1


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

    def default_range(self, spread: Any = None) -> tuple[Any, Any]:
        """A share to either side. Without one, the bounds if there are two, and otherwise 10 %."""
        if self.bounded and spread is None:
            return self.cast(self.low), self.cast(self.high)
        share = as_decimal(DEFAULT_SPREAD if spread is None else spread)
        ends = sorted(as_decimal(self.current) * factor for factor in (1 - share, 1 + share))
        if self.step is None:
            low, high = map(float, ends)
        else:
            low, high = (
                self.multiple(floor(self.steps_in(ends[0]))),
                self.multiple(ceil(self.steps_in(ends[1]))),
            )
        return self.cast(max(low, self.low)), self.cast(min(high, self.high))


def domain_of(engine: Engine, path: str) -> Domain:
    return shared_domain(Target(engine, path))


def shared_domain(target: Target) -> Domain:
    """The numbers that all of a target's parts accept. If they differ now, `current` is their mean."""
    domains, numbers = domains_of(target), [x for x in as_list(target.values) if is_number(x)]
    if not target.several:
        return domains[0]
    finite = [number for number in numbers if is_finite(number)] or [0]
    steps = [domain.step for domain in domains if domain.step is not None]
    return Domain(
        finite[0] if len(set(finite)) == 1 else sum(finite) / len(finite),
        max(domain.low for domain in domains),
        min(domain.high for domain in domains),
        max(steps, default=None),
    )


def domains_of(target: Target) -> list[Domain]:
    """One for each of a target's `routes`. Among several parts, some may be empty."""
    values = as_list(target.values[: len(target.routes)])
    known = [value for value in values if not (target.several and (value is None or value is pd.NA))]
    if not known or not all(map(is_number, known)):
        found = next((value for value in known if not is_number(value)), None)
        holds = "holds" if target.several else "is"
        has_parts = not target.several and container_of(found) is not None
        raise InvalidValue(
            f"{target.address!r} {holds} {brief(found)}, and this takes an input that is a number."
            + f" Name one of its parts, or all with {target.address + '[*]'!r}." * has_parts
        )
    return [_domain(target, route, value) for route, value in zip(target.routes, values, strict=True)]


def _domain(target: Target, route: Route, current: Any) -> Domain:
    schema = _schema(target, route)
    step = schema.get("multipleOf", 1 if schema.get("type") == "integer" else None)
    domain = Domain(current, step=int(step) if step is not None and step == int(step) else step)
    return domain._replace(
        low=_bound(domain, schema.get("minimum", -inf), schema.get("exclusiveMinimum"), 1),
        high=_bound(domain, schema.get("maximum", inf), schema.get("exclusiveMaximum"), -1),
    )


def _schema(target: Target, route: Route) -> dict[str, Any]:
    """JSON Schema spells out the constraints, in whichever way they were declared."""
    fields = list(fields_along(target.rule, target.stored, route))
    declared = [target.rule.adapter if isinstance(target.rule, Input) else None, *fields]
    last = max((at for at, each in enumerate(declared) if each is not None), default=0)
    schema = {} if declared[last] is None else _json_schema(declared[last])
    for _ in declared[last + 1 :]:  # into a list or a dict
        inner = schema.get("items", schema.get("additionalProperties"))
        schema = inner if isinstance(inner, dict) else {}
    numeric = [one for one in schema.get("anyOf", [schema]) if one.get("type") in ("integer", "number")]
    return {**schema, **max(numeric, key=lambda one: one["type"] == "number", default={})}


@lru_cache(maxsize=64)
def _json_schema(declared: FieldInfo | TypeAdapter[Any]) -> dict[str, Any]:
    adapter = adapter_for(declared.rebuild_annotation()) if isinstance(declared, FieldInfo) else declared
    try:
        return adapter.json_schema()
    except PydanticUserError:
        return {}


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


def is_finite(value: Any) -> bool:
    return isfinite(_as_float(value))


def numbers_in(path: str, value: Any) -> Iterator[str]:
    """`path` if it is a number, or else those of its fields that are."""
    if not isnan(_as_float(value)):
        yield path
    elif isinstance(value, BaseModel):
        for field in type(value).model_fields:
            yield from numbers_in(f"{path}.{field}", getattr(value, field))


def finite_numbers(given: Any, counts: tuple[int, ...], expected: str) -> list[Any]:
    """What a user gave as a few numbers, or an error that says what was `expected`."""
    numbers = [isolate(each) for each in given] if isinstance(given, list | tuple) else []
    if len(numbers) not in counts or not all(map(is_finite, numbers)):
        raise InvalidValue(f"{expected}, not {brief(given[0] if counts == (1,) else given)}.")
    return numbers
