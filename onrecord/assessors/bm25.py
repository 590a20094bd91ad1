"""Ranks pieces of text against a query by BM25, in any script."""

import itertools
import math
import unicodedata
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np
import regex

_K1, _B = 1.2, 0.75
# Five letters stand in for a stemmer in any language. Unspaced scripts count by the character.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[\w--[{_UNSPACED}]]"
_TERM = regex.compile(rf"(?V1)[{_UNSPACED}]|(?<!{_LETTER}){_LETTER}{{1,5}}")
_ASCII_SPACES = {code: " " for code in range(128) if not chr(code).isalnum()}


class Index:
    def __init__(self, pieces: Iterable[str]) -> None:
        self._ids: dict[str, int] = defaultdict(itertools.count().__next__)
        terms, counts, distinct, lengths = array("i"), array("f"), array("i"), array("f")
        for piece in pieces:
            found = Counter(_terms(piece))
            terms.extend(map(self._ids.__getitem__, found))
            counts.extend(found.values())
            distinct.append(len(found))
            lengths.append(found.total())
        self._size = len(lengths)
        damping = _K1 * (1 - _B + _B * np.asarray(lengths) * self._size / max(1, sum(lengths)))

        # One row for each term in each piece, grouped by term.
        order = np.argsort(terms, kind="stable")
        self._starts = np.concatenate([[0], np.cumsum(np.bincount(terms))])
        self._pieces = np.repeat(np.arange(self._size, dtype=np.int32), distinct)[order]
        frequencies = np.asarray(counts)[order]
        self._weights = frequencies / (frequencies + damping[self._pieces])

    def rank(self, query: str) -> "array[int]":
        """The pieces that share a term with the query, best first."""
        scores = np.zeros(self._size)
        for term in sorted({self._ids[each] for each in _terms(query) if each in self._ids}):
            start, end = self._starts[term : term + 2]
            rarity = math.log(1 + (self._size - (end - start) + 0.5) / (end - start + 0.5))
            scores[self._pieces[start:end]] += rarity * self._weights[start:end]
        best = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]
        return array("i", best.astype(np.intc).tobytes())


def _terms(text: str) -> list[str]:
    if text.isascii():  # The same terms, several times sooner.
        return [word[:5] for word in text.lower().translate(_ASCII_SPACES).split()]
    return _TERM.findall(unicodedata.normalize("NFKC", text).casefold().replace("_", " "))
