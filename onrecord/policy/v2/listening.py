"""Every message is heard: it is used, or answered, or raised to staff.

An assessor says what a message does, and quotes it. This module says what follows from that.
"""

from collections.abc import Iterator, Sequence, Set
from datetime import datetime
from typing import assert_never

from onrecord.policy.conversation import Cue, Raised, RaisedKind
from onrecord.policy.events import Heard, Question
from onrecord.policy.receipts import Reason
from onrecord.policy.state import CaseState
from onrecord.policy.v2 import questions, words
from onrecord.policy.v2.facts import item, rests_on
from onrecord.policy.verdicts import Act, Quote, Verdict
from onrecord.rubrics.schema import State

_ANSWERING = ("answers", "corrects")


def hear(state: CaseState, now: datetime) -> Heard:
    conversation = state.conversation
    messages = [
        each for each in conversation.unheard if not item(state, each.evidence).superseded_by
    ]
    acts = [each for each in conversation.acts or () if not _changes_nothing(state, each)]
    verdicts = state.verdicts.values()
    used = {m.evidence for m in messages if any(rests_on(v, [m.evidence]) for v in verdicts)}
    idle = _idle(state, [each for each in messages if each.evidence not in used], acts)
    answered = _was_answered(state, used, idle)

    thanks, lost = _acknowledge(state, messages, acts, used)
    responses = [each for act in acts for each in _respond(state, act, answered, now)]
    cues = [*thanks, *(each for each in responses if isinstance(each, Cue))]
    raised = [each for each in responses if isinstance(each, Raised)]
    raised += [Raised(kind="unused", quote=each, at=now) for each in lost]
    if idle and conversation.acts is None and state.unread:
        # The failure is ours, so they are not asked to say it again.
        cues.append(Cue(kind="saved"))
        raised += [Raised(kind="unread", quote=each, at=now) for each in idle]
        idle = []

    spent = not answered and conversation.replies >= state.rubric.budget.replies
    named = [each.until for each in acts if each.until and now < each.until < state.deadline]
    return Heard(
        at=now,
        answered=answered,
        cues=tuple(cues),
        raised=tuple(raised),
        unclear=tuple(each for each in idle if not _crossed_the_opening(state, each)),
        language=next((a.language for a in acts if words.speaks(state.rubric, a.language)), None),
        remind_at=max(named, default=None),
        ending=_ending(state, acts) or ("reply_budget" if spent else None),
    )


def _idle(state: CaseState, unused: Sequence[Quote], acts: Sequence[Act]) -> list[Quote]:
    """Of the messages that no verdict rests on, those that do nothing else either."""
    if {each.kind for each in acts} == {"language"}:
        return []
    # To write in another language is not to have said anything in it.
    other = {each.quote.evidence for each in acts if each.kind not in (*_ANSWERING, "language")}
    return [each for each in unused if each.evidence not in other or _insists(state, each, acts)]


def _was_answered(state: CaseState, used: Set[str], idle: Sequence[Quote]) -> bool:
    """Whether they tried to answer the open question, however poorly."""
    asked = state.open_question
    if asked is None or state.conversation.confirming:
        return False
    tried = {each.evidence for each in idle}
    tried |= {id for id in used if any(rests_on(v, [id]) for v in _about(state, asked))}
    return any(item(state, id).question == asked.id for id in tried)


def _acknowledge(
    state: CaseState, messages: Sequence[Quote], acts: Sequence[Act], used: Set[str]
) -> tuple[list[Cue], list[Quote]]:
    """What we say of the messages that were used, and the corrections that staff must read."""
    if not used:
        return [], []
    corrects = any(each.kind == "corrects" for each in acts)
    if not corrects and not any(item(state, id).supersedes for id in used):
        return [Cue(kind="thanks")], []
    if lost := [each for each in messages if _gives_no_value(state, each.evidence)]:
        # It may never be asked about again, and it has displaced the earlier value.
        return [Cue(kind="thanks"), Cue(kind="left_for_staff")], lost
    return [Cue(kind="corrected")], []


def _crossed_the_opening(state: CaseState, message: Quote) -> bool:
    """What crossed with the first question is part of the opening, and that question answers it."""
    is_first = state.open_question is not None and len(state.questions) == 1
    return is_first and not item(state, message.evidence).question


def _gives_no_value(state: CaseState, evidence: str) -> bool:
    verdicts = (state.verdict(each.id) for each in state.criteria if each.value)
    return any(v.state is State.WEAK and not v.value and rests_on(v, [evidence]) for v in verdicts)


def _respond(state: CaseState, act: Act, answered: bool, now: datetime) -> Iterator[Cue | Raised]:
    """The table of what a message can do. What ends a case is in `_ending`."""
    asked = state.open_question
    # In a mail of several questions, they ask back under the one that they mean.
    under = item(state, act.quote.evidence).question
    meant = next((each for each in state.last_asked[1:] if each.id == under), asked)
    about = meant.criterion if meant else None

    def raise_as(kind: RaisedKind) -> Raised:
        return Raised(kind=kind, quote=act.quote, at=now)

    match act.kind:
        case "answers" | "corrects" | "wants_person":
            pass
        case "chats":
            yield Cue(kind="chat")
        case "asks_meaning" if words.of_criterion(state, about, "help"):
            yield Cue(kind="help", criterion=about)
        case "asks_why" if words.of_criterion(state, about, "why"):
            yield Cue(kind="why", criterion=about)
        case "asks_meaning" | "asks_why" | "asks_other" if act.faq:
            yield Cue(kind="faq", faq=act.faq)
        case "asks_meaning" if not answered and meant is asked and questions.plainer(state):
            yield Cue(kind="reworded")
        case "asks_meaning" if asked and not answered:
            yield from (Cue(kind="no_help"), raise_as("question"))
        case "asks_meaning" | "asks_why" | "asks_other":
            yield from (Cue(kind="no_answer"), raise_as("question"))
        case "defers" if act.until and act.until > state.deadline:
            yield Cue(kind="too_late")
        case "defers":
            yield Cue(kind="later")
        case "withdraws" if act.sure:
            pass
        case "withdraws" if asked:
            yield Cue(kind="confirm")
        case "withdraws":
            yield from (Cue(kind="withdrawal"), raise_as("withdrawal"))
        case "frustrated" if _has_a_written_answer(state, act):
            yield from (Cue(kind="flagged"), raise_as("frustrated"))
        case "frustrated":
            yield from (Cue(kind="sorry"), raise_as("frustrated"))
        case "other_matter":
            yield from (Cue(kind="other_matter"), raise_as("other_matter"))
        case "language" if not words.speaks(state.rubric, act.language):
            yield from (Cue(kind="no_language"), raise_as("language"))
        case "language" if questions.can_be_asked_in(state, act.language):
            yield Cue(kind="switched")
        case "language":
            yield from (Cue(kind="untranslated"), raise_as("language"))
        case _:
            assert_never(act.kind)


def _insists(state: CaseState, message: Quote, acts: Sequence[Act]) -> bool:
    """As "I already told you", with the answer again. It counts as one, or we would ask forever."""
    asked = state.open_question
    if asked is None or sum(each.criterion == asked.criterion for each in state.questions) < 2:
        return False
    its = [e for e in acts if e.quote.evidence == message.evidence and e.kind not in _ANSWERING]
    complaint = sum(len(each.quote.text.split()) for each in its)
    return {e.kind for e in its} == {"frustrated"} and len(message.text.split()) > complaint


def _has_a_written_answer(state: CaseState, act: Act) -> bool:
    """As "Is anyone reading this?" may. The rubric's answer then stands in for our apology."""
    acts = state.conversation.acts or ()
    return any(each.faq and each.kind == "asks_other" and each.quote == act.quote for each in acts)


def _ending(state: CaseState, acts: Sequence[Act]) -> Reason | None:
    kinds = {each.kind for each in acts if each.sure or each.kind != "withdraws"}
    if "wants_person" in kinds:
        return "person_requested"
    if "withdraws" in kinds:
        return "withdrawn"
    return "frustrated" if "frustrated" in kinds and state.conversation.frustrations else None


def _changes_nothing(state: CaseState, act: Act) -> bool:
    """The language is the one in use, or one that they have been told the case does not have."""
    if act.kind != "language":
        return False
    told = any(each.kind == "language" for each in state.conversation.raised)
    is_offered = words.speaks(state.rubric, act.language)
    return act.language == state.conversation.language or (told and not is_offered)


def _about(state: CaseState, question: Question) -> list[Verdict]:
    if question.criterion:
        return [state.verdict(question.criterion)]
    return [state.verdict(each.id) for each in state.rubric.conditions]
