import json
import socket

import pytest

from onrecord.policy.v1 import matching
from onrecord.policy.v1.checks import run_checks
from onrecord.policy.v1.refusals import plain_refusal
from onrecord.policy.v1.validation import validate
from onrecord.rubrics.schema import Criterion
from tests.support.assessing import ORDER, answer, passage, request

NUMBER = {"pattern": r"(?i)order #?(?P<quote>\d{4})"}
ROTATION = {
    "schema": {
        "type": "object",
        "required": ["keys"],
        "properties": {
            "keys": {
                "type": "array",
                "items": {"required": ["rotates"], "properties": {"rotates": {"const": True}}},
            }
        },
    }
}


def verdict(check, *evidence, **fields):
    """Through validation, as in a case: a check gets no more trust than a model."""
    criterion = Criterion(id="order", text="Checked by code.", check=check, **fields)
    passages = [passage(e, f"e{n}") if isinstance(e, str) else e for n, e in enumerate(evidence)]
    reply = run_checks([criterion], passages)
    assert reply.usage.calls == 0
    return validate(request(*passages, criteria=[criterion]), reply)["order"]


def outcome(check, *evidence):
    result = verdict(check, *evidence)
    return result.state, *(quote.text for quote in result.quotes)


def test_only_criteria_with_a_check_get_a_claim():
    assert run_checks([ORDER], [passage("Order 4417")]).claims == ()


def test_a_pattern_cites_its_quote_group_where_it_matched():
    [quote] = verdict(NUMBER, "Ref 4417, order #4417").quotes
    assert (quote.text, quote.start) == ("4417", 17)


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        (r"INC-\d+", "See INC-77.", ("sufficient", "INC-77")),
        (r"INC-\d+", "Nothing here.", ("not_observed",)),
        (r"\d*", "No digits.", ("not_observed",)),
        (r"\d*", "Now 12.", ("sufficient", "12")),
        (r"(?P<quote>a)|b", "b", ("sufficient", "b")),
        (r"✓", "Backups ✓", ("sufficient", "Backups ✓")),
        (r"^(?=.*red)(?=.*big)", "big and red", ("sufficient", "big and red")),
        (r"(", "Anything.", ("unassessed",)),
    ],
)
def test_what_a_pattern_finds(pattern, text, expected):
    assert outcome({"pattern": pattern}, text) == expected


def test_the_newest_evidence_that_speaks_wins():
    assert outcome(NUMBER, "Order 1111", "Sorry, order 2222", "Thanks") == ("sufficient", "2222")
    bad, good = '{"keys": [{"rotates": false}]}', '{"keys": []}'
    assert outcome(ROTATION, bad, good, "{}")[0] == "sufficient"
    assert outcome(ROTATION, good, bad, "Not JSON")[0] == "negative"


def test_levels_give_the_best_or_the_worst():
    levels = {0: "No", 2: "Partly", 4: "Yes"}
    assert verdict(NUMBER, "Order 1111", levels=levels).score == 4
    assert verdict(ROTATION, '{"keys": 1}', levels=levels).score == 0


def test_a_runaway_pattern_is_unassessed(monkeypatch):
    monkeypatch.setattr(matching, "PATTERN_SECONDS", 0.02)
    runaway, text = r"^(a|aa)+$", "a" * 80 + "!"
    assert outcome({"pattern": runaway}, text) == ("unassessed",)
    assert outcome({"schema": {"pattern": runaway}}, json.dumps(text)) == ("unassessed",)


@pytest.mark.parametrize("indent", [None, 2])
def test_a_wrong_value_is_negative_and_is_what_is_cited(indent):
    document = {"é": '"rotates": false ]}', "keys": [{"rotates": True}, {}, {"rotates": False}]}
    text = json.dumps(document, indent=indent)
    result = verdict(ROTATION, text)
    [quote] = result.quotes
    assert (result.state, quote.text) == ("negative", '"rotates": false')
    assert quote.start == text.rindex('"rotates"')


@pytest.mark.parametrize(
    "text",
    ['{"region": "north"}', '{"keys": [{"id": 1}]}', "[1]", "4417", '{"keys": [', "[" * 100_000],
    ids=lambda text: text[:20],
)
def test_missing_fields_and_other_documents_are_not_observed(text):
    assert outcome(ROTATION, text) == ("not_observed",)


def test_unrelated_json_neither_meets_a_loose_schema_nor_breaks_a_closed_one():
    loose = {"properties": {"mfa": {"const": True}}}
    closed = loose | {"required": ["mfa"], "additionalProperties": False}
    for schema in (loose, closed):
        assert outcome({"schema": schema}, '{"region": "north"}') == ("not_observed",)
        assert outcome({"schema": schema}, '```json\n{"mfa": true}\n```')[1] == '"mfa": true'


def test_alternatives_are_negative_only_when_every_one_is_ruled_out():
    options = [{"required": [name], "properties": {name: {"const": True}}} for name in "ab"]
    assert outcome({"schema": {"anyOf": options}}, '{"a": false}')[0] == "not_observed"
    assert outcome({"schema": {"anyOf": options}}, '{"a": false, "b": false}')[0] == "negative"


def test_a_ref_is_followed_inside_the_schema_and_never_fetched():
    inner = {"$defs": {"on": {"const": True}}, "properties": {"a": {"$ref": "#/$defs/on"}}}
    assert outcome({"schema": inner}, '{"a": true}')[0] == "sufficient"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        remote = {"$ref": f"http://127.0.0.1:{listener.getsockname()[1]}/schema.json"}
        assert outcome({"schema": remote}, '{"a": true}') == ("unassessed",)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_refusal_counts_only_as_a_reply_to_this_criterions_question():
    assert outcome(NUMBER, answer("I don't know.")) == ("unavailable", "I don't know.")
    assert outcome(NUMBER, answer("I'd rather not say"))[0] == "declined"
    assert outcome(NUMBER, answer("I don't know.", criterion="impact")) == ("not_observed",)
    assert outcome(NUMBER, "I don't know.") == ("not_observed",)
    assert outcome(NUMBER, answer("No idea"), "Found it: order 4417")[0] == "sufficient"


def test_only_a_plain_refusal_is_recognised():
    expected = {
        "unavailable": [
            "I don’t know",
            "Sorry, I do not have one.",
            "no idea!",
            "We never measured that.",
            "I can't find it, sorry",
        ],
        "declined": ["I would rather not say.", "Prefer not to answer that", "That's private."],
        None: [
            "I don't know, maybe 4417?",
            "I don't know yet",
            "I don't have it to hand, one moment",
            "I don't know why it broke",
            "I won't",
            "I'd rather not wait",
            "No",
            "",
        ],
    }
    for state, replies in expected.items():
        assert {reply: plain_refusal(reply) for reply in replies} == dict.fromkeys(replies, state)
