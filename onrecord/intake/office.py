"""The containers of office files: zip for the newer ones, and compound files for the older."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from html import unescape
from typing import TYPE_CHECKING, Literal, NamedTuple

from onrecord.errors import UnreadableError
from onrecord.intake import limits
from onrecord.intake.extraction import Attachment

if TYPE_CHECKING:
    from lxml.etree import _Element

_DAMAGED = "it is a damaged or incomplete office or zip file; save or download it again"


class Relationship(NamedTuple):
    kind: str
    part: str


def kind_of_archive(data: bytes) -> Literal["docx", "xlsx", "odf"]:
    """Refuses an oversized archive by its directory alone, without unpacking anything."""
    too_large = UnreadableError(
        f"it expands to more than the limit of {limits.EXPANDED_BYTES // limits.MB} MB or "
        f"{limits.ARCHIVE_MEMBERS:,} parts; split it, or save it as PDF or CSV"
    )
    if data.count(b"PK\x01\x02") > limits.ARCHIVE_MEMBERS:
        raise too_large
    try:
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OverflowError):
        raise UnreadableError(_DAMAGED) from None
    # zipfile stops at a member's declared size, so understating it gains nothing.
    if sum(member.file_size for member in members) > limits.EXPANDED_BYTES:
        raise too_large
    if any(member.flag_bits & 1 for member in members):
        raise UnreadableError("it is an encrypted archive; unpack it and send the files in it")
    names = {member.filename for member in members}
    if names & {"[Content_Types].xml", "_rels/.rels"} and "xl/workbook.bin" not in names:
        folders = {name.partition("/")[0] for name in names}
        if folders & {"word", "xl"}:
            return "docx" if "word" in folders else "xlsx"
    if {"mimetype", "content.xml"} <= names and b".presentation" not in data[:200]:
        return "odf"
    if names & {"ppt/presentation.xml", "content.xml", "Index/Document.iwa", "xl/workbook.bin"}:
        raise UnreadableError(
            "it is a presentation, iWork or XLSB file, which is not supported; "
            "save it as PDF, DOCX or XLSX"
        )
    raise UnreadableError(
        "it is an archive, and archives are not unpacked; unpack it and send the files in it"
    )


def kind_of_compound_file(data: bytes) -> Literal["xls", "msg"]:
    """By the names of its streams, so that no parser runs outside the child process."""

    def has(stream: str) -> bool:
        return f"{stream}\0".encode("utf-16-le") in data

    if has("__properties_version1.0"):
        return "msg"
    if has("EncryptedPackage"):
        raise UnreadableError(limits.ENCRYPTED)
    if (has("Workbook") or has("Book")) and not (has("WordDocument") or has("Current User")):
        return "xls"
    raise UnreadableError(
        "it is damaged, or in an older Office format (.doc or .ppt) that is not supported; "
        "save it as DOCX or PDF"
    )


class Package:
    def __init__(self, data: bytes) -> None:
        self.archive = zipfile.ZipFile(io.BytesIO(data))
        self.names = self.archive.namelist()

    def main_part(self) -> str:
        return next(x.part for x in self.relationships("").values() if x.kind == "officeDocument")

    def pictures(self) -> list[Attachment]:
        found = (x for x in self.names if re.search(r"(?:media|Pictures)/[^/]+$", x))
        return [Attachment(name=posixpath.basename(x), data=self.archive.read(x)) for x in found]

    def xml(self, part: str) -> "_Element":
        """A part, without namespaces: strict and transitional files differ in nothing else."""
        from lxml import etree

        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        root = etree.fromstring(self.archive.read(part), parser)
        for element in root.iter("*"):
            element.tag = element.tag.rpartition("}")[2]
            for name, value in element.items():
                element.set(str(name).rpartition("}")[2], value)
        return root

    def relationships(self, part: str) -> dict[str, Relationship]:
        folder, name = posixpath.split(part)
        index = posixpath.join(folder, "_rels", f"{name}.rels")
        if index not in self.names:
            return {}
        return {
            link.get("Id", ""): Relationship(
                link.get("Type", "").rpartition("/")[2],
                posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/"),
            )
            for link in self.xml(index)
            if link.get("TargetMode") != "External"
        }

    def asides(self) -> Iterator[str]:
        """Comments, properties and link targets: text in the file that is not in the document."""
        for name in self.names:
            if re.search(r"(?i)(?:comments?\d*|docProps/\w+|connections|meta)\.xml$|\.rels$", name):
                source = self.archive.read(name).decode("utf-8", "replace")
                yield unescape(re.sub(r"<[^<>]*>", "", re.sub(r"</[\w:]{2,}>", r"\g<0> ", source)))
                yield unescape(" ".join(re.findall(r'(?:Target|connection)="([^"]*)"', source)))
