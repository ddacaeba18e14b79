"""Finds the pydantic field that declares a part of an artifact, and with it the part's unit."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..engine.core import Rule, rule_at
from ..errors import ReactifactError
from ..history.snapshots import Lookup, fact
from ..values.address import Address
from ..values.containers import Fields, Selection
from ..values.parts import Route, container_of, parts_at
from ..values.sealed import Stored, is_dropped, peeked

if TYPE_CHECKING:
    from pydantic.fields import FieldInfo


def fields_along(rule: Rule | None, stored: Stored, route: Route) -> Iterator[FieldInfo | None]:
    """For each step to a part, its field in a model or in a table's row model, if it has one."""
    if route and (rows := getattr(rule, "row_type", None)):
        column = peeked(stored).columns[route[0][1]]
        yield next((field.info for field in rows.fields if field.column == column), None)
        return
    for depth, place in enumerate(route, start=1):
        if depth == len(route) and not hasattr(type(peeked(stored)), "model_fields"):
            yield None
        elif (container := container_of(stored)) is not None:
            is_model = isinstance(container, Fields)
            yield list(type(container.value).model_fields.values())[place[0]] if is_model else None
            stored = container.items(Selection.of(place))[0]


def unit_at(rule: Rule | None, stored: Stored, route: Route) -> str | None:
    """The unit of the last field on the way to a part that has one, or else the artifact's."""
    units = [unit for field in fields_along(rule, stored, route) if field and (unit := unit_in(field))]
    return units[-1] if units else getattr(rule, "unit", None)


def unit_in(field: FieldInfo) -> str | None:
    unit = field.json_schema_extra.get("unit") if isinstance(field.json_schema_extra, dict) else None
    return unit if isinstance(unit, str) else None


def unit_of(lookup: Lookup, address: str) -> str | None:
    """The unit of an artifact or of a part. Several parts have one only if they share it."""
    name, path = Address.parse(address, lambda name: rule_at(lookup, name) is not None) or Address(address)
    rule, stored = rule_at(lookup, name), fact(lookup, name)
    try:
        routes = [part.route for part in parts_at(stored, path, name)] if not is_dropped(stored) else []
    except ReactifactError:  # it has no such part just now
        routes = []
    if getattr(rule, "row_type", None):
        routes = list({route[0][1]: route for route in routes if route}.values())
    units = {unit_at(rule, stored, route) for route in routes or [()]}
    return units.pop() if len(units) == 1 else None
