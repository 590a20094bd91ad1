"""Typed values with the real models, through a whole case. Everything here is fictional."""

from datetime import UTC, datetime

import pytest

from onrecord.cases.in_memory import submit
from onrecord.evals.assessment import start
from onrecord.policy.views import view
from onrecord.rubrics.schema import Rubric

WEDNESDAY = datetime(2031, 3, 12, 9, tzinfo=UTC)
SHIFT = {"type": "choice", "options": ["Days", "Nights"]}


def criterion(id, text, question, value):
    value = {"type": value} if isinstance(value, str) else value
    return {"id": id, "text": text, "question": question, "value": value}


async def values(local, criteria, *replies, opening=None):
    case = start(Rubric(name="kennels", criteria=criteria), local, now=WEDNESDAY)
    await (case.send(submit(opening, "document")) if opening else case.run())
    for reply in replies:
        await case.send(submit(reply))
    return view(case.state).values


@pytest.mark.parametrize(
    ("text", "question", "type", "reply", "value"),
    [
        ("Number of dogs", "How many dogs?", "integer", "6", 6),
        ("Time as a groomer", "How long have you groomed dogs?", "duration", "eight months", "P8M"),
        ("Time as a groomer", "How many years have you done it?", "duration", "6", "P6Y"),
        ("Onset", "When did the cough start?", "date", "tues i think", "2031-03-11"),
        ("Arrival day", "When will you bring him?", "date", "tues i think", "2031-03-18"),
        ("Arrival day", "When will you bring him?", "date", "5 January", "2032-01-05"),
        ("Arrival day", "When will you bring him?", "date", "tomorrow", "2031-03-13"),
        ("Pay", "What pay do you want?", "money", "about 38k", {"amount": 38000, "currency": None}),
        ("Says whether he bites", "Does he bite?", "boolean", "nope", False),
        ("Says whether he bites", "Does he bite?", "boolean", "he has never bitten anyone", False),
        ("The dog is chipped.", "Is he chipped?", "boolean", "had it done as a pup", True),
        ("Owner's name", "What is your name?", "text", "My name is Ines Farrow", "Ines Farrow"),
        (
            "Shift",
            "Which shift do you want?",
            SHIFT,
            "not days, I prefer working at night",
            "Nights",
        ),
        ("Number of dogs", "How many dogs?", "integer", "3 or 4", None),
        ("Number of dogs", "How many dogs?", "integer", "can I tell you in 2 days?", None),
    ],
)
async def test_a_reply_gives_its_value(local, text, question, type, reply, value):
    assert (await values(local, [criterion("it", text, question, type)], reply)).get("it") == value


STAY = [
    criterion("dogs", "The owner says how many dogs are coming.", "How many dogs?", "integer"),
    criterion("nights", "The owner says how many nights.", "For how many nights?", "integer"),
    criterion("budget", "The owner names a budget.", "What is your budget?", "money"),
]


async def test_each_criterion_gets_its_own_number_and_none_is_invented(local):
    found = await values(local, STAY, opening="Could you take 2 dogs for 12 nights?")
    assert found == {"dogs": 2, "nights": 12}


async def test_a_bare_number_answers_only_its_question_and_a_correction_replaces_it(local):
    assert await values(local, STAY, "3") == {"dogs": 3}
    assert await values(local, STAY, "3", "Sorry, I meant 4 dogs, not 3") == {"dogs": 4}
