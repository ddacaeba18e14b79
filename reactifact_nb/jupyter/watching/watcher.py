"""Ties and unties the variables of one branch, and commits their assignments and mutations as edits."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection
from typing import Any

from ...engine.core import RULE, Engine
from ...errors import DefinitionError, InvalidValue, UnknownArtifact, brief, suggest
from ...history.commits import EDIT
from ...model import edits
from ...model.inputs import Input, input_at
from .declared_variables import DeclaredVariables
from .preparing_cells import PreparingCells
from .repeated_edits import RepeatedEdits
from .tied_variables import Assignment, TiedVariables


class Watcher:
    def __init__(
        self, variables: TiedVariables, declared: DeclaredVariables, preparing: PreparingCells
    ) -> None:
        self.variables, self.declared = variables, declared
        self.repeats = RepeatedEdits(variables, preparing.runs)
        self._engine, self._preparing = variables.engine, preparing
        self._committing = False
        self._stop: Callable[[], None] = lambda: None

    def watch(self, names: Collection[str], unwatch_everywhere: Callable[[Collection[str]], None]) -> None:
        """The caller holds the lock."""
        variables = self.variables
        self._engine.ready()
        new = [name for name in names if name not in variables or not variables.has_input(name)]
        for name in new:
            self._refuse_unfit(name)
        unwatch_everywhere(new)
        if not self.declared.edited_alone.isdisjoint(names):
            self._engine.project.sync()
        found = self.declared.declare_found(names)
        if new:
            self._observe()
        for name in dict.fromkeys([*new, *found]):
            assignment = found.get(name)
            self._preparing.learn(name, name in found, assignment and assignment.run)
            (variables.follow if name in found else variables.reset)(name)
        self._engine.project.watched.update(new)
        for name in names:
            self.repeats.note_watch(name)

    def resume(self, name: str) -> None:
        with self._engine.project.lock:
            self._engine.ready()
            self._refuse_unfit(name)
            self._observe()
            self.variables.follow(name)
            self._engine.project.watched.add(name)

    def unwatch(self, names: Collection[str]) -> None:
        variables = self.variables
        with self._engine.project.lock:
            for name in filter(variables.__contains__, names):
                if name not in variables.detached:
                    self._preparing.leave(name, variables[name].imprint)
                variables.forget(name)
                self._engine.project.watched.discard(name)
            self.declared.forget(names)
            if not variables:
                self._stop()

    def _refuse_unfit(self, name: str) -> None:
        if not (isinstance(name, str) and name.isidentifier()):
            raise DefinitionError(
                f'watch takes the names of variables, as in watch("hours"), not {brief(name)}.'
            )
        rule, namespace = self._engine.fact((RULE, name)), self.variables.namespace
        if rule is None and name not in namespace:
            cure = suggest(name, namespace) or "Assign it first."
            raise UnknownArtifact(f"There is no variable or input {name!r} to watch. {cure}")
        if rule is not None and not isinstance(rule, Input):
            raise DefinitionError(
                f"{name!r} is computed, so it cannot be watched. Read it with wb[{name!r}]."
            )
        for engine in self._engine.project.engines.values():
            for key, reader in edits.declarations(engine).items():
                if reader.code is not None:
                    reader.code.refuse_watched(key[1], (name,))

    def _observe(self) -> None:
        if not self.variables:
            self._stop = self._engine.subscribe(self._committed)

    def _committed(self, engine: Engine, commit: int) -> None:
        if engine is self._engine and not self._committing:
            self.variables.write_back()

    def sync(self) -> None:
        """Commit the variables that were assigned or mutated, all or none, and update the others."""
        with self._engine.project.lock:
            if self._engine.lane.deleted:
                self.unwatch(list(self.variables))
            if not self.variables.all_untouched():
                self._commit()
            self.variables.write_back()

    def _commit(self) -> None:
        self.declared.detach_touched()
        variables, changed = self.variables, {}
        for name in [
            name for name in variables if name not in variables.detached and variables.is_touched(name)
        ]:
            version = variables.version(name)
            if version is None or name not in variables.namespace or self.repeats.is_repeat(name):
                variables.accept(name)
            elif version == variables[name].version or name in self.declared.half_prepared:
                changed[name] = variables.namespace[name]
            else:
                # The cell began with the old value, so the only serial order has the other edit last.
                print(f"{name!r} was edited while this cell ran, and keeps that edit.", file=sys.stderr)
                variables.reset(name)
        if changed:
            self._edit(changed)

    def _edit(self, changed: dict[str, Any]) -> None:
        variables = self.variables
        versions: dict[str, int | None] = {}
        assignments = {name: self._next_assignment(name) for name in changed}
        repeatable = [name for name in changed if self._may_be_repeated(name)]
        self.declared.half_prepared.difference_update(changed)

        def assign(engine: Engine) -> None:
            found = {name: variables.version(name) or 0 for name in repeatable}
            edits.assign_many(engine, changed)
            self.repeats.note_edits(found)
            versions.update((name, variables.version(name)) for name in changed)

        self._committing = True
        try:
            self._engine.write(EDIT, assign)
        except InvalidValue as error:
            variables.put_back(changed, error)
            raise
        finally:
            self._committing = False
        # The variables keep their objects, so that other names for them go on working.
        for name, value in changed.items():
            variables.record(name, value, versions[name], assignments[name])

    def _may_be_repeated(self, name: str) -> bool:
        """Whether Run All would make this very edit again."""
        is_above_watch = name in self.declared.edited_alone or name in self.declared.half_prepared
        return not (is_above_watch or self.repeats.is_on_own_result(name))

    def _next_assignment(self, name: str) -> Assignment:
        run, last = self._preparing.runs.current, self.variables.assignment(name)
        if last is not None and last.run is run:
            return last
        rule = input_at(self._engine.state.get, name)
        return Assignment(run, self._engine.fact(name), rule, name in self.declared.half_prepared)
