"""Runs a case on the first release's policy, as its workflow would, and writes down each step.

`tests/released/logs.py` describes the steps, and replays them.
"""

import hashlib
from datetime import UTC, datetime, timedelta

from onrecord.policy.decide import decide
from onrecord.policy.notices import notices_for
from onrecord.policy.validation import unassessed, validate

from onrecord.assessors.rendering import render
from onrecord.cases import snapshotting
from onrecord.cases.bodies import Body
from onrecord.cases.case_record import CaseRecord
from onrecord.errors import OnrecordError
from onrecord.policy import admission, arguments, events, messages, steps
from onrecord.policy.evidence import Content, Submission
from onrecord.policy.requests import Ballot, Pick, Setup
from onrecord.policy.tools import ToolInfo
from onrecord.policy.verdicts import Usage
from onrecord.record.entries import Head
from tests.support.cases import reply_from

TOKENS_PER_CALL = 120
TOOLS = {
    "logs": ToolInfo(fingerprint="f1", irreversible=False),
    "lookup": ToolInfo(fingerprint="f2", irreversible=False, internal=False),
    "refund": ToolInfo(fingerprint="f3", irreversible=True, approvers=("Robin",)),
}


def item(text, kind="note", pages=(), **fields):
    return Submission(kind=kind, name=kind, content=Content(text=text, pages=pages), **fields)


def submit(text, kind="answer", **fields):
    return messages.Submit(items=(item(text, kind, **fields),))


def as_json(model):
    return model.model_dump(mode="json")


def _digest(request):
    prompt = render(request)
    return hashlib.sha256(f"{request.tokens}{prompt.system}{prompt.user}".encode()).hexdigest()[:8]


class Recording:
    """`assessor(request)` gives a Reply, and `selector(ballot)` a Pick, or else a failure's name.

    `tool(option)` gives a tool's text, "failed" or "stale". `after[type]` is called once, after
    the next event of that type, so that time can pass or a message arrive while the case works.
    """

    def __init__(
        self,
        rubric,
        *first,
        assessor=reply_from,
        selector=lambda ballot: Pick(option=ballot.choices[-1].id),
        tool=lambda option: f"{option.criterion}: from the tool",
        room=None,
        views=True,
        after=(),
        **terms,
    ):
        self.assessor, self.selector, self.tool = assessor, selector, tool
        self.setup = Setup(model="local", prompt="1", room=room)
        self.now = datetime(2030, 1, 1, tzinfo=UTC)
        self.steps, self.inbox, self.after = [], [], dict(after)
        self.record, self._views, self._shown = None, views, {}
        terms = events.Terms(**{"case": "case-1", "rubric": rubric, "model": "local"} | terms)
        needed = {name for call in rubric.tool_calls for name in arguments.fields(call.arguments)}
        self._note(events.Opened(at=self.now, terms=terms), context=sorted(needed))
        for each in first:
            self.queue(submit(each, "note") if isinstance(each, str) else each)
        self.run()

    @property
    def state(self):
        return self.record.state

    def answer(self, text, **fields):
        return self.send(submit(text, **fields))

    def add(self, text, **fields):
        return self.send(submit(text, "note", **fields))

    def review(self, approved=True, by="Robin"):
        receipt = self.state.pending.receipt.id
        return self.send(messages.Review(receipt=receipt, approved=approved, by=by))

    def send(self, body, **fields):
        return self.queue(body, **fields).run()

    def queue(self, body, id=None, digest=""):
        if self.state.closure:
            return self
        message = messages.Message(id=id or f"m{len(self.steps)}", digest=digest, body=body)
        try:
            fate = "repeat"
            if not admission.is_repeat(self.state, self.inbox, message):
                self.inbox.append(admission.admit(self.state, self.inbox, message, self.now))
                fate = "admitted"
        except OnrecordError as error:
            fate = type(error).__name__
        self.steps.append({"sent": as_json(message), "at": self.now.isoformat(), "fate": fate})
        return self

    def sleep(self, **duration):
        """Time passes while no worker looks at the case."""
        self.now += timedelta(**duration)
        return self

    def wait(self, **duration):
        """Time passes, and the case is woken whenever it asked to be."""
        end = self.now + timedelta(**duration)
        while not self.state.closure and (until := decide(self.state, self.now).until) <= end:
            self.now = until
            self.run()
        self.now = end
        return self

    def amend(self, kind, **fields):
        amendment = kind(at=self.now, **fields)
        self.steps.append({"amendment": as_json(amendment)})
        self._extend(Body(amendment=amendment))
        return self.look()

    def look(self):
        """Writes down the fields of the view that differ from the last view's."""
        if self._views:
            view = as_json(self.record.view())
            changes = {k: v for k, v in view.items() if self._shown.get(k, ...) != v}
            self.steps.append({"view": changes})
            self._shown = view
        return self

    def run(self):
        while not self.state.closure:
            while self.inbox:
                self._note(events.Received(at=self.now, message=self.inbox.pop(0)))
            match step := decide(self.state, self.now):
                case steps.Wait():
                    self.steps.append({"until": step.until.isoformat(), "at": self.now.isoformat()})
                    break
                case steps.Assess():
                    self._assess(step.plan)
                case steps.Select():
                    self._select(step)
                case steps.Survey():
                    live = {name: TOOLS[name] for name in step.tools if name in TOOLS}
                    self._note(events.Surveyed(at=self.now, tools=live), wanted=step.tools)
                case events.Dispatched():
                    self._note(step)
                    self._dispatch(self.state.pending)
                case _:
                    self._note(step)
        return self.look()

    def _note(self, event, **beside):
        self._extend(Body(events=(event,)))
        notices = notices_for(self.state, event)
        self.steps.append({"event": as_json(event), "notices": notices, **beside})
        if happen := self.after.pop(event.type, None):
            happen(self)
            self.look()

    def _extend(self, body):
        head = Head(sequence=self.record.head.sequence + 1 if self.record else 0, digest="")
        self.record = (self.record or CaseRecord.begin(head, body, None)).extended(head, body)

    def _assess(self, plan):
        snapshot = snapshotting.snapshot(self.record, plan, self.setup)
        requests = [self.record.request(snapshot, call) for call in range(len(plan.calls))]
        prompts = [_digest(each) for each in requests]
        self._note(events.Snapshotted(at=self.now, snapshot=snapshot), prompts=prompts)
        verdicts, usage, replies = snapshotting.check(self.record, snapshot), Usage(), []
        affordable = plan.attempts and (plan.tokens or TOKENS_PER_CALL) >= TOKENS_PER_CALL
        for request, ids in zip(requests, plan.calls, strict=True):
            if isinstance(reply := self.assessor(request) if affordable else "budget", str):
                verdicts |= unassessed(ids, reply)
                usage += Usage(calls=plan.attempts if affordable else 0)
                replies.append(reply)
            else:
                verdicts |= validate(request, reply, self.record.contents(plan))
                usage += reply.usage.model_copy(update={"calls": 1})
                replies.append(as_json(reply))
        self._note(events.Assessed(at=self.now, verdicts=verdicts, usage=usage), replies=replies)

    def _select(self, step):
        ballot = Ballot(setup=self.setup, **dict(step))
        self._note(events.Balloted(at=self.now, ballot=ballot))
        pick = self.selector(ballot)
        pick, failure = (Pick(), pick) if isinstance(pick, str) else (pick, None)
        pick = pick.model_copy(update={"usage": Usage(calls=1)})
        self._note(events.Picked(at=self.now, pick=pick, failure=failure))

    def _dispatch(self, pending):
        if pending.question:
            return
        option, result, items = pending.receipt.option, "queued", ()
        if pending.tool and (result := self.tool(option)) not in ("failed", "stale"):
            about = {"internal": pending.tool.internal, "criterion": option.criterion}
            result, items = "succeeded", (item(result, "tool_result", **about),)
        receipt = pending.receipt.id
        self._note(events.Observed(at=self.now, receipt=receipt, result=result, items=items))
