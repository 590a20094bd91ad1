"""Runs the policy with no Temporal and no store, on a clock that tests move by hand."""

from datetime import UTC, datetime, timedelta

from onrecord.policy import admission, events, snapshots, steps, transitions, views
from onrecord.policy.decide import decide
from onrecord.policy.evidence import Content, Item, Submission
from onrecord.policy.messages import Message, Review, Skip, Submit
from onrecord.policy.requests import Ballot, Pick, Request, Setup
from onrecord.policy.snapshots import Snapshot
from onrecord.policy.validation import unassessed, validate
from onrecord.policy.verdicts import Usage
from tests.support.cases import reply_from

SETUP = Setup(model="local", prompt="scripted/1")


def submit(text, kind="answer", **fields):
    return Submit(items=(Submission(kind=kind, name=kind, content=Content(text=text), **fields),))


class Simulation:
    """`assessor(request)` gives a Reply or a failure's name, and `selector(ballot)` a Pick.

    `tools` is what a survey finds, and `results[tool]` the text that a call returns.
    """

    def __init__(
        self, rubric, *notes, assessor=reply_from, selector=None, tools=(), results=(), **terms
    ):
        self.now = datetime(2030, 1, 1, tzinfo=UTC)
        self.assessor, self.selector = assessor, selector
        self.tools, self.results = dict(tools), dict(results)
        self.requests, self.ballots, self.called, self.told = [], [], [], []
        self.submissions, self.hooks = [], {}
        terms = events.Terms(case="case-1", rubric=rubric, model="local", **terms)
        self.events = [events.Opened(at=self.now, terms=terms)]
        self.state = transitions.begin(self.events[0])
        for note in notes:
            self.receive(submit(note, "note") if isinstance(note, str) else note)
        self.run()

    @property
    def case(self):
        return views.view(self.state)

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
        message = Message(id=id or f"m{len(self.events)}", body=body)
        if not admission.is_repeat(self.state, (), message):
            message = admission.admit(self.state, (), message, self.now)
            self.submissions += getattr(message.body, "items", ())
            self._apply(events.Received(at=self.now, message=message))

    def wait(self, **duration):
        """Time passes, and the policy is woken whenever it asked to be."""
        end = self.now + timedelta(**duration)
        while not self.state.closure and (until := decide(self.state, self.now).until) <= end:
            self.now = until
            self.run()
        self.now = end
        return self

    def run(self):
        for _ in range(500):
            if self.state.closure or isinstance(step := decide(self.state, self.now), steps.Wait):
                return self
            self._take(step)
        raise AssertionError("the policy never came to rest")

    def _apply(self, event):
        self.events.append(event)
        self.state = transitions.apply(self.state, event)
        if hook := self.hooks.pop(event.type, None):
            hook()

    def _take(self, step):
        match step:
            case steps.Assess(plan=plan):
                snapshot = Snapshot(plan=plan, setup=SETUP)
                self._apply(events.Snapshotted(at=self.now, snapshot=snapshot))
                self._apply(self._assess(plan))
            case steps.Survey():
                live = {name: self.tools[name] for name in step.tools if name in self.tools}
                self._apply(events.Surveyed(at=self.now, tools=live))
            case steps.Select():
                self.ballots.append(Ballot(setup=SETUP, **dict(step)))
                self._apply(events.Balloted(at=self.now, ballot=self.ballots[-1]))
                pick = self.selector(self.ballots[-1])
                failure = None if isinstance(pick, Pick) else pick
                pick = (Pick() if failure else pick).model_copy(update={"usage": Usage(calls=1)})
                self._apply(events.Picked(at=self.now, pick=pick, failure=failure))
            case events.Dispatched():
                self._apply(step)
                self._dispatch(self.state.pending)
            case _:
                self._apply(step)

    def _assess(self, plan):
        numbered = {f"e{n}": each for n, each in enumerate(self.submissions, 1)}
        items = [
            Item(id=id, submission=numbered[id], content=numbered[id].content)
            for id in plan.evidence_ids
        ]
        verdicts, usage = {}, Usage()
        for ids in plan.calls:
            request = Request(
                setup=SETUP,
                criteria=tuple(map(self.state.criterion, ids)),
                passages=snapshots.passages(items),
                flaws=plan.flaws,
                tokens=plan.tokens,
            )
            if not plan.attempts or (plan.tokens or 120) < 120:
                verdicts |= unassessed(ids, "budget")
                continue
            self.requests.append(request)
            if isinstance(reply := self.assessor(request), str):
                verdicts |= unassessed(ids, reply)
                usage += Usage(calls=plan.attempts)
            else:
                verdicts |= validate(request, reply)
                usage += reply.usage.model_copy(update={"calls": 1})
        return events.Assessed(at=self.now, verdicts=verdicts, usage=usage)

    def _dispatch(self, pending):
        receipt, option = pending.receipt.id, pending.receipt.option
        if option.action == "message":
            self.told.append(option.criterion)
            self._apply(events.Observed(at=self.now, receipt=receipt, result="queued"))
        elif option.action == "tool":
            result, items = "stale", ()
            if self.tools.get(option.tool) == pending.tool:
                self.called.append(option.tool)
                text = self.results.get(option.tool)
                result = "succeeded" if text else "failed"
                items = submit(text, "tool_result", internal=True).items if text else ()
            self.submissions += items
            self._apply(events.Observed(at=self.now, receipt=receipt, result=result, items=items))
