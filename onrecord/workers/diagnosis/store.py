"""The store: both buckets, the master key, the keyring, and whether it takes writes."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from onrecord.record import probes
from onrecord.record.aws import Refusal, calling, s3_client
from onrecord.record.bucket import Bucket
from onrecord.record.chain import CASES
from onrecord.record.keyfiles import KEY_FILES
from onrecord.record.keyring import Keyring
from onrecord.record.masters import master_key
from onrecord.record.store import Buckets, Store
from onrecord.settings import Settings
from onrecord.workers.diagnosis.findings import Examination, Finding, failed, ok, threaded, warning

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

_REACHING = (
    "Check the bucket's name, ONRECORD_S3_ENDPOINT, the credentials, and the policy in "
    "docs/production.md."
)
_WRITING = (
    "Check that the store has room, and the policy in docs/production.md. A bucket that encrypts "
    "with KMS also needs kms:GenerateDataKey and kms:Decrypt."
)
_KEYS = 'See "The master key" in docs/production.md.'


class StoreChecks:
    def __init__(self, settings: Settings, fix: bool) -> None:
        self._settings = settings
        self._fix = fix

    async def run(self, exam: Examination) -> None:
        await exam.check("bucket", threaded(self._locked), _REACHING, needs=["settings"])
        await exam.check("key-bucket", threaded(self._unlocked), _REACHING, needs=["settings"])
        await exam.check("master-key", threaded(self._master), _KEYS, needs=["settings"])
        needs = ["bucket", "key-bucket", "master-key"]
        await exam.check("keyring", threaded(self._keyring), _KEYS, needs=needs)
        await exam.check("writes", threaded(self._writes), _WRITING, needs=needs[:2])

    @cached_property
    def _s3(self) -> "S3Client":
        return s3_client(self._settings)

    def _locked(self) -> Finding:
        bucket = Bucket(self._s3, self._settings.bucket or "", versioned=True)
        if (created := self._provide(bucket)) is None:
            return _missing(bucket, "ONRECORD_BUCKET")
        if not bucket.has_object_lock():
            return failed(
                f'"{bucket.name}" does not have Object Lock, so its records could be rewritten.',
                "Name a new bucket in ONRECORD_BUCKET and run `onrecord doctor --fix`. Or enable "
                "Object Lock on this one yourself, which cannot be undone.",
            )
        if (mode := self._settings.lock_mode) is None:
            return failed(
                f'"{bucket.name}" has Object Lock, but no lock mode is chosen.',
                "Set ONRECORD_LOCK_MODE to COMPLIANCE (nobody can delete a record early) or "
                "GOVERNANCE (an administrator can).",
            )
        detail = f'Created "{bucket.name}" with' if created else f'"{bucket.name}" has'
        return ok(f"{detail} Object Lock. Records are locked in {mode} mode.", fixed=created)

    def _unlocked(self) -> Finding:
        name = self._settings.key_bucket
        another = "Name a new bucket in ONRECORD_KEY_BUCKET and run `onrecord doctor --fix`."
        if not name or name == self._settings.bucket:
            return failed("Keys need a bucket of their own.", another)
        bucket = Bucket(self._s3, name, versioned=False)
        if (created := self._provide(bucket)) is None:
            return _missing(bucket, "ONRECORD_KEY_BUCKET")
        if bucket.was_ever_versioned():
            return failed(
                f'"{name}" is or was versioned, so an erased key would survive in it.', another
            )
        detail = f'Created "{name}".' if created else f'"{name}" has never been versioned.'
        return ok(detail, fixed=created)

    def _master(self) -> Finding:
        master = master_key(self._settings)
        if master.kind == "secret":  # A deployment in use may have no right to encrypt with KMS.
            master.wrap(b"")
        return ok(f"It comes from {master.origin}.")

    def _keyring(self) -> Finding:
        buckets = Buckets.open(self._settings, self._s3)
        is_new = Keyring.fetch(buckets.unlocked) is None
        if is_new and not self._fix and _is_unused(buckets):
            return warning(
                "There is none yet. The first process to use the store makes it.",
                "Run `onrecord doctor --fix` to make it now, then `onrecord keys backup FILE`.",
            )
        key = Store.open(buckets).keyring.identity.signer.public_key
        opened = "Created it" if is_new else "The master key opens it"
        return ok(f"{opened}. The signing key is {key}.", fixed=is_new)

    def _writes(self) -> Finding:
        settings = self._settings
        locked = Bucket(self._s3, settings.bucket or "", versioned=True)
        unlocked = Bucket(self._s3, settings.key_bucket or "", versioned=False)
        assert settings.lock_mode  # The check of the bucket has passed.
        probes.probe_unlocked(unlocked)
        probes.probe_locked(locked, settings.lock_mode)
        probes.sweep(unlocked)
        if left := probes.sweep(locked):
            return warning(
                f'Both buckets take writes, but {left} of the trial writes in "{locked.name}" '
                "could not be deleted. They are no longer locked.",
                f"Grant s3:DeleteObjectVersion on {locked.name}/{probes.PROBES}*.",
            )
        return ok("Both buckets took a trial write, and gave it back.")

    def _provide(self, bucket: Bucket) -> bool | None:
        """Whether it had to be created, or `None` if it is still missing."""
        try:
            any(bucket.keys(KEY_FILES))
            return False
        except Refusal as refusal:
            if refusal.code != "NoSuchBucket":
                raise
        if not self._fix:
            return None
        options: dict[str, Any] = {"ObjectLockEnabledForBucket": True} if bucket.versioned else {}
        if (region := self._s3.meta.region_name) not in ("us-east-1", "aws-global"):
            options["CreateBucketConfiguration"] = {"LocationConstraint": region}
        with calling(f'Bucket "{bucket.name}"'):
            self._s3.create_bucket(Bucket=bucket.name, **options)
        return True


def _is_unused(buckets: Buckets) -> bool:
    return not (any(buckets.locked.keys(CASES)) or any(buckets.unlocked.keys(KEY_FILES)))


def _missing(bucket: Bucket, variable: str) -> Finding:
    return failed(
        f'There is no bucket "{bucket.name}".',
        f"Correct {variable}, or run `onrecord doctor --fix` to create it.",
    )
