import json
import os
import socket
import tracemalloc
import zipfile
import zlib
from types import SimpleNamespace

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from onrecord.errors import (
    DamagedError,
    ErasedError,
    InputError,
    NotFoundError,
    RefusedError,
    UnreadableError,
)
from onrecord.record.archive import Manifest
from onrecord.record.bundle import Bundle, verify_bundle
from onrecord.record.cipher import CaseKey, derive, encrypt, new_key
from onrecord.record.links import Header, pack, sha256
from onrecord.record.signing import Signer, Succession
from tests.support.records import T0, Writer, members_of, new_case, repack


@pytest.fixture(scope="module")
def sample(one_site, tmp_path_factory):
    """A case with blobs, an abandoned entry and an amendment, and another of the same shape."""
    records, folder, writers = one_site.open(), tmp_path_factory.mktemp("bundles"), []
    for name in ("other", "readable"):
        writer = Writer(records)
        writer.seal(b"a", blobs=[writer.blob(b"document")])
        writer.attempt(b"crashed")
        writer.seal(b"b", blobs=[writer.blob(b"second"), writer.blob(b"third")])
        writer.close().amend("note")
        records.export(writer.case, folder / f"{name}.zip", readable=True)
        writers.append(writer)
    records.export(writer.case, folder / "sealed.zip")
    paths = {name: folder / f"{name}.zip" for name in ("other", "readable", "sealed", "scratch")}
    return SimpleNamespace(records=records, writer=writer, case=writer.case, **paths)


def test_a_bundle_verifies_and_reads_with_no_network(sample, monkeypatch):
    [pin], head = sample.records.public_keys(), sample.records.head(sample.case)
    stored = list(sample.records.read(sample.case))
    monkeypatch.setattr(socket, "socket", None)

    for path, checked in ((sample.readable, "contents"), (sample.sealed, "chain")):
        report = verify_bundle(path, public_key=pin, head=head.digest)
        assert (report.status, report.checked, report.pinned) == ("intact", checked, True)
        assert (report.entries, report.abandoned, report.closed) == (5, (1,), True)
        assert report.exported_at
    with Bundle.open(sample.readable) as bundle:
        entries = list(bundle.read(bundle.case))
        assert [(e.head.digest, e.body) for e in entries] == [
            (e.head.digest, e.body) for e in stored
        ]
        assert bundle.get_blob(bundle.case, entries[0].blobs[0]) == b"document"
        span = bundle.read(bundle.case, after=stored[0].head, through=stored[1].head)
        assert [entry.body for entry in span] == [b"b"]
        with pytest.raises(NotFoundError):
            bundle.read(new_case())


def test_a_bundle_has_no_key_unless_it_is_readable(sample):
    assert sample.records.key(sample.case).secret.hex().encode() not in sample.sealed.read_bytes()
    with Bundle.open(sample.sealed) as bundle, pytest.raises(RefusedError, match="--readable"):
        bundle.read(bundle.case)


def test_two_exports_differ_only_in_the_manifest(sample, tmp_path):
    sample.records.export(sample.case, tmp_path / "again.zip")
    one, other = sample.sealed.read_bytes(), (tmp_path / "again.zip").read_bytes()
    start = one.rindex(b"PK\x03\x04")
    assert one[:start] == other[:start]


def test_an_erased_case_exports_as_erased_and_never_as_readable(one_site, tmp_path):
    writer, path = Writer(one_site.open()).close(), tmp_path / "bundle.zip"
    writer.records.erase(writer.case, by="Dana")
    with pytest.raises(ErasedError):
        writer.records.export(writer.case, path, readable=True)
    writer.records.export(writer.case, path)
    assert (verify_bundle(path).ok, verify_bundle(path).status) == (True, "erased")
    with Bundle.open(path) as bundle, pytest.raises(ErasedError):
        bundle.read(bundle.case)


def test_paths_that_cannot_be_used_are_explained(sample, tmp_path):
    for path in (tmp_path, tmp_path / "no" / "folder.zip"):
        with pytest.raises(InputError, match=path.name):
            sample.records.export(sample.case, path)
        with pytest.raises(UnreadableError, match=path.name):
            verify_bundle(path)


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_repacking_alone_is_no_damage(sample, compression):
    assert verify_bundle(repack(sample.scratch, members_of(sample.readable), compression)).ok


def owners(members):
    """For each member, the entry that it is or that names it."""
    entry, found = None, []
    for name, _ in members:
        entry = int(name[8:]) if name.startswith("entries/") else entry
        found.append(entry if "/" in name else None)
    return found


@settings(max_examples=300)
@given(
    st.booleans(),
    st.sampled_from(
        ["change", "truncate", "extend", "drop", "drop rest", "swap", "move", "borrow", "repeat"]
    ),
    st.data(),
)
@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_any_damage_to_any_member_fails_and_names_the_entry(sample, readable, damage, data):
    members = members_of(sample.readable if readable else sample.sealed)
    original, owner = list(members), owners(members)
    index = data.draw(st.integers(0, len(members) - 1))
    other = data.draw(st.integers(0, len(members) - 1))
    name, content = members[index]
    offset = data.draw(st.integers(0, len(content) - 1))
    touched = [index]
    match damage:
        case "change":
            changed = bytearray(content)
            changed[offset] ^= data.draw(st.integers(1, 255))
            members[index] = (name, bytes(changed))
        case "truncate":
            members[index] = (name, content[:offset])
        case "extend":
            members[index] = (name, content + data.draw(st.binary(min_size=1, max_size=3)))
        case "drop":
            del members[index]
        case "drop rest":
            members = members[:index] + [m for m in members[index:] if "/" not in m[0]]
        case "swap":
            members[index], members[other] = (name, members[other][1]), (members[other][0], content)
            touched.append(other)
        case "move":
            members.insert(other, members.pop(index))
            touched.append(min(index, other) + (other > index))
            touched.append(other)
        case "borrow":
            theirs = members_of(sample.other)
            members[index] = (name, dict(theirs).get(name, theirs[index][1]))
        case "repeat":
            members.insert(other, members[index])
    assume(members != original)

    report = verify_bundle(repack(sample.scratch, members))
    said = " ".join(problem.message for problem in report.problems)
    assert (report.ok, report.status) == (False, "damaged")
    if any(owner[n] is None for n in touched):
        assert any(word in said for word in ("manifest", "key", "belongs to", "entry"))
    elif damage == "repeat" and name.startswith("blobs/"):
        assert name in said
    else:
        entry = report.problems[0].entry
        assert entry in {owner[n] for n in touched}
        assert f"entry {entry} " in said


@settings(max_examples=150)
@given(st.data())
def test_a_changed_byte_of_the_file_fails_unless_no_member_changes(sample, data):
    content = bytearray(sample.readable.read_bytes())
    directory = content.index(b"PK\x01\x02")
    offset = data.draw(st.integers(0, directory) | st.integers(directory, len(content) - 1))
    content[offset] ^= data.draw(st.integers(1, 255))
    sample.scratch.write_bytes(content)
    if verify_bundle(sample.scratch).ok:
        assert members_of(sample.scratch) == members_of(sample.readable)


@settings(max_examples=40)
@given(st.data())
def test_a_file_cut_anywhere_fails_and_says_where(sample, data):
    content = sample.readable.read_bytes()
    sample.scratch.write_bytes(content[: data.draw(st.integers(0, len(content) - 1))])
    assert not verify_bundle(sample.scratch).ok
    with pytest.raises(DamagedError):
        Bundle.open(sample.scratch)


def test_a_cut_names_the_entry_that_it_falls_in(sample):
    content = sample.readable.read_bytes()
    sample.scratch.write_bytes(content[: content.index(b"entries/0000000003") + 100])
    assert [problem.entry for problem in verify_bundle(sample.scratch).problems] == [3]


def test_reading_a_bundle_without_its_last_entry_fails(sample):
    members = [m for m in members_of(sample.readable) if m[0] != "entries/0000000004"]
    with (
        Bundle.open(repack(sample.scratch, members)) as bundle,
        pytest.raises(DamagedError, match="entry 4 is missing"),
    ):
        list(bundle.read(bundle.case))


def test_a_member_that_does_not_belong_is_named_safely(sample):
    members = [("../\x1b[2Jnote", b"x"), *members_of(sample.sealed)]
    [problem] = verify_bundle(repack(sample.scratch, members)).problems
    assert problem.message == r"member '../\x1b[2Jnote' is not part of the record"


def test_a_later_format_is_not_mistaken_for_nonsense(sample):
    repack(sample.scratch, [("manifest.json", json.dumps({"format": 3}))])
    assert "try a newer onrecord" in verify_bundle(sample.scratch).problems[0].message


@pytest.mark.parametrize(
    ("members", "compression", "message"),
    [
        (lambda: [("entries/0000000000", bytes(20 << 20))], zipfile.ZIP_DEFLATED, "0 expands"),
        (lambda: [("manifest.json", b"{}")], zipfile.ZIP_BZIP2, "compressed by a method"),
        (lambda: [("manifest.json", bytes(2 << 20))], zipfile.ZIP_STORED, "larger than"),
        (lambda: [("manifest.json", b"[" * 100_000)], zipfile.ZIP_STORED, "malformed"),
        (lambda: [(f"{n:60000}", b"") for n in range(150)], zipfile.ZIP_STORED, "directory"),
        (list, zipfile.ZIP_STORED, "the manifest is missing"),
    ],
)
def test_bombs_and_malformed_archives_are_refused(tmp_path, members, compression, message):
    [problem] = verify_bundle(repack(tmp_path / "bad.zip", members(), compression)).problems
    assert message in problem.message


def test_a_large_blob_is_verified_in_little_memory(one_site, tmp_path):
    writer, path = Writer(one_site.open()), tmp_path / "bundle.zip"
    writer.seal(b"a", blobs=[writer.blob(os.urandom(1 << 20) * 12)])
    tracemalloc.start()
    try:
        writer.records.export(writer.case, path, readable=True)
        reports = [verify_bundle(path), writer.records.verify(writer.case)]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert [(report.ok, report.checked) for report in reports] == [(True, "contents")] * 2
    assert peak < 10 << 20 < path.stat().st_size


class OwnKeyBundle:
    """Bundles that are properly signed, by a key of our own, and break the other rules."""

    def __init__(self, path):
        self.path, self.signer = path, Signer(new_key())
        self.key = CaseKey(new_case(), new_key())

    def write(self, *changes, manifest_signer=None, **manifest):
        members, previous, us = [], None, self.signer.public_key
        for sequence, change in enumerate(changes):
            body = change.get("body") or self.key.encrypt("entry", b"")
            fields = {"store": us, "signer": us, "case": self.key.case, "sequence": sequence}
            fields |= {"previous": previous, "kind": "k", "operation": "o", "at": T0, "blobs": ()}
            fields |= {"amendment": False, "abandons": (), "commitment": self.key.commitment}
            fields |= {"light": False, "lock": None, "retain_until": T0}
            header = Header(**fields | change | {"body": sha256(body)})
            members.append((f"entries/{sequence:010d}", pack(self.signer.sign(header), body)))
            previous = sha256(members[-1][1])
        signer = manifest_signer or self.signer
        fields = {"store": us, "signer": signer.public_key, "successions": (), "at": T0}
        fields |= {"case": self.key.case, "count": len(changes), "head": previous, "readable": True}
        members.append(("case.key", self.key.secret.hex()))
        members.append(("manifest.json", signer.sign(Manifest(**fields | manifest)).canonical()))
        return repack(self.path, members)

    def encrypted(self, compressed):
        key = derive(self.key.secret, f"entry/{self.key.case}")
        return encrypt(key, compressed, self.key.case)


@pytest.mark.parametrize(
    ("entries", "manifest", "message"),
    [
        ([{}, {"previous": "0" * 64}], {}, "entry 1 does not follow"),
        ([{"kind": "erasure"}, {}], {}, "entry 1 comes after the erasure"),
        ([{}, {"light": True}], {}, "entry 1 has another key or kind"),
        ([{"amendment": True}, {"abandons": (0,)}], {}, "entry 1 abandons"),
        ([{}, {"amendment": True, "abandons": (0,)}], {}, "entry 1 abandons"),
        ([{}, {"abandons": (1,)}], {}, "entry 1 abandons"),
        ([{}, {"body": b"not ciphertext"}], {}, "entry 1 does not decrypt"),
        ([{}, {}], {"count": 1}, "entry 1 is beyond the end"),
        ([{}, {}], {"count": 10**15}, "entry 2 is missing"),
        ([{}, {}], {"head": "0" * 64}, "entry 1 is not the head"),
        ([{}], {"manifest_signer": Signer(bytes(32))}, "not this store's"),
    ],
)
def test_a_signature_does_not_excuse_a_broken_rule(tmp_path, entries, manifest, message):
    [problem] = verify_bundle(OwnKeyBundle(tmp_path / "b.zip").write(*entries, **manifest)).problems
    assert message in problem.message


def test_only_a_pin_tells_a_strangers_bundle_from_ours(sample):
    path = OwnKeyBundle(sample.scratch).write({})
    assert (verify_bundle(path).ok, verify_bundle(path).pinned) == (True, False)
    assert not verify_bundle(path, public_key=sample.records.public_keys()[0]).ok


def test_a_replaced_key_cannot_pass_for_its_successor(tmp_path):
    old, new = OwnKeyBundle(tmp_path / "b.zip"), Signer(new_key()).public_key
    step = old.signer.sign(Succession(signer=old.signer.public_key, successor=new, at=T0))
    path = old.write({}, successions=(step,))
    assert verify_bundle(path, public_key=old.signer.public_key).ok
    assert not verify_bundle(path, public_key=new).ok


def test_bombs_inside_the_ciphertext_are_not_expanded(tmp_path, monkeypatch):
    bundle = OwnKeyBundle(tmp_path / "b.zip")
    bomb = {"body": bundle.encrypted(zlib.compress(bytes(65 << 20), 1))}
    [problem] = verify_bundle(bundle.write(bomb)).problems
    assert problem.message == "entry 0 expands to more than 64 MiB"

    monkeypatch.setattr("onrecord.record.bundle._FREE_EXPANSION", 1 << 20)
    small = {"body": bundle.encrypted(zlib.compress(bytes(4 << 20)))}
    [problem] = verify_bundle(bundle.write(*[small] * 9)).problems
    assert "expands far more than a real one" in problem.message
