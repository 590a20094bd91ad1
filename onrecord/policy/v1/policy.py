"""Policy 1, put together."""

from collections.abc import Sequence
from datetime import datetime

from onrecord.errors import RefusedError
from onrecord.policy.messages import Correct, Message, SetVariant, Skip, Unskip
from onrecord.policy.requests import Request
from onrecord.policy.rules import Contents, Policy
from onrecord.policy.state import CaseState
from onrecord.policy.v1 import (
    admission,
    arguments,
    checks,
    closing,
    defaults,
    facts,
    menu,
    notices,
    requesting,
    scoring,
    transitions,
    validation,
)
from onrecord.policy.v1.decide import decide
from onrecord.policy.verdicts import Findings, Reply


def _admit(state: CaseState, queued: Sequence[Message], message: Message, now: datetime) -> Message:
    body = message.body
    if isinstance(body, Unskip | SetVariant | Correct) or (isinstance(body, Skip) and body.items):
        raise RefusedError("this case began under policy 1, which cannot take that message")
    return admission.admit(state, queued, message, now)


def _accept(request: Request, reply: Reply, contents: Contents | None) -> Findings:
    return Findings(verdicts=validation.validate(request, reply, contents), usage=reply.usage)


POLICY = Policy(
    version=1,
    prompt=1,
    longest_life=admission.MAX_LIFE,
    begin=transitions.begin,
    apply=transitions.apply,
    decide=decide,
    notices_for=notices.notices_for,
    is_repeat=admission.is_repeat,
    admit=_admit,
    may_approve=admission.may_approve,
    model_request=requesting.model_request,
    check_request=requesting.check_request,
    accept=_accept,
    check=checks.check,
    bar=defaults.bar,
    own_question=defaults.question,
    share=scoring.share,
    score=scoring.score,
    gaps=scoring.gaps,
    screen=scoring.screen,
    is_for_a_person=closing.is_for_a_person,
    action_of=menu.action_of,
    arguments=arguments.for_call,
    context_needed=arguments.context_needed,
    progress=facts.progress,
    is_stalled=facts.is_stalled,
)
