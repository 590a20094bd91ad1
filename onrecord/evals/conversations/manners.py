"""How a conversation went for the person in it. docs/evaluation.md defines each figure.

Everything here is read from the labels and from the case as the API shows it. None of it comes from
the policy's own account of what it did, so any two policies can be compared.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, assert_never

from onrecord.evals import metrics
from onrecord.evals.conversations.sets import Message
from onrecord.evals.conversations.talking import Talk, Turn, ends_it
from onrecord.evals.metrics import Bootstrap, Estimate
from onrecord.frozen import Frozen
from onrecord.policy.receipts import Outcome
from onrecord.policy.verdicts import SETTLED, ActKind
from onrecord.rubrics.schema import Rubric, State

Fault = Literal["repeat", "unheard", "lost", "needless", "wrongly_ended"]


class Line(Frozen):
    """One turn of a transcript."""

    asked: str | None
    wrote: str | None
    """`None` is a skip."""
    told: str | None
    faults: tuple[Fault, ...]


class Transcript(Frozen):
    id: str
    lines: tuple[Line, ...]
    left_open: str | None
    """The question that the person walked away from."""
    outcome: Outcome | None


class Manners(Frozen):
    """One policy with one assessor. Counts are totals over the conversations."""

    policy: int
    assessor: Literal["model", "gold"]
    conversations: int
    messages: int
    faults: dict[Fault, int]
    flawless: Estimate | None
    """The share of conversations with no fault."""
    final_accuracy: Estimate | None
    faulty: tuple[Transcript, ...]


def manners(talks: Sequence[Talk], policy: int, assessor: Literal["model", "gold"]) -> Manners:
    transcripts = [transcript(each) for each in talks]
    faults = [[fault for line in each.lines for fault in line.faults] for each in transcripts]
    every = [fault for own in faults for fault in own]
    right, labelled = zip(*map(_final_states, talks), strict=True)
    bootstrap = Bootstrap([each.id for each in transcripts])
    return Manners(
        policy=policy,
        assessor=assessor,
        conversations=len(talks),
        messages=sum(turn.message is not None for each in talks for turn in each.turns),
        faults={fault: every.count(fault) for fault in FAULTS},
        flawless=bootstrap.estimate(metrics.mean([not own for own in faults])),
        final_accuracy=bootstrap.estimate(metrics.ratio(right, labelled)),
        faulty=tuple(each for each, own in zip(transcripts, faults, strict=True) if own),
    )


FAULTS: dict[Fault, str] = {
    "repeat": "Repeats",
    "unheard": "Unheard messages",
    "lost": "Of those, not raised to staff",
    "needless": "Needless questions",
    "wrongly_ended": "Wrongly ended",
}


def transcript(talk: Talk) -> Transcript:
    lines, sent = [], list[Message]()
    for turn in talk.turns:
        sent += [turn.message] if turn.message else []
        asked, faults = turn.before.question, tuple(_faults(turn, sent, talk.example.rubric))
        text = asked.text if asked else None
        lines.append(Line(asked=text, wrote=turn.typed, told=turn.after.say, faults=faults))
    left_open = talk.end.question.text if talk.end.question else None
    id = f"{talk.example.id}: {talk.example.given.name}"
    return Transcript(id=id, lines=tuple(lines), left_open=left_open, outcome=talk.end.outcome)


def _faults(turn: Turn, sent: Sequence[Message], rubric: Rubric) -> Iterator[Fault]:
    before, after = turn.before.question, turn.after.question
    heard = turn.message is None or _is_heard(turn, turn.message, rubric)
    if before and after and before.text == after.text and not (heard and turn.after.say):
        yield "repeat"
    if not heard:
        yield "unheard"
    if not heard and not _reached_staff(turn):
        yield "lost"
    if after and _is_needless(after.criterion, sent, rubric):
        yield "needless"
    if turn.after.outcome in ("escalated", "cancelled") and not _may_end(turn, sent, rubric):
        yield "wrongly_ended"


def _is_heard(turn: Turn, message: Message, rubric: Rubric) -> bool:
    """Each thing that the message does must get its own response."""
    used = all(_is_used(turn, id, state, message) for id, state in message.states.items())
    return used and all(_is_met(turn, kind, message, rubric) for kind in message.does)


def _is_used(turn: Turn, criterion: str, labelled: State, message: Message) -> bool:
    result, earlier = turn.after.criteria[criterion], turn.before.criteria[criterion]
    if not result.scored:  # A trigger matters only when it is met.
        return labelled is not State.SUFFICIENT or turn.after.outcome == "escalated"
    if labelled not in SETTLED:  # A vague answer may fairly be credited, or followed up.
        return True
    # A correction must reach the verdict, though its state is often the same as before.
    is_stale = "corrects" in message.does and result.quotes == earlier.quotes
    return result.state is labelled and not is_stale


def _is_met(turn: Turn, kind: ActKind, message: Message, rubric: Rubric) -> bool:
    before, after = turn.before, turn.after
    criterion = next((each for each in rubric.criteria if each.id == message.to), None)
    asked, next_asked = before.question, after.question
    stays = bool(asked and next_asked and asked.criterion == next_asked.criterion)

    def answered_with(words: str | None) -> bool:
        """Staff are a fitting response only where the rubric has no words for it."""
        return words in (after.say or "") if words else _reached_staff(turn)

    match kind:
        case "answers" | "corrects" | "chats":
            return True
        case "asks_meaning":
            reworded = stays and asked and next_asked and asked.text != next_asked.text
            return bool(reworded) or answered_with(criterion.help if criterion else None)
        case "asks_why":
            return answered_with(criterion.why if criterion else None)
        case "asks_other":
            return answered_with(rubric.faq[message.faq - 1].answer if message.faq else None)
        case "defers":
            waits = not asked or (stays and after.questions_asked == before.questions_asked)
            return waits and bool(after.say)
        case "wants_person":
            return after.outcome == "escalated"
        case "withdraws":
            return after.outcome == "cancelled" or bool(next_asked and not next_asked.criterion)
        case "frustrated" | "other_matter":
            return _reached_staff(turn)
        case "language":
            return after.language == message.language or _reached_staff(turn)
        case _:
            assert_never(kind)


def _reached_staff(turn: Turn) -> bool:
    return len(turn.after.raised) > len(turn.before.raised) or turn.after.outcome == "escalated"


def _is_needless(criterion: str | None, sent: Sequence[Message], rubric: Rubric) -> bool:
    if criterion is None:  # It asks whether they want to stop.
        return "withdraws" not in sent[-1].does
    return any(ends_it(each, rubric) for each in sent) or _truth(sent).get(criterion) in SETTLED


def _may_end(turn: Turn, sent: Sequence[Message], rubric: Rubric) -> bool:
    withdrew = any("withdraws" in each.does for each in sent)
    if turn.after.outcome == "cancelled":
        return withdrew
    lost_patience = sum("frustrated" in each.does for each in sent) > 1
    handed_over = any(ends_it(each, rubric) and "withdraws" not in each.does for each in sent)
    return lost_patience or handed_over


def _final_states(talk: Talk) -> tuple[int, int]:
    """Of the criteria that the whole script settles, how many end as it leaves them."""
    results, truth = talk.end.criteria, _truth(talk.example.given.messages)
    settled = {id: state for id, state in truth.items() if state in SETTLED and results[id].scored}
    return sum(results[id].state is state for id, state in settled.items()), len(settled)


def _truth(messages: Sequence[Message]) -> dict[str, State]:
    return {id: state for each in messages for id, state in each.states.items()}
