"""A rubric's scores over time, for each of its versions and criteria."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import datetime
from statistics import fmean, pstdev
from typing import TypeVar

from onrecord.catalog.rows import ScoreRow
from onrecord.catalog.versions import Promotion, Version
from onrecord.frozen import Frozen
from onrecord.policy.amendments import Complaint
from onrecord.rubrics.schema import State

_Key = TypeVar("_Key", bound=Hashable)


class Run(Frozen):
    case: str
    at: datetime
    stream: str | None
    model: str
    score: float | None
    coverage: float
    shares: dict[str, float | None]
    """Each criterion's score from 0 to 1, or `None` where it was not scored."""
    overruled: tuple[str, ...]
    """The criteria whose verdicts people overruled."""


class CriterionHistory(Frozen):
    runs: int
    """Those in which it was assessed."""
    unassessed: int = 0
    """The other runs, in which the judge failed or abstained."""
    scored: int
    mean: float | None
    spread: float | None
    """The standard deviation of its scores, which run from 0 to 1."""
    lowest: float | None
    highest: float | None
    rated: int
    overruled: int
    overrule_rate: float | None
    """`overruled` over the runs in which it was assessed or rated."""
    reasons: dict[Complaint, int]


class VersionHistory(Frozen):
    digest: str
    version: int | None
    """The version that these runs were made under, if one with this digest existed by then."""
    before: int | None = None
    """Otherwise, the version that the same rubric was later stored as."""
    labels: dict[str, str] = {}
    """By id, each criterion's label, or else its text."""
    runs: tuple[Run, ...]
    """Oldest first."""
    criteria: dict[str, CriterionHistory]


class History(Frozen):
    rubric: str
    stream: str | None
    versions: tuple[VersionHistory, ...]
    """The one that was used last comes first."""


def runs_only(rows: Iterable[ScoreRow]) -> list[ScoreRow]:
    """A second opinion is the same work again, and a cancelled case is unfinished."""
    return [row for row in rows if not row.rehearsal and row.outcome != "cancelled"]


def is_overruled(row: ScoreRow) -> bool:
    return row.unfair > 0 and row.unfair >= row.fair


def grouped(
    rows: Iterable[ScoreRow], key: Callable[[ScoreRow], _Key]
) -> dict[_Key, list[ScoreRow]]:
    groups: dict[_Key, list[ScoreRow]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups


def history(
    rubric: str,
    stream: str | None,
    rows: Sequence[ScoreRow],
    stored: Sequence[Version],
    log: Sequence[Promotion],
) -> History:
    """`rows` come oldest first. `stored` and `log` come newest first, as the catalog has them."""
    first = {each.digest: each.number for each in stored}
    runs = {row.case: row for row in rows}
    under = {case: _version_at(row, stored, log) for case, row in runs.items()}
    versions = [
        VersionHistory(
            digest=digest,
            version=number,
            before=None if number else first.get(digest),
            runs=tuple(map(_run, grouped(own, lambda row: row.case).values())),
            criteria={id: summary(g) for id, g in grouped(own, lambda row: row.criterion).items()},
        )
        for (digest, number), own in grouped(rows, lambda r: (r.digest, under[r.case])).items()
    ]
    versions.sort(key=lambda each: each.runs[-1].at, reverse=True)
    return History(rubric=rubric, stream=stream, versions=tuple(versions))


def _version_at(row: ScoreRow, stored: Sequence[Version], log: Sequence[Promotion]) -> int | None:
    """Versions share a digest if only their model or instructions differ, so the time decides."""
    same = [
        each.number for each in stored if each.digest == row.digest and each.created_at <= row.at
    ]
    been_live = (each.version for each in log if each.at <= row.at and each.version in same)
    return next(been_live, min(same, default=None))


def assessed(rows: Iterable[ScoreRow]) -> list[ScoreRow]:
    return [row for row in rows if row.state is not State.UNASSESSED]


def summary(rows: Sequence[ScoreRow]) -> CriterionHistory:
    judged = assessed(rows)
    rated = [row for row in rows if row.fair + row.unfair]
    counted = len(judged) + sum(row.state is State.UNASSESSED for row in rated)
    shares = [row.share for row in judged if row.share is not None]
    overruled = [row for row in rows if is_overruled(row)]
    reasons = sum((Counter(row.reasons) for row in overruled), Counter[Complaint]())
    return CriterionHistory(
        runs=len(judged),
        unassessed=len(rows) - len(judged),
        scored=len(shares),
        mean=round(fmean(shares), 9) if shares else None,
        spread=round(pstdev(shares), 9) if shares else None,
        lowest=min(shares, default=None),
        highest=max(shares, default=None),
        rated=len(rated),
        overruled=len(overruled),
        overrule_rate=len(overruled) / counted if counted else None,
        reasons=dict(reasons.most_common()),
    )


def _run(rows: Sequence[ScoreRow]) -> Run:
    counted = [(row.share, row.weight) for row in rows if row.scored and row.share is not None]
    shares, weights = [share for share, _ in counted], [weight for _, weight in counted]
    return Run(
        case=rows[0].case,
        at=rows[0].at,
        stream=rows[0].stream,
        model=rows[0].model,
        score=round(fmean(shares, weights), 9) if counted else None,
        coverage=round(sum(weights) / sum(r.weight for r in rows if r.scored), 9) if counted else 0,
        shares={row.criterion: row.share for row in rows},
        overruled=tuple(row.criterion for row in rows if is_overruled(row)),
    )
