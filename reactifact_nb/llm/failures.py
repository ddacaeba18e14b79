"""Turns what providers, servers and tools raise into one error that is safe to keep.

History holds on to a failed run's exception. The original refers to the request, and so to its key.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from pydantic import ValidationError
from pydantic_ai import exceptions as raised

from ..errors import DefinitionError, ReactifactError
from ..redaction import redact
from ..values.validation import explain

LONGEST_CAUSE: Final = 1_500

_WHAT_HAPPENED: Final = (
    (raised.ModelRateLimitError, "hit a rate limit"),
    (raised.ModelAuthenticationError, "refused the key"),
    ((raised.ModelRequestTimeout, raised.ModelTimeoutError), "timed out"),
    (raised.ModelConnectionError, "cannot be reached"),
    (raised.ToolRetriesExceeded, "kept failing to use a tool"),
    (raised.UnexpectedModelBehavior, "gave a malformed answer"),
)


class ModelError(ReactifactError):
    """A model, a tool or an MCP server failed. The message has the cause, and never a key.

    >>> issubclass(ModelError, ReactifactError)
    True
    """


class BudgetExceeded(ModelError):
    """A model was not called, because a `Budget` does not allow it.

    >>> issubclass(BudgetExceeded, ModelError)
    True
    """


def safe_to_keep(error: Exception, model: str) -> Exception:
    """A new exception with the cause of `error` in words. Raise it outside the `except` block."""
    for link in _chain(error):
        if isinstance(link, ModelError | DefinitionError):
            return type(link)(redact(str(link)))
    what = next((words for kinds, words in _WHAT_HAPPENED if isinstance(error, kinds)), "failed")
    wait = getattr(error, "retry_after", None)
    advice = f" The server asks to wait {wait:g} s." if wait else ""
    return ModelError(redact(f"The model {model!r} {what}: {cause_of(error)}{advice}"))


def cause_of(error: BaseException) -> str:
    """What an exception and those behind it say, each thing once."""
    said: list[str] = []
    for link in _chain(error):
        text = explain(link) if isinstance(link, ValidationError) else str(link).strip()
        if not isinstance(link, BaseExceptionGroup) and not any(text in earlier for earlier in said):
            said.append(text or type(link).__name__)
        if isinstance(link, raised.ModelHTTPError):
            break  # the provider's own exception repeats the body
    return redact(" ← ".join(said))[:LONGEST_CAUSE]


def _chain(error: BaseException) -> Iterator[BaseException]:
    links = [error]
    for link in links:
        yield link
        members = link.exceptions if isinstance(link, BaseExceptionGroup) else ()
        links += (behind for behind in (*members, link.__cause__) if behind and behind not in links)
