"""Turns a pattern into a change and its wording.

The catalog keeps the result, and must hold no evidence. So a model that words one is given the
criterion and counts, and never the work, a quote or a person's note.
"""

from typing import assert_never

from pydantic import JsonValue, ValidationError

from onrecord.assessors.writing import Writer
from onrecord.cases.wording import count
from onrecord.frozen import Frozen
from onrecord.judging.changes import Change, Guide, Instruct, MoveBar, Retire, Reword, named
from onrecord.judging.feedback import COMPLAINTS
from onrecord.judging.patterns import Pattern
from onrecord.judging.prompting import LEVELS, STRING, Level, UnusableWording, ask, closed
from onrecord.policy.amendments import Complaint
from onrecord.rubrics.schema import Criterion, Rubric

_GUIDANCE: dict[Complaint, str] = {
    "too_harsh": "give credit for what meets it in substance, whatever the wording or form",
    "too_lenient": "give credit only where every part of it is met in so many words",
    "missed_evidence": "read all of the evidence first, since what meets it can be anywhere",
    "misread_evidence": "read each quote in its context: who says it, and with what conditions",
    "wrong_criterion": "judge only what it states, and nothing that other criteria cover",
    "other": "judge only what it states, and nothing that other criteria cover",
}


class _Instruction(Frozen):
    instruction: str


class _Rewording(Frozen):
    text: str
    levels: tuple[Level, ...]


def finding(pattern: Pattern, criterion: Criterion) -> str:
    """What was seen, and what that points at. It is kept, so it must stay true as people rate."""
    name, among, shown = named(criterion), pattern.among, len(pattern.cases)
    runs = f"{shown} of {among.runs} runs" if among.runs > 1 else "the latest run"
    match pattern.kind:
        case "low":
            whose = f" of {pattern.stream}" if pattern.stream else ""
            return f"{name} was under the bar in {runs}{whose}. {_ratings(pattern)}"
        case "overruled":
            why = COMPLAINTS[_complaint(pattern)]
            return f"People overruled {name} in {runs} ({why}). That points at the rubric."
        case "constant":
            return (
                f"{name} scored {among.mean:.0%} in all {shown} runs. "
                "It does not tell better work from worse."
            )
        case "rarely_observed":
            return f"{name} was not observed in {runs}. It tells you little about this work."
        case _:
            assert_never(pattern.kind)


def _ratings(pattern: Pattern) -> str:
    said = [f"{count(pattern.confirmed, 'low score')} fair"] if pattern.confirmed else []
    said += [f"{count(pattern.disputed, 'score')} unfair"] if pattern.disputed else []
    if not said:
        return "That points at the work, if the judge is right: rate some of those scores first."
    rated = f"When this was found, people had marked {' and '.join(said)}."
    if pattern.disputed:
        return f"{rated} It points at the work, but read the objections first."
    return f"{rated} That points at the work."


def by_template(pattern: Pattern, criterion: Criterion, rubric: Rubric) -> Change:
    name = f'"{criterion.id}"'
    match pattern.kind:
        case "low":
            text = f"Before you finish, check that this holds. {_sentence(criterion.text)}"
            if criterion.levels:
                text += f" Better still: {_sentence(criterion.levels[max(criterion.levels)])}"
            return Instruct(text=text[:10_000])
        case "overruled":
            complaint = _complaint(pattern)
            if (bar := _moved_bar(criterion, complaint)) is not None:
                return MoveBar(bar=bar)
            if complaint == "wrong_criterion" and _can_retire(criterion, rubric):
                return Retire()
            return Guide(text=f"For {name}, {_GUIDANCE[complaint]}.")
        case "constant" | "rarely_observed" if _can_retire(criterion, rubric):
            return Retire()
        case "constant":
            return Guide(text=f"For {name}, use the whole scale, and let small differences count.")
        case "rarely_observed":
            return Guide(text=f"For {name}, {_GUIDANCE['missed_evidence']}.")
        case _:
            assert_never(pattern.kind)


async def by_model(
    writer: Writer, pattern: Pattern, criterion: Criterion, rubric: Rubric
) -> Change:
    """Raises `UnusableWording`."""
    if pattern.kind == "rarely_observed" or (pattern.kind != "low" and criterion.check):
        return by_template(pattern, criterion, rubric)  # No wording would mend these.
    facts: JsonValue = {
        "rubric": rubric.description,
        "criterion": criterion.model_dump(mode="json", include={"id", "text", "levels"}),
        "bar": criterion.sufficient_at if criterion.levels else None,
        "fault": pattern.kind,
        "scores": pattern.among.model_dump(mode="json"),
    }
    try:
        if pattern.kind == "low":
            told = await ask(writer, "instruct", facts, closed(instruction=STRING), _Instruction)
            return Instruct(text=told.instruction)
        new = await ask(writer, "reword", facts, closed(text=STRING, levels=LEVELS), _Rewording)
        change = Reword(text=new.text, levels={each.level: each.text for each in new.levels})
    except ValidationError:
        raise UnusableWording("its text was empty or too long") from None
    if change.levels.keys() != criterion.levels.keys():
        raise UnusableWording("it changed the criterion's scale")
    if (change.text, change.levels) == (criterion.text, criterion.levels):
        raise UnusableWording("it changed nothing")
    return change


def _complaint(pattern: Pattern) -> Complaint:
    return next(iter(pattern.among.reasons), "other")


def _moved_bar(criterion: Criterion, complaint: Complaint) -> int | None:
    steps = {"too_harsh": -1, "too_lenient": 1}
    if not criterion.levels or complaint not in steps:
        return None
    bar = criterion.sufficient_at + steps[complaint]
    return bar if min(criterion.levels) < bar <= max(criterion.levels) else None


def _can_retire(criterion: Criterion, rubric: Rubric) -> bool:
    """Not a must-have, nor the last that gives some subject a score or a reason to be asked."""
    sets = [rubric.criteria_for(each.id) for each in rubric.variants] or [rubric.criteria]
    others = [[each for each in set if each != criterion] for set in sets if criterion in set]
    spare = all(any(c.scored for c in rest) and any(c.required for c in rest) for rest in others)
    return spare and criterion.scored and not criterion.must_have


def _sentence(text: str) -> str:
    return text if text[-1] in ".!?" else f"{text}."
