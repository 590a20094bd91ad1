"""In a mixed fleet, this release rewrites key files and keyrings that a later one wrote."""

import json

from pydantic import SecretStr

from onrecord.record import cipher
from onrecord.record.masters import master_key
from onrecord.record.records import Records
from tests.support.records import Site, Writer

LATER = {"later": {"kept": [1, "é"]}}
NEW_MASTER = {"master_key_file": None, "master_key": SecretStr("5f" * 32)}


def stored(site, key):
    return json.loads(site.get(Bucket=site.keys, Key=key))


def store(site, key, document):
    site.s3.put_object(Bucket=site.keys, Key=key, Body=json.dumps(document).encode())


def envelope_key(envelope, settings):
    return master_key(settings).unwrap(bytes.fromhex(envelope["slots"][0]["wrapped"]))


def secrets_of(envelope, settings):
    key = envelope_key(envelope, settings)
    return json.loads(cipher.decrypt(key, bytes.fromhex(envelope["secrets"]), "keyring"))


def test_a_key_file_keeps_the_fields_that_this_release_does_not_know(seaweedfs, tmp_path):
    site = Site(seaweedfs)
    records = site.open()
    writer = Writer(records, subject="ann").seal(b"a")
    name = f"keys/{writer.case}"
    file = stored(site, name)
    store(site, name, file | LATER | {"key": file["key"] | LATER})

    records.hold(writer.case)
    assert stored(site, name)["key"].items() >= LATER.items()
    records.release(writer.case)
    writer.amend("note")
    records.retire_master_keys()
    records.back_up_keys(tmp_path / "keys.jsonl")
    site.lose_key_bucket()
    Records.restore_keys(site.settings, tmp_path / "keys.jsonl")
    site.open().erase(writer.case, by="Robin")

    assert stored(site, name).items() >= (LATER | {"key": None}).items()


def test_the_keyring_keeps_the_fields_that_this_release_does_not_know(seaweedfs):
    site = Site(seaweedfs)
    records = site.open()
    envelope = stored(site, "keyring")
    secrets = json.dumps(secrets_of(envelope, site.settings) | LATER).encode()
    sealed = cipher.encrypt(envelope_key(envelope, site.settings), secrets, "keyring").hex()
    slots = [envelope["slots"][0] | LATER]
    store(site, "keyring", envelope | LATER | {"secrets": sealed, "slots": slots})

    records.rotate_signing_key()
    records.add_master_key(site.but(**NEW_MASTER))
    assert stored(site, "keyring")["slots"][0] == slots[0]
    site.open(**NEW_MASTER).retire_master_keys()

    envelope = stored(site, "keyring")
    assert envelope.items() >= LATER.items()
    assert secrets_of(envelope, site.but(**NEW_MASTER)).items() >= LATER.items()
