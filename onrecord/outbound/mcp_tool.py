"""A tool on an MCP server. Importing this module loads the SDK, which is slow."""

import base64
import json
import subprocess
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Generic, TextIO, TypeVar, cast

import anyio
import httpx2
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from pydantic import JsonValue

from onrecord.outbound.calls import ToolError, ToolOutput
from onrecord.outbound.declarations import reveal_all
from onrecord.outbound.http_tool import check_status
from onrecord.outbound.quiet import quiet
from onrecord.outbound.tls import tls_context
from onrecord.outbound.toolset import McpTable

KEY_IN_META = "onrecord/idempotency-key"
_LISTING_BYTES = 8_000_000

_T = TypeVar("_T")


async def list_definitions(tool: McpTable, folder: Path) -> dict[str, bytes]:
    """What the tool's server now says of each of its tools."""
    return await _Visit[dict[str, bytes]](tool, folder).run(_definitions)


async def call_mcp(
    tool: McpTable,
    folder: Path,
    name: str,
    arguments: dict[str, JsonValue],
    *,
    fingerprint: str,
    key: str,
) -> ToolOutput:
    visit = _Visit[ToolOutput](tool, folder)

    async def check_and_call(client: Client) -> ToolOutput:
        # One connection for both, so the process that was checked is the one that is called.
        definition = (await _definitions(client)).get(name)
        if definition is None:
            raise ToolError("missing", False, "its server no longer lists it")
        tool.confirm(fingerprint, definition)
        visit.called = True
        # Not `client.call_tool`, which calls again by itself when the schema has moved.
        meta = cast(types.RequestParamsMeta, {KEY_IN_META: key})
        return _output(await client.session.call_tool(name, arguments, meta=meta))

    return await visit.run(check_and_call)


class _Visit(Generic[_T]):
    """One connection. It notes what happens, since the SDK blurs causes into exception groups."""

    def __init__(self, tool: McpTable, folder: Path) -> None:
        self._tool = tool
        self._folder = folder
        self._status = 200
        self._overflowed = False
        self.called = False

    async def run(self, work: Callable[[Client], Awaitable[_T]]) -> _T:
        results: list[_T] = []
        failure: BaseException = TimeoutError()
        try:
            # anyio's deadline, because asyncio's would cut through the SDK's shielded shutdown
            # and leave the server's process running.
            with quiet(), anyio.move_on_after(self._tool.timeout) as self._scope:
                async with AsyncExitStack() as stack:
                    client = await self._connect(stack)
                    try:
                        results.append(await work(client))
                    except Exception as error:
                        failure = error
        except Exception as error:
            if not isinstance(failure, ToolError):
                failure = error
        if results:  # A failure to say goodbye must not discard a result.
            return results[0]
        raise self._explain(failure) from None

    async def _connect(self, stack: AsyncExitStack) -> Client:
        tool = self._tool
        if tool.url:
            http = httpx2.AsyncClient(
                headers={**reveal_all(tool.headers), "Accept-Encoding": "identity"},
                timeout=None,
                max_redirects=0,
                verify=tls_context(),
                event_hooks={"response": [self._watch]},
            )
            await stack.enter_async_context(http)
            transport = streamable_http_client(tool.url, http_client=http, max_sse_event_size=None)
        else:
            server = StdioServerParameters(
                command=tool.command[0],
                args=list(tool.command[1:]),
                env=reveal_all(tool.env),
                cwd=self._folder if self._folder.is_dir() else None,
            )
            # Servers print arguments and tracebacks, which do not belong in the worker's log.
            transport = stdio_client(server, errlog=cast(TextIO, subprocess.DEVNULL))
        return await stack.enter_async_context(Client(transport, cache=None))

    async def _watch(self, response: httpx2.Response) -> None:
        # Once the tool is called, a refused side message must not read as "it did not act".
        request = response.request
        if request.method == "POST" and (not self.called or b'"tools/call"' in request.content):
            self._status = response.status_code
        # A result travels escaped, and often twice: as text and as structured content.
        limit = _LISTING_BYTES + 8 * self._tool.max_bytes
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _Capped(response.stream, limit, self._overflow)

    def _overflow(self) -> None:
        self._overflowed = True
        self._scope.cancel()

    def _explain(self, error: BaseException) -> ToolError:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, ToolError):
            return error
        code = error.code if isinstance(error, MCPError) else None
        cause = type(error).__name__ if code is None else f"MCP error {code}"
        if self._status >= 300:
            cause = f"HTTP {self._status}"
        if 300 <= self._status < 500:
            try:
                check_status(self._tool, self._status)
            except ToolError as refusal:
                return refusal
        if not self.called:
            return ToolError("unreachable", True, f"its server did not list its tools ({cause})")
        if self._overflowed:
            return self._tool.too_large()
        if isinstance(error, TimeoutError):
            return self._tool.timed_out()
        if code in (types.INVALID_PARAMS, types.INVALID_REQUEST, types.METHOD_NOT_FOUND):
            return ToolError("refused", False, f"its server refused the call ({cause})")
        return self._tool.outcome_unknown("failed", f"the call broke off ({cause})")


class _Capped(httpx2.AsyncByteStream):
    def __init__(
        self, stream: httpx2.AsyncByteStream, limit: int, overflow: Callable[[], None]
    ) -> None:
        self._stream, self._left, self._overflow = stream, limit, overflow

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._stream:
            self._left -= len(chunk)
            if self._left < 0:
                self._overflow()
                await anyio.sleep_forever()
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


async def _definitions(client: Client) -> dict[str, bytes]:
    definitions = {}
    cursor = None
    while True:
        page = await client.list_tools(cursor=cursor)
        for tool in page.tools:
            parts = [tool.name, tool.description, tool.input_schema]
            # Not RFC 8785, which refuses the 64-bit bounds that schemas often carry.
            definitions[tool.name] = json.dumps(parts, sort_keys=True).encode()
        if not (cursor := page.next_cursor):
            return definitions


def _output(result: types.CallToolResult) -> ToolOutput:
    if result.is_error:
        raise ToolError("failed", False, "it reported an error; see its server's own log")
    structured = result.structured_content
    # Servers wrap a plain value as {"result": value}; its text is then the better evidence.
    wrapped = isinstance(structured, dict) and structured.keys() == {"result"}
    if structured is not None and not (wrapped and result.content):
        text = json.dumps(structured, ensure_ascii=False, indent=2)
        return ToolOutput(data=text.encode(errors="replace"), media_type="application/json")
    match result.content:
        case [types.EmbeddedResource(resource=types.BlobResourceContents() as file)]:
            media_type = file.mime_type or "application/octet-stream"
            return ToolOutput(data=base64.b64decode(file.blob), media_type=media_type)
    text = "\n\n".join(map(_text, result.content))
    return ToolOutput(data=text.encode(errors="replace"), media_type="text/plain")


def _text(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent():
            return block.text
        case types.EmbeddedResource(resource=types.TextResourceContents() as resource):
            return resource.text
        case types.ResourceLink():
            return f"[link, not followed: {block.uri}]"
    return f"[{block.type} left out]"
