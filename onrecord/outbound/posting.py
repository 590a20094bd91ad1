"""One JSON POST, and what its answer means for retrying. Webhooks and Slack share it."""

import asyncio
import json
from collections.abc import Container, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus

import httpx2
from pydantic import JsonValue

from onrecord.outbound.notices import SendError
from onrecord.outbound.quiet import quiet
from onrecord.outbound.tls import tls_context

REFUSALS = frozenset(range(300, 500)) - {408, 409, 425, 429}
"""Statuses that blame the request, and not the moment."""
_LONGEST_WAIT = 3600.0


def encode(body: JsonValue) -> bytes:
    return json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


async def post(
    url: str, body: bytes, headers: Mapping[str, str], timeout: float, *, final: Container[int]
) -> None:
    """`final` are the statuses after which this notice is not worth sending again."""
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
    if status >= 300:
        wait = retry_after(response.headers.get("retry-after", ""))
        detail = f"the receiver answered HTTP {status}{_advice(status)}"
        raise SendError(status not in final, wait, detail)


def _advice(status: int) -> str:
    if status < 400:
        return "; redirects are not followed, so correct url"
    if status == HTTPStatus.GONE:
        return "; it wants no more notices, so disable the channel or correct url"
    return "; check the channel's url and secret" if status in REFUSALS else ""


def retry_after(header: str) -> float | None:
    if header.isdecimal():
        return min(float(header), _LONGEST_WAIT)
    try:
        seconds = (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds()
    except (TypeError, ValueError, OverflowError):
        return None
    return min(max(seconds, 0), _LONGEST_WAIT)
