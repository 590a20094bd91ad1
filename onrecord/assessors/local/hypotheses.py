"""Turns a criterion's English into statements that an entailment model can test."""

import re
from dataclasses import dataclass

from onrecord.rubrics.schema import Criterion

_BE = "am|is|are|was|were"
_MODAL = "can|could|may|might|must|shall|should|will|would"
_AUXILIARY = f"{_BE}|{_MODAL}|do|does|did|has|have|had"
_SUBJECT = (
    r"(?:you(?: or your \w+)?|i|we|it|they|he|she|there|(?:any|every|some)(?:one|body|thing)"
    r"|(?:this|that)(?= (?:an?|the|for|your) )"
    r"|(?:(?:the|your|this|that|these|those|an?|any|all|their|our|my) )?(?:\w+['’]s )?[\w-]+)"
)
_YES_NO = re.compile(rf"({_AUXILIARY}) ({_SUBJECT}) (.+?)\??", re.IGNORECASE | re.DOTALL)
_OPEN = re.compile(r"(?:what|which|who|whose|when|where|why|how)\b.*\?", re.IGNORECASE | re.DOTALL)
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
_PEOPLE = (
    "person|customer|candidate|applicant|user|respondent|requester|patient|caller|client|reporter"
    "|claimant|employee|student|author|writer|owner|stakeholder|tenant|guest|member|speaker"
)
_SPEAKER = re.compile(rf"(?:the )?({_PEOPLE})\b", re.IGNORECASE)
_TELLS = re.compile(
    r"(?:[\w'’-]+ ){0,3}?(?:says|states|names|gives|provides|describes|explains|quotes|reports"
    r"|mentions|lists|specifies|identifies|supplies|tells|shares|cites"
    r"|has (?:given|provided|stated|described|named|supplied))\b(?! that\b)"
    r"|.*\b(?:is|are) (?:given|stated|provided|named|described|specified|known|identified)\.?$",
    re.IGNORECASE,
)
_NAMES = re.compile(
    r"(?:[\w'’-]+ ){1,3}?(?:names (?:the|their|his|her|its|an?)|says which"
    r"|(?:gives|provides|states|specifies|supplies) (?:[\w'’-]+ ){1,3}?"
    r"(?:name|number|id|code|reference|address|date|title|version|model))\b",
    re.IGNORECASE,
)
_VERB = re.compile(rf"\b({_AUXILIARY})( not\b| never\b)?(?= )|\bcannot\b", re.IGNORECASE)
_CLAUSE = re.compile(r"\b(?:that|which|who|what|when|if|how|why|because|after|before|to)\b")


@dataclass(frozen=True, slots=True)
class Hypotheses:
    statement: str
    opposite: str
    telling: bool
    """The criterion is met by saying something, as in "gives their name". It has no opposite."""
    naming: bool
    """What is to be said is a name or a number, and not a description."""
    speaker: str | None
    """Whom the criterion is about, if that may be the evidence's own writer."""

    def frame(self, words: str) -> str:
        """The model grants "the customer says X" only if the premise shows who is speaking."""
        return f'The {self.speaker} says: "{words}"' if self.speaker and self.telling else words


def hypotheses(criterion: Criterion) -> Hypotheses:
    text = " ".join(criterion.text.split())
    if _OPEN.fullmatch(text):
        statement = f'The person answers the question "{text}"'
    else:
        statement = declare(text) or text
    speaker = _SPEAKER.match(statement)
    return Hypotheses(
        statement=statement,
        opposite=negate(statement),
        telling=bool(_OPEN.fullmatch(text) or _TELLS.match(statement)),
        naming=bool(_NAMES.match(statement)),
        speaker=speaker[1].lower() if speaker else None,
    )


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


def negate(statement: str) -> str:
    verb = _VERB.search(statement)
    if not verb or _CLAUSE.search(statement, 0, verb.start()):
        return f"It is not true that {statement[0].lower()}{statement[1:]}"
    word, after = (verb[1] or "can").lower(), statement[verb.end() :]
    if verb[2] or not verb[1]:
        # The opposite of a prohibition is a permission, not a duty.
        word = "may" if word in ("shall", "must", "should") else word
    elif word in ("has", "have", "had") and not re.match(r" (?:\w+(?:ed|en)|already)\b", after):
        word = {"has": "does", "have": "do", "had": "did"}[word] + " not have"
    else:
        word = "must not" if word == "may" else f"{word} not"
    return statement[: verb.start()] + word + after


def describes(anchor: str) -> bool:
    """Whether an anchor says anything that text could entail. "Strongly agree" does not."""
    return len(anchor.split()) > 2
