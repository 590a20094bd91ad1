import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from onrecord.assessors.times import named_time
from onrecord.cases import in_memory, scheduling
from onrecord.cases.own_words import own_words
from onrecord.client import terms as checking
from onrecord.errors import InputError, RubricError
from onrecord.gate.changes import Harness
from onrecord.gate.models import Models
from onrecord.gate.replay import replay
from onrecord.gate.scenarios import scenario_of
from onrecord.lookback.replay import rederive
from onrecord.policy.events import Observed, Opened, Reminded, Terms
from onrecord.policy.messages import Extend, HandBack, TakeOver
from onrecord.policy.versions import LATEST
from onrecord.rubrics import places
from onrecord.rubrics.loading import load_rubric
from onrecord.rubrics.schema import Approval, Rubric
from tests.support.cases import ScriptedAssessor
from tests.support.simulation import Simulation, Simulation1

LONDON = {"zone": "Europe/London", "open": "Mon-Fri 09:00-17:30", "holidays": ["GB-ENG"]}
FRIDAY = "2030-07-05 16:00"


def rubric(hours=LONDON, time="17h", every="4h"):
    return Rubric(
        name="billing",
        hours=hours,
        budget={"time": time},
        reminders={"every": every, "most": 2},
        criteria=[{"id": "invoice", "text": "The invoice is named.", "question": "Which invoice?"}],
    )


def at(local, zone="Europe/London"):
    return datetime.fromisoformat(local).replace(tzinfo=ZoneInfo(zone)).astimezone(UTC)


def begun(rubric, now):
    terms = scheduling.with_calendar(Terms(case="c", rubric=rubric, model="local", policy=2), now)
    return LATEST.begin(Opened(at=now, terms=terms))


@pytest.fixture
def start(monkeypatch):
    def start(rubric, now, kind=Simulation):
        monkeypatch.setitem(in_memory.InMemoryCase.__init__.__kwdefaults__, "now", now)
        return kind(rubric)

    return start


def reminders(run):
    return [each.at for each in run.events if isinstance(each, Reminded)]


def test_a_ticket_from_friday_afternoon_waits_out_the_weekend(start):
    run = start(rubric(), at(FRIDAY)).wait(days=30)
    assert reminders(run) == [at("2030-07-08 09:00"), at("2030-07-08 13:00")]
    assert (run.case.reason, run.state.at) == ("deadline", at("2030-07-09 16:00"))


def test_an_approval_that_is_asked_for_on_friday_can_be_given_on_monday(start):
    approval = Approval(questions=True, expires="4h")
    held = rubric().model_copy(update={"approval": approval})
    run = start(held, at(FRIDAY)).wait(days=2, hours=19)
    request = run.case.approval
    assert (request.requested_at, request.expires_at) == (at(FRIDAY), at("2030-07-08 11:30"))
    assert run.review().asking == "invoice"
    assert rederive(run.record).ok

    run = start(held, at(FRIDAY)).wait(days=3)
    lapse = next(each for each in run.events if isinstance(each, Observed))
    assert (lapse.result, lapse.at) == ("expired", request.expires_at)
    assert start(held, at(FRIDAY), Simulation1).case.approval.expires_at == at("2030-07-05 20:00")


@pytest.mark.parametrize(
    ("hours", "time", "opened", "deadline"),
    [
        (LONDON, "90m", FRIDAY, "2030-07-05 17:30"),
        (LONDON, "1h", "2030-07-06 12:00", "2030-07-08 10:00"),
        (LONDON, "2h", "2030-04-18 16:30", "2030-04-23 10:00"),  # Easter.
        (LONDON | {"holidays": ["2030-07-08"]}, "2h", FRIDAY, "2030-07-09 09:30"),
        (LONDON, "2h", "2030-03-29 16:30", "2030-04-01 10:00"),  # The clocks go forward.
        (LONDON | {"open": "Sat 22:00-06:00"}, "7h", "2030-03-30 12:00", "2030-03-31 06:00"),
        (LONDON | {"open": "Sat 22:00-06:00"}, "9h", "2030-10-26 12:00", "2030-10-27 06:00"),
        (LONDON | {"open": "Sun 01:30-03:00"}, "1h", "2030-03-30 12:00", "2030-03-31 03:00"),
        (LONDON | {"open": "Fri 22:00-06:00"}, "1h", "2030-07-06 02:00", "2030-07-06 03:00"),
        # The shift that starts on Christmas Eve is worked to its end.
        (LONDON | {"open": "daily 22:00-06:00"}, "9h", "2030-12-24 12:00", "2030-12-27 23:00"),
        (LONDON | {"open": "Fri 16:00-18:00, 17:00-19:00"}, "3h", FRIDAY, "2030-07-05 19:00"),
    ],
)
def test_the_budget_counts_working_time(hours, time, opened, deadline):
    assert begun(rubric(hours, time), at(opened)).deadline == at(deadline)


@pytest.mark.parametrize(
    "zone", ["Australia/Lord_Howe", "America/Santiago", "Africa/Casablanca", "Asia/Kathmandu"]
)
def test_deadlines_agree_with_counting_quarter_hours_by_the_zone_s_own_clocks(zone):
    chance, step = random.Random(zone), timedelta(minutes=15)
    hours = {"zone": zone, "open": "Thu-Sun 21:00-04:00"}
    calendar = begun(rubric(hours), at(FRIDAY)).terms.calendar
    for change in calendar.offsets[:5]:
        now = opened = change.since - step * chance.randrange(200)
        left = quarters = chance.randrange(1, 120)
        while left:
            shifted = now.astimezone(ZoneInfo(zone)).replace(tzinfo=None) - timedelta(hours=21)
            left -= shifted.weekday() >= 3 and shifted.hour < 7
            now += step
        assert begun(rubric(hours, f"{quarters * 15}m"), opened).deadline == now


def test_a_worker_that_comes_back_at_night_sends_no_reminder(start):
    run = start(rubric(time="40h"), at("2030-07-08 09:00"))
    run.driver.now = at("2030-07-09 02:00")
    assert reminders(run.wait(hours=8)) == [at("2030-07-09 09:00")]


def test_tomorrow_said_on_friday_is_reminded_of_on_monday_and_the_deadline_is_local(start):
    run = start(rubric(every="10m"), at(FRIDAY)).answer("!defers: I'll answer tomorrow")
    assert "until 9 July 2030 at 16:00 (Europe/London)." in run.case.say
    assert reminders(run.wait(days=3))[0] == at("2030-07-08 09:00")
    told = own_words("de").minute(run.case.deadline, run.state.terms.calendar)
    assert told == "9. Juli 2030, 16:00 (Europe/London)"


def test_a_named_time_is_read_in_the_rubric_s_zone():
    zone = "America/Los_Angeles"
    now = at("2030-07-08 18:00", zone)  # It is already Tuesday in UTC.
    calendar = begun(rubric({"zone": zone}), now).terms.calendar
    assert named_time("tomorrow at 3pm", now, "en", calendar) == at("2030-07-09 15:00", zone)


def test_someone_who_writes_at_night_is_answered_at_once(start):
    run = start(rubric(), at(FRIDAY)).wait(hours=35).answer("!asks_why: Why?")
    assert run.case.say and run.state.at == at("2030-07-07 03:00")


def test_a_hand_back_is_not_followed_at_once_by_a_reminder(start):
    run = start(rubric(), at(FRIDAY)).send(TakeOver(by="Robin")).wait(days=3)
    assert reminders(run.send(HandBack(by="Robin")).wait(hours=18)) == [at("2030-07-09 09:00")]
    assert run.case.deadline == at("2030-07-09 16:00")


@pytest.mark.parametrize(
    ("by", "deadline"),
    [("1d", "2030-07-08 17:30"), ("3d", "2030-07-08 17:30"), ("90h", "2030-07-09 11:30")],
)
def test_an_extension_never_ends_outside_the_hours(start, by, deadline):
    run = start(rubric(time="90m"), at(FRIDAY)).send(Extend(duration=by, by="Robin"))
    assert run.case.deadline == at(deadline)


def test_a_case_replays_where_its_zone_and_holidays_are_unknown(start, monkeypatch):
    run = start(rubric(), at("2030-04-18 16:30")).wait(days=30)
    sealed = [each.model_dump_json() for each in run.events]
    monkeypatch.delattr(places, "zone")
    monkeypatch.delattr(places, "days_off")
    sealed[0] = sealed[0].replace("Europe/London", "Atlantis/Capital").replace("GB-ENG", "XX")
    opened, *rest = (
        type(event).model_validate_json(text)
        for event, text in zip(run.events, sealed, strict=True)
    )
    state = LATEST.begin(opened)
    for event in rest:
        assert LATEST.decide(state, event.at).type == event.type
        state = LATEST.apply(state, event)
    assert state.deadline == run.state.deadline == at("2030-04-24 16:30")


async def test_the_gate_replays_under_the_candidate_s_hours(start):
    record = start(rubric(), at(FRIDAY)).wait(days=3).answer("invoice: number 7").record
    models = Models(lambda model: ScriptedAssessor(), "local", max_calls=10)

    async def under(candidate):
        return (await replay(scenario_of(record), Harness(rubric=candidate), models)).record

    assert (await under(rubric())).state.closure.outcome == "complete"
    assert (await under(rubric(hours=None))).state.closure.reason == "deadline"
    assert (await under(rubric(LONDON | {"open": "daily"}))).state.closure.reason == "deadline"


def test_policy_1_knows_no_hours(start):
    assert start(rubric(), at(FRIDAY), Simulation1).case.deadline == at("2030-07-06 09:00")


def test_a_case_that_could_not_run_is_refused_before_it_starts():
    rare = rubric({"zone": "UTC", "open": "Mon 09:00-09:01"}, "14d")
    with pytest.raises(InputError, match="ten years; with hours"):
        checking.checked(checking.new_terms("c", rare, "local"))
    with pytest.raises(RubricError, match='did you mean "Europe/London"'):
        checking.checked(checking.new_terms("c", rubric({"zone": "London"}), "local"))


def test_the_shipped_support_rubric_never_runs_out_on_anyone_s_weekend():
    support = load_rubric("support-escalation")
    for hour in range(0, 7 * 24, 3):
        deadline = begun(support, at(FRIDAY) + timedelta(hours=hour)).deadline
        for zone in ("Pacific/Honolulu", "Europe/London", "Pacific/Auckland"):
            assert deadline.astimezone(ZoneInfo(zone)).weekday() < 5
