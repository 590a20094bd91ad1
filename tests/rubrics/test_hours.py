import json

import pytest

from onrecord.errors import RubricError
from onrecord.rubrics.loading import dump_rubric, parse_rubric
from onrecord.rubrics.warnings import warnings_for
from onrecord.rubrics.week import shifts

HOURS = {
    "zone": "Europe/Oslo",
    "open": "Mon-Fri 09:00-12:00, 13:00-17:30",
    "holidays": ["NO", "2031-12-24"],
}
CRITERIA = "criteria: [{id: a, text: The invoice is named., question: Which invoice}]"


def with_hours(hours):
    return parse_rubric(f"name: r\nhours: {hours}\n{CRITERIA}")


def test_hours_are_the_same_in_every_format():
    yaml = with_hours(
        f"\n  zone: Europe/Oslo\n  open: {HOURS['open']}\n  holidays: [NO, 2031-12-24]"
    )
    criteria = [{"id": "a", "text": "The invoice is named.", "question": "Which invoice"}]
    sheet = (
        f"Hours;37.5\nhours.zone;Europe/Oslo\nHours open;{HOURS['open']}\n"
        "hours.holidays;NO, 2031-12-24\n\nid;text;question\na;The invoice is named.;Which invoice\n"
    )
    assert yaml.hours.model_dump(mode="json") == HOURS
    assert parse_rubric(json.dumps({"name": "r", "hours": HOURS, "criteria": criteria})) == yaml
    assert parse_rubric(sheet, "r.csv") == parse_rubric(dump_rubric(yaml)) == yaml


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("monday to friday: 9am – 5:30pm", "Mon-Fri 09:00-17:30"),
        ("Weekdays 9-17", "Mon-Fri 09:00-17:00"),
        ("Mon, Tues, Wed 9.00-17.00", "Mon-Wed 09:00-17:00"),
        ("Sat-Mon 12am-12pm", "Sat 00:00-12:00; Sun 00:00-12:00; Mon 00:00-12:00"),
        ("Fri 18:00-00:00", "Fri 18:00-24:00"),
        ("24/7", "Mon-Sun 00:00-24:00"),
    ],
)
def test_hours_are_read_as_people_type_them(typed, clean):
    assert shifts(typed) == shifts(clean)


@pytest.mark.parametrize(
    ("hours", "remedy"),
    [
        ("{open: Mon-Fri}", 'has no "zone"'),
        ("{timezone: UTC}", 'did you mean "zone"'),
        ("{zone: Europe/Londn}", 'did you mean "Europe/London"'),
        ("{zone: EST}", "name a zone by its city"),
        ("{zone: ../../etc/passwd}", "name a zone by its city"),
        ("{zone: UTC, open: Mon-Fri 9-5}", "could be read in two ways"),
        ("{zone: UTC, open: Mon-Fri 1-5pm}", "could be read in two ways"),
        ("{zone: UTC, open: Mon 09:00-25:00}", "no such time"),
        ("{zone: UTC, open: Mon 09:00-09:00}", "00:00-24:00"),
        ("{zone: UTC, open: Lundi 09:00-17:00}", "is not a day"),
        ("{zone: UTC, open: 09:00-17:00}", "write days and times"),
        ("{zone: UTC, open: 'Mon 09:00-17:00, Sat'}", "times for Saturday"),
        ("{zone: UTC, holidays: Britain}", "a country's code"),
        ("{zone: UTC, holidays: [DE, GB-XX]}", "ENG, NIR, SCT, WLS"),
        ("{zone: UTC, holidays: 24/12/2031}", "year, month and day"),
    ],
)
def test_unusable_hours_are_refused_at_their_line(hours, remedy):
    with pytest.raises(RubricError, match=r"^rubric\.yaml:2: ") as refusal:
        with_hours(hours)
    assert remedy in str(refusal.value)


def test_a_budget_in_days_is_warned_of():
    assert "336 working hours, or about 59 days" in str(warnings_for(with_hours("{zone: UTC}")))
    assert "working" not in str(warnings_for(with_hours("{zone: UTC}\nbudget: {time: 40h}")))
