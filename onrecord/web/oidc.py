"""Sign-in through an OpenID Connect provider: the code flow, with state, nonce and PKCE.

One random seed in a cookie stands for an attempt. The three secrets are keyed digests of it, so
any server can finish what another began, and only in the browser that began it.
"""

import hmac
import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet

from onrecord.errors import RefusedError, SettingsError, UnavailableError
from onrecord.settings import Settings
from onrecord.web.headers import LOOPBACK
from onrecord.web.oidc_claims import ClaimRules, Claims, merged
from onrecord.web.permissions import Person

logger = logging.getLogger("onrecord.web")

CALLBACK = "/sign-in/oidc/callback"


class Provider:
    def __init__(
        self, settings: Settings, origin: str | None, digest: Callable[[str, bytes], str]
    ) -> None:
        issuer, secret = settings.oidc_issuer, settings.oidc_client_secret
        if not (issuer and settings.oidc_client_id and origin):
            raise SettingsError("OIDC needs the settings oidc_issuer, oidc_client_id and web_url.")
        if not issuer.startswith("https://") and urlsplit(issuer).hostname not in LOOPBACK:
            raise SettingsError('setting "oidc_issuer" must be an https:// address')
        self._issuer = issuer.rstrip("/")
        self._callback = origin + CALLBACK
        self._rules = ClaimRules(settings)
        scopes = dict.fromkeys(["openid", *settings.oidc_scopes.replace(",", " ").split()])
        self._digest = digest
        self._client = OAuth().register(
            "oidc",
            client_id=settings.oidc_client_id,
            client_secret=secret.get_secret_value() if secret else None,
            server_metadata_url=f"{self._issuer}/.well-known/openid-configuration",
            client_kwargs={
                "scope": " ".join(scopes),
                "code_challenge_method": "S256",
                "timeout": 15,
            },
        )

    async def begin(self, seed: str) -> str:
        """Where to send the browser."""
        with _explained():
            await self._check_issuer()
            wanted = {
                name: self._secret(name, seed) for name in ("state", "nonce", "code_verifier")
            }
            return str(
                (await self._client.create_authorization_url(self._callback, **wanted))["url"]
            )

    async def finish(self, seed: str, *, state: str, code: str) -> Person:
        if not hmac.compare_digest(state.encode(), self._secret("state", seed).encode()):
            raise RefusedError("This sign-in was begun in another browser or tab. Begin again.")
        with _explained():
            await self._check_issuer()
            token = await self._client.fetch_access_token(
                self._callback, code=code, code_verifier=self._secret("code_verifier", seed)
            )
            claims = await self._client.parse_id_token(token, self._secret("nonce", seed))
            if claims is None:
                raise RefusedError(
                    "The identity provider sent no ID token. Allow the scope `openid`."
                )
            return self._rules.person(await self._completed(claims, token))

    async def _completed(self, id_token: Claims, token: Mapping[str, Any]) -> Claims:
        """Okta leaves groups and addresses out of the ID token, and Keycloak leaves out roles."""
        rules, claims = self._rules, id_token
        metadata = await self._client.load_server_metadata()
        is_whole = rules.has_name(claims) and rules.has_roles_claim(claims)
        if not is_whole and "userinfo_endpoint" in metadata:
            try:
                # Given the ID token's claims, Authlib refuses user info about anybody else.
                about = await self._client.userinfo(token={**token, "userinfo": id_token})
                claims = merged(id_token, about)
            except httpx2.HTTPError as error:
                if not rules.has_roles_claim(claims):
                    raise
                # Entra's is on another host, which a firewall may bar. The ID token will do.
                logger.warning("OIDC user info could not be read (%s)", type(error).__name__)
        if not rules.has_roles_claim(claims):
            claims = {**claims, **rules.roles_claim_of(await self._access_claims(token, id_token))}
        return claims

    async def _access_claims(self, token: Mapping[str, Any], id_token: Claims) -> Claims:
        """Empty unless the provider signed the access token for this person and this client."""
        metadata = await self._client.load_server_metadata()
        keys = KeySet.import_key_set(await self._client.fetch_jwk_set())
        algorithms = metadata.get("id_token_signing_alg_values_supported", ["RS256"])
        ours = {"iss": id_token["iss"], "sub": id_token["sub"], "azp": self._client.client_id}
        with suppress(JoseError, ValueError):  # Most providers' access tokens are opaque.
            signed = [each for each in algorithms if each != "none"]
            claims = jwt.decode(token.get("access_token", ""), keys, signed).claims
            if all(claims.get(name) == value for name, value in ours.items()):
                return claims
        return {}

    async def _check_issuer(self) -> None:
        named = (await self._client.load_server_metadata()).get("issuer")
        if "{tenantid}" in str(named):
            raise SettingsError(f"oidc_issuer must name one Entra tenant, by its id: {named}")
        if str(named).rstrip("/") != self._issuer:
            raise SettingsError(
                f'The identity provider calls itself "{named}": set oidc_issuer so.'
            )

    def _secret(self, name: str, seed: str) -> str:
        return self._digest(f"oidc-{name}", seed.encode())


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (AuthlibBaseError, JoseError) as error:
        problem = f"The identity provider's answer was not accepted ({error.error}). Begin again."
        raise RefusedError(problem) from None
    except (httpx2.HTTPError, ValueError):
        raise UnavailableError("The identity provider did not answer. Try again.") from None
