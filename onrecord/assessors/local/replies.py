"""Reads a reply to a criterion's own question: first whether it answers, and then which way."""

from collections.abc import Sequence

from onrecord.assessors.local.classifiers import Classifiers
from onrecord.assessors.local.findings import Finding
from onrecord.assessors.local.hypotheses import statement
from onrecord.assessors.local.messages import ADDITIONS, WITHHOLDING, Part
from onrecord.assessors.local.models import Pair
from onrecord.assessors.local.sentences import Item, as_text
from onrecord.assessors.local.statements import BRIEF, TERSE, Statements
from onrecord.policy.requests import Request
from onrecord.rubrics.schema import Criterion, State

_ANSWERS, _TOLD = 0.35, 0.15
_ANSWERS_AS_WELL = 0.7
"""In a message that also does something else, where a statement is often only an excuse."""
_ANSWERS_AGAIN = 0.2
"""Someone who was not understood the first time, and still states something, is answering."""
_TOLD_AS_A_STORY = 0.65
_TAKES_A_SIDE = 0.5
_BESIDE = 0.25
"""What is left of the chance that a reply is beside the point, if it has the sound of an answer."""
_CLEARLY = 2
"""How many times as likely one side must be as the other. A wrong side is worse than a question."""
_UNSETTLED = "The reply does not settle it."


class Replies:
    def __init__(
        self,
        classifiers: Classifiers,
        request: Request,
        statements: Statements,
        criterion: Criterion,
    ) -> None:
        self._classifiers = classifiers
        self._statements = statements
        self._criterion = criterion
        self._claim = statement(criterion.text)
        turns = (n for n, each in enumerate(request.passages) if each.criterion == criterion.id)
        self._first_reply = next(turns, 0)

    def read(self, parts: Sequence[Part]) -> Finding | None:
        stated = [part for part in parts if part.states or part.act == "corrects"]
        if not stated:
            return None
        answers = self._answers(parts)
        if not answers and any(part.act in WITHHOLDING for part in parts):
            # "No, I don't know" is not a "no".
            return self._statements.read([e.sentence for e in stated if e.act == "tells"])
        asked = stated[0].sentence.passage.asked or self._criterion.text
        way, spec = self._classifiers.way(self._criterion.text, asked), self._criterion.value
        if spec and spec.type == "boolean":
            way = "either"
        said = [part.sentence for part in stated]
        if way in ("tell", "none"):
            found = self._to_a_detail(stated, answers, none_will_do=way == "none")
        elif way == "bar":
            found = self._to_an_open_question(said, asked, sure=bool(answers))
        else:
            found = self._to_a_closed_question(parts, asked, way, sure=bool(answers))
        if found:
            return found
        vague = tuple(part.sentence for part in stated if part.act == "vague")
        found = self._statements.read(said)
        return found or (Finding(State.WEAK, vague, "The reply is vague.") if vague else None)

    def _answers(self, parts: Sequence[Part]) -> Item:
        is_again = parts[0].sentence.turn > self._first_reply
        needed = _ANSWERS_AS_WELL if _is_busy(parts) else _ANSWERS_AGAIN if is_again else _ANSWERS
        return [
            part.sentence
            for part in parts
            if part.states and _answering(part) > max(needed, part.doubt)
        ]

    def _to_a_detail(
        self, stated: Sequence[Part], answers: Item, *, none_will_do: bool
    ) -> Finding | None:
        """A "no" answers "Any allergies?" in full, and "Do you have the number?" not at all."""
        found = self._statements.read([part.sentence for part in stated])
        if found and found.state is State.SUFFICIENT:
            return found
        if answers:
            return self._statements.met(answers, "It answers the question.")
        if not (polar := next((part for part in stated if part.act in ("yes", "no")), None)):
            return self._told([part.sentence for part in stated if part.act == "tells"])
        quote = (polar.sentence,)
        if polar.act == "yes":
            return Finding(State.WEAK, quote, "Affirmed without detail.")
        if none_will_do:
            return self._statements.met(quote, "It answers the question.")
        return Finding(State.UNAVAILABLE, quote, "The reply is that there is none.")

    def _told(self, told: Item) -> Finding | None:
        """An answer that is put as a story sounds like other news, until it is read for sense."""
        if not told or len(as_text(told).split()) <= TERSE:
            return None
        pair = Pair(as_text(told)[:BRIEF], self._claim, told[0].passage.asked)
        if self._classifiers.support([pair])[0]["meets"] < _TOLD_AS_A_STORY:
            return None
        return self._statements.met(told, "Read with its question, the reply gives it.")

    def _to_a_closed_question(
        self, parts: Sequence[Part], asked: str, way: str, *, sure: bool
    ) -> Finding | None:
        """A "yes" can go either way: "Is anything broken?" may stand for "Nothing is broken"."""
        stated = [part for part in parts if part.states]
        if not (said := tuple(part.sentence for part in stated)):
            return None
        (stance,) = self._classifiers.stances([Pair(as_text(said)[:BRIEF], self._claim, asked)])
        yes, no = stance["yes"], stance["no"]
        doubt = stance["unsure"] + stance["beside"] * (_BESIDE if sure else 1)
        if (yes + no) / (yes + no + doubt) < (
            _ANSWERS_AS_WELL if _is_busy(parts) else _TAKES_A_SIDE
        ):
            is_about_it = stance["unsure"] > stance["beside"]
            return Finding(State.WEAK, said, _UNSETTLED) if is_about_it else None
        is_clear = max(yes, no) > _CLEARLY * min(yes, no)
        if way == "either" and (is_clear or not self._criterion.value):
            return self._statements.met(said, "It answers the question.")
        if not is_clear:
            return Finding(State.WEAK, said, _UNSETTLED)
        if (yes > no) != (way == "yes"):
            return Finding(State.NEGATIVE, said, "The reply denies it.")
        if self._criterion.levels and all(part.act in ("yes", "no") for part in stated):
            return Finding(State.WEAK, said, "Affirmed without detail.")
        return self._statements.met(said, "The reply affirms it.")

    def _to_an_open_question(self, said: Item, asked: str, *, sure: bool) -> Finding | None:
        (chances,) = self._classifiers.support([Pair(as_text(said)[:BRIEF], self._claim, asked)])
        # If it is surely an answer, little is left to decide but which way it goes.
        lenience = 0.4 if sure else 1
        meets, opposite = chances["meets"], chances["opposite"]
        if opposite > max(meets, self._statements.against * lenience):
            return Finding(State.NEGATIVE, tuple(said), "The reply denies it.")
        if meets > max(chances["short"], _TAKES_A_SIDE * lenience, _CLEARLY * opposite):
            return self._statements.met(said, "Read with its question, the reply gives it.")
        if (found := self._statements.read(said)) or not sure:
            return found
        return Finding(State.WEAK, tuple(said), _UNSETTLED)


def _answering(part: Part) -> float:
    """What is told straight after a question is more often an answer than it sounds."""
    return part.chances.get("answers", 0) + _TOLD * part.chances.get("tells", 0)


def _is_busy(parts: Sequence[Part]) -> bool:
    return any(not part.states and part.act not in ADDITIONS for part in parts)
