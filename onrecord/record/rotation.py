"""Replacing signing and master keys. Every step is one atomic write, and can be run again."""

from collections.abc import Iterator
from contextlib import suppress

from onrecord.record.cipher import Flaw
from onrecord.record.signing import Succession
from onrecord.record.store import Store

_SUCCESSIONS = "successions/"
_MAX_BYTES = 4096


def rotate_signing_key(store: Store) -> str:
    # Also in the locked bucket, or a restore from an older backup would not know the new key's
    # entries for its own.
    def publish(succession: Succession) -> None:
        store.locked.put(_SUCCESSIONS + succession.successor, succession.canonical())

    store.keyring.rotate_signing_key(publish)
    return store.keyring.identity.signer.public_key


def recover_successions(store: Store) -> None:
    """After a restore: trust the keys made since the backup, and replace the one they replaced."""
    if store.keyring.learn(list(_published(store))):
        rotate_signing_key(store)


def retire_master_keys(store: Store) -> None:
    store.keyring.retire_other_master_keys()
    for case in store.files.cases():
        store.files.rewrap(case)


def _published(store: Store) -> Iterator[Succession]:
    for versions in store.locked.versions(_SUCCESSIONS):
        for version in versions:
            if not version.marker:
                with suppress(Flaw):
                    data, _ = store.locked.get(version.key, version.id, limit=_MAX_BYTES)
                    succession = Succession.parse(data)
                    succession.check_signature()
                    yield succession
