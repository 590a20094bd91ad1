"""A case as its record tells it, with no help from Temporal."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain

from onrecord.cases.bodies import Body, submissions
from onrecord.cases.letters import with_letters
from onrecord.errors import DamagedError, NotFoundError
from onrecord.policy import reclosing, snapshots, views
from onrecord.policy.amendments import (
    Amendment,
    Appended,
    Delivered,
    Held,
    Identified,
    Letter,
    Readdressed,
    WroteLate,
)
from onrecord.policy.events import Assessed, Decided, Event, Observed, Opened, Picked
from onrecord.policy.evidence import Blob, Content, Item, Submission
from onrecord.policy.receipts import Receipt, Result
from onrecord.policy.requests import Passage, Pick, Request
from onrecord.policy.rules import Policy
from onrecord.policy.snapshots import Plan, Snapshot
from onrecord.policy.state import CaseState
from onrecord.policy.verdicts import Usage, unassessed
from onrecord.policy.versions import policy_of
from onrecord.record.entries import Entry, Head


@dataclass(frozen=True)
class Moment:
    """One event, the entry that sealed it, and the state on either side of it."""

    entry: Head
    event: Event
    before: CaseState | None
    after: CaseState


@dataclass(frozen=True)
class CaseRecord:
    """Immutable, so it can be cached and shared. Documents are fetched when first needed."""

    head: Head
    state: CaseState
    fetch: Callable[[Blob], bytes]
    events: tuple[tuple[Head, Event], ...] = ()
    amendments: tuple[Amendment, ...] = ()
    letters: tuple[tuple[Head, Letter], ...] = ()
    """The amendments that are someone's words, each with its entry."""
    submissions: tuple[Submission, ...] = ()
    results: dict[str, Result] = field(default_factory=dict)
    """How each completed decision ended, by receipt id."""
    held: bool = False
    """As the key file said when the record was read, or in a bundle as its last entry says."""
    builds: tuple[str, ...] = ()
    """Those that sealed its entries, as far as the entries say."""
    size: int = 0
    """Roughly how many bytes this holds once every document is fetched."""
    unamended: "CaseRecord | None" = field(default=None, repr=False, compare=False)
    """If it ends in amendments, the record before them, which is where its workflow goes on."""
    _documents: dict[str, Content] = field(default_factory=dict, repr=False)
    """By digest, so every extension of this record can share it."""

    @classmethod
    def read(cls, entries: Iterable[Entry], fetch: Callable[[Blob], bytes]) -> "CaseRecord":
        record = None
        for entry in entries:
            body = Body.of(entry)
            record = (record or cls.begin(entry.head, body, fetch)).extended(entry.head, body)
        if record is None:
            raise NotFoundError("the record has no entry yet")
        return record

    @classmethod
    def begin(cls, head: Head, body: Body, fetch: Callable[[Blob], bytes]) -> "CaseRecord":
        """An empty record, for `body` to extend."""
        if not body.events or not isinstance(opened := body.events[0], Opened):
            raise DamagedError(f"entry {head.sequence} should open the case, and does not")
        return cls(head=head, state=policy_of(opened.terms).begin(opened), fetch=fetch)

    def extended(self, head: Head, body: Body) -> "CaseRecord":
        state, results, added = self.state, dict(self.results), list[Submission]()
        for event in body.events:
            known = len(state.evidence)
            state = self.policy.apply(state, event)
            if len(state.evidence) > known:
                added.extend(submissions(event))
            if state.last_result:
                results.update([state.last_result])
        stored = sum(item.content.size for item in added if isinstance(item.content, Blob))
        letter = ((head, body.amendment),) if isinstance(body.amendment, Letter) else ()
        return replace(
            self,
            head=head,
            state=state,
            events=(*self.events, *((head, event) for event in body.events)),
            amendments=(*self.amendments, body.amendment) if body.amendment else self.amendments,
            letters=(*self.letters, *letter),
            submissions=(*self.submissions, *added),
            results=results,
            held=body.amendment.held if isinstance(body.amendment, Held) else self.held,
            builds=tuple(dict.fromkeys(filter(None, (*self.builds, body.build)))),
            size=self.size + 8 * stored + 8000 * len(body.events),
            unamended=(self.unamended or self) if body.amendment else None,
        )

    @property
    def case(self) -> str:
        return self.state.terms.case

    @property
    def policy(self) -> Policy:
        return policy_of(self.state)

    @property
    def corrected(self) -> CaseState:
        """The state with the corrections that staff made after the close, which `view` shows."""
        return reclosing.corrected(self.state, self.amendments)

    @property
    def readdressed(self) -> list[Readdressed]:
        return [each for each in self.amendments if isinstance(each, Readdressed)]

    @property
    def email(self) -> str | None:
        """Where the respondent is written to now."""
        return self.readdressed[-1].email if self.readdressed else self.state.terms.email

    @property
    def name(self) -> str | None:
        later = (each.name for each in self.amendments if isinstance(each, Identified))
        return self.state.terms.name or next(later, None)

    @property
    def appended(self) -> list[Submission]:
        """Internal evidence that came after the close."""
        return [item for e in self.amendments if isinstance(e, Appended) for item in e.items]

    @property
    def late(self) -> list[WroteLate]:
        """What the respondent wrote after the close."""
        return [each for _, each in self.letters if isinstance(each, WroteLate)]

    def view(self) -> views.Case:
        shown = views.view(self.state, self.amendments, self.head.digest)
        shown = with_letters(shown, self.events, self.letters)
        if shown.held != self.held:
            shown = shown.model_copy(update={"held": self.held})
        if "failed" not in self.results.values():
            return shown
        return shown.model_copy(update={"failed_actions": tuple(self._failed_actions())})

    @property
    def failed_sends(self) -> list[Delivered]:
        """The notices whose latest attempt through a channel failed."""
        sends = (each for each in self.amendments if isinstance(each, Delivered))
        latest = {(each.notice, each.channel): each for each in sends}
        return [each for each in latest.values() if each.status == "failed"]

    def _failed_actions(self) -> Iterator[views.FailedAction]:
        approved = {
            each.id: each.option.tool
            for each in self.receipts()
            if each.needs_approval and each.option
        }
        for _, event in self.events:
            if (
                isinstance(event, Observed)
                and event.result == "failed"
                and (tool := approved.get(event.receipt))
            ):
                yield views.FailedAction(
                    id=event.receipt, tool=tool, at=event.at, problem=event.problem
                )

    def moments(self) -> Iterator[Moment]:
        before = None
        for entry, event in self.events:
            after = self.policy.apply(before or self.state, event)
            yield Moment(entry, event, before, after)
            before = after

    def receipts(self) -> Iterator[Receipt]:
        """Every decision, each completed by its observed result."""
        for _, event in self.events:
            if isinstance(event, Decided):
                result = "closed" if event.receipt.closure else self.results.get(event.receipt.id)
                yield event.receipt.model_copy(update={"result": result})

    def interruption(self) -> tuple[Event, ...]:
        """Events that end whatever the last entry began, for when its result is lost for good."""
        state, pending = self.state, self.state.pending
        if state.assessing and state.plan:
            ids = (*chain.from_iterable(state.plan.calls), *state.plan.checks)
            usage = Usage(calls=len(state.plan.calls))
            return (Assessed(at=state.at, verdicts=unassessed(ids, "timeout"), usage=usage),)
        if state.selecting and not state.selecting.picked:
            return (Picked(at=state.at, pick=Pick(usage=Usage(calls=1)), failure="timeout"),)
        if pending and pending.stage == "dispatched" and not pending.question:
            id = pending.receipt.id
            return (Observed(at=state.at, receipt=id, result="failed", problem="interrupted"),)
        return ()

    def item(self, id: str) -> Item:
        number = int(id[1:]) if id[:1] == "e" and id[1:].isdecimal() and len(id) < 9 else 0
        if not 1 <= number <= len(self.submissions):
            raise NotFoundError(f"{self.case} has no evidence with that id")
        submission = self.submissions[number - 1]
        return Item(id=id, submission=submission, content=self.content(submission))

    def content(self, submission: Submission) -> Content:
        content = submission.content
        if not isinstance(content, Blob):
            return content
        if content.digest not in self._documents:
            self._documents[content.digest] = Content.model_validate_json(self.fetch(content))
        return self._documents[content.digest]

    def seen(self, plan: Plan) -> list[Item]:
        """The evidence of one snapshot, as it was then."""
        return [self.item(id) for id in plan.evidence_ids]

    def contents(self, plan: Plan) -> dict[str, Content]:
        return {item.id: item.content for item in self.seen(plan)}

    def passages(self, plan: Plan) -> tuple[Passage, ...]:
        return snapshots.passages(self.seen(plan))

    def request(self, snapshot: Snapshot, call: int, state: CaseState | None = None) -> Request:
        """One of a snapshot's model calls. For an earlier snapshot, give the state at the time."""
        items = self.seen(snapshot.plan)
        return self.policy.model_request(state or self.state, snapshot, call, items)

    def check_request(self, snapshot: Snapshot, state: CaseState | None = None) -> Request:
        return self.policy.check_request(state or self.state, snapshot, self.seen(snapshot.plan))
