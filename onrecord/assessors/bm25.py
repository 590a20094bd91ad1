"""Ranks pieces of text against a query by BM25, in any script."""

import itertools
import logging
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import regex

# Five letters stand in for a stemmer in any language. Unspaced scripts count by the character.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[\w--[{_UNSPACED}]]"
_TERM = regex.compile(rf"(?V1)[{_UNSPACED}]|(?<!{_LETTER}){_LETTER}{{1,5}}")
_ASCII_SPACES = {code: " " for code in range(128) if not chr(code).isalnum()}


class Index:
    def __init__(self, pieces: Iterable[str]) -> None:
        import bm25s  # It is slow to import, and only long evidence needs it.

        logging.getLogger("bm25s").setLevel(logging.WARNING)  # It sets itself to DEBUG.
        # Numbers take a third of the memory that a string for each occurrence would.
        ids = defaultdict[str, int](itertools.count().__next__)
        numbered = [[ids[term] for term in _terms(piece)] for piece in pieces]
        self._ids, self._ranker = dict(ids), bm25s.BM25(k1=1.2, b=0.75)
        if ids:
            self._ranker.index((numbered, dict(ids)), show_progress=False)

    def rank(self, query: str) -> list[int]:
        """The pieces that share a term with the query, best first."""
        if not (terms := sorted({self._ids[each] for each in _terms(query) if each in self._ids})):
            return []
        scores = self._ranker.get_scores(terms)
        return list(map(int, np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]))


def _terms(text: str) -> list[str]:
    if text.isascii():  # The same terms, several times sooner.
        return [word[:5] for word in text.lower().translate(_ASCII_SPACES).split()]
    return _TERM.findall(unicodedata.normalize("NFKC", text).casefold().replace("_", " "))
