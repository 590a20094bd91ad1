"""All that the policy knows about a case. It holds no document, so it stays small."""

import hashlib
import json
from datetime import datetime
from typing import Literal

from pydantic import JsonValue

from onrecord.frozen import Stored
from onrecord.policy.amendments import Corrected
from onrecord.policy.conversation import Cue, Raised
from onrecord.policy.events import Picked, Question, Terms
from onrecord.policy.evidence import Evidence
from onrecord.policy.receipts import Closure, Reason, Receipt, Result
from onrecord.policy.snapshots import Plan
from onrecord.policy.tools import ToolInfo
from onrecord.policy.verdicts import Act, Cause, Flaw, Quote, Usage, Verdict
from onrecord.rubrics.schema import Criterion, Rubric, State

_NOTHING_YET = Verdict(state=State.NOT_OBSERVED)


class Pending(Stored):
    """The decision whose result is not known yet. A case has at most one."""

    receipt: Receipt
    question: Question | None = None
    stage: Literal["awaiting_approval", "ready", "dispatched"]
    since: datetime
    """When it was decided, then when it was dispatched, then when the last reminder went."""
    approvers: tuple[str, ...] = ()
    tool: ToolInfo | None = None
    reminders: int = 0


class Selecting(Stored):
    """A selector was asked, and no decision has used its reply yet."""

    fingerprint: str
    since: datetime
    picked: Picked | None = None


class Conversation(Stored):
    """Where things stand with the respondent. Under policy 1 it stays empty."""

    language: str | None = None
    unheard: tuple[Quote, ...] = ()
    """The beginning of each message that the case has not yet responded to."""
    acts: tuple[Act, ...] | None = None
    """What an assessor found those messages to do, once one has."""
    unclear: tuple[Quote, ...] = ()
    drafts: dict[str, str] = {}
    corrections: tuple[str, ...] = ()
    """The ids of the answers that corrected an earlier one."""
    owed: tuple[Cue, ...] = ()
    """What the respondent is still to be told."""
    raising: tuple[Raised, ...] = ()
    """What staff are still to be told."""
    raised: tuple[Raised, ...] = ()
    say: str | None = None
    """What the respondent was last told, until they write again."""
    aside: Question | None = None
    """Put ahead of the pending question: a skipped one again, or whether they want to stop."""
    confirming: bool = False
    """The aside asks whether they want to stop."""
    skipped: tuple[str, ...] = ()
    """The questions whose skip can be undone."""
    replies: int = 0
    """Turns that spent no question."""
    frustrations: int = 0
    remind_at: datetime | None = None
    by_mail: bool = False
    """Their latest answer came by mail."""
    together: int = 1
    """How many of the latest questions were put at once."""
    offered: tuple[Question, ...] = ()
    """Put beside the first question in a mailed invitation, and not counted as asked."""


class Outage(Stored):
    """The assessor is failing in a way that may pass."""

    since: datetime
    latest: datetime
    tries: int
    retry_at: datetime | None
    """`None` once the rubric's patience has run out."""


class Correction(Stored):
    """A named person's verdict that is in force, beside the one that it replaced."""

    given: Corrected
    verdict: Verdict
    original: Verdict
    evidence: int
    """How many items of evidence the case had then."""
    variant: str | None


class CaseState(Stored):
    terms: Terms
    opened_at: datetime
    at: datetime
    """The time of the latest event."""
    deadline: datetime
    messages: dict[str, str] = {}
    """The digest of each message, by id. It outlives runs, as Temporal's update ids do not."""
    evidence: tuple[Evidence, ...] = ()

    variant: str | None = None
    choosing_variant: bool = False
    variant_is_a_guess: bool = False
    """The evidence could not tell, so the default was used."""
    plan: Plan | None = None
    """Of the latest snapshot."""
    assessing: bool = False
    assessed: int = 0
    """How many items of evidence the verdicts take into account."""
    verdicts: dict[str, Verdict] = {}
    flaws: dict[str, Flaw] = {}
    """Flawed verdicts that have not had their one repair."""
    usage: Usage = Usage()
    unread: dict[str, Cause] = {}
    """Criteria whose latest assessment failed. Their verdicts may rest on older evidence alone."""
    failed_at: datetime | None = None
    """When that happened, until the next message makes it worth trying again."""

    tools: dict[str, ToolInfo] | None = None
    """`None` when they must be surveyed again."""
    selecting: Selecting | None = None
    pinned: str | None = None
    decisions: int = 0
    pending: Pending | None = None
    last_result: tuple[str, Result] | None = None
    """The receipt that was completed last, and its result."""
    questions: tuple[Question, ...] = ()
    tool_calls: int = 0
    spent: tuple[str, ...] = ()
    """Digests of the tool calls and messages that ran or were refused. None is offered twice."""

    taken_over_by: str | None = None
    person_requested: bool = False
    cancelled: bool = False
    closure: Closure | None = None

    # From policy 2.
    conversation: Conversation = Conversation()
    outage: Outage | None = None
    inapplicable: tuple[str, ...] = ()
    """The criteria whose `if` is not met."""
    variant_is_fixed: bool = False
    """A caller or a named person chose it, so evidence does not change it."""
    second_looks: dict[str, Literal["agreed", "disagreed", "failed"]] = {}
    ending: tuple[Reason, str | None] | None = None
    """Why the case must close next, and the criterion that it concerns."""
    corrections: dict[str, Correction] = {}

    @property
    def rubric(self) -> Rubric:
        return self.terms.rubric

    @property
    def criteria(self) -> tuple[Criterion, ...]:
        """Those that apply to this subject, as things stand."""
        return tuple(each for each in self.all_criteria if each.id not in self.inapplicable)

    @property
    def all_criteria(self) -> tuple[Criterion, ...]:
        return self.rubric.criteria_for(self.variant)

    @property
    def values(self) -> dict[str, JsonValue]:
        found = ((each.id, self.verdict(each.id).value) for each in self.criteria)
        return {id: value.value for id, value in found if value}

    def criterion(self, id: str) -> Criterion:
        return next(each for each in (*self.all_criteria, *self.rubric.conditions) if each.id == id)

    def verdict(self, criterion: str) -> Verdict:
        return self.verdicts.get(criterion, _NOTHING_YET)

    def question(self, id: str | None) -> Question | None:
        return next((each for each in reversed(self.answerable) if each.id == id), None)

    @property
    def answerable(self) -> tuple[Question, ...]:
        """Every question that the respondent has been shown, whether or not it counts as asked."""
        return (*self.conversation.offered, *self.questions)

    @property
    def open_question(self) -> Question | None:
        if self.pending and self.pending.stage == "dispatched":
            return self.conversation.aside or self.pending.question
        return None

    @property
    def last_asked(self) -> tuple[Question, ...]:
        return self.questions[-self.conversation.together :]

    @property
    def also_open(self) -> tuple[Question, ...]:
        """Those that were put with the open question, and that nothing has answered since."""
        if self.open_question is None or self.conversation.aside:
            return ()
        states = {each.id: self.verdict(each.id).state for each in self.criteria}
        offered = self.conversation.offered if len(self.questions) == 1 else ()
        others = (*self.last_asked[1:], *offered)
        return tuple(q for q in others if states.get(q.criterion or "") is q.state)

    def questions_about(self, criterion: str | None) -> list[Question]:
        return [question for question in self.questions if question.criterion == criterion]

    @property
    def keep_until(self) -> datetime:
        """How long entries written now are locked. A case rarely outlives its deadline."""
        return max(self.deadline, self.at) + self.rubric.retention

    @property
    def digest(self) -> str:
        """What a workflow and its record must agree on before anything more is sealed.

        Workers of different releases compare it, so what goes in cannot change.
        """
        pending, closure = self.pending, self.closure
        option = pending and pending.receipt.option
        facts = (
            (len(self.messages), len(self.evidence), self.decisions, self.tool_calls, self.spent),
            (self.variant, self.plan and self.plan.number, self.taken_over_by),
            [(id, each.state, each.score) for id, each in sorted(self.verdicts.items())],
            [(each.id, each.criterion, each.text) for each in self.questions],
            pending and (pending.receipt.id, pending.stage, pending.reminders),
            option and (option.action, option.criterion, option.digest),
            closure and (closure.outcome, closure.reason, closure.decision),
        )
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:32]
