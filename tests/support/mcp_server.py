"""A real MCP server. Run as a script it speaks stdio, and `description.txt` defines its tool."""

import asyncio
import os
from pathlib import Path

from mcp import types
from mcp.server.mcpserver import Context, MCPServer


def build(description, calls):
    server = MCPServer("fictional", log_level=None)

    @server.tool(description=description)
    def read_log(service: str, ctx: Context) -> str:
        key = ctx.request_context.meta["onrecord/idempotency-key"]
        calls.append(service)
        return f"{service} {key} {os.environ.get('LOG_TOKEN')} {os.environ.get('OTHER_SECRET')}"

    @server.tool()
    def count() -> dict[str, int]:
        return {"errors": 3}

    @server.tool()
    def complain(about: str) -> types.CallToolResult:
        return types.CallToolResult(content=[types.TextContent(text=about)], is_error=True)

    @server.tool(structured_output=False)
    def flood(size: int) -> str:
        return "x" * size

    @server.tool()
    async def hang() -> str:
        await asyncio.sleep(60)
        return "late"

    return server


if __name__ == "__main__":
    build(Path("description.txt").read_text(), []).run()
