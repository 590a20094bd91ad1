"""Files to documents: the one way in for every format."""

import time
from collections.abc import Iterator
from pathlib import Path

from pydantic import Field

from onrecord.errors import UnreadableError
from onrecord.frozen import Frozen
from onrecord.intake import limits
from onrecord.intake.detection import Parsed, detect
from onrecord.intake.extraction import Extraction, clean
from onrecord.intake.isolation import read_isolated
from onrecord.intake.text import read_text
from onrecord.policy.evidence import Content


class Document(Frozen):
    name: str
    content: Content
    original: bytes | None = Field(repr=False)
    auto_reply: bool = False
    omitted: tuple[str, ...] = Field(default=(), repr=False, exclude=True)
    """Text of the original that is not in `content`. It is kept only to be checked for secrets."""


def read_path(path: str | Path) -> tuple[Document, ...]:
    path = Path(path)
    try:
        with path.open("rb") as file:
            data = file.read(limits.FILE_BYTES + 1)  # Enough to be refused as too large.
    except FileNotFoundError:
        cause = "there is no such file; check the path"
    except IsADirectoryError:
        cause = "it is a folder; name the files in it instead"
    except OSError as error:
        cause = f"it cannot be opened ({error.strerror}); check the path and its permissions"
    except ValueError:
        cause = "it is not a valid path; check the path"
    else:
        return read_bytes(data, path.name)
    raise UnreadableError(f"{_one_line(str(path))}: {cause}")


def read_wording(path: str | Path) -> str:
    """The text of a file that instructs a model, where an unread picture is of no use."""
    document = read_path(path)[0]
    if document.content.unread:
        raise UnreadableError(f"{document.name}: it is a picture that was not read; send its text")
    return document.content.text


def read_bytes(data: bytes, name: str, *, charset: str | None = None) -> tuple[Document, ...]:
    """The file as a document, followed by its attachments. One with only pictures gives those.

    `charset` is what the sender declared, if anything. This blocks while a parser runs, so call
    it from async code with `asyncio.to_thread`.
    """
    name = _one_line(name)
    try:
        return _Reading().read(data, name, charset, depth=0)
    except UnreadableError as error:
        raise UnreadableError(f"{name}: {error}") from None


def read_mail(data: bytes) -> tuple[Document, ...]:
    """A channel's mail with its quoted history left in, followed by its attachments."""
    return _Reading().read(data, "email", None, depth=0, kind="mail")


class _Reading:
    """One file and everything inside it, which share the limits on time, count and text."""

    def __init__(self) -> None:
        self._deadline = time.monotonic() + limits.PARSE_SECONDS
        self._attachments = 0
        self._characters = 0

    def read(
        self, data: bytes, name: str, charset: str | None, depth: int, kind: Parsed | None = None
    ) -> tuple[Document, ...]:
        extraction = self._extract(data, name, charset, kind)
        content = extraction.content
        self._characters += len(content.text)
        limits.check_text_length(self._characters)

        attached: list[Document] = []
        warnings = list(content.warnings)
        self._attachments += len(extraction.attachments)
        limits.check_attachments(self._attachments)
        for attachment in extraction.attachments:
            label = _one_line(attachment.name)
            try:
                limits.check_nesting(depth + 1)
                attached += self.read(attachment.data, label, attachment.charset, depth + 1)
            except UnreadableError as error:
                warnings.append(f"the attachment {label} was not read: {error}")
        if not content.text.strip():
            if attached:  # It is only a wrapper around its pictures.
                return tuple(attached)
            lost = [f"it has no text, and {x}" for x in warnings if "not read" in x]
            cause = "all of its text is hidden from a reader" if content.hidden else "it is empty"
            raise UnreadableError(f"{[cause, *lost][-1]}; send a file with visible text in it")
        document = Document(
            name=name,
            content=content.model_copy(update={"warnings": tuple(warnings)}),
            original=data,
            auto_reply=extraction.auto_reply,
            omitted=(*extraction.omitted, *_all_text(attached)),
        )
        return (document, *attached)

    def _extract(
        self, data: bytes, name: str, charset: str | None, known: Parsed | None
    ) -> Extraction:
        limits.check_size(len(data))
        if (kind := known or detect(data, name)) == "text":
            return read_text(data, name, charset)
        return read_isolated(kind, data, charset, self._deadline - time.monotonic())


def _all_text(documents: list[Document]) -> Iterator[str]:
    for document in documents:
        yield from (document.content.text, *document.content.hidden, *document.omitted)


def _one_line(name: str) -> str:
    return " ".join(clean(name).split()) or "unnamed"
