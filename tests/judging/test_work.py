import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.client.inputs import as_document
from onrecord.errors import InputError, NotFoundError, OnrecordError, SettingsError
from onrecord.intake.transcripts import Turn
from onrecord.judging import targets, work
from onrecord.judging.judgements import parse_min_score
from onrecord.settings import Settings

_texts = st.lists(st.sampled_from(["user: ", "assistant: ", "\n", "  ", "word", ":"]), max_size=12)
_turns = st.builds(
    Turn,
    role=st.sampled_from(["system", "user", "assistant"]),
    text=_texts.map(lambda parts: "".join(parts).strip() or "x"),
)


@given(st.lists(_turns, min_size=1, max_size=5))
def test_nothing_that_a_speaker_writes_passes_for_another_turn(turns):
    assert work.turns_in(work.conversation(turns)) == tuple(turns)


def test_reasoning_at_the_top_of_a_plain_reply_is_removed():
    reply = as_document("\n<think>Hmm.</think>\nTuesday.", "reply")
    assert work.as_work(reply)[0].content.text == "Tuesday."
    with pytest.raises(InputError, match="no reply"):
        work.as_work(as_document("<think>Hmm, and then it was cut", "reply"))


def test_the_prompt_ends_at_the_request_that_the_last_reply_answers():
    roles = ["system", "user", "assistant", "user", "assistant", "tool", "assistant", "user"]
    turns = [Turn(role=role, text=str(number)) for number, role in enumerate(roles)]
    prompt = work.prompt_of(work.conversation(turns), "More.")
    assert [turn.text for turn in prompt] == ["0", "More.", "1", "2", "3"]


@pytest.mark.parametrize(
    "body",
    [
        "Tuesday.",
        "<think>Hmm.</think>Tuesday.",
        json.dumps("Tuesday."),
        json.dumps({"output": "Tuesday.", "reasoning": "Hmm."}),
        json.dumps({"choices": [{"message": {"role": "assistant", "content": "Tuesday."}}]}),
        json.dumps({"role": "assistant", "content": [{"type": "text", "text": "Tuesday."}]}),
        json.dumps([{"role": "user", "content": "When?"}, {"role": "ai", "content": "Tuesday."}]),
    ],
)
def test_an_agents_reply_is_found_in_the_usual_shapes(body):
    assert targets.reply_in(body) == (Turn(role="assistant", text="Tuesday."),)


def test_json_of_an_unknown_shape_is_not_shown_to_the_judge():
    with pytest.raises(OnrecordError, match="holds no reply"):
        targets.reply_in(json.dumps({"thoughts": "Hmm.", "final": "Tuesday."}))


def test_a_stranger_can_name_only_an_enabled_declared_target():
    bot = {"kind": "http", "url": "http://127.0.0.1/chat"}
    declared = {"bot": bot, "off": {**bot, "enabled": False}, "slow": {**bot, "timeout": 0}}
    settings = Settings(targets=declared)
    assert targets.find_target(targets.check_declared("bot", settings), settings).url == bot["url"]
    for name in ("off", bot["url"], "openai:writer"):
        with pytest.raises(NotFoundError, match="use bot, slow"):
            targets.check_declared(name, settings)
    with pytest.raises(SettingsError, match=r"\[targets.slow\] timeout"):
        targets.find_target("slow", settings)


def test_a_minimum_score_is_a_share_or_a_percentage():
    assert [parse_min_score(each) for each in (0.7, "0.7", "70%", " 70 % ")] == [0.7] * 4
    for bad in (70, "-1", "nan", "high", "", "101%"):
        with pytest.raises(InputError):
            parse_min_score(bad)
