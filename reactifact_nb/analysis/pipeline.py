"""Evaluates a cone one stage at a time, each over many points. Only what needs an engine gets one."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from ..engine.core import Node
from ..errors import ReactifactError
from ..model.edits import address_of, existing
from ..model.inputs import Input, Number
from ..values.sealed import Stored, peeked, seal
from ..values.validation import field_of, with_fields
from .cone import Cone, cell_of, stands_alone
from .formula_stage import FormulaStage, runs_directly
from .point_columns import KEEP, Batch, Cells, Column, Constant, Failure, Gaps, Source
from .sandbox_stages import AgentGroup, LoneFormula, SandboxStage

_INTERVAL_KEYWORDS = frozenset({"ge", "gt", "le", "lt", "title", "description"})
_MOST_ARRAY_CELLS = 4_000_000
_CACHE_FRIENDLY_ROWS = 131_072


class Setting(NamedTuple):
    """A varied input, and for each of its varied fields ("" for the whole), the column that sets it."""

    rule: Input
    current: Stored
    positions: dict[str, int]

    def column(self, given: Sequence[Column]) -> Column:
        columns = [given[position] for position in self.positions.values()]
        if list(self.positions) == [""] and self._accepts_all(columns[0]):
            return columns[0]
        return Column.of([self._checked(row) for row in zip(*(c.values for c in columns), strict=True)])

    def _accepts_all(self, column: Column) -> bool:
        rule = self.rule
        if type(rule).check is not Input.check:  # a check of its own may change or refuse any value
            return False
        if rule.type not in (Number, int, float) or not rule.field.keys() <= _INTERVAL_KEYWORDS:
            return False
        return column.ends is not None and all(type(self._checked([end])) is type(end) for end in column.ends)

    def _checked(self, row: Sequence[Any]) -> Stored:
        fields = {field: cell for field, cell in zip(self.positions, row, strict=True) if cell is not KEEP}
        if not fields:
            return self.current
        try:
            value = fields.pop("") if "" in fields else peeked(self.current)
            return self.rule.check(with_fields(value, fields, self.rule.name) if fields else value)
        except Exception as error:
            return Failure(str(error))


class Pipeline:
    def __init__(
        self,
        cone: Cone,
        paths: Sequence[str],
        outputs: Sequence[str],
        allow_costly: bool,
        left_out: Collection[Node] = (),
    ) -> None:
        """No sandbox runs the formulas that are `left_out`, whichever agent asks for them."""
        engine = cone.engine
        self.settings: dict[str, Setting] = {}
        for position, path in enumerate(paths):
            name, field = address_of(engine, path)
            node = existing(engine, name)
            assert isinstance(node.rule, Input)
            current = cell_of(engine, node) if node.hold is None or not field else node.value
            self.settings.setdefault(name, Setting(node.rule, current, {})).positions[field] = position
        self.outputs = [address_of(engine, path) for path in outputs]

        stages, known = cone.stages(), set(cone.varied)
        moving = known.union(*stages)
        read = (*cone.ends, *(parent for stage in stages for node in stage for parent in node.parents))
        fixed = {node for node in read if node not in moving}
        self.constants = {node.name: cell_of(engine, node) for node in fixed if isinstance(node.key, str)}
        fixed.update(left_out)
        self.stages: list[FormulaStage | SandboxStage] = []
        for nodes in stages:
            if not all(map(stands_alone, nodes)):
                self.stages.append(AgentGroup(cone, nodes, known, fixed, allow_costly))
            elif runs_directly(nodes[0]):
                self.stages.append(FormulaStage(engine, nodes[0], known))
            else:
                self.stages.append(LoneFormula(engine, nodes[0], known, allow_costly))
            known.update(nodes)
        direct = [stage for stage in self.stages if isinstance(stage, FormulaStage)]
        self.vectorized = frozenset(stage.name for stage in direct if stage.rule.options.vectorized)
        self.most_rows = max(1_024, min(_CACHE_FRIENDLY_ROWS, _MOST_ARRAY_CELLS // (len(stages) + 1)))

    def __call__(self, given: Sequence[Cells], no_arrays: Collection[str] = ()) -> Batch:
        points = [Column(cells) for cells in given]
        inputs = {name: setting.column(points) for name, setting in self.settings.items()}
        # An edit with one bad value is refused whole, so no formula sees the other values of that point.
        refused = _refusals(list(inputs.values()))
        if refused is not None:
            inputs = {name: Column.of(each.outside(refused, KEEP).values) for name, each in inputs.items()}
        count = len(next(iter(inputs.values())))
        columns: dict[str, Source] = {
            name: Column.of([stored] * count) if isinstance(stored, Failure) else Constant(stored)
            for name, stored in self.constants.items()
        }
        columns |= inputs
        for stage in self.stages:
            made = stage(columns, count, no_arrays)
            columns |= made
            # After an interrupt, the points that got this far are finished.
            count = min([count, *map(len, made.values())])
        ends = [_output(name, field, columns[name], count).around(refused) for name, field in self.outputs]
        return Batch.of([name for name, _ in self.outputs], ends, len(given[0]))


def _refusals(inputs: list[Column]) -> Gaps | None:
    rows = zip(*(column.gaps.failures for column in inputs if column.gaps is not None), strict=True)
    return Gaps.of(next((each for each in row if each and each.hold is None), None) for row in rows)


def _output(name: str, field: str, source: Source, count: int) -> Column:
    column = Column([source.stored] * count) if isinstance(source, Constant) else source.head(count)

    def part(stored: Stored) -> Stored:
        try:
            return seal(field_of(peeked(stored), field, name))
        except ReactifactError as error:
            return Failure(str(error))

    return Column.of(list(map(part, column.values))).around(column.gaps) if field else column
