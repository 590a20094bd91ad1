"""What a verification showed and did not show, in sentences for someone outside engineering."""

from collections.abc import Iterator
from datetime import UTC, datetime

from onrecord.cases.wording import count
from onrecord.record.verification import Logged, Verification


def assurances(found: Verification | None) -> tuple[str, ...]:
    if found is None:
        return ("The record was not verified for this account. Verify it before relying on it.",)
    if not found.ok:
        problems = (f"Problem: {each.message}." for each in found.problems)
        return ("The record FAILED verification. Do not rely on this account.", *problems)
    return (
        *_of_entries(found),
        *_of_key(found),
        *of_log(found),
        *of_receipt(found),
        "Not checked: that each decision follows from the rubric. A replay checks that.",
    )


def of_log(found: Verification) -> Iterator[str]:
    if not found.logged:
        if not found.light:
            yield "No checkpoint is known to hold this record, so its end could have been cut off."
        return
    # The first says how early the record existed, and the last how much of it is held.
    for each in dict.fromkeys((found.logged[0], found.logged[-1])):
        part = "every entry" if each.entries == found.entries else _first(each.entries)
        yield f"Checkpoint {each.checkpoint} of {_when(each.at)} holds {part}. {_stamp(each)}"


def of_receipt(found: Verification) -> Iterator[str]:
    if found.receipt == "current":
        yield "The record holds everything that the receipt promised, and ends there."
    elif found.receipt == "earlier":
        yield "The record holds everything that the receipt promised. More was added later."


def _of_entries(found: Verification) -> Iterator[str]:
    yield f"The record's entries, {found.entries:,} in all, are signed and follow one another."
    if found.quotes is None:
        yield "Not checked: that the quotes are in the evidence."
    elif found.quotes:
        yield f"Each quote is at its place in the evidence ({count(found.quotes, 'quote')})."
    if found.lock_mode and found.locked_until:
        until = _when(found.locked_until)
        yield f"The store shows a {found.lock_mode} lock on the entries, at least until {until}."


def _of_key(found: Verification) -> Iterator[str]:
    yield f"It was signed with the key {found.signing_key}."
    if found.pinned:
        yield "That key was pinned: it is the key that the verifier supplied, or its successor."
    elif found.exported_at:
        yield "That key was NOT pinned, so nothing here shows whose it is. Anyone can make a key."
    else:
        yield "That is the store's own key. It was NOT pinned against a copy from elsewhere."


def _first(entries: int) -> str:
    return "the first entry" if entries == 1 else f"the first {entries:,} entries"


def _stamp(logged: Logged) -> str:
    if logged.stamped_at is None:
        return "It has no time stamp, so that time is the keeper's own word."
    if logged.stamp_checked:
        return f"The authority that you trust stamped it on {_when(logged.stamped_at)}."
    return (
        f"It has a time stamp of {_when(logged.stamped_at)}, whose signature was NOT checked: "
        "no authority's certificate was given."
    )


def _when(at: datetime) -> str:
    at = at.astimezone(UTC)
    return f"{at.day} {at:%b %Y, %H:%M} UTC"
