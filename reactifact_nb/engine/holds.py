"""A rule says how a node gets its value. Rules are facts in the state, shared by commits and branches."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Final, Self

from ..errors import DefinitionError, InvalidValue, brief
from ..history.records import ABSENT, Basis, Hold, Key, Lookup, Status, fact, is_awaited
from ..values.class_changes import up_to_date
from ..values.sealed import Stored, same_stored

if TYPE_CHECKING:
    from ..code.fingerprints import Code
    from .core import Engine
    from .graph import Node

# The first part of each fact's key.
RULE: Final = "rule"  # (RULE, id): what defines an artifact
AGENT: Final = "agent"  # (AGENT, name): an agent
PINNED: Final = "pin"  # (PINNED, id): an override of a computed value
RUN_OF: Final = "run"  # (RUN_OF, agent, subject id or ""): what a run emitted
ANSWER: Final = "answer"  # (ANSWER, id): a human's answer
LINK: Final = "link"  # (LINK, source, relation, target): a link that the user made
CLAIM: Final = "claim"  # (CLAIM, "value" or a fact's first part, ...): a branch made this its own
DEFINITIONS: Final = (RULE, AGENT)

MAX_NAME: Final = 1_000

PENDING: Final = Hold(Status.STALE)
"""Something upstream is running."""
RUNNING: Final = Hold(Status.RUNNING)
LACKING: Final = Hold(Status.WAITING)
"""Something upstream does not exist."""


class Rule:
    role: ClassVar[str]
    """What users call this kind of rule."""

    declared: ClassVar[bool] = True
    """Whether the user wrote it. The engine makes the others from runs."""

    typed: ClassVar[bool] = False
    """Whether its value, if a pydantic model, is offered to the agents that consume that type."""

    only_waits = False
    """Whether its fresh node just turns pending when a parent does."""

    from_file = False
    """Whether it was read from a workbench file, and the notebook has not declared it since."""

    fingerprint = ""
    """Changes whenever results may."""

    needs: tuple[str, ...] = ()
    """The ids that it depends on."""

    code: Code | None = None
    unit: str | None = None
    group: str | None = None
    """The sub-model or loop that it belongs to."""

    @property
    def source(self) -> str:
        return "" if self.code is None else self.code.source

    def source_in(self, lookup: Lookup) -> str:
        """The source, with what only a state can tell, such as the file that a table's rows stem from."""
        return self.source

    def producer(self, name: str) -> str:
        """Who makes the artifact `name`, as a message says it."""
        return f"the {self.role} {name!r}"

    def equivalent(self, other: Rule | None) -> bool:
        """Whether declaring `other` instead would change nothing."""
        return other is not None and type(self) is type(other) and self.meaning() == other.meaning()

    def meaning(self) -> Any:
        return (self.fingerprint, self.unit, self.group)

    def renew(self, equivalent: Self) -> None:
        """Take over the function and class objects of a cell that ran again."""
        self.__dict__ = equivalent.__dict__.copy()

    def refreshed(self) -> Self:
        """This rule as its globals and helpers are now."""
        return self

    def install(self, engine: Engine, name: str) -> None:
        """Enter the graph. `uninstall` reverses it."""
        graph = engine.graph
        node = graph.node(name)
        for parent in self.needs:
            graph.link(graph.node(parent), node)
        node.rule = engine.fact((PINNED, name)) or self
        graph.revisit(node)
        engine.catalogue.refile(node)

    def uninstall(self, engine: Engine, name: str) -> None:
        node = engine.graph.node(name)
        engine.graph.detach(node)
        node.rule = node.memo = None
        engine.graph.revisit(node)
        if engine.fact((RULE, name)) is None:
            for key in engine.catalogue.contested.pop(name, ()):
                engine.graph.nodes[key].forced = True
                engine.graph.revisit(engine.graph.nodes[key])

    def unwire(self, engine: Engine, name: str, stand_in: Rule) -> None:
        """Back out of an `install` that failed."""
        self.uninstall(engine, name)
        engine.graph.node(name).rule = stand_in

    def update(self, engine: Engine, node: Node) -> None:
        """Bring `node` up to date. All of its parents already are."""
        raise NotImplementedError

    def basis(self, lookup: Lookup, key: Key) -> Basis | None:
        """What the fresh record under `key` was made from, in the state `lookup`."""
        return None

    def assign(self, engine: Engine, node: Node, value: Any) -> None:
        raise DefinitionError(
            f"{node.name!r} is computed by its {self.role}, so it cannot be set. "
            f"Edit its inputs, or override it with wb.pin({node.name!r}, value)."
        )


class Pin(Rule):
    """Holds a computed artifact at a chosen value."""

    role = "pin"

    def __init__(self, value: Stored) -> None:
        self.value = value

    def equivalent(self, other: Rule | None) -> bool:
        return isinstance(other, Pin) and same_stored(self.value, other.value)

    def update(self, engine: Engine, node: Node) -> None:
        engine.jobs.cancel(node.key)
        pinned_alike = (past for past in engine.recall if fact(past, (PINNED, node.name)) is self)
        try:
            value = up_to_date(self.value)
        except InvalidValue as error:
            engine.fail(node, InvalidValue(f"{node.name!r} is pinned. {error}"))
        else:
            engine.publish_renewed(node, value, pinned_alike)

    def assign(self, engine: Engine, node: Node, value: Any) -> None:
        raise DefinitionError(f"{node.name!r} is pinned. Change it with wb.pin({node.name!r}, value).")


class Unwired(Rule):
    """Stands in for a rule that reached a branch where it does not fit, as when it closes a cycle."""

    role = "formula"

    def __init__(self, error: Exception) -> None:
        self.error = error

    def update(self, engine: Engine, node: Node) -> None:
        engine.jobs.cancel(node.key)
        engine.withhold(node, Hold(Status.FAILED, node.name, self.error))


_GRAVITY: Final = [Status.STALE, Status.SKIPPED, Status.WAITING, Status.BLOCKED]


def consequence(hold: Hold) -> Hold:
    """The hold that a parent's hold puts on its children."""
    if hold is ABSENT:
        return LACKING
    if is_awaited(hold):
        return PENDING
    status = Status.BLOCKED if hold.status is Status.FAILED else hold.status
    return Hold(status, hold.origin, hold.error)


def obstacle(parents: Iterable[Node]) -> Hold | None:
    """The gravest reason why a child of these nodes cannot run, if there is any."""
    holds = [consequence(parent.hold) for parent in parents if parent.hold is not None]
    if len(holds) < 2:
        return holds[0] if holds else None
    return max(holds, key=lambda hold: (_GRAVITY.index(hold.status), hold.origin is not None))


def obstacle_to_any(parents: list[Node]) -> Hold | None:
    """Why a task that needs only one of `parents` cannot run."""
    asleep = [p for p in parents if p.hold and p.hold.status is Status.STALE and p.hold.origin is not None]
    if asleep:
        return obstacle(asleep)  # nothing else would wake them
    if not parents or any(parent.hold is None for parent in parents):
        return None
    if any(parent.hold and parent.hold.status in (Status.RUNNING, Status.STALE) for parent in parents):
        return PENDING
    return obstacle(parents)


def is_pending(hold: Hold | None) -> bool:
    """Whether asking or waiting for the value will end this hold."""
    return hold is not None and hold.status in (Status.STALE, Status.RUNNING) and hold.error is None


def is_void(hold: Hold) -> bool:
    """Whether the hold means that there is no result, rather than none yet."""
    return hold.status is Status.SKIPPED or (hold.status is Status.WAITING and hold.origin is None)


def rule_at(lookup: Lookup, name: str) -> Rule | None:
    rule: Rule | None = fact(lookup, (RULE, name))
    return rule


def checked_name(name: object) -> str:
    if not isinstance(name, str) or not 0 < len(name) <= MAX_NAME:
        raise DefinitionError(f"A name must be text of 1 to {MAX_NAME:,} characters, not {brief(name)}.")
    return str(name)


def second_producer(engine: Engine, id: str, newcomer: str) -> DefinitionError:
    rule = engine.fact((RULE, id))
    cure = f"Use another id, or remove the first with del wb[{id!r}]." if rule.declared else "Use another id."
    return DefinitionError(f"{id!r} would have two producers: {rule.producer(id)} and {newcomer}. {cure}")
