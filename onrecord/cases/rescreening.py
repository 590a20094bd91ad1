"""A recommended rejection lapses when the same subject is assessed again and is not rejected."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime

from onrecord.cases.case_record import CaseRecord
from onrecord.cases.casebook import Casebook
from onrecord.errors import DamagedError, ErasedError, NotFoundError
from onrecord.policy.amendments import Superseded

OPERATION = "superseded"


def later_result(casebook: Casebook, rejected: CaseRecord) -> Superseded | None:
    """The amendment that this rejection is due, if any."""
    copies = casebook.records.copies_of(rejected.case)
    for other in _read(casebook, [*_same_subject(casebook, rejected), *copies]):
        if _outweighs(other, rejected):
            return Superseded(at=datetime.now(UTC), case=other.case)
    return None


def supersede_earlier(casebook: Casebook, closed: CaseRecord) -> Iterator[CaseRecord]:
    """Marks the unconfirmed rejections that this case outweighs, and yields their records."""
    if not _clears(closed):
        return
    previous = filter(None, [closed.state.terms.previous])
    for other in _read(casebook, [*_same_subject(casebook, closed), *previous]):
        shown = other.view()
        # One that is marked already is yielded again, for a caller that died before indexing it.
        if (shown.needs_confirmation or shown.superseded_by) and _outweighs(closed, other):
            superseded = Superseded(at=datetime.now(UTC), case=closed.case)
            with suppress(ErasedError):
                yield casebook.amend(other.case, superseded, OPERATION)


def _clears(record: CaseRecord) -> bool:
    """A hold because the assessor failed says nothing about the subject."""
    shown = record.view()
    if shown.rehearsal or (shown.decision == "hold" and shown.reason == "assessment_failed"):
        return False
    return shown.decision in ("pass", "hold")


def _outweighs(later: CaseRecord, earlier: CaseRecord) -> bool:
    """Another variant is another standard, such as a different post."""
    new, old = later.state, earlier.state
    alike = (new.rubric.name, new.variant) == (old.rubric.name, old.variant)
    return alike and new.opened_at > old.opened_at and _clears(later)


def _same_subject(casebook: Casebook, record: CaseRecord) -> list[str]:
    subject = record.state.terms.subject
    cases = [] if subject is None else casebook.records.cases_of(subject)
    return [each for each in cases if each != record.case]


def _read(casebook: Casebook, cases: Iterable[str]) -> Iterator[CaseRecord]:
    for case in dict.fromkeys(cases):
        try:
            record = casebook.read(case)
        except (DamagedError, ErasedError, NotFoundError):
            continue
        yield record
