"""Cuts evidence into the sentences that are retrieved, judged and quoted."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from onrecord.policy.requests import Passage
from onrecord.policy.verdicts import Citation

_LONGEST = 600
_LEAD = 200
_WRAPPED = 60
"""A line this long, with no closing mark, may have been broken by the page and not the writer."""

_LINE = re.compile(r"[^\n\r\f\u2028\u2029]+")
_MARKER = re.compile(
    r"\s*(?:[-*+•·▪◦●–>#\ue000-\uf8ff]+|\d{1,2}(?:\.\d{1,2}){2,4}"
    r"|\(?(?:\d{1,2}(?:\.\d{1,2})*|[a-z]|[ivx]{2,4})[.)])\s+"
)
_END = re.compile(r"[.!?][\"”’')]?\s+(?=[\"“‘(]?\w)|[。！？]")
_ABBREVIATION = re.compile(
    r"(?:\b(?:mr|mrs|ms|dr|prof|sr|jr|st|inc|ltd|co|corp|vs|approx|dept|fig|ver)"
    r"|(?<![\w'’])[a-z]|^\W*[\d.]{1,8})$",
    re.IGNORECASE,
)
_BREAKS = [re.compile(each) for each in (r"[;:]\s+|\s(?=\(\w{1,4}\)\s)", r",\s+", r"\s+")]


@dataclass(frozen=True, slots=True)
class Sentence:
    passage: Passage
    turn: int
    """The passage's place in the request. Later is newer."""
    start: int
    """The offset in the item."""
    text: str
    lead: str = ""
    """The words that a list item or a clause continues, such as "The tenant may not:"."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def premise(self) -> str:
        return " ".join(f"{self.lead} {self.text}".split())

    @property
    def citation(self) -> Citation:
        return Citation(evidence=self.passage.evidence, text=self.text, start=self.start)

    def cut(self, start: int, end: int | None = None) -> "Sentence":
        return Sentence(self.passage, self.turn, self.start + start, self.text[start:end])

    def through(self, last: "Sentence") -> "Sentence":
        """All the words from these to the end of a later sentence of the same passage."""
        offset = self.passage.start
        return replace(self, text=self.passage.text[self.start - offset : last.end - offset])


Item = Sequence[Sentence]
"""The sentences of one item of evidence, or some of them."""


def as_text(unit: Item) -> str:
    # Lines often have no closing mark, and would run into each other.
    joined = " ".join(each.text + "." * each.text[-1].isalnum() for each in unit)
    text = unit[0].premise if len(unit) == 1 else joined
    return text.capitalize() if text.isupper() and " " in text else text


def split(passages: Sequence[Passage]) -> list[Sentence]:
    """Leaves out what may not be quoted, such as a mail's headers."""
    return [
        each
        for turn, passage in enumerate(passages)
        for each in _sentences(passage, turn)
        if not any(start < each.end and each.start < end for start, end in passage.context)
    ]


def _sentences(passage: Passage, turn: int) -> Iterator[Sentence]:
    text, introduction, last = passage.text, "", ""
    for begin, finish in _paragraphs(text):
        marker = _MARKER.match(text, begin, finish)
        begin = marker.end() if marker else begin
        continues = text[begin:finish].lstrip()[:1].islower()
        if last.rstrip(" -–").endswith(":"):
            introduction = _shorten(last)
        elif not (marker or continues):
            introduction = ""
        elif marker and continues and not introduction and last[-1:] not in ".!?":
            introduction = _shorten(last)
        for first, stop in _stops(text, begin, finish):
            lead = introduction if first == begin else ""
            for start, end in _clauses(text, first, stop):
                words = text[start:end].strip()
                if any(map(str.isalnum, words)):
                    offset = passage.start + text.index(words, start)
                    yield Sentence(passage, turn, offset, words, lead)
                    last, lead = words, lead or _shorten(words)
        if last.endswith(".") and continues:
            introduction = ""


def _shorten(lead: str) -> str:
    """Its start names the subject, and its end is what the next words continue."""
    if len(lead) <= _LEAD:
        return lead
    half = _LEAD // 2
    return f"{lead[:half].rsplit(' ', 1)[0]} ... {lead[-half:].split(' ', 1)[-1]}"


def _paragraphs(text: str) -> Iterator[tuple[int, int]]:
    """Lines, with those that a page wrapped joined up again."""
    start = end = 0
    runs_on = False
    for line in _LINE.finditer(text):
        words = line[0].strip()
        adjacent = text[end : line.start()] in ("\n", "\r\n")
        if not (runs_on and adjacent and words[:1].islower() and not _MARKER.match(line[0])):
            yield start, end
            start = line.start()
        end = line.end()
        runs_on = len(words) >= _WRAPPED and words[-1] not in ".!?:;"
    yield start, end


def _stops(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for stop in _END.finditer(text, start, end):
        before = text[max(start, stop.start() - 12) : stop.start()]
        numbered = before.lower().endswith("no") and text[stop.end() : stop.end() + 1].isdigit()
        if stop[0][0] != "." or not (numbered or _ABBREVIATION.search(before)):
            yield start, stop.end()
            start = stop.end()
    yield start, end


def _clauses(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """A long sentence in parts, each cut at the strongest break that leaves it a useful length."""
    while end - start > _LONGEST:
        limit = start + _LONGEST
        breaks = (list(each.finditer(text, start + _LEAD, limit)) for each in _BREAKS)
        cut = next((found[-1].end() for found in breaks if found), limit)
        yield start, cut
        start = cut
    yield start, end
