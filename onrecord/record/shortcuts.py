"""Where an open case's shortcut is kept: a copy of its record that is read in one request.

It is no part of the record, and losing it costs only time. It is under the case's key, so erasure
covers it. It carries a digest that only this store can make, because the holder of a readable
bundle has that key too.
"""

import hmac

from onrecord.record.cipher import Flaw, max_ciphertext
from onrecord.record.store import Store

_DIGEST_BYTES = 64


class Shortcuts:
    def __init__(self, store: Store) -> None:
        self._store = store

    def put(self, case: str, data: bytes) -> None:
        ciphertext = self._store.case(case, fresh=True).key.encrypt("payload", data)
        self._store.unlocked.overwrite(_key(case), self._digest(case, ciphertext) + ciphertext)

    def get(self, case: str) -> bytes | None:
        key = self._store.case(case).key
        try:
            data, _ = self._store.unlocked.get(_key(case), limit=max_ciphertext("payload"))
            digest, ciphertext = data[:_DIGEST_BYTES], data[_DIGEST_BYTES:]
            is_ours = hmac.compare_digest(digest, self._digest(case, ciphertext))
            return key.decrypt("payload", ciphertext) if is_ours else None
        except Flaw:
            return None

    def delete(self, case: str) -> None:
        self._store.unlocked.delete(_key(case))

    def _digest(self, case: str, ciphertext: bytes) -> bytes:
        return self._store.keyring.digest("shortcut", case.encode() + ciphertext).encode()


def _key(case: str) -> str:
    return f"shortcuts/{case.removeprefix('case-')[:2]}/{case}"
