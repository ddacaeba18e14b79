"""What the Analyse view offers: results and their parts, and the inputs, columns and cells to vary."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from ..engine.core import Engine
from ..errors import ReactifactError
from ..model.edits import address_of
from ..model.inputs import Input
from ..values.address import is_within, joined
from ..values.formatting import is_number
from ..values.parts import Part, part_of
from ..values.sealed import Stored, peeked
from .cell_list import Search, cells_in, has_cells, words_of
from .number_lines import lines_of
from .requests import Json, handler
from .session import Session
from .typed_numbers import spell

if TYPE_CHECKING:
    from ..analysis.targets import Target

MOST_CHOICES = 200
MOST_MATCHES = 8
_MOST_AVERAGED = 1_000
"""A longer column gets no suggested range, which would take a look at each of its cells."""


@handler("analyse.choices")
def choices(
    session: Session,
    output: Search | None = None,
    single: bool = False,
    added: Annotated[list[Search], Field(max_length=MOST_CHOICES)] | None = None,
) -> Json:
    """The results, and the inputs that the chosen one depends on, after those that the user has `added`.

    With `single`, the output has to be one number, so a series' last stands for it.
    """
    from ..analysis.evaluator import check_settable
    from ..analysis.movable_numbers import columns_read_by
    from ..analysis.targets import Target

    with session.looking():
        engine = session.engine
        if not (outputs := _results(engine)):
            return {"outputs": [], "output": "", "unit": "", "inputs": []}
        result = next((each for each in outputs if is_within(output or "", each)), outputs[0])
        parts, more = _parts(engine, result, output, single)
        output = output if output in parts else next(iter(parts[-1:] if single else parts), result)
        try:
            unit = Target(engine, output).unit or ""
        except ReactifactError:  # its label repeats. A run will say so, and the form must stay.
            output, unit = result, ""
        inputs = {}
        for address in added or ():
            with suppress(ReactifactError):  # it is gone, or on another branch
                inputs[address] = _described(check_settable(engine, address))
        for target in columns_read_by(engine, output)[: MOST_CHOICES - len(inputs)]:
            inputs.setdefault(target.address, _described(target))
        chosen = {"result": result, "parts": parts, "moreParts": more, "output": output}
        return chosen | {"outputs": outputs, "unit": unit, "inputs": list(inputs.values())}


def _results(engine: Engine) -> list[str]:
    """The computed numbers, and then what has numbers inside. The furthest from the inputs come first."""
    from ..analysis.domains import numbers_in
    from ..analysis.live_goal import LiveGoal

    nodes = map(engine.node, engine.state.artifact_names())
    computed = [node for node in nodes if node and node.rule and not isinstance(node.rule, Input)]
    computed.sort(key=lambda node: (isinstance(node.rule, LiveGoal), -node.height))
    values = {node.name: 0 if node.value is None else node.value for node in computed[:MOST_CHOICES]}
    numbers = (numbers_in(name, peeked(value)) for name, value in values.items())
    return [*chain.from_iterable(numbers), *(name for name, value in values.items() if has_cells(value))]


def _parts(engine: Engine, result: str, wanted: str | None, single: bool) -> tuple[list[str], bool]:
    """A result's series and then its cells, and whether it has more cells than these."""
    stored = engine.fact(result)
    if not has_cells(stored):
        return [], False
    lines = lines_of(stored)
    series = [joined(result, line.path_of_all) for line in lines]
    cells = [part.path for part in islice(cells_in(Part(result, (), stored)), MOST_CHOICES + 1)]
    with suppress(ReactifactError):
        if wanted and wanted not in (*cells, *series) and is_within(wanted, result):
            cells += [wanted] * is_number(part_of(stored, address_of(engine, wanted).path, result))
    last = [joined(result, line.paths([len(line.numbers) - 1])[0]) for line in lines[:1]]
    parts = [*([] if single else series), *(cell for cell in cells if cell not in last), *last]
    return parts, len(cells) > MOST_CHOICES


def _described(target: Target) -> Json:
    from ..analysis.domains import shared_domain

    count, texts = len(target.values), {"low": "", "middle": "", "high": ""}
    if count <= _MOST_AVERAGED:
        domain = shared_domain(target)
        low, high = domain.default_range()
        numbers = {"low": low, "middle": domain.current, "high": high}
        # A column's range stems from a mean, whose digits say nothing.
        texts = {
            key: spell(float(f"{x:.4g}") if target.several else x, target.unit) for key, x in numbers.items()
        }
    return {"name": target.address, "unit": target.unit or "", "cells": count * target.several} | texts


@handler("analyse.find")
def find(session: Session, output: Search, text: Search, inputs: bool) -> list[str]:
    """The addresses with all words of `text`: among the inputs of `output`, or else in its own artifact."""
    from ..analysis.movable_numbers import columns_read_by

    with session.looking():
        engine, words = session.engine, words_of(text)
        columns = columns_read_by(engine, output) if inputs else []
        names = dict.fromkeys(each.name for each in columns) if inputs else [address_of(engine, output).name]
        whole = (each.address for each in columns if all(word in each.address.casefold() for word in words))
        cells = (address for name in names for address in _cells(name, engine.fact(name), words))
        return list(dict.fromkeys(islice(chain(whole, cells), 2 * MOST_MATCHES)))[:MOST_MATCHES]


def _cells(name: str, stored: Stored, words: list[str]) -> Iterator[str]:
    key = getattr(stored, "row_key", ())
    for part in cells_in(Part(name, (), stored), words):
        is_key = bool(key) and peeked(stored).columns[part.route[0][1]] in key
        if is_number(part.value) and not is_key:
            yield part.path
