"""An assessor that gives the labels, so that a conversation shows the policy with no misreading."""

from collections.abc import Iterable, Iterator

from onrecord.evals.conversations.sets import Message
from onrecord.evals.respondent import true_claim
from onrecord.policy.requests import Ballot, Passage, Pick, Request, Setup
from onrecord.policy.verdicts import ActClaim, Citation, Claim, Reply
from onrecord.rubrics.schema import Criterion, State


class LabelAssessor:
    """It drafts no questions, so the rubric's own are asked."""

    def __init__(self, messages: Iterable[Message]) -> None:
        self._messages = tuple(messages)

    def setup(self) -> Setup:
        return Setup(model="gold", prompt="labels")

    async def assess(self, request: Request) -> Reply:
        read = [
            (label, Citation(evidence=each.evidence, text=each.text))
            for each in request.passages
            if (label := self._label(each))
        ]
        heard = [(label, cited) for label, cited in read if cited.evidence in request.heard]
        return Reply(
            claims=tuple(_claim(each, read) for each in request.criteria),
            acts=tuple(act for label, cited in heard for act in _acts(label, cited)),
        )

    async def select(self, ballot: Ballot) -> Pick:
        return Pick(option=ballot.choices[0].id)

    def _label(self, passage: Passage) -> Message | None:
        """The same "yes" may answer two questions, and one message may be repeated to another."""
        alike = [each for each in self._messages if each.text == passage.text]
        return min(alike, key=lambda each: each.to != passage.criterion, default=None)


def _claim(criterion: Criterion, read: list[tuple[Message, Citation]]) -> Claim:
    for label, cited in reversed(read):
        if state := label.states.get(criterion.id):
            return true_claim(criterion, state, cited)
    return Claim(criterion=criterion.id, state=State.NOT_OBSERVED)


def _acts(label: Message, cited: Citation) -> Iterator[ActClaim]:
    for kind in label.does:
        faq = label.faq if kind == "asks_other" else None
        language = label.language if kind == "language" else None
        yield ActClaim(kind=kind, citation=cited, faq=faq, language=language)
