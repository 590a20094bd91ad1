"""Recognises, with no model, a short English reply that plainly gives nothing.

A false match closes a question for good, while a miss only asks it once more. So the whole reply
must fit a rule: "I don't know, maybe 4417?" does not.
"""

import re

from onrecord.rubrics.schema import State

_LONGEST = 200
_SPELLINGS = [
    (re.compile(pattern), plain)
    for pattern, plain in [
        (r"['’`]", ""),
        (r"[\W_]+", " "),
        (r"\b(do|did|would|have|was) not\b", r"\1nt"),
        (r"\bcan ?not\b", "cant"),
        (r"\bwill not\b", "wont"),
        (r"\b(i|we) would\b", r"\1d"),
        (r"\bi am\b", "im"),
    ]
]
_MANNERS = (
    r"(?:(?:im )?(?:so )?sorry|im afraid|unfortunately|honestly|actually|to be honest|thanks"
    r"|thank you|no|nope|well|hm+|um+|oh|but|please) "
)
_THAT = (
    r"(?:(?:it|that|this|one|any|those|them)(?: one| information| info| number| question)? "
    r"|the answer )?(?:any ?more |at all |here )?"
)
_RULES = {
    State.DECLINED: (
        r"(?:i |id |we |wed )?(?:rather not|prefer not(?: to)?|dont (?:want|wish) to|decline to"
        r"|refuse to|(?:wont|cant)(?= share| disclose)|wont(?= say| answer))"
        rf"(?: (?:say|answer|share|tell you|tell|discuss|disclose|give|go into|talk about))? "
        rf"{_THAT}"
        rf"|(?:im )?not (?:comfortable (?:sharing|saying|answering)|allowed to (?:say|share)) "
        rf"{_THAT}"
        r"|no comment |(?:thats|its|that is|it is) (?:private|confidential) "
    ),
    State.UNAVAILABLE: (
        r"(?:i |we )?(?:really |just )?"
        r"(?:dont (?:know|have|remember|recall)|cant (?:remember|recall|find)|havent got"
        r"|no longer have|never (?:got|had|measured|tracked)|didnt (?:measure|track)"
        rf") {_THAT}"
        r"|(?:i have |ive )?no (?:idea|clue) |dunno |idk "
        r"|(?:it|that|this) (?:was never|wasnt) (?:measured|tracked|recorded) "
    ),
}
_WHOLE = {
    state: re.compile(rf"(?:{_MANNERS})*(?:{rule})(?:{_MANNERS})*")
    for state, rule in _RULES.items()
}


def plain_refusal(text: str) -> State | None:
    """`unavailable` for "I don't know" and the like, `declined` for "I'd rather not say"."""
    if len(text) > _LONGEST:
        return None
    words = text.lower()
    for spelling, plain in _SPELLINGS:
        words = spelling.sub(plain, words)
    words = words.strip() + " "
    return next((state for state, rule in _WHOLE.items() if rule.fullmatch(words)), None)
