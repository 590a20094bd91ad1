"""Writing a case's record to a bundle."""

import hashlib
import stat
import zipfile
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from onrecord.errors import RefusedError
from onrecord.policy.evidence import Blob
from onrecord.record.archive import KEY, MANIFEST, MAX_MEMBERS, Manifest, blob_name, entry_name
from onrecord.record.chain import Chain
from onrecord.record.cipher import Flaw
from onrecord.record.entries import ERASURE, Head
from onrecord.record.files import replacing
from onrecord.record.links import pack
from onrecord.record.reading import damaged, erased
from onrecord.record.store import Store, not_found

_UNIX = 3


def export(store: Store, case: str, path: Path, *, readable: bool) -> Head:
    chain = store.existing_chain(case)
    key = store.case(case, fresh=True).key if readable else None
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
        manifest = Manifest(
            store=identity.lineage.store,
            successions=identity.lineage.successions,
            signer=identity.signer.public_key,
            case=case,
            count=head.sequence + 1,
            head=head.digest,
            at=datetime.now(UTC),
            readable=readable,
        )
        _add(archive, MANIFEST, [identity.signer.sign(manifest).canonical()])
    return head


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
