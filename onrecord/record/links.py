"""An entry as it is stored, and the rules that join entries into a chain."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from onrecord.policy.evidence import Blob
from onrecord.record.cipher import Flaw, max_ciphertext
from onrecord.record.entries import CASE_ID, Head
from onrecord.record.signing import Canonical, Count, Hex32, Signed, Time

MAX_HEADER_BYTES = 1 << 20
MAX_ENTRY_BYTES = MAX_HEADER_BYTES + 1 + max_ciphertext("entry")

LockMode = Literal["COMPLIANCE", "GOVERNANCE"]
CaseId = Annotated[str, Field(pattern=f"^{CASE_ID.pattern}$")]


class NamedBlob(Canonical):
    """`Blob` as headers spell it. `Blob` may gain fields; this may not."""

    digest: Hex32
    size: Annotated[int, Field(ge=0, le=max_ciphertext("blob"))]
    version: Annotated[str, Field(pattern=r"^[!-~]+$", max_length=1024)] | None


class Header(Signed):
    """The public part of an entry. docs/record-format.md defines every field."""

    purpose = "entry"

    format: Literal[1] = 1
    algorithms: Literal["ed25519+sha256+hkdf+aes256gcm+zlib"] = "ed25519+sha256+hkdf+aes256gcm+zlib"
    store: Hex32
    case: CaseId
    sequence: Count
    previous: Hex32 | None
    kind: Annotated[str, Field(pattern=r"^[A-Za-z0-9_.:-]{1,40}$")]
    operation: Annotated[str, Field(pattern=r"^[ -~]{1,200}$")]
    at: Time
    amendment: bool
    abandons: tuple[Count, ...]
    body: Hex32
    blobs: tuple[NamedBlob, ...]
    commitment: Hex32
    light: bool
    lock: LockMode | None
    retain_until: Time

    @property
    def named_blobs(self) -> tuple[Blob, ...]:
        return tuple(Blob(digest=b.digest, size=b.size, version=b.version) for b in self.blobs)


@dataclass(frozen=True, slots=True)
class Link:
    """An entry whose signature has been checked, still encrypted."""

    header: Header
    head: Head
    ciphertext: bytes


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def pack(header: Header, ciphertext: bytes) -> bytes:
    return header.canonical() + b"\n" + ciphertext


def unpack(
    data: bytes,
    *,
    store: str,
    case: str,
    sequence: int,
    trusts: Callable[[str], bool],
    version: str | None = None,
) -> Link:
    """Check everything that can be known from one entry alone."""
    end = data.find(b"\n", 0, MAX_HEADER_BYTES + 1)
    if end < 0:
        raise Flaw("is malformed")
    header, ciphertext = Header.parse(data[:end]), data[end + 1 :]
    header.check_signature()
    if header.store != store or not trusts(header.signer):
        raise Flaw("is signed by a key that is not this store's")
    if header.case != case:
        raise Flaw(f"belongs to {header.case}")
    if header.sequence != sequence:
        raise Flaw(f"is out of order: it was sealed as entry {header.sequence}")
    if sha256(ciphertext) != header.body:
        raise Flaw("has a body that is not the one sealed")
    return Link(header, Head(sequence=sequence, digest=sha256(data), version=version), ciphertext)


def following(head: Head | None) -> int:
    return head.sequence + 1 if head else 0


def check_follows(header: Header, previous: Head | None) -> None:
    if header.previous != (previous.digest if previous else None):
        raise Flaw("does not follow the entry before it")


def abandoned(abandons: Mapping[int, Iterable[int]]) -> set[int]:
    """Which entries are abandoned, given what each one lists.

    Newest first, because an abandoned entry's own list is void: it was written by an attempt that
    the workflow never heard from, and may name an entry that the workflow went on from.
    """
    result: set[int] = set()
    for sequence in sorted(abandons, reverse=True):
        if sequence not in result:
            result.update(abandons[sequence])
    return result
