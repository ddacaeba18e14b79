"""What each watched variable and its input held when they were last in step."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from operator import is_
from typing import Any, NamedTuple

from ...engine.core import RULE, Engine
from ...errors import InvalidValue
from ...model.inputs import Input, input_at
from ...values.sealed import Stored, opened, same_stored
from ...values.shapes import Shape, shape_of
from ..cell_runs import Run
from ..data_imprints import DataImprint
from ..running_cell import Cells


class Assignment(NamedTuple):
    """An edit of a variable, which a `watch` may yet show to have been its declaration."""

    run: Run
    replaced: Stored
    rule: Input
    prepared: bool
    """Whether the value came from a cell that prepares it for the `watch`."""


@dataclass(slots=True)
class Agreement:
    imprint: DataImprint
    version: int | None
    assignment: Assignment | None = None


class TiedVariables:
    """Of one branch. The caller holds the lock."""

    def __init__(self, engine: Engine, cells: Cells) -> None:
        self.engine = engine
        self.namespace: dict[str, Any] = cells.shell.user_ns
        self.detached: set[str] = set()
        """Those that are plain variables for now: they neither edit their inputs nor follow them."""
        self._cells = cells
        self._agreed: dict[str, Agreement] = {}
        self._head = -1
        """The commit whose values the variables were last given."""
        self._index: tuple[list[Any], list[DataImprint]] | None = None
        """Their objects, and the imprints of the mutable ones. Every read asks whether any has changed."""

    def __contains__(self, name: str) -> bool:
        return name in self._agreed

    def __iter__(self) -> Iterator[str]:
        return iter(self._agreed)

    def __len__(self) -> int:
        return len(self._agreed)

    def __getitem__(self, name: str) -> Agreement:
        return self._agreed[name]

    def record(
        self, name: str, value: Any, version: int | None, assignment: Assignment | None = None
    ) -> None:
        self._agreed[name], self._index = Agreement(DataImprint(value), version, assignment), None

    def forget(self, name: str) -> None:
        del self._agreed[name]
        self.detached.discard(name)
        self._index = None

    def accept(self, name: str) -> None:
        """Take a variable to be in step as it is."""
        self.record(name, self.namespace.get(name), self.version(name))

    def give(self, name: str, stored: Stored) -> None:
        value = opened(stored)
        # The model's arrays are read-only, but mutating a watched variable is a way to edit.
        self.namespace[name] = value.copy() if shape_of(type(value)) is Shape.ARRAY else value
        self.accept(name)

    def follow(self, name: str) -> None:
        """Give a variable its input's value. An equal object stays, so that other names for it work on."""
        if self.version(name) is None or self.equals(name, self.engine.fact(name)):
            self.accept(name)
        else:
            self.reset(name)

    def reset(self, name: str) -> None:
        self.give(name, self.engine.fact(name))

    def put_back(self, names: Collection[str], error: InvalidValue) -> None:
        for name in names:
            self.reset(name)
        if names:
            error.add_note(f"So {', '.join(names)} went back to the last good value.")

    def write_back(self) -> None:
        """Give variables their inputs' new values. While a cell runs, only its own calls do so."""
        if self._head == self.engine.head:
            return
        with self.engine.project.lock:
            if self._cells.beside_cell:
                return
            self._head, state = self.engine.head, self.engine.state
            for name, agreed in list(self._agreed.items()):
                if name in state and state[name].version != agreed.version and name not in self.detached:
                    (self.accept if self.version(name) is None else self.reset)(name)

    def equals(self, name: str, stored: Stored) -> bool:
        """Whether the variable's value would be stored as this one."""
        rule = input_at(self.engine.state.get, name)
        try:
            return same_stored(stored, rule.check(self.namespace.get(name), stored))
        except InvalidValue:
            return False

    def is_touched(self, name: str) -> bool:
        return not self._agreed[name].imprint.matches(self.namespace.get(name), self._cells.ending)

    def all_untouched(self) -> bool:
        if self._index is None:
            imprints = [agreed.imprint for agreed in self._agreed.values()]
            self._index = [each.value for each in imprints], [each for each in imprints if each.mutable]
        values, mutable = self._index
        none_assigned = all(map(is_, map(self.namespace.get, self._agreed), values))
        return none_assigned and all(each.matches(each.value, self._cells.ending) for each in mutable)

    def has_input(self, name: str) -> bool:
        return isinstance(self.engine.fact((RULE, name)), Input)

    def version(self, name: str) -> int | None:
        """None while there is no such input, as after its deletion."""
        entry = self.engine.state.get(name)
        return entry.version if entry and entry.hold is None and self.has_input(name) else None

    def assignment(self, name: str) -> Assignment | None:
        """The assignment that gave the input its present value, if one did."""
        agreed = self._agreed.get(name)
        return agreed.assignment if agreed and agreed.version == self.version(name) else None
