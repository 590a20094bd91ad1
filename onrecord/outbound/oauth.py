"""OAuth 2 access tokens for a channel, by client credentials or by a refresh token."""

import asyncio
import re
import time
from typing import Any

import httpx2
from pydantic import Field, field_validator

from onrecord.outbound.declarations import FromEnv, Table, Value, check_url, reveal
from onrecord.outbound.notices import SendError
from onrecord.outbound.posting import REFUSALS, retry_after
from onrecord.outbound.quiet import quiet
from onrecord.outbound.tls import tls_context

_ASSUMED_LIFE = 1800.0


class OAuthTable(Table):
    token_url: str = Field(description="give the address that issues tokens")
    client_id: Value
    client_secret: FromEnv
    scope: str | None = None
    refresh_token: FromEnv | None = None
    """For a provider that has no client credentials. It must not be one that changes with use."""

    @field_validator("token_url")
    @classmethod
    def _hides_the_secret(cls, url: str) -> str:
        parsed = httpx2.URL(check_url(url))
        if parsed.scheme == "http" and parsed.host not in ("localhost", "127.0.0.1", "::1"):
            raise ValueError("must start with https://, or the client's secret would be exposed")
        return url


class Tokens:
    """Keeps one token until most of its life has passed. Each process has its own."""

    def __init__(self, table: OAuthTable, timeout: float) -> None:
        self._table, self._timeout = table, timeout
        self._token, self._until = "", 0.0
        self._fetching = asyncio.Lock()

    async def get(self) -> str:
        async with self._fetching:
            if time.monotonic() >= self._until:
                self._token, life = await self._fetch()
                self._until = time.monotonic() + life * 0.8
            return self._token

    def drop(self, token: str) -> None:
        """Call it with a token that was refused. One that has replaced it meanwhile is kept."""
        if token == self._token:
            self._until = 0

    async def _fetch(self) -> tuple[str, float]:
        response = await self._ask()
        try:
            body: dict[str, Any] = dict(response.json())
        except (ValueError, TypeError):
            body = {}
        if (status := response.status_code) >= 300:
            # Only the standard's code is repeated: a description may quote the request.
            code = str(body.get("error"))
            named = f" ({code})" if re.fullmatch(r"[a-z_]{1,40}", code) and "error" in body else ""
            advice = "; check token_url, client_id, client_secret and scope" * (status in REFUSALS)
            # Worth trying again even so, since a secret that has expired is soon replaced.
            wait = retry_after(response.headers.get("retry-after", ""))
            raise SendError(True, wait, f"the token server answered HTTP {status}{named}{advice}")
        token, life = body.get("access_token"), str(body.get("expires_in"))
        if not isinstance(token, str) or not re.fullmatch(r"[!-~]+", token):
            raise SendError(True, None, "the token server gave no access token; check token_url")
        return token, float(life) if life.isdecimal() else _ASSUMED_LIFE

    async def _ask(self) -> httpx2.Response:
        table = self._table
        form = {
            "grant_type": "refresh_token" if table.refresh_token else "client_credentials",
            "client_id": reveal(table.client_id),
            "client_secret": reveal(table.client_secret),
        }
        form |= {"scope": table.scope} if table.scope else {}
        form |= {"refresh_token": reveal(table.refresh_token)} if table.refresh_token else {}
        try:
            with quiet():
                async with (
                    asyncio.timeout(self._timeout),
                    httpx2.AsyncClient(verify=tls_context(), timeout=None) as client,
                ):
                    return await client.post(table.token_url, data=form)
        except (TimeoutError, httpx2.HTTPError) as error:
            detail = f"the token server cannot be reached ({type(error).__name__})"
            raise SendError(True, None, detail) from None
