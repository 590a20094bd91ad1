"""What each shipped rubric makes the policy do, given correct verdicts."""

import re
from datetime import UTC, datetime
from importlib.resources import files

import pytest

from onrecord.policy.events import Terms
from onrecord.policy.state import CaseState
from onrecord.policy.tools import ToolInfo
from onrecord.policy.v1 import arguments, menu, scoring
from onrecord.policy.verdicts import Verdict
from onrecord.rubrics.loading import load_rubric, shipped_names

NAMES = [
    "answer-quality",
    "candidate-screening",
    "career-profile",
    "compliance",
    "incident",
    "requirements",
    "research",
    "support-escalation",
]
RUBRICS = {name: load_rubric(name) for name in NAMES}
NOW = datetime(2030, 1, 1, tzinfo=UTC)


def case(name, variant=None, **states):
    rubric = RUBRICS[name]
    assert set(states) <= {each.id for each in rubric.criteria_for(variant)}
    tool = ToolInfo(fingerprint="f", irreversible=False)
    return CaseState(
        terms=Terms(case="c", rubric=rubric, model="local"),
        opened_at=NOW,
        at=NOW,
        deadline=NOW + rubric.budget.time,
        variant=variant,
        verdicts={id: Verdict(state=state) for id, state in states.items()},
        tools={call.tool: tool for call in rubric.tool_calls},
    )


def next_action(state):
    option = menu.urgent(state) or menu.build(state)[0]
    return option.tool or option.action, option.criterion


def on_the_menu(state):
    return [option.criterion for option in menu.build(state)]


def test_these_are_the_shipped_rubrics():
    assert shipped_names() == NAMES == [rubric.name for rubric in RUBRICS.values()]


@pytest.mark.parametrize("name", sorted(set(NAMES) - {"answer-quality"}))
def test_whatever_may_be_asked_has_one_question_of_its_own(name):
    for variant in [each.id for each in RUBRICS[name].variants] or [None]:
        state = case(name, variant)
        for option in menu.build(state):
            if option.action == "ask":
                assert state.criterion(option.criterion).question.count("?") == 1


@pytest.mark.parametrize("name", ["compliance", "incident", "requirements", "research"])
def test_the_header_names_every_tool_and_context_field(name):
    text = (files("onrecord.rubrics") / "shipped" / f"{name}.yaml").read_text(encoding="utf-8")
    header = text.partition("\nname:")[0]
    assert RUBRICS[name].tool_calls
    for call in RUBRICS[name].tool_calls:
        assert call.tool in header
        assert all(f"`{field}`" in header for field in arguments.fields(call.arguments))


def test_an_experienced_person_is_asked_first_about_ownership_and_outcome():
    assert on_the_menu(case("career-profile", "experienced"))[:2] == ["ownership", "outcome"]


def test_an_outcome_that_was_never_measured_leaves_no_gap():
    state = case("career-profile", "experienced", outcome="unavailable")
    assert "outcome" not in on_the_menu(state)
    assert "outcome" not in scoring.gaps(state.criteria, state.verdicts)


def test_a_graduate_is_not_asked_for_work_history():
    for criterion in RUBRICS["career-profile"].criteria_for("graduate"):
        assert not re.search(r"\b(job|employer|company|at work|your work)\b", criterion.question)


@pytest.mark.parametrize("signal", ["outage", "data_loss", "security", "wants_person"])
def test_a_support_signal_is_never_asked_about_and_escalates_at_once(signal):
    for unmet in ("not_observed", "weak", "negative", "unassessed"):
        state = case("support-escalation", **{signal: unmet})
        assert signal not in on_the_menu(state)
        assert next_action(state) == ("ask", "problem")
    assert next_action(case("support-escalation", **{signal: "sufficient"})) == ("escalate", signal)


def test_a_ticket_reaches_a_person_however_it_ends():
    rubric = RUBRICS["support-escalation"]
    assert rubric.handoff
    assert rubric.fallback.assessment == rubric.fallback.gaps == "escalate"


@pytest.mark.parametrize(
    ("text", "matches"),
    [
        ("We are on v4.11.2", True),
        ("Version: 10.2", True),
        ("Charged 12.50 on Nov 3.2026", False),
        ("The server is 10.0.0.1", False),
    ],
)
def test_only_a_number_called_a_version_counts_as_one(text, matches):
    pattern = case("support-escalation").criterion("version").check.pattern
    assert bool(re.search(pattern, text)) is matches


def test_screening_passes_at_the_bar_rejects_below_it_and_holds_on_silence():
    rubric = RUBRICS["candidate-screening"]

    def screen(state, below):
        verdicts = {
            each.id: Verdict(state=state, score=each.sufficient_at - below)
            for each in rubric.criteria
        }
        return scoring.screen(rubric.decision, rubric.criteria, verdicts)

    assert screen("sufficient", below=0) == "pass"
    assert screen("weak", below=1) == "reject"
    assert scoring.screen(rubric.decision, rubric.criteria, {}) == "hold"


def test_every_criterion_of_answer_quality_has_levels():
    assert all(each.levels for each in RUBRICS["answer-quality"].criteria)


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        ("not_observed", ("deploy_log", "bad_release")),
        ("negative", ("database_log", "database")),
        ("sufficient", ("rollback", "bad_release")),
    ],
)
def test_an_incident_fetches_a_missing_log_and_moves_on_from_a_cause_ruled_out(found, expected):
    assert next_action(case("incident", impact="sufficient", bad_release=found)) == expected


def test_an_uninspected_control_is_inspected_and_an_absent_one_becomes_a_finding():
    assert next_action(case("compliance")) == ("inspect_control", "key_rotation")
    absent = case("compliance", key_rotation="negative")
    assert next_action(absent) == ("open_finding", "key_rotation")


def test_research_searches_for_what_is_missing_and_escalates_a_refuted_claim():
    supported = case("research", support="sufficient")
    assert next_action(supported) == ("search_sources", "primary_source")
    assert next_action(case("research", support="negative")) == ("escalate", "support")


def test_requirements_looks_up_the_deployment_before_asking_about_it():
    state = case("requirements", goal="sufficient", acceptance="sufficient", users="sufficient")
    assert next_action(state) == ("service_catalog", "deployment")
