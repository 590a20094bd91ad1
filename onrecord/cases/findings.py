"""What a case found, criterion by criterion, and what it did. The hand-off is made of these."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import chain

from pydantic import JsonValue

from onrecord.cases import wording
from onrecord.cases.case_record import CaseRecord
from onrecord.frozen import Frozen
from onrecord.policy.amendments import Corrected
from onrecord.policy.events import Assessed, Decided, Observed, Received
from onrecord.policy.evidence import Content, EvidenceKind
from onrecord.policy.messages import Review
from onrecord.policy.receipts import Result
from onrecord.policy.verdicts import SCORED, Quote
from onrecord.policy.views import Case, approval_request
from onrecord.rubrics.schema import State

_BEGINNING = 300
_SENTENCE = re.compile(r"\S.*?(?:[.!?](?=\s)|[。！？]|$)", re.MULTILINE)
_WORTH_SHOWING = 15
"""Characters. "Hello," and "Best regards," are shorter."""
_MOST_UNQUOTED = 2000


class Cited(Frozen):
    text: str
    evidence: str
    name: str
    place: str | None
    internal: bool
    start: int = 0
    kind: EvidenceKind = "document"


class Point(Frozen):
    criterion: str
    text: str
    state: State
    quotes: tuple[Cited, ...]
    missing: str | None
    label: str | None = None
    value: JsonValue = None
    read_by_model: bool = False
    """Code could not read the value from the quoted words, and a model did."""
    conflict: bool = False
    asked: bool = False
    has_limits: bool = False
    correction: Corrected | None = None
    restated: str | None = None
    """The respondent's own correction, in their profile after the close. It was not assessed."""

    @property
    def topic(self) -> str:
        """The text is the last choice, since it states what may have turned out to be untrue."""
        words = re.sub(r"[_.-]+", " ", self.criterion).strip()
        is_a_name = re.search(r"[^\W\d]{3}", words)
        return self.label or (words[0].upper() + words[1:] if is_a_name else self.text)

    @property
    def value_in_words(self) -> str | None:
        """`None` too for a value that would only repeat its quote."""
        if self.value is None:
            return None
        words = wording.value(self.value)
        repeats = (_bare(words) == _bare(each.text) for each in widest(self.quotes))
        return None if any(repeats) else words


class Action(Frozen):
    """A tool call or a fixed message that the rubric led to."""

    id: str
    at: datetime
    tool: str | None
    arguments: dict[str, JsonValue] | None
    text: str | None
    result: Result | None = None
    """`None` while it waits for approval, or runs."""
    reviewed_by: str | None = None
    output: Cited | None = None
    """The beginning of what the tool gave back."""


def points(record: CaseRecord, case: Case) -> Iterator[Point]:
    state = record.corrected
    restated = {each.criterion: each for each in record.late}
    for id, result in case.criteria.items():
        value, theirs, spec = result.value, restated.get(id), state.criterion(id).value
        if theirs and result.correction and _is_later(record, result.correction, theirs):
            theirs = None
        quotes = result.quotes
        if result.original and result.state in SCORED and not (value and value.by == "staff"):
            quotes = result.original.quotes  # The person judged the same words differently.
        yield Point(
            criterion=id,
            text=result.text,
            state=result.state,
            quotes=tuple(cited(case, each) for each in quotes),
            missing=result.missing,
            label=result.label,
            value=value.value if value else None,
            read_by_model=bool(value and value.by == "model"),
            conflict=result.conflict,
            asked=bool(state.questions_about(id)),
            has_limits=bool(
                spec and (spec.min or spec.max or spec.one_of or spec.equals is not None)
            ),
            correction=result.correction,
            restated=theirs.text if theirs else None,
        )


def cited(case: Case, quote: Quote) -> Cited:
    item = next(each for each in case.evidence if each.id == quote.evidence)
    return Cited(
        text=quote.text,
        evidence=item.id,
        name=item.name,
        place=quote.place,
        internal=item.internal,
        start=quote.start,
        kind=item.kind,
    )


def widest(quotes: Sequence[Cited]) -> list[Cited]:
    """Without those that are part of another, as a value's words are of their sentence."""
    found = {each.text.strip(): each for each in reversed(quotes)}
    kept = [each for text, each in found.items() if sum(text in other for other in found) == 1]
    return sorted(kept, key=lambda each: (int(each.evidence[1:]), each.start))


def outermost(quotes: Sequence[Quote]) -> list[Quote]:
    """Like `widest`, but by their places in the evidence, and in the order given."""

    def holds(outer: Quote, inner: Quote) -> bool:
        is_around = outer.start <= inner.start and inner.end <= outer.end
        return outer is not inner and outer.evidence == inner.evidence and is_around

    spans = {(each.evidence, each.start, each.end): each for each in quotes}.values()
    return [each for each in spans if not any(holds(other, each) for other in spans)]


def beginning(record: CaseRecord, id: str) -> Cited | None:
    """`None` for a long document, which would have to be fetched from the store."""
    item = record.submissions[int(id[1:]) - 1]
    if not isinstance(content := item.content, Content):
        return None
    start = next((end for first, end in content.context if first == 0), 0)
    text = content.text[start:].strip()
    text = text if len(text) <= _BEGINNING else text[:_BEGINNING].rstrip() + "…"
    about = item.model_dump(include={"name", "kind", "internal"})
    return Cited(text=text, evidence=id, place=None, start=start, **about) if text else None


def unquoted(record: CaseRecord, case: Case, shown: Sequence[Cited | Quote]) -> Iterator[Cited]:
    """The rest of what the respondent wrote. An assessor can miss the one thing that matters."""
    room = _MOST_UNQUOTED
    for item, given in zip(case.evidence, record.submissions, strict=True):
        is_theirs = item.kind == "answer" and not (item.internal or item.superseded_by)
        if not (is_theirs and isinstance(content := given.content, Content)):
            continue
        spans = [(e.start, e.start + len(e.text)) for e in shown if e.evidence == item.id]
        sentences = list(_sentences_outside(content, spans))
        if sentences and room > 0:
            text, length = " ".join(each[0] for each in sentences), min(room, 2 * _BEGINNING)
            text = text if len(text) <= length else text[:length].rstrip() + "…"
            room -= len(text)
            about = item.model_dump(include={"name", "kind", "internal"})
            yield Cited(
                text=text, evidence=item.id, place=None, start=sentences[0].start(), **about
            )


def _sentences_outside(content: Content, spans: list[tuple[int, int]]) -> Iterator[re.Match[str]]:
    for sentence in _SENTENCE.finditer(content.text):
        start, end = sentence.span()
        if any(first <= start < last for first, last in content.context):
            continue
        covered = max([0, *(min(end, last) - max(start, first) for first, last in spans)])
        # Around a quoted value there are always some words, such as "My order number is".
        if end - start - covered >= _WORTH_SHOWING * (2 if covered else 1):
            yield sentence


def actions(record: CaseRecord) -> Iterator[Action]:
    found: dict[str, Action] = {}
    for moment in record.moments():
        event, state, before = moment.event, moment.after, moment.before
        if isinstance(event, Decided) and state.pending and not event.question:
            asked = approval_request(state, state.pending)
            fields = asked.model_dump(include={"id", "tool", "arguments", "text"})
            found[asked.id] = Action(at=event.at, result=record.results.get(asked.id), **fields)
        elif isinstance(event, Received) and isinstance(review := event.message.body, Review):
            if review.receipt in found and before and before.pending != state.pending:
                by = {"reviewed_by": review.by}
                found[review.receipt] = found[review.receipt].model_copy(update=by)
        elif isinstance(event, Observed) and event.receipt in found and event.items:
            output = {"output": beginning(record, state.evidence[-len(event.items)].id)}
            found[event.receipt] = found[event.receipt].model_copy(update=output)
    # One that went stale or was overtaken was never done, and nobody had decided on it.
    return (e for e in found.values() if e.reviewed_by or e.result not in ("stale", "overtaken"))


def unread(record: CaseRecord) -> Iterator[str]:
    """Evidence that no assessment took in. What an earlier one read stays read if a later fails."""
    conditions = {each.id for each in record.state.rubric.conditions}
    read = set[str]()
    for moment in record.moments():
        event, state = moment.event, moment.after
        read.update(q.evidence for each in state.criteria for q in state.verdict(each.id).quotes)
        if isinstance(event, Assessed) and state.plan:
            judged = set(chain.from_iterable(state.plan.calls)) or set(state.plan.checks)
            failed = {id for id, verdict in event.verdicts.items() if verdict.cause}
            if judged - conditions - failed:
                read.update(state.plan.evidence_ids)
    # A message for staff is never assessed, and is among what was raised.
    kept = (e for e in record.state.evidence if not e.superseded_by and e.kind != "message")
    return (each.id for each in kept if each.id not in read)


def _bare(text: str) -> str:
    return text.strip(" .!\n").casefold()


def _is_later(record: CaseRecord, one: object, other: object) -> bool:
    order = record.amendments
    return one in order and order.index(one) > order.index(other)
