"""Finds the pydantic-ai model that a user means, and says what about it can change an answer."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

from pydantic import SecretStr
from pydantic_ai.models import Model

from ..errors import DefinitionError
from ..redaction import conceal_within, public_part, public_url, revealed

_WAITING_SETTINGS = ("timeout", "request_timeout", "first_event_timeout", "max_retries")


def chosen_model(model: Model | str, base_url: str | None, api_key: str | SecretStr | None) -> Model | str:
    """A name such as `"openai:gpt-5"` stays a name, so that its key is looked up when it is asked."""
    if not isinstance(model, Model | str):
        raise DefinitionError(f"A model is a name or a pydantic-ai Model, not a {type(model).__name__}.")
    if base_url is None and api_key is None:
        return model
    if base_url is None or not isinstance(model, str):
        raise DefinitionError(
            "For an OpenAI-compatible server, give the model's name and base_url=. Other providers take "
            "their key from the environment, or from the provider of a pydantic-ai Model."
        )
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    # Without a key of its own, the provider would send OPENAI_API_KEY to this other server.
    return OpenAIChatModel(model, provider=OpenAIProvider(base_url, revealed(api_key) or "none"))


def identity(model: Any) -> Any:
    """What tells a model from another, alike in every process. The keys that it meets are concealed."""
    if isinstance(model, list):
        return [identity(each) for each in model]
    if not isinstance(model, Model):
        return model
    conceal_within(model.provider)
    # Such as the function of a FunctionModel, and the models inside a wrapper.
    given: list[str] = (
        [f.name for f in fields(model) if f.init and f.name[0] != "_"] if is_dataclass(model) else []
    )
    return (
        type(model),
        model.model_name,
        public_url(model.base_url or ""),
        answer_settings(model.settings or {}),
        {name: identity(getattr(model, name, None)) for name in given},
    )


def answer_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that can change an answer."""
    extras = {name: public_part(settings.get(name) or {}) for name in ("extra_headers", "extra_body")}
    return {
        name: value for name, value in sorted({**settings, **extras}.items()) if name not in _WAITING_SETTINGS
    }


def can_stream(model: Model) -> bool:
    overridden = type(model).request_stream is not Model.request_stream
    return overridden and getattr(model, "stream_function", True) is not None
