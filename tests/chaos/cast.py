"""Who takes part: each respondent's rubric and model. All of it is fictional."""

import re
from itertools import count

from onrecord.rubrics.schema import Rubric

KINDS = ("plain", "few calls", "refund", "isolated", "few tokens", "refund", "selected", "plain")
MODELS = ("openai:scripted", "anthropic:scripted", "openai:scripted")
LONG_EVERY = 100
LONG_ASIDES = 45
"""Enough for a case to continue as new."""
CRITERIA = ("order", "item", "reason")
MORE_CRITERIA = ("colour", "size", "price", "shop", "card")
FIRST_MAILER = 40_000
FIRST_EXTRA = 50_000
"""Numbers from here on are for cases that staff act on or remove. Their provider does not fail."""


def kind_of(number):
    return "long" if number % LONG_EVERY == 0 else KINDS[number % len(KINDS)]


def model_of(number):
    return MODELS[number % len(MODELS)]


def numbers_for(model):
    return (number for number in count() if model_of(number) == model)


def asides_of(number, usual):
    """How many notes and corrections the respondent sends, each as a turn of its own."""
    kind = kind_of(number)
    return LONG_ASIDES if kind == "long" else usual * (kind in ("plain", "refund", "selected"))


def rubric_for(number):
    criteria, kind, fields = CRITERIA, kind_of(number), {}
    budget, refunds = {"replies": 200}, False
    match kind:
        case "plain":
            criteria, budget = CRITERIA + MORE_CRITERIA, budget | {"questions": 16}
        case "few calls":
            budget = {"model_calls": 4 + number % 3}
        case "few tokens":
            budget = {"tokens": 12_000 + 1000 * (number % 3)}
        case "isolated":
            fields, budget = {"assessment": "isolated"}, {"model_calls": 14, "questions": 3}
        case "selected":
            fields = {"selection": {"by": "model"}, "reminders": {"every": "15s", "most": 2}}
        case "refund":
            budget, refunds = budget | {"tool_calls": 1}, True
    return rubric(number, kind.replace(" ", "-"), criteria, refunds, budget=budget, **fields)


def rubric(number, name, ids, refunds=False, **fields):
    """Its criteria name the respondent, which is how the provider knows whose call it has."""
    criteria = [{"id": id, "text": f"The {id} of respondent {number} is given."} for id in ids]
    if refunds:
        criteria[ids.index("item")]["actions"] = {"sufficient": [{"tool": "refund"}]}
    return Rubric.model_validate({"name": name, "criteria": criteria, **fields})


def mail_rubric():
    """One channel starts it for everyone, so it can name nobody."""
    criteria = [{"id": id, "text": f"The {id} is given."} for id in CRITERIA + MORE_CRITERIA]
    budget = {"questions": 24, "replies": 200}
    return Rubric.model_validate({"name": "by-mail", "criteria": criteria, "budget": budget})


def address_of(number):
    return f"robin.{number}@example.org"


def respondent_in(text):
    return int(re.search(r"respondent (\d+)", text)[1])
