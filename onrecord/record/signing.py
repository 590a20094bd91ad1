"""Canonical JSON, Ed25519 signatures, and the lineage of a store's signing keys."""

import json
from datetime import UTC, datetime
from typing import Annotated, ClassVar, Self, TypeVar

import rfc8785
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from pydantic import AwareDatetime, ConfigDict, Field, PlainSerializer, ValidationError

from onrecord.frozen import Frozen
from onrecord.record.cipher import Flaw

UNSIGNED = "0" * 128


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


Time = Annotated[AwareDatetime, PlainSerializer(timestamp)]
Hex32 = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
Signature = Annotated[str, Field(pattern=r"^[0-9a-f]{128}$")]
Count = Annotated[int, Field(ge=0, lt=2**53)]


class Canonical(Frozen):
    """A stored JSON document that has exactly one spelling. Its fields can never change."""

    model_config = ConfigDict(extra="forbid")
    newest_format: ClassVar[int] = 1

    def canonical(self, *without: str) -> bytes:
        return rfc8785.dumps(self.model_dump(mode="json", exclude=set(without)))

    @classmethod
    def parse(cls, data: bytes) -> Self:
        try:
            document = cls.model_validate_json(data)
            if document.canonical() == data:
                return document
        except (ValidationError, OverflowError, ValueError):
            pass
        raise Flaw(_why_unreadable(data, cls.newest_format))


def _why_unreadable(data: bytes, newest: int) -> str:
    try:
        stated = json.loads(data)["format"]
    except (ValueError, TypeError, KeyError, RecursionError):
        stated = None
    if isinstance(stated, int) and newest < stated < 1000:
        return f"claims format {stated}, which this release cannot read; try a newer onrecord"
    return "is malformed"


class Signed(Canonical):
    purpose: ClassVar[str]

    signer: Hex32
    signature: Signature = UNSIGNED

    def message(self) -> bytes:
        return f"onrecord/1/{self.purpose}\n".encode() + self.canonical("signature")

    def check_signature(self) -> None:
        if not is_signed(self.signer, bytes.fromhex(self.signature), self.message()):
            raise Flaw("has a signature that does not match")


def is_signed(public_key: str, signature: bytes, message: bytes) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key)).verify(signature, message)
    except (InvalidSignature, ValueError):
        return False
    return True


class Succession(Signed):
    """A new signing key, signed by the one it replaces."""

    purpose = "succession"

    successor: Hex32
    at: Time


_S = TypeVar("_S", bound=Signed)


class Signer:
    def __init__(self, seed: bytes) -> None:
        self._key = Ed25519PrivateKey.from_private_bytes(seed)
        self.public_key = self._key.public_key().public_bytes_raw().hex()

    def sign(self, document: _S) -> _S:
        return document.model_copy(update={"signature": self.signature(document.message()).hex()})

    def signature(self, message: bytes) -> bytes:
        return self._key.sign(message)


class Lineage:
    """A store's public keys. The first is the store's id, and each other is signed by an earlier.

    It is a tree, because a store restored from before a rotation has to go on from the old key.
    """

    def __init__(self, store: str, successions: tuple[Succession, ...], signer: str) -> None:
        parents: dict[str, str | None] = {store: None}
        for succession in successions:
            if succession.signer not in parents or succession.successor in parents:
                raise Flaw("lists signing keys that do not follow one another")
            succession.check_signature()
            parents[succession.successor] = succession.signer
        if signer not in parents:
            raise Flaw("is signed by a key that is not this store's")
        vouchers = [signer]
        while parent := parents[vouchers[-1]]:
            vouchers.append(parent)
        self.store = store
        self.successions = successions
        self.signer = signer
        self.keys = frozenset(parents)
        self.vouchers = tuple(reversed(vouchers))
        """The keys that a verifier may pin: from the store's first down to `signer`."""
