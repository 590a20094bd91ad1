"""A comparison in plain words, for the terminal and the pages alike."""

from collections.abc import Iterator
from typing import get_args

from onrecord.cases.wording import REASONS, STATES, count
from onrecord.gate.report import Action, Ending, Flag, Flip, Omission, Report, Standing, Unknown
from onrecord.policy.receipts import Decision, Outcome

FLAGS: dict[Flag, str] = {
    "new_rejection": "rejects a subject that the baseline does not",
    "pass_lost": "no longer passes a subject",
    "new_pass": "passes a subject that the baseline holds or rejects",
    "against_people": "moves away from what a person confirmed, overrode or corrected",
    "escalation_lost": "no longer hands a case to a person",
    "approval_bypassed": "acts without an approval that the baseline waits for",
    "approved_action_lost": "no longer takes an action that a person approved",
    "more_gaps": "leaves more gaps",
    "more_abstentions": "abstains, or leaves more criteria unassessed",
    "unknown_ending": "needs something that the record does not hold, so its ending is unknown",
    "not_compared": "could not be compared",
}

OMISSIONS: dict[Omission, str] = {
    "call_cap": "the cap on model calls was reached",
    "model_failed": "the model failed",
    "damaged": "the record is damaged",
}


def headline(report: Report) -> str:
    if not report.cases and not report.omitted:
        return "Nothing was compared: this rubric has no closed cases."
    flipped = f"{len(report.flips):,} of {count(report.cases, 'case')} flipped"
    return f"Flagged: {flipped}." if report.flags else f"Not flagged: {flipped}."


def findings(report: Report) -> Iterator[str]:
    for flag in get_args(Flag):
        if flag != "not_compared" and (cases := report.flags.get(flag)):
            yield f"In {count(cases, 'case')} the candidate {FLAGS[flag]}."
    for omission, cases in report.omitted.items():
        yield f"{count(cases, 'case')} {FLAGS['not_compared']}: {OMISSIONS[omission]}."


def method(report: Report) -> str:
    return (
        f"The baseline closed {report.as_recorded:,} of {count(report.cases, 'case')} exactly as "
        f"recorded. The gate reused {count(report.reused, 'result')}, and made "
        f"{count(report.spent.calls, 'model call')} ({count(report.spent.tokens, 'token')})."
    )


def figures(report: Report) -> Iterator[tuple[str, str, str]]:
    """Rows of a label, the baseline's figure and the candidate's."""
    if report.baseline is None or not report.cases:
        return
    old, new = report.baseline.totals, report.candidate.totals
    rows = [
        *((each, old.decisions.get(each), new.decisions.get(each)) for each in get_args(Decision)),
        *((each, old.outcomes.get(each), new.outcomes.get(each)) for each in get_args(Outcome)),
        ("ending unknown", old.outcomes.get("unknown"), new.outcomes.get("unknown")),
        ("gaps", old.gaps, new.gaps),
        ("questions", old.questions, new.questions),
        ("tool calls", old.tool_calls, new.tool_calls),
        ("approvals sought", old.approvals, new.approvals),
        ("model calls", old.usage.calls, new.usage.calls),
        ("tokens", old.usage.tokens, new.usage.tokens),
    ]
    for label, before, after in rows:
        if before or after:
            yield label.capitalize(), f"{before or 0:,}", f"{after or 0:,}"
    if old.mean_score is not None or new.mean_score is not None:
        yield "Mean score", _percent(old.mean_score), _percent(new.mean_score)
    if report.known:
        of = f" of {report.known:,}"
        yield "Agrees with people", f"{old.agreements:,}{of}", f"{new.agreements:,}{of}"


def result(ending: Ending) -> str:
    if ending.closure is None:
        return "unknown"
    decision, outcome = ending.closure.decision, ending.closure.outcome
    return f"{decision} ({outcome})" if decision else outcome


def details(flip: Flip) -> Iterator[str]:
    before, after = flip.before, flip.after
    for each in flip.verdicts:
        yield f"Verdict on {each.criterion}: {_standing(each.before)} → {_standing(each.after)}"
    if before.variant != after.variant:
        yield f"Variant: {before.variant or 'none'} → {after.variant or 'none'}"
    if before.actions != after.actions:
        yield f"Actions: {_actions(before)} → {_actions(after)}"
    if (old := before.closure) and (new := after.closure):
        if old.reason != new.reason:
            yield f"Closes because: {REASONS[old.reason]} → {REASONS[new.reason]}"
        if set(old.gaps) != set(new.gaps):
            yield f"Gaps: {', '.join(old.gaps) or 'none'} → {', '.join(new.gaps) or 'none'}"
        if old.bounds != new.bounds:
            yield f"Bounds: {_bounds(old.bounds)} → {_bounds(new.bounds)}"
        elif old.decision != new.decision:
            yield f"Bounds: {_bounds(old.bounds)} on both sides"
        if before.handed_off != after.handed_off:
            yield "Now handed to a person" if after.handed_off else "No longer handed to a person"
    for side, ending in (("baseline", before), ("candidate", after)):
        if ending.unknown:
            yield f"The {side} {_unknown(ending.unknown)}"


def _unknown(unknown: Unknown) -> str:
    match unknown.needs:
        case "answer":
            about = f"about {unknown.criterion}" if unknown.criterion else "the opening question"
            return f"asks {about}, and the record has no answer to that"
        case "approval":
            what = f"a call to {unknown.tool}" if unknown.tool else "a question or message"
            return f"waits for approval of {what}, and the record has no approver's reply"
        case "tool_result":
            return f"calls {unknown.tool}, and the record has no result for that call"
        case "operator":
            return "is still with the person who took it over when the record ends"


def _actions(ending: Ending) -> str:
    return ", ".join(map(_action, ending.actions)) or "none"


def _action(action: Action) -> str:
    what = {
        "ask": f"ask {action.criterion or 'the opening question'}",
        "tool": f"call {action.tool}",
        "message": f"message about {action.criterion}",
    }[action.action]
    approval = "approval sought" if action.approval == "sought" else action.approval
    return f"{what} ({approval})" if approval else what


def _standing(standing: Standing) -> str:
    level = "" if standing.level is None else f" at {standing.level:g}"
    return STATES[standing.state] + level


def _bounds(bounds: tuple[float, float]) -> str:
    return " to ".join(dict.fromkeys(map(_percent, bounds)))


def _percent(share: float | None) -> str:
    return "none" if share is None else f"{share:.0%}"
