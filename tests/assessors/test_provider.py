"""Both SDKs over HTTP on loopback. `model` runs a test once for each of the three APIs."""

import asyncio
import json
import logging
import socket
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from onrecord.assessors.base import ModelError
from onrecord.assessors.models import assessor_for
from onrecord.assessors.rendering import render
from onrecord.assessors.tokens import prompt_ceiling
from onrecord.assessors.writing import Writer
from onrecord.policy.requests import Ballot, Choice
from onrecord.policy.v1.validation import validate
from onrecord.settings import Settings
from tests.support import providers as mock
from tests.support.assessing import answer, passage, request

TICKET = passage("Fictional ticket from Zelda Quill.\nOrder 4417 arrived broken.")
GOOD = {"verdicts": [mock.verdict("order", "sufficient", "Order 4417"), mock.verdict("impact")]}
NAMES = {"responses": "openai:gpt-6-luna", "chat": "openai:llama3:8b", "messages": "anthropic:c"}


class Model:
    def __init__(self, api, server, home, **settings):
        self.api, self.server, self.home = api, server, home
        settings = {"openai_api": "responses" if api == "responses" else "auto"} | settings
        self.assessor = assessor_for(NAMES[api], Settings(home=home, **settings))

    def but(self, **settings):
        return Model(self.api, self.server, self.home, **settings)

    def request(self, *more, **fields):
        return request(TICKET, *more, setup=self.assessor.setup(), **fields)

    async def assess(self, step=GOOD, *more, **fields):
        self.server.script.append(step)
        return await self.assessor.assess(self.request(*more, **fields))

    async def failure(self, step, **fields):
        with pytest.raises(ModelError) as raised:
            await self.assess(step, **fields)
        return raised.value

    async def select(self, step, **fields):
        self.server.script.append(step)
        shared = {"action": "ask", "text": "T", "state": "weak", "required": True, "weight": 1}
        choices = [Choice(id=f"o{n}", criterion=f"c{n}", **shared) for n in (1, 2)]
        left = {"questions_left": 3, "tool_calls_left": 0}
        ballot = Ballot(setup=self.assessor.setup(), choices=choices, **left, **fields)
        return await self.assessor.select(ballot)


@pytest.fixture
def server(monkeypatch):
    with mock.ProviderServer() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture(params=NAMES)
def model(request, server, tmp_path):
    return Model(request.param, server, tmp_path)


async def test_one_call_gives_verdicts_and_usage(model, server):
    reply = await model.assess(mock.say(GOOD, cached_tokens=700))

    [call] = server.calls
    verdicts = validate(model.request(), reply)
    assert call.api == model.api
    assert [each.state for each in verdicts.values()] == ["sufficient", "not_observed"]
    assert verdicts["order"].quotes[0].start == TICKET.text.index("Order")
    assert (reply.usage.calls, reply.usage.cached_tokens) == (1, 700)
    assert reply.usage.input_tokens == len(call.system + call.user) // 4
    assert reply.usage.output_tokens == len(json.dumps(GOOD)) // 4 + 1


async def test_what_is_sent_is_what_render_rebuilds(model, server):
    await model.assess()

    [call], prompt = server.calls, render(model.request())
    assert (call.system, call.user) == (prompt.system, prompt.user)
    assert json.dumps(call.schema) == json.dumps(prompt.output_schema)
    assert call.body["model"] == NAMES[model.api].split(":", 1)[1]
    assert call.headers["authorization"] == "Bearer test-key"
    assert "temperature" not in call.body
    if model.api != "messages":
        assert call.body.get("store") is {"responses": False, "chat": None}[model.api]
        assert '"strict": true' in json.dumps(call.body)


async def test_the_snapshot_shapes_the_request_and_live_settings_do_not(model, server):
    sealed = model.but(reasoning_effort="low", max_output_tokens=900)
    await sealed.assess()
    later = model.but(reasoning_effort="high", max_output_tokens=50, openai_api="chat")
    await later.assessor.assess(sealed.request())

    first, second = server.calls
    assert first.body == second.body
    assert first.max_output == 900
    assert 'effort": "low"' in json.dumps(first.body)


async def test_unusable_output_is_a_flaw_that_is_still_paid_for(model):
    for step, flaw in [
        (mock.rubbish(), "malformed"),
        ("", "malformed"),
        (mock.refusal(), "refused"),
        (mock.truncation(), "truncated"),
        (mock.say(GOOD, stop="truncated"), "truncated"),
    ]:
        reply = await model.assess(step)
        assert (reply.flaw, reply.claims, reply.usage.calls) == (flaw, (), 1)
        assert reply.usage.tokens > 1000
        assert {v.state for v in validate(model.request(), reply).values()} == {"unassessed"}


@pytest.mark.parametrize(
    ("api", "stop", "flaw"),
    [
        ("responses", "content_filter", "refused"),
        ("chat", "content_filter", "refused"),
        ("messages", "schema_enforcement_failed", "malformed"),
        ("messages", "pause_turn", "malformed"),
        ("messages", "model_context_window_exceeded", "truncated"),
    ],
)
async def test_good_json_with_a_bad_stop_is_not_accepted(api, stop, flaw, server, tmp_path):
    assert (await Model(api, server, tmp_path).assess(mock.say(GOOD, stop=stop))).flaw == flaw


async def test_invented_quotes_earn_nothing(model):
    verdicts = validate(model.request(), await model.assess(mock.invented_quotes))
    assert {(v.state, v.cause) for v in verdicts.values()} == {("unassessed", "invented_quote")}


async def test_each_failure_is_classified_and_never_retried(model, server):
    cases = [
        (mock.throttle(), "throttled", True),
        (mock.error(429, "Add billing details to raise your quota."), "throttled", True),
        (mock.quota(), "quota", False),
        (mock.error(402), "quota", False),
        (mock.error(400, "You have reached your specified API usage limits."), "quota", False),
        (mock.bad_key(), "auth", False),
        (mock.error(403), "auth", False),
        (mock.error(400), "rejected", False),
        (mock.error(404), "rejected", False),
        (mock.error(307, headers={"Location": f"{server.url}/v1/messages"}), "rejected", False),
        (mock.error(408), "timeout", True),
        (mock.server_error(500), "server_error", True),
        (mock.server_error(529), "server_error", True),
        (mock.Answer(status=502, raw=b"<html>Bad gateway</html>"), "server_error", True),
        (mock.web_page(), "server_error", True),
        *((mock.Answer(raw=raw), "server_error", True) for raw in (b"{", b"{}", b"[]", b"null")),
        (mock.disconnect(), "unreachable", True),
    ]
    for step, failure, retryable in cases:
        error = await model.failure(step)
        assert (error.failure, error.retryable) == (failure, retryable), step
    assert len(server.calls) == len(cases)


async def test_a_request_that_is_too_long_names_the_setting(model):
    error = await model.failure(mock.error(400, "Exceeds the model's maximum context length."))
    assert "context_tokens" in str(error)


async def test_retry_after_is_passed_on_and_capped(model):
    for given, expected in [(7, 7), (3600, 300), ("soon", None), (-1, None), ("nan", None)]:
        assert (await model.failure(mock.throttle(given))).retry_after == expected
    date = format_datetime(datetime.now(UTC) + timedelta(seconds=200), usegmt=True)
    assert 100 < (await model.failure(mock.throttle(date))).retry_after <= 200
    exact = mock.error(429, headers={"Retry-After": "1", "retry-after-ms": "250"})
    assert (await model.failure(exact)).retry_after == 0.25


async def test_a_server_that_hangs_times_out(model):
    assert (await model.but(model_timeout=0.1).failure(mock.hang())).failure == "timeout"


async def test_a_server_that_is_down_is_unreachable(model, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for name in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{closed.getsockname()[1]}")
        assert (await model.failure(GOOD)).failure == "unreachable"


async def test_evidence_reaches_neither_errors_nor_logs(model, caplog):
    caplog.set_level(logging.DEBUG)
    error = await model.failure(mock.error(400, f"Bad input: {TICKET.text}", code="Zelda"))
    await model.assess()

    assert (error.__cause__, error.__context__) == (None, None)
    assert caplog.records
    assert "Zelda" not in str(error) + caplog.text


async def test_a_compatible_server_needs_no_key(model, monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    assert (await model.assess()).claims


async def test_a_mangled_key_fails_for_good_without_a_call(model, server, monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, "“test-key”")
    assert ((await model.failure(GOOD)).failure, server.calls) == ("auth", [])


async def test_an_assessor_outlives_an_event_loop(model):
    for _ in range(2):
        assert (await asyncio.to_thread(asyncio.run, model.assess())).claims


async def test_missing_usage_is_estimated(model, server):
    usage = (await model.assess(mock.say(GOOD, usage=False))).usage
    assert usage.input_tokens > len(server.calls[0].system) / 4
    assert usage.output_tokens > len(json.dumps(GOOD)) / 4


async def test_the_token_budget_is_a_hard_cap(model, server):
    most_input = prompt_ceiling(render(model.request()))
    reply = await model.assess(tokens=most_input + 300)
    assert server.calls[0].max_output == 300
    assert reply.usage.tokens <= most_input + 300

    for tokens in (0, most_input + 10):
        error = await model.failure(GOOD, tokens=tokens)
        assert (error.failure, error.retryable) == ("budget", False)
    with pytest.raises(ModelError, match=r"budget\.tokens"):
        await model.select(mock.pick("o1"), tokens=50)
    assert len(server.calls) == 1


async def test_responses_commentary_and_reasoning_are_not_read_as_output(server, tmp_path):
    def message(phase, text):
        return {
            "type": "message",
            "phase": phase,
            "content": [{"type": "output_text", "text": text}],
        }

    output = [
        {"type": "reasoning", "summary": []},
        message("commentary", "Let me look."),
        message("final_answer", json.dumps(GOOD)),
    ]
    body = json.dumps({"status": "completed", "output": output}).encode()
    reply = await Model("responses", server, tmp_path).assess(mock.Answer(raw=body))
    assert len(reply.claims) == 2


async def test_a_failed_response_inside_http_200_is_an_error(server, tmp_path):
    model = Model("responses", server, tmp_path)
    for code, failure in [("rate_limit_exceeded", "throttled"), ("invalid_prompt", "rejected")]:
        body = json.dumps({"status": "failed", "error": {"code": code}, "output": []}).encode()
        assert (await model.failure(mock.Answer(raw=body))).failure == failure


async def test_anthropic_thinking_is_skipped_and_cache_writes_count_as_input(server, tmp_path):
    content = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": json.dumps(GOOD)}]
    usage = {"input_tokens": 1, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 300}
    body = json.dumps({"content": content, "stop_reason": "end_turn", "usage": usage}).encode()
    reply = await Model("messages", server, tmp_path).assess(mock.Answer(raw=body))
    assert (len(reply.claims), reply.usage.input_tokens, reply.usage.cached_tokens) == (2, 321, 20)


async def test_anthropic_takes_a_large_output_limit_without_streaming(server, tmp_path):
    settings = {"context_tokens": 1_000_000, "max_output_tokens": 64_000, "model_timeout": 600}
    await Model("messages", server, tmp_path, **settings).assess()
    assert server.calls[0].max_output == 64_000


@pytest.mark.parametrize(
    ("api", "mark"), [("messages", "cache_control"), ("responses", "prompt_cache_breakpoint")]
)
async def test_each_turn_marks_the_prefix_that_the_last_one_cached(api, mark, server, tmp_path):
    model = Model(api, server, tmp_path)
    answers = [answer(f"Reply {n}.", f"a{n}") for n in range(6)]
    written = None
    for turn in range(len(answers)):
        await model.assess(GOOD, *answers[:turn])
        body = server.calls[-1].body
        parts = (body.get("messages") or body["input"])[0]["content"]
        texts = [part["text"] for part in parts]
        marked = [texts[: n + 1] for n, part in enumerate(parts) if mark in part]
        assert len(marked) <= 4
        assert marked[-1] == texts[:-1]
        assert written is None or written in marked
        written = marked[-1]


async def test_a_selector_gives_one_id_or_abstains(model, server):
    pick = await model.select(mock.pick("o2", 0.8))
    assert (pick.option, pick.confidence, pick.malformed, pick.usage.calls) == ("o2", 0.8, False, 1)
    assert [choice["id"] for choice in server.calls[0].prompt.choices] == ["o1", "o2"]

    abstention = await model.select(mock.pick(None))
    assert (abstention.option, abstention.malformed) == (None, False)
    for step in (mock.rubbish(), mock.refusal(), mock.pick("o1", 7), mock.pick("I choose o1"), {}):
        pick = await model.select(step)
        assert (pick.option, pick.malformed, pick.usage.calls) == (None, True, 1)


async def test_a_writer_gives_text_or_unwrapped_json(model, server):
    assert isinstance(model.assessor, Writer)
    code = "Run this:\n```sh\nls\n```"
    schema = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}
    server.script += [f"<think>Hm.</think>{code}", "```json\n{}\n```", mock.truncation()]

    assert (await model.assessor.write("Be brief.", "How?", None))[0] == code
    assert (await model.assessor.write("", "How?", schema))[0] == "{}"
    text, usage = await model.assessor.write("", "How?", None)
    assert (text, usage.calls) == ("", 1)
    sent = [(call.system, call.user, call.schema) for call in server.calls[:2]]
    assert sent == [("Be brief.", "How?", None), ("", "How?", schema)]
