"""Clients that duplicate, delay and reorder what they say, and log what they were told."""

import asyncio
import random
import time
from collections import Counter, deque

from onrecord.errors import InputError, PendingError, RefusedError, UnavailableError
from tests.chaos import cast
from tests.chaos.logs import Log, Sent

_IMPATIENT_SECONDS = 5
_STRAGGLING_SECONDS = 3  # A server may still be working on a request that was given up.


class Crowd:
    """Only so many talk at once, and each waits for its answer, so that no backlog builds up.

    A seat serves one provider's respondents, or an outage of one would soon fill every seat.
    """

    def __init__(self, doors, pace, seed, seats):
        self._doors, self._pace, self._seed, self._seats = doors, pace, seed, seats
        self._waiting = {model: deque() for model in cast.MODELS}
        self._unused = {model: cast.numbers_for(model) for model in cast.MODELS}
        self._people, self._leaving, self.logs, self.happened = [], [], [], Counter()

    async def open(self, count):
        few = asyncio.Semaphore(self._seats)

        async def one(model):
            async with few:
                self._waiting[model].append(await self._newcomer(model))

        await asyncio.gather(*(one(cast.model_of(n)) for n in range(count)))

    async def talk(self):
        await asyncio.gather(*(self._seat(cast.model_of(n)) for n in range(self._seats)))
        await asyncio.gather(*self._leaving)
        await asyncio.sleep(_STRAGGLING_SECONDS)
        await asyncio.gather(*(each.come_back() for each in self._people))

    async def _seat(self, model):
        waiting = self._waiting[model]
        while waiting or not self._pace.is_over:
            await self._pace.turn()
            person = waiting.popleft() if waiting else await self._newcomer(model)
            await person.converse()
            self._leaving.append(asyncio.create_task(person.leave()))

    async def _newcomer(self, model):
        number = next(self._unused[model])
        person = Respondent(number, self._doors, self._pace, self._seed, self.happened)
        self._people.append(person)
        self.logs.append(person.log)
        await person.open()
        return person


class Respondent:
    def __init__(self, number, doors, pace, seed, happened):
        self.log = Log(number)
        self._doors, self._pace, self._happened = doors, pace, happened
        self._door = doors[number // len(cast.KINDS) % 2]
        self._dice = random.Random(f"{seed}/respondent/{number}")
        self._asides = cast.asides_of(number, pace.asides)
        self._late, self._latest, self._closed = [], None, None

    async def open(self):
        number = self.log.respondent
        sent, model = self._compose("Hello, I bought something."), cast.model_of(number)
        rubric = cast.rubric_for(number)
        await self._deliver(sent, lambda door: door.start(rubric, model, f"r{number}", sent.text))
        await self._settled()  # Or a slow machine would be assessing every opening at once.

    async def converse(self):
        """Never cancels, so a case that cannot reach its own end is found."""
        is_long = cast.kind_of(self.log.respondent) == "long"
        case = await self._settled()
        while case.status != "closed":
            if not is_long:  # It has far more turns than the rest, and would end long after them.
                await self._pace.turn()
            rambles = is_long or (not self._pace.is_over and self._dice.random() < 0.94)
            if case.question and self._asides and rambles:
                self._asides -= 1
                case = await self._aside(case)
            else:
                await self._take_turn(case)
                case = await self._settled()
        self._closed = case.case

    async def leave(self):
        """A message that was delayed past the close may begin a linked case, which must end too."""
        self._asides = 0
        while True:
            await asyncio.gather(*self._late)
            if self.log.cases[-1] == self._closed:
                break
            await self.converse()
        self.log.finished = True

    async def come_back(self):
        """A document whose sender gave up may have begun a linked case, which writes to them."""
        while True:
            try:
                last = (await self._doors[0].chain(self.log.cases[-1]))[-1]
            except UnavailableError:
                await asyncio.sleep(1)
                continue
            if last == self._closed:
                return
            self._happened["linked cases that their sender had not heard of"] += 1
            self.log.cases.append(last)
            await self.leave()

    async def _settled(self):
        pause = 1
        while True:
            try:
                case = self._saw(await self._door.wait(self.log.cases[-1]))
                if case.status != "working":
                    return case
            except Exception as error:
                self._failed(error)
            await asyncio.sleep(pause)
            pause = min(1.5 * pause, 10)

    async def _aside(self, case):
        """Its sender waits for the result, as most programs do, and so need not ask for it."""
        answers = [e.id for e in case.evidence if e.kind == "answer" and not e.superseded_by]
        self._latest = None
        if answers and self._dice.random() < 0.7:
            await self._correct(case, self._dice.choice(answers), is_aside=True)
        else:
            await self._add(case, is_aside=True)
        is_known = self._latest and self._latest.status == "waiting"
        return self._latest if is_known else await self._settled()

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

    async def _correct(self, case, answer, is_aside=False):
        self._happened["corrections"] += 1
        about = f"{self._dice.choice(cast.CRITERIA)}: corrected"
        sent = self._compose("As I said, more or less." if is_aside else about)
        await self._send(
            sent, lambda d: d.correct(case.case, sent.text, sent.text, answer, is_aside)
        )

    async def _add(self, case, is_aside=False):
        self._happened["documents"] += 1
        # A long one travels as a blob, which the client puts itself.
        is_long = not is_aside and self._dice.random() < 0.3 and case.rubric != "few-tokens"
        sent = self._compose("A note.\n" + "It says a great deal.\n" * (400 if is_long else 1))
        await self._send(sent, lambda door: door.add(case.case, sent.text, is_aside))

    async def _review(self, case):
        approval, approved = case.approval.id, self._dice.random() < 0.7
        sent = self._compose("review", (case.case, approval, approved))
        await self._send(sent, lambda door: door.review(case.case, approval, approved))

    def _compose(self, text, review=None):
        sent = Sent(f"{text} [{self.log.respondent}.{len(self.log.sent)}]", time.time(), review)
        self.log.sent.append(sent)
        return sent

    async def _send(self, sent, call):
        if self._dice.random() < 0.1:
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
        if self._dice.random() < 0.15:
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
        except PendingError:
            sent.replies["acknowledged"] += not sent.review  # A review may yet be refused.
            return False  # Only a repeat says which case has it.
        except Exception as error:
            self._failed(error)
            return False
        sent.replies["unknown"] -= 1
        sent.replies[reply] += 1
        return True

    def _saw(self, case):
        self._latest = case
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
