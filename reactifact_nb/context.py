"""`Context` and `Runtime`: the model as typed artifacts and the agents that work on them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from types import EllipsisType
from typing import TYPE_CHECKING, Any, Self, TypeVar

from .agents import completion
from .agents.declarations import agent_rules
from .agents.links import set_link
from .agents.vocabulary import Agent
from .branch import Branch, Tracer, attach_tracer
from .branches import forks, undo
from .errors import UnknownArtifact
from .history.commits import DEFINE, DELETE, EDIT, ROLLBACK
from .model import edits
from .model.artifacts import Artifact, id_of
from .query import lookups
from .query.last_run import LastRun

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")


class Context(Branch):
    """Typed artifacts and their links. Reading never waits or raises: look at an artifact's `status`.

    >>> from pydantic import BaseModel
    >>> class Price(BaseModel):
    ...     value: float
    >>> context = Context()
    >>> price = context.create(Price(value=9), id="price")
    >>> context.update(price.id, Price(value=11))
    Artifact('price', v1, fresh, Price(value=11.0))
    >>> _ = context.update(price, value=12)
    >>> context.latest(Price).data.value
    12.0
    """

    def create(self, data: T, id: str | None = None) -> Artifact[T]:
        """Add an artifact. With an `id`, creating the same data again keeps later updates.

        >>> context = Context()
        >>> note = context.create("draft", id="note")
        >>> note
        Artifact('note', v0, fresh, 'draft')
        """
        with self.engine.reading() as engine:
            return lookups.artifact(engine, engine.write(DEFINE, lookups.create, data, id))

    def update(self, artifact: Artifact[T] | str, data: T | EllipsisType = ..., **fields: Any) -> Artifact[T]:
        """Give an artifact new data, or new fields. A `Runtime`'s agents that read it go stale until it runs.

        >>> context = Context()
        >>> note = context.create("draft", id="note")
        >>> context.update(note, "final").version
        1
        """
        engine, id = self.engine, id_of(artifact)
        if fields or data is ...:
            changes = {f"{id}.{name}": value for name, value in fields.items()}
            engine.write(EDIT, edits.assign_many, changes if data is ... else {id: data} | changes)
        else:
            engine.write(EDIT, edits.assign, id, data)
        return Artifact(engine.state[id], engine.history)

    def delete(self, artifact: Artifact[Any] | str) -> None:
        """Remove an artifact, and with it what agents made of it.

        >>> context = Context()
        >>> note = context.create("draft", id="note")
        >>> context.delete(note)
        >>> context.list_artifacts()
        []
        """
        self.engine.write(DELETE, edits.remove, id_of(artifact))

    def get(self, id: str) -> Artifact[Any] | None:
        """The artifact with this id, or None.

        >>> context = Context()
        >>> note = context.create("draft", id="note")
        >>> context.get("note").data, context.get("other")
        ('draft', None)
        """
        with self.engine.reading(id) as engine:
            return lookups.artifact_or_none(engine, id)

    def latest(self, artifact_type: type[T]) -> Artifact[T] | None:
        """The artifact of a type that was created last.

        >>> from pydantic import BaseModel
        >>> class Price(BaseModel):
        ...     value: float
        >>> context = Context()
        >>> _ = context.create(Price(value=9)), context.create(Price(value=7))
        >>> context.latest(Price).data
        Price(value=7.0)
        """
        return next(reversed(self.list_artifacts(artifact_type)), None)

    def list_artifacts(self, artifact_type: type[T] | None = None) -> list[Artifact[T]]:
        """The artifacts of a type, or all, in the order of their creation.

        >>> context = Context()
        >>> note = context.create("draft", id="note")
        >>> [artifact.id for artifact in context.list_artifacts()]
        ['note']
        """
        with self.engine.reading() as engine:
            return lookups.of_type(engine, artifact_type)

    def link(self, source: Artifact[Any] | str, relation: str, target: Artifact[Any] | str) -> None:
        """Name a relation between two artifacts.

        >>> context = Context()
        >>> note = context.create("draft", id="note")
        >>> source = context.create("minutes", id="source")
        >>> context.link(note, "based_on", source)
        """
        self.engine.write(EDIT, set_link, id_of(source), relation, id_of(target), True)

    def unlink(self, source: Artifact[Any] | str, relation: str, target: Artifact[Any] | str) -> None:
        """Remove a relation that `link` made.

        >>> context = Context()
        >>> note = context.create("draft", id="note")
        >>> source = context.create("minutes", id="source")
        >>> context.link(note, "based_on", source)
        >>> context.unlink(note, "based_on", source)
        >>> context.related(note)
        []
        """
        self.engine.write(EDIT, set_link, id_of(source), relation, id_of(target), False)

    def related(self, source: Artifact[Any] | str, relation: str | None = None) -> list[Artifact[Any]]:
        """The artifacts that `source` links to.

        >>> context = Context()
        >>> note = context.create("draft", id="note")
        >>> source = context.create("minutes", id="source")
        >>> context.link(note, "based_on", source)
        >>> context.related(note, "based_on") == [source]
        True
        """
        with self.engine.reading() as engine:
            return lookups.related(engine, id_of(source), relation)

    @property
    def version(self) -> int:
        """How many commits lead to the current state.

        >>> context = Context()
        >>> note = context.create("draft", id="note")
        >>> context.version
        1
        """
        with self.engine.reading() as engine:
            return engine.history.depth(engine.head)

    def _commit(self, version: int) -> int:
        if not (isinstance(version, int) and 0 <= version <= self.version):
            raise UnknownArtifact(f"There is no version {version!r}. Versions run from 0 to {self.version}.")
        return next(islice(self.engine.history.shown_line(self.engine.head), self.version - version, None))

    def diff(self, v1: int, v2: int | None = None) -> pd.DataFrame:
        """What differs between two versions, the second being the current one by default.

        >>> context = Context()
        >>> note = context.create("draft", id="note")
        >>> _ = context.update(note, "final")
        >>> context.diff(1, 2).loc["note", "after"]
        'final'
        """
        from .query import reports

        with self.engine.reading() as engine:
            return reports.diff(engine, self._commit(v1), engine.head if v2 is None else self._commit(v2))

    def rollback(self, version: int) -> None:
        """Restore the artifacts of an earlier version, in a new commit.

        >>> context = Context()
        >>> note = context.create("draft", id="note")
        >>> _ = context.update(note, "final")
        >>> context.rollback(1)
        >>> context.get("note").data
        'draft'
        """
        self.engine.write(ROLLBACK, undo.rollback, self.engine.history.shown(self._commit(version)))

    def branch(self, name: str | None = None) -> Self:
        """An isolated fork, with the same artifacts and agents.

        >>> context = Context()
        >>> note = context.create("draft", id="note")
        >>> _ = context.branch().update(note, "final")
        >>> context.get("note").data
        'draft'
        """
        with self.engine.reading() as engine:
            return self.of(forks.fork(engine, name or f"branch {len(engine.history.lanes)}"))


class Runtime:
    """Runs agents on a context when it is told to. `Workbench.add` runs them on every edit instead.

    >>> from pydantic import BaseModel
    >>> class Price(BaseModel):
    ...     value: float
    >>> @produce(float)
    ... async def gross(inputs, effects):
    ...     effects.upsert(inputs[0].data.value * 1.25, id="gross")
    >>> context = Context()
    >>> runtime = Runtime(context, agents=[create_agent("vat", [Consume(Price)], [gross])])
    >>> _ = context.create(Price(value=8))
    >>> runtime.run().invoked, context.get("gross").data
    (['vat'], 10.0)
    """

    def __init__(
        self, context: Context, agents: Sequence[Agent] = (), *, tracer: Tracer | None = None, llm: Any = None
    ) -> None:
        self.context = context
        self.agents = list(agents)
        attach_tracer(tracer, context.engine.project)
        context.engine.write(DEFINE, edits.declare, agent_rules(self.agents, deferred=True, llm=llm))

    def run(self) -> LastRun:
        """Run every agent that is due, and wait until none is running. It works inside an event loop too.

        An agent that raises is logged, and listed in the result's `failed`. A mistake in the wiring, such
        as two producers of one id, is raised.

        >>> greet = produce()(lambda effects: effects.upsert("hello", id="greeting"))
        >>> runtime = Runtime(Context(), agents=[create_agent("greeter", produces=[greet])])
        >>> runtime.run().invoked
        ['greeter']
        """
        completion.settle(self.context.engine)
        return self._report()

    async def arun(self) -> LastRun:
        """As `run`, without blocking the caller's event loop."""
        await completion.settle_async(self.context.engine)
        return self._report()

    def _report(self) -> LastRun:
        engine = self.context.engine
        with engine.project.lock:
            completion.report_failures(engine)
            return LastRun(engine.history, engine.state, engine.action_base, engine.head)

    @property
    def last_run(self) -> LastRun:
        """What the last action ran, and why.

        >>> Runtime(Context()).last_run.invoked
        []
        """
        return self.context.last_run

    def _repr_mimebundle_(self, **_: Any) -> Any:
        return self.context._repr_mimebundle_()

    def _ipython_display_(self) -> None:
        self.context._ipython_display_()
