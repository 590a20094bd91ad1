"""What the next person needs, as a colleague would put it. Code assembles it from quotes."""

import json
from collections.abc import Iterator, Sequence

from onrecord.cases import findings, wording
from onrecord.cases.case_record import CaseRecord
from onrecord.cases.findings import Action, Cited, Point
from onrecord.frozen import Frozen
from onrecord.outline import Line, Outline, Section, Span
from onrecord.policy.conversation import Raised
from onrecord.policy.evidence import Evidence
from onrecord.policy.receipts import Outcome, Reason, Result
from onrecord.policy.verdicts import SCORED
from onrecord.policy.views import FailedAction
from onrecord.rubrics.schema import State

_UNKNOWN = {
    State.UNAVAILABLE: "not known, or there is none",
    State.DECLINED: "they chose not to say",
    State.UNASSESSED: "not assessed, through a fault on our side",
}
_RESULTS: dict[Result | None, str] = {
    None: "not done yet",
    "succeeded": "it succeeded",
    "failed": "it failed",
    "queued": "it was queued for sending",
    "denied": "it was not done",
    "expired": "nobody approved it in time, so it was not done",
}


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
    name: str | None = None
    email: str | None = None
    is_profile: bool = False
    headline: str | None = None
    """The criterion that says what they want."""
    opening: Cited | None = None
    """How their first message began."""
    also_said: tuple[Cited, ...] = ()
    """What they wrote that is quoted nowhere else here."""
    taken_over_by: str | None = None
    decision: str | None = None
    """In words, with the score, its coverage and its bounds. Only for a rubric that decides."""
    attachments: tuple[Evidence, ...] = ()
    actions: tuple[Action, ...] = ()
    link: str | None = None
    """The case's page."""

    def markdown(self) -> str:
        return self.outline().markdown()

    def text(self) -> str:
        return self.outline().text()

    def html(self) -> str:
        return self.outline().html()

    def outline(self) -> Outline:
        return _Writer(self).outline()


def handoff(record: CaseRecord, link: str | None = None) -> Handoff:
    case, state = record.view(), record.state
    facts, unknown = list[Point](), list[Point]()
    for point in findings.points(record, case):
        result = case.criteria[point.criterion]
        if point.state in SCORED or point.restated:
            facts.append(point)
        elif result.scored or result.required or point.criterion == case.trigger:
            unknown.append(point)  # A signal that never fired is not news.
    current = [each for each in case.evidence if not each.superseded_by]
    first = next((each for each in current if not each.internal), None)
    # A reply to our own question, such as "8 months", says nothing of how it began.
    opening = findings.beginning(record, first.id) if first and not first.question else None
    quoted = [each for point in (*facts, *unknown) for each in point.quotes]
    leads = any(each.criterion == state.rubric.headline for each in facts) or state.rubric.profile
    quoted += [opening] if opening and not leads else []
    raised = [each.quote for each in case.raised if each.quote]
    return Handoff(
        case=case.case,
        rubric=case.rubric,
        subject=case.subject,
        context=state.terms.context,
        outcome=case.outcome,
        reason=case.reason,
        trigger=case.trigger,
        facts=tuple(facts),
        unknown=tuple(unknown),
        gaps=case.gaps,
        unread=tuple(findings.unread(record)),
        head=case.head,
        failed_actions=case.failed_actions,
        raised=case.raised,
        pictures=tuple(each for each in current if "picture" in each.flags),
        appended=tuple(each.name for each in record.appended),
        name=record.name,
        email=record.email,
        is_profile=state.rubric.profile,
        headline=state.rubric.headline,
        opening=opening,
        also_said=tuple(findings.unquoted(record, case, [*quoted, *raised])),
        taken_over_by=case.taken_over_by,
        decision=" ".join(wording.result(case)[:2]) if case.decision else None,
        attachments=tuple(each for each in current if each.kind == "document"),
        actions=tuple(findings.actions(record)),
        link=link,
    )


class _Writer:
    def __init__(self, handoff: Handoff) -> None:
        self.of = handoff
        points = {each.criterion: each for each in (*handoff.facts, *handoff.unknown)}
        self.cause = points.get(handoff.trigger or "")
        self.trigger = self.cause if handoff.reason == "rubric_action" else None
        headline = points.get(handoff.headline or "")
        self.headline = headline if headline in handoff.facts else None

    def outline(self) -> Outline:
        of = self.of
        # What leads is not said again below.
        facts = [each for each in of.facts if each not in (self.headline, self.trigger)]
        against = [each for each in facts if each.state is State.NEGATIVE and not each.restated]
        parts: list[tuple[str | None, Sequence[Line]]] = [
            (None, list(self._lead())),
            ("Raised to staff", list(self._raised())),
            ("What we know", [self._fact(each) for each in facts if each not in against]),
            ("Not met, or ruled out", [self._fact(each) for each in against]),
            ("Still unknown", [self._unknown(each) for each in of.unknown]),
            ("They also wrote", [self._also(each) for each in of.also_said]),
            ("Attachments", list(self._attachments())),
            ("Actions", [self._action(each) for each in of.actions]),
            (None, list(self._ending())),
        ]
        sections = (Section(heading=name, lines=tuple(lines)) for name, lines in parts if lines)
        kind = "Profile" if of.is_profile and of.outcome != "escalated" else "Hand-off"
        return Outline(title=f"{kind}: {of.name or of.subject or of.case}", sections=(*sections,))

    def _lead(self) -> Iterator[Line]:
        of = self.of
        who = dict.fromkeys(filter(None, [of.name, of.email, of.subject]))
        details = [", ".join(who), *(f"{name}: {value}" for name, value in of.context.items())]
        if any(details):
            yield _labelled("Who", _words("; ".join(filter(None, details))))
        if self.headline:
            label = self._name(self.headline).model_copy(update={"text": "What they want:"})
            yield label, _words(" "), *self._found(self.headline)
        elif of.opening and not of.is_profile:
            yield _labelled("It began with", *self._quotes([of.opening]))
        yield _labelled("Why it is here", *self._why())
        if of.decision:
            yield _labelled("Decision", _words(of.decision.removeprefix("Decision: ")))
        yield from ((Span(text=wording.failure(e), bold=True),) for e in of.failed_actions)
        if unread := [id for id in of.unread if all(id != each.id for each in of.pictures)]:
            links = [Span(text=id, link=self._to(id)) for id in unread]
            yield _labelled("Not assessed, so please read", *_joined(links, ", "))

    def _why(self) -> Iterator[Span]:
        of, trigger = self.of, self.trigger
        if of.outcome is None and of.taken_over_by:
            yield _words(f"{of.taken_over_by} has taken it over.")
        elif trigger:
            did = "Escalated" if of.outcome == "escalated" else "Stopped"
            how = "" if trigger.state is State.SUFFICIENT else f", {wording.STATES[trigger.state]}"
            yield from (_words(f"{did} on “"), self._name(trigger), _words(f"”{how}"))
            found = self._found(trigger)
            yield from (_words(": "), *found) if found else (_words("."),)
        else:
            yield _words(
                wording.ending(of.outcome, of.reason, self.cause.topic if self.cause else None)
            )

    def _raised(self) -> Iterator[Line]:
        restated = [each.restated for each in self.of.facts if each.restated]
        for each in self.of.raised:
            quote = each.quote
            if not (quote and quote.text):
                yield (_words(wording.raised(each)),)
            elif not any(text.startswith(quote.text) for text in restated):
                where = Span(text=wording.RAISED[each.kind], link=self._to(quote.evidence))
                yield where, _words(f": “{quote.text.strip()}”")

    def _fact(self, point: Point) -> Line:
        return self._name(point), _words(": "), *self._found(point)

    def _found(self, point: Point) -> list[Span]:
        if point.restated:
            note = "(they corrected this after the close, and it was not assessed)"
            return [_words(f"“{point.restated}” {note}")]
        said = self._quotes(point.quotes)
        if value := point.value_in_words:
            said = [_words(value + (", from " if said else "")), *said]
        notes = "; ".join(_notes(point))
        return [*said, _words(f"{' ' if said else ''}({notes})")] if notes else said

    def _unknown(self, point: Point) -> Line:
        why = _UNKNOWN.get(point.state) or ("asked, not answered" if point.asked else "not asked")
        if point.correction:
            why = f"{wording.STATES[point.state]}, as {point.correction.by} corrected it"
        gap = " (required)" if point.criterion in self.of.gaps else ""
        said = self._quotes(point.quotes)
        return self._name(point), _words(f"{gap}: {why}{', ' if said else ''}"), *said

    def _also(self, said: Cited) -> Line:
        where = Span(text=said.evidence, link=self._to(said.evidence, said.start))
        return _words(f"“{said.text}” ("), where, _words(")")

    def _attachments(self) -> Iterator[Line]:
        for each in dict.fromkeys((*self.of.attachments, *self.of.pictures)):
            notes = ["internal"] if each.internal else []
            if "picture" in each.flags:
                how = "not read or redacted" if "unread" in each.flags else "read by OCR"
                notes.append(f"a picture to look at, {how}")
            name = Span(text=each.name, link=self._to(each.id))
            yield (name, _words(f" ({'; '.join(notes)})")) if notes else (name,)
        for late in self.of.appended:
            yield (_words(f"{late} (internal; added after the close, and not assessed)"),)

    def _action(self, action: Action) -> Line:
        given = (action.arguments or {}).items()
        shown = (f"{k} {v if isinstance(v, str) else json.dumps(v)}" for k, v in given)
        details = f" with {', '.join(shown)}" if given else f" “{action.text}”" * bool(action.text)
        result = _RESULTS.get(action.result, "the case moved on first, so it was not done")
        if action.reviewed_by:
            verb = "denied" if action.result == "denied" else "approved"
            result = f"{verb} by {action.reviewed_by}; {result}"
        link = self.of.link and f"{self.of.link}/decisions/{action.id}"
        line = Span(text=action.tool or "Message", bold=True, link=link), _words(details)
        output = (_words(", and gave "), *self._quotes([action.output])) if action.output else ()
        return *line, _words(f": {result}"), *output

    def _ending(self) -> Iterator[Line]:
        of = self.of
        if of.link and not of.link.startswith("/"):
            yield _words("Open the case: "), Span(text=of.link, link=of.link)
        yield (_words(f"Case {of.case}, rubric {of.rubric}, record head {of.head}."),)

    def _name(self, point: Point) -> Span:
        link = self.of.link and f"{self.of.link}#criterion-{point.criterion}"
        if point.quotes:
            link = self._to(point.quotes[0].evidence, point.quotes[0].start)
        return Span(text=point.topic, bold=True, link=link)

    def _quotes(self, quotes: Sequence[Cited]) -> list[Span]:
        spans = list[Span]()
        for quote in findings.widest(quotes):
            spans.append(_words(f"{' ' if spans else ''}“{quote.text.strip()}”"))
            source = ", ".join(filter(None, [quote.name, "internal" if quote.internal else None]))
            if quote.internal or quote.kind != "answer":
                link = self._to(quote.evidence, quote.start)
                spans += [_words(" ("), Span(text=source, link=link), _words(")")]
        return spans

    def _to(self, evidence: str, start: int | None = None) -> str | None:
        if (
            not self.of.link or not evidence.removeprefix("e").isdecimal()
        ):  # A letter is no evidence.
            return self.of.link and f"{self.of.link}#conversation"
        place = "" if start is None else f"?at={start}#at-{start}"
        return f"{self.of.link}/evidence/{evidence}{place}"


def _notes(point: Point) -> Iterator[str]:
    if point.read_by_model:
        yield "a model's reading of those words"
    if point.state is State.NEGATIVE and point.value is not None and point.has_limits:
        yield "outside the rubric's limits"
    if point.conflict:
        yield "the evidence disagrees with itself"
    elif point.state is State.WEAK:
        yield "less than was wanted"
    if given := point.correction:
        yield f"corrected to {wording.STATES[given.state]} by {given.by}: {given.reason}"


def _words(text: str) -> Span:
    return Span(text=text)


def _labelled(label: str, *spans: Span) -> Line:
    return Span(text=f"{label}:", bold=True), _words(" "), *spans


def _joined(spans: Sequence[Span], between: str) -> list[Span]:
    return [each for span in spans for each in (_words(between), span)][1:]
