import re
import threading
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from onrecord import Citation, Claim, Pick, Reply, Text
from onrecord.errors import ClosedError, InputError, RefusedError, RubricError
from onrecord.gate.examples import run_examples
from onrecord.rubrics.loading import dump_rubric, parse_rubric
from onrecord.testing import Finding, ScriptedAssessor, Simulation, simulate
from tests.support.cases import rubric
from tests.support.docs import block

YAML = block("gate.md", "yaml", "examples:")
PYTHON = block("integrating.md", "python", "onrecord.testing")


@pytest.fixture
def nurse(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("ward-nurse.yaml").write_text(YAML)
    return "ward-nurse.yaml"


@pytest.mark.parametrize("name", re.findall(r"def (test_\w+)", PYTHON))
async def test_the_manuals_tests_pass_and_leave_no_thread(name, nurse):
    found, before = {}, set(threading.enumerate())
    exec(PYTHON, found)
    await found[name]()
    assert set(threading.enumerate()) <= before


async def test_a_missing_reply_leaves_the_case_waiting_for_it(nurse):
    case = await simulate(nurse, replies={"years": "Six years"})
    assert (case.status, case.question.criterion) == ("waiting", "nights")


async def test_a_reply_to_no_criterion_is_refused_by_name(nurse):
    with pytest.raises(InputError, match='no criterion "night"; did you mean "nights"'):
        await simulate(nurse, replies={"night": "No"})


async def test_several_replies_are_given_in_turn():
    assessor = ScriptedAssessor(Finding("why?", does="asks_why"), Finding("dunno"))
    replies = {"order": ["why?", "dunno", "A-17"]}
    case = await simulate(rubric("order"), replies=replies, model=assessor)
    assert (case.outcome, case.questions_asked) == ("complete", 2)
    assert case.criteria["order"].quotes[0].text == "A-17"


async def test_findings_settle_what_was_not_asked():
    levels = {"id": "impact", "levels": {1: "None", 2: "Some", 3: "All"}}
    assessor = ScriptedAssessor(
        Finding("A-17", criterion="order"),
        Finding("a few", criterion="impact", state="weak", level=2),
    )
    case = await simulate(rubric("order", levels), documents=["A-17 hit a few"], model=assessor)
    assert case.criteria["order"].state == "sufficient"
    assert (case.question.criterion, case.criteria["impact"].score) == ("impact", 2)


async def test_an_outage_is_waited_out_on_the_moved_clock():
    assessor, began = ScriptedAssessor(), datetime(2031, 5, 1, tzinfo=UTC)
    run = await Simulation.start(rubric("order"), model=assessor, now=began)
    assessor.failure = "unreachable"
    assert (await run.answer("A-17")).status == "working"
    assessor.failure = None
    assert (await run.advance(minutes=30)).outcome == "complete"
    assert timedelta(minutes=30) <= run.now - began < timedelta(minutes=31)
    with pytest.raises(ClosedError):
        await run.answer("One more thing")


async def test_an_irreversible_tool_waits_for_approval():
    calls = {"id": "refund", "actions": {"not_observed": [{"tool": "pay"}]}}
    run = await Simulation.start(rubric(calls), tools={"pay": "Paid."}, irreversible=["pay"])
    assert run.case.status == "awaiting_approval"
    assert (await run.approve(by="Robin")).outcome == "complete"
    with pytest.raises(RefusedError):
        await run.deny(by="Robin")


def test_a_finding_refuses_an_unknown_act():
    with pytest.raises(InputError, match="wants_person"):
        Finding("help", does="wants_human")


class OnlyAssesses:
    async def assess(self, request):
        (passage,) = request.passages
        quote = Citation(evidence=passage.evidence, text=re.search(r"A-\d+", passage.text)[0])
        return Reply(claims=[Claim(criterion="order", state="sufficient", citations=[quote])])


class OnlySelects:
    async def select(self, ballot):
        return Pick(option=ballot.choices[1].id, confidence=1)


async def test_an_assessor_needs_only_assess_and_its_bugs_reach_the_test():
    case = await simulate(rubric("order"), replies={"order": "A-17"}, model=OnlyAssesses())
    assert case.outcome == "complete"
    with pytest.raises(TypeError, match="not subscriptable"):
        await simulate(rubric("order"), replies={"order": "No idea"}, model=OnlyAssesses())


async def test_a_selector_needs_only_select():
    picked = rubric("order", "item", selection={"by": "model"})
    run = await Simulation.start(picked, selector=OnlySelects())
    assert run.case.question.criterion == "item"


@pytest.mark.parametrize(
    ("given", "problem"),
    [
        ({"model": ScriptedAssessor(Finding("A", criterion="ordre"))}, 'did you mean "order"'),
        ({"model": OnlyAssesses}, "an instance with `assess`"),
        ({"model": OnlySelects()}, "an instance with `assess`"),
        ({"documents": [Text("A-17")]}, "as a str, not a Text"),
        ({"replies": {"order": False}}, 'a reply about "order" must be the words'),
    ],
)
async def test_a_slip_in_a_test_is_named(given, problem):
    with pytest.raises(InputError, match=problem):
        await simulate(rubric("order"), **given)


async def problems_of(text):
    results = await run_examples(parse_rubric(text.encode()), "scripted", ScriptedAssessor())
    return [problem for each in results for problem in each.problems]


async def test_the_manuals_examples_hold():
    assert await problems_of(YAML) == []


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("min: 2y", "min: 1w", '"years" should be negative, and is sufficient'),
        ("years: P6Y", "years: P7Y", 'the value of "years" should be "P7Y", and is "P6Y"'),
        ('Six years, nights: "Yes"', "Six years", 'waits for a reply about "nights"'),
        ("outcome: complete", "outcome: escalated", "should end escalated, and ended complete"),
        ("outcome: complete", "most_questions: 1", "at most 1, and asked 2"),
        ("outcome: complete", "raised: [question]", "nothing was raised to staff as question"),
    ],
)
async def test_an_example_says_how_it_differs(old, new, problem):
    assert problem in (await problems_of(YAML.replace(old, new)))[0]


async def test_an_example_says_why_the_assessor_failed():
    assessor = ScriptedAssessor()
    assessor.failure = "rejected"
    results = await run_examples(parse_rubric(YAML.encode()), "scripted", assessor)
    assert "the assessor failed: the test made the assessor fail" in results[0].problems


def test_examples_survive_being_written_out():
    read = parse_rubric(YAML.replace("Eight months", '["Why?", "Well, eight months"]').encode())
    assert read.examples[1].replies["years"] == ("Why?", "Well, eight months")
    assert parse_rubric(dump_rubric(read).encode()) == read


@pytest.mark.parametrize(
    ("new", "problem"),
    [("states: {}", "must expect something"), ("states: {year: weak}", 'no criterion "year"')],
)
def test_an_example_that_could_not_mean_anything_is_refused(new, problem):
    with pytest.raises(RubricError, match=problem):
        parse_rubric(YAML.replace("states: {years: negative}", new).encode())
