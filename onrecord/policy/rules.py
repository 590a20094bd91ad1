"""What a policy version consists of. A later version replaces the parts that differ."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from pydantic import JsonValue

from onrecord.policy.amendments import NoticeKind
from onrecord.policy.events import Event, Opened
from onrecord.policy.evidence import Content, Item
from onrecord.policy.messages import Message
from onrecord.policy.receipts import Decision, Option, Outcome, Score
from onrecord.policy.requests import Request
from onrecord.policy.snapshots import Snapshot
from onrecord.policy.state import CaseState, Pending
from onrecord.policy.steps import Step
from onrecord.policy.verdicts import Findings, Reply, Verdict
from onrecord.rubrics.schema import Bands, CallTool, Criterion, Rubric, SendMessage, ValueSpec

Verdicts = Mapping[str, Verdict]
Contents = Mapping[str, Content]


def _none(state: CaseState) -> tuple[str, ...]:
    return ()


def _after_ordinary_time(state: CaseState, pending: Pending) -> datetime:
    return pending.since + state.rubric.approval.expires


@dataclass(frozen=True, kw_only=True)
class Policy:
    """Every function is pure. Each is described where a version defines it."""

    version: int
    prompt: int
    """The newest prompt whose replies this version understands."""
    longest_life: timedelta

    # The loop.
    begin: Callable[[Opened], CaseState]
    apply: Callable[[CaseState, Event], CaseState]
    decide: Callable[[CaseState, datetime], Step]
    notices_for: Callable[[CaseState, Event], tuple[NoticeKind, ...]]

    # Which messages a case takes.
    is_repeat: Callable[[CaseState, Sequence[Message], Message], bool]
    admit: Callable[[CaseState, Sequence[Message], Message, datetime], Message]
    may_approve: Callable[[Sequence[str], str], bool]
    approval_expiry: Callable[[CaseState, Pending], datetime] = _after_ordinary_time

    # What an assessor is given, and what is accepted from it.
    model_request: Callable[[CaseState, Snapshot, int, Sequence[Item]], Request]
    check_request: Callable[[CaseState, Snapshot, Sequence[Item]], Request]
    accept: Callable[[Request, Reply, Contents | None], Findings]
    check: Callable[[Request, Contents | None], dict[str, Verdict]]
    is_within_limits: Callable[[ValueSpec, JsonValue, date | None], bool] | None = None
    """`None` in a version that has no values."""

    # What a criterion means where its rubric is silent.
    bar: Callable[[Criterion], int]
    own_question: Callable[[Criterion], str]

    # The result.
    share: Callable[[Criterion, Verdict | None], float | None]
    score: Callable[[Sequence[Criterion], Verdicts], Score]
    gaps: Callable[[Sequence[Criterion], Verdicts], tuple[str, ...]]
    screen: Callable[[Bands, Sequence[Criterion], Verdicts], Decision]
    is_for_a_person: Callable[[CaseState, Outcome], bool]
    inapplicable: Callable[[CaseState], tuple[str, ...]] = _none
    unchecked: Callable[[CaseState], Sequence[str]] = _none
    """The verdicts that a rejection would rest on, and that are due a second look."""

    # Tools and messages.
    action_of: Callable[[CaseState, Option], CallTool | SendMessage]
    arguments: Callable[[CaseState, CallTool], dict[str, JsonValue]]
    context_needed: Callable[[Rubric], set[str]]

    # What people are shown of an open case.
    progress: Callable[[CaseState], tuple[int, int]]
    is_stalled: Callable[[CaseState], bool]
