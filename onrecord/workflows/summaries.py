"""What Temporal's UI shows of a case to someone with no key.

Only enums, numbers and the rubric's ids may go in: none of this is encrypted.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime

from onrecord.policy import events, messages, steps
from onrecord.policy.events import Terms
from onrecord.policy.receipts import Receipt
from onrecord.policy.state import CaseState
from onrecord.record.labels import readable
from onrecord.rubrics.schema import State, format_duration

_MOST_BYTES = (
    220  # Temporal refuses a summary of over 400, with its metadata and an activity's part.
)
_LINES_KEPT = 40
_CHOSEN = {"pinned": ", pinned", "model": ", the model's pick"}


def headline(terms: Terms) -> str:
    return readable(f"{terms.mode} under {terms.rubric.name}")


def details(terms: Terms) -> str:
    budget = terms.rubric.budget
    return readable(
        f"Policy {terms.policy}, with at most {budget.questions} questions and "
        f"{format_duration(budget.time)}. Inputs and results are encrypted under the case's own "
        f"key. `onrecord explain {terms.case}` has the words."
    )


def memo(terms: Terms) -> dict[str, str]:
    return {"rubric": readable(terms.rubric.name), "mode": readable(terms.mode)}


class Story:
    """Follows one run's events, and says what has happened since it was last asked."""

    def __init__(self, state: CaseState) -> None:
        self._states = _states(state)
        self._arrived: list[str] = []
        self._done: list[str] = []
        self._lines: list[str] = []

    def follow(self, event: events.Event, before: CaseState, after: CaseState) -> None:
        if isinstance(event, events.Received):
            self._arrived.append(_arrival(event.message.body, before, after))
        elif isinstance(event, events.Assessed):
            causes = {each.cause for each in event.verdicts.values() if each.cause}
            self._done += [f"assessment failed: {cause}" for cause in sorted(causes)]
            self._done += sorted({each.kind for each in event.acts or ()} - {"answers"})
        elif isinstance(event, events.VariantChosen):
            self._done.append(f"variant {event.variant} by {event.basis}")
        elif isinstance(event, events.Observed):
            self._done.append(f"{event.receipt} {event.result}")
        elif isinstance(event, events.Reminded):
            self._done.append("reminded")
        elif isinstance(event, events.Decided) and not event.receipt.closure:
            self._done.append(_decision(event.receipt, after))
        if isinstance(event, events.Telling):
            self._done += [f"raised {each.kind}" for each in event.raised]

    def assessing(self) -> str | None:
        """The messages that an assessment is about to take in."""
        arrived, self._arrived = self._arrived, []
        return self._told(arrived) if arrived else None

    def waiting(self, state: CaseState, until: datetime, *, moves_on: bool = False) -> str:
        where = ", soon in a new run" if moves_on else ""
        return self._told([*self._news(state), f"await {_awaited(state, until)}{where}"])

    def closing(self, state: CaseState, receipt: Receipt) -> str:
        assert receipt.closure is not None
        closure = receipt.closure
        about = ", ".join(filter(None, [closure.reason, closure.criterion, closure.decision]))
        return self._told([*self._news(state), f"close {closure.outcome} ({about})"])

    def so_far(self, state: CaseState) -> str:
        """Markdown, for the workflow's current details."""
        rows = (f"- `{id}` is {found}" for id, found in _states(state).items())
        lines = (f"1. `{each}`" for each in self._lines)
        return "\n".join([*lines, "", "As things stand:", "", *rows])

    def _news(self, state: CaseState) -> Iterator[str]:
        states = _states(state)
        yield from self._arrived
        for id, found in states.items():
            if found != self._states.get(id, State.NOT_OBSERVED):
                yield f"{id} now {found}"
        yield from self._done
        self._states, self._arrived, self._done = states, [], []

    def _told(self, parts: Iterable[str]) -> str:
        line = "; ".join(parts)
        self._lines = [*self._lines[1 - _LINES_KEPT :], line[-5 * _MOST_BYTES :]]
        # The end says what happens next, so it is the beginning that is cut.
        shown = line.encode()[-_MOST_BYTES:].decode(errors="ignore")
        return line if shown == line else f"...{shown}"


def entry(step: steps.Assess | steps.Select | events.Event | None) -> str:
    match step:
        case steps.Assess():
            return f"seal snapshot {step.plan.number}"
        case steps.Select():
            return f"seal ballot of {len(step.choices)}"
        case None:
            return "seal messages"
        case _:
            return f"seal {step.type}"


def result(state: CaseState) -> dict[str, str]:
    """For the memo, which needs no worker to be read."""
    assert state.closure is not None
    tally = Counter(_states(state).values())
    return {
        "result": readable(f"{state.closure.outcome}: {state.closure.reason}"),
        "criteria": readable(", ".join(f"{n} {name}" for name, n in sorted(tally.items()))),
    }


def _states(state: CaseState) -> dict[str, State]:
    return {each.id: state.verdict(each.id).state for each in state.criteria}


def _arrival(body: messages.Body, before: CaseState, after: CaseState) -> str:
    if isinstance(body, messages.Review):
        return f"{body.receipt} {'approved' if body.approved else 'denied'}"
    if not isinstance(body, messages.Submit) or len(after.evidence) == len(before.evidence):
        return body.type
    item = after.evidence[len(before.evidence)]
    if item.supersedes:
        return f"{item.id} corrects {item.supersedes}"
    return f"{item.id} replies to {item.question}" if item.question else f"{item.id} ({item.kind})"


def _decision(receipt: Receipt, state: CaseState) -> str:
    option = receipt.option
    assert option is not None
    asked = state.pending.question if state.pending else None
    verb = "propose " * receipt.needs_approval + option.action
    what = " ".join(filter(None, [verb, asked.id if asked else None, option.tool]))
    if option.criterion is None:
        return f"{what} to choose a variant"
    need = "required" if state.criterion(option.criterion).required else "optional"
    found = state.verdict(option.criterion).state
    return f"{what}: {option.criterion} ({need}, {found}{_CHOSEN.get(receipt.selector, '')})"


def _awaited(state: CaseState, until: datetime) -> str:
    if state.outage and state.outage.retry_at:
        return "the assessor"
    if state.taken_over_by:
        return "the hand-back"
    if state.pending and state.pending.stage == "awaiting_approval":
        return "approval"
    return "reply or deadline" if until >= state.deadline else "reply or remind"
