"""Lists the numbers that an analysis can move: each by itself or, where they are many, by the column."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import compress
from typing import Any, Final

import numpy as np
import pandas as pd

from ..engine.core import Engine, Node
from ..errors import UnknownArtifact
from ..model.edits import address_of
from ..model.formulas import Formula
from ..model.inputs import Input
from ..values.address import Label, joined, spelled_field, steps_of
from ..values.containers import Fields
from ..values.formatting import is_number
from ..values.labels import Side
from ..values.parts import container_of
from ..values.sealed import Stored, peeked
from .cone import Cone, parents_of
from .domains import is_finite
from .evaluator import cone_of
from .targets import Target

MOST_CELLS: Final = 500
_FEW_SERIES: Final = 50


def columns_read_by(copy: Engine, output: str) -> list[Target]:
    """The numbers that `output` depends on and that can be set. Those of a column come as one target."""
    cone, end = cone_of(copy, [], [output]), address_of(copy, output)
    inputs = {node.key: node for node in cone.nodes if isinstance(node.rule, Input)}
    columns: list[Target] = []
    for node in (inputs[key] for key in copy.state if key in inputs):
        paths = dict.fromkeys([end.path] if node.name == end.name else _paths_read(cone, node))
        for path in [""] if "" in paths else paths:
            try:
                columns += columns_in(copy, Target(copy, joined(node.name, path)))
            except UnknownArtifact:
                continue  # its reader fails, and says so
    return columns


def _paths_read(cone: Cone, node: Node) -> Iterator[str]:
    for reader in cone.nodes:
        rule = reader.rule
        if node not in parents_of(reader):
            continue
        if not isinstance(rule, Formula) or node.name in rule.condition_reads or node.name not in rule.reads:
            yield ""
            continue
        for path in (address.path for address in rule.addresses if address.name == node.name):
            if path or node.name not in rule.columns:
                yield path
            else:
                yield from (joined("[*]", spelled_field(column)) for column in rule.columns[node.name])


def columns_in(copy: Engine, target: Target) -> list[Target]:
    """The numbers in what a target names. A table's key is among them only if it is named by itself."""
    if not target.several:
        paths = column_paths(target.parts[0].value)
        return [Target(copy, joined(target.address, path)) if path else target for path in paths]
    if columns := _columns_of_rows(target):
        return [Target(copy, target.address + column) for column in columns]
    known = () if target.block else (value for value in target.values if value is not None)
    if target.block or (target.parts and all(map(is_number, known)) and not _has_key(target)):
        return [target]
    return [column for one in target.each() if not _has_key(one) for column in columns_in(copy, one)]


def _columns_of_rows(target: Target) -> list[str]:
    """If it names whole rows of a frame, what to add to its address for each column of numbers."""
    frame, (first, *rest) = peeked(target.stored), steps_of(target.path, target.name)
    if not isinstance(frame, pd.DataFrame) or frame.columns.nlevels > 1 or rest or isinstance(first, Label):
        return []
    levels = len(getattr(target.stored, "row_key", ())) or frame.index.nlevels
    return [path.partition("]")[2] for path in column_paths(target.stored)] if len(first) <= levels else []


def _has_key(target: Target) -> bool:
    key = getattr(target.stored, "row_key", ())
    places = {route[0][1] for route in target.routes} if key else ()
    return any(peeked(target.stored).columns[at] in key for at in places)


def column_paths(stored: Stored, numbers_only: bool = True) -> list[str]:
    """A path for each column in a value, but for a table's keys, and for each part that is in none."""
    value, container = peeked(stored), container_of(stored)
    if container is None:
        return [""] * (is_finite(value) or not numbers_only)
    every = [",".join("*" * len(side.levels)) for side in container.sides]
    if isinstance(value, pd.DataFrame):
        key = getattr(stored, "row_key", ())
        return [
            container.path([every[0], spelling])
            for at, spelling in _named(container.sides[1])
            if value.columns[at] not in key and (not numbers_only or _holds_numbers(value.iloc[:, at]))
        ]
    if isinstance(value, np.ndarray | pd.Series):
        return [container.path(every)] * (not numbers_only or _holds_numbers(value))
    inner = [column_paths(item, numbers_only) for item in container.items(container.select(())[0])]
    are_records = all(paths == inner[0] for paths in inner) and not isinstance(container, Fields)
    # A few series in a dict are each a column. Many are rows, as a list of records is.
    if inner and are_records and (len(inner) > _FEW_SERIES or not any("*" in path for path in inner[0])):
        return [joined(container.path(every), path) for path in inner[0]]
    return [
        joined(container.path([own]), path) for at, own in _named(container.sides[0]) for path in inner[at]
    ]


def _named(side: Side) -> Iterator[tuple[int, str]]:
    """The position and the spelling of each label that names one part."""
    places = range(len(side))
    return compress(enumerate(side.spellings(places)), side.have_own_labels(places))


def _holds_numbers(cells: Any) -> bool:
    known = pd.Series(np.ravel(cells)).dropna() if isinstance(cells, np.ndarray) else cells.dropna()
    is_numeric = known.dtype.kind in "iuf" or (known.dtype == object and all(map(is_number, known)))
    return bool(len(known) and is_numeric)


def cell_by_cell(columns: Iterable[Target]) -> list[Target]:
    """Each number by itself. Past `MOST_CELLS`, the longest columns stay whole until the rest fit."""
    columns = list({target.address: target for target in columns}.values())
    count, whole = sum(len(target.values) for target in columns), set()
    for target in sorted(columns, key=lambda target: -len(target.values)):
        if count > MOST_CELLS and len(target.values) > 1:
            count -= len(target.values) - 1
            whole.add(target)
        elif len({part.path for part in target.parts}) < len(target.parts):
            whole.add(target)  # rows that share a label have no address of their own
    singles = (
        one
        for target in columns
        for one in ([target] if target in whole else target.each())
        if one in whole or is_finite(one.values[0])
    )
    return list({one.address: one for one in singles}.values())
