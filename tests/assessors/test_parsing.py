import json

import pytest

from onrecord.assessors.parsing import parse_reply
from onrecord.policy.verdicts import Usage
from tests.support.providers import verdict

QUOTE = "use ```json and </think> here"
GOOD = verdict("order", "weak", QUOTE, question="Which?")
OUTPUT = json.dumps({"verdicts": [GOOD]}, indent=1)


def parse(text, questions=True):
    return parse_reply(text, Usage(calls=1), questions=questions)


@pytest.mark.parametrize(
    "wrapper",
    [
        "%s",
        "```json\n%s\n```",
        "```\r\n%s\r\n```\n",
        "```json%s```",
        "Here it is:\n```JSON\n%s\n```\nAnything else?",
        '<think>Perhaps {"verdicts": []}</think>\n```json\n%s\n```',
        "The template opened this thought.</think>%s",
    ],
)
def test_wrappers_come_off_and_leave_the_quotes_alone(wrapper):
    assert parse(wrapper % OUTPUT).claims[0].citations[0].text == QUOTE


@pytest.mark.parametrize(
    "text",
    [
        OUTPUT[:-3],
        OUTPUT + OUTPUT,
        f"```\n{OUTPUT}\n```\nor\n```\n{OUTPUT}\n```",
        '<think>Never finished: {"verdicts": [{"criterion": "a", "state": "weak"}]}',
        '{"verdicts": []}',
        '{"verdicts": {"order": "sufficient"}}',
        "null",
        "[" * 100_000,
    ],
    ids=range(8),
)
def test_anything_else_is_malformed(text):
    assert (parse(text).flaw, parse(text).usage.calls) == ("malformed", 1)


@pytest.mark.parametrize(
    "fault",
    [
        {"score": "4"},
        {"score": True},
        {"score": float("inf")},
        {"conflict": "no"},
        {"quotes": ["words"]},
        {"state": None},
        {"reasoning": "half a pair \ud83d"},
    ],
    ids=range(7),
)
def test_one_bad_verdict_does_not_spoil_the_others(fault):
    reply = parse(json.dumps({"verdicts": [verdict("impact") | fault, "junk", GOOD]}))
    assert ([claim.criterion for claim in reply.claims], reply.flaw) == (["order"], None)


def test_only_an_interview_keeps_a_question():
    assert parse(OUTPUT).claims[0].question == "Which?"
    assert parse(OUTPUT, questions=False).claims[0].question is None


def turn(**output):
    return parse_reply(json.dumps(output), Usage(), questions=True, partial=True)


def test_a_turn_may_change_no_verdict_and_still_say_what_the_message_does():
    asks = {"does": "Asks_Other", "evidence": "e2", "quote": "Open?", "detail": "2"}
    doubts = {"does": "withdraws", "evidence": "e2", "quote": "Fine now", "detail": "unsure"}
    reply = turn(acts=[asks, 7, doubts], verdicts=[], questions=[{"criterion": "a", "text": "A?"}])
    assert (reply.flaw, reply.drafts) == (None, {"a": "A?"})
    acts = [(each.kind, each.faq, each.sure) for each in reply.acts]
    assert acts == [("asks_other", 2, True), ("withdraws", None, False)]


def test_in_a_turn_a_misshapen_verdict_does_not_pass_for_an_unchanged_one():
    (claim,) = turn(verdicts=[{"criterion": "a", "state": "sufficient", "quotes": "x"}]).claims
    assert (claim.criterion, claim.state) == ("a", "")
    assert turn(verdicts=["a is met"]).flaw == turn(acts=[]).flaw == "malformed"
