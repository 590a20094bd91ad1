"""What `onrecord eval` found. It is the `--json` output, so fields are never renamed."""

from typing import Literal

from onrecord.evals.comparison import Interviews
from onrecord.evals.figures import Figures, Mistake
from onrecord.evals.second_looks import SecondLooks
from onrecord.evals.spending import Partial, Spent
from onrecord.evals.trials import Trials
from onrecord.evals.values import ValueFigures
from onrecord.frozen import Frozen
from onrecord.policy.requests import Setup


class Calibrated(Frozen):
    model: str
    """The name that selects the saved calibration, which was fitted on every example."""
    on: str
    examples: int
    learned: int
    """How many of the `criteria` had enough labels. The rest stay zero-shot."""
    criteria: int
    folds: int
    cross_validated: int
    """The cases that overlap the examples, and were scored by a fit that left them out."""


class Report(Frozen):
    format: Literal[1] = 1
    dataset: str
    split: str | None
    model: str
    setup: Setup
    cases: int
    partial: Partial | None
    accuracy: float
    macro_f1: float
    value_accuracy: float | None = None
    """The share of labelled values that came out exactly right. `values` has it by type."""
    calibration: Calibrated | None
    spent: Spent
    assessment: Figures
    values: ValueFigures | None = None
    trials: Trials | None
    interviews: Interviews | None
    second_looks: SecondLooks | None = None
    failures: tuple[Mistake, ...]
