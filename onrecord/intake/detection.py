"""Which reader a file needs, judged by its content. The name only settles ties between texts."""

import re
from typing import Literal

from onrecord.errors import UnreadableError
from onrecord.intake.office import kind_of_archive, kind_of_compound_file
from onrecord.tables.decoding import decode

Parsed = Literal[
    "pdf", "docx", "xlsx", "xls", "odf", "rtf", "html", "email", "mail", "msg", "picture"
]
"""`mail` is never detected: it is an email that came through a channel, and is read uncut."""

_PICTURE = re.compile(
    rb"(?s)\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|RIFF....WEBP|....ftyp(?:hei|avif|mif1)"
    rb"|BM....\x00\x00\x00\x00"
)
_UNSUPPORTED = (
    (
        rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar[ \x00]",
        "it is an archive, and archives are not unpacked; unpack it and send the files in it",
    ),
    (
        rb"ID3[\x02-\x04]|OggS\x00|fLaC\x00|RIFF....(?:WAVE|AVI)|\x00...ftyp|\x1a\x45\xdf\xa3",
        "it is audio or video, which is not read; send a transcript",
    ),
    (rb"\x78\x9f\x3e\x22", "it is Outlook's own wrapping (TNEF); send the mail again as HTML"),
    (rb"%!PS", "it is PostScript, which is not supported; save it as PDF"),
)

_PDF = re.compile(rb"(?:^|[\r\n\x00]|\xef\xbb\xbf)\s{0,64}%PDF-\d\.\d")
_PROLOGUE = re.compile(r"(?s)(?:\s++|<\?xml.*?\?>|<!--.*?-->)*+")
_HTML_PAGE = re.compile(r"(?i)<(?:!doctype\s+html|html|head|body)[\s>]")
_HTML_FRAGMENT = re.compile(
    r"(?i)<(?:div|p|h[1-6]|table|ul|ol|span|section|article|main|meta|title|style|br|b|a)[\s>/]"
)
_HEADER = re.compile(r"(?m)^([!-9;-~]+):")
_MAIL_TRANSPORT = {"message-id", "mime-version", "received", "return-path", "content-type"}
_MAIL_BASICS = {"from", "to", "cc", "date", "subject", "reply-to", "in-reply-to", "auto-submitted"}


def detect(data: bytes, name: str) -> Parsed | Literal["text"]:
    head, suffix = data[:1024], name.lower().rpartition(".")[2]
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return kind_of_archive(data)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        return kind_of_compound_file(data)
    if _PICTURE.match(head):
        return "picture"
    if head.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{\\rtf"):
        return "rtf"
    for signature, cause in _UNSUPPORTED:
        if re.match(signature, head, re.DOTALL):
            raise UnreadableError(cause)
    # Readers accept a PDF after a little junk, but a log or an email may quote the marker too.
    marker = _PDF.search(head)
    if marker and (marker.start() == 0 or b"%%EOF" in data[-1024:]) and suffix != "eml":
        return "pdf"
    text = decode(data[:65_536]).text
    if _is_email(text.lstrip(), suffix):
        return "email"
    return "html" if _is_html(text, suffix) else "text"


def _is_email(text: str, suffix: str) -> bool:
    block = re.split(r"\n\r?\n", text, maxsplit=1)[0]
    lines = block.splitlines()[block.startswith("From ") :]
    if not lines or not _HEADER.match(lines[0]):
        return False
    headers = {name.lower() for name in _HEADER.findall(block)}
    if suffix == "eml" or re.search(r"(?im)^content-type:\s+multipart/related", block):
        return bool(headers & (_MAIL_BASICS | _MAIL_TRANSPORT))
    if "from" not in headers or not all(_HEADER.match(x) or x[:1] in " \t" for x in lines):
        return False
    # A note that merely opens like an email would lose its other `Label: value` lines.
    plain = "@" in block and len(headers) >= 3 and headers <= _MAIL_BASICS
    return plain or bool(headers & _MAIL_TRANSPORT)


def _is_html(text: str, suffix: str) -> bool:
    prologue = _PROLOGUE.match(text)
    start = prologue.end() if prologue else 0
    if _HTML_PAGE.match(text, start):
        return True
    if suffix in ("html", "htm", "xhtml"):
        return "<" in text and not text.lstrip().startswith(("{", '["', "[{"))
    return suffix not in ("md", "markdown", "xml") and bool(_HTML_FRAGMENT.match(text, start))
