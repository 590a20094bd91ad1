"""How often typed values come out exactly right, and how often one is invented."""

from collections.abc import Sequence

from pydantic import JsonValue

from onrecord.evals.assessment import Judged
from onrecord.evals.metrics import Share, share
from onrecord.frozen import Frozen
from onrecord.rubrics.schema import State

_WITHOUT_A_VALUE = (State.NOT_OBSERVED, State.UNAVAILABLE, State.DECLINED)


class ValueShares(Frozen):
    right: Share
    """Of the labelled values."""
    wrong: Share
    """Of the same, those for which another value came out. The rest gave none."""
    invented: Share
    """Of the labels that say that the evidence gives no value."""


class WrongValue(Frozen):
    case: str
    criterion: str
    expected: JsonValue
    got: JsonValue
    quote: str | None


class ValueFigures(ValueShares):
    by_type: dict[str, ValueShares]
    mistakes: tuple[WrongValue, ...]


def value_figures(judged: Sequence[Judged]) -> ValueFigures | None:
    """`None` if no criterion with a value is labelled with one, or with its absence."""
    typed = [
        (each.criterion.value.type, each)
        for each in judged
        if each.criterion.value
        and (each.label.value is not None or each.label.state in _WITHOUT_A_VALUE)
    ]
    if not typed:
        return None
    return ValueFigures(
        **dict(_shares([each for _, each in typed])),
        by_type={
            name: _shares([each for type, each in typed if type == name])
            for name in sorted({type for type, _ in typed})
        },
        mistakes=tuple(
            WrongValue(
                case=each.case.id,
                criterion=each.criterion.id,
                expected=each.label.value,
                got=_got(each),
                quote=_quoted(each),
            )
            for _, each in typed
            if not _is_right(each)
        ),
    )


def _shares(judged: Sequence[Judged]) -> ValueShares:
    given = [each for each in judged if each.label.value is not None]
    return ValueShares(
        right=share(map(_is_right, given)),
        wrong=share(_got(each) is not None and not _is_right(each) for each in given),
        invented=share(_got(each) is not None for each in judged if each.label.value is None),
    )


def _got(judged: Judged) -> JsonValue:
    return judged.verdict.value.value if judged.verdict.value else None


def _quoted(judged: Judged) -> str | None:
    value = judged.verdict.value
    return value.quote.text if value and value.quote else None


def _is_right(judged: Judged) -> bool:
    return _comparable(_got(judged)) == _comparable(judged.label.value)


def _comparable(value: JsonValue) -> object:
    """Case and spacing do not make another text, nor order another list of choices."""
    if isinstance(value, list):
        return sorted(str(_comparable(each)) for each in value)
    return " ".join(value.casefold().split()) if isinstance(value, str) else value
