"""What ties a verdict to the words that a provider was sent, and to the words that it sent back."""

import hashlib
import json
from dataclasses import replace

import pytest
import rfc8785

from onrecord import Client, Text
from onrecord.assessors.exchanges import exchange
from onrecord.assessors.rendering import Prompt
from onrecord.lookback.replay import rederive
from tests.support.cases import own_queue, rubric, running_worker
from tests.support.providers import ProviderServer, say, verdict

REPLY = "```json\n" + json.dumps({"verdicts": [verdict("order")]}) + "\n```"
BANDED = rubric("order", decision={"pass": 0.7, "reject": 0.4})
IDS = {"x-request-id": "req_openai", "request-id": "req_anthropic"}


@pytest.fixture(scope="module")
async def asked(deployment):
    """For each provider, the record of a screening and the call that the provider got."""
    settings, found = own_queue(deployment), {}
    with (
        ProviderServer(then=say(REPLY, headers=IDS)) as server,
        pytest.MonkeyPatch.context() as env,
    ):
        for name, value in server.environment.items():
            env.setenv(name, value)
        async with running_worker(settings), await Client.connect(settings) as client:
            for provider in ("openai", "anthropic"):
                case = await client.screen(BANDED, [Text("Café")], model=f"{provider}:m")
                found[provider] = await client.services.cases.read(case.case), server.calls[-1]
    return found


def with_event(record, kind, change):
    events = tuple((h, change(e) if e.type == kind else e) for h, e in record.events)
    return replace(record, events=events)


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_the_record_holds_the_request_s_digest_the_raw_reply_and_its_id(asked, provider):
    record, call = asked[provider]
    [sealed] = next(event for _, event in record.events if event.type == "assessed").exchanges
    sent = {"system": call.system, "user": call.user, "schema": call.schema}

    assert sealed.request == hashlib.sha256(rfc8785.dumps(sent)).hexdigest()
    assert (sealed.reply, sealed.request_id) == (REPLY, f"req_{provider}")
    replayed = rederive(record)
    assert (replayed.ok, replayed.requests, replayed.requests_matched) == (True, 1, 1)


def test_a_prompt_that_does_not_exist_is_not_called_rebuilt(asked):
    def change(event):
        setup = event.snapshot.setup.model_copy(update={"prompt": "99"})
        snapshot = event.snapshot.model_copy(update={"setup": setup})
        return event.model_copy(update={"snapshot": snapshot})

    forged = with_event(asked["openai"][0], "snapshot", change)
    released = with_event(forged, "assessed", lambda e: e.model_copy(update={"exchanges": ()}))
    for replayed in map(rederive, (forged, released)):
        assert (replayed.ok, replayed.requests) == (False, 0)
        assert "a prompt version that does not exist" in replayed.mismatches[0].problem


def test_evidence_that_is_not_what_the_model_was_sent_is_a_mismatch(asked):
    record = asked["openai"][0]
    [item] = record.submissions
    other = item.model_copy(
        update={"content": record.item("e1").content.model_copy(update={"text": "Tea"})}
    )
    [mismatch] = rederive(replace(record, submissions=(other,))).mismatches
    assert "is not the request whose digest was sealed" in mismatch.problem


def test_a_runaway_reply_is_cut_and_its_digest_is_of_the_whole():
    reply, prompt = "a" * 1_000_000, Prompt(system="", blocks=())
    sealed = exchange(prompt, reply, "no\nid", criteria=1)
    assert (len(sealed.reply), sealed.request_id) == (10_000, None)
    assert sealed.reply_digest == hashlib.sha256(reply.encode()).hexdigest()
    assert exchange(prompt, "a selector's words", None, criteria=None).reply is None
