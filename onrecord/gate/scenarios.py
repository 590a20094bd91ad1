"""A recorded case as a scenario: what the world did, apart from what the policy made of it.

A scenario holds personal text, so it is read from the record for one comparison and never stored.
"""

import hashlib
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cache
from itertools import pairwise
from typing import Any, cast

from onrecord.cases.case_record import CaseRecord, Moment
from onrecord.policy import events, messages
from onrecord.policy.amendments import Rated
from onrecord.policy.evidence import Blob, Submission
from onrecord.policy.receipts import Decision, Option, ask_digest
from onrecord.policy.requests import Pick, Request, Setup
from onrecord.policy.state import CaseState
from onrecord.policy.steps import Wait
from onrecord.policy.tools import ToolInfo
from onrecord.policy.verdicts import Failure, Findings, Usage
from onrecord.policy.versions import policy_of
from onrecord.rubrics.schema import State

OPERATOR = "operator"
# Only the policy reads these. Listed this way round, so that a new field counts as seen.
_UNSEEN = {"weight", "required", "must_have", "scored", "accept", "actions", "label", "why"}
_UNSEEN |= {"applies_if"}


@dataclass(frozen=True)
class Arrival:
    """One message, and what brought it on."""

    message: messages.Message
    reply_to: str | None
    """What the case was waiting for, if this is it. See `waiting_for`."""
    delay: timedelta
    """A reply counts from when it was asked for; anything else from the message before."""
    answers_before: int
    interrupts: tuple[str, int] | None
    """If the case was still working: after which event since the message before, as type and n."""
    first_evidence: int


@dataclass(frozen=True)
class ToolResult:
    items: tuple[Submission, ...] | None
    """`None` if the call failed."""
    first_evidence: int


@dataclass(frozen=True)
class Known:
    """What a person said one verdict should be."""

    criterion: str
    state: State | None
    level: float | None


@dataclass
class Scenario:
    record: CaseRecord
    arrivals: list[Arrival] = field(default_factory=list)
    requested: Counter[str] = field(default_factory=Counter)
    """How often each question was put, and each approval sought."""
    ignored_until: dict[str, datetime] = field(default_factory=dict)
    tools: dict[str, ToolInfo] = field(default_factory=dict)
    surveyed: bool = False
    results: dict[str, ToolResult] = field(default_factory=dict)
    """By the digest of the tool call."""
    verdicts: dict[str, list[Findings]] = field(default_factory=dict)
    """By `request_key`, in order: a request that failed may have been made again."""
    picks: dict[str, Pick | Failure] = field(default_factory=dict)
    """By the digest of the ballot."""
    setups: dict[str, Setup] = field(default_factory=dict)
    """By the model's name."""

    @property
    def known_decision(self) -> Decision | None:
        case = self.record.view()
        return case.decision if case.overrides or case.confirmation else None

    @property
    def known_verdicts(self) -> list[Known]:
        rated = (each for each in self.record.amendments if isinstance(each, Rated))
        known = []
        for each in {(each.by, each.criterion): each for each in rated}.values():
            right = self.record.state.verdict(each.criterion) if each.fair else each
            if right.state is not None or right.score is not None:
                known.append(Known(each.criterion, right.state, right.score))
        corrections = self.record.view().corrections
        return [*known, *(Known(each.criterion, each.state, each.score) for each in corrections)]


def action_key(option: Option) -> str:
    """The same for the same question, tool call or message under any version of a rubric."""
    return option.digest or ask_digest(option.criterion)


def waiting_for(state: CaseState) -> str:
    """An answer about a criterion, the approval of an action, or else a person who took over."""
    pending = state.pending
    if pending and pending.receipt.option and pending.stage == "awaiting_approval":
        return f"approve:{action_key(pending.receipt.option)}"
    if state.open_question:
        return ask_digest(state.open_question.criterion)
    return OPERATOR


def request_key(request: Request, terms: events.Terms) -> str:
    """Equal for two requests that give a model the same thing, and whose replies are read alike."""
    # In a judgement these two say whose words earn credit, and what an omission scores.
    is_read = request.purpose == "judge" and terms.policy > 1
    fields = _UNSEEN - {"required", "scored"} if is_read else _UNSEEN
    # Drafts are wanted in an order that weights decide, and a draft changes no verdict.
    unseen = {"criteria": {"__all__": fields}, "standing": {"__all__": {"quotes"}}, "draft": True}
    seen = request.model_dump_json(exclude=cast(Any, unseen))
    seen += f"policy {terms.policy}"
    if any(each.value for each in request.criteria):  # These say how code reads 03/04 and 1,500.
        seen += f"{terms.rubric.language} {terms.rubric.locale}"
    return hashlib.sha256(seen.encode()).hexdigest()


def scenario_of(record: CaseRecord) -> Scenario:
    """Fetches every document, so that replaying it reads nothing more from the store."""
    record = replace(record, fetch=cache(record.fetch))
    for content in (each.content for each in record.submissions):
        if isinstance(content, Blob):
            record.fetch(content)
    scenario, moments = Scenario(record), list(record.moments())
    _note_people(scenario, moments)
    for earlier, moment in pairwise(moments):
        _note_models_and_tools(scenario, earlier, moment)
    return scenario


def _note_people(scenario: Scenario, moments: list[Moment]) -> None:
    last_message = last_request = moments[0].event.at
    since, latest, answers = Counter[str](), "opened", 0
    for moment in moments:
        event, before = moment.event, moment.before or moment.after
        if isinstance(event, events.Received):
            reply_to = (
                waiting_for(before) if _is_reply(before, event.message, moment.after) else None
            )
            began = max(last_message, last_request) if reply_to else last_message
            in_a_burst = latest in ("opened", "received") and event.at == before.at
            step = policy_of(before).decide(before, before.at)
            working = in_a_burst or not isinstance(step, Wait)
            scenario.arrivals.append(
                Arrival(
                    message=event.message,
                    reply_to=reply_to,
                    delay=max(event.at - began, timedelta()),
                    answers_before=answers,
                    interrupts=(latest, since[latest]) if working else None,
                    first_evidence=len(before.evidence) + 1,
                )
            )
            answers += bool(reply_to and before.open_question)
            last_message, since = event.at, Counter()
        elif is_request(event, moment.after):
            scenario.requested[waiting_for(moment.after)] += 1
            last_request = event.at
        elif _lapses(event, before):
            scenario.ignored_until[waiting_for(before)] = event.at
        latest = event.type
        since[latest] += 1


def is_request(event: events.Event, after: CaseState) -> bool:
    """Whether the event puts a question, or asks for an approval."""
    return isinstance(event, events.Telling) and waiting_for(after) != OPERATOR


def _is_reply(before: CaseState, message: messages.Message, after: CaseState) -> bool:
    """From policy 2 a question stays open until its reply has been assessed."""
    asked, body = before.open_question, message.body
    items = body.items if isinstance(body, messages.Submit) else ()
    if asked and any(each.question == asked.id for each in items):
        return True
    return waiting_for(before) not in (OPERATOR, waiting_for(after))


def _lapses(event: events.Event, before: CaseState) -> bool:
    expired = isinstance(event, events.Observed) and event.result == "expired"
    return expired or event.at >= before.deadline


def _note_models_and_tools(scenario: Scenario, earlier: Moment, moment: Moment) -> None:
    state = earlier.after
    match earlier.event, moment.event:
        case events.Snapshotted(snapshot=snapshot), events.Assessed() as assessed:
            scenario.setups[state.terms.model] = snapshot.setup
            calls = snapshot.plan.calls if snapshot.plan.attempts else ()
            for call, ids in enumerate(calls):
                key = request_key(scenario.record.request(snapshot, call, state), state.terms)
                found = Findings(
                    verdicts={id: each for id, each in assessed.verdicts.items() if id in ids},
                    usage=_share(assessed.usage, call, len(calls)),
                    acts=None if call else assessed.acts,
                    drafts={id: each for id, each in assessed.drafts.items() if id in ids},
                )
                scenario.verdicts.setdefault(key, []).append(found)
        case events.Balloted(ballot=ballot), events.Picked() as picked:
            scenario.setups[state.terms.selector or state.terms.model] = ballot.setup
            scenario.picks[ballot.sha256()] = picked.failure or picked.pick
        case _, events.Surveyed(tools=tools):
            scenario.tools, scenario.surveyed = scenario.tools | tools, True
        case _, events.Observed(result="succeeded" | "failed") as observed:
            assert state.pending is not None and state.pending.receipt.option is not None
            items = observed.items if observed.result == "succeeded" else None
            key = action_key(state.pending.receipt.option)
            scenario.results[key] = ToolResult(items, len(state.evidence) + 1)


def _share(usage: Usage, call: int, calls: int) -> Usage:
    """A record has only the sum over a snapshot's calls. These shares add up to it exactly."""
    return Usage(**{name: (amount + call) // calls for name, amount in usage})
