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
    r"[\"“«`][^\"”»`]{3,}[\"”»`]|(?<!\w)['‘].{3,}['’](?!\w)|\d{3}|[a-z][_-]?\d|\w_\w|: *\w"
    r"|\b(?:says|said|saying|reads)\b|(?-i:[a-z](?:Error|Exception)\b)"
)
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
    shapes = [shape for asks, shape in _SHAPES if asks.search(statement)]
    if not shapes or re.search(r"\b(?:name|description) or\b|\bor (?:\w+ ){0,2}name\b", statement):
        return None
    if " or " not in statement:
        return shapes[0]
    return re.compile("|".join(shape.pattern for shape in shapes), re.IGNORECASE)
