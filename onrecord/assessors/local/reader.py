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
from onrecord.assessors.local.hypotheses import declare, describes, hypotheses, negate
from onrecord.assessors.local.models import Models
from onrecord.assessors.local.search import Index, stems
from onrecord.assessors.local.sentences import Sentence
from onrecord.assessors.replies import plain_refusal
from onrecord.rubrics.schema import Criterion, State

_ENTAILED = 0.0
_TOLD = 1.0
"""For a criterion about the writer, which the model is readier to grant than a plain fact."""
_UNASKED = 1.0
_UNASKED_BAR = 2.5
"""In an interview, what it takes to spare a question, without levels and with them."""
_NEARLY = -1.0
_RELATED = -4.0
"""Below this, the text is unrelated or says the opposite. The model has one label for both."""
_ON_TOPIC = 0.35
"""The relevance that text needs before it can count against a criterion."""
_SHORT = 320
"""A reply of up to this many characters is read whole, so that "it" and "that" keep their sense."""
_TRIES = 4

Unit = tuple[Sentence, ...]
"""Sentences of one item that are read together."""


class Reader:
    def __init__(
        self,
        models: Models,
        index: Index,
        criterion: Criterion,
        absences: Absences,
        *,
        items: int,
        live: bool,
    ) -> None:
        """At most `items` items of evidence are read. In a `live` case, doubt can be a question."""
        self._models = models
        self._criterion = criterion
        self._absences = absences
        self._claims = hypotheses(criterion)
        self._shape = shapes.expected(self._claims.statement) if self._claims.telling else None
        self._likely = _TOLD if self._claims.telling or self._claims.speaker else _ENTAILED
        if_weak = criterion.actions.get(State.WEAK, ("ask",))
        self._can_ask = live and criterion.required and if_weak[:1] == ("ask",)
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
        if refusal and plain_refusal(item[0].passage.text):  # "No, I don't know" is not a "no".
            return refusal
        found = self._polar_reply(rest) or self._best(rest)
        return refusal if refusal and (not found or found.state is State.WEAK) else found

    def _polar_reply(self, item: list[Sentence]) -> Finding | None:
        """ "Yes" and "no" mean what the question makes them mean."""
        if not item or not self._replies(item) or not (asked := item[0].passage.asked):
            return None
        yes, no = cues.YES.match(item[0].text), cues.NO.match(item[0].text)
        if not (yes or no) or re.search(r"\b(?:but|except|only)\b", item[0].passage.text):
            return None
        own = self._criterion.text in asked
        meaning = self._claims.statement if own else declare(asked)
        if self._claims.telling or meaning is None:
            optional = meaning or re.search(r"\b(?:if|any\w*)\b", asked, re.IGNORECASE)
            if no and optional and not self._best(item):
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
        units = self._units(item)
        for unit in units:
            odds, needed = self._support(unit), self._needed(unit)
            if odds > needed and not self._hedged(unit):
                if len(unit) > 1:  # If one sentence is enough, it is the better quote.
                    alone = (each for each in units[1:] if self._support(each) > needed)
                    unit = next(alone, unit)
                return self._met(unit, f"Entailment {1 / (1 + math.exp(-odds)):.2f}.")
            tried.append((odds, unit))
            if len(unit) > 1 and odds < _RELATED and max(map(self._rank, unit)) < _ON_TOPIC:
                break
        if not tried:
            return None
        for _, unit in sorted(tried, key=lambda each: len(each[1])):
            if self._contradicts(unit):
                return Finding(State.NEGATIVE, self._ranked(unit), "The text says the opposite.")
        odds, unit = max(tried, key=lambda each: each[0])
        if self._answers(tuple(item), odds):
            if self._hedged(tuple(item)):
                return Finding(State.WEAK, self._ranked(tuple(item)), "The reply is unsure.")
            return self._met(tuple(item), "Read with its question, the reply gives it.")
        return self._short_of(unit, odds) if odds > _RELATED else None

    def _needed(self, unit: Unit) -> float:
        about, levels = unit[0].passage.criterion, self._criterion.levels
        if not self._can_ask:
            return self._likely
        if self._claims.naming and not levels and about in (None, self._criterion.id):
            return _ENTAILED  # The model is slow to grant a name or a number.
        return self._likely if self._replies(unit) else _UNASKED_BAR if levels else _UNASKED

    def _units(self, item: list[Sentence]) -> list[Unit]:
        item = [each for each in item if not cues.is_small_talk(each.text)]
        fitting = [each for each in item if not self._shape or self._shape.search(each.text)]
        singles: list[Unit] = [(each,) for each in self._ranked(tuple(fitting or item))]
        if len(item) > 1 and item[0].passage.kind != "document" and len(_text(item)) <= _SHORT:
            return [tuple(item), *singles[:2]]
        return singles[:_TRIES]

    def _support(self, unit: Unit) -> float:
        words, levels = _text(unit), self._criterion.levels
        odds = self._odds(words, self._claims.statement)
        if levels and _RELATED < odds < self._likely + 2:
            anchor = levels[min(each for each in levels if each >= self._criterion.sufficient_at)]
            if describes(anchor):
                odds = max(odds, (odds + self._odds(words, anchor)) / 2)
        if self._shape:
            return odds + 1 if self._shape.search(words) else min(odds - 3, _NEARLY)
        return odds - 3 * shapes.lacks_a_reason(self._claims.statement, words)

    def _answers(self, unit: Unit, alone: float) -> bool:
        """Whether a reply such as "Acme", which entails nothing alone, answers its question."""
        passage, words = unit[0].passage, _text(unit)[:_SHORT]
        if not (passage.asked and self._replies(unit)) or words[-1] == "?":
            return False
        if not self._shape.search(words) if self._shape else cues.absence(passage.text[:_SHORT]):
            return False
        if self._models.entail([(words, "This is small talk.")])[0] > _RELATED:
            return False
        exchange = f"Question: {passage.asked[-_SHORT:]} Answer: {words}"
        tests = [
            self._claims.statement,
            "The answer is relevant to the question.",
            "The answer is off-topic.",
        ]
        met, relevant, astray = self._models.entail([(exchange, each) for each in tests])
        # With the question in the premise, the first test passes almost any reply. It counts
        # only if the reply is also related when read alone, or is clearly to the point.
        if met > 2.3 and alone > _RELATED and len(words.split()) > 4:
            return True
        margin = 0.5 if self._shape else 2.0 if met > -1.5 else 2.5
        return bool(met > -3.5 and relevant - astray > margin)

    def _contradicts(self, unit: Unit) -> bool:
        words = _text(unit)
        if self._claims.telling or self._hedged(unit) or words[-1] == "?":
            return False
        if not self._replies(unit) and max(map(self._rank, unit)) < _ON_TOPIC:
            return False
        shared = set(stems(words)) & set(stems(self._claims.statement))
        # A tool that was called about something else has to name this to count against it.
        if unit[0].passage.kind == "tool_result" and not self._replies(unit) and len(shared) < 2:
            return False
        if (odds := self._odds(words, self._claims.statement)) > _RELATED:
            return False
        against = self._odds(words, self._claims.opposite)
        if against > _ENTAILED:
            return True
        # The model balks at small gaps, as from "keys" to "encryption keys", in both directions.
        return bool(shared and cues.NEGATION.search(words)) and odds < -6.5 and against - odds > 3.5

    def _met(self, unit: Unit, reason: str) -> Finding:
        score = None
        if self._criterion.levels:
            bar = self._criterion.sufficient_at
            score = self._level(unit, range(bar + 1, max(self._criterion.levels) + 1), bar)
        return Finding(State.SUFFICIENT, self._ranked(unit), reason, score)

    def _short_of(self, unit: Unit, odds: float) -> Finding | None:
        near, score = odds > self._likely + _NEARLY, None
        if self._criterion.levels and (odds > _RELATED + 1.5 or self._replies(unit)):
            below = range(min(self._criterion.levels), self._criterion.sufficient_at)
            score = self._level(unit, below, None)
        if not near and score is None:
            return None
        return Finding(State.WEAK, self._ranked(unit), "It is touched on, short of the bar.", score)

    def _level(self, unit: Unit, among: range, default: int | None) -> int | None:
        """The highest of these levels whose anchor the text clearly entails."""
        anchors = sorted(self._criterion.levels.items(), reverse=True)
        for level, anchor in anchors:
            if level in among and describes(anchor) and self._odds(_text(unit), anchor) > 2:
                return level
        return default

    def _amend(self, earlier: Finding, item: list[Sentence]) -> Finding | None:
        """A correction is about what was said, so it need not mention the criterion at all."""
        passage = item[0].passage
        if passage.kind == "document" or earlier.state is not State.SUFFICIENT:
            return None
        if not cues.CORRECTION.search(passage.text):
            return None
        quoted = earlier.sentences[0]
        for sentence in item[:_TRIES]:
            both, words = (sentence, quoted), sentence.text
            if set(re.findall(r"\d+", quoted.text)) & set(re.findall(r"\d+", words)):
                return replace(earlier, sentences=both, reason="A figure was corrected.")
            if not cues.absence(words) and self._takes_back(sentence, quoted):
                return Finding(State.WEAK, both, "It was taken back.", conflict=True)
        return None

    def _takes_back(self, sentence: Sentence, quoted: Sentence) -> bool:
        words, entail = sentence.text, self._models.entail
        if len(set(stems(words)) & set(stems(quoted.text))) > 1:
            denies = cues.NEGATION.search(words) and self._rank(sentence) > _ON_TOPIC / 2
            return bool(denies or entail([(words, negate(quoted.text))])[0] > _NEARLY)
        denials = [each for each in map(cues.affirm, cues.CLAUSE_BREAK.split(words)) if each]
        return any(
            self._odds(each, self._claims.statement) > _RELATED
            and entail([(quoted.premise, each)])[0] > _NEARLY
            for each in denials[:2]
        )

    def _replies(self, unit: Sequence[Sentence]) -> bool:
        return unit[0].passage.criterion == self._criterion.id

    def _hedged(self, unit: Unit) -> bool:
        return not self._claims.telling and bool(cues.HEDGE.search(self._ranked(unit)[0].text))

    def _ranked(self, unit: Unit) -> Unit:
        return tuple(sorted(unit, key=self._rank, reverse=True))

    def _odds(self, words: str, hypothesis: str) -> float:
        return float(self._models.entail([(self._claims.frame(words), hypothesis)])[0])


def _text(unit: Sequence[Sentence]) -> str:
    # Lines often have no closing mark, and would run into each other.
    joined = " ".join(each.text + "." * each.text[-1].isalnum() for each in unit)
    text = unit[0].premise if len(unit) == 1 else joined
    return text.capitalize() if text.isupper() and " " in text else text
