"""Files written by the first release, of a fictional case. They are never made again."""

from contextlib import closing
from pathlib import Path

import pytest
from pydantic import SecretStr

from onrecord import Client, Settings, Text
from onrecord.catalog.catalog import Catalog
from onrecord.client import naming
from onrecord.client.inputs import retrieve
from onrecord.policy.messages import Skip
from onrecord.record.bundle import Bundle, verify_bundle
from onrecord.record.records import Records
from tests.support.cases import rubric
from tests.support.records import T0, Site, later, members_of

FILES = Path(__file__).parent / "format-1"
CASE = "case-d31157e9d6075359fbf03943"
PIN = "afcb88183b8fbd0022b6194d8f481e7ab654db6f5f969e6d9bf7b37f74608efd"
DIGEST = "95a7e92244835e16b553e9b705398883f1426eb3bbe114a7650f7d0e26efcf86"
BODIES = [b"first", b"closed", b"note"]
FOLDER = "cases/d3/case-d31157e9d6075359fbf03943/"
RUBRIC = rubric(
    {"id": "order", "weight": 2, "check": {"schema": {"const": 1.5}}},
    {"id": "café", "levels": {1: "None", 5: "All"}, "actions": {"weak": ["ask", {"tool": "t"}]}},
    budget={"time": "36h"},
    decision={"pass": 0.7, "reject": 0.4},
)


def test_the_first_bundle_still_verifies_and_reads():
    report = verify_bundle(FILES / "readable.zip", public_key=PIN)
    assert (report.status, report.checked, report.abandoned) == ("intact", "contents", (1,))
    with Bundle.open(FILES / "readable.zip") as bundle:
        entries = list(bundle.read(CASE))
        assert [entry.body for entry in entries] == BODIES
        assert bundle.get_blob(CASE, *entries[0].blobs) == b"a fictional document"


@pytest.fixture(scope="module")
def site(seaweedfs):
    """The first store, from its objects and its key backup."""
    master = SecretStr("a master key for fictional test data")
    site = Site(seaweedfs, master_key_file=None, master_key=master)
    for name, data in members_of(FILES / "readable.zip"):
        if name.startswith("entries/"):
            site.s3.put_object(Bucket=site.locked, Key=FOLDER + name, Body=data)
    assert Records.restore_keys(site.settings, FILES / "keys.jsonl").restored == (CASE,)
    return site


@pytest.fixture
def offline(site, tmp_path):
    """A client with no Temporal, and an empty catalog."""
    with closing(Catalog.open(Settings(home=tmp_path))) as catalog:
        yield Client(site.settings, site.open(), catalog)


def test_the_first_key_backup_still_opens_its_store(site):
    records = site.open()
    assert [entry.body for entry in records.read(CASE)] == BODIES
    assert records.keyed_digest("purpose", b"data") == DIGEST
    assert records.cases_of("fictional subject") == [CASE]


def test_keys_blobs_and_light_records_are_where_they_were(site):
    records, light = site.open(), "case-" + "ab" * 12
    records.create(light, light=True)
    entry = {"operation": "first", "kind": "opened", "at": T0, "body": b"first"}
    records.seal(light, after=None, lock_until=later(days=1), **entry)
    blob = records.put_blob(light, b"a fictional document", lock_until=later(days=1))
    subject = "c04fd4546b8127aab424d374b92b6cbdfe9938655558fb0e7ed0fd8497aae6f2"
    assert set(site.key_objects()) >= {
        f"cases/ab/{light}/blobs/{blob.digest}",
        f"cases/ab/{light}/entries/0000000000",
        "keyring",
        f"keys/{CASE}",
        f"subjects/{subject}/20261225T035909031428/{CASE}",
    }


def test_a_rubric_has_the_digest_that_it_had():
    assert RUBRIC.sha256() == "436626e6d8b7a08562c4bb146dc5864e9c91818dec41771b8208082abbe16c67"


def test_a_key_names_the_case_that_it_named(offline):
    records = offline.services.records
    assert naming.case_id(records, "refund", "T-1001 é") == "case-735ca5084117f5d325e9a90c"
    assert naming.linked_id(records, CASE) == "case-fbc8b903244fd8415ec62deb"


async def test_evidence_and_messages_given_again_have_the_ids_that_they_had(offline):
    given = await retrieve(Text("Café\nA-17"), offline.settings)
    assert given.identity() == rb'[false, "Caf\u00e9\nA-17"]'
    assert offline.services.submissions.evidence_id(given) == "d98d5a5e0652c79f32c514ef"
    message = offline.services.messenger.message(CASE, Skip(), "<1@example.com>", b"q1")
    assert (message.id, message.digest) == ("54eafc23d39213f8d04685be", "91b6d35d2bd7")


async def test_a_repeated_screening_or_judgement_names_the_case_that_it_named(offline, monkeypatch):
    async def named(terms, *_):
        raise LookupError(terms.case)

    monkeypatch.setattr(offline.services.opener, "open", named)
    monkeypatch.setattr(offline.services.judgements, "_take", named)
    with pytest.raises(LookupError, match="case-856425a98782de76bc5dea6e"):
        await offline.screen(RUBRIC, [Text("A-17"), Text("A lamp.", internal=True)], subject="C-1")
    with pytest.raises(LookupError, match="case-e549be9b9cd75b8ae5dc3cef"):
        await offline.judge(RUBRIC, Text("A reply."), stream="support-bot", key="R-1")
