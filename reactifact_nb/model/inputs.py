"""Inputs: the artifacts that users set, and what each one accepts."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import ValidationError

from ..engine.core import Engine, Node, Rule, rule_at
from ..engine.fast_path import advance
from ..errors import DefinitionError, InvalidValue, brief, suggest
from ..history.records import ABSENT
from ..history.snapshots import Lookup
from ..values.class_changes import has_old_class, is_new_value, restated, up_to_date, with_edits
from ..values.digests import digest
from ..values.instances import classes_named, latest_among, latest_annotation, refitted
from ..values.parts import Part, all_assigned, changed_parts, with_latest_classes, with_new_values
from ..values.sealed import Sealed, Stored, classes_of, isolate, peeked, same_stored, seal, sealed_anew
from ..values.shapes import Shape, kinds_of, redefined, shape_of, type_name
from ..values.validation import (
    adapter_for,
    explain,
    is_only_redefinition,
    revalidate_inside,
    revalidated,
)
from .claims import claim, kept_overrides

if TYPE_CHECKING:
    from pydantic import TypeAdapter


NUMBERS = (int, float, Decimal, Fraction)
FIELD_KEYWORDS = (
    *("ge", "gt", "le", "lt", "multiple_of", "allow_inf_nan", "max_digits", "decimal_places"),
    *("min_length", "max_length", "pattern", "strict", "title", "description", "examples"),
    *("json_schema_extra", "deprecated", "discriminator", "union_mode", "fail_fast"),
)
_MISTAKEN_KEYWORDS = {"min": "ge", "gte": "ge", "max": "le", "lte": "le", "step": "multiple_of"}
_CHECKED_INLINE = frozenset({"ge", "le", "title", "description"})


class Number:
    """The type of an input that was declared with a number and no type: any real number, kept as given."""


class Input(Rule):
    role = "input"
    box = "input"
    is_input = True
    typed = True

    def __init__(
        self,
        name: str,
        value: Any,
        type: Any = None,
        unit: str | None = None,
        field: Mapping[str, Any] | None = None,
        *,
        created: bool = False,
    ) -> None:
        self.name = name
        self.unit = unit
        self.field = dict(field or {})
        """Keywords for pydantic's `Field`."""
        self.created = created
        """Whether it is data that `Context.create` added, rather than a declaration of the notebook."""
        for keyword in self.field.keys() - FIELD_KEYWORDS:
            hint = _MISTAKEN_KEYWORDS.get(keyword)
            cure = f"Use {hint}=." if hint else suggest(keyword, (*FIELD_KEYWORDS, "type", "unit"))
            raise DefinitionError(f"The input {name!r} has no option {keyword!r}. {cure}".strip())
        self.type: Any = _type_of(peeked(value)) if type is None else type
        self._declared_type, self._classes = self.type, classes_named(self.type)
        self._low, self._high = self.field.get("ge", -inf), self.field.get("le", inf)
        inline = self.field.keys() <= _CHECKED_INLINE
        self._plain: tuple[Any, ...] = ()
        """Types that need no more than a look at the bounds."""
        if inline and self.type in (Number, int, float):
            self._plain = (int, float) if self.type is Number else (self.type,)
        try:
            self.default: Stored = self.check(value)
        except TypeError as error:
            raise DefinitionError(f"The options of the input {name!r} do not fit its type: {error}") from None

    @cached_property
    def adapter(self) -> TypeAdapter[Any]:
        from pydantic import Field

        annotation = float if self.type is Number else self.type
        return adapter_for(Annotated[annotation, Field(**self.field)] if self.field else annotation)

    @property
    def source(self) -> str:
        options = {"type": None if self.type is Number else self.type, "unit": self.unit, **self.field}
        spelled = (
            f", {key}={getattr(value, '__name__', repr(value))}"
            for key, value in options.items()
            if value is not None
        )
        return f"input({self.name!r}, {brief(peeked(self.default))}{''.join(spelled)})"

    def meaning(self) -> Any:
        return (digest((self._declared_type, self.field)), self.unit, self.group, self.created)

    def equivalent(self, other: Rule | None) -> bool:
        return (
            super().equivalent(other)
            and isinstance(other, Input)
            and same_stored(self.default, other.default)
        )

    def check(self, value: Any, replacing: Stored = None) -> Stored:
        """The form in which `value` is stored, or `InvalidValue`. It may share memory with `replacing`."""
        if type(value) in self._plain and self._low <= value <= self._high:
            return value
        private = value.peek() if isinstance(value, Sealed) else isolate(value)
        self._take_latest_type()
        try:
            checked = self._validate(refitted(private))
        except ValidationError as error:
            raise InvalidValue(f"{self.name!r} cannot be {brief(private)}: {explain(error)}") from None
        if isinstance(value, Sealed) and same_stored(checked, private):
            return value
        return sealed_anew(checked) if kinds_of(type(checked)) else seal(checked)

    def _take_latest_type(self) -> None:
        if list(map(redefined, self._classes)) != list(self._classes):
            self.type = latest_annotation(self.type)
            self._classes = classes_named(self.type)
            vars(self).pop("adapter", None)

    def _validate(self, value: Any) -> Any:
        if isinstance(self.type, type) and kinds_of(self.type):
            return self._validate_model(value)
        is_number = isinstance(value, NUMBERS) and not isinstance(value, bool)
        if self.type is Number:
            if not is_number:
                raise InvalidValue(f"{self.name!r} cannot be {brief(value)}: it should be a number")
            if self.field:
                self.adapter.validate_python(value)
            return value
        if isinstance(self.type, type) and issubclass(self.type, Enum):
            if type_name(type(value)) == type_name(self.type):
                return value
            return adapter_for(self.type).validate_python(value)
        # Between numbers pydantic's lax mode converts only what loses nothing, as 3.0 to 3.
        lax = is_number and self.type in NUMBERS and not self.field.get("strict")
        value = revalidate_inside(value)
        try:
            return self.adapter.validate_python(value, strict=not lax)
        except ValidationError as error:
            if is_only_redefinition(error):  # a base class was defined again, and its subclass not yet
                return value
            raise

    def _validate_model(self, value: Any) -> Any:
        if kinds_of(self.type)[0] not in kinds_of(type(value)):
            return self.type.model_validate(value)
        return revalidated(value)

    def conform(self, stored: Stored) -> Stored:
        """A value from an earlier declaration as this one stores it, or `InvalidValue`."""
        latest = latest_among(self._classes | classes_of(self.default))
        try:
            stored = up_to_date(stored, latest)
        except InvalidValue as error:
            raise InvalidValue(f"In {self.name!r}: {error}") from None
        return self.check(stored)

    def carried_over(self, earlier: Input, edited: Stored) -> Stored:
        """What to hold in place of `edited`, now that another value is declared than `earlier` did."""
        if not has_old_class(earlier.default, latest_among(classes_of(self.default))):
            try:
                return self.check(restated(earlier.default, edited, self.default))
            except InvalidValue:
                return self.default
        try:
            return self.conform(with_edits(earlier.default, edited, self.default))
        except InvalidValue as error:
            if is_new_value(earlier.default, self.default):
                return self.default
            raise InvalidValue(f"The edit of {self.name!r} cannot be kept. {error}") from None

    def same_default(self, earlier: Input) -> bool:
        """Whether `earlier` declared the same value, in which case the user's edit is kept."""
        try:
            return same_stored(self.conform(earlier.default), self.default)
        except InvalidValue:
            return False

    def assign(self, engine: Engine, node: Node, value: Any) -> None:
        stored = self.check(value, node.value)
        if engine.lane.id:
            self.take_edit(engine, node, stored)
        elif not (engine.project.fast_path and advance(engine, node, stored, None)):
            engine.publish(node, stored)

    def with_parts(self, stored: Stored, parts: Sequence[Part]) -> Stored:
        """A value of this input with other parts, checked as a whole. `parts` were found in `stored`."""
        return self.check(with_new_values(stored, parts, self.name), stored)

    def read_only_copy(self, stored: Stored) -> Stored | None:
        """A copy to try many edits on, if those can share its memory because nothing can write to it."""
        return None

    def edit_of_parts(self, engine: Engine, node: Node, changes: Mapping[str, Any]) -> Callable[[], None]:
        """Check new values for some paths, and return what publishes them as this branch's own."""
        base = with_latest_classes(node.value)
        parts = all_assigned(base, changes, self.name)
        paths = tuple(part.path for part in parts)
        if node.hold is not None and (overlay := kept_overrides(engine, self.name, paths)):
            base, kept = overlay  # its value has fallen behind its parent's
            parts = [*kept, *all_assigned(base, changes, self.name)]
        stored = self.with_parts(base, parts)

        def publish() -> None:
            if paths:
                claim(engine, self.name, paths)
            engine.publish(node, stored)

        return publish

    def check_pin(self, engine: Engine, name: str, value: Any) -> None:
        raise DefinitionError(f"{name!r} is an input, so just set it: wb[{name!r}] = value.")

    def take_edit(self, engine: Engine, node: Node, stored: Stored) -> None:
        """Publish a checked value as this branch's own."""
        before = node.value if node.hold is None else None
        engine.publish(node, stored)
        self.claim_edit(engine, before)

    def claim_edit(self, engine: Engine, before: Stored) -> None:
        """Claim a value that was just set. It replaced `before`, which is None if that had failed."""
        claim(engine, self.name)

    def claim_changes(self, engine: Engine, before: Stored) -> None:
        """Claim what a merge or a rollback just changed. The other parts go on following."""
        changes = changed_parts(before, engine.fact(self.name)) if engine.lane.follows is not None else []
        claim(engine, self.name, tuple(part.path for part, _ in changes))

    def update(self, engine: Engine, node: Node) -> None:
        """An input has no parents, so it is only ever changed from outside."""

    def restore(
        self, engine: Engine, node: Node, stored: Stored, *known: Any, tolerant: bool = False
    ) -> None:
        """Give the input a value from another declaration, commit or branch."""
        try:
            value = self.conform(stored)
        except InvalidValue as error:
            if not tolerant or node.hold is ABSENT:
                raise
            engine.fail(node, error)
        else:
            engine.publish_renewed(node, value, known)


def _type_of(value: Any) -> Any:
    if shape_of(type(value)) is Shape.NUMPY_SCALAR:
        value = isolate(value)
    if value is None:
        return Any
    if isinstance(value, NUMBERS) and not isinstance(value, bool | Enum):
        return Number
    return type(value)


def input_at(lookup: Lookup, name: str) -> Input:
    """The rule of an artifact that is known to be an input."""
    rule = rule_at(lookup, name)
    assert isinstance(rule, Input)
    return rule
