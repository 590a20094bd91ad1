"""Asks an RFC 3161 authority for a time stamp."""

import asyncio

import httpx2

from onrecord.outbound.notices import SendError
from onrecord.outbound.quiet import quiet
from onrecord.outbound.tls import tls_context

TIMEOUT_SECONDS = 10
_HEADERS = {"User-Agent": "onrecord", "Content-Type": "application/timestamp-query"}


async def ask_authority(url: str, request: bytes, *, limit: int) -> bytes:
    """The reply, not yet checked. No error quotes the URL, which may hold a password."""
    reply = b""
    try:
        with quiet():
            async with (
                asyncio.timeout(TIMEOUT_SECONDS),
                httpx2.AsyncClient(verify=tls_context(), timeout=None) as client,
                client.stream("POST", url, content=request, headers=_HEADERS) as response,
            ):
                if response.status_code != 200:
                    raise SendError(True, None, f"it answered HTTP {response.status_code}")
                async for chunk in response.aiter_bytes():
                    if len(reply := reply + chunk) > limit:
                        raise SendError(True, None, "its reply is too large to be a stamp")
    except TimeoutError:
        raise SendError(True, None, f"no answer within {TIMEOUT_SECONDS} seconds") from None
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise SendError(True, None, f"the connection failed ({type(error).__name__})") from None
    return reply
