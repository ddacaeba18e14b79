"""Spreads batches over a `concurrent.futures` executor or a Dask cluster. Each worker gets the model once."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor
from functools import partial
from queue import Empty, SimpleQueue
from time import perf_counter
from typing import Any, NamedTuple
from uuid import uuid4

from ..errors import InvalidValue, brief
from .evaluator import Evaluator
from .pace import Pace
from .pickling import pack, unpack
from .point_columns import Batch, Cells

_BATCH_SECONDS = 0.25
_MOST_LOSSES = 5
_KEPT_MODELS = 2

_models: dict[str, Evaluator] = {}
"""On a worker: the evaluators that it was sent last, by their tokens."""


def _timed(evaluator: Evaluator, points: Sequence[Cells], no_arrays: frozenset[str]) -> tuple[Batch, float]:
    began = perf_counter()
    return evaluator(points, no_arrays), perf_counter() - began


def evaluate_batch(token: str, model: bytes | None, work: bytes) -> bytes | None:
    """Runs on a worker. None asks for the batch again, with the model."""
    evaluator = _models.get(token)
    if evaluator is None:
        if model is None:
            return None
        evaluator = _models[token] = unpack(model)
        for old in list(_models)[:-_KEPT_MODELS]:
            _models.pop(old, None)
    return pack(_timed(evaluator, *unpack(work)))


def evaluate_on_dask(token: str, model: bytes | None, work: bytes) -> bytes | str:
    """A worker that lacks the model answers with its address."""
    from distributed import get_worker

    return evaluate_batch(token, model, work) or str(get_worker().address)


class Again(NamedTuple):
    """A batch has to be submitted again, with the model, to this worker if it is known."""

    worker: str | None = None


class _Threads:
    def __init__(self, executor: Any, evaluator: Evaluator) -> None:
        self.executor, self.evaluator = executor, evaluator
        self.workers: int = getattr(executor, "_max_workers", None) or os.cpu_count() or 1

    def submit(self, work: tuple[Any, ...], again: Again | None) -> Any:
        return self.executor.submit(_timed, self.evaluator, *work)

    def result(self, future: Any) -> Any:
        """The batch and its seconds, or `Again`."""
        return future.result()


class _Processes(_Threads):
    def __init__(self, executor: Any, evaluator: Evaluator) -> None:
        super().__init__(executor, evaluator)
        self.token, self.model, self.sent = uuid4().hex, pack(evaluator), 0

    def submit(self, work: tuple[Any, ...], again: Again | None) -> Any:
        self.sent += 1
        model = self.model if again is not None or self.sent <= self.workers else None
        return self.executor.submit(evaluate_batch, self.token, model, pack(work))

    def result(self, future: Any) -> Any:
        reply = future.result()
        return unpack(reply) if isinstance(reply, bytes) else Again(reply)


class _Dask(_Processes):
    """Dask itself repeats the batches of a worker that dies.

    A batch depends on the scattered model only when a worker has asked for that. Otherwise Dask would
    keep all batches on the worker that holds it.
    """

    def __init__(self, executor: Any, evaluator: Evaluator) -> None:
        super().__init__(executor, evaluator)
        self.workers = max(1, sum(executor.nthreads().values()))
        self.scattered: Any = None
        self.losses = 0

    def submit(self, work: tuple[Any, ...], again: Again | None) -> Any:
        submit = partial(self.executor.submit, evaluate_on_dask, self.token, pure=False)
        if again is None or again.worker is None:
            return submit(None, pack(work))
        if self.scattered is None or self.scattered.status != "finished":
            self.scattered = self.executor.scatter(self.model, hash=False)
        return submit(self.scattered, pack(work), workers=[again.worker], allow_other_workers=True)

    def result(self, future: Any) -> Any:
        try:
            return super().result(future)
        except CancelledError:
            # The only copy of the model died with its worker.
            self.losses += 1
            if self.losses > _MOST_LOSSES * self.workers:
                raise
            return Again()


def _crew(executor: Any, evaluator: Evaluator) -> _Threads:
    if isinstance(executor, Executor):
        return (_Threads if isinstance(executor, ThreadPoolExecutor) else _Processes)(executor, evaluator)
    if hasattr(executor, "scatter"):
        return _Dask(executor, evaluator)
    raise InvalidValue(
        f"executor= takes a concurrent.futures executor or a Dask Client, not {brief(executor)}."
    )


def batches_on(
    executor: Any, evaluator: Evaluator, columns: Sequence[Cells], no_arrays: frozenset[str]
) -> Iterator[tuple[int, Batch]]:
    """Each batch as it finishes, with the row that it starts at."""
    crew = _crew(executor, evaluator)
    pace = Pace(columns, evaluator.most_rows, _BATCH_SECONDS, crew.workers)
    pending: dict[Any, tuple[int, list[Cells]]] = {}
    finished: SimpleQueue[Any] = SimpleQueue()

    def submit(start: int, points: list[Cells], again: Again | None = None) -> None:
        future = crew.submit((points, no_arrays), again)
        pending[future] = (start, points)
        future.add_done_callback(finished.put)

    try:
        while pace.remaining or pending:
            while pace.remaining and len(pending) < 2 * crew.workers:
                submit(*pace.take())
            try:
                future = finished.get(timeout=0.5)  # on Windows, Interrupt cannot end an endless wait
            except Empty:
                continue
            start, points = pending.pop(future)
            if isinstance(reply := crew.result(future), Again):
                submit(start, points, reply)
            else:
                pace.learn(len(reply[0]), reply[1])
                yield start, reply[0]
    finally:
        for future in pending:
            future.cancel()
