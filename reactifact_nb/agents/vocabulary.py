"""The vocabulary in which users declare agents."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Generic, TypeVar

from ..errors import DefinitionError
from .consumer import Consume
from .effects import Effects

T = TypeVar("T")

current_effects: ContextVar[Effects] = ContextVar("current_effects")


class EventType(StrEnum):
    """What happened to the artifact that set a run off.

    >>> EventType.ARTIFACT_UPDATED.value
    'artifact_updated'
    """

    ARTIFACT_CREATED = "artifact_created"
    ARTIFACT_UPDATED = "artifact_updated"
    ARTIFACT_DELETED = "artifact_deleted"


@dataclass(frozen=True)
class Event:
    """Why an agent is running. A `produce` function receives it by asking for `event`.

    >>> Event(EventType.ARTIFACT_CREATED, int, "hours").artifact_id
    'hours'
    """

    type: EventType
    artifact_type: Any
    artifact_id: str


class Produce(Generic[T]):
    """The class form of an agent's work. Its `produce` asks by name for `context`, `inputs` or `event`.

    >>> from pydantic import BaseModel
    >>> class Greeting(BaseModel):
    ...     text: str
    >>> class Greet(Produce[Greeting]):
    ...     artifact_type = Greeting
    ...     def produce(self, inputs):
    ...         self.effects.create(Greeting(text=f"Hello, {inputs[0].id}"))
    """

    artifact_type: Any = None
    produce: Callable[..., Any]

    @property
    def effects(self) -> Effects:
        """What the current run has written so far."""
        try:
            return current_effects.get()
        except LookupError:
            raise DefinitionError("`effects` exists only while an agent runs.") from None

    @property
    def llm(self) -> Any:
        """The language model of the agent that is running."""
        agent = self.effects.agent
        if agent.llm is None:
            raise DefinitionError(
                f"{agent.name!r} has no language model. Give it one: llm=reactifact_nb.llm.LLM(model)."
            )
        return agent.llm


@dataclass(frozen=True)
class FunctionProduce(Produce[Any]):
    produce: Callable[..., Any]
    artifact_type: Any = None

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.produce(*args, **kwargs)


def produce(artifact_type: Any = None) -> Callable[[Callable[..., Any]], FunctionProduce]:
    """Make a function an agent's work. It asks by name for `context`, `inputs`, `event` or `effects`.

    >>> from pydantic import BaseModel
    >>> class Margin(BaseModel):
    ...     value: float
    >>> @produce(Margin)
    ... def margin(inputs, effects):
    ...     effects.upsert(Margin(value=inputs[0].data.value * 0.2), id="margin")
    """
    if callable(artifact_type) and not isinstance(artifact_type, type):
        raise DefinitionError("Say what it makes: @produce(TheType).")
    return lambda function: FunctionProduce(function, artifact_type)


class Agent:
    """Runs once for each artifact of its first `Consume`, and owns what its `produces` write.

    The options of a formula, such as `retries`, `timeout` and `lazy`, are attributes or keywords here.

    >>> from pydantic import BaseModel
    >>> class Quote(BaseModel):
    ...     vendor: str
    >>> class Announcer(Agent):
    ...     consumes = [Consume(Quote)]
    ...     produces = [produce()(lambda inputs: print(inputs[0].data.vendor))]
    >>> wb = Workbench()
    >>> wb.add(Announcer())
    >>> wb.input("quote", Quote(vendor="Acme"))
    Acme
    """

    name = ""
    consumes: Sequence[Consume] = ()
    produces: Sequence[Produce[Any]] = ()
    remembers: Sequence[str] = ()
    """The memories that it writes to."""
    tools: Sequence[Any] = ()
    llm: Any = None

    def __init__(self, name: str | None = None, **attributes: Any) -> None:
        from ..engine.options import Options

        own = ("consumes", "produces", "remembers", "tools", "llm")
        Options.of(name or type(self).__name__, {k: v for k, v in attributes.items() if k not in own})
        vars(self).update(attributes, **({"name": name} if name else {}))


@dataclass(init=False, eq=False)
class _MadeAgent(Agent):
    """A dataclass, so that its attributes count as its content."""


def create_agent(
    name: str, consumes: Sequence[Consume] = (), produces: Sequence[Produce[Any]] = (), **options: Any
) -> Agent:
    """An agent without a class of its own.

    >>> from pydantic import BaseModel
    >>> class Price(BaseModel):
    ...     value: float
    >>> @produce(float)
    ... def doubled(inputs, effects):
    ...     effects.upsert(inputs[0].data.value * 2, id="doubled")
    >>> wb = Workbench()
    >>> wb.input("price", Price(value=4))
    >>> wb.add(create_agent("doubler", consumes=[Consume(Price)], produces=[doubled], retries=1))
    >>> wb["doubled"]
    8.0
    """
    return _MadeAgent(name, consumes=consumes, produces=produces, **options)
