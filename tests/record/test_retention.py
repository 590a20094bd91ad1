from datetime import UTC, datetime

import pytest
from botocore.exceptions import ClientError

from onrecord.errors import ErasedError, RefusedError, UnavailableError
from onrecord.record.chain import folder_of
from tests.support.records import Crash, Writer, eventually, later


def read_back(site, case, field):
    return [
        site.s3.head_object(Bucket=site.locked, Key=v["Key"], VersionId=v["VersionId"]).get(field)
        for v in site.versions(folder_of(case))
    ]


def test_locks_are_extended_and_never_shortened(site):
    records, until = site.open(lock_mode="COMPLIANCE"), later(days=40)
    writer = Writer(records)
    writer.seal(b"a", b"b", blobs=[writer.blob(b"document")])
    records.extend_locks(writer.case, until)
    records.extend_locks(writer.case, later(days=2))
    assert read_back(site, writer.case, "ObjectLockRetainUntilDate") == [until] * 3
    assert read_back(site, writer.case, "ObjectLockMode") == ["COMPLIANCE"] * 3


def test_no_lock_is_longer_than_the_100_years_that_s3_allows(site, records):
    writer = Writer(records, until=later(days=2 * 36_500))
    writer.seal(b"a", blobs=[writer.blob(b"document")]).amend("note")
    records.extend_locks(writer.case, later(days=3 * 36_500))
    locks = read_back(site, writer.case, "ObjectLockRetainUntilDate")
    assert [later(days=36_499) < each < later(days=36_501) for each in locks] == [True] * 3
    assert records.verify(writer.case).ok


def test_a_hold_covers_every_version_and_those_written_later(site, records):
    writer = Writer(records, until=later(days=-1))
    first = writer.seal(b"a", blobs=[writer.blob(b"document")]).head
    records.hold(writer.case)
    writer.seal(b"b", records=site.open()).amend("note", records=site.open())
    assert read_back(site, writer.case, "ObjectLockLegalHoldStatus") == ["ON"] * 4
    assert records.verify(writer.case).held
    with pytest.raises(ClientError):
        site.s3.delete_object(**site.entry(writer.case, 0), VersionId=first.version)

    records.release(writer.case)
    assert "ON" not in read_back(site, writer.case, "ObjectLockLegalHoldStatus")
    assert not records.is_held(writer.case)


@pytest.mark.parametrize("light", [False, True])
def test_a_hold_blocks_erasure_until_it_is_released(site, records, light):
    writer = Writer(records, light=light).close()
    site.open().hold(writer.case)
    with pytest.raises(RefusedError, match="legal hold"):
        records.erase(writer.case, by="Dana")
    assert writer.bodies() == [b"closed"]
    site.open().release(writer.case)
    records.begin_erasure(writer.case, by="Dana")
    with pytest.raises(ErasedError):
        records.hold(writer.case)
    records.destroy_key(writer.case)
    records.hold(writer.case)
    assert records.is_held(writer.case)


def test_a_hold_placed_directly_in_s3_counts(site, records):
    writer = Writer(records).close()
    site.s3.put_object_legal_hold(
        **site.entry(writer.case, 0), VersionId=writer.head.version, LegalHold={"Status": "ON"}
    )
    assert records.is_held(writer.case)
    with pytest.raises(RefusedError):
        records.erase(writer.case, by="Dana")


def test_only_closed_expired_unheld_records_are_purged(own_site):
    records, past = own_site.open(), later(days=-1)
    lapsing = Writer(records, until=later(seconds=3), subject="ann")
    lapsing.seal(b"a", blobs=[lapsing.blob(b"document")]).close()
    own_site.s3.delete_object(**own_site.entry(lapsing.case, 0))
    light = Writer(records, until=past, light=True).close()
    erased = Writer(records, until=past).seal(b"a")
    records.erase(erased.case, by="Dana")
    due = sorted(writer.case for writer in (lapsing, light, erased))

    held, extended, light_extended = (
        Writer(records, until=past, light=light).close() for light in (False, False, True)
    )
    records.hold(held.case)
    records.extend_locks(extended.case, later(days=1))
    records.extend_locks(light_extended.case, later(days=1))
    reopened = Writer(records, until=past)
    reopened.attempt(b"closed", kind="closing")
    reopened.seal(b"a")
    kept = [held, extended, light_extended, reopened, Writer(records).close()]

    eventually(lambda: datetime.now(UTC) > lapsing.until)
    assert records.purge(datetime.now(UTC), dry_run=True) == due
    assert len(list(records.cases())) == 8
    assert records.purge(datetime.now(UTC)) == due

    assert list(records.cases()) == sorted(writer.case for writer in kept)
    assert own_site.versions(folder_of(lapsing.case)) == []
    assert records.cases_of("ann") == []
    assert records.erasure(erased.case).by == "Dana"
    records.erase(lapsing.case, by="Dana")  # Nothing is left to do, which is no error.
    for call in (own_site.open().create, records.verify, records.key):
        with pytest.raises(ErasedError, match="purged"):
            call(lapsing.case)


def test_a_wrong_clock_cannot_purge_what_is_still_locked(own_site):
    writer = Writer(own_site.open()).close()
    assert writer.records.purge(later(days=9), dry_run=True) == [writer.case]
    assert writer.records.purge(later(days=9)) == []
    assert writer.bodies() == [b"closed"]


def test_the_next_purge_finishes_one_that_crashed(own_site):
    records, tap = own_site.tapped()
    writer = Writer(records, until=later(days=-1)).seal(b"a").close()

    def crash_midway(params, **_):
        if params["Key"].endswith("1"):
            raise Crash

    tap.events.register("before-parameter-build.s3.DeleteObject", crash_midway)
    with pytest.raises(Crash):
        records.purge(datetime.now(UTC))
    assert own_site.open().purge(datetime.now(UTC)) == [writer.case]
    assert own_site.versions("cases/") == []


def test_a_record_that_is_half_purged_reads_as_purged_and_not_as_damaged(own_site):
    records = own_site.open()
    writer = Writer(records, until=later(days=-1)).seal(b"a").close()
    assert records.bury(writer.case)
    first = own_site.versions(folder_of(writer.case))[0]
    own_site.s3.delete_object(**own_site.entry(writer.case, 0), VersionId=first["VersionId"])
    with pytest.raises(ErasedError, match="purged"):
        records.verify(writer.case)


def test_a_tombstone_cannot_pass_off_a_locked_record_as_purged(site, records):
    case = Writer(records).close().case
    records._store.files.update(case, lambda file: file.but(key=None, purged_at=later()))
    assert records.verify(case).status == "damaged"


def test_a_purge_that_the_server_forbids_keeps_the_key(own_site):
    records = own_site.open()
    writer = Writer(records, until=later(days=-1)).close()
    denied, tap = own_site.tapped()

    def deny(params, **_):
        if params["Bucket"] == own_site.locked and "VersionId" in params:
            raise ClientError(
                {"Error": {"Code": "AccessDenied"}, "ResponseMetadata": {"HTTPStatusCode": 403}},
                "DeleteObject",
            )

    tap.events.register("before-parameter-build.s3.DeleteObject", deny)
    with pytest.raises(UnavailableError, match="s3:DeleteObjectVersion"):
        denied.purge(datetime.now(UTC))
    assert (writer.bodies(), records.verify(writer.case).status) == ([b"closed"], "intact")

    before = own_site.versions()
    records.check_purge_permission(writer.case)
    assert own_site.versions() == before


def test_a_flag_left_on_a_later_entry_is_no_hold_and_can_be_released(own_site, caplog):
    records = own_site.open()
    writer = Writer(records, until=later(days=-1)).seal(b"a").close()
    own_site.s3.put_object_legal_hold(
        **own_site.entry(writer.case, 1), VersionId=writer.head.version, LegalHold={"Status": "ON"}
    )
    assert not records.is_held(writer.case) and not records.verify(writer.case).held
    assert (records.purge(datetime.now(UTC)), records.is_flagged(writer.case)) == ([], True)
    assert "hold --release" in caplog.text
    records.release(writer.case)
    assert records.purge(datetime.now(UTC)) == [writer.case]
