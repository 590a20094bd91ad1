from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onrecord.policy.requests import Request
from onrecord.policy.verdicts import Citation, Claim, Reply
from onrecord.rubrics import limits
from onrecord.rubrics.schema import Rubric, ValueSpec
from onrecord.values.candidates import candidates
from onrecord.values.reading import parse, with_values
from onrecord.values.writer import Ambiguous, Writer

TUESDAY = datetime(2031, 3, 11, 9, tzinfo=UTC)
SHIFTS = {"options": ["Days", "Nights", "Long days"]}


def read(type, words, locale=None, language="en", **spec):
    try:
        return parse(ValueSpec(type=type, **spec), words, Writer(language, locale, TUESDAY))
    except Ambiguous:
        return "ambiguous"


@pytest.mark.parametrize(
    ("type", "words", "value"),
    [
        ("integer", "about twenty two of us", 22),
        ("integer", "1,500", 1500),
        ("integer", "2.5", None),
        ("integer", "3 or 4", "ambiguous"),
        ("integer", "ward B12", None),
        ("number", "2,5 kg", 2.5),
        ("number", "1,234.5", 1234.5),
        ("number", "1,500", "ambiguous"),
        ("number", "1.2.3", "ambiguous"),
        ("money", "£38,000 a year", {"amount": 38000, "currency": "GBP"}),
        ("money", "38k", {"amount": 38000, "currency": None}),
        ("money", "1.234,50 €", {"amount": 1234.5, "currency": "EUR"}),
        ("money", "fifty CHF", {"amount": 50, "currency": "CHF"}),
        ("duration", "Eight months", "P8M"),
        ("duration", "I have done six years on a ward.", "P6Y"),
        ("duration", "2 yrs and 3 months", "P2Y3M"),
        ("duration", "a year and a half", "P1.5Y"),
        ("duration", "1 hour 30 mins", "PT1H30M"),
        ("duration", "2-3 years", "ambiguous"),
        ("duration", "six years, the last eight months in theatre", "ambiguous"),
        ("duration", "ages", None),
        ("date", "I can start tomorrow", "2031-03-12"),
        ("date", "the third of May", "2031-05-03"),
        ("date", "next Monday at 5pm", "2031-03-17"),
        ("date", "last Friday", "2031-03-07"),
        ("date", "on 2031-05-03.", "2031-05-03"),
        ("date", "25/04/2031", "2031-04-25"),
        ("date", "03/04", "ambiguous"),
        ("date", "Friday", None),
        ("date", "May 2020", None),
        ("date", "last month", None),
        ("date", "3 months ago", "2030-12-11"),
        ("date", "satruday next week", "2031-03-22"),
        ("date", "the day after tommorow", "2031-03-13"),
        ("date", "eight days ago", "2031-03-03"),
        ("date", "coming 5 January", "2032-01-05"),
        ("date", "past tues", "2031-03-04"),
        ("date", "the 2nd of next month", "2031-04-02"),
        ("date", "31 February", None),
        ("money", "3 thousand dollars", {"amount": 3000, "currency": "USD"}),
        ("money", "£1.2m", {"amount": 1200000, "currency": "GBP"}),
        ("time", "in two hours", "11:00"),
        ("time", "tonight at 7", "19:00"),
        ("time", "a 3 night stay", None),
        ("time", "about 5.30 pm", "17:30"),
        ("time", "quarter to nine in the morning", "08:45"),
        ("time", "17:30", "17:30"),
        ("time", "midnight", "00:00"),
        ("time", "5:30", None),
        ("boolean", "Yes, most weeks", True),
        ("boolean", "No problem", None),
        ("email", "It's Ann.Lee@Example.com.", "ann.lee@example.com"),
        ("phone", "call +44 20 7946 0123 please", "+442079460123"),
        ("phone", "020 7946 0123", None),
        ("url", "see example.com/me.", "https://example.com/me"),
        ("url", "ann.lee@example.com", None),
    ],
)
def test_words_give_their_value_or_none_and_never_a_guess(type, words, value):
    assert read(type, words) == value


def test_a_locale_settles_what_could_be_read_in_two_ways():
    assert (read("date", "03/04", "en-GB"), read("date", "03/04", "en-US")) == (
        "2031-04-03",
        "2031-03-04",
    )
    assert (read("number", "1,500", "en-GB"), read("number", "1,500", "de-DE")) == (1500, 1.5)
    assert read("phone", "020 7946 0123", "en-GB") == "+442079460123"


def test_other_languages_numbers_and_days_are_read():
    assert (
        read("duration", "acht Monate", language="de"),
        read("date", "demain", language="fr"),
    ) == ("P8M", "2031-03-12")


def test_money_takes_the_rubrics_currency_and_is_not_compared_across_two():
    assert read("money", "$50", currency="CAD") == {"amount": 50, "currency": "CAD"}
    assert read("money", "50 euros", currency="GBP") == "ambiguous"


def test_options_are_found_by_name_unless_they_are_denied():
    assert read("choice", "long days suit me", **SHIFTS) == "Long days"
    assert read("choices", "nights or days", **SHIFTS) == ["Days", "Nights"]
    assert read("choice", "I can't do nights", **SHIFTS) is None


@pytest.mark.parametrize(
    ("type", "found"),
    [
        ("date", ["third of May"]),
        ("time", ["twenty two", "4.30 p.m"]),
        ("money", ["twenty two", "£40 to 50"]),
        ("integer", ["twenty two", "40 to 50", "two"]),
        ("duration", ["two days"]),
    ],
)
def test_candidates_are_the_writers_own_words_and_leave_other_types_alone(type, found):
    text = "For twenty two on the third of May at 4.30 p.m., £40 to 50 each, two days"
    assert [text[e.start : e.end] for e in candidates(ValueSpec(type=type), text, "en")] == found


def test_a_pattern_picks_the_value_out_of_the_words():
    assert read("text", "It is order A-1042.", pattern=r"A-\d{4}") == "A-1042"


@settings(max_examples=150)
@given(
    st.sampled_from(limits.ORDERED),
    st.lists(st.sampled_from([*"0159,./:- £k", "31", "000", "pm", " years", "half a", "May"])),
)
def test_whatever_is_read_can_be_held_against_a_limit(type, pieces):
    if (value := read(type, "".join(pieces))) not in (None, "ambiguous"):
        assert limits.magnitude(type, value).is_finite()


def claimed(type, question, quote, words, normal=None, language=None):
    criterion = {"id": "it", "text": "They say.", "question": question, "value": {"type": type}}
    rubric = Rubric.model_validate({"name": "r", "locale": "en-GB", "criteria": [criterion]})
    cited = (Citation(evidence="e1", text=quote),)
    claim = Claim(criterion="it", state="sufficient", citations=cited, words=words, normal=normal)
    request = Request.model_construct(criteria=rubric.criteria, language=language)
    reply = with_values(request, Reply.model_construct(claims=(claim,)), rubric, {"e1": TUESDAY})
    return (reading := reply.claims[0].reading) and reading.value


@pytest.mark.parametrize(
    ("question", "quote", "words", "is_read"),
    [
        ("What yearly pay?", "13.50 an hour", "13.50", False),
        ("What yearly pay?", "£14ph", "£14", False),
        ("What pay, per year?", "2.800 im Monat", "2.800 im Monat", False),
        ("What salary?", "£120 gross/day", "£120", False),
        ("What is your hourly rate?", "28k a year", "28k", False),
        ("What yearly pay?", "28k a year, or 14 an hour", "28k", True),
        ("What yearly pay?", "28k for four days a week", "28k", True),
        ("What salary?", "2800 a month", "2800", True),
        ("What were you charged?", "£9.99 a month", "£9.99", True),
    ],
)
def test_an_amount_for_another_period_than_was_asked_is_not_read(question, quote, words, is_read):
    assert bool(claimed("money", question, quote, words, normal="1 GBP")) is is_read


@pytest.mark.parametrize(
    ("words", "normal", "language", "day"),
    [
        ("4/1", "next 4/1", None, "2032-01-04"),
        ("4/1", "2032-01-04", None, "2032-01-04"),
        ("4/1", "2032-04-01", None, "2031-01-04"),
        ("20/12", None, None, None),
        ("20 December", None, None, None),
        ("20 December", "2031-12-20", None, "2031-12-20"),
        ("coming 20 December", None, None, "2031-12-20"),
        ("20 December 2031", None, None, "2031-12-20"),
        ("4/6", "last 4/6", None, "2030-06-04"),
        ("4/1/2031", "next 4/1/2031", None, "2031-01-04"),
        ("1. März", "next 1. März", "de", "2032-03-01"),
        ("1. März 2031", "next 1. März 2031", "de", "2031-03-01"),
    ],
)
def test_the_assessor_says_which_way_any_day_without_a_year_lies(words, normal, language, day):
    assert claimed("date", "When?", words, words, normal, language) == day


def test_a_number_from_abroad_is_not_given_the_rubrics_country_code():
    assert read("phone", "0171 2345678", "en-GB", "de") == "ambiguous"
    assert read("phone", "+49 171 2345678", "en-GB", "de") == "+491712345678"
    assert read("phone", "020 7946 0123", "en-GB", "de") == "+442079460123"
