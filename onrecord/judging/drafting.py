"""Drafts a rubric from what its owner says, and accounts for every requirement that they gave.

The owner confirms and edits it; nothing is published.
"""

import re
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Literal

from pydantic import JsonValue, ValidationError

from onrecord.assessors.writing import Writer
from onrecord.cases.case_record import CaseRecord
from onrecord.errors import InputError
from onrecord.frozen import Frozen
from onrecord.intake.extraction import clean
from onrecord.intake.redaction import redact_text
from onrecord.judging import requirements
from onrecord.judging.prompting import LEVELS, STRING, Level, UnusableWording, ask, closed
from onrecord.rubrics.loading import dump_rubric, parse_rubric
from onrecord.rubrics.naming import id_from_keywords, keywords
from onrecord.rubrics.schema import MAX_CRITERIA, Budget, Criterion, Rubric
from onrecord.rubrics.warnings import warnings_for

INTERVIEW = "rubric-drafting"
MAX_BRIEF = 100_000
MAX_WORDS = 9000
"""Characters in one requirement, or in the purpose."""
_MOST_REPEATS = 3
_HEADER = "# A draft. Check that each criterion says what you meant, then try it:\n"
_HEADER += "#   onrecord judge THIS_FILE WORK\n"
_NOTHING = re.compile(r"(?i)\W*(no|none|nothing( yet| really)?|not sure|n/a|i don.t know)\W*")
_COMPLAINT = "The work gives no cause for this complaint: “{}”"
_NEED = re.compile(
    r"(?i)\W*(?:(?P<must>must[- ]haves?\b(?! (?:no|not|never)\b)|essentials?(?=:))"
    r"|nice[- ]to[- ]haves?\b|(?:optional|desirable|preferred|bonus)(?=:))"
)
_SEVERAL = re.compile(r";|,.*,|, (?:and|but) ")

Topic = Literal["purpose", "wishes", "complaints", "priority"]


class Brief(Frozen):
    """The owner's own words."""

    purpose: str = ""
    wishes: str = ""
    complaints: str = ""
    priority: str = ""


class Point(Frozen):
    """One requirement in the owner's words, and what became of it."""

    topic: Topic
    words: str
    criteria: tuple[str, ...] = ()
    """The ids of the criteria that carry it."""
    left_out: str | None = None
    """Why there are none."""
    check: str | None = None
    """What the owner should look at when they confirm it."""


class Draft(Frozen):
    rubric: Rubric
    yaml: str
    by_model: bool
    warnings: tuple[str, ...]
    """These name every point that was left out."""
    points: tuple[Point, ...] = ()

    @property
    def left_out(self) -> tuple[Point, ...]:
        return tuple(each for each in self.points if not each.criteria)

    def points_of(self, criterion: str) -> tuple[Point, ...]:
        return tuple(each for each in self.points if criterion in each.criteria)


class _Drafted(Frozen):
    points: tuple[int, ...]
    id: str
    label: str
    text: str
    question: str
    weight: float
    levels: tuple[Level, ...]


class _Reply(Frozen):
    title: str
    description: str
    criteria: tuple[_Drafted, ...]


_CRITERION = closed(
    points={"type": "array", "items": {"type": "integer"}},
    id=STRING,
    label=STRING,
    text=STRING,
    question=STRING,
    weight={"type": "integer"},
    levels=LEVELS,
)
_SCHEMA = closed(title=STRING, description=STRING, criteria={"type": "array", "items": _CRITERION})


def interview_rubric() -> Rubric:
    return parse_rubric((files("onrecord.judging") / "drafting.yaml").read_bytes(), "drafting.yaml")


def brief_of(record: CaseRecord) -> Brief:
    """Every answer, whole, under the topic that it replied to."""
    state = record.state
    if state.rubric.name != INTERVIEW:
        raise InputError(f"{record.case} is not an interview of `onrecord rubric new`")
    said: dict[str, list[str]] = {topic: [] for topic in Brief.model_fields}
    for item in (record.item(each.id) for each in state.evidence if not each.superseded_by):
        if not _NOTHING.fullmatch(item.content.text):
            said[item.submission.criterion or "wishes"].append(item.content.text)
    if not state.questions_about("wishes"):  # The first answer held them, so nobody asked.
        said["wishes"] += said["purpose"]
    return Brief(**{topic: "\n\n".join(answers) for topic, answers in said.items()})


def check_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,99}", name):
        raise InputError("a rubric's name is up to 100 letters, digits, _, - and ., with no space")
    return name


async def draft(name: str, brief: Brief, writer: Writer | None = None) -> Draft:
    """Whatever a writer does not word, or words badly, stays in the owner's words."""
    check_name(name)
    if sum(len(text) for _, text in brief) > MAX_BRIEF:
        raise InputError(f"a draft starts from at most {MAX_BRIEF:,} characters; shorten the text")
    brief = Brief(**{topic: redact_text(clean(text)).strip() for topic, text in brief})
    if len(brief.purpose) > MAX_WORDS:
        raise InputError(f"say what kind of work it is in at most {MAX_WORDS:,} characters")
    points = _points(brief)
    if all(each.left_out for each in points):
        why = f" ({points[0].left_out})" if points else ""
        raise InputError(f"say what the work should do, or what has gone wrong with it{why}")
    about: dict[str, str | None] = {"name": name, "description": brief.purpose or None}
    criteria: list[Criterion] = []
    notes = []
    if writer:
        try:
            about, criteria, points = await _by_model(writer, name, brief, points)
        except UnusableWording as error:
            notes.append(f"the draft is in your own words, and not the model's: {error}")
    by_model = bool(criteria)
    criteria, points = _in_own_words(criteria, points)
    criteria, points = _as_needed(criteria, points)
    if brief.priority:
        criteria, foremost = _prioritised(criteria, points, brief.priority)
        points.append(foremost)
    budget = Budget(questions=max(Budget().questions, len(criteria)))
    rubric = Rubric.model_validate({**about, "criteria": criteria, "budget": budget})
    return _finished(rubric, points, by_model, notes)


def confirmed(drafted: Draft, texts: Mapping[str, str | None]) -> Draft:
    """With the owner's own text for some criteria, and without those that they gave `None`."""
    criteria = [
        each.model_dump() | {"text": text}
        for each in drafted.rubric.criteria
        if (text := texts.get(each.id, each.text))
    ]
    try:
        rubric = Rubric.model_validate(drafted.rubric.model_dump() | {"criteria": criteria})
    except ValidationError:
        raise InputError("keep at least one criterion, of at most 10,000 characters") from None
    points = []
    for each in drafted.points:
        kept = tuple(id for id in each.criteria if texts.get(id, id))
        left_out = None if kept else each.left_out or "you dropped it"
        points.append(Point(topic=each.topic, words=each.words, criteria=kept, left_out=left_out))
    return _finished(rubric, points, drafted.by_model, ())


def _finished(
    rubric: Rubric, points: Sequence[Point], by_model: bool, notes: Sequence[str]
) -> Draft:
    missing = [f"“{each.words}” was left out: {each.left_out}" for each in points if each.left_out]
    return Draft(
        rubric=rubric,
        yaml=_HEADER + dump_rubric(rubric),
        by_model=by_model,
        warnings=(*notes, *missing, *warnings_for(rubric)),
        points=tuple(points),
    )


def _points(brief: Brief) -> list[Point]:
    def of(topic: Topic, text: str) -> list[Point]:
        found = requirements.split(text)
        return [Point(topic=topic, words=each, left_out=_unusable(each)) for each in found]

    said = [*of("wishes", brief.wishes), *of("complaints", brief.complaints)]
    return said or of("purpose", brief.purpose)


def _unusable(words: str) -> str | None:
    if len(words) > MAX_WORDS:
        return f"it has over {MAX_WORDS:,} characters"
    return None if any(map(str.isalnum, words)) else "it holds no words"


async def _by_model(
    writer: Writer, name: str, brief: Brief, points: Sequence[Point]
) -> tuple[dict[str, str | None], list[Criterion], list[Point]]:
    """A criterion counts for one wish at most, so that no wish can hide behind a similar one."""
    usable = {number: each for number, each in enumerate(points, 1) if not each.left_out}
    listed: JsonValue = [
        {"number": n, "is": "complaint" if p.topic == "complaints" else "wish", "words": p.words}
        for n, p in usable.items()
    ]
    reply = await ask(
        writer, "draft", {"purpose": brief.purpose, "points": listed}, _SCHEMA, _Reply
    )
    criteria, carriers = [], dict[int, tuple[str, ...]]()
    for each in reply.criteria:
        cited = [number for number in dict.fromkeys(each.points) if number in usable]
        if not cited:
            raise UnusableWording("it added a standard that you did not ask for")
        wishes = [number for number in cited if usable[number].topic != "complaints"]
        for number in set(cited) - set(wishes[1:]):
            carriers[number] = (*carriers.get(number, ()), each.id)
        levels = {level.level: level.text for level in each.levels}
        criteria.append(each.model_dump(exclude={"points"}) | {"levels": levels})
    about: dict[str, str | None] = {"name": name, "title": reply.title}
    about["description"] = brief.purpose or reply.description
    try:
        rubric = Rubric.model_validate({**about, "criteria": criteria})
    except ValidationError:
        raise UnusableWording("its rubric was not valid") from None
    placed = [
        each.model_copy(update={"criteria": carriers.get(number, ())})
        for number, each in enumerate(points, 1)
    ]
    return about, list(rubric.criteria), placed


def _in_own_words(
    worded: Sequence[Criterion], points: Sequence[Point]
) -> tuple[list[Criterion], list[Point]]:
    """A criterion for each point that has none. Only the very same words share one."""
    criteria = {each.id: each for each in worded}
    seen: dict[tuple[Topic, str], str] = {}
    placed = []
    for point in points:
        same = point.topic, point.words.casefold().rstrip(".!; ")
        changes: dict[str, object] = {}
        if point.criteria or point.left_out:
            pass
        elif id := seen.get(same):
            weight = min(_MOST_REPEATS, criteria[id].weight + 1)
            criteria[id] = criteria[id].model_copy(update={"weight": weight})
            changes = {"criteria": (id,), "check": "You said it again, so it weighs more."}
        elif len(criteria) >= MAX_CRITERIA:
            changes = {"left_out": f"a rubric holds at most {MAX_CRITERIA} criteria"}
        else:
            id = seen[same] = _id(point.words, criteria)
            text = _COMPLAINT.format(point.words) if point.topic == "complaints" else point.words
            criteria[id] = Criterion(id=id, text=text)
            changes = {"criteria": (id,), "check": _check(point, passed_over=bool(worded))}
        placed.append(point.model_copy(update=changes))
    return list(criteria.values()), placed


def _check(point: Point, *, passed_over: bool) -> str | None:
    if passed_over:
        return "The model gave this no criterion of its own, so it is in your words."
    if point.topic == "complaints":
        return "This is a complaint. It is judged better if you say what good work does instead."
    if _SEVERAL.search(point.words) or len(requirements.sentences(point.words)) > 1:
        return "It may ask for several things. Give each a criterion, to score them apart."
    return None


def _as_needed(
    criteria: Sequence[Criterion], points: Sequence[Point]
) -> tuple[list[Criterion], list[Point]]:
    """A wish that begins "must have" or "nice to have", or stands under that, is set to be so."""
    needs, noted = dict[str, dict[str, bool]](), []
    for point in points:
        said = _NEED.match(point.words) if point.topic == "wishes" and point.criteria else None
        if said:
            must = bool(said["must"])
            needs |= {id: {"must_have": must, "required": must} for id in point.criteria}
            told = f"You wrote “{said[0]}”, so it is {'a must-have' if must else 'optional'}."
            check = " ".join(filter(None, [point.check, told]))
        noted.append(point.model_copy(update={"check": check}) if said else point)
    return [each.model_copy(update=needs.get(each.id)) for each in criteria], noted


def _prioritised(
    criteria: Sequence[Criterion], points: Sequence[Point], words: str
) -> tuple[list[Criterion], Point]:
    """The one point that shares most words with what matters most gets the greatest weight."""
    named = set(keywords(words))
    shared = {each.criteria: len(named & set(keywords(each.words))) for each in points}
    shared.pop((), None)
    best = [ids for ids, count in shared.items() if count and count == max(shared.values())]
    if len(best) != 1:
        why = "it does not single out one requirement, so set the weights yourself"
        return list(criteria), Point(topic="priority", words=words, left_out=why)
    most = {"weight": min(1e6, max(each.weight for each in criteria) + 1)}
    check = "This was taken for what matters most, so it has the greatest weight."
    return (
        [each.model_copy(update=most) if each.id in best[0] else each for each in criteria],
        Point(topic="priority", words=words, criteria=best[0], check=check),
    )


def _id(words: str, taken: Mapping[str, Criterion]) -> str:
    id = id_from_keywords(words) or "criterion"
    numbered = (f"{id}_{number}" for number in range(2, MAX_CRITERIA + 2))
    return next(each for each in (id, *numbered) if each not in taken)
