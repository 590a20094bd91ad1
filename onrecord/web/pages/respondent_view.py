"""All that a respondent's pages are given, so that no template can reach anything else.

There is no case id here, and no evidence id: a gap in those numbers would betray internal evidence.
"""

from datetime import datetime, timedelta
from typing import Literal

from onrecord.cases.case_record import CaseRecord
from onrecord.frozen import Frozen
from onrecord.policy import views
from onrecord.policy.events import Dispatched, Received
from onrecord.policy.evidence import Evidence
from onrecord.policy.messages import Skip
from onrecord.policy.state import CaseState

Stage = Literal["question", "working", "in_review", "with_a_person", "closed"]

_PROVIDERS = {"openai": "OpenAI", "anthropic": "Anthropic"}


class Prompt(Frozen):
    id: str
    number: int
    text: str
    why: str


class Reply(Frozen):
    """An answer as it stands, or a skipped question."""

    number: int | None
    """Its place among the answers and their corrections. `None` for a skip."""
    question: str | None
    asked: str | None
    text: str
    corrected: bool = False


class Letter(Frozen):
    """A message that a named person approved."""

    at: datetime
    text: str


class Interview(Frozen):
    title: str
    stage: Stage
    question: Prompt | None
    progress: tuple[int, int]
    most_questions: int
    replies: tuple[Reply, ...]
    documents: tuple[str, ...]
    letters: tuple[Letter, ...]
    asked_for_a_person: bool
    provider: str | None
    """Who else gets the respondent's words. `None` for a model on the deployment's machines."""
    deadline: datetime
    retention: timedelta
    locked: bool

    def reply_to(self, question: str) -> Reply | None:
        return next((r for r in self.replies if r.number and r.question == question), None)


def interview(source: CaseRecord | CaseState) -> Interview:
    """A case that no worker has got to yet has a state, and no record."""
    record = source if isinstance(source, CaseRecord) else None
    state = source.state if isinstance(source, CaseRecord) else source
    case, rubric = views.view(state), state.rubric
    stage = _stage(case) if record else "working"
    prompt = None
    if stage == "question" and (asked := case.question):
        prompt = Prompt(id=asked.id, number=case.questions_asked, text=asked.text, why=asked.why)
    return Interview(
        title=rubric.title or "A few questions",
        stage=stage,
        question=prompt,
        progress=case.progress,
        most_questions=case.question_budget,
        replies=_replies(record) if record else (),
        documents=tuple(
            each.name
            for each in case.evidence
            if each.kind == "document" and not each.internal and not each.superseded_by
        ),
        letters=_letters(record) if record else (),
        asked_for_a_person=case.reason == "person_requested",
        provider=_PROVIDERS.get(case.model.partition(":")[0]),
        deadline=case.deadline,
        retention=rubric.retention,
        locked=rubric.record == "locked",
    )


def answers(state: CaseState) -> dict[int, Evidence]:
    """By the numbers that pages use for them. A number never comes to mean another answer."""
    visible = (each for each in state.evidence if each.kind == "answer" and not each.internal)
    return dict(enumerate(visible, start=1))


def _stage(case: views.Case) -> Stage:
    if case.status == "closed":
        return "closed"
    if case.status == "working":
        return "working"
    if case.taken_over_by:
        return "with_a_person"
    return "question" if case.question else "in_review"


def _replies(record: CaseRecord) -> tuple[Reply, ...]:
    state, replies = record.state, list[Reply]()
    for number, answer in answers(state).items():
        if not answer.superseded_by:
            item = record.item(answer.id)
            replies.append(
                Reply(
                    number=number,
                    question=answer.question,
                    asked=item.submission.asked,
                    text=item.content.text,
                    corrected=answer.supersedes is not None,
                )
            )
    messages = (event.message.body for _, event in record.events if isinstance(event, Received))
    skipped = {body.question for body in messages if isinstance(body, Skip)}
    skipped -= {reply.question for reply in replies}
    replies += (
        Reply(number=None, question=each.id, asked=each.text, text="")
        for each in state.questions
        if each.id in skipped
    )
    order: dict[str | None, int] = {each.id: n for n, each in enumerate(state.questions)}
    return tuple(sorted(replies, key=lambda reply: order.get(reply.question, -1)))


def _letters(record: CaseRecord) -> tuple[Letter, ...]:
    letters = []
    for moment in record.moments():
        pending = moment.after.pending
        if isinstance(moment.event, Dispatched) and pending:
            request = views.approval_request(moment.after, pending)
            if request.action == "message" and request.text:
                letters.append(Letter(at=moment.event.at, text=request.text))
    return tuple(letters)
