"""RFC 3161 time stamps on checkpoints. Nothing here touches the network."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from cryptography import x509

from onrecord import extras
from onrecord.errors import UnreadableError
from onrecord.record.checkpoints import Checkpoint
from onrecord.record.cipher import Flaw

if TYPE_CHECKING:
    from rfc3161_client import TimeStampResponse


@dataclass(frozen=True, slots=True)
class Stamp:
    data: bytes
    """The authority's whole reply, in DER."""
    at: datetime
    checked: bool
    """Whether its signature leads to a trusted certificate. If not, anyone could have made it."""


class StampRequest:
    def __init__(self, checkpoint: Checkpoint) -> None:
        extras.require("timestamps")
        from rfc3161_client import HashAlgorithm, TimestampRequestBuilder

        builder = TimestampRequestBuilder(checkpoint.note.encode(), HashAlgorithm.SHA256)
        self._checkpoint = checkpoint
        self._request = builder.build()
        self.data = self._request.as_bytes()

    def accept(self, reply: bytes, roots: Sequence[x509.Certificate]) -> Stamp:
        stamp = read_stamp(reply, self._checkpoint, roots)
        if _decode(reply).tst_info.nonce != self._request.nonce:
            raise Flaw("answers another request")
        return stamp


def read_stamp(data: bytes, checkpoint: Checkpoint, roots: Sequence[x509.Certificate]) -> Stamp:
    extras.require("timestamps")
    from rfc3161_client import PKIStatus, VerificationError, VerifierBuilder

    reply, digest = _decode(data), hashlib.sha256(checkpoint.note.encode()).digest()
    try:
        if reply.status != PKIStatus.GRANTED:
            raise Flaw("is a refusal")
        if reply.tst_info.message_imprint.message != digest:
            raise Flaw("is a stamp on something else")
        if roots:
            VerifierBuilder(roots=list(roots)).build().verify(reply, digest)
        return Stamp(data, reply.tst_info.gen_time, checked=bool(roots))
    except VerificationError:
        raise Flaw("is not signed by the authority whose certificate was given") from None
    except ValueError:
        raise Flaw("is malformed") from None


def first_stamp(
    stored: Sequence[bytes], checkpoint: Checkpoint, roots: Sequence[x509.Certificate]
) -> Stamp | None:
    """The oldest that checks out, since anyone who can write to the bucket can add others."""
    flaws = []
    for data in stored:
        try:
            return read_stamp(data, checkpoint, roots)
        except Flaw as flaw:
            flaws.append(flaw)
    if flaws:
        raise flaws[0]
    return None


def read_certificates(path: Path) -> tuple[x509.Certificate, ...]:
    """Authorities publish theirs in PEM or in DER."""
    try:
        data = path.read_bytes()
        if b"-----BEGIN" in data:
            return tuple(x509.load_pem_x509_certificates(data))
        return (x509.load_der_x509_certificate(data),)
    except OSError as error:
        raise UnreadableError(f"{path}: {error.strerror}.") from None
    except ValueError:
        raise UnreadableError(f"{path} holds no X.509 certificate in PEM or DER.") from None


def _decode(data: bytes) -> "TimeStampResponse":
    from rfc3161_client import decode_timestamp_response

    try:
        return decode_timestamp_response(data)
    except ValueError:
        raise Flaw("is malformed") from None
