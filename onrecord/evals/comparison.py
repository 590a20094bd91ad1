"""Measures simulated interviews. docs/evaluation.md defines each measure."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np

from onrecord.evals import metrics
from onrecord.evals.assessment import Marker, Verdicts
from onrecord.evals.calls import Caller
from onrecord.evals.metrics import Bootstrap, Estimate
from onrecord.evals.questionnaire import fill_in, form
from onrecord.evals.respondent import Exchange, Respondent, Worth
from onrecord.evals.spending import Price, cost_of
from onrecord.frozen import Frozen
from onrecord.policy.verdicts import Usage
from onrecord.rubrics.schema import State

ArmName = Literal["ours", "gold", "fixed", "cut", "prompt"]
_CURVE_POINTS = 100


class Conversation(NamedTuple):
    respondent: Respondent
    verdicts: Verdicts
    caller: Caller | None
    exited: bool = False
    """One of the rubric's actions escalated or stopped the case."""
    failed: bool = False

    @property
    def exits_at_once(self) -> bool:
        return self.exited and not self.respondent.exchanges


class Arm(Frozen):
    """One way of interviewing. Counts are means for a case."""

    questions: Estimate | None
    fewer_questions: Estimate | None
    """The share of the fixed questionnaire's questions that is saved."""
    kinds: dict[Worth, float]
    gaps_missed: Estimate | None
    important_gap_stops: Estimate | None
    final_accuracy: Estimate | None
    calls: float
    tokens: float
    cost: float | None
    seconds_per_call: float | None
    exits: int
    """Cases that a rubric's action ended."""
    failed: int
    """Cases in which the plain prompt's reply was unusable, which ended the interview."""


class Miss(Frozen):
    case: str
    gaps: dict[str, State]
    """Each gap that was missed, and the verdict that it ended with."""
    turns: tuple[Exchange, ...]


class Interviews(Frozen):
    cases: int
    gaps: int
    per_criterion: int
    apart: int
    """Cases that the rubric ends before any question, by their labels. No arm counts them."""
    apart_exited: int
    """How many of those the real assessor ended before any question."""
    arms: dict[ArmName, Arm]
    missed_less_cut: Estimate | None
    """Our share of gaps missed less the cut questionnaire's, on the same resamples."""
    curve: tuple[tuple[float, float], ...]
    """The questionnaire cut to each length: questions for a case, and the share of gaps missed."""
    misses: tuple[Miss, ...]


def compare(
    arms: Mapping[ArmName, Sequence[Conversation]],
    apart: Sequence[Conversation],
    curve: Sequence[int],
    marker: Marker,
    *,
    per_criterion: int,
    price: Price | None,
    timed: bool,
) -> Interviews:
    ours = arms["ours"]
    bootstrap = Bootstrap([each.respondent.case.cluster for each in ours])
    gaps = [len(each.respondent.gaps) for each in ours]
    lengths = np.unique(np.linspace(0, len(curve) - 1, _CURVE_POINTS).round().astype(int))
    return Interviews(
        cases=len(ours),
        gaps=sum(gaps),
        per_criterion=per_criterion,
        apart=len(apart),
        apart_exited=sum(each.exits_at_once for each in apart),
        arms={name: _arm(bootstrap, arm, marker, price, timed) for name, arm in arms.items()},
        missed_less_cut=bootstrap.estimate(
            metrics.ratio(_missed(ours) - _missed(arms["cut"]), gaps)
        ),
        curve=tuple((n / len(ours), curve[n] / curve[0]) for n in lengths if curve[0]),
        misses=tuple(
            Miss(
                case=each.respondent.case.id,
                gaps={id: each.verdicts[id].state for id in each.respondent.missed},
                turns=tuple(each.respondent.exchanges),
            )
            for each in ours
            if each.respondent.missed
        ),
    )


def _arm(
    bootstrap: Bootstrap,
    arm: Sequence[Conversation],
    marker: Marker,
    price: Price | None,
    timed: bool,
) -> Arm:
    respondents, cases = [each.respondent for each in arm], max(1, len(arm))
    asked = np.array([len(each.exchanges) for each in respondents])
    whole = np.array([len(form(each.case)) for each in respondents])
    kinds = [exchange.worth for each in respondents for exchange in each.exchanges]
    callers = [each.caller for each in arm if each.caller]
    usage = sum((each.usage for each in callers), Usage())
    cost = cost_of(usage, price)
    return Arm(
        questions=bootstrap.estimate(metrics.mean(asked)),
        fewer_questions=bootstrap.estimate(metrics.ratio(whole - asked, whole)),
        kinds={kind: kinds.count(kind) / cases for kind in get_args(Worth)},
        gaps_missed=bootstrap.estimate(
            metrics.ratio(_missed(arm), [len(each.gaps) for each in respondents])
        ),
        important_gap_stops=bootstrap.estimate(
            metrics.mean([each.missed_an_important_gap for each in respondents])
        ),
        final_accuracy=bootstrap.estimate(
            metrics.ratio([_right(each, marker) for each in arm], whole)
        ),
        calls=usage.calls / cases,
        tokens=usage.tokens / cases,
        cost=None if cost is None else cost / cases,
        seconds_per_call=(
            sum(each.seconds for each in callers) / usage.calls if timed and usage.calls else None
        ),
        exits=sum(each.exited for each in arm),
        failed=sum(each.failed for each in arm),
    )


def _missed(arm: Sequence[Conversation]) -> metrics.Floats:
    return np.array([len(each.respondent.missed) for each in arm], float)


def _right(conversation: Conversation, marker: Marker) -> int:
    """Every arm is held to what the respondent could have told, so not asking is no way out."""
    case = conversation.respondent.case
    told = fill_in(case, form(case))
    return sum(
        marker.state(conversation.verdicts[each.id]) is told.state(each.id) for each in form(case)
    )
