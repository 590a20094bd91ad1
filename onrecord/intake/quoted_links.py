"""Blanks the respondent's private link where their reply quotes it.

The mail is kept as the evidence's original, and whoever may read that must not be able to answer
in their name. Only the link's secret changes: parsing the mail and writing it again would not
leave the rest as it came.
"""

import base64
import binascii
import re

_SOFT_BREAK = rb"(?:=\r?\n)?"
_SECRET = re.compile(
    _SOFT_BREAK.join([b"(o", b"r", b"l", rb"(?:_|=5F))"]) + rb"((?:%s[0-9a-f]){64})" % _SOFT_BREAK
)
_BASE64 = re.compile(rb"(?m)(?:^[A-Za-z0-9+/=]++(?:\r?\n|\Z))++")


def without_private_links(mail: bytes) -> bytes:
    return _BASE64.sub(_blank_encoded, _blank(mail))


def _blank(data: bytes) -> bytes:
    return _SECRET.sub(lambda found: found[1] + re.sub(rb"[0-9a-f]", b"x", found[2]), data)


def _blank_encoded(block: re.Match[bytes]) -> bytes:
    try:
        decoded = base64.b64decode(block[0])
    except binascii.Error:
        return block[0]
    if (blanked := _blank(decoded)) == decoded:
        return block[0]
    encoded = base64.encodebytes(blanked)
    return encoded.replace(b"\n", b"\r\n") if b"\r" in block[0] else encoded
