"""No quote, no credit: turns an assessor's reply into verdicts, or names what is wrong with it."""

from collections.abc import Mapping, Sequence

from onrecord.policy.evidence import Content
from onrecord.policy.requests import Passage, Request
from onrecord.policy.v1 import defaults
from onrecord.policy.v1.quotes import Quotable
from onrecord.policy.verdicts import (
    MAX_NOTE_LENGTH,
    MAX_QUOTE_LENGTH,
    MAX_QUOTES,
    SCORED,
    Citation,
    Claim,
    Flaw,
    Quote,
    Reply,
    Verdict,
    unassessed,
)
from onrecord.rubrics.schema import Criterion, State


def validate(
    request: Request, reply: Reply, contents: Mapping[str, Content] | None = None
) -> dict[str, Verdict]:
    """One verdict for each criterion asked about. Claims about any other are dropped.

    With `contents`, the items behind the request's passages, quotes also name their page or line.
    """
    if reply.flaw:
        return unassessed((criterion.id for criterion in request.criteria), reply.flaw)
    verdicts = {}
    passages = [(passage, Quotable(passage.text)) for passage in request.passages]
    for criterion in request.criteria:
        claims = [claim for claim in reply.claims if claim.criterion == criterion.id]
        result = _accept(criterion, claims, passages, contents or {})
        verdicts[criterion.id] = (
            result if isinstance(result, Verdict) else Verdict(state=State.UNASSESSED, cause=result)
        )
    return verdicts


def _accept(
    criterion: Criterion,
    claims: Sequence[Claim],
    passages: Sequence[tuple[Passage, Quotable]],
    contents: Mapping[str, Content],
) -> Verdict | Flaw:
    if len(claims) != 1:
        return "repeated" if claims else "omitted"
    claim = claims[0]
    try:
        state = State(claim.state.strip().lower())
    except ValueError:
        return "unknown_state"
    if state is State.UNASSESSED:
        return Verdict(state=state, cause="abstained", reasoning=clip(claim.reasoning))

    found: list[Quote] = []
    if state is not State.NOT_OBSERVED:
        if not claim.citations:
            return "no_quote"
        for citation in claim.citations:
            if (quote := locate(citation, passages, contents)) is None:
                return "invented_quote"
            found.append(quote)

    score = None
    if criterion.levels and state in SCORED:
        worst, best = min(criterion.levels), max(criterion.levels)
        score = worst if claim.score is None and state is State.NEGATIVE else claim.score
        if score is None or not worst <= score <= best:
            return "bad_score"
        # The rubric's bar, not the assessor's opinion, says which levels are sufficient.
        meets = score >= defaults.bar(criterion)
        if state is not State.NEGATIVE:
            state = State.SUFFICIENT if meets else State.WEAK
        elif meets:
            return "bad_score"

    conflict = claim.conflict and state in SCORED
    if conflict:
        state = State.WEAK
    is_open = state in (State.NOT_OBSERVED, State.WEAK)
    return Verdict(
        state=state,
        score=score,
        quotes=tuple(dict.fromkeys(found))[:MAX_QUOTES],
        conflict=conflict,
        missing=clip(claim.missing) if is_open else None,
        question=clip(claim.question) if is_open else None,
        reasoning=clip(claim.reasoning),
    )


def locate(
    citation: Citation,
    passages: Sequence[tuple[Passage, Quotable]],
    contents: Mapping[str, Content],
) -> Quote | None:
    # Real words under the wrong item's id are a slip, not an invention: the named item goes first.
    for passage, quotable in sorted(passages, key=lambda each: _distance(citation, each[0])):
        hint = None if citation.start is None else citation.start - passage.start
        if span := quotable.find(citation.text, hint):
            start, end = span[0], min(span[1], span[0] + MAX_QUOTE_LENGTH)
            content = contents.get(passage.evidence)
            return Quote(
                evidence=passage.evidence,
                start=passage.start + start,
                end=passage.start + end,
                text=passage.text[start:end],
                place=content.place(passage.start + start) if content else None,
            )
    return None


def _distance(citation: Citation, passage: Passage) -> int:
    if passage.evidence != citation.evidence:
        return 2
    at = passage.start if citation.start is None else citation.start
    return 0 if passage.start <= at < passage.start + len(passage.text) else 1


def clip(note: str | None) -> str | None:
    return (note or "").strip()[:MAX_NOTE_LENGTH] or None
