"""Checkpoints, the leaves under them, and proofs that join the two. See docs/record-format.md."""

import hashlib
import re
from base64 import b64decode, b64encode
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

from onrecord.record import merkle
from onrecord.record.cipher import Flaw
from onrecord.record.entries import CASE_ID
from onrecord.record.signing import Canonical, Count, Hex32, Lineage, Signer, is_signed, timestamp

_NUMBER = r"[1-9][0-9]{0,14}"
_TIME = r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}\.[0-9]{6}Z"
_NOTE = re.compile(
    rf"onrecord/(?P<store>[0-9a-f]{{64}})\n(?P<size>{_NUMBER})\n(?P<root>[A-Za-z0-9+/]{{43}}=)\n"
    rf"checkpoint (?P<number>{_NUMBER}) (?P<at>{_TIME})\n\n"
    r"(?:— .+\n)*?— onrecord/(?P=store) (?P<signature>[A-Za-z0-9+/]{91}=)\n"
)
_HEAD = re.compile(rf"head ({CASE_ID.pattern}) ({_NUMBER}) ([0-9a-f]{{64}}) ({_TIME})")
_PURGE = re.compile(rf"purged ({CASE_ID.pattern}) ({_TIME})")
_ED25519 = b"\x01"


@dataclass(frozen=True, slots=True)
class HeadLeaf:
    """A case had `count` entries, and the last of them was to be kept until `until`."""

    case: str
    count: int
    head: str
    until: datetime

    def __str__(self) -> str:
        return f"head {self.case} {self.count} {self.head} {timestamp(self.until)}"


@dataclass(frozen=True, slots=True)
class PurgeLeaf:
    case: str
    at: datetime

    def __str__(self) -> str:
        return f"purged {self.case} {timestamp(self.at)}"


Leaf = HeadLeaf | PurgeLeaf


def parse_leaf(line: str) -> Leaf:
    if found := _HEAD.fullmatch(line):
        return HeadLeaf(found[1], int(found[2]), found[3], _time(found[4]))
    if found := _PURGE.fullmatch(line):
        return PurgeLeaf(found[1], _time(found[2]))
    raise Flaw("has a leaf that this release cannot read")


def own_leaf(number: int, at: datetime) -> str:
    """A checkpoint's last leaf. It makes the tree grow when nothing happened, and chains them."""
    return f"checkpoint {number} {timestamp(at)}"


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """A C2SP checkpoint with one extension line, which repeats the tree's last leaf."""

    store: str
    size: int
    root: bytes
    number: int
    at: datetime
    signature: bytes = b""
    """Four bytes that hint at the key, and then its signature."""

    @classmethod
    def parse(cls, note: str) -> Self:
        found = cls.find(note)
        if [each.note for each in found] != [note]:
            raise Flaw("is malformed")
        return found[0]

    @classmethod
    def find(cls, text: str) -> list[Self]:
        """Every checkpoint in a text, such as a mail. Witnesses' signatures are passed over."""
        return [
            cls(
                store=found["store"],
                size=int(found["size"]),
                root=b64decode(found["root"]),
                number=int(found["number"]),
                at=_time(found["at"]),
                signature=b64decode(found["signature"]),
            )
            for found in _NOTE.finditer(text)
        ]

    @property
    def origin(self) -> str:
        return f"onrecord/{self.store}"

    @property
    def body(self) -> str:
        root = b64encode(self.root).decode()
        return f"{self.origin}\n{self.size}\n{root}\n{own_leaf(self.number, self.at)}\n"

    @property
    def note(self) -> str:
        return f"{self.body}\n— {self.origin} {b64encode(self.signature).decode()}\n"

    def signed_by(self, signer: Signer) -> Self:
        signature = signer.signature(self.body.encode())
        return replace(self, signature=self._key_id(signer.public_key) + signature)

    def check_signature(self, lineage: Lineage) -> None:
        keys = [key for key in lineage.keys if self._key_id(key) == self.signature[:4]]
        if self.store != lineage.store or not keys:
            raise Flaw("is signed by a key that is not this store's")
        if not any(is_signed(key, self.signature[4:], self.body.encode()) for key in keys):
            raise Flaw("has a signature that does not match")

    def _key_id(self, public_key: str) -> bytes:
        named = f"{self.origin}\n".encode() + _ED25519 + bytes.fromhex(public_key)
        return hashlib.sha256(named).digest()[:4]


class Proof(Canonical):
    """That a checkpoint holds a leaf. It can be checked with the store's public key alone."""

    checkpoint: str
    leaf: str
    index: Count
    path: tuple[Hex32, ...]

    def check(self, lineage: Lineage, case: str) -> tuple[Checkpoint, Leaf]:
        checkpoint, leaf = Checkpoint.parse(self.checkpoint), parse_leaf(self.leaf)
        checkpoint.check_signature(lineage)
        if leaf.case != case:
            raise Flaw(f"belongs to {leaf.case}")
        root, size, path = checkpoint.root, checkpoint.size, [*map(bytes.fromhex, self.path)]
        if not merkle.includes(root, size, self.index, self.leaf.encode(), path):
            raise Flaw(f"does not lead to the root of checkpoint {checkpoint.number}")
        return checkpoint, leaf


def _time(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise Flaw("has a time that does not exist") from None
