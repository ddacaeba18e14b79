"""The rules that hold a stored value: inputs, pins, memories and merged results.

They work without the notebook, except that a value of the user's own class is stale until that class exists.
"""

from __future__ import annotations

from functools import partial
from typing import Any

from ..agents.memory import Memory
from ..agents.outputs import Imported
from ..agents.questions import Question
from ..engine.core import Engine, Node, Rule
from ..engine.project import Project
from ..engine.waits import rouse
from ..errors import ArtifactError, InvalidValue
from ..history.commits import RESULTS
from ..history.records import Hold, Status
from ..model.inputs import Input
from ..model.pin_rule import Pin
from ..values.sealed import Sealed, Stored, is_dropped, same_stored
from .classes import Unfit
from .dormant import Described
from .forms import Tree
from .own_kinds import stored_kind
from .stored_values import Loaded, why_unavailable
from .type_codec import resolve


def _awaited(engine: Engine, node: Node, value: Stored, doubt: str | None = None) -> Hold | None:
    """The hold for a node whose value cannot be had yet. The next write or refresh then tries again."""
    if not (doubt or is_dropped(value)):
        return None
    engine.unfinished.append(node.key)
    engine.project.sources.setdefault(_awaited, partial(_try_again, engine.project))
    reason = doubt or why_unavailable(value)
    if node.hold is not None and (node.hold.status is Status.FAILED or str(node.hold.error) == reason):
        return node.hold
    return Hold(Status.STALE, node.name, ArtifactError(reason, node.name))


def _try_again(project: Project[Engine]) -> None:
    with project.lock:
        for engine in [engine for engine in project.engines.values() if engine.unfinished]:
            engine.ready()
            nodes = map(engine.graph.node, dict.fromkeys(engine.unfinished))
            held = [node for node in nodes if isinstance(node.rule, _KeepsValue)]
            engine.unfinished[:] = dict.fromkeys(engine.unfinished).keys() - {node.key for node in held}
            engine.write(RESULTS, rouse, held)


class _KeepsValue(Rule):
    def held(self, engine: Engine, node: Node) -> Stored:
        return node.value

    def update(self, engine: Engine, node: Node) -> None:
        if (hold := _awaited(engine, node, self.held(engine, node))) is not None:
            return engine.withhold(node, hold)
        return super().update(engine, node)


class StoredPin(_KeepsValue, Pin):
    def held(self, engine: Engine, node: Node) -> Stored:
        return self.value


class StoredImport(_KeepsValue, Imported):
    def held(self, engine: Engine, node: Node) -> Stored:
        return self.record.value


class StoredMemory(_KeepsValue, Memory):
    def __init__(self, initial: Stored, fingerprint: str, group: str | None) -> None:
        self.initial, self.stored, self.fingerprint, self.group = initial, True, fingerprint, group


class ForgottenMemory(Memory):
    """A memory that ended with its kernel. Its declaration says what it starts from."""

    def __init__(self, fingerprint: str, group: str | None) -> None:
        super().__init__(stored=False)
        self.fingerprint, self.group = fingerprint, group

    def install(self, engine: Engine, name: str) -> None:
        Rule.install(self, engine, name)
        self.update(engine, engine.graph.node(name))

    def update(self, engine: Engine, node: Node) -> None:
        if node.hold is None or node.hold.error is None:
            error = ArtifactError(f"The memory {node.name!r} is not stored. Run its cell.", node.name)
            engine.withhold(node, Hold(Status.STALE, node.name, error))

    def assign(self, engine: Engine, node: Node, value: Any) -> None:
        raise InvalidValue(f"The memory {node.name!r} is not declared yet. Run its cell first.")


class StoredInput(Described, _KeepsValue, Input):
    """An input whose declaration cannot be repeated from the file alone, or not yet."""

    def __init__(self, default: Stored, type: Tree, field: Any, created: bool, **description: Any) -> None:
        self.describe(**description)
        self.default, self._type, self.field, self.created = default, type, field, created
        self._waited: set[int] = set()
        """The lanes on which its value lacked its class."""

    @property
    def type(self) -> Any:
        try:
            return Any if self._type is None else resolve(self._type)
        except Unfit:
            return Any

    @property
    def adapter(self) -> Any:
        """Not cached, since its type may yet be defined."""
        return vars(Input)["adapter"].func(self)

    def equivalent(self, other: Rule | None) -> bool:
        return (
            super().equivalent(other)
            and isinstance(other, Input)
            and same_stored(self.default, other.default)
        )

    def _declared_with(self, value: Any) -> Input:
        if self._type is None:
            raise InvalidValue(
                f"{self.name!r} cannot be changed yet, because the file does not hold all of its checks. "
                "Run the cell that declares it."
            )
        return Input(self.name, value, resolve(self._type), self.unit, self.field)

    def check(self, value: Any, replacing: Stored = None) -> Stored:
        if self._type is None and stored_kind(value):
            return value  # a table merged from checked ones, which its declaration will check again
        return self._declared_with(value).default

    def conform(self, stored: Stored) -> Stored:
        if _is_outdated(stored):
            stored = Sealed(stored.peek())
        return stored if self._type is None or is_dropped(stored) else self.check(stored)

    def same_default(self, earlier: Input) -> bool:
        return earlier.default is self.default or super().same_default(earlier)

    def restore(
        self, engine: Engine, node: Node, stored: Stored, *known: Any, tolerant: bool = False
    ) -> None:
        if (hold := self._waiting(engine, node, stored)) is None:
            return super().restore(engine, node, stored, *known, tolerant=tolerant)
        count = engine.history.version_count(node.key)
        version = next(
            (v for v in reversed(range(count)) if engine.history.version(node.key, v).value is stored), count
        )
        if node.value is not stored or node.hold != hold:
            engine.put(node, stored, version, hold)
        return None

    def _waiting(self, engine: Engine, node: Node, stored: Stored) -> Hold | None:
        doubt = stored.doubt(self.name) if isinstance(stored, Loaded) and not self.created else None
        if (hold := _awaited(engine, node, stored, doubt)) is not None:
            self._waited.add(engine.lane.id)
        return hold

    def update(self, engine: Engine, node: Node) -> None:
        if (hold := self._waiting(engine, node, node.value)) is not None:
            engine.withhold(node, hold)
        elif node.hold is None or node.hold.status is Status.STALE:
            engine.publish(node, Sealed(node.value.peek()) if _is_outdated(node.value) else node.value)

    def uninstall(self, engine: Engine, name: str) -> None:
        """An edit that only waited for its class is there for the new declaration to keep."""
        record = engine.state.get(name)
        hold = None if record is None or record.version is None else record.hold
        if record and hold and (hold.status is Status.STALE or engine.lane.id in self._waited):
            engine.adopt(engine.graph.node(name), record)
        super().uninstall(engine, name)


def _is_outdated(stored: Stored) -> bool:
    return isinstance(stored, Sealed) and stored.outdated


class StoredQuestion(Question):
    """Its type is looked up when it is needed, by when the asking agent has been declared."""

    @property
    def type(self) -> Any:
        return resolve(self[Question._fields.index("type")])
