"""Case records made by the real policy, in memory: for what reads records and needs no server."""

import secrets
from datetime import UTC, datetime, timedelta

from onrecord.cases.bodies import Body
from onrecord.cases.case_record import CaseRecord
from onrecord.policy import events, messages
from onrecord.policy.evidence import Content, Submission
from onrecord.policy.requests import Ballot, Pick
from onrecord.policy.verdicts import Findings, Usage, Verdict
from onrecord.policy.versions import LATEST
from onrecord.record.entries import Head
from onrecord.rubrics.schema import Rubric
from tests.support.simulation import SETUP, Watched, finish

NOW = datetime(2026, 3, 10, 12, tzinfo=UTC)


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
        terms = {"case": self.case, "model": model, "policy": LATEST.version, **terms}
        self._driver = _Scripted(
            events.Terms(rubric=rubric, **terms), self, now=at, after=self.seal
        )
        self.seal(self._driver.record.events[0][1])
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
        """Each verdict is a state, a state and a level, or a whole `Verdict`."""
        for id, given in verdicts.items():
            if isinstance(given, Verdict):
                self._verdicts[id] = given
                continue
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
        self._driver.record, self._driver.now = self.record, self.now
        finish(self._driver.run())
        return self

    def setup(self):
        return SETUP


class _Scripted(Watched):
    """Gives verdicts and picks as the test names them, with no quotes to validate."""

    async def _judge(self, request, plan):
        unknown, named = Verdict(state="not_observed"), self._assessor._verdicts
        verdicts = {each.id: named.get(each.id, unknown) for each in request.criteria}
        usage = Usage(calls=1, input_tokens=1000, cached_tokens=400, output_tokens=100)
        is_first = request.criteria[0].id == plan.calls[0][0]
        return Findings(verdicts=verdicts, usage=usage if is_first else Usage())

    async def _select(self, step):
        self._note(events.Balloted(at=self.now, ballot=Ballot(setup=SETUP, **dict(step))))
        picks = self._assessor._picks
        pick = picks.pop(0) if picks else Pick(option=step.choices[0].id, confidence=1)
        failure = pick if isinstance(pick, str) else None
        usage = Usage(calls=1, input_tokens=50, output_tokens=5)
        pick = (Pick() if failure else pick).model_copy(update={"usage": usage})
        self._note(events.Picked(at=self.now, pick=pick, failure=failure, seconds=0.4))
