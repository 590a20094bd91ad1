"""Reads the evidence for one criterion with no calibration, one item at a time.

Thresholds are log odds of entailment. They lean towards asking: a miss costs one question, and
wrong credit is never revisited.
"""

import math
import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from onrecord.assessors.local import cues, shapes
from onrecord.assessors.local.absences import Absences
from onrecord.assessors.local.findings import Finding, weigh
from onrecord.assessors.local.hypotheses import declare, hypotheses, negate
from onrecord.assessors.local.models import Models
from onrecord.assessors.local.search import Index
from onrecord.assessors.local.sentences import Sentence
from onrecord.rubrics.schema import Criterion, State

_ENTAILED = 0.5
_NEARLY = -1.0
_RELATED = -4.0
"""Below this, the text is unrelated or says the opposite. The model has one label for both."""
_ON_TOPIC = 0.35
"""The relevance that text needs before it can count against a criterion."""
_SHORT = 320
"""An item of up to this many characters is read whole, so that "it" and "that" keep their sense."""
_TRIES = 4

Unit = tuple[Sentence, ...]
"""Sentences of one item that are read together."""


class Reader:
    def __init__(
        self, models: Models, index: Index, criterion: Criterion, absences: Absences, items: int
    ) -> None:
        """At most `items` items of evidence are read."""
        self._models = models
        self._criterion = criterion
        self._absences = absences
        self._claims = hypotheses(criterion)
        self._shape = shapes.expected(self._claims.statement) if self._claims.telling else None
        self._places = [(each.turn, each.start) for each in index.sentences]
        self._relevance: list[float] = index.relevance(criterion).tolist()
        turns = [list(each) for _, each in groupby(index.sentences, lambda each: each.turn)]
        turns.sort(key=self._priority, reverse=True)
        self._items = sorted(turns[:items], key=lambda item: item[0].turn)

    def read(self) -> Finding | None:
        return self._read(self._items, None)

    def follow(self, learned: Finding | None) -> Finding | None:
        """Adds to a calibrated finding what examples do not teach: replies and corrections."""
        since = learned.sentences[0].turn if learned else 0
        later = [
            item
            for item in self._items
            if item[0].turn >= since
            and item[0].passage.kind != "document"
            and (self._replies(item) or cues.CORRECTION.search(item[0].passage.text))
        ]
        if learned and later and later[0][0].turn == since:
            refusal, _ = self._absences.separate(self._criterion, later.pop(0))
            quoted = learned.sentences[0]
            if refusal and 0 <= refusal.sentences[0].start - quoted.start < len(quoted.text):
                learned = refusal
        return self._read(later, learned)

    def _read(self, items: list[list[Sentence]], standing: Finding | None) -> Finding | None:
        for item in items:
            found = self._read_item(item)
            if standing and (not found or found.state is State.WEAK):
                found = self._amend(standing, item) or found
            if found:
                standing = weigh(self._criterion, standing, found) if standing else found
        return standing

    def _priority(self, item: list[Sentence]) -> tuple[bool, float]:
        passage = item[0].passage
        fresh = 0.2 if passage.kind == "answer" else 0
        return passage.criterion == self._criterion.id, fresh + max(map(self._rank, item))

    def _rank(self, sentence: Sentence) -> float:
        """The relevance of a sentence, or of the one that a clause was cut from."""
        return self._relevance[bisect_right(self._places, (sentence.turn, sentence.start)) - 1]

    def _read_item(self, item: list[Sentence]) -> Finding | None:
        refusal, rest = self._absences.separate(self._criterion, item)
        found = self._polar_reply(rest) or self._best(rest)
        return refusal if refusal and (not found or found.state is State.WEAK) else found

    def _polar_reply(self, item: list[Sentence]) -> Finding | None:
        """ "Yes" and "no" mean what the question makes them mean."""
        if not item or not self._replies(item) or not (asked := item[0].passage.asked):
            return None
        yes, no = cues.YES.match(item[0].text), cues.NO.match(item[0].text)
        bare = len(item) == 1 and (reply := yes or no) and reply.end() >= len(item[0].text)
        if not (yes or no) or re.search(r"\b(?:but|except|only)\b", item[0].passage.text):
            return None
        own = self._criterion.text in asked
        meaning = self._claims.statement if own else declare(asked)
        if self._claims.telling or meaning is None:
            if no and bare and (meaning or re.search(r"\b(?:if|any\w*)\b", asked, re.IGNORECASE)):
                state = State.UNAVAILABLE if self._claims.telling else State.NEGATIVE
                return Finding(state, (item[0],), "The reply is that there is none.")
            return None
        # "Is anything broken?" may be asked of "Nothing is broken", so "yes" can go either way.
        sides = [self._odds(each, self._claims.statement) for each in (meaning, negate(meaning))]
        if not own and abs(sides[0] - sides[1]) < 1:
            return None
        if bool(yes) != (own or sides[0] > sides[1]):
            return Finding(State.NEGATIVE, (item[0],), "The reply denies it.")
        if self._criterion.levels:
            return self._best(item) or Finding(State.WEAK, (item[0],), "Affirmed without detail.")
        return Finding(State.SUFFICIENT, (item[0],), "The reply affirms it.")

    def _best(self, item: list[Sentence]) -> Finding | None:
        """The first unit that settles the criterion, or else the one that comes closest."""
        tried: list[tuple[float, Unit]] = []
        for unit in self._units(item):
            odds = self._support(unit)
            if odds > _ENTAILED and not self._hedged(unit):
                return self._graded(unit, odds)
            tried.append((odds, unit))
            if len(unit) > 1 and odds < _RELATED and max(map(self._rank, unit)) < _ON_TOPIC:
                break
        for _, unit in sorted(tried, key=lambda each: len(each[1])):
            if self._contradicts(unit):
                return Finding(State.NEGATIVE, self._ranked(unit), "The text says the opposite.")
        if item and (odds := self._as_reply(tuple(item))) > _ENTAILED:
            return self._graded(tuple(item), odds)
        return self._graded(*max(tried, key=lambda each: each[0])[::-1]) if tried else None

    def _units(self, item: list[Sentence]) -> list[Unit]:
        item = [each for each in item if not cues.is_small_talk(each.text)]
        fitting = [each for each in item if not self._shape or self._shape.search(each.text)]
        singles = [(each,) for each in sorted(fitting or item, key=self._rank, reverse=True)]
        if len(item) > 1 and len(_text(item)) <= _SHORT:
            return [tuple(item), *singles[:2]]
        return singles[:_TRIES]

    def _support(self, unit: Unit) -> float:
        odds = self._odds(_text(unit), self._claims.statement)
        if self._criterion.levels and odds > _RELATED:
            bar = min(
                each for each in self._criterion.levels if each >= self._criterion.sufficient_at
            )
            if _describes(anchor := self._criterion.levels[bar]):
                odds = max(odds, (odds + self._odds(_text(unit), anchor)) / 2)
        if self._shape:
            return odds + 1 if self._shape.search(_text(unit)) else min(odds - 3, _NEARLY)
        return odds

    def _as_reply(self, unit: Unit) -> float:
        """How well a reply such as "Acme" answers its question. Alone, it entails nothing."""
        asked, words = unit[0].passage.asked, _text(unit)[:_SHORT]
        if not (asked and self._replies(unit)) or cues.is_small_talk(words) or words[-1] == "?":
            return -math.inf
        if self._shape and not self._shape.search(words):
            return -math.inf
        exchange = f"Question: {asked[-_SHORT:]} Answer: {words}"
        tests = [
            self._claims.statement,
            "The answer is relevant to the question.",
            "The answer is off-topic.",
        ]
        met, relevant, astray = self._models.entail([(exchange, each) for each in tests])
        # With the question in the premise, the first test passes almost any reply.
        return float(min(met + 2, relevant - astray - (0 if self._shape else 1.5)))

    def _contradicts(self, unit: Unit) -> bool:
        words = _text(unit)
        if self._claims.telling or self._hedged(unit) or words[-1] == "?":
            return False
        if not self._replies(unit) and max(map(self._rank, unit)) < _ON_TOPIC:
            return False
        if (odds := self._odds(words, self._claims.statement)) > _RELATED:
            return False
        against = self._odds(words, self._claims.opposite)
        if against > _ENTAILED:
            return True
        # The model balks at small gaps, as from "keys" to "encryption keys", in both directions.
        return bool(cues.NEGATION.search(words)) and odds < -7 and against - odds > 3.5

    def _graded(self, unit: Unit, odds: float) -> Finding | None:
        if odds < _RELATED:
            return None
        met = odds > _ENTAILED and not self._hedged(unit)
        reason = f"Entailment {1 / (1 + math.exp(-odds)):.2f}."
        if not self._criterion.levels:
            state = State.SUFFICIENT if met else State.WEAK
            return Finding(state, self._ranked(unit), reason) if odds > _NEARLY else None
        bar = self._criterion.sufficient_at
        fits = {
            level: self._odds(_text(unit), anchor)
            for level, anchor in self._criterion.levels.items()
            if (level > bar if met else level < bar) and _describes(anchor)
        }
        reached = [level for level, fit in fits.items() if fit > 2]
        if met:
            return Finding(State.SUFFICIENT, self._ranked(unit), reason, max(reached, default=bar))
        if not reached and odds < _NEARLY:
            return None
        return Finding(State.WEAK, self._ranked(unit), reason, max(reached, default=bar - 1))

    def _amend(self, earlier: Finding, item: list[Sentence]) -> Finding | None:
        """A correction is about what was said, so it need not mention the criterion at all."""
        passage, said = item[0].passage, _text(earlier.sentences)[:_SHORT]
        if passage.kind == "document" or earlier.state is not State.SUFFICIENT:
            return None
        if not cues.CORRECTION.search(passage.text):
            return None
        for sentence in item[:_TRIES]:
            both = (sentence, earlier.sentences[0])
            if set(re.findall(r"\d+", said)) & set(re.findall(r"\d+", sentence.text)):
                return replace(earlier, sentences=both, reason="A figure was corrected.")
            for clause in cues.CLAUSE_BREAK.split(sentence.text)[:_TRIES]:
                if (denied := cues.affirm(clause)) and self._models.entail([(said, denied)])[0] > 0:
                    return Finding(State.WEAK, both, "It was taken back.", conflict=True)
        return None

    def _replies(self, unit: Sequence[Sentence]) -> bool:
        return unit[0].passage.criterion == self._criterion.id

    def _hedged(self, unit: Unit) -> bool:
        return not self._claims.telling and bool(cues.HEDGE.search(self._ranked(unit)[0].text))

    def _ranked(self, unit: Unit) -> Unit:
        return tuple(sorted(unit, key=self._rank, reverse=True))

    def _odds(self, words: str, hypothesis: str) -> float:
        return float(self._models.entail([(self._claims.frame(words), hypothesis)])[0])


def _text(unit: Sequence[Sentence]) -> str:
    if len(unit) == 1:
        return unit[0].premise
    # Lines often have no closing mark, and would run into each other.
    return " ".join(each.text + "." * each.text[-1].isalnum() for each in unit)


def _describes(anchor: str) -> bool:
    """Whether an anchor says anything that text could entail. "Strongly agree" does not."""
    return len(anchor.split()) > 2
