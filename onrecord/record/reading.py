"""From links to entries. The store and bundles read through the same code."""

from collections.abc import Callable, Iterable, Iterator

from onrecord.errors import DamagedError, ErasedError
from onrecord.policy.evidence import Blob
from onrecord.record.cipher import CaseKey, Flaw
from onrecord.record.entries import ERASURE, Entry, Head
from onrecord.record.links import Link, abandoned, check_follows, following, sha256

_HELD_BYTES = 16 << 20


def damaged(case: str, part: str, flaw: Flaw | str) -> DamagedError:
    return DamagedError(f"{case}: {part} {flaw}. Run `onrecord verify` for a full report.")


def erased(case: str) -> ErasedError:
    return ErasedError(f"{case} was erased. Its chain can be verified, but nothing can be read.")


def chained(
    case: str, links: Iterable[Link], after: Head | None = None, through: Head | None = None
) -> Iterator[Link]:
    """Pass on links that run without a break from `after` to `through`."""
    previous = after
    for link in links:
        expected = following(previous)
        if link.head.sequence != expected:
            raise damaged(case, f"entry {expected}", "is missing")
        try:
            check_follows(link.header, previous)
        except Flaw as flaw:
            raise damaged(case, f"entry {expected}", flaw) from None
        yield link
        previous = link.head
    if through and (previous is None or previous.digest != through.digest):
        raise damaged(case, f"entry {through.sequence}", "is missing, or is not the one expected")


def entries(key: CaseKey, links: Iterable[Link], again: Callable[[Head], Link]) -> Iterator[Entry]:
    """Decrypt the links that stand.

    Only later entries say which are abandoned, so every link is seen before the first is given
    out. Those that do not fit in a fixed allowance are fetched `again`.
    """
    seen: list[Link | Head] = []
    abandons, size = {}, 0
    for link in links:
        if link.header.kind == ERASURE:
            raise erased(key.case)
        abandons[link.head.sequence] = link.header.abandons
        size += len(link.ciphertext)
        seen.append(link if size <= _HELD_BYTES else link.head)
    skipped = abandoned(abandons)
    for sequence, item in zip(abandons, seen, strict=True):
        if sequence not in skipped:
            yield open_link(key, item if isinstance(item, Link) else again(item))


def open_link(key: CaseKey, link: Link) -> Entry:
    header = link.header
    try:
        if header.commitment != key.commitment:
            raise Flaw("was sealed under another key")
        body = key.decrypt("entry", link.ciphertext)
    except Flaw as flaw:
        raise damaged(key.case, f"entry {header.sequence}", flaw) from None
    return Entry(
        head=link.head,
        kind=header.kind,
        at=header.at,
        operation=header.operation,
        body=body,
        blobs=header.named_blobs,
        abandons=header.abandons,
        amendment=header.amendment,
    )


def open_blob(key: CaseKey, blob: Blob, chunks: Iterable[bytes]) -> bytes:
    try:
        ciphertext = b"".join(chunks)
        if sha256(ciphertext) != blob.digest:
            raise Flaw("is not the one sealed")
        return key.decrypt("blob", ciphertext)
    except Flaw as flaw:
        raise damaged(key.case, f"blob {blob.digest}", flaw) from None
