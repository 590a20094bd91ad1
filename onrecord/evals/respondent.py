"""A simulated respondent, who knows a case's labels and its hidden replies."""

from typing import Literal

from onrecord.evals.datasets import Hidden, Label, LabelledCase
from onrecord.frozen import Frozen
from onrecord.policy.evidence import Content, Submission
from onrecord.policy.requests import Ballot, Pick, Request, Setup
from onrecord.policy.verdicts import SCORED, Citation, Claim, Reply
from onrecord.rubrics.schema import Criterion, State

Worth = Literal["useful", "repeat", "already_given", "said_not_to_exist", "low_value"]
"""Each question is exactly one of these."""

_UNKNOWN = Hidden(answer="I don't know.", state=State.UNAVAILABLE)
_NOTHING = Label(state=State.NOT_OBSERVED)
_POLAR = {State.SUFFICIENT: "Yes", State.NEGATIVE: "No"}


class Exchange(Frozen):
    criterion: str | None
    question: str
    answer: str
    worth: Worth

    def submission(self) -> Submission:
        return Submission(
            kind="answer",
            name="answer",
            content=Content(text=self.answer),
            asked=self.question,
            criterion=self.criterion,
        )


class Respondent:
    def __init__(self, case: LabelledCase) -> None:
        self.case = case
        self.truth = {each.id: case.labels.get(each.id, _NOTHING) for each in case.criteria}
        """What a perfect reader would make of everything said so far."""
        self.exchanges: list[Exchange] = []
        self.gaps = tuple(
            each
            for each in case.criteria
            if each.required and self._is_open(each.id) and self.state(each.id) not in each.accept
        )
        """The required criteria that are open at the start."""
        self._covered: set[str] = set()

    def state(self, criterion: str) -> State:
        return self.truth[criterion].state or State.NOT_OBSERVED

    @property
    def missed(self) -> tuple[str, ...]:
        """The gaps that were neither asked about nor answered in another reply."""
        return tuple(each.id for each in self.gaps if each.id not in self._covered)

    @property
    def missed_an_important_gap(self) -> bool:
        if self.case.key_gap:
            return self.case.key_gap in self.missed
        heaviest = max((each.weight for each in self.gaps), default=0)
        return any(each.id in self.missed and each.weight == heaviest for each in self.gaps)

    def reply(
        self, criterion: Criterion | None, question: str, otherwise: str = _UNKNOWN.answer
    ) -> str:
        """`criterion` is what the question is about. With none, the reply is `otherwise`."""
        if criterion is None:
            self.exchanges.append(
                Exchange(criterion=None, question=question, answer=otherwise, worth="low_value")
            )
            return otherwise
        id, before = criterion.id, dict(self.truth)
        worth = self._wasted(id)
        answer = self._answer(criterion)
        gained = any(
            self.state(gap.id) is not before[gap.id].state and not self._unknowable(gap.id)
            for gap in self.gaps
        )
        worth = worth or ("useful" if gained else "low_value")
        self.exchanges.append(Exchange(criterion=id, question=question, answer=answer, worth=worth))
        return answer

    def _wasted(self, id: str) -> Worth | None:
        if any(each.criterion == id for each in self.exchanges):
            return "repeat"
        if self._is_open(id):
            return None
        return "already_given" if self.state(id) in SCORED else "said_not_to_exist"

    def _answer(self, criterion: Criterion) -> str:
        id, case = criterion.id, self.case
        self._covered.add(id)
        if reply := case.hidden.get(id) or (_UNKNOWN if self._unknowable(id) else None):
            self._learn(id, reply)
            for other in reply.also_answers:
                self._covered.add(other)
                self._learn(other, case.hidden.get(other, Hidden(answer=reply.answer)))
            return reply.answer
        if earlier := next((r for r in case.hidden.values() if id in r.also_answers), None):
            if self._is_open(id):
                self._learn(id, Hidden(answer=earlier.answer))
            return earlier.answer
        if spans := case.labels[id].spans:
            return " ".join(case.evidence[0].text[start:end] for start, end in spans)
        if criterion.text.endswith("?") and self.state(id) in _POLAR:
            return _POLAR[self.state(id)]
        return "\n\n".join(each.text for each in case.evidence)

    def _learn(self, id: str, reply: Hidden) -> None:
        self.truth[id] = Label(state=reply.state, score=reply.score)

    def _unknowable(self, id: str) -> bool:
        """Whether the respondent has nothing to say about it, now or in any other reply."""
        told = id in self.case.hidden or any(
            id in r.also_answers for r in self.case.hidden.values()
        )
        return not told and self.case.labels.get(id, _NOTHING).state is State.NOT_OBSERVED

    def _is_open(self, id: str) -> bool:
        return self.state(id) in (State.NOT_OBSERVED, State.WEAK)


class GoldAssessor:
    """Gives the true verdicts, so that an interview shows the policy with no reading errors."""

    def __init__(self, respondent: Respondent) -> None:
        self._respondent = respondent

    def setup(self) -> Setup:
        return Setup(model="gold", prompt="labels")

    async def assess(self, request: Request) -> Reply:
        # Validation wants a real quote. Which one makes no difference to the policy.
        passage = next(each for each in request.passages if any(map(str.isalnum, each.text)))
        cited = Citation(evidence=passage.evidence, text=passage.text, start=passage.start)
        state = self._respondent.state
        return Reply(claims=tuple(true_claim(c, state(c.id), cited) for c in request.criteria))

    async def select(self, ballot: Ballot) -> Pick:
        return Pick(option=ballot.choices[0].id)


def true_claim(criterion: Criterion, state: State, cited: Citation) -> Claim:
    score = criterion.sufficient_at - (state is not State.SUFFICIENT) if criterion.levels else None
    return Claim(criterion=criterion.id, state=state, score=score, citations=(cited,))
