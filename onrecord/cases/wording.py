"""The policy's enums in plain words, for every page, message and report."""

import json
import re

from pydantic import JsonValue

from onrecord.policy.amendments import HeldBecause, HeldMail
from onrecord.policy.conversation import Raised, RaisedKind
from onrecord.policy.receipts import Outcome, Reason
from onrecord.policy.views import ApprovalRequest, Case, CriterionResult, FailedAction
from onrecord.rubrics.schema import State

_PART = re.compile(r"([\d.]+)([A-Z])")
_DURATION = re.compile(r"P(?=.*\d)(?:[\d.]+[YMWD])*(?:T(?:[\d.]+[HM])+)?")
_DAYS = {"Y": "year", "M": "month", "W": "week", "D": "day"}
_CLOCK = {"H": "hour", "M": "minute"}

STATES: dict[State, str] = {
    State.NOT_OBSERVED: "not observed",
    State.WEAK: "weak",
    State.SUFFICIENT: "sufficient",
    State.NEGATIVE: "negative",
    State.UNAVAILABLE: "unavailable",
    State.DECLINED: "declined",
    State.UNASSESSED: "unassessed",
}

REASONS: dict[Reason, str] = {
    "criteria_settled": "every required criterion is settled",
    "nothing_left_to_ask": "gaps remain, and nothing more may be asked or tried",
    "gaps_in_evidence": "the evidence leaves gaps",
    "question_budget": "the budget for questions is spent",
    "model_call_budget": "the budget for model calls is spent",
    "token_budget": "the budget for tokens is spent",
    "tool_call_budget": "the budget for tool calls is spent",
    "deadline": "the deadline passed",
    "assessment_failed": "the assessor failed, which says nothing about the subject",
    "selection_failed": "the selector gave no usable pick",
    "rubric_action": "the rubric calls for it",
    "person_requested": "a person was asked for",
    "cancelled": "someone stopped it",
    "withdrawn": "the respondent withdrew",
    "frustrated": "the respondent was frustrated for a second time",
    "reply_budget": "the budget for replies that ask nothing new is spent",
    "action_failed": "an irreversible action failed, and may have run in part",
}

RAISED: dict[RaisedKind, str] = {
    "question": "Asked something that the rubric does not answer",
    "other_matter": "Brought up another matter",
    "frustrated": "Is frustrated",
    "language": "Uses a language that the rubric is not translated into",
    "withdrawal": "May want to withdraw",
    "person": "Asked for a person",
    "message": "Wrote to staff",
    "attachment": "Sent a picture that was not read",
    "unused": "Wrote something that settled nothing",
    "unread": "Wrote something that was not assessed",
    "held_mail": "A mail was held, and settles nothing",
    "bounce": "A mail of ours was not delivered",
}

HELD: dict[HeldBecause, str] = {
    "stranger": "it is not from the respondent's address",
    "staff": "it answers a notice to staff",
    "unauthenticated": "it failed the mail server's check of its sender",
    "list": "it came through a mailing list",
    "limit": "it is over a limit",
    "unreadable": "it could not all be read",
    "bounce": "it reports that our mail was not delivered",
}

CAUSES: dict[str, str] = {
    "malformed": "The model's reply could not be read.",
    "refused": "The model refused.",
    "truncated": "The model's reply was cut short.",
    "omitted": "The model left this criterion out.",
    "repeated": "The model judged this criterion twice.",
    "unknown_state": "The model gave an unknown state.",
    "bad_score": "The model's score was off the scale.",
    "no_quote": "The model quoted nothing.",
    "invented_quote": "The model quoted words that are not in the evidence.",
    "not_the_work": "The model gave credit for another speaker's words, or for a reference.",
    "throttled": "The provider was throttling requests.",
    "unreachable": "The model could not be reached.",
    "timeout": "The model did not answer in time.",
    "server_error": "The provider had an error.",
    "quota": "The provider's quota or credit is spent.",
    "auth": "The provider refused the API key.",
    "rejected": "The model refused the request or failed on it; the worker's log says why.",
    "budget": "The budget did not cover the call.",
    "abstained": "The assessor abstained.",
}


def ending(outcome: Outcome | None, reason: Reason | None, criterion: str | None = None) -> str:
    if outcome is None or reason is None:
        return "The case is still open."
    because = f" ({criterion})" if criterion else ""
    return f"{outcome.capitalize()}: {REASONS[reason]}{because}."


def ending_of(case: Case) -> str:
    """With the criterion that ended it, by its label if it has one."""
    found = case.criteria.get(case.trigger or "")
    named = f"{found.label}, {case.trigger}" if found and found.label else case.trigger
    return ending(case.outcome, case.reason, named)


def result(case: Case) -> list[str]:
    """The decision, the score with its coverage and bounds, and the gaps: never one alone."""
    lower, upper = case.bounds
    score = "none" if case.score is None else f"{case.score:.0%}"
    lines = [
        f"Score {score}, coverage {case.coverage:.0%}, bounds {lower:.0%} to {upper:.0%}.",
        f"Gaps: {', '.join(case.gaps) or 'none'}.",
        *map(failure, case.failed_actions),
        *(f"{each.by} corrected {each.criterion}." for each in case.corrections),
    ]
    return [f"Decision: {decision(case)}.", *lines] if case.decision else lines


def decision(case: Case) -> str:
    if case.overrides:
        by = case.overrides[-1].by
        return f"{case.decision}, by {by}'s override of {case.original_decision}"
    if case.decision != case.original_decision and not case.superseded_by:
        return f"{_ruled(case)}; it was {case.original_decision} before staff corrected the case"
    return _ruled(case)


def _ruled(case: Case) -> str:
    if case.superseded_by:
        return f"hold, because {case.superseded_by} superseded the recommended rejection"
    if case.needs_confirmation:
        return "reject, recommended only, until a named person confirms it"
    return (
        f"reject, confirmed by {case.confirmation.by}" if case.confirmation else f"{case.decision}"
    )


def verdict(state: State, level: float | None = None, found: JsonValue = None) -> str:
    """Such as "8 months, negative" or "weak, level 2"."""
    parts = [None if found is None else value(found), STATES[state]]
    return ", ".join(filter(None, [*parts, None if level is None else f"level {level:g}"]))


def correction(result: CriterionResult) -> str:
    """Who corrected a verdict, and from what. Empty if nobody did."""
    if not (result.correction and (old := result.original)):
        return ""
    was = verdict(old.state, old.score, old.value.value if old.value else None)
    return f"Corrected by {result.correction.by}, from: {was}."


def failure(action: FailedAction) -> str:
    problem = f" ({action.problem.replace('_', ' ')})" if action.problem else ""
    return f"The approved call of {action.tool} failed{problem}. Check whether it took effect."


def action(request: ApprovalRequest) -> str:
    if request.tool:
        return f"Call {request.tool} with {json.dumps(request.arguments, ensure_ascii=False)}"
    return f"{'Ask' if request.action == 'ask' else 'Tell'} the respondent: {request.text}"


def held(mail: HeldMail) -> str:
    if mail.because == "bounce":
        return mail.text
    return f"From {mail.sender or 'no one address'}; {HELD[mail.because]}.\n\n{mail.text}"


def raised(item: Raised) -> str:
    words = " ".join(item.quote.text.split()) if item.quote else ""
    return f'{RAISED[item.kind]}: "{words}"' if words else f"{RAISED[item.kind]}."


def value(found: JsonValue) -> str:
    """A criterion's value as a person would write it."""
    match found:
        case bool():
            return "yes" if found else "no"
        case list():
            return ", ".join(map(value, found))
        case {"amount": int() | float() as amount, "currency": currency}:
            return f"{amount:,} {currency or ''}".strip()
        case str() if _DURATION.fullmatch(found):
            days, _, clock = found.partition("T")
            parts = [(n, _DAYS[unit]) for n, unit in _PART.findall(days)]
            parts += [(n, _CLOCK[unit]) for n, unit in _PART.findall(clock)]
            return " ".join(f"{n} {unit}{'' if n == '1' else 's'}" for n, unit in parts)
        case _:
            return str(found)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
