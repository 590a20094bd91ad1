"""Reads the evidence for one criterion with no calibration, one item at a time."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from onrecord.assessors.local.classifiers import Classifiers
from onrecord.assessors.local.findings import WITHHELD, Finding, weigh
from onrecord.assessors.local.messages import STATEMENTS, WITHHOLDING, Messages, Part
from onrecord.assessors.local.models import Pair
from onrecord.assessors.local.pointer import Pointer
from onrecord.assessors.local.replies import Replies
from onrecord.assessors.local.search import Index, stems
from onrecord.assessors.local.sentences import Item, Sentence, as_text
from onrecord.assessors.local.statements import Statements
from onrecord.policy.requests import Request
from onrecord.rubrics.schema import Criterion, State

_TAKEN_BACK = 0.5
_PENDING = 0.25
_DOUBTED = 0.4
_READINGS = 400
"""Items of evidence times criteria. With the limit on sentences, this bounds a call's time."""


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
        self._statements = Statements(classifiers, request, index, criterion)
        self._answers = Replies(classifiers, request, self._statements, criterion)
        self._pointer = Pointer(classifiers, request, self._statements, criterion)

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
        later, learned = self._index.items, self._pointer.within(learned)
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
        parts, offered = self._parts(item), self._offered(item)
        if self._replies(item):
            found = self._pointer.in_a_reply(parts, self._answers.read(parts))
        else:
            found = self._pointer.in_passing(offered, self._statements.read(offered))
        if found and found.state is not State.WEAK:
            return found
        return self._withheld(parts) or found

    def _parts(self, item: Item) -> list[Part]:
        return self._messages.parts(item) if item[0].passage.kind == "answer" else []

    def _offered(self, item: Item) -> Item:
        """What may earn credit. A question back, an excuse or a complaint does not."""
        opens = item[0].turn == 0 and not item[0].passage.criterion
        # "Get me a person" answers nothing, and may be just what a signal is waiting for.
        if (
            opens
            or self._statements.is_an_alarm
            or not self._criterion.scored
            or not (parts := self._parts(item))
        ):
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

    def _withheld(self, parts: Sequence[Part]) -> Finding | None:
        """These states close a question for good, so any sign of a later answer holds them off."""
        pending = ("defers", "asks_meaning", "asks_why")
        if any(part.chances.get(act, 0) > _PENDING for part in parts for act in pending):
            return None
        for part in parts:
            if (
                part.act in WITHHOLDING
                and self._statements.subject(part.sentence) == self._criterion.id
            ):
                state, reason = WITHHELD[part.act]
                return Finding(state, (part.sentence,), reason)
        return None

    def _amend(self, earlier: Finding, correction: Sentence) -> Finding | None:
        """A correction is about what was said, so it need not mention the criterion at all."""
        corrected = self._corrected(correction)
        if earlier.state is not State.SUFFICIENT or not any(
            each.turn == corrected.turn and corrected.start <= each.start < corrected.end
            for each in earlier.sentences
        ):
            return None
        both = (correction, earlier.sentences[0])
        if earlier.words:
            return self._pointer.in_a_correction(correction)
        if self._statements.is_a_detail:
            return replace(earlier, sentences=both, reason="It was corrected.")
        (chances,) = self._classifiers.support([Pair(as_text([correction]), corrected.text)])
        if chances["opposite"] > _TAKEN_BACK:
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

    def _priority(self, item: Item) -> tuple[bool, float]:
        passage = item[0].passage
        fresh = 0.2 if passage.kind == "answer" else 0
        return passage.criterion == self._criterion.id, fresh + max(
            map(self._statements.rank, item)
        )
