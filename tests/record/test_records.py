import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from botocore.exceptions import ClientError
from pydantic import SecretStr

from onrecord.errors import DamagedError, InputError, NotFoundError, SettingsError, UnavailableError
from onrecord.record.aws import s3_client
from onrecord.record.chain import folder_of
from onrecord.record.records import Records
from onrecord.record.store import Buckets, Store
from tests.support.records import T0, Site, Writer, later, new_case


@pytest.mark.parametrize("light", [False, True])
def test_another_process_reads_back_what_was_sealed(site, records, light):
    writer, document = Writer(records, light=light), os.urandom(3 << 20)
    blob = writer.blob(document)
    first = writer.seal(b"", kind="snapshot", operation="turn 1", blobs=[blob]).head
    writer.seal(b"b", b"c")

    other = site.open()
    entry = next(other.read(writer.case))
    assert (entry.head, entry.kind, entry.operation, entry.at) == (first, "snapshot", "turn 1", T0)
    assert other.get_blob(writer.case, *entry.blobs) == document
    assert writer.bodies(other) == [b"", b"b", b"c"]
    assert writer.bodies(other, after=first) == [b"b", b"c"]
    assert writer.bodies(other, through=first) == [b""]
    assert writer.bodies(other, after=writer.head) == []
    assert other.head(writer.case) == writer.head
    assert bool(site.versions(folder_of(writer.case))) != light


def test_entries_beyond_the_memory_allowance_are_fetched_again(records, monkeypatch):
    monkeypatch.setattr("onrecord.record.reading._HELD_BYTES", 50)
    assert Writer(records).seal(b"a", b"b", b"c").bodies() == [b"a", b"b", b"c"]


def test_a_listing_of_many_pages_gives_the_same_record(site):
    records, tap = site.tapped()
    writer = Writer(records).seal(b"a", b"b", b"c")
    for _ in range(2):
        site.s3.put_object(**site.entry(writer.case, 1), Body=b"foreign")
        site.s3.delete_object(**site.entry(writer.case, 1))
    tap.events.register(
        "before-parameter-build.s3.ListObjectVersions", lambda params, **_: params.update(MaxKeys=2)
    )
    report = records.verify(writer.case)
    assert writer.bodies() == [b"a", b"b", b"c"]
    assert (report.ok, len(report.foreign_versions), len(report.delete_markers)) == (True, 2, 2)


def test_only_a_large_object_waits_for_leave_to_be_sent(site):
    s3 = s3_client(site.settings)
    writer, asked = Writer(Records(Store.open(Buckets.open(site.settings, s3)))).seal(b"a"), []
    s3.meta.events.register(
        "before-send.s3.PutObject", lambda request, **_: asked.append("Expect" in request.headers)
    )
    writer.seal(b"b").blob(os.urandom(1 << 20))
    assert asked == [False, True]


def test_a_head_that_is_not_on_the_chain_is_damage(records):
    writer = Writer(records).seal(b"a", b"b")
    wrong = writer.head.model_copy(update={"digest": "0" * 64})
    writer.seal(b"c")
    for span in ({"through": wrong}, {"after": wrong}):
        with pytest.raises(DamagedError):
            writer.bodies(**span)


def test_the_client_that_settings_give_writes_and_extends_locks(site):
    writer, until = Writer(Records.open(site.settings)).close(), later(days=9)
    writer.records.extend_locks(writer.case, until)
    writer.records.hold(writer.case)
    report = writer.records.verify(writer.case)
    assert (report.ok, report.locked_until, report.held) == (True, until, True)


def test_one_of_many_racing_creators_makes_the_key(site):
    case, processes = new_case(), [site.open() for _ in range(6)]
    with ThreadPoolExecutor(6) as pool:
        made = list(pool.map(lambda records: records.create(case, subject=case), processes))
    assert sorted(made) == [False] * 5 + [True]
    assert len({records.key(case).secret for records in processes}) == 1
    assert processes[0].cases_of(case) == [case]


def test_racing_first_uses_agree_on_the_stores_keys(own_site):
    with ThreadPoolExecutor(6) as pool:
        opened = list(pool.map(lambda _: own_site.open(), range(6)))
    assert len({(r.public_keys(), r.keyed_digest("p", b"x")) for r in opened}) == 1
    assert opened[0].keyed_digest("p", b"x") != opened[0].keyed_digest("q", b"x")


def test_cases_are_listed_once_they_have_an_entry(own_site):
    records = own_site.open()
    sealed = [Writer(records, light=light, subject="ann").seal(b"a", b"b") for light in (0, 1, 0)]
    unstarted = Writer(records, subject="bob")
    unstarted.blob(b"refused")
    own_site.s3.delete_object(**own_site.entry(sealed[0].case, 0))

    assert list(records.cases()) == sorted(writer.case for writer in sealed)
    assert records.cases_of("ann") == [writer.case for writer in sealed]
    assert records.cases_of("nobody") == []
    assert records.exists(sealed[0].case)
    assert not records.exists(unstarted.case)


@pytest.mark.parametrize("case", ["case-" + "0" * 24, "../keyring", ""])
def test_an_unknown_case_is_not_found(records, case):
    assert not records.exists(case)
    for call in (records.head, records.verify, records.hold, lambda case: list(records.read(case))):
        with pytest.raises(NotFoundError):
            call(case)


def test_a_malformed_id_cannot_be_created(records):
    with pytest.raises(InputError, match="24 lower-case"):
        records.create("case-Ann")


def test_a_case_whose_key_is_lost_does_not_get_a_new_one(site, records):
    writer = Writer(records).seal(b"a")
    site.s3.delete_object(Bucket=site.keys, Key=f"keys/{writer.case}")
    with pytest.raises(DamagedError, match="no erasure was sealed"):
        site.open().create(writer.case)


def test_a_locked_version_cannot_be_deleted(site):
    writer = Writer(site.open(lock_mode="COMPLIANCE")).seal(b"a")
    with pytest.raises(ClientError):
        site.s3.delete_object(
            **site.entry(writer.case, 0),
            VersionId=writer.head.version,
            BypassGovernanceRetention=True,
        )
    assert writer.bodies() == [b"a"]


def test_ten_times_the_entries_take_at_most_twelve_times_the_bytes(one_site):
    def stored(entries):
        writer = Writer(one_site.open()).seal(*(os.urandom(200) for _ in range(entries)))
        return sum(version["Size"] for version in one_site.versions(folder_of(writer.case)))

    assert stored(40) <= 12 * stored(4)


def test_unsafe_buckets_are_refused(site):
    with pytest.raises(SettingsError, match="does not have Object Lock"):
        site.open(bucket=site.keys, key_bucket=site.locked)
    versioned = site.keys + "-versioned"
    site.s3.create_bucket(Bucket=versioned)
    for status in ("Enabled", "Suspended"):
        site.s3.put_bucket_versioning(Bucket=versioned, VersioningConfiguration={"Status": status})
        with pytest.raises(SettingsError, match="an erased key would survive"):
            site.open(key_bucket=versioned)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"lock_mode": None}, "ONRECORD_LOCK_MODE"),
        ({"key_bucket": None}, "ONRECORD_KEY_BUCKET"),
        ({"master_key_file": None}, "exactly one"),
        ({"master_key": SecretStr("x" * 32)}, "exactly one"),
        ({"master_key_file": None, "master_key": SecretStr("short")}, "shorter than 32"),
        ({"master_key_file": None, "master_key": SecretStr("x" * 32)}, "does not open the keyring"),
    ],
)
def test_bad_settings_are_explained(one_site, settings, message):
    one_site.open()
    with pytest.raises(SettingsError, match=message):
        one_site.open(**settings)


def test_a_wrong_bucket_or_credential_is_explained(site):
    with pytest.raises(SettingsError, match="NoSuchBucket"):
        site.open(bucket="no-such-bucket")
    with pytest.raises(SettingsError, match="refused"):
        Records.open(site.but(s3_secret_key=SecretStr("wrong")))


def test_a_server_that_ignores_conditions_is_refused(seaweedfs):
    site = Site(seaweedfs)
    site.s3.meta.events.register(
        "before-parameter-build.s3.PutObject", lambda params, **_: params.pop("IfMatch", None)
    )
    with pytest.raises(SettingsError, match="ignores If-None-Match or If-Match"):
        site.open()


def test_a_store_that_does_not_answer_is_unavailable(one_site, monkeypatch):
    monkeypatch.setattr("botocore.endpoint.time.sleep", lambda _: None)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(UnavailableError, match="cannot be reached"):
            Records.open(one_site.but(s3_endpoint=f"http://127.0.0.1:{deaf.getsockname()[1]}"))


def test_a_local_store_ignores_the_users_aws_profile_and_proxy(one_site, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.setenv("AWS_PROFILE", "for-another-project")
        monkeypatch.setenv("AWS_USE_FIPS_ENDPOINT", "true")
        assert Records.open(one_site.settings).public_keys()


def test_workflows_and_bundles_load_no_aws_sdk():
    code = (
        "import sys, onrecord.record.entries, onrecord.record.labels\n"
        "assert 'cryptography' not in sys.modules\n"
        "import onrecord.record.bundle\n"
        "assert 'botocore' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
