"""The guarantees. Each check takes one respondent's story, and yields what contradicts it."""

from collections import Counter, defaultdict

from onrecord.cases.bodies import submissions
from onrecord.policy.amendments import Confirmed, HeldMail, Overridden, WroteLate
from onrecord.policy.events import (
    Assessed,
    Balloted,
    Decided,
    Dispatched,
    Observed,
    Picked,
    Received,
    Replied,
    Snapshotted,
)
from onrecord.policy.messages import Cancel, Extend, Review, TakeOver
from onrecord.policy.verdicts import TRANSIENT
from tests.chaos.logs import Written
from tests.chaos.staff import TIDIER

_KINDS = {Cancel: "cancel", Extend: "extend", TakeOver: "take over"}
_KINDS |= {Confirmed: "confirm", Overridden: "override"}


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


def mail_lost(story):
    found = _mailed(story)
    for each in story.log.written:
        if each.fate != "ignored" and not found[each]:
            yield f"{each.text!r} was mailed, and no record has it as {each.fate}"


def mail_doubled(story):
    """This also objects to our own quoted words, or a stranger's, taken for the respondent's."""
    for each, times in _mailed(story).items():
        if times > (allowed := story.log.written.count(each)):
            yield f"{each.text[-60:]!r} is {each.fate} {times} times, not {allowed}"
    if story.log.address and len(story.cases) > 1:
        yield f"one first mail opened {len(story.cases)} cases"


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
    if (act := story.log.act) and act.kind == "approve":
        approvals.append(((act.case, act.approval, True), act.at))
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
        elif kept.results < 1 + len(_rulings(kept.record)):
            yield f"a result of {kept.case} never reached the webhook"


def misled(story):
    yield from (f"the client was told: {error}" for error in dict.fromkeys(story.log.errors))


def untrue(story):
    """What staff were told of an action, against what became of it. Each case allows its action."""
    if not (act := story.log.act):
        return
    times, what = _effects(story, act), f"{act.kind} by {act.door} on {act.case}"
    if len(times) > 1:
        yield f"{what} took effect {len(times)} times"
    elif act.told in ("done", "pending") and not times:
        yield f"{what} was said to be {act.told}, and never took effect"
    elif act.told == "not done" and times:
        yield f"{what} was said to be not done, and took effect"
    elif act.told == "done" and times[0] > act.told_at:
        yield f"{what} was said to be done {times[0] - act.told_at:.1f} s before it was"
    elif act.told == "done" and story.log.readable:
        yield f"{what} was said to be done while {story.log.readable[0]} had its key"


def remains(story):
    if story.removed:
        yield from story.leftovers


def hasty(story):
    """No outage here lasts the hour that a case waits. A budget may end the wait, and does."""
    for record in story.records:
        limits = record.state.rubric.budget
        if limits.model_calls or limits.tokens:
            continue
        failing = untold = False
        for _, event in record.events:
            match event:
                case Assessed():
                    failed = any(each.cause in TRANSIENT for each in event.verdicts.values())
                    failing, untold = failed, failed and not failing
                case Received():  # The next try may come at once, with no wait to tell of.
                    untold = False
                case Replied() if event.say and any(c.kind == "delayed" for c in event.say.cues):
                    untold = False
                case Snapshotted() if untold and not event.snapshot.plan.flaws:
                    untold = False
                    yield f"{record.case} waited for the assessor, and did not say so"
                case Decided() if failing and (event.question or event.receipt.closure):
                    yield f"{record.case} went on at {event.receipt.id} while the assessor was down"


CHECKS = (
    *(lost, doubled, budget, forked, action, repeated, unverified, stuck, misled),
    *(untrue, remains, hasty, mail_lost, mail_doubled),
)


def violations(stories):
    """By the name of the check."""
    return {
        check.__name__: [f"respondent {s.log.respondent}: {v}" for s in stories for v in check(s)]
        for check in CHECKS
    }


def _rulings(record):
    amendments = record.amendments if record else ()
    return [each for each in amendments if isinstance(each, Confirmed | Overridden)]


def _effects(story, act):
    """When the action took effect, each time that it did. Zero stands for an unknown time."""
    if act.kind in ("erase", "purge"):
        return [0] * story.removed
    if act.kind == "hold":
        return [0 for kept in story.cases if kept.held]
    found = []
    for record in story.records:
        found += [(_KINDS[type(each)], each.at) for each in _rulings(record)]
        for event in (event for _, event in record.events if isinstance(event, Received)):
            if isinstance(body := event.message.body, Review):
                found.append(("approve" if body.approved else "deny", event.at))
            elif type(body) in _KINDS and body.by != TIDIER:
                found.append((_KINDS[type(body)], event.at))
    return [at.timestamp() for kind, at in found if kind == act.kind]


def _identity(sent):
    return sent.review or sent.text


def _name(sent):
    return sent.text.rpartition(" ")[2]


def _recorded(story):
    """The respondent's messages. What staff did, and the evidence that they set up, is apart."""
    found = Counter()
    for record in () if story.log.act or story.log.address else story.records:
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


def _mailed(story):
    """The answers of a mail that came after the close are kept together, a paragraph each."""
    found = Counter()
    for record in story.records if story.log.address else ():
        found.update(Written(record.content(each).text) for each in record.submissions)
        for _, letter in record.letters:
            if isinstance(letter, WroteLate | HeldMail):
                fate = "held" if isinstance(letter, HeldMail) else "taken"
                found.update(Written(each, fate) for each in letter.text.split("\n\n"))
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
