"""What single items of evidence say about a criterion, and the one claim that they add up to."""

from dataclasses import dataclass, replace

from onrecord.assessors.local.sentences import Sentence
from onrecord.policy.verdicts import MAX_QUOTES, Claim
from onrecord.rubrics.schema import Criterion, State

_OPPOSED = {State.SUFFICIENT, State.NEGATIVE}
_GIVES_NOTHING = {State.UNAVAILABLE, State.DECLINED}
WITHHELD = {
    "unknown": (State.UNAVAILABLE, "The source says that this does not exist or is not known."),
    "declines": (State.DECLINED, "The respondent chose not to say."),
}


@dataclass(frozen=True, slots=True)
class Finding:
    state: State
    sentences: tuple[Sentence, ...]
    reason: str
    score: float | None = None
    conflict: bool = False
    words: Sentence | None = None
    """Those that give the criterion's value."""
    normal: str | None = None
    """What they stand for, where a parser cannot know: "next Friday" for "Friday"."""


def weigh(criterion: Criterion, old: Finding, new: Finding, *, corrects: bool) -> Finding:
    """The finding that stands once the newer has been heard."""
    passage = new.sentences[0].passage
    # A conflict is put to the respondent, so their reply to it has to be able to end it.
    overrules = corrects or passage.criterion == criterion.id
    if new.conflict:
        return new
    if old.conflict:
        return new if overrules else old
    if {old.state, new.state} == _OPPOSED:
        if overrules:
            return new
        both = (new.sentences[0], old.sentences[0])
        return Finding(
            State.WEAK, both, "The evidence says both this and its opposite.", None, True
        )
    if old.state is new.state:
        if corrects:
            return new
        if criterion.value:
            # There is room for one value. Words in passing displace none, and a document no answer.
            was_asked = old.sentences[0].passage.criterion == criterion.id
            return new if overrules or not (passage.kind == "answer" or was_asked) else old
        best, other = (old, new) if (old.score or 0) > (new.score or 0) else (new, old)
        return replace(best, sentences=(*best.sentences, *other.sentences))
    if old.state in _OPPOSED:
        return new if corrects and new.state in _GIVES_NOTHING else old
    return old if old.state in _GIVES_NOTHING and new.state is State.WEAK else new


def claim(criterion: Criterion, finding: Finding | None) -> Claim:
    levels = criterion.levels
    if finding is None:
        return Claim(
            criterion=criterion.id,
            state=State.NOT_OBSERVED,
            missing=_next_anchor(criterion, criterion.sufficient_at - 1) if levels else None,
            reasoning="Nothing that was read supports it.",
        )
    score = finding.score
    if levels and finding.state is State.WEAK and score is None:
        score = criterion.sufficient_at - 1
    missing = None
    if finding.conflict:
        missing = "Which of the quoted statements is right."
    elif levels and score is not None and finding.state is State.WEAK:
        missing = _next_anchor(criterion, score)
    quoted = filter(None, [finding.words, *finding.sentences])
    return Claim(
        criterion=criterion.id,
        state=finding.state,
        score=score if levels else None,
        citations=tuple(dict.fromkeys(each.citation for each in quoted))[:MAX_QUOTES],
        conflict=finding.conflict,
        missing=missing,
        reasoning=finding.reason,
        words=finding.words.text if finding.words else None,
        normal=finding.normal,
    )


def _next_anchor(criterion: Criterion, score: float) -> str:
    """The next anchor up that would meet the bar: one below it would leave the criterion open."""
    floor = max(score, criterion.sufficient_at - 1)
    return criterion.levels[min(level for level in criterion.levels if level > floor)]
