"""Decides after each round whether a loop ends, and why."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from time import perf_counter
from typing import Any, Final

from ..engine.core import Engine
from ..errors import ArtifactError, UnknownArtifact
from ..model.signatures import wiring_of
from ..values.equality import same
from ..values.sealed import Stored, opened, peeked
from ..values.shapes import Shape, parts, shape_of

MAX_ROUNDS: Final = 100_000
RAN_OUT: Final = ("max_rounds", "max_seconds", "max_cost")


@dataclass(frozen=True)
class Stop:
    """When a loop ends. `docs/workflows.md` describes each field."""

    max_rounds: int = 100
    tolerance: float = 1e-9
    until: Callable[..., Any] | None = None
    progress: Callable[..., float] | None = None
    patience: int = 2
    max_seconds: float = math.inf
    max_cost: float = math.inf
    keep_unfinished: bool = False


class Referee:
    def __init__(self, stop: Stop, inner: Engine) -> None:
        self.stop = stop
        self.inner = inner
        self.rounds = 0
        self.spent: Counter[str] = Counter()
        """The cost and the tokens that the members have noted."""
        self._began = perf_counter()
        self._best, self._best_round = -math.inf, 0
        self._counted = 0

    def verdict(self, values: Mapping[str, Stored], fed: Mapping[str, Stored]) -> str | None:
        """Why the round that turned `fed` into `values` is the last, if it is."""
        stop, commits = self.stop, self.inner.history.commits
        self.rounds += 1
        for log in (record.run for commit in commits.since(self._counted) for record in commit.changes):
            self.spent.update(
                {key: log.notes[key] for key in ("cost", "tokens") if log and log.notes.get(key)}
            )
        self._counted = len(commits)
        if stop.until is not None and _ask(stop.until, values):
            return "until"
        if all(self._close(peeked(before), peeked(values[id])) for id, before in fed.items()):
            # Standing still short of the goal is no success.
            return "converged" if stop.until is None else "stalled"
        if stop.progress is not None:
            progress = _ask(stop.progress, values)
            if progress > self._best:
                self._best, self._best_round = progress, self.rounds
            elif self.rounds - self._best_round >= stop.patience:
                return "stalled"
        spent = (self.rounds, perf_counter() - self._began, self.spent["cost"])
        return next(
            (name for name, used in zip(RAN_OUT, spent, strict=True) if used >= getattr(stop, name)), None
        )

    def _close(self, a: Any, b: Any) -> bool:
        shape, tolerance = shape_of(type(b)), self.stop.tolerance
        if isinstance(b, float) and not math.isfinite(b):
            raise ArtifactError(f"It diverged: a value that is fed back became {b} in round {self.rounds}.")
        if hasattr(b, "__float__") and shape is Shape.ATOM and not isinstance(b, int):
            return hasattr(a, "__float__") and math.isclose(a, b, rel_tol=tolerance, abs_tol=tolerance)
        if shape_of(type(a)) is not shape:
            return False
        if shape in (Shape.ARRAY, Shape.FRAME):
            return a.shape == b.shape and self._close(*(getattr(v, "values", v).tolist() for v in (a, b)))
        old, new = parts(a, shape), parts(b, shape)
        return len(old) == len(new) and all(map(self._close, old, new)) if new else same(a, b)


def _ask(function: Callable[..., Any], values: Mapping[str, Stored]) -> Any:
    names = wiring_of("The loop's test", function).names
    for name in names:
        if name not in values:
            raise UnknownArtifact.among(name, values)
    return function(**{name: opened(values[name]) for name in names})
