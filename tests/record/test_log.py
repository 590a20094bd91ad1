"""The log, against an administrator who can lift locks and who holds the real key."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime

import pytest

from onrecord.errors import ErasedError
from onrecord.record import checkpointing
from onrecord.record.chain import folder_of
from onrecord.record.checkpoints import Checkpoint
from onrecord.record.expectations import Expectations
from tests.support.records import (
    T0,
    Crash,
    Site,
    Writer,
    checkpoint,
    crash,
    destroy,
    later,
    remove_from_key_bucket,
)

SECOND = "checkpoints/0000000/002"


@pytest.fixture
def site(seaweedfs):
    return Site(seaweedfs, lock_mode="GOVERNANCE")


@pytest.fixture
def records(site):
    return site.open()


@pytest.fixture
def no_slices(monkeypatch):
    """A small store is compared whole each time, which would hide a missing mark."""
    monkeypatch.setattr(checkpointing, "_slice", lambda end: "g")


def problems(site, *kept):
    """What `verify --all` finds, by case. The log's own problems are under `None`."""
    records = site.open()
    expected = Expectations(checkpoints=tuple(Checkpoint.parse(each.note) for each in kept))
    log = records.audit_log(expected)
    reports = {None: log.report()}
    for case in records.cases_ever(log):
        with suppress(ErasedError):
            reports[case] = records.audit(case, expected, log)
    return {
        case: [each.message for each in report.problems]
        for case, report in reports.items()
        if not report.ok
    }


def logged(records, writer):
    return [(each.checkpoint, each.entries) for each in records.verify(writer.case).logged]


def test_the_first_checkpoint_takes_in_cases_that_no_mark_names(server):
    site = Site(server)
    records = site.open()
    writers = [Writer(records).seal(b"a").close() for _ in range(3)]
    Writer(records, light=True).seal(b"a")
    remove_from_key_bucket(site, "changes/")

    first, second = checkpoint(records), checkpoint(records)

    assert [(each.number, each.changed, each.size) for each in (first, second)] == [
        (1, 3, 4),
        (2, 0, 5),
    ]
    assert [logged(records, writer) for writer in writers] == [[(1, 2)]] * 3
    assert problems(site, first, second) == {}
    [stored] = site.versions(SECOND)
    lock = site.s3.head_object(Bucket=site.locked, Key=SECOND, VersionId=stored["VersionId"])
    assert lock["ObjectLockRetainUntilDate"] >= writers[-1].until


def test_starts_and_amendments_are_marked_and_turns_come_from_the_catalog(site, no_slices):
    records, tap = site.tapped()
    checkpoint(records)
    writer = Writer(records)
    assert checkpoint(records).changed == 0  # Marked, with nothing sealed yet.
    writer.seal(b"a")
    checkpoint(records)
    tap.requests.clear()
    writer.seal(b"a turn")
    assert [each.method for each in tap.requests] == ["PUT"]
    assert checkpoint(records).changed == 0
    checkpoint(records, moved=lambda since: [writer.case, "case-" + "0" * 24])
    writer.close().amend("archive")
    checkpoint(records)

    assert logged(records, writer) == [(3, 1), (5, 2), (6, 4)]
    assert not [name for name in site.key_objects() if name.startswith("changes/")]


def test_turns_that_the_catalog_could_not_report_are_asked_for_again(records):
    asked = []
    for answer in ((), None, (), ()):
        checkpoint(records, moved=lambda since, answer=answer: asked.append(since) or answer)
    assert asked[0] == asked[1] < asked[2]


def test_the_slices_find_what_nothing_reported(server, monkeypatch):
    monkeypatch.setattr(checkpointing, "SLICE_CASES", 1)
    records = Site(server).open()
    writers = [Writer(records).seal(b"a") for _ in range(4)]
    checkpoint(records)
    for writer in writers:
        writer.seal(b"unreported")
    for _ in range(16):
        checkpoint(records)
    for writer in writers:
        turn = int(writer.case[5], 16) or 16
        assert logged(records, writer) == [(1, 1), (turn + 1, 2)]


def test_a_dropped_case_is_named_even_if_every_other_trace_of_it_goes(site, records):
    Writer(records).close()
    dropped = Writer(records).seal(b"a").close().case
    checkpoint(records)
    destroy(site, folder_of(dropped))
    missing = "the case is missing: checkpoint 1 holds entries up to 1"
    assert [each.message for each in site.open().verify(dropped).problems] == [missing]
    assert checkpoint(records).lost == (dropped,)

    remove_from_key_bucket(site, dropped)
    checkpoint(records)
    assert problems(site) == {dropped: [missing]}


def test_a_case_that_was_cut_short_is_named_even_if_it_is_logged_again(site, records):
    writer = Writer(records).seal(b"a").close()
    writer.amend("override")
    checkpoint(records)
    destroy(site, site.entry(writer.case, 2)["Key"])
    assert not site.open().verify(writer.case).ok

    remove_from_key_bucket(site, "proofs/")
    assert checkpoint(records).changed == 1
    assert problems(site) == {
        writer.case: [
            "the record is shorter than it was: checkpoint 1 holds entries up to 2, and it now "
            "ends at entry 1"
        ]
    }


def test_a_case_rewritten_under_the_real_key_is_named(site, records):
    writer = Writer(records).seal(b"what was said").close()
    checkpoint(records)
    destroy(site, folder_of(writer.case))
    remove_from_key_bucket(site, "proofs/")
    writer.records, writer.head = site.open(), None
    writer.seal(b"what suits us", b"and more").close()
    checkpoint(records)

    assert problems(site) == {
        writer.case: ["the record was rewritten: entry 1 is not the one that checkpoint 1 holds"]
    }


def test_a_dropped_checkpoint_is_named_and_the_log_goes_on(site, records):
    for _ in range(2):
        checkpoint(records)
    destroy(site, SECOND)
    gone = "checkpoint 2 is missing"
    assert problems(site) == {None: [f"{gone}, and the key bucket shows that it was signed"]}
    assert checkpoint(records).number == 3
    assert problems(site) == {None: [gone]}


def test_a_log_cut_back_with_its_tip_is_exposed_by_a_proof_or_a_kept_copy(site, records):
    checkpoint(records)
    case = Writer(records).close().case
    kept = checkpoint(records)
    destroy(site, SECOND)
    remove_from_key_bucket(site, "log-tip")
    assert problems(site) == {
        case: ["checkpoint 2 is missing, and the case's proof shows that it was signed"]
    }

    destroy(site, folder_of(case))
    remove_from_key_bucket(site, case)
    assert problems(site) == {}  # This is what is taken on trust when no copy is kept.
    assert problems(site, kept) == {
        None: ["checkpoint 2 is missing, and the copy kept elsewhere shows that it was signed"]
    }
    checkpoint(records)
    assert problems(site, kept) == {
        None: ["the log forks: checkpoint 2 is not the one in the copy kept elsewhere"]
    }


def test_a_fork_inside_the_store_is_named(site, records):
    for _ in range(3):
        checkpoint(records)
    third = SECOND[:-1] + "3"
    originals = {key: site.get(Bucket=site.locked, Key=key) for key in (SECOND, third)}
    for key in originals:
        destroy(site, key)
    remove_from_key_bucket(site, "log-tip")
    checkpoint(records)
    for key, data in originals.items():
        site.s3.put_object(Bucket=site.locked, Key=key, Body=data)

    assert problems(site) == {
        None: [
            "the log forks: checkpoint 2 was signed twice",
            "the log forks: checkpoint 3 does not extend 2",
        ]
    }


def test_a_leaf_taken_out_of_a_checkpoint_is_noticed(site, records):
    checkpoint(records)
    Writer(records).close()
    checkpoint(records), checkpoint(records)
    edited = json.loads(site.get(Bucket=site.locked, Key=SECOND)) | {"leaves": []}
    destroy(site, SECOND)
    data = json.dumps(edited, separators=(",", ":"), ensure_ascii=False).encode()
    site.s3.put_object(Bucket=site.locked, Key=SECOND, Body=data)
    assert problems(site)[None] == ["checkpoint 2 has leaves that are not the ones signed"]


def test_another_store_s_checkpoint_does_not_pass_for_this_one_s(site, records, seaweedfs):
    checkpoint(records)
    assert problems(site, checkpoint(Site(seaweedfs).open())) == {
        None: ["the kept copy of checkpoint 1 is signed by a key that is not this store's"]
    }


def test_erasing_and_purging_are_not_loss(site, records, no_slices):
    erased, purged = Writer(records).close(), Writer(records, until=T0).close()
    checkpoint(records)
    records.erase(erased.case, by="Robin")
    assert records.purge(datetime.now(UTC)) == [purged.case]
    assert problems(site) == {}

    written = checkpoint(records)
    assert (written.changed, written.lost) == (2, ())
    remove_from_key_bucket(site, purged.case)  # The log now remembers the purge by itself.
    assert problems(site, written) == {}
    assert records.verify(erased.case).status == "erased"


def test_a_tombstone_does_not_excuse_a_case_that_was_still_to_be_kept(site, records):
    writer = Writer(records, until=later(days=30)).close()
    checkpoint(records)
    destroy(site, folder_of(writer.case))
    for when in (later(), later(days=31)):
        tombstone = json.dumps({"key": None, "purged_at": when.isoformat()})
        site.s3.put_object(Bucket=site.keys, Key=f"keys/{writer.case}", Body=tombstone)
        checkpoint(records)
        [problem] = problems(site)[writer.case]
        assert (
            f"purged, and checkpoint 1 shows that it was to be kept until {writer.until:%F}"
            in problem
        )


def test_strangers_objects_and_delete_markers_stop_nothing(server):
    site = Site(server)
    records = site.open()
    checkpoint(records)
    writer = Writer(records).close()
    proof = f"proofs/{writer.case[5:7]}/{writer.case}.purged"
    site.s3.put_object(Bucket=site.locked, Key=SECOND, Body=b"junk")
    for key in (proof, "log-tip"):
        site.s3.put_object(Bucket=site.keys, Key=key, Body=b"junk")
    assert problems(site) == {}

    assert (checkpoint(records).number, logged(records, writer)) == (2, [(2, 1)])
    site.s3.delete_object(Bucket=site.locked, Key=SECOND)
    assert (checkpoint(records).number, problems(site)) == (3, {})
    assert [m.key for m in records.audit_log(Expectations()).report().delete_markers] == [SECOND]


@pytest.mark.parametrize("where", ["/checkpoints/", "/proofs/", "/log-tip"])
def test_a_writer_that_crashes_is_finished_by_its_retry(site, where):
    records, tap = site.tapped()
    writer = Writer(records).close()
    tap.once(where, crash)
    with pytest.raises(Crash):
        records.checkpoint("the run")
    assert site.open().checkpoint("the run") == site.open().checkpoint("the run")
    assert (logged(records, writer), checkpoint(records).number) == ([(1, 1)], 2)


def test_racing_writers_make_one_log(server):
    site = Site(server)
    site.open()

    def work(records):
        writer = Writer(records).close()
        return checkpoint(records).number, len(logged(records, writer))

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(work, [site.open() for _ in range(4)]))
    assert (sorted(results), problems(site)) == ([(1, 1), (2, 1), (3, 1), (4, 1)], {})


def test_the_log_outlives_a_new_key_and_the_loss_of_its_copies(site, records):
    writer, stale = Writer(records).close(), site.open()
    first = checkpoint(records)
    records.rotate_signing_key()
    second = checkpoint(records)
    remove_from_key_bucket(site, "proofs/", "log-tip")

    assert (checkpoint(stale).number, logged(records, writer)) == (3, [(1, 1)])
    assert problems(site, first, second) == {}
