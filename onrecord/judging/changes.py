"""What a suggestion proposes, as data, so that accepting it does exactly what was shown.

The catalog stores these: add fields with defaults, and never rename or remove one.
"""

from typing import Annotated, Literal, assert_never

from pydantic import Field, TypeAdapter, ValidationError

from onrecord.errors import RefusedError
from onrecord.frozen import Frozen
from onrecord.judging.levels import level
from onrecord.rubrics.naming import name_of
from onrecord.rubrics.schema import Criterion, Rubric, Text


class Instruct(Frozen):
    """Adds to the instructions of the agent whose work is judged."""

    type: Literal["instruct"] = "instruct"
    text: Text


class MoveBar(Frozen):
    type: Literal["move_bar"] = "move_bar"
    bar: int


class Guide(Frozen):
    """Adds to the rubric's description, which a generative judge reads."""

    type: Literal["guide"] = "guide"
    text: Text


class Reword(Frozen):
    type: Literal["reword"] = "reword"
    text: Text
    levels: dict[int, Text]


class Retire(Frozen):
    """Takes the criterion out of the score. It is still assessed, and its actions still run."""

    type: Literal["retire"] = "retire"


Change = Annotated[Instruct | MoveBar | Guide | Reword | Retire, Field(discriminator="type")]
CHANGE = TypeAdapter[Change](Change)


def named(criterion: Criterion) -> str:
    return f'"{name_of(criterion.id, criterion.label, criterion.text)}"'


def describe(change: Change, criterion: Criterion) -> str:
    name = named(criterion)
    match change:
        case Instruct():
            return f"Add to the agent's instructions: {change.text}"
        case MoveBar():
            move = "Lower" if change.bar < criterion.sufficient_at else "Raise"
            moved = f"{move} the bar of {name} from {criterion.sufficient_at} to {change.bar}."
            return f"{moved}\nLevel {change.bar}: {level(criterion.levels, change.bar)}"
        case Guide():
            return f"Add to the rubric's description: {change.text}"
        case Reword():
            levels = [f"Level {number}: {text}" for number, text in sorted(change.levels.items())]
            return "\n".join([f"Reword {name}: {change.text}", *levels])
        case Retire():
            return f"Stop counting {name} in the score, and make it optional."
        case _:
            assert_never(change)


def apply(
    change: Change, criterion: Criterion, rubric: Rubric, instructions: str | None
) -> tuple[Rubric, str | None]:
    """The rubric and the agent's instructions after the change."""
    match change:
        case Instruct():
            return rubric, _extended(instructions, change.text)
        case Guide():
            fields = {"description": _extended(rubric.description, change.text)}
            return _valid(rubric.model_copy(update=fields)), instructions
        case MoveBar():
            after = criterion.model_copy(update={"bar": change.bar})
        case Reword():
            after = criterion.model_copy(update={"text": change.text, "levels": change.levels})
        case Retire():
            after = criterion.model_copy(update={"scored": False, "required": False})
        case _:
            assert_never(change)
    return _valid(_replaced(rubric, criterion, after)), instructions


def counterpart(change: Change, criterion: Criterion, rubric: Rubric) -> Criterion | None:
    """The same criterion in a later rubric, unless it was reworded so that the change is moot."""
    alike = [each for each in every(rubric) if each.id == criterion.id]
    if isinstance(change, MoveBar | Reword):
        alike = [c for c in alike if (c.text, c.levels) == (criterion.text, criterion.levels)]
    return criterion if criterion in alike else next(iter(alike), None)


def is_in(change: Change, criterion: str | None, rubric: Rubric, instructions: str | None) -> bool:
    alike = [each for each in every(rubric) if each.id == criterion]
    match change:
        case Instruct():
            return change.text in (instructions or "")
        case Guide():
            return change.text in (rubric.description or "")
        case MoveBar():
            return any(each.levels and each.sufficient_at == change.bar for each in alike)
        case Reword():
            return any((each.text, each.levels) == (change.text, change.levels) for each in alike)
        case Retire():
            return not any(each.scored for each in alike)
        case _:
            assert_never(change)


def every(rubric: Rubric) -> list[Criterion]:
    return [*rubric.criteria, *(each for variant in rubric.variants for each in variant.criteria)]


def _replaced(rubric: Rubric, before: Criterion, after: Criterion) -> Rubric:
    def swapped(criteria: tuple[Criterion, ...]) -> dict[str, object]:
        return {"criteria": tuple(after if each == before else each for each in criteria)}

    variants = tuple(each.model_copy(update=swapped(each.criteria)) for each in rubric.variants)
    return rubric.model_copy(update=swapped(rubric.criteria) | {"variants": variants})


def _extended(text: str | None, more: str) -> str:
    return text if text and more in text else "\n\n".join(filter(None, (text, more)))


def _valid(rubric: Rubric) -> Rubric:
    try:
        return Rubric.model_validate_json(rubric.model_dump_json())
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise RefusedError(
            f"the change would break the rubric ({cause}); edit it yourself"
        ) from None
