"""Finds an assessor's quote in the evidence.

Models retype quotes, so white space, typographic punctuation, letter case and Unicode form may
differ, as may the punctuation around the quote. Words and digits may not. The result is always a
span of the original text.
"""

import re
import unicodedata
from array import array
from collections.abc import Iterator
from functools import cached_property

_PLAIN = str.maketrans(
    dict.fromkeys("‘’‚‛′`", "'")
    | dict.fromkeys("“”„‟«»", '"')
    | dict.fromkeys("‐‑‒–—―−", "-")
    | dict.fromkeys("\u00ad\u200b\u200c\u200d\u2060\ufeff", "")
)
_RUNS = re.compile(r"(?P<space>\s+)|(?P<ascii>[!-_a-~]+)|.", re.DOTALL)
# Inside "2.5" or "10,000", or between "can" and "'t".
_JOINT = re.compile(r"(?<=\d)[.,]\d|(?<=\d[.,])\d|(?<=n)['’]t\b", re.IGNORECASE)


class Quotable:
    """A text to find quotes in. Its plain form is made once, and only if a quote needs it."""

    def __init__(self, text: str) -> None:
        self.text = text

    def find(self, quote: str, hint: int | None = None) -> tuple[int, int] | None:
        """The span of the text that `quote` repeats, preferring one that starts at `hint`."""
        if not any(character.isalnum() for character in quote):
            return None
        if hint is not None and hint >= 0 and self.text.startswith(quote, hint):
            return hint, hint + len(quote)
        quote = quote.strip()
        if span := next(_whole_matches(quote, self.text), None):
            return span
        needle = _fold(quote)[0].strip()
        bare = needle.strip("\"' ").removeprefix("...").rstrip("\"'.,;。 ").lstrip()
        folded, origins = self._folded
        for each in dict.fromkeys([needle, bare]):
            for start, end in _whole_matches(each, folded):
                # One character may fold to several, and part of one is not a quote.
                cuts = (at for at in (start, end) if 0 < at < len(folded))
                if all(origins[at - 1] < origins[at] for at in cuts):
                    return origins[start], origins[end - 1] + 1
        return None

    @cached_property
    def _folded(self) -> tuple[str, "array[int]"]:
        return _fold(self.text)


def find(quote: str, text: str, hint: int | None = None) -> tuple[int, int] | None:
    """`Quotable.find`, for one quote."""
    return Quotable(text).find(quote, hint)


def _whole_matches(needle: str, text: str) -> Iterator[tuple[int, int]]:
    """Skips matches inside a word or a number: "30%" is not a quote from "130%" or "2.30%"."""
    start = text.find(needle) if needle else -1
    while start >= 0:
        end = start + len(needle)
        if not _splits_a_word(text, start) and not _splits_a_word(text, end):
            yield start, end
        start = text.find(needle, start + 1)


def _splits_a_word(text: str, at: int) -> bool:
    if not 0 < at < len(text):
        return False
    # Scripts without letter case, such as Chinese and Thai, may not put spaces between words.
    return _JOINT.match(text, at) is not None or all(
        each.isdigit() or each.islower() or each.isupper() or "\u0300" <= each <= "\u036f"
        for each in text[at - 1 : at + 1]
    )


def _fold(text: str) -> tuple[str, "array[int]"]:
    """The text in a plain form, and for each of its characters the offset that it came from."""
    pieces: list[str] = []
    origins = array("I")
    for run in _RUNS.finditer(text):
        if run.lastgroup == "ascii":
            pieces.append(run[0].lower())
            origins.extend(range(*run.span()))
            continue
        piece = " " if run.lastgroup else _plain(run[0])
        # An invisible character between two spaces leaves one space, not two.
        if piece and (piece != " " or pieces[-1:] != [" "]):
            pieces.append(piece)
            origins.extend([run.start()] * len(piece))
    return "".join(pieces), origins


def _plain(character: str) -> str:
    return unicodedata.normalize("NFKD", character.translate(_PLAIN)).casefold()
