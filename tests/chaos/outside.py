"""The provider, the tool and the webhook receiver, each keeping a log of its own."""

import random
import threading
import time
from collections import Counter
from dataclasses import dataclass

from tests.chaos import cast
from tests.support import providers
from tests.support.post_office import PostOffice
from tests.support.receivers import HttpServer, Reply, WebhookReceiver

MODEL_TIMEOUT = 6
FAILING_SHARE = 0.1
DENIAL = "There was no order."
"""Evidence that the provider takes as a `negative`."""
_FAILURES = {
    "throttled": providers.throttle(1),
    "server error": providers.server_error(503),
    "hung": providers.hang(2 * MODEL_TIMEOUT),
    "disconnected": providers.disconnect(),
    "web page": providers.web_page(),
    "rubbish": providers.rubbish(),
    "truncated": providers.truncation(),
    "invented quotes": providers.invented_quotes,
}
_OUTAGE = (providers.server_error(503), providers.server_error(529), providers.disconnect())


@dataclass(frozen=True)
class ModelCall:
    respondent: int
    about: tuple
    """The ids of the evidence and whether this is a repair, or the ids of a ballot's options."""
    at: float
    tokens: int
    """What the provider would bill, whether or not anyone was left to read the reply."""


@dataclass(frozen=True)
class ToolCall:
    case: str
    receipt: str
    at: float


class Provider(providers.ProviderServer):
    def __init__(self, seed):
        super().__init__()
        self.log, self.failures, self.latest = [], Counter(), {}
        self.is_down_for = lambda respondent: False
        self.turns = set()
        """The respondent and the evidence of each assessment that it was asked for."""
        self._seed, self._seen, self._lock = seed, Counter(), threading.Lock()

    def answer(self, call):
        respondent, prompt = cast.respondent_in(call.user), call.prompt
        with self._lock:
            self._seen[respondent] += 1
            dice = random.Random(f"{self._seed}/model/{respondent}/{self._seen[respondent]}")
            self.latest[respondent], step = call, self.then
            if self.is_down_for(respondent):
                step = dice.choice(_OUTAGE)
                self.failures["refused during an outage"] += 1
            elif denials := [each for each in prompt.passages if each.text == DENIAL]:
                step = providers.verdicts(
                    providers.verdict("order", "negative", DENIAL, evidence=denials[0].evidence)
                )
            elif dice.random() < FAILING_SHARE and respondent < cast.FIRST_EXTRA:
                name, step = dice.choice(list(_FAILURES.items()))
                self.failures[name] += 1
        answer = step(call) if callable(step) else step
        about = tuple(each["id"] for each in prompt.choices) or (
            frozenset(each.evidence for each in prompt.passages),
            bool(prompt.repairs),
        )
        if not prompt.choices and respondent < cast.FIRST_EXTRA:
            self.turns.add((respondent, about[0]))
        billed = answer.status == 200 and answer.raw is None and not answer.drop
        tokens = len(call.system + call.user) // 4 + len(answer.text) // 4 + 1
        self.log.append(ModelCall(respondent, about, time.time(), tokens if billed else 0))
        return answer


class RefundTool(HttpServer):
    """Acts on every request, as a tool that ignores idempotency keys does, and may then fail."""

    def __init__(self, seed):
        super().__init__()
        self.log, self.failures, self.reliable = [], Counter(), False
        self._dice = random.Random(f"{seed}/tool")

    def answer(self, request):
        case, _, receipt = request.headers["idempotency-key"].rpartition("-")
        self.log.append(ToolCall(case, receipt, time.time()))
        status = 200 if self.reliable else self._dice.choice([200, 200, 200, 503, None])
        if status != 200:
            self.failures["acted, then failed" if status else "acted, then hung up"] += 1
        headers = {"Content-Type": "text/plain"}
        return Reply(status, b"The money went back.", headers, delay=self._dice.uniform(0, 3))


class FailingPostOffice(PostOffice):
    def __init__(self, mailbox, seed):
        super().__init__(mailbox)
        self.failures, self._dice = Counter(), random.Random(f"{seed}/post")

    async def handle_DATA(self, server, session, envelope):
        if self._dice.random() < FAILING_SHARE:
            code = self._dice.choice([451, None])
            self.failures["our mail deferred" if code else "our mail taken, with no reply"] += 1
            self.fail(code)
        return await super().handle_DATA(server, session, envelope)


class Desk(WebhookReceiver):
    def results(self):
        """How many different results have arrived for each case."""
        return Counter(id.rsplit("-", 2)[0] for id in {each.id for each in self.of("result")})
