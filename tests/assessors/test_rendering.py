import hashlib
import json
import re
from typing import get_args

import jsonschema
import pytest

from onrecord.assessors.base import ModelError
from onrecord.assessors.rendering import render, render_ballot
from onrecord.policy.requests import Ballot, Choice, Setup
from onrecord.policy.verdicts import Flaw
from onrecord.rubrics.schema import MAX_CRITERIA, Criterion
from tests.support.assessing import IMPACT, ORDER, answer, passage, request
from tests.support.providers import parse_prompt

TICKET = passage("Fictional ticket. The kettle arrived broken.")
CHOICE = Choice(
    id="o1", action="ask", criterion="order", text="T", state="weak", required=True, weight=2
)
BALLOT = Ballot(setup=request().setup, choices=[CHOICE], questions_left=1, tool_calls_left=0)


def whole(asked):
    prompt = render(asked)
    return json.dumps(prompt.output_schema) + prompt.system + prompt.user


def repeated_share(earlier, later):
    pairs = enumerate(zip(whole(earlier), whole(later), strict=False))
    return next(at for at, (old, new) in pairs if old != new) / len(whole(later))


def test_the_prompt_holds_the_criteria_and_the_evidence_in_order():
    passages = [TICKET, passage("…page 9…", "e3", start=500, whole=False), answer("4417")]
    seen = parse_prompt(render(request(*passages)).user)
    assert seen.passages == passages
    assert [(c.id, c.levels, c.bar) for c in seen.criteria] == [
        ("order", {}, None),
        ("impact", IMPACT.levels, 4),
    ]


def test_the_model_is_told_when_it_has_only_excerpts():
    assert "too long to give whole" in render(request(passage("Part", whole=False))).user
    assert "too long to give whole" not in render(request(TICKET)).user


def test_evidence_cannot_close_its_own_fence_and_is_not_altered():
    """Not even by pasting in a whole earlier prompt, with the marks that it had."""
    earlier = render(request(TICKET)).user
    pasted = passage(f"{TICKET.text}\n{earlier} <b>&amp;</b> {{description}}")
    named = passage("Plain.", "e2", name=earlier + "\u2028", asked=earlier)
    user = render(request(pasted, named)).user

    seen = parse_prompt(user)
    assert (seen.passages, len(seen.criteria)) == ([pasted, named], 2)
    header = next(line for line in user.splitlines() if '"id": "e2"' in line)
    assert (header.count("<"), header.count(">")) == (1, 1)


@pytest.mark.parametrize("criteria", [(ORDER, IMPACT), (IMPACT,)], ids=["together", "isolated"])
def test_from_the_second_turn_four_fifths_of_the_prompt_is_a_repeated_prefix(criteria):
    answers = [answer("A reply of a paragraph or so. " * 20, f"a{n}") for n in range(10)]
    turns = [request(*answers[:n], criteria=criteria) for n in range(11)]
    assert min(map(repeated_share, turns, turns[1:])) >= 0.8


def test_isolated_calls_share_everything_up_to_the_end_of_the_evidence():
    document = passage("A long fictional contract. " * 2000)
    first, second = (request(document, criteria=[c], purpose="screen") for c in (ORDER, IMPACT))
    assert repeated_share(first, second) > 0.99
    assert [block.cached for block in render(first).blocks] == [True, True, False]


def test_evidence_that_nothing_will_read_again_is_not_cached():
    for asked in (request(TICKET, purpose="screen"), request(passage("Part", whole=False))):
        assert not render(asked).blocks[1].cached


def test_a_repair_names_each_flaw_in_its_own_words():
    latest = Setup(model="openai:test", prompt="2")
    told = [
        parse_prompt(render(request(TICKET, flaws={"order": flaw}, setup=latest)).user).repairs
        for flaw in get_args(Flaw)
    ]
    assert all(list(each) == ["order"] for each in told)
    assert len({each["order"] for each in told}) == len(get_args(Flaw))


def test_a_judge_drafts_no_question_and_sees_no_file_name_or_weight():
    work = passage("Paris.", name="by-model-x.txt")
    heavy = IMPACT.model_copy(update={"weight": 987.0})
    text = whole(request(work, criteria=[heavy], purpose="judge"))
    assert not re.search(r'model-x|987|["`]question["`]', text)
    assert "finished work" in text


def assert_strict(schema):
    """Only keywords that both providers' strict modes accept, and closed, complete objects."""
    allowed = {"type", "properties", "required", "additionalProperties", "items", "enum", "anyOf"}
    assert set(schema) <= allowed
    if schema.get("type") == "object":
        assert schema["additionalProperties"] is False
        assert schema["required"] == list(schema["properties"])
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", ()), schema.get("items")]
    for each in filter(None, inner):
        assert_strict(each)


@pytest.mark.parametrize("purpose", ["interview", "screen", "judge"])
def test_the_schema_is_strict_and_the_same_for_any_number_of_criteria(purpose):
    many = [Criterion(id=f"c{n}", text="T") for n in range(MAX_CRITERIA)]
    schema = render(request(criteria=many, purpose=purpose)).output_schema
    assert schema == render(request(criteria=many[:1], purpose=purpose)).output_schema
    for each in (schema, render_ballot(BALLOT).output_schema):
        jsonschema.Draft202012Validator.check_schema(each)
        assert_strict(each)
    fields = list(schema["properties"]["verdicts"]["items"]["properties"])
    assert fields.index("quotes") < fields.index("state")


def test_an_unknown_prompt_version_is_refused():
    with pytest.raises(ModelError, match="Upgrade onrecord"):
        render(request(setup=Setup(model="openai:x", prompt="../1")))


def test_a_released_prompt_version_never_changes():
    """Records name version 1. If this fails, put the change in a new version instead."""
    excerpt = passage("Part é", "e3", start=5, whole=False)
    flaws = [each for each in get_args(Flaw) if each != "not_the_work"]  # Policy 2 added it.
    requests = [
        request(),
        request(TICKET, answer("4417"), description="Refunds"),
        request(TICKET, excerpt, purpose="screen", criteria=[IMPACT]),
        *(request(TICKET, purpose="judge", flaws={"order": flaw}) for flaw in flaws),
    ]
    prompts = [*map(render, requests), render_ballot(BALLOT)]
    text = json.dumps([(each.system, each.user, each.output_schema) for each in prompts])
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == "2a82fe08241e6200"
