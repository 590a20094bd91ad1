"""One JSON POST, and what its answer means for retrying. Webhooks and Slack share it."""

import asyncio
import json
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx2
from pydantic import JsonValue

from onrecord.outbound.notices import SendError
from onrecord.outbound.quiet import quiet
from onrecord.outbound.tls import tls_context

_LONGEST_WAIT = 3600.0


def encode(body: JsonValue) -> bytes:
    return json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


async def post(url: str, body: bytes, headers: Mapping[str, str], timeout: float) -> None:
    sent = httpx2.Headers({"User-Agent": "onrecord", "Content-Type": "application/json"})
    sent.update(headers)
    try:
        with quiet():
            async with (
                asyncio.timeout(timeout),
                httpx2.AsyncClient(
                    verify=tls_context(), timeout=None, follow_redirects=False
                ) as client,
                # Streamed and never read: the status is the whole answer.
                client.stream("POST", url, content=body, headers=sent) as response,
            ):
                status = response.status_code
    except TimeoutError:
        raise SendError(True, None, f"no answer within {timeout:g} seconds") from None
    except httpx2.HTTPError as error:
        raise SendError(True, None, f"the connection failed ({type(error).__name__})") from None
    detail = f"the receiver answered HTTP {status}"
    if status >= 500 or status in (408, 409, 425, 429):
        raise SendError(True, _wait(response.headers.get("retry-after", "")), detail)
    if status >= 400:
        raise SendError(False, None, f"{detail}; check the channel's url and secret")
    if status >= 300:
        raise SendError(False, None, f"{detail}; redirects are not followed, so correct url")


def _wait(header: str) -> float | None:
    if header.isdecimal():
        return min(float(header), _LONGEST_WAIT)
    try:
        seconds = (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds()
    except (TypeError, ValueError, OverflowError):
        return None
    return min(max(seconds, 0), _LONGEST_WAIT)
