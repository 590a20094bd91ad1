"""Replacing credentials and card numbers with markers, before anything else sees the text."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from onrecord.intake.credentials import find_secrets, kind_of_field, names_another_number
from onrecord.intake.reading import Document
from onrecord.intake.transcripts import load_json
from onrecord.policy.evidence import Content

REDACTOR = "redactor/2"

_JSON_SCALAR = re.compile(r'("(?:[^"\\]++|\\.)*+"|-?\d[\d.eE+-]*+)(\s*+:\s*+)?')


class _Edit(NamedTuple):
    start: int
    end: int
    replacement: str


def redact_text(text: str) -> str:
    return _apply(text, _edits(text))


def redact(content: Content) -> Content:
    """The same object if nothing was found."""
    edits = _edits(content.text)
    hidden = tuple(map(redact_text, content.hidden))
    warnings = tuple(map(redact_text, content.warnings))
    if not edits and (hidden, warnings) == (content.hidden, content.warnings):
        return content
    edges = list(_moved([edge for span in content.context for edge in span], edits))
    return content.model_copy(
        update={
            "text": _apply(content.text, edits),
            "pages": tuple(_moved(content.pages, edits)),
            "context": tuple(zip(edges[::2], edges[1::2], strict=True)),
            "hidden": hidden,
            "warnings": warnings,
            "redactor": REDACTOR,
        }
    )


def redact_document(document: Document) -> Document:
    """The same object if nothing was found; otherwise a redacted copy without its original.

    An original can hold a secret that its text does not: in an email's quoted history or
    attachments, a transcript's reasoning, or a page's scripts. It is dropped then too.
    """
    content, name = redact(document.content), redact_text(document.name)
    untouched = content is document.content and name == document.name
    if untouched and not any(map(_edits, document.omitted)):
        return document
    return Document(
        name=name,
        content=content.model_copy(update={"redactor": REDACTOR}),
        original=None,
        auto_reply=document.auto_reply,
    )


def _edits(text: str) -> list[_Edit]:
    """In order, and not overlapping."""
    return list(_json_edits(text) if _is_json(text) else _plain_edits(text))


def _plain_edits(text: str) -> list[_Edit]:
    edits: list[_Edit] = []
    for start, end, kind in sorted(find_secrets(text), key=lambda found: (found.start, -found.end)):
        if edits and start < edits[-1].end:
            edits[-1] = edits[-1]._replace(end=max(end, edits[-1].end))
        else:
            edits.append(_Edit(start, end, _marker(kind)))
    # Keeping the line ends of a key block keeps later quotes on the original's line numbers.
    return [
        _Edit(start, end, mark + "\n" * text.count("\n", start, end)) for start, end, mark in edits
    ]


def _is_json(text: str) -> bool:
    """One JSON object or array, or one on each line."""
    if not text.lstrip().startswith(("{", "[")):
        return False
    try:
        load_json(text)
    except (ValueError, RecursionError):
        return False
    return True


def _json_edits(text: str) -> Iterator[_Edit]:
    """Whole values are rewritten, so escapes hide nothing and the result is still JSON."""

    @lru_cache(maxsize=4096)
    def redacted(field: str, value: str) -> str:
        if kind := kind_of_field(field, value):
            return _marker(kind)
        if value.isdigit() and names_another_number(field[-30:]):
            return value
        return redact_text(value) if len(value) > 5 else value

    field, value_start = "", -1
    for match in _JSON_SCALAR.finditer(text):
        value = json.loads(match[1]) if match[1].startswith('"') else match[1]
        changed = redacted(field if match.start() == value_start else "", value)
        if changed != value:
            written = json.dumps(changed, ensure_ascii=False)
            yield _Edit(*match.span(1), written.encode("utf-8", "backslashreplace").decode())
        if match[2]:
            field, value_start = value, match.end()


def _marker(kind: str) -> str:
    return f"[redacted: {kind}]"


def _apply(text: str, edits: Sequence[_Edit]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end, replacement in edits:
        pieces += [text[position:start], replacement]
        position = end
    return "".join([*pieces, text[position:]])


def _moved(offsets: Sequence[int], edits: Sequence[_Edit]) -> Iterator[int]:
    shift = done = 0
    for offset in offsets:
        while done < len(edits) and edits[done].start < offset:
            start, end, replacement = edits[done]
            shift += len(replacement) - (end - start)
            done += 1
        # A page that began inside a secret now begins after its marker.
        yield (max(offset, edits[done - 1].end) if done else offset) + shift
