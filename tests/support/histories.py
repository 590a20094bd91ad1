"""Case records made by the real policy, in memory: for what reads records and needs no server."""

import secrets
from datetime import UTC, datetime, timedelta

from onrecord.cases.bodies import Body
from onrecord.cases.case_record import CaseRecord
from onrecord.policy import events, messages
from onrecord.policy.decide import decide
from onrecord.policy.evidence import Content, Submission
from onrecord.policy.requests import Ballot, Pick, Setup
from onrecord.policy.snapshots import Snapshot
from onrecord.policy.steps import Assess, Select, Wait
from onrecord.policy.verdicts import Usage, Verdict
from onrecord.record.entries import Head
from onrecord.rubrics.schema import Rubric

NOW = datetime(2026, 3, 10, 12, tzinfo=UTC)
_SETUP = Setup(model="local", prompt="scripted/1")


def rubric(name="refund", ids=("order", "item", "reason"), **fields):
    criteria = [{"id": id, "text": f"The {id} is given."} for id in ids]
    return Rubric.model_validate({"name": name, "criteria": criteria, **fields})


class History:
    """`records` holds the record as it stood after each entry.

    Each of `picks` answers one ballot: a `Pick`, or a failure. After them, picks are valid.
    """

    def __init__(self, rubric, *, at=NOW, picks=(), evidence=None, model="local", **terms):
        self.case, self.now = f"case-{secrets.token_hex(12)}", at
        self.records, self._picks, self._verdicts = [], list(picks), {}
        terms = events.Terms(case=self.case, rubric=rubric, model=model, **terms)
        self.seal(events.Opened(at=at, terms=terms))
        if evidence:
            self.answer(**evidence)
        else:
            self.wait(0)

    @property
    def record(self):
        return self.records[-1]

    def seal(self, *events, amendment=None):
        body = Body(events=events, amendment=amendment)
        head = Head(sequence=len(self.records), digest=secrets.token_hex(32))
        before = self.record if self.records else CaseRecord.begin(head, body, None)
        self.records.append(before.extended(head, body))
        return self

    def amend(self, kind, /, **fields):
        return self.seal(amendment=kind(at=self.now, **fields))

    def abandon(self, entries):
        """As after a crash: the last entries keep their numbers, and no longer stand."""
        self.records.append(self.records[-entries - 1])
        return self

    def send(self, body, after=0):
        self.now += timedelta(seconds=after)
        message = messages.Message(id=secrets.token_hex(8), body=body)
        return self.seal(events.Received(at=self.now, message=message)).wait(0)

    def answer(self, text="An answer.", **verdicts):
        """Each verdict is a state, or a state and a level."""
        for id, given in verdicts.items():
            state, score = given if isinstance(given, tuple) else (given, None)
            cause = "abstained" if state == "unassessed" else None
            self._verdicts[id] = Verdict(state=state, score=score, reasoning=text, cause=cause)
        asked = self.record.state.open_question
        item = Submission(
            kind="answer", name=text, content=Content(text=text), question=asked and asked.id
        )
        return self.send(messages.Submit(items=(item,)))

    def review(self, approved=True, after=60, by="Ada Fictional"):
        receipt = self.record.state.pending.receipt.id
        return self.send(messages.Review(receipt=receipt, approved=approved, by=by), after)

    def wait(self, seconds):
        """Lets time pass, then runs the policy until it waits or closes."""
        self.now += timedelta(seconds=seconds)
        while not self.record.state.closure:
            match step := decide(self.record.state, self.now):
                case Wait():
                    break
                case Assess():
                    self._assess(step.plan)
                case Select():
                    self._select(step)
                case _:
                    self.seal(step)
        return self

    def _assess(self, plan):
        self.seal(events.Snapshotted(at=self.now, snapshot=Snapshot(plan=plan, setup=_SETUP)))
        unknown = Verdict(state="not_observed")
        verdicts = {id: self._verdicts.get(id, unknown) for call in plan.calls for id in call}
        usage = Usage(calls=1, input_tokens=1000, cached_tokens=400, output_tokens=100)
        self.seal(events.Assessed(at=self.now, verdicts=verdicts, usage=usage))

    def _select(self, step):
        self.seal(events.Balloted(at=self.now, ballot=Ballot(setup=_SETUP, **dict(step))))
        pick = self._picks.pop(0) if self._picks else Pick(option=step.choices[0].id, confidence=1)
        failure = pick if isinstance(pick, str) else None
        usage = Usage(calls=1, input_tokens=50, output_tokens=5)
        pick = (Pick() if failure else pick).model_copy(update={"usage": usage})
        self.seal(events.Picked(at=self.now, pick=pick, failure=failure, seconds=0.4))
