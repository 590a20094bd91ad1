"""Words each notice from the record. Those for the respondent draw on no evidence at all."""

from collections.abc import Iterator
from typing import assert_never

from pydantic import JsonValue

from onrecord.activities.ticket_notices import on_ticket
from onrecord.cases import wording
from onrecord.cases.case_record import CaseRecord
from onrecord.cases.handoff import handoff
from onrecord.cases.own_words import own_words
from onrecord.outbound.notices import Notice
from onrecord.policy.amendments import NoticeKind, Said
from onrecord.policy.events import Telling
from onrecord.policy.views import Case, approval_request
from onrecord.rubrics.schema import Translation

FOR_RESPONDENT: tuple[NoticeKind, ...] = ("question", "reminder", "message")
_SHOWN = {"id", "criterion", "text", "why", "options"}


def notice_id(case: str, sequence: int, kind: NoticeKind) -> str:
    return f"{case}-{sequence}-{kind}"


def compose(record: CaseRecord, kind: NoticeKind, link: str | None) -> Notice:
    """The same record always gives the same notice, so a retry repeats it exactly."""
    terms = record.state.terms
    outline = None
    if kind == "handoff":
        summary = handoff(record, link)
        outline = summary.outline()
        subject, text = outline.title, outline.markdown()
        data: dict[str, JsonValue] = {"handoff": summary.model_dump(mode="json")}
    else:
        subject, text, data = _word(record, kind)
    return Notice(
        id=notice_id(record.case, record.head.sequence, kind),
        kind=kind,
        case=record.case,
        at=record.state.at,
        subject=" ".join(subject.split()),
        text=text,
        outline=outline,
        data={"about": terms.subject, "context": {**terms.context}, **data},
        recipient=record.email if kind in FOR_RESPONDENT else None,
        link=link,
        ticket=on_ticket(record, kind),
    )


def _word(record: CaseRecord, kind: NoticeKind) -> tuple[str, str, dict[str, JsonValue]]:
    state = record.state
    rubric, who = state.rubric, state.terms.subject or record.case
    language = state.conversation.language or rubric.language
    title = rubric.translations.get(language, Translation()).title or rubric.title or rubric.name
    _ = own_words(language).catalogue.gettext
    # A notice of a letter is built from the entry that holds it.
    letter = next((each for head, each in record.letters if head == record.head), None)
    match kind:
        case "question" | "reminder":
            question = state.open_question
            assert question is not None
            subject = _("%(title)s: a question") if kind == "question" else _("Reminder: %(title)s")
            shown = question.model_dump(mode="json", include=_SHOWN)
            say = state.conversation.say if kind == "question" else None
            asked = (
                x for q in (question, *state.also_open) for x in (q.text, " / ".join(q.options))
            )
            data: dict[str, JsonValue] = {"question": shown, "say": say}
            if state.also_open:
                data["also"] = [
                    each.model_dump(mode="json", include=_SHOWN) for each in state.also_open
                ]
            return subject % {"title": title}, "\n\n".join(filter(None, [say, *asked])), data
        case "message" if isinstance(letter, Said):
            return title, f"{letter.text}\n\n{letter.by}", {"message": letter.text, "by": letter.by}
        case "message":
            pending, text = state.pending, state.conversation.say or ""
            if pending and pending.stage == "dispatched" and not pending.question:
                text = approval_request(state, pending).text or ""
            return title, text, {"message": text}
        case "raised":
            event = record.events[-1][1]
            raised = event.raised if isinstance(event, Telling) else ()
            raised = record.view().raised[-1:] if letter else raised
            text = "\n".join(map(wording.raised, raised))
            return (
                f"For staff: {who}",
                text,
                {"raised": [e.model_dump(mode="json") for e in raised]},
            )
        case "approval":
            assert state.pending is not None
            request = approval_request(state, state.pending)
            text = (
                "This waits for approval until "
                f"{request.expires_at:%Y-%m-%d %H:%M} UTC:\n\n{wording.action(request)}\n\n"
                f"onrecord approve {record.case} --approval {request.id} --by NAME"
            )
            return f"Approval needed: {who}", text, {"approval": request.model_dump(mode="json")}
        case "handoff":
            raise AssertionError("a hand-off is worded from its outline")
        case "result":
            case = record.view()
            lines = [wording.ending_of(case), *wording.result(case), *_values(case)]
            fields = {"outcome", "reason", "decision", "needs_confirmation", "gaps", "head"}
            fields |= {"score", "coverage", "bounds", "values", "trigger", "corrections"}
            result = case.model_dump(mode="json", include=fields)
            result["states"] = {id: each.state.value for id, each in case.criteria.items()}
            result["levels"] = {id: e.score for id, e in case.criteria.items() if e.scale}
            return f"Result: {who}", "\n".join(lines), {"result": result}
        case _:
            assert_never(kind)


def _values(case: Case) -> Iterator[str]:
    for id, value in case.values.items():
        yield f"{case.criteria[id].label or id}: {' '.join(wording.value(value).split())}"
