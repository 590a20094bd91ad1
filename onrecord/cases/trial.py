"""A whole conversation under a rubric that may not be published, with its owner as the respondent.

It runs the same rules as a case, in memory. Its events are all its state, so whoever shows it can
carry them from one turn to the next and store nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from onrecord.assessors.base import Assessor
from onrecord.cases import wording
from onrecord.cases.bodies import Body
from onrecord.cases.case_record import CaseRecord, Moment
from onrecord.cases.in_memory import InMemoryCase, submit
from onrecord.errors import RefusedError
from onrecord.policy import events, messages
from onrecord.policy.evidence import Content
from onrecord.policy.receipts import Receipt
from onrecord.policy.state import CaseState
from onrecord.policy.verdicts import Verdict
from onrecord.policy.views import approval_request
from onrecord.record.entries import Head
from onrecord.rubrics.naming import title_of
from onrecord.rubrics.schema import Criterion, State

_HEAD = Head(sequence=0, digest="")


def record_of(past: Sequence[events.Event]) -> CaseRecord:
    """A trial's evidence is all inside its events, so there is nothing to fetch."""
    body = Body(events=tuple(past))
    return CaseRecord.begin(_HEAD, body, lambda blob: b"").extended(_HEAD, body)


class Trial(InMemoryCase):
    @classmethod
    async def begin(cls, terms: events.Terms, assessor: Assessor, sample: str = "") -> "Trial":
        """`sample` is a document that the case starts with."""
        trial = cls(terms, assessor, now=datetime.now(UTC))
        if sample:
            trial.receive(submit(sample, "document", "sample"))
        await trial.run()
        return trial

    @classmethod
    def resume(cls, record: CaseRecord, assessor: Assessor) -> "Trial":
        trial = cls(record.state.terms, assessor, now=max(datetime.now(UTC), record.state.at))
        trial.record = record
        return trial

    async def review(self, approved: bool) -> None:
        """The owner stands in for whoever would approve."""
        if not (pending := self.state.pending):
            raise RefusedError("nothing is waiting for approval")
        by = next(iter(pending.approvers), "The owner")
        await self.send(messages.Review(receipt=pending.receipt.id, approved=approved, by=by))

    async def retry(self) -> None:
        """Goes straight to the time when a failing model would be tried again."""
        outage = self.state.outage
        await self.wait(outage.retry_at if outage and outage.retry_at else self.now)

    async def repeat(self, earlier: CaseRecord) -> None:
        """Gives the earlier trial's replies to the same criteria, for as long as it has one."""
        replies: dict[str | None, list[str | None]] = {}
        for turn in turns(earlier):
            if turn.replying_to:
                replies.setdefault(turn.replying_to.criterion, []).append(turn.wrote)
        while (asked := self.state.open_question) and replies.get(asked.criterion):
            text = replies[asked.criterion].pop(0)
            await self.send(messages.Skip() if text is None else submit(text))


@dataclass(frozen=True)
class Judged:
    criterion: Criterion
    verdict: Verdict
    cause: str | None
    """Why its latest assessment failed."""


@dataclass
class Turn:
    """One thing that the owner did, and all that came of it."""

    replying_to: events.Question | None = None
    wrote: str | None = None
    did: str | None = None
    """What they did in place of writing."""
    judged: list[Judged] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What staff would see, and the respondent would not."""
    said: list[str] = field(default_factory=list)
    question: events.Question | None = None
    why: str = ""


def turns(record: CaseRecord) -> list[Turn]:
    groups: list[list[Moment]] = []
    for moment in record.moments():
        if not groups or isinstance(moment.event, events.Received):
            groups.append([])
        groups[-1].append(moment)
    return [_turn(each) for each in groups]


def _turn(moments: list[Moment]) -> Turn:
    first, after = moments[0], moments[-1].after
    before = first.before or first.after
    turn = Turn(replying_to=before.open_question, question=after.open_question)
    if isinstance(first.event, events.Received):
        match body := first.event.message.body:
            case messages.Submit(items=(item, *_)) if item.kind == "document":
                turn.did = "You gave the sample."
            case messages.Submit(items=(item, *_)) if isinstance(item.content, Content):
                turn.wrote = item.content.text
            case messages.Review():
                turn.did = f"You {'approved' if body.approved else 'refused'} it."
            case _:
                turn.did = "You skipped the question."
    about = turn.replying_to and turn.replying_to.criterion
    for each in after.criteria:
        verdict, cause = after.verdict(each.id), after.unread.get(each.id)
        if cause or each.id == about or _gist(verdict) != _gist(before.verdict(each.id)):
            turn.judged.append(Judged(each, verdict, cause or verdict.cause))
    for moment in moments:
        _tell(turn, moment)
    if turn.question:
        turn.why = _why(turn.question, before, after)
    return turn


def _gist(verdict: Verdict) -> object:
    return verdict.state, verdict.score, verdict.value and verdict.value.value, verdict.conflict


def _tell(turn: Turn, moment: Moment) -> None:
    event, pending = moment.event, moment.after.pending
    if isinstance(event, events.VariantChosen):
        basis = "the answers show it" if event.basis == "evidence" else "the answers cannot tell"
        basis = "it is the only one" if len(moment.after.rubric.variants) == 1 else basis
        turn.notes.append(f"The variant “{event.variant}” applies, because {basis}.")
    if isinstance(event, events.Telling):
        turn.said += [event.say.text] if event.say else []
        turn.notes += (f"Staff would be told: {wording.raised(each)}" for each in event.raised)
    if isinstance(event, events.Dispatched) and pending:
        request = approval_request(moment.after, pending)
        turn.said += [request.text] if request.action == "message" and request.text else []


def _why(question: events.Question, before: CaseState, state: CaseState) -> str:
    if state.conversation.confirming:
        return "The last message may mean that they want to stop, so it checks."
    if before.open_question and before.open_question.id == question.id:
        return "The last message did not answer this, so it is still open. No question was spent."
    if question.criterion is None:
        return "Nothing so far shows which variant applies."
    criterion, verdict = state.criterion(question.criterion), state.verdict(question.criterion)
    name = f"“{title_of(criterion)}”"
    if verdict.conflict:
        return f"What was said about {name} disagrees with itself."
    if question.state is State.WEAK:
        missing = f" Missing: {verdict.missing}" if verdict.missing else ""
        return f"A follow-up, because the answer on {name} is below the bar.{missing}"
    if question.state is State.UNASSESSED:
        return f"The model could not judge {name}, so it is asked in case it is still open."
    if len(state.questions_about(criterion.id)) > 1:
        return f"It asks again, because no answer has spoken to {name}."
    follows = " and ".join(f"“{title_of(state.criterion(id))}”" for id in criterion.applies_if)
    reasons = (
        f"Nothing has been said about {name}.",
        follows and f"It applies because of the answer on {follows}.",
        state.pending and _why_first(criterion, state.pending.receipt, state),
    )
    return " ".join(each for each in reasons if each)


def _why_first(criterion: Criterion, receipt: Receipt, state: CaseState) -> str:
    ids = {each.criterion for each in receipt.menu} - {criterion.id}
    others = [each for each in state.criteria if each.id in ids]
    if not others:
        return "It is the only one left to ask about."
    if receipt.selector == "model" and not receipt.fallback:
        return f"A model picked it from {len(others) + 1} that are open."
    if not (peers := [each for each in others if each.required == criterion.required]):
        return "It is required, and the others that are open are optional."
    if all(each.weight < criterion.weight for each in peers):
        return "Of those that are open, it weighs the most."
    return "Of those that are open and weigh as much, it comes first in the rubric."
