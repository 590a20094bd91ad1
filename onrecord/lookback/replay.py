"""Reaches a case's decisions again from its record. No model is called, or even constructed."""

import asyncio
from collections.abc import Iterator, Sequence

from temporalio.client import WorkflowHistory

from onrecord.cases.case_record import CaseRecord
from onrecord.errors import DamagedError
from onrecord.frozen import Frozen
from onrecord.lookback.bundles import IMPOSSIBLE
from onrecord.lookback.histories import History, is_archived, replay_histories
from onrecord.lookback.rederiving import Unconfirmed, problems
from onrecord.lookback.requests import Rebuilding, rebuild_ballot, rebuild_requests
from onrecord.policy.events import Assessed, Balloted, Decided, Picked, Snapshotted
from onrecord.policy.receipts import Closure, Decision, Outcome
from onrecord.record.cipher import KeySource


class Mismatch(Frozen):
    entry: int
    event: str
    problem: str


class Replay(Frozen):
    case: str
    ok: bool
    """No event is a mismatch, and every history that there is replays."""
    decisions: int
    decisions_matched: int
    outcome: Outcome | None
    """As re-derived. `None` while the case is open."""
    decision: Decision | None
    """As re-derived: the rubric's, whatever override is in force."""
    recorded_decision: Decision | None
    snapshots: int
    requests: int
    """Model requests rebuilt, and not sent."""
    requests_matched: int = 0
    """Those that have the digest which was sealed for them. The first release sealed none."""
    quotes: int
    checks: int
    mismatches: tuple[Mismatch, ...]
    histories: tuple[History, ...] = ()
    notes: tuple[str, ...] = ()
    """What could not be replayed."""
    head: str


async def replay(
    record: CaseRecord, keys: KeySource, live: WorkflowHistory | None = None
) -> Replay:
    """Both layers: the sealed events, then the archived histories and `live`."""
    derived = await asyncio.to_thread(rederive, record)
    histories = await replay_histories(record, keys, live)
    return derived.model_copy(
        update={
            "ok": derived.ok and not any(each.problem for each in histories),
            "histories": histories,
            "notes": (*derived.notes, *_missing(record, histories)),
        }
    )


def rederive(record: CaseRecord) -> Replay:
    """The sealed events alone."""
    mismatches, matched, snapshots = list[Mismatch](), list[bool](), list[Snapshotted]()
    closure: Closure | None = None
    notes = list[str]()
    requests, balloted = list[Rebuilding](), None
    quotes = checks = 0
    for moment in record.moments():
        event, snapshot = moment.event, snapshots[-1].snapshot if snapshots else None
        try:
            found = list(problems(record, moment, snapshot))
            rebuilt = list[Rebuilding]()
            if isinstance(event, Assessed) and snapshot and moment.before:
                rebuilt += rebuild_requests(record, moment.before, snapshot, event)
            elif isinstance(event, Picked) and balloted:
                rebuilt += rebuild_ballot(balloted.ballot, event)
            requests += rebuilt
            found += (each.problem for each in rebuilt if each.problem)
            if isinstance(event, Decided) and event.receipt.closure and moment.before:
                step = record.policy.decide(moment.before, event.at)
                closure = step.receipt.closure if isinstance(step, Decided) else None
        except DamagedError as error:
            found = [str(error)]
        except IMPOSSIBLE:
            found = ["it names something that the case does not hold"]
        entry = moment.entry.sequence
        wrong = [each for each in found if isinstance(each, str)]
        mismatches += (Mismatch(entry=entry, event=event.type, problem=each) for each in wrong)
        notes += (
            f"The check for {each.criterion} in entry {entry} took too long to run again, so only "
            "its quotes were checked."
            for each in found
            if isinstance(each, Unconfirmed)
        )
        if isinstance(event, Snapshotted):
            snapshots.append(event)
        elif isinstance(event, Balloted):
            balloted = event
        elif isinstance(event, Assessed) and snapshot:
            checks += len(snapshot.plan.checks)
            quotes += sum(len(verdict.quotes) for verdict in event.verdicts.values())
        elif isinstance(event, Decided):
            matched.append(not wrong)
    recorded = record.state.closure
    return Replay(
        case=record.case,
        ok=not mismatches,
        decisions=len(matched),
        decisions_matched=sum(matched),
        outcome=closure.outcome if closure else None,
        decision=closure.decision if closure else None,
        recorded_decision=recorded.decision if recorded else None,
        snapshots=len(snapshots),
        requests=sum(each.rebuilt for each in requests),
        requests_matched=sum(each.matched for each in requests),
        quotes=quotes,
        checks=checks,
        mismatches=tuple(mismatches),
        notes=tuple(notes),
        head=record.head.digest,
    )


def _missing(record: CaseRecord, histories: Sequence[History]) -> Iterator[str]:
    runs = {each.run for each in histories}
    for each in histories:
        if each.follows and each.follows not in runs:
            yield f"The history of run {each.follows} is not archived, so it was not replayed."
    if not is_archived(record):
        why = "is not archived yet" if record.state.closure else "is archived when the case closes"
        live = any(each.origin == "temporal" for each in histories)
        done = "Temporal's copy was replayed" if live else "it was not replayed"
        yield f"The latest workflow history {why}, so {done}."
