"""Keeps notebook variables and inputs of the same name in step, in both directions.

The value that `watch` finds is a declaration. So the cells that lead up to it have the variable *on loan*:
to them it is a plain one, as after a restart, and what they make of it is declared. Elsewhere it is an edit.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from operator import is_
from typing import TYPE_CHECKING, Any, NamedTuple

from ..engine.core import RULE, Engine, action
from ..errors import DefinitionError, InvalidValue, UnknownArtifact, brief, suggest
from ..history.authors import author_of
from ..history.commits import EDIT
from ..model import builds, edits
from ..model import watched_values as watched
from ..model.inputs import Input, input_at
from ..values.mutations import Imprint
from ..values.sealed import Stored, is_dropped, opened, same_stored
from ..values.shapes import Shape, shape_of
from .cell_runs import Names, Run

if TYPE_CHECKING:
    from .resident import Resident


class Assignment(NamedTuple):
    """An edit of a variable, which a `watch` may yet show to have been its declaration."""

    run: Run
    replaced: Stored
    rule: Input
    on_loan: bool
    """Whether the value came from a cell that leads up to the `watch`."""


@dataclass(slots=True)
class Agreement:
    """A variable and its input, when they were last in step."""

    variable: Imprint
    version: int | None
    assignment: Assignment | None = None


class Watcher:
    """The watched variables of one branch."""

    _declare_inputs: Callable[..., None]

    def __init__(self, resident: Resident, engine: Engine) -> None:
        self.resident = resident
        self.engine = engine
        self.namespace: dict[str, Any] = resident.notebook.shell.user_ns
        self.variables: dict[str, Agreement] = {}
        self._lead_ins = resident.notebook.lead_ins
        self._led: set[str] = set()
        """The variables whose `watch` the running cell leads up to."""
        self._under_way: set[str] = set()
        """Those for which such cells have been running one after another."""
        self._lent: set[str] = set()
        self._returned: set[str] = set()
        """Those that were still on loan when another cell began."""
        self.passed: set[str] = set()
        """Those whose `watch` has run since the workbench was last opened."""
        self._ran: dict[str, set[str]] = {}
        """The cells that have run since each variable's `watch`, by id or else by code."""
        self._builders: dict[str, set[str]] = {}
        """The cells on record as building on each variable, by id and by code."""
        self._repeats: dict[str, builds.Repeat] = {}
        """The variables that the running cell has been given as it first found them."""
        self._found: dict[str, int] = {}
        """The version that the running cell's edit of each variable builds on."""
        self._head = -1
        """The commit whose values the variables were last given."""
        self._committing = False
        # Every read of the model asks whether a variable has changed, so these keep the answer quick.
        self._values: list[Any] = []
        self._mutable: list[Imprint] = []
        self._stop: Callable[[], None] = lambda: None

    def watch(self, declare_inputs: Callable[..., None], names: Iterable[str]) -> None:
        self._declare_inputs, names = declare_inputs, list(dict.fromkeys(names))
        with self.engine.project.lock:
            self.engine.ready()
            new = [name for name in names if name not in self.variables or not self._exists(name)]
            for name in new:
                self._refuse_unfit(name)
            for resident in self.resident.notebook.residents:
                for watcher in resident.watchers.values():
                    watcher.unwatch(new)
            found = [name for name in names if self._finds(name)]
            assignments = {name: self._step_towards(name) for name in found}
            self._led.difference_update(names)
            self._under_way.difference_update(names)
            self._declare(found, [name for name in found if assignments[name]])
            if new:
                self._observe()
            for name in dict.fromkeys([*new, *found]):
                assignment = assignments.get(name)
                self._lead_ins.learn(name, name in found, assignment and assignment.run)
                self._agree(name, keep=name in found and self._holds(name))
            self.engine.project.watched.update(new)
            self.passed.update(names)
            for name in names:
                self._ran[name], self._builders[name] = set(), builds.builders(self.engine, name)
                self._found.pop(name, None)
            self._rewind(names)
            self._index()
            self.resident.note_watch(self, names)

    def is_overtaken(self, name: str) -> bool:
        """Whether a declaration that is made now takes the place of this watcher's."""
        return self.resident.declarers.get(name) is self and name not in self._lent

    def _observe(self) -> None:
        if not self.variables:
            self._stop = self.engine.subscribe(self._committed)

    def pause(self, name: str) -> bool:
        """Let go of a variable until `resume`. Returns whether it was watched."""
        was_watched = name in self.variables
        self.unwatch([name])
        return was_watched

    def resume(self, name: str) -> None:
        with self.engine.project.lock:
            self.engine.ready()
            self._refuse_unfit(name)
            self._observe()
            self._agree(name, keep=self._holds(name))
            self.engine.project.watched.add(name)
            self._index()

    def unwatch(self, names: Collection[str]) -> None:
        with self.engine.project.lock:
            for name in self.variables.keys() & names:
                agreed = self.variables.pop(name)
                if name not in self._lent:
                    self._lead_ins.leave(name, agreed.variable)
                self.engine.project.watched.discard(name)
            for each in (self._led, self._under_way, self._lent):
                each.difference_update(names)
            self._index()
            if not self.variables:
                self._stop()

    def begin_cell(self, led: Collection[str]) -> None:
        """`led` names the variables whose `watch` the cell leads up to."""
        if led or self._under_way:
            self._begin_lead_in(led)
        self._rewind([name for name in self.variables if name not in self._led])

    def _rewind(self, names: Iterable[str]) -> None:
        """A cell that comes again after the `watch` starts from what it first found, so it counts once."""
        if (caller := author_of(action.get())) is None:
            return
        for name in names:
            ran, builders = self._ran[name], self._builders[name]
            if builders.isdisjoint((caller.cell, caller.code)) or caller.mark in ran:
                continue
            with self.engine.project.lock:
                if self._version(name) is None or self._is_touched(name):
                    continue
                if self._lead_ins.runs.builds_on(name) and (
                    repeat := builds.repeat_of(self.engine, name, caller, ran)
                ):
                    self._repeats[name], self._found[name] = repeat, repeat.version
                    self._give(name, repeat.found)
                    self._agree(name, keep=True)
                    self._index()

    def end_repeats(self) -> None:
        """Give the variables that were rewound their inputs' values again."""
        if (caller := author_of(action.get())) is not None:
            for ran in self._ran.values():
                ran.add(caller.mark)
        with self.engine.project.lock:
            for name in self._repeats.keys() & self.variables.keys():
                self._agree(name, keep=self._holds(name))
                self._index()
            self._repeats.clear()
            self._found.clear()

    def _is_repeat(self, name: str) -> bool:
        repeat = self._repeats.get(name)
        if repeat is None or repeat.left is None:
            return False
        try:
            return same_stored(repeat.left, input_at(self.engine.state.get, name).check(self.namespace[name]))
        except InvalidValue:
            return False

    def _is_rerun(self, name: str) -> bool:
        """Whether the cell is being run on its own result. It then keeps the record of its first run."""
        caller = author_of(action.get())
        if caller is None or caller.mark not in self._ran[name]:
            return False
        return builds.repeat_of(self.engine, name, caller, self._ran[name]) is not None

    def _note_builds(self, found: dict[str, int]) -> None:
        if (caller := author_of(action.get())) is None:
            return
        for name, version in found.items():
            if name in self._repeats:
                self._repeats[name] = self._repeats[name]._replace(left=None)
            if version != self._version(name) and self._lead_ins.runs.builds_on(name):
                builds.note(self.engine, name, caller, self._found.setdefault(name, version))
                self._builders[name] |= {caller.mark, caller.code}

    def _begin_lead_in(self, led: Collection[str]) -> None:
        with self.engine.project.lock:
            names = self._lead_ins.runs.names(self._lead_ins.runs.current)
            self._led = {name for name in led if name in self.variables and self._may_declare(name, names)}
            self._returned = self._lent - self._led
            self._lent &= self._led
            self._under_way &= self._led
            for name in self._led - self._lent:
                needs_it = (
                    name in names.needed and self._assignment(name) is None and self._sees_declared(name)
                )
                if name in self._under_way or needs_it or name in names.assigned - names.needed:
                    self._lend(name)
            self._index()

    def _may_declare(self, name: str, names: Names) -> bool:
        """A cell that runs alone and builds on a variable, as in `items.append(1)` or `a += 1`, edits it."""
        edit, run = self._assignment(name), self._lead_ins.runs.current
        runs_alone = name not in self._under_way and (edit is None or edit.run.is_of_cell(run))
        edits_it = runs_alone and name in names.needed and not self._sees_declared(name)
        return self._version(name) is not None and not edits_it

    def _sees_declared(self, name: str) -> bool:
        return self._lead_ins.sees_declared(name, self.variables[name].variable.mutable)

    def _lend(self, name: str) -> None:
        """Give a variable its declared value, so that any other that it holds later is a new one."""
        declared, agreed = watched.declared_value(self.engine, name), self.variables[name]
        if agreed.assignment is not None and not agreed.assignment.on_loan:
            agreed.assignment = None
        if not (is_dropped(declared) or same_stored(declared, self.engine.fact(name))):
            self._give(name, declared)
            agreed.variable, agreed.version = Imprint(self.namespace[name]), self._version(name)
        self._lent.add(name)
        self._under_way.add(name)

    def end_cell(self) -> None:
        """Declare what the cell made of its variables, unless a later cell is still to work on that."""
        if not self._led:
            return
        with self.engine.project.lock:
            self._lend_touched()
            self._led.clear()
            finished = [name for name in self._lent if self._is_finished(name)]
            changed = [name for name in finished if name in self.namespace and self._is_touched(name)]
            edited = [name for name in finished if self._builds_on_assignment(name, name in changed)]
            try:
                self._declare(changed, edited)
            finally:
                self._lent.difference_update(finished)
                for name in finished:
                    self._agree(name, keep=self._holds(name))
                self._index()

    def _builds_on_assignment(self, name: str, changed: bool) -> bool:
        """Whether an edit was a step towards the declaration. Its cell then leads up to the `watch` too."""
        edit, runs = self._assignment(name), self._lead_ins.runs
        if edit is None or not (edit.on_loan or (changed and name in runs.names(runs.current).used)):
            return False
        self._lead_ins.extend(name, edit.run)
        return True

    def _lend_touched(self) -> None:
        touched = {name for name in self._led if self._is_touched(name)}
        self._lent |= touched
        self._under_way |= touched

    def _is_finished(self, name: str) -> bool:
        if name not in self.namespace or not self._is_touched(name):
            return True
        return not self._lead_ins.is_unfinished(name, Imprint(self.namespace[name]).mutable)

    def _finds(self, name: str) -> bool:
        """Whether a variable holds a value that the code before this `watch` gave it."""
        if name not in self.namespace:
            return False
        if name not in self.variables:
            return not (self._exists(name) and self._lead_ins.is_left_over(name, self.namespace[name]))
        runs = self._lead_ins.runs
        is_new_cell = not self._lead_ins.is_watch_cell(name)
        if is_new_cell and name in runs.names(runs.current).prepared:
            return True
        if name in self._lent or self._is_touched(name):
            return True
        edit = self._assignment(name)
        return edit is not None and (edit.run is runs.current or self._lead_ins.leads_here(name))

    def _step_towards(self, name: str) -> Assignment | None:
        """The assignment that a found value stems from. An earlier cell's is none if it is overwritten."""
        edit, runs = self._assignment(name), self._lead_ins.runs
        if edit is None or edit.on_loan or edit.run is runs.current or not self._is_touched(name):
            return edit
        return edit if name in runs.names(runs.current).needed else None

    def _assignment(self, name: str) -> Assignment | None:
        """The assignment that gave the input its present value, if one did."""
        agreed = self.variables.get(name)
        return agreed.assignment if agreed and agreed.version == self._version(name) else None

    def _declare(self, names: Collection[str], edited: Collection[str]) -> None:
        """Declare the variables' values. Those that were taken for an edit give back what they replaced."""
        values = {name: self.namespace[name] for name in names}
        replaced = {
            name: edit.replaced
            for name in edited
            if (edit := self._assignment(name)) and edit.rule is self.engine.fact((RULE, name))
        }
        declarers, tied = self.resident.declarers, self.variables.keys() & names
        own = [name for name in names if not self._exists(name) or self._declares_alone(name)]
        self._lent |= tied
        try:
            if replaced:
                self.engine.write(EDIT, edits.assign_many, replaced)
            if others := {name: value for name, value in values.items() if name not in own}:
                self.engine.write(EDIT, watched.declare_values, others)
            if own:
                for name in own:
                    declarers.pop(name, None)  # or it would overtake itself
                self._declare_inputs(**{name: values[name] for name in own})
                declarers.update(dict.fromkeys(own, self))
        except InvalidValue as error:
            self._put_back(tied, error)
            raise
        finally:
            self._lent -= tied

    def _declares_alone(self, name: str) -> bool:
        return self.resident.declarers.get(name, self) is self and not watched.comes_first(self.engine, name)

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

    def _holds(self, name: str) -> bool:
        """Whether the input has the variable's value, or none to give it."""
        if self._version(name) is None:
            return True
        current = self.engine.fact(name)
        try:
            return same_stored(
                current, input_at(self.engine.state.get, name).check(self.namespace.get(name), current)
            )
        except InvalidValue:
            return False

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
        self._lend_touched()
        touched = [name for name in self.variables if name not in self._lent and self._is_touched(name)]
        changed = {}
        for name in touched:
            version = self._version(name)
            if version is None or name not in self.namespace or self._is_repeat(name):
                self._agree(name, keep=True)
            elif version == self.variables[name].version or name in self._returned:
                changed[name] = self.namespace[name]
            else:
                # The cell began with the old value, so the only serial order has the other edit last.
                print(f"{name!r} was edited while this cell ran, and keeps that edit.", file=sys.stderr)
                self._agree(name, keep=False)
        if changed:
            self._edit(changed)

    def _edit(self, changed: dict[str, Any]) -> None:
        versions: dict[str, int | None] = {}
        assignments = {name: self._next_assignment(name) for name in changed}
        self._returned.difference_update(changed)

        def assign(engine: Engine) -> None:
            found = {name: self._version(name) or 0 for name in changed if not self._is_rerun(name)}
            edits.assign_many(engine, changed)
            self._note_builds(found)
            versions.update((name, self._version(name)) for name in changed)

        self._committing = True
        try:
            self.engine.write(EDIT, assign)
        except InvalidValue as error:
            self._put_back(changed, error)
            raise
        finally:
            self._committing = False
        # The variables keep their objects, so that other names for them go on working.
        for name, value in changed.items():
            self.variables[name] = Agreement(Imprint(value), versions[name], assignments[name])

    def _next_assignment(self, name: str) -> Assignment:
        run, last = self._lead_ins.runs.current, self._assignment(name)
        if last is not None and last.run is run:
            return last
        return Assignment(run, self.engine.fact(name), self.engine.fact((RULE, name)), name in self._returned)

    def _put_back(self, names: Collection[str], error: InvalidValue) -> None:
        for name in names:
            self._agree(name, keep=False)
        self._index()
        if names:
            error.add_note(f"So {', '.join(names)} went back to the last good value.")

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
                if name in state and state[name].version != agreed.version and name not in self._lent
            ]
            for name in behind:
                self._agree(name, keep=self._version(name) is None)
            if behind:
                self._index()

    def _is_touched(self, name: str) -> bool:
        return not self.variables[name].variable.matches(self.namespace.get(name))

    def _exists(self, name: str) -> bool:
        return isinstance(self.engine.fact((RULE, name)), Input)

    def _version(self, name: str) -> int | None:
        """None while there is no such input, as after its deletion."""
        record = self.engine.state.get(name)
        return record.version if record and record.hold is None and self._exists(name) else None

    def _agree(self, name: str, keep: bool) -> None:
        if not keep:
            self._give(name, self.engine.fact(name))
        self.variables[name] = Agreement(Imprint(self.namespace.get(name)), self._version(name))

    def _give(self, name: str, stored: Stored) -> None:
        value = opened(stored)
        # The model's arrays are read-only, but mutating a watched variable is a way to edit.
        self.namespace[name] = value.copy() if shape_of(type(value)) is Shape.ARRAY else value

    def _index(self) -> None:
        snapshots = [agreed.variable for agreed in self.variables.values()]
        self._values = [snapshot.value for snapshot in snapshots]
        self._mutable = [snapshot for snapshot in snapshots if snapshot.mutable]
