"""Bytes to text, in whichever encoding an editor or a spreadsheet saved them."""

import codecs
import re
from contextlib import suppress

from onrecord.errors import UnreadableError
from onrecord.tables.code_pages import guess_code_page

# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Bells, backspaces, form feeds and escapes are left out: logs are full of them.
_CONTROL = re.compile(r"[\x00-\x06\x0e-\x1a\x1c-\x1f]")
_FENCED = re.compile(r"(\s*+)```\w*+[ \t]*+(\n.*\n)```\s*+", re.DOTALL)
_SAMPLE = 65_536


def decode(data: bytes, name: str) -> str:
    """The text without its byte-order mark. Line ends are left as they are.

    Raises `UnreadableError` for binary data, and for text that no one encoding explains.
    """
    encoding = "utf-8" if data.startswith(codecs.BOM_UTF8) else wide_encoding(data)
    if encoding is None:
        _refuse_binary(data[:_SAMPLE].decode("latin-1"), name)
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        if encoding or _is_mostly_utf8(data):
            before = data[: error.start].decode(encoding or "utf-8", "replace")
            line = before.count("\n") + 1
            raise UnreadableError(
                f"{name}:{line}: the text is damaged here, or mixes two encodings; "
                "retype any odd characters on this line and save the file as UTF-8"
            ) from None
        text = _from_code_page(data, name)
    _refuse_binary(text[:_SAMPLE], name)
    return text.lstrip("\ufeff")


def wide_encoding(data: bytes) -> str | None:
    """UTF-16 or UTF-32, if the data is in one of them."""
    marked = next((each for mark, each in _MARKS if data.startswith(mark)), None)
    return marked or _unmarked_utf16(data[:_SAMPLE])


def plain_lines(text: str) -> str:
    """With `\\n` line ends, and without the Markdown fence that a copy from a chat brings along."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")
    return fenced[1] + fenced[2] if (fenced := _FENCED.fullmatch(text)) else text


def _unmarked_utf16(head: bytes) -> str | None:
    """In UTF-16, spaces, digits and line ends put a zero on the same side of each pair."""
    even, odd = head[::2].count(0), head[1::2].count(0)
    # The floor keeps a stray zero in an ordinary file from passing for UTF-16.
    if max(even, odd) < max(2, len(head) // 50) or min(even, odd) * 4 > max(even, odd):
        return None
    encoding = "utf-16-le" if odd > even else "utf-16-be"
    text = head.decode(encoding, "replace")
    is_spaced = re.search(r"[ \n]", text) or text.isascii()
    return encoding if is_spaced and text.count("\ufffd") <= 1 else None


def _refuse_binary(head: str, name: str) -> None:
    if len(_CONTROL.findall(head)) > max(1, len(head) // 50):
        raise UnreadableError(f"{name}: this is not a text file; save it as UTF-8 text")


def _is_mostly_utf8(data: bytes) -> bool:
    """Reading such a file as a code page would garble every character that is sound."""
    text = data.decode("utf-8", "replace")
    broken = text.count("\ufffd")
    return len(text) - len(text.encode("ascii", "ignore")) - broken >= 2 * broken


def _from_code_page(data: bytes, name: str) -> str:
    if code_page := guess_code_page(data):
        with suppress(UnicodeDecodeError):
            return data.decode(code_page)
    raise UnreadableError(f"{name}: its text encoding cannot be told; save it as UTF-8")
