"""Encryption: AES-256-GCM, and the subkeys of a case key."""

import os
import zlib
from collections.abc import Iterable, Iterator
from typing import Literal, Protocol

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

KEY_BYTES = 32
CHUNK_BYTES = 1 << 20
_NONCE_BYTES = 12
_TAG_BYTES = 16

Purpose = Literal["entry", "blob", "payload"]
MAX_PLAINTEXT: dict[Purpose, int] = {"entry": 64 << 20, "blob": 256 << 20, "payload": 64 << 20}


class Flaw(Exception):
    """Bytes are not what the format requires. The message continues "entry 3 ..."."""


def max_ciphertext(purpose: Purpose) -> int:
    # zlib makes incompressible data slightly longer.
    return MAX_PLAINTEXT[purpose] + (1 << 20)


def new_key() -> bytes:
    return os.urandom(KEY_BYTES)


def derive(secret: bytes, info: str) -> bytes:
    return HKDF(SHA256(), KEY_BYTES, salt=None, info=f"onrecord/1/{info}".encode()).derive(secret)


def encrypt(key: bytes, data: bytes, context: str) -> bytes:
    nonce = os.urandom(_NONCE_BYTES)
    return nonce + AESGCM(key).encrypt(nonce, data, context.encode())


def decrypt(key: bytes, data: bytes, context: str) -> bytes:
    view = memoryview(data)
    try:
        return AESGCM(key).decrypt(view[:_NONCE_BYTES], view[_NONCE_BYTES:], context.encode())
    except (InvalidTag, ValueError):
        raise Flaw("does not decrypt") from None


class CaseKey:
    """The key of one case. Whoever holds it can read the case; destroying it erases the case."""

    def __init__(self, case: str, secret: bytes) -> None:
        self.case = case
        self.secret = secret
        # GCM alone would let one ciphertext decrypt, differently, under two chosen keys.
        self.commitment = derive(secret, f"commitment/{case}").hex()
        self._subkeys = {purpose: derive(secret, f"{purpose}/{case}") for purpose in MAX_PLAINTEXT}

    def encrypt(self, purpose: Purpose, data: bytes) -> bytes:
        return encrypt(self._subkeys[purpose], zlib.compress(data), self.case)

    def decrypt(self, purpose: Purpose, data: bytes) -> bytes:
        compressed = decrypt(self._subkeys[purpose], data, self.case)
        return b"".join(_inflate([compressed], MAX_PLAINTEXT[purpose]))

    def check(self, purpose: Purpose, chunks: Iterable[bytes]) -> int:
        """The length of what `decrypt` would return, found a chunk at a time."""
        return sum(
            map(len, _inflate(self._decrypt_chunks(purpose, chunks), MAX_PLAINTEXT[purpose]))
        )

    def _decrypt_chunks(self, purpose: Purpose, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """What this yields is not authentic until it ends, so it is only ever thrown away."""
        decryptor, held = None, b""
        for chunk in chunks:
            held += chunk
            if decryptor is None and len(held) >= _NONCE_BYTES:
                mode = modes.GCM(held[:_NONCE_BYTES])
                decryptor = Cipher(algorithms.AES(self._subkeys[purpose]), mode).decryptor()
                decryptor.authenticate_additional_data(self.case.encode())
                held = held[_NONCE_BYTES:]
            if decryptor is not None:
                yield decryptor.update(held[:-_TAG_BYTES])
                held = held[-_TAG_BYTES:]
        if decryptor is None:
            raise Flaw("does not decrypt")
        try:
            decryptor.finalize_with_tag(held)
        except (InvalidTag, ValueError):
            raise Flaw("does not decrypt") from None


class KeySource(Protocol):
    """Where the payload codec gets keys: the store (`Records`) or a readable `Bundle`."""

    def key(self, case: str) -> CaseKey:
        """May block on the network."""

    def cached_key(self, case: str) -> CaseKey | None:
        """Never blocks."""


def _inflate(chunks: Iterable[bytes], limit: int) -> Iterator[bytes]:
    inflater, size = zlib.decompressobj(), 0
    try:
        for chunk in chunks:
            # In slices, because every call copies whatever input it did not consume.
            for start in range(0, len(chunk), CHUNK_BYTES):
                rest = chunk[start : start + CHUNK_BYTES]
                while piece := inflater.decompress(rest, CHUNK_BYTES):
                    size += len(piece)
                    if size > limit:
                        raise Flaw(f"expands to more than {limit >> 20} MiB")
                    yield piece
                    rest = b"" if inflater.eof else inflater.unconsumed_tail
                if inflater.unused_data:
                    raise Flaw("does not decompress")
    except zlib.error:
        raise Flaw("does not decompress") from None
    if not inflater.eof:
        raise Flaw("does not decompress")
