"""How users name an MCP server. Nothing connects until a model is asked."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import SecretStr
from pydantic_ai.toolsets import AbstractToolset

from ..errors import DefinitionError
from ..redaction import conceal, is_secret, public_part, public_url, revealed
from .tools import ToolSource
from .unhashed import unhashed


@dataclass(init=False)
class ClientCredentials:
    """An OAuth client that gets its tokens by the `client_credentials` grant, and renews them.

    The secret goes to `issuer` alone. By default, that is the MCP server's own origin.

    >>> ClientCredentials("planner", "c-7731-ef", issuer="https://login.example.com")
    ClientCredentials(client_id='planner', issuer='https://login.example.com', scopes=[])
    """

    client_id: str
    issuer: str | None
    scopes: list[str]

    def __init__(
        self,
        client_id: str,
        client_secret: str | SecretStr,
        *,
        issuer: str | None = None,
        scopes: Sequence[str] = (),
        method: Literal["client_secret_basic", "client_secret_post"] = "client_secret_basic",
    ) -> None:
        conceal(client_secret)
        self.client_id, self.issuer, self.method = client_id, issuer, method
        self.scopes = scopes.split() if isinstance(scopes, str) else list(scopes)
        self.secret: Callable[[], str] = unhashed(revealed(client_secret))


class MCPServer(ToolSource):
    """The tools of an MCP server: an address for streamable HTTP, or a command line for stdio.

    `prefix` goes before each tool's name. `timeout` is the seconds that the server has for each request.

    >>> MCPServer(["python", "prices.py"], env={"REGION": "eu"}).name
    'prices.py'
    >>> MCPServer("https://tools.example.com/mcp", auth=ClientCredentials("planner", "c-7731-ef")).name
    'tools.example.com'
    """

    def __init__(
        self,
        server: str | Sequence[str | os.PathLike[str]],
        *,
        name: str | None = None,
        env: Mapping[str, str | SecretStr] | None = None,
        headers: Mapping[str, str | SecretStr] | None = None,
        auth: ClientCredentials | None = None,
        prefix: str | None = None,
        timeout: float = 60,
    ) -> None:
        given = dict(env or headers or {})
        if isinstance(server, str):
            if urlsplit(server).scheme not in ("http", "https") or env:
                raise DefinitionError(
                    'An MCP server is an http(s) address, or a command as a list: ["python", "server.py"]. '
                    "Only a command takes env=."
                )
            target: str | list[str] = server
            place = [public_url(server)]
            name = name or urlsplit(place[0]).netloc
        else:
            if not server or headers or auth:
                raise DefinitionError("An MCP command needs a program, and takes no headers= or auth=.")
            target = [os.fspath(part) for part in server]
            place = _public_command(target)
            name = name or Path(next((part for part in place[1:] if part[:1] != "-"), place[0])).name

        @cache
        def toolset() -> AbstractToolset[Any]:
            from .connection import connection

            plain = {key: revealed(value) for key, value in given.items()}
            connected = connection(self.name, target, plain, auth, timeout)
            return connected.prefixed(prefix) if prefix else connected

        meaning = (place, public_part(given), auth and (auth.client_id, auth.scopes), prefix)
        super().__init__(name, "MCP server", meaning, toolset)


def _public_command(command: list[str]) -> list[str]:
    """A command line without the values of options such as `--token X` and `--api-key=X`."""
    public = []
    for before, part in pairwise(["", *command]):
        option, _, value = part.partition("=")
        if before[:1] == "-" and "=" not in before and is_secret(before) and part[:1] != "-":
            conceal(part)
        elif "://" in part:
            public.append(public_url(part))
        elif not value or public_part({option: value}):
            public.append(part)
    return public
