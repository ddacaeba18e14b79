"""What a running agent sees, and what it can do. Its effects are committed together, after it returns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from copy import copy
from typing import Any, NamedTuple, TypeVar, cast

from pydantic import BaseModel, ValidationError

from ..engine.core import RULE, Engine
from ..engine.tasks import Plan
from ..errors import BackDoorError, ContractError, DefinitionError, brief
from ..history.records import Basis
from ..history.snapshots import Entry, exists
from ..model.artifacts import Artifact, id_of
from ..model.edits import second_producer
from ..model.naming import checked_name
from ..values.parts import with_parts
from ..values.sealed import Stored, opened, peeked, seal, sealed_anew
from ..values.shapes import kinds_of, type_name
from ..values.validation import explain, revalidated
from .catalogue import catalogue_of
from .consumer import Consume, Consumer
from .questions import Question

T = TypeVar("T")
Link = tuple[str, str, str]
"""Source id, relation, target id."""


class Emission(NamedTuple):
    """The record of one run of an agent: what it read and what it wrote."""

    basis: Basis
    outputs: Mapping[str, Stored | Question]
    links: tuple[Link, ...] = ()
    remembered: tuple[tuple[str, Stored], ...] = ()
    """Each entry that it added to a memory."""
    saw: tuple[tuple[str, int | None], ...] = ()
    """The version of each memory that it writes to, as it began."""
    among: Mapping[str, frozenset[str]] | None = None
    """For each type that it chose among or read all of, the ids that there were."""
    made_at: int = -1
    """The commit of the run, which tells it from an equal run."""
    traced: bool = True
    """False if it stems from a file of format 1, which cannot show that it still holds."""


class RunContext:
    """The artifacts that a run consumes. It offers no others, so a result depends on nothing else."""

    _memories: Mapping[str, Entry] = {}

    def __init__(self, engine: Engine, agent: Consumer, run: tuple[str, ...], plan: Plan) -> None:
        self._engine, self._agent, self._run, self._groups = engine, agent, run, plan.detail
        state, history = engine.state, engine.history
        self._given: list[Artifact[Any]] = [Artifact(state[node.key], history) for node in plan.parents]
        self.inputs = self._given.copy()
        if agent.remembers:
            self._memories = {name: state[name] for name in agent.remembers if name in state}

    def unspoilt(self) -> RunContext:
        """The same view with new copies of the data, so that one attempt cannot spoil the next one's."""
        again = copy(self)
        again._given = list(map(copy, self._given))
        again.inputs = again._given.copy()
        return again

    @property
    def _consumed(self) -> Iterator[tuple[Consume, list[Artifact[Any]]]]:
        start = 0
        for consume, group in zip(self._agent.consumes, self._groups, strict=True):
            yield consume, self._given[start : start + len(group)]
            start += len(group)

    def _of_type(self, artifact_type: type[T]) -> list[list[Artifact[T]]]:
        kind = type_name(artifact_type)
        declared = [found for consume, found in self._consumed if consume.kind == kind]
        if declared:
            return declared
        actual = [a for a in self.inputs if kind in getattr(a.stored, "kinds", ())]
        if not actual:
            raise self._undeclared(artifact_type.__name__, f"Consume({artifact_type.__name__})")
        return [actual]

    def _undeclared(self, what: str, consume: str) -> BackDoorError:
        return BackDoorError(
            f"{self._agent.name!r} reads {what} without consuming it. Add {consume} to consumes."
        )

    def latest(self, artifact_type: type[T]) -> Artifact[T] | None:
        """This run's input of a type: the last of `many`, and None for a missing `optional` one."""
        return next((found[-1] for found in self._of_type(artifact_type) if found), None)

    def list_artifacts(self, artifact_type: type[T] | None = None) -> list[Artifact[T]]:
        """This run's inputs of a type."""
        if artifact_type is None:
            return list(self.inputs)
        groups = self._of_type(artifact_type)
        if self._run[2] and len(groups) == 1 and self._agent.consumes[0].kind == type_name(artifact_type):
            name = artifact_type.__name__
            raise self._undeclared(f"every {name}", f"Consume({name}, many=True)")
        return list({artifact.id: artifact for found in groups for artifact in found}.values())

    def get(self, id: str) -> Artifact[Any] | None:
        """One of this run's inputs. Each run starts afresh, so its own earlier outputs are None."""
        id = self._agent.naming.read(id)
        for artifact in self.inputs:
            if artifact.id == id:
                return artifact
        if self.belongs_to_another(id) and not any(consume.id == id for consume, _ in self._consumed):
            kind = type(peeked(self._engine.fact(id))).__name__
            raise self._undeclared(repr(id), f"Consume({kind}, id={id!r})")
        return None

    def related(self, id: str, relation: str | None = None) -> list[Artifact[Any]]:
        raise self._undeclared(f"the links of {id!r}", "a Consume for what they lead to")

    def memory(self, name: str) -> list[Any]:
        """The entries of a memory that this agent writes to, as they were when the run began."""
        if name not in self._memories:
            raise self._undeclared(f"the memory {name!r}", f"Consume(id={name!r})")
        return list(opened(self._memories[name].value) or ())

    def belongs_to_another(self, id: str) -> bool:
        owner = getattr(self._engine.fact((RULE, id)), "run", None)
        return exists(self._engine.state.get(id)) and owner != self._run


class Effects:
    """Collects what a run writes. Whatever its last run wrote and this one does not is retracted."""

    def __init__(self, context: RunContext) -> None:
        self.agent = context._agent
        self.expected: Any = None
        """The type that the function now running says it produces."""
        self._context = context
        self._outputs: dict[str, Stored | Question] = {}
        self._links: dict[Link, None] = {}
        self._remembered: list[tuple[str, Stored]] = []
        self._cited: dict[str, str] = {}
        self._unnamed: dict[str, int] = {}

    def create(self, data: T, id: str | None = None) -> Artifact[T]:
        """Write an artifact. Without an `id` it gets one that is the same on every run."""
        if id is not None and self._written(id) in self._outputs:
            raise DefinitionError(
                f"{self.agent.name!r} creates {id!r} twice. Use effects.upsert to replace it."
            )
        return self.upsert(data, id)

    def upsert(self, data: T, id: str | None = None) -> Artifact[T]:
        """Write an artifact, or replace one that this run has written."""
        id = self._new_id(type(data).__name__) if id is None else self._written(id)
        if kinds_of(type(data)):
            try:
                stored = sealed_anew(revalidated(cast(BaseModel, data)))
            except ValidationError as error:
                raise self._malformed(type(data), id, explain(error)) from None
        elif isinstance(self.expected, type) and kinds_of(self.expected):
            raise self._malformed(self.expected, id, f"it is {brief(data)}")
        else:
            stored = seal(data)
        self._outputs[id] = stored
        return self._handle(id, stored)

    def update(self, artifact: Artifact[T] | str, data: T | None = None, **fields: Any) -> Artifact[T]:
        """Replace an artifact of this run's, or some of its fields."""
        id = self._own(artifact)
        if data is None:
            if id not in self._outputs:
                raise DefinitionError(f"{self.agent.name!r} updates {id!r}, which this run has not created.")
            data = peeked(self._outputs[id])
        return self.upsert(with_parts(data, fields, id) if fields else data, id)

    def delete(self, artifact: Artifact[Any] | str) -> None:
        """Take back an artifact of this run's, with its links."""
        id = self._own(artifact)
        self._outputs.pop(id, None)
        self._links = {link: None for link in self._links if id not in (link[0], link[2])}

    def link(self, source: Artifact[Any] | str, relation: str, target: Artifact[Any] | str) -> None:
        """Name a relation between two artifacts. The panel draws it, and `related` follows it."""
        self._links[self._linked(source), checked_name(relation), self._linked(target)] = None

    def cite(self, evidence: T, relation: str) -> Artifact[T]:
        """Write an artifact to which all else that this run writes is linked, such as a tool call."""
        expected, self.expected = self.expected, None
        made = self.create(evidence)
        self.expected = expected
        self._cited[made.id] = relation
        return made

    def ask(self, question: str, type: Any = str, id: str | None = None, about: Any = None) -> Artifact[Any]:
        """Put a question to a human. The answer becomes the artifact `id`, whose dependents wait for it.

        An answer lapses when the text, the type or `about`, the thing to be judged, changes.
        """
        id = self._new_id("Answer") if id is None else self._written(id)
        self._outputs[id] = Question.of(id, question, type, about)
        return self._handle(id, None)

    def remember(self, memory: str, entry: Any) -> None:
        """Add an entry to a memory that the agent lists in `remembers`."""
        if memory not in self.agent.remembers:
            raise DefinitionError(f"{self.agent.name!r} writes to {memory!r}. Add remembers=[{memory!r}].")
        self._remembered.append((memory, seal(entry)))

    def emission(self, basis: Basis, among: Mapping[str, frozenset[str]] | None, made_at: int) -> Emission:
        """What the run wrote, out of reach of whoever still holds these effects."""
        outputs, memories = self._outputs.copy(), self._context._memories
        saw = tuple((name, record.version) for name, record in memories.items()) if memories else ()
        for cited, relation in self._cited.items():
            self._links.update({(id, relation, cited): None for id in outputs if id not in self._cited})
        return Emission(basis, outputs, tuple(self._links), tuple(self._remembered), saw, among, made_at)

    def _malformed(self, cls: type, id: str, problem: str) -> ContractError:
        agents = list(catalogue_of(self._context._engine).agents.values())
        readers = [a.name for a in agents if any(c.kind == type_name(cls) or c.id == id for c in a.consumes)]
        victims = ", ".join(map(repr, readers or [id]))
        return ContractError(f"{self.agent.name!r} made a malformed {cls.__name__} for {victims}: {problem}")

    def _written(self, id: str) -> str:
        return self.agent.naming.write(checked_name(id))

    def _linked(self, artifact: Artifact[Any] | str) -> str:
        return (
            artifact.id if isinstance(artifact, Artifact) else self.agent.naming.read(checked_name(artifact))
        )

    def _handle(self, id: str, stored: Stored) -> Artifact[Any]:
        return Artifact(Entry.unrecorded(id, stored, None), self._context._engine.history)

    def _own(self, artifact: Artifact[Any] | str) -> str:
        id = self._written(id_of(artifact))
        if self._context.belongs_to_another(id):
            raise second_producer(self._context._engine, id, f"the agent {self.agent.name!r}")
        return id

    def _new_id(self, stem: str) -> str:
        count = self._unnamed[stem] = self._unnamed.get(stem, 0) + 1
        _, agent, subject = self._context._run
        id = ":".join(filter(None, (stem, agent, subject)))
        # An id that an agent made may end in a count itself, and this one must not pass for that.
        source = self._context._engine.fact((RULE, subject))
        return id if count == 1 else f"{id}{':' if source is None or source.declared else '#'}{count}"
