"""The parts of an assessment that need no model: before the call, and after it."""

from onrecord.assessors.base import ModelError
from onrecord.assessors.retrieval import retrieve
from onrecord.assessors.times import with_times
from onrecord.cases.bodies import submissions
from onrecord.cases.case_record import CaseRecord
from onrecord.policy.requests import Request, Setup
from onrecord.policy.snapshots import Plan, Snapshot
from onrecord.policy.verdicts import Findings, Reply, Verdict, unassessed
from onrecord.values.reading import with_values


def fitted(record: CaseRecord, setup: Setup) -> Setup:
    """With a prompt no newer than the case's policy understands."""
    newest = record.policy.prompt
    is_newer = setup.prompt.isdecimal() and int(setup.prompt) > newest
    return setup.model_copy(update={"prompt": str(newest)}) if is_newer else setup


def snapshot(record: CaseRecord, plan: Plan, setup: Setup) -> Snapshot:
    excerpts = {}
    if setup.room is not None:
        passages = record.passages(plan)
        for call, ids in enumerate(plan.calls):
            criteria = tuple(map(record.state.criterion, ids))
            if (spans := retrieve(criteria, passages, setup.room)) is not None:
                excerpts[call] = spans
    return Snapshot(plan=plan, setup=setup, excerpts=excerpts)


def check(record: CaseRecord, snapshot: Snapshot) -> dict[str, Verdict]:
    if not snapshot.plan.checks:
        return {}
    return record.policy.check(record.check_request(snapshot), record.contents(snapshot.plan))


def accept(record: CaseRecord, request: Request, reply: Reply | ModelError) -> Findings:
    """What counts of the reply to one of the latest snapshot's requests, as one attempt."""
    if isinstance(reply, ModelError):
        verdicts = unassessed((each.id for each in request.criteria), reply.failure)
        failed = Findings(verdicts=verdicts, retry_after=reply.retry_after)
        return failed.costing(0 if reply.failure == "budget" else 1)
    state = record.state
    assert state.plan is not None
    reply = with_times(reply, state.at, request.language, state.terms.calendar)
    if any(each.value for each in request.criteria):
        times = (event.at for _, event in record.events for _ in submissions(event))
        written = {f"e{n}": at for n, at in enumerate(times, 1)}
        reply = with_values(request, reply, state.rubric, written)
    return record.policy.accept(request, reply, record.contents(state.plan)).costing(1)
