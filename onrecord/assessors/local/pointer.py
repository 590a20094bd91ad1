"""Points at the words that give a criterion's value. Code reads them, and applies the limits."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from onrecord.assessors.local.classifiers import Classifiers
from onrecord.assessors.local.findings import Finding
from onrecord.assessors.local.hypotheses import question_for
from onrecord.assessors.local.mentions import Mention, mentions
from onrecord.assessors.local.messages import Part
from onrecord.assessors.local.models import Pair
from onrecord.assessors.local.sentences import Item, Sentence, as_text
from onrecord.assessors.local.statements import BRIEF, TERSE, Statements
from onrecord.policy.requests import Request
from onrecord.rubrics.schema import Criterion, State
from onrecord.values.candidates import candidates, has_a_form, names_an_option

_IN_PASSING = 0.5
_BESIDE_THE_QUESTION = 0.75
"""For words that reply to another criterion's question, whose value they most likely are."""
_IN_A_REPLY = 0.1
"""What has the right form, in an answer to the question, is nearly always the value."""
_MARKED = 0.75
_TRIMMED = 0.5
"""Below this a text reply is kept whole, since too many words do less harm than too few."""
_SENTENCES, _OPTIONS = 3, 6
_CHOSEN, _AHEAD = 0.0, 1.5
"""The log odds of entailment that an option needs, and its lead over the next."""
_JUDGED = (State.SUFFICIENT, State.NEGATIVE)


class Pointer:
    """For a criterion with no value, each method gives back the finding that it was given."""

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
        self._language = request.language or "en"
        self._types = {each.id: each.value.type for each in request.criteria if each.value}
        self._spec = spec = criterion.value
        self._is_a_span = spec is not None and spec.type not in ("boolean", "choice", "choices")

    def in_a_reply(self, parts: Sequence[Part], found: Finding | None) -> Finding | None:
        if not (self._spec and (said := [part.sentence for part in parts if part.states])):
            # A correction is about an earlier question, unless it is plainly about this one too.
            return self.in_passing([e.sentence for e in parts if e.act == "corrects"], found)
        if not self._is_a_span:
            return self._picked(said, found)
        is_met = found is not None and found.state is State.SUFFICIENT
        if has_a_form(self._spec):
            needed = _IN_A_REPLY if is_met or len(parts) == 1 else _IN_PASSING
            return self._pointed(said, needed, is_a_reply=True) or self._unread(found)
        if not (found and is_met):
            return found
        given = sorted(found.sentences, key=lambda each: each.start)
        whole = given[0].through(given[-1])
        trimmed = self._pointed([whole], _TRIMMED, is_a_reply=True)
        return replace(found, words=trimmed.words if trimmed else whole)

    def in_passing(self, sentences: Item, found: Finding | None) -> Finding | None:
        if not (self._spec and sentences):
            return found
        if not self._is_a_span:
            return (
                self._picked(found.sentences, found) if found and found.state in _JUDGED else found
            )
        passage = sentences[0].passage
        is_a_reply = passage.kind == "answer" and passage.criterion
        if is_a_reply and self._is_spent(sentences):
            return None
        pointed = self._pointed(sentences, _BESIDE_THE_QUESTION if is_a_reply else _IN_PASSING)
        if not (pointed or has_a_form(self._spec)) and found and found.state in _JUDGED:
            # An account of something has no few words that give it.
            return self._pointed(found.sentences, _IN_A_REPLY) or found
        # Code would read a value from the whole of any sentence that a scored verdict quotes.
        return pointed or (None if found and found.state in (*_JUDGED, State.WEAK) else found)

    def in_a_correction(self, correction: Sentence) -> Finding | None:
        return self._pointed([correction], _IN_A_REPLY, is_a_reply=True)

    def within(self, found: Finding | None) -> Finding | None:
        """For a finding whose state is already decided."""
        if not (self._spec and found and found.state is State.SUFFICIENT):
            return found
        if not self._is_a_span:
            return self._picked(found.sentences, found)
        return self._pointed(found.sentences, 0) or found

    def _pointed(
        self, sentences: Item, needed: float, *, is_a_reply: bool = False
    ) -> Finding | None:
        assert self._spec is not None
        models = self._classifiers.models
        holders: list[tuple[Sentence, list[Mention]]] = []
        for sentence in self._statements.ranked(sentences):
            if len(holders) < _SENTENCES:
                found = mentions(
                    models,
                    self._criterion,
                    sentence.text,
                    is_a_reply=is_a_reply,
                    language=self._language,
                )
                holders += [(sentence, found)] * bool(found)
        every = [(sentence, mention) for sentence, found in holders for mention in found]
        chances = self._classifiers.values([mention for _, mention in every])
        # "£40" or "3 May" is not there by chance, as a bare number may be.
        chances = [
            c**_MARKED if m.candidate.is_marked else c
            for c, (_, m) in zip(chances, every, strict=True)
        ]
        if not every or max(chances) < needed:
            return None
        sentence, mention = every[int(np.argmax(chances))]
        normal = mention.candidate.normal
        if mention.type == "date":
            normal = f"{self._classifiers.tense(mention)} {mention.words}"
        reason = f"These words give the value, with probability {max(chances):.2f}."
        words = sentence.cut(mention.candidate.start, mention.candidate.end)
        return replace(self._statements.met([sentence], reason), words=words, normal=normal)

    def _is_spent(self, reply: Item) -> bool:
        """The one value in a terse reply is for its question, unless its form says otherwise."""
        assert self._spec is not None
        if len((text := as_text(reply)).split()) > TERSE:
            return False
        if not has_a_form(self._spec):
            return "," not in text
        found = candidates(self._spec, text, self._language)
        is_the_same_type = self._types.get(reply[0].passage.criterion or "") == self._spec.type
        return len(found) == 1 and (is_the_same_type or not (found[0].is_marked or "," in text))

    def _unread(self, found: Finding | None) -> Finding | None:
        """An answer with no value in it gets a follow-up. One with a rejected value must too."""
        models, criterion = self._classifiers.models, self._criterion
        quoted = found.sentences if found and found.state in (State.SUFFICIENT, State.WEAK) else ()
        rejected = (
            mention.candidate.normal != "1"
            for each in quoted
            for mention in mentions(
                models, criterion, each.text, is_a_reply=True, language=self._language
            )
        )
        return None if any(rejected) else found

    def _picked(self, said: Item, found: Finding | None) -> Finding | None:
        """Yes or no, or options. The parser knows only those that are given in so many words."""
        assert self._spec is not None
        text, question = as_text(said)[:BRIEF], question_for(self._criterion)
        is_judged = found is not None and found.state in _JUDGED
        if self._spec.type == "boolean":
            if not (found and is_judged):
                # Code would take a "yes" from the start of "Yes, well, maybe".
                return None if found and found.state is State.WEAK else found
            passage = said[0].passage
            is_a_reply = passage.kind == "answer" and passage.criterion == self._criterion.id
            if not (is_a_reply or self._statements.is_a_detail):
                is_turned = self._classifiers.way(self._criterion.text, question) == "no"
                return replace(found, normal=_word((found.state is State.SUFFICIENT) != is_turned))
            asked = passage.asked if is_a_reply else question
            (stance,) = self._classifiers.stances([Pair(text, "", asked)])
            return replace(found, normal=_word(stance["yes"] > stance["no"]))
        if names_an_option(self._spec, text):
            return self._statements.met(said, "It names an option.")
        if found and is_judged and (options := self._meant(text, question)):
            met = self._statements.met(found.sentences, "It means one of the options.")
            return replace(met, normal=", ".join(options))
        return found

    def _meant(self, text: str, question: str) -> list[str]:
        assert self._spec is not None
        models, options = self._classifiers.models, self._spec.options
        closeness = models.embed(options) @ models.embed([text])[0]
        near = [options[place] for place in np.argsort(-closeness)[:_OPTIONS]]
        odds = models.read([Pair(text, f"The answer is {each}.", question) for each in near]).odds
        chosen = [each for each, odd in zip(near, odds, strict=True) if odd > _CHOSEN]
        if self._spec.type == "choices":
            return chosen
        second, first = np.sort(odds)[-2:]
        return [near[int(odds.argmax())]] if chosen and first - second > _AHEAD else []


def _word(answer: bool) -> str:
    return "yes" if answer else "no"
