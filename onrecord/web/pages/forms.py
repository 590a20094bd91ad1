"""What browsers send, as the client takes it. Nothing in a form ever names a file on the server."""

import re
from collections.abc import Iterable
from typing import Annotated

from fastapi import File, Form, Request, UploadFile

from onrecord.client.inputs import Upload, Url

Field = Annotated[str, Form()]
Files = Annotated[list[UploadFile] | None, File()]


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
