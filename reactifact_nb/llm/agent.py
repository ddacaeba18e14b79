"""`LLMAgent`: shows a model what it consumes, and publishes the validated answer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from inspect import signature
from typing import Any, Final

from pydantic import PydanticUserError

from ..agents.consumer import Consume
from ..agents.vocabulary import Agent, Produce
from ..errors import DefinitionError
from ..model.artifacts import Artifact
from ..values.validation import adapter_for
from .asking import LLM
from .deferred import DeferredToolGroup, by_id
from .tools import tool_sources

_MODEL_KEYWORDS: Final = signature(LLM).parameters.keys() - {"model"}


@dataclass(init=False, repr=False, eq=False)
class LLMAgent(Agent):
    """An agent whose work is one question to a model. The answer is linked to all that it read.

    `model` is an `LLM`, or what `LLM` takes, with that class's keywords. Without one, it uses its
    `Runtime`'s. The answer's id is `id`, or else the agent's name and the id of the artifact that it ran for.
    The model reads the inputs as JSON, or what `prompt(inputs)` returns. A subclass can set the model and
    the named keywords as attributes.

    >>> from pydantic import BaseModel
    >>> from pydantic_ai.models.test import TestModel
    >>> class Quote(BaseModel):
    ...     price: float
    >>> model = TestModel(custom_output_args={"price": 120})
    >>> wb = Workbench()
    >>> wb.input("email", "We can do it for $120.")
    >>> wb.add(LLMAgent("quote", model, consumes=[Consume(id="email")], output=Quote))
    >>> wb["quote"]
    Quote(price=120.0)
    """

    def __init_subclass__(cls) -> None:
        # Class attributes are part of the fingerprint, and a live client in one would count as a change.
        if "model" in vars(cls):
            cls.model = _as_llm(cls.model, {})  # type: ignore[attr-defined]
        cls.tools = tool_sources(cls.tools)

    def __init__(
        self,
        name: str | None = None,
        model: Any = None,
        *,
        consumes: Sequence[Consume] | None = None,
        output: Any = None,
        instructions: str | None = None,
        prompt: Callable[[list[Artifact[Any]]], Any] | None = None,
        id: str | None = None,
        tools: Sequence[Any] | None = None,
        deferred_tool_groups: Sequence[DeferredToolGroup] | None = None,
        **options: Any,
    ) -> None:
        def chosen(keyword: str, given: Any, default: Any = None) -> Any:
            return getattr(self, keyword, default) if given is None else given

        if "produces" in options or self.produces:
            raise DefinitionError("An LLMAgent produces its answer. Give the answer's type as output=.")
        model = chosen("model", options.pop("llm", model)) or self.llm
        llm = _as_llm(model, {keyword: options.pop(keyword) for keyword in _MODEL_KEYWORDS & options.keys()})
        output = chosen("output", output, str)
        self.deferred_tool_groups = tuple(
            by_id(chosen("deferred_tool_groups", deferred_tool_groups, ())).values()
        )
        self.tools = tool_sources(chosen("tools", tools))
        answer = Answer(
            _schema_of(output),
            chosen("instructions", instructions, ""),
            chosen("prompt", prompt),
            chosen("id", id),
            self.deferred_tool_groups,
            output,
        )
        super().__init__(name, consumes=chosen("consumes", consumes), produces=[answer], llm=llm, **options)
        self.promises = self._known_ids(answer)

    def _known_ids(self, answer: Answer) -> tuple[str, ...]:
        """The answer's id, unless that depends on the artifact that it runs for."""
        first = next((c if isinstance(c, Consume) else Consume(c) for c in self.consumes), None)
        for_each = first is not None and first.id is None and not first.many
        if answer.id is None and for_each and getattr(self, "wait", "all") == "all":
            return ()
        return (answer.id or self.name or type(self).__name__,)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r}, {self.llm})"

    @property
    def source(self) -> str:
        """What a panel shows in place of code."""
        return str(vars(self.produces[0])["instructions"]) or "# It has no instructions."


@dataclass(frozen=True)
class Answer(Produce[Any]):
    schema: dict[str, Any]
    """Of the output. The model reads its descriptions, which the digest of a class leaves out."""
    instructions: str
    prompt: Callable[[list[Artifact[Any]]], Any] | None
    id: str | None
    groups: Sequence[DeferredToolGroup]
    artifact_type: Any = str

    async def produce(self, inputs: list[Artifact[Any]]) -> None:
        question = self.prompt(inputs) if self.prompt else {artifact.id: artifact.data for artifact in inputs}
        answer = await self.llm.ask(
            question, self.artifact_type, instructions=self.instructions, deferred_tool_groups=self.groups
        )
        made = self.effects.create(answer, id=self._id_for(inputs))
        for artifact in inputs:
            self.effects.link(made, "based_on", artifact)

    def _id_for(self, inputs: list[Artifact[Any]]) -> str:
        rule = self.effects.agent
        name = rule.agent.name or type(rule.agent).__name__
        return self.id or (f"{name}:{inputs[0].id}" if rule.subject_kind else name)


def _as_llm(model: Any, keywords: dict[str, Any]) -> LLM | None:
    if not isinstance(model, LLM | None):
        return LLM(model, **keywords)
    if keywords:
        raise DefinitionError(f"Give {min(keywords)}= to the LLM that this agent uses.")
    return model


def _schema_of(output: Any) -> dict[str, Any]:
    try:
        return adapter_for(output).json_schema()
    except PydanticUserError:
        raise DefinitionError(
            f"A model cannot write {output!r}. output= takes a pydantic model, or a plain type such as str."
        ) from None
