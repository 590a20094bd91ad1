"""Builds each model request again from its snapshot, and holds it against its sealed digest."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import get_args

from onrecord.assessors.base import ModelError
from onrecord.assessors.exchanges import prompt_digest
from onrecord.assessors.providers import Provider
from onrecord.assessors.rendering import render, render_ballot
from onrecord.cases.case_record import CaseRecord
from onrecord.policy.events import Assessed, Picked
from onrecord.policy.requests import Ballot
from onrecord.policy.snapshots import Snapshot
from onrecord.policy.state import CaseState


@dataclass(frozen=True, slots=True)
class Rebuilding:
    rebuilt: bool
    matched: bool = False
    """The record holds the digest of what was sent, and this is it."""
    problem: str | None = None


def rebuild_requests(
    record: CaseRecord, state: CaseState, snapshot: Snapshot, event: Assessed
) -> Iterator[Rebuilding]:
    setup, sealed = snapshot.setup, {each.call: each for each in event.exchanges}
    is_prompted = setup.model.partition(":")[0] in get_args(Provider)
    for call, criteria in enumerate(snapshot.plan.calls):
        request, sent = record.request(snapshot, call, state), sealed.get(call)
        name = f"call {call + 1} of snapshot {snapshot.plan.number}"
        try:
            if sent.of == "prompt" if sent else is_prompted:
                digest = prompt_digest(render(request))
            else:
                digest = request.sha256() if sent else ""
        except ModelError:
            # A worker that could not build its assessor names no real prompt, and gets no reply.
            verdicts = (event.verdicts.get(id) for id in criteria)
            answered = sent or any(each and not each.cause for each in verdicts)
            problem = f"{name} was answered under a prompt version that does not exist"
            yield Rebuilding(False, problem=problem if answered else None)
            continue
        yield _compared(name, digest, sent.request if sent else None)


def rebuild_ballot(ballot: Ballot, event: Picked) -> Iterator[Rebuilding]:
    if sent := event.pick.exchange:
        try:
            digest = prompt_digest(render_ballot(ballot))
        except ModelError:
            digest = ""
        yield _compared("the selector's call", digest, sent.request)


def _compared(name: str, digest: str, sealed: str | None) -> Rebuilding:
    problem = f"{name}, built again, is not the request whose digest was sealed"
    return Rebuilding(True, digest == sealed, problem if sealed not in (None, digest) else None)
