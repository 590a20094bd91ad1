import json

import pytest

from onrecord.errors import ErasedError, InputError, RefusedError
from tests.support.records import Crash, Writer, crash, eventually

MARKER = "zebra-marker-4471"


@pytest.mark.parametrize("light", [False, True])
def test_an_erased_case_verifies_as_erased_and_gives_nothing_back(site, records, light):
    writer = Writer(records, light=light, subject=f"ann-{light}")
    blob = writer.blob(b"document")
    writer.seal(b"a", blobs=[blob])
    for _ in range(2):
        records.erase(writer.case, by="Dana", reason="Asked to be forgotten")

    report, erasure = records.verify(writer.case), site.open().erasure(writer.case)
    assert (report.ok, report.status, report.checked, report.entries) == (
        True,
        "erased",
        "chain",
        2,
    )
    assert (erasure.by, erasure.reason) == ("Dana", "Asked to be forgotten")
    assert erasure.key_destroyed
    assert records.cases_of(f"ann-{light}") == []
    for call in (
        writer.bodies,
        lambda: records.get_blob(writer.case, blob),
        lambda: records.key(writer.case),
        lambda: records.create(writer.case),
        lambda: writer.amend("note"),
        lambda: writer.blob(b"more"),
    ):
        with pytest.raises(ErasedError):
            call()


def test_no_text_is_stored_in_the_clear_and_no_key_outlives_an_erasure(own_site):
    records = own_site.open()
    writer = Writer(records, subject=MARKER)
    writer.seal(MARKER.encode(), blobs=[writer.blob(MARKER.encode())])
    secret, name = records.key(writer.case).secret, f"keys/{writer.case}"
    wrapped = json.loads(own_site.key_objects()[name])["key"]["ciphertext"].encode()

    def everything():
        objects = own_site.key_objects() | {
            v["Key"]: own_site.get(Bucket=own_site.locked, Key=v["Key"], VersionId=v["VersionId"])
            for v in own_site.versions()
        }
        return b"".join(key.encode() + data for key, data in objects.items())

    before = everything()
    records.erase(writer.case, by=MARKER, reason=MARKER)
    after = everything()
    for text in (MARKER.encode(), secret):
        assert text not in before + after
        assert text.hex().encode() not in before + after
    assert wrapped in before
    assert wrapped not in after
    assert json.loads(own_site.key_objects()[name])["key"] is None
    assert b"subjects/" not in after


def test_between_the_halves_only_the_codec_has_the_key(records):
    writer = Writer(records).seal(b"a")
    assert records.erasure(writer.case) is None
    with pytest.raises(RefusedError, match="no erasure has begun"):
        records.destroy_key(writer.case)

    records.begin_erasure(writer.case, by="Dana")
    assert records.key(writer.case).case == writer.case
    with pytest.raises(ErasedError):
        records.check_readable(writer.case)
    report = records.verify(writer.case)
    assert (report.ok, report.status) == (False, "erased")
    assert "key still exists" in report.problems[0].message


def test_the_key_never_goes_before_the_erasure_is_sealed(site):
    records, tap = site.tapped()
    writer = Writer(records).seal(b"a")
    tap.once("/entries/", crash)
    with pytest.raises(Crash):
        records.begin_erasure(writer.case, by="Dana")
    site.open().destroy_key(writer.case)
    report = records.verify(writer.case)
    assert (report.ok, report.status) == (True, "erased")


def test_a_hold_that_wins_the_race_stops_the_erasure(site):
    records, tap = site.tapped()
    writer = Writer(records).seal(b"a")
    tap.once("/keys/", lambda _: site.open().hold(writer.case))
    with pytest.raises(RefusedError, match="legal hold"):
        records.erase(writer.case, by="Dana")
    assert writer.bodies() == [b"a"]


def test_an_amendment_in_flight_cannot_bring_the_key_back(site):
    records, tap = site.tapped()
    writer = Writer(records).seal(b"a")
    tap.once("/keys/", lambda _: site.open().erase(writer.case, by="Dana"))
    with pytest.raises(ErasedError):
        writer.amend("note")
    assert records.erasure(writer.case).key_destroyed


def test_an_erasure_reaches_another_process_when_its_cache_runs_out(site, records, monkeypatch):
    monkeypatch.setattr("onrecord.record.keyfiles.KEY_CACHE_SECONDS", 0.3)
    case, worker = Writer(records).seal(b"a").case, site.open()
    worker.check_readable(case)
    records.erase(case, by="Dana")
    eventually(lambda: worker.cached_key(case) is None)
    with pytest.raises(ErasedError):
        worker.check_readable(case)


def test_a_damaged_or_unstarted_case_can_be_erased(site, records):
    damaged, unstarted = Writer(records).seal(b"a"), Writer(records)
    first = damaged.head
    damaged.seal(b"b")
    site.s3.delete_object(
        **site.entry(damaged.case, 0), VersionId=first.version, BypassGovernanceRetention=True
    )
    for writer, status in ((damaged, "damaged"), (unstarted, "erased")):
        records.erase(writer.case, by="Dana")
        assert records.erasure(writer.case).key_destroyed
        assert records.verify(writer.case).status == status


def test_copies_can_be_found_after_an_erasure_and_not_made(site, records):
    case, first, second, late = (Writer(records).case for _ in range(4))
    for copy in (first, second, first):
        records.note_copy(case, copy)
    site.open().erase(case, by="Dana")
    with pytest.raises(ErasedError):
        records.note_copy(case, late)
    assert records.copies_of(case) == [first, second]


def test_an_erasure_needs_a_name(records):
    with pytest.raises(InputError, match="name of the person"):
        records.erase(Writer(records).case, by=" ")


def test_a_copy_of_a_copy_that_is_gone_is_still_found(records):
    case, between, last = (Writer(records).case for _ in range(3))
    records.note_copy(case, between)
    records.note_copy(between, last)
    assert records.living_copies(case) == [between]
    records.erase(between, by="Dana")
    assert records.living_copies(case) == [last]
