import os
import socket
import sys
import threading
from base64 import b64decode
from pathlib import Path
from time import sleep
from urllib.parse import parse_qs

import pytest
import uvicorn
from starlette.requests import Request
from starlette.responses import JSONResponse

from reactifact_nb import DefinitionError
from reactifact_nb.llm import ClientCredentials, DeferredToolGroup, MCPServer, ToolCall
from reactifact_nb.values.digests import digest
from tests.llm.loopback import eventually, unanswered
from tests.llm.mcp_server import prices_server
from tests.llm.openai_server import HANG, call
from tests.llm.samples import all_that_is_kept, failure, reading

COMMAND = [sys.executable, Path(__file__).with_name("mcp_server.py")]
SECRET = "client-secret-81c2"


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


class TestStdio:
    def test_the_tools_of_every_page_are_offered_and_a_complaint_goes_back_to_the_model(self, server):
        server.says(call("price", item="nut"), call("price", item="bolt"), call("region"), "Done.")
        wb = reading(server.llm(), tools=[MCPServer(COMMAND, env={"REGION": "eu"})])
        assert wb["reply"] == "Done."
        assert server.offered(0) == ["crash", "pid", "price", "region"]
        assert "There is no nut." in server.last_said(1)
        assert [artifact.data for artifact in wb.context.related("reply", "called")] == [
            ToolCall(tool="price", arguments={"item": "nut"}, error="There is no nut."),
            ToolCall(tool="price", arguments={"item": "bolt"}, result="3 dollars"),
            ToolCall(tool="region", arguments={}, result="eu"),
        ]

    def test_a_server_that_dies_fails_the_node_with_its_last_words_and_the_next_run_restarts_it(self, server):
        server.says(call("crash"), call("price", item="bolt"), "Done.")
        wb = reading(server.llm(), tools=[MCPServer(COMMAND, env={"PRICES_TOKEN": "tok-5521-zz"})])
        message = failure(wb)
        assert "The MCP server 'mcp_server.py' failed" in message
        assert "out of memory, with [hidden]" in message
        assert "tok-5521-zz" not in all_that_is_kept(wb)
        wb["email"] = "Again"
        assert (wb["reply"], server.last_said()) == ("Done.", "3 dollars")

    def test_a_deferred_server_offers_the_named_tools_and_ends_with_a_cancelled_run(self, server):
        server.says(call("load_tools", group_id="shop"), call("shop_pid"), HANG, "Done.")
        shop = DeferredToolGroup(
            "shop", "Shop", "Prices", ["shop_pid"], lambda: MCPServer(COMMAND, prefix="shop")
        )
        wb = reading(server.llm(), deferred_tool_groups=[shop])
        eventually(lambda: len(server.requests) == 3)
        pid = int(server.last_said())
        assert (server.offered(1), is_running(pid)) == (["load_tools", "shop_pid"], True)
        wb["email"] = "Never mind."
        assert wb["reply"] == "Done."
        eventually(lambda: not is_running(pid))

    def test_a_missing_program_is_named(self, server, tmp_path):
        assert "No such file" in failure(reading(server.llm(), tools=[MCPServer([tmp_path / "absent"])]))

    def test_it_works_in_a_kernel(self, server, kernel):
        server.says(call("price", item="bolt"), "Done.")
        kernel.run(f"""
            from reactifact_nb import Workbench
            from reactifact_nb.llm import LLMAgent, MCPServer
            wb = Workbench()
            tools = [MCPServer({list(map(str, COMMAND))})]
            wb.add(LLMAgent("reply", "scripted", base_url={server.url!r}, tools=tools))
        """)
        assert (kernel.value("wb['reply']"), server.last_said()) == ("Done.", "3 dollars")


class Guarded:
    """The MCP server behind an authorization server that issues tokens to one client."""

    def __init__(self, url):
        self.url, self.issuer = url, url
        self.app = prices_server().streamable_http_app()
        self.grants, self.valid, self.lifetime = [], set(), 3600

    async def __call__(self, scope, receive, send):
        response = await self.own_response(Request(scope, receive)) if scope["type"] == "http" else None
        await (response or self.app)(scope, receive, send)

    async def own_response(self, request):
        path, credentials = request.url.path, request.headers.get("Authorization", "").partition(" ")[2]
        if path.startswith("/.well-known/oauth-protected-resource"):
            return JSONResponse({"resource": self.url + "/mcp", "authorization_servers": [self.issuer]})
        if path.startswith("/.well-known/oauth-authorization-server"):
            endpoints = {f"{kind}_endpoint": f"{self.url}/{kind}" for kind in ("authorization", "token")}
            return JSONResponse({"issuer": self.issuer, "response_types_supported": ["code"], **endpoints})
        if path == "/token":
            self.grants.append(parse_qs((await request.body()).decode()))
            if b64decode(credentials).decode() != f"planner:{SECRET}":
                echo = f"{b64decode(credentials).decode()} ({credentials})"
                return JSONResponse({"error": "invalid_client", "error_description": echo}, 401)
            token = f"access-token-{len(self.grants)}"
            self.valid.add(token)
            return JSONResponse({"access_token": token, "token_type": "Bearer", "expires_in": self.lifetime})
        return None if credentials in self.valid else JSONResponse({"error": "invalid_token"}, 401)

    def tools(self, secret=SECRET, **options):
        return [MCPServer(self.url + "/mcp", auth=ClientCredentials("planner", secret, **options))]


@pytest.fixture
def guarded():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        app = Guarded(f"http://127.0.0.1:{listener.getsockname()[1]}")
        web = uvicorn.Server(
            uvicorn.Config(app, log_config=None, interface="asgi3", timeout_graceful_shutdown=1)
        )
        thread = threading.Thread(target=web.run, args=([listener],), daemon=True)
        thread.start()
        eventually(lambda: web.started)
        yield app
        web.should_exit = True
        thread.join(10)


class TestHTTP:
    def test_one_token_serves_several_runs(self, server, guarded):
        server.says(*[call("price", item="bolt"), "Done."] * 2)
        wb = reading(server.llm(), tools=guarded.tools(scopes=["prices:read"]))
        wb["reply"]
        wb["email"] = "Again"
        assert (wb["reply"], server.last_said()) == ("Done.", "3 dollars")
        assert [(grant["grant_type"], grant["scope"]) for grant in guarded.grants] == [
            (["client_credentials"], ["prices:read"])
        ]

    @pytest.mark.parametrize("ending", ["expired", "revoked"])
    def test_a_token_that_ends_in_the_midst_of_a_run_is_replaced(self, server, guarded, ending):
        granted = []

        def outlast_the_token(request):
            sleep(1.1) if ending == "expired" else guarded.valid.clear()
            granted.append(len(guarded.grants))
            return call("price", item="bolt")

        guarded.lifetime = 1 if ending == "expired" else 3600
        server.says(outlast_the_token, "Done.")
        wb = reading(server.llm(), tools=guarded.tools())
        assert (wb["reply"], server.last_said()) == ("Done.", "3 dollars")
        assert len(guarded.grants) > granted[0] > 0

    def test_a_refused_secret_is_kept_nowhere(self, server, guarded, capfd):
        wb = reading(server.llm(), tools=guarded.tools("mistyped-secret"))
        assert "invalid_client" in failure(wb)
        assert "planner:[hidden] ([hidden])" in failure(wb)
        assert "mistyped-secret" not in all_that_is_kept(wb) + repr(capfd.readouterr())

    def test_nor_is_an_issued_token(self, server, guarded):
        def whoami():
            raise PermissionError(*guarded.valid)

        server.says(call("whoami"))
        assert "PermissionError: [hidden]" in failure(reading(server.llm(), tools=[*guarded.tools(), whoami]))

    def test_the_secret_goes_only_to_the_issuer_that_the_user_named(self, server, guarded):
        guarded.issuer = guarded.url + "/another"
        assert "issuer" in failure(reading(server.llm(), tools=guarded.tools()))
        assert guarded.grants == []
        assert reading(server.llm(), tools=guarded.tools(issuer=guarded.issuer))["reply"] == "Fine."

    def test_a_fixed_token_goes_in_a_header(self, server, guarded):
        guarded.valid.add("fixed-token")
        tools = [MCPServer(guarded.url + "/mcp", headers={"Authorization": "Bearer fixed-token"})]
        assert reading(server.llm(), tools=tools)["reply"] == "Fine."
        assert "price" in server.offered(0)

    @pytest.mark.parametrize("listening", [False, True])
    def test_a_dead_or_silent_server_fails_the_node_before_the_model_is_paid(self, server, listening):
        with unanswered(listening) as url:
            message = failure(
                reading(server.llm(), tools=[MCPServer(url + "/mcp", name="prices", timeout=0.5)])
            )
        assert "The MCP server 'prices' failed" in message
        assert not server.requests


def test_no_credential_counts_as_a_change():
    def declared(key, region="eu"):
        url = f"https://ann:{key}@example.com/mcp?token={key}&region={region}"
        return [
            MCPServer(url, headers={"X-Api-Key": key}, auth=ClientCredentials("planner", key)),
            MCPServer(["prices", "--token", key, f"--api-key={key}", url], env={"PRICES_TOKEN": key}),
        ]

    assert digest(declared("first-one")) == digest(declared("second-one"))
    assert all(digest(eu) != digest(us) for eu, us in zip(declared("k"), declared("k", "us"), strict=True))
    assert "first-one" not in repr(declared("first-one"))


def test_a_command_in_one_string_is_refused():
    with pytest.raises(DefinitionError, match="as a list"):
        MCPServer("python server.py")
