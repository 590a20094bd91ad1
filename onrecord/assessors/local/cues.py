"""English turns of phrase that the entailment model does not read reliably."""

import re
from typing import NamedTuple

from onrecord.assessors.replies import plain_refusal
from onrecord.rubrics.schema import State


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)


_NOT = r"(?:\w+n['’]t|(?:do|did|does|ca|have|has|was|were|is|could)nt|cannot|not|never)"
_NONE = r"(?:no|nobody|none|nothing)"
_KEPT = r"(?:measured?|track(?:ed)?|quantif(?:y|ied)|counted|recorded|collect(?:ed)?)"
_DATA = r"(?:numbers?|figures?|metrics?|measurements?|stat(?:istic)?s|records? of|data on)"

NEGATION = _words(rf"{_NOT}|{_NONE}|neither|without|disabled|off|false|fail(?:ed|s)? to|unable")
HEDGE = _words(
    r"maybe|perhaps|possibly|probably|i guess|i suspect|might (?:be|have)|not (?:sure|certain)"
    r"|(?:plan(?:ning|s|ned)?|intend(?:ing|s)?|hop(?:e|es|ing)) to"
)
CORRECTION = _words(
    r"actually|correction|i meant?|i was wrong|my mistake|scratch that|to correct|misspoke|in fact"
    r"|take (?:that|it) back|turns out|on second thoughts?|ignore (?:that|my|what)|sorry(?=,)"
)
UNEXAMINED = _words(
    rf"(?:{_NOT}|{_NONE}) (?:\w+ ){{0,2}}(?:inspect(?:ed)?|check(?:ed)?|look(?:ed)? (?:at|into)"
    r"|examined?|assess(?:ed)?|discuss(?:ed)?|cover(?:ed)? (?:in|during)|get to(?! work))"
    r"|logs? (?:is|are|was|were) missing|no (?:\w+ )?logs? (?:was |were )?(?:found|available)"
)
_THEN = r"(?:\W*$|\s*[,.!;-]|(?= (?:i|we|it|they)\b))"
YES = re.compile(
    rf"\W*(?:y|yes|yeah|yep|yup|correct|absolutely|definitely|of course|that['’]?s right){_THEN}"
    r"|\W*(?:i|we|it|they) (?:do|did|am|are|is|have)\W*$",
    re.IGNORECASE,
)
NO = re.compile(
    rf"\W*(?:n|no|nope|nah|never|none|not (?:yet|really|at all)|nothing(?: yet| so far)?){_THEN}"
    rf"|\W*(?:i|we|it|they) (?:\w+ )?{_NOT}\W*$",
    re.IGNORECASE,
)
_EMPTY = _words(
    r"hi+|hello|hey|good (?:morning|afternoon|evening|day|question)|thanks?|thank you|ok(?:ay)?"
    r"|sure|yes|yeah|no|fine|cool|great|nice|lol|(?:ha)+|hm+|um+|oh|well|please|sorry|bye|sir|madam"
    r"|how are you|whatever|what|why|a lot|lots|stuff|things?|various|some|something|many|this"
    r"|that|and|it|depends|(?:one|a) (?:sec|second|moment|minute)|hold on|wait|just|there|help"
    r"|went|was|is|s|really|very|pretty|quite|good|better|alright|all|everything|anything"
)
_SAY = r"(?:say|share|give|tell|discuss|disclose|answer|comment|provide|go into|talk about)"
_DECLINES = _words(
    rf"(?:rather|prefer(?: to)?) not|(?:decline|refuse) to {_SAY}|{_NOT} comfortable \w+"
    rf"|{_NOT} (?:want|wish|going|willing|prepared|allowed|permitted) to {_SAY}"
    r"|(?:i|we) (?:can['’]?t|cannot|won['’]?t|will not) (?:share|disclose|discuss|comment)"
    r"|not (?:telling|answering|saying|sharing)|i(?:['’]ll| will) pass|prefer to keep"
    r"|(?:is|are|s) (?:confidential|private)(?=\W*$)|under (?:an )?nda|none of your business"
)
_IGNORANCE = _words(
    rf"{_NOT} (?:really |ever |actually |been )?(?:know|known|remember|recall|{_KEPT})"
    rf"|{_NONE} (?:\w+ ){{0,3}}(?:knows?|{_KEPT})|no (?:idea|clue)|unknown(?=\W*$)"
    rf"|(?:no|{_NOT} (?:have|got|get|keep|kept|see|saw))(?: \w+){{0,2}} {_DATA}"
    r"|(?:can|could)(?:n?['’]?t|not| not) (?:say|tell you)"
)
_LACK = _words(
    rf"(?:there(?: is| was| are| were|['’]s) |(?:i|we) (?:have|had|get|got|see|saw) |^\W*)no(?= \w)"
    rf"|there (?:\w+ )?{_NOT}|(?:(?:i|we) (?:\w+ )?|^){_NOT} (?:have|had|get|got|see|seen|find)"
    r"|(?:not |n['’]t |un)available|does(?: not|n['’]t) exist"
)
CLAUSE_BREAK = re.compile(
    r"(?:[,;]| [-–—]+)\s+(?:(?:but|and|though|so)\s+)?|\s+(?:but|although)\s+"
)
_FILLER = frozenset(
    """a about actually afraid after all also an and any anything are as at be been but by can d did
    do does don ever exact exactly for from give gives had has have he her his honestly how i if in
    into is it its just ll m me much my no not of on one or our precise properly re really s said
    say says she so some sorry specific t than that the their them there these they this those to
    unfortunately us ve was we well were what when where which who why will with would yet you your
    person customer names data detail details information figure figures numbers""".split()  # noqa: SIM905
)


class Absence(NamedTuple):
    """Words which say that something cannot, or will not, be given."""

    state: State
    topic: list[str]
    """What they say it of. With no topic, they can only be about the question just asked."""
    cue: str = ""
    lack: bool = False
    """Something is not there, as against not known. That can as well be an answer."""


def absence(text: str) -> Absence | None:
    if state := plain_refusal(text):
        return Absence(state, [], text)
    for cue in (_DECLINES, _IGNORANCE, _LACK):
        if match := cue.search(text):
            state = State.DECLINED if cue is _DECLINES else State.UNAVAILABLE
            rest = _FRAME.sub(" ", CORRECTION.sub(" ", text))
            return Absence(state, content_words(rest), match[0], lack=cue is _LACK)
    return None


_FRAME = _words(
    rf"{_NOT}|{_NONE}|{_KEPT}|knows?|known|unknown|remember|recall|idea|clue|rather|prefer|want|wish"
    r"|going|willing|allowed|able|permitted|share|sharing|tell|discuss|disclose|answer|go|talk"
    r"|comfortable|confidential|private|get|got|see|seen|saw|find|keep|kept|(?:un)?available|exist"
    r"|decline|refuse|prepared|comment|provide|telling|answering|saying|pass|shown|displayed"
)


def content_words(text: str) -> list[str]:
    return [word for word in re.findall(r"[^\W_]+", text.lower()) if word not in _FILLER]


def is_small_talk(text: str) -> bool:
    """Greetings, fillers and vague words, and nothing else."""
    return not any(map(str.isalnum, _EMPTY.sub("", text)))


def affirm(clause: str) -> str | None:
    """What a denial denies: "I did not lead it" gives "I did lead it". None if it is no denial."""
    plain, denials = re.subn(r"n['’]t\b| not\b| never\b", "", CORRECTION.sub("", clause), count=1)
    return " ".join(plain.split()) if denials else None
