"""The guarantees. Each check takes one respondent's story, and yields what contradicts it."""

from collections import Counter, defaultdict

from onrecord.cases.bodies import submissions
from onrecord.policy.events import (
    Assessed,
    Balloted,
    Dispatched,
    Observed,
    Picked,
    Received,
    Snapshotted,
)
from onrecord.policy.messages import Review


def lost(story):
    found = _recorded(story)
    for sent in story.log.sent:
        if sent.replies["acknowledged"] and not found[_identity(sent)]:
            yield f"{_name(sent)} was acknowledged, and is in no record"


def doubled(story):
    found = _recorded(story)
    allowed = Counter(
        _identity(sent)
        for sent in story.log.sent
        if sent.replies["acknowledged"] or sent.replies["unknown"]
    )
    for identity, times in found.items():
        if times > allowed[identity]:
            yield f"{str(identity)[-60:]!r} is recorded {times} times, not {allowed[identity]}"


def budget(story):
    for record in story.records:
        state, limits = record.state, record.state.rubric.budget
        for what, spent, limit in (
            ("model calls", state.usage.calls, limits.model_calls),
            ("tokens", state.usage.tokens, limits.tokens),
            ("questions", len(state.questions), limits.questions),
            ("tool calls", state.tool_calls, limits.tool_calls),
        ):
            if limit is not None and spent > limit:
                yield f"{record.case} records {spent} {what}, of {limit}"
    if story.records:
        # The provider cannot tell a linked case from the first, and each has the whole budget.
        limits, cases = story.records[0].state.rubric.budget, len(story.cases)
        for what, spent, limit in (
            ("calls", len(story.model_calls), limits.model_calls),
            ("tokens", sum(call.tokens for call in story.model_calls), limits.tokens),
        ):
            if limit is not None and spent > limit * cases:
                yield f"the provider counts {spent} {what}, of {limit * cases}"


def forked(story):
    written = set()
    for kept in story.cases:
        for sequence, digests in kept.places.items():
            written |= digests
            if len(digests) > 1:
                yield f"{kept.case} has {len(digests)} different entries at {sequence}"
    for head in story.log.heads - written:
        yield f"the client was shown the head {head[:12]}, which is in no chain"


def action(story):
    approvals = [(sent.review, sent.at) for sent in story.log.sent if sent.review]
    sealed = {(record.case, id) for record in story.records for id in _approved_dispatches(record)}
    for call in story.tool_calls:
        if not any(r == (call.case, call.receipt, True) and at < call.at for r, at in approvals):
            yield f"the tool ran for {call.case} {call.receipt}, which nobody had approved"
        if (call.case, call.receipt) not in sealed:
            yield f"the tool ran for {call.case} {call.receipt} with no approved dispatch on record"
    ran = Counter(call.case for call in story.tool_calls)
    for case, times in ran.items():
        if times > 1:  # Each rubric has one tool call.
            yield f"the tool ran {times} times for {case}"
    for record in story.records:
        results = (event.result for _, event in record.events if isinstance(event, Observed))
        if "succeeded" in results and not ran[record.case]:
            yield f"{record.case} says that the tool succeeded, and it never ran"


def repeated(story):
    charged, settled = Counter(), defaultdict(float)
    for record in story.records:
        for about, calls, at in _model_steps(record):
            charged[about] += calls
            settled[about] = max(settled[about], at)
    for about, times in Counter(call.about for call in story.model_calls).items():
        if times > charged[about]:
            yield f"the provider had {times} calls for a step that records {charged[about]}"
    for call in story.model_calls:
        if call.about in settled and (late := call.at - settled[call.about]) > 0:
            yield f"the provider was called {late:.1f} s after the result had reached history"


def unverified(story):
    for kept in story.cases:
        yield from (f"{kept.case}: {problem}" for problem in kept.problems)


def stuck(story):
    if not story.log.finished:
        yield "the client never saw its case close"
    for kept in story.cases:
        yield from kept.running
        if kept.record and not kept.record.state.closure:
            yield f"{kept.case} is still {kept.record.view().status}"
        elif not kept.announced:
            yield f"the result of {kept.case} never reached the webhook"


def misled(story):
    yield from (f"the client was told: {error}" for error in dict.fromkeys(story.log.errors))


CHECKS = (lost, doubled, budget, forked, action, repeated, unverified, stuck, misled)


def violations(stories):
    """By the name of the check."""
    return {
        check.__name__: [f"respondent {s.log.respondent}: {v}" for s in stories for v in check(s)]
        for check in CHECKS
    }


def _identity(sent):
    return sent.review or sent.text


def _name(sent):
    return sent.text.rpartition(" ")[2]


def _recorded(story):
    found = Counter()
    for record in story.records:
        count = 0
        for _, event in record.events:
            is_said = isinstance(event, Received) and event.message.id != "carried-over"
            for _ in submissions(event):
                count += 1
                if is_said:
                    found[record.item(f"e{count}").content.text] += 1
            if is_said and isinstance(review := event.message.body, Review):
                found[record.case, review.receipt, review.approved] += 1
    return found


def _approved_dispatches(record):
    approved = set()
    for _, event in record.events:
        if isinstance(event, Received) and isinstance(review := event.message.body, Review):
            approved |= {review.receipt} if review.approved else set()
        elif isinstance(event, Dispatched) and event.receipt in approved:
            yield event.receipt


def _model_steps(record):
    """What each step's calls were about, how many the case paid for, and when it had the result."""
    about = None
    for _, event in record.events:
        match event:
            case Snapshotted():
                plan = event.snapshot.plan
                about = frozenset(plan.evidence_ids), bool(plan.flaws)
            case Balloted():
                about = tuple(choice.id for choice in event.ballot.choices)
            case Assessed():
                yield about, event.usage.calls, event.at.timestamp()
            case Picked():
                yield about, event.pick.usage.calls, event.at.timestamp()
