"""Why a decision was made, and why its action ended as it did: the rule, and what came first."""

from collections.abc import Sequence
from datetime import UTC

from onrecord.cases import wording
from onrecord.cases.case_record import Moment
from onrecord.policy import events, messages
from onrecord.policy.receipts import Closure, Option, Receipt, Result, Validation
from onrecord.policy.state import CaseState

RESULTS: dict[Result, str] = {
    "answered": "It was answered.",
    "skipped": "The respondent skipped it.",
    "succeeded": "The call succeeded.",
    "failed": "The call failed, which is not evidence against anyone.",
    "queued": "It was queued for sending.",
    "denied": "A person refused it, so it was not done.",
    "expired": "Nobody approved it in time, so it was not done.",
    "overtaken": "It was dropped.",
    "stale": "It was out of date, so it was not done.",
    "closed": "The case closed.",
}
_UNUSABLE: dict[Validation, str] = {
    "malformed": "The model's pick could not be read",
    "unknown": "The model picked something that was not on the menu",
    "low_confidence": "The model's confidence was under the rubric's minimum",
    "abstained": "The model abstained",
    "stale": "The pick went stale",
    "failed": "The call to the model failed",
}
_FALLBACKS = {
    "first": "take the first permitted action",
    "escalate": "hand the case to a person",
    "stop": "close the case",
}


def basis(state: CaseState, receipt: Receipt) -> str:
    """`state` is the one that the decision was made on."""
    option, count = receipt.option, len(receipt.menu)
    if receipt.validation != "valid":
        fallback = _FALLBACKS[receipt.fallback or "first"]
        return f"{_UNUSABLE[receipt.validation]}, so the rubric's fallback ran: {fallback}."
    if option is None:
        assert receipt.closure is not None
        return _closing_rule(state, receipt.closure)
    if receipt.selector == "model":
        sure = "" if receipt.confidence is None else f", with confidence {receipt.confidence:.2f}"
        return f"A model picked it from {count} permitted actions{sure}, and code checked the pick."
    if option.criterion is None:
        return "The rubric has variants, and the evidence had not shown which one applies."
    if option.action in ("escalate", "stop"):
        return _rubric_rule(state, option)
    if count == 1:
        return "It was the only action that the rubric and its budget still permitted."
    if receipt.selector == "pinned":
        return f"A person had pinned {option.criterion}, so it led {count} permitted actions."
    return f"Code took the first of {count} permitted actions: required first, then the heaviest."


def result(ending: Result, since: Sequence[Moment]) -> str:
    """`since` runs from just after the decision to the event that ended its action."""
    if ending not in ("overtaken", "stale") or not since:
        return RESULTS[ending]
    last = since[-1]
    pending = last.before.pending if last.before else None
    asked = pending.question if pending and pending.stage == "dispatched" else None
    fate = "it was never answered" if asked else "it was not done"
    if closure := last.after.closure:
        return f"The case closed first, because {wording.REASONS[closure.reason]}, so {fate}."
    if asked and isinstance(last.event, events.Observed):
        return f"{_what_settled(last.after, asked.criterion)}, so the question was dropped."
    if change := next(filter(None, map(_change, since)), None):
        return f"{change} came first and changed the case, so {fate}."
    if isinstance(last.event, events.Decided):
        return f"Decision {last.event.receipt.id} took its place, so {fate}."
    if pending and pending.stage == "dispatched":
        return "The tool was no longer the one that had been offered, so it was not called."
    return (
        "More time passed than the rubric allows between deciding and acting, so it was not done."
    )


def _closing_rule(state: CaseState, closure: Closure) -> str:
    budget = state.rubric.budget
    deadline = f"{state.deadline.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
    limits = {
        "question_budget": wording.count(budget.questions, "question"),
        "model_call_budget": wording.count(budget.model_calls or 0, "model call"),
        "token_budget": wording.count(budget.tokens or 0, "token"),
        "tool_call_budget": wording.count(budget.tool_calls, "tool call"),
    }
    at_once = {
        "cancelled": "A case that is cancelled closes at once.",
        "person_requested": "A request for a person ends the questions, and hands the case to one.",
        "withdrawn": "A respondent who withdraws is asked nothing more.",
        "frustrated": "A respondent who is frustrated twice is handed to a person.",
        "action_failed": "When an irreversible action fails, a person must take over.",
        "criteria_settled": "A case is complete once every required criterion is settled.",
    }
    if closure.reason in at_once:
        return f"The rule: {at_once[closure.reason]}"
    if closure.reason in limits:
        rule = f"The rubric allows {limits[closure.reason]}, and too little of that was left."
    elif closure.reason == "deadline":
        rule = f"A case closes at its deadline, which was {deadline}."
    else:
        rule = f"A case closes when {wording.REASONS[closure.reason]}."
    if closure.outcome == "escalated":
        rule += " This rubric then hands it to a person."
    return f"The rule: {rule}"


def _rubric_rule(state: CaseState, option: Option) -> str:
    verb = "hand the case to a person" if option.action == "escalate" else "close the case"
    found = wording.STATES[state.verdict(option.criterion or "").state]
    return f"The rule: The rubric says to {verb} when {option.criterion} is {found}."


def _what_settled(state: CaseState, criterion: str | None) -> str:
    if criterion is None:
        return f"The variant {state.variant} was chosen first"
    if all(each.id != criterion for each in state.criteria):
        return f"The criterion {criterion} stopped applying first"
    verdict = state.verdict(criterion)
    if corrected := state.corrections.get(criterion):
        return f"{corrected.given.by} corrected {criterion} first"
    ids = ", ".join(dict.fromkeys(quote.evidence for quote in verdict.quotes))
    source = f"Evidence {ids}" if ids else "Something else"
    return f"{source} came first and made {criterion} {wording.STATES[verdict.state]}"


def _change(moment: Moment) -> str | None:
    if not isinstance(moment.event, events.Received) or moment.before is None:
        return None
    body = moment.event.message.body
    if added := moment.after.evidence[len(moment.before.evidence) :]:
        return "Evidence " + ", ".join(item.id for item in added)
    if isinstance(body, messages.Review | messages.Extend):
        return None
    by = getattr(body, "by", None) or "the respondent"
    return f"A request from {by} ({body.type.replace('_', ' ')})"
