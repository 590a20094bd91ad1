"""Turns an inbound mail into a case's evidence: an answer for each question, then its files."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from onrecord.cases import mail_wording
from onrecord.cases.case_record import CaseRecord
from onrecord.cases.staging import Staging
from onrecord.intake.mail_answers import find_answers
from onrecord.intake.quoted_links import without_private_links
from onrecord.intake.reading import Document, read_mail
from onrecord.intake.replies import split_reply
from onrecord.policy.messages import Submit

if TYPE_CHECKING:
    from onrecord.intake.arrivals import Arrival

_LONGEST_SEARCHED = 1_000_000


@dataclass(frozen=True)
class Mail:
    arrival: "Arrival"
    whole: Document
    attachments: tuple[Document, ...]

    @classmethod
    def read(cls, arrival: "Arrival", data: bytes) -> Self:
        """This blocks while the parsers run."""
        whole, *attachments = read_mail(without_private_links(data))
        return cls(arrival, whole, tuple(attachments))

    @property
    def body(self) -> str:
        content = self.whole.content
        return content.text[content.context[0][1] :].strip()

    @property
    def unread(self) -> list[str]:
        """A sentence for each attachment that could not be read."""
        return [each for each in self.whole.content.warnings if each.startswith("the attachment ")]

    def opening(self) -> dict[str | None, str]:
        """The subject is part of it: many people put the order's number nowhere else."""
        envelope = self.arrival.envelope
        text = split_reply(self.body, envelope).text or self.body
        words = text if text.startswith(envelope.subject) else f"{envelope.subject}\n\n{text}"
        return {None: words.strip()} if words.strip() else {}

    def answers(self, record: CaseRecord) -> dict[str | None, str]:
        """By question. Words beside none go with the first in the mail that they answer."""
        envelope, sent = (
            self.arrival.envelope,
            mail_wording.sent_to(record, self.arrival.references),
        )
        if len(self.body) > _LONGEST_SEARCHED:  # A pasted log. The policy sets our words apart.
            general, found = split_reply(self.body, envelope).text, dict[str, str]()
        else:
            general, found = find_answers(self.body, envelope, sent)
        answers: dict[str | None, str] = dict(found.items())
        if general:
            first = next(iter([*sent.numbered, *found]), None)
            answers[first] = "\n\n".join(filter(None, [answers.get(first), general]))
        return answers

    def words(self, record: CaseRecord) -> str:
        """All that the sender wrote, for a person to read."""
        return "\n\n".join(self.answers(record).values())

    def submit(self, staging: Staging, answers: dict[str | None, str]) -> Submit:
        """The first answer keeps the original, and whatever was hidden in it."""
        items, whole = [], self.whole
        for question, text in answers.items():
            content = whole.content.model_copy(update={"text": text, "context": ()})
            document = whole.model_copy(update={"content": content})
            item = staging.submission(document, "answer")
            items.append(item.model_copy(update={"question": question}))
            bare = content.model_copy(update={"hidden": (), "warnings": ()})
            whole = Document(name=whole.name, content=bare, original=None)
        files = (staging.submission(each, "document") for each in self.attachments)
        return Submit(items=(*items, *files))
