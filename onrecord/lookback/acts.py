"""Who did what: the model, code or a person. Each event and amendment is put down to one."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Literal, assert_never

from onrecord.cases import wording
from onrecord.cases.case_record import CaseRecord, Moment
from onrecord.frozen import Frozen
from onrecord.lookback import causes, conversation, turns
from onrecord.policy import amendments, events, messages
from onrecord.policy.receipts import Decision
from onrecord.policy.state import CaseState
from onrecord.rubrics.schema import format_duration

Actor = Literal["model", "code", "person"]
RESPONDENT = "The respondent"
_NAMED = {"typed": "name as typed", "sign_in": "signed in", "token": "by API token"}


class Act(Frozen):
    at: datetime
    by: str | None = None
    """A person's name or the model's. `None` for code, and for a caller who gave no name."""
    what: str
    reason: str | None = None
    """In the person's own words."""
    named: messages.Named | None = None
    """How the name was established, where the record says."""

    @property
    def who(self) -> str | None:
        return f"{self.by} ({_NAMED[self.named]})" if self.by and self.named else self.by


def acts(record: CaseRecord) -> dict[Actor, tuple[Act, ...]]:
    found = [each for moment in record.moments() for each in _of_event(moment)]
    closure = record.state.closure
    for amendment in record.amendments:
        found.extend(_of_amendment(amendment, closure.decision if closure else None))
    found.sort(key=lambda each: each[1].at)
    actors: tuple[Actor, ...] = ("model", "code", "person")
    return {actor: tuple(act for whose, act in found if whose == actor) for actor in actors}


def _of_event(moment: Moment) -> Iterator[tuple[Actor, Act]]:
    event, state, terms = moment.event, moment.after, moment.after.terms

    def did(actor: Actor, what: str, by: str | None = None) -> tuple[Actor, Act]:
        return actor, Act(at=event.at, by=by, what=what)

    match event:
        case events.Opened():
            yield did("code", f"Opened the case, and froze the rubric {terms.rubric.name} into it.")
        case events.Received():
            if moment.before and event.message.id not in moment.before.messages:
                act = _of_message(moment, event.message.body)
                yield "person", act.model_copy(update={"named": event.message.named})
        case events.Snapshotted():
            plan = event.snapshot.plan
            purpose = "one repair" if plan.flaws else "assessment"
            purpose = "second look" if plan.second_look else purpose
            yield did("code", f"Sealed snapshot {plan.number} before its {purpose}.")
        case events.Assessed():
            yield from _of_assessment(state, event)
            for what in conversation.readings(state, event.acts):
                yield did("model", what, terms.model)
        case events.VariantChosen():
            why = "from the evidence" if event.basis == "evidence" else "by the rubric's default"
            yield did("code", f"Chose the variant {event.variant} {why}.")
        case events.Picked():
            what = "Picked one option from the menu, seeing no evidence."
            if event.failure or event.pick.malformed or event.pick.option is None:
                what = "Was asked to pick from the menu, and gave no pick."
            yield did("model", what, terms.selector or terms.model)
        case events.Decided():
            if event.question and event.question.drafted:
                yield did("model", f"Worded question {event.question.id}.", terms.model)
            wait = " It needed a person's approval." if event.receipt.needs_approval else ""
            yield did("code", f"{event.receipt.id}: {turns.action(state, event.receipt)}{wait}")
        case events.Dispatched():
            yield did(
                "code", f"Checked {event.receipt} against the case again, and carried it out."
            )
        case events.Observed():
            added = f" It gave {_added(moment)}." if event.items else ""
            yield did("code", f"{event.receipt}: {causes.RESULTS[event.result]}{added}")
        case events.Reminded():
            yield did("code", "Raised a reminder about the open question.")
        case events.Heard():
            yield from (did("code", what) for what in conversation.responses(state, event))
        case events.Surveyed() | events.Balloted() | events.Replied():
            pass
        case _:
            assert_never(event)
    if isinstance(event, events.Telling):
        yield from (did("code", what) for what in conversation.tellings(state, event))


def _of_assessment(state: CaseState, event: events.Assessed) -> Iterator[tuple[Actor, Act]]:
    plan = state.plan
    assert plan is not None

    def found(ids: Iterable[str]) -> str:
        return ", ".join(f"{id} {wording.STATES[event.verdicts[id].state]}" for id in ids)

    if plan.second_look:
        for id in event.verdicts:
            look = conversation.SECOND_LOOKS[state.second_looks[id]]
            what = f"A second look at {id}, on its own, {look}."
            yield "model", Act(at=event.at, by=state.terms.model, what=what)
        return
    answered = [id for id, verdict in event.verdicts.items() if not verdict.cause]
    if judged := [id for id in answered if id not in plan.checks]:
        what = f"Judged snapshot {plan.number}: {found(judged)}."
        yield "model", Act(at=event.at, by=state.terms.model, what=what)
    if checked := [id for id in answered if id in plan.checks]:
        what = f"Ran the rubric's own checks on snapshot {plan.number}: {found(checked)}."
        yield "code", Act(at=event.at, what=what)
    for cause in dict.fromkeys(v.cause for v in event.verdicts.values() if v.cause):
        ids = ", ".join(id for id, verdict in event.verdicts.items() if verdict.cause == cause)
        what = f"Accepted no verdict on {ids} from snapshot {plan.number}. {wording.CAUSES[cause]}"
        yield "code", Act(at=event.at, what=what)
    judged = [id for id in judged if id not in state.corrections]
    if kept := [id for id in judged if state.verdict(id).state is not event.verdicts[id].state]:
        what = f"Kept the earlier verdict on {', '.join(kept)}, which the model did not refute."
        yield "code", Act(at=event.at, what=what)
    if upheld := [id for id in answered if id in state.corrections]:
        yield "code", Act(at=event.at, what=f"Kept staff's correction of {', '.join(upheld)}.")


def _of_message(moment: Moment, body: messages.Body) -> Act:
    def did(by: str | None, what: str, reason: str | None = None) -> Act:
        return Act(at=moment.event.at, by=by, what=what, reason=reason)

    match body:
        case messages.Submit():
            first = body.items[0]
            by = RESPONDENT if first.kind == "answer" else None
            if first.kind == "message":
                return did(RESPONDENT, f"Wrote {_added(moment)}, which is not assessed.")
            if first.supersedes:
                return did(by, f"Replaced {first.supersedes} with {_added(moment)}.")
            if first.question:
                return did(by, f"Answered {first.question} with {_added(moment)}.")
            return did(by, f"Gave the case {_added(moment)}.")
        case messages.Skip():
            return did(RESPONDENT, f"Skipped {body.question}.")
        case messages.Unskip():
            return did(RESPONDENT, f"Took back the skip of {body.question}.")
        case messages.SetVariant():
            return did(body.by, f"Set the variant to {body.variant}.")
        case messages.Correct():
            return did(body.by, _corrected(body), body.reason)
        case messages.RequestPerson():
            return did(body.by or RESPONDENT, "Asked for a person.")
        case messages.Review():
            late = "" if turns.counted_review(moment) else ", too late to count"
            verb = "Approved" if body.approved else "Denied"
            return did(body.by, f"{verb} {body.receipt}{late}.", body.reason)
        case messages.Pin():
            return did(body.by, f"Pinned {body.criterion} for the next decision.")
        case messages.TakeOver():
            return did(body.by, "Took the case over, which stopped its questions.")
        case messages.HandBack():
            return did(body.by, "Handed the case back.")
        case messages.Extend():
            return did(body.by, f"Extended the deadline by {format_duration(body.duration)}.")
        case messages.Cancel():
            return did(body.by, "Cancelled the case.", body.reason)
        case _:
            assert_never(body)


def _corrected(given: messages.Correct | amendments.Corrected) -> str:
    to = wording.verdict(given.state, given.score, given.value)
    return f"Corrected {given.criterion} to: {to}."


def _added(moment: Moment) -> str:
    known = len(moment.before.evidence) if moment.before else 0
    return "evidence " + ", ".join(item.id for item in moment.after.evidence[known:])


def _of_amendment(
    amendment: amendments.Amendment, original: Decision | None
) -> Iterator[tuple[Actor, Act]]:
    def did(by: str | None, what: str, reason: str | None = None) -> tuple[Actor, Act]:
        return "person", Act(
            at=amendment.at, by=by, what=what, reason=reason, named=amendment.named
        )

    match amendment:
        case amendments.Confirmed():
            yield did(amendment.by, "Confirmed the recommended rejection.", amendment.reason)
        case amendments.Overridden():
            what = f"Overrode the decision to {amendment.decision}. The original was {original}."
            yield did(amendment.by, what, amendment.reason)
        case amendments.Corrected():
            yield did(amendment.by, _corrected(amendment), amendment.reason)
        case amendments.Superseded():
            what = f"Let the recommended rejection lapse, because {amendment.case} did not reject."
            yield "code", Act(at=amendment.at, what=what)
        case amendments.Readdressed():
            yield did(amendment.by, "Corrected the respondent's email address.")
        case amendments.Identified():
            yield did(None, "Added the respondent's name, from a table of people.")
        case amendments.Appended():
            yield did(None, "Added internal evidence after the close. It was not assessed.")
        case amendments.Said():
            yield did(amendment.by, "Wrote to the respondent.", amendment.text)
        case amendments.Noted():
            # Reports go to respondents, so only the transcript has a note's words.
            yield did(amendment.by, "Kept a note for staff. It was not assessed.")
        case amendments.WroteLate() if amendment.criterion:
            what = f"Corrected {amendment.criterion} in their profile. It was not assessed."
            yield did(RESPONDENT, what, amendment.text)
        case amendments.WroteLate():
            yield did(RESPONDENT, "Wrote after the close. It was not assessed.", amendment.text)
        case amendments.HeldMail():
            # Its words may be someone else's, so only the transcript has them.
            what = f"Held a mail for staff, because {wording.HELD[amendment.because]}."
            yield "code", Act(at=amendment.at, what=what)
        case amendments.Rated():
            fair = "fair" if amendment.fair else "unfair"
            why = f" ({amendment.reason.replace('_', ' ')})" if amendment.reason else ""
            what = f"Rated the verdict on {amendment.criterion} {fair}{why}."
            yield did(amendment.by, what, amendment.note)
        case amendments.Held():
            what = "Placed a legal hold." if amendment.held else "Released the legal hold."
            yield did(amendment.by, what, amendment.reason)
        case amendments.Exported() if amendment.personal_data:
            how = amendment.personal_data.replace("_", " ")
            yield did(amendment.by, f"Exported the subject's own data, {how} material.")
        case amendments.Exported():
            kind = "a readable" if amendment.readable else "an encrypted"
            yield did(amendment.by, f"Exported {kind} bundle.")
        case amendments.Disclosed():
            ways = {
                "page": "Served the respondent's link a page",
                "mail": "Sent the respondent a mail",
            }
            what = f"{ways[amendment.via]} that said: “{amendment.text}”"
            yield "code", Act(at=amendment.at, what=what)
        case amendments.Archived():
            yield "code", Act(at=amendment.at, what="Archived a run's workflow history.")
        case amendments.Delivered():
            verb = {"sent": "Sent", "skipped": "Did not send", "failed": "Failed to send"}
            what = f"{verb[amendment.status]} the {amendment.kind} through {amendment.channel}."
            yield "code", Act(at=amendment.at, what=what)
        case _:
            assert_never(amendment)
