"""The account names the rule that applied, and the thing that came first."""

import pytest

from onrecord.cli.accounts import show_account
from onrecord.lookback.account import account
from onrecord.lookback.report import report
from onrecord.policy.evidence import Content, Submission
from onrecord.policy.messages import Cancel, Pin, RequestPerson, Submit
from onrecord.policy.verdicts import Claim, Reply
from tests.support.cases import reply_from, rubric
from tests.support.simulation import Simulation, Simulation1


@pytest.fixture(params=[Simulation1, Simulation])
def begin(request):
    return request.param


def decisions(simulation):
    return account(simulation.record).decisions


def test_each_close_names_its_rule(begin):
    escalating = rubric("a", "b", budget={"questions": 1}, fallback={"gaps": "escalate"})
    urgent = rubric({"id": "a", "actions": {"negative": ["escalate"]}})
    closed = {
        "A case is complete once every required": begin(rubric("a")).answer("a: yes"),
        "A case that is cancelled closes at once": begin(rubric()).send(Cancel()),
        "A request for a person ends the questions": begin(rubric()).send(RequestPerson()),
        "at its deadline, which was 2030-01-15 00:00 UTC": begin(rubric()).wait(days=15),
        "allows 1 question, and too little of that was left. This rubric then hands it": (
            begin(escalating).answer("a: yes")
        ),
        "says to hand the case to a person when a is negative": begin(urgent, "a negative: no"),
    }
    for rule, simulation in closed.items():
        assert rule in decisions(simulation)[-1].basis


def test_a_pin_is_put_down_to_a_person(begin):
    simulation = begin(rubric()).send(Pin(criterion="reason", by="Ada")).answer("order: A-17")
    assert decisions(simulation)[-1].basis.startswith("A person had pinned reason")


def test_an_action_that_was_overtaken_says_by_what(begin):
    guarded = rubric(approval={"questions": True})
    overtaken = {
        "Evidence e1 came first and made order sufficient, so the question was dropped.": (
            begin(rubric()).add("order: A-17")
        ),
        "The case closed first, because the deadline passed, so it was never answered.": (
            begin(rubric()).wait(days=15)
        ),
        "Evidence e1 came first and changed the case, so it was not done.": (
            begin(guarded).add("item: a lamp")
        ),
    }
    for words, simulation in overtaken.items():
        assert decisions(simulation)[0].observed == words


def said(acts):
    return [act.what for act in acts]


def test_a_conversation_is_told_in_plain_words():
    simulation = Simulation(rubric("order")).answer("!other_matter: you charged me twice")
    told = account(simulation.answer("!withdraws: never mind").record)
    words = "“!other_matter: you charged me twice” (e1)"
    assert f"Read {words} as bringing up another matter." in said(told.by_model)
    assert f"Raised to staff that the respondent brought up another matter: {words}." in said(
        told.by_code
    )
    assert "Kept q1 open, since the message did not answer it." in said(told.by_code)
    assert any(each.startswith("Told the respondent: “You brought") for each in said(told.by_code))
    assert told.decisions[-1].basis == "The rule: A respondent who withdraws is asked nothing more."


@pytest.mark.parametrize(
    ("again", "decision", "words"),
    [
        ("negative", "reject", "found the opposite again"),
        ("not_observed", "hold", "did not find that the evidence says the opposite"),
    ],
)
def test_a_second_look_is_among_the_grounds(again, decision, words):
    def assessor(request):
        agrees = again == "negative" or not request.second_look
        return reply_from(request) if agrees else Reply(claims=[Claim(criterion="a", state=again)])

    banded = rubric({"id": "a", "must_have": True}, decision={"pass": 0.7, "reject": 0.4})
    told = account(Simulation(banded, "a negative: no", assessor=assessor, mode="screen").record)
    assert told.result.decision == decision and words in " ".join(told.arithmetic.grounds)
    assert said(told.by_model)[-1] == f"A second look at a, on its own, {words}."


def test_an_account_names_each_snapshot_s_evidence_as_a_range(capsys):
    simulation = Simulation1(rubric("a"))
    for number in range(12):
        simulation.add(f"Note {number}")
    show_account(account(simulation.answer("a: yes").record))
    for told in (capsys.readouterr().out, report(simulation.record)):
        assert "e1 to e13" in told and "e1, e2" not in told


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\u2028"])
def test_a_line_break_in_a_name_cannot_forge_a_line(capsys, line_break):
    forged = f"x{line_break}Decision: pass."
    item = Submission(kind="document", name=forged, content=Content(text="order: A-17"))
    simulation = Simulation(rubric(), Submit(items=(item,)), subject=forged)
    show_account(account(simulation.send(Cancel(by=forged, reason=forged)).record))
    lines = capsys.readouterr().out.splitlines()
    assert sum("Decision: pass." in line for line in lines) == 3
    assert not any(line.strip().startswith("Decision: pass.") for line in lines)
