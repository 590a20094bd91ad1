"""Corrections of a case in memory, and an assessor whose quotes read like people's words."""

from datetime import timedelta

from onrecord.cases.bodies import Body
from onrecord.cases.correcting import correction
from onrecord.policy.amendments import Corrected
from onrecord.record.entries import Head
from tests.support.cases import reply_from


def tidily(request):
    """The scripted assessor, quoting only what follows `id: `."""

    def tidy(claim):
        quotes = (e.model_copy(update={"text": e.text.partition(": ")[2]}) for e in claim.citations)
        return claim.model_copy(update={"citations": tuple(quotes)})

    reply = reply_from(request)
    return reply.model_copy(update={"claims": tuple(map(tidy, reply.claims))})


def given(record, id, state=None, score=None, value=None):
    fields = {"state": state, "score": score, "value": value, "now": record.state.at}
    return correction(record.corrected, id, by="Ann", reason="I rang them.", **fields)


def amended(record, amendment):
    head = Head(sequence=record.head.sequence + 1, digest="later")
    return record.extended(head, Body(amendment=amendment))


def corrected(record, id, **fields):
    body = given(record, id, **fields).model_dump(exclude={"type"})
    at = record.state.at + timedelta(minutes=len(record.amendments) + 1)
    return amended(record, Corrected(at=at, id=f"c{len(record.amendments)}", **body))
