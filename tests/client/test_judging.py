import json

import pytest

from onrecord.assessors.base import ModelError
from onrecord.client import Client
from onrecord.client.inputs import File, Text, Upload
from onrecord.errors import ErasedError, InputError, NotFoundError, OnrecordError
from tests.support.cases import own_queue, rubric, running_worker
from tests.support.judging import at_level, graded, http_agent, indexed, work
from tests.support.providers import ProviderServer, keyword_model, say

EXCLUDED = ("PRIVATE-THOUGHT", "author-model-9", "0.4242", "EARLIER-VERDICT", "by-the-author")
ANTHROPIC = {
    "model": "author-model-9",
    "score": 0.4242,
    "messages": [
        {"role": "user", "content": "Where is my parcel?"},
        {
            "role": "assistant",
            "model": "author-model-9",
            "evaluation": {"score": 0.4242, "reasoning": "EARLIER-VERDICT"},
            "content": [
                {"type": "thinking", "thinking": "PRIVATE-THOUGHT", "signature": "s"},
                {"type": "text", "text": "The tracking page says Tuesday."},
            ],
        },
    ],
}
OPENAI = [
    {"role": "user", "content": "Where is my parcel?"},
    {
        "role": "assistant",
        "name": "author-model-9",
        "reasoning_content": "PRIVATE-THOUGHT",
        "content": "<think>PRIVATE-THOUGHT</think>The tracking page says Tuesday.",
    },
]


@pytest.fixture
def provider(monkeypatch):
    with ProviderServer(
        then=keyword_model({"sources": "tracking", "clarity": "Tuesday"})
    ) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def agent():
    with http_agent() as server:
        yield server


async def test_the_judges_own_requests_hold_the_conversation_and_one_criterion_and_no_more(
    deployment, provider, tmp_path
):
    path = tmp_path / "by-the-author.json"
    path.write_text(json.dumps(ANTHROPIC))
    settings, standard = own_queue(deployment), graded()
    async with running_worker(settings), await Client.connect(settings) as client:
        first = await client.judge(
            standard, File(path), model="anthropic:judge", stream="by-the-author"
        )
        await client.rate(
            first.case, "sources", fair=False, reason="other", by="Ann", note="EARLIER-VERDICT"
        )
        await client.judge(standard, Text(json.dumps(OPENAI)), model="openai:judge")
        await client.judge(standard, first.case, model="openai:judge")

    assert first.score == 1
    assert len(provider.calls) == 6
    assert {call.body["model"] for call in provider.calls} == {"judge"}
    for call in provider.calls:
        sent = json.dumps([call.body, call.headers])
        assert [each for each in (*EXCLUDED, first.case) if each in sent] == []
        assert len(call.prompt.criteria) == 1
        assert [each.text for each in call.prompt.passages] == [
            "user: Where is my parcel?\n\nassistant: The tracking page says Tuesday."
        ]


async def test_code_totals_the_criteria_and_closes_with_an_assessment(client):
    standard = graded("sources", "clarity", "tone")
    *needed, tone = standard.criteria
    optional = tone.model_copy(update={"required": False})
    standard = standard.model_copy(update={"criteria": (*needed, optional)})
    judgement = await client.judge(standard, work(sources=4, clarity=2), min_score="60%")

    assert judgement.score == pytest.approx(2 / 3)
    assert judgement.bounds == pytest.approx((4 / 9, 7 / 9))
    assert judgement.passed is False  # The score reaches 60%, and its lower bound does not.
    sources = judgement.criteria["sources"]
    assert (sources.score, sources.weight, sources.reasoning) == (4, 1, "It says so.")
    assert sources.quotes[0].text == "sources@4: as it was written"
    assert judgement.assessment.startswith(
        "The work meets the bar on sources, but falls short on clarity. "
        "Nothing in the work could be scored for tone."
    )
    assert (await client.judgement(judgement.case, min_score=0.44)).passed


async def test_a_judge_that_fails_passes_no_check(client, assessor):
    assessor.script = [ModelError("auth", "No.")]
    judgement = await client.judge(graded("sources"), work(sources=4), min_score=0)
    assert (judgement.abstention, judgement.score) == ("assessment_failed", None)
    assert judgement.passed is False


async def test_a_case_is_judged_as_its_conversation_and_erased_with_its_judges(client, assessor):
    notes = Text("a note for staff alone", internal=True)
    case = await client.start(rubric("order", "item"), evidence=notes)
    await client.answer(case.case, "order: A-17")
    assessor.reset()

    judgement = await client.judge(graded("sources"), case.case, trials=2)

    shown = {passage.text for request in assessor.requests for passage in request.passages}
    assert shown == {"assistant: order?\n\nuser: order: A-17\n\nassistant: item?"}
    copies = [each.case for each in judgement.panel.judges]
    assert set(await client.erase(case.case, by="Ann")) == {case.case, *copies}
    with pytest.raises(ErasedError):
        await client.show(copies[1])


async def test_a_panel_that_agrees_gives_its_mean_and_counts_as_one_run(client, assessor):
    standard = graded("sources")
    assessor.script = [at_level(4), at_level(4), at_level(3)]
    judgement = await client.judge(
        standard, work(sources=4), panel=["local", "openai:b", "anthropic:c"], min_score=0.8
    )

    judges = judgement.panel.judges
    assert [each.model for each in judges] == ["local", "openai:b", "anthropic:c"]
    assert (judgement.score, judgement.passed) == (pytest.approx(8 / 9), True)
    assert judgement.panel.disagreement == pytest.approx(2 / 9)
    assert all([(await client.verify(each.case)).ok for each in judges])
    await indexed(client, standard.name, 1)
    (version,) = (await client.score_history(standard.name)).versions
    assert [run.case for run in version.runs] == [judgement.case]


async def test_trials_that_disagree_widely_abstain_and_fail_the_check(client, assessor):
    assessor.script = [at_level(4), at_level(1)]
    judgement = await client.judge(graded("sources"), work(sources=4), trials=2, min_score=0)

    assert (judgement.outcome, judgement.abstention) == ("abstained", "disagreement")
    assert (judgement.score, judgement.passed) == (None, False)
    assert "differ by 100% of the scale, most on sources" in judgement.assessment


async def test_an_agent_is_given_the_prompt_and_judged_beside_the_original(client, assessor, agent):
    agent.reply = json.dumps({"reply": "A new reply.", "model": "author-model-9"})

    def by_reply(request):
        is_new = "A new reply." in request.passages[0].text
        return at_level(4 if is_new else 1, "assistant")(request)

    assessor.script = [by_reply, by_reply]
    judgement = await client.judge(
        graded("sources"),
        Upload(json.dumps(OPENAI).encode(), "chat.json"),
        target=f"{agent.url}?key=SECRET",
        instructions="Cite a source.",
        min_score=0.9,
    )

    prompt = [{"role": "system", "content": "Cite a source."}, OPENAI[0]]
    assert agent.asked == [{"messages": prompt}]
    assert (judgement.score, judgement.rerun.score, judgement.change) == (0, 1, 1)
    assert (judgement.passed, judgement.rerun.target) == (True, agent.url)
    assert "author-model-9" not in str(assessor.requests)


async def test_a_model_can_be_the_target_of_a_documents_prompt(client, provider):
    provider.script.append(say("A new reply."))
    judgement = await client.judge(
        graded("sources"), Text("An old reply."), prompt="Why?", target="openai:writer"
    )
    assert provider.calls[0].user == "Why?"
    rerun = await client.evidence(judgement.rerun.case, "e1")
    assert rerun.content.text == "user: Why?\n\nassistant: A new reply."


@pytest.mark.parametrize(
    ("status", "reply", "problem"),
    [(500, "", "HTTP 500"), (200, " ", "empty"), (200, "x" * 1_000_001, "over 1,000,000 bytes")],
    ids=["error", "empty", "huge"],
)
async def test_a_target_that_fails_leaves_no_case(client, assessor, agent, status, reply, problem):
    agent.status, agent.reply = status, reply
    with pytest.raises(OnrecordError, match=problem):
        await client.judge(graded(), Text("A reply."), prompt="Why?", target=agent.url)
    assert (len(agent.asked), assessor.requests) == (1, [])


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"min_score": 70}, "0.7 or 70%"),
        ({"model": "local", "panel": ["local"]}, "not both"),
        ({"trials": 21}, "1 to 20"),
        ({"panel": ["local", "gpt"]}, "not a model's name"),
        ({"target": "openai:writer"}, "no prompt to run again"),
        ({"target": "local", "prompt": "Why?"}, "cannot write"),
        ({"target": "ftp://127.0.0.1/agent", "prompt": "Why?"}, "https://"),
        ({"instructions": "Be brief."}, "for a target"),
    ],
)
async def test_what_cannot_be_judged_is_refused_first(client, assessor, options, problem):
    with pytest.raises(InputError, match=problem):
        await client.judge(graded(), work(sources=4), **options)
    assert assessor.requests == []


async def test_a_stream_is_offered_a_rubric_and_then_scored_by_the_one_pinned(client, assessor):
    standard = graded("sources")
    stream = f"bot/{standard.name}"
    with pytest.raises(NotFoundError, match=r"answer-quality.*rubric new"):
        await client.send_to_stream(stream, work(sources=4))

    pinned = await client.pin_stream(stream, standard, by="Ann", model="openai:judge")
    sent = await client.send_to_stream(stream, work(sources=4), key="turn-1")
    again = await client.send_to_stream(stream, work(sources=4), key="turn-1")

    assert pinned.rubric == f"{standard.name}@1"
    assert client.services.catalog.versions.live(standard.name) is None
    assert (sent.score, sent.stream, sent.model) == (1, stream, "openai:judge")
    assert (again.case, len(assessor.requests)) == (sent.case, 1)
    await client.unpin_stream(stream)
    await indexed(client, standard.name, 1)
    (listed,) = (each for each in await client.streams() if each.name == stream)
    assert (listed.pinned, listed.offered[0]) == (None, "answer-quality")
