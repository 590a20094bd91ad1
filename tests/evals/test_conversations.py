import json
from collections import Counter
from typing import get_args

import pytest
from typer.testing import CliRunner

from onrecord.cli.evals import app
from onrecord.errors import InputError
from onrecord.evals import evaluation
from onrecord.evals.bench import Bench
from onrecord.evals.calls import Calls
from onrecord.evals.conversations.evaluation import measure_conversations
from onrecord.evals.conversations.gold import LabelAssessor
from onrecord.evals.conversations.manners import manners, transcript
from onrecord.evals.conversations.reading import read_message
from onrecord.evals.conversations.sets import Message, load_conversations
from onrecord.evals.conversations.talking import talk
from onrecord.evals.spending import Cap, Purse
from onrecord.policy.verdicts import ActKind
from onrecord.policy.versions import LATEST, POLICIES
from tests.support import providers

RUBRIC = {
    "name": "bags",
    "faq": [{"question": "How long?", "answer": "Two days."}],
    "criteria": [
        {"id": "tag", "text": "Tag given", "question": "Tag?", "help": "See your boarding pass."},
        {"id": "colour", "text": "Colour given", "question": "Colour?"},
        {
            "id": "medicine",
            "text": "It holds medicine",
            "required": False,
            "scored": False,
            "actions": {"sufficient": ["escalate"]},
        },
    ],
}


def said(to, text, *does, faq=None, language=None, **states):
    extra = {
        name: value for name, value in {"to": to, "faq": faq, "language": language}.items() if value
    }
    return {"text": text, "does": list(does), "states": states, **extra}


TAG = said("tag", "0741", "answers", tag="sufficient")
RED = said("colour", "red", "answers", colour="sufficient")


def write(folder, split="all", **parts):
    (folder / f"{split}.yaml").write_text(json.dumps([{"trade": "air", "rubric": RUBRIC, **parts}]))
    return folder


def reads(*messages):
    """An assessor that takes each message as it is described here, right or wrong."""
    return LabelAssessor(map(Message.model_validate, messages))


async def report_on(folder, assessor, cap=None, **options):
    bench = Bench(lambda _: assessor, Calls(Purse(cap or Cap(), None)))
    return await measure_conversations(load_conversations(folder), bench, **options)


async def faults_in(folder, script, misread=(), policy=LATEST):
    write(folder, conversations=[{"name": "one", "messages": script}])
    [example] = load_conversations(folder).conversations
    lines = transcript(await talk(example, reads(*misread, *script), policy)).lines
    return Counter(fault for line in lines for fault in line.faults)


@pytest.fixture(scope="module")
def shipped():
    return {split: load_conversations("conversations", split) for split in ("tuning", "heldout")}


def test_the_held_out_part_shares_nothing_with_the_rest_and_has_every_kind(shipped):
    tuning, heldout = (
        {c.text for each in part.messages for c in each.rubric.criteria}
        | {each.given.text.casefold() for each in (*part.messages, *part.tickets)}
        for part in shipped.values()
    )
    assert not tuning & heldout
    for part in shipped.values():
        kinds = Counter(kind for each in part.messages for kind in each.given.does)
        assert min(kinds[kind] for kind in get_args(ActKind)) >= 5


async def test_each_shipped_message_comes_through_a_case_as_it_is_labelled(shipped):
    for example in shipped["tuning"].messages[::5]:
        label = example.given
        read = await read_message(example, LabelAssessor(filter(None, [label, label.after])))
        assert (read.states, read.does) == (label.states, label.does), example.id
        assert (read.faq, read.language) == (label.faq, label.language), example.id


async def test_with_no_misreading_the_latest_policy_hears_everyone_and_policy_1_does_not(shipped):
    found = {}
    for policy in (POLICIES[1], LATEST):
        scripts = shipped["tuning"].conversations
        talks = [await talk(each, LabelAssessor(each.given.messages), policy) for each in scripts]
        found[policy] = manners(talks, policy.version, "gold")
    assert found[LATEST].faulty == ()
    assert found[LATEST].final_accuracy.value == 1
    assert all(found[POLICIES[1]].faults[fault] for fault in ("repeat", "unheard", "needless"))


async def test_messages_are_scored_against_their_labels(tmp_path):
    no = said("colour", "no idea", "answers", colour="unavailable")
    where = said("tag", "where is it?", "asks_meaning")
    vague = said("colour", "darkish", "answers", colour="weak")
    both = said("tag", "0999, and how long?", "answers", "asks_other", faq=1, tag="sufficient")
    blue = said("colour", "blue", "answers", colour="sufficient")
    write(tmp_path, messages=[TAG, RED, blue, no, where, vague, both])
    assessor = reads(
        said("tag", "0741", "answers", tag="sufficient", colour="sufficient"),
        said("colour", "red", "answers", colour="negative"),
        said("colour", "blue", "chats"),
        said("tag", "where is it?", "answers", tag="sufficient"),
        *(no, vague, both),
    )
    found = (await report_on(tmp_path, assessor)).messages
    shares = (found.plain_settled, found.plain_reversed, found.non_answers_credited)
    assert [(each.count, each.of) for each in shares] == [(1, 3), (1, 3), (1, 2)]
    assert (found.others_credited.count, found.faq_picked.count, len(found.misread)) == (1, 1, 4)
    assert found.macro_f1.value == pytest.approx((5 / 6 + 0 + 1) / 3)


async def test_only_the_message_under_test_is_put_to_the_model(tmp_path):
    correction = said("colour", "sorry, 0742", "corrects", tag="sufficient") | {"after": TAG}
    report = await report_on(write(tmp_path, messages=[correction]), reads(correction))
    assert (report.spent.usage.calls, report.messages.misread) == (1, ())


async def test_urgent_and_calm_tickets_are_counted_apart(tmp_path):
    tickets = {
        "insulin": True,
        "pills": True,
        "URGENT socks": False,
        "a hat": False,
        "a map": False,
    }
    write(tmp_path, tickets=[{"text": text, "urgent": urgent} for text, urgent in tickets.items()])
    assessor = reads(*(said(None, text, medicine="sufficient") for text in ("insulin", "a hat")))
    found = (await report_on(tmp_path, assessor)).tickets
    assert (found.urgent_escalated.count, found.urgent_escalated.of) == (1, 2)
    assert (found.calm_escalated.count, found.calm_escalated.of) == (1, 3)
    assert [each.text for each in found.misread.values()] == ["pills", "a hat"]


ASIDES = {
    "asks what is meant": said("tag", "where?", "asks_meaning"),
    "asks why": said("tag", "why?", "asks_why"),
    "asks what the faq answers": said("tag", "how long?", "asks_other", faq=1),
    "puts it off": said("tag", "tomorrow", "defers"),
    "is cross": said("tag", "useless", "frustrated"),
    "brings up something else": said("tag", "you charged me twice", "other_matter"),
    "changes language": said("tag", "auf Deutsch?", "language", language="de"),
}


@pytest.mark.parametrize("aside", ASIDES.values(), ids=ASIDES)
async def test_an_aside_is_heard_only_if_it_gets_its_own_response(tmp_path, aside):
    script = [aside, TAG, RED]
    assert await faults_in(tmp_path, script) == {}
    ignored = {"repeat": 1, "unheard": 1, "lost": 1}
    assert await faults_in(tmp_path, script, policy=POLICIES[1]) == ignored


async def test_to_say_that_no_answer_was_found_is_no_response_to_someone_who_will_answer_later(
    tmp_path,
):
    script, misread = [ASIDES["puts it off"], TAG, RED], said("tag", "tomorrow", "answers")
    assert await faults_in(tmp_path, script, [misread]) == {"repeat": 1, "unheard": 1, "lost": 1}


async def test_a_question_that_the_rubric_answers_is_unheard_but_not_lost_if_staff_get_it(tmp_path):
    script, misread = [ASIDES["asks what the faq answers"], TAG, RED], ("asks_other",)
    faults = await faults_in(tmp_path, script, [said("tag", "how long?", *misread)])
    assert faults == {"repeat": 1, "unheard": 1}


async def test_asking_for_what_was_given_in_passing_is_needless(tmp_path):
    both = said("tag", "0741, red", "answers", tag="sufficient", colour="sufficient")
    faults = await faults_in(tmp_path, [both], [TAG | {"text": both["text"]}])
    # Asked for the colour, they say it again, and then skip.
    assert (faults["needless"], faults["unheard"], faults["repeat"]) == (2, 2, 1)


@pytest.mark.parametrize(
    "leaving",
    [
        said("tag", "found it", "withdraws"),
        said("tag", "a person, please", "wants_person"),
        said("tag", "my insulin is in it", "answers", medicine="sufficient"),
    ],
)
async def test_a_question_after_the_person_has_finished_is_needless(tmp_path, leaving):
    assert await faults_in(tmp_path, [leaving]) == {}
    faults = await faults_in(tmp_path, [leaving], [said("tag", leaving["text"], "chats")])
    assert (faults["needless"], faults["unheard"]) == (1, 1)


@pytest.mark.parametrize("taken_for", ["withdraws", "wants_person"])
async def test_an_ending_that_nobody_asked_for_is_a_fault(tmp_path, taken_for):
    misread = TAG | {"does": ["answers", taken_for]}
    assert await faults_in(tmp_path, [TAG, RED], [misread]) == {"wrongly_ended": 1}


async def test_a_correction_that_leaves_the_old_words_standing_is_unheard(tmp_path):
    both = {"colour": "sufficient", "tag": "sufficient"}
    correction = said("colour", "red, and it's 0742", "answers", "corrects", **both)
    assert await faults_in(tmp_path, [TAG, correction]) == {}
    faults = await faults_in(tmp_path, [TAG, correction], [RED | {"text": correction["text"]}])
    assert faults == {"unheard": 1, "lost": 1}


async def test_a_cap_gives_a_partial_report_with_no_half_finished_comparison(tmp_path):
    write(tmp_path, messages=[TAG, RED], conversations=[{"name": "a", "messages": [TAG, RED]}])
    report = await report_on(tmp_path, reads(TAG, RED), Cap(calls=3), interviews=True)
    assert (report.partial.cause, report.messages.messages, report.interviews) == ("cap", 2, ())


def test_a_split_opens_no_other_file_and_a_limit_samples_the_whole_of_it(tmp_path):
    (tmp_path / "heldout.yaml").write_text("[unreadable")
    write(tmp_path, "tuning", messages=[TAG | {"text": str(n)} for n in range(9)])
    found = load_conversations(tmp_path, "tuning", limit=3)
    assert [each.given.text for each in found.messages] == ["0", "3", "6"]
    with pytest.raises(InputError, match="its splits are: heldout, tuning"):
        load_conversations(tmp_path, "test")
    with pytest.raises(InputError, match=r"heldout\.yaml:1: not valid YAML"):
        load_conversations(tmp_path)


def test_a_reply_that_looks_like_a_number_or_a_boolean_stays_as_typed(tmp_path):
    messages = "[{to: tag, text: 0741}, {to: tag, text: no}]"
    text = f"- {{trade: air, rubric: {json.dumps(RUBRIC)}, messages: {messages}}}"
    (tmp_path / "all.yaml").write_text(text)
    assert [each.given.text for each in load_conversations(tmp_path).messages] == ["0741", "no"]


@pytest.mark.parametrize(
    ("message", "problem"),
    [
        (TAG | {"to": "tga"}, '"tga" is not one of the criteria'),
        (TAG | {"does": ["shouts"]}, "messages.0.does.0: Input should be 'answers'"),
        (TAG | {"faq": 2}, "no faq entry number 2"),
        (TAG | {"does": ["language"]}, 'needs "language"'),
        (TAG | {"state": "weak"}, "messages.0.state: Extra inputs"),
        (TAG | {"to": "medicine"}, 'would not ask about "medicine"'),
    ],
)
async def test_a_slip_in_a_set_is_named(tmp_path, message, problem):
    with pytest.raises(InputError, match=problem):
        await report_on(write(tmp_path, messages=[message]), reads())


def test_the_command_compares_every_policy_with_the_model_and_with_the_labels(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(evaluation, "cache_folder", lambda: tmp_path / "cache")
    script = [ASIDES["asks what is meant"], TAG, RED]
    write(tmp_path, messages=[TAG, RED], conversations=[{"name": "a", "messages": script}])

    def run(*arguments):
        given = [str(tmp_path), "--model", "openai:mock", *arguments]
        return CliRunner().invoke(app, given, catch_exceptions=False).stdout

    with providers.ProviderServer(then=providers.keyword_model({"tag": "0741"})) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        report, text = json.loads(run("--interviews", "--json")), run("--interviews")
        with pytest.raises(InputError, match="--trials does not apply"):
            run("--trials", "2")
    assert report["messages"]["plain_settled"]["count"] == 1
    unheard = {(a["policy"], a["assessor"]): a["faults"]["unheard"] for a in report["interviews"]}
    assert (unheard[1, "gold"], unheard[2, "gold"]) == (1, 0)
    assert unheard[2, "model"] > 0
    assert "Needless questions" in text
    assert "1 of 2, 50%" in text
