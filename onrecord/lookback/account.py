"""A plain account of a case, built from its record alone."""

from collections.abc import Iterator
from datetime import datetime

from onrecord.cases import wording
from onrecord.cases.case_record import CaseRecord
from onrecord.frozen import Frozen
from onrecord.lookback.acts import Act, acts
from onrecord.lookback.arithmetic import Arithmetic, arithmetic
from onrecord.lookback.assurance import assurances
from onrecord.lookback.seeing import Given, Seen, assessments, seen
from onrecord.lookback.turns import Turn, turns
from onrecord.policy.evidence import Evidence, Source
from onrecord.policy.views import Case
from onrecord.record.verification import Verification

__all__ = ["Account", "Provenance", "Seen", "account", "seen"]
from onrecord.rubrics.schema import State

CLAIM = (
    "The record shows what was seen, and what was seen cannot be quietly rewritten. "
    "That does not make a decision right, and it is not a compliance certificate."
)


class Provenance(Evidence):
    """An item of evidence, with where it came from and what happened to it."""

    at: datetime
    entry: int
    source: Source | None
    assessed: bool
    """Whether any snapshot held it."""
    notes: tuple[str, ...]
    """Its flags, in words."""


class Account(Frozen):
    """For staff: it may quote internal evidence. All `reasoning` in it is the assessor's claim."""

    case: str
    title: str
    rubric_digest: str
    locked: bool
    """False for a `record: light` rubric."""
    summary: tuple[str, ...]
    result: Case
    arithmetic: Arithmetic
    decisions: tuple[Turn, ...]
    snapshots: tuple[Given, ...]
    evidence: tuple[Provenance, ...]
    by_model: tuple[Act, ...]
    by_code: tuple[Act, ...]
    by_people: tuple[Act, ...]
    withheld: bool = False
    """Whether internal evidence was left out."""
    builds: tuple[str, ...] = ()
    """Of onrecord, that sealed its entries. The first release did not say."""
    verification: Verification | None = None
    checked: tuple[str, ...] = ()
    """What was checked for this account and what was not, and whose key signed the record."""

    def snapshot_of(self, turn: Turn) -> Given | None:
        return next((each for each in self.snapshots if each.number == turn.receipt.snapshot), None)

    def is_by_check(self, criterion: str) -> bool:
        """Whether the rubric's own check gave the verdict, and no model."""
        # A check cannot tell that someone declined, or does not know.
        is_heard = self.result.criteria[criterion].state in (State.DECLINED, State.UNAVAILABLE)
        return not is_heard and any(criterion in each.checks for each in self.snapshots)


def account(record: CaseRecord, verification: Verification | None = None) -> Account:
    state, result, done = record.state, record.view(), acts(record)
    rubric = state.rubric
    snapshots = tuple(each.given for each in assessments(record))
    return Account(
        case=record.case,
        title=rubric.title or rubric.name,
        rubric_digest=rubric.sha256(),
        locked=rubric.record == "locked",
        summary=(wording.ending_of(result), *wording.result(result)),
        result=result,
        arithmetic=arithmetic(record.corrected),
        decisions=tuple(turns(record)),
        snapshots=snapshots,
        evidence=tuple(_evidence(record, {id for each in snapshots for id in each.evidence})),
        by_model=done["model"],
        by_code=done["code"],
        by_people=done["person"],
        builds=record.builds,
        verification=verification,
        checked=assurances(verification),
    )


def _evidence(record: CaseRecord, assessed: set[str]) -> Iterator[Provenance]:
    for moment in record.moments():
        known = len(moment.before.evidence) if moment.before else 0
        for index in range(known, len(moment.after.evidence)):
            item = record.state.evidence[index]
            yield Provenance(
                **dict(item),
                at=moment.event.at,
                entry=moment.entry.sequence,
                source=record.submissions[index].source,
                assessed=item.id in assessed,
                notes=tuple(_notes(item, item.id in assessed)),
            )


def _notes(item: Evidence, assessed: bool) -> Iterator[str]:
    if item.internal:
        yield "Internal: never shown to the respondent."
    if "hidden_text" in item.flags:
        yield "It held hidden text, which was set aside and never assessed."
    if "redacted" in item.flags:
        yield "A credential or card number was redacted before it was stored."
    if item.supersedes:
        yield f"It supersedes {item.supersedes}."
    if item.superseded_by:
        yield f"It was superseded by {item.superseded_by}."
    if not assessed:
        yield "No assessment was given it."
