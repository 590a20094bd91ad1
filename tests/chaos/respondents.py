"""Clients that duplicate, delay and reorder what they say, and log what they were told."""

import asyncio
import random
import time
from collections import Counter
from dataclasses import dataclass, field

from onrecord.errors import InputError, RefusedError, UnavailableError
from tests.chaos import cast

_TURNS = 4
_IMPATIENT_SECONDS = 5


@dataclass
class Sent:
    """One message, however many times it went."""

    text: str
    at: float
    review: tuple[str, str, bool] | None = None
    """The case, the receipt and whether it was approved."""
    replies: Counter = field(default_factory=Counter)
    """`acknowledged`, `refused`, or `unknown` when no reply said which."""


@dataclass
class Log:
    respondent: int
    cases: list[str] = field(default_factory=list)
    """The first case, then any that evidence sent after a close began."""
    sent: list[Sent] = field(default_factory=list)
    heads: set[str] = field(default_factory=set)
    finished: bool = False
    errors: list[str] = field(default_factory=list)
    """Errors that say neither "refused" nor "try again"."""


class Respondent:
    def __init__(self, number, doors, schedule, seed, happened):
        self.log = Log(number)
        self._doors, self._schedule, self._happened = doors, schedule, happened
        self._door = doors[number // len(cast.KINDS) % 2]
        self._dice = random.Random(f"{seed}/respondent/{number}")
        self._cues = sorted(self._dice.random() for _ in range(_TURNS))
        self._late = []

    async def open(self):
        number = self.log.respondent
        sent, model = self._compose("Hello, I bought something."), cast.MODELS[number % 3]
        rubric = cast.rubric_for(number)
        await self._deliver(sent, lambda door: door.start(rubric, model, f"r{number}", sent.text))

    async def converse(self):
        """Never cancels, so a case that cannot reach its own end is found."""
        notes = cast.LONG_NOTES if cast.kind_of(self.log.respondent) == "long" else 0
        while True:
            case = await self._settled()
            if case.status == "closed":
                await asyncio.gather(*self._late)
                if self.log.cases[-1] == case.case:
                    break
            elif notes:
                await self._schedule.cue(1 - notes / cast.LONG_NOTES)
                await self._add(case)
                notes -= 1
            else:
                await self._schedule.cue(self._cues.pop(0) if self._cues else 0)
                await self._take_turn(case)
        self.log.finished = True

    async def _settled(self):
        while True:
            try:
                case = self._saw(await self._door.wait(self.log.cases[-1]))
                if case.status != "working":
                    return case
            except Exception as error:
                self._failed(error)
            await asyncio.sleep(1)

    async def _take_turn(self, case):
        dice = self._dice
        sends = [self._review(case) if case.approval else self._answer(case)]
        if dice.random() < 0.25:
            sends.append(self._add(case))
        answers = [e.id for e in case.evidence if e.kind == "answer" and not e.superseded_by]
        if answers and dice.random() < 0.2:
            sends.append(self._correct(case, dice.choice(answers)))
        if case.question and dice.random() < 0.15:
            self._happened["messages delayed past later ones"] += 1
            late = self._add(case) if dice.random() < 0.3 else self._answer(case, "One more thing.")
            self._late.append(asyncio.create_task(_after(dice.uniform(5, 40), late)))
        await asyncio.gather(*(_after(dice.uniform(0, 1.5), each) for each in sends))

    async def _answer(self, case, text=None):
        question = case.question
        on_topic = self._dice.random() < 0.9
        sent = self._compose(text or (f"{question.criterion}: known" if on_topic else "Sorry?"))
        await self._send(sent, lambda d: d.answer(case.case, sent.text, sent.text, question.id))

    async def _correct(self, case, answer):
        self._happened["corrections"] += 1
        sent = self._compose(f"{self._dice.choice(cast.CRITERIA)}: corrected")
        await self._send(sent, lambda door: door.correct(case.case, sent.text, sent.text, answer))

    async def _add(self, case):
        self._happened["documents"] += 1
        # A long one travels as a blob, which the client puts itself.
        is_long = self._dice.random() < 0.3 and case.rubric not in ("long", "few-tokens")
        sent = self._compose("A note.\n" + "It says a great deal.\n" * (400 if is_long else 1))
        await self._send(sent, lambda door: door.add(case.case, sent.text))

    async def _review(self, case):
        approval, approved = case.approval.id, self._dice.random() < 0.7
        sent = self._compose("review", (case.case, approval, approved))
        await self._send(sent, lambda door: door.review(case.case, approval, approved))

    def _compose(self, text, review=None):
        sent = Sent(f"{text} [{self.log.respondent}.{len(self.log.sent)}]", time.time(), review)
        self.log.sent.append(sent)
        return sent

    async def _send(self, sent, call):
        if self._dice.random() < 0.15:
            # Like a client that crashes: one try, and then it only looks at the case.
            if not await self._try(sent, call, self._door, _IMPATIENT_SECONDS):
                self._happened["messages given up with no reply"] += 1
            return
        await self._deliver(sent, call)

    async def _deliver(self, sent, call):
        async def until_answered(door):
            while not await self._try(sent, call, door):
                self._happened["messages sent again for want of a reply"] += 1
                await asyncio.sleep(random.uniform(1, 3))

        copies = [until_answered(self._door)]
        if self._dice.random() < 0.3:
            self._happened["messages duplicated"] += 1
            other = self._dice.choice(self._doors)
            copies.append(_after(self._dice.choice([0, 0.05, 2]), until_answered(other)))
        await asyncio.gather(*copies)

    async def _try(self, sent, call, door, seconds=None):
        sent.replies["unknown"] += 1
        try:
            async with asyncio.timeout(seconds):
                self._saw(await call(door))
            reply = "acknowledged"
        except (RefusedError, InputError) as error:
            if "`onrecord recover" in str(error) or "message id" in str(error):
                self._failed(error)
            reply = "refused"
        except Exception as error:
            self._failed(error)
            return False
        sent.replies["unknown"] -= 1
        sent.replies[reply] += 1
        return True

    def _saw(self, case):
        if case.case not in self.log.cases:
            self.log.cases.append(case.case)
        if case.head:
            self.log.heads.add(case.head)
        return case

    def _failed(self, error):
        if not isinstance(error, UnavailableError | TimeoutError):
            self.log.errors.append(f"{type(error).__name__}: {error}")


async def _after(seconds, work):
    await asyncio.sleep(seconds)
    await work
