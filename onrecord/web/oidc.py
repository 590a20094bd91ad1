"""Sign-in through an OpenID Connect provider: the code flow, with state, nonce and PKCE.

One random seed in a cookie stands for an attempt. The three secrets are keyed digests of it, so
any server can finish what another began, and only in the browser that began it.
"""

import hmac
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from urllib.parse import urlsplit

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth
from joserfc.errors import JoseError

from onrecord.client.connection import person
from onrecord.errors import RefusedError, SettingsError, UnavailableError
from onrecord.settings import Settings
from onrecord.web.headers import LOOPBACK
from onrecord.web.permissions import PERMISSIONS, Person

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
        self._roles_claim = settings.oidc_roles_claim
        self._digest = digest
        self._client = OAuth().register(
            "oidc",
            client_id=settings.oidc_client_id,
            client_secret=secret.get_secret_value() if secret else None,
            server_metadata_url=f"{self._issuer}/.well-known/openid-configuration",
            client_kwargs={
                "scope": "openid profile email",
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
            raise RefusedError("The identity provider sent no ID token. Allow the scope `openid`.")
        return person_from(claims, self._roles_claim)

    async def _check_issuer(self) -> None:
        named = (await self._client.load_server_metadata()).get("issuer")
        if str(named).rstrip("/") != self._issuer:
            raise SettingsError(
                f'The identity provider calls itself "{named}": set oidc_issuer so.'
            )

    def _secret(self, name: str, seed: str) -> str:
        return self._digest(f"oidc-{name}", seed.encode())


def person_from(claims: Mapping[str, object], roles_claim: str) -> Person:
    """Approvers are matched by name, so it must be one that people cannot choose for themselves."""
    vouched = claims.get("email") if claims.get("email_verified") in (True, "true") else None
    held = claims.get(roles_claim)
    if held is None:  # A claim's name may hold dots of its own, so a path is the second guess.
        held = claims
        for step in roles_claim.split("."):
            held = held.get(step) if isinstance(held, Mapping) else None
    listed = held if isinstance(held, list) else [held]
    roles = tuple(role for role in PERMISSIONS if role in listed or f"onrecord:{role}" in listed)
    if not roles:
        raise RefusedError(
            f'Your account has no role here. Ask for its claim "{roles_claim}" to hold one of '
            f"{', '.join(PERMISSIONS)}."
        )
    return Person(name=person(str(vouched or claims["sub"])), roles=roles)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (AuthlibBaseError, JoseError) as error:
        problem = f"The identity provider's answer was not accepted ({error.error}). Begin again."
        raise RefusedError(problem) from None
    except (httpx2.HTTPError, ValueError):
        raise UnavailableError("The identity provider did not answer. Try again.") from None
