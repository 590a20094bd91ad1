"""One S3 bucket, with every write conditional and every read bounded."""

import base64
import hashlib
import random
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from onrecord.errors import UnavailableError
from onrecord.record.aws import Refusal, calling
from onrecord.record.cipher import CHUNK_BYTES, Flaw
from onrecord.record.links import LockMode

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

_T = TypeVar("_T")

_ATTEMPTS = 60
_ABSENT = {"NoSuchKey", "NoSuchVersion", "404"}
_CONFLICT = {"ConditionalRequestConflict", "OperationAborted"}


@dataclass(frozen=True, slots=True)
class Version:
    key: str
    id: str | None
    etag: str = ""
    marker: bool = False
    """Whether this is a delete marker, which hides the versions before it and removes none."""


@dataclass(frozen=True, slots=True)
class Lock:
    mode: LockMode | None = None
    until: datetime | None = None
    held: bool = False


class Absent(Flaw):
    def __init__(self) -> None:
        super().__init__("is missing")


def contend(what: str, attempt: Callable[[], _T | None]) -> _T:
    """Repeat a write that others are racing for. Each lost attempt is someone else's progress."""
    for lost in range(_ATTEMPTS):
        if (result := attempt()) is not None:
            return result
        time.sleep(random.uniform(0, min(0.01 * lost, 0.25)))
    raise UnavailableError(f"{what} is being written by too many others. Try again.")


class Bucket:
    def __init__(self, client: "S3Client", name: str, *, versioned: bool) -> None:
        self._s3 = client
        self.name = name
        self.versioned = versioned

    def put(
        self, key: str, data: bytes, *, replacing: str | None = None, lock: Lock | None = None
    ) -> Version | None:
        """Write if the key is free, or has the ETag `replacing`. Otherwise return `None`.

        `None` can also mean that this very write landed, and boto3 sent it again.
        """
        extra: dict[str, Any] = {"IfMatch": replacing} if replacing else {"IfNoneMatch": "*"}
        if lock and lock.mode:
            extra |= {"ObjectLockMode": lock.mode, "ObjectLockRetainUntilDate": lock.until}
        if lock and lock.held:
            extra["ObjectLockLegalHoldStatus"] = "ON"
        # AWS wants a checksum on a locked put, and SeaweedFS checks only the MD5.
        extra["ContentMD5"] = _md5(data)
        extra["ChecksumSHA256"] = base64.b64encode(hashlib.sha256(data).digest()).decode()

        def attempt() -> Version | Literal[False] | None:
            try:
                with self._calling():
                    answer = self._s3.put_object(
                        Bucket=self.name, Key=key, Body=data, ChecksumAlgorithm="SHA256", **extra
                    )
            except Refusal as refusal:
                if refusal.code == "PreconditionFailed" or (replacing and refusal.code in _ABSENT):
                    return False
                if refusal.code in _CONFLICT:
                    return None
                raise
            return Version(key, answer.get("VersionId") if self.versioned else None, answer["ETag"])

        return contend(key, attempt) or None

    def overwrite(self, key: str, data: bytes) -> None:
        with self._calling():
            self._s3.put_object(Bucket=self.name, Key=key, Body=data, ContentMD5=_md5(data))

    def get(self, key: str, version: str | None = None, *, limit: int) -> tuple[bytes, str]:
        """An object and its ETag."""
        chunks, etag = self._open(key, version, limit)
        return b"".join(chunks), etag

    def stream(self, key: str, version: str | None, *, limit: int) -> Iterator[bytes]:
        yield from self._open(key, version, limit)[0]

    def versions(self, prefix: str, after: str = "") -> Iterator[list[Version]]:
        """For each key in order, its versions, oldest first."""
        for key, group in groupby(self._list(prefix, after), attrgetter("key")):
            if key > after:
                yield list(group)[::-1]

    def keys(self, prefix: str) -> Iterator[str]:
        return (versions[0].key for versions in self.versions(prefix))

    def delete(self, key: str, version: str | None = None) -> None:
        with self._calling():
            self._s3.delete_object(**self._address(key, version))

    def lock(self, key: str, version: str | None) -> Lock:
        """The lock as the server has it, which is not always the lock that it was sent."""
        try:
            with self._calling():
                found = self._s3.head_object(**self._address(key, version))
        except Refusal as refusal:
            if refusal.code in _ABSENT:
                raise Absent from None
            raise
        return Lock(
            found.get("ObjectLockMode") or None,
            found.get("ObjectLockRetainUntilDate"),
            found.get("ObjectLockLegalHoldStatus") == "ON",
        )

    def retain(self, version: Version, mode: LockMode, until: datetime) -> None:
        with self._calling():
            self._s3.put_object_retention(
                **self._address(version.key, version.id),
                Retention={"Mode": mode, "RetainUntilDate": until},
            )

    def set_hold(self, version: Version, held: bool) -> None:
        with self._calling():
            self._s3.put_object_legal_hold(
                **self._address(version.key, version.id),
                LegalHold={"Status": "ON" if held else "OFF"},
            )

    def has_object_lock(self) -> bool:
        try:
            with self._calling():
                found = self._s3.get_object_lock_configuration(Bucket=self.name)
        except Refusal as refusal:
            if refusal.code in {"ObjectLockConfigurationNotFoundError", "NotImplemented"}:
                return False
            raise
        return found.get("ObjectLockConfiguration", {}).get("ObjectLockEnabled") == "Enabled"

    def was_ever_versioned(self) -> bool:
        with self._calling():
            return bool(self._s3.get_bucket_versioning(Bucket=self.name).get("Status"))

    def _open(self, key: str, version: str | None, limit: int) -> tuple[Iterator[bytes], str]:
        try:
            with self._calling():
                found = self._s3.get_object(**self._address(key, version))
        except Refusal as refusal:
            if refusal.code in _ABSENT:
                raise Absent from None
            raise

        def chunks() -> Iterator[bytes]:
            with self._calling(), closing(found["Body"]) as body:
                if found["ContentLength"] > limit:
                    raise Flaw("is larger than it should be")
                yield from body.iter_chunks(CHUNK_BYTES)

        return chunks(), found["ETag"]

    def _list(self, prefix: str, after: str) -> Iterator[Version]:
        with self._calling():
            if not self.versioned:
                lister = self._s3.get_paginator("list_objects_v2")
                for objects in lister.paginate(Bucket=self.name, Prefix=prefix, StartAfter=after):
                    for item in objects.get("Contents", []):
                        yield Version(item["Key"], None, item["ETag"])
                return
            start: dict[str, Any] = {"KeyMarker": after} if after else {}
            paginator = self._s3.get_paginator("list_object_versions")
            for page in paginator.paginate(Bucket=self.name, Prefix=prefix, **start):
                found = [
                    Version(v["Key"], v["VersionId"], v["ETag"]) for v in page.get("Versions", [])
                ]
                found += [
                    Version(v["Key"], v["VersionId"], marker=True)
                    for v in page.get("DeleteMarkers", [])
                ]
                # S3 lists a key's versions newest first, and a stable sort keeps that.
                yield from sorted(found, key=attrgetter("key"))

    def _address(self, key: str, version: str | None) -> dict[str, Any]:
        return {"Bucket": self.name, "Key": key} | ({"VersionId": version} if version else {})

    def _calling(self) -> AbstractContextManager[None]:
        return calling(f'Bucket "{self.name}"')


def _md5(data: bytes) -> str:
    return base64.b64encode(hashlib.md5(data, usedforsecurity=False).digest()).decode()
