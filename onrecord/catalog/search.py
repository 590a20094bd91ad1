"""Finds cases by part of a name, an address or a key.

The catalog holds a keyed digest of each run of three characters. Those narrow the search, and the
decrypted summary then says whether a case really matches.
"""

import re
import unicodedata
from collections.abc import Iterable

from anyascii import anyascii
from sqlalchemy import ColumnElement, Connection, bindparam, false, func, select

from onrecord.cases.summary import Summary
from onrecord.catalog.concealing import Concealer
from onrecord.catalog.tables import grams

MAX_TEXT = 300
"""Characters of a subject, a name or an address that can be searched."""
_GRAM = 3
_MOST_GRAMS = 16
_FEW = 1000
_WORD = re.compile(r"[a-z0-9]+")

_OF_GRAM = select(grams.c.case_id).where(grams.c.gram == bindparam("gram"))
_COUNT = select(func.count()).select_from(_OF_GRAM.limit(bindparam("most")).subquery())


def fold(text: str) -> str:
    """In plain lower-case ASCII, so that "Søren O'Néill" is "soren oneill"."""
    plain = anyascii(unicodedata.normalize("NFKC", text).casefold()).lower()
    return " ".join(re.sub("['`]", "", plain).split())


def searchable(summary: Summary) -> str:
    found = (summary.subject, summary.name, summary.email)
    return fold(" ".join(each[:MAX_TEXT] for each in found if each))


def marks_of(concealer: Concealer, text: str) -> set[int]:
    starts = (word[:length] for word in _WORD.findall(text) for length in range(1, _GRAM))
    return _marks(concealer, {*starts, *(gram for word in text.split() for gram in _grams(word))})


class Search:
    """Every word must be found. One of fewer than three characters must begin a word."""

    def __init__(self, concealer: Concealer, query: str) -> None:
        # The "@" of "@a" begins no word, and nor does the "." of an initial.
        words = (w if len(w) >= _GRAM else "".join(_WORD.findall(w)) for w in fold(query).split())
        self._words = [word for word in words if word]
        wanted = {gram for word in self._words for gram in _grams(word) or [word]}
        self._marks = sorted(_marks(concealer, wanted))[:_MOST_GRAMS]

    def matches(self, summary: Summary) -> bool:
        text = searchable(summary)
        return all(
            word in text if len(word) >= _GRAM else re.search(f"(?<![a-z0-9]){word}", text)
            for word in self._words
        )

    def narrowing(self, connection: Connection, case: ColumnElement[str]) -> ColumnElement[bool]:
        """True of every case that matches, and of few others."""
        if not self._marks:
            return false()
        count, rarest = _FEW, self._marks[0]
        for mark in self._marks:
            found = connection.execute(_COUNT, {"gram": mark, "most": count}).scalar_one()
            if found < count:
                count, rarest = found, mark
        if count == _FEW:  # So common that a page soon fills, whatever its order.
            return self._has_all(case)
        likely = _OF_GRAM.where(self._has_all(grams.c.case_id))
        return case.in_(connection.scalars(likely, {"gram": rarest}).all())

    def _has_all(self, case: ColumnElement[str]) -> ColumnElement[bool]:
        own = grams.alias().c
        held = select(func.count()).where(own.case_id == case, own.gram.in_(self._marks))
        return held.scalar_subquery() == len(self._marks)


def _grams(word: str) -> list[str]:
    return [word[start : start + _GRAM] for start in range(len(word) - _GRAM + 1)]


def _marks(concealer: Concealer, texts: Iterable[str]) -> set[int]:
    return {concealer.mark("gram", text, size=4) for text in texts}
