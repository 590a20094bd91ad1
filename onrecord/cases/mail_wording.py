"""The words of a mail to a respondent, and the same words again for reading their reply."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache

from onrecord.assessors.providers import company_of
from onrecord.cases.case_record import CaseRecord
from onrecord.cases.own_words import offered, own_words
from onrecord.intake.mail_answers import ANYTHING, Asked, Sent
from onrecord.outbound.mail_message import Paragraph, stamp
from onrecord.outbound.mail_table import EmailTable, mailbox
from onrecord.outbound.notices import Notice
from onrecord.policy.amendments import Delivered, Said
from onrecord.policy.events import Question, Telling
from onrecord.policy.state import CaseState
from onrecord.rubrics.schema import Translation


def N_(phrase: str) -> str:
    """Marks a phrase for the catalogues. It is translated where it is used."""
    return phrase


_HELLO = N_("Hello %(name)s,")
_ANSWERING = N_("This is a reply from %(sender)s to your email.")
_INVITED = N_("You have a few questions from %(sender)s, about this: %(title)s.")
_REMINDER = N_("This is a reminder that we are waiting for your answer.")
_REPLY = N_("Reply to this email in your own words.")
_UNDER = N_("You can write each answer under its question.")
_UNTIL = N_("You can answer until %(deadline)s.")
_OR_PAGE = N_("You can also answer on your private page:")
_ON_PAGE = N_("Please answer on your private page:")
_PAGE = N_("Your private page:")
_AI = N_(
    "This email is automatic. An AI model reads what you send, judges which topics it covers, "
    "and may word the next question. It can be wrong."
)
_PROVIDER = N_("For that, your words are sent to %(provider)s, or to a compatible service.")
_KEPT = N_("Your answers are stored encrypted for at least %(span)s.")
_KEYWORDS = N_("To reach a person, reply with the word PERSON. To stop, reply with the word STOP.")
_SAY_SO = N_("To reach a person, or to stop, say so in your answer.")
_LATE = N_("If you reply to this email, your message goes to the team.")
_RECEIPT = N_(
    "The attached receipt is a small signed file that stands for your record. It holds none of "
    "your words. Your reference is %(case)s."
)
_ENDINGS = (_REPLY, _OR_PAGE, _ON_PAGE, _PAGE, _AI, _LATE)
_OPENINGS = (_ANSWERING, _INVITED, _REMINDER)
_OTHERS = (*_OPENINGS, _UNDER, _UNTIL, _PROVIDER, _KEPT, _KEYWORDS, _SAY_SO, _RECEIPT)


def paragraphs(
    record: CaseRecord, notice: Notice, channel: EmailTable, *, is_first: bool, is_last: bool
) -> Iterator[Paragraph]:
    """`is_first` mail says who is asking and why. `is_last` has the closing words and a receipt."""
    state = record.state
    own, questions = own_words(language_of(state)), asked_now(state)
    _, asks = own.catalogue.gettext, notice.kind != "message"
    is_from_staff = any(head == record.head for head, _letter in record.letters)
    if is_first and not is_from_staff:
        yield from _introduction(state, channel, asks)
    if not asks:
        yield Paragraph(text=notice.text)
    else:
        said = _(_REMINDER) if notice.kind == "reminder" else state.conversation.say
        if said:
            yield Paragraph(text=said)
        for number, each in enumerate(questions, 1):
            text = f"{number}. {each.text}" if len(questions) > 1 else each.text
            yield Paragraph(kind="question", text=text, notes=_notes(state, each, said or ""))

    until = _(_UNTIL) % {"deadline": own.minute(state.deadline, state.terms.calendar)}
    if asks and channel.takes_replies:
        under = [_(_UNDER)] if len(questions) > 1 else []
        yield Paragraph(text=" ".join([_(_REPLY), *under, until]))
    elif state.closure and channel.takes_replies:
        yield Paragraph(text=_(_LATE))
    if notice.link:
        page = _PAGE if not asks else _OR_PAGE if channel.takes_replies else _ON_PAGE
        yield Paragraph(text=_(page), link=notice.link)
    if is_last:
        yield Paragraph(kind="small", text=_(_RECEIPT) % {"case": record.case})
    if is_from_staff or (state.taken_over_by and not is_first):
        return  # No model reads what they write to a person, and no keyword acts on it.
    if is_first or not state.closure:
        yield Paragraph(kind="small", text=disclosure(state))
    if not (state.closure or state.taken_over_by) and state.terms.policy > 1:
        yield Paragraph(kind="small", text=_(_KEYWORDS if channel.takes_replies else _SAY_SO))


def disclosure(state: CaseState) -> str:
    own = own_words(language_of(state))
    _, provider = own.catalogue.gettext, company_of(state.terms.model)
    sent = [_(_PROVIDER) % {"provider": provider}] if provider else []
    return " ".join([_(_AI), *sent, _(_KEPT) % {"span": own.span(state.rubric.retention)}])


def language_of(state: CaseState) -> str:
    return state.conversation.language or state.rubric.language


def asked_now(state: CaseState) -> tuple[Question, ...]:
    return (state.open_question, *state.also_open) if state.open_question else ()


def sent_to(record: CaseRecord, references: Sequence[str]) -> Sent:
    """What a reply may quote. `references` are the mails before it, which may name one of ours."""
    state, numbered = record.state, _asked_in(record, references)

    def asked(question: Question) -> Asked:
        earlier = (each for each in record.submissions if each.question == question.id)
        answers = tuple(record.content(each).text for each in earlier)
        return Asked(question.id, question.text, _notes(state, question, ""), answers)

    said = [e.say.text for _, e in record.events if isinstance(e, Telling) and e.say]
    said += [letter.text for _, letter in record.letters if isinstance(letter, Said)]
    return Sent(
        questions=[asked(each) for each in (*state.answerable, *numbered)],
        numbered=[each.id for each in numbered],
        passages=[*said, *_in_every_language(_OTHERS)],
        endings=_in_every_language(_ENDINGS),
    )


def _asked_in(record: CaseRecord, references: Sequence[str]) -> tuple[Question, ...]:
    """The questions of the latest of our mails that they name. Failing that, those open now."""
    sends = [each for each in record.amendments if isinstance(each, Delivered)]
    named = " ".join(references).lower()
    if not (sends := [each for each in sends if stamp(each.notice) in named]):
        return asked_now(record.state)
    latest = max(sends, key=lambda each: each.sequence)
    if latest.kind == "message":
        return ()
    states = [m.after for m in record.moments() if m.entry.sequence <= latest.sequence]
    return asked_now(states[-1])


def _introduction(state: CaseState, channel: EmailTable, asks: bool) -> Iterator[Paragraph]:
    language, rubric, address = language_of(state), state.rubric, mailbox(channel.sender)
    _ = own_words(language).catalogue.gettext
    sender = rubric.sender or address.display_name or address.domain
    title = rubric.translations.get(language, Translation()).title or rubric.title or rubric.name
    if state.conversation.by_mail:
        # With no name: whoever wrote chose it, and may have forged the address that this goes to.
        yield Paragraph(text=_(_ANSWERING) % {"sender": sender})
    elif asks:
        if state.terms.name:
            yield Paragraph(text=_(_HELLO) % {"name": state.terms.name})
        yield Paragraph(text=_(_INVITED) % {"sender": sender, "title": title.rstrip(".")})


def _notes(state: CaseState, question: Question, said: str) -> tuple[str, ...]:
    """Under policy 1, `why` is the criterion's own text, which is not for the respondent."""
    options = f"({' / '.join(question.options)})" if question.options else ""
    is_new = state.terms.policy > 1 and question.why not in f"{question.text} {said}"
    return tuple(filter(None, (options, question.why if is_new else "")))


@cache
def _in_every_language(phrases: Collection[str]) -> tuple[str, ...]:
    worded = (own.catalogue.gettext(each) for own in offered().values() for each in phrases)
    return tuple(re.sub(r"%\(\w+\)s", ANYTHING, each) for each in worded)
