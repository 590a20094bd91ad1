"""Reads the evidence for one criterion with no calibration, one item at a time.

Thresholds are the classifiers' probabilities. In an interview they lean towards asking: a miss
costs one question, and wrong credit is never revisited.
"""

import re
from bisect import bisect_right
from collections.abc import Collection, Sequence
from dataclasses import replace

from onrecord.assessors.local.classifiers import (
    NO_CRITERION,
    NO_QUESTION,
    Chances,
    Classifiers,
    likeliest,
)
from onrecord.assessors.local.findings import Finding, weigh
from onrecord.assessors.local.hypotheses import declare, describes, statement
from onrecord.assessors.local.messages import ADDITIONS, STATEMENTS, WITHHOLDING, Messages, Part
from onrecord.assessors.local.models import Pair
from onrecord.assessors.local.search import Index, stems
from onrecord.assessors.local.sentences import Sentence
from onrecord.policy.requests import Request
from onrecord.rubrics.schema import Criterion, State

_MEETS = 0.5
_UNASKED, _UNASKED_BAR = 0.55, 0.75
"""In an interview, what it takes to spare a question, without levels and with them."""
_IN_PASSING = 0.7
"""For words that reply to another criterion's question."""
_ALARM = 0.55
"""For a criterion that escalates."""
_OPPOSITE = 0.6
_OPPOSITE_AGAIN = 0.8
"""At a second look, when someone would be rejected for it."""
_LACKS = 0.6
_NEARLY = 0.75
_TAKEN_BACK = 0.5
_HIGHER_LEVEL = 0.85
_PENDING = 0.25
_DOUBTED = 0.4
_RESTATED = 5.0
"""The log odds of entailment at which a text all but repeats a condition."""
_STATED = 3.0
"""The log odds of entailment at which a text plainly states what a level describes."""
_PLANNED, _PLAN = 0.75, "This is a plan or a hope."
_ANSWERS = 0.4
_ANSWERS_AS_WELL = 0.7
"""In a message that also does something else, where a statement is often only an excuse."""

_BRIEF = 320
"""Up to this many characters are also read whole, so that "it" and "that" keep their sense."""
_TRIES, _LONG = 3, 12
"""How many sentences of an item are tested. One of over `_LONG` sentences gets one more."""
_READINGS = 400
"""Items of evidence times criteria. With the limit on sentences, this bounds a call's time."""
_EITHER_WAY = re.compile(r"\b(?:whether|if)\b", re.IGNORECASE)
_OPTIONAL = re.compile(r"\bany(?:one|body|thing)?\b", re.IGNORECASE)
_WITHHELD = {
    "unknown": (State.UNAVAILABLE, "The source says that this does not exist or is not known."),
    "declines": (State.DECLINED, "The respondent chose not to say."),
}

Item = Sequence[Sentence]
"""The sentences of one item of evidence, or some of them."""


class Reader:
    def __init__(
        self,
        classifiers: Classifiers,
        request: Request,
        index: Index,
        messages: Messages,
        criterion: Criterion,
    ) -> None:
        self._classifiers = classifiers
        self._request = request
        self._index = index
        self._messages = messages
        self._criterion = criterion
        self._claim = statement(criterion.text)
        self._detail = classifiers.kind(criterion.text) == "detail"
        self._places = [(each.turn, each.start) for each in index.sentences]
        self._relevance: list[float] = index.relevance(criterion).tolist()

        if_weak = criterion.actions.get(State.WEAK, ("ask",))
        can_ask = request.purpose == "interview" and criterion.required and if_weak[:1] == ("ask",)
        self._alarm = "escalate" in criterion.actions.get(State.SUFFICIENT, ())
        unasked = _UNASKED_BAR if criterion.levels else _UNASKED
        self._least = _ALARM if self._alarm else unasked if can_ask else _MEETS
        self._against = _OPPOSITE_AGAIN if request.second_look else _OPPOSITE

    def read(self, items: Sequence[Item], standing: Finding | None = None) -> Finding | None:
        most = max(3, min(40, _READINGS // len(self._request.criteria)))
        chosen = sorted(items, key=self._priority, reverse=True)[:most]
        for item in sorted(chosen, key=lambda item: item[0].turn):
            found, corrections = self._read_item(item), self._corrections(item)
            if standing and corrections and (not found or found.state is State.WEAK):
                found = self._amend(standing, corrections[0]) or found
            if found and standing:
                found = weigh(self._criterion, standing, found, corrects=bool(corrections))
            standing = found or standing
        return standing

    def touched_by(self, evidence: Collection[str]) -> bool:
        """Whether these items could change a verdict that took in all the others."""
        return any(
            self._corrections(item) or self._read_item(item)
            for item in self._index.items
            if item[0].passage.evidence in evidence
        )

    def follow(self, learned: Finding | None) -> Finding | None:
        """Adds to a calibrated finding what examples do not teach: replies and corrections."""
        later = self._index.items
        if learned:
            quoted = learned.sentences[0]
            own = next(item for item in later if item[0].turn == quoted.turn)
            if any(quoted.start <= each.start < quoted.end for each in self._offered(own)):
                later = [item for item in later if item[0].turn > quoted.turn]
            else:
                learned = None
        later = [item for item in later if self._replies(item) or self._corrections(item)]
        return self.read(later, learned)

    def _read_item(self, item: Item) -> Finding | None:
        found = self._reply(item) if self._replies(item) else self._best(self._offered(item))
        if found and found.state is not State.WEAK:
            return found
        return self._withheld(self._parts(item)) or found

    def _parts(self, item: Item) -> list[Part]:
        return self._messages.parts(item) if item[0].passage.kind == "answer" else []

    def _offered(self, item: Item) -> Item:
        """What may earn credit. A question back, an excuse or a complaint does not."""
        opens = item[0].turn == 0 and not item[0].passage.criterion
        # "Get me a person" answers nothing, and may be just what a signal is waiting for.
        if opens or self._alarm or not self._criterion.scored or not (parts := self._parts(item)):
            return item
        # A bare "no" means something only to the question that it follows.
        acts = STATEMENTS if self._replies(item) else {"answers", "tells"}
        doubted = () if self._replies(item) else [e for e in parts if e.confidence < _DOUBTED]
        return [e.sentence for e in parts if e.act in {*acts, "corrects"} or e in doubted]

    def _corrections(self, item: Item) -> Item:
        return [part.sentence for part in self._parts(item) if part.act == "corrects"]

    def _replies(self, item: Item) -> bool:
        passage = item[0].passage
        return passage.kind == "answer" and passage.criterion == self._criterion.id

    def _reply(self, item: Item) -> Finding | None:
        """First whether it is an answer at all, and then whether the answer meets the bar."""
        parts, offered = self._parts(item), self._offered(item)
        stated = [part for part in parts if part.states]
        busy = any(not part.states and part.act not in ADDITIONS for part in parts)
        needed = _ANSWERS_AS_WELL if busy else _ANSWERS
        answers = [each.sentence for each in stated if each.chances.get("answers", 0) > needed]
        polar = next((part for part in stated if part.act in ("yes", "no")), None)
        if not answers and any(part.act in WITHHOLDING for part in parts):
            # "No, I don't know" is not a "no".
            return self._best([part.sentence for part in stated if part.act == "tells"])
        found = self._best(offered)
        if found and found.state is State.SUFFICIENT and (self._detail or not polar):
            return found
        if answers and self._detail:
            return self._met(answers, "It answers the question.")
        if polar and (self._detail or not answers):
            return self._to_a_detail(polar) if self._detail else self._to_a_condition(polar)
        if not self._detail and any(part.act != "vague" for part in stated):
            return self._answer_to_a_condition(offered, sure=bool(answers)) or found
        vague = tuple(part.sentence for part in stated if part.act == "vague")
        return found or (Finding(State.WEAK, vague, "The reply is vague.") if vague else None)

    def _to_a_detail(self, reply: Part) -> Finding:
        """A "no" answers "Any allergies?" in full, and "Do you have the number?" not at all."""
        quote, text = (reply.sentence,), self._criterion.text
        optional = _OPTIONAL.search(f"{text} {reply.sentence.passage.asked}")
        if _EITHER_WAY.search(text) or (optional and reply.act == "no"):
            return self._met(quote, "It answers the question.")
        if reply.act == "no":
            return Finding(State.UNAVAILABLE, quote, "The reply is that there is none.")
        return Finding(State.WEAK, quote, "Affirmed without detail.")

    def _to_a_condition(self, reply: Part) -> Finding:
        """A "yes" can go either way: "Is anything broken?" may stand for "Nothing is broken"."""
        quote, asked = (reply.sentence,), reply.sentence.passage.asked or self._criterion.text
        turned = False
        if self._criterion.text not in asked:
            yes, no = self._classifiers.support(
                [Pair(word, self._claim, asked) for word in ("Yes.", "No.")]
            )
            turned = no["meets"] - no["opposite"] > yes["meets"] - yes["opposite"]
        if (reply.act == "yes") == turned:
            return Finding(State.NEGATIVE, quote, "The reply denies it.")
        if self._criterion.levels or not (self._criterion.text in asked or _is_closed(asked)):
            return Finding(State.WEAK, quote, "Affirmed without detail.")
        return Finding(State.SUFFICIENT, quote, "The reply affirms it.")

    def _answer_to_a_condition(self, answer: Item, *, sure: bool) -> Finding | None:
        pair = Pair(_text(answer)[:_BRIEF], self._claim, answer[0].passage.asked)
        (chances,) = self._classifiers.support([pair])
        # If it is surely an answer, little is left to decide but which way it goes.
        lenience = 0.4 if sure else 1
        if chances["opposite"] > max(chances["meets"], self._against * lenience):
            return Finding(State.NEGATIVE, tuple(answer), "The reply denies it.")
        if chances["meets"] > max(chances["short"], _UNASKED * lenience, 2 * chances["opposite"]):
            return self._met(answer, "Read with its question, the reply gives it.")
        return Finding(State.WEAK, tuple(answer), "The reply does not settle it.") if sure else None

    def _withheld(self, parts: Sequence[Part]) -> Finding | None:
        """These states close a question for good, so any sign of a later answer holds them off."""
        pending = ("defers", "asks_meaning", "asks_why")
        if any(part.chances.get(act, 0) > _PENDING for part in parts for act in pending):
            return None
        for part in parts:
            if part.act in WITHHOLDING and self._subject(part.sentence) == self._criterion.id:
                state, reason = _WITHHELD[part.act]
                return Finding(state, (part.sentence,), reason)
        return None

    def _subject(self, refusal: Sentence) -> str | None:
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

    def _best(self, sentences: Item) -> Finding | None:
        """What the likeliest sentences show, each read without any question."""
        tries = _TRIES + (len(sentences) > _LONG)
        units: list[Item] = [[each] for each in self._ranked(sentences)[:tries]]
        if len(sentences) > 1 and len(_text(sentences)) <= _BRIEF:
            units.append(sentences)
        read = list(zip(units, self._support(units, self._claim), strict=True))
        if self._alarm:
            read = [e for e in read if e[1]["meets"] < self._least or not self._chats(e[0])]
        if not read:
            return None
        if not self._detail:
            # Repeating a criterion's words gives no detail, but it does state a condition.
            pairs = [Pair(_text(unit), self._claim) for unit, _ in read]
            for (_, chances), odds in zip(
                read, self._classifiers.models.read(pairs).odds, strict=True
            ):
                chances["meets"] += chances["short"] * (odds > _RESTATED)

        def most(label: str) -> tuple[Item, float]:
            return max(((unit, chances[label]) for unit, chances in read), key=lambda e: e[1])

        unit, meets = most("meets")
        needed = self._needed(unit)
        denial, opposite = most("opposite")
        if self._request.purpose == "screen" and (anchored := self._anchored(read)):
            return anchored
        if not self._detail and opposite > max(self._against, meets) and self._bears(denial):
            return Finding(State.NEGATIVE, self._ranked(denial), "The text says the opposite.")
        meets = self._at_the_bar(unit, meets)
        if meets > needed and self._only_planned(unit):
            return Finding(State.WEAK, self._ranked(unit), "It is only planned or hoped for.")
        if meets > needed:
            # If one sentence is enough, it is the better quote.
            enough = (each for each, chances in read if chances["meets"] > needed)
            unit = next(enough, unit) if len(unit) > 1 else unit
            return self._met(unit, f"The text says so, with probability {meets:.2f}.")
        for (sentence, *more), chances in read if self._detail else ():
            if not more and _absent(chances) and self._subject(sentence) == self._criterion.id:
                (does,) = self._classifiers.acts([Pair(sentence.text, self._claim, NO_QUESTION)])
                state, reason = _WITHHELD[max(_WITHHELD, key=does.__getitem__)]
                return Finding(state, (sentence,), reason)
        unit, chances = max(read, key=lambda each: each[1]["meets"] + each[1]["short"])
        if chances["meets"] + chances["short"] > _NEARLY:
            return Finding(State.WEAK, self._ranked(unit), "It is touched on, short of the bar.")
        return None

    def _anchored(self, read: Sequence[tuple[Item, Chances]]) -> Finding | None:
        """In a screening no question can follow, so a level that the text plainly states decides.

        Only the likeliest sentence is tested, since each level costs a reading of its own.
        """
        (unit, chances), levels = read[0], self._criterion.levels
        anchors = {level: text for level, text in levels.items() if describes(text)}
        if not anchors:
            return None
        odds = self._classifiers.models.read([Pair(_text(unit), e) for e in anchors.values()]).odds
        stated = [level for level, each in zip(anchors, odds, strict=True) if each > _STATED]
        bar, quote = self._criterion.sufficient_at, self._ranked(unit)
        if not stated or min(stated) < bar <= max(stated):
            return None
        reason = "The text matches the wording of this level."
        if max(stated) >= bar:
            return Finding(State.SUFFICIENT, quote, reason, max(stated))
        if min(levels) in stated and chances["opposite"] > _OPPOSITE:
            return Finding(State.NEGATIVE, quote, reason)
        return Finding(State.WEAK, quote, reason, max(stated))

    def _needed(self, unit: Item) -> float:
        passage = unit[0].passage
        in_passing = passage.kind == "answer" and passage.criterion and not self._replies(unit)
        return max(self._least, _IN_PASSING) if in_passing else self._least

    def _chats(self, unit: Item) -> bool:
        """A greeting says so little that the model can read anything into it."""
        (does,) = self._classifiers.acts([Pair(_text(unit), NO_CRITERION, NO_QUESTION)])
        return likeliest(does) == "chats"

    def _bears(self, denial: Item) -> bool:
        """A tool that was called about something else has to name this to count against it."""
        passage = denial[0].passage
        if passage.kind != "tool_result" or passage.criterion in (None, self._criterion.id):
            return True
        return len(set(stems(_text(denial))) & set(stems(self._claim))) > 1

    def _only_planned(self, unit: Item) -> bool:
        """The model takes "we plan to encrypt it" to entail that it is encrypted."""
        if self._detail or self._alarm:
            return False
        pairs = [Pair(text, _PLAN) for text in (_text(unit), self._claim)]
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

    def _met(self, unit: Item, reason: str) -> Finding:
        """The score is the bar, or the last of the levels above it that are each clearly met."""
        levels = self._criterion.levels
        score = self._criterion.sufficient_at if levels else None
        for level in sorted(each for each in levels if each > self._criterion.sufficient_at):
            anchor = levels[level]
            if not describes(anchor) or self._support([unit], anchor)[0]["meets"] < _HIGHER_LEVEL:
                break
            score = level
        return Finding(State.SUFFICIENT, self._ranked(unit), reason, score)

    def _amend(self, earlier: Finding, correction: Sentence) -> Finding | None:
        """A correction is about what was said, so it need not mention the criterion at all."""
        corrected = self._corrected(correction)
        if earlier.state is not State.SUFFICIENT or not any(
            each.turn == corrected.turn and corrected.start <= each.start < corrected.end
            for each in earlier.sentences
        ):
            return None
        both = (correction, earlier.sentences[0])
        if self._detail:
            return replace(earlier, sentences=both, reason="It was corrected.")
        if self._support([[correction]], corrected.text)[0]["opposite"] > _TAKEN_BACK:
            return Finding(State.WEAK, both, "It was taken back.", conflict=True)
        return None

    def _corrected(self, correction: Sentence) -> Sentence:
        """The earlier sentence that it most resembles, or in doubt the latest."""
        vector, words = self._classifiers.models.embed([correction.text])[0], stems(correction.text)
        likeness = {
            place: float(self._index.vectors[place] @ vector)
            + 0.2 * bool(set(stems(each.text)) & set(words))
            + 0.1 / (correction.turn - each.turn)
            for place, each in enumerate(self._index.sentences)
            if each.turn < correction.turn
        }
        return self._index.sentences[max(likeness, key=likeness.__getitem__, default=0)]

    def _support(self, units: Sequence[Item], claim: str) -> list[Chances]:
        return self._classifiers.support([Pair(_text(unit), claim) for unit in units])

    def _priority(self, item: Item) -> tuple[bool, float]:
        passage = item[0].passage
        fresh = 0.2 if passage.kind == "answer" else 0
        return passage.criterion == self._criterion.id, fresh + max(map(self._rank, item))

    def _rank(self, sentence: Sentence) -> float:
        """The relevance of a sentence, or of the one that a clause was cut from."""
        return self._relevance[bisect_right(self._places, (sentence.turn, sentence.start)) - 1]

    def _ranked(self, unit: Item) -> tuple[Sentence, ...]:
        return tuple(sorted(unit, key=self._rank, reverse=True))


def _absent(chances: Chances) -> bool:
    """The model reads "that was never measured" partly as a denial."""
    return chances["lacks"] > _LACKS / 2 and chances["lacks"] + chances["opposite"] > _LACKS


def _is_closed(question: str) -> bool:
    """Whether any of its sentences or clauses can be answered with "yes"."""
    return any(map(declare, re.split(r"(?<=[.!?,:])\s+", question)))


def _text(unit: Item) -> str:
    # Lines often have no closing mark, and would run into each other.
    joined = " ".join(each.text + "." * each.text[-1].isalnum() for each in unit)
    text = unit[0].premise if len(unit) == 1 else joined
    return text.capitalize() if text.isupper() and " " in text else text
