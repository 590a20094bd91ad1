"""Respondents who have only mail. They learn of their case from what it sends them."""

import asyncio
import random
import re
from collections import Counter
from itertools import count

import httpx2

from tests.chaos import cast
from tests.chaos.logs import Log, Written
from tests.support.mail import letter, reply, text_of
from tests.support.post_office import stamped

_CRITERIA = cast.CRITERIA + cast.MORE_CRITERIA
_QUESTION = re.compile(rf"(?m)^.*\b({'|'.join(_CRITERIA)})\?$")
_STRANGER = "eve@example.net"


class Mailers:
    def __init__(self, office, http, urls, pace, seed, seats):
        self.office, self.pace, self.seed, self._seats = office, pace, seed, seats
        self._http, self._urls, self._numbers = http, urls, count(cast.FIRST_MAILER)
        self.logs, self.happened = [], Counter()

    async def talk(self):
        leaving = []

        async def seat():
            while True:
                await self.pace.turn()
                person = Mailer(next(self._numbers), self)
                self.logs.append(person.log)
                await person.converse()
                leaving.append(asyncio.create_task(person.leave()))
                if self.pace.is_over:
                    return

        await asyncio.gather(*(seat() for _ in range(self._seats)))
        await asyncio.gather(*leaving)

    async def hand_over(self, data, log):
        """As an inbound-mail service does: to the route, again and again until it is taken."""
        while True:
            url = f"{random.choice(self._urls)}/v1/channels/mail/mail"
            try:
                kind = {"Content-Type": "message/rfc822"}
                response = await self._http.post(url, content=data, headers=kind)
                if response.is_success:
                    return
                if response.status_code != 503:
                    log.errors.append(f"{response.status_code}: {response.text}")
                    return
            except httpx2.TransportError:
                pass
            self.happened["mails handed over again for want of a reply"] += 1
            await asyncio.sleep(random.uniform(1, 3))


class Mailer:
    def __init__(self, number, mailers):
        self.log = Log(number, address=cast.address_of(number))
        self._mailers, self._office, self._happened = mailers, mailers.office, mailers.happened
        self._dice = random.Random(f"{mailers.seed}/mailer/{number}")
        self._read, self._closing, self._on_the_way, self._filed = 0, None, [], []

    async def converse(self):
        first = self._words("Hello, I bought something.")
        self._send(letter(first, subject="Hello", sender=self.log.address))
        while ours := await self._next_questions():
            await self._mailers.pace.turn()
            self._answer(ours)
            if self._dice.random() < 0.2:
                self._happened["automatic replies"] += 1
                away = self._words("I am away.", "ignored")
                self._send(reply(ours, away, Auto_Submitted="auto-replied"), is_marked=False)
            if self._dice.random() < 0.2:
                self._happened["strangers' replies"] += 1
                self._send(reply(ours, self._words("Me too.", "held"), sender=_STRANGER))
            if self._dice.random() < 0.15:
                self._happened["mails delayed past later ones"] += 1
                self._send(reply(ours, self._words("One more thing.")), self._dice.uniform(5, 40))

    async def leave(self):
        """The checks may look once every mail has been marked as dealt with."""
        self._send(reply(self._closing, self._words("Any update?")))
        await asyncio.gather(*self._on_the_way)
        self.log.finished = True
        while not all(map(self._office.mailbox.flags, self._filed)):
            await asyncio.sleep(1)

    async def _next_questions(self):
        """The newest mail that asks anything, or `None` once the receipt has come."""
        while True:
            arrived = self._office.mail_to(self.log.address)
            new, self._read = arrived[self._read :], len(arrived)
            if closing := [each for each in new if any(each.iter_attachments())]:
                self._closing = closing[0]
                return None
            if asking := [each for each in new if _QUESTION.search(text_of(each))]:
                return asking[-1]
            await asyncio.sleep(0.5)

    def _answer(self, ours):
        asked = {each[0]: each[1] for each in _QUESTION.finditer(text_of(ours))}
        chosen = self._dice.sample(list(asked), self._dice.randint(1, len(asked)))
        if self._dice.random() < 0.3:
            self._send(reply(ours, self._words(f"{asked[chosen[0]]}: known")))
        else:
            under = {line: self._words(f"{asked[line]}: known") for line in chosen}
            self._send(reply(ours, under=under))

    def _words(self, text, fate="taken"):
        """They name the respondent, which is how the provider knows whose call it has."""
        text = f"{text} [respondent {self.log.respondent}.{len(self.log.written)}]"
        self.log.written.append(Written(text, fate))
        return text

    def _send(self, message, delay=0, *, is_marked=True):
        """A copy may come by the other road, and at the same moment."""
        data = stamped(message.as_bytes(), str(message["From"]))
        self._happened["mails"] += 1
        delays = [delay]
        if self._dice.random() < 0.25:
            self._happened["mails duplicated"] += 1
            delays.append(delay + self._dice.choice([0, 0.5, 5]))
        for seconds in delays:
            carrying = self._carry(data, seconds, self._dice.random() < 0.7, is_marked)
            self._on_the_way.append(asyncio.create_task(carrying))

    async def _carry(self, data, seconds, to_the_mailbox, is_marked):
        await asyncio.sleep(seconds)
        self._happened[f"copies by the {'mailbox' if to_the_mailbox else 'route'}"] += 1
        if to_the_mailbox:
            name = self._office.mailbox.deliver(data)
            self._filed += [name] * is_marked
        else:
            await self._mailers.hand_over(data, self.log)
