import asyncio
from contextlib import closing

import pytest

from onrecord.assessors.base import ModelError
from onrecord.errors import InputError, OnrecordError
from onrecord.evals.cache import Cache
from onrecord.evals.spending import Cap
from onrecord.policy.requests import Setup
from onrecord.policy.verdicts import Reply, Usage
from tests.support.cases import ScriptedAssessor, reply_from
from tests.support.evals import CRITERIA, dataset, report_on, twelve


@pytest.fixture
def labelled(tmp_path):
    return dataset(tmp_path, twelve())


class Wordy(ScriptedAssessor):
    """Writes all 1,000 tokens that it may, and is cut short if it is given a limit."""

    flying = most_flying = 0

    def setup(self):
        return Setup(model="openai:x", prompt="1", settings={"max_output_tokens": 1000})

    async def assess(self, request):
        self.flying += 1
        self.most_flying = max(self.most_flying, self.flying)
        await asyncio.sleep(0.001)
        self.flying -= 1
        if request.tokens is not None:
            return Reply(flaw="truncated", usage=Usage(input_tokens=request.tokens))
        usage = Usage(input_tokens=2000, output_tokens=1000)
        return reply_from(request).model_copy(update={"usage": usage})


async def test_a_capped_run_is_labelled_partial_and_the_next_goes_on_from_it(labelled, tmp_path):
    assessor, reports = ScriptedAssessor(), []
    for _ in range(3):
        with closing(Cache(tmp_path / "cache" / "calls.sqlite")) as cache:
            reports.append(await report_on(labelled, assessor, cache=cache, cap=Cap(calls=5)))
    assert [(each.cases, each.partial and each.partial.cause) for each in reports] == [
        (5, "cap"),
        (10, "cap"),
        (12, None),
    ]
    assert (len(assessor.requests), reports[-1].spent.cached_calls) == (12, 10)


@pytest.mark.parametrize("cap", [Cap(calls=5), Cap(tokens=20_000), Cap(cost=0.08)])
async def test_calls_in_flight_cannot_pass_the_cap_together(labelled, cap):
    assessor = Wordy()
    report = await report_on(labelled, assessor, cap=cap, price=(2, 10), concurrency=8)
    spent = report.spent
    assert spent.usage.calls <= (cap.calls or 99)
    assert spent.usage.tokens <= (cap.tokens or 99_999)
    assert spent.cost <= (cap.cost or 99)
    assert assessor.most_flying > 1
    assert (report.partial.cause, report.accuracy) == ("cap", 1)
    assert report.cases >= 5


async def test_a_reply_that_the_cap_cut_short_is_neither_kept_nor_blamed(labelled):
    cache, assessor = {}, Wordy()
    probe = await report_on(labelled, assessor, cap=Cap(tokens=7000), cache=cache)
    assert probe.spent.usage.calls == probe.cases + 1 == len(cache) + 1
    assert probe.assessment.unassessed == {}


async def test_a_cap_on_cost_needs_a_price(labelled):
    with pytest.raises(InputError, match="prices"):
        await report_on(labelled, cap=Cap(cost=1))


async def test_a_failure_is_wrong_now_and_asked_again_next_time(labelled):
    cache, assessor = {}, ScriptedAssessor()
    assessor.script = [ModelError("rejected", "no")]
    first = await report_on(labelled, assessor, cache=cache)
    second = await report_on(labelled, assessor, cache=cache)
    assert (first.assessment.unassessed, first.partial) == ({"rejected": 3}, None)
    assert (second.accuracy, second.spent.usage.calls) == (1, 1)


async def test_a_reworded_criterion_is_not_answered_from_the_cache(labelled, tmp_path):
    cache = {}
    await report_on(labelled, cache=cache)
    reworded = dataset(tmp_path, twelve(), [{**CRITERIA[0], "text": "New."}, *CRITERIA[1:]])
    assert (await report_on(reworded, cache=cache)).spent.cached_calls == 0


async def test_spent_credit_stops_the_run_and_keeps_what_was_finished(labelled):
    assessor = ScriptedAssessor()
    assessor.script = [reply_from, reply_from, ModelError("quota", "no credit")]
    report = await report_on(labelled, assessor, interviews=True)
    assert (report.cases, report.partial.cause, report.interviews) == (2, "model", None)
    assert len(assessor.requests) == 3


async def test_a_model_that_is_down_gets_an_error_and_no_score(labelled):
    assessor = ScriptedAssessor()
    assessor.script = [ModelError("unreachable", "no route", retry_after=0)] * 99
    with pytest.raises(OnrecordError, match="no call to the model succeeded: no route"):
        await report_on(labelled, assessor)
    assert len(assessor.requests) < 12 * 4


def test_a_damaged_cache_says_how_to_go_on(tmp_path):
    (path := tmp_path / "calls.sqlite").write_text("not a database" * 100)
    with pytest.raises(OnrecordError, match="delete it, or pass --no-cache"):
        Cache(path)
