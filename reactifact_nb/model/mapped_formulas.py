"""Mapped formulas: one run for each item of a collection, repeated only for items that changed."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple

from ..code.current_run import current_run
from ..code.traces import trace_key
from ..engine.attempts import BackgroundCaller, Caller
from ..engine.core import Engine, Node
from ..engine.tasks import Plan, Work
from ..errors import ArtifactError, ContractError, DefinitionError, InvalidValue, described
from ..history.records import Basis
from ..values.address import Address
from ..values.digests import digest
from ..values.places import Touch, Touched
from ..values.sealed import Stored, is_dropped, isolate, peeked, seal
from ..values.shapes import Shape, shape_of
from .formulas import Formula

MAX_ITEMS = 100_000
LISTED_RUNS = 1_000


@dataclass
class Finished:
    """The results so far, by the content of their item. They hold for one code and one set of other reads."""

    basis: Basis
    results: dict[Any, Stored] = field(default_factory=dict)
    touched: Touched = field(default_factory=dict)
    """The files that those results were made from."""


class Item(NamedTuple):
    label: Any
    """Its index, key or row label."""
    value: Any


class MappedFormula(Formula):
    def __init__(self, *declaration: Any) -> None:
        super().__init__(*declaration)
        asked = str(self.options.map)
        names = self.arguments if asked in self.arguments else self.parameters
        if asked not in names:
            raise DefinitionError(f"map= of {self.name!r} must be one of {list(self.reads)}, not {asked!r}.")
        self.position = names.index(asked)
        self.over = self.arguments[self.position]
        if self.addresses[self.position].path:
            raise DefinitionError(
                f"map= of {self.name!r} takes a whole artifact. Give the part a formula of its own."
            )

    def _shared(self, basis: Basis) -> Basis:
        whole_too = self.arguments.count(self.over) > 1
        return (basis[0], tuple(read for read in basis[1] if whole_too or read[0] != self.over))

    def _argument(self, address: Address, stored: Any) -> Any:
        return isolate(stored.value) if isinstance(stored, _OneItem) else super()._argument(address, stored)

    def items(self, collection: Any) -> list[Item]:
        if self.over in self.columns:
            collection = self._narrowed(self.over, collection)
        is_table = shape_of(type(collection)) is Shape.FRAME and collection.ndim == 2
        if isinstance(collection, str | bytes | set | frozenset) or not hasattr(collection, "__len__"):
            raise ContractError(
                f"{self.name!r} maps over {self.over!r}, which must be a list, dict or table, "
                f"not {type(collection).__name__}."
            )
        if len(collection) > MAX_ITEMS:
            raise InvalidValue(
                f"{self.name!r} maps over {len(collection):,} items, and the limit is {MAX_ITEMS:,}. "
                "Use one formula on the whole collection."
            )
        if is_table:
            return list(map(Item, collection.index, collection.to_dict("records")))
        return [Item(*pair) for pair in getattr(collection, "items", partial(enumerate, collection))()]

    def prepare(self, engine: Engine, node: Node, plan: Plan) -> Work:
        shared = self._shared(plan.basis)
        last = self.last_outcome(engine, node)
        trace = engine.fact(trace_key(node.key))
        was_forced = last is not None and last.basis == plan.basis
        if was_forced or not node.surroundings.vouch_for(trace):
            node.memo = Finished(shared)
        elif not isinstance(node.memo, Finished) or node.memo.basis != shared:
            node.memo = Finished(shared)
            has_pins = shared[0] != self.fingerprint  # its last result is then not that of its items
            if (
                last is not None
                and last.error is None
                and self._shared(last.basis) == shared
                and not has_pins
            ):
                self._recover(engine, node, last.basis)
                files = trace.files if trace else {}
                node.memo.touched = {place: Touch(hashed, True) for place, hashed in files.items()}
        return partial(
            self._evaluate_all, [holder.value for holder in self.argument_slots(engine)], node.memo
        )

    def settled(self, engine: Engine, node: Node, plan: Plan) -> None:
        if engine.recall:
            node.memo = None  # the result may be another state's, and `_recover` will take it apart

    def _recover(self, engine: Engine, node: Node, basis: Basis) -> None:
        """Split the last result into its items' results, as is needed after an undo or on a new branch."""
        version = dict(basis[1])[self.over]
        collection = None if version is None else engine.history.version(self.over, version).value
        if collection is not None and not is_dropped(collection) and not is_dropped(node.value):
            collected = peeked(node.value)
            results = collected.values() if isinstance(collected, dict) else collected
            for item, result in zip(self.items(peeked(collection)), results, strict=True):
                node.memo.results[_identity(item.value)] = seal(result)

    async def _evaluate_all(self, stored: list[Any], finished: Finished, caller: Caller) -> Any:
        collection = peeked(stored[self.position])
        items = self.items(collection)
        identities = [_identity(item.value) for item in items]
        finished.results = results = {
            key: finished.results[key] for key in identities if key in finished.results
        }
        due = {key: item for key, item in zip(identities, items, strict=True) if key not in results}
        pending, failures = iter(due.items()), {}
        seconds: dict[str, float] = {}
        if run := current_run.get():
            run.log.touched = finished.touched = (run.log.touched or {}) | finished.touched

        async def work() -> None:
            for key, item in pending:
                arguments = stored.copy()
                arguments[self.position] = _OneItem(item.value)
                started = perf_counter()
                try:
                    results[key] = seal(await self.evaluate(arguments, caller))
                except DefinitionError:
                    raise
                except Exception as error:
                    failures[key] = error
                if len(seconds) < LISTED_RUNS:
                    seconds[str(item.label)] = perf_counter() - started

        await _side_by_side(work, min(self.options.concurrency, len(due)), caller)
        failed = {str(due[key].label): failures[key] for key in due if key in failures}
        if run:
            errors = {label: repr(error) for label, error in list(failed.items())[:LISTED_RUNS]}
            run.note(items=len(items), items_run=len(due), item_seconds=seconds, item_errors=errors)
        for label, error in failed.items():
            count = f"{len(failed)} of {len(items)} items failed"
            raise ArtifactError(f"{count}, first {label!r}: {described(error)}", self.name) from error
        return _collect(collection, items, [peeked(results[key]) for key in identities])


class _OneItem(NamedTuple):
    value: Any


def _identity(item: Any) -> Any:
    return (type(item), item) if type(item) in (int, str, float) and item == item else digest(item)


async def _side_by_side(work: Callable[[], Any], width: int, caller: Caller) -> None:
    if not isinstance(caller, BackgroundCaller) or width < 2:
        return await work()  # type: ignore[no-any-return]
    import asyncio

    await asyncio.gather(*(work() for _ in range(width)))
    return None


def _collect(collection: Any, items: list[Item], results: list[Any]) -> Any:
    if shape_of(type(collection)) is Shape.FRAME and hasattr(collection, "axes"):
        import pandas as pd

        return pd.Series(results, index=collection.index, dtype=None if _uniform_numbers(results) else object)
    if isinstance(collection, Mapping):
        return {item.label: result for item, result in zip(items, results, strict=True)}
    return results


def _uniform_numbers(results: list[Any]) -> bool:
    """Whether a numeric dtype would hold these exactly, types included."""
    return len(types := set(map(type, results))) == 1 and types <= {int, float, bool}
