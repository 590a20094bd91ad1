"""What browsers send, as the client takes it. Nothing in a form ever names a file on the server."""

import hashlib
import json
import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, File, Form, Request, UploadFile

from onrecord.client.inputs import Upload, Url
from onrecord.web.access import person_of

Field = Annotated[str, Form()]
Files = Annotated[list[UploadFile] | None, File()]

_BESIDE = ("csrf", "again", "inbox")


def typed(text: str) -> str:
    """A browser sends each line break as CRLF, whatever was typed."""
    return text.replace("\r\n", "\n")


async def uploads(files: Iterable[UploadFile] | None, *, internal: bool = False) -> list[Upload]:
    """A file field that was left empty arrives as a file with no name."""
    named = (each for each in files or () if each.filename)
    return [Upload(await each.read(), each.filename or "", internal=internal) for each in named]


def addresses(text: str, *, internal: bool = False) -> list[Url]:
    """People leave out the `https://`."""
    if not (text := text.strip()):
        return []
    whole = text if re.match(r"(?i)[a-z][a-z0-9+.-]*://", text) else f"https://{text}"
    return [Url(whole, internal=internal)]


async def texts(request: Request) -> dict[str, str]:
    """What was typed into a form that was refused, to put it back there."""
    return {name: value for name, value in (await request.form()).items() if isinstance(value, str)}


@dataclass(frozen=True)
class _Stamp:
    """What makes a staff form count once, and only on the case as its page showed it."""

    id: str
    seen: str | None


async def _stamp(request: Request) -> _Stamp:
    """The same person asking the same thing of the same state is one action, however many times
    the page was loaded or the button pressed."""
    fields = await texts(request)
    if not (seen := fields.get("seen")):
        return _Stamp(secrets.token_hex(8), None)
    person = person_of(request)
    asked = sorted((name, value) for name, value in fields.items() if name not in _BESIDE)
    facts = json.dumps([person and person.name, request.scope["path"], asked])
    return _Stamp(hashlib.sha256(facts.encode()).hexdigest()[:16], seen)


Stamp = Annotated[_Stamp, Depends(_stamp)]
