"""Reading and verifying a bundle, with no server, network or key store.

After the verifier's steps:

8. The chain ends at the manifest's count and head.
9. The archive holds exactly the members that the chain calls for, in order.
10. Each proof leads from this case to a checkpoint of this store, and each stamp is on that.
"""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Self

from onrecord.errors import DamagedError, NotFoundError, RefusedError
from onrecord.policy.evidence import Blob
from onrecord.record import reading
from onrecord.record.archive import (
    KEY,
    MANIFEST,
    PROOFS,
    Archive,
    Malformed,
    Manifest,
    Proofs,
    ProvenManifest,
    blob_name,
    describe,
    entry_name,
    parse_manifest,
    sequence_of,
)
from onrecord.record.checkpoints import Checkpoint, HeadLeaf
from onrecord.record.cipher import CaseKey, Flaw, max_ciphertext
from onrecord.record.entries import ERASURE, Entry, Head
from onrecord.record.expectations import Expectations, Sighting
from onrecord.record.links import MAX_ENTRY_BYTES, Link, following, sha256, unpack
from onrecord.record.signing import Lineage
from onrecord.record.stamps import read_stamp
from onrecord.record.verification import Problem, Verification
from onrecord.record.verifier import Verifier

_MAX_MANIFEST_BYTES = 1 << 20
_MAX_FLAWS = 100
_MAX_PROOFS_BYTES = 64 << 20
_FREE_EXPANSION = 1 << 30


def verify_bundle(
    path: str | os.PathLike[str], *, public_key: str | None = None, head: str | None = None
) -> Verification:
    """The chain alone, whatever its bodies hold. `onrecord.verify_bundle` checks quotes too."""
    return check_bundle(Path(path), Expectations(public_key, head))


def check_bundle(path: Path, outside: Expectations) -> Verification:
    """Whatever is wrong with the file is in the report. Only a file that cannot be read raises."""
    try:
        contents = _Contents(path)
    except Malformed as flaw:
        return Verification.of_damage(None, Problem(entry=flaw.entry, message=str(flaw)))
    manifest, archive = contents.manifest, contents.archive
    expected: dict[str, int | None] = {}

    def expect_members(link: Link) -> None:
        expected[entry_name(link.head.sequence)] = link.head.sequence
        for blob in link.header.blobs:
            expected.setdefault(blob_name(blob.digest), link.head.sequence)

    try:
        sightings, flaws = _sightings(contents, outside)  # 10
        verifier = Verifier(outside, sightings)
        allowance = _FREE_EXPANSION + 100 * archive.size
        verifier.run(
            contents, contents.lineage, contents.key, each=expect_members, allowance=allowance
        )
    finally:
        archive.close()
    _check_end(verifier, manifest)  # 8
    if verifier.sound:
        last = {KEY: manifest.readable, PROOFS: manifest.format == 2, MANIFEST: True}
        expected |= {name: None for name, present in last.items() if present}
        _check_members(verifier, archive.names, expected)  # 9
    for problem in (*flaws, *_against_kept(sightings, outside.checkpoints)):
        verifier.problem(problem)
    return verifier.report(manifest.case).model_copy(update={"exported_at": manifest.at})


def _sightings(contents: "_Contents", outside: Expectations) -> tuple[list[Sighting], list[str]]:
    manifest, sightings, flaws = contents.manifest, [], []
    if not isinstance(manifest, ProvenManifest):
        return [], []
    try:
        data = contents.archive.read(PROOFS, _MAX_PROOFS_BYTES)
        if sha256(data) != manifest.proofs:
            raise Flaw("is not the one that the manifest signs")
        proofs = Proofs.parse(data).proofs
    except Flaw as flaw:
        return [], [f"{describe(PROOFS)} {flaw}"]
    for place, proof in enumerate(proofs, 1):
        part = f"proof {place}"
        try:
            checkpoint, leaf = proof.check(contents.lineage, manifest.case)
            if not isinstance(leaf, HeadLeaf):
                raise Flaw("is not of a head")
            sightings.append(Sighting(leaf, checkpoint, None))
            if proof.stamp:
                part = f"the stamp of checkpoint {checkpoint.number}"
                stamp = read_stamp(bytes.fromhex(proof.stamp), checkpoint, outside.authorities)
                sightings[-1] = Sighting(leaf, checkpoint, stamp)
        except Flaw as flaw:
            flaws.append(f"{part} {flaw}")
    return sightings, flaws[:_MAX_FLAWS]


def _against_kept(sightings: list[Sighting], kept: tuple[Checkpoint, ...]) -> Iterator[str]:
    """Without the log, two checkpoints can be compared only if they have the same number."""
    ours = {each.checkpoint.number: each.checkpoint for each in sightings}
    shared = [each for each in kept if each.number in ours]
    for each in shared:
        if each != ours[each.number]:
            yield f"the log forks: checkpoint {each.number} is not the one that was kept"
    if kept and not shared:
        named = ", ".join(map(str, ours)) or "none"
        yield (
            "the bundle could not be compared with a checkpoint that was kept, which does not show "
            f"that it was changed. Give one of those that it has a proof under: {named}"
        )


def _check_end(verifier: Verifier, manifest: Manifest | ProvenManifest) -> None:
    if verifier.count > manifest.count:
        verifier.problem("is beyond the end that the manifest signs", manifest.count)
    elif not verifier.gave_up:
        verifier.expect(manifest.count)
    if verifier.sound and verifier.head and verifier.head.digest != manifest.head:
        verifier.problem("is not the head that the manifest signs", verifier.head.sequence)


def _check_members(verifier: Verifier, names: list[str], expected: dict[str, int | None]) -> None:
    if stranger := next((name for name in names if name not in expected), None):
        verifier.problem(f"{describe(stranger)} is not part of the record")
        return
    for found, wanted in zip_longest(names, expected, fillvalue=""):
        if found != wanted:
            what = "is" if sequence_of(wanted) is not None else f"has {describe(wanted)}"
            if expected.get(wanted) is None:
                verifier.problem(f"{describe(wanted or found)} is out of order in the archive")
            else:
                verifier.problem(f"{what} out of order in the archive", expected[wanted])
            return


class Bundle:
    """An exported record. It holds its file open, so use it in a `with` block.

    Reading checks digests and signatures, but only `verify_bundle` can say who sealed it.
    """

    def __init__(self, contents: "_Contents") -> None:
        self._contents = contents
        self.case = contents.manifest.case
        self.readable = contents.manifest.readable

    @classmethod
    def open(cls, path: Path) -> Self:
        try:
            return cls(_Contents(Path(path)))
        except Malformed as flaw:
            raise DamagedError(f"{path} is not a whole bundle: {flaw}.") from None

    def close(self) -> None:
        self._contents.archive.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def read(
        self, case: str, *, after: Head | None = None, through: Head | None = None
    ) -> Iterator[Entry]:
        key, through = self.key(case), through or self.head(case)
        links = map(self._link, range(following(after), through.sequence + 1))
        chain = reading.chained(case, links, after, through)
        return reading.entries(key, chain, lambda head: self._link(head.sequence))

    def get_blob(self, case: str, blob: Blob) -> bytes:
        return reading.open_blob(self.key(case), blob, self._contents.blob(blob))

    def head(self, case: str) -> Head:
        if case != self.case:
            raise NotFoundError(f"This bundle holds {self.case}, not {case[:80]!r}.")
        manifest = self._contents.manifest
        return Head(sequence=manifest.count - 1, digest=manifest.head)

    def check_readable(self, case: str) -> None:
        self.key(case)

    def key(self, case: str) -> CaseKey:
        head = self.head(case)
        if self._contents.key:
            return self._contents.key
        if self._link(head.sequence).header.kind == ERASURE:
            raise reading.erased(case)
        raise RefusedError(
            f"This bundle of {case} has no key, so it can be verified and not read. "
            "Ask for one exported with --readable."
        )

    def cached_key(self, case: str) -> CaseKey | None:
        return self._contents.key if case == self.case else None

    def _link(self, sequence: int) -> Link:
        try:
            return self._contents.link(sequence)
        except Flaw as flaw:
            raise reading.damaged(self.case, f"entry {sequence}", flaw) from None


class _Contents:
    """An archive whose manifest is authentic."""

    def __init__(self, path: Path) -> None:
        self.archive = Archive(path)
        part = "the manifest"
        try:
            manifest = parse_manifest(self.archive.read(MANIFEST, _MAX_MANIFEST_BYTES))
            manifest.check_signature()
            if manifest.count == 0:
                raise Flaw("signs no entries")
            self.manifest = manifest
            self.lineage = Lineage(manifest.store, manifest.successions, manifest.signer)
            part = "the case key"
            self.key = self._read_key() if manifest.readable else None
        except Flaw as flaw:
            self.archive.close()
            raise Malformed(f"{part} {flaw}") from None

    def sequences(self) -> Iterable[int]:
        return sorted(n for n in map(sequence_of, self.archive.names) if n is not None)

    def link(self, sequence: int) -> Link:
        return unpack(
            self.archive.read(entry_name(sequence), MAX_ENTRY_BYTES),
            store=self.lineage.store,
            case=self.manifest.case,
            sequence=sequence,
            trusts=self.lineage.keys.__contains__,
        )

    def blob(self, blob: Blob) -> Iterator[bytes]:
        return self.archive.stream(blob_name(blob.digest), min(blob.size, max_ciphertext("blob")))

    def _read_key(self) -> CaseKey:
        text = self.archive.read(KEY, 64)
        if not re.fullmatch(rb"[0-9a-f]{64}", text):
            raise Flaw("is malformed")
        return CaseKey(self.manifest.case, bytes.fromhex(text.decode()))
