import pytest

from onrecord.errors import DamagedError, InputError
from onrecord.record.chain import folder_of
from tests.support.records import Writer, later


def destroy(site, address, version):
    site.s3.delete_object(**address, VersionId=version, BypassGovernanceRetention=True)


def test_an_intact_case_reports_what_was_checked(records):
    writer = Writer(records)
    writer.seal(b"a", blobs=[writer.blob(b"document")])
    still_open = records.verify(writer.case)
    assert (still_open.ok, still_open.closed, still_open.pinned) == (True, False, False)
    assert any("No public key was pinned" in note for note in still_open.notes)

    [key] = records.public_keys()
    report = records.verify(writer.close().case, public_key=key.upper(), head=writer.head.digest)
    assert (report.status, report.entries, report.head) == ("intact", 2, writer.head)
    assert (report.closed, report.checked, report.held) == (True, "contents", False)
    assert (report.pinned, report.signing_key, report.expected_head) == (True, key, "current")
    assert (report.lock_mode, report.locked_until) == ("GOVERNANCE", writer.until)
    assert report.notes == report.foreign_versions == report.unnamed_blobs == ()


def test_a_light_record_says_that_it_is_not_locked(records):
    report = records.verify(Writer(records, light=True).close().case)
    assert (report.ok, report.light, report.lock_mode) == (True, True, None)
    assert any("never locked" in note for note in report.notes)


def test_another_key_fails_the_pin(records):
    case = Writer(records).close().case
    report = records.verify(case, public_key="ab" * 32)
    assert (report.ok, report.pinned) == (False, False)
    with pytest.raises(InputError, match="64 hexadecimal"):
        records.verify(case, public_key="")


def test_an_expected_head_shows_growth_and_truncation(site, records):
    writer = Writer(records).seal(b"a")
    earlier = writer.head
    writer.close()
    report = records.verify(writer.case, head=earlier.digest)
    assert (report.ok, report.expected_head) == (True, "earlier")

    destroy(site, site.entry(writer.case, 1), writer.head.version)
    report = records.verify(writer.case, head=writer.head.digest)
    assert (report.ok, report.expected_head) == (False, "absent")


def test_markers_foreign_versions_and_unnamed_blobs_are_reported_and_harmless(site, records):
    writer = Writer(records)
    blob, refused = writer.blob(b"document"), writer.blob(b"refused")
    writer.seal(b"a", b"b", blobs=[blob])
    blob_address = {"Bucket": site.locked, "Key": f"{folder_of(writer.case)}blobs/{blob.digest}"}
    for address in (site.entry(writer.case, 0), blob_address):
        site.s3.put_object(**address, Body=b"rewritten")
        site.s3.delete_object(**address)
    site.s3.delete_object(**site.entry(writer.case, 1))

    report = records.verify(writer.case)
    assert report.status == "intact"
    assert [found.entry for found in report.delete_markers] == [None, 0, 1]
    assert [found.entry for found in report.foreign_versions] == [None, 0]
    assert [found.version for found in report.unnamed_blobs] == [refused.version]
    assert writer.bodies(site.open()) == [b"a", b"b"]
    assert records.get_blob(writer.case, blob) == b"document"


@pytest.mark.parametrize("sequence", [0, 1, 2])
@pytest.mark.parametrize("damage", ["changed", "borrowed"])
def test_a_replaced_entry_is_named(site, records, sequence, damage, tmp_path):
    writer = Writer(records).seal(b"a", b"b", b"c")
    address = site.entry(writer.case, sequence)
    if damage == "changed":
        data = site.get(**address) + b"!"
    else:
        data = site.get(**site.entry(Writer(records).seal(b"a", b"b", b"c").case, sequence))
    destroy(site, address, site.s3.head_object(**address)["VersionId"])
    site.s3.put_object(**address, Body=data)

    report = records.verify(writer.case)
    assert (report.status, [problem.entry for problem in report.problems]) == (
        "damaged",
        [sequence],
    )
    with pytest.raises(DamagedError, match=f"entry {sequence}"):
        writer.bodies()
    with pytest.raises(DamagedError, match=f"entry {sequence}"):
        records.export(writer.case, tmp_path / "bundle.zip")
    assert not any(tmp_path.iterdir())


def test_a_missing_entry_or_blob_is_named(site, records):
    writer = Writer(records)
    blob = writer.blob(b"document")
    second = writer.seal(b"a", b"b").head
    writer.seal(b"c", blobs=[blob])
    destroy(site, site.entry(writer.case, 1), second.version)
    key = f"{folder_of(writer.case)}blobs/{blob.digest}"
    destroy(site, {"Bucket": site.locked, "Key": key}, blob.version)

    assert [problem.message for problem in records.verify(writer.case).problems] == [
        "entry 1 is missing",
        f"entry 2 names blob {blob.digest}, which is missing",
    ]
    with pytest.raises(DamagedError, match="blob"):
        records.get_blob(writer.case, blob)


def test_a_shortened_lock_is_a_problem(site, records):
    writer = Writer(records).close()
    site.s3.put_object_retention(
        **site.entry(writer.case, 0),
        VersionId=writer.head.version,
        Retention={"Mode": "GOVERNANCE", "RetainUntilDate": later(hours=1)},
        BypassGovernanceRetention=True,
    )
    [problem] = records.verify(writer.case).problems
    assert "the store shows GOVERNANCE until" in problem.message


@pytest.mark.parametrize("forged", [None, b'{"key":null,"erasure":{"at":"2026-01-01T00:00:00Z"}}'])
def test_a_key_gone_without_a_signed_erasure_is_damage(site, records, forged):
    case = Writer(records).close().case
    site.s3.delete_object(Bucket=site.keys, Key=f"keys/{case}")
    if forged:
        site.s3.put_object(Bucket=site.keys, Key=f"keys/{case}", Body=forged)
    report = records.verify(case)
    assert (report.status, report.checked) == ("damaged", "chain")
    assert "no erasure was sealed" in report.problems[0].message
