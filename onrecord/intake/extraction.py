"""What every reader returns, and the cleaning that all extracted text goes through."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from itertools import accumulate

from pydantic import ConfigDict

from onrecord.frozen import Frozen
from onrecord.intake import limits
from onrecord.policy.evidence import Content
from onrecord.tables.decoding import join_surrogates

CELL_SEPARATOR = " | "
_PAGE_SEPARATOR = "\n\n"

_LINE_ENDS = re.compile("\r\r?\n|\r|[\x0b\x85\u2028\u2029]")
_TERMINAL_COLOURS = re.compile(r"\x1b\[[0-9;]{0,40}[mK]")
_UNPRINTED = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u2060\ufeff\ufffe\uffff]")
# Tag characters mirror ASCII and draw nothing. Their one honest use is in a regional flag.
_TAGS = re.compile("(\U0001f3f4[\U000e0061-\U000e007a]{2,6}\U000e007f)|[\U000e0000-\U000e007f]+")


class Attachment(Frozen):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    name: str
    data: bytes
    charset: str | None = None


class Extraction(Frozen):
    content: Content
    omitted: tuple[str, ...] = ()
    """Text in the original that is neither in `content.text` nor in `content.hidden`."""
    attachments: tuple[Attachment, ...] = ()
    auto_reply: bool = False


def extracted(
    body: str | Sequence[str],
    media_type: str,
    extractor: str,
    *,
    hidden: Iterable[str] = (),
    warnings: Iterable[str] = (),
    omitted: Iterable[str] = (),
    attachments: Iterable[Attachment] = (),
    above: str = "",
    below: str = "",
    unread: bool = False,
) -> Extraction:
    """`body` is the text, or the text of each page for formats that have pages.

    `above` and `below` are context for a text without pages: shown with it, and never quotable.
    """
    set_aside = list(hidden)

    def untag(match: re.Match[str]) -> str:
        if not match[1]:
            set_aside.append("".join(chr(ord(tag) - 0xE0000) for tag in match[0]))
        return match[1] or ""

    paged = not isinstance(body, str)
    parts = [above, body, below] if isinstance(body, str) else body
    limits.check_text_length(sum(map(len, parts)) + sum(map(len, set_aside)))
    pages = [_TAGS.sub(untag, clean(part)) for part in parts]
    top, bottom = (0, 0) if paged else (len(pages[0]), len(pages[-1]))
    text = _PAGE_SEPARATOR.join(pages if paged else filter(None, pages))
    starts = accumulate((len(page) + len(_PAGE_SEPARATOR) for page in pages[:-1]), initial=0)
    unseen = tuple(filter(None, (clean(passage).strip() for passage in set_aside)))
    notes = [clean(warning) for warning in warnings]
    if unseen:
        count = sum(map(len, unseen))
        notes.append(
            f"{count:,} characters that a reader cannot see, or sees struck out, were set aside"
        )
    content = Content(
        text=text,
        media_type=media_type,
        extractor=extractor,
        pages=tuple(starts) if paged else (),
        hidden=unseen,
        warnings=tuple(notes),
        context=tuple((a, b) for a, b in ((0, top), (len(text) - bottom, len(text))) if a < b),
        unread=unread,
    )
    left_out = tuple(map(clean, filter(None, omitted)))
    return Extraction(content=content, omitted=left_out, attachments=tuple(attachments))


def clean(text: str) -> str:
    """One kind of line end, one Unicode form, and nothing that UTF-8 or a database refuses."""
    text = _LINE_ENDS.sub("\n", text).replace("\x0c", " ")
    text = _UNPRINTED.sub("", _TERMINAL_COLOURS.sub("", text))
    return text if text.isascii() else unicodedata.normalize("NFC", join_surrogates(text))


def row(cells: Iterable[str]) -> str:
    """A table row on one line. Empty cells keep their place, so that columns stay countable."""
    values = [" ".join(cell.split()) for cell in cells]
    while values and not values[-1]:
        values.pop()
    return CELL_SEPARATOR.join(values)


def table_row(cells: Sequence[str]) -> str:
    """Like `row`, unless the table lays out a page: then each cell is a column of text."""
    if any(cell.strip().count("\n") >= 4 for cell in cells):
        return "\n\n".join(cell.strip("\n") for cell in cells if cell.strip())
    return row(cells)


def versions(reader: str, *libraries: str) -> str:
    return " ".join([reader, *(f"{library}/{version(library)}" for library in libraries)])
