"""What a bundle shows with no store: its proofs, their stamps, and a respondent's receipt."""

import json
from dataclasses import replace
from types import SimpleNamespace

import pytest

from onrecord.record.archive import ProvenManifest
from onrecord.record.bundle import check_bundle
from onrecord.record.chain import folder_of
from onrecord.record.checkpoints import Checkpoint
from onrecord.record.cipher import Flaw
from onrecord.record.expectations import Expectations
from onrecord.record.links import sha256
from onrecord.record.stamps import StampRequest, read_certificates
from onrecord.record.store import Buckets, Store
from tests.support.authority import Authority
from tests.support.records import Site, Writer, checkpoint, destroy, members_of, repack


@pytest.fixture(scope="module")
def made(seaweedfs, tmp_path_factory):
    """A case that is in two checkpoints, of which the first is stamped."""
    folder, site = tmp_path_factory.mktemp("proofs"), Site(seaweedfs, lock_mode="GOVERNANCE")
    records, authority = site.open(), Authority(folder / "authority")
    writer, other = Writer(records).seal(b"a").close(), Writer(records).close()
    early = records.receipt(writer.case)
    first = Checkpoint.parse(checkpoint(records).note)
    request = StampRequest(first)
    stamp = request.accept(authority.stamp(request.data), read_certificates(authority.certificate))
    records.log.add_stamp(records.log.existing(1), stamp.data)
    records.rotate_signing_key()
    writer.amend("override")
    second = Checkpoint.parse(checkpoint(records).note)
    records.export(writer.case, folder / "case.zip")
    records.export(other.case, folder / "other.zip")
    signer = Store.open(Buckets.open(site.settings, site.s3)).keyring.identity.signer
    roots, path, case = read_certificates(authority.certificate), folder / "case.zip", writer.case
    return SimpleNamespace(**locals())


def messages(path, **expected):
    return [each.message for each in check_bundle(path, Expectations(**expected)).problems]


def signed_again(made, path, change):
    """The bundle with other proofs, under a manifest that the real key signs."""
    members = dict(members_of(made.path))
    proofs = json.loads(members["proofs.json"])
    change(proofs["proofs"])
    data = json.dumps(proofs, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()
    manifest = ProvenManifest.parse(members["manifest.json"])
    manifest = made.signer.sign(manifest.model_copy(update={"proofs": sha256(data)}))
    members |= {"proofs.json": data, "manifest.json": manifest.canonical()}
    return repack(path, members.items())


def test_a_bundle_carries_its_proofs_and_stamps_and_they_verify_offline(made):
    report = check_bundle(
        made.path, Expectations(authorities=made.roots, checkpoints=(made.first,))
    )
    assert (report.ok, report.checks) == (True, ("chain", "log", "stamps"))
    assert [(e.checkpoint, e.entries, e.stamped_at, e.stamp_checked) for e in report.logged] == [
        (1, 2, made.stamp.at, True),
        (2, 3, None, False),
    ]
    proof = json.loads(dict(members_of(made.path))["proofs.json"])["proofs"][0]
    assert made.authority.verifies(proof["checkpoint"].encode(), bytes.fromhex(proof["stamp"]))
    assert made.other.case.encode() not in made.path.read_bytes()


def test_a_stamp_is_not_called_checked_without_the_authority_s_certificate(made):
    report = check_bundle(made.path, Expectations())
    assert (report.ok, report.checks) == (True, ("chain", "log"))
    assert not report.logged[0].stamp_checked


def test_a_stamp_by_someone_else_fails_in_the_bundle_and_in_the_store(made, tmp_path):
    expected = Expectations(authorities=read_certificates(Authority(tmp_path).certificate))
    for report in (
        check_bundle(made.path, expected),
        made.records.audit(made.case, expected),
        made.records.audit_log(expected).report(),
    ):
        assert [each.message for each in report.problems] == [
            "the stamp of checkpoint 1 is not signed by the authority whose certificate was given"
        ]


def test_a_reply_to_another_request_or_a_refusal_is_not_accepted(made):
    with pytest.raises(Flaw, match="answers another request"):
        StampRequest(made.first).accept(made.stamp.data, made.roots)
    with pytest.raises(Flaw, match="is a refusal"):
        StampRequest(made.first).accept(made.authority.stamp(b"no request"), made.roots)
    with pytest.raises(Flaw, match="is malformed"):
        StampRequest(made.first).accept(b"<html>Sign in</html>", made.roots)


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (lambda p: p[1].update(stamp=p[0]["stamp"]), "checkpoint 2 is a stamp on something else"),
        (lambda p: p[0].update(leaf=p[1]["leaf"]), "proof 1 does not lead to the root"),
        (lambda p: p[0].update(index=7), "proof 1 does not lead to the root"),
        (lambda p: p[0].update(checkpoint="x"), "proof 1 is malformed"),
        (
            lambda p: p[0].update(checkpoint=p[0]["checkpoint"].replace("point 1 ", "point 9 ")),
            "proof 1 has a signature that does not match",
        ),
    ],
)
def test_a_changed_proof_fails_even_under_the_real_key(made, tmp_path, change, problem):
    [found] = messages(signed_again(made, tmp_path / "changed.zip", change))
    assert problem in found


def test_another_case_s_proof_fails(made, tmp_path):
    theirs = json.loads(dict(members_of(made.folder / "other.zip"))["proofs.json"])["proofs"]
    path = signed_again(made, tmp_path / "changed.zip", lambda proofs: proofs.extend(theirs))
    assert messages(path) == [f"proof 3 belongs to {made.other.case}"]


def test_proofs_cannot_be_taken_out_or_changed_without_the_key(made, tmp_path):
    members = dict(members_of(made.path))
    path = repack(tmp_path / "a.zip", (members | {"proofs.json": b'{"proofs":[]}'}).items())
    assert "member 'proofs.json' is not the one that the manifest signs" in messages(path)
    del members["proofs.json"]
    assert "member 'proofs.json' is missing" in messages(repack(path, members.items()))


def test_a_bundle_is_held_against_the_kept_checkpoint_of_the_same_number(made):
    fork = replace(made.second, size=made.second.size + 1).signed_by(made.signer)
    assert messages(made.path, checkpoints=(made.first, fork)) == [
        "the log forks: checkpoint 2 is not the one that was kept"
    ]
    assert messages(made.path, checkpoints=(replace(fork, number=3),)) == [
        "the bundle could not be compared with a checkpoint that was kept, which does not show "
        "that it was changed. Give one of those that it has a proof under: 1, 2"
    ]


def test_a_receipt_pins_the_key_and_outlasts_growth_and_rotation(made):
    found = [
        check_bundle(made.path, Expectations(receipt=receipt))
        for receipt in (made.early, made.records.receipt(made.case))
    ]
    assert [(each.ok, each.pinned, each.receipt) for each in found] == [
        (True, True, "earlier"),
        (True, True, "current"),
    ]
    pinned = check_bundle(made.path, Expectations(public_key=found[0].store, receipt=made.early))
    assert ["Only the receipt pins" in " ".join(e.notes) for e in (found[0], pinned)] == [
        True,
        False,
    ]
    assert messages(made.folder / "other.zip", receipt=made.early) == [
        f"the receipt is for another case, {made.case}"
    ]


def test_a_receipt_exposes_a_prefix_and_a_case_that_no_checkpoint_held(made, tmp_path):
    writer = Writer(made.records).close()
    writer.amend("override")
    expected = Expectations(receipt=made.records.receipt(writer.case))
    destroy(made.site, made.site.entry(writer.case, 1)["Key"])
    made.site.open().export(writer.case, tmp_path / "prefix.zip")

    assert check_bundle(tmp_path / "prefix.zip", Expectations()).ok
    report = check_bundle(tmp_path / "prefix.zip", expected)
    assert report.receipt == "broken"
    assert "shorter than it was: the receipt holds entries up to 1" in report.problems[0].message
    destroy(made.site, folder_of(writer.case))
    assert "the case is missing" in made.records.audit(writer.case, expected).problems[0].message
