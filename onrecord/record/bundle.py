"""Reading and verifying a bundle, with no server, network or key store.

After the verifier's steps:

8. The chain ends at the manifest's count and head.
9. The archive holds exactly the members that the chain calls for, in order.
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
    Archive,
    Malformed,
    Manifest,
    blob_name,
    describe,
    entry_name,
    sequence_of,
)
from onrecord.record.cipher import CaseKey, Flaw, max_ciphertext
from onrecord.record.entries import ERASURE, Entry, Head
from onrecord.record.links import MAX_ENTRY_BYTES, Link, following, unpack
from onrecord.record.signing import Lineage
from onrecord.record.verification import Problem, Verification
from onrecord.record.verifier import Verifier

_MAX_MANIFEST_BYTES = 1 << 20
_FREE_EXPANSION = 1 << 30


def verify_bundle(
    path: str | os.PathLike[str], *, public_key: str | None = None, head: str | None = None
) -> Verification:
    """Whatever is wrong with the file is in the report. Only a file that cannot be read raises."""
    verifier = Verifier(public_key=public_key, head=head)
    try:
        contents = _Contents(Path(path))
    except Malformed as flaw:
        problem = Problem(entry=flaw.entry, message=str(flaw))
        return Verification(case=None, ok=False, status="damaged", problems=(problem,))
    manifest, archive = contents.manifest, contents.archive
    expected: dict[str, int | None] = {}

    def expect_members(link: Link) -> None:
        expected[entry_name(link.head.sequence)] = link.head.sequence
        for blob in link.header.blobs:
            expected.setdefault(blob_name(blob.digest), link.head.sequence)

    try:
        allowance = _FREE_EXPANSION + 100 * archive.size
        verifier.run(
            contents, contents.lineage, contents.key, each=expect_members, allowance=allowance
        )
    finally:
        archive.close()
    _check_end(verifier, manifest)  # 8
    if verifier.sound:
        expected |= dict.fromkeys([KEY, MANIFEST] if manifest.readable else [MANIFEST])
        _check_members(verifier, archive.names, expected)  # 9
    return verifier.report(manifest.case).model_copy(update={"exported_at": manifest.at})


def _check_end(verifier: Verifier, manifest: Manifest) -> None:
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
            manifest = Manifest.parse(self.archive.read(MANIFEST, _MAX_MANIFEST_BYTES))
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
