"""Outlook's MSG files, turned into the email that they stand for."""

import io
import struct
from datetime import UTC, datetime, timedelta
from email.header import Header
from email.message import Message
from email.mime.application import MIMEApplication
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from email.parser import HeaderParser
from email.utils import format_datetime

from compressed_rtf import decompress
from olefile import OleFileIO

from onrecord.intake.extraction import Extraction
from onrecord.intake.mail import read_email
from onrecord.intake.rtf import read_rtf
from onrecord.tables.decoding import decode

# Property ids, from MS-OXPROPS.
_SUBJECT, _SENT, _HEADERS, _IN_REPLY_TO, _CODE_PAGE = 0x37, 0x39, 0x7D, 0x1042, 0x3FDE
_SENDER_NAME, _SENDER_ADDRESS, _SENDER_SMTP, _ADDRESS, _SMTP = 0xC1A, 0xC1F, 0x5D01, 0x3003, 0x39FE
_BODY, _RTF, _HTML = 0x1000, 0x1009, 0x1013
_DATA, _SHORT_NAME, _FILE_NAME, _CONTENT_ID = 0x3701, 0x3704, 0x3707, 0x3712


def read_msg(data: bytes) -> Extraction:
    return read_email(_email(_Storage(OleFileIO(io.BytesIO(data)), "")))


class _Storage:
    """The properties of a message, a recipient or an attachment."""

    def __init__(self, file: OleFileIO, path: str) -> None:
        self.file, self.path = file, path

    def stream(self, name: str) -> bytes:
        path = self.path + name
        return bytes(self.file.openstream(path).read()) if self.file.exists(path) else b""

    def binary(self, id: int) -> bytes:
        return self.stream(f"__substg1.0_{id:04X}0102")

    def number(self, id: int) -> int:
        """Of a message, whose table has a shorter header if the message is attached."""
        table = self.stream("__properties_version1.0")[24 if self.path else 32 :]
        entries = struct.iter_unpack("<2xH4xQ", table[: len(table) // 16 * 16])
        return next((int(value) for key, value in entries if key == id), 0)

    def text(self, id: int) -> str:
        wide = self.stream(f"__substg1.0_{id:04X}001F").decode("utf-16-le", "replace")
        narrow = (self.stream(f"__substg1.0_{id:04X}001E") or self.binary(id)).rstrip(b"\0")
        charset = f"windows-{self.number(_CODE_PAGE) & 0xFFFF}"
        return wide.rstrip("\0") or decode(narrow, charset).text

    def children(self, prefix: str) -> list["_Storage"]:
        paths = ("/".join(path) for path in self.file.listdir(streams=False, storages=True))
        inside = (x for x in paths if x.startswith(self.path + prefix))
        return [_Storage(self.file, f"{x}/") for x in inside if "/" not in x[len(self.path) :]]


def _email(stored: _Storage) -> bytes:
    message = MIMEMultipart()
    sent = stored.number(_SENT) // 10
    address = stored.text(_SENDER_SMTP) or stored.text(_SENDER_ADDRESS)
    headers = {
        "From": f"{stored.text(_SENDER_NAME)} <{address}>".removesuffix("<>"),
        "To": ", ".join(x.text(_SMTP) or x.text(_ADDRESS) for x in stored.children("__recip")),
        "Date": sent and format_datetime(datetime(1601, 1, 1, tzinfo=UTC) + timedelta(0, 0, sent)),
        "Subject": stored.text(_SUBJECT),
        "In-Reply-To": stored.text(_IN_REPLY_TO),
    }
    received = HeaderParser().parsestr(stored.text(_HEADERS).lstrip())
    for name, value in (*headers.items(), *received.items()):
        if value and name not in message and not name.lower().startswith("content-"):
            message[name] = Header(" ".join(str(value).split())).encode()
    html, text, rtf = stored.text(_HTML), stored.text(_BODY), stored.binary(_RTF)
    if rtf and not (html or text):
        text = read_rtf(decompress(rtf)).content.text
    message.attach(MIMEText(html or text, "html" if html else "plain", "utf-8"))
    for attached in stored.children("__attach"):
        message.attach(_part(attached))
    return message.as_bytes()


def _part(stored: _Storage) -> Message:
    name, data = stored.text(_FILE_NAME) or stored.text(_SHORT_NAME), stored.binary(_DATA)
    for inner in stored.children(f"__substg1.0_{_DATA:04X}000D"):
        name, data = f"{inner.text(_SUBJECT) or 'attached'}.eml", _email(inner)
    part = MIMEApplication(data)
    part.add_header("Content-Disposition", "attachment", filename=" ".join(name.split()))
    if stored.text(_CONTENT_ID):
        part["Content-ID"] = "<inline>"
    return part
