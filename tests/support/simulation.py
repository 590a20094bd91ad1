"""The in-memory driver as the policy's tests like it: synchronous, and with a scripted world."""

from datetime import timedelta

from onrecord.assessors.base import ModelError
from onrecord.cases.in_memory import InMemoryCase
from onrecord.policy import events
from onrecord.policy.evidence import Content, Submission
from onrecord.policy.messages import Review, Skip, Submit
from onrecord.policy.requests import Pick, Setup
from onrecord.policy.versions import LATEST
from tests.support.cases import reply_from

SETUP = Setup(model="local", prompt="scripted/1")


def submit(text, kind="answer", **fields):
    return Submit(items=(Submission(kind=kind, name=kind, content=Content(text=text), **fields),))


def finish(coroutine):
    """The result of a coroutine that never waits. It needs no event loop, and disturbs none."""
    try:
        coroutine.send(None)
    except StopIteration as done:
        return done.value
    raise AssertionError("the coroutine waited for something")


class Watched(InMemoryCase):
    """Never waits, and calls `after(event)` for each event."""

    def __init__(self, *given, after, **options):
        super().__init__(*given, **options)
        self._after = after

    async def _blocking(self, work, *given):
        return work(*given)

    async def _pause(self, seconds):
        pass

    def _note(self, event):
        assert len(self.record.events) < 5000, "the policy never came to rest"
        super()._note(event)
        self._after(event)


class Simulation:
    """`assessor(request)` gives a Reply or a failure's name, and `selector(ballot)` a Pick.

    `tools` is what a survey finds, and `results[tool]` the text that a call returns.
    """

    policy = LATEST.version

    def __init__(
        self, rubric, *notes, assessor=reply_from, selector=None, tools=(), results=(), **terms
    ):
        self.assessor, self.selector = assessor, selector
        self.tools, self.results = dict(tools), dict(results)
        self.requests, self.ballots, self.called, self.told, self.hooks = [], [], [], [], {}
        terms = {"case": "case-1", "model": "local", "policy": self.policy, **terms}
        self.driver = Watched(
            events.Terms(rubric=rubric, **terms),
            self,
            tools=self.tools,
            results=self._call,
            after=self._after,
        )
        for note in notes:
            self.receive(submit(note, "note") if isinstance(note, str) else note)
        self.run()

    @property
    def now(self):
        return self.driver.now

    @property
    def record(self):
        return self.driver.record

    @property
    def state(self):
        return self.driver.state

    @property
    def events(self):
        return [event for _, event in self.record.events]

    @property
    def case(self):
        return self.record.view()

    @property
    def asking(self):
        return self.case.question and self.case.question.criterion

    @property
    def states(self):
        return {id: result.state for id, result in self.case.criteria.items()}

    @property
    def receipts(self):
        return [each.receipt for each in self.events if isinstance(each, events.Decided)]

    def answer(self, text, **fields):
        return self.send(submit(text, **fields))

    def add(self, text, **fields):
        return self.send(submit(text, "note", **fields))

    def skip(self, question=None):
        return self.send(Skip(question=question))

    def review(self, approved=True, by="Robin"):
        return self.send(Review(receipt=self.case.approval.id, approved=approved, by=by))

    def send(self, body, id=None):
        self.receive(body, id)
        return self.run()

    def receive(self, body, id=None):
        self.driver.receive(body, id)

    def wait(self, **duration):
        finish(self.driver.wait(self.now + timedelta(**duration)))
        return self

    def run(self):
        finish(self.driver.run())
        return self

    # The world, as the driver calls it.

    def setup(self):
        return SETUP

    async def assess(self, request):
        if (request.tokens or 120) < 120:
            raise ModelError("budget", "scripted")
        self.requests.append(request)
        if isinstance(reply := self.assessor(request), str):
            raise ModelError(reply, "scripted")
        return reply

    async def select(self, ballot):
        self.ballots.append(ballot)
        if not isinstance(pick := self.selector(ballot), Pick):
            raise ModelError(pick, "scripted")
        return pick

    def _call(self, state, option):
        self.called.append(option.tool)
        text = self.results.get(option.tool)
        return submit(text, "tool_result", internal=True).items if text else None

    def _after(self, event):
        if isinstance(event, events.Dispatched) and (
            (option := self.state.pending.receipt.option).action == "message"
        ):
            self.told.append(option.criterion)
        if hook := self.hooks.pop(event.type, None):
            hook()


class Simulation1(Simulation):
    policy = 1
