"""Runs a case on the latest policy, as its workflow would, and writes down each step.

`tests/released/logs.py` describes the steps, and replays them.
"""

from datetime import UTC, datetime, timedelta

from onrecord.assessors.rendering import PROMPT_VERSION
from onrecord.cases import snapshotting
from onrecord.cases.bodies import Body
from onrecord.cases.case_record import CaseRecord
from onrecord.cases.scheduling import with_calendar
from onrecord.errors import OnrecordError
from onrecord.policy import events, messages, steps
from onrecord.policy.evidence import Content, Submission
from onrecord.policy.requests import Ballot, Pick, Setup
from onrecord.policy.tools import ToolInfo
from onrecord.policy.verdicts import Usage
from onrecord.policy.versions import LATEST
from onrecord.record.entries import Head
from tests.released import logs

TOKENS_PER_CALL = 120
TOOLS = {
    "logs": ToolInfo(fingerprint="f1", irreversible=False),
    "lookup": ToolInfo(fingerprint="f2", irreversible=False, internal=False),
    "refund": ToolInfo(fingerprint="f3", irreversible=True, approvers=("Robin",)),
}


def item(text, kind="answer", context=(), **fields):
    return Submission(kind=kind, name=kind, content=Content(text=text, context=context), **fields)


def submit(text, kind="answer", **fields):
    return messages.Submit(items=(item(text, kind, **fields),))


def as_json(model):
    return model.model_dump(mode="json")


class Recording:
    """`world.reply(request)` gives a Reply, and `world.pick(ballot)` a Pick, or a failure's name.

    `world.result(option)` gives a tool's text, "failed" or "stale". `after[type]` is called once,
    after the next event of that type, so that time can pass or a message arrive meanwhile.
    """

    def __init__(self, rubric, world, *, room=None, now=None, **terms):
        self.world, self.via, self.after = world, None, {}
        self.setup = Setup(model="local", prompt=PROMPT_VERSION, room=room)
        self.now = now or datetime(2030, 1, 1, tzinfo=UTC)
        self.steps, self.inbox, self.requests = [], [], []
        self.record, self._shown = None, {}
        terms = {"case": "case-1", "model": "local", "policy": LATEST.version} | terms
        terms = with_calendar(events.Terms(rubric=rubric, **terms), self.now)
        needed = sorted(LATEST.context_needed(rubric))
        self._note(events.Opened(at=self.now, terms=terms), context=needed)

    @property
    def state(self):
        return self.record.state

    def answer(self, text, **fields):
        return self.send(submit(text, **fields))

    def send(self, body):
        return self.queue(body).run()

    def queue(self, body, id=None):
        if self.state.closure:
            return self
        via = self.via if isinstance(body, messages.Submit | messages.Skip) else None
        message = messages.Message(id=id or f"m{len(self.steps)}", body=body, via=via)
        try:
            fate = "repeat"
            if not LATEST.is_repeat(self.state, self.inbox, message):
                self.inbox.append(LATEST.admit(self.state, self.inbox, message, self.now))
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
        while (until := self._work()) and until <= end:
            self.now = until
        self.now = max(self.now, end)
        return self._look()

    def amend(self, kind, **fields):
        amendment = kind(at=self.now, **fields)
        self.steps.append({"amendment": as_json(amendment)})
        self._extend(Body(amendment=amendment))
        return self._look()

    def run(self):
        self._work()
        return self._look()

    def _look(self):
        view = as_json(self.record.view())
        self.steps.append({"view": {k: v for k, v in view.items() if self._shown.get(k, ...) != v}})
        self._shown = view
        return self

    def _work(self):
        while not self.state.closure:
            assert len(self.steps) < 5000, "the policy never came to rest"
            while self.inbox:
                self._note(events.Received(at=self.now, message=self.inbox.pop(0)))
            match step := LATEST.decide(self.state, self.now):
                case steps.Wait():
                    self.steps.append({"until": step.until.isoformat(), "at": self.now.isoformat()})
                    return step.until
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
        return None

    def _note(self, event, **beside):
        self._extend(Body(events=(event,)))
        beside["notices"] = LATEST.notices_for(self.state, event)
        beside["derived"] = logs.derived(self.record, event)
        self.steps.append({"event": as_json(event), **beside})
        if happen := self.after.pop(event.type, None):
            happen(self)

    def _extend(self, body):
        head = Head(sequence=self.record.head.sequence + 1 if self.record else 0, digest="")
        self.record = (self.record or CaseRecord.begin(head, body, None)).extended(head, body)

    def _assess(self, plan):
        snapshot = snapshotting.snapshot(self.record, plan, self.setup)
        event = events.Snapshotted(at=self.now, snapshot=snapshot)
        self._note(event, prompts=logs.prompts(self.record, snapshot))
        requests = logs.requests(self.record, snapshot)
        self.requests += requests
        affordable = plan.attempts and (plan.tokens or TOKENS_PER_CALL) >= TOKENS_PER_CALL
        replies = [self.world.reply(each) if affordable else "budget" for each in requests]
        calls = sum(plan.attempts if isinstance(each, str) else 1 for each in replies)
        found = logs.findings(self.record, snapshot, replies).costing(calls if affordable else 0)
        if "throttled" in replies:
            found = found.model_copy(update={"retry_after": 900})
        written = [each if isinstance(each, str) else as_json(each) for each in replies]
        self._note(events.Assessed.of(found, self.now), replies=written)

    def _select(self, step):
        ballot = Ballot(setup=self.setup, **dict(step))
        self._note(events.Balloted(at=self.now, ballot=ballot))
        pick = self.world.pick(ballot)
        pick, failure = (Pick(), pick) if isinstance(pick, str) else (pick, None)
        pick = pick.model_copy(update={"usage": Usage(calls=1)})
        self._note(events.Picked(at=self.now, pick=pick, failure=failure))

    def _dispatch(self, pending):
        if pending.question:
            return
        option, result, items = pending.receipt.option, "queued", ()
        if pending.tool and (result := self.world.result(option)) not in ("failed", "stale"):
            about = {"internal": pending.tool.internal, "criterion": option.criterion}
            result, items = "succeeded", (item(result, "tool_result", **about),)
        receipt = pending.receipt.id
        self._note(events.Observed(at=self.now, receipt=receipt, result=result, items=items))
