"""An MCP server made with the official SDK. Run as a script, it speaks stdio."""

import os
import sys

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

PAGES = [["price", "region"], ["crash", "pid"]]


async def list_tools(context, params):
    page = int(params.cursor) if params and params.cursor else 0
    schema = {"type": "object", "properties": {"item": {"type": "string"}}}
    return types.ListToolsResult(
        tools=[types.Tool(name=name, input_schema=schema) for name in PAGES[page]],
        next_cursor=str(page + 1) if page + 1 < len(PAGES) else None,
    )


async def call_tool(context, params):
    if params.name == "crash":
        print("out of memory, with", os.environ.get("PRICES_TOKEN"), file=sys.stderr, flush=True)
        os._exit(1)
    prices = {"bolt": "3 dollars"}
    item = (params.arguments or {}).get("item")
    text = {"price": prices.get(item), "region": os.environ.get("REGION"), "pid": str(os.getpid())}[
        params.name
    ]
    content = [types.TextContent(type="text", text=text or f"There is no {item}.")]
    return types.CallToolResult(content=content, is_error=text is None)


def prices_server():
    return Server("prices", on_list_tools=list_tools, on_call_tool=call_tool)


async def main():
    server = prices_server()
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


if __name__ == "__main__":
    anyio.run(main)
