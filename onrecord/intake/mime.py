"""The parts and headers of a MIME message, as a mail program would show them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.parser import BytesHeaderParser

from asn1crypto.cms import ContentInfo

from onrecord.errors import UnreadableError
from onrecord.intake.extraction import clean
from onrecord.intake.webpage import Page, render_html, source_text
from onrecord.tables.decoding import decode

_ENCRYPTED = "it is an encrypted email; open it and save the text"


def parse_message(data: bytes) -> Message:
    """With opaque signed parts unwrapped. The signatures are not checked."""
    if b"\0" in data[:8]:  # An editor saved it again as UTF-16.
        data = decode(data).text.encode()
    # The default, older policy is deliberate: the newer one raises on many malformed headers.
    message = message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip())
    if message.get_content_type() == "multipart/encrypted":
        raise UnreadableError(_ENCRYPTED)
    for part in list(message.walk()):
        if part.get_content_subtype().endswith("pkcs7-mime") or part.get_filename() == "smime.p7m":
            inner = parse_message(_signed_content(bytes_of(part)))
            for name in ("Content-Type", "Content-Disposition", "Content-Transfer-Encoding"):
                del part[name]
            part["Content-Type"] = "multipart/mixed"
            part.set_payload([inner])
    return message


def parse_headers(data: bytes) -> Message:
    return BytesHeaderParser().parsebytes(data.removeprefix(b"\xef\xbb\xbf").lstrip())


def _signed_content(data: bytes) -> bytes:
    if data[:1].isalpha():  # Outlook stores a mail that is signed in the clear under the same name.
        return data
    with suppress(ValueError, KeyError, TypeError):
        signed = ContentInfo.load(data)["content"]["encap_content_info"]
        if isinstance(content := signed["content"].native, bytes):
            return content
    raise UnreadableError(_ENCRYPTED)


def shown_parts(part: Message) -> Iterator[Message]:
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        if not part.get_content_subtype().endswith(("pkcs7-signature", "pgp-signature")):
            yield part
        return
    children = [list(shown_parts(child)) for child in _subparts(part)]
    if part.get_content_subtype() == "alternative":
        # Mail programs show the last version, and the others can say something else.
        readable = [x for x in children if any(is_body(y) and page_of(y).text.strip() for y in x)]
        others = [y for x in children if x not in readable[-1:] for y in x if not is_body(y)]
        children = [*readable[-1:], others]
    for parts in children:
        yield from parts


def _subparts(part: Message) -> list[Message]:
    return [child for child in part.get_payload() if isinstance(child, Message)]


def is_body(part: Message) -> bool:
    attached = part.get_content_disposition() == "attachment" or part.get_filename()
    # A multipart whose boundary is missing arrives as one piece of text.
    broken = part.get_content_maintype() == "multipart"
    return not attached and (broken or part.get_content_type() in ("text/plain", "text/html"))


def bytes_of(part: Message) -> bytes:
    if part.is_multipart():
        with suppress(UnicodeError, HeaderParseError):
            return b"\n".join(child.as_bytes() for child in _subparts(part))
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""


def page_of(part: Message, styles: str = "") -> Page:
    text, warnings = decode(bytes_of(part), part.get_content_charset())
    if part.get_content_subtype() == "html":
        page = render_html(text, styles)
        return page._replace(warnings=[*warnings, *page.warnings])
    if str(part.get_param("format", "")).lower() == "flowed":
        joint = "" if str(part.get_param("delsp", "")).lower() == "yes" else " "
        # Only unquoted lines are joined, or an answer would become part of the question above it.
        text = re.sub(r"(?m)^(?!>|-- \r?$)(.*) \r?\n(?![>\r\n]|-- \r?$)", rf"\1{joint}", text)
    armour = r"(?m)^-----BEGIN PGP SIGN(?:ED MESSAGE-----\s+Hash: .*|ATURE-----[^-]*+-----END .*)"
    return Page(re.sub(armour, "", text), warnings=warnings)


def header(message: Message, name: str) -> str:
    values = (value for key, value in message.raw_items() if key.lower() == name.lower())
    return decoded_words(next(values, ""))


def decoded_words(raw: str) -> str:
    text = " ".join(raw[:10_000].split())
    with suppress(UnreadableError, HeaderParseError, UnicodeError):
        text = decode(text.encode("utf-8", "surrogateescape")).text
        if text.isascii():
            text = "".join(
                decode(word, charset).text if isinstance(word, bytes) else word
                for word, charset in decode_header(text)
            )
    return " ".join(clean(text).split())


def every_text(message: Message) -> Iterator[str]:
    """All headers and text parts, shown or not, free of their transfer encodings."""
    for part in message.walk():
        yield "\n".join(f"{name}: {decoded_words(value)}" for name, value in part.raw_items())
        yield "\n".join(filter(None, (part.preamble, part.epilogue)))
        if part.get_content_maintype() == "text" or (is_body(part) and not part.is_multipart()):
            with suppress(UnreadableError):
                text = decode(bytes_of(part), part.get_content_charset()).text
                yield source_text(text) if part.get_content_subtype() == "html" else text
