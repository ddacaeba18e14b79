"""Talks to an MCP server through the official SDK. Runs that overlap share one connection."""

from __future__ import annotations

import logging
import os
import tempfile
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any, Final, Literal, Protocol, Self
from urllib.parse import quote, urlsplit

from fastmcp.client.auth.client_credentials import ClientCredentialsOAuthProvider
from fastmcp.client.transports import StdioTransport, StreamableHttpTransport
from fastmcp.exceptions import ToolError
from mcp import MCPError
from mcp.shared.auth import OAuthToken
from mcp.types import INVALID_PARAMS
from pydantic_ai import ModelRetry, RunContext
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.toolsets import ToolsetTool, WrapperToolset

from ..redaction import conceal, public_url, redact
from .failures import ModelError, cause_of

LOG_TAIL: Final = 600

# With no handler, Python prints the SDK's tracebacks, which quote the token endpoint's replies.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class OAuthClient(Protocol):
    client_id: str
    secret: Callable[[], str]
    issuer: str | None
    scopes: list[str]
    method: Literal["client_secret_basic", "client_secret_post"]


def connection(
    name: str, target: str | list[str], given: dict[str, str], auth: OAuthClient | None, timeout: float
) -> Connection:
    """`given` is the headers for an address, and the environment for a command."""
    log = None
    transport: StdioTransport | StreamableHttpTransport
    if isinstance(target, str):
        transport = StreamableHttpTransport(
            target, headers=given, auth=_provider(target, auth) if auth else None
        )
    else:
        # A kernel's stderr is no file that a child could inherit.
        log = tempfile.TemporaryFile("a+", errors="replace")  # noqa: SIM115
        transport = StdioTransport(target[0], target[1:], given, keep_alive=False, log_file=log)
    # By default a lost connection is reported to the model, which then answers without the tool.
    toolset = MCPToolset[Any](
        transport, id=name, tool_error_behavior="error", init_timeout=timeout, read_timeout=timeout
    )
    return Connection(toolset, name, log)


@dataclass
class Connection(WrapperToolset[Any]):
    """Names the server in its failures. A tool's own complaint goes back to the model."""

    name: str
    log: IO[str] | None

    async def __aenter__(self) -> Self:
        with self._named_failure():
            return await super().__aenter__()

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        with self._named_failure():
            return await super().get_tools(ctx)

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        with self._named_failure():
            try:
                return await super().call_tool(name, tool_args, ctx, tool)
            except (ToolError, MCPError) as error:
                if isinstance(error, MCPError) and error.code != INVALID_PARAMS:
                    raise
                raise ModelRetry(redact(str(error))) from None

    @contextmanager
    def _named_failure(self) -> Iterator[None]:
        try:
            yield
        except ModelRetry:
            raise
        except Exception as error:
            raise ModelError(
                f"The MCP server {self.name!r} failed: {cause_of(error)}{self._last_words()}"
            ) from None

    def _last_words(self) -> str:
        if self.log is None:
            return ""
        # Read wider than is shown, so that the cut splits no key before it is hidden.
        self.log.seek(max(0, self.log.seek(0, os.SEEK_END) - 20 * LOG_TAIL))
        tail = redact(self.log.read())[-LOG_TAIL:].strip()
        self.log.truncate(0)
        return tail and f"\nIt wrote: {tail}"


class _ConcealingProvider(ClientCredentialsOAuthProvider):
    async def _store_tokens(self, tokens: OAuthToken) -> None:
        conceal(tokens.access_token)
        conceal(tokens.refresh_token)
        await super()._store_tokens(tokens)


def _provider(url: str, auth: OAuthClient) -> ClientCredentialsOAuthProvider:
    secret, address = auth.secret(), urlsplit(public_url(url))
    conceal(b64encode(f"{quote(auth.client_id, safe='')}:{quote(secret, safe='')}".encode()).decode())
    return _ConcealingProvider(
        url,
        client_id=auth.client_id,
        client_secret=secret,
        scopes=auth.scopes or None,
        token_endpoint_auth_method=auth.method,
        issuer=auth.issuer or f"{address.scheme}://{address.netloc}",
    )
