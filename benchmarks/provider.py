"""A whole turn with a slow provider, against one call that writes only the question.

    python -m benchmarks.provider

The provider is an imitation on loopback. It starts after a second and writes 60 tokens a second.
Its replies are as long as a large model's were on the same rubric (docs/evaluation.md), so what
this adds to arithmetic is the number of calls in a turn, and all that happens around them.
"""

import asyncio
import os
from functools import partial
from statistics import median
from unittest.mock import patch

from benchmarks import rig
from benchmarks.rig import timed
from onrecord import Client, Settings
from onrecord.assessors.models import assessor_for
from onrecord.policy.versions import POLICIES
from tests.support.cases import worker_process
from tests.support.providers import Answer, Call, ProviderServer, say, verdict

_MODEL = "openai:imitation"
_FIRST_TOKEN, _TOKENS_A_SECOND = 1, 60
_TOKENS = {"prompt 1": 620, "prompt 2": 128, "question": 11}
_QUESTION = "What steps do you take just before it happens?"
_CASES, _TURNS = 2, 4


def slow_model(call: Call) -> Answer:
    """Credits the latest answer to the criterion that it was asked about."""
    if not call.schema:
        return say(_QUESTION, delay=_writing("question"))
    credited = {
        each.criterion: verdict(each.criterion, "sufficient", each.text, evidence=each.evidence)
        | {"score": 3, "explanation": "", "words": each.text}
        for each in call.prompt.passages
        if each.criterion
    }
    if "acts" in call.schema["properties"]:
        changed = [*credited.values()][-1:]
        return say({"acts": [], "verdicts": changed, "questions": []}, delay=_writing("prompt 2"))
    every = [credited.get(each.id) or verdict(each.id) for each in call.prompt.criteria]
    return say({"verdicts": every}, delay=_writing("prompt 1"))


def _writing(reply: str) -> float:
    return _FIRST_TOKEN + _TOKENS[reply] / _TOKENS_A_SECOND


async def _measure(settings: Settings, provider: ProviderServer) -> None:
    bare = partial(assessor_for(_MODEL, settings).write, "Ask the next question.", rig.ANSWER)
    async with await Client.connect(settings) as client:
        for number in (2, 1):
            turns, calls, questions = [], 0, []
            for _ in range(_CASES):
                with patch("onrecord.client.terms.LATEST", POLICIES[number]):
                    case = (await client.start("support-escalation", model=_MODEL)).case
                for _ in range(_TURNS):
                    before = len(provider.calls)
                    turns.append(await timed(partial(client.answer, case, rig.ANSWER)))
                    calls += len(provider.calls) - before
                    questions.append(await timed(bare))
            ours, floor = median(turns), median(questions)
            print(
                f"Policy {number}: {ours / floor:.2f} times ({ours:.2f} s, {floor:.2f} s), "
                f"with {calls / len(turns):.2f} calls a turn"
            )


if __name__ == "__main__":
    with rig.deployment() as deployed, ProviderServer(then=slow_model) as server:
        os.environ.update(server.environment)
        with worker_process(deployed):
            asyncio.run(_measure(deployed, server))
