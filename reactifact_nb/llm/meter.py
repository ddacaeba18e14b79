"""Watches one question: holds it to its budget, and reports its calls to the node, history and tracer."""

from __future__ import annotations

import asyncio
import json
from collections.abc import AsyncIterable, Awaitable, Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from string import ascii_letters, digits
from time import monotonic
from typing import Any, Final

from pydantic_ai import ModelRetry, RunContext, ToolDefinition
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import ToolFailed, ToolFailedError, ToolRetryError
from pydantic_ai.messages import (
    AgentStreamEvent,
    ModelMessage,
    ModelResponse,
    PartDeltaEvent,
    PartStartEvent,
    TextPart,
    ToolCallPart,
)
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.models.instrumented import InstrumentationSettings

from ..agents.vocabulary import current_effects
from ..code.current_run import Invocation
from ..engine.core import Engine
from ..errors import DefinitionError
from ..redaction import masker, redact
from .budget import Budget
from .endings import require_whole
from .failures import ModelError, cause_of
from .plain import as_json, is_array, spelled
from .tools import ToolCall

CHARACTERS_A_TOKEN: Final = 4
SHOWN_TEXT: Final = 2_000
SECONDS_BETWEEN_TEXTS: Final = 0.1
LONGEST_RESULT: Final = 100_000

_KEY_CHARACTERS: Final = ascii_letters + digits + "-_"
_CONVENTIONS: Final = InstrumentationSettings(include_binary_content=False)
_TRACED_SETTINGS: Final = ("temperature", "top_p", "max_tokens", "seed")


@dataclass
class Meter(AbstractCapability[Any]):
    run: Invocation[Engine] | None
    budget: Budget
    slots: asyncio.Semaphore
    streamed: bool
    calls: int = 0
    tokens: int = 0

    async def wrap_model_request(
        self,
        ctx: RunContext[Any],
        *,
        request_context: ModelRequestContext,
        handler: Callable[[ModelRequestContext], Awaitable[ModelResponse]],
    ) -> ModelResponse:
        model, settings = request_context.model, dict(request_context.model_settings or {})
        prompt = _transcript(request_context.messages)
        instructions = getattr(request_context.messages[-1], "instructions", None) or ""
        schemas = [
            tool.parameters_json_schema for tool in request_context.model_request_parameters.function_tools
        ]
        estimate = len(prompt + instructions + as_json(schemas)) // CHARACTERS_A_TOKEN
        facts: dict[str, Any] = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": model.system,
            "gen_ai.request.model": model.model_name,
            **{f"gen_ai.request.{name}": settings.get(name) for name in _TRACED_SETTINGS},
        }
        content = {
            "gen_ai.input.messages": prompt,
            "gen_ai.system_instructions": as_json([{"type": "text", "content": instructions}]),
        }
        async with self.slots:
            self.budget.admit(estimate, self.calls, self.tokens)
            self.calls += 1
            self._add(calls=1)
            self._note(model=model.model_name)
            with self._step(f"chat {model.model_name}", facts, content):
                response = await handler(request_context)
                content["gen_ai.output.messages"] = answer = _transcript([response])
                facts |= _response_facts(response)
                self._settle(response, estimate, len(answer) // CHARACTERS_A_TOKEN)
                require_whole(response, model, self.streamed)
        return response

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        """A model repeats what tools tell it, and its answer goes into history."""
        return replace(response, parts=[_without_keys(part) for part in response.parts])

    def _settle(self, response: ModelResponse, prompt_estimate: int, answer_estimate: int) -> None:
        usage = response.usage
        read, written = usage.input_tokens, usage.output_tokens
        if not usage.total_tokens:
            read, written = prompt_estimate, answer_estimate
            self._note(tokens_estimated=True)
        self.tokens += read + written
        self.budget.correct(read + written - prompt_estimate)
        self._add(tokens=read + written, input_tokens=read, output_tokens=written)
        if usage.cost is not None:
            self._add(cost=float(usage.cost))
        if response.text:
            self._note(text=redact(response.text)[-SHOWN_TEXT:])

    async def show_stream(self, ctx: RunContext[Any], events: AsyncIterable[AgentStreamEvent]) -> None:
        pieces: list[str] = []
        due = 0.0
        async for event in events:
            if isinstance(event, PartStartEvent | PartDeltaEvent):
                piece = event.part if isinstance(event, PartStartEvent) else event.delta
                names = ("content", "content_delta", "args", "args_delta")
                pieces += (text for name in names if isinstance(text := getattr(piece, name, None), str))
                if monotonic() >= due:
                    due = monotonic() + SECONDS_BETWEEN_TEXTS
                    # The last word may be the beginning of a key.
                    self._note(text=redact("".join(pieces)).rstrip(_KEY_CHARACTERS)[-SHOWN_TEXT:])

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: Any,
        handler: Callable[[Any], Awaitable[Any]],
    ) -> Any:
        name, arguments = call.tool_name, call.args_as_dict()
        facts = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": name,
            "gen_ai.tool.call.id": call.tool_call_id,
        }
        content = {"gen_ai.tool.call.arguments": as_json(arguments)}
        if self.run is not None:
            self.run.note(tools=[*self.run.log.notes.get("tools", ()), name])
        try:
            with self._step(f"execute_tool {name}", facts, content):
                result = await handler(args)
                content["gen_ai.tool.call.result"] = text = masker().without_keys(as_json(result))
        except (ModelRetry, ToolRetryError, ToolFailed, ToolFailedError) as complaint:
            _cite(ToolCall(tool=name, arguments=arguments, error=redact(str(complaint))))
            raise
        except (ModelError, DefinitionError):
            raise
        except Exception as error:
            raise ModelError(f"The tool {name!r} raised {type(error).__name__}: {cause_of(error)}") from None
        kept = json.loads(text) if len(text) <= LONGEST_RESULT else text[:LONGEST_RESULT] + "…"
        _cite(ToolCall(tool=name, arguments=arguments, result=kept))
        return spelled(result) if is_array(result) else result

    def _step(self, name: str, facts: dict[str, Any], content: dict[str, Any]) -> AbstractContextManager[Any]:
        around = None if self.run is None else self.run.scratch.get("span")
        return nullcontext() if around is None else around(name, facts, content)

    def _note(self, **notes: Any) -> None:
        if self.run is not None:
            self.run.note(**notes)

    def _add(self, **amounts: float) -> None:
        """A run may ask several questions, and be attempted several times."""
        if self.run is not None:
            self.run.note(**{name: self.run.log.notes.get(name, 0) + more for name, more in amounts.items()})


def _cite(call: ToolCall) -> None:
    if (effects := current_effects.get(None)) is not None:
        effects.cite(call, "called")


def _transcript(messages: list[ModelMessage]) -> str:
    """Messages as the GenAI conventions spell them."""
    return as_json(_CONVENTIONS.messages_to_otel_messages(messages))


def _response_facts(response: ModelResponse) -> dict[str, Any]:
    counts = response.usage.opentelemetry_attributes()
    return {
        "gen_ai.response.model": response.model_name,
        "gen_ai.response.id": response.provider_response_id,
        "gen_ai.response.finish_reasons": response.finish_reason and [response.finish_reason],
        **{name: count for name, count in counts.items() if ".details." not in name},
    }


def _without_keys(part: Any) -> Any:
    if isinstance(part, TextPart):
        return replace(part, content=masker().without_keys(part.content))
    if isinstance(part, ToolCallPart) and part.args:
        spelling = part.args if isinstance(part.args, str) else as_json(part.args)
        hidden = masker().without_keys(spelling)
        return part if hidden == spelling else replace(part, args=hidden)
    return part
