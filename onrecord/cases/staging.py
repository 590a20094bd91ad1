"""Gets evidence ready for a case: redacted first, then stored if it cannot travel inline."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from onrecord.intake.reading import Document
from onrecord.intake.redaction import redact_document, redact_text
from onrecord.policy.evidence import Blob, Content, EvidenceKind, Flag, Source, Submission
from onrecord.record.records import Records

MAX_INLINE = 8000
"""Characters. A longer answer or note travels by reference, as every document does."""
MAX_NAME = 200


@dataclass(frozen=True)
class Staging:
    records: Records
    case: str
    keep_until: Callable[[], datetime]
    """Asked only if something is stored, which an ordinary answer is not."""
    redact: bool = True

    def submission(
        self,
        document: Document,
        kind: EvidenceKind,
        *,
        internal: bool = False,
        source: Source | None = None,
    ) -> Submission:
        document = self._redacted(document)
        content = document.content
        flags: list[Flag] = []
        if content.hidden:
            flags.append("hidden_text")
        if content.redactor:
            flags.append("redacted")
        if content.unread or "ocr/" in (content.extractor or ""):
            flags.append("picture")
        if content.unread:
            flags.append("unread")
        inline = kind in ("answer", "note") and len(content.text) <= MAX_INLINE
        # The text of a plain UTF-8 file is its original, and is not stored twice.
        original = None if document.original == content.text.encode() else document.original
        if source and self.redact:
            source = Source(kind=source.kind, locator=redact_text(source.locator))
        return Submission(
            kind=kind,
            name=document.name[:MAX_NAME],
            content=content if inline and not content.hidden else self.store(content),
            original=self.store(original) if original else None,
            internal=internal,
            source=source,
            flags=tuple(flags),
        )

    def _redacted(self, document: Document) -> Document:
        if not self.redact:
            return document
        redacted = redact_document(document)
        changes: dict[str, object] = {"name": redact_text(document.name)}
        if redacted is not document:
            original = document.original or document.content.text.encode()
            digest = self.records.keyed_digest("original", original)
            changes["content"] = redacted.content.model_copy(update={"original_digest": digest})
        return redacted.model_copy(update=changes)

    def store(self, data: Content | bytes) -> Blob:
        data = data if isinstance(data, bytes) else data.model_dump_json().encode()
        return self.records.put_blob(self.case, data, lock_until=self.keep_until())
