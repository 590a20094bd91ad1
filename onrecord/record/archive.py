"""A bundle's zip file and manifest. The file may come from anyone, so every read is bounded."""

import io
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from onrecord.errors import UnreadableError
from onrecord.record.checkpoints import Proof
from onrecord.record.cipher import CHUNK_BYTES, Flaw
from onrecord.record.links import CaseId
from onrecord.record.signing import Canonical, Count, Hex32, Signed, Succession, Time

MANIFEST = "manifest.json"
KEY = "case.key"
PROOFS = "proofs.json"
MAX_MEMBERS = 50_000

_ENTRY = re.compile(r"entries/([0-9]{10})")
_MAX_READ = 8 << 20
_LOCAL_HEADER = struct.Struct("<4s14xI4xHH")
_ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    EOFError,
    NotImplementedError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
)


class _Manifest(Signed):
    """Any prefix of a chain verifies, so this signs where the chain ended at the export."""

    purpose = "manifest"
    newest_format: ClassVar[int] = 2

    store: Hex32
    successions: tuple[Succession, ...]
    case: CaseId
    count: Count
    head: Hex32
    at: Time
    readable: bool


class Manifest(_Manifest):
    """Of a bundle with no proofs, which every release can verify."""

    format: Literal[1] = 1


class ProvenManifest(_Manifest):
    format: Literal[2] = 2
    proofs: Hex32
    """The digest of the member that holds them."""


class StampedProof(Proof):
    stamp: Annotated[str, Field(pattern=r"^([0-9a-f]{2})+$")] | None


class Proofs(Canonical):
    proofs: tuple[StampedProof, ...]


def parse_manifest(data: bytes) -> Manifest | ProvenManifest:
    with suppress(Flaw):
        return ProvenManifest.parse(data)
    return Manifest.parse(data)


def entry_name(sequence: int) -> str:
    return f"entries/{sequence:010d}"


def blob_name(digest: str) -> str:
    return f"blobs/{digest}"


def sequence_of(name: str) -> int | None:
    named = _ENTRY.fullmatch(name)
    return int(named[1]) if named else None


def describe(name: str) -> str:
    sequence = sequence_of(name)
    return f"member {name[:80]!a}" if sequence is None else f"entry {sequence}"


class Malformed(Flaw):
    """The archive cannot be opened. The message is a whole clause."""

    def __init__(self, message: str, member: str = "") -> None:
        super().__init__(message)
        self.entry = sequence_of(member)


class _BoundedFile(io.BufferedReader):
    """`zipfile` reads the whole central directory at once, however large it claims to be."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > _MAX_READ:
            raise Malformed(f"the archive's directory is larger than {_MAX_READ >> 20} MiB")
        return super().read(size)


class Archive:
    def __init__(self, path: Path) -> None:
        try:
            if path.exists() and not path.is_file():
                raise UnreadableError(f"{path} is not a file. A bundle is one zip file.")
            self.size = path.stat().st_size
            self._file = _BoundedFile(io.FileIO(path))
        except OSError as error:
            raise UnreadableError(f"{path}: {error.strerror}.") from None
        try:
            self._zip = self._open_zip()
            self.names = self._check_members()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._file.close()

    def read(self, name: str, limit: int) -> bytes:
        return b"".join(self.stream(name, limit))

    def stream(self, name: str, limit: int) -> Iterator[bytes]:
        try:
            member = self._zip.getinfo(name)
        except KeyError:
            raise Flaw("is missing") from None
        if member.file_size > limit:
            raise Flaw("is larger than it should be")
        with _reading(), self._zip.open(member) as file:
            yield from iter(lambda: file.read(CHUNK_BYTES), b"")

    def _open_zip(self) -> zipfile.ZipFile:
        try:
            return zipfile.ZipFile(self._file)
        except _ZIP_ERRORS:
            if last := self._last_member():
                message = f"the archive is cut short or damaged at or after {describe(last)}"
                raise Malformed(message, last) from None
            raise Malformed("the file is not a zip archive") from None

    def _last_member(self) -> str:
        """Without a directory, walk the members themselves to say how far the file gets."""
        name, offset = "", 0
        for _ in range(MAX_MEMBERS):
            self._file.seek(offset)
            fixed = self._file.read(_LOCAL_HEADER.size)
            if len(fixed) < _LOCAL_HEADER.size or not fixed.startswith(b"PK\x03\x04"):
                break
            _, size, name_length, extra_length = _LOCAL_HEADER.unpack(fixed)
            if len(found := self._file.read(name_length)) == name_length:
                name = found.decode(errors="replace")
            offset += len(fixed) + name_length + extra_length + size
        return name

    def _check_members(self) -> list[str]:
        members, seen, expanded = self._zip.infolist(), set(), 0
        if len(members) > MAX_MEMBERS:
            raise Malformed(f"the archive has more than {MAX_MEMBERS:,} members")
        for member in members:
            name, flaw = member.orig_filename, None
            expanded += member.file_size
            if name in seen:
                flaw = "is in the archive twice"
            elif member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                flaw = "is compressed by a method that bundles do not use"
            # Ciphertext does not compress. This also catches members that share their bytes.
            elif expanded > 4 * self.size + (1 << 20):
                flaw = "expands to far more than the archive's size"
            if flaw:
                raise Malformed(f"{describe(name)} {flaw}", name)
            seen.add(name)
        return [member.orig_filename for member in members]


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except _ZIP_ERRORS:
        raise Flaw("is damaged in the archive") from None
