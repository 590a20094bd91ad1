"""Key backups: one file of JSON lines, in which every secret is still wrapped."""

import hashlib
import hmac
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime

from onrecord.errors import DamagedError, SettingsError, UnreadableError
from onrecord.frozen import Frozen
from onrecord.record.chain import CASES, ENTRY_KEY
from onrecord.record.cipher import Flaw
from onrecord.record.entries import ERASURE
from onrecord.record.files import replacing
from onrecord.record.keyfiles import KeyFile, Tombstone
from onrecord.record.keyring import KeyDocument, Keyring
from onrecord.record.links import MAX_ENTRY_BYTES, CaseId, Header
from onrecord.record.retention import held_in_bucket
from onrecord.record.rotation import recover_successions
from onrecord.record.store import Buckets, Store
from onrecord.settings import Settings

_MAX_LINE = 16 << 20


class Restoration(Frozen):
    backed_up_at: datetime
    restored: tuple[str, ...]
    """Cases whose key was missing, and is back."""
    erased: tuple[str, ...]
    """Cases whose erasure was found on the chain, and applied again."""
    lost: tuple[str, ...]
    """Cases that have a record and no key, in the store or in the backup."""


class _Line(KeyDocument):
    case: CaseId
    file: KeyFile


class _LastLine(KeyDocument):
    format: Literal[1] = 1
    at: AwareDatetime
    keyring: bytes
    digest: str
    """A keyed digest of the lines before it."""


def back_up(store: Store, path: Path) -> int:
    at, digest, keys = datetime.now(UTC), hashlib.sha256(), 0
    with replacing(path) as out:
        for case in store.files.cases():
            if found := store.files.fetch(case):
                line = _Line(case=case, file=found[0]).stored() + b"\n"
                digest.update(line)
                out.write(line)
                keys += not found[0].gone
        # Last, so that it holds every generation that the keys above are wrapped by.
        keyring = store.keyring.reload()
        keyed = store.keyring.digest("key-backup", digest.digest())
        out.write(_LastLine(at=at, keyring=keyring, digest=keyed).stored() + b"\n")
    return keys


def restore(settings: Settings, path: Path) -> Restoration:
    """Put back what is missing. Nothing in the store is overwritten, except to erase it."""
    store, at = _open_store(settings, path)
    recover_successions(store)
    restored, erased, lost = [], [], []
    for text in _lines(path):
        if text.startswith(b'{"case":'):
            line = _Line.parse(text)
            file = _restore(store, line.case, line.file)
            if file and file.key:
                restored.append(line.case)
            elif file and not line.file.gone:
                erased.append(line.case)
    # Covers keys that came back some other way, such as a copy of the whole bucket.
    for case in store.cases():
        if _erase_again(store, case):
            erased.append(case)
        elif store.files.fetch(case) is None:
            lost.append(case)
    return Restoration(
        backed_up_at=at, restored=tuple(restored), erased=tuple(sorted(erased)), lost=tuple(lost)
    )


def _open_store(settings: Settings, path: Path) -> tuple[Store, datetime]:
    """Check the backup whole, and that it is this store's, before anything is written."""
    digest, text = hashlib.sha256(), b""
    for following in _lines(path):
        digest.update(text)
        text = following
    try:
        last = _LastLine.parse(text)
    except Flaw:
        raise UnreadableError(f"{path} is not a key backup, or has been cut short.") from None
    buckets = Buckets.open(settings)
    live = Keyring.fetch(buckets.unlocked)
    keyring = Keyring(buckets.unlocked, buckets.master, live or last.keyring)
    if not hmac.compare_digest(keyring.digest("key-backup", digest.digest()), last.digest):
        raise DamagedError(f"{path} has been changed, or is a backup of another store.")
    if live is None:
        if _sealing_store(buckets) not in (None, keyring.identity.lineage.store):
            raise SettingsError(
                f'{path} is not a backup of the store in bucket "{buckets.locked.name}".'
            )
        buckets.install(last.keyring)
    return Store.open(buckets), last.at


def _sealing_store(buckets: Buckets) -> str | None:
    for versions in buckets.locked.versions(CASES):
        oldest = next((version for version in versions if not version.marker), None)
        if oldest and ENTRY_KEY.fullmatch(oldest.key):
            try:
                data, _ = buckets.locked.get(oldest.key, oldest.id, limit=MAX_ENTRY_BYTES)
                return Header.parse(data.partition(b"\n")[0]).store
            except Flaw:
                continue
    return None


def _restore(store: Store, case: str, file: KeyFile) -> KeyFile | None:
    if store.files.fetch(case):
        return None
    chain = store.find_chain(case)
    last = chain.last() if chain else None
    if last and last.header.kind == ERASURE:
        file = file.but(key=None, lookup=None, erasure=file.erasure or Tombstone(at=last.header.at))
    elif last:
        held = file.held if file.light else held_in_bucket(store, case)
        file = file.but(held=held, amended=last.head.sequence)
    elif file.key:
        return None  # Its record was purged since, or was a light one in the lost bucket.
    if file.lookup and not file.gone:
        store.unlocked.put(file.lookup, b"")
    if not store.files.add(case, file):
        return None
    store.files.rewrap(case)
    return file


def _erase_again(store: Store, case: str) -> bool:
    chain, found = store.find_chain(case), store.files.fetch(case)
    last = chain.last() if chain else None
    if last is None or last.header.kind != ERASURE or (found and found[0].key is None):
        return False
    tombstone = Tombstone(at=last.header.at)
    store.files.add(case, KeyFile(key=None, light=last.header.light, erasure=tombstone))
    file = store.files.update(
        case, lambda file: file.but(key=None, held=False, erasure=file.erasure or tombstone)
    )
    store.forget_subject(case, file)
    return True


def _lines(path: Path) -> Iterator[bytes]:
    try:
        with path.open("rb") as file:
            yield from iter(lambda: file.readline(_MAX_LINE), b"")
    except OSError as error:
        raise UnreadableError(f"{path}: {error.strerror}.") from None
