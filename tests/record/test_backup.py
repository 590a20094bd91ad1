import json

import pytest

from onrecord.errors import DamagedError, ErasedError, SettingsError, UnreadableError
from onrecord.record.records import Records
from tests.support.records import Site, Writer


def test_a_restore_brings_keys_back_and_applies_erasures_again(own_site, tmp_path):
    records, path = own_site.open(), tmp_path / "keys.jsonl"
    kept, erased = (Writer(records, subject="ann").close() for _ in range(2))
    Writer(records, light=True).close()
    assert records.back_up_keys(path) == 3
    assert path.stat().st_mode & 0o077 == 0
    assert records.key(kept.case).secret.hex() not in path.read_text()

    # After the backup: a rotation, so that the erasures are signed by a key it has never seen.
    first, _ = records.public_keys()[0], records.rotate_signing_key()
    newer, newer_erased = Writer(records).close(), Writer(records).close()
    kept.amend("note")
    records.hold(kept.case)
    for writer in (erased, newer_erased):
        records.erase(writer.case, by="Dana")
    own_site.s3.delete_object(**own_site.entry(erased.case, 1))
    own_site.lose_key_bucket()
    with pytest.raises(DamagedError, match="restore a key backup"):
        own_site.open()

    done = Records.restore_keys(own_site.settings, path)
    assert (done.restored, done.lost) == ((kept.case,), (newer.case,))
    assert done.erased == tuple(sorted([erased.case, newer_erased.case]))
    restored = own_site.open()
    kept.amend("after", records=restored)
    assert kept.bodies(restored) == [b"closed", b"note", b"after"]
    assert restored.is_held(kept.case)
    assert restored.cases_of("ann") == [kept.case]
    assert json.loads(own_site.key_objects()[f"keys/{erased.case}"])["key"] is None
    reports = [restored.verify(writer.case, public_key=first) for writer in (kept, erased, newer)]
    assert [report.status for report in reports] == ["intact", "erased", "damaged"]

    again = Records.restore_keys(own_site.settings, path)
    assert (again.restored, again.erased) == ((), ())


def test_a_key_that_came_back_with_a_copy_of_the_bucket_is_destroyed_again(own_site, tmp_path):
    records = own_site.open()
    writer = Writer(records, subject="ann").close()
    copy = own_site.key_objects()
    records.back_up_keys(tmp_path / "keys.jsonl")
    records.erase(writer.case, by="Dana")
    for name, data in copy.items():
        own_site.s3.put_object(Bucket=own_site.keys, Key=name, Body=data)
    with pytest.raises(ErasedError):
        writer.bodies(own_site.open())
    assert not records.verify(writer.case).ok

    assert Records.restore_keys(own_site.settings, tmp_path / "keys.jsonl").erased == (writer.case,)
    assert records.verify(writer.case).ok
    assert records.cases_of("ann") == []


def test_a_backup_that_is_cut_changed_or_anothers_restores_nothing(seaweedfs, one_site, tmp_path):
    site, path = Site(seaweedfs), tmp_path / "keys.jsonl"
    Writer(site.open()).close().records.back_up_keys(path)
    whole = path.read_bytes()
    one_site.open().back_up_keys(path)
    anothers = path.read_bytes()
    site.lose_key_bucket()
    for data, error in (
        (b"", UnreadableError),
        (whole.splitlines(keepends=True)[0], UnreadableError),
        (whole.replace(b'"held":false', b'"held":true'), DamagedError),
        (anothers, SettingsError),
    ):
        path.write_bytes(data)
        with pytest.raises(error):
            Records.restore_keys(site.settings, path)
    assert site.key_objects() == {}
