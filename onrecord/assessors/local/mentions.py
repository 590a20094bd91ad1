"""The words of a sentence that could be a criterion's value."""

import re
from typing import NamedTuple

import numpy as np

from onrecord.assessors.local.hypotheses import question_for, statement
from onrecord.assessors.local.models import Models, Query
from onrecord.rubrics.schema import Criterion
from onrecord.values.candidates import Candidate, candidates, has_a_form

_MOST = 8
"""Each costs a reading, and a row of a table may hold dozens of numbers."""
_LONGEST = 14
_WORD = re.compile(r"[^\s.,;:!?\"“”()](?:\S*[^\s.,;:!?\"“”()])?")


class Mention(NamedTuple):
    text: str
    claim: str
    question: str
    type: str
    candidate: Candidate
    is_a_reply: bool

    @property
    def words(self) -> str:
        return self.text[self.candidate.start : self.candidate.end]


def mentions(
    models: Models, criterion: Criterion, text: str, *, is_a_reply: bool, language: str = "en"
) -> list[Mention]:
    """Parsers propose what has a form. For free text, the answering model does."""
    spec, question = criterion.value, question_for(criterion)
    assert spec is not None
    if has_a_form(spec):
        found = candidates(spec, text, language, f"{question} {criterion.text}" * is_a_reply)
    else:
        found = _phrases(models, text, question)
    claim = statement(criterion.text)
    return [Mention(text, claim, question, spec.type, each, is_a_reply) for each in found[:_MOST]]


def _phrases(models: Models, text: str, question: str) -> list[Candidate]:
    """The two likeliest runs of words, the likeliest apart from the first, and all of the text."""
    (answers,) = models.answer([Query(text, question)])
    words = [each.span() for each in _WORD.finditer(text)]
    edges = np.array([answers.edges(*word) for word in words])
    runs = [(a, b) for a in range(len(words)) for b in range(a, min(a + _LONGEST, len(words)))]
    runs.sort(key=lambda run: -(edges[run[0], 0] + edges[run[1], 1]))
    apart = [run for run in runs if run[1] < runs[0][0] or run[0] > runs[0][1]]
    chosen = dict.fromkeys([*runs[:2], *apart[:1], (0, len(words) - 1)]) if words else ()
    return [Candidate(words[first][0], words[last][1], False) for first, last in chosen]
