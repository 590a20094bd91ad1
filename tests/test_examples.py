"""The examples and the docs, with the shipped rubrics and the real local model."""

import ast
import asyncio
import importlib.util
import re
from pathlib import Path

import pytest

from onrecord import Client, Live, Settings, Text
from onrecord.rubrics.loading import parse_rubric
from tests.support.cases import own_queue, running_worker
from tests.support.docs import block

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"


@pytest.fixture(scope="module")
async def local(deployment):
    config = EXAMPLES / "tools" / "config.toml"
    settings = own_queue(deployment, config=config, tools=Settings.load(config=config).tools)
    async with running_worker(settings), await Client.connect(settings) as client:
        yield client


async def actions(client, case):
    receipts = (await client.services.cases.read(case.case)).receipts()
    return [(r.option.criterion, r.option.tool or r.option.action) for r in receipts if r.option]


async def test_a_job_title_draws_a_question_and_one_answer_settles_two_criteria(local):
    resume = Text("Senior Engineer, Acme: worked on checkout reliability")
    case = await local.start("career-profile", evidence=resume)
    assert (case.variant, case.question.criterion in ("ownership", "outcome")) == (
        "experienced",
        True,
    )
    answer = "I led the retry redesign for card payments. Duplicate charges fell by 30%."
    case = await local.answer(case.case, answer)
    assert [case.criteria[id].state for id in ("ownership", "outcome")] == ["sufficient"] * 2


async def test_an_outcome_that_was_not_measured_is_never_asked_about_again(local):
    resume = Text("Senior Engineer, Acme: worked on checkout reliability")
    case = await local.start("career-profile", evidence=resume)
    case = await local.answer(case.case, "I led the retry redesign. No outcome was measured.")
    assert case.criteria["outcome"].state == "unavailable"
    while case.question:
        assert case.question.criterion != "outcome"
        case = await local.skip(case.case)
    assert "outcome" not in case.gaps


async def test_a_graduate_with_no_resume_can_start_and_is_not_asked_for_work_history(local):
    case = await local.start("career-profile")
    assert case.question.criterion is None
    case = await local.answer(
        case.case, "I finished my biology degree in June and want my first job."
    )
    assert (case.variant, {"ownership", "role"} & set(case.criteria)) == ("graduate", set())


async def test_the_sample_resume_and_ticket_each_leave_something_to_ask(local):
    profile = await local.start("career-profile", evidence=EXAMPLES / "resume.md")
    ticket = await local.start("support-escalation", evidence=EXAMPLES / "ticket.txt")
    assert (profile.variant, profile.status, ticket.status) == ("experienced", "waiting", "waiting")
    assert {"ownership", "outcome"} <= set(profile.gaps)
    assert ticket.criteria["problem"].state == "sufficient"


async def test_a_missing_log_is_fetched_and_a_cause_that_it_rules_out_is_left(local):
    alert = EXAMPLES / "tools" / "alert.txt"
    case = await local.start("incident", evidence=alert, context={"service": "checkout"})
    assert case.approval.tool == "rollback"
    case = await local.approve(case.case, by="on-call")
    assert (await actions(local, case))[-4:] == [
        ("bad_release", "deploy_log"),
        ("bad_release", "rollback"),
        ("database", "database_log"),
        ("dependency", "dependency_status"),
    ]
    assert (case.criteria["database"].state, case.outcome) == ("negative", "complete")


async def test_not_inspected_and_never_rotated_lead_to_different_actions(local):
    review = EXAMPLES / "tools" / "review.txt"
    case = await local.start("compliance", evidence=review, context={"system": "billing"})
    assert await actions(local, case) == [
        ("key_rotation", "inspect_control"),
        ("key_rotation", "open_finding"),
    ]
    assert (await local.approve(case.case, by="security-lead")).outcome == "complete"


async def test_research_searches_for_what_is_missing_and_asks_nobody(local):
    claim, context = EXAMPLES / "tools" / "claim.txt", {"claim": "Shade trees cool streets"}
    case = await local.start("research", evidence=claim, context=context)
    assert (case.status, case.questions_asked) == ("closed", 0)
    assert case.criteria["corroboration"].state == "sufficient"


async def test_requirements_looks_up_what_it_can_and_asks_the_rest(local):
    request = EXAMPLES / "tools" / "request.txt"
    case = await local.start("requirements", evidence=request, context={"service": "checkout"})
    while case.question:
        case = await local.skip(case.case)
    taken = await actions(local, case)
    assert ("deployment", "service_catalog") in taken and ("acceptance", "ask") in taken
    assert ("deployment", "ask") not in taken


@pytest.mark.long
@pytest.mark.timeout(1800)
async def test_replay_matches_every_decision_and_the_live_notes_do_not(local, tmp_path, capsys):
    spec = importlib.util.spec_from_file_location("dispute", EXAMPLES / "dispute.py")
    spec.loader.exec_module(dispute := importlib.util.module_from_spec(spec))
    await dispute.main(local, tmp_path, 50, None, True)
    replayed, after_deletion, live = re.findall(r"matches (\d+) of", capsys.readouterr().out)
    assert int(replayed) == int(after_deletion) == 50 > int(live)


async def test_the_python_example_in_the_docs_runs(local, monkeypatch, capsys):
    code = block("integrating.md", "python", "asyncio.run(main())")
    monkeypatch.setattr(Settings, "load", lambda: local.settings)
    await asyncio.to_thread(exec, code, {})
    question, states, status = capsys.readouterr().out.splitlines()
    assert (question[-1], status) == ("?", "intact")
    assert "'outcome'" in states.partition("]")[0]


async def test_the_dispute_example_in_the_docs_runs(local, monkeypatch, tmp_path):
    rubric = """
    name: orders
    decision: {pass: 0.7, reject: 0.4}
    criteria: [{id: order, text: An order is named., check: {pattern: A-17}}]
    """
    (tmp_path / "stricter.yaml").write_text(rubric.replace("A-17", "A-17 is paid"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Settings, "load", lambda: local.settings)
    case = await local.screen(parse_rubric(rubric), Live(lambda: "Order A-17.", "crm"))
    names = {"case": case.case, "fetch_notes": lambda: "No order."}
    code = block("records.md", "python", "client.explain")
    await eval(compile(code, "records.md", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
    assert names["diff"].changed and names["comparison"].changed
