"""Exact checks. A criterion that asks for a number, a date or an address needs one in the text.

The model judges topic well and form badly: it takes "there is an error" for a quoted error.
"""

import re

_NUMBER = (
    r"\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|twenty|thirty"
    r"|forty|fifty|sixty|seventy|eighty|ninety|dozen|hundred|thousand|million|billion|half|third"
    r"|quarter|halved|doubled?|tripled?|twice|zero|just me)s?\b"
)
_TIME = (
    r"\d[:/.-]\d|\b(?:19|20)\d\d\b|\d ?(?:am|pm|st|nd|rd|th|h)\b|\bq[1-4]\b|\d may\b|\bmay \d"
    r"|\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun|to|yester)day|mon|tues?|wed|thu|thurs|fri"
    r"|january|february|march|april|(?-i:May)|june|july|august|september|october|november|december"
    r"|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|tomorrow|tonight|morning|afternoon|evening"
    r"|night|overnight|noon|midnight|weekend|spring|summer|autumn|winter|minute|hour|day|week|month"
    r"|quarter|year|since|after|until|always|immediately|just now)s?\b"
)
_QUOTED = (
    r"[\"“«`][^\"”»`]{3,}[\"”»`]|(?<!\w)['‘].{3,}['’](?!\w)|(?<![\d,.])\d{3}|[a-z][_-]?\d|\w_\w"
    r"|(?:error|message|warning)\W*: *\w|\b(?:says|said|saying|reads)\b"
    r"|(?-i:[a-z](?:Error|Exception)\b)"
)
_ASKS_WHY = re.compile(r"\b(?:explains|says|states) why\b|\bgives (?:a|the) reason\b")
_REASON = re.compile(
    r"\b(?:because|since|as|so|due to|in order|reason|why|instead|rather|over|but|otherwise)\b",
    re.IGNORECASE,
)
_ASIDE = re.compile(r"\(.*?\)|\bup.to.date\b")
_GOVERNS = re.compile(r"\b(?:quotes|when|how (?:many|much|big)|(?:size|number|amount) of)\b")
_SHAPES = [
    (re.compile(rf"\b(?:{asks})\b", re.IGNORECASE), re.compile(shape, re.IGNORECASE))
    for asks, shape in [
        (r"e-?mail address", r"\S@\S"),
        (r"(?:tele)?phone number", r"\d(?:\W{0,2}\d){5}"),
        (r"url|web address", r"\w\.[a-z]{2}"),
        (r"(?<!\ba )(?<!the )numbers?(?! of)|digits|id|zip code|postcode", r"\d\W?\d|[a-z]-?\d"),
        (r"number|how (?:many|much|big|old)|size|amount|quantity|percentage|price", _NUMBER),
        (
            r"(?:says|states|gives|specifies|reports|tells \w+|question \W?) ?when|date|deadline",
            _TIME,
        ),
        (r"quotes", _QUOTED),
    ]
]


def expected(statement: str) -> re.Pattern[str] | None:
    """What must appear in any text that gives what the statement asks for."""
    alternatives = [
        next((shape for asks, shape in _SHAPES if asks.search(each)), None)
        for each in _ASIDE.sub("", statement).split(" or ")
    ]
    shapes = [each.pattern for each in alternatives if each]
    # "An error message or error code" still follows its verb, but "a name or number" needs neither.
    if len(shapes) < len(alternatives):
        return alternatives[0] if alternatives[0] and _GOVERNS.search(statement) else None
    return re.compile("|".join(shapes), re.IGNORECASE)


def lacks_a_reason(statement: str, text: str) -> bool:
    """Whether the statement asks why, and the text has none of the words that bring in a reason."""
    return bool(_ASKS_WHY.search(statement)) and not _REASON.search(text)
