"""Decides the criteria that have a `check`, with no model. The newest evidence that speaks wins."""

from collections.abc import Iterable, Mapping, Sequence

import regex

from onrecord.policy.evidence import Content
from onrecord.policy.requests import Passage, Request
from onrecord.policy.v1.matching import Finding, match_pattern, match_schema
from onrecord.policy.v1.refusals import plain_refusal
from onrecord.policy.v1.validation import validate
from onrecord.policy.verdicts import MAX_QUOTE_LENGTH, TOO_SLOW, Citation, Claim, Reply, Verdict
from onrecord.rubrics.schema import Check, Criterion, State


def check(request: Request, contents: Mapping[str, Content] | None = None) -> dict[str, Verdict]:
    """The verdicts of a request's checks, whose claims are validated like a model's."""
    return validate(request, run_checks(request.criteria, request.passages), contents)


def run_checks(criteria: Iterable[Criterion], passages: Sequence[Passage]) -> Reply:
    """One claim for each criterion that has a check. Give it whole items, oldest first."""
    return Reply(claims=tuple(_claim(c, c.check, passages) for c in criteria if c.check))


def _claim(criterion: Criterion, check: Check, passages: Sequence[Passage]) -> Claim:
    try:
        for passage in reversed(passages):
            if finding := _inspect(check, passage.text) or _refusal(criterion, passage):
                return _cite(criterion, passage, finding)
    except TimeoutError:
        state, reasoning = State.UNASSESSED, TOO_SLOW
    except (regex.error, ValueError) as error:
        state, reasoning = State.UNASSESSED, f"The check cannot run: {error}."
    else:
        state, reasoning = State.NOT_OBSERVED, "Nothing in the evidence satisfies the check."
    return Claim(criterion=criterion.id, state=state, reasoning=reasoning)


def _inspect(check: Check, text: str) -> Finding | None:
    if check.pattern is not None:
        return match_pattern(check.pattern, text)
    return match_schema(check.json_schema or {}, text)


def _refusal(criterion: Criterion, passage: Passage) -> Finding | None:
    is_reply = passage.kind == "answer" and passage.criterion == criterion.id
    if is_reply and (state := plain_refusal(passage.text)):
        return Finding(state, [(0, len(passage.text))], "The reply to this question says so.")
    return None


def _cite(criterion: Criterion, passage: Passage, finding: Finding) -> Claim:
    pick = {State.SUFFICIENT: max, State.NEGATIVE: min}.get(finding.state)
    spans = (_quotable(passage.text, *span) for span in finding.spans)
    return Claim(
        criterion=criterion.id,
        state=finding.state,
        score=pick(criterion.levels) if pick and criterion.levels else None,
        citations=tuple(
            Citation(
                evidence=passage.evidence, text=passage.text[start:end], start=passage.start + start
            )
            for start, end in spans
        ),
        reasoning=finding.reasoning,
    )


def _quotable(text: str, start: int, end: int) -> tuple[int, int]:
    """A quote needs a letter or a digit, so a match such as "✓" is cited with its surroundings."""
    end = min(end, start + MAX_QUOTE_LENGTH)
    if any(character.isalnum() for character in text[start:end]):
        return start, end
    return max(0, start - 60), min(len(text), end + 60)
