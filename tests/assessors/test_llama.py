"""Both SDKs against a real server. The model is far too small to judge: this tests the protocol."""

import json

import jsonschema
import pytest

from onrecord.assessors.base import ModelError
from onrecord.assessors.models import assessor_for
from onrecord.assessors.parsing import parse_reply
from onrecord.assessors.rendering import render
from onrecord.assessors.tokens import prompt_ceiling
from onrecord.policy.requests import Ballot, Choice
from onrecord.policy.v1.validation import validate
from onrecord.settings import Settings
from tests.support.assessing import answer, passage, request
from tests.support.llama import llama_server
from tests.support.providers import verdict

pytestmark = [pytest.mark.long, pytest.mark.longest, pytest.mark.timeout(1800)]

TICKET = passage("Fictional ticket. Order 4417 arrived broken, and we lost two days of work.")


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with llama_server(tmp_path_factory.mktemp("llama") / "server.log") as url:
        yield url


@pytest.fixture
def assessor(url, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{url}/v1")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.delenv(name, raising=False)

    def make(model="openai:smollm2", max_output_tokens=40, **settings):
        settings |= {"max_output_tokens": max_output_tokens, "model_timeout": 900}
        return assessor_for(model, Settings(home=tmp_path, **settings))

    return make


async def test_chat_completions_enforces_a_schema(assessor):
    schema = {
        "type": "object",
        "properties": {"sky": {"type": "string", "enum": ["blue", "green"]}},
        "required": ["sky"],
        "additionalProperties": False,
    }
    text, _ = await assessor().write("Reply in JSON.", "What colour is the sky?", schema)
    jsonschema.validate(json.loads(text), schema)


async def test_what_a_real_grammar_makes_of_the_verdict_schema_is_read(assessor):
    """With a short prompt, since this model does not finish a reply to the real one."""
    schema = render(request()).output_schema
    example = json.dumps({"verdicts": [verdict("order", "sufficient", "4417", evidence="e1")]})
    text, usage = await assessor(max_output_tokens=200).write("", f"Repeat: {example}", schema)
    print(text)
    jsonschema.validate(json.loads(text), schema)
    assert parse_reply(text, usage, questions=True).claims


async def test_a_selector_reads_a_real_reply(assessor):
    model = assessor()
    shared = {"action": "ask", "state": "not_observed", "required": True, "weight": 1}
    choice = Choice(id="o1", criterion="order", text="The order is named.", **shared)
    pick = await model.select(
        Ballot(setup=model.setup(), choices=[choice], questions_left=2, tool_calls_left=0)
    )
    print(pick)
    assert not pick.malformed


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("openai:smollm2", {"max_output_tokens": 300}),
        ("openai:smollm2", {"openai_api": "responses"}),
        ("anthropic:smollm2", {}),
    ],
    ids=["chat", "responses", "messages"],
)
async def test_a_real_reply_is_counted_and_earns_nothing_without_a_quote(assessor, model, settings):
    model = assessor(model, **settings)
    asked = request(TICKET, setup=model.setup())
    reply = await model.assess(asked)
    verdicts = validate(asked, reply)

    print(reply, verdicts, f"ceiling {prompt_ceiling(render(asked))}", sep="\n")
    assert 1000 < reply.usage.input_tokens < prompt_ceiling(render(asked))
    assert 0 < reply.usage.output_tokens <= asked.setup.settings["max_output_tokens"]
    for each in verdicts.values():
        assert each.quotes or each.state in ("not_observed", "unassessed")
        assert all(quote.text in TICKET.text for quote in each.quotes)


async def test_the_second_turn_is_mostly_read_from_the_cache_and_the_cap_cuts_it_short(assessor):
    model = assessor(max_output_tokens=5)
    await model.assess(request(TICKET, setup=model.setup()))
    reply = await model.assess(request(TICKET, answer("It was 4417, yes."), setup=model.setup()))

    print(reply.usage)
    assert reply.usage.cached_tokens >= 0.8 * reply.usage.input_tokens
    assert (reply.flaw, reply.usage.output_tokens) == ("truncated", 5)


async def test_a_prompt_beyond_the_context_is_rejected_with_the_remedy(assessor):
    model = assessor()
    with pytest.raises(ModelError, match="context_tokens") as raised:
        await model.assess(request(passage("Order 4417. " * 2000), setup=model.setup()))
    assert not raised.value.retryable
