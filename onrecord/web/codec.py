"""Decrypts payloads for Temporal's UI, for someone who is signed in here or has a token."""

import json

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from google.protobuf import json_format
from temporalio.api.common.v1 import Payload, Payloads

from onrecord.errors import DamagedError, ErasedError, InputError, NotFoundError
from onrecord.record.entries import CASE_ID
from onrecord.web.abridging import abridged
from onrecord.web.access import Permitted, TheSite, public
from onrecord.web.site import site_of
from onrecord.workers.codec import CaseCodec, case_of

MAX_PAYLOADS = 1000
# With "Pass access token" the UI adds its ID token, as an extra that we do not read.
_UI_HEADERS = "authorization, authorization-extras, content-type, x-namespace"
_NO_KEY = "This deployment has no key for this case."

router = APIRouter(prefix="/codec")


class FromTheUi(Permitted):
    async def check_csrf(self, request: Request, expected: str) -> None:
        """The UI cannot know our token. A page cannot forge its Origin, so that stands in."""
        origin = request.headers.get("origin")
        if origin is None or origin != site_of(request).ui_origin:
            raise HTTPException(403, "Only the page at the setting temporal_ui_url may ask this.")


_reader = FromTheUi("decode")


@router.post("/decode", dependencies=[Depends(_reader)])
async def decode(request: Request, site: TheSite) -> Response:
    person, payloads = _reader.admit(request), await _payloads(request)
    cases = {case for each in payloads if (case := case_of(each)) and CASE_ID.fullmatch(case)}
    for case in cases:
        await site.log_access(request, person, case)
    ours = await site.services.cases.of_team(cases)
    codec = CaseCodec(site.records)
    decoded = [await _decoded(codec, each, ours) for each in payloads]
    if "origin" in request.headers:  # A browser. The command line gets every byte, to replay from.
        decoded = [
            _abridged(new) if case_of(old) else new
            for old, new in zip(payloads, decoded, strict=True)
        ]
    return _response(decoded)


@router.post("/encode", dependencies=[public])
async def encode(request: Request) -> Response:
    """The UI sends a query's arguments through here. It names no case, so nothing is encrypted."""
    return _response(await _payloads(request))


@router.options("/encode", dependencies=[public])
@router.options("/decode", dependencies=[public])
async def preflight() -> Response:
    """`Authentication` adds the origin, if it is the UI's."""
    allowed = {
        "Access-Control-Allow-Methods": "POST",
        "Access-Control-Allow-Headers": _UI_HEADERS,
        "Access-Control-Max-Age": "600",
    }
    return Response(status_code=204, headers=allowed)


async def _payloads(request: Request) -> list[Payload]:
    try:
        given = json_format.Parse(await request.body(), Payloads(), ignore_unknown_fields=True)
    except (json_format.ParseError, ValueError, RecursionError):
        raise InputError('the body must be {"payloads": […]}, as Temporal writes it') from None
    if len(given.payloads) > MAX_PAYLOADS:
        raise InputError(f"at most {MAX_PAYLOADS} payloads can be decoded at once")
    return list(given.payloads)


async def _decoded(codec: CaseCodec, payload: Payload, ours: list[str]) -> Payload:
    """One payload that cannot be read must not blank the rest of a page."""
    if (case := case_of(payload)) is not None and not CASE_ID.fullmatch(case):
        return _note("This payload names no case.")
    if case is not None and case not in ours:
        return _note(_NO_KEY)
    try:
        return (await codec.decode([payload]))[0]
    except ErasedError:
        return _note("This case was erased.")
    except NotFoundError:
        return _note(_NO_KEY)
    except DamagedError:
        return _note("This payload is damaged.")


def _abridged(payload: Payload) -> Payload:
    if payload.metadata.get("encoding") != b"json/plain":
        return payload
    data = json.dumps(abridged(json.loads(payload.data)), ensure_ascii=False)
    return Payload(metadata=payload.metadata, data=data.encode(errors="replace"))


def _response(payloads: list[Payload]) -> Response:
    body = json_format.MessageToJson(Payloads(payloads=payloads))
    return Response(body, media_type="application/json")


def _note(text: str) -> Payload:
    return Payload(metadata={"encoding": b"json/plain"}, data=f'"{text}"'.encode())
