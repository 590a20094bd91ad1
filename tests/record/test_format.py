"""A second verifier, which follows the documents on the format and uses nothing of ours."""

import hashlib
import json
import zipfile
import zlib
from base64 import b64decode

import pytest
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from tests.support.records import Site, Writer, checkpoint, members_of, repack

HEADER_FIELDS = {
    *("format", "algorithms", "store", "case", "sequence", "previous", "kind", "operation", "at"),
    *("amendment", "abandons", "body", "blobs", "commitment", "light", "lock", "retain_until"),
    *("signer", "signature"),
}
MANIFEST_FIELDS = {
    *("format", "store", "case", "successions", "count", "head", "at", "readable"),
    *("signer", "signature"),
}


def canonical(document):
    return json.dumps(document, sort_keys=True, separators=(",", ":")).encode()


def digest(data):
    return hashlib.sha256(data).hexdigest()


def check_signature(document, purpose):
    rest = {name: value for name, value in document.items() if name != "signature"}
    Ed25519PublicKey.from_public_bytes(bytes.fromhex(document["signer"])).verify(
        bytes.fromhex(document["signature"]), f"onrecord/1/{purpose}\n".encode() + canonical(rest)
    )


def signed(data, purpose, fields):
    document = json.loads(data)
    assert canonical(document) == data and set(document) == fields and document["format"] == 1
    check_signature(document, purpose)
    return document


def verify(path, pin):
    """Returns the bodies that stand and the blobs, decrypted, of a readable bundle."""
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        member = {name: archive.read(name) for name in names}
    manifest = signed(member["manifest.json"], "manifest", MANIFEST_FIELDS)
    case, ancestry = manifest["case"], {manifest["store"]: {manifest["store"]}}
    for step in manifest["successions"]:
        check_signature(step, "succession")
        assert step["successor"] not in ancestry
        ancestry[step["successor"]] = ancestry[step["signer"]] | {step["successor"]}
    assert pin in ancestry[manifest["signer"]]

    def derive(label):
        hkdf = HKDF(SHA256(), 32, None, f"onrecord/1/{label}/{case}".encode())
        return hkdf.derive(bytes.fromhex(member["case.key"].decode()))

    def decrypt(label, data):
        return zlib.decompress(AESGCM(derive(label)).decrypt(data[:12], data[12:], case.encode()))

    previous, order, headers, bodies, blobs = None, [], [], [], {}
    for sequence in range(manifest["count"]):
        order.append(f"entries/{sequence:010d}")
        entry = member[order[-1]]
        line, body = entry.split(b"\n", 1)
        header = signed(line, "entry", HEADER_FIELDS)
        assert header["algorithms"] == "ed25519+sha256+hkdf+aes256gcm+zlib"
        assert header["signer"] in ancestry and header["store"] == manifest["store"]
        assert (header["case"], header["sequence"]) == (case, sequence)
        assert (header["body"], header["previous"]) == (digest(body), previous)
        assert header["commitment"] == derive("commitment").hex()
        assert all(h["kind"] != "erasure" and h["light"] == header["light"] for h in headers)
        assert not any(headers[n]["amendment"] or header["amendment"] for n in header["abandons"])
        for blob in header["blobs"]:
            data = member[name := f"blobs/{blob['digest']}"]
            assert (digest(data), len(data)) == (blob["digest"], blob["size"])
            if name not in blobs:
                order.append(name)
                blobs[name] = decrypt("blob", data)
        previous = digest(entry)
        headers.append(header)
        bodies.append(decrypt("entry", body))
    assert previous == manifest["head"]
    assert names == [*order, "case.key", "manifest.json"]

    abandoned = set()
    for header in reversed(headers):
        if header["sequence"] not in abandoned:
            abandoned.update(header["abandons"])
    return [body for n, body in enumerate(bodies) if n not in abandoned], list(blobs.values())


def test_a_verifier_written_from_the_document_agrees(seaweedfs, tmp_path):
    records, path = Site(seaweedfs).open(), tmp_path / "bundle.zip"
    [pin] = records.public_keys()
    writer = Writer(records)
    blob = writer.blob(b"document")
    writer.seal(b"a", b"b", blobs=[blob], operation='a "quoted" \\ id')
    writer.attempt(b"crashed")
    records.rotate_signing_key()
    writer.close().amend("note")
    records.export(writer.case, path, readable=True)

    assert verify(path, pin) == ([b"a", b"b", b"closed", b"note"], [b"document"])
    changed = [(name, data.replace(b"feedback", b"override")) for name, data in members_of(path)]
    with pytest.raises(InvalidSignature):
        verify(repack(path, changed), pin)


def root_from(leaf, index, size, path):
    """The algorithm of RFC 9162, section 2.1.3.2, which onrecord's own is not."""
    found, last = hashlib.sha256(b"\0" + leaf.encode()).digest(), size - 1
    for sibling in map(bytes.fromhex, path):
        if index % 2 or index == last:
            found = hashlib.sha256(b"\1" + sibling + found).digest()
            while index and not index % 2:
                index, last = index >> 1, last >> 1
        else:
            found = hashlib.sha256(b"\1" + found + sibling).digest()
        index, last = index >> 1, last >> 1
    assert last == 0
    return found


def test_a_verifier_written_from_the_log_s_document_agrees(seaweedfs, tmp_path):
    records, path = Site(seaweedfs).open(), tmp_path / "bundle.zip"
    [pin], (writer, *_) = records.public_keys(), [Writer(records).close() for _ in range(4)]
    checkpoint(records)
    writer.amend("note")
    checkpoint(records)
    records.export(writer.case, path)
    member = dict(members_of(path))
    manifest = json.loads(member["manifest.json"])
    check_signature(manifest, "manifest")
    assert (manifest["format"], manifest["proofs"]) == (2, digest(member["proofs.json"]))
    assert list(member)[-2:] == ["proofs.json", "manifest.json"]

    proofs, key = json.loads(member["proofs.json"])["proofs"], bytes.fromhex(pin)
    assert len(proofs) == 2
    for number, proof in enumerate(proofs, 1):
        text, signature_line = proof["checkpoint"].split("\n\n")
        origin, size, root, own = text.split("\n")
        dash, name, signature = signature_line.removesuffix("\n").split(" ")
        assert (dash, name, origin) == ("—", origin, f"onrecord/{pin}")
        signature = b64decode(signature)
        assert signature[:4] == hashlib.sha256(f"{name}\n\1".encode() + key).digest()[:4]
        Ed25519PublicKey.from_public_bytes(key).verify(signature[4:], f"{text}\n".encode())
        assert own.startswith(f"checkpoint {number} ")
        assert root_from(proof["leaf"], proof["index"], int(size), proof["path"]) == b64decode(root)
        entry = member[f"entries/{number - 1:010d}"]
        until = json.loads(entry.split(b"\n")[0])["retain_until"]
        assert proof["leaf"] == f"head {writer.case} {number} {digest(entry)} {until}"

    fields = MANIFEST_FIELDS - {"readable"}
    receipt = signed(records.receipt(writer.case).canonical(), "receipt", fields)
    assert (receipt["count"], receipt["head"]) == (manifest["count"], manifest["head"])
