"""What an orchestrator asks a worker. The event loop answers, so a stuck one fails the probe."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from http import HTTPStatus

_PATIENCE_SECONDS = 5


async def serve_health(
    host: str, port: int, ready: Callable[[], Awaitable[bool]]
) -> asyncio.Server:
    """Serves /healthz and /readyz until the server is closed."""

    async def status_of(request: bytes) -> HTTPStatus:
        match request.split(maxsplit=2)[:2]:
            case [b"GET", b"/healthz"]:
                return HTTPStatus.OK
            case [b"GET", b"/readyz"]:
                return HTTPStatus.OK if await ready() else HTTPStatus.SERVICE_UNAVAILABLE
        return HTTPStatus.NOT_FOUND

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(EOFError, OSError, asyncio.LimitOverrunError):
            request = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), _PATIENCE_SECONDS)
            writer.write(_response(await status_of(request)))

    return await asyncio.start_server(answer, host, port)


def _response(status: HTTPStatus) -> bytes:
    body = json.dumps({"status": status.phrase.lower().removeprefix("service ")})
    return (
        f"HTTP/1.1 {status.value} {status.phrase}\r\nContent-Type: application/json\r\n"
        f"Content-Length: {len(body)}\r\nConnection: close\r\n\r\n{body}"
    ).encode()
