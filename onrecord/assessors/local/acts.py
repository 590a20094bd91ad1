"""Says what a respondent's message does, in the policy's terms."""

from collections.abc import Iterator, Sequence

from onrecord.assessors.local import languages
from onrecord.assessors.local.classifiers import Classifiers
from onrecord.assessors.local.messages import STATEMENTS, WITHHOLDING, Part
from onrecord.assessors.local.models import Pair
from onrecord.policy.requests import Passage, Request
from onrecord.policy.verdicts import ActClaim, Citation

_SURE = 0.85
"""A withdrawal closes the case, so below this the respondent is asked first."""
_ENTRY, _ENTRY_ALL_THE_SAME = 0.4, 0.85
"""What an entry of the FAQ needs: for another question, and for words that seemed to be none."""
_ALIKE = 0.4
"""The cosine that the latter need too. "Where is that?" sounds like every short question."""
_ENTRIES = 3


def acts(
    classifiers: Classifiers, request: Request, message: Passage, parts: Sequence[Part]
) -> list[ActClaim]:
    """One claim for each thing that the message does. Talk beside the point does nothing."""
    found: dict[tuple[str, int | None], ActClaim] = {}
    # Beside a request or a complaint, a remark that answers nothing is only its background.
    aside = any(not part.states and part.act not in ("chats", "digresses") for part in parts)
    for part in (each for each in parts if not (aside and each.act in ("tells", "vague"))):
        for claim in _claims(classifiers, request, part):
            found.setdefault((claim.kind, claim.faq), claim)
    words = " ".join(part.sentence.text for part in parts)
    language = languages.written_in(words)
    if language not in (None, request.language or "en") and ("language", None) not in found:
        longest = max(parts, key=lambda part: len(part.sentence.text)).sentence.citation
        found["language", None] = ActClaim(kind="language", citation=longest, language=language)
    if not parts and (marks := message.text.strip()) and not message.context:
        citation = Citation(evidence=message.evidence, text=marks)
        return [ActClaim(kind="asks_meaning" if "?" in marks else "chats", citation=citation)]
    return [each for each in found.values() if each.kind != "chats"] or list(found.values())


def _claims(classifiers: Classifiers, request: Request, part: Part) -> Iterator[ActClaim]:
    act, sentence, citation = part.act, part.sentence, part.sentence.citation
    # What someone opens with is the matter itself, and not another one.
    opens = sentence.turn == 0 and not sentence.passage.criterion
    if act in STATEMENTS | WITHHOLDING or (opens and act in ("other_matter", "corrects")):
        yield ActClaim(kind="answers", citation=citation)
    elif act == "asks_other":
        entry = _entry(classifiers, request, sentence.text, _ENTRY)
        yield ActClaim(kind=act, citation=citation, faq=entry)
    elif act in ("asks_meaning", "asks_why", "frustrated") and (
        entry := _entry(classifiers, request, sentence.text, _ENTRY_ALL_THE_SAME, _ALIKE)
    ):
        yield ActClaim(kind="asks_other", citation=citation, faq=entry)
        yield from [ActClaim(kind=act, citation=citation)] * (act == "frustrated")
    elif act == "language":
        wanted = languages.named_in(sentence.passage.text, besides=request.language or "en")
        wanted = wanted or languages.written_in(sentence.text)
        other = wanted if wanted != (request.language or "en") else None
        yield ActClaim(kind=act, citation=citation, language=other)
    elif act != "digresses":
        yield ActClaim(
            kind=act, citation=citation, sure=act != "withdraws" or part.confidence > _SURE
        )


def _entry(
    classifiers: Classifiers, request: Request, question: str, needed: float, alike: float = -1
) -> int | None:
    if not request.faq:
        return None
    vectors = classifiers.models.embed(
        [question, *(f"{e.question} {e.answer}" for e in request.faq)]
    )
    closeness = vectors[1:] @ vectors[0]
    nearest = [place for place in closeness.argsort()[-_ENTRIES:] if closeness[place] > alike]
    entries = [request.faq[place] for place in nearest]
    chances = classifiers.entries([Pair(question, e.answer, e.question) for e in entries])
    chance, place = max(zip(chances, nearest, strict=True), default=(0, 0))
    return int(place) + 1 if chance > needed else None
