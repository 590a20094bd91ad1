"""Tells from a run of scores whether the work or the rubric is at fault. No model takes part."""

from collections.abc import Collection, Iterator, Sequence
from typing import Literal

from onrecord.catalog.rows import ScoreRow
from onrecord.frozen import Frozen
from onrecord.judging.history import CriterionHistory, assessed, grouped, is_overruled, summary
from onrecord.rubrics.schema import State

MIN_RUNS = 4
RECENT = 20
"""How many of an agent's latest runs say what its work is like now."""

Kind = Literal["low", "overruled", "constant", "rarely_observed"]
Fault = Literal["work", "rubric", "criterion"]

FAULTS: dict[str, Fault] = {
    "low": "work",
    "overruled": "rubric",
    "constant": "criterion",
    "rarely_observed": "criterion",
}


class Pattern(Frozen):
    kind: Kind
    criterion: str
    stream: str | None = None
    """Whose work is low."""
    cases: tuple[str, ...]
    """The runs that show it, oldest first."""
    among: CriterionHistory
    """Of all the runs that were looked at."""
    confirmed: int = 0
    """How many of `cases` someone marked fair."""
    disputed: int = 0
    """How many of all the runs someone marked unfair, even if others disagreed."""


def find(rows: Sequence[ScoreRow], required: Collection[str] = ()) -> list[Pattern]:
    """`rows` are of one version of one rubric, oldest first, with these `required` criteria."""
    rows = [_with_omission(row) if row.criterion in required else row for row in rows]
    cases = list(dict.fromkeys(row.case for row in rows))
    if len(cases) < MIN_RUNS:
        return [found for row in assessed(rows) if row.case == cases[-1] for found in _alone(row)]
    by_criterion = grouped(assessed(rows), lambda row: row.criterion)
    return [found for own in by_criterion.values() if len(own) >= MIN_RUNS for found in _of(own)]


def _with_omission(row: ScoreRow) -> ScoreRow:
    """Policy 1 left unscored what judged work did not do. It is the work's fault all the same."""
    omitted = row.mode == "judge" and row.scored and row.state is State.NOT_OBSERVED
    return row.model_copy(update={"state": State.NEGATIVE, "share": 0.0}) if omitted else row


def _alone(row: ScoreRow) -> Iterator[Pattern]:
    if is_overruled(row):
        yield _pattern("overruled", [row], [row])
    elif row.mode == "judge" and _is_low(row):
        yield _pattern("low", [row], [row])


def _of(rows: Sequence[ScoreRow]) -> Iterator[Pattern]:
    """A criterion that people distrust says nothing about the work, so that is looked for first."""
    if overruled := _overruled(rows):
        yield overruled
        return
    # Only judged work has an author to instruct. A weak applicant is not a fault to mend.
    by_agent = grouped((row for row in rows if row.mode == "judge"), lambda row: row.stream)
    low = [found for own in by_agent.values() if (found := _low(own[-RECENT:]))]
    yield from low
    if not low and rows[-1].scored and (idle := _rarely_observed(rows) or _constant(rows)):
        yield idle


def _overruled(rows: Sequence[ScoreRow]) -> Pattern | None:
    """A third of the runs or, since few are rated where many are judged, most of the rated."""
    overruled, rated = [row for row in rows if is_overruled(row)], summary(rows).rated
    count = len(overruled)
    often = (count >= 2 and count * 3 >= len(rows)) or (count >= MIN_RUNS and count * 2 > rated)
    return _pattern("overruled", overruled, rows) if often else None


def _low(rows: Sequence[ScoreRow]) -> Pattern | None:
    low = [row for row in rows if _is_low(row) and not is_overruled(row)]
    recovered = not any(map(_is_low, rows[-MIN_RUNS:]))
    if len(rows) < MIN_RUNS or len(low) * 2 <= len(rows) or recovered:
        return None
    return _pattern("low", low, rows)


def _rarely_observed(rows: Sequence[ScoreRow]) -> Pattern | None:
    silent = [row for row in rows if row.state is State.NOT_OBSERVED]
    return _pattern("rarely_observed", silent, rows) if len(silent) * 4 >= len(rows) * 3 else None


def _constant(rows: Sequence[ScoreRow]) -> Pattern | None:
    # An interview asks until a criterion is met, so there the same verdict is the aim.
    rows = [row for row in rows if row.mode != "interview"]
    shares = {row.share for row in rows}
    same = len(rows) >= MIN_RUNS and len(shares) == 1 and None not in shares
    return _pattern("constant", rows, rows) if same else None


def _is_low(row: ScoreRow) -> bool:
    return row.scored and row.state in (State.WEAK, State.NEGATIVE)


def _pattern(kind: Kind, showing: Sequence[ScoreRow], among: Sequence[ScoreRow]) -> Pattern:
    return Pattern(
        kind=kind,
        criterion=showing[0].criterion,
        stream=showing[0].stream if kind == "low" else None,
        cases=tuple(row.case for row in showing),
        among=summary(among),
        confirmed=sum(row.fair > row.unfair for row in showing),
        disputed=sum(row.unfair > 0 for row in among),
    )
