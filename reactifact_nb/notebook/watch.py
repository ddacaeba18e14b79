"""Keeps notebook variables and inputs of the same name in step, in both directions."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from operator import is_
from typing import TYPE_CHECKING, Any

from ..engine import edits
from ..engine.inputs import Input
from ..engine.rules import RULE
from ..errors import DefinitionError, InvalidValue, UnknownArtifact, brief, suggest
from ..state.history import EDIT
from ..state.records import HOLD, VALUE, VERSION
from ..state.shapes import Shape, shape_of
from ..state.snapshots import Snapshot
from ..state.values import opened, same_stored

if TYPE_CHECKING:
    from ..engine.core import Engine
    from ..workbench import Workbench
    from .resident import Resident


@dataclass(slots=True)
class Agreement:
    """A variable and its input, when they were last in step."""

    variable: Snapshot
    version: int | None


class Watcher:
    """The watched variables of one branch."""

    def __init__(self, resident: Resident, engine: Engine) -> None:
        self.resident = resident
        self.engine = engine
        self.namespace: dict[str, Any] = resident.notebook.shell.user_ns
        self.variables: dict[str, Agreement] = {}
        self._reopened: set[str] = set()
        self._head = -1
        """The commit whose values the variables were last given."""
        self._committing = False
        # Every read of the model asks whether a variable has changed, so these keep the answer quick.
        self._values: list[Any] = []
        self._mutable: list[Snapshot] = []
        self._stop: Callable[[], None] = lambda: None

    def watch(self, workbench: Workbench, names: Iterable[str]) -> None:
        new = [name for name in dict.fromkeys(names) if name not in self.variables or name in self._reopened]
        with self.engine.project.lock:
            self.engine.ready()
            for name in new:
                self._refuse_unfit(name)
            for resident in self.resident.notebook.residents:
                for watcher in resident.watchers.values():
                    watcher.unwatch(new)
            assigned = {name: self.namespace[name] for name in new if name in self.namespace}
            declared = [name for name in assigned if self._is_declared(name)]
            if missing := {name: value for name, value in assigned.items() if name not in declared}:
                workbench.inputs(**missing)
            if changed := {name: assigned[name] for name in declared if self._is_news(name, assigned[name])}:
                workbench.set(**changed)
            if new and not self.variables:
                self._stop = self.engine.project.observe(self._committed, eager=self.engine)
            for name in new:
                self._agree(name, keep=name in assigned and self._holds(name, assigned[name]))
            self.engine.project.watched.update(new)
            self._index()

    def unwatch(self, names: Collection[str]) -> None:
        with self.engine.project.lock:
            for name in self.variables.keys() & names:
                del self.variables[name]
                self._reopened.discard(name)
                self.engine.project.watched.discard(name)
            self._index()
            if not self.variables:
                self._stop()

    def reopen(self) -> None:
        """The next `watch` of each variable counts as the first again, as it would after a restart."""
        self._reopened = set(self.variables)

    def _refuse_unfit(self, name: str) -> None:
        if not (isinstance(name, str) and name.isidentifier()):
            raise DefinitionError(
                f'watch takes the names of variables, as in watch("hours"), not {brief(name)}.'
            )
        rule = self.engine.fact((RULE, name))
        if rule is None and name not in self.namespace:
            cure = suggest(name, self.namespace) or "Assign it first."
            raise UnknownArtifact(f"There is no variable or input {name!r} to watch. {cure}")
        if rule is not None and not isinstance(rule, Input):
            raise DefinitionError(
                f"{name!r} is computed, so it cannot be watched. Read it with wb[{name!r}]."
            )
        for engine in self.engine.project.engines.values():
            for key, reader in edits.declarations(engine).items():
                if reader.code is not None:
                    reader.code.refuse_watched(key[1], (name,))

    def _is_declared(self, name: str) -> bool:
        key = (RULE, name)
        return self.engine.fact(key) is not None and self.resident.origins.knows(self.engine, key)

    def _is_news(self, name: str, value: Any) -> bool:
        """A value that the input has had before must not replace the edits made since."""
        stored = self.engine.fact((RULE, name)).check(value)
        return not any(same_stored(record[VALUE], stored) for record in self.engine.history.versions[name])

    def _holds(self, name: str, value: Any) -> bool:
        return same_stored(self.engine.fact(name), self.engine.fact((RULE, name)).check(value))

    def sync(self) -> None:
        """Commit the variables that were assigned or mutated, all or none, and update the others."""
        with self.engine.project.lock:
            if self.engine.lane.deleted:
                self.unwatch(list(self.variables))
            if not self._untouched():
                try:
                    self._commit()
                finally:
                    self._index()
            self.write_back()

    def _untouched(self) -> bool:
        values = map(self.namespace.get, self.variables)
        return all(map(is_, values, self._values)) and all(each.matches(each.value) for each in self._mutable)

    def _commit(self) -> None:
        touched = [name for name in self.variables if self._is_touched(name)]
        changed = {}
        for name in touched:
            version = self._version(name)
            if version is None or name not in self.namespace:
                self._agree(name, keep=True)
            elif version == self.variables[name].version:
                changed[name] = self.namespace[name]
            else:
                # The cell began with the old value, so the only serial order has the other edit last.
                print(f"{name!r} was edited while this cell ran, and keeps that edit.", file=sys.stderr)
                self._agree(name, keep=False)
        if changed:
            self._edit(changed)

    def _edit(self, changed: dict[str, Any]) -> None:
        versions: dict[str, int | None] = {}

        def assign(engine: Engine) -> None:
            edits.assign_many(engine, changed)
            versions.update((name, self._version(name)) for name in changed)

        self._committing = True
        try:
            self.engine.write(EDIT, assign)
        except InvalidValue as error:
            for name in changed:
                self._agree(name, keep=False)
            error.add_note(f"So {', '.join(changed)} went back to the last good value.")
            raise
        finally:
            self._committing = False
        # The variables keep their objects, so that other names for them go on working.
        for name, value in changed.items():
            self.variables[name] = Agreement(Snapshot(value), versions[name])

    def _committed(self, engine: Engine, commit: int) -> None:
        if engine is self.engine and not self._committing:
            self.write_back()

    def write_back(self) -> None:
        """Give variables their inputs' new values. While a cell runs, only its own calls do so."""
        if self._head == self.engine.head:
            return
        with self.engine.project.lock:
            if self.resident.notebook.mid_cell:
                return
            self._head, state = self.engine.head, self.engine.state
            behind = [
                name
                for name, agreed in self.variables.items()
                if name in state and state[name][VERSION] != agreed.version
            ]
            for name in behind:
                self._agree(name, keep=self._version(name) is None)
            if behind:
                self._index()

    def _is_touched(self, name: str) -> bool:
        return not self.variables[name].variable.matches(self.namespace.get(name))

    def _version(self, name: str) -> int | None:
        """None while there is no such input, as after its deletion."""
        record = self.engine.state.get(name)
        is_input = record and record[HOLD] is None and isinstance(self.engine.fact((RULE, name)), Input)
        return record[VERSION] if record and is_input else None

    def _agree(self, name: str, keep: bool) -> None:
        if not keep:
            value = opened(self.engine.fact(name))
            # The model's arrays are read-only, but mutating a watched variable is a way to edit.
            self.namespace[name] = value.copy() if shape_of(type(value)) is Shape.ARRAY else value
        self.variables[name] = Agreement(Snapshot(self.namespace.get(name)), self._version(name))

    def _index(self) -> None:
        snapshots = [agreed.variable for agreed in self.variables.values()]
        self._values = [snapshot.value for snapshot in snapshots]
        self._mutable = [snapshot for snapshot in snapshots if snapshot.mutable]
