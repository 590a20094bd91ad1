"""Bytes to text, with the encoding worked out from the bytes."""

import codecs
import re
from typing import NamedTuple

from onrecord.errors import UnreadableError
from onrecord.tables.code_pages import guess_code_page
from onrecord.tables.text import wide_encoding

_SAMPLE = 64 * 1024
_CONTROL = re.compile("[\x00-\x06\x0e-\x19\x1c-\x1f]")
_UNDECODED = re.compile("[\udc80-\udcff]")


class Decoded(NamedTuple):
    text: str
    warnings: tuple[str, ...] = ()


def decode(data: bytes, declared: str | None = None) -> Decoded:
    """`declared` is what a header or tag claims. The bytes overrule it, since it is often wrong."""
    decoded = _decode(data, declared)
    # A log that was cut off by a crash is often padded with NULs, and is still text.
    sample = decoded.text[:_SAMPLE].strip("\x00")
    if len(_CONTROL.findall(sample)) > max(2, len(sample) // 50):
        raise UnreadableError(
            "it is binary data of a type that is not supported; "
            "send a PDF, DOCX, XLSX, HTML, JSON, CSV, email or text file"
        )
    return decoded


def beginning(data: bytes) -> str:
    """The start of a file, with its ASCII right, which is all that telling its type takes."""
    return data[:_SAMPLE].decode(wide_encoding(data) or "utf-8-sig", "replace")


def _decode(data: bytes, declared: str | None) -> Decoded:
    if wide := wide_encoding(data):
        try:
            return Decoded(data.decode(wide))
        except UnicodeDecodeError as error:
            raise UnreadableError(
                f"it is damaged: byte {error.start:,} is not valid {wide.upper()}; "
                "save it again as UTF-8"
            ) from None
    data = data.removeprefix(codecs.BOM_UTF8)
    # These encodings use only seven bits, so they would pass for UTF-8.
    seven_bit = (declared or "").lower().startswith(("iso-2022", "utf-7"))
    for encoding in (declared, "utf-8") if seven_bit else ("utf-8", declared):
        if encoding and (text := _try(data, encoding)) is not None:
            return Decoded(text)
    return _repair_utf8(data) or _guess(data)


def _try(data: bytes, encoding: str) -> str | None:
    try:
        name = codecs.lookup(encoding).name
        if name.startswith(("utf-16", "utf-32", "punycode", "idna")) or "escape" in name:
            return None
        # What calls itself Latin-1 is Windows-1252 in practice, as browsers assume.
        return data.decode("cp1252" if name == "iso8859-1" else name)
    except (LookupError, ValueError):
        return None


def _repair_utf8(data: bytes) -> Decoded | None:
    """UTF-8 with a few stray bytes: a line pasted from elsewhere, or a character cut in half."""
    text = data.decode("utf-8", "surrogateescape")
    stray = len(data) - len(text.encode("utf-8", "ignore"))
    sound = len(text) - len(text.encode("ascii", "ignore")) - stray
    if sound < stray:
        return None
    first = next(_UNDECODED.finditer(text)).start()
    line = text.count("\n", 0, first) + 1
    table = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)}
    warning = f"bytes that are not UTF-8, the first on line {line}, were read as Windows-1252"
    return Decoded(text.translate(table), (warning,))


def _guess(data: bytes) -> Decoded:
    encoding = guess_code_page(data)
    if encoding is None or (text := _try(data, encoding)) is None:
        raise UnreadableError(
            "it is binary data, or text in an encoding that cannot be told; "
            "save it as UTF-8 text, PDF or DOCX"
        )
    warning = (
        f"it is not UTF-8, and was read as {encoding.replace('cp', 'Windows-')}; "
        "if letters look wrong, save it again as UTF-8"
    )
    return Decoded(text, (warning,))
