"""Bytes to text, with the encoding worked out from the bytes."""

import codecs
import re
from typing import NamedTuple

from onrecord.errors import UnreadableError

# UTF-32's little-endian mark begins with UTF-16's, so it has to come first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CODE_PAGES = [f"cp{page}" for page in (*range(1250, 1259), 874, 932, 936, 949, 950)]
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


def wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    sample = data[:_SAMPLE]
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if max(even, odd) > max(1, len(sample) // 25) and min(even, odd) <= max(even, odd) // 10:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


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
    from charset_normalizer import from_bytes

    # Lines of pure ASCII say nothing about the encoding, and would drown those that do.
    telling = b"\n".join(line for line in data.splitlines() if not line.isascii())
    sample = telling if len(telling) <= _SAMPLE else telling[:_SAMPLE].rpartition(b" ")[0]
    candidates = ["cp1252"] if _reads_as_western(sample) else []
    # Turkish differs from western text in six letters, which detectors tend to overlook.
    if re.search(rb"[a-z][\xfd\xf0]", sample) and not re.search(
        rb"[\xe0\xe1\xe3\xe5\xed\xf3]", sample
    ):
        candidates.append("cp1254")
    candidates += [match.encoding for match in from_bytes(sample, cp_isolation=_CODE_PAGES)]
    for encoding in candidates:
        if (text := _try(data, encoding)) is not None:
            warning = (
                f"it is not UTF-8, and was read as {encoding.replace('cp', 'Windows-')}; "
                "if letters look wrong, save it again as UTF-8"
            )
            return Decoded(text, (warning,))
    raise UnreadableError(
        "it is binary data, or text in an encoding that cannot be told; "
        "save it as UTF-8 text, PDF or DOCX"
    )


# In the wrong code page, letters turn into symbols inside words, into letters that hardly any
# western language has, or into whole words of accents.
_NOT_WESTERN = re.compile(r"[A-Za-zÀ-ÿ][¡-¬¯-³µ¶¸-¿×÷][A-Za-zÀ-ÿ]|[À-ÿ]{4}|[ðþýÐÞÝ]|ø[íá]|ì[a-z]")


def _reads_as_western(sample: bytes) -> bool:
    """Detectors are unreliable on a few accents, and the common code page is then the best bet."""
    text = _try(sample, "cp1252")
    if text is None:
        return False
    foreign = len(text) - len(text.encode("ascii", "ignore"))
    crowded = foreign > max(6, len(text) // 3)
    return not crowded and len(_NOT_WESTERN.findall(text)) * 30 <= foreign
