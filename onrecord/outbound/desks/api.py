"""Calls to a helpdesk's REST API and its files, and the check of a webhook's signature."""

import asyncio
import hmac
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, Protocol

import httpx2

from onrecord.errors import UnreadableError
from onrecord.helpdesk import Conflict, HelpdeskError
from onrecord.intake import fetching, limits
from onrecord.outbound.posting import encode, retry_after
from onrecord.outbound.quiet import quiet
from onrecord.outbound.tls import tls_context

_FRESH_SECONDS = 15 * 60
_USUAL_WAIT = 60.0
# A secret or a role is soon mended, so 401 and 403 are not among them.
_FINAL = (400, 404, 405, 410, 413, 422)
_ADVICE = {
    401: "check its credentials",
    403: "its user lacks a role or a scope",
    422: "the ticket is closed, or it refuses a value",
}


class Missing(HelpdeskError):
    """HTTP 404."""


class TimedOut(HelpdeskError):
    """We or a proxy stopped waiting. The helpdesk may still be carrying out the call."""


class Credentials(Protocol):
    async def headers(self) -> dict[str, str]: ...

    def refused(self, headers: Mapping[str, str]) -> bool:
        """Whether the next headers may differ from these."""


@dataclass(frozen=True)
class Api:
    site: str
    credentials: Credentials
    timeout: float
    allow_private: bool

    async def call(self, method: str, path: str, body: Any = None, **query: str | int) -> Any:
        """Nothing is sent twice here but after a 401, which did nothing."""
        url = httpx2.URL(f"{self.site}{path}", params=query)
        for may_renew in (True, False):
            proof = await self.credentials.headers()
            sent = {**proof, "Accept": "application/json", "Content-Type": "application/json"}
            async with _client(self.timeout) as client:
                content = None if body is None else encode(body)
                response = await client.request(method, url, content=content, headers=sent)
            if not (response.status_code == 401 and self.credentials.refused(proof) and may_renew):
                break
        if response.status_code == 404 and "json" not in response.headers.get("content-type", ""):
            # A proxy says this during a deployment, and a ticket that is gone cancels its case.
            raise HelpdeskError("something other than the helpdesk answered HTTP 404; check url")
        _raise_for(response, f"{method} {path}")
        try:
            return response.json()
        except ValueError:
            raise HelpdeskError(f"the answer to {method} {path} is not JSON; check url") from None

    async def download(self, address: str, *, signed_in: bool) -> bytes:
        """A file may be on any host. Only the helpdesk's own is trusted, or given credentials."""
        home = httpx2.URL(self.site)
        try:
            url = home.join(address)
            for _ in range(limits.REDIRECTS):
                if (url.scheme, url.netloc) != (home.scheme, home.netloc):
                    return (await fetching.fetch(str(url), allow_private=self.allow_private)).data
                if isinstance(found := await self._file(url, signed_in), bytes):
                    return found
                url = found
        except (UnreadableError, httpx2.InvalidURL) as error:
            # Not what comes before the cause: a file's address is often the key to it.
            raise HelpdeskError(str(error).rpartition(": ")[2], retryable=False) from None
        raise HelpdeskError("its address redirects too often", retryable=False)

    async def _file(self, url: httpx2.URL, signed_in: bool) -> bytes | httpx2.URL:
        proof = await self.credentials.headers() if signed_in else {}
        async with (
            _client(limits.FETCH_SECONDS) as client,
            client.stream("GET", url, headers=proof) as response,
        ):
            if response.has_redirect_location:
                return url.join(response.headers["location"])
            if response.status_code == HTTPStatus.FORBIDDEN:  # As when it is taken for malware.
                raise HelpdeskError("the helpdesk withholds it", retryable=False)
            _raise_for(response, "a download")
            data = bytearray()
            async for chunk in response.aiter_bytes():
                data += chunk
                limits.check_size(len(data))
        return bytes(data)


def check_signature(given: str, expected: str, signed_at: float) -> None:
    if not hmac.compare_digest(given.encode(errors="replace"), expected.encode()):
        raise HelpdeskError("the signature is wrong; check webhook_secret")
    if not abs(time.time() - signed_at) <= _FRESH_SECONDS:
        raise HelpdeskError("the signature is more than 15 minutes from this server's clock")


def as_text(value: Any) -> str:
    """A criterion's value, for a field that holds text."""
    if isinstance(value, dict):
        return f"{value['amount']} {value['currency'] or ''}".strip()
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(value) if isinstance(value, list) else str(value)


@asynccontextmanager
async def _client(timeout: float) -> AsyncIterator[httpx2.AsyncClient]:
    headers = {"User-Agent": "onrecord"}
    try:
        with quiet():
            async with (
                asyncio.timeout(timeout),
                httpx2.AsyncClient(verify=tls_context(), timeout=None, headers=headers) as client,
            ):
                yield client
    except TimeoutError:
        raise TimedOut(f"no answer within {timeout:g} seconds") from None
    except httpx2.HTTPError as error:
        raise HelpdeskError(f"the connection failed ({type(error).__name__}); check url") from None


def _raise_for(response: httpx2.Response, call: str) -> None:
    if (status := response.status_code) < 300:
        return
    advice = "redirects are not followed, so correct url" if status < 400 else _ADVICE.get(status)
    wait = retry_after(response.headers.get("retry-after", ""))
    if status == HTTPStatus.TOO_MANY_REQUESTS and wait is None:
        wait = _USUAL_WAIT
    kind = {404: Missing, 409: Conflict, 504: TimedOut}.get(status, HelpdeskError)
    detail = f"the helpdesk answered {call} with HTTP {status}" + (f"; {advice}" if advice else "")
    raise kind(detail, retryable=status not in _FINAL, retry_after=wait)
