"""No quote, no credit: turns an assessor's reply into verdicts, acts and drafts."""

import re
from collections.abc import Iterator, Mapping
from typing import cast, get_args

from onrecord.policy.evidence import Content
from onrecord.policy.requests import Passage, Request
from onrecord.policy.v1 import checks, validation
from onrecord.policy.v1.quotes import Quotable
from onrecord.policy.v2 import values, work
from onrecord.policy.verdicts import (
    Act,
    ActClaim,
    ActKind,
    Citation,
    Findings,
    Reply,
    Value,
    Verdict,
)
from onrecord.rubrics.schema import Criterion

MAX_ACTS = 12
_LANGUAGE = re.compile(r"([a-z]{2,3})(?:[-_].*)?")

Contents = Mapping[str, Content]


def accept(request: Request, reply: Reply, contents: Contents | None) -> Findings:
    """A standing verdict that the reply leaves out is left out here too, and stays as it was."""
    request = _quotable(request)
    claimed = {claim.criterion for claim in reply.claims}
    judged = tuple(
        each
        for each in request.criteria
        if reply.flaw or each.id in claimed or each.id not in request.standing
    )
    verdicts = validation.validate(request.model_copy(update={"criteria": judged}), reply, contents)
    for each in judged:
        verdict = values.judged(each, verdicts[each.id], _value(each, request, reply, contents))
        verdicts[each.id] = work.judged(request, each, verdict, contents)
    written = {id: verdict.question for id, verdict in verdicts.items()} | reply.drafts
    drafts = {id: validation.clip(written.get(id)) for id in request.draft}
    listened = request.heard and not reply.flaw
    return Findings(
        verdicts=verdicts,
        usage=reply.usage,
        acts=tuple(dict.fromkeys(_acts(request, reply)))[:MAX_ACTS] if listened else None,
        drafts={id: text for id, text in drafts.items() if text},
    )


def check(request: Request, contents: Contents | None) -> dict[str, Verdict]:
    request = _quotable(request)
    run = work.checked if request.purpose == "judge" else checks.check
    return run(request, contents)


def _quotable(request: Request) -> Request:
    """Context, such as a mail's headers, is cut out, so that nothing can be found in it."""
    parts = tuple(part for passage in request.passages for part in passage.quotable())
    return request.model_copy(update={"passages": parts})


def _value(
    criterion: Criterion, request: Request, reply: Reply, contents: Contents | None
) -> Value | None:
    reading = next((c.reading for c in reply.claims if c.criterion == criterion.id), None)
    if reading is None:
        return None
    passages = [(each, Quotable(each.text)) for each in request.passages]
    quote = validation.locate(reading.citation, passages, contents or {})
    if quote is None:
        return None
    return Value(value=reading.value, quote=quote, by=reading.by, written_on=reading.written_on)


def _acts(request: Request, reply: Reply) -> Iterator[Act]:
    messages = [(each, Quotable(each.text)) for each in request.passages]
    messages = [pair for pair in messages if pair[0].evidence in request.heard]
    for claim in reply.acts if messages else ():
        kind = claim.kind.strip().lower()
        if kind not in get_args(ActKind):
            continue
        found = validation.locate(claim.citation, messages, {})
        # A slip in the quote must not lose a request for a person. The whole message stands in.
        quote = found or validation.locate(_whole(claim, messages), messages, {})
        language = _LANGUAGE.fullmatch((claim.language or "").strip().lower())
        if quote and (language or kind != "language"):
            yield Act(
                kind=cast(ActKind, kind),
                quote=quote,
                sure=claim.sure and found is not None,
                faq=claim.faq if claim.faq in range(1, len(request.faq) + 1) else None,
                language=language[1] if language else None,
                until=claim.until if kind == "defers" else None,
            )


def _whole(claim: ActClaim, messages: list[tuple[Passage, Quotable]]) -> Citation:
    named = (each for each, _ in messages if each.evidence == claim.citation.evidence)
    message = next(named, messages[-1][0])
    return Citation(evidence=message.evidence, text=message.text, start=message.start)
