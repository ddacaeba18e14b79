"""Evaluates a cone one stage at a time, each over many points. Only what needs an engine gets one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from copy import copy
from typing import Any, NamedTuple

import pandas as pd
from pydantic import BaseModel

from ..engine.core import Node
from ..model.edits import address_of, existing
from ..model.inputs import Input, Number
from ..values.parts import with_parts
from ..values.sealed import Sealed, Stored, is_dropped, peeked
from .cone import Cone, cell_of, stands_alone
from .formula_stage import FormulaStage, runs_directly
from .handed_over import MOST_READERS, HandedOver, shares_no_data
from .point_columns import KEEP, Batch, Cells, Column, Constant, Failure, Gaps, Source, as_list
from .sandbox_stages import AgentGroup, LoneFormula, SandboxStage
from .series import PartReader
from .targets import Target

_INTERVAL_KEYWORDS = frozenset({"ge", "gt", "le", "lt", "title", "description"})
_MOST_ARRAY_CELLS = 4_000_000
_CACHE_FRIENDLY_ROWS = 131_072
_CACHE_FRIENDLY_BYTES = 24_000_000
"""For all the frames of one batch."""


class Setting(NamedTuple):
    """A varied input, and by the position of each column that sets it, what that column sets."""

    rule: Input
    current: Stored
    targets: dict[int, Target]
    read_only: Stored = None
    """The value to edit, if an edit of it may be handed over to its `readers`."""
    readers: int = 0

    def column(self, given: Sequence[Cells]) -> Column:
        columns = [given[position] for position in self.targets]
        is_whole = len(columns) == 1 and not next(iter(self.targets.values())).path
        if is_whole and self._accepts_all(whole := Column(columns[0])):
            return whole
        return Column.of([self._checked(row) for row in zip(*map(as_list, columns), strict=True)])

    def _accepts_all(self, column: Column) -> bool:
        rule = self.rule
        if type(rule).check is not Input.check:  # a check of its own may change or refuse any value
            return False
        if rule.type not in (Number, int, float) or not rule.field.keys() <= _INTERVAL_KEYWORDS:
            return False
        return column.ends is not None and all(type(self._checked([end])) is type(end) for end in column.ends)

    def _checked(self, row: Sequence[Any]) -> Stored:
        edits = [edit for edit in zip(self.targets.values(), row, strict=True) if edit[1] is not KEEP]
        try:
            return self._edited(edits) if edits else self.current
        except Exception as error:
            return Failure(str(error))

    def _edited(self, edits: list[tuple[Target, Any]]) -> Stored:
        rule = self.rule
        if wholes := [new for target, new in edits if not target.path]:
            whole, changes = rule.check(wholes[0]), {target.path: new for target, new in edits if target.path}
            return rule.check(with_parts(whole, changes, rule.name)) if changes else whole
        stored = self.read_only or edits[0][0].stored
        if isinstance(self.current, Failure) and not isinstance(peeked(stored), BaseModel):
            return self.current  # its other cells have fallen behind
        blocks = [(target.block, new) for target, new in edits if target.block and target.block.takes(new)]
        if len(blocks) == len(edits):
            value = peeked(stored)
            for block, new in blocks:
                value = block.replaced(value, new)
            edited = rule.check(value, stored)
        else:
            edited = rule.with_parts(stored, [part for target, new in edits for part in target.given(new)])
        if self.read_only and edited is not stored:
            return HandedOver(edited.peek(), self.readers)
        # A table lets go of all but its latest frames, and would build this one again. A copy keeps it.
        return copy(edited) if isinstance(edited, Sealed) else edited


class Pipeline:
    def __init__(
        self,
        cone: Cone,
        targets: Sequence[Target],
        outputs: Sequence[str],
        allow_costly: bool,
        left_out: Collection[Node] = (),
    ) -> None:
        """No sandbox runs the formulas that are `left_out`, whichever agent asks for them."""
        engine = cone.engine
        self.settings: dict[str, Setting] = {}
        for position, target in enumerate(targets):
            if target.name not in self.settings:
                node = existing(engine, target.name)
                assert isinstance(node.rule, Input)
                self.settings[target.name] = Setting(node.rule, cell_of(engine, node), {})
            self.settings[target.name].targets[position] = target
        self.outputs = [PartReader(*address_of(engine, output)) for output in outputs]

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
            elif runs_directly(engine, nodes[0]):
                self.stages.append(FormulaStage(engine, nodes[0], known))
            else:
                self.stages.append(LoneFormula(engine, nodes[0], known, allow_costly))
            known.update(nodes)
        direct = [stage for stage in self.stages if isinstance(stage, FormulaStage)]
        self.vectorized = frozenset(stage.name for stage in direct if stage.rule.options.vectorized)
        self.most_rows = max(1_024, min(_CACHE_FRIENDLY_ROWS, _MOST_ARRAY_CELLS // (len(stages) + 1)))
        if len(direct) == len(stages):
            self._spare_copies(cone, direct)

    def _spare_copies(self, cone: Cone, stages: list[FormulaStage]) -> None:
        """Series and frames take longer to copy than many formulas take to run."""
        sizes = {node.name: node.value.nbytes for node in cone.moving if _is_frame(node.value)}
        self.most_rows = min(self.most_rows, 1 + _CACHE_FRIENDLY_BYTES // max(1, sum(sizes.values())))
        reads = Counter(name for stage in stages for name in stage.rule.needs)
        reads.update(read.name for read in self.outputs)
        simple = Counter(name for stage in stages for name in stage.reads_once)
        readers = {
            name: count for name in sizes if 0 < (count := simple[name]) == reads[name] <= MOST_READERS
        }
        for stage in stages:
            if stage.name in readers and not stage.sandbox and shares_no_data(stage.rule):
                stage.readers = readers[stage.name]
        for name, setting in self.settings.items():
            if name in readers and not isinstance(setting.current, Failure):
                read_only = setting.rule.read_only_copy(existing(cone.engine, name).value)
                self.settings[name] = setting._replace(read_only=read_only, readers=readers[name])

    def __call__(self, given: Sequence[Cells], no_arrays: Collection[str] = ()) -> Batch:
        inputs = {name: setting.column(given) for name, setting in self.settings.items()}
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
        ends = [_output(read, columns[read.name], count).around(refused) for read in self.outputs]
        return Batch.of([read.name for read in self.outputs], ends, len(given[0]))


def _is_frame(stored: Stored) -> bool:
    return not is_dropped(stored) and isinstance(peeked(stored), pd.Series | pd.DataFrame)


def _refusals(inputs: list[Column]) -> Gaps | None:
    rows = zip(*(column.gaps.failures for column in inputs if column.gaps is not None), strict=True)
    return Gaps.of(next((each for each in row if each and each.hold is None), None) for row in rows)


def _output(read: PartReader, source: Source, count: int) -> Column:
    column = Column([source.stored] * count) if isinstance(source, Constant) else source.head(count)
    return Column.of(list(map(read, column.values))).around(column.gaps) if read.path else column
