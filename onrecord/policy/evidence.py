"""Evidence: what a case knows about an item, and the item's content."""

from bisect import bisect_right
from typing import Literal

from onrecord.frozen import Frozen, Stored

EvidenceKind = Literal["document", "answer", "note", "tool_result", "message"]
"""A `message` is what a respondent wrote to staff. It is kept, and never assessed."""
Flag = Literal["hidden_text", "redacted", "picture", "unread"]


class Blob(Stored):
    """An encrypted object beside a case's entries, named by the SHA-256 of its ciphertext."""

    digest: str
    size: int
    version: str | None = None


class Source(Stored):
    """Where evidence was retrieved from, so that it can be compared with that place later."""

    kind: Literal["file", "url", "callable", "tool", "case"]
    locator: str


class Content(Stored):
    """The text of one item, as a reader extracted it. Quotes point into `text` by code point."""

    text: str
    media_type: str = "text/plain"
    extractor: str | None = None
    """The reader and its version, then those of the libraries that it used."""
    pages: tuple[int, ...] = ()
    """The offset at which each page starts, for formats that have pages."""
    hidden: tuple[str, ...] = ()
    """Text that a reader of the original cannot see. It is kept, and never assessed."""
    warnings: tuple[str, ...] = ()
    redactor: str | None = None
    """The redactor's version, when it removed something."""
    original_digest: str | None = None
    """A keyed digest that stands in for an original which held something redacted."""
    context: tuple[tuple[int, int], ...] = ()
    """Spans of `text` that an assessor may read and never quote, such as a mail's headers."""
    unread: bool = False
    """It is a picture whose words were not read, so only a person can make use of it."""

    def place(self, offset: int) -> str:
        if self.pages:
            return f"page {bisect_right(self.pages, offset)}"
        line = self.text.count("\n", 0, offset) + 1
        return f"line {line}"


class Submission(Stored):
    """An item on its way into a case. Short text travels inline; the rest by reference."""

    kind: EvidenceKind
    name: str
    content: Content | Blob
    original: Blob | None = None
    internal: bool = False
    source: Source | None = None
    flags: tuple[Flag, ...] = ()
    question: str | None = None
    """The id of the question that this answers."""
    asked: str | None = None
    """That question's wording. It is context for the assessor, and can never be quoted."""
    criterion: str | None = None
    """The criterion that the question or tool call was about."""
    unprompted: bool = False
    """It was written before any question had reached its writer, so it answers none."""
    supersedes: str | None = None
    identity: str | None = None
    """A keyed digest by which a client knows that the case has this evidence already."""


class Evidence(Stored):
    """What the case state keeps of an item. The content stays in the record."""

    id: str
    kind: EvidenceKind
    name: str
    internal: bool = False
    flags: tuple[str, ...] = ()
    question: str | None = None
    supersedes: str | None = None
    superseded_by: str | None = None


class Item(Frozen):
    """An item with its content, read back from the record."""

    id: str
    submission: Submission
    content: Content
