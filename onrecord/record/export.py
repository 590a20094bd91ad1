"""Writing a case's record to a bundle."""

import hashlib
import stat
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from onrecord.errors import RefusedError
from onrecord.policy.evidence import Blob
from onrecord.record.archive import (
    KEY,
    MANIFEST,
    MAX_MEMBERS,
    PROOFS,
    Manifest,
    Proofs,
    ProvenManifest,
    StampedProof,
    blob_name,
    entry_name,
)
from onrecord.record.chain import Chain
from onrecord.record.checkpoints import HeadLeaf
from onrecord.record.cipher import Flaw
from onrecord.record.entries import ERASURE, Head
from onrecord.record.files import replacing
from onrecord.record.links import pack, sha256
from onrecord.record.log import Log
from onrecord.record.reading import damaged, erased
from onrecord.record.stamps import first_stamp
from onrecord.record.store import Store, not_found

_UNIX = 3
_MAX_PROOFS = 1000


def export(store: Store, case: str, path: Path, *, readable: bool) -> Head:
    chain = store.existing_chain(case)
    key = store.case(case, fresh=True).key if readable else None
    proofs = _proofs(store.log, case)  # First, so that none is of an entry that the bundle lacks.
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        head, written = None, set()
        for link in chain.links():
            if key and link.header.kind == ERASURE:
                raise erased(case)
            head = link.head
            _add(archive, entry_name(head.sequence), [pack(link.header, link.ciphertext)])
            for blob in link.header.named_blobs:
                if blob.digest not in written:
                    written.add(blob.digest)
                    _add(archive, blob_name(blob.digest), _checked(chain, blob))
        if head is None:
            raise not_found(case)
        if key:
            _add(archive, KEY, [key.secret.hex().encode()])
        store.keyring.refresh(now=True)
        identity = store.keyring.identity
        manifest: Manifest | ProvenManifest = Manifest(
            store=identity.lineage.store,
            successions=identity.lineage.successions,
            signer=identity.signer.public_key,
            case=case,
            count=head.sequence + 1,
            head=head.digest,
            at=datetime.now(UTC),
            readable=readable,
        )
        if proofs:
            _add(archive, PROOFS, [proofs])
            manifest = ProvenManifest(**dict(manifest) | {"format": 2}, proofs=sha256(proofs))
        _add(archive, MANIFEST, [identity.signer.sign(manifest).canonical()])
    return head


def _proofs(log: Log, case: str) -> bytes | None:
    """Each shows by when its entries existed, so the early ones matter as much as the last."""
    found = [each for each in log.proofs(case) if isinstance(each[2], HeadLeaf)]
    del found[_MAX_PROOFS - 1 : -1]
    stamped = []
    for proof, checkpoint, _ in found:
        stamp = None
        with suppress(Flaw):  # Verifying the case in the store reports it.
            stamp = first_stamp(list(log.stamps(checkpoint.number)), checkpoint, ())
        stamped.append(StampedProof(**dict(proof), stamp=stamp.data.hex() if stamp else None))
    return Proofs(proofs=tuple(stamped)).canonical() if stamped else None


def _add(archive: zipfile.ZipFile, name: str, chunks: Iterable[bytes]) -> None:
    if len(archive.filelist) >= MAX_MEMBERS:
        raise RefusedError(f"A bundle holds at most {MAX_MEMBERS:,} entries and blobs.")
    # No time, owner or compression, so that the same record always gives the same members.
    member = zipfile.ZipInfo(name)
    member.create_system, member.external_attr = _UNIX, (stat.S_IFREG | 0o600) << 16
    with archive.open(member, "w") as file:
        for chunk in chunks:
            file.write(chunk)


def _checked(chain: Chain, blob: Blob) -> Iterator[bytes]:
    digest = hashlib.sha256()
    try:
        for chunk in chain.blob(blob):
            digest.update(chunk)
            yield chunk
        if digest.hexdigest() != blob.digest:
            raise Flaw("is not the one sealed")
    except Flaw as flaw:
        raise damaged(chain.case, f"blob {blob.digest}", flaw) from None
