"""Files written by the first release, of a fictional case. They are never made again."""

from pathlib import Path

from pydantic import SecretStr

from onrecord.record.bundle import Bundle, verify_bundle
from onrecord.record.chain import folder_of
from onrecord.record.records import Records
from tests.support.records import Site, members_of

FILES = Path(__file__).parent / "format-1"
CASE = "case-d31157e9d6075359fbf03943"
PIN = "afcb88183b8fbd0022b6194d8f481e7ab654db6f5f969e6d9bf7b37f74608efd"
DIGEST = "95a7e92244835e16b553e9b705398883f1426eb3bbe114a7650f7d0e26efcf86"
BODIES = [b"first", b"closed", b"note"]


def test_the_first_bundle_still_verifies_and_reads():
    report = verify_bundle(FILES / "readable.zip", public_key=PIN)
    assert (report.status, report.checked, report.abandoned) == ("intact", "contents", (1,))
    with Bundle.open(FILES / "readable.zip") as bundle:
        entries = list(bundle.read(CASE))
        assert [entry.body for entry in entries] == BODIES
        assert bundle.get_blob(CASE, *entries[0].blobs) == b"a fictional document"


def test_the_first_key_backup_still_opens_its_store(seaweedfs):
    master = SecretStr("a master key for fictional test data")
    site = Site(seaweedfs, master_key_file=None, master_key=master)
    for name, data in members_of(FILES / "readable.zip"):
        if name.startswith("entries/"):
            site.s3.put_object(Bucket=site.locked, Key=f"{folder_of(CASE)}{name}", Body=data)

    assert Records.restore_keys(site.settings, FILES / "keys.jsonl").restored == (CASE,)
    records = site.open()
    assert [entry.body for entry in records.read(CASE)] == BODIES
    assert records.keyed_digest("purpose", b"data") == DIGEST
    assert records.cases_of("fictional subject") == [CASE]
