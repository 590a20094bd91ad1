"""Arabic and Hebrew, from the order in which a line is drawn to that in which it is read."""

import re
import unicodedata

_RIGHT = "\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_LEFT = rf"[^\W\d_{_RIGHT}]"
RIGHT_TO_LEFT = re.compile(f"[{_RIGHT}]")
_RIGHTWARD = re.compile(
    rf"{_LEFT}(?:[^{_RIGHT}]*(?:{_LEFT}|\d))?|[$€£₪+]?\d+(?:[-.,:/٫٬]\d+)*(?:%|{_LEFT}\w*)?"
)
_LEFTWARD = re.compile(rf"[{_RIGHT}](?:(?:(?!{_LEFT}).)*[{_RIGHT}])?")


def reads_leftward(text: str) -> bool:
    return not text.isascii() and len(RIGHT_TO_LEFT.findall(text)) > len(re.findall(_LEFT, text))


def logical(drawn: str, leftward_page: bool) -> str:
    """`drawn` runs from left to right. Numbers and Latin words keep that order within it."""
    if not RIGHT_TO_LEFT.search(drawn):
        return drawn
    letters = re.findall(rf"{_LEFT}|([{_RIGHT}])", drawn)
    whole = reads_leftward(drawn) or (leftward_page and bool(letters[0] or letters[-1]))
    text = _reversed(drawn) if whole else _LEFTWARD.sub(lambda run: _reversed(run[0]), drawn)
    # Some writers store a bracket by its shape, and some by its meaning.
    if re.match(r"[^(]*\).*\(", text) and not re.search(r"\([^()]*\)[^(]*$", text):
        text = text.translate(str.maketrans("()", ")("))
    return re.sub("[\ufb1d-\ufefc]+", lambda shapes: unicodedata.normalize("NFKC", shapes[0]), text)


def _reversed(drawn: str) -> str:
    return _RIGHTWARD.sub(lambda run: run[0][::-1], drawn)[::-1]
