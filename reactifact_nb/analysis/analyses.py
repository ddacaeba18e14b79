"""The analyses as methods of a workbench. NumPy, pandas and SciPy load when one is first called."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from ..engine.core import Engine

if TYPE_CHECKING:
    import pandas as pd

    from .explanation import Explanation
    from .goal_seek import GoalSeek
    from .simulation import Simulation
    from .sweep import Sweep
    from .tornado import Tornado


class Analyses:
    """The analyses of one branch. `Workbench` inherits them."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    def sweep(
        self,
        points: Mapping[str, Iterable[Any]] | pd.DataFrame,
        outputs: str | Sequence[str] | None = None,
        *,
        executor: Any = None,
        allow_costly: bool = False,
    ) -> Sweep:
        """Evaluate every combination of some inputs' values, or each row of a DataFrame.

        >>> wb = Workbench()
        >>> wb.inputs(hours=10, rate=50)
        >>> _ = wb.formula("cost", lambda hours, rate: hours * rate)
        >>> wb.sweep({"hours": [5, 10], "rate": [50, 60]}, ["cost"]).table["cost"].tolist()
        [250, 300, 500, 600]
        """
        from .sweep import sweep

        return sweep(self.engine, points, outputs, executor, allow_costly)

    def tornado(
        self,
        output: str,
        ranges: Mapping[str, Sequence[Any] | None] | Sequence[str] | None = None,
        *,
        spread: float | None = None,
        executor: Any = None,
        allow_costly: bool = False,
    ) -> Tornado:
        """Move one input or cell at a time between two values: by default its bounds, or ±10 %.

        `spread=0.1` moves all that have no range by ±10 %, whatever their bounds.

        >>> wb = Workbench()
        >>> wb.inputs(hours=10, rate=50)
        >>> _ = wb.formula("cost", lambda hours, rate: hours * rate)
        >>> wb.tornado("cost", {"rate": (45, 60), "hours": (5, 20)}).table["swing"].to_dict()
        {'hours': 750, 'rate': 150}
        """
        from .tornado import tornado

        return tornado(self.engine, output, ranges, spread, executor, allow_costly)

    def goal_seek(
        self,
        output: str,
        target: Any,
        by: str,
        within: Sequence[Any] | None = None,
        *,
        executor: Any = None,
        allow_costly: bool = False,
    ) -> GoalSeek:
        """Find the values of the input `by` at which `output` equals `target`.

        >>> wb = Workbench()
        >>> wb.inputs(hours=10, rate=50)
        >>> _ = wb.formula("cost", lambda hours, rate: hours * rate)
        >>> wb.goal_seek("cost", 600, by="hours", within=(0, 200)).roots
        [12.0]
        """
        from .goal_seek import goal_seek

        return goal_seek(self.engine, output, target, by, within, executor, allow_costly)

    def simulate(
        self,
        uncertain: Mapping[str, Any],
        outputs: str | Sequence[str] | None = None,
        n: int = 10_000,
        seed: int | None = None,
        *,
        each: bool | str | Sequence[str] = False,
        relative: bool | str | Sequence[str] = False,
        executor: Any = None,
        allow_costly: bool = False,
    ) -> Simulation:
        """Draw inputs from `scipy.stats` distributions, `(low, likely, high)` or `(low, high)`.

        One draw sets all that a span covers, unless `each` names it. For those that `relative` names, a draw
        is a factor on the present value. True stands for all.

        >>> wb = Workbench()
        >>> wb.inputs(hours=10, rate=50)
        >>> _ = wb.formula("cost", lambda hours, rate: hours * rate)
        >>> round(wb.simulate({"hours": (5, 10, 15)}, ["cost"], seed=1).chance(above=500), 1)
        0.5
        """
        from .simulation import simulate

        return simulate(self.engine, uncertain, outputs, n, seed, each, relative, executor, allow_costly)

    def explain(
        self,
        output: str,
        other: Any,
        *,
        base: Any = None,
        by: Literal["cell", "column", "table"] | None = None,
        samples: int = 200,
        seed: int = 0,
        executor: Any = None,
        allow_costly: bool = False,
    ) -> Explanation:
        """Share out how `output` differs on another branch, or at a commit, among the things that differ.

        `base` is a branch or commit to start from in place of this one. `by` groups the cells that differ.

        >>> wb = Workbench()
        >>> wb.inputs(hours=10, rate=50)
        >>> _ = wb.formula("cost", lambda hours, rate: hours * rate)
        >>> wb.explain("cost", wb.scenario("rush", hours=12, rate=80)).table["effect"].to_dict()
        {'rate': 330.0, 'hours': 130.0}
        """
        from .explanation import explain

        return explain(self.engine, output, other, base, by, samples, seed, executor, allow_costly)
