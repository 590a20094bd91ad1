"""What one server holds. All that must be the same on every server is in the catalog or derived."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta
from urllib.parse import urlsplit

from fastapi import Request

from onrecord.assessors.models import check_model
from onrecord.assessors.providers import CUSTOM, PROVIDERS
from onrecord.client import Client
from onrecord.errors import (
    InputError,
    PendingError,
    SettingsError,
    UnavailableError,
    UnconfirmedError,
)
from onrecord.policy.views import Case
from onrecord.web.access_logging import AccessLogger
from onrecord.web.cookies import Cookie
from onrecord.web.headers import origin_of
from onrecord.web.limits import FAILED_SIGN_INS_PER_MINUTE, RESPONDENT_POSTS_PER_MINUTE, Allowance
from onrecord.web.metrics import Metrics
from onrecord.web.oidc import Provider
from onrecord.web.permissions import Person
from onrecord.web.ui_tokens import UiTokens
from onrecord.workers.readiness import Readiness

SESSION_LIFE = timedelta(hours=12)
ACTION_SECONDS = 10
"""How long a request waits for a worker before a staff action is left pending."""
_POLL_SECONDS = 0.5
_MODEL = re.compile(rf"local|({'|'.join([*PROVIDERS, CUSTOM])}):[!-~]{{1,200}}")


class Site:
    def __init__(self, client: Client) -> None:
        settings = client.settings
        self.client = client
        self.services = inner = client.services
        self.catalog, self.records, self.lineage = inner.catalog, inner.records, inner.lineage
        self.origin = _public_origin(settings.web_url)
        self.secure = (self.origin or "").startswith("https:")
        ui = settings.temporal_ui_url
        self.ui_origin = origin_of(ui, "temporal_ui_url") if ui else None
        digest = self.records.keyed_digest
        self.session = Cookie("session", digest, self.secure, SESSION_LIFE)
        self.attempt = Cookie("sign-in", digest, self.secure, timedelta(minutes=15))
        self.banner = Cookie("banner", digest, self.secure, timedelta(minutes=1))
        self.oidc = Provider(settings, self.origin, digest) if settings.oidc_issuer else None
        self.ui_tokens = UiTokens(settings) if settings.codec_roles else None
        self.requests = Allowance(settings.web_requests_per_minute, "requests")
        self.failed_sign_ins = Allowance(FAILED_SIGN_INS_PER_MINUTE, "failed sign-ins")
        self.respondent_posts = Allowance(RESPONDENT_POSTS_PER_MINUTE, "messages")
        self.metrics = Metrics()
        self.closing = asyncio.Event()
        self.readiness = Readiness(settings, self.catalog, inner.connection.temporal)
        self.accesses = AccessLogger(self.catalog.access_log)

    async def identify(self, request: Request) -> Person | None:
        """A request with a bearer token stands or falls by it, whatever cookie it has."""
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            is_jwt = secret.count(".") == 2  # Our own tokens have no dots.
            if is_jwt and self.ui_tokens and request.scope["path"] == "/codec/decode":
                return await self.ui_tokens.person(secret.strip())
            found = await asyncio.to_thread(self.catalog.tokens.authenticate, secret.strip())
            return (
                Person(name=found.name, roles=found.roles, rubrics=found.rubrics) if found else None
            )
        session = self.session.read(request)
        if session and (found := await asyncio.to_thread(self.catalog.tokens.session, session)):
            csrf = self.records.keyed_digest("csrf", session.encode())
            return Person(name=found.name, roles=found.roles, rubrics=found.rubrics, csrf=csrf)
        return None

    async def linked_case(self, secret: str) -> str | None:
        link = await asyncio.to_thread(self.catalog.tokens.link, secret)
        return link.case if link else None

    async def log_access(
        self, request: Request, person: Person, case: str | None, *, always: bool = False
    ) -> None:
        """Call it before answering: what cannot be logged is not shown."""
        await self.accesses.enter(request, person.name, action_of(request), case, always=always)

    def model(self, name: str | None) -> str | None:
        if name is not None and not _MODEL.fullmatch(name):
            raise InputError(
                "a request's model is local, openai:NAME or anthropic:NAME, another provider's, or "
                "custom:NAME. For local:PATH, make it the deployment's own model."
            )
        if name and name.startswith(f"{CUSTOM}:"):
            check_model(name, self.client.settings, credentials=False)
        return name

    async def settle(self, case: str, seconds: float, after: str | None = None) -> Case:
        """The case once it has dealt with every message, and its `head` is no longer `after`.

        Returns it as it is when the time is up, or when the server begins to shut down.
        """
        if seconds > 0 and (settled := await self._within(seconds, self._changed(case, after))):
            return settled
        return await self.client.show(case)

    async def settled(self, case: Case, seconds: float) -> Case:
        """Like `settle`, for a case that has just acknowledged a message."""
        if seconds <= 0:
            return case
        with suppress(UnavailableError):  # An error now would look like a refusal of the message.
            return await self.settle(case.case, seconds)
        return case

    async def sent(self, send: Callable[[bool], Awaitable[Case]], seconds: float) -> Case:
        """Sends a message, and waits up to `seconds` for its turn. `send` is told whether to wait.

        It must give the message the same id each time: when the time is up it is called again,
        which counts once and makes sure that the message was acknowledged.
        """
        if seconds <= 0:
            return await send(False)
        with suppress(PendingError):
            if turn := await self._within(seconds, send(True)):
                return turn
        try:
            return await send(False)
        except UnconfirmedError:
            raise
        except UnavailableError as error:
            raise UnconfirmedError(
                f"{error} The message may have reached the case. Sending it again with the same "
                "message id counts once."
            ) from None

    async def _within(self, seconds: float, work: Awaitable[Case]) -> Case | None:
        """`None` when the time is up, or when the server begins to shut down."""
        working, closing = asyncio.ensure_future(work), asyncio.create_task(self.closing.wait())
        try:
            await asyncio.wait([working, closing], timeout=seconds, return_when="FIRST_COMPLETED")
            return working.result() if working.done() else None
        finally:
            working.cancel()
            closing.cancel()

    async def _changed(self, case: str, after: str | None) -> Case:
        while after is not None and (await self.client.show(case)).head == after:
            await asyncio.sleep(_POLL_SECONDS)
        return await self.client.wait(case)


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


def template_of(request: Request) -> str:
    """The route as it was declared, with nothing in it that the caller wrote."""
    if request.scope["path"].startswith("/static/"):
        return "/static"
    templates: dict[int, str] = request.app.state.templates
    return templates.get(id(request.scope.get("route")), "unmatched")


def action_of(request: Request) -> str:
    return f"{request.method} {template_of(request)}"


def address_of(request: Request) -> str:
    return request.client.host if request.client else "unknown"


def _public_origin(url: str | None) -> str | None:
    if url is None:
        return None
    origin = origin_of(url, "web_url")
    if urlsplit(url).path.strip("/"):
        raise SettingsError('setting "web_url" cannot have a path; give the server a host name')
    return origin
