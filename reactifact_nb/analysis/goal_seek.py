"""Goal seeking: which value of one input brings an output to a target."""

from __future__ import annotations

from collections.abc import Sequence
from math import isfinite
from typing import Any

from ..engine.core import RULE, Engine
from ..errors import InvalidValue, brief
from ..history.commits import DEFINE, EDIT
from ..model import edits
from ..model.naming import checked_name
from .domains import finite_numbers, shared_domain
from .evaluator import check_one_number, evaluator_for, frozen, settable, units_of
from .goal import Goal, Solutions
from .live_goal import LiveGoal


class GoalSeek(Solutions):
    """The values of an input at which an output meets its target. `table` has a row for each.

    >>> wb = Workbench()
    >>> wb.input("x", 3.0)
    >>> _ = wb.formula("square", lambda x: x * x)
    >>> found = wb.goal_seek("square", 4, by="x", within=(-10, 10))
    >>> found.roots, found.value
    ([-2.0, 2.0], 2.0)
    >>> found.apply()
    >>> wb["square"]
    4.0
    """

    def __init__(self, engine: Engine, *search: Any) -> None:
        super().__init__(*search)
        self._engine = engine

    def apply(self) -> None:
        """Set the input to `value`, as an edit that can be undone."""
        self._engine.write(EDIT, edits.assign, self.goal.by, self.require())

    def keep(self, name: str) -> None:
        """Declare `value` as an artifact, which is sought again after each edit that could move it.

        >>> wb = Workbench()
        >>> wb.inputs(price=10, units=50, costs=400)
        >>> _ = wb.formula("profit", lambda price, units, costs: price * units - costs)
        >>> wb.goal_seek("profit", 0, by="price").keep("break_even")
        >>> wb["costs"] = 450
        >>> wb["break_even"]
        9.0
        """
        with self._engine.reading() as engine:
            rule = LiveGoal(engine, checked_name(name), self.goal, self.units[self.goal.by])
        self._engine.write(DEFINE, edits.declare, {(RULE, name): rule})


def goal_seek(
    engine: Engine,
    output: str,
    target: Any,
    by: str,
    within: Sequence[Any] | None,
    executor: Any,
    allow_costly: bool,
) -> GoalSeek:
    [target] = finite_numbers([target], (1,), "The target must be a finite number")
    if within is not None:
        low, high = sorted(finite_numbers(within, (2,), "within= takes two finite numbers, as in (0, 200)"))
        if not isfinite(float(high) - float(low)):
            raise InvalidValue(f"within= is too wide: {brief(within)}.")
    with frozen(engine, allow_costly) as copy:
        [varied] = settable(copy, [by])
        domain = shared_domain(varied)
        evaluator = evaluator_for(copy, [varied], [output])
        check_one_number(copy, output)
        units = units_of(copy, [varied], [output])
    goal = Goal(output, target, by, None if within is None else (low, high))
    return GoalSeek(engine, goal, domain, evaluator, units, executor)
