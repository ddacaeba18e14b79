"""Agents that ask a language model, with Python functions and MCP servers as their tools."""

try:
    import pydantic_ai
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError(
        'Language models need an extra. Install it with: pip install "reactifact-nb[llm]"', name=missing.name
    ) from None

from .agent import LLMAgent
from .asking import LLM
from .budget import Budget
from .deferred import DeferredToolGroup
from .failures import BudgetExceeded, ModelError
from .servers import ClientCredentials, MCPServer
from .tools import ToolCall

# The banner would be recorded as what a run printed, and it sets off a version check over the network.
pydantic_ai.BANNER_ENABLED = False

__all__ = [
    "LLM",
    "Budget",
    "BudgetExceeded",
    "ClientCredentials",
    "DeferredToolGroup",
    "LLMAgent",
    "MCPServer",
    "ModelError",
    "ToolCall",
]
