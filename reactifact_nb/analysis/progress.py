"""Takes an evaluator through many points: in batches, with a progress bar, until done or interrupted."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from time import perf_counter
from typing import Any, Final

import numpy as np

from ..errors import InvalidValue
from ..redaction import redact
from .evaluator import Evaluator
from .pace import Pace
from .point_columns import Batch, Cells, joined
from .vectorized import NotVectorized

MAX_POINTS: Final = 10_000_000
MAX_CELLS: Final = 100_000_000
_QUIET_SECONDS: Final = 1.0

Listener = Callable[[int, int], None]
listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
"""Is told of the points done and due, in place of the progress bar. It may raise `KeyboardInterrupt`."""


@dataclass
class Outcome:
    """The outputs at the points that were done. `rows` numbers those, unless they are all."""

    outputs: list[Cells]
    errors: dict[int, str]
    """By position in `outputs`."""
    rows: Any = None


def check_size(points: int, columns: int) -> None:
    """Refuse work that would not fit in memory, before any of it is allocated."""
    if points > MAX_POINTS or points * columns > MAX_CELLS:
        raise InvalidValue(
            f"That is {points:,} points in {columns:,} columns, and the limit is {MAX_POINTS:,} points and "
            f"{MAX_CELLS:,} cells. Use fewer values, or sample the space with wb.simulate."
        )


def warn(message: str, depth: int = 5) -> None:
    """Tell the user, unless a listener shows the outcome in its own way."""
    if listener.get() is None:
        warnings.warn(message, stacklevel=depth)


def run(
    evaluator: Evaluator, columns: Sequence[Cells], outputs: int, executor: Any = None, arrays: bool = True
) -> Outcome:
    """Evaluate the points whose values are in `columns`. Unless `arrays`, no formula gets any."""
    no_arrays = frozenset() if arrays else evaluator.vectorized
    while True:
        try:
            return _gather(_batches(evaluator, columns, no_arrays, executor), len(columns[0]), outputs)
        except NotVectorized as refuted:
            # Earlier batches passed their spot checks by luck, so all start again.
            no_arrays |= {refuted.args[0]}
            warn(refuted.args[1])


def _batches(
    evaluator: Evaluator, columns: Sequence[Cells], no_arrays: frozenset[str], executor: Any
) -> Iterator[tuple[int, Batch]]:
    if executor is not None:
        from .executors import batches_on

        yield from batches_on(executor, evaluator, columns, no_arrays)
        return
    pace = Pace(columns, evaluator.most_rows)
    while pace.remaining:
        start, points = pace.take()
        began = perf_counter()
        batch = evaluator(points, no_arrays)
        pace.learn(len(batch), perf_counter() - began)
        yield start, batch


def _gather(batches: Any, total: int, outputs: int) -> Outcome:
    finished: dict[int, Batch] = {}
    done = 0
    try:
        with closing(batches), _progress() as report:
            for start, batch in batches:
                finished[start] = batch
                done += len(batch)
                if batch.interrupted:
                    break
                report(done, total)
    except KeyboardInterrupt:
        pass
    ordered = sorted(finished.items())
    errors, done = {}, 0
    for _, batch in ordered:
        messages = redact(list(batch.errors.values())) if batch.errors else []
        errors.update({done + row: message for row, message in zip(batch.errors, messages, strict=True)})
        done += len(batch)
    outcome = Outcome([joined([batch.outputs[at] for _, batch in ordered]) for at in range(outputs)], errors)
    if done < total:
        spans = [np.arange(start, start + len(batch)) for start, batch in ordered]
        outcome.rows = np.concatenate([np.arange(0), *spans])
    return outcome


@contextmanager
def _progress() -> Iterator[Listener]:
    """A bar appears only once the work has proved long."""
    began, bar = perf_counter(), None

    def show(done: int, total: int) -> None:
        nonlocal bar
        if bar is not None:
            bar.update(done - bar.n)
        elif done < total and perf_counter() - began > _QUIET_SECONDS:
            from tqdm.auto import tqdm

            bar = tqdm(total=total, initial=done, unit=" points", leave=False)

    try:
        yield listener.get() or show
    finally:
        if bar is not None:
            bar.close()
