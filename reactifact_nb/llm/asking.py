"""`LLM`: one question to a model, from the pause before it to its validated answer."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Final, Literal, NamedTuple, TypeVar, cast

import pydantic_ai
from pydantic import SecretStr
from pydantic_ai.models import Model, infer_model
from pydantic_ai.settings import ModelSettings

from ..agents.vocabulary import current_effects
from ..code.current_run import Invocation, current_run
from ..engine.core import Engine
from ..errors import DefinitionError
from ..redaction import redact
from .budget import Budget
from .deferred import DeferredToolGroup, Shelf
from .failures import safe_to_keep
from .meter import Meter
from .models import answer_settings, can_stream, chosen_model, identity
from .plain import as_prompt
from .tools import tool_sources
from .unhashed import unhashed

T = TypeVar("T")

CORRECTIONS: Final = 2
"""How often a model is told what was wrong with its answer, or with its use of a tool."""
# The provider's SDK would otherwise retry twice, unseen by the node and by the budget.
_DEFAULT_SETTINGS: Final = {"max_retries": 0, "request_timeout": 300}
_OUTPUT_MODES: Final[dict[str, Any]] = {
    "tool": lambda output: output,
    "native": pydantic_ai.NativeOutput,
    "prompted": pydantic_ai.PromptedOutput,
}


class _Setup(NamedTuple):
    model: Model | str
    settings: dict[str, Any]
    budget: Budget
    debounce: float
    stream: bool | None
    slots: asyncio.Semaphore


@dataclass(init=False, repr=False, eq=False)
class LLM:
    """A model with its settings and budget. Give it as `llm=` to an agent, or to a `Runtime` for all.

    `model` is a pydantic-ai model or its name. With `base_url`, it is a name on an OpenAI-compatible server.

    >>> from pydantic_ai.models.test import TestModel
    >>> class Greet(Produce[str]):
    ...     async def produce(self):
    ...         self.effects.create(await self.llm.ask("Say hello."), id="greeting")
    >>> wb = Workbench()
    >>> wb.add(create_agent("greeter", produces=[Greet()], llm=LLM(TestModel(custom_output_text="Hello"))))
    >>> wb["greeting"]
    'Hello'
    """

    def __init__(
        self,
        model: Model | str,
        *,
        base_url: str | None = None,
        api_key: str | SecretStr | None = None,
        settings: Mapping[str, Any] | None = None,
        output_mode: Literal["tool", "native", "prompted"] = "tool",
        budget: Budget | None = None,
        debounce: float = 0.3,
        concurrency: int = 8,
        stream: bool | None = None,
    ) -> None:
        for keyword, fits, expected in (
            ("output_mode", output_mode in _OUTPUT_MODES, '"tool", "native" or "prompted"'),
            ("budget", isinstance(budget, Budget | None), "a Budget"),
            ("debounce", isinstance(debounce, int | float) and debounce >= 0, "seconds"),
            ("concurrency", isinstance(concurrency, int) and concurrency >= 1, "a count from 1"),
        ):
            if not fits:
                raise DefinitionError(f"{keyword}= of a model must be {expected}.")
        model, settings = chosen_model(model, base_url, api_key), dict(settings or {})
        self.name = model if isinstance(model, str) else model.model_name
        self.output_mode = output_mode
        self._meaning = (identity(model), answer_settings(settings))
        slots = asyncio.Semaphore(concurrency)
        self._setup = unhashed(_Setup(model, settings, budget or Budget(), debounce, stream, slots))

    def __repr__(self) -> str:
        return f"LLM({self.name!r}, budget={self.budget})"

    @property
    def budget(self) -> Budget:
        """Its limits, and what it has spent."""
        return self._setup().budget

    async def ask(
        self,
        prompt: Any,
        output: type[T] = str,  # type: ignore[assignment]
        *,
        instructions: str = "",
        tools: Sequence[Any] | None = None,
        deferred_tool_groups: Sequence[DeferredToolGroup] = (),
    ) -> T:
        """The model's answer, validated as `output`. A prompt that is not text is sent as JSON.

        `tools` are by default those of the running agent. See the class for an example.
        """
        run, effects = current_run.get(), current_effects.get(None)
        if run is not None:
            await self._wait_for_quiet(run)
        if tools is None:
            tools = () if effects is None else effects.agent.agent.tools
        prompt = as_prompt(prompt)
        toolsets = [source.toolset() for source in tool_sources(tools)]
        shelf = Shelf(deferred_tool_groups, {} if run is None else run.scratch.setdefault("tool groups", {}))
        try:
            agent = pydantic_ai.Agent(
                output_type=str if output is str else _OUTPUT_MODES[self.output_mode](output),
                instructions="\n\n".join(filter(None, [instructions, shelf.catalogue])) or None,
                toolsets=[*toolsets, *shelf.toolsets],
                retries=CORRECTIONS,
            )
            return cast(T, await self._converse(agent, prompt, run))
        except Exception as error:
            failure = safe_to_keep(error, self.name)
        finally:
            if run is not None and run.log.printed:
                run.log.printed = redact(run.log.printed)
        raise failure

    async def _wait_for_quiet(self, run: Invocation[Engine]) -> None:
        """A newer edit cancels the run during this pause, so a drag makes one call, for where it ends."""
        if not run.engine.project.allow_costly:
            raise DefinitionError(
                f"{run.name!r} asks a model, so an analysis does not run it. "
                "Pin its result, or pass allow_costly=True."
            )
        if "calls" not in run.log.notes:
            await asyncio.sleep(self._setup().debounce)

    async def _converse(
        self, agent: pydantic_ai.Agent[Any, Any], prompt: Any, run: Invocation[Engine] | None
    ) -> Any:
        setup = self._setup()
        model = infer_model(setup.model)
        watched = run is not None and bool(run.engine.project.progress_observers) and can_stream(model)
        meter = Meter(run, setup.budget, setup.slots, watched if setup.stream is None else setup.stream)
        async with model:
            result = await agent.run(
                prompt,
                model=model,
                model_settings=cast(
                    ModelSettings, _DEFAULT_SETTINGS | dict(model.settings or {}) | setup.settings
                ),
                usage_limits=pydantic_ai.UsageLimits(request_limit=None),
                capabilities=[meter],
                event_stream_handler=meter.show_stream if meter.streamed else None,
                infer_name=False,
            )
        return result.output
