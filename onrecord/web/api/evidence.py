"""The evidence that a request can carry. None of it names a file on the server."""

import base64
from collections.abc import Iterable
from typing import Annotated, Literal, assert_never

from fastapi import UploadFile
from pydantic import Field

from onrecord.client.inputs import MAX_ITEMS, Text, Upload, Url
from onrecord.errors import InputError
from onrecord.web.api.parameters import Body

Name = Annotated[str, Field(min_length=1, max_length=500)]


class _Given(Body):
    internal: bool = False
    """Assessed, and never shown or hinted to the respondent."""


class GivenText(_Given):
    type: Literal["text"]
    text: str
    name: Name = "note"


class GivenUrl(_Given):
    """A public page or document, which the server fetches."""

    type: Literal["url"]
    url: str


class GivenFile(_Given):
    """Its format is told from its bytes."""

    type: Literal["file"]
    name: Name
    base64: str


Given = Annotated[GivenText | GivenUrl | GivenFile, Field(discriminator="type")]
Several = Annotated[tuple[Given, ...], Field(max_length=MAX_ITEMS)]


def inputs(evidence: Iterable[Given]) -> list[Text | Url | Upload]:
    return [_input(each) for each in evidence]


async def uploads(files: Iterable[UploadFile], internal: bool) -> list[Upload]:
    return [Upload(await f.read(), (f.filename or "file")[:500], internal=internal) for f in files]


def _input(given: Given) -> Text | Url | Upload:
    match given:
        case GivenText():
            return Text(given.text, given.name, internal=given.internal)
        case GivenUrl():
            return Url(given.url, internal=given.internal)
        case GivenFile():
            try:
                data = base64.b64decode("".join(given.base64.split()), validate=True)
            except ValueError:
                raise InputError(f"{given.name}: its content is not standard Base64") from None
            return Upload(data, given.name, internal=given.internal)
        case _:
            assert_never(given)
