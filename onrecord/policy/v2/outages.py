"""Waits out a failing assessor on timers, before the rubric's fallback may end the case."""

import hashlib
from datetime import datetime, timedelta

from onrecord.policy.events import Assessed
from onrecord.policy.state import CaseState, Outage
from onrecord.policy.v1 import planning
from onrecord.policy.v1.transitions import changed
from onrecord.policy.v2.facts import assessable, has_a_respondent, owing
from onrecord.policy.verdicts import TRANSIENT

PATIENCE = timedelta(hours=1)
FIRST_PAUSE = timedelta(seconds=10)
LONGEST_PAUSE = timedelta(minutes=5)


def retry_at(state: CaseState) -> datetime | None:
    """When the assessor is tried next, if the case is waiting for it."""
    return state.outage.retry_at if state.outage and assessable(state) else None


def after(state: CaseState, event: Assessed) -> CaseState:
    """`state` has taken in the assessment."""
    # While the variant is open, nothing but its conditions can be tried again.
    ids = [each.id for each in state.rubric.conditions] if state.choosing_variant else state.unread
    if not any(state.unread.get(id) in TRANSIENT for id in ids):
        return changed(state, outage=None)
    patience, now, outage = _patience(state), event.at, state.outage
    if outage is None or (outage.retry_at is None and now - outage.latest > patience):
        outage = Outage(since=now, latest=now, tries=0, retry_at=None)
    end = min(outage.since + patience, state.deadline)
    waits = now < end and not planning.spent_budget(state)
    pause = max(_pause(state, outage.tries).total_seconds(), event.retry_after or 0)
    due = now + timedelta(seconds=min(pause, (end - now).total_seconds())) if waits else None
    state = changed(
        state, outage=Outage(since=outage.since, latest=now, tries=outage.tries + 1, retry_at=due)
    )
    conversation = state.conversation
    is_untold = not outage.tries or (conversation.unheard and conversation.say is None)
    return owing(state, "delayed") if waits and is_untold else state


def _patience(state: CaseState) -> timedelta:
    """Whoever starts a screening or a judgement is waiting for its result."""
    return state.rubric.fallback.patience or (PATIENCE if has_a_respondent(state) else timedelta())


def _pause(state: CaseState, tries: int) -> timedelta:
    """The jitter comes from the case's id, so cases spread out and replay still agrees."""
    seed = hashlib.sha256(f"{state.terms.case}|{tries}".encode()).digest()[0]
    pause: timedelta = min(FIRST_PAUSE * 2 ** min(tries, 10), LONGEST_PAUSE)
    return pause * (256 + seed) // 512
