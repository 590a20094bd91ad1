"""Runs one scenario under one harness, through the production policy. Nothing leaves the process
but model calls, and where the record cannot say what came next, the replay stops."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from onrecord.cases.case_record import CaseRecord
from onrecord.cases.in_memory import InMemoryCase
from onrecord.gate.changes import Harness
from onrecord.gate.models import Models, Recall
from onrecord.gate.report import Unknown
from onrecord.gate.scenarios import (
    OPERATOR,
    Arrival,
    Scenario,
    action_key,
    is_request,
    waiting_for,
)
from onrecord.policy import events, messages
from onrecord.policy.evidence import Submission
from onrecord.policy.receipts import Option
from onrecord.policy.requests import Request
from onrecord.policy.snapshots import Plan
from onrecord.policy.state import CaseState
from onrecord.policy.tools import ToolInfo
from onrecord.policy.verdicts import Findings

_UNSURVEYED = ToolInfo(fingerprint="unknown", irreversible=False)


@dataclass(frozen=True)
class Replayed:
    record: CaseRecord
    model: str
    unknown: Unknown | None
    """What the replay stopped at, if it did not close."""
    reused: int
    """Requests that needed no model call."""
    assumed: tuple[str, ...]
    """The criteria whose second look could not be had, and was taken to agree."""


class _NoResult(Exception):
    pass


async def replay(
    scenario: Scenario, harness: Harness, models: Models, *, calls: bool = True
) -> Replayed:
    """Raises `Unavailable` if a model is needed and cannot, or may not, be called."""
    return await _Replay(scenario, harness, models, calls).play()


class _Replay(InMemoryCase):
    def __init__(self, scenario: Scenario, harness: Harness, models: Models, calls: bool) -> None:
        then, rubric = scenario.record.state, harness.rubric
        kept = any(each.id == then.terms.variant for each in rubric.variants)
        model = models.name(harness, scenario)
        terms = then.terms.model_copy(
            update={
                "rubric": rubric,
                "model": model,
                "variant": then.terms.variant if kept else None,
                "calendar": then.terms.calendar if rubric.hours == then.rubric.hours else None,
                "policy": harness.policy or then.terms.policy,
            }
        )
        self._model = Recall(models, scenario, model, harness.prompt, calls, terms.policy)
        self._picker = Recall(
            models, scenario, terms.selector or model, harness.prompt, calls, terms.policy
        )
        super().__init__(
            terms,
            self._model,
            selector=self._picker,
            tools=_tools(scenario, harness),
            results=self._result,
            fetch=scenario.record.fetch,
            now=then.opened_at,
        )
        self._scenario = scenario
        self._left = dict(enumerate(scenario.arrivals))
        self._last, self._answers = -1, 0
        self._last_message = self._last_request = self.now
        self._since, self._requested = Counter(["opened"]), Counter[str]()
        self._evidence: dict[str, str] = {}
        """From the record's ids to this replay's, as the order may differ."""

    async def play(self) -> Replayed:
        self._take_interruptions("opened")
        try:
            while (wake := await self.run()) and self._go_on(wake):
                pass
            unknown = None if self.state.closure else self._unknown()
        except _NoResult:
            unknown = self._unknown()
        reused = self._model.reused + self._picker.reused
        assumed = tuple(self._model.assumed)
        return Replayed(self.record, self.state.terms.model, unknown, reused, assumed)

    # People

    def _go_on(self, wake: datetime) -> bool:
        """Delivers the next message, or lets time pass. False if the record knows of neither."""
        scenario, wanted = self._scenario, waiting_for(self.state)
        if (
            self.state.taken_over_by is None
            and self._requested[wanted] > scenario.requested[wanted]
        ):
            return False
        index = next((i for i in self._left if self._is_due(i, wanted)), None)
        if index is None:
            ignored_until = scenario.ignored_until.get(wanted)
            if ignored_until is None or wake > ignored_until:
                return False
            self.now = wake
            return True
        arrival = self._left[index]
        began = self._last_message
        due = (max(began, self._last_request) if arrival.reply_to else began) + arrival.delay
        self.now = max(self.now, min(due, wake))
        if due <= wake:
            self._deliver(index)
            self._take_interruptions("received")
        return True

    def _is_due(self, index: int, wanted: str) -> bool:
        arrival = self._left[index]
        if arrival.reply_to:
            is_time = arrival.reply_to == wanted
        else:
            is_time = arrival.answers_before <= self._answers or wanted == OPERATOR
        return is_time and self._body(arrival) is not None

    def _take_interruptions(self, latest: str) -> None:
        """A message that came while the case was working comes at the same point again."""
        while (
            (arrival := self._left.get(index := self._last + 1))
            and arrival.interrupts == (latest, self._since[latest])
            and self._is_due(index, waiting_for(self.state))
        ):
            self.now = max(self.now, self._last_message + arrival.delay)
            self._deliver(index)
            latest = "received"

    def _deliver(self, index: int) -> None:
        arrival = self._left.pop(index)
        body = self._body(arrival)
        if isinstance(body, messages.Submit | messages.Skip):
            self._number(arrival.first_evidence, len(body.items))
        self._answers += bool(arrival.reply_to and self.state.open_question)
        self._last, self._last_message, self._since = index, self.now, Counter()
        # Not `receive`: admission would pass the answer off as one to the candidate's wording.
        message = arrival.message.model_copy(update={"body": body})
        self._note(events.Received(at=self.now, message=message))

    def _body(self, arrival: Arrival) -> messages.Body | None:
        """The message with this replay's ids, or `None` if it is about what has not happened."""
        match body := arrival.message.body:
            case messages.Submit():
                if any(e.supersedes and e.supersedes not in self._evidence for e in body.items):
                    return None
                return messages.Submit(items=tuple(map(self._item, body.items)))
            case messages.Skip():
                question = self._question(body.question)
                items = tuple(map(self._item, body.items))
                return messages.Skip(question=question, items=items) if question else None
            case messages.Unskip():
                question = self._question(body.question)
                return messages.Unskip(question=question) if question else None
            case messages.SetVariant():
                return body if body.variant in (e.id for e in self.state.rubric.variants) else None
            case messages.Correct():
                # A person's verdict is about the criterion as it stood, scale and limits included.
                then, now = (
                    [
                        (c.text, c.levels, c.value)
                        for c in each.all_criteria
                        if c.id == body.criterion
                    ]
                    for each in (self._scenario.record.state, self.state)
                )
                return body if now and now == then else None
            case messages.Review() if arrival.reply_to:
                pending = self.state.pending
                if pending is None or not self.record.policy.may_approve(
                    pending.approvers, body.by
                ):
                    return None
                return body.model_copy(update={"receipt": pending.receipt.id})
            case messages.Review():
                return None  # It came too late to count.
            case _:
                return body

    def _item(self, item: Submission) -> Submission:
        supersedes = item.supersedes and self._evidence[item.supersedes]
        return item.model_copy(
            update={"question": self._question(item.question), "supersedes": supersedes}
        )

    def _question(self, recorded: str | None) -> str | None:
        then = self._scenario.record.state
        if (question := then.question(recorded)) is None:
            return None
        before, alike = (
            [each for each in state.answerable if each.criterion == question.criterion]
            for state in (then, self.state)
        )
        nth = before.index(question)
        return alike[min(nth, len(alike) - 1)].id if alike else None

    def _number(self, first: int, count: int) -> None:
        here = len(self.state.evidence) + 1
        self._evidence |= {f"e{first + n}": f"e{here + n}" for n in range(count)}

    def _note(self, event: events.Event) -> None:
        super()._note(event)
        self._since[event.type] += 1
        if is_request(event, self.state):
            self._requested[waiting_for(self.state)] += 1
            self._last_request = self.now
        if not isinstance(event, events.Received) and not self.state.closure:
            self._take_interruptions(event.type)

    def _unknown(self) -> Unknown:
        pending = self.state.pending
        if pending is None or (option := pending.receipt.option) is None:
            return Unknown(needs="operator")
        if pending.stage == "awaiting_approval":
            return Unknown(needs="approval", criterion=option.criterion, tool=option.tool)
        needs = "tool_result" if option.tool else "answer"
        return Unknown(needs=needs, criterion=option.criterion, tool=option.tool)

    # Tools and models

    def _result(self, state: CaseState, option: Option) -> tuple[Submission, ...] | None:
        if (result := self._scenario.results.get(action_key(option))) is None:
            raise _NoResult
        self._number(result.first_evidence, len(result.items or ()))
        return result.items

    async def _judge(self, request: Request, plan: Plan) -> Findings:
        return await self._model.judge(self.record, request, plan.attempts)


def _tools(scenario: Scenario, harness: Harness) -> dict[str, ToolInfo]:
    """A tool that the case never looked for may well be live, so it stays on the menu."""
    recorded = scenario.record.state.rubric.tool_calls if scenario.surveyed else ()
    unsurveyed = {c.tool for c in harness.rubric.tool_calls} - {c.tool for c in recorded}
    tools = dict.fromkeys(unsurveyed, _UNSURVEYED) | scenario.tools
    return {
        name: info.model_copy(update={"irreversible": True}) if name in harness.tools else info
        for name, info in tools.items()
        if harness.tools.get(name) != "withdrawn"
    }
