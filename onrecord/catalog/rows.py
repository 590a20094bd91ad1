"""What the index returns. Anyone's words in it come from a case's encrypted summary."""

from datetime import datetime

from pydantic import JsonValue, computed_field

from onrecord.cases import wording
from onrecord.cases.summary import Finding
from onrecord.catalog.paging import Page
from onrecord.frozen import Frozen
from onrecord.policy.amendments import Complaint, NoticeKind
from onrecord.policy.events import Mode
from onrecord.policy.receipts import Decision, Outcome, Reason
from onrecord.policy.views import Status
from onrecord.rubrics.schema import Rubric, State, ValueType


class PendingApproval(Frozen):
    """The action's text, arguments and approvers are in the record alone."""

    id: str
    action: str
    criterion: str | None
    tool: str | None
    requested_at: datetime
    expires_at: datetime


class CaseRow(Frozen):
    case: str
    rubric: str
    digest: str
    """Of the rubric."""
    variant: str | None
    mode: Mode
    model: str
    stream: str | None
    status: Status
    outcome: Outcome | None
    reason: Reason | None
    decision: Decision | None
    original_decision: Decision | None
    score: float | None
    coverage: float
    gap_count: int
    questions_asked: int
    stalled: bool
    taken_over: bool
    needs_confirmation: bool
    held: bool
    rehearsal: bool = False
    superseded_by: str | None = None
    failed_actions: int = 0
    """Approved tool calls that failed."""
    unattended: int = 0
    """Matters raised to staff since one of them last wrote a reply or a note."""
    approval: PendingApproval | None
    opened_at: datetime
    updated_at: datetime
    deadline: datetime
    closed_at: datetime | None
    subject: str | None = None
    name: str | None = None
    email: str | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def bounds(self) -> tuple[float, float]:
        """The score if every unscored criterion were at its worst, and at its best."""
        lower = (self.score or 0) * self.coverage
        return round(lower, 6), round(lower + 1 - self.coverage, 6)


class ResultRow(CaseRow):
    version: int | None
    """The number that the case's rubric was published under, if it was."""
    gaps: tuple[str, ...]
    values: dict[str, JsonValue]
    criteria: dict[str, Finding]
    """Those that apply to this subject."""


class ResultColumn(Frozen):
    id: str
    label: str
    type: ValueType | None
    """Of the criterion's value, if it has one."""
    options: tuple[str, ...] = ()
    levels: bool = False

    def words(self, value: JsonValue) -> str:
        """Text that only looks like a duration, such as a part number "P8M", stays as it is."""
        is_text = isinstance(value, str) and self.type != "duration"
        return str(value) if is_text else wording.value(value)

    @classmethod
    def all_of(cls, rubric: Rubric) -> list["ResultColumn"]:
        """An id comes twice if two variants give it different types."""
        criteria = (*rubric.criteria, *(c for each in rubric.variants for c in each.criteria))
        columns = (
            cls(
                id=each.id,
                label=each.label or each.id,
                type=each.value.type if each.value else None,
                options=each.value.options if each.value else (),
                levels=bool(each.levels),
            )
            for each in criteria
        )
        return list({(each.id, each.type): each for each in columns}.values())


class Results(Page[ResultRow]):
    rubric: str
    columns: tuple[ResultColumn, ...]
    """The criteria of every version and variant, those of the newest version first."""
    sort: str
    """The order in force, such as `years:desc`."""
    unread: int = 0
    """Cases that may be missing or out of date here. `onrecord reindex` reads or names them."""

    @property
    def mixes_versions(self) -> bool:
        """If so, equal scores may not mean the same."""
        return len({row.digest for row in self.items}) > 1


class FailedSend(Frozen):
    """A notice whose latest attempt through this channel failed."""

    case: str
    notice: str
    kind: NoticeKind
    sequence: int
    """The entry that the notice was built from."""
    channel: str
    at: datetime
    problem: str | None


class ScoreRow(Frozen):
    """One criterion of one closed case."""

    case: str
    rubric: str
    digest: str
    stream: str | None
    mode: Mode
    model: str
    outcome: Outcome
    rehearsal: bool = False
    at: datetime
    """When the case closed."""
    criterion: str
    state: State
    level: float | None
    share: float | None
    """From 0 to 1, or `None` if the state is not scored."""
    weight: float
    scored: bool
    """Whether the criterion counts towards the case's score."""
    fair: int
    unfair: int
    """People, each counted by their latest rating."""
    reasons: dict[Complaint, int]
    """Of the unfair ratings that gave one."""


class RubricUse(Frozen):
    rubric: str
    digest: str
    cases: int
