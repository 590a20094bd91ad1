"""Values: code reads the quoted words, and arithmetic gives the verdict."""

import pytest

from onrecord.assessors.rendering import render
from onrecord.cases.handoff import handoff
from onrecord.errors import RubricError
from onrecord.lookback.replay import rederive
from onrecord.policy.requests import Setup
from onrecord.policy.state import CaseState
from onrecord.policy.tools import ToolInfo
from onrecord.rubrics.loading import dump_rubric, load_rubric, parse_rubric
from tests.support.cases import reply_from, rubric
from tests.support.simulation import Simulation

NURSE = parse_rubric("""
name: ward-nurse
criteria:
  - id: years
    text: Says how long they have worked on a ward.
    value: {type: duration, min: 2y}
  - id: nights
    text: Can work nights.
    value: boolean
  - id: night_days
    text: Says which nights.
    if: {nights: true}
    value: {type: choices, options: [Mon, Tue, Wed], one_of: [Mon, Tue]}
""")


def claiming(**fields):
    def assess(request):
        reply = reply_from(request)
        claims = tuple(each.model_copy(update=fields) for each in reply.claims)
        return reply.model_copy(update={"claims": claims})

    return assess


@pytest.mark.parametrize(
    ("said", "value", "state"),
    [
        ("years: eight months", "P8M", "negative"),
        ("years: 24 months", "P24M", "sufficient"),
        ("years negative: seventeen years", "P17Y", "sufficient"),
        ("years: a good while", None, "weak"),
        ("years negative: never", None, "negative"),
    ],
)
def test_arithmetic_and_not_the_assessor_holds_a_value_against_its_limit(said, value, state):
    run = Simulation(NURSE).answer(said)
    assert (run.state.values.get("years"), run.states["years"]) == (value, state)
    assert rederive(run.record).ok


def test_words_that_cannot_be_read_get_a_follow_up_that_shows_the_form():
    run = Simulation(NURSE).answer("years: a good while")
    assert (run.asking, run.case.say.endswith("1 year 2 months 3 days")) == ("years", True)


def test_a_models_reading_is_used_only_where_code_has_none_and_is_marked():
    def value(said, **fields):
        return (
            Simulation(NURSE, assessor=claiming(**fields)).answer(said).state.verdict("years").value
        )

    assert value("years: a decade", normal="P10Y").by == "model"
    assert value("years: a decade", normal="lots") is None
    assert value("years: 2-3 years", normal="P3Y") is None
    pointed = value("years: 6 years, 2 months of it away", words="6 years", normal="P9Y")
    assert (pointed.value, pointed.by, pointed.quote.text) == ("P6Y", "code", "6 years")


def test_picking_an_option_costs_no_model_call_and_decides_what_else_applies():
    run = Simulation(NURSE).answer("years: 6 years")
    assert (run.case.question.options, "night_days" in run.states) == (("Yes", "No"), False)
    run.answer("yes")
    assert (run.asking, run.case.question.options) == ("night_days", ("Mon", "Tue", "Wed"))
    run.answer("wed, Mon")
    assert run.state.values == {"years": "P6Y", "nights": True, "night_days": ["Mon", "Wed"]}
    assert (run.case.outcome, len(run.requests), rederive(run.record).ok) == ("complete", 1, True)


def test_a_criterion_that_does_not_apply_is_neither_asked_scored_nor_a_gap():
    case = Simulation(NURSE).answer("years: 6 years").answer("No").case
    assert (case.outcome, case.gaps, case.coverage, case.questions_asked) == ("complete", (), 1, 2)


def test_a_correction_changes_the_value_and_the_record_keeps_the_old_one():
    run = Simulation(NURSE).answer("years: 6 years").answer("years: 1 year\n!corrects: sorry")
    earlier = [each.after.values.get("years") for each in run.record.moments()]
    assert (run.state.values, run.states["years"], "P6Y" in earlier) == (
        {"years": "P1Y"},
        "negative",
        True,
    )


def test_a_rejection_by_arithmetic_is_looked_at_again_too():
    screening = NURSE.model_copy(
        update={"decision": rubric(decision={"pass": 1, "reject": 0.9}).decision}
    )
    run = Simulation(screening, "years: eight months", mode="screen")
    assert (run.case.decision, run.state.second_looks) == ("reject", {"years": "agreed"})


def test_a_tool_waits_for_the_value_that_it_needs_and_an_approver_sees_it():
    call = {"tool": "refund", "arguments": {"amount": "{amount}", "note": "Refund {amount}"}}
    asked = rubric(
        {"id": "paid", "weight": 9, "actions": {"not_observed": [call]}},
        {"id": "amount", "value": {"type": "integer", "max": 100}},
    )
    run = Simulation(asked, tools={"refund": ToolInfo(fingerprint="1", irreversible=True)})
    assert (run.asking, run.record.policy.context_needed(asked)) == ("amount", set())
    assert run.answer("amount: forty").case.approval.arguments == {
        "amount": 40,
        "note": "Refund 40",
    }


def test_a_rubric_with_values_survives_being_written_out():
    assert parse_rubric(dump_rubric(NURSE)) == NURSE


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ("value: {type: duration, min: 2}", "2y, 6mo"),
        ("value: {type: text, min: 2}", "min does not apply"),
        ("value: {type: integer, min: 5, max: 2}", "min is above max"),
        ("value: {type: choice, options: [a, b], one_of: [c]}", "not among the options"),
        ("value: choice", "two or more"),
        ("if: {b: true}", "not a criterion"),
        ("if: {a: maybe}", "cannot have"),
        ("if: {a: sufficient}", "depend on each other"),
    ],
)
def test_a_value_or_condition_that_cannot_work_is_refused(fields, problem):
    with pytest.raises(RubricError, match=problem):
        parse_rubric(f"name: x\ncriteria:\n  - id: a\n    text: A.\n    {fields}\n")


def test_the_case_and_its_hand_off_show_values_as_data_and_in_words():
    run = Simulation(NURSE).answer("years: 2 yrs and 1 month").answer("No")
    assert run.case.values == {"years": "P2Y1M", "nights": False}
    assert run.case.criteria["years"].value.quote.evidence == "e1"
    text = handoff(run.record).text()
    assert ("Years: 2 years 1 month, from" in text, "Nights: “No”" in text) == (True, True)


def test_a_spreadsheet_gives_values_and_conditions(tmp_path):
    (sheet := tmp_path / "ward-nurse.csv").write_text(
        "id;text;value;if\n"
        "years;Says how long they have worked on a ward.;type: duration, min: 2y;\n"
        "nights;Can work nights.;Boolean;\n"
        "night_days;Says which nights.;"
        "{type: choices, options: [Mon, Tue, Wed], one_of: [Mon, Tue]};nights: true\n"
    )
    assert load_rubric(sheet) == NURSE


def test_a_model_is_told_a_values_type_and_never_its_limits():
    request = Simulation(NURSE).answer("years: 6 years").requests[0]
    prompt = render(request.model_copy(update={"setup": Setup(model="openai:m", prompt="2")}))
    assert ('"value": {"type": "duration"}' in prompt.user, "2y" in prompt.user) == (True, False)
    assert prompt.output_schema["properties"]["verdicts"]["items"]["required"][-2:] == [
        "words",
        "normal",
    ]


SHIFTS = parse_rubric("""
name: shifts
criteria:
  - id: shifts
    text: Says which shifts they can work.
    value: {type: choices, options: [Days, "Nights, with sleep-in", Weekends]}
  - {id: more, text: Says more.}
translations:
  de: {criteria: {shifts: {options: [Tage, Nächte, Wochenenden]}}}
""")


def test_options_are_offered_in_the_respondents_language_and_handed_back_in_the_rubrics():
    run = Simulation(SHIFTS, language="de")
    assert run.case.question.options == ("Tage", "Nächte", "Wochenenden")
    assert run.answer("Wochenenden, tage").case.values == {"shifts": ["Days", "Weekends"]}
    assert (run.requests, rederive(run.record).ok) == ([], True)
    typed = Simulation(SHIFTS, language="de").answer("shifts: am liebsten Wochenenden")
    assert typed.case.values == {"shifts": ["Weekends"]}
    assert "Tage / Nächte" in Simulation(SHIFTS, language="de").answer("shifts: egal").case.say


def test_several_options_can_be_ticked_though_one_has_a_comma():
    run = Simulation(SHIFTS).answer("Days\nNights, with sleep-in")
    assert (run.case.values["shifts"], run.requests) == (["Days", "Nights, with sleep-in"], [])


@pytest.mark.parametrize("options", ["[Tage, Nächte]", "[Tage, tage, Nächte]"])
def test_translated_options_must_match_the_rubrics_one_for_one(options):
    written = dump_rubric(SHIFTS).partition("translations:")
    rest = written[2].partition("criteria:\n  - ")
    translated = f"translations: {{de: {{criteria: {{shifts: {{options: {options}}}}}}}}}\n"
    with pytest.raises(RubricError, match="translations for de"):
        parse_rubric(written[0] + translated + rest[1] + rest[2])


def test_a_spreadsheet_and_json_give_translated_options(tmp_path):
    (sheet := tmp_path / "shifts.csv").write_text(
        "id|text|value|options (de)\n"
        "shifts|Says which shifts they can work.|"
        "{type: choices, options: [Days, 'Nights, with sleep-in', Weekends]}|"
        "Tage, Nächte, Wochenenden\n"
        "more|Says more.||\n",
        encoding="utf-8",
    )
    (written := tmp_path / "shifts.json").write_text(SHIFTS.model_dump_json(), encoding="utf-8")
    assert load_rubric(sheet) == load_rubric(written) == SHIFTS


@pytest.mark.parametrize(("state", "value"), [("weak", "role weak: stuff"), ("negative", None)])
def test_any_words_are_text_so_reading_them_settles_nothing(state, value):
    run = Simulation(rubric({"id": "role", "value": {"type": "text"}}, "b"))
    run.answer(f"role {state}: stuff")
    assert (run.states["role"], run.case.values.get("role")) == (state, value)
    assert rederive(run.record).ok


def test_a_tool_gets_a_value_whatever_its_id_and_however_deep_the_argument():
    arguments = {"order": {"paid": "{sum-paid}"}, "note": "Back: {sum-paid} {not.ours}"}
    call = {"tool": "refund", "arguments": arguments}
    asked = rubric(
        {"id": "paid", "weight": 9, "actions": {"not_observed": [call]}},
        {"id": "sum-paid", "value": {"type": "money"}},
    )
    run = Simulation(asked, tools={"refund": ToolInfo(fingerprint="1", irreversible=True)})
    assert run.asking == "sum-paid"
    assert run.answer("sum-paid: £40").case.approval.arguments == {
        "order": {"paid": {"amount": 40, "currency": "GBP"}},
        "note": "Back: 40 GBP {not.ours}",
    }


@pytest.mark.parametrize(
    ("fields", "told"),
    [
        ({"example": "A-17"}, "It looks like this: A-17"),
        ({"help": "It is on your receipt."}, "It is on your receipt."),
    ],
)
def test_a_check_that_fails_says_what_form_is_wanted(fields, told):
    run = Simulation(rubric({"id": "order", "check": {"pattern": r"A-\d+"}, **fields}))
    assert told in run.answer("It was seventeen").case.say


def test_a_correction_is_called_noted_only_if_its_value_could_be_read():
    read, unread = (
        Simulation(NURSE).answer("years: 3 years").answer(f"years: {said}\n!corrects: sorry").case
        for said in ("4 years", "a bit longer")
    )
    assert ("noted the correction" in read.say, read.raised) == (True, ())
    assert "noted the correction" not in unread.say and "left it for the team" in unread.say
    assert "a bit longer" in unread.raised[0].quote.text


def test_a_pick_outside_the_limits_leaves_a_state_that_continue_as_new_carries_unchanged():
    value, levels = {"type": "boolean", "is": True}, {1: "None", 5: "All"}
    state = (
        Simulation(rubric({"id": "a", "value": value, "levels": levels}, "b")).answer("No").state
    )
    assert state.verdict("a").state == "negative"
    assert CaseState.model_validate_json(state.model_dump_json()).digest == state.digest


def dated(**limits):
    return Simulation(rubric({"id": "start", "value": {"type": "date", **limits}}))


@pytest.mark.parametrize(
    ("limits", "day", "state"),
    [
        ({"max": "today + 4 weeks"}, "2030-01-29", "sufficient"),
        ({"max": "today+4w"}, "2030-01-30", "negative"),
        ({"max": "today+4w"}, "2029-12-31", "sufficient"),
        ({"max": "today+4w"}, "2029-12-30", "weak"),
        ({"min": "today", "max": "2030-06-01"}, "2029-12-30", "negative"),
        ({"min": "today - 1y", "max": "today + 1mo"}, "2029-03-01", "sufficient"),
        ({"max": "today"}, "2020-03-01", "sufficient"),
        ({"max": "Today - 18 years"}, "2012-01-01", "sufficient"),
        ({"max": "today - 18y"}, "2012-01-02", "negative"),
    ],
)
def test_a_limit_on_a_date_can_count_from_today(limits, day, state):
    run = dated(**limits).answer(f"start: {day}")
    assert (run.state.values["start"], run.states["start"]) == (day, state)
    assert rederive(run.record).ok


def test_a_start_date_that_has_passed_is_asked_again_and_counts_from_the_day_of_the_answer():
    run = dated(max="today + 4w").answer("start: 3 March 2020")
    assert run.asking == "start" and "That date has passed." in run.case.say
    run.wait(days=5).answer("start: in 4 weeks")
    assert (run.state.values["start"], run.case.outcome) == ("2030-02-03", "complete")
    assert rederive(run.record).ok


@pytest.mark.parametrize(
    ("limits", "said"),
    [
        ({"max": "today + 4m"}, "today - 18 years"),
        ({"max": "today + 1.5y"}, "today - 18 years"),
        ({"max": "today - 9999y"}, "today - 18 years"),
        ({"min": "today + 1d", "max": "today"}, "min is above max"),
    ],
)
def test_a_relative_limit_that_means_nothing_is_refused(limits, said):
    with pytest.raises(ValueError, match=said):
        dated(**limits)
