"""All that a respondent's pages and terminal are given, so that neither can reach anything else.

There is no case id here, and no evidence id: a gap in those numbers would betray internal evidence.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Literal

from onrecord.assessors.providers import company_of
from onrecord.cases.case_record import CaseRecord
from onrecord.cases.profile import has_profile
from onrecord.cases.transcript import Kind, Line, Role, transcript
from onrecord.frozen import Frozen
from onrecord.policy import views
from onrecord.policy.calendars import Calendar
from onrecord.policy.events import Question
from onrecord.policy.evidence import Evidence
from onrecord.policy.state import CaseState
from onrecord.rubrics.schema import Translation

Stage = Literal["question", "working", "delayed", "in_review", "with_a_person", "closed"]


class Phrase(Frozen):
    """Words of the rubric's, which need not have been translated into the case's language."""

    text: str
    language: str


class Prompt(Frozen):
    id: str
    number: int
    most: int
    text: str
    language: str
    why: str | None
    options: tuple[str, ...]
    several: bool = False
    """More than one of the options may be chosen."""


class Remark(Frozen):
    """One line of the conversation."""

    at: datetime
    role: Role | None
    by: str | None
    kind: Kind
    text: str
    question: str | None
    asked: str | None
    number: int | None
    """An answer's place among the answers and their corrections."""
    corrected: bool
    undoable: bool
    """It is a skip that can still be taken back."""


class Interview(Frozen):
    language: str
    other_languages: tuple[str, ...] = ()
    """Those that the questions can be switched to."""
    title: Phrase | None
    sender: str | None
    greeting: Phrase | None
    invitation: Phrase | None
    """The rubric's words for asking for documents. Without them, none is asked for."""
    stage: Stage
    say: str | None
    question: Prompt | None
    open_question: str | None
    """The id of the question that a message would go to, even if it is not on show just now."""
    progress: tuple[int, int]
    """Nothing of nothing, until the variant says how many topics there are."""
    most_questions: int
    lines: tuple[Remark, ...]
    turn: int
    """How many things the respondent has sent. It tells one showing of a question from the next."""
    documents: tuple[str, ...]
    asked_for_a_person: bool
    wrote_late: bool
    """The latest line is a message that came after the close."""
    provider: str | None
    """Who else gets the respondent's words, if we know of anyone."""
    local: bool
    """Nobody else does. Of an assessor of the deployment's own, we know neither."""
    deadline: datetime
    calendar: Calendar | None = None
    retention: timedelta
    locked: bool
    has_profile: bool = False

    @property
    def latest(self) -> Remark | None:
        """What the respondent sent last."""
        return next((each for each in reversed(self.lines) if each.role == "respondent"), None)

    @property
    def letters(self) -> list[Remark]:
        """Recent messages from staff. One that crossed with the latest answer is still news."""
        own = [n for n, each in enumerate(self.lines) if each.role == "respondent"]
        recent = self.lines[own[-2] :] if len(own) > 1 else self.lines
        return [each for each in recent if each.role == "staff"]

    @property
    def said(self) -> Remark | None:
        """The line that `say` repeats, which places it among the letters."""
        told = (each for each in reversed(self.lines) if each.kind == "say")
        return next((each for each in told if each.text == self.say), None)

    def replies_to(self, question: str) -> list[Remark]:
        return [each for each in self.lines if each.number and each.question == question]


def interview(source: CaseRecord | CaseState) -> Interview:
    """A case that no worker has got to yet has a state, and no record."""
    record = source if isinstance(source, CaseRecord) else None
    state = source.state if isinstance(source, CaseRecord) else source
    case, rubric = views.view(state), state.rubric
    stage = _stage(case, state) if record else "working"
    lines = transcript(record).lines if record else ()
    shown = tuple(_for_respondent(state, lines, can_undo=stage == "question"))
    say = _say(state, stage, lines)
    last = shown[-1] if shown else None
    languages = {rubric.language, *rubric.translations} if state.terms.policy > 1 else set()
    return Interview(
        language=case.language,
        other_languages=tuple(sorted(languages - {case.language})),
        title=_phrase(state, case.language, "title"),
        sender=rubric.sender,
        greeting=_phrase(state, case.language, "greeting"),
        invitation=_phrase(state, case.language, "documents"),
        stage=stage,
        say=say,
        question=case.question and _prompt(case, state, case.question, lines, say),
        open_question=state.open_question and state.open_question.id,
        progress=(0, 0) if state.choosing_variant else case.progress,
        most_questions=case.question_budget,
        lines=shown,
        turn=sum(each.role == "respondent" for each in lines),
        documents=tuple(
            each.name
            for each in case.evidence
            if each.kind == "document" and not each.internal and not each.superseded_by
        ),
        asked_for_a_person=case.reason == "person_requested",
        wrote_late=bool(last and last.role == "respondent" and record and record.late),
        provider=company_of(case.model),
        local=case.model.partition(":")[0] == "local",
        deadline=case.deadline,
        calendar=state.terms.calendar,
        retention=rubric.retention,
        locked=rubric.record == "locked",
        has_profile=has_profile(state),
    )


def answers(state: CaseState) -> dict[int, Evidence]:
    """By the numbers that pages use for them. A number never comes to mean another answer."""
    visible = (each for each in state.evidence if each.kind == "answer" and not each.internal)
    return dict(enumerate(visible, start=1))


def _stage(case: views.Case, state: CaseState) -> Stage:
    if case.status == "closed":
        return "closed"
    if state.outage and state.outage.retry_at and case.say:
        return "with_a_person" if case.taken_over_by else "delayed"
    if case.status == "working":
        return "working"
    if case.taken_over_by:
        return "with_a_person"
    return "question" if case.question else "in_review"


def _say(state: CaseState, stage: Stage, lines: Sequence[Line]) -> str | None:
    """What came with a question is out of place once that question is no longer on show."""
    told = [each.kind for each in lines if each.role == "assistant" or each.kind == "take_over"]
    is_stale = stage == "working" or (stage == "with_a_person" and told[-1:] != ["say"])
    return None if is_stale else state.conversation.say


def _phrase(
    state: CaseState, language: str, field: Literal["title", "greeting", "documents"]
) -> Phrase | None:
    rubric = state.rubric
    if text := getattr(rubric.translations.get(language, Translation()), field):
        return Phrase(text=text, language=language)
    text = getattr(rubric, field)
    return Phrase(text=text, language=rubric.language) if text else None


def _prompt(
    case: views.Case, state: CaseState, asked: Question, lines: Sequence[Line], say: str | None
) -> Prompt:
    """A question that a document answered first was spent, and gets no number."""
    ids, rubric = [each.id for each in state.questions], state.rubric
    earlier = ids[: ids.index(asked.id)]
    replied = {each.question for each in lines if each.role == "respondent"}
    number = 1 + sum(id in replied for id in earlier)
    as_written = {rubric.opening_question, *(each.question for each in state.criteria)}
    spec = next((each.value for each in state.criteria if each.id == asked.criterion), None)
    return Prompt(
        id=asked.id,
        number=number,
        most=number + case.question_budget - len(earlier) - 1,
        text=asked.text,
        language=rubric.language if asked.text in as_written else case.language,
        why=None if asked.why in asked.text or asked.why in (say or "") else asked.why,
        options=asked.options,
        several=bool(asked.options and spec and spec.type == "choices"),
    )


def _for_respondent(state: CaseState, lines: Sequence[Line], can_undo: bool) -> Iterator[Remark]:
    numbers = {each.id: number for number, each in answers(state).items()}
    evidence = {each.id: each for each in state.evidence}
    for line in lines:
        item, asked = evidence.get(line.evidence or ""), state.question(line.question)
        is_for_staff = line.kind in ("note", "held_mail")
        is_for_staff |= line.role == "staff" and line.kind != "message"
        if is_for_staff or line.kind == "document" or (item and item.superseded_by):
            continue
        if line.kind == "question" and asked in state.conversation.offered:
            continue  # Only the mail asked it. The page will, when its turn comes.
        is_skipped = line.kind == "skip" and line.question in state.conversation.skipped
        yield Remark(
            **line.model_dump(exclude={"evidence", "criterion"}),
            asked=asked and asked.text,
            number=numbers.get(line.evidence or ""),
            corrected=bool(item and item.supersedes),
            undoable=can_undo and is_skipped,
        )
