"""Email: the new text, its attachments, and whether a machine sent it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes, policy
from email.errors import CloseBoundaryNotFoundDefect, HeaderParseError
from email.header import decode_header
from email.message import Message
from mimetypes import guess_extension

from onrecord.errors import UnreadableError
from onrecord.intake import limits
from onrecord.intake.decoding import decode
from onrecord.intake.extraction import Attachment, Extraction, clean, extracted, versions
from onrecord.intake.replies import new_text
from onrecord.intake.webpage import LIBRARIES, Page, render_html, source_text
from onrecord.tables.text import wide_encoding

_SHOWN = ("From", "Date", "Subject")
_SIGNATURES = ("pkcs7-signature", "pgp-signature")
_AUTOMATIC_SUBJECT = re.compile(
    r"(?i)(?:automatic reply|auto[- ]?(?:reply|response)|auto|out of (?:the )?office(?: \w*reply)?"
    r"|automatische antwort|abwesenheitsnotiz|réponse automatique|respuesta automática"
    r"|risposta automatica|automatisch antwoord|undeliverable) ?(?::|$)"
)


def read_email(data: bytes) -> Extraction:
    if wide_encoding(data):
        data = decode(data).text.encode()
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    if data.startswith(b"From ") and re.search(rb"\n\r?\nFrom \S+ .{10,40}\d{4}\r?\n", data):
        raise UnreadableError("it is a mailbox of several emails; save each as an .eml file")
    # The older policy is deliberate: the newer one raises on many malformed headers.
    message = message_from_bytes(data, policy=policy.compat32)
    if message.get_content_type() == "multipart/encrypted" or (
        message.get_content_subtype().endswith("pkcs7-mime")
    ):
        raise UnreadableError("it is an encrypted or S/MIME email; open it and save the text")

    parts = list(_shown_parts(message))
    pages = [_page(part) for part in parts if _is_body(part)]
    files = [part for part in parts if not _is_body(part)]
    limits.check_attachments(len(files))
    subject = _header(message, "Subject")
    is_reply = "In-Reply-To" in message or bool(re.match(r"(?i)(?:re|aw|sv|antw) ?:", subject))
    reply = new_text(clean("\n\n".join(page.text for page in pages)), subject, is_reply=is_reply)
    automatic = _is_automatic(message, subject)

    warnings = [warning for page in pages for warning in page.warnings]
    if reply.history_lines:
        warnings.append(f"quoted history was left out (lines: {reply.history_lines:,})")
    if reply.signature_lines:
        warnings.append(f"a signature was left out (lines: {reply.signature_lines})")
    if any(isinstance(x, CloseBoundaryNotFoundDefect) for x in message.defects):
        warnings.append("it is cut short, so text or attachments may be missing")
    headers = [f"{name}: {text}" for name in _SHOWN if (text := _header(message, name))]
    has_content = reply.text or subject or files or automatic
    extraction = extracted(
        "\n".join([*headers, "", reply.text]).strip() if has_content else "",
        "message/rfc822",
        versions("email/1", *LIBRARIES),
        hidden=[passage for page in pages for passage in page.hidden],
        warnings=warnings,
        omitted=_every_text(message),
    )
    attachments = tuple(_attachment(part, number) for number, part in enumerate(files, 1))
    return extraction.model_copy(update={"attachments": attachments, "auto_reply": automatic})


def _subparts(part: Message) -> list[Message]:
    payload = part.get_payload() if part.is_multipart() else []
    return [child for child in payload if isinstance(child, Message)]


def _shown_parts(part: Message) -> Iterator[Message]:
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        if not part.get_content_subtype().endswith(_SIGNATURES):
            yield part
        return
    children = [list(_shown_parts(child)) for child in _subparts(part)]
    if part.get_content_subtype() == "alternative":
        # Mail programs show the last version, and the others can say something else.
        readable = [x for x in children if any(_is_body(y) and _page(y).text.strip() for y in x)]
        others = [y for x in children if x not in readable[-1:] for y in x if not _is_body(y)]
        children = [*readable[-1:], others]
    for parts in children:
        yield from parts


def _is_body(part: Message) -> bool:
    attached = part.get_content_disposition() == "attachment" or part.get_filename()
    # A multipart whose boundary is missing arrives as one piece of text.
    broken = part.get_content_maintype() == "multipart"
    return not attached and (broken or part.get_content_type() in ("text/plain", "text/html"))


def _bytes(part: Message) -> bytes:
    if part.is_multipart():
        with suppress(UnicodeError, HeaderParseError):
            return b"\n".join(child.as_bytes() for child in _subparts(part))
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""


def _page(part: Message) -> Page:
    text, warnings = decode(_bytes(part), part.get_content_charset())
    if part.get_content_subtype() == "html":
        page = render_html(text)
        return page._replace(warnings=[*warnings, *page.warnings])
    if str(part.get_param("format", "")).lower() == "flowed":
        joint = "" if str(part.get_param("delsp", "")).lower() == "yes" else " "
        text = re.sub(r"(?m)(?<!^--) \r?\n(?![>\r\n])", joint, text)
    return Page(text, [], list(warnings))


def _attachment(part: Message, number: int) -> Attachment:
    declared = _decoded_words(part.get_filename() or "").replace("\\", "/").rpartition("/")[2]
    suffix = guess_extension(part.get_content_type()) or ""
    return Attachment(
        name=declared or f"attachment-{number}{suffix}",
        data=_bytes(part),
        charset=clean(part.get_content_charset() or "") or None,
    )


def _header(message: Message, name: str) -> str:
    values = (value for key, value in message.raw_items() if key.lower() == name.lower())
    return _decoded_words(next(values, ""))


def _decoded_words(raw: str) -> str:
    text = " ".join(raw[:10_000].split())
    with suppress(UnreadableError, HeaderParseError, UnicodeError):
        text = decode(text.encode("utf-8", "surrogateescape")).text
        if text.isascii():
            text = "".join(
                decode(word, charset).text if isinstance(word, bytes) else word
                for word, charset in decode_header(text)
            )
    return " ".join(clean(text).split())


def _is_automatic(message: Message, subject: str) -> bool:
    """RFC 3834's header, vendors' older ones, bounces, and the subjects that Outlook writes."""
    submitted = _header(message, "Auto-Submitted").lower().partition(";")[0].strip()
    return (
        submitted not in ("", "no")
        or any(name in message for name in ("X-Autoreply", "X-Autorespond", "X-Failed-Recipients"))
        or _header(message, "Precedence").lower() == "auto_reply"
        or message.get_content_type() == "multipart/report"
        or "mailer-daemon@" in _header(message, "From").lower()
        or bool(_AUTOMATIC_SUBJECT.match(subject))
    )


def _every_text(message: Message) -> Iterator[str]:
    """All headers and text parts, shown or not, free of their transfer encodings."""
    for part in message.walk():
        yield "\n".join(f"{name}: {_decoded_words(value)}" for name, value in part.raw_items())
        yield "\n".join(filter(None, (part.preamble, part.epilogue)))
        if part.get_content_maintype() == "text" or (_is_body(part) and not part.is_multipart()):
            with suppress(UnreadableError):
                text = decode(_bytes(part), part.get_content_charset()).text
                yield source_text(text) if part.get_content_subtype() == "html" else text
