"""Evaluates a cone of plain formulas directly, one formula at a time over many points."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice, repeat
from typing import Any, NamedTuple

from ..agents.causes import trouble
from ..code.current_run import Invocation, current_run
from ..engine.core import Engine, Node
from ..errors import ReactifactError
from ..history.records import ABSENT, RunLog
from ..model.edits import address_of
from ..model.formulas import Formula
from ..model.inputs import Input, Number
from ..values.sealed import Sealed, Stored, opened, peeked, seal
from ..values.validation import field_of, with_fields
from .cone import Cone
from .point_columns import KEEP, Batch, Cells, Column, Failure
from .vectors import on_arrays, refute

_INTERVAL_KEYWORDS = frozenset({"ge", "gt", "le", "lt", "title", "description"})
_MOST_ARRAY_CELLS = 4_000_000
_CACHE_FRIENDLY_ROWS = 131_072


class Constant(NamedTuple):
    stored: Stored


Source = str | Constant
"""Where an argument comes from: the name of an artifact that moves, or its one value."""


class Setting(NamedTuple):
    """A varied input, and for each of its varied fields ("" for the whole), the column that sets it."""

    rule: Input
    current: Stored
    positions: dict[str, int]

    def column(self, given: Sequence[Column]) -> Column:
        columns = [given[position] for position in self.positions.values()]
        if list(self.positions) == [""] and self._accepts_all(columns[0]):
            return columns[0]
        return Column([self._checked(row) for row in zip(*(c.values for c in columns), strict=True)])

    def _accepts_all(self, column: Column) -> bool:
        """Bounds that admit the least and the greatest number admit those in between."""
        rule = self.rule
        if isinstance(column.cells, list) or rule.type not in (Number, int, float):
            return False
        ends = [column.at(row) for row in column.extremes]
        return rule.field.keys() <= _INTERVAL_KEYWORDS and all(
            end == end and type(self._checked([end])) is type(end) for end in ends
        )

    def _checked(self, row: Sequence[Any]) -> Stored:
        fields = {field: cell for field, cell in zip(self.positions, row, strict=True) if cell is not KEEP}
        if not fields:
            return self.current
        try:
            value = fields.pop("") if "" in fields else peeked(self.current)
            return self.rule.check(with_fields(value, fields, self.rule.name) if fields else value)
        except Exception as error:
            return Failure(str(error))


class Step(NamedTuple):
    name: str
    rule: Formula
    sources: list[Source]


class Compiled:
    def __init__(self, cone: Cone, paths: Sequence[str], outputs: Sequence[str]) -> None:
        engine = cone.engine
        self.guard: Invocation[Engine] | None = Invocation(
            engine, "", "A formula", RunLog(), engine.project.progressed
        )
        """Makes a formula that reaches for the workbench fail, as it does in an edit."""
        self.settings: dict[str, Setting] = {}
        for position, path in enumerate(paths):
            name, field = address_of(engine, path)
            node = engine.graph.nodes[name]
            assert isinstance(node.rule, Input)
            current = _held(cone, node) if node.hold is None or not field else node.value
            self.settings.setdefault(name, Setting(node.rule, current, {})).positions[field] = position

        def source(name: str, defaults: dict[str, Any]) -> Source:
            node = engine.graph.nodes[name]
            if node in cone.moving:
                return name
            return Constant(defaults[name] if node.hold is ABSENT and name in defaults else _held(cone, node))

        self.steps = [
            Step(node.name, rule, [source(name, rule.defaults) for name in rule.arguments])
            for node in cone.steps
            if isinstance(rule := node.rule, Formula)
        ]
        self.outputs = [
            (name, field, source(name, {})) for name, field in map(address_of, repeat(engine), outputs)
        ]
        self.vectorized = frozenset(step.name for step in self.steps if step.rule.options.vectorized)
        self.most_rows = max(1_024, min(_CACHE_FRIENDLY_ROWS, _MOST_ARRAY_CELLS // (len(self.steps) + 1)))

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"guard": None}

    def __call__(self, given: Sequence[Cells], no_arrays: Collection[str] = ()) -> Batch:
        wanted = count = len(given[0])
        points = [Column(cells) for cells in given]
        columns = {name: setting.column(points) for name, setting in self.settings.items()}
        _refuse_whole_points(columns)
        inputs = list(columns.values())
        with ExitStack() as running:
            for step in self.steps:
                if step.rule.code.written:
                    running.enter_context(step.rule.code.running())
            for step in self.steps:
                arguments = [
                    columns[source] if isinstance(source, str) else source for source in step.sources
                ]
                vectorized = step.name in self.vectorized and step.name not in no_arrays and count == wanted
                columns[step.name] = self._run(step, arguments, count, vectorized)
                # After an interrupt, the points that got this far are finished.
                count = len(columns[step.name].cells)
        ends = [_output(name, field, source, columns, count) for name, field, source in self.outputs]
        if inputs and Failure in inputs[0].types:
            ends = [_overruled(inputs[0], end) for end in ends]
        return Batch.of(ends, count, interrupted=count < wanted)

    def _run(self, step: Step, arguments: list[Column | Constant], count: int, vectorized: bool) -> Column:
        guard = self.guard and replace(self.guard, name=step.name, log=RunLog())
        token = current_run.set(guard)
        try:
            complaint = None
            if vectorized:
                stored = [each if isinstance(each, Column) else each.stored for each in arguments]
                result, complaint = on_arrays(step.name, step.rule, stored, count)
                if result is not None:
                    return result
            column = _point_by_point(step, arguments, count)
            if complaint is not None and Failure not in column.types and len(column.cells) == count:
                raise refute(step.name, f"it fails on arrays ({complaint})")
            return column
        finally:
            current_run.reset(token)


def _held(cone: Cone, node: Node) -> Stored:
    if node.hold is not None:
        return Failure.reading(trouble(cone.engine, node))
    # In a box of its own, since the model may drop its box once it has moved on.
    return Sealed(node.value.peek()) if isinstance(node.value, Sealed) else node.value


def _refuse_whole_points(inputs: dict[str, Column]) -> None:
    """An edit with one bad value is refused whole, so no formula sees the other values of that point."""
    refusing = [column for column in inputs.values() if Failure in column.types]
    for refusals in reversed(refusing):
        inputs.update((name, _overruled(refusals, column)) for name, column in inputs.items())


def _overruled(refusals: Column, column: Column) -> Column:
    pairs = zip(refusals.values, column.values, strict=False)
    return Column([refusal if type(refusal) is Failure else value for refusal, value in pairs])


def _point_by_point(step: Step, arguments: list[Column | Constant], count: int) -> Column:
    call, results = step.rule.code.isolated(step.rule.call), list[Any]()
    feeds: list[Iterable[Any]] = [
        iter(each.values) if isinstance(each, Column) else repeat(each.stored) for each in arguments
    ]
    boxed = any(isinstance(a.stored, Sealed) if isinstance(a, Constant) else not a.atomic for a in arguments)
    careful = map(lambda *stored: seal(call(*map(opened, stored))), *feeds)
    quick = map(call, *feeds)
    # `extend(map(...))` loops in C. It keeps what it has when a call raises, and the feeds go on from there.
    while len(results) < count:
        # The first result shows whether results need a private copy at once.
        is_quick = results and not (boxed or step.rule.code.written or isinstance(results[0], Sealed))
        due = count if results else 1
        try:
            results.extend(islice(quick if is_quick else careful, due - len(results)))
            if len(results) < due:
                raise StopIteration  # the formula did, and `extend` took that for the end
        except (Exception, SystemExit) as error:
            results.append(Failure.of(step.name, error))
        except KeyboardInterrupt:
            break
    column = Column(results)
    return column if column.atomic else Column([_sealed(step.name, result) for result in results])


def _sealed(name: str, result: Any) -> Stored:
    try:
        return seal(result)
    except ReactifactError as error:
        return Failure.of(name, error)


def _output(name: str, field: str, source: Source, columns: dict[str, Column], count: int) -> Column:
    column = columns[source] if isinstance(source, str) else Column([source.stored] * count)
    if not field:
        return column

    def part(stored: Stored) -> Stored:
        try:
            return stored if isinstance(stored, Failure) else seal(field_of(peeked(stored), field, name))
        except ReactifactError as error:
            return Failure(str(error))

    return Column(list(map(part, column.values)))
