"""The access token that Temporal Cloud's UI sends to the codec endpoint, from another site.

Every customer of Temporal Cloud gets one from the same issuer, for the same audience. So a valid
token only says who is asking, and the setting `codec_roles` says whether they may.
"""

import asyncio
import time
from urllib.parse import urlsplit

import httpx2
from fastapi import HTTPException
from joserfc import jws, jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet

from onrecord.errors import RefusedError, SettingsError, UnavailableError
from onrecord.settings import Settings
from onrecord.web.headers import LOOPBACK
from onrecord.web.oidc_claims import ClaimRules, Claims
from onrecord.web.permissions import Person

KEYS_SECONDS = 600
"""How long a key that the issuer has withdrawn may still be trusted."""
RETRY_SECONDS = 30
"""Anyone can send a token that names an unknown key, and each must not cost a request."""
_ALGORITHMS = ["RS256", "PS256", "ES256"]
_LEEWAY_SECONDS = 60


class UiTokens:
    def __init__(self, settings: Settings) -> None:
        issuer = settings.codec_issuer
        self._url = settings.codec_jwks_url or f"{issuer.rstrip('/')}/.well-known/jwks.json"
        if not self._url.startswith("https://") and urlsplit(self._url).hostname not in LOOPBACK:
            raise SettingsError('"codec_issuer" and "codec_jwks_url" must be https:// addresses')
        if not settings.temporal_ui_url:
            raise SettingsError(
                '"codec_roles" needs the setting temporal_ui_url, such as https://cloud.temporal.io'
            )
        for holders in settings.codec_roles.values():
            if group := next((each for each in holders if each.startswith("group:")), None):
                raise SettingsError(
                    f'setting "codec_roles": "{group}" cannot be used, since these tokens name '
                    "no groups; write ann@example.com or @example.com"
                )
        by_address = settings.model_copy(update={"oidc_name_claim": None})
        self._rules = ClaimRules(by_address, "codec_roles")
        self._expected = jwt.JWTClaimsRegistry(
            leeway=_LEEWAY_SECONDS,
            iss={"essential": True, "value": issuer},
            aud={"essential": True, "value": settings.codec_audience},
            exp={"essential": True},
        )
        self._email_claim = settings.codec_email_claim
        self._keys: KeySet | None = None
        self._read_at = self._tried_at = float("-inf")
        self._reading = asyncio.Lock()

    async def person(self, token: str) -> Person:
        claims = await self._claims(token)
        address = claims.get(self._email_claim)
        is_disowned = claims.get("email_verified") in (False, "false")
        if not isinstance(address, str) or address.count("@") != 1 or is_disowned:
            raise HTTPException(
                403, "This token has no verified address in the claim that codec_email_claim names."
            )
        try:
            # Only the address is passed on: another account's roles and groups are not ours.
            return self._rules.person({"email": address, "email_verified": True})
        except RefusedError:
            raise HTTPException(
                403,
                "Your address needs a role in the setting codec_roles, and a team in "
                "oidc_rubrics if that is set.",
            ) from None

    async def _claims(self, token: str) -> Claims:
        try:
            keys = await self._keys_for(jws.extract_compact(token.encode()).headers().get("kid"))
            claims = jwt.decode(token, keys, _ALGORITHMS).claims
            self._expected.validate(claims)
        except (JoseError, ValueError, TypeError, AttributeError) as error:
            cause = error.error if isinstance(error, JoseError) else "malformed"
            raise HTTPException(
                401,
                f"This access token was not accepted ({cause}). Sign in to Temporal's UI again, or "
                "check the settings codec_issuer and codec_audience.",
                {"WWW-Authenticate": "Bearer"},
            ) from None
        return claims

    async def _keys_for(self, id: object) -> KeySet:
        async with self._reading:
            now = time.monotonic()
            if now - self._read_at >= KEYS_SECONDS:
                self._keys = None
            is_known = self._keys is not None and any(key.kid == id for key in self._keys.keys)
            if not is_known and now - self._tried_at >= RETRY_SECONDS:
                self._tried_at = now
                if keys := await self._read():
                    self._keys, self._read_at = keys, now
            if self._keys is None:
                raise UnavailableError(f"The keys at {self._url} could not be read. Try again.")
            return self._keys

    async def _read(self) -> KeySet | None:
        try:
            async with httpx2.AsyncClient(timeout=15) as http:
                return KeySet.import_key_set((await http.get(self._url)).raise_for_status().json())
        except (httpx2.HTTPError, JoseError, ValueError, LookupError, TypeError):
            return None
