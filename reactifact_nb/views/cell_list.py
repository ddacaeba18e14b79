"""Lists the numbers inside a value by their addresses, a few at a time, and says which are overridden."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice, product
from typing import Annotated

from pydantic import BaseModel, Field

from ..engine.core import Engine, rule_at
from ..history.snapshots import Lookup
from ..model.claims import Claim, claim_on
from ..model.part_fields import unit_at
from ..model.pin_rule import pin_keys
from ..values.address import LONGEST_ADDRESS, joined, starts_of
from ..values.containers import Selection
from ..values.formatting import as_decimal, clip, format_number, is_number
from ..values.parts import Part, container_of
from ..values.sealed import Stored, is_dropped, peeked
from .requests import Json, handler
from .session import Session
from .typed_numbers import spell

MOST_LISTED = 1_000
MOST_SEARCHED = 200_000
"""How many rows of a value are looked at."""
_BLOCK, _GLANCED = 2_000, 8
Search = Annotated[str, Field(max_length=LONGEST_ADDRESS)]


def cells_in(whole: Part, words: Sequence[str] = (), most: int = MOST_SEARCHED) -> Iterator[Part]:
    """Each number or gap in a value whose path has all `words` in it."""
    words = [word for word in words if word not in whole.path.casefold()]
    if (container := container_of(whole.value)) is None:
        if not words and (is_number(value := peeked(whole.value)) or value is None):
            yield whole._replace(value=value)
        return
    rows, *others = container.sides
    across = [range(min(len(side), _BLOCK)) for side in others]
    columns = list(product(*(side.spellings(own) for side, own in zip(others, across, strict=True))))
    in_columns = " ".join(map(" ".join, columns)).casefold()
    is_flat = hasattr(container.value, "shape")  # so a word that no column has must be in the row's label
    needed = [word for word in words if word not in in_columns] if is_flat else []
    searched, step = range(min(len(rows), most)), max(1, _BLOCK // max(1, len(columns)))
    for block in (searched[first : first + step] for first in searched[::step] if columns):
        labelled = zip(block, rows.spellings(block), strict=True)
        hits = {at: row for at, row in labelled if all(word in row.casefold() for word in needed)}
        found = Selection((list(hits), *across), ())
        paths = (container.path([row, *column]) for row, column in product(hits.values(), columns))
        for path, place, item in zip(
            paths, found.places, container.items(found) if hits else [], strict=True
        ):
            yield from cells_in(Part(joined(whole.path, path), (*whole.route, place), item), words, most)


def has_cells(stored: Stored) -> bool:
    """Whether a value has numbers inside, to judge by its start. A model's fields are no cells."""
    if is_dropped(stored) or isinstance(peeked(stored), BaseModel) or container_of(stored) is None:
        return False
    return any(is_number(part.value) for part in cells_in(Part("", (), stored), most=_GLANCED))


def words_of(search: str) -> list[str]:
    """The signs of an address part words as spaces do, so that an address finds itself."""
    return search.casefold().translate(str.maketrans('[].,"', "     ")).split()


@lru_cache(maxsize=8)  # a grid asks at each scroll, and a whole column may be overridden
def _overridden(name: str, own: Claim | None) -> set[str]:
    """The addresses that a scenario has set in an input."""
    if own is None or own.pieces is None:
        return {joined(name, path) for path in own.fields or [""]} if own else set()
    ids = own.pieces.ids(name)  # which has the row of each cell too
    return ids.difference(start for address in ids for start in starts_of(address)[:-1])


def part_flags(engine: Engine, lookup: Lookup, name: str) -> Callable[[str], str | None]:
    """Tells whether the part of an artifact at an address is pinned or overridden."""
    pinned = {joined(name, key[2]) for key in pin_keys(lookup, name) if len(key) > 2}
    is_scenario = engine.lane.follows is not None and lookup == engine.state.get
    overridden = _overridden(name, claim_on(engine, name) if is_scenario else None)

    def flag(address: str) -> str | None:
        starts = starts_of(address)
        return (
            "pinned"
            if pinned.intersection(starts)
            else "override"
            if overridden.intersection(starts)
            else None
        )

    return flag


@handler("cells")
def cells(
    session: Session, name: str, count: Annotated[int, Field(ge=1, le=MOST_LISTED)], search: Search = ""
) -> Json:
    with session.looking() as boxes:
        lookup = boxes.lookup
        record = lookup(name)
        if record is None or record.hold is not None or is_dropped(record.value):
            return {"cells": [], "more": False, "computed": False}
        found = list(islice(cells_in(Part(name, (), record.value), words_of(search)), count + 1))
        rule, flag = rule_at(lookup, name), part_flags(session.engine, lookup, name)
        listed = [
            _described(part, unit_at(rule, record.value, part.route)) | {"flag": flag(part.path)}
            for part in found[:count]
        ]
        return {"cells": listed, "more": len(found) > count, "computed": not (rule and rule.is_input)}


def _described(part: Part, unit: str | None) -> Json:
    is_gap = part.value is None or as_decimal(part.value).is_nan()
    return {
        "address": clip(part.path, LONGEST_ADDRESS),
        "text": "" if is_gap else format_number(part.value, unit),
        "typed": "" if is_gap else spell(part.value, unit),
    }
