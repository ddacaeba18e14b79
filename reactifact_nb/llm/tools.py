"""What a model can call, in a form whose digest is the same in every process."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from pydantic import BaseModel
from pydantic_ai import Tool
from pydantic_ai.toolsets import AbstractToolset, FunctionToolset

from ..errors import DefinitionError
from ..redaction import conceal_within
from .unhashed import unhashed


class ToolCall(BaseModel):
    """One use of a tool. It is an artifact, to which the answer is linked as `called`.

    >>> ToolCall(tool="rate", arguments={"currency": "EUR"}, result=1.08).result
    1.08
    """

    tool: str
    arguments: dict[str, Any]
    result: Any = None
    error: str | None = None
    """What the model was told instead of a result."""


@dataclass(eq=False)
class ToolSource:
    """One tool, or a server's worth."""

    name: str
    description: str
    meaning: Any = field(repr=False)
    """All else about it that can change an answer."""
    toolset: Callable[[], AbstractToolset[Any]] = field(repr=False)


def tool_sources(tools: Any) -> tuple[ToolSource, ...]:
    return tuple(
        map(_source, tools if isinstance(tools, Iterable) and not isinstance(tools, str) else [tools])
    )


def _source(tool: Any) -> ToolSource:
    if isinstance(tool, ToolSource):
        return tool
    if isinstance(tool, AbstractToolset):
        conceal_within(tool)
        # Its inside is unknown, so it counts as new each time that it is declared.
        return ToolSource(tool.id or type(tool).__name__, "", uuid4(), unhashed(tool))
    if not isinstance(tool, Tool):
        if not getattr(tool, "__name__", "").isidentifier() or not callable(tool):
            raise DefinitionError(
                f"A tool is a named function, an MCPServer, or a pydantic-ai Tool or toolset, not {tool!r}."
            )
        tool = Tool(tool)
    meaning = (tool.function, tool.function_schema.json_schema, tool.prepare)
    return ToolSource(tool.name, tool.description or "", meaning, unhashed(FunctionToolset([tool])))
