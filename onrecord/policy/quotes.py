"""Finds an assessor's quote in the evidence.

Models retype quotes, so white space, typographic punctuation, letter case and Unicode form may
differ. Words and digits may not. The result is always a span of the original text.
"""

import re
import unicodedata
from array import array
from functools import lru_cache

_PLAIN = str.maketrans(
    dict.fromkeys("‘’‚‛′`", "'")
    | dict.fromkeys("“”„‟«»", '"')
    | dict.fromkeys("‐‑‒–—―−", "-")
    | dict.fromkeys("\u00ad\u200b\u200c\u200d\u2060\ufeff", "")
)
_RUNS = re.compile(r"(?P<space>\s+)|(?P<ascii>[!-_a-~]+)|.", re.DOTALL)


def find(quote: str, text: str, hint: int | None = None) -> tuple[int, int] | None:
    """The span of `text` that `quote` repeats, preferring one that starts at `hint`."""
    if not any(character.isalnum() for character in quote):
        return None
    if hint is not None and hint >= 0 and text.startswith(quote, hint):
        return hint, hint + len(quote)
    quote = quote.strip()
    if (start := _find_whole(quote, text)) is not None:
        return start, start + len(quote)
    needle = _fold(quote)[0].strip()
    folded, origins = _fold(text)
    if (start := _find_whole(needle, folded)) is None:
        return None
    return origins[start], origins[start + len(needle) - 1] + 1


def _find_whole(needle: str, text: str) -> int | None:
    """Skips matches inside a word or a number: "30%" is not a quote from "130%"."""
    start = text.find(needle) if needle else -1
    while start >= 0:
        if not _splits_a_word(text, start) and not _splits_a_word(text, start + len(needle)):
            return start
        start = text.find(needle, start + 1)
    return None


def _splits_a_word(text: str, at: int) -> bool:
    # Scripts without letter case, such as Chinese and Thai, may not put spaces between words.
    return 0 < at < len(text) and all(
        each.isdigit() or each.islower() or each.isupper() for each in text[at - 1 : at + 1]
    )


@lru_cache(maxsize=8)
def _fold(text: str) -> tuple[str, "array[int]"]:
    """The text in a plain form, and for each of its characters the offset that it came from."""
    pieces: list[str] = []
    origins = array("I")
    for run in _RUNS.finditer(text):
        if run.lastgroup == "ascii":
            pieces.append(run[0].lower())
            origins.extend(range(*run.span()))
        elif piece := " " if run.lastgroup else _plain(run[0]):
            pieces.append(piece)
            origins.extend([run.start()] * len(piece))
    return "".join(pieces), origins


def _plain(character: str) -> str:
    return unicodedata.normalize("NFKD", character.translate(_PLAIN)).casefold()
