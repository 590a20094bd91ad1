"""The master key, which wraps the store's keyring and nothing else."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, Protocol

from onrecord.errors import SettingsError
from onrecord.record import cipher
from onrecord.record.aws import Refusal, calling, kms_client
from onrecord.settings import Settings

MasterKind = Literal["secret", "kms"]

_CONTEXT = "onrecord/1/keyring"
_MIN_LENGTH = 32


class MasterKey(Protocol):
    kind: MasterKind
    origin: str
    """Where the key comes from, for error messages."""

    def wrap(self, key: bytes) -> bytes: ...

    def unwrap(self, wrapped: bytes) -> bytes | None:
        """`None` if another master key wrapped it."""


class SecretMasterKey:
    kind: MasterKind = "secret"

    def __init__(self, origin: str, read: Callable[[], bytes]) -> None:
        self.origin = origin
        # Read at each use, so that a running worker follows a file that has been replaced.
        self._read = read

    def wrap(self, key: bytes) -> bytes:
        return cipher.encrypt(self._key(), key, _CONTEXT)

    def unwrap(self, wrapped: bytes) -> bytes | None:
        try:
            return cipher.decrypt(self._key(), wrapped, _CONTEXT)
        except cipher.Flaw:
            return None

    def _key(self) -> bytes:
        secret = self._read()
        if len(secret) < _MIN_LENGTH:
            raise SettingsError(
                f"The master key in {self.origin} is shorter than {_MIN_LENGTH} characters. "
                "Make one with `openssl rand -hex 32`."
            )
        return cipher.derive(secret.strip(), "master")


class KmsMasterKey:
    kind: MasterKind = "kms"

    def __init__(self, key_id: str, region: str | None) -> None:
        self.origin = f'KMS key "{key_id}"'
        self._key_id = key_id
        self._kms = kms_client(key_id, region)

    def wrap(self, key: bytes) -> bytes:
        with calling(self.origin):
            return self._kms.encrypt(
                KeyId=self._key_id, Plaintext=key, EncryptionContext={"purpose": _CONTEXT}
            )["CiphertextBlob"]

    def unwrap(self, wrapped: bytes) -> bytes | None:
        try:
            with calling(self.origin):
                return self._kms.decrypt(
                    KeyId=self._key_id,
                    CiphertextBlob=wrapped,
                    EncryptionContext={"purpose": _CONTEXT},
                )["Plaintext"]
        except Refusal as refusal:
            if refusal.code in {"IncorrectKeyException", "InvalidCiphertextException"}:
                return None
            raise


def master_key(settings: Settings) -> MasterKey:
    secret, path, kms = settings.master_key, settings.master_key_file, settings.kms_key_id
    if secret and not (path or kms):
        return SecretMasterKey("ONRECORD_MASTER_KEY", secret.get_secret_value().encode)
    if path and not (secret or kms):
        return SecretMasterKey(str(path), lambda: _read(path))
    if kms and not (secret or path):
        return KmsMasterKey(kms, settings.s3_region)
    raise SettingsError(
        "Set exactly one of ONRECORD_MASTER_KEY, ONRECORD_MASTER_KEY_FILE and "
        "ONRECORD_KMS_KEY_ID. See docs/production.md."
    )


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise SettingsError(f"The master key file {path}: {error.strerror}.") from None
