"""The parts of an assessment that need no model: choosing excerpts, and running checks."""

from onrecord.assessors.retrieval import retrieve
from onrecord.cases.case_record import CaseRecord
from onrecord.policy.requests import Setup
from onrecord.policy.snapshots import Plan, Snapshot
from onrecord.policy.verdicts import Verdict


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
