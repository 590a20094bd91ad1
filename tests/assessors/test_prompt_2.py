"""The words of prompt 2, for the requests that policy 2 really makes."""

import json
from itertools import pairwise

from onrecord.assessors.rendering import render
from onrecord.policy.evidence import Content, Submission
from onrecord.policy.messages import Submit
from onrecord.policy.requests import Setup
from onrecord.rubrics.loading import load_rubric
from tests.support.cases import rubric
from tests.support.simulation import Simulation

SETUP = Setup(model="openai:m", prompt="2")


def prompts(run):
    return [render(each.model_copy(update={"setup": SETUP})) for each in run.requests]


def test_each_turn_repeats_the_last_as_its_prefix_and_has_the_same_schema():
    run = Simulation(load_rubric("support-escalation"))
    while run.asking:
        run.answer(f"{run.asking}: " + "some words " * 55)
    assert len(run.requests) == 6
    for last, this in pairwise(prompts(run)):
        before, now = last.system + last.user, this.system + this.user
        assert before.startswith(now[: int(0.8 * len(now))])
        assert last.output_schema == this.output_schema


def test_a_turn_says_what_is_new_what_stands_and_what_to_draft():
    asked = rubric(faq=[{"question": "When?", "answer": "At nine."}])
    prompt = prompts(Simulation(asked).answer("order: 1").answer("item: a"))[-1]
    turn = json.loads(prompt.user.split("<turn>")[1].split("</turn>")[0])
    assert (turn["new"], turn["heard"], turn["draft"]) == (["e2"], ["e2"], ["item", "reason"])
    assert turn["standing"]["order"] == "sufficient"
    assert '{"number": 1, "question": "When?", "answer": "At nine."}' in prompt.user
    assert "reasoning" not in json.dumps(prompt.output_schema) + prompt.system


def test_headers_stand_beside_a_mail_and_not_in_it():
    content = Content(text="From: Ann\n\nIt broke.", context=((0, 11),))
    mail = Submit(items=(Submission(kind="document", name="a.eml", content=content),))
    assert '"context": "From: Ann"}>\nIt broke.\n' in prompts(Simulation(rubric(), mail))[0].user


def test_a_judge_is_told_which_item_is_the_work_and_returns_only_verdicts():
    (prompt,) = prompts(Simulation(rubric("tone"), "The reply.", "The policy.", mode="judge"))
    assert '"role": "work"}>\nThe reply.' in prompt.user
    assert '"role": "reference"}>\nThe policy.' in prompt.user
    assert prompt.output_schema["required"] == ["verdicts"]


def test_a_second_look_asks_only_whether_the_evidence_is_silent():
    asked = rubric({"id": "a", "must_have": True}, decision={"pass": 0.7, "reject": 0.4})
    first, second = prompts(Simulation(asked, "a negative: no", mode="screen"))
    assert ("second look" in first.system, "second look" in second.system) == (False, True)
