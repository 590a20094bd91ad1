"""Who takes part: each respondent's rubric and model. All of it is fictional."""

from onrecord.rubrics.schema import Rubric

KINDS = ("plain", "few calls", "refund", "isolated", "few tokens", "refund", "selected", "plain")
MODELS = ("openai:scripted", "anthropic:scripted", "openai:scripted")
LONG_EVERY = 100
LONG_NOTES = 45
"""Enough for a case to continue as new."""
CRITERIA = ("order", "item", "reason")


def kind_of(number):
    return "long" if number % LONG_EVERY == 0 else KINDS[number % len(KINDS)]


def rubric_for(number):
    """Its criteria name the respondent, which is how the provider knows whose call it has."""
    criteria = [{"id": id, "text": f"The {id} of respondent {number} is given."} for id in CRITERIA]
    kind, fields = kind_of(number), {}
    match kind:
        case "few calls":
            fields = {"budget": {"model_calls": 4 + number % 3}}
        case "few tokens":
            fields = {"budget": {"tokens": 9000 + 1000 * (number % 3)}}
        case "isolated":
            fields = {"assessment": "isolated", "budget": {"model_calls": 14, "questions": 3}}
        case "selected":
            fields = {"selection": {"by": "model"}, "reminders": {"every": "15s", "most": 2}}
        case "refund":
            criteria[1]["actions"] = {"sufficient": [{"tool": "refund"}]}
            fields = {"budget": {"tool_calls": 1}}
    return Rubric.model_validate({"name": kind.replace(" ", "-"), "criteria": criteria, **fields})
