"""Files to documents."""

from pathlib import Path

from onrecord.errors import UnreadableError
from onrecord.frozen import Frozen
from onrecord.intake.decoding import decode
from onrecord.intake.extraction import extracted
from onrecord.policy.evidence import Content


class Document(Frozen):
    name: str
    content: Content
    original: bytes | None
    auto_reply: bool = False
    omitted: tuple[str, ...] = ()


def read_path(path: str | Path) -> tuple[Document, ...]:
    try:
        return read_bytes(Path(path).read_bytes(), Path(path).name)
    except OSError as error:
        raise UnreadableError(f"{path}: {error.strerror}; check the path") from None


def read_bytes(data: bytes, name: str) -> tuple[Document, ...]:
    content = extracted(decode(data).text, "text/plain", "text/1").content
    if not content.text.strip():
        raise UnreadableError(f"{name}: it is empty; send a file with text in it")
    return (Document(name=name, content=content, original=data),)
