import base64
import json
import secrets
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from pydantic import SecretStr

from onrecord.errors import SettingsError, UnavailableError
from onrecord.record.bundle import verify_bundle
from tests.support.records import Crash, Site, Writer, crash

NEW_MASTER = {"master_key_file": None, "master_key": SecretStr("5f" * 32)}


def test_a_new_signing_key_verifies_under_a_pin_of_either(own_site, tmp_path):
    worker, operator = own_site.open(), own_site.open()
    writer = Writer(worker).seal(b"before")
    [old] = operator.public_keys()
    new = operator.rotate_signing_key()
    writer.seal(b"by a worker that has not noticed").amend("new", records=operator)
    assert writer.bodies(worker)[-1] == b"new"
    writer.close()

    signers = [
        json.loads(own_site.get(**own_site.entry(writer.case, n)).partition(b"\n")[0])["signer"]
        for n in range(4)
    ]
    assert (signers[0], signers[2:]) == (old, [new, new])
    worker.export(writer.case, tmp_path / "bundle.zip")
    for pin in (old, new):
        for report in (
            worker.verify(writer.case, public_key=pin),
            verify_bundle(tmp_path / "bundle.zip", public_key=pin),
        ):
            assert (report.ok, report.pinned) == (True, True)
            assert (report.store, report.signing_key) == (old, new)


def test_a_crashed_rotation_of_the_signing_key_changes_nothing(own_site):
    records, tap = own_site.tapped()
    keys = records.public_keys()
    tap.once("/keyring", crash)
    with pytest.raises(Crash):
        records.rotate_signing_key()
    assert own_site.open().public_keys() == keys
    new = records.rotate_signing_key()
    assert records.public_keys() == (*keys, new)


def test_the_master_key_rotates_under_running_workers_and_survives_a_crash(own_site):
    old = own_site.open()
    writers = [Writer(old, subject="ann").seal(b"a") for _ in range(2)]
    digest = old.keyed_digest("purpose", b"data")
    old.add_master_key(own_site.but(**NEW_MASTER))
    worker = own_site.open(**NEW_MASTER)
    for writer in writers:
        writer.seal(b"b", records=own_site.open())

    operator, tap = own_site.tapped(**NEW_MASTER)
    tap.once(max(writer.case for writer in writers), crash)
    with pytest.raises(Crash):
        operator.retire_master_keys()
    assert [writer.bodies(worker) for writer in writers] == [[b"a", b"b"]] * 2
    operator.retire_master_keys()
    newest = Writer(worker).seal(b"c")

    with pytest.raises(SettingsError, match="does not open the keyring"):
        own_site.open()
    files = [data for name, data in own_site.key_objects().items() if name.startswith("keys/")]
    assert [json.loads(data)["key"]["generation"] for data in files] == [2, 2, 2]
    fresh = own_site.open(**NEW_MASTER)
    assert newest.bodies(fresh) == [b"c"]
    assert fresh.keyed_digest("purpose", b"data") == digest
    assert fresh.cases_of("ann") == [writer.case for writer in writers]


def test_a_running_worker_follows_a_replaced_master_key_file(seaweedfs, tmp_path):
    path = tmp_path / "master.key"
    path.write_text(secrets.token_hex(32))
    site = Site(seaweedfs, master_key_file=path)
    worker = site.open()
    worker.add_master_key(site.but(**NEW_MASTER))
    path.write_text("5f" * 32 + "\n")
    site.open().retire_master_keys()
    assert Writer(site.open()).seal(b"a").bodies(worker) == [b"a"]


class Kms(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        action = self.headers["X-Amz-Target"].removeprefix("TrentService.")
        self.server.calls.append(action)
        sealed, bound = self.server.sealed, (request["KeyId"], request["EncryptionContext"])
        if self.server.failure:
            status, answer = self.server.failure[0], {"__type": self.server.failure[1]}
        elif action == "Encrypt":
            blob = base64.b64encode(secrets.token_bytes(60)).decode()
            sealed[blob] = (bound, request["Plaintext"])
            status, answer = 200, {"CiphertextBlob": blob}
        elif sealed[request["CiphertextBlob"]][0] == bound:
            status, answer = 200, {"Plaintext": sealed[request["CiphertextBlob"]][1]}
        else:
            status, answer = 400, {"__type": "IncorrectKeyException"}
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/x-amz-json-1.1")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def kms(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Kms) as server:
        server.calls, server.sealed, server.failure = [], {}, None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL_KMS", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "test")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("botocore.endpoint.time.sleep", lambda _: None)
        yield server
        server.shutdown()


def test_the_master_key_can_move_to_kms_and_is_not_called_for_each_case(seaweedfs, kms):
    site, in_kms = Site(seaweedfs), {"master_key_file": None, "kms_key_id": "alias/onrecord"}
    writer = Writer(site.open()).seal(b"a")
    writer.records.add_master_key(site.but(**in_kms))
    site.open(**in_kms).retire_master_keys()

    kms.calls.clear()
    records = site.open(**in_kms)
    assert writer.bodies(records) == Writer(records).seal(b"a").bodies() == [b"a"]
    assert kms.calls == ["Decrypt"]

    with pytest.raises(SettingsError, match="does not open the keyring"):
        site.open(**in_kms | {"kms_key_id": "alias/other"})
    kms.failure = (400, "AccessDeniedException")
    with pytest.raises(SettingsError, match='KMS key "alias/onrecord" refused Decrypt'):
        site.open(**in_kms)
    kms.failure = (500, "KMSInternalException")
    with pytest.raises(UnavailableError):
        site.open(**in_kms)
