"""Groups of tools whose schemas a model gets only when it asks for them."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from inspect import isawaitable
from typing import Any

from pydantic_ai import ModelRetry
from pydantic_ai.toolsets import AbstractToolset, CombinedToolset, FunctionToolset

from ..errors import DefinitionError
from .tools import tool_sources


@dataclass(frozen=True)
class DeferredToolGroup:
    """Tools that cost one line of the prompt until the model calls `load_tools(group_id)`.

    `loader` is a function, sync or async, that returns anything that `tools=` takes. It runs at most once
    a run. Of a server's tools, the model gets those in `tool_names`.

    >>> def rate(currency: str) -> float:
    ...     return 1.08
    >>> print(DeferredToolGroup("fx", "Currencies", "Exchange rates", ["rate"], lambda: [rate]).line)
    - fx (Currencies): Exchange rates [rate]
    """

    group_id: str
    display_name: str
    description: str
    tool_names: Sequence[str]
    loader: Callable[[], Any]

    def __post_init__(self) -> None:
        if isinstance(self.tool_names, str) or not callable(self.loader):
            raise DefinitionError(
                f"The group {self.group_id!r} takes a list of tool names, and a function that loads them."
            )

    @property
    def name(self) -> str:
        return self.display_name

    @property
    def line(self) -> str:
        """What the model knows of the group before it loads it."""
        line = f"- {self.group_id} ({self.display_name}): {self.description} [{', '.join(self.tool_names)}]"
        return " ".join(line.split())

    async def load(self) -> AbstractToolset[Any]:
        loaded = await asyncio.to_thread(self.loader)
        sources = tool_sources(await loaded if isawaitable(loaded) else loaded)
        return CombinedToolset([self._named(source.toolset()) for source in sources])

    def _named(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        if isinstance(toolset, FunctionToolset) or not self.tool_names:
            return toolset
        return toolset.filtered(lambda _, tool: tool.name in self.tool_names)


def by_id(groups: Sequence[DeferredToolGroup]) -> dict[str, DeferredToolGroup]:
    found: dict[str, DeferredToolGroup] = {}
    for group in groups:
        if found.setdefault(group.group_id, group) is not group:
            raise DefinitionError(f"Two tool groups are called {group.group_id!r}.")
    return found


class Shelf:
    """The groups on offer for one question. `loaded` is shared by all questions of a run."""

    def __init__(self, groups: Sequence[DeferredToolGroup], loaded: dict[str, asyncio.Future[Any]]) -> None:
        self._groups = by_id(groups)
        self._loaded = loaded
        self._offered: dict[str, AbstractToolset[Any]] = {}

    @property
    def catalogue(self) -> str:
        lines = [group.line for group in self._groups.values()]
        heading = "To use the tools of one of these groups, first call load_tools with its id:"
        return "\n".join([heading, *lines]) if lines else ""

    @property
    def toolsets(self) -> list[Any]:
        """pydantic-ai calls each of the functions before every request, to see what is on offer."""
        offers = [partial(self._offer, group_id) for group_id in self._groups]
        return [FunctionToolset([self.load_tools]), *offers] if offers else []

    def _offer(self, group_id: str, _: Any) -> AbstractToolset[Any] | None:
        return self._offered.get(group_id)

    async def load_tools(self, group_id: str) -> str:
        """Make the tools of a group available."""
        if group_id not in self._groups:
            raise ModelRetry(f"There is no group {group_id!r}. The groups are: {', '.join(self._groups)}.")
        group = self._groups[group_id]
        if group_id not in self._loaded or self._loaded[group_id].cancelled():
            self._loaded[group_id] = asyncio.ensure_future(group.load())
        self._offered[group_id] = await self._loaded[group_id]
        return f"The tools of {group.display_name} are now available."
