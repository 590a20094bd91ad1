"""A store: the locked bucket, the key bucket and the keyring, checked and put together."""

import heapq
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Self

from onrecord.errors import DamagedError, ErasedError, NotFoundError, OnrecordError, SettingsError
from onrecord.record.aws import Refusal, s3_client
from onrecord.record.bucket import Bucket
from onrecord.record.chain import CASES, Chain, Place
from onrecord.record.changes import Changes
from onrecord.record.cipher import CaseKey
from onrecord.record.entries import CASE_ID, ERASURE
from onrecord.record.keyfiles import KEY_FILES, KeyFile, KeyFiles, Unwrapped
from onrecord.record.keyring import KEYRING, Keyring
from onrecord.record.links import LockMode
from onrecord.record.log import Log
from onrecord.record.masters import MasterKey, master_key
from onrecord.record.reading import erased
from onrecord.settings import Settings

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client


@dataclass(frozen=True, slots=True)
class Case:
    """A case that can be read and written."""

    key: CaseKey
    file: KeyFile
    chain: Chain


@dataclass(frozen=True, slots=True)
class Buckets:
    """What the settings name, before any key has been opened."""

    locked: Bucket
    unlocked: Bucket
    mode: LockMode
    master: MasterKey

    @classmethod
    def open(cls, settings: Settings, client: "S3Client | None" = None) -> Self:
        if not settings.bucket or not settings.key_bucket or settings.bucket == settings.key_bucket:
            raise SettingsError(
                "The store needs two buckets: set ONRECORD_BUCKET to one with Object Lock, and "
                "ONRECORD_KEY_BUCKET to another without versioning. See docs/production.md."
            )
        if settings.lock_mode is None:
            raise SettingsError(
                f'Choose how bucket "{settings.bucket}" locks records: set ONRECORD_LOCK_MODE to '
                "COMPLIANCE (nobody can delete them early) or GOVERNANCE (an administrator can)."
            )
        master, client = master_key(settings), client or s3_client(settings)
        locked = Bucket(client, settings.bucket, versioned=True)
        unlocked = Bucket(client, settings.key_bucket, versioned=False)
        with _blaming_settings():
            _check_buckets(locked, unlocked)
        return cls(locked, unlocked, settings.lock_mode, master)

    def install(self, keyring: bytes) -> None:
        """Of several that race to install a keyring, one wins, and the rest then read it."""
        Keyring(self.unlocked, self.master, keyring)  # Never install what we cannot open.
        _check_conditional_writes(self.unlocked)
        self.unlocked.put(KEYRING, keyring)


class Store:
    def __init__(self, buckets: Buckets, keyring: Keyring) -> None:
        self.locked = buckets.locked
        self.unlocked = buckets.unlocked
        self.mode = buckets.mode
        self.keyring = keyring
        self.files = KeyFiles(buckets.unlocked, keyring)
        self.changes = Changes(buckets.unlocked)
        self.log = Log(buckets.locked, buckets.unlocked, buckets.mode, keyring)

    @classmethod
    def open(cls, buckets: Buckets) -> Self:
        with _blaming_settings():
            stored = Keyring.fetch(buckets.unlocked)
            if stored is None:
                if not (any(buckets.locked.keys(CASES)) or any(buckets.unlocked.keys(KEY_FILES))):
                    buckets.install(Keyring.generate(buckets.master))
                stored = Keyring.fetch(buckets.unlocked)
            if stored is None:
                raise DamagedError(
                    f'The store holds cases, but bucket "{buckets.unlocked.name}" has no keyring. '
                    "Check ONRECORD_KEY_BUCKET, or restore a key backup; see docs/production.md."
                )
            return cls(buckets, Keyring(buckets.unlocked, buckets.master, stored))

    def cases(self) -> Iterator[str]:
        both = heapq.merge(_cases(self.locked), _cases(self.unlocked))
        return (case for case, _ in groupby(both))

    def chain(self, case: str, *, light: bool) -> Chain:
        return Chain(self.unlocked if light else self.locked, self.keyring, case)

    def find_chain(self, case: str) -> Chain | None:
        """The case's chain, found without its key file, which anyone with access can rewrite."""
        if not CASE_ID.fullmatch(case):
            return None
        chains = (self.chain(case, light=light) for light in (False, True))
        return next((chain for chain in chains if chain.exists()), None)

    def existing_chain(self, case: str) -> Chain:
        if chain := self.find_chain(case):
            return chain
        self.case(case, fresh=True)  # A purged case has its own error.
        raise not_found(case)

    def forget_subject(self, case: str, file: KeyFile) -> None:
        if file.lookup:
            self.unlocked.delete(file.lookup)
            self.files.update(case, lambda file: file.but(lookup=None))

    def unwrapped(self, case: str, *, fresh: bool = False) -> Unwrapped:
        found = None
        if CASE_ID.fullmatch(case):
            found = (None if fresh else self.files.cached(case)) or self.files.load(case)
        if found is None:
            raise self.keyless(case) or not_found(case)
        return found

    def case(self, case: str, *, fresh: bool = False) -> Case:
        found = self.unwrapped(case, fresh=fresh)
        if found.key is None or found.file.gone:
            raise gone(case, found.file)
        return Case(found.key, found.file, self.chain(case, light=found.file.light))

    def keyless(self, case: str) -> OnrecordError | None:
        """What it means that a case has no key file. `None` if it has no chain either."""
        chain = self.find_chain(case)
        if chain is None:
            return None
        if (last := chain.last()) and last.header.kind == ERASURE:
            return erased(case)
        return DamagedError(
            f"{case}: the key is missing, and no erasure was sealed. Restore a key backup; "
            "see docs/production.md."
        )


def not_found(case: str) -> NotFoundError:
    return NotFoundError(f"No record of a case {case[:80]!r}. `onrecord list` shows the cases.")


def gone(case: str, file: KeyFile) -> ErasedError:
    if file.purged_at:
        return ErasedError(f"{case} was purged on {file.purged_at:%Y-%m-%d}, after it expired.")
    return erased(case)


def _cases(bucket: Bucket) -> Iterator[str]:
    for versions in bucket.versions(CASES):
        if Place.of(versions):
            yield versions[0].key.split("/")[2]


@contextmanager
def _blaming_settings() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise SettingsError(str(refusal)) from None


def _check_buckets(locked: Bucket, unlocked: Bucket) -> None:
    if not locked.has_object_lock():
        any(locked.keys(CASES))  # SeaweedFS says the same of a bucket that does not exist.
        raise SettingsError(
            f'Bucket "{locked.name}" does not have Object Lock, so records in it could be '
            "rewritten. Enable Object Lock on it, or name another in ONRECORD_BUCKET."
        )
    if unlocked.was_ever_versioned():
        raise SettingsError(
            f'Key bucket "{unlocked.name}" is or was versioned, so an erased key would survive in '
            "it. Name a bucket that never had versioning in ONRECORD_KEY_BUCKET."
        )


def _check_conditional_writes(bucket: Bucket) -> None:
    """Some S3 servers ignore conditions. There, chains would fork and erased keys come back."""
    bucket.put("probe", b"probe")
    if bucket.put("probe", b"probe") or bucket.put("probe", b"probe", replacing=f'"{"0" * 32}"'):
        raise SettingsError(
            f'The server of bucket "{bucket.name}" ignores If-None-Match or If-Match on writes. '
            "Use one that honours both, such as AWS S3, SeaweedFS or MinIO."
        )
