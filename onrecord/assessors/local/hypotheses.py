"""Turns a criterion's English into statements that an entailment model can test."""

import re

from onrecord.rubrics.schema import Criterion, ValueSpec

_ALTERNATIVES = 8
_ASKS_FOR = {
    "date": "when|(?:what|which) (?:day|date)",
    "time": "when|what time",
    "duration": "how (?:long|old)",
    "number": "how (?:many|much|old)",
}
_BE = "am|is|are|was|were"
_MODAL = "can|could|may|might|must|shall|should|will|would"
_AUXILIARY = f"{_BE}|{_MODAL}|do|does|did|has|have|had"
_SUBJECT = (
    r"(?:you(?: or your \w+)?|i|we|it|they|he|she|there|(?:any|every|some)(?:one|body|thing)"
    r"|(?:this|that)(?= (?:an?|the|for|your) )"
    r"|(?:(?:the|your|this|that|these|those|an?|any|all|their|our|my) )?(?:\w+['’]s )?[\w-]+)"
)
_YES_NO = re.compile(rf"({_AUXILIARY}) ({_SUBJECT}) (.+?)\??", re.IGNORECASE | re.DOTALL)
OPEN_QUESTION = re.compile(
    r"(?:what|which|who|whose|when|where|why|how)\b.*\?", re.IGNORECASE | re.DOTALL
)
_FIRST_PERSON = [
    (re.compile(rf"\b{second}\b", re.IGNORECASE), first)
    for second, first in [
        ("you(?: are|['’]re)", "I am"),
        ("you were", "I was"),
        ("yourself", "myself"),
        ("your", "my"),
        ("(?:(?<=to )|(?<=for )|(?<=with )|(?<=by )|(?<=of ))you", "me"),
        ("you", "I"),
    ]
]


def statement(wording: str) -> str:
    text = " ".join(wording.split())
    if OPEN_QUESTION.fullmatch(text):
        return f'The person answers the question "{text}"'
    return declare(text) or text


def alternatives(claim: str) -> list[str]:
    """The model misses one item in a list, so "Fire, flood or theft" is tested item by item."""
    if not re.search(r"\bor\b|/", claim):
        return [claim]
    items = (each.strip(" .") for each in re.split(r",? or |[,;:/(]| [-–—] |\)|such as", claim))
    return [each for each in items if each][:_ALTERNATIVES] or [claim]


def expected(question: str) -> list[ValueSpec]:
    """The types of value that its question word asks for."""
    types = (
        name
        for name, words in _ASKS_FOR.items()
        if re.search(rf"(?i)(?:^|[.?,] )(?:{words})\b", question)
    )
    return [ValueSpec.model_validate({"type": each}) for each in types]


def question_for(criterion: Criterion) -> str:
    return criterion.question or criterion.text


def is_closed(question: str) -> bool:
    """Whether any of its sentences or clauses has the form of a yes/no question."""
    return any(map(declare, re.split(r"(?<=[.!?,:])\s+", question)))


def declare(question: str) -> str | None:
    """What "yes" means: "Do you live here?" is "I do live here." None for any other text."""
    if not (match := _YES_NO.fullmatch(question.strip())):
        return None
    verb, subject, rest = match.groups()
    if subject.lower() == "not":  # "Do not share keys" is an order.
        return None
    statement = f"{subject} {verb.lower()} {rest}."
    for second, first in _FIRST_PERSON:
        statement = second.sub(first, statement)
    return statement[0].upper() + statement[1:]


def describes(anchor: str) -> bool:
    """Whether an anchor says anything that text could entail. "Strongly agree" does not."""
    return len(anchor.split()) > 2
