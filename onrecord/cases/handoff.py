"""What the next person needs: the facts with their quotes, and what is still unknown."""

import re
from collections.abc import Iterator

from pydantic import JsonValue

from onrecord.cases import wording
from onrecord.cases.case_record import CaseRecord
from onrecord.frozen import Frozen
from onrecord.policy.conversation import Raised
from onrecord.policy.evidence import Evidence
from onrecord.policy.receipts import Outcome, Reason
from onrecord.policy.verdicts import SCORED
from onrecord.policy.views import FailedAction
from onrecord.rubrics.schema import State


class Cited(Frozen):
    text: str
    evidence: str
    name: str
    place: str | None
    internal: bool


class Point(Frozen):
    criterion: str
    text: str
    state: State
    quotes: tuple[Cited, ...]
    missing: str | None
    label: str | None = None
    value: JsonValue = None


class Handoff(Frozen):
    """For staff only: it may quote internal evidence."""

    case: str
    rubric: str
    subject: str | None
    context: dict[str, str]
    outcome: Outcome | None
    reason: Reason | None
    trigger: str | None
    """The criterion that made the rubric escalate."""
    facts: tuple[Point, ...]
    unknown: tuple[Point, ...]
    gaps: tuple[str, ...]
    unread: tuple[str, ...]
    """Evidence that no assessment took in. The person should read it."""
    head: str | None
    failed_actions: tuple[FailedAction, ...] = ()
    appended: tuple[str, ...] = ()
    """The names of internal evidence that came after the close. The case's page has the text."""
    raised: tuple[Raised, ...] = ()
    """What the respondent was told had been left for the team."""
    pictures: tuple[Evidence, ...] = ()
    """Screenshots, photos and scans. One that is flagged `unread` was not redacted either."""

    def markdown(self) -> str:
        return "\n".join(self._lines()) + "\n"

    def _lines(self) -> Iterator[str]:
        yield f"# Hand-off: {_plain(self.subject or self.case)}\n"
        yield wording.ending(self.outcome, self.reason, self.trigger and _plain(self.trigger))
        yield from (f"\n**{_plain(wording.failure(each))}**\n" for each in self.failed_actions)
        yield from (f"- {_plain(name)}: {_plain(value)}" for name, value in self.context.items())
        if self.raised:
            yield "\n## Raised to staff\n"
            yield from (f"- {_plain(wording.raised(each))}" for each in self.raised)
        for title, points in (("Known", self.facts), ("Still unknown", self.unknown)):
            yield f"\n## {title}\n"
            if not points:
                yield "Nothing."
            for point in points:
                gap = ", a gap" if point.criterion in self.gaps else ""
                name, state = _plain(point.label or point.text), wording.STATES[point.state]
                value = "" if point.value is None else f": {_plain(wording.value(point.value))}"
                yield f"- **{name}**{value} ({state}{gap})"
                for quote in point.quotes:
                    where = [quote.name, quote.place, "internal" if quote.internal else None]
                    yield f'  - "{_plain(quote.text)}" ({_plain(", ".join(filter(None, where)))})'
                if point.missing:
                    yield f"  - Missing: {_plain(point.missing)}"
        if self.unread:
            yield f"\nNot assessed, so please read: {', '.join(self.unread)}."
        for each in self.pictures:
            how = "not read or redacted" if "unread" in each.flags else "read by OCR"
            yield f"\nPicture to look at: {_plain(each.name)} ({each.id}, {how})."
        if self.appended:
            yield f"\nAdded after the close: {_plain(', '.join(self.appended))}."
        yield f"\nCase `{self.case}`, record head `{self.head}`."


def handoff(record: CaseRecord) -> Handoff:
    case, state = record.view(), record.state
    evidence = {item.id: item for item in case.evidence}
    facts, unknown = list[Point](), list[Point]()
    for id, result in case.criteria.items():
        quotes = tuple(
            Cited(
                text=quote.text,
                evidence=quote.evidence,
                name=evidence[quote.evidence].name,
                place=quote.place,
                internal=evidence[quote.evidence].internal,
            )
            for quote in result.quotes
        )
        point = Point(
            criterion=id,
            text=result.text,
            state=result.state,
            quotes=quotes,
            missing=result.missing,
            label=result.label,
            value=result.value.value if result.value else None,
        )
        if result.state in SCORED:
            facts.append(point)
        elif result.scored or result.required:  # A trigger that never fired is not news.
            unknown.append(point)
    unread = case.evidence if state.unread else case.evidence[state.assessed :]
    return Handoff(
        case=case.case,
        rubric=case.rubric,
        subject=case.subject,
        context=state.terms.context,
        outcome=case.outcome,
        reason=case.reason,
        trigger=state.closure.criterion if state.closure else None,
        facts=tuple(facts),
        unknown=tuple(unknown),
        gaps=case.gaps,
        unread=tuple(item.id for item in unread if not item.superseded_by),
        head=case.head,
        failed_actions=case.failed_actions,
        raised=case.raised,
        pictures=tuple(e for e in case.evidence if "picture" in e.flags and not e.superseded_by),
        appended=tuple(each.name for each in record.appended),
    )


def _plain(text: str) -> str:
    """Keeps someone's words on one line, and from becoming links, images or HTML."""
    return re.sub(r"([\\`*\[\]<>|~&]|\b_|_\b)", r"\\\1", " ".join(text.split()))
