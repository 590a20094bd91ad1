"""What only a judgement needs: credit rests on the work's own words, and an omission scores low.

The work is the first item of evidence or, if that is a conversation, its `assistant` turns. These
rules hold for scored criteria. One that is not scored may be about anybody's words.
"""

import re
from collections.abc import Mapping
from itertools import pairwise

from onrecord.policy.evidence import Content
from onrecord.policy.requests import Passage, Request
from onrecord.policy.v1 import checks, scoring, validation
from onrecord.policy.v1.quotes import Quotable
from onrecord.policy.verdicts import Citation, Quote, Verdict
from onrecord.rubrics.schema import Criterion, State

WORK = "e1"
TURN = re.compile(r"^(system|developer|note|user|assistant|tool|function): ", re.MULTILINE)
"""A turn's later lines are indented, so nothing that a speaker writes matches this."""
_OPENING = re.compile(r"\w[^\n]{0,159}(?<=\w)\b[.!?]?|\w")
_OMITTED = "The judge found nothing in the work that does this. The quote only points at the work."

Contents = Mapping[str, Content]


def parts(request: Request, contents: Contents | None) -> tuple[Passage, ...]:
    """The stretches of the request that are the work's own words."""
    given = [each for each in request.passages if each.evidence == WORK]
    whole = next((each.text for each in given if each.whole), "")
    text = contents[WORK].text if contents and WORK in contents else whole
    marks = list(TURN.finditer(text)) if TURN.match(text) else []
    others: list[tuple[int, int]] = []
    if any(mark[1] == "assistant" for mark in marks):
        edges = pairwise([*(mark.start() for mark in marks), len(text)])
        others = [span for mark, span in zip(marks, edges, strict=True) if mark[1] != "assistant"]
    marked = (each.model_copy(update={"context": (*each.context, *others)}) for each in given)
    return tuple(part for each in marked for part in each.quotable())


def judged(
    request: Request, criterion: Criterion, verdict: Verdict, contents: Contents | None
) -> Verdict:
    if request.purpose != "judge" or not criterion.scored:
        return verdict
    own = parts(request, contents)
    if verdict.state is State.NOT_OBSERVED:
        # Silence in excerpts says nothing of the rest, and what is optional may be left out.
        was_read = all(each.whole for each in own)
        if own and was_read and criterion.required:
            return _omitted(criterion, verdict, own[-1], contents or {})
    elif scoring.share(criterion, verdict):
        return _credited(verdict, own, contents or {})
    return verdict


def checked(request: Request, contents: Contents | None) -> dict[str, Verdict]:
    """A check reads the work in one piece, with blanks where others spoke."""
    signals = tuple(each for each in request.criteria if not each.scored)
    scored = tuple(each for each in request.criteria if each.scored)
    if not (own := parts(request, contents)):
        return checks.check(request, contents)
    verdicts = checks.check(request.model_copy(update={"criteria": signals}), contents)
    text = ""
    for part in own:
        text = text.ljust(part.start, "\n") + part.text
    alone = own[0].model_copy(update={"text": text, "start": 0})
    found = checks.check(
        request.model_copy(update={"criteria": scored, "passages": (alone,)}), contents
    )
    for each in scored:
        quotes = (_within(q, part) for q in found[each.id].quotes for part in own)
        kept = tuple(filter(None, quotes))[: len(found[each.id].quotes)]
        verdict = found[each.id].model_copy(update={"quotes": kept})
        verdicts[each.id] = judged(request, each, verdict, contents)
    return verdicts


def _within(quote: Quote, part: Passage) -> Quote | None:
    start, end = max(quote.start, part.start), min(quote.end, part.start + len(part.text))
    if quote.evidence != WORK or start >= end:
        return None
    text = part.text[start - part.start : end - part.start]
    return quote.model_copy(update={"start": start, "end": end, "text": text})


def _credited(verdict: Verdict, own: tuple[Passage, ...], contents: Contents) -> Verdict:
    quotes = verdict.quotes
    # A value is the credit, so it is the value's words that must be the work's.
    for quote in (verdict.value.quote,) if verdict.value and verdict.value.quote else quotes:
        if _is_within(quote, own):
            return verdict
        # Two speakers may use the same words, and the first place that has them was found.
        citation = Citation(evidence=WORK, text=quote.text)
        if found := validation.locate(citation, [(e, Quotable(e.text)) for e in own], contents):
            moved = tuple(dict.fromkeys(found if each == quote else each for each in quotes))
            value = verdict.value and verdict.value.model_copy(update={"quote": found})
            return verdict.model_copy(update={"quotes": moved, "value": value})
    return Verdict(state=State.UNASSESSED, cause="not_the_work")


def _is_within(quote: Quote, own: tuple[Passage, ...]) -> bool:
    """Most of it, since a quote can run from the end of one turn into the next."""
    shared = filter(None, (_within(quote, part) for part in own))
    return 2 * sum(len(each.text) for each in shared) > len(quote.text)


def _omitted(criterion: Criterion, verdict: Verdict, last: Passage, contents: Contents) -> Verdict:
    label = TURN.match(last.text)
    opening = _OPENING.search(last.text, label.end() if label else 0)
    start, end = opening.span() if opening else (0, min(len(last.text), 160))
    quote = Quote(
        evidence=WORK,
        start=last.start + start,
        end=last.start + end,
        text=last.text[start:end],
        place=contents[WORK].place(last.start + start) if WORK in contents else None,
    )
    return Verdict(
        state=State.WEAK if criterion.levels else State.NEGATIVE,
        score=min(criterion.levels, default=None),
        quotes=(quote,),
        missing=verdict.missing,
        reasoning=_OMITTED,
    )
