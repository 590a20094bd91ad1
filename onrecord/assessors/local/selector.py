"""Picks from a menu by what each choice is likely to add."""

from onrecord.assessors.local.models import Models
from onrecord.policy.requests import Ballot, Choice, Pick
from onrecord.policy.verdicts import Usage


def select(models: Models, ballot: Ballot) -> Pick:
    """Takes the choice of most worth. Confidence is its share against the runner-up."""
    usage = Usage(calls=1)
    allowed = [
        each
        for each in ballot.choices
        if {"ask": ballot.questions_left, "tool": ballot.tool_calls_left}.get(each.action, 1) > 0
    ]
    if not allowed:
        return Pick(usage=usage)
    if urgent := next((each for each in allowed if each.action == "escalate"), None):
        return Pick(option=urgent.id, confidence=1.0, usage=usage)

    # A criterion's first choice is the rubric's own preference for it, so only those compete.
    firsts: dict[str, Choice] = {}
    for choice in allowed:
        firsts.setdefault(choice.criterion, choice)
    choices = [each for each in firsts.values() if each.action != "stop"] or allowed[:1]
    choices = [each for each in choices if each.required] or choices
    stakes = [each.weight / (1 + each.times_asked) for each in choices]
    # One reply often settles a criterion's near neighbours too.
    vectors = models.embed([each.text for each in choices])
    overlap = ((vectors @ vectors.T - 0.5) * 2).clip(0, 1) ** 2
    worths = [float(each) for each in overlap @ stakes]
    best = worths.index(max(worths))
    rival = max(worths[:best] + worths[best + 1 :], default=0.0)
    confidence = round(worths[best] / (worths[best] + rival), 3)
    return Pick(option=choices[best].id, confidence=confidence, usage=usage)
