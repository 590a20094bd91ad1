"""An assessor that understands nothing, and finds what a test tells it to find."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Literal, get_args

from onrecord.assessors.base import ModelError
from onrecord.errors import InputError
from onrecord.policy.requests import Ballot, Passage, Pick, Request, Setup
from onrecord.policy.verdicts import ActClaim, ActKind, Citation, Claim, Failure, Reply, Usage
from onrecord.rubrics.schema import Criterion

Judged = Literal["sufficient", "weak", "negative", "unavailable", "declined"]


@dataclass(frozen=True)
class Finding:
    """What is made of some words, wherever the evidence has exactly those words.

    With neither `criterion` nor `does`, they are a reply that settles nothing.
    """

    words: str
    _: KW_ONLY
    criterion: str | None = None
    state: Judged = "sufficient"
    level: int | None = None
    """For a criterion with levels. By default its best if `sufficient`, and otherwise its worst."""
    does: ActKind | None = None
    faq: int | None = None
    """The number of the rubric's entry that answers the words, counted from 1."""
    language: str | None = None

    def __post_init__(self) -> None:
        if not self.words.strip():
            raise InputError("a finding needs the words that it is about")
        for given, known in ((self.state, get_args(Judged)), (self.does, get_args(ActKind))):
            if given not in (None, *known):
                raise InputError(f'"{given}" is not one of {", ".join(known)}')


class ScriptedAssessor:
    """A reply in which no finding's words occur settles the question that it was given to.

    Its claims are checked like any model's, and values are read by the real parsers.
    """

    def __init__(self, *findings: Finding) -> None:
        if not all(isinstance(each, Finding) for each in findings):
            raise InputError("give each `Finding` as an argument of its own")
        self.findings = list(findings)
        self.failure: Failure | None = None
        """While this is set, as to `unreachable`, every call fails that way."""
        self.requests: list[Request] = []

    def setup(self) -> Setup:
        return Setup(model="scripted", prompt="scripted")

    async def assess(self, request: Request) -> Reply:
        self.requests.append(request)
        if self.failure:
            raise ModelError(self.failure, "the test made the assessor fail")
        claims = tuple(self._claim(each, request) for each in request.criteria)
        return Reply(claims=claims, acts=tuple(self._acts(request)), usage=Usage(calls=1))

    async def select(self, ballot: Ballot) -> Pick:
        return Pick(option=ballot.choices[0].id, confidence=1)

    def _claim(self, criterion: Criterion, request: Request) -> Claim:
        """The newest evidence decides."""
        for passage in reversed(request.passages):
            for finding in reversed(self._found_in(passage)):
                if finding.criterion == criterion.id:
                    return Claim(
                        criterion=criterion.id,
                        state=finding.state,
                        score=_level(criterion, finding),
                        citations=(Citation(evidence=passage.evidence, text=finding.words),),
                    )
        return Claim(criterion=criterion.id, state="not_observed")

    def _acts(self, request: Request) -> Iterator[ActClaim]:
        for passage in (each for each in request.passages if each.evidence in request.heard):
            for finding in self._found_in(passage):
                yield ActClaim(
                    kind=finding.does or "answers",
                    citation=Citation(evidence=passage.evidence, text=finding.words),
                    faq=finding.faq,
                    language=finding.language,
                )

    def _found_in(self, passage: Passage) -> list[Finding]:
        found = [each for each in self.findings if each.words in passage.text]
        if found or not (passage.criterion and passage.text.strip()):
            return found
        return [Finding(passage.text.strip(), criterion=passage.criterion)]


def _level(criterion: Criterion, finding: Finding) -> int | None:
    if finding.level is not None or not criterion.levels:
        return finding.level
    return max(criterion.levels) if finding.state == "sufficient" else min(criterion.levels)
