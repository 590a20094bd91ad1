import base64
import hashlib
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onrecord.errors import ErasedError, InputError, NotFoundError, SettingsError
from onrecord.record.chain import folder_of
from onrecord.record.entries import Superseded
from tests.support.records import T0, Writer, conflict, later, lose_acknowledgement

T1, T2 = T0 + timedelta(seconds=10), T0 + timedelta(seconds=20)


@pytest.fixture(autouse=True)
def _keys_stay_cached(monkeypatch):
    """So that request counts do not depend on how busy the machine is."""
    monkeypatch.setattr("onrecord.record.keyfiles.KEY_CACHE_SECONDS", 600)


def test_an_ordinary_seal_is_one_locked_put_with_checksums(site):
    records, tap = site.tapped()
    writer = Writer(records).seal(b"first")
    tap.requests.clear()
    writer.seal(b"second")

    [request] = tap.requests
    stored = site.get(**site.entry(writer.case, 1))
    assert request.method == "PUT"
    assert request.headers["If-None-Match"] == b"*"
    assert request.headers["x-amz-object-lock-mode"] == b"GOVERNANCE"
    assert base64.b64decode(request.headers["Content-MD5"]) == hashlib.md5(stored).digest()
    assert base64.b64decode(request.headers["x-amz-checksum-sha256"]).hex() == writer.head.digest
    assert hashlib.sha256(stored).hexdigest() == writer.head.digest


def test_reading_the_next_entry_is_one_request(site):
    records, tap = site.tapped()
    writer = Writer(records).seal(b"a", b"b")
    known = writer.head
    writer.seal(b"c")
    tap.requests.clear()
    assert writer.bodies(after=known, through=writer.head) == [b"c"]
    assert len(tap.requests) == 1


def test_a_seal_that_runs_again_adopts_its_entry(site, records):
    writer = Writer(records).seal(b"a")
    first = writer.attempt(b"b")
    assert writer.attempt(b"b") == first
    assert writer.attempt(b"b", at=T1, records=site.open()) == first
    assert len(site.versions(folder_of(writer.case))) == 2


@pytest.mark.parametrize("change", [{"operation": "other"}, {"kind": "other"}, {"body": b"other"}])
def test_a_seal_with_other_content_abandons_the_crashed_attempt(records, change):
    writer = Writer(records).seal(b"a")
    writer.attempt(b"b")
    writer.attempt(**{"body": b"b", "at": T1} | change)
    assert [(e.head.sequence, e.abandons) for e in records.read(writer.case)] == [
        (0, ()),
        (2, (1,)),
    ]
    assert records.verify(writer.case).abandoned == (1,)


def test_an_entry_that_was_abandoned_is_not_adopted(records):
    writer = Writer(records).seal(b"a")
    writer.attempt(b"x")
    writer.attempt(b"y", at=T1)
    assert writer.attempt(b"x", at=T2).sequence == 3
    assert writer.bodies() == [b"a", b"x"]


def test_a_zombie_attempt_is_superseded_and_writes_nothing(records):
    writer = Writer(records).seal(b"a")
    live = writer.attempt(b"live", at=T1)
    with pytest.raises(Superseded):
        writer.attempt(b"zombie", at=T0)
    assert records.head(writer.case) == live


def test_a_zombie_cannot_abandon_what_the_workflow_went_on_from(records):
    writer = Writer(records).seal(b"a")
    before = writer.head
    writer.attempt(b"b", at=T0)
    writer.seal(b"b", at=T2)
    writer.attempt(b"zombie", at=T1, after=before)
    writer.seal(b"c", at=T2)
    assert writer.bodies() == [b"a", b"b", b"c"]
    assert records.verify(writer.case).ok


def test_a_seal_links_after_amendments_and_abandons_none(site, records):
    writer = Writer(records).seal(b"a")
    writer.attempt(b"crashed")
    writer.amend("note", records=site.open(), at=T2)
    writer.seal(b"b", at=T1)
    entries = list(records.read(writer.case))
    assert [(e.body, e.amendment) for e in entries] == [
        (b"a", False),
        (b"note", True),
        (b"b", False),
    ]
    assert entries[-1].abandons == (1,)


@pytest.mark.parametrize("fault", [conflict, lose_acknowledgement])
def test_every_write_happens_once_despite_a_fault(site, fault, monkeypatch):
    monkeypatch.setattr("botocore.endpoint.time.sleep", lambda _: None)
    records, tap = site.tapped()
    tap.once("/keys/", fault)
    writer = Writer(records)
    tap.once("/blobs/", fault)
    blob = writer.blob(b"document")
    tap.once("/entries/", fault)
    writer.seal(b"a", blobs=[blob])
    tap.once("/entries/", fault)
    writer.amend("note")

    assert writer.bodies() == [b"a", b"note"]
    assert records.get_blob(writer.case, blob) == b"document"
    assert len(site.versions(folder_of(writer.case))) == 3


def test_a_delete_marker_does_not_let_a_second_attempt_fork_the_chain(site, records):
    writer = Writer(records).seal(b"a")
    first = writer.attempt(b"b")
    site.s3.delete_object(**site.entry(writer.case, 1))
    assert writer.attempt(b"b", records=site.open()) == first
    writer.seal(b"other", at=T1)
    assert writer.bodies() == [b"a", b"other"]
    assert records.verify(writer.case).foreign_versions == ()


def test_a_delete_marker_on_anothers_amendment_does_not_fork_the_chain(site, records):
    writer = Writer(records).seal(b"a")
    writer.amend("note", records=site.open())
    site.s3.delete_object(**site.entry(writer.case, 1))
    records.is_held(writer.case)  # Stands for the key cache running out.
    assert writer.seal(b"b").bodies() == [b"a", b"note", b"b"]


def test_a_strangers_object_in_the_next_place_does_not_block_the_chain(site, records):
    writer = Writer(records).seal(b"a")
    for sequence in (1, 2):
        site.s3.put_object(**site.entry(writer.case, sequence), Body=b"not an entry")
    writer.seal(b"b").amend("note")
    report = records.verify(writer.case)
    assert writer.bodies() == [b"a", b"b", b"note"]
    assert report.ok
    assert [found.entry for found in report.foreign_versions] == [1, 2]


@pytest.mark.parametrize("light", [False, True])
def test_concurrent_amendments_and_seals_all_land_once(site, records, light):
    writer = Writer(records, light=light).seal(b"s0")
    others = [site.open(), site.open()]
    with ThreadPoolExecutor(8) as pool:
        heads = [pool.submit(writer.amend, f"m{n // 2}", records=others[n % 2]) for n in range(8)]
        writer.seal(b"s1", b"s2", b"s3")
    assert all(heads[n].result() == heads[n + 1].result() for n in range(0, 8, 2))
    assert sorted(writer.bodies()) == [b"m0", b"m1", b"m2", b"m3", b"s0", b"s1", b"s2", b"s3"]
    report = records.verify(writer.case)
    assert (report.ok, report.entries, report.foreign_versions) == (True, 8, ())


@settings(max_examples=10)
@given(st.lists(st.tuples(st.sampled_from(["seal", "crash", "amend"]), st.booleans()), max_size=7))
def test_what_is_read_is_exactly_what_was_acknowledged(one_site, steps):
    writer = Writer(one_site.open()).seal(b"start")
    sealed, amended = [b"start"], []
    for tick, (step, either) in enumerate([*steps, ("seal", True)], 1):
        body, at = b"x" if either else b"y", T0 + timedelta(seconds=tick)
        if step == "amend":
            writer.amend(f"m{tick}")
            amended.append(f"m{tick}".encode())
        elif step == "crash":
            writer.attempt(body, at=at)
        else:
            writer.seal(body, at=at)
            sealed.append(body)
    entries = list(writer.records.read(writer.case))
    assert [e.body for e in entries if not e.amendment] == sealed
    assert [e.body for e in entries if e.amendment] == amended


def test_an_amendment_inherits_the_lock_before_it_as_extended(site, records):
    writer, until = Writer(records).close(), later(days=30)
    records.extend_locks(writer.case, until)
    writer.amend("note")
    assert site.s3.head_object(**site.entry(writer.case, 1))["ObjectLockRetainUntilDate"] == until


def test_an_expired_record_can_still_be_amended(records):
    writer = Writer(records, until=later(days=-1)).close()
    writer.amend("note")
    report = records.verify(writer.case)
    assert (report.ok, report.entries, report.lock_mode) == (True, 2, None)


def test_an_amendment_cannot_start_a_chain(records):
    with pytest.raises(NotFoundError):
        Writer(records).amend("note")


def test_a_worker_that_still_has_the_key_cannot_seal_after_an_erasure(site):
    writer = Writer(site.open()).seal(b"a")
    site.open().erase(writer.case, by="Dana")
    with pytest.raises(ErasedError):
        writer.seal(b"b")
    assert len(site.versions(folder_of(writer.case))) == 2


def test_a_server_that_accepts_a_lock_and_drops_it_is_caught(site):
    def drop_lock(params, **_):
        params.pop("ObjectLockMode", None)
        params.pop("ObjectLockRetainUntilDate", None)

    records, tap = site.tapped()
    tap.events.register("before-parameter-build.s3.PutObject", drop_lock)
    writer = Writer(records)
    for _ in range(2):
        with pytest.raises(SettingsError, match="accepted a lock and does not show it"):
            writer.seal(b"a")
    [problem] = records.verify(writer.case).problems
    assert problem.entry == 0
    assert "the store shows none" in problem.message


@pytest.mark.parametrize(
    "bad",
    [
        {"kind": "erasure"},
        {"kind": "two words"},
        {"operation": ""},
        {"operation": "line\nbreak"},
        {"at": datetime(2026, 1, 1)},  # noqa: DTZ001
        {"lock_until": datetime(2030, 1, 1)},  # noqa: DTZ001
        {"body": bytes((64 << 20) + 1)},
    ],
    ids=lambda bad: next(iter(bad)),
)
def test_a_bad_entry_is_refused_and_nothing_is_written(one_site, bad):
    writer = Writer(one_site.open())
    with pytest.raises(InputError):
        writer.attempt(**{"body": b"a"} | bad)
    assert not writer.records.exists(writer.case)
