"""The ways to hand a case evidence."""

import asyncio
import inspect
import json
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import assert_never

from onrecord.errors import InputError, UnreadableError
from onrecord.intake.fetching import read_url
from onrecord.intake.limits import TEXT_CHARACTERS
from onrecord.intake.reading import Document, read_bytes, read_path
from onrecord.policy.evidence import Content, EvidenceKind, Source
from onrecord.settings import Settings
from onrecord.tables.decoding import join_surrogates

MAX_ITEMS = 200
"""Inputs in one call."""


@dataclass(frozen=True)
class File:
    path: str | os.PathLike[str]
    _: KW_ONLY
    internal: bool = False
    """Internal evidence is assessed, and never shown or hinted to the respondent."""


@dataclass(frozen=True)
class Url:
    url: str
    _: KW_ONLY
    internal: bool = False


@dataclass(frozen=True)
class Upload:
    """A file's bytes. Its type is detected from them, not from the name."""

    data: bytes
    name: str
    _: KW_ONLY
    internal: bool = False


@dataclass(frozen=True)
class Text:
    text: str
    name: str = "note"
    _: KW_ONLY
    internal: bool = False


@dataclass(frozen=True)
class Live:
    """What a function returns now: text, a file's bytes, or anything that JSON can hold."""

    retrieve: Callable[[], object]
    """Plain or async. To compare with the source later, give `diff` one of the same name."""
    name: str
    _: KW_ONLY
    internal: bool = False


Input = File | Url | Upload | Text | Live | str | os.PathLike[str]
"""A bare string is a path or a URL. Never pass one that came from a stranger."""


@dataclass(frozen=True)
class Retrieved:
    """What one input held at one moment: a document, and any attachments."""

    documents: tuple[Document, ...]
    kind: EvidenceKind
    internal: bool = False
    source: Source | None = None

    def identity(self) -> bytes:
        """Equal for equal evidence, wherever it came from."""
        return json.dumps([self.internal, *(each.content.text for each in self.documents)]).encode()


def located(where: str | os.PathLike[str], *, internal: bool = False) -> File | Url:
    if isinstance(where, str) and re.match(r"(?i)[a-z][a-z0-9+.-]+://", where):
        return Url(where, internal=internal)
    return File(where, internal=internal)


async def retrieve_all(inputs: Input | Iterable[Input], settings: Settings) -> list[Retrieved]:
    single = isinstance(inputs, File | Url | Upload | Text | Live | str | os.PathLike)
    listed: list[Input] = [inputs] if single else list(inputs)  # type: ignore[list-item, arg-type]
    if len(listed) > MAX_ITEMS:
        raise InputError(
            f"{len(listed)} items of evidence at once is over the limit of {MAX_ITEMS}"
        )
    return [await retrieve(each, settings) for each in listed]


async def retrieve(given: Input, settings: Settings) -> Retrieved:
    if isinstance(given, str | os.PathLike):
        given = located(given)
    source = None
    match given:
        case Text():
            return Retrieved((as_document(given.text, given.name),), "note", given.internal)
        case File():
            documents = await asyncio.to_thread(read_path, Path(given.path))
            source = Source(kind="file", locator=well_formed(str(Path(given.path).absolute())))
        case Url():
            documents = await read_url(given.url, allow_private=settings.allow_private_urls)
            source = Source(kind="url", locator=given.url)
        case Upload():
            documents = await asyncio.to_thread(read_bytes, given.data, given.name)
        case Live():
            documents = await _call(given)
            source = Source(kind="callable", locator=given.name)
        case _:
            assert_never(given)
    return Retrieved(documents, "document", given.internal, source)


def as_document(text: str, name: str) -> Document:
    if not text.strip():
        raise InputError(f"the {name} is empty")
    if len(text) > TEXT_CHARACTERS:
        raise InputError(
            f"the {name} has {len(text):,} characters; the limit is {TEXT_CHARACTERS:,}"
        )
    content = Content(text=well_formed(text))
    return Document(name=well_formed(name), content=content, original=None)


def well_formed(text: str) -> str:
    """A terminal in another encoding hands Python lone surrogates, which JSON cannot carry."""
    return join_surrogates(text).replace("\0", "\ufffd")


async def _call(live: Live) -> tuple[Document, ...]:
    try:
        value = await asyncio.to_thread(live.retrieve)
        value = await value if inspect.isawaitable(value) else value
        if not isinstance(value, str | bytes):
            value = json.dumps(value, indent=2, ensure_ascii=False, default=str) if value else ""
    except Exception as error:
        raise UnreadableError(f"{live.name}: its source raised {error!r}") from error
    if isinstance(value, str):
        return (as_document(value, live.name),)
    return await asyncio.to_thread(read_bytes, value, live.name)
