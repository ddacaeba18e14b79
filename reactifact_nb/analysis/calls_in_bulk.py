"""Calls a formula's function at many points, in a loop that costs little more than the calls."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from inspect import Parameter, isawaitable
from itertools import islice, repeat
from math import inf
from typing import Any, Final

from ..engine.attempts import ON_THIS_THREAD, finish
from ..errors import DefinitionError, InvalidValue
from ..model.formulas import Formula
from ..values.sealed import Sealed, Stored, lent, peeked, seal
from ..values.shapes import ATOMS
from ..values.validation import Contract, adapter_for, types_meeting
from .handed_over import handing_over
from .point_columns import Column, Constant, Failure, Source
from .spare_threads import run_watched

UNDECIDED: Final = Failure("Only an engine can tell what this point gives.")
_INTERVAL_KEYS: Final = frozenset({"type", "metadata", "ge", "gt", "le", "lt"})


class ColumnContract(Contract):
    """An annotation that a whole column is checked against at once."""

    def __init__(self, annotation: Any) -> None:
        super().__init__(annotation)
        self._of_list = Contract(list[annotation])
        schema = adapter_for(annotation).core_schema
        self._is_interval = schema["type"] in ("int", "float") and schema.keys() <= _INTERVAL_KEYS

    def holds(self, source: Source) -> bool:
        """False also where each value is better checked as it is copied for its call."""
        try:
            if isinstance(source, Constant):
                self.check(peeked(source.stored), str)
            elif not source.atomic:
                return False
            elif not source.types.issubset(types_meeting(self.annotation)):
                ends = source.ends if self._is_interval else None
                self._of_list.check(ends or source.values, str)
        except Exception:
            return False
        return True


class Calls:
    """The calls of one formula for one batch. Its arguments have no gaps."""

    def __init__(
        self, rule: Formula, contracts: Mapping[str, ColumnContract], arguments: Sequence[Source], count: int
    ) -> None:
        self.name, self.rule, self.arguments, self.count = rule.name, rule, arguments, count
        self.is_bare = all(
            each.kind is not Parameter.KEYWORD_ONLY
            and (each.name not in contracts or contracts[each.name].holds(source))
            for each, source in zip(rule.wiring.parameters, arguments, strict=True)
        )
        """Whether the function is called without its contracts, since the columns are checked instead."""
        self.returns = contracts.get("return") if self.is_bare else None
        self.unfit: set[Failure] = set()
        """For results that cannot be stored. The call went well, so there is nothing to try again."""

    def first_attempts(self, readers: int) -> Column:
        """`readers` counts the calls that each result is handed over to, if it is."""
        call = self.rule.code.isolated(self.rule.function if self.is_bare else self.rule.call)
        if self.rule.code.written:  # it may return the same object each time
            call = partial(_then, self._stored, call)
        elif readers and self.returns is None:
            call = handing_over(call, readers)
        call_each = partial(_call_each, self.name, call, self._stored)
        if self.rule.background:
            column = _kept(self._on_threads(call_each), self._stored)
        else:
            column = _kept(call_each(self.arguments, self.count, []), self._stored)
        if self.returns and not self.returns.holds(column):
            column = Column.of(
                [self._checked(each) if type(each) in ATOMS else each for each in column.spread()]
            )
        return column

    def _stored(self, result: Any) -> Stored | Failure:
        """Atoms are left for the check of the whole column."""
        if type(result) in ATOMS or isinstance(result, Sealed | Failure):
            return result
        return self._sealed(self._checked(result))

    def _checked(self, result: Any) -> Any:
        try:
            if self.returns and not self.returns.holds(Constant(result)):
                self.rule.check_result(result)
        except Exception as error:
            return Failure.raised(self.name, error)
        return result

    def _sealed(self, result: Any) -> Stored | Failure:
        if isinstance(result, Failure):
            return result
        try:
            if isawaitable(result):
                finish(ON_THIS_THREAD.call(lambda: result, False))  # which refuses it
            return seal(result)
        except (DefinitionError, InvalidValue) as error:
            self.unfit.add(failure := Failure.raised(self.name, error))
            return UNDECIDED if self.rule.background else failure

    def carried_on(self, column: Column) -> Column:
        """The column, once the formula has had its retries and its fallback wherever it failed."""
        if column.gaps is None or self.rule.background or not self.rule.options.persistent:
            return column
        cells, done = column.spread(), []
        with suppress(KeyboardInterrupt):
            for cell, *stored in zip(cells, *_feeds(self.arguments), strict=False):
                has_raised = isinstance(cell, Failure) and cell not in self.unfit
                done.append(self._after(cell, stored) if has_raised else cell)
        return Column.of(done)

    def _after(self, failure: Failure, stored: list[Stored]) -> Stored | Failure:
        errors = [failure.hold.error] if failure.hold else []

        def attempt() -> Any:
            if errors and (first := errors.pop()):
                raise first
            return self.rule.call(*map(lent, stored))

        try:
            return self._sealed(self.rule.code.isolated(self.rule.direct_call)(attempt))
        except (Exception, SystemExit) as error:
            return Failure.raised(self.name, error)

    def _on_threads(self, call_each: Callable[..., Any]) -> list[Any]:
        """One thread makes all the calls, unless one of them takes about as long as the timeout."""
        done: list[Any] = []
        while len(done) < self.count:
            rest = [Column(a.values[len(done) :]) if isinstance(a, Column) else a for a in self.arguments]
            results: list[Any] = []
            work = partial(call_each, rest, self.count - len(done), results)
            try:
                run_watched(work, results, self.rule.options.timeout or inf)
                done += [*results, UNDECIDED][: self.count - len(done)]
            except KeyboardInterrupt:
                return done + results
            finally:
                for each in rest:
                    if isinstance(each, Column):
                        each.values.clear()  # a thread cannot be stopped, but it can run out of points
        return done


def _then(after: Callable[[Any], Any], call: Callable[..., Any], *arguments: Any) -> Any:
    return after(call(*arguments))


def truths(name: str, condition: Callable[..., Any], arguments: Sequence[Source], count: int) -> Column:
    """Whether a formula's condition holds at each point."""

    def truth(answer: Any) -> bool | Failure:
        try:
            return answer if isinstance(answer, Failure) else bool(answer)
        except Exception as error:
            return Failure.raised(name, error)

    return _kept(_call_each(name, condition, truth, arguments, count, []), truth)


def _call_each(
    name: str,
    call: Callable[..., Any],
    keep: Callable[[Any], Any],
    arguments: Sequence[Source],
    count: int,
    results: list[Any],
) -> list[Any]:
    """Fill `results`, until an interrupt. They pass through `keep` at once, unless the first is an atom."""
    moving = [each.values for each in arguments if isinstance(each, Column)]
    feeds = _feeds(arguments)
    boxed = any(isinstance(a.stored, Sealed) if isinstance(a, Constant) else not a.atomic for a in arguments)
    calls: Iterator[Any] = map(lambda _, *stored: keep(call(*map(lent, stored))), repeat(None), *feeds)
    has_result = False
    # `extend(map(...))` loops in C. It keeps what it has when a call raises, and the feeds go on from there.
    while len(results) < (last := len(moving[0]) if moving else min(count, 1)):
        due = last if has_result else len(results) + 1
        try:
            results.extend(islice(calls, due - len(results)))
            if len(results) < due:
                raise StopIteration  # the formula did, and `extend` took that for the end
        except (Exception, SystemExit) as error:
            results.append(Failure.raised(name, error.with_traceback(None)))
        except KeyboardInterrupt:
            break
        else:
            has_result = True
            if moving and not boxed and type(results[-1]) in ATOMS:
                calls = map(call, *feeds)
    if not moving:
        results *= count
    return results


def _feeds(arguments: Sequence[Source]) -> list[Iterator[Stored]]:
    return [iter(each.values) if isinstance(each, Column) else repeat(each.stored) for each in arguments]


def _kept(results: list[Any], keep: Callable[[Any], Any]) -> Column:
    column = Column.of(results)
    return column if column.atomic else Column.of(list(map(keep, results)))
