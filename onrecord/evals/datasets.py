"""Reads a set of cases: `criteria.json` and `cases.jsonl`. See docs/evaluation.md."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Self, TypeVar

from pydantic import (
    ConfigDict,
    Field,
    FiniteFloat,
    JsonValue,
    NonNegativeInt,
    ValidationError,
    field_validator,
    model_validator,
)

from onrecord.errors import InputError
from onrecord.frozen import Frozen
from onrecord.policy.evidence import Content, Submission
from onrecord.policy.messages import Submit
from onrecord.rubrics.schema import Budget, Criterion, Rubric, State

SHIPPED = Path(__file__).parent / "sets"
_Parsed = TypeVar("_Parsed", bound=Frozen)


class _Row(Frozen):
    """Fields that are not named here are ignored, so they can never reach a model."""

    model_config = ConfigDict(coerce_numbers_to_str=True)


class Document(_Row):
    name: str = "document"
    text: str


class Label(_Row):
    state: State | None = None
    score: FiniteFloat | None = None
    spans: tuple[tuple[NonNegativeInt, NonNegativeInt], ...] = ()
    """`[start, end)` ranges of characters in the case's first item of evidence."""
    value: JsonValue = None
    """In the JSON of the criterion's type."""

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.state is None and self.score is None:
            raise ValueError('a label needs a "state" or a "score"')
        if self.state is State.UNASSESSED:
            raise ValueError("unassessed is an assessor's failure, so it cannot be a label")
        return self


class Hidden(_Row):
    """What the respondent says when asked about a criterion, and what is true afterwards."""

    answer: Annotated[str, Field(pattern=r"\S")]
    state: State = State.SUFFICIENT
    score: FiniteFloat | None = None
    also_answers: tuple[str, ...] = ()


class _Anchor(_Row):
    score: int
    label: str = ""
    text: str = ""


class _Scale(_Row):
    worst: int
    best: int
    meaning: str = "agreement with the statement"


class _Entry(_Row):
    """A criterion in the rubric's own format, or with `anchors` or a `scale` for its levels."""

    model_config = ConfigDict(extra="allow")

    id: str
    anchors: tuple[_Anchor, ...] = ()
    scale: _Scale | None = None

    def criterion(self) -> Criterion:
        fields = {k: v for k, v in (self.model_extra or {}).items() if k in Criterion.model_fields}
        if self.anchors:
            fields["levels"] = {each.score: each.text or each.label for each in self.anchors}
        elif scale := self.scale:
            if scale.worst >= scale.best:
                raise ValueError("a scale's best must be above its worst; reverse the scores")
            ends = {scale.worst: "Lowest", scale.best: "Highest"}
            fields["levels"] = {level: f"{word} {scale.meaning}" for level, word in ends.items()}
        return Criterion.model_validate({"id": self.id, **fields})


class LabelledCase(_Row):
    id: str
    """For reports only: an id may hint at the labels."""
    group: str | None = None
    """Cases of one group are alike, so folds and resamples keep them together."""
    split: str | None = None
    at: datetime | None = None
    """When the evidence was written, against which "tomorrow" is read. With no zone, in UTC."""
    criteria: tuple[Criterion, ...]
    evidence: Annotated[tuple[Document, ...], Field(min_length=1)]
    labels: Annotated[dict[str, Label], Field(min_length=1)]
    hidden: dict[str, Hidden] = {}
    key_gap: str | None = None
    rule: str | None = None
    question: str | None = None

    @field_validator("at")
    @classmethod
    def _in_a_zone(cls, at: datetime | None) -> datetime | None:
        return at and at.replace(tzinfo=at.tzinfo or UTC)

    @field_validator("evidence")
    @classmethod
    def _has_text(cls, evidence: tuple[Document, ...]) -> tuple[Document, ...]:
        if not any(each.text.strip() for each in evidence):
            raise ValueError("every item is empty")
        return evidence

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        criteria = {each.id: each for each in self.rubric().criteria}
        also = (id for reply in self.hidden.values() for id in reply.also_answers)
        for id in (*self.labels, *self.hidden, *also, *filter(None, [self.key_gap])):
            if id not in criteria:
                raise ValueError(f'"{id}" is not one of the criteria; add it, or correct the id')
        length = len(self.evidence[0].text)
        for id, label in self.labels.items():
            levels = criteria[id].levels
            if label.score is not None and not levels:
                raise ValueError(f'"{id}" has a score, so it needs levels, anchors or a scale')
            if label.score is not None and not min(levels) <= label.score <= max(levels):
                raise ValueError(f'the score of "{id}" must be {min(levels)} to {max(levels)}')
            if label.value is not None and not criteria[id].value:
                raise ValueError(
                    f'"{id}" has a value, so its criterion needs a "value" with a type'
                )
            if any(not start < end <= length for start, end in label.spans):
                raise ValueError(
                    f'a span of "{id}" is not within the {length} characters of the first evidence'
                )
        return self

    @property
    def cluster(self) -> str:
        return f"group {self.group}" if self.group else f"case {self.id}"

    @property
    def is_rated(self) -> bool:
        """Scores with no states rate the evidence itself, as a judge does."""
        return all(label.state is None for label in self.labels.values())

    def rubric(self, budget: Budget | None = None) -> Rubric:
        parts = (self.rule, self.question and f"The question to settle: {self.question}")
        return Rubric(
            name="eval",
            description="\n\n".join(filter(None, parts)) or None,
            criteria=self.criteria,
            budget=budget or Budget(),
        )

    def message(self) -> Submit:
        """All that an assessor is shown of the case."""
        return Submit(
            items=tuple(
                Submission(kind="document", name=each.name, content=Content(text=each.text))
                for each in self.evidence
            )
        )


class Dataset(Frozen):
    name: str
    cases: tuple[LabelledCase, ...]

    def narrowed(self, split: str | None = None, limit: int | None = None) -> "Dataset":
        cases = tuple(each for each in self.cases if split in (None, each.split))
        if not cases:
            known = ", ".join(sorted({each.split for each in self.cases if each.split})) or "none"
            raise InputError(f'{self.name} has no split "{split}"; its splits are: {known}')
        return Dataset(name=self.name, cases=cases[:limit])


def shipped_sets() -> list[str]:
    return sorted(path.parent.name for path in SHIPPED.glob("*/cases.jsonl"))


def load_dataset(source: str | Path) -> Dataset:
    """A folder, or the name of a shipped set."""
    folder = Path(source)
    if not folder.is_dir():
        if str(source) not in shipped_sets():
            raise InputError(
                f"{source}: there is no such folder; give one that holds criteria.json and "
                f"cases.jsonl, or one of {', '.join(shipped_sets())}, conversations"
            )
        folder = SHIPPED / source
    path = folder / "criteria.json"
    shared = _criteria(_json(read_text(path), path, 1), str(path))
    cases: dict[str, LabelledCase] = {}
    for place, row in _rows(folder / "cases.jsonl"):
        own = _criteria(row["criteria"], place, shared) if "criteria" in row else shared
        case = _parse(LabelledCase, {**row, "criteria": own}, place)
        if cases.setdefault(case.id, case) is not case:
            raise InputError(f'{place}: the id "{case.id}" is used twice; ids must be unique')
    if not cases:
        raise InputError(f"{folder / 'cases.jsonl'}: there are no cases; add one on each line")
    return Dataset(name=folder.resolve().name, cases=tuple(cases.values()))


def _rows(path: Path) -> Iterator[tuple[str, dict[str, JsonValue]]]:
    # Not `splitlines`: JSON may hold U+2028 and its like unescaped.
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            if not isinstance(row := _json(line, path, number), dict):
                raise InputError(f"{path}:{number}: a case must be a JSON object on one line")
            yield f"{path}:{number}", row


def _criteria(
    entries: JsonValue, place: str, shared: tuple[Criterion, ...] = ()
) -> tuple[Criterion, ...]:
    if not isinstance(entries, list):
        raise InputError(f'{place}: criteria must be a list of objects with "id" and "text"')
    criteria = []
    for number, entry in enumerate(entries, 1):
        where = f"{place}: criterion {number}"
        named = next((c for c in shared if c.id == entry), None) if isinstance(entry, str) else None
        try:
            criteria.append(named or _parse(_Entry, entry, where).criterion())
        except ValueError as error:
            raise InputError(explain(error, where)) from None
    return tuple(criteria)


def _parse(model: type[_Parsed], value: object, place: str) -> _Parsed:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        raise InputError(explain(error, place)) from None


def explain(error: ValueError, place: str) -> str:
    if not isinstance(error, ValidationError):
        return f"{place}: {error}"
    problem = error.errors()[0]
    field, cause = ".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")
    return ": ".join(filter(None, (place, field, cause)))


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}; a labelled set has criteria.json and cases.jsonl, or "
            "conversations in .yaml files"
        ) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: this is not UTF-8; save the file as UTF-8") from None


def _json(text: str, path: Path, first_line: int) -> JsonValue:
    try:
        value: JsonValue = json.loads(text)
        json.dumps(value, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        place = f"{path}:{first_line + error.lineno - 1}"
        raise InputError(f"{place}: not valid JSON at column {error.colno}: {error.msg}") from None
    except (ValueError, RecursionError):
        raise InputError(
            f"{path}:{first_line}: the JSON is nested too deeply, or holds a huge number or half "
            "of a surrogate pair; remove that"
        ) from None
    return value
