"""A named person corrects a verdict or a value, and the result follows."""

import pytest

from onrecord.activities.notices import compose
from onrecord.errors import InputError, RefusedError
from onrecord.lookback.account import account
from onrecord.lookback.replay import rederive
from onrecord.lookback.report import report
from onrecord.lookback.withholding import without_internal
from onrecord.policy.amendments import Confirmed, Overridden
from onrecord.policy.tools import ToolInfo
from tests.support.cases import rubric
from tests.support.results import amended, corrected, given
from tests.support.simulation import Simulation, Simulation1, submit

YEARS = {"id": "years", "must_have": True, "value": {"type": "duration", "min": "2y"}}
NIGHTS = {"id": "nights", "value": {"type": "boolean"}}
DAYS = {"id": "days", "if": {"nights": True}}
CARE = {"id": "care", "levels": {1: "Poor", 3: "Fair", 5: "Good"}, "bar": 3}
BANDS = {"pass": 0.7, "reject": 0.4}


def screened(*notes, criteria=(YEARS,), **fields):
    return Simulation(rubric(*criteria, decision=BANDS, **fields), *notes, mode="screen").record


def test_a_value_corrected_after_the_close_changes_the_result_and_keeps_the_original():
    before = screened("years: eight months")
    record = corrected(before, "years", value="eight years")
    case = record.view()
    assert (case.values, case.bounds, case.decision) == ({"years": "P8Y"}, (1, 1), "pass")
    assert (case.original_decision, case.needs_confirmation) == ("reject", False)
    found = case.criteria["years"]
    assert (found.value.by, found.quotes, found.original.value.value) == ("staff", (), "P8M")
    assert (record.state, rederive(record).ok) == (before.state, True)


def test_explain_the_report_and_the_webhook_say_that_it_was_corrected():
    record = corrected(screened("years: eight months"), "years", value="P8Y")
    told, notice = account(record), compose(record, "result", None)
    assert "it was reject before staff corrected the case" in told.summary[1]
    assert (told.arithmetic.points, told.decisions[-1].receipt.closure.decision) == (1, "reject")
    assert (told.by_people[-1].by, told.by_people[-1].reason) == ("Ann", "I rang them.")
    assert "Corrected by Ann, from: 8 months, negative." in report(record)
    sent = notice.data["result"]
    assert (sent["values"], sent["states"]) == ({"years": "P8Y"}, {"years": "sufficient"})
    assert (sent["decision"], sent["corrections"][0]["by"]) == ("pass", "Ann")


def test_a_rejection_that_a_correction_brings_back_must_be_confirmed_again():
    record = screened("years: eight months")
    record = amended(record, Confirmed(at=record.state.at, by="Bo"))
    assert corrected(record, "years", value="9 months").view().confirmation.by == "Bo"
    record = corrected(corrected(record, "years", value="3 years"), "years", value="1 year")
    case = record.view()
    assert (case.decision, case.confirmation, case.needs_confirmation) == ("reject", None, True)
    assert case.criteria["years"].original.value.value == "P8M"


def test_an_override_outranks_a_later_correction():
    record = screened("years: eight months")
    record = amended(record, Overridden(at=record.state.at, decision="hold", by="Bo", reason="Hm."))
    case = corrected(record, "years", value="3 years").view()
    assert (case.decision, case.score) == ("hold", 1)


def test_a_correction_cannot_make_a_rejection_rest_on_a_negative_with_no_second_look():
    record = screened("a negative: no\nb: yes", criteria=({"id": "a"}, {"id": "b"}))
    record = corrected(record, "b", state="negative")
    assert (record.view().decision, record.view().bounds) == ("hold", (0, 0))
    assert "a, which had no second look" in account(record).arithmetic.grounds[0]
    assert corrected(record, "a", state="negative").view().decision == "reject"


def test_gaps_conditions_and_completeness_follow():
    record = Simulation(rubric(NIGHTS, DAYS)).answer("No").record
    record = corrected(record, "nights", value=True)
    assert (record.view().outcome, record.view().gaps) == ("incomplete", ("days",))
    assert corrected(record, "days", state="sufficient").view().outcome == "complete"


def test_a_case_of_policy_1_can_be_corrected_only_once_it_has_closed():
    run = Simulation1(rubric("a"))
    with pytest.raises(RefusedError, match="policy 1"):
        run.send(given(run.record, "a", state="weak"))
    record = Simulation1(rubric("a", decision=BANDS), "a negative: no", mode="screen").record
    assert corrected(record, "a", state="Sufficient").view().decision == "pass"


def test_an_open_case_stops_asking_and_no_later_assessment_undoes_the_correction():
    run = Simulation(rubric(YEARS, CARE))
    run.send(given(run.record, "years", value="1 year"))
    assert (run.asking, run.states["years"]) == ("care", "negative")
    run.answer("years: 9 years")
    assert (run.case.values, run.case.corrections[0].by) == ({"years": "P1Y"}, "Ann")
    run.answer("care: I listen")
    assert (run.case.outcome, run.case.score, rederive(run.record).ok) == ("complete", 0.5, True)
    assert "Ann corrected years first" in account(run.record).decisions[0].observed


def test_words_that_a_correction_keeps_from_counting_are_raised_to_staff():
    run = Simulation(rubric(YEARS, {"id": "a"}, {"id": "b"}, budget={"per_criterion": 1}))
    run.send(given(run.record, "years", value="1 year")).answer("years: 9 years")
    assert [each.quote.text for each in run.case.raised] == ["years: 9 years"]


def test_a_criterion_that_staff_reopen_is_asked_again_and_the_new_answer_counts():
    run = Simulation(rubric("a", "b", "c")).answer("a: a guess")
    run.send(given(run.record, "a", state="not observed")).answer("b: yes")
    assert (run.asking, run.states["a"]) == ("a", "not_observed")
    run.answer("a: the truth")
    assert (run.states["a"], run.case.corrections) == ("sufficient", ())


def test_an_approval_does_not_outlive_the_value_that_it_showed():
    call = {"tool": "refund", "arguments": {"amount": "{amount}"}}
    asked = rubric(
        {"id": "amount", "value": {"type": "integer"}, "actions": {"sufficient": [call]}}
    )
    run = Simulation(asked, tools={"refund": ToolInfo(fingerprint="1", irreversible=True)})
    first = run.answer("amount: 40").case.approval
    second = run.send(given(run.record, "amount", value=4)).case.approval
    assert (first.arguments, second.arguments) == ({"amount": 40}, {"amount": 4})
    assert (run.record.results[first.id], run.called) == ("overtaken", [])
    assert rederive(run.record).ok


def test_a_correction_during_an_outage_does_not_stop_the_retries():
    run = Simulation(rubric("a"), assessor=lambda request: "timeout").answer("a: yes")
    run.send(given(run.record, "a", state="sufficient")).wait(hours=2)
    assert run.case.outcome == "complete"


@pytest.mark.parametrize(
    ("fields", "state", "level"),
    [
        ({"state": "sufficient"}, "sufficient", 3),
        ({"state": "weak"}, "weak", 1),
        ({"score": 2}, "weak", 2),
        ({"score": 5}, "sufficient", 5),
        ({"state": "declined"}, "declined", None),
    ],
)
def test_a_state_and_a_level_give_each_other(fields, state, level):
    found = given(Simulation(rubric(CARE)).record, "care", **fields)
    assert (found.state, found.score) == (state, level)


@pytest.mark.parametrize(
    ("spec", "typed", "value"),
    [
        ({"type": "money"}, {"amount": 1.5, "currency": "EUR"}, None),
        ({"type": "number"}, 1.125, None),
        ({"type": "boolean"}, False, None),
        ({"type": "date"}, "2031-05-03", None),
        ({"type": "choices", "options": ["Mon", "Tue"]}, ["Mon", "Tue"], None),
        ({"type": "choice", "options": ["Mon", "Tue"]}, "tue", "Tue"),
        ({"type": "integer"}, "0", 0),
    ],
)
def test_a_value_is_taken_in_words_or_as_the_json_that_a_case_gives(spec, typed, value):
    record = Simulation(rubric({"id": "a", "value": spec})).record
    assert given(record, "a", value=typed).value == (typed if value is None else value)


@pytest.mark.parametrize(
    ("id", "fields", "problem"),
    [
        ("yeers", {"state": "weak"}, "those that do: years, care"),
        ("years", {}, "needs a value, a state or a level"),
        ("years", {"value": "ages"}, "give a length of time"),
        ("years", {"state": "sufficient"}, "only with a value"),
        ("years", {"state": "declined", "value": "2 years"}, "no level and no value"),
        ("years", {"score": 3}, "has no levels"),
        ("care", {"value": "3"}, "has no value"),
        ("care", {"score": float("nan")}, "from 1 to 5"),
        ("care", {"state": "weak", "score": 4}, "sufficient from level 3"),
        ("care", {"state": "unassessed"}, "one of not_observed"),
    ],
)
def test_a_correction_that_makes_no_sense_says_why(id, fields, problem):
    with pytest.raises(InputError, match=problem):
        given(Simulation(rubric(YEARS, CARE)).record, id, **fields)


def test_a_value_from_internal_evidence_is_withheld_with_it_also_as_an_original():
    record = screened(submit("years: eight months", "note", internal=True))
    for each in (record, corrected(record, "years", value="3 years")):
        shown = without_internal(account(each)).model_dump_json() + report(each, internal=False)
        assert not any(words in shown for words in ("eight months", "8 months", "P8M"))
