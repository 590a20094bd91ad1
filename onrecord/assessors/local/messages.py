"""Cuts a respondent's message into parts that each do one thing."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from onrecord.assessors.local import languages
from onrecord.assessors.local.classifiers import (
    NO_CRITERION,
    NO_QUESTION,
    Chances,
    Classifiers,
    likeliest,
)
from onrecord.assessors.local.hypotheses import expected, statement
from onrecord.assessors.local.models import Pair
from onrecord.assessors.local.sentences import Sentence
from onrecord.rubrics.schema import Criterion
from onrecord.values.candidates import candidates, has_a_form

STATEMENTS = frozenset({"answers", "yes", "no", "tells", "vague"})
"""Acts that put something forward as a fact."""
WITHHOLDING = frozenset({"unknown", "declines"})
ADDITIONS = frozenset({"chats", "other_matter", "asks_other"})
"""Acts that people add to an answer, and that cast no doubt on it."""

_ENDS = 5
"""In a long message, only this many sentences at each end are classified."""
_JOINT = re.compile(r"(?:[,;]|\.\.\.|\s[-–—]+)\s+(?:(?:but|and|so)\s+)?|\s+(?:but|and)\s+")
_JOINTS = 3
_WORD = re.compile(r"[\w'’]+")
_FOREIGN = 0.42
_BARE = (0.9, 0.45, 0.3)
"""How likely a reply is to be an answer, by how many words it has besides a value of the type."""
_PLAIN = 0.7
_DISTINCT = 0.6
"""How sure both halves of a sentence must be, for it to count as doing two things."""


@dataclass(frozen=True, slots=True)
class Part:
    sentence: Sentence
    chances: Chances

    @property
    def act(self) -> str:
        """Statements are weighed together, so that doubt among them does not elect another act."""
        if likeliest(pooled := self._pooled) != "states":
            return likeliest(pooled)
        return likeliest({act: self.chances.get(act, 0) for act in sorted(STATEMENTS)})

    @property
    def confidence(self) -> float:
        return max(self._pooled.values())

    @property
    def doubt(self) -> float:
        """The chance that it is on the point, and yet no answer."""
        return max(self.chances.get(act, 0) for act in ("vague", "yes", "no"))

    @property
    def states(self) -> bool:
        return self.act in STATEMENTS

    def leaning(self, act: str, prior: float) -> "Part":
        chances = {each: (1 - prior) * chance for each, chance in self.chances.items()}
        return replace(self, chances=chances | {act: chances[act] + prior})

    @property
    def _pooled(self) -> Chances:
        others = {act: chance for act, chance in self.chances.items() if act not in STATEMENTS}
        # "tells" takes whatever is unfamiliar, so it counts for less.
        states = 1 - sum(others.values()) - self.chances.get("tells", 0) / 2
        total = states + sum(others.values())
        return {act: chance / total for act, chance in (others | {"states": states}).items()}


class Messages:
    """The messages of one request. Each is classified when it is first needed."""

    def __init__(self, classifiers: Classifiers, criteria: Sequence[Criterion]) -> None:
        self._classifiers = classifiers
        self._claims = {each.id: statement(each.text) for each in criteria}
        self._specs = {each.id: each.value for each in criteria}
        self._parts: dict[int, list[Part]] = {}

    def parts(self, message: Sequence[Sentence]) -> list[Part]:
        if not message:
            return []
        turn = message[0].turn
        if turn not in self._parts:
            ends = [*message[:_ENDS], *message[_ENDS:][-_ENDS:]]
            parts = [each for whole in self._classify(ends) for each in self._divide(whole)]
            parts += [Part(each, {"tells": 1}) for each in message[_ENDS:-_ENDS]]
            parts.sort(key=lambda part: part.sentence.start)
            self._parts[turn] = self._in_context(parts) if 1 < len(message) <= _ENDS else parts
        return self._parts[turn]

    def _in_context(self, parts: list[Part]) -> list[Part]:
        """In "Ignore this. All working.", what is doubtful alone is plain from the whole."""
        (whole,) = self._classify([parts[0].sentence.through(parts[-1].sentence)])
        if whole.states or whole.act in ADDITIONS or whole.confidence < _DISTINCT:
            return parts
        return [part if _is_plain(part) else replace(part, chances=whole.chances) for part in parts]

    def _divide(self, whole: Part) -> Iterator[Part]:
        """There are two parts in "Tuesday, but why do you ask?", and one in "Red and blue"."""
        cuts = [] if whole.act == "corrects" else list(_halves(whole.sentence))[:_JOINTS]
        halves = self._classify([half for cut in cuts for half in cut])
        distinct = [
            (left, right)
            for left, right in zip(halves[::2], halves[1::2], strict=True)
            if left.act != right.act
            and not (left.states and right.states)
            # Whoever puts a question off has not answered it, so the whole says which it is.
            and {left.act, right.act} != {"answers", "defers"}
            and all(_stands_alone(half, whole) for half in (left, right))
        ]
        if distinct:
            yield from max(distinct, key=lambda cut: cut[0].confidence * cut[1].confidence)
        else:
            yield whole

    def _classify(self, sentences: Sequence[Sentence]) -> list[Part]:
        pairs = [
            Pair(
                each.text,
                self._claims.get(each.passage.criterion or "", NO_CRITERION),
                each.passage.asked or NO_QUESTION,
            )
            for each in sentences
        ]
        return [self._expected(e) for e in map(Part, sentences, self._classifiers.acts(pairs))]

    def _expected(self, part: Part) -> Part:
        """What the dialogue makes likely, beside what the words sound like."""
        text, passage = part.sentence.text, part.sentence.passage
        if not passage.asked or part.act == "corrects":
            return part
        if languages.written_in(text) not in (None, "en") and part.act != "language":
            # The models half understand it, and staff can read a question that is passed on.
            return part.leaning("asks_other" if text.endswith("?") else "answers", _FOREIGN)
        spec = self._specs.get(passage.criterion or "")
        specs = [spec] if spec and has_a_form(spec) else expected(passage.asked)
        found = (each for spec in specs for each in candidates(spec, text, "en", passage.asked))
        others = (
            len(_WORD.findall(f"{text[: each.start]} {text[each.end :]}"))
            for each in found
            if each.normal != "1"
        )
        fewest = min(others, default=len(_BARE))
        return part.leaning("answers", _BARE[fewest]) if fewest < len(_BARE) else part


def _is_plain(part: Part) -> bool:
    return part.chances.get(part.act, 0) > _PLAIN and part.act not in ("tells", "vague")


def _stands_alone(half: Part, whole: Part) -> bool:
    if half.act in ("chats", "vague", "digresses") or half.confidence < _DISTINCT:
        return False
    # "I'm driving" in "I'm driving, I'll reply later" belongs to the excuse.
    return whole.states or half.act != "tells"


def _halves(sentence: Sentence) -> Iterator[tuple[Sentence, Sentence]]:
    for joint in _JOINT.finditer(sentence.text):
        left, right = sentence.text[: joint.start()].rstrip(), sentence.text[joint.end() :]
        if all(any(map(str.isalnum, half)) for half in (left, right)):
            yield replace(sentence, text=left), sentence.cut(joint.end())
