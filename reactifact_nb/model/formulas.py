"""Formulas: functions whose parameters are artifacts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from types import SimpleNamespace
from typing import Any, Self

from ..code.fingerprints import Code
from ..engine.attempts import ON_THIS_THREAD, Caller, finish, persist
from ..engine.core import STAND_IN, Engine, Node, rule_at
from ..engine.fast_path import offer, on_values, only_while
from ..engine.holds import obstacle, obstacle_to_any
from ..engine.options import Options
from ..engine.tasks import Plan, Task, Work, version_of
from ..errors import ContractError, DefinitionError, InvalidValue, ReactifactError, suggest
from ..history.records import ABSENT, Basis, Hold, Key, RunLog, Status
from ..history.snapshots import Lookup, fact
from ..values.address import Address
from ..values.equality import same
from ..values.parts import part_of
from ..values.sealed import Sealed, is_dropped, isolate, lent, peeked, seal
from ..values.validation import Contract, types_meeting
from .naming import AS_WRITTEN, Naming
from .pin_rule import fingerprint_with_pins, with_pinned_parts
from .signatures import address_in, checked_call, is_async, needs_no_checks, wiring_of


class Formula(Task):
    role = "formula"

    def __init__(
        self,
        name: str,
        function: Callable[..., Any],
        consumes: Sequence[str] | None,
        options: Options,
        naming: Naming = AS_WRITTEN,
        returns: Any = None,
        addresses: tuple[Address, ...] | None = None,
    ) -> None:
        self.name = name
        self.function = function
        self.options = options
        self.unit = options.unit
        self.group = naming.group
        self._declared_with = (consumes, options, naming, returns)
        self.wiring = wiring = wiring_of(name, function, consumes, naming)
        if returns is not None:
            wiring.hints["return"] = returns
        self.parameters = tuple(parameter.name for parameter in wiring.parameters)
        self.addresses = addresses or tuple(map(Address.guess, wiring.names))
        """What each argument is, in order."""
        self.arguments = tuple(address.name for address in self.addresses)
        """The artifact that each is read from."""
        self.defaults = wiring.defaults
        self.reads = tuple(dict.fromkeys(self.arguments))
        self.is_async = is_async(function)
        self.background = self.is_async or options.threaded
        self.call = checked_call(name, function, wiring, may_lack=options.wait == "any")
        """The function with its contracts, taking `arguments` by position."""
        self.returns = wiring.hints.get("return", Any)
        self.columns = {naming.read(table): list(names) for table, names in (options.columns or {}).items()}
        for table in self.columns.keys() - self.reads:
            raise DefinitionError(f"columns= of {name!r} names {table!r}, which it does not consume.")
        self.condition: Callable[..., Any] = bool
        self.condition_reads: tuple[str, ...] = (
            (naming.read(options.when),) if isinstance(options.when, str) else ()
        )
        if callable(options.when):
            self.condition = options.when
            self.condition_reads = wiring_of(f"when= of {name}", options.when, None, naming).names
        self.needs = tuple(dict.fromkeys(self.reads + self.condition_reads))
        self.code = Code(function, (self.needs, wiring.names, wiring.hints, options.for_fingerprint()))
        self.fingerprint = self.code.fingerprint

    @property
    def is_direct(self) -> bool:
        """Whether a run needs nothing but `condition`, and `direct_call` on the values of `arguments`."""
        options = self.options
        needs_engine = options.cache or options.costly or options.map or options.wait == "any"
        return not (needs_engine or self.background or self.narrows)

    @property
    def narrows(self) -> bool:
        """Whether it reads only some columns or parts of an artifact, and so runs only when those change."""
        return bool(self.columns) or any(address.path for address in self.addresses)

    def placed_in(self, lookup: Lookup) -> Self:
        addresses = tuple(address_in(lookup, text) for text in self.wiring.names)
        if addresses == self.addresses:
            return self
        rule = type(self)(self.name, self.function, *self._declared_with, addresses)
        rule.group = self.group
        return rule

    def check_result(self, value: Any) -> None:
        if not self.options.map:
            Contract(self.returns).check(value, lambda: f"The result of {self.name!r}")

    def check_pin(self, engine: Engine, name: str, value: Any) -> None:
        self.check_result(value)

    def meaning(self) -> Any:
        return (self.fingerprint, self.group, self.options.for_scheduling())

    def refreshed(self) -> Self:
        if not self.code.outdated:
            return self
        rule = copy(self)
        rule.code = self.code.again()
        rule.fingerprint = rule.code.fingerprint
        return rule

    def with_function(self, function: Callable[..., Any]) -> Self:
        return type(self)(self.name, function, *self._declared_with, self.addresses)

    def basis(self, lookup: Lookup, key: Key) -> Basis:
        return basis_from(self.name, self.fingerprint, self.reads, lookup)

    def recorded_basis(self, lookup: Lookup, key: Key) -> Basis | None:
        # Not stored: a fresh result is always that of the versions in its own state.
        assert isinstance(key, str)
        rule = rule_at(lookup, key)
        return None if rule is None or fact(lookup, (STAND_IN, key)) else rule.basis(lookup, key)

    def plan(self, engine: Engine, node: Node) -> Plan | Hold:
        nodes = engine.graph.nodes
        if self.options.when is not None:
            asked = [nodes[name] for name in self.condition_reads]
            if hold := obstacle(asked):
                return hold
            if not self.condition(*(lent(parent.value) for parent in asked)):
                return Hold(Status.SKIPPED, node.name)
        sources = [nodes[name] for name in self.reads]
        needed = [s for s in sources if not (s.hold is ABSENT and s.key in self.defaults)]
        hold = obstacle(needed) if self.options.wait == "all" else obstacle_to_any(needed)
        if hold is not None:
            return hold
        reads = tuple((source.name, version_of(engine, source)) for source in sources)
        fingerprint = fingerprint_with_pins(engine.state.get, node.name, self.fingerprint)
        return Plan((fingerprint, reads), [source for source in sources if source.hold is None])

    def argument_slots(self, engine: Engine) -> list[Any]:
        """For each argument, an object whose `.value` is its stored value."""
        nodes = (engine.graph.nodes[name] for name in self.arguments)
        return [n if n.hold is None else SimpleNamespace(value=self.defaults.get(n.name)) for n in nodes]

    def prepare(self, engine: Engine, node: Node, plan: Plan) -> Work:
        return partial(self.evaluate, [holder.value for holder in self.argument_slots(engine)])

    async def evaluate(self, stored: Sequence[Any], caller: Caller) -> Any:
        def attempt() -> Any:
            return self.call(*map(self._argument, self.addresses, stored))

        return await self._persist(attempt, caller)

    def direct_call(self, attempt: Callable[[], Any]) -> Any:
        """Call `attempt` on this thread, with this formula's retries and fallback. It costs little more.

        `attempt` calls `call` on arguments of its own. Whether `condition` holds is for the caller to ask.
        """
        try:
            return attempt()
        except Exception as error:
            failed = error
        return finish(self._persist(attempt, ON_THIS_THREAD, failed))

    async def _persist(
        self, attempt: Callable[[], Any], caller: Caller, failed: Exception | None = None
    ) -> Any:
        async def fallback(error: Exception) -> Any:
            chosen = self.options.fallback
            return await caller.call(partial(chosen, error), is_async(chosen)) if callable(chosen) else chosen

        return await persist(
            partial(caller.call, attempt, self.is_async), fallback, self.options, caller, failed
        )

    def _argument(self, address: Address, stored: Any) -> Any:
        if address.path:
            return isolate(self._read(address, stored))
        return self._narrowed(address.name, lent(stored)) if address.name in self.columns else lent(stored)

    def _read(self, address: Address, stored: Any) -> Any:
        """What an argument gets of its artifact. It is shared with the stored value."""
        if address.path:
            return part_of(stored, address.path, address.name)
        return self._narrowed(address.name, peeked(stored))

    def _narrowed(self, name: str, table: Any) -> Any:
        present = list(getattr(table, "columns", ()))
        for column in self.columns[name]:
            if column not in present:
                hint = suggest(column, map(str, present))
                raise ContractError(
                    f"{self.name!r} reads the column {column!r}, which {name!r} lacks. {hint}"
                )
        return table[self.columns[name]]

    def matches(self, engine: Engine, recorded: Basis, now: Basis) -> bool:
        if recorded == now or not self.narrows or recorded[0] != now[0] or len(recorded[1]) != len(now[1]):
            return recorded == now
        return all(
            then == version or self._reads_the_same(engine, name, then, version)
            for (name, then), (_, version) in zip(recorded[1], now[1], strict=True)
        )

    def _reads_the_same(self, engine: Engine, name: str, a: int | None, b: int | None) -> bool:
        addresses = [address for address in self.addresses if address.name == name]
        reads_all = name not in self.columns and Address(name) in addresses
        if reads_all or a is None or b is None:
            return False
        old, new = (engine.history.version(name, version).value for version in (a, b))
        try:
            return not (is_dropped(old) or is_dropped(new)) and all(
                same(self._read(address, old), self._read(address, new)) for address in addresses
            )
        except ReactifactError:
            return False

    def accept(
        self, engine: Engine, node: Node, result: Any, run: float | RunLog | None, basis: Basis
    ) -> None:
        stored = seal(with_pinned_parts(engine.state.get, node.name, result))
        engine.publish(node, stored, (), run)
        if (
            node.value is stored
            and isinstance(stored, Sealed)
            and run is not None
            and not self.options.costly
        ):
            _charge(engine, node.key, stored)

    def settled(self, engine: Engine, node: Node, plan: Plan) -> None:
        watched_over = engine.project.around_run or node.surroundings.need_a_look_each_run
        if self.is_direct and not (self.sleeps(engine) or watched_over or engine.interrupt):
            holders = self.argument_slots(engine)
            stored = [holder.value for holder in holders]
            call = self.function if needs_no_checks(self.wiring, stored, node.value) else self.call
            compute = on_values(self.code.isolated(call), holders)
            if self.options.persistent:
                compute = partial(self.direct_call, compute)
            if self.code.written:
                compute = self.code.running()(compute)
            if self.code.may_print or any(isinstance(value, Sealed) for value in stored):
                compute = partial(_captured, engine, compute)
            if self.options.when is not None:
                asked = [engine.graph.nodes[name] for name in self.condition_reads]
                compute = only_while(on_values(self.condition, asked), holders, compute)
            offer(engine, node, compute, partial(self._conclude_shortcut, engine, node))

    def _conclude_shortcut(
        self, engine: Engine, node: Node, result: Any, error: BaseException | None, run: float | RunLog
    ) -> None:
        if error is None and type(result) is not node.scalar and types_meeting(self.returns):
            try:
                self.check_result(result)  # the shortcut may have relied on the type staying as it was
            except InvalidValue as refusal:
                error = refusal
        self.conclude(engine, node, result, error, run)


def _captured(engine: Engine, compute: Callable[[], Any]) -> Any:
    engine.capture_output()
    return compute()


def basis_from(formula: str, fingerprint: str, reads: Sequence[str], lookup: Lookup) -> Basis:
    """The basis of a formula with this fingerprint and these reads, run in the state `lookup`."""
    records = ((name, lookup(name)) for name in reads)
    fingerprint = fingerprint_with_pins(lookup, formula, fingerprint)
    return (fingerprint, tuple((name, r.version if r and r.hold is None else None) for name, r in records))


def _charge(engine: Engine, key: Key, result: Sealed) -> None:
    budget = engine.project.budget
    budget.charge(key, result)
    if budget.spent > budget.limit:
        # The transaction may yet be undone, so what it replaces has to stay too.
        budget.enforce([engine.before(), *(each.state.get for each in engine.project.engines.values())])
