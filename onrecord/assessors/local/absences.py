"""Decides which criterion, if any, "we never measured that" or "I'd rather not say" is about.

These states close a question for good, so a stray "references are not available" must close none.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from onrecord.assessors.local import cues
from onrecord.assessors.local.findings import Finding
from onrecord.assessors.local.hypotheses import hypotheses
from onrecord.assessors.local.models import Models
from onrecord.assessors.local.search import descriptions, stems
from onrecord.assessors.local.sentences import Sentence
from onrecord.rubrics.schema import Criterion, State

_SYNONYM = 0.55
"""The cosine at which two words mean nearly the same."""
_MEASURABLE = 0.42
"""Enough for what was "never measured", which can only be one of a few things."""
_MOST_WORDS = 6
_REASONS = {
    State.UNAVAILABLE: "The source says that this does not exist or is not known.",
    State.DECLINED: "The respondent chose not to say.",
}


class Absences:
    def __init__(self, models: Models, criteria: Sequence[Criterion]) -> None:
        self._models = models
        self._criteria = criteria

    def separate(
        self, criterion: Criterion, item: Sequence[Sentence]
    ) -> tuple[Finding | None, list[Sentence]]:
        """What in the item withholds this criterion, and the text that is left to read."""
        refusal, rest = None, []
        for sentence in item:
            kept, clauses = [], list(_clauses(sentence))
            for clause in clauses:
                absence = cues.absence(clause.text)
                if absence and self._concerns(criterion, clause, absence):
                    refusal = Finding(absence.state, (clause,), _REASONS[absence.state])
                elif not _says_nothing(criterion, clause, absence):
                    kept.append(clause)
            rest += [sentence] if len(kept) == len(clauses) else kept
        return refusal, rest

    def _concerns(self, criterion: Criterion, clause: Sentence, absence: cues.Absence) -> bool:
        passage, telling = clause.passage, hypotheses(criterion).telling
        replies = passage.criterion == criterion.id
        if criterion.id.startswith("variant.") or _is_the_point(criterion, absence.cue):
            return False
        if not absence.topic:
            return replies
        if absence.lack and not telling:
            return False
        if absence.state is State.DECLINED and passage.kind != "answer":
            return False
        fit = self._fit(criterion, absence)
        if absence.lack or not replies:
            if fit <= 0.5:
                return False
        elif fit <= 0.5 and len(absence.topic) > _MOST_WORDS:
            return False
        rivals = (self._fit(each, absence) for each in self._criteria if each is not criterion)
        return max(rivals, default=0) <= max(fit, 0.5) + 0.2 * replies

    def _fit(self, criterion: Criterion, absence: cues.Absence) -> float:
        """The share of the topic's words that the criterion uses too, or uses a synonym of."""
        topic = absence.topic
        near = _MEASURABLE if "measu" in absence.cue.lower() else _SYNONYM
        if len(topic) > _MOST_WORDS:
            return 0
        words = cues.content_words(" ".join([criterion.id, *descriptions(criterion)[:2]]))
        if not words:
            return 0
        closeness = (self._models.embed(topic) @ self._models.embed(words[:60]).T).max(1)
        known = set(stems(" ".join(words)))
        return sum(
            1 if set(stems(word)) & known else 0.75 * (cosine > near)
            for word, cosine in zip(topic, closeness, strict=True)
        ) / len(topic)


def _clauses(sentence: Sentence) -> Iterator[Sentence]:
    text, start = sentence.text, 0
    if cues.absence(text) or cues.UNEXAMINED.search(text):
        for gap in cues.CLAUSE_BREAK.finditer(text):
            if any(map(str.isalnum, words := text[start : gap.start()])):
                yield replace(sentence, start=sentence.start + start, text=words)
            start = gap.end()
    if any(map(str.isalnum, text[start:])):
        yield replace(sentence, start=sentence.start + start, text=text[start:])


def _says_nothing(criterion: Criterion, clause: Sentence, absence: cues.Absence | None) -> bool:
    """ "Not inspected" and "I don't know" are no evidence, but the model reads them as denials."""
    unexamined = cues.UNEXAMINED.search(clause.text)
    cue = unexamined[0] if unexamined else absence.cue if absence and not absence.lack else None
    return cue is not None and not _is_the_point(criterion, cue)


def _is_the_point(criterion: Criterion, cue: str) -> bool:
    """ "Logins are not recorded" contradicts "Logins are recorded". It withholds nothing."""
    verb = stems(cue)[-1:]
    return (
        verb not in ([], ["measu"])
        and verb[0] in stems(criterion.text)
        and not hypotheses(criterion).telling
    )
