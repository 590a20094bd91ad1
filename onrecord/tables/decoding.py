"""Bytes to text, for evidence, rubrics and tables alike."""

import logging
import re
from collections.abc import Callable
from typing import NamedTuple

import chardet
import webencodings

from onrecord.errors import UnreadableError

Warn = Callable[[str], object]

# Bells, backspaces, form feeds and escapes are left out: logs are full of them.
_CONTROL = re.compile("[\x00-\x06\x0e-\x19\x1c-\x1f]")
_log = logging.getLogger(__name__)


class Decoded(NamedTuple):
    text: str
    warnings: tuple[str, ...] = ()


def decode(data: bytes, declared: str | None = None) -> Decoded:
    """`declared` is what a header claims. Headers are often wrong, so Unicode overrules it."""
    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        prefer_superset=True,
        compat_names=False,
        exclude_encodings=("utf-7", "hz"),  # Ordinary ASCII can pass for these.
    )
    # With a letter or two to go on, any answer is a toss-up, and Western Europe's is the likeliest.
    encoding = (found["encoding"] or "utf-8") if found["confidence"] > 0.1 else "cp1252"
    warnings = []
    if not encoding.startswith(("utf", "iso2022")) and not data.isascii():
        # Mail programs say ASCII when they do not know, and these bytes are not.
        label = None if "ascii" in (declared or "").lower() else webencodings.lookup(declared or "")
        if label and not label.name.startswith(("utf", "x-user", "replacement")):
            encoding = label.codec_info.name
        elif found["confidence"] < 0.9:
            warnings.append(f"it is not UTF-8, and was read as {encoding.upper()}")
    text = data.decode(encoding, "replace").lstrip("\ufeff")
    # A log that was cut off by a crash is often padded with NULs, and is still text.
    sample = text[:65_536].strip("\x00")
    if len(_CONTROL.findall(sample)) > max(2, len(sample) // 50):
        raise UnreadableError("it is binary data of a type that is not read; send it as text")
    if (broken := text.find("\ufffd")) >= 0:
        warnings.append(f"line {len(text[: broken + 1].splitlines())} has a broken character")
    advice = "; if letters look wrong, save it again as UTF-8"
    return Decoded(text, tuple(warning + advice for warning in warnings))


def decode_file(data: bytes, name: str, on_warning: Warn | None = None) -> str:
    """For a rubric or a table, which cannot carry a warning. By default that goes to the log."""
    try:
        text, warnings = decode(data)
    except UnreadableError as error:
        raise UnreadableError(f"{name}: {error}") from None
    for warning in warnings:
        (on_warning or _log.warning)(f"{name}: {warning}")
    return text


def join_surrogates(text: str) -> str:
    """Half a pair cannot be stored, and becomes U+FFFD."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
