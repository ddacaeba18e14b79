"""Keeps a workbench to what the notebook's present cells declared when they ran."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ..branches.withdrawals import Key, Returning, exchange
from ..engine.core import RULE, Engine, Rule
from ..engine.project import Project
from ..history.commits import DEFINE, DELETE
from ..model.pin_rule import PINNED
from .present_cells import CellRun, PresentCells, Statement


class Place(NamedTuple):
    engine: Engine
    key: Key


@dataclass(eq=False)
class Declaration:
    place: Place
    rule: Rule | None
    """None for a member that a sub-model lost when it was placed again."""
    statement: Statement | None
    last_held: int = -1
    """The last commit in which it was in force, once another declaration or none has taken its place."""
    removal: int | None = None
    """The undo step that took it out with its cell."""


@dataclass
class Outcome:
    """What users are told about a change of the cells."""

    removed: list[str] = field(default_factory=list)
    reverted: list[str] = field(default_factory=list)
    """The names that are again as an earlier cell declared them."""
    warnings: list[str] = field(default_factory=list)
    """One for each name that went from under a pin."""


class CellDeclarations:
    """Of all declarations of a name, the latest one that a cell still holds is in force."""

    def __init__(self, present: PresentCells, project: Project[Engine]) -> None:
        self.revision = 0
        """Grows whenever a declaration may have come, gone or moved to another cell."""
        self._present = present
        self._project = project
        self._declarations: dict[Place, list[Declaration]] = {}
        self._in_force: dict[Place, Declaration] = {}
        self._places: WeakKeyDictionary[Statement, dict[Place, None]] = WeakKeyDictionary()
        self._overdue: dict[Place, None] = {}
        """Where data has outlived its declaration, for as long as it is edited or used."""
        self._last_placed: tuple[Statement | None, str] | None = None

    def note(self, engine: Engine, key: Key, statement: Statement | None) -> None:
        """Take note of a declaration that has just been made."""
        self._add(Place(engine, key), statement)
        if (group := engine.fact(key).group) and self._last_placed != (statement, group):
            self._last_placed = (statement, group)
            for place in self._lost_members(engine, group):
                self._add(place, statement)

    def _lost_members(self, engine: Engine, group: str) -> list[Place]:
        """What a sub-model had when it was placed before, and has no longer."""
        return [
            place
            for place, declarations in self._declarations.items()
            if place.engine is engine and engine.fact(place.key) is None
            if any(f"{each.rule.group}.".startswith(f"{group}.") for each in declarations if each.rule)
        ]

    def _add(self, place: Place, statement: Statement | None) -> None:
        engine, key = place
        if earlier := self._in_force.pop(place, None):
            earlier.last_held, earlier.removal = engine.head, None
        self.revision += 1
        self._in_force[place] = new = Declaration(place, engine.fact(key), statement)
        others = (each for each in self._declarations.get(place, ()) if each.statement is not statement)
        self._declarations[place] = [*others, new]
        if statement is not None:
            self._places.setdefault(statement, {})[place] = None

    def in_cells(self) -> dict[Place, Statement]:
        """Each declaration in force that a cell holds, with the statement that made it."""
        return {
            place: each.statement
            for place, each in self._in_force.items()
            if each.rule and each.statement and self._stands(each) and not place.engine.lane.deleted
        }

    def amend(self, engine: Engine, key: Key) -> None:
        """Take note of a new rule that still belongs to the statement which declared the last one."""
        if declaration := self._in_force.get(Place(engine, key)):
            declaration.rule = engine.fact(key)

    def spare(self, run: CellRun) -> None:
        """Keep what a cell has declared whatever becomes of it, unless this run of it declared more."""
        held = {
            place: statement for place, statement in self.in_cells().items() if statement.cell == run.cell
        }
        if not any(statement.run is run for statement in held.values()):
            for place in held:
                self._add(place, None)

    def replace_rules(self, successor_of: Callable[[Rule], Rule]) -> None:
        """Bring the rules that may yet come back up to date."""
        for declarations in self._declarations.values():
            for each in declarations:
                each.rule = each.rule and successor_of(each.rule)

    def reconcile(self, moved: Iterable[Statement], kind: str, outcome: Outcome) -> None:
        """Follow statements that came or went. A write that withdraws something is of this `kind`."""
        with self._project.lock:
            places = [place for statement in moved for place in self._places.get(statement, ())]
            self.revision += bool(places)
            if not (due := self._due(places)):
                return
            due |= self._due(self._overdue)
            unused = self._unused_pins()
            try:
                for engine in dict.fromkeys(place.engine for place in due):
                    here = {place: new for place, new in due.items() if place.engine is engine}
                    self._put_in_force(engine, here, kind, outcome)
            finally:
                self._overdue = dict.fromkeys(self._due(due))
            outcome.warnings += _warnings(each for each in self._unused_pins() if each not in unused)

    def _stands(self, declaration: Declaration) -> bool:
        return self._present.stands(declaration.statement)

    def _due(self, places: Iterable[Place]) -> dict[Place, Declaration | None]:
        """The declaration that should be in force, for each place where another one is."""
        due = {}
        for place in dict.fromkeys(places):
            declarations = self._declarations.get(place, [])
            declarations[:] = [d for d in declarations if not self._present.is_over(d.statement)]
            old, new = self._in_force.get(place), next(filter(self._stands, reversed(declarations)), None)
            if new is old:
                continue
            was_deleted_by_hand = old and old.rule and place.engine.fact(place.key) is None
            if was_deleted_by_hand or place.engine.lane.deleted:
                self._declarations.pop(place, None)
                self._in_force.pop(place, None)
            else:
                due[place] = new
        return due

    def _put_in_force(
        self, engine: Engine, due: dict[Place, Declaration | None], kind: str, outcome: Outcome
    ) -> None:
        engine.ready()
        before = {place: engine.fact(place.key) for place in due}
        for place, new in due.items():
            if new and new.rule and type(new.rule) is type(before[place]):
                reinstate = self._project.reinstaters.get(type(new.rule))
                if reinstate and not new.rule.equivalent(before[place]):
                    new.rule = reinstate(engine, new.rule)
        rules = {
            p.key: Returning(new.rule, new.last_held) if new and new.rule else None for p, new in due.items()
        }
        gone = {place for place in due if (old := self._in_force.get(place)) and not self._stands(old)}
        kind = kind if gone - self._overdue.keys() else DEFINE
        reversed_step = max((new.removal for new in due.values() if new and new.removal), default=None)
        head = engine.head
        done = engine.write(kind, exchange, rules, reversed_step)
        removal = engine.head if kind == DELETE and engine.head != head else None
        for place in (Place(engine, key) for key in done):
            if old := self._in_force.pop(place, None):
                old.last_held, old.removal = head, removal
            if new := due[place]:
                self._in_force[place] = new
            if place in gone and engine.fact(place.key) is not before[place]:
                (outcome.reverted if new and new.rule else outcome.removed).append(place.key[1])

    def _unused_pins(self) -> list[tuple[str, str]]:
        """Each pinned name that nothing declares, with the branch that pins it."""
        engines = list(self._project.engines.values())
        return [(name, engine.lane.name) for engine in engines for name in _pins_on_nothing(engine)]


def _pins_on_nothing(engine: Engine) -> list[str]:
    pins = [key for key in engine.state if isinstance(key, tuple) and key[0] == PINNED]
    if pins:
        engine.ready()
    return [key[1] for key in pins if engine.fact(key) is not None and engine.fact((RULE, key[1])) is None]


def _warnings(pins: Iterable[tuple[str, str]]) -> list[str]:
    branches: dict[str, list[str]] = {}
    for name, branch in pins:
        branches.setdefault(name, []).append(repr(branch))
    return [
        f"The pin of {name!r} no longer applies in {', '.join(where)}. It will if that name comes back."
        for name, where in branches.items()
    ]
