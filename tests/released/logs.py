"""Replays the event logs that a release's policy made, and compares every result.

A record holds only what the policy concluded. A log also holds what it concluded that from, and
what it did besides. Each line of the file is one case, with a list of these steps:

    event, notices   An event, and the notices that it caused. Some have more beside them:
        context      opened: the fields of context that the rubric's tools need
        prompts      snapshot: a digest of each call's prompt and token limit
        replies      assessed: each call's reply before validation, or the name of its failure
        wanted       surveyed: the tools that the policy asked about
    sent, at, fate   A message: admitted, a repeat, or the class of the error that refused it
    until, at        The policy rested until then
    amendment        An amendment
    view             The fields of the case's view that differ from the view before

From policy 2, a step also has what `derived` gives for its event. The words of a `say` are not
compared, so that a translation can be mended.
"""

import hashlib
import json
import lzma
from datetime import datetime
from pathlib import Path
from typing import Any

from onrecord.assessors.exchanges import prompt_digest
from onrecord.assessors.rendering import render, render_ballot
from onrecord.cases import snapshotting
from onrecord.cases.bodies import Body
from onrecord.cases.case_record import CaseRecord
from onrecord.errors import OnrecordError
from onrecord.frozen import Frozen
from onrecord.lookback.replay import rederive
from onrecord.policy import events, steps
from onrecord.policy.amendments import Amendment
from onrecord.policy.messages import Message
from onrecord.policy.verdicts import Findings, Reply, unassessed
from onrecord.record.entries import Head

FOLDERS = {1: "policy-1", 2: "release-2"}
"""Where each policy's logs are."""


class Step(Frozen):
    event: events.Event | None = None
    notices: tuple[str, ...] = ()
    context: set[str] = set()
    prompts: list[str] = []
    replies: list[Reply | str] = []
    wanted: tuple[str, ...] = ()
    sent: Message | None = None
    fate: str | None = None
    at: datetime | None = None
    until: datetime | None = None
    amendment: Amendment | None = None
    view: dict[str, Any] | None = None
    derived: dict[str, Any] = {}


class Log(Frozen):
    name: str
    steps: list[Step]
    results: dict[str, str]
    """How each decision ended, by its receipt's id."""


def read(policy):
    with lzma.open(Path(__file__).with_name(FOLDERS[policy]) / "logs.jsonl.xz") as lines:
        return [Log.model_validate(json.loads(line)) for line in lines]


def replay(log):
    """Raises at the first step that today's code takes differently."""
    case = _Case()
    for number, step in enumerate(log.steps):
        for what, then, now in case.take(step):
            _compare(f"{log.name}, step {number}: {what}", then, now)
    _compare(f"{log.name}: the results", log.results, case.record.results)
    _compare(f"{log.name}: what `onrecord replay` finds", (), rederive(case.record).mismatches)


def _compare(what, then, now):
    if then != now:
        raise AssertionError(f"{what}\nthen: {then!r}\nnow:  {now!r}")


class _Case:
    def __init__(self):
        self.record = self._snapshot = None
        self._inbox, self._shown = [], {}

    def take(self, step):
        """Yields what was compared, its value then, and its value now."""
        record = self.record
        if step.event:
            yield from self._before(step)
            self._extend(Body(events=(step.event,)))
            yield from self._after(step)
        elif step.sent:
            yield "the message's fate", step.fate, self._admit(step.sent, step.at)
        elif step.until:
            rest = steps.Wait(until=step.until)
            yield "the step", rest, record.policy.decide(record.state, step.at)
        elif step.amendment:
            self._extend(Body(amendment=step.amendment))
        else:
            self._shown |= step.view
            view = record.view().model_dump(mode="json")
            yield "the view", self._shown, as_far_as(self._shown, view)

    def _before(self, step):
        match event := step.event:
            case events.Opened() | events.Picked():
                return
            case events.Received():
                yield "the admitted message", event.message, self._inbox.pop(0)
                return
            case events.Assessed():
                found = findings(self.record, self._snapshot, step.replies)
                for name in ("verdicts", "acts", "drafts"):
                    yield f"the {name}", getattr(event, name), getattr(found, name)
                return
            case events.Observed() if self.record.interruption():
                return  # The result of a tool call or a message comes from outside.
            case events.Snapshotted():
                then = steps.Assess(plan=event.snapshot.plan)
            case events.Surveyed():
                then = steps.Survey(tools=step.wanted)
            case events.Balloted():
                then = steps.Select.model_validate(dict(event.ballot))
            case _:
                then = event
        now = self.record.policy.decide(self.record.state, event.at)
        yield "the step", _unworded(then), _unworded(now)

    def _after(self, step):
        record, event = self.record, step.event
        yield "the notices", step.notices, record.policy.notices_for(record.state, event)
        if step.derived:
            yield "what follows from it", step.derived, derived(record, event)
        if isinstance(event, events.Opened):
            yield "the context", step.context, record.policy.context_needed(event.terms.rubric)
        elif isinstance(event, events.Snapshotted):
            self._snapshot = event.snapshot
            yield "the prompts", step.prompts, prompts(record, event.snapshot)

    def _admit(self, message, now):
        policy, state = self.record.policy, self.record.state
        try:
            if policy.is_repeat(state, self._inbox, message):
                return "repeat"
            self._inbox.append(policy.admit(state, self._inbox, message, now))
        except OnrecordError as error:
            return type(error).__name__
        return "admitted"

    def _extend(self, body):
        head = Head(sequence=self.record.head.sequence + 1 if self.record else 0, digest="")
        self.record = (self.record or CaseRecord.begin(head, body, None)).extended(head, body)


def requests(record, snapshot):
    return [record.request(snapshot, call) for call in range(len(snapshot.plan.calls))]


def prompts(record, snapshot):
    return [_digest(each) for each in requests(record, snapshot)]


def findings(record, snapshot, replies):
    """What the policy accepts of the replies to the latest snapshot."""
    found = Findings(verdicts=snapshotting.check(record, snapshot))
    for request, reply in zip(requests(record, snapshot), replies, strict=True):
        if isinstance(reply, str):
            found += Findings(verdicts=unassessed((each.id for each in request.criteria), reply))
        else:
            found += record.policy.accept(request, reply, record.contents(snapshot.plan))
    return found


def derived(record, event):
    """The digests that workers and replay compare after an event, and the arguments of a tool."""
    state, policy = record.state, record.policy
    found = {"state": state.digest[:8]}
    if isinstance(event, events.Snapshotted):
        found["exchanges"] = [
            [each.sha256()[:8], prompt_digest(render(each))[:8]]
            for each in requests(record, event.snapshot)
        ]
    elif isinstance(event, events.Balloted):
        found["exchanges"] = [prompt_digest(render_ballot(event.ballot))[:8]]
    elif isinstance(event, events.Dispatched) and state.pending.tool:
        call = policy.action_of(state, state.pending.receipt.option)
        found["arguments"] = policy.arguments(state, call)
    return found


def _unworded(step):
    if say := getattr(step, "say", None):
        return step.model_copy(update={"say": say.model_copy(update={"text": ""})})
    return step


def as_far_as(then, now):
    """`now` without the JSON fields that `then` lacks, since later releases may add some."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: as_far_as(then[key], value) for key, value in now.items() if key in then}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return [as_far_as(*pair) for pair in zip(then, now, strict=True)]
    return now


def _digest(request):
    prompt = render(request)
    return hashlib.sha256(f"{request.tokens}{prompt.system}{prompt.user}".encode()).hexdigest()[:8]
