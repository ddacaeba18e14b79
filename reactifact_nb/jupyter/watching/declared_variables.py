"""Declares the value that a `watch` finds, and tells it apart from an edit.

While the cells that prepare it run, a variable is *detached* from its input: to them it is a plain one, as
after a restart, and what they make of it is declared.
"""

from __future__ import annotations

from collections.abc import Callable, Collection

from ...engine.core import RULE
from ...errors import InvalidValue
from ...history.commits import EDIT
from ...model import edits, watched_values
from ...model.inputs import input_at
from ...values.mutations import Imprint
from ...values.sealed import Stored, is_dropped, same_stored
from .preparing_cells import PreparingCells
from .tied_variables import Assignment, TiedVariables

Declarers = dict[str, TiedVariables | None]
"""Who last declared each name in this kernel: a branch's `watch`, or None for other code."""


class DeclaredVariables:
    def __init__(
        self,
        variables: TiedVariables,
        preparing: PreparingCells,
        declarers: Declarers,
        declare_inputs: Callable[..., None],
    ) -> None:
        self._variables, self._engine = variables, variables.engine
        self._preparing, self._runs = preparing, preparing.runs
        self._declarers = declarers
        self._declare_inputs = declare_inputs
        self._prepared: set[str] = set()
        """The variables that the running cell prepares."""
        self._under_way: set[str] = set()
        """Those for which such cells have been running one after another."""
        self.edited_alone: set[str] = set()
        """Those that the running cell edits instead, since it runs without the cells above it."""
        self.half_prepared: set[str] = set()
        """Those that were still detached when another cell began."""

    def forget(self, names: Collection[str]) -> None:
        for each in (self._prepared, self._under_way, self.edited_alone):
            each.difference_update(names)

    def begin_cell(self, prepared: Collection[str]) -> None:
        self.edited_alone.clear()
        if not (prepared or self._under_way):
            return
        variables, names = self._variables, self._runs.names(self._runs.current)
        with self._engine.project.lock:
            tied = {name for name in prepared if name in variables and variables.version(name) is not None}
            self.edited_alone = {name for name in tied & names.needed if self._edits_alone(name)}
            self._prepared = tied - self.edited_alone
            self.half_prepared = variables.detached - self._prepared
            variables.detached &= self._prepared
            self._under_way &= self._prepared
            for name in self._prepared - variables.detached:
                if name in self._under_way or name in names.assigned - names.needed:
                    self._detach(name, watched_values.declared_value(self._engine, name))
                    self._under_way.add(name)
                elif name in names.needed and self._holds_no_preparation(name):
                    self._detach(name, self._as_from_the_top(name))

    def _edits_alone(self, name: str) -> bool:
        """A cell that runs alone and builds on a variable, as in `items.append(1)` or `a += 1`, edits it.

        One that declares the input from it must not see the edited value, which Run All would then replace.
        """
        preparing, mutable = self._preparing, self._variables[name].imprint.mutable
        if name in self._under_way or not self._holds_no_preparation(name) or self._runs.declares(name):
            return False
        if preparing.is_watch_cell(name) and preparing.has_begun(name):
            return False
        return (
            mutable or preparing.is_assigned(name, self._runs.current) or preparing.is_unfinished(name, False)
        )

    def _holds_no_preparation(self, name: str) -> bool:
        """Not so if another cell has just assigned it, and may be a new step towards the `watch`."""
        edit = self._variables.assignment(name)
        if edit is None or edit.run.is_of_cell(self._runs.current):
            return True
        return not edit.prepared and self._preparing.was_skipped(name)

    def _as_from_the_top(self, name: str) -> Stored:
        """The nearest known value to the one that the running cell finds in a Run All."""
        if self._preparing.is_unfinished(name, self._variables[name].imprint.mutable):
            return input_at(self._engine.state.get, name).default
        return watched_values.declared_value(self._engine, name)

    def _detach(self, name: str, declared: Stored) -> None:
        """Give a variable its declared value, so that any other that it holds later is a new one."""
        variables, edit = self._variables, self._variables[name].assignment
        if not (is_dropped(declared) or same_stored(declared, self._engine.fact(name))):
            variables.give(name, declared)
        variables[name].assignment = edit if edit and edit.prepared else None
        variables.detached.add(name)

    def detach_touched(self) -> None:
        touched = set(filter(self._variables.is_touched, self._prepared))
        self._variables.detached |= touched
        self._under_way |= touched

    def end_cell(self) -> None:
        """Declare what the cell made of its variables, unless a later cell is still to work on that."""
        if not self._prepared:
            return
        variables = self._variables
        with self._engine.project.lock:
            self.detach_touched()
            self._prepared.clear()
            changed = {name for name in variables.detached if name in variables.namespace}
            changed = set(filter(variables.is_touched, changed))
            finished = [name for name in variables.detached if name not in changed or self._is_final(name)]
            edited = [name for name in finished if self._builds_on_assignment(name, name in changed)]
            try:
                self._declare([name for name in finished if name in changed], edited)
            finally:
                variables.detached.difference_update(finished)
                for name in finished:
                    variables.follow(name)

    def _is_final(self, name: str) -> bool:
        return not self._preparing.is_unfinished(name, Imprint(self._variables.namespace[name]).mutable)

    def _builds_on_assignment(self, name: str, changed: bool) -> bool:
        """Whether an edit was a step towards the declaration. Its cell then prepares the variable too."""
        edit, used = self._variables.assignment(name), self._runs.names(self._runs.current).used
        if edit is None or not (edit.prepared or (changed and name in used)):
            return False
        self._preparing.extend(name, edit.run)
        return True

    def declare_found(self, names: Collection[str]) -> dict[str, Assignment | None]:
        """Declare the values that a `watch` finds. Returns the assignment that each of them stems from."""
        found = {name: self._step_towards(name) for name in names if self._finds(name)}
        self.forget(names)
        self._declare(found, [name for name, edit in found.items() if edit])
        return found

    def _finds(self, name: str) -> bool:
        """Whether a variable holds a value that the code before this `watch` gave it."""
        variables, preparing, run = self._variables, self._preparing, self._runs.current
        if name not in variables.namespace or name in self.edited_alone:
            return False
        if name not in variables:
            return not (variables.has_input(name) and preparing.is_left_over(name, variables.namespace[name]))
        if not preparing.is_watch_cell(name) and name in self._runs.names(run).prepared:
            return True
        if name in variables.detached or variables.is_touched(name):
            return True
        edit = variables.assignment(name)
        return edit is not None and (edit.run is run or preparing.leads_here(name))

    def _step_towards(self, name: str) -> Assignment | None:
        """The assignment that a found value stems from. An earlier cell's is none if it is overwritten."""
        edit, run = self._variables.assignment(name), self._runs.current
        if edit is None or edit.prepared or edit.run is run or not self._variables.is_touched(name):
            return edit
        return edit if name in self._runs.names(run).needed else None

    def _declare(self, names: Collection[str], edited: Collection[str]) -> None:
        """Declare the variables' values. Those that were taken for an edit give back what they replaced."""
        variables, engine = self._variables, self._engine
        values = {name: variables.namespace[name] for name in names}
        replaced = {
            name: edit.replaced
            for name in edited
            if (edit := variables.assignment(name)) and edit.rule is engine.fact((RULE, name))
        }
        tied = {name for name in names if name in variables}
        own = [name for name in names if not variables.has_input(name) or self._is_sole_declarer(name)]
        variables.detached |= tied
        try:
            if replaced:
                engine.write(EDIT, edits.assign_many, replaced)
            if others := {name: value for name, value in values.items() if name not in own}:
                engine.write(EDIT, watched_values.declare_values, others)
            if own:
                for name in own:
                    self._declarers.pop(name, None)  # or it would seem to replace its own declaration
                self._declare_inputs(**{name: values[name] for name in own})
                self._declarers.update(dict.fromkeys(own, variables))
        except InvalidValue as error:
            variables.put_back(tied, error)
            raise
        finally:
            variables.detached -= tied

    def _is_sole_declarer(self, name: str) -> bool:
        is_ours = self._declarers.get(name, self._variables) is self._variables
        return is_ours and not watched_values.comes_first(self._engine, name)
