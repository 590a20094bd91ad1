"""Every request passes here first: who is calling, from where, how often and with how much."""

import logging
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import HTTPException, Request
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from onrecord import teams
from onrecord.client.identity import authenticated
from onrecord.errors import OnrecordError
from onrecord.policy.messages import Named
from onrecord.web import failures, headers, limits, tracing
from onrecord.web.access import SAFE_METHODS, Rule, person_of
from onrecord.web.permissions import Person
from onrecord.web.site import action_of, address_of, site_of, template_of

logger = logging.getLogger("onrecord.web")

_PROBES = ("/healthz", "/readyz")

_UPLOADS = ("multipart/form-data", "message/rfc822")


class Authentication:
    def __init__(self, app: ASGIApp, rules: dict[int, list[Rule]]) -> None:
        """`rules` are by the `id` of their route."""
        self._app = app
        self._rules = rules

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope)
        if scope["path"] in _PROBES or scope["path"].startswith("/static/"):
            return await self._answer(request, receive, send)
        with tracing.request_span(request.headers):
            return await self._answer(request, receive, send)

    async def _answer(self, request: Request, receive: Receive, send: Send) -> None:
        site, scope, began, status = site_of(request), request.scope, time.perf_counter(), 0

        async def protect(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, person = message["status"], person_of(request)
                name = person.name if person else None
                await site.accesses.conclude(request, name, action_of(request), status)
                sent = MutableHeaders(scope=message)
                if scope["path"].startswith("/static/"):
                    sent.setdefault("Cache-Control", "no-cache")
                if scope["path"].startswith("/codec/"):
                    sent.update(headers.shared_with(site.ui_origin, request.headers))
                for name, value in headers.protective(secure=site.secure).items():
                    sent.setdefault(name, value)
            await send(message)

        try:
            if scope["path"] not in _PROBES and not scope["path"].startswith("/static/"):
                await self._screen(request)
            with _acting_as(person_of(request)):
                await self._app(scope, self._metered(request, receive), protect)
        except ClientDisconnect:
            status = 499
        except Exception as error:
            if not isinstance(error, HTTPException | OnrecordError):
                # Not the message, which may quote a token or someone's words.
                frames = "".join(traceback.format_tb(error.__traceback__))
                logger.error("%s in %s\n%s", type(error).__name__, template_of(request), frames)
            if not status:
                await failures.respond(request, error)(scope, receive, protect)
        finally:
            self._note(request, status, time.perf_counter() - began)

    async def _screen(self, request: Request) -> None:
        site, path = site_of(request), request.scope["path"]
        if path.startswith("/r/"):
            case = request.state.linked_case = await site.linked_case(path.split("/")[2])
            person, caller = None, case and f"case {case}"
            if case and request.method not in SAFE_METHODS:
                site.respondent_posts.spend(case)
        else:
            person = request.state.person = await site.identify(request)
            caller = f"person {person.name}" if person else None
        site.requests.spend(caller or f"address {address_of(request)}")
        if person and person.csrf is None:
            return  # No other site can make a browser send a bearer token.
        if not headers.is_our_host(request.headers, site.origin):
            raise HTTPException(421, "This server has another address: see its setting web_url.")
        # The codec endpoint is the one that another origin may call, and it checks which.
        unsafe = request.method not in SAFE_METHODS and not path.startswith("/codec/")
        if unsafe and headers.is_from_elsewhere(request.headers, site.origin):
            raise HTTPException(403, "This request came from another site, so nothing was done.")

    def _metered(self, request: Request, receive: Receive) -> Receive:
        """FastAPI reads a whole body before it runs a dependency, so access is checked here too."""
        limit, received = None, 0

        async def metered() -> Message:
            nonlocal limit, received
            if limit is None:
                limit = self._body_limit(request)
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise limits.too_large(limit)
            return message

        return metered

    def _body_limit(self, request: Request) -> int:
        rules = self._rules.get(id(request.scope.get("route")), [])
        callers = [rule.admit(request) for rule in rules]
        if not any(callers):
            limit = limits.PUBLIC_BODY_BYTES
        elif request.headers.get("content-type", "").lower().startswith(_UPLOADS):
            limit = limits.UPLOAD_BYTES
        else:
            limit = limits.BODY_BYTES
        declared = request.headers.get("content-length", "")
        if declared.isdecimal() and int(declared[:20]) > limit:
            raise limits.too_large(limit)
        return limit

    def _note(self, request: Request, status: int, seconds: float) -> None:
        """Only the route's template is told: a path or a query can hold a secret."""
        route = template_of(request)
        method = site_of(request).metrics.count(request.method, route, status, seconds)
        level = logging.DEBUG if route in (*_PROBES, "/static") and status < 500 else logging.INFO
        fields = {"method": method, "route": route, "status": status, "seconds": round(seconds, 4)}
        told = (method, route, status, seconds * 1000)
        logger.log(level, "%s %s %d %.0f ms", *told, extra={"fields": fields})
        tracing.describe(method, route, status)


@contextmanager
def _acting_as(person: Person | None) -> Iterator[None]:
    if person is None:
        yield
        return
    how: Named = "sign_in" if person.csrf else "token"
    with authenticated(person.name, how), teams.limited_to(person.rubrics):
        yield
