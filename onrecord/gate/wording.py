"""A comparison in plain words, for the terminal and the pages alike."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import get_args

from onrecord.cases.wording import CAUSES, REASONS, STATES, count
from onrecord.gate.report import (
    Action,
    Change,
    Ending,
    Flag,
    Flip,
    Omission,
    Report,
    ScoreMove,
    Standing,
    Unknown,
)
from onrecord.gate.scores import LARGE_MOVE
from onrecord.judging.changes import every
from onrecord.policy.receipts import Decision, Outcome
from onrecord.rubrics.naming import name_of
from onrecord.rubrics.schema import Rubric

Names = Mapping[str, str]
"""What to call each criterion, by id."""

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
    "score_moved": f"moves the score by {LARGE_MOVE * 100:.0f} points or more",
    "rank_moved": "moves the case far up or down the ranking",
}

OMISSIONS: dict[Omission, str] = {
    "call_cap": "the cap on model calls was reached",
    "model_failed": "the model failed",
    "damaged": "the record is damaged",
}


_FAILURES = {
    "not_set_up": "It is not set up where the gate ran.",
    "rejected": "It refused the request, or has no such model.",
}


def labels(*rubrics: Rubric) -> dict[str, str]:
    criteria = (each for rubric in rubrics for each in every(rubric))
    return {each.id: name_of(each.id, each.label, each.text) for each in criteria}


def headline(report: Report) -> str:
    if not report.cases and not report.omitted:
        nothing = "this rubric has no closed cases."
        return (
            f"Flagged, although {nothing}" if report.flags else f"Nothing was compared: {nothing}"
        )
    found = f"{len(report.flips):,} of {count(report.cases, 'case')} flipped"
    if moved := sum(each.before != each.after for each in report.scores):
        found += f", and {count(moved, 'score')} moved"
    return f"Flagged: {found}." if report.flags else f"Not flagged: {found}."


def findings(report: Report, names: Names | None = None) -> Iterator[str]:
    for flag, does in FLAGS.items():
        if cases := report.flags.get(flag):
            yield f"In {count(cases, 'case')} the candidate {does}."
    for each in report.undone:
        about = _name(each.criterion or "the rubric", names)
        yield f"It undoes the suggestion about {about} that was accepted as version {each.version}."
    for example in report.examples:
        if example.problems is None:
            yield f"The example “{example.name}” was not played: a model call could not be made."
        elif example.problems:
            yield f"The example “{example.name}” fails: {'; '.join(example.problems)}."
    for omission, cases in report.omitted.items():
        if omission != "model_failed" or not report.failures:
            yield f"{count(cases, 'case')} could not be compared: {OMISSIONS[omission]}."
    for failure in report.failures:
        yield (
            f"{count(failure.cases, 'case')} could not be compared without {failure.model}. "
            f"{_FAILURES.get(failure.cause) or CAUSES[failure.cause]}"
        )


def method(report: Report) -> str:
    told = (
        f"The baseline closed {report.as_recorded:,} of {count(report.cases, 'case')} exactly as "
        f"recorded. The gate reused {count(report.reused, 'result')}, and made "
        f"{count(report.spent.calls, 'model call')} ({count(report.spent.tokens, 'token')})."
    )
    if report.baseline and report.candidate.policies:
        old, new = (" and ".join(map(str, s.policies)) for s in (report.baseline, report.candidate))
        told += f" The baseline ran under policy {old}, and the candidate under {new}."
    return told


def score_move(move: ScoreMove) -> tuple[str, str]:
    """The score and the rank, each as before → after."""
    scores = map(_percent, (move.before, move.after))
    ranks = (str(each or "none") for each in (move.rank_before, move.rank_after))
    return " → ".join(dict.fromkeys(scores)), " → ".join(dict.fromkeys(ranks))


def what(change: Change, names: Names) -> str:
    """Its path in words, such as "Order number: weight" for `criteria.order.weight`."""
    path = change.what
    for id in sorted(names, key=len, reverse=True):
        if found := re.search(rf"(?:^|\.)criteria\.{re.escape(id)}(?:\.(.+))?$", path):
            return ": ".join(filter(None, (names[id], re.sub("[._]", " ", found[1] or ""))))
    return re.sub("[._]", " ", path).capitalize()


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
        ("reminders", old.reminders, new.reminders),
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


def details(flip: Flip, names: Names | None = None) -> Iterator[str]:
    before, after = flip.before, flip.after
    for each in flip.verdicts:
        moved = f"{_standing(each.before)} → {_standing(each.after)}"
        yield f"Verdict on {_name(each.criterion, names)}: {moved}"
    for id in flip.values:
        yield f"The value of {_name(id, names)} differs"
    for id in sorted(set(before.inapplicable) ^ set(after.inapplicable)):
        applies = "does not apply" if id in after.inapplicable else "is no longer ruled out"
        yield f"By its condition, {_name(id, names)} {applies}"
    if before.variant != after.variant:
        yield f"Variant: {before.variant or 'none'} → {after.variant or 'none'}"
    if before.actions != after.actions and Counter(before.actions) == Counter(after.actions):
        pairs = enumerate(zip(before.actions, after.actions, strict=True), 1)
        step, pair = next((step, pair) for step, pair in pairs if pair[0] != pair[1])
        moved = " → ".join(_action(each, names) for each in pair)
        yield f"The same actions in another order, from step {step}: {moved}"
    elif before.actions != after.actions:
        yield f"Actions: {_actions(before, names)} → {_actions(after, names)}"
    if (old := before.closure) and (new := after.closure):
        if old.reason != new.reason:
            yield f"Closes because: {REASONS[old.reason]} → {REASONS[new.reason]}"
        if set(old.gaps) != set(new.gaps):
            was, now = (", ".join(_name(id, names) for id in each.gaps) for each in (old, new))
            yield f"Gaps: {was or 'none'} → {now or 'none'}"
        if old.bounds != new.bounds:
            yield f"Bounds: {_bounds(old.bounds)} → {_bounds(new.bounds)}"
        elif old.decision != new.decision:
            yield f"Bounds: {_bounds(old.bounds)} on both sides"
        if before.handed_off != after.handed_off:
            yield "Now handed to a person" if after.handed_off else "No longer handed to a person"
    for side, ending in (("baseline", before), ("candidate", after)):
        if ending.unknown:
            yield f"The {side} {_unknown(ending.unknown, names)}"
        for id in ending.assumed:
            yield f"The {side}'s second look at {_name(id, names)} was taken to agree, unasked"


def _name(id: str, names: Names | None) -> str:
    return (names or {}).get(id, id)


def _unknown(unknown: Unknown, names: Names | None) -> str:
    match unknown.needs:
        case "answer":
            id = unknown.criterion
            about = f"about {_name(id, names)}" if id else "the opening question"
            return f"asks {about}, and the record has no answer to that"
        case "approval":
            what = f"a call to {unknown.tool}" if unknown.tool else "a question or message"
            return f"waits for approval of {what}, and the record has no approver's reply"
        case "tool_result":
            return f"calls {unknown.tool}, and the record has no result for that call"
        case "operator":
            return "is still with the person who took it over when the record ends"


def _actions(ending: Ending, names: Names | None) -> str:
    return ", ".join(_action(each, names) for each in ending.actions) or "none"


def _action(action: Action, names: Names | None) -> str:
    about = _name(action.criterion or "the opening question", names)
    deed = {
        "ask": f"ask {about}",
        "tool": f"call {action.tool}",
        "message": f"message about {about}",
    }[action.action]
    approval = "approval sought" if action.approval == "sought" else action.approval
    return f"{deed} ({approval})" if approval else deed


def _standing(standing: Standing) -> str:
    level = "" if standing.level is None else f" at {standing.level:g}"
    return STATES[standing.state] + level


def _bounds(bounds: tuple[float, float]) -> str:
    return " to ".join(dict.fromkeys(map(_percent, bounds)))


def _percent(share: float | None) -> str:
    return "none" if share is None else f"{share:.0%}"
