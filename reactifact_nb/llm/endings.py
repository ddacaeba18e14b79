"""Tells a whole response from one that ended early, which pydantic-ai hands over just the same."""

from __future__ import annotations

from typing import Final

from pydantic_ai.messages import ModelResponse
from pydantic_ai.models import Model
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.wrapper import WrapperModel

from .failures import ModelError

_OTHER_GOOD_ENDINGS: Final = (
    *("stop", "stop_sequence", "stop_word", "eos", "eos_token", "end", "end_turn", "complete", "completed"),
    *("tool_call", "tool_use"),
)
"""What servers call a finished answer, where pydantic-ai has no translation. Any other word is a failure."""


def require_whole(response: ModelResponse, model: Model, streamed: bool) -> None:
    answer, reason = f"answer of {model.model_name!r}", response.finish_reason
    said = (response.provider_details or {}).get("finish_reason")
    if reason == "length" or said == "model_length":
        raise ModelError(f"The {answer} was cut off. Raise max_tokens in its settings.")
    if reason == "content_filter":
        raise ModelError(f"A content filter stopped the {answer}. Reword the prompt.")
    if response.state == "suspended":  # pydantic-ai asks for the rest
        return
    is_unknown = reason is None and said is not None and str(said).lower() not in _OTHER_GOOD_ENDINGS
    if reason == "error" or is_unknown:
        raise ModelError(f"The {answer} ended early, with the reason {said or reason!r}.")
    if response.state != "complete" or (streamed and said is None and _lacks_ending(response, model)):
        raise ModelError(
            f"The {answer} ended early: the server did not say that it was finished. "
            "If it never says so in a stream, pass stream=False."
        )


def _lacks_ending(response: ModelResponse, model: Model) -> bool:
    if response.provider_url is None:  # a function or a test model, with no connection to lose
        return False
    # For OpenAI's chat protocol, pydantic-ai makes up a reason exactly when the stream gave none.
    return (response.finish_reason is not None) == _speaks_chat(model, response.provider_url)


def _speaks_chat(model: Model, url: str) -> bool:
    from pydantic_ai.models.openai import OpenAIChatModel

    if isinstance(model, WrapperModel):
        return _speaks_chat(model.wrapped, url)
    if isinstance(model, FallbackModel):
        return any(_speaks_chat(each, url) for each in model.models if each.base_url == url)
    return isinstance(model, OpenAIChatModel)
