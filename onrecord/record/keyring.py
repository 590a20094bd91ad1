"""The store's own secrets: one object in the key bucket, replaced only by compare-and-swap."""

import hmac
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal, Self

from pydantic import ConfigDict, Field, ValidationError

from onrecord.errors import DamagedError, SettingsError, UnavailableError
from onrecord.frozen import Stored
from onrecord.record import cipher
from onrecord.record.aws import Refusal
from onrecord.record.bucket import Absent, Bucket, contend
from onrecord.record.cipher import Flaw
from onrecord.record.masters import MasterKey, MasterKind
from onrecord.record.signing import Lineage, Signer, Succession

KEYRING = "keyring"
KEYRING_SECONDS = 60.0
"""The longest that a running process goes on signing with a key that has been replaced."""

_MAX_BYTES = 4 << 20
_log = logging.getLogger(__name__)


class KeyDocument(Stored):
    """JSON in the key bucket, where bytes are hex. Change a copy, so that unknown fields stay."""

    model_config = ConfigDict(ser_json_bytes="hex", val_json_bytes="hex")

    def stored(self) -> bytes:
        return self.model_dump_json().encode()

    @classmethod
    def parse(cls, data: bytes) -> Self:
        try:
            return cls.model_validate_json(data)
        except ValidationError:
            raise Flaw("is malformed, or was written by a newer onrecord") from None


class Wrapped(KeyDocument):
    generation: int
    ciphertext: bytes


class _Secrets(KeyDocument):
    store: str
    successions: tuple[Succession, ...] = ()
    signing: bytes = Field(repr=False)
    digests: bytes = Field(repr=False)
    wrapping: tuple[bytes, ...] = Field(repr=False)
    """Every generation of the key that wraps case keys. Only the last wraps new ones."""


class _Slot(KeyDocument):
    kind: MasterKind
    wrapped: bytes


class _Envelope(KeyDocument):
    format: Literal[1] = 1
    slots: tuple[_Slot, ...]
    """The envelope's key, once under each master key that may open it."""
    secrets: bytes


@dataclass(frozen=True)
class _Opened:
    secrets: _Secrets
    key: bytes
    envelope: _Envelope

    def but(self, **secrets: object) -> "_Opened":
        return _Opened(self.secrets.model_copy(update=secrets), self.key, self.envelope)

    def under(self, key: bytes, *slots: _Slot) -> "_Opened":
        return _Opened(self.secrets, key, self.envelope.model_copy(update={"slots": slots}))

    def only_under(self, master: MasterKey) -> "_Opened":
        key = cipher.new_key()
        return self.under(key, _Slot(kind=master.kind, wrapped=master.wrap(key)))

    def stored(self) -> bytes:
        secrets = cipher.encrypt(self.key, self.secrets.stored(), KEYRING)
        return self.envelope.model_copy(update={"secrets": secrets}).stored()


@dataclass(frozen=True)
class Identity:
    """Who signs, as of one moment."""

    signer: Signer
    lineage: Lineage


class Keyring:
    def __init__(self, bucket: Bucket, master: MasterKey, stored: bytes) -> None:
        self._bucket = bucket
        self._master = master
        self._adopt(stored)
        self._checked = time.monotonic()

    @staticmethod
    def fetch(bucket: Bucket) -> bytes | None:
        try:
            return bucket.get(KEYRING, limit=_MAX_BYTES)[0]
        except Absent:
            return None

    @staticmethod
    def generate(master: MasterKey) -> bytes:
        seed = cipher.new_key()
        secrets = _Secrets(
            store=Signer(seed).public_key,
            signing=seed,
            digests=cipher.new_key(),
            wrapping=(cipher.new_key(),),
        )
        return _Opened(secrets, b"", _Envelope(slots=(), secrets=b"")).only_under(master).stored()

    @property
    def generation(self) -> int:
        return len(self._opened.secrets.wrapping) - 1

    def trusts(self, public_key: str) -> bool:
        if public_key not in self.identity.lineage.keys:
            self.reload()
        return public_key in self.identity.lineage.keys

    def digest(self, purpose: str, data: bytes) -> str:
        key = cipher.derive(self._opened.secrets.digests, f"digest/{purpose}")
        return hmac.digest(key, data, "sha256").hex()

    def wrap(self, data: bytes, context: str) -> Wrapped:
        keys = self._opened.secrets.wrapping
        return Wrapped(generation=len(keys) - 1, ciphertext=cipher.encrypt(keys[-1], data, context))

    def unwrap(self, wrapped: Wrapped, context: str) -> bytes:
        if wrapped.generation > self.generation:
            self.reload()
        if not 0 <= wrapped.generation <= self.generation:
            raise Flaw("is wrapped by a key that the keyring does not have")
        key = self._opened.secrets.wrapping[wrapped.generation]
        return cipher.decrypt(key, wrapped.ciphertext, context)

    def reload(self) -> bytes:
        """Pick up a rotation made elsewhere. Returns the keyring as it is stored."""
        stored, _ = self._get()
        if stored != self._stored:
            self._adopt(stored)
        return stored

    def refresh(self, *, now: bool = False) -> None:
        """Reload when it is due. The keys in hand still work, so a failure stops nothing."""
        if now or time.monotonic() - self._checked > KEYRING_SECONDS:
            self._checked = time.monotonic()
            try:
                self.reload()
            except (SettingsError, DamagedError, UnavailableError) as error:
                _log.warning("The keyring could not be refreshed: %s", error)

    def rotate_signing_key(self, publish: Callable[[Succession], None]) -> None:
        def change(opened: _Opened) -> _Opened:
            seed, old = cipher.new_key(), Signer(opened.secrets.signing)
            step = old.sign(
                Succession(
                    signer=old.public_key, successor=Signer(seed).public_key, at=datetime.now(UTC)
                )
            )
            publish(step)
            return opened.but(signing=seed, successions=(*opened.secrets.successions, step))

        self._update(change)

    def learn(self, successions: list[Succession]) -> bool:
        """Add those that descend from keys we know. Returns whether there were any."""

        def unknown(secrets: _Secrets) -> list[Succession]:
            keys, new = {secrets.store, *(step.successor for step in secrets.successions)}, []
            while step := next(
                (s for s in successions if s.signer in keys and s.successor not in keys), None
            ):
                keys.add(step.successor)
                new.append(step)
            return new

        if not unknown(self._opened.secrets):
            return False
        self._update(lambda o: o.but(successions=(*o.secrets.successions, *unknown(o.secrets))))
        return True

    def add_master_key(self, master: MasterKey) -> None:
        def change(opened: _Opened) -> _Opened:
            with suppress(Refusal):
                if _unwrap(master, opened.envelope.slots):
                    return opened
            slot = _Slot(kind=master.kind, wrapped=master.wrap(opened.key))
            if master.unwrap(slot.wrapped) != opened.key:
                raise SettingsError(f"{master.origin} cannot decrypt what it encrypts.")
            return opened.under(opened.key, *opened.envelope.slots, slot)

        self._update(change)

    def retire_other_master_keys(self) -> None:
        # Whoever had an old master key may have kept what it opened, so that is replaced too.
        def change(opened: _Opened) -> _Opened:
            wrapping = (*opened.secrets.wrapping, cipher.new_key())
            return opened.but(wrapping=wrapping).only_under(self._master)

        self._update(change)

    def _update(self, change: Callable[[_Opened], _Opened]) -> None:
        def attempt() -> bytes | None:
            stored, etag = self._get()
            changed = change(self._open(stored)).stored()
            return changed if self._bucket.put(KEYRING, changed, replacing=etag) else None

        self._adopt(contend("The keyring", attempt))

    def _get(self) -> tuple[bytes, str]:
        try:
            return self._bucket.get(KEYRING, limit=_MAX_BYTES)
        except Flaw as flaw:
            raise self._damaged(flaw) from None

    def _adopt(self, stored: bytes) -> None:
        opened = self._open(stored)
        secrets = opened.secrets
        signer = Signer(secrets.signing)
        self.identity = Identity(
            signer, Lineage(secrets.store, secrets.successions, signer.public_key)
        )
        self._opened = opened
        self._stored = stored

    def _open(self, stored: bytes) -> _Opened:
        try:
            envelope = _Envelope.parse(stored)
            key = _unwrap(self._master, envelope.slots)
            if key is None:
                raise SettingsError(
                    f"The master key from {self._master.origin} does not open the keyring of "
                    f'bucket "{self._bucket.name}". Use the master key that this store was made '
                    "with, or last rotated to. See docs/production.md."
                )
            secrets = _Secrets.parse(cipher.decrypt(key, envelope.secrets, KEYRING))
        except Flaw as flaw:
            raise self._damaged(flaw) from None
        return _Opened(secrets, key, envelope)

    def _damaged(self, flaw: Flaw) -> DamagedError:
        return DamagedError(
            f'The keyring of bucket "{self._bucket.name}" {flaw}. Restore a key backup; '
            "see docs/production.md."
        )


def _unwrap(master: MasterKey, slots: tuple[_Slot, ...]) -> bytes | None:
    refusal = None
    for slot in slots:
        try:
            if slot.kind == master.kind and (key := master.unwrap(slot.wrapped)):
                return key
        except Refusal as error:
            refusal = error  # During a rotation, we may have no access to the other KMS key.
    if refusal:
        raise refusal
    return None
