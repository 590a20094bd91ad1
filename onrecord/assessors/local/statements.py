"""Reads text for one criterion without any question: a document, or words said in passing.

Thresholds are the classifiers' probabilities. In an interview they lean towards asking: a miss
costs one question, and wrong credit is never revisited.
"""

from bisect import bisect_right
from collections.abc import Sequence

from onrecord.assessors.local import languages
from onrecord.assessors.local.classifiers import NO_QUESTION, Chances, Classifiers
from onrecord.assessors.local.findings import WITHHELD, Finding
from onrecord.assessors.local.hypotheses import alternatives, describes, statement
from onrecord.assessors.local.models import Pair
from onrecord.assessors.local.search import Index, stems
from onrecord.assessors.local.sentences import Item, Sentence, as_text
from onrecord.assessors.local.variants import is_a_variant
from onrecord.policy.requests import Request
from onrecord.rubrics.schema import CallTool, Criterion, State

_MEETS = 0.5
_UNASKED, _UNASKED_BAR = 0.55, 0.75
"""In an interview, what it takes to spare a question, without levels and with them."""
_IN_PASSING, _IN_A_FEW_WORDS = 0.75, 0.95
"""For words that reply to another criterion's question. A terse reply seldom says two things."""
TERSE = 6
_ALARM, _ALARM_IN_A_REPLY, _ALARM_ABROAD = 0.55, 0.65, 0.85
"""For a criterion that escalates. Few emergencies first come up in a reply to some question, and
the model reads one into any trouble that is told in another language."""
_OWN_SHARE = 0.6
"""How much the classifier of alarms counts, beside that of support."""
_OPPOSITE = 0.6
_OPPOSITE_AGAIN = 0.8
"""At a second look, when someone would be rejected for it."""
_LACKS = 0.6
_NEARLY = 0.75
_HIGHER_LEVEL = 0.85
_RESTATED = 5.0
"""The log odds of entailment at which a text all but repeats a condition."""
_STATED = 3.0
"""The log odds of entailment at which a text plainly states what a level describes."""
_PLANNED, _PLAN = 0.75, "This is a plan or a hope."

BRIEF = 320
"""Up to this many characters are also read whole, so that "it" and "that" keep their sense."""
_TRIES, _LONG = 3, 12
"""How many sentences of an item are tested. One of over `_LONG` sentences gets one more."""


class Statements:
    def __init__(
        self, classifiers: Classifiers, request: Request, index: Index, criterion: Criterion
    ) -> None:
        self._classifiers = classifiers
        self._request = request
        self._criterion = criterion
        self._claim = statement(criterion.text)
        self.is_a_detail = classifiers.is_a_detail(criterion)
        self._places = [(each.turn, each.start) for each in index.sentences]
        self._relevance: list[float] = index.relevance(criterion).tolist()

        if_weak = criterion.actions.get(State.WEAK, ("ask",))
        can_ask = request.purpose == "interview" and criterion.required and if_weak[:1] == ("ask",)
        self.is_an_alarm = "escalate" in criterion.actions.get(State.SUFFICIENT, ())
        unasked = _UNASKED_BAR if criterion.levels else _UNASKED
        self._least = _ALARM if self.is_an_alarm else unasked if can_ask else _MEETS
        self.against = _OPPOSITE_AGAIN if request.second_look else _OPPOSITE

    def read(self, sentences: Item) -> Finding | None:
        """What the likeliest sentences show, each read without any question."""
        tries = _TRIES + (len(sentences) > _LONG)
        units: list[Item] = [[each] for each in self.ranked(sentences)[:tries]]
        if len(sentences) > 1 and len(as_text(sentences)) <= BRIEF:
            units.append(sentences)
        read = list(zip(units, self._support(units, self._claim), strict=True))
        if not read:
            return None
        if self.is_an_alarm:
            self._weigh_alarms(read)
        elif not self.is_a_detail:
            # Repeating a criterion's words gives no detail, but it does state a condition.
            pairs = [Pair(as_text(unit), self._claim) for unit, _ in read]
            for (unit, chances), odds in zip(
                read, self._classifiers.models.read(pairs).odds, strict=True
            ):
                chances["meets"] += chances["short"] * (odds > _RESTATED)
                # A reply about one condition is near its neighbours too, and must entail them.
                if odds < 0 and (self._is_in_passing(unit) or self._would_spare_a_tool(unit)):
                    chances["meets"] = 0

        if is_a_variant(self._criterion) and sentences[0].passage.kind == "answer":
            self._weigh_alternatives(read)

        def most(label: str) -> tuple[Item, float]:
            return max(((unit, chances[label]) for unit, chances in read), key=lambda e: e[1])

        unit, meets = most("meets")
        needed = self._needed(unit)
        denial, opposite = most("opposite")
        if self._request.purpose == "screen" and (anchored := self._anchored(read)):
            return anchored
        against = max(self.against, meets, needed if self._is_in_passing(denial) else 0)
        if not self.is_a_detail and opposite > against and self._bears(denial):
            return Finding(State.NEGATIVE, self.ranked(denial), "The text says the opposite.")
        meets = self._at_the_bar(unit, meets)
        if meets > needed and self._only_planned(unit):
            return Finding(State.WEAK, self.ranked(unit), "It is only planned or hoped for.")
        if meets > needed:
            # If one sentence is enough, it is the better quote.
            enough = (each for each, chances in read if chances["meets"] > needed)
            unit = next(enough, unit) if len(unit) > 1 else unit
            return self.met(unit, f"The text says so, with probability {meets:.2f}.")
        # In a reply, "I don't know" is one of the acts, and a stray "no" closes nothing.
        is_a_reply = bool(sentences[0].passage.asked)
        for (sentence, *more), chances in read if self.is_a_detail and not is_a_reply else ():
            if not more and _absent(chances) and self.subject(sentence) == self._criterion.id:
                (does,) = self._classifiers.acts([Pair(sentence.text, self._claim, NO_QUESTION)])
                state, reason = WITHHELD[max(WITHHELD, key=does.__getitem__)]
                return Finding(state, (sentence,), reason)
        unit, chances = max(read, key=lambda each: each[1]["meets"] + each[1]["short"])
        if chances["meets"] + chances["short"] > _NEARLY:
            return Finding(State.WEAK, self.ranked(unit), "It is touched on, short of the bar.")
        return None

    def _anchored(self, read: Sequence[tuple[Item, Chances]]) -> Finding | None:
        """In a screening no question can follow, so a level that the text plainly states decides.

        Only the likeliest sentence is tested, since each level costs a reading of its own.
        """
        (unit, chances), levels = read[0], self._criterion.levels
        anchors = {level: text for level, text in levels.items() if describes(text)}
        if not anchors:
            return None
        odds = self._classifiers.models.read(
            [Pair(as_text(unit), e) for e in anchors.values()]
        ).odds
        stated = [level for level, each in zip(anchors, odds, strict=True) if each > _STATED]
        bar, quote = self._criterion.sufficient_at, self.ranked(unit)
        if not stated or min(stated) < bar <= max(stated):
            return None
        reason = "The text matches the wording of this level."
        if max(stated) >= bar:
            return Finding(State.SUFFICIENT, quote, reason, max(stated))
        if min(levels) in stated and chances["opposite"] > _OPPOSITE:
            return Finding(State.NEGATIVE, quote, reason)
        return Finding(State.WEAK, quote, reason, max(stated))

    def _would_spare_a_tool(self, unit: Item) -> bool:
        """A tool that can look the condition up is better than a guess from other evidence."""
        actions = self._criterion.actions.get(State.NOT_OBSERVED, ())
        is_its_own = unit[0].passage.criterion == self._criterion.id
        return not is_its_own and any(isinstance(each, CallTool) for each in actions)

    def _is_in_passing(self, unit: Item) -> bool:
        passage = unit[0].passage
        return passage.kind == "answer" and passage.criterion not in (None, self._criterion.id)

    def _needed(self, unit: Item) -> float:
        passage = unit[0].passage
        if self.is_an_alarm and languages.written_in(as_text(unit)) not in (None, "en"):
            return _ALARM_ABROAD
        if not self._is_in_passing(unit):
            return self._least
        if self.is_an_alarm:
            return _ALARM_IN_A_REPLY
        is_terse = len(passage.text.split()) <= TERSE and "," not in passage.text
        return _IN_A_FEW_WORDS if is_terse else _IN_PASSING

    def _weigh_alarms(self, read: Sequence[tuple[Item, Chances]]) -> None:
        """A short message is judged whole: "We had a flood. That was in 2019" is no alarm."""
        is_whole = len(read[-1][0]) > 1
        likeliest = read[-1:] if is_whole else sorted(read, key=lambda e: -e[1]["meets"])[:2]
        raised = self._classifiers.alarms([Pair(as_text(e), self._claim) for e, _ in likeliest])
        support = max(chances["meets"] for _, chances in read)
        for _, chances in read:
            chances["meets"] = 0
        for (_, chances), chance in zip(likeliest, raised, strict=True):
            chances["meets"] = _OWN_SHARE * chance + (1 - _OWN_SHARE) * support

    def _weigh_alternatives(self, read: Sequence[tuple[Item, Chances]]) -> None:
        """The model doubts that "I'm a student" meets "is a student or has just graduated"."""
        for claim in filter(describes, alternatives(self._claim)):
            for unit, chances in read:
                if chances["opposite"] < _MEETS:  # "Does not own or rent" is not met by one half.
                    alone = self._support([unit], f"{claim}.")[0]
                    chances["meets"] = max(chances["meets"], alone["meets"])

    def _bears(self, denial: Item) -> bool:
        """A tool that was called about something else has to name this to count against it."""
        passage = denial[0].passage
        if passage.kind != "tool_result" or passage.criterion in (None, self._criterion.id):
            return True
        return len(set(stems(as_text(denial))) & set(stems(self._claim))) > 1

    def _only_planned(self, unit: Item) -> bool:
        """The model takes "we plan to encrypt it" to entail that it is encrypted."""
        if self.is_a_detail or self.is_an_alarm:
            return False
        pairs = [Pair(text, _PLAN) for text in (as_text(unit), self._claim)]
        said, wanted = (
            e["meets"] + e["short"] > _PLANNED for e in self._classifiers.support(pairs)
        )
        return said and not wanted

    def _at_the_bar(self, unit: Item, meets: float) -> float:
        """A criterion names a topic, and the wording of its bar says how much is enough."""
        if meets < _MEETS or not (levels := self._criterion.levels):
            return meets
        bar = levels[min(each for each in levels if each >= self._criterion.sufficient_at)]
        return (meets + self._support([unit], bar)[0]["meets"]) / 2 if describes(bar) else meets

    def met(self, unit: Item, reason: str) -> Finding:
        """The score is the bar, or the last of the levels above it that are each clearly met."""
        levels = self._criterion.levels
        score = self._criterion.sufficient_at if levels else None
        for level in sorted(each for each in levels if each > self._criterion.sufficient_at):
            anchor = levels[level]
            if not describes(anchor) or self._support([unit], anchor)[0]["meets"] < _HIGHER_LEVEL:
                break
            score = level
        return Finding(State.SUFFICIENT, self.ranked(unit), reason, score)

    def subject(self, refusal: Sentence) -> str | None:
        """The criterion that the words are plainly about, or else the one that was asked about."""
        criteria, asked = self._request.criteria, refusal.passage.criterion
        read = self._classifiers.support(
            [Pair(refusal.premise, statement(e.text)) for e in criteria]
        )
        vectors = self._classifiers.models.embed([refusal.text, *(each.text for each in criteria)])
        fits = {
            each.id: chances["lacks"] + closeness + 0.3 * (each.id == asked)
            for each, chances, closeness in zip(
                criteria, read, vectors[1:] @ vectors[0], strict=True
            )
            if each.id == asked or _absent(chances)
        }
        return max(fits, key=fits.__getitem__, default=None)

    def _support(self, units: Sequence[Item], claim: str) -> list[Chances]:
        return self._classifiers.support([Pair(as_text(unit), claim) for unit in units])

    def rank(self, sentence: Sentence) -> float:
        """The relevance of a sentence, or of the one that a clause was cut from."""
        return self._relevance[bisect_right(self._places, (sentence.turn, sentence.start)) - 1]

    def ranked(self, unit: Item) -> tuple[Sentence, ...]:
        return tuple(sorted(unit, key=self.rank, reverse=True))


def _absent(chances: Chances) -> bool:
    """The model reads "that was never measured" partly as a denial."""
    return chances["lacks"] > _LACKS / 2 and chances["lacks"] + chances["opposite"] > _LACKS
