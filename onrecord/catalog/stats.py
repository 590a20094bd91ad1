"""The figures of `onrecord stats` and the dashboard. docs/production.md defines each one.

A rate with nothing to divide by is `None`, and so is the cost of a model that has no price.
"""

from datetime import date, datetime

from onrecord.frozen import Frozen


class CaseCounts(Frozen):
    """The cases opened in the period, as they stand now."""

    total: int
    by_status: dict[str, int]
    by_outcome: dict[str, int]
    by_decision: dict[str, int]
    stalled: int


class Selections(Frozen):
    """Each selection is valid or a fallback, and an abstention is one cause of a fallback."""

    total: int
    valid: int
    abstentions: int
    fallbacks: int
    fallbacks_by_cause: dict[str, int]
    valid_rate: float | None
    abstention_rate: float | None
    fallback_rate: float | None


class Latency(Frozen):
    calls: int
    median_seconds: float | None
    p95_seconds: float | None


class ModelUse(Frozen):
    model: str
    calls: int
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    cost: float | None


class Approvals(Frozen):
    requested: int
    approved: int
    denied: int
    expired: int
    overtaken: int
    approved_share: float | None
    """Of those that a person approved or denied."""
    median_seconds_to_approve: float | None


class Rejections(Frozen):
    """The rejections recommended in the period, and what people have made of them."""

    total: int
    awaiting: int
    confirmed: int
    overridden: int
    superseded: int


class Day(Frozen):
    day: date
    opened: int
    closed: int
    selections: int
    abstentions: int
    fallbacks: int
    approvals_requested: int
    approved: int
    denied: int
    model_calls: int
    tokens: int
    cost: float | None


class Stats(Frozen):
    rubric: str | None
    since: datetime | None
    cases: CaseCounts
    decisions: int
    """Every receipt: the pinned ones, those by rule, and the selections."""
    pinned: int
    by_rule: int
    selections: Selections
    model_selections: Selections
    """The selections that a model was asked for."""
    selector_latency: Latency
    model_calls: int
    tokens: int
    cost: float | None
    models: tuple[ModelUse, ...]
    unpriced: tuple[str, ...]
    """The models that were used and are not in the `prices` setting."""
    approvals: Approvals
    rejections: Rejections
    failed_sends: int
    failed_actions: int
    """Approved tool calls that failed, in the cases opened in the period."""
    warnings: tuple[str, ...]
    days: tuple[Day, ...]
    """Oldest first, with none left out."""
