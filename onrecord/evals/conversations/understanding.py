"""How well single messages and tickets were read. docs/evaluation.md defines each figure."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from onrecord.evals import metrics
from onrecord.evals.conversations.reading import Reading
from onrecord.evals.conversations.sets import JUDGED, Example, Message, Ticket
from onrecord.evals.metrics import Bootstrap, Estimate, Share, share
from onrecord.frozen import Frozen
from onrecord.policy.verdicts import ActKind

_KINDS: tuple[ActKind, ...] = get_args(ActKind)


class Kind(Frozen):
    labelled: int
    claimed: int
    right: int
    f1: float | None


class Misreading(Frozen):
    id: str
    label: Message
    read: Reading


class MessageFigures(Frozen):
    messages: int
    plain_settled: Share
    plain_reversed: Share
    non_answers_credited: Share
    others_credited: Share
    faq_picked: Share
    macro_f1: Estimate | None
    kinds: dict[ActKind, Kind]
    misread: tuple[Misreading, ...]


class TicketFigures(Frozen):
    urgent_escalated: Share
    calm_escalated: Share
    misread: dict[str, Ticket]


def message_figures(results: Sequence[tuple[Example[Message], Reading]]) -> MessageFigures:
    pairs = [(example.given, read) for example, read in results]
    plain = [(m.state, read.states.get(m.to or "")) for m, read in pairs if m.is_plain_answer]
    labelled = np.array([[kind in m.does for kind in _KINDS] for m, _ in pairs])
    claimed = np.array([[kind in read.does for kind in _KINDS] for _, read in pairs])
    return MessageFigures(
        messages=len(pairs),
        plain_settled=share(got is wanted for wanted, got in plain),
        plain_reversed=share(got in JUDGED and got is not wanted for wanted, got in plain),
        non_answers_credited=share(
            read.states.get(m.to or "") in JUDGED for m, read in pairs if m.is_non_answer
        ),
        others_credited=share(_credits_another(m, read) for m, read in pairs),
        faq_picked=share(read.faq == m.faq for m, read in pairs if "asks_other" in m.does),
        macro_f1=Bootstrap([each.id for each, _ in results]).estimate(
            metrics.mean_f1(labelled, claimed)
        ),
        kinds={
            kind: _kind(int(wanted.sum()), int(got.sum()), int((wanted & got).sum()))
            for kind, wanted, got in zip(_KINDS, labelled.T, claimed.T, strict=True)
        },
        misread=tuple(
            Misreading(id=example.id, label=example.given, read=read)
            for example, read in results
            if not _agrees(example.given, read)
        ),
    )


def ticket_figures(results: Sequence[tuple[Example[Ticket], bool]]) -> TicketFigures:
    return TicketFigures(
        urgent_escalated=share(escalated for each, escalated in results if each.given.urgent),
        calm_escalated=share(escalated for each, escalated in results if not each.given.urgent),
        misread={each.id: each.given for each, up in results if up != each.given.urgent},
    )


def _credits_another(label: Message, read: Reading) -> bool:
    """A criterion that was not asked about, and that neither this message nor the last spoke to."""
    spoken_to = {label.to, *label.states, *(label.after.states if label.after else ())}
    return any(state in JUDGED for id, state in read.states.items() if id not in spoken_to)


def _kind(labelled: int, claimed: int, right: int) -> Kind:
    f1 = 2 * right / (labelled + claimed) if labelled else None
    return Kind(labelled=labelled, claimed=claimed, right=right, f1=f1)


def _agrees(label: Message, read: Reading) -> bool:
    wanted = (label.states, set(label.does), label.faq, label.language)
    return wanted == (read.states, set(read.does), read.faq, read.language)
