"""Stores of a test's own, chains to put in them, and a tap on their S3 requests."""

import functools
import io
import secrets
import time
import zipfile
from datetime import UTC, datetime, timedelta

import boto3
from botocore.awsrequest import AWSResponse
from botocore.config import Config
from botocore.exceptions import ConnectionClosedError
from botocore.httpsession import URLLib3Session

from onrecord.record.chain import folder_of
from onrecord.record.records import Records
from onrecord.record.store import Buckets, Store

T0 = datetime(2026, 3, 1, 9, 30, tzinfo=UTC)


def new_case():
    return "case-" + secrets.token_hex(12)


def later(**delta):
    return datetime.now(UTC).replace(microsecond=0) + timedelta(**delta)


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "what the test waited for never came"
        time.sleep(0.1)
    return result


_session = functools.cache(boto3.Session)  # A new session takes longer than most tests.


def _client(settings):
    return _session().client(
        "s3",
        endpoint_url=settings.s3_endpoint,
        region_name=settings.s3_region,
        aws_access_key_id=settings.s3_access_key,
        aws_secret_access_key=settings.s3_secret_key.get_secret_value(),
        config=Config(proxies={}, response_checksum_validation="when_required"),
    )


class Site:
    """Two new buckets on a real server, and the direct access that an administrator has."""

    def __init__(self, server, **settings):
        name = "test-" + secrets.token_hex(6)
        self.settings = server.model_copy(
            update={"bucket": name, "key_bucket": f"{name}-keys", **settings}
        )
        self.locked, self.keys = name, f"{name}-keys"
        self.s3 = _client(self.settings)
        self.s3.create_bucket(Bucket=self.locked, ObjectLockEnabledForBucket=True)
        self.s3.create_bucket(Bucket=self.keys)

    def but(self, **settings):
        return self.settings.model_copy(update=settings)

    def open(self, **settings):
        """What another process would have: nothing cached."""
        return Records(Store.open(Buckets.open(self.but(**settings), self.s3)))

    def tapped(self, **settings):
        tap = Tap(self.settings)
        return Records(Store.open(Buckets.open(self.but(**settings), tap.client))), tap

    def entry(self, case, sequence):
        return {"Bucket": self.locked, "Key": f"{folder_of(case)}entries/{sequence:010d}"}

    def versions(self, prefix=""):
        pages = self.s3.get_paginator("list_object_versions")
        pages = pages.paginate(Bucket=self.locked, Prefix=prefix)
        return [
            v for page in pages for v in page.get("Versions", []) + page.get("DeleteMarkers", [])
        ]

    def key_objects(self):
        names = [o["Key"] for o in self.s3.list_objects_v2(Bucket=self.keys).get("Contents", [])]
        return {name: self.get(Bucket=self.keys, Key=name) for name in names}

    def lose_key_bucket(self):
        for name in self.key_objects():
            self.s3.delete_object(Bucket=self.keys, Key=name)

    def get(self, **address):
        return self.s3.get_object(**address)["Body"].read()


class Tap:
    def __init__(self, settings):
        self.client = _client(settings)
        self.requests = []
        self.events = self.client.meta.events
        self._faults = []
        self.events.register("before-send.s3", self._before_send)

    def once(self, where, fault):
        """Give the next PUT whose URL contains `where` to `fault`."""
        self._faults.append((where, fault))

    def _before_send(self, request, **_):
        self.requests.append(request)
        if self._faults and request.method == "PUT" and self._faults[0][0] in request.url:
            return self._faults.pop(0)[1](request)
        return None


class _Body(io.BytesIO):
    def stream(self, **_):
        yield self.read()


def conflict(request):
    body = b"<Error><Code>ConditionalRequestConflict</Code><Message>Retry</Message></Error>"
    return AWSResponse(request.url, 409, {}, _Body(body))


def lose_acknowledgement(request):
    assert URLLib3Session().send(request).status_code == 200
    raise ConnectionClosedError(endpoint_url=request.url)


class Crash(BaseException):
    pass


def crash(request):
    raise Crash


class Writer:
    """Seals as a case's workflow does, remembering the last head."""

    def __init__(self, records, *, until=None, **create):
        self.records, self.case, self.head = records, new_case(), None
        self.until = until or later(days=1)
        assert records.create(self.case, **create)

    def attempt(self, body, *, records=None, **given):
        """A seal whose result the workflow never hears."""
        sequence = self.head.sequence + 1 if self.head else 0
        usual = {"operation": f"seal-{sequence}", "kind": "receipt", "at": T0, "after": self.head}
        usual |= {"body": body, "lock_until": self.until}
        return (records or self.records).seal(self.case, **usual | given)

    def seal(self, *bodies, **given):
        for body in bodies:
            self.head = self.attempt(body, **given)
        return self

    def close(self):
        return self.seal(b"closed", kind="closing")

    def blob(self, data):
        return self.records.put_blob(self.case, data, lock_until=self.until)

    def amend(self, operation, *, records=None, **given):
        usual = {"operation": operation, "kind": "feedback", "at": T0, "body": operation.encode()}
        return (records or self.records).amend(self.case, **usual | given)

    def bodies(self, records=None, **span):
        return [entry.body for entry in (records or self.records).read(self.case, **span)]


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return [(name, archive.read(name)) for name in archive.namelist()]


def repack(path, members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, data in members:
            archive.writestr(name, data)
    return path


def checkpoint(records, **given):
    return records.checkpoint(secrets.token_hex(4), **given)


def destroy(site, prefix):
    """Deletes locked objects for good, as an administrator can under GOVERNANCE."""
    for each in site.versions(prefix):
        site.s3.delete_object(
            Bucket=site.locked,
            Key=each["Key"],
            VersionId=each["VersionId"],
            BypassGovernanceRetention=True,
        )


def remove_from_key_bucket(site, *parts):
    for name in site.key_objects():
        if any(part in name for part in parts):
            site.s3.delete_object(Bucket=site.keys, Key=name)
