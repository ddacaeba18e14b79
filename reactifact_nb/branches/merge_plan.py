"""Combines the sources of two states with those of their ancestor. It is pure: conflicts are data."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from ..agents.facts import ANSWER, LINK, RUN_OF
from ..agents.memory import CONTENTS, Contents, Memory, merge_contents
from ..agents.outputs import Imported, Output
from ..agents.questions import Answer
from ..engine.core import AGENT, RULE, Rule, rule_at
from ..errors import InvalidValue
from ..history.merge import MISSING, OURS, THEIRS, Resolver, merge_values
from ..history.records import Key
from ..history.snapshots import Entry, Lookup, fact
from ..model.inputs import Input
from ..model.pin_rule import PINNED, Pin, pinned_address
from ..values.class_changes import up_to_date
from ..values.instances import latest_among
from ..values.sealed import Sealed, classes_of, is_dropped, peeked, same_stored, seal
from .transplant import declared


class ThreeWay:
    """Works out `changes`, the records that `ours` takes. It reads the three states and writes nothing."""

    def __init__(self, base: Lookup, ours: Lookup, theirs: Lookup, resolver: Resolver, keys: Iterable[Key]):
        self.states = (base, ours, theirs)
        self.base, self.ours, self.theirs = self.states
        self.resolver = resolver
        self.changes: dict[Key, Entry | None] = {}
        names: dict[str, None] = {}
        for key in keys:
            if isinstance(key, str) or key[0] == RULE:
                names[key if isinstance(key, str) else key[1]] = None
            elif key[0] == CONTENTS:
                self._merge_memory(key)
            elif key[0] == RUN_OF:
                names.update(dict.fromkeys(getattr(fact(theirs, key), "outputs", ())))
            elif key[0] in (PINNED, ANSWER, LINK) or (key[0] == AGENT and fact(ours, key) is not None):
                self._merge_fact(key)
        for name in names:
            self._merge_artifact(name)

    def _take(self, key: Key, value: Any) -> None:
        self.changes[key] = Entry.unrecorded(key, value, None)

    def _choose(self, id: str, sides: list[Any], same: Callable[[Any, Any], bool], shown: list[Any]) -> Any:
        """OURS, THEIRS, or the value that the user gave for a conflict."""
        base, ours, theirs = sides

        def alike(a: Any, b: Any) -> bool:
            return a is b or (a is not None and b is not None and same(a, b))

        if alike(ours, theirs) or alike(base, theirs):
            return OURS
        if alike(base, ours):
            return THEIRS
        values = [MISSING if side is None else value for side, value in zip(sides, shown, strict=True)]
        choice = self.resolver.settle(id, values[0], values[1], values[2])
        for side, value in ((OURS, values[1]), (THEIRS, values[2])):
            if choice is value or (choice is None if value is MISSING else same_stored(seal(choice), value)):
                return side
        return choice

    def _merge_fact(self, key: tuple[str, ...]) -> None:
        sides = [fact(state, key) for state in self.states]
        id = pinned_address(key) if key[0] == PINNED else key[1]
        choice = self._choose(id, sides, _same_fact, [_shown(side) for side in sides])
        if choice is THEIRS:
            self.changes[key] = self.theirs(key)
        elif choice is not OURS and key[0] == PINNED:
            self._take(key, None if choice is MISSING else Pin(seal(choice)))
        elif choice is not OURS:
            self._refuse_custom(key[1], choice)

    def _merge_memory(self, key: tuple[str, ...]) -> None:
        rule = rule_at(self.ours, key[1]) or rule_at(self.theirs, key[1])
        if isinstance(rule, Memory):
            base, ours, theirs = (fact(state, key) or Contents(rule.initial, {}) for state in self.states)
            if not same_stored(base.entries, theirs.entries):
                self._take(key, merge_contents(base, ours, theirs))

    def _refuse_custom(self, name: str, choice: Any) -> None:
        if not isinstance(self.resolver, Unresolved):
            raise InvalidValue(f"Resolve {name!r} with the conflict's `ours` or `theirs`, not {choice!r}.")

    def _merge_artifact(self, name: str) -> None:
        base, ours, theirs = rules = [rule_at(state, name) for state in self.states]
        if isinstance(ours, Input) and isinstance(theirs, Input):
            self._merge_input(name, base if isinstance(base, Input) else None, ours, theirs)
        elif self._is_foreign(theirs) or (theirs is None and self._is_foreign(base)):
            self._merge_foreign(name, rules)
        else:
            self._merge_declaration(name)

    def _value(self, state: Lookup, name: str) -> Any:
        record = state(name)
        if record is not None and state is not self.base and is_dropped(record.value):
            peeked(record.value)  # a stored value that lacks its class raises, and is not taken for absent
        return (
            MISSING if record is None or record.version is None or is_dropped(record.value) else record.value
        )

    def _merge_declaration(self, name: str) -> None:
        """Formulas, and inputs that a side lacks: the declaration and its value go together."""
        sides = [
            rule and (rule, self._value(state, name) if isinstance(rule, Input) else rule.source)
            for state in self.states
            for rule in [declared(state, (RULE, name))]
        ]

        def same(a: tuple[Rule, Any], b: tuple[Rule, Any]) -> bool:
            if isinstance(a[0], Input) and isinstance(b[0], Input):
                return a[0].meaning() == b[0].meaning() and same_stored(a[1], b[1])
            return _same_fact(a[0], b[0])

        choice = self._choose(name, sides, same, [side and side[1] for side in sides])
        survivor = next((side[0] for side in sides[1:] if side and isinstance(side[0], Input)), None)
        if choice is THEIRS:
            self.changes[RULE, name] = self.theirs((RULE, name))
            self.changes[name] = self.theirs(name)
        elif choice is not OURS and choice is not MISSING and isinstance(survivor, Input):
            self._take((RULE, name), survivor)
            self._take_value(name, survivor.check(choice))
        elif choice is not OURS:
            self._refuse_custom(name, choice)

    def _merge_input(self, name: str, base: Input | None, ours: Input, theirs: Input) -> None:
        rule = ours
        if ours.meaning() != theirs.meaning() and (base is None or base.meaning() != theirs.meaning()):
            sides = [base, ours, theirs]
            shown = [side and side.source for side in sides]
            if (
                self._choose(f"{name}:declaration", sides, lambda a, b: a.meaning() == b.meaning(), shown)
                is THEIRS
            ):
                rule = theirs
                self.changes[RULE, name] = self.theirs((RULE, name))
        values = [self._value(state, name) for state in self.states]
        values[0] = MISSING if base is None else values[0]
        values = [_with_latest_classes(rule, value) for value in values]
        open_conflicts = len(self.resolver.conflicts)
        merged = merge_values(name, values[0], values[1], values[2], self.resolver)
        if (
            merged is MISSING
            or (rule is ours and same_stored(seal(merged), values[1]))
            or len(self.resolver.conflicts) > open_conflicts
        ):
            return
        try:
            checked = rule.conform(merged if isinstance(merged, Sealed) else seal(merged))
        except InvalidValue as error:
            merged = self.resolver.settle(name, *values, reason=f"the merged value is refused: {error}")  # type: ignore[misc]
            if merged is values[1] or merged is MISSING:
                return
            checked = rule.check(merged)
        if merged is values[2] is fact(self.theirs, name):
            self.changes[name] = self.theirs(name)
        else:
            self._take_value(name, checked)

    def _take_value(self, name: str, stored: Any) -> None:
        self.changes[name] = Entry.unrecorded(name, stored)

    def _is_foreign(self, rule: Rule | None) -> bool:
        """Whether an agent that we do not run made it, so that it cannot be recomputed here."""
        return isinstance(rule, Output | Imported) and fact(self.ours, (AGENT, rule.agent)) is None

    def _merge_foreign(self, name: str, rules: list[Rule | None]) -> None:
        values = [self._value(state, name) for state in self.states]
        sides = [None if value is MISSING else (value,) for value in values]
        choice = self._choose(name, sides, lambda a, b: same_stored(a[0], b[0]), values)
        ours, theirs = rules[1:]
        agreed = same_stored(values[1], values[2]) and isinstance(ours, Imported) and theirs is not None
        if choice is OURS and not agreed:
            return
        value = values[2] if choice in (OURS, THEIRS) else seal(choice)
        if isinstance(ours, Input) and value is not MISSING:
            self._take_value(name, ours.check(value))
        elif ours is not None and not isinstance(ours, Imported):
            if value is not MISSING:
                self._take((PINNED, name), Pin(value))  # our own producer would overwrite it
        elif value is MISSING:
            self._take((RULE, name), None)
        else:
            imported = self._imported(name, theirs, value)
            if not imported.equivalent(ours):
                self._take((RULE, name), imported)

    def _imported(self, name: str, rule: Rule | None, value: Any) -> Imported:
        record = self.theirs(name)
        if record is None or record.value is not value:
            return Imported(Entry.unrecorded(name, value, None), "the merge")
        if isinstance(rule, Imported):
            return rule
        assert isinstance(rule, Output)
        emission = fact(self.theirs, rule.run)
        return Imported(record, rule.agent, emission.basis[1], emission.links, emission.among)


def _with_latest_classes(rule: Input, value: Any) -> Any:
    """That a class has been defined again is a change of neither side."""
    with suppress(InvalidValue):
        return up_to_date(value, latest_among(classes_of(rule.default)))
    return value


def _same_fact(a: Any, b: Any) -> bool:
    if isinstance(a, Answer):
        return a.question == b.question and same_stored(a.value, b.value)
    if isinstance(a, Rule) and not isinstance(a, Pin | Imported):
        return (a.role, a.fingerprint, a.unit) == (b.role, b.fingerprint, b.unit)
    return a.equivalent(b) if isinstance(a, Rule) else bool(a == b)


def _shown(side: Any) -> Any:
    return side.value if isinstance(side, Pin | Answer) else side.source if isinstance(side, Rule) else side


class Unresolved(Resolver):
    """Merges common ancestors with each other. What they disagree on stays as it was before both."""

    def settle(self, id: str, base: Any, ours: Any, theirs: Any, reason: str = "") -> Any:
        return base
