"""Sets branches side by side."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

from ..engine.core import AGENT, RULE, Engine, rule_at
from ..errors import UnknownArtifact
from ..history.merge import MISSING, differences
from ..model.edits import declarations
from ..values.address import joined
from ..values.parts import changed_parts, part_of
from ..values.sealed import Sealed, Stored, isolate, same_stored
from .differences import shown


def compared_rows(engines: Sequence[Engine]) -> dict[str, list[Any]]:
    """A stored value for each branch, by row: changed inputs, then code, then results, then the rest."""
    inputs: dict[str, list[Any]] = {}
    code: dict[str, list[Any]] = {}
    results: dict[str, list[Any]] = {}
    unchanged: dict[str, list[Any]] = {}
    for name in dict.fromkeys(name for engine in engines for name in engine.state.artifact_names()):
        row = [shown(engine.state.get, name) for engine in engines]
        rules = [rule_at(engine.state.get, name) for engine in engines]
        if all(same_stored(row[0], other) for other in row[1:]):
            unchanged[name] = row
        elif any(rule is not None and rule.is_input for rule in rules):
            inputs |= {name: row} | _pieces(name, row)
        else:
            results[name] = row
    for key in dict.fromkeys(key for engine in engines for key in declarations(engine)):
        rules = [engine.fact(key) for engine in engines]
        if len({rule and rule.fingerprint for rule in rules if rule or key[0] == AGENT}) > 1:
            label = f"{key[1]} ({'formula' if key[0] == RULE else 'agent'})"
            code[label] = [MISSING if rule is None else rule.source for rule in rules]
    return inputs | code | results | unchanged


def _pieces(name: str, row: list[Any]) -> dict[str, list[Any]]:
    """A row for each field or cell in which a branch differs from the first, with each branch's own value."""
    first, *others = row
    pieces = first.beside(name, others) if isinstance(first, Sealed) else None
    if pieces is None:
        paths = dict.fromkeys(path for other in others for path in _changed_paths(name, first, other))
        pieces = {joined(name, path): [_part(value, path) for value in row] for path in paths}
    return {id: list(map(_piece_of, row, found)) for id, found in pieces.items()}


def _changed_paths(name: str, first: Stored, other: Stored) -> list[str]:
    if changes := changed_parts(first, other):
        return [part.path for part, _ in changes]
    # A model whose class has gained or lost a field.
    return [id.removeprefix(f"{name}.") for id, _, _ in differences(name, first, other) if id != name]


def _part(stored: Stored, path: str) -> Any:
    try:
        return part_of(stored, path, "")
    except UnknownArtifact:
        return MISSING


def _piece_of(whole: Stored, piece: Any) -> Any:
    is_status = isinstance(whole, str)  # such as "<failed>", which goes for each piece too
    return whole if is_status else piece if piece is MISSING else isolate(piece)


def change(before: Any, after: Any) -> tuple[Any, float | None]:
    """The absolute and the percent difference, where both sides are numbers."""
    if not all(isinstance(side, Real | Decimal) and not isinstance(side, bool) for side in (before, after)):
        return None, None
    try:
        if isinstance(before, Decimal) != isinstance(after, Decimal):
            before, after = float(before), float(after)
        return after - before, float((after - before) / abs(before) * 100) if before else None
    except (ArithmeticError, ValueError):  # a Decimal that is no number, or an integer beyond any float
        return None, None
