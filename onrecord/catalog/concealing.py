"""What keeps personal text out of the catalog. docs/results.md says what it does not hide."""

import hmac
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

from onrecord.cases.summary import Summary
from onrecord.errors import DamagedError, ErasedError, NotFoundError
from onrecord.record import cipher
from onrecord.record.cipher import CaseKey

_READERS = 8
_SUMMARY_BLOCK = 512
_SORT_KEY_BLOCK = 32


class Keys(Protocol):
    """The part of `Records` that the catalog needs. No rotation changes any of these keys."""

    def check_readable(self, case: str) -> None: ...

    def key(self, case: str) -> CaseKey: ...

    def keyed_digest(self, purpose: str, data: bytes) -> str: ...


class Concealer:
    def __init__(self, keys: Keys) -> None:
        self._keys = keys
        self._marking = bytes.fromhex(keys.keyed_digest("catalog-marks", b""))
        self._ordering = bytes.fromhex(keys.keyed_digest("catalog-order", b""))

    def mark(self, *parts: str, size: int = 8) -> int:
        """A number that stands for some text, and that only this store can work out."""
        text = "\0".join(parts).encode(errors="surrogatepass")
        return int.from_bytes(hmac.digest(self._marking, text, "sha256")[:size], signed=True)

    def seal(self, case: str, summary: Summary) -> bytes:
        """Under the case's own key, so an erasure reaches it in every copy of the catalog."""
        data = _padded(summary.model_dump_json(), _SUMMARY_BLOCK)
        return cipher.encrypt(self._key_of(case), data, case)

    def open(self, sealed: Mapping[str, bytes]) -> dict[str, Summary | None]:
        """By case. An erased case is left out, and one that cannot be read is `None`."""
        found: dict[str, Summary | None] = {}

        def read(case: str) -> None:
            try:
                data = cipher.decrypt(self._key_of(case), sealed[case], case)
                found[case] = Summary.model_validate_json(data)
            except ErasedError:
                pass
            except (cipher.Flaw, DamagedError, NotFoundError):
                found[case] = None

        with ThreadPoolExecutor(_READERS) as readers:  # Each key is one request to the store.
            list(readers.map(read, sealed))
        return found

    def seal_sort_key(self, case: str, key: str) -> bytes:
        """Under a key of the store's, because placing one case reads the keys of many."""
        return cipher.encrypt(self._ordering, _padded(key, _SORT_KEY_BLOCK), case)

    def open_sort_key(self, case: str, sealed: bytes) -> str:
        return cipher.decrypt(self._ordering, sealed, case).decode().rstrip(" ")

    def _key_of(self, case: str) -> bytes:
        self._keys.check_readable(case)
        return cipher.derive(self._keys.key(case).secret, f"summary/{case}")


def _padded(text: str, block: int) -> bytes:
    """Otherwise the length would tell "true" from "false"."""
    data = text.encode()
    return data + b" " * (-len(data) % block)
