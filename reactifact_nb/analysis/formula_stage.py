"""Runs one formula over many points without an engine.

A point is one bare call. Options cost only where they come into play: the formula itself takes over a call
that has failed, and a sandbox one that outlasts its timeout.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cache, partial
from itertools import repeat
from math import inf
from typing import Any, Final, cast

import numpy as np

from ..code.current_run import Invocation, current_run
from ..engine.core import Engine, Node
from ..engine.holds import obstacle, obstacle_to_any
from ..engine.options import NO_FALLBACK, Options
from ..errors import ReactifactError
from ..history.records import ABSENT, Hold, RunLog, Status
from ..model.formulas import Formula
from ..model.pin_rule import PINNED_PARTS
from ..values.address import Address
from ..values.parts import part_of
from ..values.sealed import Stored, seal
from .calls_in_bulk import UNDECIDED, Calls, ColumnContract, truths
from .cone import cell_of, node_with
from .point_columns import Column, Constant, Failure, Gaps, Source
from .sandbox_stages import LoneFormula, seconds_of
from .vectorized import on_arrays, refute

_QUICKER_THAN_THE_CACHE: Final = 2e-4
_SLOW: Final = 0.05


def runs_directly(engine: Engine, node: Node) -> bool:
    """Whether a `FormulaStage` can run it."""
    rule = node.rule
    if type(rule) is not Formula or rule.code.outgrown or engine.fact((PINNED_PARTS, node.name)):
        return False
    options = rule.options
    # Beside such a call, an engine costs little.
    is_slow = rule.is_async or options.costly or options.columns
    recovers_in_background = rule.background and (options.retries or options.fallback is not NO_FALLBACK)
    # A cache also spares a formula's effects, such as drawing a random number.
    must_cache = options.cache and (rule.background or rule.code.written)
    # A missing part fails the call itself, and these options decide what comes of that.
    may_do_without_part = rule.narrows and (options.persistent or options.wait == "any" or options.when)
    return not (is_slow or recovers_in_background or must_cache or may_do_without_part)


def never_waits(engine: Engine, node: Node) -> bool:
    """Whether it runs on the caller's thread, and without a sandbox, at every point."""
    rule = node.rule
    if (
        not isinstance(rule, Formula)
        or not runs_directly(engine, node)
        or rule.background
        or rule.options.cache
    ):
        return False
    may_be_spared = rule.options.persistent or rule.options.when is not None
    return not (may_be_spared and _is_worth_sparing(rule.options, seconds_of(engine, node.name)))


def _is_worth_sparing(options: Options, seconds: float) -> bool:
    """Whether a run takes so long that a sandbox pays, by finding results that are on record."""
    if options.cache:
        return seconds > _QUICKER_THAN_THE_CACHE
    return options.debounce + _SLOW < seconds < inf and not options.vectorized


class FormulaStage:
    def __init__(self, engine: Engine, node: Node, known: Collection[Node]) -> None:
        """The `known` nodes have a column by the time that it runs."""
        assert isinstance(node.rule, Formula)
        self.name, self.rule = node.name, node.rule
        self.engine: Engine | None = engine
        absent = [parent.name for parent in node.parents if parent not in known and parent.hold is ABSENT]
        self.defaults = {
            name: Constant(self.rule.defaults[name]) for name in absent if name in self.rule.defaults
        }
        hints = self.rule.wiring.hints
        self.contracts = {name: ColumnContract(hint) for name, hint in hints.items() if hint is not Any}
        self.sandbox = (
            None if never_waits(engine, node) else LoneFormula(engine, node, known, allow_costly=False)
        )
        self.readers = 0
        """How many calls read each of its results, if those are handed over."""
        if self.rule.options.when is not None:
            self.skipped = cell_of(engine, node_with(self.name, Hold(Status.SKIPPED, self.name)))

    @property
    def reads_once(self) -> list[str]:
        """The parents that it takes whole, in one argument of one call at each point."""
        rule = self.rule
        if self.sandbox or rule.options.persistent or rule.options.when is not None:
            return []
        return [name for name, path in rule.addresses if not path and rule.arguments.count(name) == 1]

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"engine": None}

    def __call__(
        self, columns: Mapping[str, Source], count: int, no_arrays: Collection[str] = ()
    ) -> dict[str, Column]:
        rule, sandbox = self.rule, self.sandbox
        if sandbox and _is_worth_sparing(rule.options, sandbox.seconds):
            return sandbox(columns, count)
        # As in an edit, a formula that reaches for the workbench fails.
        run = Invocation(self.engine, self.name, self.name, RunLog(), lambda run: None)
        token = current_run.set(run if self.engine else None)
        try:
            with rule.code.running() if rule.code.written else nullcontext():
                column = self._column(columns, count, self.name not in no_arrays)
        finally:
            current_run.reset(token)
        if sandbox and column.gaps is not None and UNDECIDED in column.gaps.failures:
            column = _decided(sandbox, columns, column.spread())
        return {self.name: column}

    def _column(self, columns: Mapping[str, Source], count: int, arrays: bool) -> Column:
        rule, unmet = self.rule, None
        if rule.options.when is not None:
            unmet, count = self._unmet([columns[name].head(count) for name in rule.condition_reads], count)
        reads = {name: self.defaults.get(name) or columns[name].head(count) for name in rule.reads}
        needed = {name: source for name, source in reads.items() if name not in self.defaults}
        gaps = unmet
        if unmet is None or not all(unmet.covers(source.gaps) for source in needed.values()):
            held = _held_up(needed, rule.defaults, rule.options.wait == "any")
            gaps = held if unmet is None else unmet.before(held)
        given = {name: source.outside(gaps, rule.defaults.get(name)) for name, source in reads.items()}
        count = _count_outside(gaps, count)
        arguments = [self._part(address, given[address.name], count) for address in rule.addresses]
        lacking = None
        for each in arguments:
            lacking = each.gaps if lacking is None else lacking.before(each.gaps)
        arguments = [each.outside(lacking) for each in arguments]
        return self._run(arguments, _count_outside(lacking, count), arrays).around(lacking).around(gaps)

    def _part(self, address: Address, source: Source, count: int) -> Source:
        """What an argument gets of its artifact. Where that lacks the part, the formula fails."""

        def part(stored: Stored) -> Stored | Failure:
            try:
                return seal(part_of(stored, address.path, address.name))
            except ReactifactError as error:
                return Failure.raised(self.name, error)

        if not address.path:
            return source
        if isinstance(source, Column):
            return Column.of(list(map(part, source.values)))
        shared = part(source.stored)
        return Column.of([shared] * count) if isinstance(shared, Failure) else Constant(shared)

    def _unmet(self, asked: list[Source], count: int) -> tuple[Gaps | None, int]:
        """Where the condition is false or cannot be had, and how many points an interrupt has left."""
        gaps = _held_up(dict(zip(self.rule.condition_reads, asked, strict=True)), (), any_will_do=False)
        condition, arguments = self.rule.condition, [source.outside(gaps) for source in asked]
        verdict = truths(self.name, condition, arguments, _count_outside(gaps, count)).around(gaps)
        if all(verdict.values):
            return verdict.gaps, len(verdict)
        mask = ~np.array(verdict.spread(True), bool)
        skipped = Gaps(mask, np.where(mask, np.array(self.skipped), np.array(None)))
        return skipped.before(verdict.gaps), len(verdict)

    def _run(self, arguments: list[Source], count: int, arrays: bool) -> Column:
        rule, complaint = self.rule, None
        if count and arrays and rule.options.vectorized and not rule.background:
            result, complaint = on_arrays(self.name, rule, arguments, count)
            if result is not None:
                return result
        calls = Calls(rule, self.contracts, arguments, count)
        column = calls.first_attempts(self.readers if Column in map(type, arguments) else 0)
        if complaint is not None and column.gaps is None and len(column) == count:
            raise refute(self.name, f"it fails on arrays ({complaint})")
        return calls.carried_on(column)


def _count_outside(gaps: Gaps | None, count: int) -> int:
    return count if gaps is None else count - int(gaps.mask.sum())


def _held_up(sources: Mapping[str, Source], optional: Collection[str], any_will_do: bool) -> Gaps | None:
    """Where these parents keep a formula from running."""
    held = {source.gaps for source in sources.values() if source.gaps is not None}
    if len(held) < 2 and not (held and (any_will_do or next(iter(held)).has_absent)):
        return next(iter(held), None)
    failures: list[Iterable[Any]] = [
        repeat(None) if source.gaps is None else source.gaps.failures for source in sources.values()
    ]
    choose: Callable[..., Failure | None] = cache(partial(_gravest, list(sources), optional, any_will_do))
    return Gaps.of(map(choose, *failures))


def _gravest(
    names: Sequence[str], optional: Collection[str], any_will_do: bool, *failures: Failure | None
) -> Failure | None:
    parents = {
        node_with(name, each.hold if each else None): each for name, each in zip(names, failures, strict=True)
    }
    needed = [parent for parent in parents if not (parent.hold is ABSENT and parent.name in optional)]
    if (hold := obstacle_to_any(needed) if any_will_do else obstacle(needed)) is None:
        return None
    cause = max(needed, key=lambda parent: (obstacle([parent]) == hold, parent.hold is not None))
    return replace(cast(Failure, parents[cause]), hold=hold)


def _decided(sandbox: LoneFormula, columns: Mapping[str, Source], cells: list[Any]) -> Column:
    """The column, with what the engine makes of each point that is `UNDECIDED`."""
    rows = [row for row, cell in enumerate(cells) if cell is UNDECIDED]
    points = sandbox.points(columns)
    [column] = sandbox.columns([points[row] for row in rows], sandbox.made)
    for row, cell in zip(rows, column.spread(), strict=False):
        cells[row] = cell
    return Column.of(cells if len(column) == len(rows) else cells[: rows[len(column)]])
