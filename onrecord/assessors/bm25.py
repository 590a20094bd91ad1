"""Ranks pieces of text against a query by BM25, in any script."""

import math
import unicodedata
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable

import regex

_K1, _B = 1.2, 0.75
# Five letters stand in for a stemmer in any language. Unspaced scripts count by the character.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[\w--[{_UNSPACED}]]"
_TERM = regex.compile(rf"(?V1)[{_UNSPACED}]|(?<!{_LETTER}){_LETTER}{{1,5}}")
_ASCII_SPACES = {code: " " for code in range(128) if not chr(code).isalnum()}


class Index:
    """Lucene's variant. bm25s and rank-bm25 need NumPy, which would add 57 MB to a slim install."""

    def __init__(self, pieces: Iterable[str]) -> None:
        # For each term, a piece's number and then a count. Arrays take a tenth of tuples' memory.
        self._postings = defaultdict[str, "array[int]"](lambda: array("I"))
        lengths = []
        for number, piece in enumerate(pieces):
            terms = _terms(piece)
            lengths.append(len(terms))
            for term, count in Counter(terms).items():
                self._postings[term].extend((number, count))
        mean = sum(lengths) / len(lengths) if any(lengths) else 1
        self._damping = [_K1 * (1 - _B + _B * length / mean) for length in lengths]

    def rank(self, query: str) -> list[int]:
        """The pieces that share a term with the query, best first."""
        scores = defaultdict[int, float](float)
        for term in sorted(self._postings.keys() & _terms(query)):
            numbers, counts = self._postings[term][::2], self._postings[term][1::2]
            rarity = math.log(1 + (len(self._damping) - len(numbers) + 0.5) / (len(numbers) + 0.5))
            for number, count in zip(numbers, counts, strict=True):
                scores[number] += rarity * count / (count + self._damping[number])
        return sorted(scores, key=lambda number: (-scores[number], number))


def _terms(text: str) -> list[str]:
    if text.isascii():  # The same terms, several times sooner.
        return [word[:5] for word in text.lower().translate(_ASCII_SPACES).split()]
    return _TERM.findall(unicodedata.normalize("NFKC", text).casefold().replace("_", " "))
