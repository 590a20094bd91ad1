"""The three ways a browser gets a session, and the way it ends one."""

import asyncio
import re
import secrets
from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from onrecord.catalog.tokens import Identity
from onrecord.errors import RefusedError
from onrecord.web import pages
from onrecord.web.access import TheSite, public, requires
from onrecord.web.oidc import CALLBACK, Provider
from onrecord.web.site import Site, address_of

HOME = "/cases"
_OWN_PATH = re.compile(r"/(?!/)[!-\[\]-~]{0,1500}")  # Browsers read a backslash as a slash.
_OUR_FAULTS = {
    "invalid_scope": "Ask for the setting oidc_scopes to be checked.",
    "unauthorized_client": "Ask for this server's registration to allow the code flow.",
}

router = APIRouter()
Field = Annotated[str, Form()]


@router.get("/", dependencies=[public])
async def home() -> Response:
    return RedirectResponse(HOME, 303)


@router.get("/sign-in", dependencies=[public])
async def ask_for_token(request: Request, site: TheSite, next: str = HOME) -> Response:
    return _page(request, site, next)


@router.post("/sign-in", dependencies=[public])
async def sign_in(
    request: Request, site: TheSite, token: Field = "", next: Field = HOME
) -> Response:
    problem = "That token is incomplete, has expired or was revoked."
    return await _try(request, site, site.catalog.tokens.authenticate, token, next, problem)


@router.get("/sign-in/link/{token}", dependencies=[public])
async def offer_link(request: Request, site: TheSite, next: str = HOME) -> Response:
    """Spends nothing: mail scanners and link previews get here before the person does."""
    return _page(request, site, next, link=True)


@router.post("/sign-in/link/{token}", dependencies=[public])
async def redeem_link(request: Request, site: TheSite, token: str, next: Field = "") -> Response:
    next = next or request.query_params.get("next", HOME)
    problem = "That link was used already, or has expired. `onrecord sign-in` prints a new one."
    return await _try(request, site, site.catalog.tokens.redeem_sign_in, token, next, problem)


@router.get("/sign-in/oidc", dependencies=[public])
async def begin_oidc(site: TheSite, next: str = HOME) -> Response:
    seed = f"{secrets.token_urlsafe(32)}.{_own(next).encode().hex()}"
    response = RedirectResponse(await _provider(site).begin(seed), 303)
    site.attempt.set(response, seed)
    return response


@router.get(CALLBACK, dependencies=[public])
async def finish_oidc(
    request: Request, site: TheSite, state: str = "", code: str = "", error: str = ""
) -> Response:
    provider, seed = _provider(site), site.attempt.read(request)
    site.failed_sign_ins.check(address_of(request))
    try:
        if seed and error in _OUR_FAULTS:
            raise RefusedError(f"The identity provider answered {error}. {_OUR_FAULTS[error]}")
        if not (seed and code):
            raise RefusedError("The sign-in was declined, or took too long. Begin again.")
        person = await provider.finish(seed, state=state, code=code)
    except RefusedError as refusal:
        response = _failed(request, site, HOME, str(refusal))
    else:
        next = bytes.fromhex(seed.partition(".")[2]).decode()
        identity = Identity(name=person.name, roles=person.roles, rubrics=person.rubrics)
        response = await _admit(request, site, identity, next)
    site.attempt.clear(response)
    return response


@router.post("/sign-out", dependencies=[requires(None)])
async def sign_out(request: Request, site: TheSite) -> Response:
    await _end_session(request, site)
    response = RedirectResponse("/sign-in", 303)
    site.session.clear(response)
    return response


async def _try(
    request: Request,
    site: Site,
    look_up: Callable[[str], Identity | None],
    secret: str,
    next: str,
    problem: str,
) -> Response:
    site.failed_sign_ins.check(address_of(request))
    if identity := await asyncio.to_thread(look_up, secret.strip()):
        return await _admit(request, site, identity, next)
    return _failed(request, site, next, problem)


async def _admit(request: Request, site: Site, identity: Identity, next: str) -> Response:
    await _end_session(request, site)
    session = await asyncio.to_thread(
        site.catalog.tokens.start_session, identity, site.session.lasts
    )
    await asyncio.to_thread(site.catalog.access_log.append, identity.name, "sign-in", None, "done")
    response = RedirectResponse(_own(next), 303)
    site.session.set(response, session)
    return response


async def _end_session(request: Request, site: Site) -> None:
    if session := site.session.read(request):
        await asyncio.to_thread(site.catalog.tokens.end_session, session)


def _failed(request: Request, site: Site, next: str, problem: str) -> Response:
    site.failed_sign_ins.spend(address_of(request))
    return _page(request, site, next, problem=problem)


def _page(
    request: Request, site: Site, next: str, *, link: bool = False, problem: str | None = None
) -> Response:
    status, oidc = 403 if problem else 200, site.oidc is not None
    return pages.sign_in_page(
        request, next=_own(next), link=link, oidc=oidc, problem=problem, status=status
    )


def _provider(site: Site) -> Provider:
    if site.oidc is None:
        raise HTTPException(
            404, "This server has no identity provider: see the setting oidc_issuer."
        )
    return site.oidc


def _own(path: str) -> str:
    return path if _OWN_PATH.fullmatch(path) else HOME
