"""Drafts a rubric from what its owner says. The owner edits it; nothing is published."""

import re
from collections.abc import Iterator
from importlib.resources import files

from pydantic import ValidationError

from onrecord.assessors.writing import Writer
from onrecord.cases.case_record import CaseRecord
from onrecord.errors import InputError
from onrecord.frozen import Frozen
from onrecord.intake.extraction import clean
from onrecord.intake.redaction import redact_text
from onrecord.judging import statements
from onrecord.judging.prompting import LEVELS, STRING, Level, UnusableWording, ask, closed
from onrecord.policy.verdicts import SCORED
from onrecord.rubrics.loading import dump_rubric, parse_rubric
from onrecord.rubrics.schema import Criterion, Rubric
from onrecord.rubrics.warnings import warnings_for

INTERVIEW = "rubric-drafting"
MAX_BRIEF = 100_000
MAX_CRITERIA = 10
_LONGEST_STATEMENT = 500
_SAME = 0.75
_HEADER = (
    "# A draft. Sharpen each level so that two readers would pick the same one, then try it:\n"
)
_HEADER += "#   onrecord judge THIS_FILE WORK\n"
_NOTHING = re.compile(r"(?i)\W*(no|none|nothing|not sure|n/a|i don.t know)\b[^.,;]{0,25}\W*")


class Brief(Frozen):
    """The owner's own words."""

    purpose: str = ""
    wishes: str = ""
    complaints: str = ""
    priority: str = ""


class Draft(Frozen):
    rubric: Rubric
    yaml: str
    by_model: bool
    warnings: tuple[str, ...]


class _Drafted(Frozen):
    id: str
    text: str
    question: str
    weight: float
    levels: tuple[Level, ...]


class _Reply(Frozen):
    title: str
    description: str
    criteria: tuple[_Drafted, ...]


_CRITERION = closed(
    id=STRING, text=STRING, question=STRING, weight={"type": "integer"}, levels=LEVELS
)
_SCHEMA = closed(title=STRING, description=STRING, criteria={"type": "array", "items": _CRITERION})


def interview_rubric() -> Rubric:
    return parse_rubric((files("onrecord.judging") / "drafting.yaml").read_bytes(), "drafting.yaml")


def brief_of(record: CaseRecord) -> Brief:
    """Each topic's answer or, where an earlier answer covered it, the words that did."""
    state = record.state
    if state.rubric.name != INTERVIEW:
        raise InputError(f"{record.case} is not an interview of `onrecord rubric new`")
    items = [record.item(each.id) for each in state.evidence if not each.superseded_by]
    said = {}
    for topic in Brief.model_fields:
        verdict = state.verdict(topic)
        answers = [each.content.text for each in items if each.submission.criterion == topic]
        quotes = [each.text for each in verdict.quotes if verdict.state in SCORED]
        said[topic] = "\n".join(t for t in answers or quotes if not _NOTHING.fullmatch(t))
    return Brief(**said)


def check_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,99}", name):
        raise InputError("a rubric's name is up to 100 letters, digits, _, - and ., with no space")
    return name


async def draft(name: str, brief: Brief, writer: Writer | None = None) -> Draft:
    """By the writer if there is one and its rubric is valid, and otherwise from templates."""
    check_name(name)
    if sum(len(text) for _, text in brief) > MAX_BRIEF:
        raise InputError(f"a draft starts from at most {MAX_BRIEF:,} characters; shorten the text")
    brief = Brief(**{topic: redact_text(clean(text)).strip() for topic, text in brief})
    if not statements.sentences(f"{brief.purpose}\n{brief.wishes}\n{brief.complaints}"):
        raise InputError("say what the work should do, or what has gone wrong with it")
    rubric, notes = None, []
    try:
        rubric = await _by_model(name, brief, writer) if writer else None
    except UnusableWording as error:
        notes.append(f"templates worded the draft, not the model: {error}")
    by_model = rubric is not None
    if rubric is None:
        rubric, left_out = _by_template(name, brief)
        if left_out:
            notes.append(
                f"{len(left_out)} more points were left out, to keep to {MAX_CRITERIA} criteria: "
                + " ".join(left_out[:20])
            )
    yaml = _HEADER + dump_rubric(rubric)
    return Draft(
        rubric=rubric, yaml=yaml, by_model=by_model, warnings=(*notes, *warnings_for(rubric))
    )


async def _by_model(name: str, brief: Brief, writer: Writer) -> Rubric:
    reply = await ask(writer, "draft", brief.model_dump(), _SCHEMA, _Reply)
    if len(reply.criteria) > MAX_CRITERIA or not all(each.levels for each in reply.criteria):
        raise UnusableWording("its rubric had too many criteria, or one with no levels")
    criteria = [
        each.model_dump() | {"levels": {level.level: level.text for level in each.levels}}
        for each in reply.criteria
    ]
    try:
        return Rubric.model_validate(reply.model_dump() | {"name": name, "criteria": criteria})
    except ValidationError:
        raise UnusableWording("its rubric was not valid") from None


def _by_template(name: str, brief: Brief) -> tuple[Rubric, list[str]]:
    """A point that is made again weighs more, and so does the one that matters most."""
    weights: dict[str, int] = {}
    for point in _points(brief):
        same = next((each for each in weights if statements.overlap(each, point) >= _SAME), point)
        weights[same] = min(3, weights.get(same, 0) + 1)
    foremost = max(weights, key=lambda each: statements.overlap(each, brief.priority))
    if statements.overlap(foremost, brief.priority):
        weights[foremost] = max(weights.values()) + 1
    ranked = sorted(weights, key=lambda each: -weights[each])
    criteria: dict[str, Criterion] = {}
    for point in ranked[:MAX_CRITERIA]:
        id = "_".join(statements.keywords(point)[:3])[:40] or "criterion"
        id = id if statements.affirmed(point) is None else f"not_{id}"
        id += f"_{len(criteria) + 1}" * (id in criteria)
        criteria[id] = _criterion(id, point, weights[point])
    description = " ".join(brief.purpose.split())[:2000] or None
    rubric = Rubric(name=name, description=description, criteria=tuple(criteria.values()))
    return rubric, ranked[MAX_CRITERIA:]


def _points(brief: Brief) -> Iterator[str]:
    wishes = statements.wished(brief.wishes)
    remedies = [statements.remedy(each) for each in statements.sentences(brief.complaints)]
    for point in [*wishes, *remedies] or statements.wished(brief.purpose):
        yield point if len(point) <= _LONGEST_STATEMENT else point[:_LONGEST_STATEMENT] + "…"


def _criterion(id: str, text: str, weight: int) -> Criterion:
    claim = text[0].lower() + text[1:].rstrip(".?")
    return Criterion(
        id=id,
        text=text,
        question=f"What shows that {claim}?",
        weight=weight,
        levels={
            1: statements.affirmed(text) or f"It is not true that {claim}.",
            3: f"It is partly true that {claim}.",
            5: text,
        },
        bar=4,
    )
